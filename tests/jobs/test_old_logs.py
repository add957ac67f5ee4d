"""A run of each released log format still gives its whole report. Never change the files under tests/logs."""

import shutil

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
