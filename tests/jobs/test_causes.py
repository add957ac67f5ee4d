"""Why a rank left the others or never came: the cause is the first finding, and the only fault."""

import os
import pty
import re
import shutil
import signal
import subprocess

import pytest
from harness import SHORT_TIMEOUT, TESTS, line_of, sites_of, wait_until

LEAVES_C = "programs/causes/leaves.c"
LEAVES_PY = "programs/causes/leaves.py"
KEEPS_GOING = "programs/causes/keeps_going.c"
FAILS = "programs/causes/fails.c"
SERIAL = "programs/causes/serial.py"
every_stack = pytest.mark.every_stack


def assert_cause(result, kind, at, *says, severity="error"):
    first = result.assert_finding(kind, severity, at, says)
    assert len(result.faults) == 1, result.err
    assert any(group["ranks"] == "1" for group in first["groups"]), result.err
    return first


@pytest.mark.parametrize(
    ("source", "way", "mark", "says"),
    [
        (LEAVES_C, "computes", "computes", "busy outside MPI.*computing"),
        (LEAVES_C, "blocked", "blocked", r"blocked outside MPI.*reading \S+settings\.fifo"),
        (LEAVES_PY, "is-late-for-shutdown", "late", "sleeping"),
        pytest.param(LEAVES_PY, "waits-for-a-thread", "queue", "waiting for another thread", marks=every_stack),
    ],
)
def test_a_rank_outside_mpi_is_found_at_its_line(jobs, source, way, mark, says):
    result = jobs.run(source, way, ranks=2, timeout=SHORT_TIMEOUT)
    assert_cause(result, "stall", (source, mark), says, severity="warning")
    assert "now in" in result.err
    assert "__libc_start" not in result.err


def test_a_rank_in_a_read_of_its_own_holds_the_others_up(jobs):
    result = jobs.run(LEAVES_PY, "read-stalls", ranks=2, timeout=SHORT_TIMEOUT)
    says = r"in MPI_Barrier for rank 1, which is inside H5Dread of /radiance in scan\.h5.*blocked in the kernel"
    assert_cause(result, "stall", (LEAVES_PY, "read"), says, severity="warning")


def test_ranks_that_never_leave_a_loop_of_collectives_hold_the_others_up(jobs):
    result = jobs.run(KEEPS_GOING, "reduces", timeout=SHORT_TIMEOUT)
    first = result.assert_finding("stall", "warning", says=["for ranks 1-2, which are still making other calls"])
    # Either may be found between two calls, where its line is its last call's or the loop's.
    assert first["groups"][0]["site"]["line"] - line_of(KEEPS_GOING, "reduces") in (-1, 0), result.err


def test_a_rank_that_keeps_writing_holds_the_others_up(jobs):
    result = jobs.run(KEEPS_GOING, "writes", timeout=SHORT_TIMEOUT)
    first = result.assert_finding("stall", "warning", says=["in MPI_Barrier for rank 1,"])
    assert first["groups"][0]["site"]["line"] - line_of(KEEPS_GOING, "writes") in (-1, 0), result.err


def test_a_rank_that_keeps_making_other_calls_has_a_line(jobs):
    result = jobs.run(LEAVES_PY, "polls-a-file", ranks=2, timeout=SHORT_TIMEOUT)
    first = result.assert_finding("stall", "warning", says=["for rank 1"])
    # Its stack, if that could be taken, is in the loop's body.
    assert first["groups"][0]["site"]["line"] - line_of(LEAVES_PY, "polls") in (0, 1), result.err


