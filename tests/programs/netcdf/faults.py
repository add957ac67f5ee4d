"""usage: faults.py growth | value | skipped | raised | fixed"""

import sys

from mpi4py import MPI
from netCDF4 import Dataset

rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
mistake = sys.argv[1]
with Dataset("out.nc", "w", parallel=True) as file:
    file.createDimension("time", None)
    file.createDimension("x", size)
    pressure = file.createVariable("pressure", "f8", ("time", "x"))
    file.history = f"made by rank {rank if mistake == 'value' else 0}"  # value
    if mistake != "growth":
        pressure.set_collective(True)
    if mistake == "raised" and rank == 1:
        raise ValueError("no data")  # raised
    if mistake != "skipped" or rank == 0:
        pressure[0, rank] = rank  # growth, skipped
    if mistake == "fixed":
        pressure[1, : size if rank == 0 else 1] = 1
