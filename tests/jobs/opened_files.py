"""Counts how often the files of a folder are opened, by any process, as the kernel tells it."""

import ctypes
import os
import select
import struct
import threading

IN_CLOSE, IN_OPEN, IN_Q_OVERFLOW = 0x18, 0x20, 0x4000
EVENT = struct.Struct("iIII")


class OpenedFiles:
    def __init__(self, folder):
        libc = ctypes.CDLL(None)
        self.events, self.done = bytearray(), threading.Event()
        self.queue = libc.inotify_init1(os.O_CLOEXEC)
        # The kernel merges equal events that follow each other, so closes are asked for too.
        assert libc.inotify_add_watch(self.queue, bytes(folder), IN_OPEN | IN_CLOSE) >= 0
        self.reader = threading.Thread(target=self.drain)

    def __enter__(self):
        self.reader.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.reader.join()
        os.close(self.queue)

    def drain(self):
        """The kernel's queue is short, so nothing else is done meanwhile."""
        while (ready := select.select([self.queue], [], [], 0.05)[0]) or not self.done.is_set():
            self.events += os.read(self.queue, 1 << 20) if ready else b""

    def count(self, *suffixes):
        opens = at = 0
        while at < len(self.events):
            _, mask, _, length = EVENT.unpack_from(self.events, at)
            at += EVENT.size + length
            assert not mask & IN_Q_OVERFLOW
            name = self.events[at - length : at].rstrip(b"\0").decode()
            opens += bool(mask & IN_OPEN) and name.endswith(suffixes)
        return opens
