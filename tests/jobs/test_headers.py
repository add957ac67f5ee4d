"""Holds the table of calls and the ABI tables against the stack's own mpi.h."""

import re
import subprocess

import pytest
from harness import COMPILERS, TESTS

pytestmark = pytest.mark.every_stack

SHIM = TESTS.parent / "shim"
# Functions that take a communicator, file, window or request, and neither wait for another rank nor start anything
# that another could wait for.
UNRECORDED = re.compile(
    r"""MPI_( .*_(c2f|toint|keyval|errhandler|attr|get_\w+|set_name) | Errhandler_\w+ | Attr_\w+ | Pack\w* | Unpack\w*
    | Comm_(compare|group|rank|size|remote_\w+|test_inter|join) | Topo_test | Cart_(coords|get|map|rank|shift)
    | Cartdim_get | Graph(_get|_map|_neighbors\w*|dims_get) | Dist_graph_neighbors\w* | File_seek | Grequest_\w+
    | Pready\w* | Parrived | Win_(attach|detach|shared_query\w*|sync)
    | \w*(attach|detach|flush)_buffer(_c)? | Buffer_iflush )""",
    re.VERBOSE | re.IGNORECASE,
)


def compile_c(stack, source, *options):
    compiler = stack.bin / (COMPILERS[".c"][0] + stack.suffix)
    if not compiler.exists():
        pytest.skip("this stack has no mpi.h")
    command = [compiler, "source.c", *options]
    (stack.build_folder / "source.c").write_text(source)
    return subprocess.check_output(command, cwd=stack.build_folder, env=stack.environment(), text=True)


def type_of(parameter):
    words = re.sub(r"\bconst\b", "", parameter).replace("MPIO_Request", "MPI_Request")
    return re.match(r"\s*(\w+)", words)[1] + "*" * (words.count("*") + words.count("["))


@pytest.fixture(scope="module")
def prototypes(stack):
    found = re.findall(r"\bint (MPI_\w+)\s*\(([^()]*)\)", compile_c(stack, "#include <mpi.h>", "-E", "-P"))
    return {
        name: [type_of(word) for word in words.split(",") if word.strip() not in ("void", "...", "")]
        for name, words in found
    }


@pytest.fixture(scope="module")
def table(stack):
    """The name of each function that is wrapped, with its row and whether it is a large-count form."""
    source = f"""#include "{SHIM}/format/mpi_calls.h"
        #include "{SHIM}/format/hdf5_calls.h"
        #define ROW(name, ...) @MPI_##name name false;
        #define LARGE(name, ...) ROW(name) @MPI_##name##_c name true;
        #define FAMILY(first, rows) rows(ROW, LARGE)
        #define HDF5(name, ...) @name name false;
        ROLLCALL_MPI_FAMILIES(FAMILY) ROLLCALL_HDF5_CALLS(HDF5)
    """
    rows = re.findall(r"@(\w+) (\w+) (\w+);", compile_c(stack, source, "-E", "-P"))
    return {name: (row, large) for name, row, large in rows}


def compile_checks(stack, table, checks):
    source = "#include <mpi.h>\n#include <hdf5.h>\n"
    declared = set(re.findall(r"\b(\w+)\s*\(", compile_c(stack, source, "-E", "-P", *stack.flags)))
    checks = {name: check for name, check in checks.items() if name in declared}
    # HDF5 hides some functions behind macros of the same names.
    source += "".join(f"#undef {name}\n" for name in table if not name.startswith("MPI_"))
    source += f'#include "{TESTS}/declarations/declarations.h"\n'
    source += "".join(f"ROLLCALL_CHECK({name}, {row}, {large})\n" for name, (row, large) in checks.items())
    options = [
        "-std=c++20",
        "-fsyntax-only",
        "-w",
        f"-I{SHIM}",
        "-DOMPI_SKIP_MPICXX",
        "-DMPICH_SKIP_MPICXX",
        *stack.flags,
    ]
    command = [stack.bin / f"mpicxx{stack.suffix}", *options, stack.build_folder / "checks.cpp"]
    command[-1].write_text(source)
    done = subprocess.run(command, env=stack.environment(), capture_output=True, text=True, check=False)
    return len(checks), re.findall(r"error: (.*)", done.stderr)


