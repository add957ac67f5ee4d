"""The library alone, without `rollcall run`, and what the watchdog does about a stall."""

import subprocess

import pytest
from harness import line_of, wait_until
from rare_stacks import environment

BYSTANDER = "programs/survival/bystander.c"
LEAVES = "programs/causes/leaves.c"
MISMATCH = "cases/finalize_on_error_path.c"


def preloaded(jobs, source, *arguments, ranks=2, **settings):
    variables = [f"LD_PRELOAD={jobs.library}", *(f"ROLLCALL_{name}={value}" for name, value in settings.items())]
    program = jobs.command(source, *arguments, ranks=0)
    if ranks and jobs.stack.open_mpi:
        return jobs.start([*jobs.stack.launcher(ranks), *(word for it in variables for word in ("-x", it)), *program])
    return jobs.start([*jobs.stack.launcher(ranks), "env", *variables, *program])


@pytest.mark.every_stack
def test_a_clean_job_is_reported_once_before_the_launcher_returns(jobs):
    result = preloaded(jobs, BYSTANDER, "plain", "mpi").finish()
    assert (result.status, result.out) == (0, "sum 3\n")
    assert result.err.count("no fault found; 2 ranks") == 1, result.err
    assert jobs.report().report["outcome"] == "finished"


def test_a_program_without_mpi_is_reported_at_exit(jobs):
    result = preloaded(jobs, BYSTANDER, "plain", ranks=0, IGNORE="slow-reads").finish()
    assert (result.status, result.err) == (5, "rollcall: no fault found; 1 process, 4 calls recorded\n")
    assert preloaded(jobs, BYSTANDER, "plain", ranks=0, QUIET=1).finish().err == ""


def test_a_hang_is_reported_once_and_the_job_left_running(jobs):
    running = preloaded(jobs, MISMATCH, ranks=3, TIMEOUT="0.3")
    wait_until(lambda: "rollcall: error" in running.text(".err"))
    with pytest.raises(subprocess.TimeoutExpired):
        running.process.wait(1.5)
    running.process.terminate()
    result = running.finish()
    assert result.err.count("rollcall: error") == 1, result.err
    assert f"finalize_on_error_path.c:{line_of(MISMATCH, 'culprit')}" in result.err


@pytest.mark.parametrize("action", [pytest.param("abort", marks=pytest.mark.every_stack), "abort-deadlock"])
def test_a_proved_hang_is_ended_and_no_process_is_left(jobs, action):
    result = preloaded(jobs, MISMATCH, ranks=3, ON_HANG=action).finish()
    assert result.status != 0
    assert result.err.count("rollcall: error") == 1, result.err
    assert jobs.clean_up() == []
    assert jobs.report().report["outcome"] == "hung"


def test_a_crash_is_reported(jobs):
    running = preloaded(jobs, LEAVES, "crashes")
    running.finish()
    jobs.clean_up()
    assert "rollcall: error: rank 1 " in running.text(".err")


@pytest.mark.parametrize("under_run", [False, True])
def test_a_slow_job_is_reported_once_and_cleared_and_never_ended_as_a_deadlock(jobs, under_run):
    if under_run:
        running = jobs.start_run(jobs.command(BYSTANDER, "waits", "mpi", ranks=2), [], "abort-deadlock", "0.4")
    else:
        running = preloaded(jobs, BYSTANDER, "waits", "mpi", TIMEOUT="0.4", ON_HANG="abort-deadlock")
    wait_until((jobs.folder / "ready").exists)
    wait_until(lambda: "in MPI_Allreduce for rank 0" in running.text(".err"))
    with pytest.raises(subprocess.TimeoutExpired):
        running.process.wait(2)
    (jobs.folder / "go").touch()
    result = running.finish()
    assert (result.status, result.out) == (0, "sum 3\n")
    assert result.err.count("in MPI_Allreduce for rank 0") == 1, result.err
    assert "a stall cleared by itself" in result.err
    assert "no fault found" in result.err


@pytest.mark.parametrize(
    ("name", "value"), [("TIMEOUT", "soon"), ("ON_HANG", "panic"), ("MEMORY", "1 byte"), ("IGNORE", "everything")]
)
def test_a_bad_variable_gets_one_message(jobs, name, value):
    result = preloaded(jobs, BYSTANDER, "plain", "mpi", **{name: value}).finish()
    assert (result.status, result.out) == (0, "sum 3\n")
    assert result.err.count(f"rollcall: ROLLCALL_{name}: '{value}' is not") == 1, result.err
    assert "no fault found" in result.err


def test_a_hang_is_reported_although_the_folder_cannot_be_written(jobs):
    (jobs.folder / "file").touch()
    result = preloaded(jobs, MISMATCH, ranks=3, DIR="file/logs", ON_HANG="abort").finish()
    assert result.err.count("cannot write") == 1, result.err
    assert "rollcall: error" in result.err


def test_an_unknown_python_gets_one_message_and_runs_unharmed(jobs):
    python, library = environment(jobs, "python3.8") / "bin/python", jobs.stack.bin.parent / "lib/libmpi.so"
    script = jobs.stack.program("programs/survival/by_ctypes.py")[1]
    result = jobs.start_run([*jobs.stack.launcher(2), python, script, library]).finish()
    result.assert_clean()
    assert "".join(result.out.split()) == "0000"
    assert result.err.count("this Python is not one that rollcall knows") == 1, result.err
