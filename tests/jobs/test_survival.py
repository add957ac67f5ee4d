"""Whatever happens to the job, its folders or rollcall itself, the program runs as it would alone."""

import os
import shlex
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from harness import SHORT_TIMEOUT, send, wait_until

BYSTANDER = "programs/survival/bystander.c"
MISMATCH = "cases/finalize_on_error_path.c"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(autouse=True)
def local(jobs, monkeypatch):
    """The node-local folder, which every test must leave empty."""
    folder = jobs.folder / "local"
    folder.mkdir()
    environment = jobs.stack.environment()
    own = {"ROLLCALL_LOCAL_DIR": str(folder), "TMPDIR": str(jobs.folder)}
    monkeypatch.setattr(jobs.stack, "environment", lambda: {**environment, **own})
    yield folder
    wait_until(lambda: not any(folder.iterdir()), 10)


def alone(jobs, way):
    folder = jobs.folder / "alone"
    folder.mkdir()
    (folder / "go").touch()
    result = jobs.start(jobs.command(BYSTANDER, way, ranks=0), cwd=folder).finish()
    assert result.status == 5
    return result.status, result.out


def start_hung(jobs):
    running = jobs.start_run(jobs.command(MISMATCH), on_hang="report")
    wait_until(lambda: "rollcall: error" in running.text(".err"))
    return running


def start_waiting(jobs, *arguments, ranks=0, **more):
    running = jobs.start_run(jobs.command(BYSTANDER, "waits", *arguments, ranks=ranks), **more)
    wait_until((jobs.folder / "ready").exists)
    wait_until(lambda: list(jobs.folder.glob("rollcall-logs/*/*.node")))
    return running


def release(jobs, running):
    (jobs.folder / "go").touch()
    return running.finish()


@pytest.mark.parametrize(("way", "calls"), [("plain", 4), ("forks", 6), ("execs", 6), ("closes", 4)])
def test_output_errno_descriptors_signals_and_status_are_unchanged(jobs, way, calls):
    result = jobs.run(BYSTANDER, way, ranks=0)
    assert (result.status, result.out) == alone(jobs, way)
    assert (result.faults, result.report["calls_recorded"]) == ([], calls)
    assert not any(path.read_bytes() for path in jobs.folder.glob("own.txt"))


@pytest.mark.every_stack
def test_threads_and_forks_in_ranks(jobs):
    result = jobs.run(BYSTANDER, "threads", "mpi", ranks=2)
    result.assert_clean()
    assert result.out == "sum 3\n"


