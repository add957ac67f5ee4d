"""Answers SIGTERM with a checkpoint that takes longer than a hung job is given."""

import signal
import time

import h5py

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
with h5py.File("checkpoint.h5", "w") as file:
    print("working", flush=True)
    signal.sigwait([signal.SIGTERM])
    for part in range(20):
        file[str(part)] = range(20_000)
        time.sleep(0.2)
print("saved")
