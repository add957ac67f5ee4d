"""`rollcall attach`, on jobs that were started without rollcall."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import line_of, send, wait_until
from test_cluster import cluster, machines, slurm  # noqa: F401
from test_cluster import pytestmark as needs_hosts

SCENES = "programs/attach/scenes.c"
every_stack = pytest.mark.every_stack
BRIEFLY = ["--duration", "0.25"]


def wait_for_ranks(jobs, count):
    wait_until(lambda: len(list(jobs.folder.glob("ready.*"))) == count)


def start(jobs, source, *arguments, ranks=3, flags=("-g",), wrapper=()):
    running = jobs.start([*jobs.stack.launcher(ranks), *wrapper, *jobs.stack.program(source, flags), *arguments])
    wait_for_ranks(jobs, max(ranks, 1))
    return running


def release(jobs, running):
    """The job ends as if nobody had looked at it."""
    (jobs.folder / "go").touch()
    result = running.finish()
    assert result.status == 0, result.err


@pytest.fixture(autouse=True)
def end_jobs_that_hang(jobs):
    yield
    for process in jobs.started:
        process.terminate()


def pid_of_rank(jobs, rank):
    return int(wait_until((jobs.folder / f"ready.{rank}").read_text))


def report_of(result):
    assert result.status == 0, result.err
    return json.loads(result.out)


def roll_of(report):
    """For each group of ranks, its state, its call and its innermost line in the test's program."""

    def line(group):
        lines = [frame["line"] for frame in group.get("path", []) if "/programs/" in frame.get("file", "")]
        return lines[-1] if lines else None

    return {group["ranks"]: (group["state"], group.get("call"), line(group)) for group in report["whereabouts"]}


def settled(look, expected):
    """The report once the ranks have reached their places, which on a loaded machine takes a while."""
    deadline = time.monotonic() + 15
    while roll_of(report := report_of(look())) != expected and time.monotonic() < deadline:
        pass
    assert roll_of(report) == expected
    return report


def attach(jobs, pid, expected, *options):
    return settled(lambda: jobs.tool("attach", pid, "--format", "json", *BRIEFLY, *options), expected)


def rank_1_is_late(others="0,2"):
    return {
        "1": ("outside", None, line_of(SCENES, "sleeps")),
        others: ("inside", "MPI_Allreduce", line_of(SCENES, "sums")),
    }


@every_stack
def test_ranks_are_merged_by_path_with_the_odd_one_first(jobs):
    running = start(jobs, SCENES, "waits", ranks=6)
    expected = {
        "1": ("outside", None, line_of(SCENES, "sleeps")),
        "0": ("inside", "MPI_Recv", line_of(SCENES, "receives")),
        "2": ("polling", "MPI_Test", line_of(SCENES, "polls")),
        "3": ("inside", "MPI_Recv", line_of(SCENES, "receives")),
        "4-5": ("inside", "MPI_Barrier", line_of(SCENES, "barrier")),
    }
    for pid in (running.process.pid, pid_of_rank(jobs, 4)):
        report = attach(jobs, pid, expected)
        assert list(roll_of(report)) == list(expected)
    stall, limits = report["findings"]
    assert (report["outcome"], report["ranks"], stall["kind"], stall["severity"]) == ("hung", 6, "stall", "warning")
    assert stall["summary"].startswith("rank 1 is outside MPI, sleeping, while ranks 0,2-5")
    assert f"process {pid_of_rank(jobs, 1)} on" in stall["advice"]
    assert [frame["function"] for frame in stall["path"]] == ["main", "waits", "mpi_wait_for_input"]
    assert report["whereabouts"][0]["site"]["line"] == line_of(SCENES, "waits-for-input")
    assert limits["severity"] == "note" and "cannot prove a deadlock" in limits["advice"]
    release(jobs, running)


@every_stack
def test_fortran_lines(jobs):
    source = "programs/attach/parted.f90"
    expected = {
        "1": ("inside", "MPI_Recv", line_of(source, "receives")),
        "0,2": ("inside", "MPI_Barrier", line_of(source, "barrier")),
    }
    stall = attach(jobs, start(jobs, source).process.pid, expected)["findings"][0]
    assert stall["site"]["line"] == line_of(source, "fetches")
    assert re.fullmatch(r"rank 1 stayed in MPI_Recv for all of .*, and ranks 0,2 in MPI_Barrier", stall["summary"])


@every_stack
def test_python_lines(jobs):
    source = "programs/attach/parted.py"
    expected = {
        "1": ("outside", None, line_of(source, "sleeps")),
        "0": ("inside", "MPI_Mprobe", line_of(source, "receives")),
        "2": ("inside", "MPI_Finalize", None),
        "3": ("inside", "MPI_Barrier", line_of(source, "barrier")),
    }
    report = attach(jobs, start(jobs, source, ranks=4).process.pid, expected)
    assert [frame["function"] for frame in report["findings"][0]["path"]] == ["<module>", "wait_for_input"]
    assert "as Python shuts down" in report["whereabouts"][2]["detail"]


