"""Programs without MPI: a batch of reads, and the workers of a data loader."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import h5py


def make_scan(name, stuck=False):
    """A FIFO with no writer stands in for storage that does not answer."""
    if stuck:
        os.mkfifo(f"{name}.raw")
    else:
        with open(f"{name}.raw", "wb") as raw:
            raw.write(bytes(64))
    with h5py.File(f"{name}.h5", "w") as scan:
        scan.create_dataset("radiance", (16,), "f4", external=[(f"{name}.raw", 0, 64)])


def read_scan(name):
    with h5py.File(f"{name}.h5", "r") as scan:
        return scan["radiance"][:].sum()  # read


def slow():
    for name, seconds in [("quick", 0), ("slow", 0.4), ("slowest", 1.2)]:
        make_scan(name, stuck=seconds > 0)
        if seconds:
            blocked = f"for _ in $(seq 150); do grep -q partner /proc/{os.getpid()}/wchan && break; sleep 0.02; done"
            writer = subprocess.Popen(["sh", "-c", f"{blocked}; sleep {seconds}; : >{name}.raw"])
        try:
            read_scan(name)
        except OSError:
            writer.wait()


def alarm():
    def give_up(*_):
        raise TimeoutError

    make_scan("scan", stuck=True)
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(5)
    try:
        read_scan("scan")
    except OSError as error:
        print(type(error).__name__, type(error.__context__).__name__, threading.active_count())


def stuck():
    make_scan("scan", stuck=True)
    print("reading", flush=True)
    read_scan("scan")


def skips():
    make_scan("scan", stuck=True)
    try:
        print("reading", flush=True)
        read_scan("scan")
    except (KeyboardInterrupt, OSError):
        time.sleep(3.5)
        print("went on")


def stuck_worker():
    make_scan("good")
    make_scan("bad", stuck=True)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(read_scan, ["good", "bad"])


def read_row(row):
    return float(inherited["x"][row])  # in-worker


def workers(mode):
    global inherited
    with h5py.File("data.h5", "w") as file:
        file["x"] = range(8)
    with h5py.File("data.h5", mode) as inherited, multiprocessing.get_context("fork").Pool(2) as pool:
        print(sum(pool.map(read_row, range(8))))


def hold():
    with h5py.File("data.h5", "w"):
        print("held", flush=True)
        sys.stdin.read()


def open_held():
    h5py.File("data.h5", "r").close()  # refused


def retry():
    while True:
        try:
            return open_held()
        except BlockingIOError:
            print("refused", flush=True)
            time.sleep(0.1)


globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
