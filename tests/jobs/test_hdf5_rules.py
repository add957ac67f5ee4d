"""Each rule of parallel HDF5, broken in one program and kept in another."""

import pytest
from hdf5_routes import hdf5_version, run_by

DIFFER, MISSING = "argument-mismatch", "missing-collective"
UNTRUSTED = "not trust out.h5"
IN_C = {
    "group_alone": (MISSING, "rank 0 called H5Gcreate on /extra", UNTRUSTED),
    "group_name": (DIFFER, "/mesh/left", "/mesh/right"),
    "order": ("collective-mismatch", "different orders", "/first", "/second"),
    "type": (DIFFER, "/typed", "int16", "int32"),
    "shape": (DIFFER, r"\(10\)", r"\(11\)", UNTRUSTED),
    "chunks": (DIFFER, r"chunks \(2\)", r"chunks \(3\)"),
    "filters": (DIFFER, "gzip 4", "gzip 9"),
    "fill": (DIFFER, "fill value -1", "fill value -2"),
    "commit": (DIFFER, "H5Tcommit", "int16"),
    "extent": (DIFFER, "/log", r"\(20\)", r"\(30\)"),
    "async": (DIFFER, "/soon", "/later"),
    "value": (DIFFER, "/mesh@time", r"1\.5", r"2\.5"),
    "string": (DIFFER, '"sec"', '"day"'),
    "written_alone": (MISSING, "H5Awrite on /mesh@time"),
    "by_name": (MISSING, "H5Acreate on /row@n"),
    "rename": (DIFFER, "to age", "to date"),
    "attribute_deleted": (MISSING, "H5Adelete on /mesh@unit"),
    "callback": (DIFFER, "/mesh/cells@a", "/mesh/cells@b"),
    "soft": (DIFFER, "target /row", "target /mesh"),
    "hard": (MISSING, "H5Lcreate_hard on /mesh/alias"),
    "external": (DIFFER, r"a\.h5", r"b\.h5"),
    "copy": (MISSING, "H5Ocopy on /backup"),
    "move": (DIFFER, "/mesh/faces", "/mesh/zones"),
    "deleted": (MISSING, "H5Ldelete on /old"),
    "write_skipped": (MISSING, "H5Dwrite on /row", "empty selection"),
    "read_skipped": (MISSING, "H5Dread on /row"),
    "write_count": (MISSING, "rank 1 called H5Dwrite"),
    "mode": (DIFFER, "rank 1 called H5Dwrite on /row in out.h5 in independent mode"),
    "filtered": ("filtered-write", "/small", "H5FD_MPIO_COLLECTIVE"),
    "multi": (DIFFER, r"/row \+ /other"),
    "flush": (MISSING, "H5Fflush"),
    "reopen": (MISSING, "H5Freopen"),
    "mount": (MISSING, "H5Fmount"),
    "file_deleted": (MISSING, "H5Fdelete"),
    "left_open": ("objects-open", "group /mesh"),
    "metadata": ("metadata-read", "H5Dopen on /row", "H5Pset_all_coll_metadata_ops"),
    "metadata_by_call": ("metadata-read", "H5Dopen on /row"),
}
NEED_1_14 = {"async", "multi", "file_deleted"}
ON_EVERY_STACK = {"callback", "filtered"}
# For the connector these are the same callbacks as others are, or a hang that only MPI's calls can prove.
BY_SYMBOLS_ONLY = {"group_alone", "order", "shape", "chunks", "fill", "string", "written_alone", "read_skipped"}
BY_SYMBOLS_ONLY |= {"write_count", "write_skipped", "file_deleted", "skipped"}
BY_SYMBOLS_ONLY |= {"label", "long", "assigned", "required", "broadcast", "unlinked"}
BY_CALLER = [
    ("faults.py", "attribute", DIFFER, "/@step", "value 7", "value 8"),
    ("faults.py", "label", DIFFER, "/grid@host", '"node1"', '"node2"'),
    ("faults.py", "long", DIFFER, "disagree on the value", "checksum"),
    ("faults.py", "assigned", MISSING, "H5Dcreate", "/times"),
    ("faults.py", "required", DIFFER, "/run/a", "/run/b"),
    ("faults.py", "resized", DIFFER, "/grid", r"\(3, 4, 3\)", r"\(4, 4, 3\)"),
    ("faults.py", "broadcast", MISSING, "H5Dwrite on /grid", "broadcasts"),
    ("faults.py", "unlinked", MISSING, "H5Ldelete on /old"),
    ("faults.f90", "shape", DIFFER, "/field", r"\(6, 5\)", r"\(7, 5\)"),
    ("faults.f90", "attribute", DIFFER, "value 40", "value 41"),
    ("faults.f90", "skipped", MISSING, "H5Dwrite on /field"),
    ("faults.cpp", "name", DIFFER, "/part0", "/part1"),
]
both_routes = pytest.mark.parametrize("route", ["symbols", "connector"])


