"""A deadlock is proved only with evidence about every thread, and a thread that only stands by is no stall."""

import signal

import pytest
from harness import SHORT_TIMEOUT, send, wait_until

THREADS = "programs/mpi/other_threads.c"


def command(jobs, source, *arguments):
    return [*jobs.stack.launcher(2), *jobs.stack.program(source, flags=("-g", "-fopenmp")), *arguments]


# MPICH catches SIGUSR1 in every job, so that a handler for it says nothing.
@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGUSR1], ids=lambda number: number.name)
def test_a_thread_that_a_signal_may_wake_leaves_a_stall_unproved(jobs, number):
    running = jobs.start_run(command(jobs, THREADS, f"awaits {number.name}"), on_hang="abort-deadlock", timeout="3")
    wait_until(lambda: "MPI_Recv" in running.text(".err"))
    assert "[stall]" in running.text(".err")
    send(jobs.named("other_threads"), number)
    result = running.finish()
    result.assert_clean()
    assert "rollcall: error" not in result.err


def test_service_threads_may_wait_while_the_job_makes_progress(jobs):
    result = jobs.start_run(command(jobs, THREADS, "serves"), timeout=SHORT_TIMEOUT).finish()
    result.assert_clean()
    assert result.kinds == [], result.err


@pytest.mark.parametrize("way", ["hangs_beside_heartbeat", "spins_on_hung_helper"])
def test_a_busy_thread_does_not_hide_one_that_hangs(jobs, way):
    running = jobs.start_run(command(jobs, THREADS, way), on_hang="abort-deadlock", timeout="2")
    wait_until(lambda: "MPI_Recv" in running.text(".err"))
    running.process.terminate()
    result = running.finish()
    assert "[stall]" in result.err
    assert "rollcall: error" not in result.err


@pytest.mark.parametrize(
    "source", [THREADS, "programs/mpi/pools.f90", pytest.param("programs/mpi/pools.py", marks=pytest.mark.every_stack)]
)
def test_sleeping_pools_of_threads_do_not_stand_in_the_way_of_a_proof(jobs, source):
    options = {"on_hang": "abort-deadlock", "timeout": "1h", "env": {"OPENBLAS_NUM_THREADS": "2"}}
    result = jobs.start_run(command(jobs, source, "hangs_beside_pool"), **options).finish()
    result.assert_finding("deadlock", at=(source, "waits"))
    assert result.status == 124
