"""usage: faults.py NAME | fixed
One mistake with h5py, made by rank 1. With `fixed`, every variant runs in its correct form.
"""

import sys

import h5py  # Before mpi4py, which is legal when every file gets closed.
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
faulty = sys.argv[1] != "fixed"
odd = faulty and world.rank == 1


def chosen(name):
    return sys.argv[1] in (name, "fixed")


with h5py.File("out.h5", "a", driver="mpio", comm=world) as out:
    grid = out.create_dataset("grid", (world.size, 4, 3), "f8", maxshape=(None, 4, 3), chunks=(1, 4, 3))
    out.attrs["step"] = 0
    if chosen("attribute"):
        out.attrs["step"] = 8 if odd else 7  # attribute
    if chosen("label"):
        grid.attrs["host"] = "node2" if odd else "node1"  # label
    if chosen("long"):
        out.attrs["edges"] = [*range(200), int(odd)]  # long
    if chosen("assigned") and not odd:
        out["times"] = np.arange(4.0)  # assigned
    if chosen("required"):
        out.require_group("run/b" if odd else "run/a")  # required
    if chosen("resized"):
        grid.resize(world.size + (2 if odd else 1), axis=0)  # resized
    if chosen("broadcast"):
        with grid.collective:
            grid[world.rank] = np.ones(3 if odd else (4, 3))  # broadcast
    if chosen("unlinked"):
        out["old"] = 1
        if not odd:
            del out["old"]  # unlinked
    if world.rank == 0:
        assert "absent" not in out
        assert out.get("absent/too") is None
        out.visititems(lambda name, item: dict(item.attrs) and None)

if chosen("late"):
    late = h5py.File("late.h5", "w", driver="mpio", comm=world)  # late
    if not faulty:
        late.close()
    MPI.Finalize()
