"""Each MPI rule on a faulty program and on its corrected twin."""

import pytest
from harness import SHORT_TIMEOUT, line_of, sites_of

FAULTS = "programs/mpi/faults.c"
# The kind of the first finding, and what it must say. It must point at the line that is marked with the name.
ERRORS = {
    "operation_differs": ("argument-mismatch", "MPI_MAX", "MPI_SUM"),
    "type_differs": ("argument-mismatch", "float32", "int32"),
    "handle_comes_back_as_another_type": ("argument-mismatch", "2 x float32"),
    "counts_do_not_pair_up": ("argument-mismatch", "MPI_Gatherv"),
    "own_types_differ": ("argument-mismatch", "of another type"),
    "broadcast_never_received": ("missing-collective", "rank 0 called MPI_Bcast"),
    "blocking_meets_nonblocking": ("collective-mismatch", "MPI_Ibarrier"),
    "neighbour_exchange_skipped": ("missing-collective", "MPI_Cart_create"),
    "intercommunicator_roots_differ": ("argument-mismatch", "root"),
    "group_member_stays_away": ("deadlock", "MPI_Comm_create_group"),
    "split_by_its_members_only": ("collective-mismatch", "MPI_UNDEFINED"),
    "loop_left_early": ("deadlock", "rank 1 has gone on"),
    "wrong_communicator": ("communicator-mismatch", f"MPI_Comm_dup at faults.c:{line_of(FAULTS, 'made here')}"),
    "message_on_wrong_communicator": ("communicator-mismatch", "still unread"),
    "everyone_receives_first": ("deadlock", "rank 0 waits in MPI_Recv for rank 2, which"),
    "large_sends_meet": ("deadlock", "MPI_Sendrecv"),
    "one_exchange_too_many": ("deadlock", "which has called MPI_Finalize"),
    "request_waits_for_wrong_tag": ("deadlock", "tag 6", "tag 5 .* still unread"),
    "wildcard_with_no_sender_left": ("deadlock", "any rank"),
    "persistent_send_not_started": ("deadlock", "MPI_Recv_init"),
    "closing_fence_missing": ("wrong-epoch", "MPI_Put"),
    "fence_skipped": ("missing-collective", "MPI_Win_fence"),
    "lock_held_across_barrier": ("deadlock", "holds the exclusive lock on rank 0"),
    "epoch_never_completed": ("deadlock", "MPI_Win_complete"),
    "file_names_differ": ("argument-mismatch", "other"),
    "split_write_skipped": ("missing-collective", "MPI_File_write_at_all_begin"),
    "write_meets_read": ("collective-mismatch", "MPI_File_read_all", "MPI_File_write_at_all"),
    "exit_without_finalize": ("missing-finalize", "rank 1"),
    "threads_all_wait": ("deadlock",),
}
WARNINGS = {
    "file_left_open": ("file-open-at-finalize", "data"),
    "request_left_pending": ("request-not-completed", "to rank 1"),
    "sends_never_waited_for": ("request-not-completed",),
    "get_left_pending": ("request-not-completed", "MPI_Rget"),
    "message_left_unread": ("unread-message", "tag 8"),
}
# These read statuses, handles or constants that differ between the MPIs.
BY_ABI = {
    "operation_differs",
    "intercommunicator_roots_differ",
    "wildcard_with_no_sender_left",
    "lock_held_across_barrier",
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.every_stack] * (name in BY_ABI)) for name in ERRORS]
)
def test_an_error_is_proved_without_a_timeout(jobs, name):
    result = jobs.run(FAULTS, name, timeout="1h", on_hang="abort-deadlock")
    result.assert_finding(ERRORS[name][0], at=(FAULTS, name), says=ERRORS[name][1:])
    assert len(result.faults) == 1, result.err


@pytest.mark.parametrize("name", WARNINGS)
def test_what_is_left_at_finalize_is_a_warning(jobs, name):
    result = jobs.run(FAULTS, name)
    first = result.assert_finding(WARNINGS[name][0], "warning", (FAULTS, name), WARNINGS[name][1:])
    assert (len(result.kinds), len(sites_of(first))) == (1, 1), result.err


