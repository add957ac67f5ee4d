"""Runs a rollcall command on a pseudo-terminal."""

import contextlib
import os
import pty


def on_terminal(jobs, *arguments, env=None):
    """Returns all that the command wrote to the terminal, which is both its output and its error stream."""
    ours, theirs = pty.openpty()
    settings = {"TERM": "xterm", "NO_COLOR": "", **(env or {})}
    running = jobs.start([jobs.rollcall, *arguments], env=settings, stdout=theirs, stderr=theirs)
    os.close(theirs)
    written = b""
    # Linux ends a terminal's output with an error.
    with contextlib.suppress(OSError):
        while part := os.read(ours, 65536):
            written += part
    os.close(ours)
    running.finish()
    return written.decode()
