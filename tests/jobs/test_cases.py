"""Faults that users have reported, each with its corrected twin (the argument `fixed`).

In cases.toml: `severity` is the least that the first finding may have; `says` must all occur in it; `apart` are
ranks that it must set apart; and unless `line` is false it must point at the line marked `culprit`. A `legal`
program has no fault, and `flags` go to the compiler.
"""

import re
import shutil
import tomllib

import pytest
from harness import SHORT_TIMEOUT, TESTS, line_of, sites_of, words_of

pytestmark = pytest.mark.every_stack
LISTED = tomllib.loads((TESTS / "cases/cases.toml").read_text())
# The long runs are in test_scale.py.
CASES = {name: case for name, case in LISTED.items() if case["set"] != "scale"}
UNPROVED = {"serial_read_stalls.py", "rank_busy_elsewhere.py", "window_locked_at_finalize.c"}


def ranks_of(case):
    return 0 if case.get("launcher") == "none" else case.get("ranks", 3)


def rank_set(text):
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return {rank for span in spans for rank in range(span[0], span[-1] + 1)}


def assert_diagnosed(result, name):
    case, first = CASES[name], result.report["findings"][0]
    assert first["severity"] in ("error", case.get("severity")), result.err
    assert first["severity"] != "error" or (result.status != 0 and len(result.faults) == 1), result.err
    for pattern in case["says"]:
        assert re.search(pattern, words_of(first), re.IGNORECASE), result.err
    if "apart" in case:
        odd = rank_set(case["apart"])
        rest = set(range(ranks_of(case))) - odd
        assert any(rank_set(group["ranks"]) in (odd, rest) for group in first["groups"]), result.err
    if case.get("line", True):
        line = line_of(f"cases/{name}", "culprit")
        assert (name, line) in sites_of(first), result.err
        assert f"{name}:{line}" in result.err


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.get("legal")])
def test_the_first_finding_names_the_cause(jobs, name):
    launcher = jobs.stack.launcher(ranks_of(CASES[name]))
    if CASES[name].get("launcher") == "foreign":
        if not (jobs.stack.open_mpi and shutil.which("mpiexec.mpich")):
            pytest.skip("needs an Open MPI stack and mpiexec.mpich")
        launcher = ["mpiexec.mpich", "-n", "3"]
    timeout = SHORT_TIMEOUT if name in UNPROVED else "30"
    assert_diagnosed(jobs.start_run([*launcher, *jobs.stack.program(f"cases/{name}")], timeout=timeout).finish(), name)


@pytest.mark.parametrize("name", CASES)
def test_the_corrected_program_is_clean(jobs, name):
    program = jobs.stack.program(f"cases/{name}", ["-g", *CASES[name].get("flags", [])])
    jobs.start_run([*jobs.stack.launcher(ranks_of(CASES[name])), *program, "fixed"]).finish().assert_clean()
