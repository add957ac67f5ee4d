"""Long runs and many ranks."""

import pytest
from harness import line_of, words_of

LONG_RUN = "programs/mpi/long_run.c"
LONG_HDF5_RUN = "programs/hdf5/long_run.c"


def test_a_fault_keeps_its_line_and_arguments_after_the_ring_has_wrapped(jobs):
    result = jobs.run(LONG_RUN, "in_the_middle", ranks=2)
    result.assert_finding("argument-mismatch", at=(LONG_RUN, "in_the_middle"), says=["MPI_MIN", "MPI_SUM"])


@pytest.mark.parametrize(("name", "says"), [("shape", [r"\(2, 3\)", r"\(3, 2\)"]), ("value", ["value 7", "value 8"])])
def test_an_hdf5_fault_keeps_its_line_and_arguments_too(jobs, name, says):
    result = jobs.run(LONG_HDF5_RUN, name, 20_000, ranks=2)
    result.assert_finding("argument-mismatch", at=(LONG_HDF5_RUN, name), says=says)
    assert len(result.faults) == 1, result.err


def test_a_fault_at_the_start_of_a_long_run_is_found(jobs):
    source = "cases/early_fault_long_run.c"
    result = jobs.run(source, ranks=2)
    assert result.faults[0]["severity"] == "error", result.err
    assert f"early_fault_long_run.c:{line_of(source, 'culprit')}" in result.err


def test_when_the_arguments_are_lost_the_call_and_its_place_are_still_known(jobs):
    result = jobs.run(LONG_RUN, "irregular", ranks=2)
    result.assert_finding("argument-mismatch", at=(LONG_RUN, "irregular"), says=["collective 50001", "no longer"])


def test_a_fault_on_an_early_communicator_outlives_thousands_more(jobs):
    result = jobs.run(LONG_RUN, "early_communicator", ranks=2)
    result.assert_finding("argument-mismatch", at=(LONG_RUN, "communicators"), says=["MPI_MIN"])


def test_a_fault_on_a_forgotten_communicator_is_still_noticed(jobs):
    result = jobs.run(LONG_RUN, "middle_communicator", ranks=2)
    result.assert_finding("collective-mismatch", "warning", says=["closed long ago"])


@pytest.mark.parametrize("variant", ["in_the_middle", "irregular", "packed_on_one_side", "middle_communicator"])
def test_a_correct_long_run_is_clean(jobs, variant):
    jobs.run(LONG_RUN, variant, "fixed", ranks=2).assert_clean()


def test_memory_does_not_grow_with_the_communicators_that_were_freed(jobs):
    few, many = (jobs.run(LONG_RUN, "churn", count, 10, ranks=2) for count in (30_000, 70_000))
    many.assert_clean()
    assert max(map(int, many.out.split())) < max(map(int, few.out.split())) + 512


def test_memory_does_not_grow_with_the_files_that_were_closed(jobs):
    few, many = (jobs.run(LONG_HDF5_RUN, "files", count, ranks=1) for count in (6_000, 12_000))
    many.assert_clean()
    assert int(many.out) < int(few.out) + 512


def test_the_report_of_96_ranks_is_short(jobs):
    source = "programs/mpi/many_ranks.c"
    result = jobs.run(source, ranks=96, timeout="80")
    first = result.assert_finding("deadlock", at=(source, "culprit"))
    assert "rank 41" in words_of(first)
    assert len(result.err[result.err.index("rollcall:") :].splitlines()) <= 50, result.err
