"""A help desk's tickets: a slow job, tests that hang, a folder that is sent, and rollcall for every user."""

import importlib.util
import os
import re
import shutil
import time
from pathlib import Path

import pytest
from harness import TESTS, line_of, sites_of, wait_until

UNEVEN = "programs/desk/uneven.c"
UNITTEST = "programs/desk/by_unittest.py"
PYTEST = "programs/desk/by_pytest.py"
ENDS = "programs/desk/ends.py"
MISMATCH = "cases/finalize_on_error_path.c"
BYSTANDER = "programs/survival/bystander.c"
every_stack = pytest.mark.every_stack


def status_when(jobs, pattern):
    def look():
        time.sleep(0.5)
        return re.search(pattern, jobs.tool("status").out, re.DOTALL)

    return wait_until(look)


def let_finish(jobs, running):
    (jobs.folder / "go").touch()
    result = running.finish()
    result.assert_clean()
    return result


def test_a_slow_rank_is_named_with_its_line_live_and_afterwards(jobs):
    running = jobs.start_run(jobs.command(UNEVEN, "meets", ranks=2), ["--thorough"])
    status_when(jobs, r"was here while.*Waits, over .*rank  0 +MPI_Allreduce +waited for \d+%")
    result = let_finish(jobs, running)
    first = result.assert_finding("slow-rank", "note", (UNEVEN, "works"), ["^rank 1 keeps rank 0 waiting"])
    assert ("uneven.c", line_of(UNEVEN, "meets")) in sites_of(first)
    late, waiting = (max(result.report["waits"], key=lambda line: line[key]) for key in ("holding_up", "waiting"))
    assert (late["ranks"], late["site"]["line"], waiting["ranks"]) == ("1", line_of(UNEVEN, "meets"), "0")
    # One rank of two waits, so half of that share is lost.
    assert 0.15 <= late["holding_up"] <= waiting["waiting"] / 2 + 0.02 <= 0.52
    page = jobs.tool("report", "--format", "html").out
    assert re.search(r"<svg class=times.*>rank 1<.*class=failed.*>rank 0<.*</svg>", page, re.DOTALL)


def test_waits_are_followed_along_a_chain_of_messages(jobs):
    running = jobs.start_run(jobs.command(UNEVEN, "sends"))
    status_when(jobs, "rank 2 keeps ranks 0-1 waiting")
    first = let_finish(jobs, running).assert_finding("slow-rank", "note", (UNEVEN, "sends"), ["MPI_Send arrives late"])
    # Only a pause would show that line, and a healthy job is not paused unasked.
    assert ("uneven.c", line_of(UNEVEN, "works")) not in sites_of(first)


def test_a_balanced_job_draws_nothing(jobs):
    running = jobs.start_run(jobs.command(UNEVEN, "even", ranks=2))
    wait_until(lambda: list(jobs.folder.glob("rollcall-logs/*/*.node")))
    wait_until(lambda: time.sleep(1) or jobs.report().report["watched_seconds"] > 2.5)
    result = let_finish(jobs, running)
    assert result.report["findings"] == []
    assert all(line["holding_up"] == 0 for line in result.report["waits"])


@pytest.mark.parametrize(
    ("case", "mark", "says"),
    [
        pytest.param("Fails", "fails", "failed on rank 1 only: AssertionError: 1 != 0 : uneven", marks=every_stack),
        ("Skips", "skips", "was skipped on rank 1 only: no input"),
    ],
)
def test_a_unittest_case_that_one_rank_leaves_is_the_cause(jobs, case, mark, says):
    result = jobs.run(UNITTEST, case, ranks=2)
    first = result.assert_finding("test-left", at=(UNITTEST, mark), says=[f"{case}.test_cells {says}"])
    now = {group["ranks"]: group["detail"].rpartition(".")[2] for group in first["groups"][1:]}
    assert now == {"0": "test_cells", "1": "test_z_last"}, result.err
    assert len(result.faults) == 1, result.err


def test_a_failure_that_parts_nobody_is_not_blamed_for_a_later_hang(jobs):
    result = jobs.run(UNITTEST, "Deadlocks", ranks=2)
    result.assert_finding("deadlock", at=(UNITTEST, "deadlocks"))
    assert "in __main__.Deadlocks.test_cells" in result.err


@pytest.mark.parametrize(
    ("test", "says"),
    [("asserts", "failed on rank 1 only: AssertionError: assert 2 == 3"), ("marked", "was skipped .*: no device")],
)
def test_a_pytest_test_that_one_rank_leaves_is_the_cause(jobs, test, says):
    # The stack's Python borrows our own pytest, which has no compiled part.
    borrowed = jobs.folder / "borrowed"
    borrowed.mkdir()
    for name in ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"):
        if spec := importlib.util.find_spec(name):
            path = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
            (borrowed / path.name).symlink_to(path)
    python, source = jobs.stack.program(PYTEST)
    options = ["-p", "no:cacheprovider", "--noconftest", "--quiet", "-k", f"harmlessly or test_{test} or test_last"]
    command = [*jobs.stack.launcher(2), python, "-m", "pytest", *options, source]
    result = jobs.start_run(command, env={"PYTHONPATH": str(borrowed)}).finish()
    result.assert_finding("test-left", at=(PYTEST, test), says=[f"::test_{test} {says}", "now in .*by_pytest.py::"])


