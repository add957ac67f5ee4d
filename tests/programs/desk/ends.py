"""Scripts that end early, on one rank or on all."""

import atexit
import sys

from mpi4py import MPI

world = MPI.COMM_WORLD
way = sys.argv[1]
if "cleans-up" in sys.argv:
    # As a library does at exit, from no line of the script's.
    atexit.register(world.Allreduce, MPI.IN_PLACE, bytearray(1), MPI.BOR)


def give_up():
    sys.exit("no input")  # exits


def main():
    if way == "all-raise":
        raise ValueError("bad mesh")  # all-raise
    for step in range(3):
        if way == "exits" and world.rank == 1:
            give_up()
        if way == "exits-through-finally" and world.rank == 1:
            sys.exit(2)  # exits-through-finally
        if way == "raises" and world.rank == 1:
            raise ValueError("bad cell")  # raises
        if way == "returns" and world.rank == 1:
            return
        world.Allreduce(MPI.IN_PLACE, bytearray(1), MPI.BAND)
        if way == "raises-exit" and world.rank == step == 1:
            raise SystemExit  # raises-exit


try:
    sys.exit(main())  # ends
finally:
    if way == "exits-through-finally":
        world.bcast(None, root=0)
