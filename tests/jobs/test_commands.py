"""`status` and `log`, and the options and exit statuses of `run` and `report`, on real jobs."""

import re
import signal
from pathlib import Path

import pytest
from harness import line_of, send, wait_until
from terminal import on_terminal

SCENES = "programs/commands/scenes.c"


def at(mark):
    return f"scenes.c:{line_of(SCENES, mark)}"


def start_at_gate(jobs, command=None):
    """Rank 1 stays outside MPI until the file `gate` exists. Returns once `status` shows that."""
    running = command or jobs.start_run(jobs.command(SCENES, "gate"), timeout="10m", on_hang="report")
    wait_until(lambda: re.search(rf"rank  1 +outside .* {at('at the gate')}", jobs.tool("status").out))
    return running


def verdicts_in(err):
    """A rank that was held at the gate for long enough draws a note, and rightly."""
    return re.findall(r"^rollcall: (?!note: .*\[slow-rank\])([^;\n]*)", err, re.MULTILINE)


def test_status_shows_a_running_job_and_leaves_it_alone(jobs):
    running = start_at_gate(jobs)
    status = jobs.tool("status")
    assert status.status == 0
    assert re.search(r"Roll call, now: 3 ranks.*longest wait", status.out)
    assert re.search(rf"ranks 0,2 +inside +MPI_Barrier +{at('first barrier')}", status.out)
    assert running.text(".err") == ""

    watching = jobs.start([jobs.rollcall, "status", "--watch", "--interval", "0.2"])
    wait_until(lambda: watching.text(".out").count("Roll call, now") >= 2)
    (jobs.folder / "gate").touch()
    result = running.finish()
    result.assert_clean()
    assert verdicts_in(result.err) == ["no fault found"]
    watched = watching.finish()
    assert watched.status == 0
    assert "no fault found" in watched.out and watched.out.endswith("The run has ended.\n")
    assert "\x1b" not in watched.out


def test_status_works_with_the_preload_alone(jobs):
    running = start_at_gate(jobs, jobs.start(jobs.command(SCENES, "gate"), env={"LD_PRELOAD": str(jobs.library)}))
    assert running.text(".err") == ""
    (jobs.folder / "gate").touch()
    assert verdicts_in(running.finish().err) == ["no fault found"]


def test_status_before_the_first_call_is_no_warning(jobs):
    running = jobs.start_run(["sh", "-c", "until [ -e gate ]; do sleep 0.05; done"])
    assert wait_until(lambda: jobs.tool("status").out) == "rollcall: no MPI or HDF5 call has been recorded yet\n"
    (jobs.folder / "gate").touch()
    running.finish()


def test_a_slow_analysis_shows_progress_on_a_terminal_only(jobs):
    running = start_at_gate(jobs)
    # A frozen watchdog is waited for. Its keeper would continue it, if the ranks were not stopped too.
    ranks, own = jobs.named("scenes"), set(jobs.named("rollcall")) - {running.process.pid}
    send(ranks, signal.SIGSTOP)
    wait_until(lambda: all(") T " in Path(f"/proc/{pid}/stat").read_text() for pid in ranks))
    send(own, signal.SIGSTOP)
    shown, piped = on_terminal(jobs, "report"), jobs.tool("report")
    send([*ranks, *own], signal.SIGCONT)
    (jobs.folder / "gate").touch()
    running.finish()
    assert re.search(r"\r\x1b\[Krollcall: collecting the logs... \d+ s\r\x1b\[K", shown)
    assert "collecting" not in piped.err + piped.out


def test_log_nests_mpi_calls_and_lines_ranks_up(jobs):
    jobs.run("cases/open_mode_differs.py")
    line = line_of("cases/open_mode_differs.py", "culprit")
    one = jobs.tool("log", "--rank", "1").out
    assert re.search(rf"\d  H5Fopen frames.h5, read-write  open_mode_differs.py:{line} \(h5py.File\)  <- has not", one)
    assert re.search(r"\d    MPI_File_open frames.h5, RDWR\n", one.split("H5Fopen")[-1])

    both = jobs.tool("log", "--rank", "0", "--rank", "2").out
    assert re.match(r" +rank 0 +\| rank 2\n", both)
    assert re.search(r"> first difference\n> H5Fopen frames.h5, read-only .*\| H5Fopen frames.h5, read-write", both)
    assert re.match(r" +rank 0 +\| ranks 1-2, as rank 1\n", jobs.tool("log").out)
    assert "no difference" in jobs.tool("log", "--rank", "1-2").out

    absent = jobs.tool("log", "--rank", "3")
    assert (absent.status, absent.err) == (125, "rollcall: there is no rank 3: the job has ranks 0-2\n")


def test_log_marks_the_extra_call_not_the_stuck_one(jobs):
    source = "cases/reduction_in_local_loop.c"
    jobs.run(source)
    marked = jobs.tool("log", "--rank", "0,1").out.split("> first difference\n")[1].splitlines()
    assert f".c:{line_of(source, 'culprit')}" in "".join(line.split("|")[0] for line in marked if line[0] == ">")


