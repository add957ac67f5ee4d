"""Mistakes that one rank can see alone: in arguments, among its threads, and with its handles."""

import pytest
from harness import SHORT_TIMEOUT, line_of, sites_of

pytestmark = pytest.mark.every_stack

MISUSE = "programs/mpi/misuse.c"


def test_the_bytes_of_each_kind_of_datatype_are_those_that_mpi_writes(jobs):
    probe = jobs.library.with_name("liblayout_probe.so")
    result = jobs.start(jobs.command("programs/mpi/layouts.c", probe, ranks=1)).finish()
    answers = dict(line.split(": ") for line in result.out.splitlines())
    assert len(answers) >= 15, result.err
    unusual = {name: answer for name, answer in answers.items() if answer != "exact"}
    assert unusual == {"pair": "bounds", "many_runs": "bounds", "overlapping": "overlaps"}


def run(jobs, *scenarios, **more):
    return jobs.run(MISUSE, *scenarios, ranks=2, **more)


@pytest.mark.parametrize(
    ("scenario", "mark", "says"),
    [
        ("tag", "tag", r"MPI_Send was given tag -7, but tags go from 0 to MPI_TAG_UB, which is \d+ here \(MPI_ERR_TAG"),
        ("uncommitted", "made", r"an uncommitted send datatype \(MPI_ERR_TYPE\).* MPI_Type_contiguous made it"),
        ("freed_comm", None, r"MPI_Barrier was given a freed communicator.* MPI_Comm_free freed it"),
    ],
)
def test_an_argument_over_which_mpi_aborts_is_the_only_error(jobs, scenario, mark, says):
    result = run(jobs, scenario, "awaited")
    finding = result.assert_finding("bad-argument", at=mark and (MISUSE, mark), says=[says, "ended inside this call"])
    assert result.faults == [finding], result.err


def test_a_freed_datatype_is_found_whatever_mpi_makes_of_it(jobs):
    result = run(jobs, "freed_type", "awaited")
    finding = result.faults[0]
    assert "a freed send datatype" in finding["summary"], result.err
    assert ("misuse.c", line_of(MISUSE, "frees")) in sites_of(finding)


@pytest.mark.parametrize(
    "expected",
    [
        {
            "rank": "destination rank 2, but MPI_COMM_WORLD has ranks 0 to 1 (MPI_ERR_RANK)",
            "root": "root 1, but MPI_COMM_SELF has only rank 0 (MPI_ERR_ROOT)",
            "count": "receive count -3, which is negative (MPI_ERR_COUNT)",
            "buffer": "a null pointer as its send buffer, for 4 elements (MPI_ERR_BUFFER)",
        },
        {
            "null_comm": "MPI_COMM_NULL as its communicator (MPI_ERR_COMM)",
            "null_type": "MPI_DATATYPE_NULL as its send datatype (MPI_ERR_TYPE)",
            "operation": "the operation MPI_BAND with the datatype MPI_DOUBLE, to which it does not apply (MPI_ERR_OP)",
            "counts": "receive count -2 at index 0 (from 0), which is negative (MPI_ERR_COUNT)",
        },
        {
            "block": "block length -1, which is negative (MPI_ERR_ARG)",
            "subarray": "start -1 at index 0 (from 0), but only 0 to 4 fits the array there (MPI_ERR_ARG)",
            "world": "a predefined communicator, which cannot be freed (MPI_ERR_COMM)",
            "member": "rank 2 at index 1 (from 0), but the group has ranks 0 to 1 (MPI_ERR_RANK)",
        },
    ],
    ids="-".join,
)
def test_an_error_that_the_program_handles_is_a_note(jobs, expected):
    result = run(jobs, "returns", *expected)
    result.assert_clean()
    found = [finding["summary"] for finding in result.report["findings"] if finding["kind"] == "bad-argument"]
    assert [summary.split(" was given ")[1] for summary in found] == list(expected.values())


def test_an_error_that_the_program_ignores_explains_the_hang(jobs):
    result = run(jobs, "returns", "tag", "awaited", timeout=SHORT_TIMEOUT)
    finding = result.assert_finding("bad-argument", "warning", (MISUSE, "tag"), ["did not recover", "MPI_Recv"])
    assert result.faults == [finding], result.err


def test_a_mistake_that_this_mpi_lets_pass_is_a_warning(jobs):
    result = run(jobs, "returns", "lets_pass")
    result.assert_finding("bad-argument", "warning", says=["does not apply", "let it pass"])


def test_ignored_arguments_reused_handles_and_threads_in_turn_draw_nothing(jobs):
    result = run(jobs, "threads_serialized", "looks_wrong")
    result.assert_clean()
    assert result.kinds == [], result.err


def test_threads_may_be_in_collectives_at_once_only_on_different_communicators(jobs):
    says = ["on rank 0, two threads were in MPI_Barrier on MPI_COMM_WORLD at once"]
    run(jobs, "threads_share").assert_finding("concurrent-collectives", at=(MISUSE, "meets"), says=says)
    run(jobs, "threads_apart").assert_clean()


def test_calls_beyond_the_thread_level_and_after_finalize(jobs):
    result = run(jobs, "threads_funneled", "late")
    result.assert_finding("thread-level", at=(MISUSE, "meets"), says=["MPI_Barrier under MPI_THREAD_FUNNELED"])
    late = result.faults[1]
    assert late["summary"] == "rank 1 called MPI_Barrier after MPI_Finalize"
    assert ("misuse.c", line_of(MISUSE, "late")) in sites_of(late)


def test_leaked_handles_are_a_warning_only_if_they_keep_growing(jobs):
    result = run(jobs, "leaks")
    result.assert_finding("handle-leak", "warning", at=(MISUSE, "each step"), says=["^200 datatypes .* kept growing"])
    note = result.report["findings"][1]
    assert (note["kind"], note["severity"]) == ("handle-leak", "note")
    assert {group["detail"] for group in note["groups"]} == {"150 groups never freed", "1 operation never freed"}
