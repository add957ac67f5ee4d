"""Calls the MPI library that the argument names, from a Python that needs no packages."""

import ctypes
import sys

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
process = ctypes.CDLL(None)
print(process.MPI_Init(None, None), process.MPI_Finalize())
