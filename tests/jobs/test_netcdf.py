"""Each rule of netCDF and PnetCDF, broken and kept from C, Fortran and Python, and told in those libraries' words."""

import re
import subprocess

import pytest
from harness import TESTS, words_of

DIFFER, MISSING, MODE = "argument-mismatch", "missing-collective", "netcdf-mode"
# What a stack must have for each program.
NEEDS = {
    "faults.c": "include/netcdf_par.h",
    "pnetcdf.c": "include/pnetcdf.h",
    "pnetcdf.f90": "include/pnetcdf.mod",
    "faults.f90": "include/netcdf.mod",
    "faults.py": "lib/python3*/site-packages/netCDF4",
}
# The program, its mistake, the finding's kind and severity, and what it says.
FAULTS = [
    ("faults.c", "length", DIFFER, "error", "nc_def_dim on x", "length 2", "length 3"),
    ("faults.c", "name", DIFFER, "error", "nc_def_var", "place", "spot"),
    ("faults.c", "value", DIFFER, "error", "pressure:units", '"hPa"', '"kPa"'),
    ("faults.c", "lone_attribute", "collective-mismatch", "error", "rank 1 called nc_put_att_text on :title"),
    ("faults.c", "growth", MODE, "warning", "nc_put_vara_double on pressure", "ranks 0-1", "NC_COLLECTIVE"),
    ("faults.c", "access", MODE, "error", "failed on rank 1,", "cannot grow"),
    ("faults.c", "skipped", "missing-collective", "error", "rank 0 called nc_put_vara_double on pressure", "of zero"),
    ("faults.c", "lone_length", "deadlock", "error", "Call nc_inq_dimlen on every rank"),
    ("faults.c", "lone_lookup", "deadlock", "error", "Call nc_get_att_text on every rank"),
    ("faults.c", "implicit_enddef", "deadlock", "error", "Call nc_enddef"),
    ("faults.c", "mixed", DIFFER, "error", "/mesh/place in out.nc in independent mode", "nc_var_par_access"),
    ("faults.c", "outside", "call-failed", "warning", "failed on rank 1,", "outside the variable"),
    ("faults.c", "overlap", "overlapping-writes", "warning", "/mesh/place in out.nc", "nc_put_var1_int"),
    ("faults.c", "unclosed", "file-open-at-finalize", "warning", "nc_create_par", "out.nc"),
    ("faults.c", "filter", "filtered-write", "error", "nc_put_var1_int on packed", "NC_COLLECTIVE"),
    ("faults.c", "define_mode", MODE, "warning", "classic.nc failed on rank 0,", "Call nc_enddef"),
    ("faults.c", "data_mode", MODE, "warning", "place:units", "nc_redef"),
    ("pnetcdf.c", "lone_open", "collective-mismatch", "error", "ncmpi_create on own.nc", "MPI_COMM_SELF"),
    ("pnetcdf.c", "type", DIFFER, "error", "ncmpi_def_var on height", "NC_INT", "NC_FLOAT"),
    ("pnetcdf.c", "value", DIFFER, "error", ":seed", "value 7", "value 8"),
    ("pnetcdf.c", "skipped", "deadlock", "error", "Every rank must call ncmpi_put_vara_int_all"),
    ("pnetcdf.c", "collective_mode", MODE, "warning", "ncmpi_put_var1_int on height", "ncmpi_begin_indep_data"),
    ("pnetcdf.c", "independent_mode", MODE, "warning", "ncmpi_get_var1_int_all", "ncmpi_end_indep_data"),
    ("pnetcdf.c", "pending", "request-not-completed", "warning", "rank 0 closed out.nc", "ncmpi_wait_all"),
    ("pnetcdf.f90", "length", DIFFER, "error", "def_dim on x", "length 8", "length 9"),
    ("faults.f90", "growth", MODE, "warning", "pressure", "nf90_var_par_access"),
    ("faults.py", "growth", MODE, "error", "pressure", "set_collective"),
    ("faults.py", "value", DIFFER, "error", ":history", "made by rank 1"),
    ("faults.py", "skipped", MISSING, "error", "rank 0 called nc_put_vara on pressure", "empty slice"),
    ("faults.py", "raised", "exception", "error", "ValueError: no data", "nc_close of out.nc"),
]


def need(stack, pattern):
    if not any(stack.bin.parent.glob(pattern)) or stack.suffix:
        pytest.skip(f"this stack has no {pattern}")