@pytest.mark.every_stack
def test_a_spawned_job_has_rank_numbers_of_its_own(jobs):
    # Open MPI joins two jobs only by TCP.
    loopback = {"OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    command = jobs.command(BYSTANDER, "spawns", "mpi", ranks=2)
    if jobs.start(command, loopback).finish().status != 0:
        pytest.skip("this MPI cannot spawn")
    result = jobs.start_run(command, env=loopback).finish()
    result.assert_clean()
    assert result.out == "sum 3\n"
    assert "2 jobs" in result.err


@pytest.mark.every_stack
def test_several_jobs_under_one_run_are_judged_apart(jobs):
    clean = shlex.join(jobs.command(BYSTANDER, "plain", "mpi", ranks=2))
    result = jobs.start_run(["sh", "-c", f"{clean}; {clean}; {shlex.join(jobs.command(MISMATCH))}"]).finish()
    assert (result.status, result.out[:12]) == (124, "sum 3\nsum 3\n")
    assert [finding["kind"] for finding in result.faults] == ["missing-collective"], result.err


@pytest.mark.every_stack
@pytest.mark.parametrize(
    "shared", [{"MPIEXEC_PORT_RANGE": "21700:21799"}, {"PMIX_NAMESPACE": "slurm.pmix.7.0"}], ids=["port", "namespace"]
)
def test_launches_under_hydra_are_told_apart_whatever_they_share(jobs, shared):
    if jobs.stack.open_mpi:
        pytest.skip("Open MPI gives each job a name of its own")
    two, three = (shlex.join(jobs.command(BYSTANDER, "plain", "mpi", ranks=ranks)) for ranks in (2, 3))
    result = jobs.start_run(["sh", "-c", f"{two}; {three}"], env=shared).finish()
    result.assert_clean()
    assert "2 jobs" in result.err
    result = jobs.start_run(["sh", "-c", f"{three}; {shlex.join(jobs.command(MISMATCH))}"], env=shared).finish()
    result.assert_finding("missing-collective", at=(MISMATCH, "culprit"))
    assert (result.status, len(result.faults)) == (124, 1), result.err


def test_two_runs_in_one_folder_do_not_meet(jobs):
    clean = start_waiting(jobs, "mpi", ranks=2)
    assert jobs.run(MISMATCH).status == 124
    release(jobs, clean).assert_clean()
    assert len(list((jobs.folder / "rollcall-logs").iterdir())) == 2


@pytest.mark.parametrize("victim", ["rank", "launcher", "everything"])
def test_the_cause_outlives_sigkill(jobs, victim):
    running = start_hung(jobs)
    children = Path(f"/proc/{running.process.pid}/task/{running.process.pid}/children").read_text().split()
    victims = {
        "rank": jobs.named(Path(MISMATCH).stem)[-1:],
        "launcher": {int(pid) for pid in children} - set(jobs.named("rollcall")),
        "everything": jobs.named("rollcall") + jobs.processes(),
    }
    send(victims[victim], signal.SIGKILL)
    running.finish()
    assert jobs.clean_up() == []
    result = jobs.report()
    result.assert_finding("missing-collective", at=(MISMATCH, "culprit"))
    assert len(result.faults) == 1, result.err


def test_live_logs_are_collected_when_everything_was_killed_before_any_report(jobs):
    running = start_waiting(jobs, "mpi", ranks=2)
    send(jobs.named("rollcall") + jobs.processes(), signal.SIGKILL)
    running.finish()
    assert jobs.clean_up() == []
    result = jobs.report()
    assert (result.report["ranks"], result.report["outcome"]) == (2, "died"), result.err
    assert all(finding["severity"] != "error" for finding in result.faults), result.err


@pytest.mark.parametrize("number", [pytest.param(signal.SIGTERM, marks=pytest.mark.every_stack), signal.SIGINT])
def test_a_signal_to_run_ends_the_job_and_reports(jobs, local, number):
    running = start_hung(jobs)
    running.process.send_signal(number)
    result = running.finish()
    assert result.status == 128 + number
    result.assert_finding("missing-collective", at=(MISMATCH, "culprit"))
    assert (jobs.processes(), list(local.iterdir())) == ([], [])


def test_a_time_limit_that_signals_every_process_blames_no_rank(jobs):
    running = start_waiting(jobs, "mpi", ranks=3)
    send(jobs.processes(), signal.SIGTERM)
    result = running.finish()
    assert "ended-from-outside" in result.kinds, result.err
    assert all(finding["severity"] != "error" for finding in result.faults), result.err


def test_a_job_may_finish_its_checkpoint_after_sigterm(jobs):
    running = jobs.start_run(jobs.command("programs/survival/checkpoints.py", ranks=0))
    wait_until(lambda: running.text(".out"))
    running.process.terminate()
    assert running.finish().out == "working\nsaved\n"


@pytest.mark.parametrize("name", ["bystander", None], ids=["ranks", "everything"])
def test_time_spent_stopped_is_no_stall(jobs, name):
    running = start_waiting(jobs, "mpi", ranks=2, timeout=SHORT_TIMEOUT)
    stopped = jobs.named(name) if name else jobs.processes()
    send(stopped, signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        running.process.wait(float(SHORT_TIMEOUT) + 0.5)
    send(stopped, signal.SIGCONT)
    result = release(jobs, running)
    assert (result.status, result.kinds) == (0, []), result.err


def test_the_job_outlives_its_watchdog(jobs):
    running = start_waiting(jobs)
    send(set(jobs.named("rollcall")) - {running.process.pid}, signal.SIGKILL)
    result = release(jobs, running)
    assert (result.status, result.out) == alone(jobs, "waits")
    assert result.report["calls_recorded"] == 4, result.err


@pytest.mark.parametrize("folder", ["rollcall-logs", "local"])
def test_a_folder_may_vanish(jobs, local, folder):
    running = start_waiting(jobs)
    # In one step, since the watchdog would make files again in a folder that is half removed.
    for path in list((jobs.folder / folder).iterdir()):
        shutil.rmtree(path.rename(jobs.folder / "vanishing"))
    result = release(jobs, running)
    assert (result.status, result.out) == alone(jobs, "waits")
    assert (result.faults, result.report["calls_recorded"]) == ([], 4), result.err


def test_the_job_runs_although_no_folder_at_all_can_be_written(jobs):
    command = [jobs.rollcall, "run", "--dir", "/proc/logs", "--", *jobs.command(BYSTANDER, "plain", ranks=0)]
    result = jobs.start(command, {"TMPDIR": "/proc"}).finish()
    assert (result.status, result.out) == alone(jobs, "plain")
    assert result.err.count("cannot write") == result.err.count("no fault found") == 1, result.err


def on_small_disk(jobs, name, before, command):
    """Starts the command in a mount namespace where `name` is a disk of one mebibyte."""
    (jobs.folder / name).mkdir(exist_ok=True)
    script = (
        f"mount -t tmpfs -o size=1m none {name} && {{ {before}; }} 2>/dev/null; exec {shlex.join(map(str, command))}"
    )
    return jobs.start(["unshare", "--mount", "sh", "-c", script])


@needs_root
@pytest.mark.parametrize("when", ["at the start", "later"])
@pytest.mark.parametrize(
    "damage", ["cat /dev/zero >logs/filler", "mount -o remount,ro logs"], ids=["full", "read-only"]
)
def test_a_log_folder_that_fails_gives_way_to_another(jobs, damage, when):
    command = [jobs.rollcall, "run", "--dir", "logs", "--", *jobs.command(BYSTANDER, "waits", ranks=0)]
    running = on_small_disk(jobs, "logs", damage if when == "at the start" else "true", command)
    wait_until((jobs.folder / "ready").exists)
    if when == "later":
        inside = ["nsenter", "--target", running.process.pid, "--mount", "--wd"]
        wait_until(lambda: jobs.start([*inside, "sh", "-c", "ls logs/*/*.node"]).finish().out)
        jobs.start([*inside, "sh", "-c", damage]).finish()
    result = release(jobs, running)
    assert (result.status, result.out) == alone(jobs, "waits")
    assert result.err.count("cannot write") == 1, result.err
    assert "no fault found; 1 process, 4 calls" in result.err


@needs_root
def test_a_full_node_local_disk_gets_one_message(jobs):
    command = ["env", f"LD_PRELOAD={jobs.library}", *jobs.command(BYSTANDER, "plain", ranks=0)]
    result = on_small_disk(jobs, "local", "true", command).finish()
    assert (result.status, result.out) == alone(jobs, "plain")
    assert result.err.count("rollcall:") == result.err.count("no room for a log") == 1, result.err


def test_a_library_without_its_program_gets_one_message_and_leaves_no_log(jobs):
    (jobs.folder / "lib").mkdir()
    library = shutil.copy(jobs.library, jobs.folder / "lib")
    result = jobs.start(jobs.command(BYSTANDER, "plain", ranks=0), {"LD_PRELOAD": library}).finish()
    assert (result.status, result.out) == alone(jobs, "plain")
    assert len(result.err.splitlines()) == result.err.count("cannot start") == 1, result.err


def test_a_limit_on_file_size_gets_one_message(jobs):
    command = ["prlimit", "--fsize=100000", "env", f"LD_PRELOAD={jobs.library}"]
    result = jobs.start([*command, *jobs.command(BYSTANDER, "plain", ranks=0)]).finish()
    assert (result.status, result.out) == alone(jobs, "plain")
    assert result.err.count("rollcall:") == result.err.count("ulimit -f") == 1, result.err


def test_logs_are_for_their_owner_only(jobs, local):
    running = start_waiting(jobs, umask=0)
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in local.rglob("*")}
    release(jobs, running)
    modes |= {path: stat.S_IMODE(path.stat().st_mode) for path in jobs.folder.glob("rollcall-logs/**/*")}
    assert sum(path.suffix == ".log" for path in modes) == 2
    assert {path: oct(mode) for path, mode in modes.items() if mode & 0o077} == {}


@pytest.mark.parametrize("planted", ["link", pytest.param("folder", marks=needs_root)])
def test_a_local_folder_that_someone_else_made_is_not_used(jobs, local, planted):
    # These make the folder's name the same for both runs.
    settings = {"LD_PRELOAD": str(jobs.library), "PMIX_RANK": "0", "PMIX_NAMESPACE": "known"}
    command = jobs.command(BYSTANDER, "waits", ranks=0)
    running = jobs.start(command, settings)
    wait_until((jobs.folder / "ready").exists)
    (name,) = local.iterdir()
    release(jobs, running)
    wait_until(lambda: not name.exists())
    for written in jobs.folder.glob("*.h5"):
        written.unlink()
    theirs = jobs.folder / "theirs" if planted == "link" else name
    theirs.mkdir(0o700)
    if planted == "link":
        name.symlink_to(theirs)
    else:
        os.chown(theirs, 12345, 12345)
    result = jobs.start(command, settings).finish()
    assert (result.status, result.out) == alone(jobs, "waits")
    assert "not recording" in result.err
    assert list(theirs.iterdir()) == []
    name.unlink() if planted == "link" else name.rmdir()
