"""Tests that rank 1 leaves early, for pytest's -k to choose from."""

import pytest
from mpi4py import MPI

world = MPI.COMM_WORLD


@pytest.fixture
def together():
    yield
    world.Barrier()


def test_first_fails_harmlessly():
    world.Barrier()
    assert world.rank == 0


def test_asserts(together):
    cells = 3 - world.rank
    assert cells == 3  # asserts
    world.allreduce(cells)


@pytest.mark.skipif(world.rank == 1, reason="no device")  # marked
def test_marked():
    world.Barrier()


def test_last():
    world.Barrier()
    world.bcast(None)
