"""Compares what the Python reader sees with what Python says. Usage: test_interpreter.py PROBE"""

import argparse
import asyncio
import ctypes
import dis
import gc
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import threading
import traceback
import types
import unittest

PROBE_PATH = os.path.abspath(sys.argv[1])
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
SUPPORTED = (
    (3, 9) <= sys.version_info[:2] <= (3, 15)
    and sys.version_info.releaselevel in ("candidate", "final")
    and not (hasattr(sys, "getobjects") and sys.version_info < (3, 13))
)
needs_support = unittest.skipUnless(SUPPORTED, "rollcall does not read this interpreter")


def load(loader):
    library = loader(PROBE_PATH)
    word = ctypes.c_uint64
    answers_in_json = {
        "host": [],
        "offsets": [],
        "own": [],
        "last": [],
        "through_kernel": [],
        "foreign_thread": [],
        "damaged": [ctypes.c_uint],
        "process": [ctypes.c_int, word],
        "locate": [word, word, word],
        "locate_offset": [word, ctypes.c_int],
    }
    for name, arguments in answers_in_json.items():
        function = getattr(library, "probe_" + name)
        function.argtypes = arguments
        # A strict decode, so that every test also checks for valid UTF-8.
        function.restype = ctypes.c_char_p
        function.errcheck = lambda text, *_: json.loads(text.decode())
    library.probe_has_layout.restype = ctypes.c_bool
    library.probe_accepts_table.restype = ctypes.c_bool
    return library


PROBE = load(ctypes.CDLL)
PROBE_WITH_GIL = load(ctypes.PyDLL)


def stack_from(frame):
    return [[f.f_code.co_filename, f.f_code.co_name, line] for f, line in traceback.walk_stack(frame)]


def origin_of(error):
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    return [frame.f_code.co_filename, frame.f_code.co_name, line]


def lines_of(code):
    """The start, end and line of each range of bytecode."""
    if hasattr(code, "co_lines"):
        return code.co_lines()
    starts = [*dis.findlinestarts(code), (len(code.co_code), None)]
    return [(start, starts[at + 1][0], line) for at, (start, line) in enumerate(starts[:-1])]


def run(source, file, **names):
    exec(compile(textwrap.dedent(source), file, "exec"), names)  # noqa: S102
    return names


def fail(error):
    raise error


def child_command(source):
    prologue = f"import ctypes, sys\nprobe = ctypes.CDLL({PROBE_PATH!r})\n"
    return [sys.executable, "-c", prologue + textwrap.dedent(source)]


def reports_of(source):
    # The debug allocator overwrites freed memory, so that reading a dead thread state shows.
    environment = {**os.environ, "PYTHONMALLOC": "debug"}
    output = subprocess.check_output(child_command(source), env=environment, timeout=60)
    return [json.loads(line) for line in output.splitlines()]


