"""With rollcall's own processes stopped or killed, `run` finishes or reports as usual."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import send, wait_until

SPREAD = "programs/cluster/spread.c"
CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
MISHAPS = {
    "watchdog stopped": (["watchdog"], signal.SIGSTOP),
    "both stopped": (["keeper", "watchdog"], signal.SIGSTOP),
    "watchdog killed": (["watchdog"], signal.SIGKILL),
    "keeper killed": (["keeper"], signal.SIGKILL),
    "both killed": (["keeper", "watchdog"], signal.SIGKILL),
}


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def own_processes(jobs, run):
    """Once the job is under way."""
    wait_until(lambda: list(jobs.folder.glob("rollcall-logs/*/*.node")))
    (keeper,) = set(children_of(run)) & set(jobs.named("rollcall"))
    (watchdog,) = children_of(keeper)
    return {"keeper": keeper, "watchdog": watchdog}


def strike(jobs, run, mishap):
    victims, number = MISHAPS[mishap]
    processes = own_processes(jobs, run)
    send([processes[victim] for victim in victims], number)
    (jobs.folder / "go").touch()


def start(jobs, way):
    running = jobs.start_run(jobs.command(SPREAD, way, ranks=2), on_hang="abort-deadlock", timeout="1h")
    wait_until(lambda: running.text(".out"))
    return running


@pytest.mark.parametrize("mishap", ["watchdog stopped", "both stopped", "both killed"])
def test_a_healthy_job_finishes(jobs, mishap):
    running = start(jobs, "works")
    strike(jobs, running.process.pid, mishap)
    result = running.finish()
    result.assert_clean()
    assert (result.report["ranks"], result.report["outcome"]) == (2, "finished")


@pytest.mark.parametrize("mishap", ["watchdog killed", "keeper killed", "both killed"])
def test_a_later_hang_is_reported_and_ended(jobs, mishap):
    running = start(jobs, "works and skips")
    strike(jobs, running.process.pid, mishap)
    result = running.finish()
    result.assert_finding("missing-collective", at=(SPREAD, "skipped"))
    assert (result.status, len(result.faults)) == (124, 1), result.err


def test_with_the_preload_alone_a_killed_watchdog_is_replaced(jobs):
    settings = ["env", f"LD_PRELOAD={jobs.library}", "ROLLCALL_ON_HANG=abort-deadlock"]
    running = jobs.start([*jobs.stack.launcher(2), *settings, *jobs.stack.program(SPREAD), "works and skips"])
    wait_until(lambda: running.text(".out"))
    (node,) = wait_until(lambda: list(jobs.folder.glob("rollcall-logs/*/*.node")))
    (watchdog,) = set(jobs.named("rollcall")) & {int(node.stem.rpartition(".")[2])}
    send([watchdog], signal.SIGKILL)
    (jobs.folder / "go").touch()
    wait_until(lambda: "ending the job" in running.text(".err") and not jobs.named("spread") + jobs.named("rollcall"))
    # Open MPI 5's launcher may never exit once a rank has been killed inside MPI_Finalize.
    running.process.kill()
    assert running.finish().err.count("[missing-collective]") == 1


def test_no_order_is_lost_when_many_call_the_roll_at_once(jobs):
    running = start(jobs, "works")
    own_processes(jobs, running.process.pid)
    askers = [jobs.start([jobs.rollcall, "status"]) for _ in range(20)]
    assert {asker.finish().status for asker in askers} == {0}
    (call,) = jobs.folder.glob("rollcall-logs/*/calls/*")
    assert int(call.name[1:].partition(".")[0]) >= len(askers)

    askers = [jobs.start([jobs.rollcall, "status"]) for _ in range(20)]
    running.process.terminate()
    running.finish().assert_finding("ended-from-outside", "note")
    for asker in askers:
        asker.finish()
    (call,) = jobs.folder.glob("rollcall-logs/*/calls/*")
    assert call.name.startswith("i")


def test_as_the_first_process_of_a_container_run_collects_every_orphan(jobs):
    if os.geteuid() != 0 or subprocess.run([*CONTAINER, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs root and namespaces")
    clean, faulty = (shlex.join(jobs.command(SPREAD, way, ranks=2)) for way in ("plain", "skips"))
    script = f"(true &); {clean}; touch ready; read line; {faulty}"
    run = [jobs.rollcall, "run", "--json", jobs.next_stem().with_suffix(".json"), "--on-hang", "abort-deadlock"]
    running = jobs.start([*CONTAINER, *run, "--", "sh", "-c", script], stdin=subprocess.PIPE)
    wait_until((jobs.folder / "ready").exists)
    (first_process,) = children_of(running.process.pid)
    # A zombie counts as a child, so only the shell may be left.
    wait_until(lambda: len(children_of(first_process)) == 1)
    running.process.stdin.close()
    result = running.finish()
    result.assert_finding("missing-collective", at=(SPREAD, "skipped"))
    assert result.status == 124
