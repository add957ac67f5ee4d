"""One rank gives a dataset another name. Every name here holds markup, and so does the faulty line."""

import h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
names = ["<img src=x onerror=alert(1)>", "]]><b id='in'>\"&amp; é 100%0A\n::error::x\x1b[31m"]
with h5py.File("<script>a&b.h5", "w", driver="mpio", comm=world) as f:
    f.create_dataset(names[world.rank == 1], (4,), "i4")  # </pre><iframe> culprit