def run(jobs, program, *arguments, **more):
    need(jobs.stack, NEEDS[program])
    return jobs.run(f"programs/netcdf/{program}", *arguments, ranks=2, **more)


def case_of(fault):
    # What the first stack cannot run, or what depends on how the MPI passes a communicator.
    everywhere = not fault[0].endswith(".c") or fault[1] in ("growth", "type")
    return pytest.param(fault, id="-".join(fault[:2]), marks=[pytest.mark.every_stack] * everywhere)


@pytest.mark.parametrize("fault", [case_of(fault) for fault in FAULTS])
def test_a_fault_is_named_at_its_line_and_in_the_librarys_words(jobs, fault):
    program, mistake, kind, severity, *says = fault
    result = run(jobs, program, mistake)
    source = f"programs/netcdf/{program}"
    first = result.assert_finding(kind, severity, says=says)
    lines = (TESTS / source).read_text().splitlines()
    shown = [lines[group["site"]["line"] - 1] for group in first["groups"] if "site" in group]
    assert any(re.search(rf"(#|/\*|!) (.*, )?{mistake}\b", line) for line in shown), result.err
    assert len(result.faults) == 1, result.err
    assert not re.search(r"H5|HDF5|MPI_(File|Allreduce|Bcast|Comm_dup)", words_of(first)), result.err


@pytest.mark.every_stack
@pytest.mark.parametrize("program", NEEDS)
def test_a_legal_program_is_clean(jobs, program):
    run(jobs, program, "fixed").assert_clean()


def test_the_connector_changes_nothing_that_is_said(jobs):
    result = run(jobs, "faults.c", "value", options=["--vol"])
    result.assert_finding(DIFFER, says=["nc_put_att_text on pressure:units"])
    assert len(result.faults) == 1, result.err


# A row may have more parameters than a typed form, but the wrapper must pass on all that the form has.
ROLE_TYPES = {
    "int": "ncid varid dimid flags ndims fortran_comm",
    "int|unsigned": "setting",
    "nc_type": "xtype",
    "int*": "new_ncid new_varid new_dimid dimids",
    "char*": "name second_name attribute second_text found_name",
    "size_t|MPI_Offset": "length size_setting",
    "size_t*": "chunk_sizes",
    "MPI_Comm": "comm",
}


def test_each_row_fits_its_declarations(stack):
    need(stack, NEEDS["faults.c"])
    need(stack, NEEDS["pnetcdf.c"])

    def preprocess(source):
        command = ["gcc", "-E", "-P", "-x", "c", stack.flags[0], "-"]
        return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout

    def type_of(parameter):
        base = re.match(r"\s*(\w+)", re.sub(r"\bconst\b", "", parameter))[1]
        return base + "*" * (parameter.count("*") + parameter.count("["))

    headers = preprocess("#include <netcdf.h>\n#include <netcdf_par.h>\n") + preprocess("#include <pnetcdf.h>\n")
    declared = {
        name: list(map(type_of, words.split(","))) for name, words in re.findall(r"\b(nc\w+)\s*\(([^().]+)\)", headers)
    }
    table = preprocess(f"""#include "{TESTS.parent}/shim/format/netcdf_calls.h"
        #define FORM(type, name, tail, ...) @name##_##type##tail __VA_ARGS__;
        #define ROW(forms, name, tail, shape, traits, ...) \\
            @name##tail __VA_ARGS__; ROLLCALL_##forms(FORM, name, tail, __VA_ARGS__)
        ROLLCALL_NETCDF_CALLS(ROW)
    """)
    rows = {name: re.findall(r"\w+", roles) for name, roles in re.findall(r"@(\w+) ([^;]+);", table)}
    assert len(rows) > 1000
    assert sorted(rows.keys() - declared.keys()) == []
    allowed = {role: types.split("|") for types, roles in ROLE_TYPES.items() for role in roles.split()}
    for name, roles in rows.items():
        types = declared[name]
        assert len(types) <= len(roles) and set(roles[len(types) :]) <= {"unread"}, name
        for role, given in zip(roles, types, strict=False):
            assert given in allowed[role] if role in allowed else role == "unread" or given.endswith("*"), (name, role)
    assert [name for name in declared if re.match(r"ncmpi_m?(put|get)_var\w+_all", name) and name not in rows] == []
