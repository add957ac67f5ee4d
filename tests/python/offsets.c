// Prints the layout of the CPython whose headers it is compiled with, in the words of shim/common/python/layout.h.
#define Py_BUILD_CORE 1
#define NDEBUG 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>
#include <stdio.h>

#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#define SAY(name, value) printf("%s=%d\n", #name, (int)(value))
#define AT(name, type, field) SAY(name, offsetof(type, field))
#define IN_BODY(name, type, field) SAY(body::name, offsetof(type, field) - sizeof(PyObject))

static void say_objects(void) {
    SAY(object_header, sizeof(PyObject));
    AT(tuple_items, PyTupleObject, ob_item);
    SAY(str.ascii_data, sizeof(PyASCIIObject));
    SAY(str.other_data, sizeof(PyCompactUnicodeObject));
    IN_BODY(bytes_data, PyBytesObject, ob_sval);
    IN_BODY(str_state, PyASCIIObject, state);
    IN_BODY(type_name, PyTypeObject, tp_name);
    IN_BODY(type_instance_size, PyTypeObject, tp_basicsize);
    IN_BODY(type_flags, PyTypeObject, tp_flags);
    IN_BODY(type_base, PyTypeObject, tp_base);
    IN_BODY(exception_args, PyBaseExceptionObject, args);
    IN_BODY(traceback_next, PyTracebackObject, tb_next);
    IN_BODY(traceback_frame, PyTracebackObject, tb_frame);
    IN_BODY(traceback_instruction, PyTracebackObject, tb_lasti);
    IN_BODY(traceback_line, PyTracebackObject, tb_lineno);
    IN_BODY(exception_traceback, PyBaseExceptionObject, traceback);
    IN_BODY(os_error_number, PyOSErrorObject, myerrno);
    IN_BODY(os_error_text, PyOSErrorObject, strerror);
    IN_BODY(os_error_file, PyOSErrorObject, filename);
}

static void say_thread(void) {
    AT(gc_running, PyInterpreterState, gc.collecting);
    AT(thread.interpreter, PyThreadState, interp);
    AT(thread.handled, PyThreadState, exc_info);
    AT(handled.value, _PyErr_StackItem, exc_value);
    AT(handled.previous, _PyErr_StackItem, previous_item);
#if PY_MINOR_VERSION <= 10
    AT(thread.frame, PyThreadState, frame);
#elif PY_MINOR_VERSION <= 12
    AT(thread.c_frame, PyThreadState, cframe);
    AT(thread.frame, _PyCFrame, current_frame);
#else
    AT(thread.frame, PyThreadState, current_frame);
#endif
#if PY_MINOR_VERSION <= 12
    AT(finalizing, _PyRuntimeState, _finalizing);
#endif
#if PY_MINOR_VERSION <= 11
    AT(thread.raised, PyThreadState, curexc_value);
    AT(thread.raised_type, PyThreadState, curexc_type);
    AT(thread.raised_traceback, PyThreadState, curexc_traceback);
#else
    AT(thread.raised, PyThreadState, current_exception);
#endif
}

static void say_frame(void) {
#if PY_MINOR_VERSION <= 10
    AT(frame.code, PyFrameObject, f_code);
    AT(frame.previous, PyFrameObject, f_back);
    AT(frame.instruction, PyFrameObject, f_lasti);
#else
    IN_BODY(frame_object_frame, PyFrameObject, f_frame);
    AT(frame.previous, _PyInterpreterFrame, previous);
    AT(frame.owner, _PyInterpreterFrame, owner);
#if PY_MINOR_VERSION <= 12
    AT(frame.code, _PyInterpreterFrame, f_code);
    AT(frame.instruction, _PyInterpreterFrame, prev_instr);
#else
    AT(frame.code, _PyInterpreterFrame, f_executable);
    AT(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#endif
#if PY_MINOR_VERSION == 11
    AT(frame.is_entry, _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    AT(frame.copy_index, _PyInterpreterFrame, tlbc_index);
    AT(code.copies, PyCodeObject, co_tlbc);
#endif
}

static void say_code(void) {
    AT(code.file, PyCodeObject, co_filename);
    AT(code.name, PyCodeObject, co_name);
    AT(code.first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    AT(code.line_table, PyCodeObject, co_lnotab);
#else
    AT(code.line_table, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION <= 10
    AT(code.serial, PyCodeObject, co_code);
    SAY(code.bytecode, sizeof(PyCodeObject));
#else
    AT(code.first_traceable, PyCodeObject, _co_firsttraceable);
    AT(code.bytecode, PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION == 11
    AT(code.serial, PyVarObject, ob_size);
#elif PY_MINOR_VERSION >= 12
    AT(code.serial, PyCodeObject, co_version);
#endif
}

#if PY_MINOR_VERSION >= 13
#define WORD(name, field) SAY(table.name, offsetof(_Py_DebugOffsets, field) / 8)
static void say_table(void) {
    WORD(interpreter_gc, interpreter_state.gc);
    WORD(thread, thread_state);
    WORD(thread_id, thread_state.thread_id);
    WORD(frame, interpreter_frame);
    WORD(code, code_object);
    WORD(object, pyobject);
    WORD(type, type_object);
    WORD(tuple, tuple_object);
    WORD(str, unicode_object);
    WORD(gc, gc);
}
#else
static void say_table(void) {}
#endif

int main(void) {
    say_table();
    say_objects();
    say_thread();
    say_frame();
    say_code();
    return 0;
}
