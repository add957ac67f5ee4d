// Learns where a script asks to exit. SystemExit raises no audit event, and has been freed by the time of MPI_Finalize.
#pragma once

#include "common/python/host.h"

namespace rollcall::python {
namespace detail {

// Passes on up to three words and a result, which suits both of the interpreter's functions below.
using Slot = void* (*)(void*, void*, void*);

// `slot` is where the interpreter should keep `known`. Any other layout is left alone.
inline void divert(Address slot, void* known, Slot& original, Slot replacement) {
    auto* place = reinterpret_cast<Slot*>(slot);
    if (known == nullptr || reinterpret_cast<void*>(*place) != known) return;
    original = std::exchange(*place, replacement);
}

// 3.11 and earlier make the exception of sys.exit only once something asks for it, which may be on another line.
inline constinit thread_local bool exit_is_noted = false;

}  // namespace detail

// Has `Notify` called, under the GIL, whenever a SystemExit is made: by sys.exit, exit or raise. It stands in for the
// constructor that is written in C, so the script sees no other object and no extra frame. Needs the GIL.
template <void (*Notify)()>
void listen_for_exit(const Host& host) {
    using detail::symbol;
    constexpr int init_slot_number = 60;  // Py_tp_init
    constexpr int type_init = 280;        // tp_init, after the object's header
    constexpr int method_function = 8;    // PyMethodDef.ml_meth
    static constinit detail::Slot construct = nullptr;
    static constinit detail::Slot sys_exit = nullptr;

    void* const* type = symbol<void*>("PyExc_SystemExit");
    const auto slot_of = symbol<void*(void*, int)>("PyType_GetSlot");
    if (type == nullptr || slot_of == nullptr) return;
    const Address init = reinterpret_cast<Address>(*type) + host.layout.object_header + type_init;
    // Before 3.10, PyType_GetSlot refuses a static type.
    const bool can_ask = series_of(host.version) >= 0x030A;
    detail::divert(init, can_ask ? slot_of(*type, init_slot_number) : *reinterpret_cast<void**>(init), construct,
                   [](void* self, void* arguments, void* named) {
                       if (!std::exchange(detail::exit_is_noted, false)) Notify();
                       return construct(self, arguments, named);
                   });
    if (series_of(host.version) >= 0x030C) return;

    const auto from_sys = symbol<void*(const char*)>("PySys_GetObject");
    const auto function_of = symbol<void*(void*)>("PyCFunction_GetFunction");
    if (from_sys == nullptr || function_of == nullptr) return;
    const Objects objects(host.layout, OwnMemory{});
    void* function = from_sys("exit");
    const Address method = objects.is(reinterpret_cast<Address>(function), "builtin_function_or_method")
                               ? objects.field(reinterpret_cast<Address>(function), 0)
                               : 0;
    if (method == 0 || std::string_view(objects.template load<const char*>(method, 0)) != "exit") return;
    detail::divert(method + method_function, function_of(function), sys_exit,
                   [](void* module, void* arguments, void* count) {
                       Notify();
                       detail::exit_is_noted = true;
                       return sys_exit(module, arguments, count);
                   });
}

}  // namespace rollcall::python