def test_optimised_cpp_and_mpi_beneath_hdf5(jobs):
    source = "programs/attach/parted.cpp"
    expected = {
        "1": ("outside", None, line_of(source, "relaxes")),
        "0": ("inside", "H5Fcreate", line_of(source, "creates")),
    }
    report = attach(jobs, start(jobs, source, ranks=2, flags=("-g", "-O2")).process.pid, expected)
    assert report["findings"][0]["path"][-1]["function"].endswith("relax")
    assert [group["detail"] for group in report["whereabouts"]][0] == "MPI and HDF5, computing"
    assert report["whereabouts"][1]["detail"].startswith("H5Fcreate > MPI_")


# Runs a command with one system call failing, as a container's filter or a strict kernel would have it.
WITHOUT = """
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, int(sys.argv[1])), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 and prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""
PERF_EVENT_OPEN, PROCESS_VM_READV = 298, 310


def attach_without(jobs, system_call, *arguments):
    return jobs.start([sys.executable, "-c", WITHOUT, system_call, jobs.rollcall, "attach", *arguments]).finish()


@every_stack
def test_a_loop_around_one_call_is_moving(jobs):
    running = start(jobs, SCENES, "loops", ranks=2)
    arguments = [running.process.pid, "--format", "json", "--duration", "0.5"]
    for result in (jobs.tool("attach", *arguments), attach_without(jobs, PERF_EVENT_OPEN, *arguments)):
        report = report_of(result)
        assert [(group["ranks"], group["state"]) for group in report["whereabouts"]] == [("0-1", "running")]
        assert (report["outcome"], [finding["severity"] for finding in report["findings"]]) == ("running", ["note"])
    release(jobs, running)


def test_formats_a_wrapper_script_and_a_stopped_rank(jobs):
    running = start(jobs, SCENES, "late", wrapper=["sh", "-c", '"$0" "$1"; exit $?'])
    pid = running.process.pid
    attach(jobs, pid, rank_1_is_late())
    text = jobs.tool("attach", pid, *BRIEFLY, "--fail-on", "warning")
    assert text.status == 66 and re.match(r"Roll call, from the stacks: 3 ranks, \d samples in", text.out)
    assert f"scenes.c:{line_of(SCENES, 'sleeps')} | while (!may_go())" in text.out
    page = jobs.tool("attach", pid, *BRIEFLY, "--format", "html").out
    assert "Roll call, from the stacks" in page and "usleep(200000" in page
    suite = ElementTree.fromstring(jobs.tool("attach", pid, *BRIEFLY, "--format", "junit", "--fail-on", "warning").out)
    assert [failure.get("type") for failure in suite.iter("failure")] == ["stall"]
    assert "may look stuck" in " ".join(attach_without(jobs, PERF_EVENT_OPEN, pid, *BRIEFLY).out.split())

    stopped = pid_of_rank(jobs, 2)
    send([stopped], signal.SIGSTOP)
    try:
        assert "warning: rank 2 is stopped" in jobs.tool("attach", pid, *BRIEFLY).out
        assert "\nState:\tT" in Path(f"/proc/{stopped}/status").read_text()
    finally:
        send([stopped], signal.SIGCONT)
    release(jobs, running)


def test_a_rebuilt_program_gives_functions_and_no_wrong_line(jobs):
    program = Path(shutil.copy(jobs.stack.program(SCENES)[0], jobs.folder))
    running = jobs.start([*jobs.stack.launcher(2), program, "late"])
    wait_for_ranks(jobs, 2)
    program.unlink()
    shutil.copy(jobs.rollcall, program)
    report = attach(jobs, running.process.pid, {"1": ("outside", None, None), "0": ("inside", "MPI_Allreduce", None)})
    assert [frame["function"] for frame in report["whereabouts"][1]["path"]] == ["main", "total"]
    assert f"no lines from {program}" in report["findings"][-1]["advice"]
    release(jobs, running)


def test_the_job_is_unharmed_when_attach_is_killed_half_way(jobs):
    running = start(jobs, SCENES, "touchy", ranks=2)
    status = Path(f"/proc/{pid_of_rank(jobs, 0)}/status")
    caught_in_the_act = 0
    deadline = time.monotonic() + 30
    while caught_in_the_act < 6:
        assert time.monotonic() < deadline
        process = jobs.start([jobs.rollcall, "attach", running.process.pid, "--duration", "0.1"]).process
        while process.poll() is None:
            if "TracerPid:\t0" not in status.read_text():
                process.send_signal([signal.SIGKILL, signal.SIGINT][caught_in_the_act % 2])
                caught_in_the_act += process.wait() < 0
        assert process.returncode <= 0
    wait_until(lambda: not jobs.named("rollcall"))
    assert "TracerPid:\t0" in status.read_text()
    release(jobs, running)


def test_a_refusal_names_its_cause_and_the_way_out(jobs):
    running = start(jobs, SCENES, "late")
    pid = running.process.pid
    attach(jobs, pid, rank_1_is_late())
    refused = attach_without(jobs, PROCESS_VM_READV, pid, *BRIEFLY)
    assert refused.status == 125 and re.search("SYS_PTRACE|ptrace_scope", refused.err), refused.err

    holder = "import ctypes, sys; print(ctypes.CDLL(None).ptrace(0x4206, int(sys.argv[1]), 0, 0), flush=True); input()"
    tracer = jobs.start([sys.executable, "-c", holder, pid_of_rank(jobs, 2)], stdin=subprocess.PIPE)
    assert wait_until(lambda: tracer.text(".out").strip()) == "0"
    report = report_of(jobs.tool("attach", pid, *BRIEFLY, "--format", "json"))
    tracer.process.communicate(b"\n")
    # A rank that sleeps while it waits is read without ptrace.
    if roll_of(report) != rank_1_is_late():
        assert roll_of(report)["2"] == ("silent", None, None)
        assert f"(pid {tracer.process.pid} on" in report["findings"][1]["advice"]
    release(jobs, running)


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root, to be another user")
def test_another_users_job_is_refused(jobs):
    sleeper = jobs.start(["sleep", "60"]).process
    # The capability only lets it reach the build tree.
    other = ["--reuid=65534", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    result = jobs.start(["setpriv", *other, jobs.rollcall, "attach", sleeper.pid]).finish()
    assert result.status == 125 and "belongs to the user root. Run attach as that user" in result.err
    assert "(sleep) is no rank" in jobs.tool("attach", sleeper.pid).err


def test_a_program_without_a_launcher_is_one_rank(jobs):
    running = start(jobs, SCENES, "loops", ranks=0)
    assert report_of(jobs.tool("attach", running.process.pid, *BRIEFLY, "--format", "json"))["ranks"] == 1
    release(jobs, running)


def test_the_logs_are_used_where_the_job_has_them(jobs):
    running = jobs.start_run(jobs.command(SCENES, "late"), on_hang="report", timeout="90")
    wait_for_ranks(jobs, 3)
    from_logs = attach(jobs, running.process.pid, rank_1_is_late())
    assert from_logs["calls_recorded"] > 0 and from_logs["roll"][0]["scope"] == "MPI_COMM_WORLD"
    assert "sampling" in attach(jobs, running.process.pid, rank_1_is_late(), "--stacks")
    release(jobs, running)


@needs_hosts
def test_ranks_on_other_hosts_are_said_to_be_unseen(cluster):  # noqa: F811
    jobs = cluster.jobs
    running = cluster.start([*cluster.launcher(), *jobs.stack.program(SCENES), "late"])
    wait_for_ranks(jobs, 3)
    command = [*cluster.machines.on("node2"), jobs.rollcall, "attach", pid_of_rank(jobs, 1), "--format", "json"]
    expected = {"1": rank_1_is_late()["1"], "0,2": ("silent", None, None)}
    report = settled(lambda: jobs.start([*command, *BRIEFLY]).finish(), expected)
    assert report["findings"][0]["summary"] == "ranks 0,2 were not found on node2"
    release(jobs, running)


@needs_hosts
@every_stack
def test_under_slurm(cluster, slurm):  # noqa: F811
    jobs = cluster.jobs
    with_slurm = slurm[: slurm.index("srun")]
    running = cluster.start([*slurm, "--ntasks=6", *jobs.stack.program(SCENES), "late"])
    wait_for_ranks(jobs, 6)
    job = cluster.start([*with_slurm, "squeue", "--noheader", "--states=R", "--format=%A"]).finish().out.strip()

    def look(host, *target):
        command = [*cluster.machines.on(host), *with_slurm, jobs.rollcall, "attach", *target]
        return jobs.start([*command, "--format", "json", *BRIEFLY]).finish()

    for host, *target in [
        ("login", "--slurm", job),
        ("login", "--slurm", f"{job}.0"),
        ("login", running.process.pid),
        ("node1", pid_of_rank(jobs, 0)),
    ]:
        report = settled(lambda: look(host, *target), rank_1_is_late("0,2-5"))  # noqa: B023
        assert f"process {pid_of_rank(jobs, 1)} on node" in report["findings"][0]["advice"]
    assert f"no rank is running in Slurm step {job}.99" in look("login", "--slurm", f"{job}.99").err
    assert "cannot find Slurm job 99999" in look("login", "--slurm", "99999").err
    release(jobs, running)