@pytest.mark.parametrize("way", [pytest.param("exits", marks=every_stack), "raises-exit", "exits-through-finally"])
def test_a_bare_exit_gets_its_line(jobs, way):
    jobs.run(ENDS, way, ranks=2).assert_finding("exception", at=(ENDS, way), says=["^rank 1 called sys.exit"])


def test_the_exit_that_ends_every_run_of_a_script_is_shown_but_not_blamed(jobs):
    result = jobs.run(ENDS, "returns", ranks=2)
    assert "exception" not in result.kinds
    assert ("ends.py", line_of(ENDS, "ends")) in sites_of(result.faults[0]), result.err
    jobs.run(ENDS, "stays", ranks=2).assert_clean()


@pytest.mark.parametrize("way", ["exits", "raises"])
def test_the_collectives_of_a_library_that_cleans_up_do_not_hide_why_a_rank_left(jobs, way):
    jobs.run(ENDS, way, "cleans-up", ranks=2).assert_finding("exception", at=(ENDS, way), says=["^rank 1 "])


@pytest.mark.parametrize("then", ["ends", "cleans-up"])
def test_an_exception_on_every_rank_does_not_read_as_clean(jobs, then):
    result = jobs.run(ENDS, "all-raise", then, ranks=2)
    result.assert_finding("exception", "warning", (ENDS, "all-raise"), ["^every rank .*ValueError: bad mesh"])
    assert "no fault found" not in result.err


def readings(jobs, folder):
    commands = (["report"], ["report", "--format=json"], ["report", "--format=html"], ["log", "--rank=0-1", "--all"])
    return [jobs.tool(*command, folder).out.replace(str(folder), "") for command in commands]


@pytest.mark.parametrize(("original", "way", "mark"), [(MISMATCH, "", "culprit"), (ENDS, "exits", "exits")])
def test_a_folder_stands_alone_and_a_changed_program_gives_no_wrong_line(jobs, original, way, mark):
    source = Path(shutil.copy(TESTS / original, jobs.folder))
    program = jobs.stack.program(source, flags=("-g", "-DCOPY"))
    jobs.start_run([*jobs.stack.launcher(3), *program, way]).finish()
    (folder,) = jobs.folder.glob("rollcall-logs/*")
    before = readings(jobs, folder)
    line = line_of(original, mark)
    assert f"{source.name}:{line}" in before[0] and re.search(r"\d \| ", before[0]) and "<pre>" in before[2]

    source.write_text("\n" + source.read_text())
    os.utime(source, (time.time() + 10,) * 2)
    if source.suffix == ".c":
        Path(program[0]).unlink()
        jobs.stack.program(source, flags=("-g", "-DCOPY"))
    sent = Path(shutil.move(folder, jobs.folder / "sent"))
    assert readings(jobs, sent) == before

    for kept in sent.glob("*.lines"):
        kept.unlink()
    without = jobs.tool("report", sent).out
    assert not re.search(r"\d \| |\.c:\d", without) and "rollcall: error" in without, without


def test_preloaded_for_everyone_it_leaves_only_the_logs_of_faults(jobs):
    (jobs.folder / "local").mkdir()
    site = {"LD_PRELOAD": str(jobs.library), "ROLLCALL_ONLY_FAULTS": "1", "ROLLCALL_ON_HANG": "abort-deadlock"}
    site |= {"HOME": str(jobs.folder), "ROLLCALL_DIR": "~/logs", "ROLLCALL_LOCAL_DIR": "~/local"}
    plain = jobs.start(["sh", "-c", "ls | sort >/dev/null; exec cat /proc/self/maps"], site).finish()
    assert (plain.err, "librollcall.so" in plain.out, jobs.processes()) == ("", True, [])
    assert not (jobs.folder / "logs").exists()

    healthy = jobs.start(jobs.command(BYSTANDER, "plain", "mpi", ranks=2), site).finish()
    assert (healthy.status, healthy.out, healthy.err) == (0, "sum 3\n", "")
    assert jobs.tool("run", "--", *jobs.command(BYSTANDER, "plain", "mpi", ranks=2), env=site).err == ""
    wait_until(lambda: not jobs.processes())
    assert [*(jobs.folder / "logs").iterdir(), *(jobs.folder / "local").iterdir()] == []

    assert "rollcall: error" in jobs.start(jobs.command(MISMATCH), site).finish().err
    assert jobs.tool("report", "~/logs", env={"HOME": str(jobs.folder)}).status == 66