class Reading:
    """Behaviour that every way of reading shares. Subclasses supply `look`."""

    def check_stack(self):
        seen, expected = self.look(), stack_from(sys._getframe())
        self.assertEqual(seen["stack"], expected)

    def check_exception(self, error, message):
        try:
            fail(error)
        except BaseException:  # noqa: BLE001
            seen = self.look()["exception"]
        self.assertEqual(seen, [type(error).__name__, message, origin_of(error)])

    def file_seen(self, file):
        return run("seen = look()", file, look=self.look)["seen"]["stack"][0][0]

    def test_calls_that_pass_through_c(self):
        sorted([1], key=lambda _: self.check_stack())

    def test_a_call_that_spans_lines(self):
        run("\n" * 5000 + "max(\n0,\nint(not check(\n)),\n)", "long.py", check=self.check_stack)

    def test_generators_and_coroutines(self):
        def inner():
            yield self.check_stack()
            yield self.check_stack()

        def outer():
            yield from inner()

        async def task():
            await asyncio.sleep(0)
            self.check_stack()

        list(outer())
        asyncio.run(task())

    def test_specialised_code_shows_no_trampolines(self):
        check = self.check_stack

        class Hot:
            def __init__(self):
                check()

        for _ in range(100):
            Hot()

    def test_traced_code(self):
        def trace(*_):
            return trace

        self.addCleanup(sys.settrace, sys.gettrace())
        sys.settrace(trace)
        self.check_stack()

    def test_a_destructor_run_by_a_returning_function(self):
        seen = []
        look = self.look

        class Dying:
            def __del__(self):
                seen.extend([look()["stack"], stack_from(sys._getframe())])

        def scope():
            _local = Dying()

        scope()
        self.assertEqual(seen[0], seen[1])

    def test_threads_agree_on_a_call_site(self):
        seen = []

        def site():
            seen.append((self.look(), stack_from(sys._getframe())))

        site()
        thread = threading.Thread(target=site)
        thread.start()
        thread.join()
        (here, _), (there, expected) = seen
        self.assertEqual(there["stack"], expected)
        self.assertEqual(there["frames"][0], here["frames"][0])

    def test_names_of_every_width(self):
        for name in ["plain", "café", "数据", "𠮷野"]:
            with self.subTest(name):
                run(f"def {name}(): check()\n{name}()", f"/{name}.py", check=self.check_stack)

    def test_escaped_bytes_in_a_file_name(self):
        self.assertEqual(self.file_seen("é数𠮷".encode().decode("ascii", "surrogateescape")), "é数𠮷")
        for invalid in ["caf\udce9.py", "\udcc0\udc80", "\udced\udca0\udc80", "\udce6\udc95"]:
            self.assertEqual(self.file_seen(invalid), invalid.encode(errors="backslashreplace").decode())

    def test_no_exception_once_it_is_handled(self):
        self.check_exception(ValueError("bad"), "bad")
        self.assertIsNone(self.look()["exception"])

    def test_messages(self):
        class Text(str):
            pass

        cases = [
            (KeyboardInterrupt(), ""),
            (SystemExit(3), "3"),
            (ValueError("", "é", "数", "𠮷"), ", é, 数, 𠮷"),
            (ValueError(Text("a"), Text("数")), "a, 数"),
            (ValueError(0, -7, 2**59, 2**60), f"0, -7, {2**59}, <int>"),
            (ValueError(None, True, [], b"x"), "None, True, <list>, <bytes>"),
            (ValueError("\ud800"), "\\ud800"),
            (ValueError("x" * 300), "x" * 300),
            (ValueError("x" * 301), "x" * 297 + "..."),
            (ValueError("é" * 300), "é" * 148 + "..."),
            (type("Échec", (Exception,), {})("own"), "own"),
            (type("OSError", (Exception,), {})(2, "impostor"), "2, impostor"),
        ]
        for error, message in cases:
            with self.subTest(message):
                self.check_exception(error, message)

    def test_os_errors_read_as_in_python(self):
        for error in [OSError("plain"), OSError(28, "Disk full"), OSError(2, "Not found", "a.h5")]:
            self.check_exception(error, str(error))

    def test_exception_in_exit_and_finally(self):
        seen = []
        look = self.look

        class Block:
            def __enter__(self):
                pass

            def __exit__(self, *_):
                seen.append(look()["exception"])

        try:
            try:
                with Block():
                    fail(KeyError("key"))
            finally:
                seen.append(look()["exception"])
        except KeyError as error:
            self.assertEqual(seen, [["KeyError", "key", origin_of(error)]] * 2)

    def test_a_generator_sees_its_callers_exception(self):
        try:
            fail(ValueError("outer"))
        except ValueError as error:
            seen = next(self.look() for _ in [1])
            self.assertEqual(seen["exception"], ["ValueError", "outer", origin_of(error)])

    def test_the_innermost_exception_wins(self):
        try:
            fail(ValueError("outer"))
        except ValueError:
            self.check_exception(KeyError("inner"), "inner")

    def test_origin_passes_over_libraries(self):
        deep = run("def deep(): raise ValueError", "library/deep.py")["deep"]
        source = "try: deep()\nexcept ValueError: seen = look()"
        cases = {"user.py": ["user.py", "<module>", 1], "library/a.py": ["library/deep.py", "deep", 1]}
        for file, expected in cases.items():
            self.assertEqual(run(source, file, deep=deep, look=self.look)["seen"]["exception"][2], expected)

    def test_origin_without_a_traceback_is_the_current_line(self):
        try:
            fail(ValueError())
        except ValueError as error:
            error.__traceback__ = None
            seen = self.look()
        self.assertEqual(seen["exception"][2], seen["stack"][0])

    def test_origin_takes_the_line_of_a_made_up_traceback(self):
        try:
            fail(ValueError())
        except ValueError as error:
            error.__traceback__ = types.TracebackType(None, sys._getframe(), 0, 4321)
            self.assertEqual(self.look()["exception"][2], origin_of(error))

    def test_collecting_only_inside_the_collector(self):
        seen = []
        look = self.look

        class Dying:
            def __del__(self):
                seen.append(look()["collecting"])

        Dying()
        cycle = Dying()
        cycle.itself = cycle
        del cycle
        gc.collect()
        Dying()
        self.assertEqual(seen, [False, True, False])


