"""Jobs that end well and leave a wrong file. Each faulty job makes several, so that few jobs are needed."""

import re

import pytest
from harness import line_of, sites_of, words_of
from hdf5_routes import hdf5_version, run_by

DATASETS, BYTES = "programs/files/datasets.c", "programs/files/bytes.c"
CACHED = "programs/files/cached.c"
OVERLAP, READ, LOST = "overlapping-writes", "unordered-read", "lost-write"
THOROUGH = {"ROLLCALL_THOROUGH": "1"}
IN_DATASETS = {
    "offset": (
        OVERLAP,
        "ranks 1-2 overlap in /offset in out.h5",
        "1700-1999 with diff",
        "no rank wrote elements 2700-2999",
    ),
    "grid": (
        OVERLAP,
        r"both wrote elements \[0-39, 25-29\]",
        r"no rank wrote elements \[0-39, 80-89\]",
        "other overlaps",
    ),
    "whole": (OVERLAP, "ranks 0-2 each wrote all of /whole in out.h5 with different values"),
    "series": (OVERLAP, "each wrote all of /series", "different values"),
    "points": (OVERLAP, "all wrote element 7 with different values"),
    "strided": (OVERLAP, "ranks 0,2 overlap", "elements 0-398 step 2"),
    "exchanged": (OVERLAP, "both wrote elements 80-99 with different values", "Even if a message orders them"),
    "early": (READ, "/early", "nothing to order"),
    "beyond": (LOST, "H5Dwrite failed on rank 2", "/beyond in out.h5", "extent"),
}
IN_BYTES = {
    "units": (OVERLAP, "units.bin", "bytes 100-399"),
    "pointer": (OVERLAP, "ranks 0-2 overlap in pointer.bin: all wrote bytes 0-39 with different values"),
    "columns": (OVERLAP, "ranks 0-1 overlap in columns.bin", "some of bytes 8-"),
    "cyclic": (OVERLAP, "ranks 0,2 overlap in cyclic.bin"),
    "unsynced": (READ, "no MPI_File_sync"),
    "count": (LOST, "failed on ranks 0-2", "3000000000 becomes in an int"),
    "full": (LOST, "on rank 2 and", "full.bin", "limit on its size"),
}


def assert_faults(result, source, expected):
    assert result.status == 0 and len(result.faults) == len(expected), result.err
    for mark, (kind, *says) in expected.items():
        site = (source.rpartition("/")[2], line_of(source, mark))
        found = [finding for finding in result.faults if site in sites_of(finding)]
        assert [finding["kind"] for finding in found] == [kind], (mark, result.err)
        for pattern in says:
            assert re.search(pattern, words_of(found[0])), (pattern, result.err)


def only(expected, *marks):
    return {mark: expected[mark] for mark in marks}


def run_datasets(route, jobs, *arguments, env=None, ranks=3):
    hdf5_version(jobs.stack)
    return run_by(route, jobs, jobs.command(DATASETS, *arguments, ranks=ranks), env=env)


@pytest.mark.every_stack
def test_faults_in_datasets_are_named_with_their_elements(jobs):
    assert_faults(run_datasets("symbols", jobs, "faulty", env=THOROUGH), DATASETS, IN_DATASETS)


@pytest.mark.parametrize("route", ["symbols", "connector"])
@pytest.mark.parametrize("call", ["flush", "close"])
def test_a_write_that_is_lost_on_its_way_out_of_the_cache_is_found_once(jobs, route, call):
    if hdf5_version(jobs.stack) < (1, 14):
        pytest.skip("this HDF5 crashes in MPI_Finalize after a close has failed")
    result = run_by(route, jobs, jobs.command(CACHED, call, ranks=2))
    result.assert_finding(LOST, "warning", (CACHED, call), ["on rank 1 .*full.h5", "File too large", "caches"])
    assert len(result.faults) == 1, result.err


def test_a_close_that_is_only_refused_loses_nothing(jobs):
    hdf5_version(jobs.stack)
    assert LOST not in jobs.run(CACHED, "refused", ranks=2).kinds


def test_reads_are_checked_only_when_asked_and_the_page_draws_the_regions(jobs):
    result = run_datasets("both", jobs, "faulty")
    assert_faults(result, DATASETS, {mark: case for mark, case in IN_DATASETS.items() if mark != "early"})
    pictures = re.findall(r"<figure class=regions>.*?</figure>", jobs.tool("report", "--format", "html").out, re.DOTALL)
    assert len(pictures) == 7
    counts = [[picture.count(f"<rect class={kind}") for kind in ("written", "overlap", "hole")] for picture in pictures]
    assert counts[:2] == [[3, 1, 1], [3, 2, 1]]


def test_the_connector_alone_sees_overlaps_within_a_collective_write(jobs):
    assert_faults(run_datasets("connector", jobs, "faulty"), DATASETS, only(IN_DATASETS, "offset", "grid"))


@pytest.mark.parametrize("route", [pytest.param("symbols", marks=pytest.mark.every_stack), "connector"])
def test_legal_writes_to_datasets_draw_nothing(jobs, route):
    result = run_datasets(route, jobs, "legal", env=THOROUGH)
    result.assert_clean()
    assert OVERLAP not in result.kinds and "incomplete-log" not in result.kinds, result.err


@pytest.mark.every_stack
def test_faults_in_mpi_files_are_named_with_their_bytes(jobs):
    assert_faults(jobs.run(BYTES, "faulty", env=THOROUGH), BYTES, IN_BYTES)


@pytest.mark.every_stack
def test_legal_writes_to_mpi_files_draw_nothing(jobs):
    result = jobs.run(BYTES, "legal", env=THOROUGH)
    result.assert_clean()
    assert OVERLAP not in result.kinds and "incomplete-log" not in result.kinds, result.err


def test_nested_loops_of_writes_are_kept_whole_in_the_least_memory(jobs):
    result = run_datasets("symbols", jobs, "many", "60", ranks=2, env={"ROLLCALL_MEMORY": "2"})
    says = (r"both wrote elements \[59, 0-999\]", r"no rank wrote elements \[119, 0-999\]")
    assert_faults(result, DATASETS, {"cells": (OVERLAP, *says)})
    assert "incomplete-log" not in result.kinds, result.err


def test_ranks_that_have_a_serial_file_open_at_once_are_named(jobs):
    result = run_datasets("symbols", jobs, "at_once", env={"HDF5_USE_FILE_LOCKING": "FALSE"})
    assert_faults(
        result, DATASETS, {"at once": ("shared-serial-file", "ranks 0-2 had own.h5 open for writing at once")}
    )


def test_writes_that_do_not_fit_the_log_are_said_to_be_unchecked(jobs):
    result = run_datasets("symbols", jobs, "scattered", ranks=2)
    result.assert_clean()
    assert "too irregular for the log" in result.err
