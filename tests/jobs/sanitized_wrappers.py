"""Runs real jobs through wrappers that were built with ASan and UBSan. scripts/sanitize names the library."""

import os

import pytest

# MPI and HDF5 free little at exit, and are not what is being tested.
SETTINGS = [f"LD_PRELOAD={os.environ['SANITIZED_PRELOAD']}", "ASAN_OPTIONS=detect_leaks=0"]


def run(jobs, source, *arguments, ranks=3, options=()):
    result = jobs.start_run(
        [*jobs.stack.launcher(ranks), "env", *SETTINGS, *jobs.stack.program(source), *arguments], options
    ).finish()
    assert "Sanitizer" not in result.err
    assert "runtime error" not in result.err
    return result


@pytest.mark.parametrize(
    "command",
    [
        ["programs/generated/legal.c", "0", "10"],
        ["programs/paths/shapes.c", "uneven!"],
        ["programs/paths/shapes.c", "full!"],
        ["cases/handler_jumps.c", "fixed"],
        ["cases/nested_datatype.c", "fixed"],
        ["cases/open_mode_differs.py", "fixed"],
    ],
    ids=" ".join,
)
def test_a_legal_job_is_clean(jobs, command):
    run(jobs, *command).assert_clean()


@pytest.mark.parametrize(
    "command",
    [
        ["programs/pending/buffers.c", "legal", "legal_restart"],
        ["programs/pending/windows.c", "legal_fences", "legal_turns"],
        ["programs/messages/messages.c", "legal_ordered_wildcards", "legal_master_and_workers"],
        ["programs/files/bytes.c", "legal"],
        ["programs/files/datasets.c", "legal"],
    ],
    ids=" ".join,
)
def test_a_thorough_legal_job_is_clean(jobs, command):
    run(jobs, *command, options=["--thorough"]).assert_clean()


def test_each_kind_of_hdf5_call(jobs):
    run(jobs, "programs/hdf5/tour.c", ranks=0).assert_clean()


def test_a_full_table_of_requests(jobs):
    run(jobs, "cases/deadlock_after_burst.c", ranks=2).assert_finding("deadlock")