@pytest.mark.parametrize(
    ("way", "kind", "mark", "says"),
    [
        pytest.param("crashes", "rank-died", "last", "rank 1 crashed with SIGSEGV outside", marks=every_stack),
        pytest.param("aborts", "rank-died", "aborts", "rank 1 called MPI_Abort with code 7", marks=every_stack),
        ("crashes-in-call", "rank-died", "crashes-in-call", "rank 1 crashed with SIGSEGV inside MPI_Send"),
        ("bad-argument", "bad-argument", "bad-argument", "destination rank 99.* ended inside this call"),
        ("killed", "rank-died", "last", "rank 1 was killed by SIGKILL"),
        ("terminated", "rank-died", "last", "rank 1 was killed by SIGTERM"),
        ("exits", "missing-finalize", "exits", "exited with status 3"),
        ("vanishes", "missing-finalize", "last", "rank 1 exited"),
    ],
)
def test_a_rank_that_leaves_is_told_from_those_ended_after_it(jobs, way, kind, mark, says):
    if "SIG" in says and [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [6, 15]:
        says = f"{says}|rank 1 was killed by a signal"
    result = jobs.run(LEAVES_C, way)
    assert_cause(result, kind, (LEAVES_C, mark), says)
    assert result.report["outcome"] in ("died", "hung")


@pytest.mark.parametrize(
    ("way", "then", "says"),
    [
        ("mpi-file", "skip", r"MPI_File_open of missing\.bin failed on rank 1 only"),
        ("hdf5-file", "abort", r"H5Fopen of missing\.h5 failed on rank 1 only.*No such file"),
        ("hdf5-write", "skip", "H5Dwrite of /x failed on rank 1 only.*not within extent"),
    ],
)
def test_a_call_that_fails_on_one_rank_comes_before_the_mismatch(jobs, way, then, says):
    assert_cause(jobs.run(FAILS, way, then), "call-failed", (FAILS, way), says)


def test_a_truncation_that_one_rank_exits_over_comes_before_the_mismatch(jobs):
    assert_cause(jobs.run(FAILS, "truncated", "exit"), "message-truncated", (FAILS, "truncated"), "has room for 4")


@pytest.mark.parametrize("way", ["mpi-file", "hdf5-write", "locked"])
def test_a_failure_that_the_ranks_agree_on_is_no_fault(jobs, way):
    jobs.run(FAILS, way, "agreed").assert_clean()


def test_a_refused_lock_names_the_rank_that_held_it(jobs):
    first = assert_cause(jobs.run(FAILS, "locked"), "file-locked", (FAILS, "locked"), "rank 0 held its lock")
    assert ("fails.c", line_of(FAILS, "holder")) in sites_of(first)


def test_a_refused_lock_names_a_holder_outside_the_job_and_a_retry_is_no_fault(jobs):
    holder = jobs.start(jobs.command(SERIAL, "hold", ranks=0), stdin=subprocess.PIPE)
    wait_until(lambda: holder.text(".out"))
    refused = jobs.run(SERIAL, "open-held", ranks=0)
    retrying = jobs.start_run(jobs.command(SERIAL, "retry", ranks=0))
    wait_until(lambda: retrying.text(".out"))
    holder.process.stdin.close()
    refused.assert_finding("file-locked", at=(SERIAL, "refused"), says=[f"process {holder.process.pid} "])
    assert retrying.finish().kinds == []


@pytest.mark.parametrize(
    ("way", "kind", "mark", "says"),
    [
        ("raises-in-h5py", "exception", "in-h5py", "KeyError: .*'y'.*H5Fclose of out.h5"),
        ("raises-before-finalize", "exception", "raised", "KeyError: time step.*MPI_Finalize"),
        ("raises-and-aborts", "exception", "raised", "KeyError: time step, and called MPI_Abort"),
        pytest.param("raises-uncaught", "exception", "raised", "KeyError: time step", marks=every_stack),
        ("raises-uncaught-with-file", "exception", "raised", "KeyError: time step, which nothing caught"),
        ("raises-through-finally", "exception", "raised", "KeyError: time step, and its handler.* MPI_Barrier"),
        ("raises-through-a-timer", "exception", "raised", "KeyError: time step, and its handler"),
        ("exits-in-with", "exception", "sys-exit", "called sys.exit.*no input"),
        ("exits-with-file", "implicit-close", "opened", "Python's shutdown"),
        ("collects", "implicit-close", "collected", "garbage collector"),
        ("drops", "implicit-close", "dropped", "last reference"),
        ("abandons-generator", "implicit-close", "generator", "generator unfinished"),
    ],
)
def test_python_takes_one_rank_into_a_collective(jobs, way, kind, mark, says):
    assert_cause(jobs.run(LEAVES_PY, way, ranks=2), kind, (LEAVES_PY, mark), says)


@pytest.mark.parametrize("way", ["runs-out", "closes-early-in-a-handler"])
def test_an_exception_that_is_not_the_cause_is_not_blamed(jobs, way):
    result = jobs.run(LEAVES_PY, way, ranks=2)
    assert [finding["kind"] for finding in result.faults] == ["deadlock"], result.err


def test_a_rank_that_is_a_turn_short_is_not_blamed_for_the_call_after_the_loop(jobs):
    assert_cause(jobs.run(LEAVES_PY, "swallows-an-error"), "missing-collective", (LEAVES_PY, "swallowed"))


def test_a_deadlock_after_sizes_that_mpi_refused_is_no_second_fault(jobs):
    result = jobs.run(LEAVES_PY, "truncates-and-ends", ranks=2)
    assert_cause(result, "argument-mismatch", (LEAVES_PY, "truncated"))
    assert re.search("as a result.* MPI_Bcast .*truncated", result.err), result.err


def test_a_poll_that_others_wait_for_is_put_ahead_of_their_call(jobs):
    result = jobs.run(LEAVES_PY, "polls-in-vain", ranks=2, timeout=SHORT_TIMEOUT)
    assert_cause(result, "stall", (LEAVES_PY, "in-vain"), "rank 1 has been polling with MPI_Iprobe", severity="warning")


def test_an_exception_that_skipped_no_call_is_not_blamed(jobs):
    result = jobs.run(LEAVES_PY, "handles-in-step", ranks=2)
    assert [finding["kind"] for finding in result.faults] == ["collective-mismatch"], result.err


@pytest.mark.parametrize(
    ("way", "kind", "mark"),
    [
        ("stamps-then-raises", "exception", "raised"),
        ("stamps-then-skips", "missing-collective", "alone"),
        ("stamps-then-misnames", "argument-mismatch", "misnamed"),
    ],
)
def test_an_attribute_that_differs_does_not_hide_a_later_fault(jobs, way, kind, mark):
    result = jobs.run(LEAVES_PY, way, ranks=2)
    result.assert_finding(kind, at=(LEAVES_PY, mark))
    assert [finding["kind"] for finding in result.faults] == [kind, "argument-mismatch"], result.err


def test_a_failure_on_every_rank_is_not_blamed_when_one_log_has_lost_it(jobs):
    result = jobs.run(LEAVES_PY, "looks-for-files", ranks=2, timeout=SHORT_TIMEOUT)
    assert_cause(result, "stall", (LEAVES_PY, "looked"), severity="warning")


def test_a_rank_that_waits_for_a_lock_draws_only_a_warning(jobs):
    result = jobs.run(LEAVES_PY, "waits-for-a-lock", ranks=2, timeout=SHORT_TIMEOUT)
    assert_cause(result, "file-locked", (LEAVES_PY, "retried"), "rank 0 held its lock", severity="warning")


def test_a_script_in_a_folder_named_like_a_package_has_its_own_lines(jobs):
    (jobs.folder / "h5py/tables").mkdir(parents=True)
    script = shutil.copy(TESTS / LEAVES_PY, jobs.folder / "h5py/tables")
    assert_cause(jobs.run(script, "raises-in-h5py", ranks=2), "exception", (LEAVES_PY, "in-h5py"))


def test_harmless_exceptions_and_implicit_closes_are_no_fault(jobs):
    jobs.run(LEAVES_PY, "legal", ranks=2).assert_clean()


def test_a_rank_without_the_preload_is_said_to_be_silent(jobs):
    program = jobs.command(LEAVES_C, "stays", ranks=0)
    result = jobs.start_run([*jobs.stack.launcher(2), *program, ":", "-n", "1", "env", "-u", "LD_PRELOAD", *program])
    result = result.finish()
    result.assert_finding("silent-ranks", "warning", says=["no log of rank 2", "LD_PRELOAD"])
    assert result.status == 0


def test_a_rank_that_never_reaches_mpi_init_is_named(jobs):
    command = [*jobs.command(LEAVES_C, "stays", ranks=1), ":", "-n", "1", "sleep", "60"]
    result = jobs.start_run(command, timeout=SHORT_TIMEOUT).finish()
    result.assert_finding("stall", "warning", says=["MPI_Init for rank 1", "has not reached MPI_Init"])


def test_nothing_recorded_does_not_read_as_clean(jobs):
    result = jobs.start_run(["true"]).finish()
    result.assert_finding("nothing-recorded", "warning", says=["linked statically"])
    assert "no fault found" not in result.err


def test_a_forked_worker_may_share_a_file_only_if_it_is_read_only(jobs):
    shared = jobs.run(SERIAL, "workers", "r", ranks=0)
    shared.assert_clean()
    writable = jobs.run(SERIAL, "workers", "r+", ranks=0)
    writable.assert_finding("used-after-fork", "warning", (SERIAL, "in-worker"), ["data.h5"])
    assert shared.out == writable.out == "28.0\n"


def test_a_stalled_worker_is_found_in_its_own_log(jobs):
    result = jobs.run(SERIAL, "stuck-worker", ranks=0, timeout=SHORT_TIMEOUT)
    result.assert_finding("stall", "warning", (SERIAL, "read"), [r"/radiance in bad\.h5", "child process"])


def test_a_batch_lists_its_slowest_reads(jobs):
    first = jobs.run(SERIAL, "slow", ranks=0).assert_finding("slow-reads", "note", (SERIAL, "read"))
    listed = [re.fullmatch(r"([\d.]+) (m?)s: (.*)", group["detail"]) for group in first["groups"]]
    assert {"/radiance in slowest.h5", "/radiance in slow.h5"} <= {read[3] for read in listed}
    times = [float(read[1]) / (1000 if read[2] else 1) for read in listed]
    assert times == sorted(times, reverse=True)


def test_an_alarm_ends_a_stalled_read_as_it_does_without_rollcall(jobs):
    (jobs.folder / "plain").mkdir()
    plain = jobs.start(jobs.command(SERIAL, "alarm", ranks=0), cwd=jobs.folder / "plain")
    watched = jobs.run(SERIAL, "alarm", ranks=0, on_hang="report", timeout="0.5")
    assert "has not returned" in watched.err
    assert (watched.status, watched.out) == (0, plain.finish().out)
    assert "TimeoutError" in watched.out


@pytest.mark.parametrize(("way", "status", "out"), [("stuck", 128 + signal.SIGINT, ""), ("skips", 0, "went on\n")])
def test_ctrl_c_is_for_a_serial_program_to_handle(jobs, way, status, out):
    keyboard, terminal = pty.openpty()
    command = [jobs.rollcall, "run", "--timeout", "0.5", "--", *jobs.command(SERIAL, way, ranks=0)]
    running = jobs.start(["setsid", "--ctty", "env", "--default-signal=INT", *command], stdin=terminal)
    wait_until(lambda: re.search("H5Dread.*has not returned", running.text(".err")))
    os.write(keyboard, b"\x03")
    result = running.finish()
    os.close(keyboard)
    os.close(terminal)
    assert (result.status, result.out) == (status, "reading\n" + out), result.err