@needs_support
class WithoutTheGil(Reading, unittest.TestCase):
    look = PROBE.probe_own


@needs_support
class WithTheGil(Reading, unittest.TestCase):
    look = PROBE_WITH_GIL.probe_own


@needs_support
class ThroughTheKernel(Reading, unittest.TestCase):
    look = PROBE.probe_through_kernel


@needs_support
class Frames(unittest.TestCase):
    def test_every_instruction_of_large_modules(self):
        pending = [m.__loader__.get_code(m.__name__) for m in (argparse, asyncio.base_events)]
        while pending:
            code = pending.pop()
            pending += [c for c in code.co_consts if isinstance(c, types.CodeType)]
            for start, end, line in lines_of(code):
                for offset in range(start, end, 2):
                    seen = PROBE.probe_locate_offset(id(code), offset)
                    self.assertEqual(seen, [code.co_filename, code.co_name, line or 0])

    def test_the_visitor_stops_the_walk(self):
        self.assertEqual(PROBE.probe_count_frames(2), 2)

    def test_code_at_a_reused_address_has_another_identity(self):
        frames = set()
        files = [f"file{number}.py" for number in range(50)]
        for file in files:
            code, _, identity = run("seen = look()", file, look=PROBE.probe_own)["seen"]["frames"][0]
            frames.add((code, identity))
        self.assertEqual(len(frames), len(files))

    def test_a_frame_of_replaced_code_is_not_located(self):
        seen = PROBE.probe_own()
        code, instruction, identity = seen["frames"][0]
        self.assertEqual(PROBE.probe_locate(code, instruction, identity), seen["stack"][0])
        self.assertIsNone(PROBE.probe_locate(code, instruction, identity ^ 1))
        self.assertIsNone(PROBE.probe_locate(id(self), instruction, 0))

    def test_an_exception_that_is_still_propagating(self):
        # A capsule's destructor runs while the stack unwinds, before any handler has the exception.
        pointer = ctypes.c_void_p
        new = ctypes.PYFUNCTYPE(ctypes.py_object, *[pointer] * 3)(("PyCapsule_New", ctypes.pythonapi))
        destructor = ctypes.cast(PROBE.probe_own, pointer)
        for action in [lambda: fail(ValueError("bad")), lambda: int("x"), lambda: open("/no/such").close()]:
            try:
                print(new(1, None, destructor), action())
            except (ValueError, OSError) as error:
                expected = [type(error).__name__, str(error), origin_of(error)]
                self.assertEqual(PROBE.probe_last()["exception"], expected)


@needs_support
class AnotherProcess(unittest.TestCase):
    def start(self, source):
        child = subprocess.Popen(child_command(source), stdout=subprocess.PIPE)
        self.addCleanup(child.communicate)
        self.addCleanup(child.kill)
        return child, json.loads(child.stdout.readline())

    def test_a_waiting_process_looks_as_it_does_to_itself(self):
        child, own = self.start("""
            def wait():
                probe.probe_print(); probe.probe_print_when_asked()
            try: open("/no/such")
            except OSError: wait()
        """)
        seen = PROBE.probe_process(child.pid, own["thread_state"])
        self.assertEqual([function for _, function, _ in seen["stack"]], ["wait", "<module>"])
        self.assertEqual((seen["stack"], seen["exception"]), (own["stack"], own["exception"]))

    def test_a_running_process_and_then_a_dead_one(self):
        child, own = self.start("""
            probe.probe_print()
            def churn(depth):
                try: exec("churn(depth - 1) if depth else 1 / 0")
                finally: sum(x for x in range(9))
            while True:
                try: churn(9)
                except ZeroDivisionError: pass
        """)
        for _ in range(500):
            PROBE.probe_process(child.pid, own["thread_state"])
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual(PROBE.probe_process(child.pid, own["thread_state"])["stack"], [])

    def test_damaged_reads(self):
        try:
            fail(OSError(2, "数据", "é"))
        except OSError:
            for seed in range(500):
                PROBE.probe_damaged(seed)

    def test_memory_that_points_into_itself(self):
        words = (ctypes.c_uint64 * 2048)()
        start = ctypes.addressof(words)
        for seed in range(5):
            words[:] = random.Random(seed).choices(range(start, start + 1024, 8), k=len(words))
            PROBE.probe_process(os.getpid(), start)


