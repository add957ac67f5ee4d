"""Python calls a library of C, which calls Python back."""

import ctypes
import sys

from mpi4py import MPI

solver = ctypes.CDLL(sys.argv[1])
comm = MPI.COMM_WORLD


@ctypes.CFUNCTYPE(None)
def monitor():
    if comm.rank == 0:
        comm.Allreduce(MPI.IN_PLACE, bytearray(1), MPI.BOR)  # monitor


if sys.argv[2] == "announce":
    solver.solver_announce()
else:
    solver.solver_iterate(monitor)  # iterate
