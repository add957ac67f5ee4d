"""The rules about epochs, windows, buffers and requests. Faults that do not end a job share one."""

import re
from pathlib import Path

import pytest
from harness import line_of, sites_of, words_of

WINDOWS = "programs/pending/windows.c"
BUFFERS = "programs/pending/buffers.c"
THOROUGH = ["--thorough"]
# The kind of each scene's finding, and what it must say. It must point at the line that is marked with the name.
ONE_SIDED_ERRORS = {
    "no_epoch": ("wrong-epoch", "rank 0 called MPI_Put outside any epoch", "MPI_MODE_NOSUCCEED"),
    "other_target_locked": ("wrong-epoch", "had not locked", "target rank 2"),
    "fence_under_lock": ("wrong-epoch", "MPI_Win_fence while the epoch of its MPI_Win_lock_all"),
    "closing_fence_missing": ("wrong-epoch", "MPI_Win_free before any fence had completed its MPI_Put"),
    "complete_without_start": ("wrong-epoch", "rank 2 called MPI_Win_complete with no MPI_Win_start"),
    "start_without_post": ("wrong-epoch", "rank 0", "post"),
    "late_bad_target": ("bad-argument", "target rank 3"),
    "beyond_window": ("outside-window", "bytes 8 to 35 of rank 1's window, which has 32 bytes"),
    "more_than_fits": ("argument-mismatch", "8 bytes at the origin and 12 bytes at the target"),
}
ONE_SIDED_HAZARDS = {
    "race_between_fences": ("conflicting-access", "MPI_Put on rank 0 and MPI_Get on rank 1", "24 to 27 of rank 2"),
    "race_in_one_post": ("conflicting-access", "bytes 12 to 15 of rank 2"),
    "race_under_shared_locks": ("conflicting-access", "rank 1 and MPI_Put on rank 2", "exclusive"),
    "only_flushed_locally": ("conflicting-access", "MPI_Put and then MPI_Get on rank 0", "MPI_Win_flush"),
    "origin_changed": ("buffer-changed", "rank 1 changed .* MPI_Put", "MPI_Win_fence"),
}
BUFFER_HAZARDS = {
    "send_changed": ("buffer-changed", "^rank 1 changed", "MPI_Testany", "16 bytes"),
    "persistent_send_changed": ("buffer-changed", "MPI_Send_init"),
    "send_unmapped": ("buffer-changed", "ranks 0-2 freed the buffer"),
    "receives_overlap": ("buffer-overlap", "MPI_Irecv may write 4 bytes"),
    "parts_overlap": ("buffer-overlap", "on rank 0, MPI_Gatherv", "displacements"),
    "receive_freed": ("request-misused", "MPI_Request_free on a receive", "MPI_Irecv"),
    "request_overwritten": ("request-not-completed", "stored a new request over it"),
}


def assert_each_is_found(result, source, scenes):
    assert len(result.faults) == len(scenes), result.err
    for name, (kind, *says) in scenes.items():
        at = (Path(source).name, line_of(source, name))
        found = [finding for finding in result.faults if at in sites_of(finding)]
        assert [finding["kind"] for finding in found] == [kind], result.err
        assert all(re.search(pattern, words_of(found[0])) for pattern in says), result.err


@pytest.mark.parametrize("name", ONE_SIDED_ERRORS)
def test_a_one_sided_error_is_the_only_finding_whether_or_not_mpi_aborts(jobs, name):
    result = jobs.run(WINDOWS, name)
    kind, *says = ONE_SIDED_ERRORS[name]
    result.assert_finding(kind, at=(WINDOWS, name), says=says)
    assert len(result.faults) == 1, result.err


@pytest.mark.every_stack
def test_a_thorough_run_finds_conflicting_accesses_and_no_others(jobs):
    result = jobs.run(WINDOWS, "legal_fences", *ONE_SIDED_HAZARDS, "legal_turns", options=THOROUGH)
    assert_each_is_found(result, WINDOWS, ONE_SIDED_HAZARDS)


@pytest.mark.every_stack
def test_a_thorough_run_finds_misused_buffers_and_no_others(jobs):
    assert_each_is_found(jobs.run(BUFFERS, "legal", *BUFFER_HAZARDS, options=THOROUGH), BUFFERS, BUFFER_HAZARDS)


@pytest.mark.every_stack
def test_a_default_run_finds_misused_requests_and_no_others(jobs):
    scenes = {name: BUFFER_HAZARDS[name] for name in ("receive_freed", "request_overwritten")}
    assert_each_is_found(jobs.run(BUFFERS, "legal", "legal_restart", *scenes), BUFFERS, scenes)


def test_the_two_buffers_of_a_call_overlap(jobs):
    result = jobs.run(BUFFERS, "own_buffers_overlap", options=THOROUGH)
    assert_each_is_found(result, BUFFERS, {"own_buffers_overlap": ("buffer-overlap", "by 8 bytes", "MPI_IN_PLACE")})


def test_a_lapse_that_mpi_let_pass_does_not_hide_a_later_crash(jobs):
    assert jobs.run(WINDOWS, "crash_after_lapse").kinds == ["argument-mismatch", "rank-died"]


def test_a_request_is_started_twice(jobs):
    jobs.run(BUFFERS, "started_twice").assert_finding(
        "request-misused", at=(BUFFERS, "started_twice"), says=["rank 1 called MPI_Start", "MPI_Send_init"]
    )


def test_the_request_of_a_fetch_is_followed(jobs):
    result = jobs.run(WINDOWS, "fetch_left_pending")
    found = result.assert_finding("request-not-completed", "warning", says=["MPI_Rget_accumulate"])
    assert len(found["groups"]) == 1, result.err


@pytest.mark.parametrize("options", [[], THOROUGH], ids=["default", "thorough"])
def test_only_a_default_run_suggests_a_thorough_one(jobs, options):
    crash = jobs.run(BUFFERS, "crash_after_exchange", options=options).assert_finding("rank-died")
    assert ("--thorough" in crash["advice"]) == (not options)
