"""Rank 1 opens an object that it has not created. The argument says why."""

import sys

import h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
way = sys.argv[1]


def define(file):
    if way != "dataset" or world.rank != 1:
        file.create_dataset("fields/u", (world.size,), "f8")  # dataset


with h5py.File("out.h5", "w", driver="mpio", comm=world) as file:
    if way != "group" or world.rank != 1:
        file.create_group("fields")  # group
    else:
        file["fields/u"]
    if way == "too-soon" and world.rank == 1:
        file["fields/u"]  # too-soon
    define(file)
    file["fields/u"][world.rank] = 1