def test_each_row_fits_its_declaration(stack, table):
    checked, errors = compile_checks(stack, table, table)
    assert checked > 250
    assert errors == []


def test_a_row_that_does_not_fit_is_refused(stack, table):
    _, errors = compile_checks(stack, table, {"MPI_Send": ("Recv", "false"), "H5Dopen2": ("H5Dread", "false")})
    assert errors == ["static assertion failed: MPI_Send", "static assertion failed: H5Dopen2"]


def test_no_call_that_involves_other_ranks_is_missing(table, prototypes):
    on_a_scope = {name for name, types in prototypes.items() if re.search("MPI_(Comm|File|Win|Request)", str(types))}
    assert sorted(name for name in on_a_scope - table.keys() if not UNRECORDED.fullmatch(name)) == []


def test_the_constants_are_those_of_the_header(jobs):
    probe = jobs.library.with_name("libabi_probe.so")

    def run(statements):
        source = f"""#include <dlfcn.h>
            #include <mpi.h>
            #include <stddef.h>
            #include <stdio.h>
            int main(int flag) {{ MPI_Initialized(&flag); {statements}
                puts("table"); ((void (*)(void))dlsym(dlopen("{probe}", RTLD_NOW), "print_abi"))(); }}"""
        compile_c(jobs.stack, source, "-w", "-o", jobs.folder / "constants", "-ldl")
        return [part.splitlines() for part in jobs.start(["./constants"]).finish().out.split("table\n")]

    names = [line.split("=")[0] for line in run("")[1]]
    header, table = run(" ".join(f'printf("{name}=%lld\\n", (long long){name});' for name in names))
    assert len(table) > 30
    assert table == header


def test_the_constants_are_those_that_mpi4py_was_built_with(jobs):
    """Intel's runtime comes without its header."""
    script = f"""if True:
        import ctypes, mpi4py
        mpi4py.rc.initialize = False
        from mpi4py import MPI
        ctypes.CDLL("{jobs.library.with_name("libabi_probe.so")}").print_abi()
        for name, value in vars(MPI).items():
            if isinstance(value, (MPI.Comm, MPI.Op, MPI.Request, MPI.Datatype)):
                print(f"MPI_{{name}}={{MPI._handleof(value)}}")
            elif type(value) is int:
                print(f"MPI_{{name}}={{value}}")"""
    if jobs.stack.python is None:
        pytest.skip("this stack has no Python")
    values = {}
    for line in jobs.start([jobs.stack.python, "-c", script]).finish().out.splitlines():
        values.setdefault(line.split("=")[0], []).append(line)
    in_both = [lines for lines in values.values() if len(lines) == 2]
    assert len(in_both) > 30
    assert [lines for lines in in_both if lines[0] != lines[1]] == []


@pytest.mark.parametrize("operations", [("SUM", "SUM"), ("SUM", "MAX")], ids=["correct", "faulty"])
def test_the_standard_abi_is_recorded(jobs, operations):
    library = jobs.stack.bin.parent / "lib/libmpi_abi.so"
    if not library.exists():
        pytest.skip("this stack has no library of the MPI 5 standard ABI")
    script = f"""if True:
        from ctypes import *
        mpi, rank = CDLL("{library}"), c_int()
        IN_PLACE, WORLD, INT, SUM, MAX = map(c_void_p, [1, 0x101, 0x209, 0x21, 0x23])
        mpi.MPI_Init(None, None)
        mpi.MPI_Comm_rank(WORLD, byref(rank))
        mpi.MPI_Allreduce(IN_PLACE, byref(c_int()), 1, INT, [{", ".join(operations)}][rank.value], WORLD)
        mpi.MPI_Finalize()"""
    result = jobs.start_run([*jobs.stack.launcher(2), jobs.stack.python, "-c", script]).finish()
    if len(set(operations)) == 1:
        result.assert_clean()
    else:
        result.assert_finding("argument-mismatch", says=["MPI_SUM", "MPI_MAX"])
