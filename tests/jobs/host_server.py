"""Stands in for sshd on a test host: `serve SOCKET` runs commands for `call FOLDER HOST COMMAND...`.

As with ssh, a command gets none of its caller's environment and is not its caller's descendant.
"""

import os
import signal
import socket
import subprocess
import sys
import threading


def answer(connection):
    command, streams, _, _ = socket.recv_fds(connection, 1 << 20, 3)
    process = subprocess.Popen(
        ["sh", "-c", command], stdin=streams[0], stdout=streams[1], stderr=streams[2], start_new_session=True
    )
    for stream in streams:
        os.close(stream)
    connection.send(bytes([process.wait() % 256]))


def serve(path):
    server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    server.bind(path + ".new")
    server.listen()
    os.rename(path + ".new", path)
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    while True:
        threading.Thread(target=answer, args=[server.accept()[0]], daemon=True).start()


def call(folder, *words):
    host, *command = words[next(at for at, word in enumerate(words) if not word.startswith("-")) :]
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect(f"{folder}/{host}")
    socket.send_fds(connection, [os.fsencode(" ".join(command))], [0, 1, 2])
    sys.exit((connection.recv(1) or b"\xff")[0])


{"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
