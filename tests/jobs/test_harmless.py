"""A legal job is never the worse for rollcall, however unusual its surroundings, and faults still show."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import TESTS, wait_until

BY_DLSYM = "programs/harmless/by_dlsym.c"
CALLBACKS = "programs/harmless/callbacks.c"
CROWDS = "programs/harmless/crowds.c"
ESCAPES = "programs/harmless/escapes.cpp"
JOB = "programs/harmless/job.c"
SOLVER = "programs/harmless/solver.c"
SHARED = ("-shared", "-fPIC")
ONLY_IF_PROVED = {"on_hang": "abort-deadlock", "timeout": "1h"}


def on_every_stack(*values):
    return pytest.param(*values, marks=pytest.mark.every_stack)


def built(jobs, source, *flags):
    return [*jobs.stack.launcher(2), *jobs.stack.program(source, flags=("-g", *flags))]


def built_without_mpi(jobs, name, source, *flags):
    compiler = os.environ.get("CC", "gcc")
    subprocess.run([compiler, TESTS / "programs/harmless" / source, "-o", jobs.folder / name, *flags], check=True)
    return jobs.folder / name


def notes_of(result):
    return [finding for finding in result.report["findings"] if finding["kind"] == "incomplete-log"]


@pytest.mark.every_stack
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_small_dev_shm_is_left_to_mpi(jobs):
    # MPICH does not start in 24 MB even by itself; 64 MB is what Docker gives.
    megabytes = 24 if jobs.stack.open_mpi else 64

    def with_small_shm(command):
        script = f"mount -t tmpfs -o size={megabytes}m none /dev/shm && exec {shlex.join(map(str, command))}"
        return ["unshare", "--mount", "sh", "-c", script]

    command = jobs.command(JOB, ranks=4)
    if jobs.start(with_small_shm(command)).finish().status != 0:
        pytest.skip("this MPI needs more by itself")
    result = jobs.start_run(with_small_shm(command)).finish()
    result.assert_clean()
    assert (result.out, result.kinds) == ("sum 4\n", [])
    assert "not recording" not in result.err


@pytest.mark.parametrize(
    ("linked", "calls"),
    [
        on_every_stack(False, "stub:start real:start stub:step real:step stub:step stub:finish real:step real:finish"),
        (False, "stub:start stub:step +real:start real:step stub:step stub:finish real:finish"),
        (False, "real:start real:step stub:start stub:step real:step stub:finish real:finish"),
        (True, "stub:start real:start real:step stub:step real:finish"),
    ],
    ids=["first", "before-a-global-mpi", "second", "linked"],
)
def test_calls_reach_a_serial_stub_as_they_would_without_us(jobs, linked, calls):
    stub = built_without_mpi(jobs, "libserial_mpi.so", "serial_mpi.c", *SHARED)
    modules = {
        "stub": built_without_mpi(jobs, "serial_solver.so", "solver.c", *SHARED, "-O2", "-DSERIAL", "-Wl,-z,now", stub),
        "real": jobs.stack.program(SOLVER, flags=(*SHARED, "-O2"))[0],
    }
    host = built_without_mpi(jobs, "host", "loads_modules.c", "-ldl", *(["-Wl,--no-as-needed", stub] if linked else []))
    arguments = [re.sub("stub|real", lambda name: str(modules[name[0]]), call) for call in calls.split()]
    command = [*jobs.stack.launcher(2), host, *arguments]
    alone = jobs.start(command).finish()
    result = jobs.start_run(command).finish()
    assert alone.status == result.status == 0, result.err
    assert sorted(result.out.splitlines()) == sorted(alone.out.splitlines())
    assert ("rank 1" in result.out) != linked
    if not linked:
        result.assert_clean()
        assert result.report["calls_recorded"] == 2 * calls.count("real")


@pytest.mark.parametrize("first", ["ours", on_every_stack("theirs")])
def test_another_interposer_sees_every_call_and_so_do_we(jobs, first):
    (theirs,) = jobs.stack.program("programs/harmless/interposer.c", flags=SHARED)
    preload = f"{jobs.library}:{theirs}" if first == "ours" else f"{theirs}:{jobs.library}"
    command = [*jobs.stack.launcher(2), "env", f"LD_PRELOAD={preload}", *jobs.stack.program(JOB), "faulty"]
    result = jobs.start_run(command).finish()
    assert result.out.count("3 barriers, 1 reductions") == 2, result.err
    result.assert_finding("argument-mismatch", at=(JOB, "culprit"))
    assert result.kinds == ["argument-mismatch"]
    assert result.report["calls_recorded"] == jobs.run(JOB, "faulty", ranks=2).report["calls_recorded"]
    assert result.out.count("3 creations, 3 closes") == 2


@pytest.mark.skipif(shutil.which("valgrind") is None, reason="needs valgrind")
def test_a_job_runs_under_valgrind(jobs):
    valgrind = ["valgrind", "--quiet", "--read-inline-info=no"]
    result = jobs.start_run([*jobs.stack.launcher(1), *valgrind, *jobs.stack.program(BY_DLSYM)], timeout="1h").finish()
    result.assert_clean()
    # MPI draws complaints of its own.
    assert not re.search(r"== +at 0x.*rollcall(::|\.so)", result.err), result.err


@pytest.mark.parametrize("options_from", ["user", "program"])
def test_address_sanitizer_starts_and_keeps_its_options(jobs, options_from):
    own = ["-DOWN_SANITIZER_OPTIONS"] if options_from == "program" else []
    env = {"ASAN_OPTIONS": "detect_leaks=0"} if options_from == "user" else {}
    result = jobs.start_run(built(jobs, JOB, "-fsanitize=address", *own), env=env).finish()
    result.assert_clean()
    assert result.out == "sum 2\n"
    assert "Sanitizer" not in result.err


def test_address_sanitizer_starts_with_the_preload_alone(jobs):
    program = jobs.stack.program(JOB, flags=("-g", "-fsanitize=address"))
    command = [*jobs.stack.launcher(2), "env", f"LD_PRELOAD={jobs.library}", *program]
    result = jobs.start(command, env={"ASAN_OPTIONS": "detect_leaks=0"}).finish()
    assert (result.status, result.out) == (0, "sum 2\n"), result.err
    assert "no fault found; 2 ranks" in result.err


def test_threads_come_and_go_by_the_thousand(jobs):
    result = jobs.run(CROWDS, "passing threads", ranks=2)
    result.assert_clean()
    assert result.kinds == []
    assert result.report["calls_recorded"] > 2 * 2 * 2000


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("threads", "more threads"),
        on_every_stack("requests", "more requests"),
        ("scopes", "more communicators"),
        ("channels", "more peers"),
    ],
)
def test_a_full_table_is_noted_and_hides_no_later_deadlock(jobs, table, says):
    options = {"ranks": 2, "env": {"ROLLCALL_MEMORY": "2"}, **ONLY_IF_PROVED}
    legal = jobs.run(CROWDS, table, **options)
    legal.assert_clean()
    (note,) = notes_of(legal)
    assert says in note["summary"]
    assert "ROLLCALL_MEMORY" in note["advice"]
    faulty = jobs.run(CROWDS, table, "deadlocks", **options)
    faulty.assert_finding("deadlock", at=(CROWDS, "waits"))


def test_an_intercommunicator_among_threads_is_not_put_down_to_memory(jobs):
    (note,) = notes_of(jobs.run(CROWDS, "bridge among threads", ranks=2))
    assert "intercommunicator" in note["summary"]
    assert "ROLLCALL_MEMORY" not in note["advice"]
    serialized = jobs.run(CROWDS, "bridge", ranks=2)
    serialized.assert_clean()
    assert serialized.kinds == []


@pytest.mark.every_stack
@pytest.mark.parametrize("optimised", ["-O0", "-O2"])
def test_calls_from_callbacks_match_those_from_the_main_line(jobs, optimised):
    result = jobs.start_run(built(jobs, CALLBACKS, optimised)).finish()
    result.assert_clean()
    # A bad argument is what calls the error handler.
    assert set(result.kinds) == {"bad-argument"}


@pytest.mark.parametrize("place", ["handler", "copy", "delete", "finalize"])
def test_a_fault_in_a_callback_is_found(jobs, place):
    result = jobs.start_run([*built(jobs, CALLBACKS, "-O2"), place]).finish()
    assert "argument-mismatch" in result.kinds, result.err


@pytest.mark.parametrize("way", ["jumps", "throws"])
def test_a_handler_may_leave_its_call(jobs, way):
    jobs.start_run([*built(jobs, ESCAPES, "-O2"), way, "goes on"]).finish().assert_clean()


@pytest.mark.parametrize(("way", "then"), [("jumps", "sleeps"), ("jumps", "computes"), ("throws", "sleeps")])
def test_a_call_that_a_handler_has_left_is_no_wait_and_hides_no_later_deadlock(jobs, way, then):
    result = jobs.start_run([*built(jobs, ESCAPES, "-O2"), way, then, "deadlocks"], **ONLY_IF_PROVED).finish()
    result.assert_finding("deadlock", at=(ESCAPES, "waits"))
    assert result.err.count("rollcall: error") == 1, result.err


def test_a_job_that_survives_a_death_by_ulfm_is_not_ended(jobs):
    about = jobs.stack.bin / "ompi_info"
    if not jobs.stack.open_mpi or "Fault Tolerance support: yes" not in jobs.start([about]).finish().out:
        pytest.skip("needs Open MPI with ULFM")
    command = [*jobs.stack.launcher(3), "--with-ft", "ulfm", *jobs.stack.program("programs/harmless/survives.c")]
    running = jobs.start_run(command, **ONLY_IF_PROVED)
    wait_until(lambda: running.text(".out") == "2 survive\n")
    result = jobs.report()
    assert result.faults == [], result.out
    result.assert_finding("rank-died", "note", says=["went on without rank 2"])
    assert "rollcall: error" not in running.text(".err")
    assert len(jobs.named("survives")) == 2
    running.process.terminate()
    running.finish()


def test_a_users_module_named_like_open_mpis_is_the_users(jobs):
    module = shutil.copy(jobs.stack.program(SOLVER, flags=("-g", *SHARED))[0], jobs.folder / "mca_solver.so")
    host = built_without_mpi(jobs, "host", "loads_modules.c", "-ldl")
    calls = [f"+{module}:{function}" for function in ("start", "disagree", "finish")]
    result = jobs.start_run([*jobs.stack.launcher(2), host, *calls]).finish()
    result.assert_finding("argument-mismatch", at=(SOLVER, "culprit"))


@pytest.mark.every_stack
def test_a_call_found_in_the_mpi_library_by_dlsym_is_recorded(jobs):
    jobs.run(BY_DLSYM, ranks=2).assert_clean()
    jobs.run(BY_DLSYM, "faulty", ranks=2).assert_finding("argument-mismatch", at=(BY_DLSYM, "culprit"))