@pytest.mark.parametrize("steps", [100, 5000])
def test_log_folds_loops_and_finds_a_difference_that_has_left_the_ring(jobs, steps):
    jobs.run(SCENES, "loop", steps, ranks=2, env={"ROLLCALL_MEMORY": "2M"})
    both = jobs.tool("log", "--rank", "0,1").out
    assert re.search(r"> first difference\n> MPI_Allreduce MPI_SUM.*\| MPI_Allreduce MPI_MAX", both), both
    assert ("not kept" in both) == (steps == 5000)
    folded, whole = jobs.tool("log", "--rank", "0").out, jobs.tool("log", "--rank", "0", "--all").out
    repeats = sum(map(int, re.findall(r"the 2 calls above, (\d+) more times", folded)))
    assert len(folded.splitlines()) < 40
    assert whole.count("MPI_Bcast") == folded.count("MPI_Bcast") + repeats


def test_log_picks_the_faulty_job_of_several(jobs):
    clean, faulty = (" ".join(jobs.command(SCENES, scene, ranks=2)) for scene in ("clean", "unread"))
    jobs.start_run(["sh", "-c", f"{clean}; {faulty}"]).finish()
    chosen = jobs.tool("log", "--rank", "1").out
    assert "MPI_Send" in chosen
    other = 3 - int(re.match(r"Job (\d) of 2", chosen)[1])
    assert "MPI_Send" not in jobs.tool("log", "--rank", "1", "--job", other).out


def test_log_shows_a_forked_worker(jobs):
    worker = jobs.run("programs/commands/worker.py", ranks=0).out
    assert "own.h5" not in jobs.tool("log").out
    assert "H5Fcreate own.h5" in jobs.tool("log", "--process", worker.strip()).out


def test_a_warning_fails_only_on_request_and_can_be_ignored(jobs):
    result = jobs.run(SCENES, "unread", ranks=2, options=["--quiet"])
    assert result.status == 0 and "[unread-message]" in result.err

    def status(*options, **more):
        return jobs.tool("report", "--fail-on", "Warning", *options, **more).status

    assert status() == 66
    assert status("--fail-on", "never") == 0
    for rule in ("unread-message", "Unread_Message:scenes.c", "unread-message:commands/*.c", "stall,unread-message"):
        assert status("--ignore", rule) == 0, rule
    for rule in ("deadlock", "unread-message:other.c", "unread-message:cenes.c"):
        assert status("--ignore", rule) == 66, rule
    assert status("--ignore", "unread-message", "--ignore", "stall") == 0
    assert status("--ignore", "stall", env={"ROLLCALL_IGNORE": "unread-message"}) == 0

    assert jobs.run(SCENES, "unread", ranks=2, options=["--fail-on", "warning"]).status == 66
    ignored = jobs.run(SCENES, "unread", ranks=2, options=["-q", "--fail-on=warning", "--ignore", "unread-message"])
    assert (ignored.status, ignored.err) == (0, "")


def test_exit_statuses(jobs):
    assert jobs.run(SCENES, "ring").status == 124
    assert jobs.tool("report").status == 66
    assert jobs.run(SCENES, "loop", "60", ranks=2).status == 66
    assert jobs.run(SCENES, "fail", ranks=0).status == 3
    assert jobs.tool("run", "--", "sh", "-c", "kill -KILL $$").status == 128 + signal.SIGKILL
    (jobs.folder / "data").touch()
    assert jobs.tool("run", "--", "./data").status == 126
    assert jobs.tool("run", "--", "./absent").status == 127
    with open("/dev/full", "wb") as full:
        assert jobs.tool("report", stdout=full).status == 125


def test_the_command_keeps_its_own_options_and_dashes(jobs):
    words = ["--help", "--", "-q", "a b", ""]
    for before in (["--"], ["-q"]):
        assert jobs.tool("run", *before, "printf", "[%s]", *words).out == "[--help][--][-q][a b][]"


def test_colour_is_for_terminals(jobs):
    assert "\x1b" not in jobs.run(SCENES, "loop", "60", ranks=2).err
    for command in (["report"], ["status"], ["log"], ["explain", "deadlock"], ["doctor", "true"], ["run", "true"]):
        assert "\x1b[1" in on_terminal(jobs, *command), command
        assert not re.search(r"\x1b\[[\d;]+m", on_terminal(jobs, *command, env={"NO_COLOR": "1"})), command
        assert "\x1b" not in on_terminal(jobs, *command, env={"TERM": "dumb"}), command
        piped = jobs.tool(*command)
        assert "\x1b" not in piped.out + piped.err, command


def test_old_clean_runs_go_and_runs_with_findings_stay(jobs):
    runs = jobs.folder / "my runs é"
    faulty = Path(jobs.run(SCENES, "unread", ranks=2, options=["--dir", runs]).report["folder"])
    (runs / "notes").mkdir()
    clean = [jobs.run(SCENES, ranks=0, options=["--quiet"], env={"ROLLCALL_DIR": str(runs)}) for _ in range(7)]
    assert {result.err for result in clean} == {""}
    assert set(runs.iterdir()) == {faulty, runs / "notes", *(Path(result.report["folder"]) for result in clean[-5:])}
    assert jobs.report(runs).faults == []
    assert jobs.report(faulty).faults[0]["kind"] == "unread-message"