class Host(unittest.TestCase):
    def test_the_interpreter_is_recognised(self):
        kind, version, free_threaded = PROBE.probe_host()
        self.assertEqual(kind, "known" if SUPPORTED else "unknown")
        self.assertEqual(version >> 8, sys.hexversion >> 8)
        if SUPPORTED:
            self.assertEqual(free_threaded, FREE_THREADED)
        else:
            self.assertEqual(PROBE.probe_own()["thread_state"], 0)

    @needs_support
    def test_the_layout_is_that_of_the_headers(self):
        include = sysconfig.get_paths()["include"]
        if not os.path.exists(f"{include}/Python.h"):
            self.skipTest("this Python has no headers")
        source = os.path.join(os.path.dirname(os.path.abspath(__file__)), "offsets.c")
        with tempfile.TemporaryDirectory() as folder:
            # Debian's pyconfig.h is in a folder beside the others.
            folders = [f"-I{include}", f"-I{include}/internal", f"-idirafter{os.path.dirname(include)}"]
            subprocess.check_call(["gcc", "-w", *folders, source, "-o", f"{folder}/say"])
            lines = subprocess.check_output(f"{folder}/say", text=True).split()
        headers = {name: int(value) for name, value in (line.split("=") for line in lines)}
        # Zero stands for a field that this version lacks.
        ours = {name: at for name, at in PROBE.probe_offsets().items() if at != 0 or name in headers}
        if "frame.owner" not in headers:
            del ours["body::frame_object_frame"]
        self.assertEqual(ours, headers)

    def test_other_versions_have_no_layout(self):
        self.assertTrue(PROBE.probe_has_layout(0x030E00C1, True))
        for build in [(0x030812F0, False), (0x031000F0, False), (0x030E00B1, False), (0x030C01F0, True)]:
            self.assertFalse(PROBE.probe_has_layout(*build))

    @unittest.skipUnless(SUPPORTED and sys.version_info >= (3, 13), "no table of offsets")
    def test_a_build_with_other_offsets_is_refused(self):
        table = ctypes.c_uint64 * 120
        words = table(*table.in_dll(ctypes.pythonapi, "_PyRuntime"))
        self.assertTrue(PROBE.probe_accepts_table(words))
        words[20:] = [word + 8 for word in words[20:]]
        self.assertFalse(PROBE.probe_accepts_table(words))

    def test_a_thread_that_python_never_saw(self):
        seen = PROBE.probe_foreign_thread()
        self.assertEqual((seen["thread_state"], seen["stack"], seen["exception"]), (0, [], None))

    def test_the_stages_of_shutdown(self):
        running, at_exit, tearing_down, gone = reports_of("""
            import atexit
            class Dying:
                def __del__(self, report=probe.probe_print): report()
            dying = Dying()
            atexit.register(probe.probe_print)
            ctypes.pythonapi.Py_AtExit(probe.probe_print)
            probe.probe_print()
        """)
        stages = [stage["shutting_down"] for stage in (running, at_exit, tearing_down, gone)]
        self.assertEqual(stages, [False, False, True, True])
        self.assertEqual(gone["thread_state"], 0)
        if SUPPORTED:
            self.assertEqual(tearing_down["stack"][0][1], "__del__")

    def test_a_daemon_thread_has_no_state_during_shutdown(self):
        (seen,) = reports_of("""
            import threading
            class Dying:
                def __del__(self, ask=probe.probe_ask_daemon): ask()
            sys.dying = Dying()
            threading.Thread(target=probe.probe_print_when_asked, daemon=True).start()
            probe.probe_await_daemon()
        """)
        self.assertEqual((seen["shutting_down"], seen["thread_state"]), (True, 0))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
