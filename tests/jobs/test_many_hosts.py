"""How watchdogs share a run's folder. A host is simulated by a process with a node-local folder, and so a watchdog, of
its own."""

import contextlib
import fcntl
import os
import signal
from pathlib import Path

import pytest
from harness import SHORT_TIMEOUT, send, wait_until
from opened_files import OpenedFiles

READER = "programs/cluster/lone_reader.c"


class SimulatedHosts:
    def __init__(self, jobs):
        self.jobs, self.running, self.descriptors = jobs, [], contextlib.ExitStack()
        self.input, self.gate = self.pipe()
        os.mkfifo(jobs.folder / "fifo")

    def pipe(self):
        ends = zip(os.pipe(), ("rb", "wb"), strict=True)
        return [self.descriptors.enter_context(os.fdopen(end, mode, buffering=0)) for end, mode in ends]

    def add(self, *arguments, timeout=SHORT_TIMEOUT, **options):
        local = self.jobs.folder / f"host{len(self.running)}"
        local.mkdir()
        settings = {
            "LD_PRELOAD": str(self.jobs.library),
            "PMIX_NAMESPACE": "simulated",
            "PMIX_RANK": str(len(self.running)),
            "ROLLCALL_LOCAL_DIR": str(local),
            "ROLLCALL_MEMORY": "2M",
            "ROLLCALL_TIMEOUT": timeout,
        }
        command = self.jobs.command(READER, *arguments, ranks=0)
        self.running.append(self.jobs.start(command, settings, stdin=self.input, **options))

    def run_folder(self):
        """Once every host has joined."""
        wait_until(lambda: len(list(self.jobs.folder.glob("rollcall-logs/*/*.node"))) == len(self.running))
        (folder,) = self.jobs.folder.glob("rollcall-logs/*")
        return folder

    def release(self):
        self.gate.close()
        self.descriptors.enter_context((self.jobs.folder / "fifo").open("r+b", buffering=0))

    def said(self):
        return "".join(running.text(".err") for running in self.running)

    def finish(self):
        self.release()
        assert {running.finish().status for running in self.running} == {0}
        wait_until(lambda: not self.jobs.processes())


@pytest.fixture
def hosts(jobs):
    hosts = SimulatedHosts(jobs)
    with hosts.descriptors:
        yield hosts


@pytest.fixture
def many(request):
    return request.config.getoption("--hosts")


def roll_calls_in(folder):
    (call,) = (folder / "calls").iterdir()
    return int(call.name[1:].partition(".")[0])


def assert_reads_are_linear(opened, hosts, folder):
    opens, roll_calls = opened.count(".node", ".log"), roll_calls_in(folder)
    print(f"{hosts} hosts: {opens} opens of their files, {roll_calls} roll calls")
    assert hosts <= opens <= 10 * hosts * roll_calls
    assert roll_calls <= 20


def test_a_job_that_ends_well_reads_each_hosts_files_a_few_times(hosts, many):
    for _ in range(many):
        hosts.add()
    folder = hosts.run_folder()
    with OpenedFiles(folder) as opened:
        hosts.finish()
    assert hosts.said().count("no fault found") == hosts.said().count(f"no fault found; {many} ranks") == 1
    assert_reads_are_linear(opened, many, folder)


def test_one_roll_call_serves_all_the_hosts_that_stall(hosts, many):
    for _ in range(many):
        hosts.add("fifo")
    folder = hosts.run_folder()
    with OpenedFiles(folder) as opened:
        hosts.gate.close()
        wait_until((folder / "report.txt").exists)
        hosts.finish()
    assert hosts.said().count("[stall]") == 1, hosts.said()
    assert_reads_are_linear(opened, many, folder)


class FullPipe:
    """As a watchdog's standard error, it holds up the report for as long as the test likes."""

    def __init__(self, hosts):
        self.output, self.input = hosts.pipe()
        self.name = os.readlink(f"/proc/self/fd/{self.input.fileno()}")
        os.set_blocking(self.output.fileno(), False)
        self.input.write(b"\n" * fcntl.fcntl(self.input, fcntl.F_GETPIPE_SZ))
        self.jobs = hosts.jobs

    def holders(self):
        return [pid for pid in self.jobs.processes() if os.readlink(f"/proc/{pid}/fd/2") == self.name]

    def is_written_to(self):
        write_to_standard_error = "1 0x2 "
        return any(
            Path(f"/proc/{pid}/syscall").read_text().startswith(write_to_standard_error) for pid in self.holders()
        )

    def drain(self):
        return (self.output.read() or b"").decode()


def holders_of_turn(folder, renewals):
    """Whose the turn is, while it changes so many times. It is renewed once a second at most."""
    (turn,) = folder.glob("*.turn")
    marks = set()
    wait_until(lambda: marks.update(os.listdir(turn)) or len(marks) > renewals)
    return {mark.partition("@")[0] for mark in marks}


def test_a_slow_reporter_keeps_its_turn_and_a_frozen_one_leaves_the_next_alone(hosts):
    pipes = [FullPipe(hosts), FullPipe(hosts)]
    for pipe in pipes:
        hosts.add("fifo", timeout="0.5", stderr=pipe.input)
    folder = hosts.run_folder()
    hosts.gate.close()
    (first,) = wait_until(lambda: [pipe for pipe in pipes if pipe.is_written_to()])
    (second,) = set(pipes) - {first}
    (slow,) = holders_of_turn(folder, renewals=6)
    assert not second.is_written_to()

    frozen = first.holders()
    send(frozen, signal.SIGSTOP)
    wait_until(second.is_written_to)
    (successor,) = holders_of_turn(folder, renewals=0)
    assert successor != slow
    send(frozen, signal.SIGCONT)
    wait_until(lambda: "[stall]" in first.drain())
    assert holders_of_turn(folder, renewals=1) == {successor}
    second.drain()
    hosts.finish()
