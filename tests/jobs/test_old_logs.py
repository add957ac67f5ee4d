"""A run of each released log format still gives its whole report. Never change the files under tests/logs."""

import shutil

import pytest
from harness import TESTS


def test_format_1(jobs):
    shutil.copytree(TESTS / "logs/format1", jobs.folder / "run")
    result = jobs.report("run")
    first = result.assert_finding("argument-mismatch", says=["read-only", "read-write"])
    assert [(group["ranks"], group["site"]["line"]) for group in first["groups"]] == [("0", 18), ("1-2", 18)]
    assert (result.report["outcome"], len(result.report["findings"])) == ("hung", 1)
    log = jobs.tool("log", "run", "--rank", "0").out
    assert [
        call for call in ("MPI_Init_thread", "H5Pset_fapl_mpio", "MPI_Comm_dup", "H5Fopen") if call not in log
    ] == []


@pytest.mark.parametrize("folder", ["format1_requests", "format2"])
def test_a_wait_still_knows_its_requests(jobs, folder):
    shutil.copytree(TESTS / "logs" / folder, jobs.folder / "run")
    says = ["waits for a message from rank 1 with tag 6", "to rank 0 with tag 5 .* still unread"]
    jobs.report("run").assert_finding("deadlock", says=says)
    log = jobs.tool("log", "run", "--rank", "1").out
    assert [call for call in ("Init", "Allreduce", "Irecv", "Isend", "Waitall") if f"MPI_{call}" not in log] == []


def test_format_2_brings_its_lines(jobs):
    shutil.copytree(TESTS / "logs/format2", jobs.folder / "run")
    assert "waits.c:10" in jobs.tool("report", "run").out
