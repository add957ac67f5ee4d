"""Calls the MPICH that the first argument names through ctypes. The second is through.c, and the third rank 1's way."""

import ctypes
import os
import sys
import time

mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
WORLD = 0x44000000


def synchronise():
    return mpi.MPI_Barrier(WORLD)  # barrier


def step(way):
    if way == "raises":
        os.stat("absent")  # raised
    if way == "exits":
        sys.exit(3)  # exits
    if way == "sleeps":
        time.sleep(600)  # sleeps
    if way == "extra":
        synchronise()  # extra
    ctypes.CDLL(sys.argv[2]).through(ctypes.CFUNCTYPE(ctypes.c_int)(synchronise))  # goes through


rank = ctypes.c_int()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(WORLD, ctypes.byref(rank))
step(sys.argv[3] if rank.value == 1 else "")  # steps
mpi.MPI_Finalize()
