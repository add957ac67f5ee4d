"""Both ranks receive first, while OpenBLAS's threads and an executor's sleep, and SIGTERM has a handler."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
from mpi4py import MPI

signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda matrix: matrix @ matrix, [numpy.ones((300, 300))] * 2))
    MPI.COMM_WORLD.Recv(numpy.empty(1), source=1 - MPI.COMM_WORLD.rank)  # waits
