"""Rank 1 leaves the others in the way that the first argument names."""

import contextlib
import gc
import os
import queue
import sys
import threading
import time
from importlib.util import find_spec

from mpi4py import MPI

# One stack has no HDF5, and runs the ways that need none.
if find_spec("h5py"):
    import h5py

world = MPI.COMM_WORLD
odd = world.rank == 1


def parallel_file():
    return h5py.File("out.h5", "w", driver="mpio", comm=world)  # opened


def look_up():
    return {}["time step"] if odd else 1  # raised


def raises_in_h5py():
    with parallel_file() as file:
        file.create_dataset("x", (3,), "f4")
        file["y" if odd else "x"]  # in-h5py
        world.Barrier()


def raises_before_finalize():
    try:
        world.bcast(look_up(), root=1)
    finally:
        MPI.Finalize()


def raises_and_aborts():
    try:
        world.bcast(look_up(), root=1)
    except KeyError:
        world.Abort(1)


def raises_uncaught():
    world.allreduce(look_up())


def raises_uncaught_with_file():
    file = parallel_file()
    world.allreduce(look_up())
    file.close()


def exits_in_with():
    with parallel_file():
        if odd:
            sys.exit("no input")  # sys-exit
        world.Barrier()


def exits_with_file():
    global kept
    kept = parallel_file()
    if odd:
        sys.exit(0)
    world.Barrier()


def collects():
    gc.disable()
    cycle = [parallel_file()]
    cycle.append(cycle)
    del cycle
    if odd:
        gc.collect()  # collected
    world.Barrier()


def drops():
    files = [parallel_file()]
    if odd:
        files.clear()  # dropped
    world.Barrier()


def abandons_generator():
    def steps():
        with parallel_file():  # generator
            yield from range(3)

    for step in steps():
        if odd and step == 1:
            break
        world.Barrier()


def runs_out():
    file, batches = parallel_file(), iter(range(1 if odd else 2))
    try:
        while True:
            world.allreduce(next(batches))
    except StopIteration:
        file.close()


def closes_early_in_a_handler():
    try:
        raise ImportError("an optional module is missing")
    except ImportError:
        with parallel_file():
            if not odd:
                world.Barrier()


def read_stalls():
    if odd:
        os.mkfifo("scan.raw")
        with h5py.File("scan.h5", "w") as scan:
            scan.create_dataset("radiance", (16,), "f4", external=[("scan.raw", 0, 64)])[:]  # read
    world.Barrier()


def is_late_for_shutdown():
    global kept
    kept = parallel_file()
    if odd:
        time.sleep(60)  # late


def polls_a_file():
    with h5py.File(f"flag{world.rank}.h5", "w") as file:
        ready = file.create_dataset("ready", data=[not odd])
        while not ready[0]:  # polls
            time.sleep(0.05)
    world.Barrier()


def waits_for_a_thread():
    if odd:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        queue.Queue().get()  # queue
    world.Barrier()


def raises_through_finally():
    try:
        for _ in range(3):
            world.allreduce(1)
        world.allreduce(look_up())
    finally:
        world.Barrier()


@contextlib.contextmanager
def timed():
    start = time.monotonic()
    try:
        yield
    finally:
        world.gather(time.monotonic() - start)
        world.Barrier()


def raises_through_a_timer():
    for step in range(3):
        with timed():
            world.Allreduce(MPI.IN_PLACE, bytearray(look_up() if step == 2 else 1), MPI.BOR)


def swallows_an_error():
    def process(step):
        world.Allreduce(MPI.IN_PLACE, bytearray(look_up() if step == 4 else 1), MPI.BOR)  # swallowed

    for step in range(8):
        with contextlib.suppress(KeyError):
            process(step)
    world.Barrier()


def truncates_and_ends():
    world.Bcast(bytearray(2 if odd else 1), root=1)  # truncated
    world.Barrier()


def polls_in_vain():
    while odd and not world.Iprobe(0):  # in-vain
        time.sleep(0.2)
    world.Barrier()


def handles_in_step():
    """The handler makes the call that it should, and the other rank leaves that out."""
    try:
        look_up()
    except KeyError:
        world.Barrier()
    world.Bcast(bytearray(1))


def stamps_then_raises():
    with parallel_file() as file:
        file.attrs["made by"] = world.rank
        file.create_dataset("x", (look_up(),), "f4")


def stamps_then_skips():
    with parallel_file() as file:
        for step in range(3):
            file.attrs[f"made by {step}"] = world.rank
        if odd:
            file.create_group("own")  # alone


def stamps_then_misnames():
    with parallel_file() as file:
        for name in ("made by", f"own to {world.rank}"):
            file.attrs[name] = world.rank  # misnamed


def looks_for_files():
    """Each open in mode "a" fails first. The later failures push the shared one out of this rank's log."""
    with h5py.File("new.h5", "a", driver="mpio", comm=world):
        for number in range(10 * odd):
            h5py.File(f"own{number}.h5", "a").close()
        time.sleep(60 * odd)  # looked
        world.Barrier()


def waits_for_a_lock():
    global kept
    kept = None if odd else h5py.File("held.h5", "w")
    world.Barrier()
    while odd:
        with contextlib.suppress(BlockingIOError):
            h5py.File("held.h5", "r")  # retried
        time.sleep(0.5)
    world.Barrier()


def legal():
    """Exceptions, the collector and shutdown all close files here, on every rank alike or harmlessly."""
    file = parallel_file()
    try:
        look_up()
        file.close()
    except KeyError:
        file.close()
    cycle = [parallel_file()]
    cycle.append(cycle)
    del cycle
    gc.collect()
    with parallel_file():
        world.Barrier()
        if odd:
            sys.exit(0)


globals()[sys.argv[1].replace("-", "_")]()
