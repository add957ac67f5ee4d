"""A login host and three compute hosts, made of namespaces on one machine and cut off from any other network.

Each has its own name, address and /dev/shm, and each compute host its own clocks. They share all other files.
"""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import wait_until

SERVER = Path(__file__).with_name("host_server.py")
NODES = ["node1", "node2", "node3"]
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(["login", *NODES], 1)}
NETWORK = {
    "TMPDIR": "/dev/shm",
    "OMPI_MCA_btl": "self,vader,tcp",
    "OMPI_MCA_oob_tcp_if_include": "eth0",
    "UCX_TLS": "self,sm,tcp",
    "UCX_NET_DEVICES": "eth0",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "eth0",
    "I_MPI_FABRICS": "shm:ofi",
}


def available():
    probe = ["unshare", "--net", "--mount", "--uts", "ip", "link", "add", "type", "veth"]
    return os.geteuid() == 0 and shutil.which("ip") and subprocess.run(probe, capture_output=True).returncode == 0


class Hosts:
    def __init__(self, environment):
        # A socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="hosts-"))
        self.environment = {**environment, **NETWORK}
        self.servers = {}
        self.ssh = self.folder / "ssh"
        self.ssh.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-SE", str(SERVER)])} call {self.folder} "$@"\n'
        )
        self.ssh.chmod(0o755)
        names = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
        (self.folder / "hosts").write_text("127.0.0.1 localhost\n" + names)
        (self.folder / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")

    def boot(self):
        for days, name in enumerate(ADDRESSES):
            skew = [f"--{clock}={days * 86400}" for clock in ("monotonic", "boottime")]
            clocks = ["--time", *skew] if days and Path("/proc/self/ns/time").exists() else []
            script = f"""set -e; hostname {name}; ip link set lo up
                mount -t tmpfs none /dev/shm; mount -t sysfs none /sys
                for file in hosts nsswitch.conf; do mount --bind {self.folder}/$file /etc/$file; done
                exec {shlex.join([sys.executable, str(SERVER), "serve", str(self.folder / name)])}"""
            command = ["unshare", "--net", "--mount", "--uts", *clocks, "sh", "-c", script]
            self.servers[name] = subprocess.Popen(command, env=self.environment, cwd="/", stdin=subprocess.DEVNULL)
        wait_until(lambda: all((self.folder / name).exists() for name in ADDRESSES), 30)
        self.shell("login", "ip link add eth0 type bridge")
        for name in NODES:
            peer = f"peer name eth0 netns {self.servers[name].pid}"
            self.shell("login", f"ip link add {name} type veth {peer} && ip link set {name} master eth0 up")
        for name, address in ADDRESSES.items():
            self.shell(name, f"ip address add {address}/24 dev eth0 && ip link set eth0 up")

    def on(self, name):
        """The words that put a command on a host, as a child of the caller."""
        return ["nsenter", "--target", str(self.servers[name].pid), "--net", "--mount", "--uts", "--wd=."]

    def shell(self, name, script):
        return subprocess.run([self.ssh, name, script], check=True, stdout=subprocess.PIPE, text=True).stdout

    def processes(self, name):
        """All but the server."""
        own = os.readlink(f"/proc/{self.servers[name].pid}/ns/uts")
        assert own != os.readlink("/proc/self/ns/uts")
        found = []
        for link in Path("/proc").glob("[0-9]*/ns/uts"):
            with contextlib.suppress(OSError):
                found += [int(link.parts[2])] if os.readlink(link) == own else []
        return [pid for pid in found if pid != self.servers[name].pid]

    def send(self, name, number):
        for pid in self.processes(name):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def shut_down(self):
        for name, server in self.servers.items():
            if server.poll() is None and (self.folder / name).exists():
                self.send(name, signal.SIGKILL)
            server.kill()
            server.wait()
        shutil.rmtree(self.folder)
