"""Types and sizes of messages, counts that differ by pair, sends that needed buffering, and races."""

import re

import pytest
from harness import SHORT_TIMEOUT, line_of, sites_of, words_of

PROGRAM = "programs/messages/messages.c"
THOROUGH = ["--thorough"]


def assert_has(result, kind, severity, mark, *says):
    """Some finding is this one, at the marked line."""
    found = [each for each in result.report["findings"] if ("messages.c", line_of(PROGRAM, mark)) in sites_of(each)]
    # An MPI may also end the job over it.
    found = [each for each in found if (each["kind"], each["severity"]) != ("rank-died", "note")]
    assert [(each["kind"], each["severity"]) for each in found] == [(kind, severity)], result.err
    for pattern in says:
        assert re.search(pattern, words_of(found[0])), result.err


@pytest.mark.every_stack
def test_legal_and_corrected_messages_draw_nothing(jobs):
    scenes = [
        "legal_spellings",
        "order_in_message",
        "order_in_collective",
        "persistent_wildcard",
        "other_sign",
        "truncated",
        "types_by_rank",
        "starts_too_late",
        "legal_copied_requests",
        "across_groups",
        "neighbours",
        "waits_too_soon",
        "once_in_long_run",
        "truncated_late",
        "truncated_persistent",
        "swapped_at_the_end",
    ]
    result = jobs.run(PROGRAM, "fixed", *scenes, ranks=2)
    result.assert_clean()
    assert result.kinds == [], result.err


@pytest.mark.every_stack
def test_types_that_differ_are_found_at_any_time_of_a_run(jobs):
    scenes = ["order_in_message", "persistent_wildcard", "other_sign", "once_in_long_run", "swapped_at_the_end"]
    result = jobs.run(PROGRAM, *scenes, ranks=2)
    first = result.assert_finding("type-mismatch", at=(PROGRAM, "order_in_message"))
    assert ("messages.c", line_of(PROGRAM, "order_sent")) in sites_of(first)
    assert first["summary"] == "rank 0 sent 2 x {int32, float64}, and rank 1 received it as 2 x {float64, int32}"
    assert_has(result, "type-mismatch", "error", "persistent_wildcard", "1 x MPI_DOUBLE", "1 x MPI_LONG_LONG")
    assert_has(result, "type-mismatch", "error", "swapped_at_the_end", "1 x MPI_INT", "1 x MPI_FLOAT")
    assert_has(result, "type-mismatch", "warning", "other_sign", "signed")


def test_one_wrong_type_in_the_middle_of_a_long_run_is_found(jobs):
    result = jobs.run(PROGRAM, "once_in_long_run", "types_by_rank", ranks=2)
    assert_has(result, "type-mismatch", "error", "once_in_long_run", "4 x MPI_INT", "4 x MPI_FLOAT")
    assert_has(result, "argument-mismatch", "error", "types_by_rank", "another type", "8 bytes of float32")


def test_collectives_are_checked_for_order_among_neighbours_and_across_groups(jobs):
    # Open MPI ends the job in the last.
    result = jobs.run(PROGRAM, "order_in_collective", "across_groups", "neighbours")
    assert_has(result, "argument-mismatch", "error", "order_in_collective", "{int32, float64}", "{float64, int32}")
    assert_has(result, "argument-mismatch", "error", "neighbours", "sends 4 bytes of int32 each; expects 8")
    assert_has(result, "argument-mismatch", "error", "across_groups", "sends 4 bytes", "expects 8 bytes")


@pytest.mark.parametrize(
    "scene", [pytest.param("truncated", marks=pytest.mark.every_stack), "truncated_late", "truncated_persistent"]
)
def test_a_truncation_has_both_sizes(jobs, scene):
    result = jobs.run(PROGRAM, scene, ranks=2)
    first = result.assert_finding(
        "message-truncated", at=(PROGRAM, scene), says=["40 bytes from rank 0", "room for 24"]
    )
    assert len(result.faults) == 1 and len(sites_of(first)) == 2, result.err


def test_a_truncation_that_the_program_got_past_is_a_warning(jobs):
    result = jobs.run(PROGRAM, "truncation_handled", ranks=2)
    result.assert_finding("message-truncated", "warning", (PROGRAM, "truncation_handled"))


def test_a_truncation_explains_a_receive_that_never_returns(jobs):
    result = jobs.run(PROGRAM, "truncation_stuck", ranks=2, timeout=SHORT_TIMEOUT)
    result.assert_finding("message-truncated", at=(PROGRAM, "truncation_stuck"), says=["16 bytes", "room for 8"])


def test_a_pickle_that_outgrew_its_buffer_is_explained(jobs):
    source = "programs/messages/pickles.py"
    # With a single copy, Open MPI 5 writes past the buffer, and Python then crashes or hangs.
    result = jobs.run(source, ranks=2, env={"OMPI_MCA_smsc": "^cma"})
    first = result.assert_finding("message-truncated", at=(source, "culprit"), says=["32768", "pickled", "bytearray"])
    assert ("pickles.py", line_of(source, "sent")) in sites_of(first)


@pytest.mark.parametrize(("scene", "call"), [("waits_too_soon", "MPI_Isend"), ("starts_too_late", "MPI_Send_init")])
def test_a_wait_that_needed_buffering_is_noted(jobs, scene, call):
    result = jobs.run(PROGRAM, scene, ranks=2)
    result.assert_clean()
    result.assert_finding("unsafe-send", "note", (PROGRAM, scene), ["would wait for rank", call])


def test_harmful_races_are_found_by_a_thorough_run(jobs):
    result = jobs.run(PROGRAM, "race_of_types", "race_won", options=THOROUGH)
    assert_has(result, "message-race", "warning", "race_of_types", "message of rank 2, which has another type")
    assert_has(result, "message-race", "warning", "race_for_named", "message of rank 2, which a later receive needs")


def test_a_race_that_was_lost_explains_its_deadlock(jobs):
    jobs.run(PROGRAM, "race_lost").assert_finding("deadlock", says=["--thorough"])
    result = jobs.run(PROGRAM, "race_lost", options=THOROUGH)
    result.assert_finding("message-race", "error", (PROGRAM, "race_for_named"), ["now waits for"])
    assert "deadlock" in result.kinds


def test_harmless_wildcards_draw_nothing(jobs):
    scenes = ["race_of_types", "race_won", "legal_ordered_wildcards", "legal_master_and_workers", "across_groups"]
    jobs.run(PROGRAM, "fixed", *scenes, "legal_ordered_by_others", options=THOROUGH).assert_clean()
