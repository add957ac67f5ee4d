"""Each rank is the first process of a PID namespace of its own, so all have the id 1."""

import json
import os
import re
import signal
import subprocess

import pytest
from harness import line_of, send, wait_until, words_of
from test_doctor import examine, fact
from test_own_failures import children_of

JOB = "programs/stacks/job.c"
CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"]
# Open MPI's shared memory crashes, with or without rollcall, when two ranks have one id.
BY_LOOPBACK = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
every_stack = pytest.mark.every_stack
pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run([*CONTAINER, "true"], capture_output=True).returncode != 0,
    reason="needs root and namespaces",
)


def start(jobs, way, **more):
    return jobs.start_run([*jobs.stack.launcher(2), *CONTAINER, *jobs.stack.program(JOB), way], env=BY_LOOPBACK, **more)


@every_stack
def test_a_correct_job_is_clean_and_has_no_child_of_ours(jobs):
    result = start(jobs, "plain").finish()
    result.assert_clean()
    assert (result.out, result.report["ranks"]) == ("pid 1, childless\n" * 2, 2)


@every_stack
def test_a_hang_is_proved_and_ended(jobs):
    result = start(jobs, "skips", on_hang="abort-deadlock").finish()
    result.assert_finding("missing-collective", at=(JOB, "reduces"))
    assert (result.status, len(result.faults)) == (124, 1), result.err


def test_a_rank_that_crashes_takes_its_watchdog_along_and_its_log_is_collected(jobs):
    result = start(jobs, "dies").finish()
    # Rank 0's watchdog may live long enough to see that its rank was not the first to go.
    first = result.report["findings"][0]
    assert re.match("rank 1 was killed by a signal|.*a rank died, or", words_of(first)), result.err
    states = [(group["ranks"], group["state"]) for group in result.report["whereabouts"]]
    assert ("1", "killed") in states and result.report["outcome"] == "died", result.err


class Sleeper:
    """A job whose rank 1 sleeps. Around it is one more namespace, in which `rollcall run` has the id 1."""

    def __init__(self, jobs, container):
        command = [*jobs.stack.launcher(2), *container, *jobs.stack.program(JOB), "sleeps"]
        self.jobs = jobs
        self.running = jobs.start([*CONTAINER, "--kill-child", jobs.rollcall, "run", "--", *command], BY_LOOPBACK)
        wait_until(lambda: self.running.text(".out").count("pid 1") == 2)
        (self.run,) = children_of(self.running.process.pid)

    def whereabouts(self):
        """As a command beside `rollcall run` reports them, once the rank has come to rest."""
        beside = ["nsenter", "--target", self.run, "--pid", "--mount", f"--wd={self.jobs.folder}"]
        result = self.jobs.start([*beside, self.jobs.rollcall, "report", "--format", "json"]).finish()
        groups = json.loads(result.out)["whereabouts"]
        return next((group for group in groups if group["ranks"] == "1" and group["state"] != "running"), {})

    def end(self):
        send([self.run], signal.SIGTERM)
        self.running.finish()


def test_a_rank_is_sampled_by_its_own_watchdog_and_never_from_outside(jobs):
    job = Sleeper(jobs, CONTAINER)
    wait_until(lambda: job.whereabouts().get("site", {}).get("line") == line_of(JOB, "sleeps"))
    outer = os.readlink(f"/proc/{job.run}/ns/pid")
    inner = [pid for pid in jobs.named("rollcall") if os.readlink(f"/proc/{pid}/ns/pid") != outer]
    send(inner, signal.SIGKILL)
    wait_until(lambda: not set(inner) & set(jobs.processes()))
    group = job.whereabouts()
    job.end()
    assert group["state"] == "outside"
    assert "site" not in group or group["site"]["file"].endswith("job.c"), group


def test_a_watchdog_asks_nothing_of_another_namespaces_proc(jobs):
    job = Sleeper(jobs, CONTAINER[:-1])
    group = wait_until(job.whereabouts)
    job.end()
    assert group["state"] == "outside"
    assert "site" not in group or group["site"]["file"].endswith("job.c"), group
    assert not any(word in group["detail"] for word in ("sleeping", "computing", "kernel")), group


def test_doctor_says_what_a_container_needs(jobs):
    result = examine(jobs, *jobs.stack.launcher(2), *CONTAINER, *jobs.stack.program(JOB))
    assert fact(result, "Program")[1].endswith("/job") and "PID namespaces of their own are told apart" in result.out
    runtime = jobs.folder / "apptainer"
    runtime.write_text("#!/bin/sh\ntouch ran\n")
    runtime.chmod(0o755)
    result = examine(jobs, *jobs.stack.launcher(2), runtime, "exec", "--pid", "image.sif", "/opt/solver")
    assert (result.status, fact(result, "Container")[0]) == (0, "apptainer")
    assert "run doctor inside it" in result.out and not (jobs.folder / "ran").exists()
