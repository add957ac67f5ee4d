"""Several halo updates a step, and a collective only now and then. The argument is the line of the fault."""

# ruff: noqa: E701
import sys

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size


def is_fault(step, on_rank):
    return sys._getframe(2).f_lineno == int(sys.argv[1]) and rank == on_rank and step == 3


def usually(step):
    return not is_fault(step, 2)


def stray(step):
    return is_fault(step, 0)


class Field:
    def __init__(self, width, dtype="f8"):
        self.rows = np.zeros((4, width), dtype)

    def ghosts(self):
        up = rank + 1 if rank + 1 < size else MPI.PROC_NULL
        down = rank - 1 if rank > 0 else MPI.PROC_NULL
        world.Sendrecv(self.rows[2], up, 0, self.rows[0], down, 0)
        world.Sendrecv(self.rows[1], down, 1, self.rows[3], up, 1)

    def periodic(self):
        left, right = (rank - 1) % size, (rank + 1) % size
        requests = [world.Irecv(self.rows[0], left, 5), world.Irecv(self.rows[3], right, 6)]
        requests += [world.Isend(self.rows[2], right, 5), world.Isend(self.rows[1], left, 6)]
        MPI.Request.Waitall(requests)

    def norm(self):
        return world.allreduce(self.rows.sum())


density, pressure, velocity, mask = Field(8), Field(8), Field(24), Field(8, "i8")


# fmt: off
def fluxes(step):
    if usually(step): density.ghosts()
    if usually(step): pressure.ghosts()
    if stray(step): velocity.ghosts()
    if usually(step): velocity.ghosts()


def marks(step):
    if usually(step): mask.periodic()
    density.periodic()
    if usually(step): velocity.periodic()
    if stray(step): mask.periodic()


for step in range(8):
    if usually(step): fluxes(step)
    if usually(step): marks(step)
    if stray(step): pressure.norm()
    if step % 4 == 0: density.norm()
