"""The loops that run from Python: python_calls.py mpi4py|h5py|lammps."""

import ctypes
import itertools
import sys
from pathlib import Path

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def compare(batch, calls, pairs):
    callback = ctypes.CFUNCTYPE(None, ctypes.c_int)(lambda _: batch())
    ctypes.CDLL("./libcompare.so").compare(sys.argv[1].encode(), callback, calls, pairs)


def mpi4py():
    import numpy
    from mpi4py import MPI

    world, given, total = MPI.COMM_WORLD, numpy.ones(1), numpy.zeros(1)

    def batch():
        for _ in range(50):
            world.Allreduce(given, total)

    compare(batch, 50, 1001)


def h5py():
    import h5py
    import numpy

    data, names = numpy.arange(8.0), map(str, itertools.count())
    with h5py.File("small.h5", "w") as file:

        def batch():
            for _ in range(10):
                file.create_dataset(next(names), data=data)

        compare(batch, 10, 301)


def lammps():
    library = ctypes.CDLL("liblammps.so.0", ctypes.RTLD_GLOBAL)
    library.lammps_open_no_mpi.restype = ctypes.c_void_p
    words = [b"lmp", b"-screen", b"none", b"-log", b"none"]
    melt = ctypes.c_void_p(library.lammps_open_no_mpi(len(words), (ctypes.c_char_p * len(words))(*words), None))
    library.lammps_file(melt, bytes(MELT))
    # The example rebuilds its neighbour lists every 20 steps.
    compare(lambda: library.lammps_command(melt, b"run 20 pre no post no"), 20, 101)
    library.lammps_close(melt)
    library.lammps_mpi_finalize()


if __name__ == "__main__":
    {"mpi4py": mpi4py, "h5py": h5py, "lammps": lammps}[sys.argv[1]]()
