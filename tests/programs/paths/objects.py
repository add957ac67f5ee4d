"""Python objects and arrays, reduced on several communicators. The argument is the line of the fault."""

# ruff: noqa: E701
import sys

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.rank


def is_fault(step, on_rank):
    return sys._getframe(2).f_lineno == int(sys.argv[1]) and rank == on_rank and step == 3


def usually(step):
    return not is_fault(step, 2)


def stray(step):
    return is_fault(step, 0)


twin = world.Dup()


def total(value):
    """mpi4py sends these to rank 0 on a communicator of its own, and then broadcasts the sum there."""
    return world.allreduce(value)


def add_up(communicator):
    communicator.Allreduce(MPI.IN_PLACE, np.ones(2))


# fmt: off
for step in range(8):
    if usually(step): total(1.0)
    if stray(step): total(2.0)
    if usually(step): world.allreduce(3.0, op=MPI.MAX)
    if usually(step): world.bcast({"step": step})
    if usually(step): add_up(twin)
    if stray(step): add_up(twin)
    if usually(step): add_up(world)
    if stray(step): world.reduce(1)
    if usually(step): world.reduce(step)
# fmt: on
world.Barrier()
