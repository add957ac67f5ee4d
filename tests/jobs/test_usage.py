"""Help, the man page's and the manual's account of the options, completion, and the messages for bad input."""

import re
import shlex

import pytest
from harness import TESTS

COMMANDS = ["run", "attach", "status", "report", "log", "explain", "doctor"]
BAD_INPUT = {
    "reprot": "'reprot' is not a command; did you mean report?",
    "mpirun -n 2 ./a": "use `rollcall run -- COMMAND...`",
    "run": "give a command after --",
    "doctor --": "give a command after --",
    "run --timeot 5 -- touch ran": "unknown option --timeot; did you mean --timeout?",
    "run --timeout soon -- touch ran": "--timeout: 'soon' is not a time",
    "run --timeout -5 -- touch ran": "--timeout: '-5' is not between",
    "run --timeout nan -- touch ran": "--timeout: 'nan' is not between",
    "run --timeout -- touch ran": "--timeout: needs a value",
    "run --dir --quiet -- touch ran": "--dir: needs a value",
    "run --dir '' -- touch ran": "--dir: needs a value",
    "run --quiet=no -- touch ran": "--quiet: takes no value",
    "run --on-hang kill -- touch ran": "--on-hang: 'kill' is not report, abort-deadlock or abort",
    "run --fail-on note -- touch ran": "--fail-on: 'note' is not error, warning or never",
    "run --ignore leak -- touch ran": "--ignore: 'leak' is not a kind of finding",
    "run --json absent/r.json -- touch ran": "--json: cannot write absent/r.json",
    "attach": "give the PID of the job's launcher or of any rank, or --slurm JOB",
    "attach solver": "'solver' is not a process id",
    "attach 2147483647": "there is no process 2147483647",
    "attach 2147483647 --slurm 7": "give one job only",
    "attach --slurm 7.x": "--slurm: '7.x' is not a job or a step",
    "report --format pdf": "--format: 'pdf' is not text, json, html or junit",
    "report": "cannot read the folder rollcall-logs",
    "status .": "there is no run in .",
    "report a b": "unexpected argument 'b'",
    "status --interval 0": "--interval: '0' is not between",
    "log --rank -1": "--rank: '-1' is not ranks",
    "log --rank 2-1": "--rank: '2-1' is not ranks",
    "log --rank 1,": "--rank: '1,' is not ranks",
    "log --rank 99999999999": "--rank: '99999999999' is not ranks",
    "log --rank 0-2147483647": "--rank: at most 8 ranks",
    "log --job 0": "--job: '0' is not a number from 1",
    "explain deadlok": "did you mean deadlock?",
    "explain '\x1b[31m'": "'\\x1b31m' is not a kind of finding",
    "doctor -- ./absent": "cannot find ./absent",
    "doctor -- mpiexec -n 2 absent": "cannot find a program",
}
BAD_VARIABLES = {"TIMEOUT": "soon", "ON_HANG": "kill", "IGNORE": "leak", "QUIET": "maybe", "MEMORY": "1k", "VOL": "2"}


def assert_refused(jobs, result, message):
    assert (result.status, result.out) == (125, "")
    assert re.fullmatch(r"rollcall: [^\n]*\n", result.err) and message in result.err
    assert not (jobs.folder / "ran").exists()


@pytest.mark.parametrize("line", BAD_INPUT)
def test_bad_input_gets_one_message(jobs, line):
    assert_refused(jobs, jobs.tool(*shlex.split(line)), BAD_INPUT[line])


@pytest.mark.parametrize("name", BAD_VARIABLES)
def test_a_bad_variable_gets_one_message(jobs, name):
    result = jobs.tool("run", "--", "touch", "ran", env={f"ROLLCALL_{name}": BAD_VARIABLES[name]})
    assert_refused(jobs, result, f"ROLLCALL_{name}: '{BAD_VARIABLES[name]}' is not")


def test_without_run_bad_variables_are_named_once_and_the_job_goes_on(jobs):
    bad = {f"ROLLCALL_{name}": value for name, value in BAD_VARIABLES.items()}
    command = jobs.command("programs/commands/scenes.c")
    result = jobs.start(command, env={"LD_PRELOAD": str(jobs.library), **bad}).finish()
    assert result.status == 0 and "no fault found" in result.err
    assert [result.err.count(name) for name in bad] == [1] * len(bad), result.err


def test_a_misspelt_variable_is_pointed_out(jobs):
    result = jobs.tool("run", "--", "touch", "ran", env={"ROLLCALL_TIMOUT": "5", "ROLLCALL_ROOT": "/opt"})
    assert "ROLLCALL_TIMOUT has no effect; did you mean ROLLCALL_TIMEOUT?" in result.err
    assert "ROLLCALL_ROOT" not in result.err and (jobs.folder / "ran").exists()


def test_an_option_overrides_its_variable(jobs):
    show = ["--", "printenv", "ROLLCALL_TIMEOUT"]
    assert jobs.tool("run", "--timeout", "2 MIN", *show, env={"ROLLCALL_TIMEOUT": "soon"}).out == "2 MIN\n"


def test_version_and_bare_command(jobs):
    assert re.fullmatch(r"rollcall \d+\.\d+\.\d+\n", jobs.tool("--version").out)
    bare = jobs.tool()
    assert (bare.status, bare.err) == (125, jobs.tool("--help").out)
    assert all(f"\n  {command} " in bare.err for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_manual_has_its_options(jobs, command):
    result = jobs.tool(command, "--help")
    assert result.status == 0 and f"Examples:\n  rollcall {command}" in result.out
    manual = (TESTS.parent / "docs/options.md").read_text()
    section = manual.split(f"## {command}\n")[1].split("\n## ")[0]
    for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", result.out, re.MULTILINE):
        assert option == "--help" or f"`{option}" in section


def test_every_variable_that_is_read_is_documented(jobs):
    sources = [file for folder in ("shim", "report", "hdf5_vol") for file in (TESTS.parent / folder).rglob("*.[ch]*")]
    read = {name for file in sources for name in re.findall(r'\("(ROLLCALL_[A-Z_]+)"', file.read_text())}
    # These are how `run` speaks to the job.
    public = {name for name in read if not name.startswith("ROLLCALL_RUN")}
    assert "ROLLCALL_MEMORY" in public
    for text in (jobs.tool("man-page").out, (TESTS.parent / "docs/options.md").read_text()):
        assert {name for name in public if name not in text} == set()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("r", "run report"),
        ("run --on", "--on-hang"),
        ("run --on-hang ab", "abort-deadlock abort"),
        ("report --format = j", "json junit"),
        ("explain dead", "deadlock"),
        ("report roll", ""),
        ("run -- mpirun --o", ""),
    ],
)
def test_bash_completion(jobs, typed, offered):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rollcall "$1"; echo "${COMPREPLY[*]}"'
    command = ["bash", "-c", script, TESTS.parent / "report/cli/completion.bash", jobs.rollcall, *typed.split()]
    assert jobs.start(command).finish().out == offered + "\n"
