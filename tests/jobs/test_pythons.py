"""Jobs under the Pythons that no stack of the other tests has. tests/python checks the reader itself."""

import pytest
from harness import SHORT_TIMEOUT, line_of
from rare_stacks import environment, switch_to
from test_doctor import examine

PROGRAM = "programs/stacks/by_library.py"
THROUGH = "programs/stacks/through.c"


@pytest.fixture(params=["python3.9", "python3.10", "mpich5"], ids=["3.9", "3.10", "3.15"])
def run(request, jobs):
    switch_to(jobs, request.param)
    libraries = [jobs.stack.bin.parent / "lib/libmpi.so", *jobs.stack.program(THROUGH, ("-g", "-shared", "-fPIC"))]
    return lambda way, **more: jobs.run(PROGRAM, *libraries, way, ranks=2, **more)


def test_a_correct_job_is_clean(run, jobs):
    result = run("plain")
    result.assert_clean()
    assert "not one that rollcall knows" not in result.err
    assert "Python's files and lines are reported" in examine(jobs, jobs.stack.python, "-c", "pass").out


def test_a_path_has_the_frames_of_python_and_c_in_order(run):
    first = run("extra").assert_finding("missing-collective", at=(PROGRAM, "extra"))
    (path,) = [group["path"] for group in first["groups"] if group["ranks"] == "0"]
    marks = [(PROGRAM, "steps"), (PROGRAM, "goes through"), (THROUGH, "calls back"), (PROGRAM, "barrier")]
    assert [frame["line"] for frame in path] == [line_of(*mark) for mark in marks], path


def test_an_exception_is_named(run):
    says = [r"rank 1 raised FileNotFoundError: \[Errno 2\] No such file or directory: 'absent'"]
    run("raises").assert_finding("exception", at=(PROGRAM, "raised"), says=says)


def test_an_exit_is_named(run):
    run("exits").assert_finding("exception", at=(PROGRAM, "exits"), says=["rank 1 called sys.exit"])


@pytest.mark.parametrize("run", ["python3.10", "mpich5"], ids=["3.10", "3.15"], indirect=True)
def test_a_stalled_rank_is_found_at_its_line(run):
    run("sleeps", timeout=SHORT_TIMEOUT).assert_finding("stall", "warning", at=(PROGRAM, "sleeps"))


@pytest.mark.parametrize("name", ["python3.9", "python3.10"])
def test_mpi4py_finalizes_after_an_exception(jobs, name):
    switch_to(jobs, name)
    script = "from mpi4py import MPI\nif MPI.COMM_WORLD.rank: {}['key']\nMPI.COMM_WORLD.Barrier()"
    result = jobs.start_run([*jobs.stack.launcher(2), jobs.stack.python, "-c", script]).finish()
    first = result.assert_finding("exception", says=["rank 1 raised KeyError"])
    assert first["groups"][0]["site"]["line"] == 2


def test_doctor_names_the_versions_for_a_python_that_is_too_old(jobs):
    python = environment(jobs, "python3.8") / "bin/python"
    assert "that needs a release from 3.9 to 3.15" in examine(jobs, python, "-c", "pass").out
