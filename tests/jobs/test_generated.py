"""Random legal call sequences draw nothing, and one injected fault is found. `--seeds N` runs more of them."""

import json

import pytest

PROGRAM = "programs/mpi/generated.py"
LEGAL = "programs/generated/legal.c"
KINDS = {
    "skip": {"missing-collective", "collective-mismatch", "argument-mismatch", "deadlock", "communicator-mismatch"},
    "call": {"collective-mismatch"},
    "count": {"argument-mismatch"},
    "root": {"argument-mismatch"},
    "operation": {"argument-mismatch"},
    "message": {"deadlock"},
}


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds")))


@pytest.mark.every_stack
def test_legal_sequences_are_clean(jobs, seed):
    # An MPI that never yields makes each step wait for the scheduler when there are more ranks than cores.
    ranks = 4 if jobs.stack.open_mpi else 2
    result = jobs.run(PROGRAM, "legal", 20 * seed, 20 * seed + 19, ranks=ranks)
    result.assert_clean()
    assert result.kinds == [], result.err


@pytest.mark.every_stack
def test_legal_programs_give_the_same_results_as_alone(jobs, seed):
    ranks = 3 + seed % 3 if jobs.stack.open_mpi else 2
    command = jobs.command(LEGAL, 20 * seed, 20 * seed + 19, ranks=ranks)
    alone = jobs.start(command).finish()
    assert (alone.status, alone.out.count("seed")) == (0, 20), alone.err
    # Naps make the watchdog call the roll, which once is enough.
    for result in (jobs.start_run([*command, "naps"]).finish(), jobs.start_run(command, ["--thorough"]).finish()):
        result.assert_clean()
        assert result.out == alone.out
        assert "rollcall: error" not in result.err
        assert "rollcall: warning" not in result.err


@pytest.mark.parametrize("fault", KINDS)
def test_an_injected_fault_is_found(jobs, fault, seed):
    result = jobs.run(PROGRAM, fault, seed, ranks=4)
    if not (jobs.folder / "injected").exists():
        result.assert_clean()
        pytest.skip("this script offers no place for that fault")
    injected, first = json.loads((jobs.folder / "injected").read_text()), result.report["findings"][0]
    # A rank that polls may give up, so a cycle through one is no proof.
    polls = any(group["state"] == "polling" for group in result.report["whereabouts"])
    accepted = {(kind, "error") for kind in KINDS[fault]} | ({("stall", "warning")} if polls else set())
    assert (first["kind"], first["severity"]) in accepted, result.err
    assert any(group.get("site", {}).get("file", "").endswith("generated.py") for group in first["groups"]), result.err
    if fault != "message":
        assert str(injected["rank"]) in [group["ranks"] for group in first["groups"]], result.err
        assert injected["call"] in result.err