@pytest.mark.parametrize("name", ["small_sends_meet", "send_crosses_barrier", "tags_received_out_of_order"])
def test_a_deadlock_that_buffering_hid_is_noted(jobs, name):
    result = jobs.run(FAULTS, name)
    result.assert_clean()
    result.assert_finding("unsafe-send", "note", (FAULTS, name), ["would wait for rank"])
    assert jobs.run(FAULTS, name, "fixed").kinds == []


def test_an_order_that_follows_the_messages_arrival_is_not_unsafe(jobs):
    assert jobs.run(FAULTS, "probe_picks_the_order").kinds == []


@pytest.mark.every_stack
def test_the_corrected_twins_are_clean(jobs):
    jobs.run(FAULTS, "fixed").assert_clean()


def test_a_rank_that_polls_is_waiting_and_does_not_flood_the_log(jobs):
    result = jobs.run(FAULTS, "polls_for_ever", timeout=SHORT_TIMEOUT)
    result.assert_finding("stall", "warning", (FAULTS, "polls_for_ever"), ["polls for a message from rank 1"])
    assert result.report["calls_recorded"] < 10


def test_a_job_that_is_only_slow_is_not_ended(jobs):
    result = jobs.run("programs/mpi/only_slow.c", ranks=8, timeout="1.5", on_hang="abort-deadlock")
    assert result.status == 0, result.err
    assert "rollcall: error" not in result.err


def test_a_slow_collective_after_a_mistake_that_got_by_is_not_ended(jobs):
    source = "programs/mpi/gets_by.c"
    result = jobs.run(source, ranks=2, on_hang="abort-deadlock")
    result.assert_finding("argument-mismatch", at=(source, "culprit"))
    assert (result.out, result.report["outcome"]) == ("finished\n", "finished"), result.err


def test_two_groups_may_be_joined_by_different_calls_and_with_threads_on_one_side(jobs):
    jobs.run("programs/mpi/bridges.c", ranks=2).assert_clean()


def test_threads_make_calls_at_once(jobs):
    source = "programs/mpi/threads.c"
    fixed = jobs.run(source, "fixed", ranks=2)
    fixed.assert_clean()
    assert int(fixed.out) == 4 * 2 * sum(range(150))
    jobs.run(source, ranks=2).assert_finding("argument-mismatch", at=(source, "culprit"))


@pytest.mark.every_stack
def test_each_fortran_binding_gives_the_users_line(jobs):
    source = "programs/mpi/bindings.f90"
    result = jobs.run(source)
    expected = [{("bindings.f90", line_of(source, mark))} for mark in ("mpif.h", "use mpi", "use mpi_f08")]
    assert [sites_of(finding) for finding in result.faults] == expected, result.err


def test_an_error_handler_may_throw(jobs):
    source = "programs/mpi/throwing.cpp"
    result = jobs.run(source)
    result.assert_finding("argument-mismatch", at=(source, "culprit"))
    assert result.out.count("caught") == 3


def test_without_debug_information_the_function_is_named(jobs):
    command = [*jobs.stack.launcher(3), *jobs.stack.program(FAULTS, flags=()), "operation_differs"]
    assert "operation_differs in faults" in jobs.start_run(command).finish().err


def test_a_cpp_function_is_named_without_its_types(jobs):
    command = [*jobs.stack.launcher(3), *jobs.stack.program("programs/mpi/throwing.cpp", flags=())]
    assert "  reduce in throwing" in jobs.start_run(command).finish().err


@pytest.mark.every_stack
@pytest.mark.parametrize(
    ("name", "kind"), [("sessions", "argument-mismatch"), ("persistent", "deadlock"), ("large", "argument-mismatch")]
)
def test_the_calls_of_mpi_4(jobs, name, kind):
    source = "programs/mpi/mpi4.c"
    fixed = jobs.run(source, name, "fixed", ranks=2)
    if fixed.status == 77:
        pytest.skip("this MPI lacks the calls")
    fixed.assert_clean()
    jobs.run(source, name, ranks=2).assert_finding(kind, at=(source, name))
