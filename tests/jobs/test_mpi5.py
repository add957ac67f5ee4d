"""MPICH 5, through its own ABI and through the MPI 5 standard ABI."""

import pytest
import test_headers
import test_mpi
from rare_stacks import RareStack, StandardAbi, switch_to
from test_doctor import examine

CONSTANTS = "programs/stacks/constants.c"


@pytest.fixture(params=[RareStack, StandardAbi], ids=["own", "standard"])
def mpich5(request, jobs):
    switch_to(jobs, "mpich5", request.param)
    return jobs


def test_the_constants_are_those_of_the_header(mpich5):
    test_headers.test_the_constants_are_those_of_the_header(mpich5)


def test_legal_programs_are_clean_and_give_the_same_results_as_alone(mpich5):
    command = mpich5.command("programs/generated/legal.c", 0, 9, ranks=2)
    alone, result = mpich5.start(command).finish(), mpich5.start_run(command).finish()
    result.assert_clean()
    assert (result.out, result.out.count("seed")) == (alone.out, 10)


@pytest.mark.parametrize("name", ["operation_differs", "type_differs", "lock_held_across_barrier"])
def test_an_error_is_proved(mpich5, name):
    test_mpi.test_an_error_is_proved_without_a_timeout(mpich5, name)


def test_doctor_names_the_abi(mpich5):
    result = examine(mpich5, *mpich5.command(CONSTANTS, ranks=2))
    assert "MPI calls are recorded" in result.out and "The launcher and the MPI library match" in result.out
    assert ("standard ABI" in result.out) == isinstance(mpich5.stack, StandardAbi)


def test_modes_and_wildcards_have_their_names(mpich5):
    result = mpich5.run(CONSTANTS, "modes", ranks=2)
    result.assert_finding("argument-mismatch", says=[r"CREATE\|WRONLY", r"CREATE\|RDWR"])
    result = mpich5.run(CONSTANTS, "any_tag", ranks=2, on_hang="abort-deadlock")
    result.assert_finding("deadlock", at=(CONSTANTS, "any_tag"), says=["any tag"])
    assert "unread" not in result.err
