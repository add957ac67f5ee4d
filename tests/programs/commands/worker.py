"""A forked worker writes a file of its own, and prints its process id."""

import os

import h5py

h5py.File("parent.h5", "w").close()
if os.fork() == 0:
    h5py.File("own.h5", "w").close()
    print(os.getpid(), flush=True)
    os._exit(0)
os.wait()
