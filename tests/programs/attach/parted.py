"""Rank 1 waits for a file, rank 2's script ends, and rank 0 waits in a thread for a message."""

import threading
import time
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD


def wait_for_input():
    while True:
        time.sleep(100)  # sleeps


def fetch():
    return world.recv(source=1)  # receives


Path(f"ready.{world.rank}").touch()
if world.rank == 0:
    thread = threading.Thread(target=fetch)
    thread.start()
    thread.join()
elif world.rank == 1:
    wait_for_input()  # waits-for-input
elif world.rank == 3:
    world.Barrier()  # barrier