def run(route, jobs, program, *arguments, ranks=2):
    hdf5_version(jobs.stack)
    return run_by(route, jobs, jobs.command(f"programs/hdf5/{program}", *arguments, ranks=ranks))


def assert_only_fault(result, kind, program, mark, says, severity="error"):
    result.assert_finding(kind, severity, at=(f"programs/hdf5/{program}", mark), says=says)
    assert len(result.faults) == 1, result.err


def routes_for(name):
    return ["symbols"] if name in BY_SYMBOLS_ONLY else ["symbols", "connector"]


@pytest.mark.parametrize(
    ("name", "route"),
    [
        pytest.param(name, route, marks=[pytest.mark.every_stack] * (name in ON_EVERY_STACK))
        for name in IN_C
        for route in routes_for(name)
    ],
)
def test_a_fault_is_named_at_its_line(jobs, route, name):
    if name in NEED_1_14 and hdf5_version(jobs.stack) < (1, 14):
        pytest.skip("this HDF5 lacks the call")
    kind, *says = IN_C[name]
    # This job gets by. Only HDF5's own MPI calls prove that the read did harm, and in 1.10 they may still match.
    unproved = route == "connector" or (name == "metadata" and hdf5_version(jobs.stack) < (1, 12))
    severity = "warning" if kind == "metadata-read" and unproved else "error"
    result = run(route, jobs, "faults.c", name)
    assert_only_fault(result, kind, "faults.c", name.removesuffix("_by_call"), says, severity)


@pytest.mark.parametrize(
    ("case", "route"),
    [
        pytest.param(case, route, id=f"{case[0]}-{case[1]}-{route}")
        for case in BY_CALLER
        for route in routes_for(case[1])
    ],
)
def test_a_fault_made_through_another_library_is_named_at_the_users_line(jobs, route, case):
    program, name, kind, *says = case
    assert_only_fault(run(route, jobs, program, name), kind, program, name, says)


@pytest.mark.parametrize("route", ["connector", "both"])
@pytest.mark.parametrize(
    "program",
    [pytest.param("legal.c", marks=pytest.mark.every_stack), "faults.c", "faults.py", "faults.f90", "faults.cpp"],
)
def test_a_legal_program_is_clean(jobs, route, program):
    run(route, jobs, program, "fixed", ranks=3).assert_clean()


@pytest.mark.parametrize("route", ["symbols", "connector", "both"])
def test_a_file_left_to_mpi_finalize_is_a_warning(jobs, route):
    result = run(route, jobs, "faults.c", "never_closed")
    assert_only_fault(result, "file-open-at-finalize", "faults.c", "never_closed", ["out.h5"], "warning")


@both_routes
def test_a_file_that_hdf5_cannot_close_in_time_is_not_to_be_trusted(jobs, route):
    result = run(route, jobs, "faults.py", "late")
    assert_only_fault(result, "hdf5-before-mpi", "faults.py", "late", ["not trust late.h5", "MPI_Init"], "warning")


def test_a_destructor_that_closes_after_mpi_finalize_is_named(jobs):
    result = run("symbols", jobs, "faults.cpp", "destructor")
    result.assert_finding(
        "close-after-finalize", "warning", at=("programs/hdf5/faults.cpp", "opened"), says=["destructor", "MPI_Init"]
    )


@pytest.mark.parametrize(("way", "kind"), [("exit", "hdf5-before-mpi"), ("flush", "close-after-finalize")])
def test_the_first_rank_to_use_a_file_after_mpi_finalize_is_not_out_of_step(jobs, way, kind):
    result = run("symbols", jobs, "too_late.c", way)
    result.assert_finding(kind, "warning", says=["not trust out.h5"])
    assert len(result.faults) == 1, result.err
