"""`rollcall explain`, and that its examples do what it says. EVERY_EXAMPLE=1 runs them all, which takes minutes."""

import os
import re
import textwrap

import pytest
from harness import SHORT_TIMEOUT, TESTS

KINDS = re.findall(r'X\(\w+, "([\w-]+)"\)', (TESTS.parent / "report/model/report.h").read_text())
PYTHON_ONLY = {"exception", "implicit-close"}
COMMANDS_ONLY = {"wrong-launcher", "ended-from-outside", "silent-ranks", "nothing-recorded", "incomplete-log"}
# Its examples only show a layout; what is slow depends on the disk.
RUNNABLE = [kind for kind in KINDS if kind not in COMMANDS_ONLY and kind != "slow-reads"]
SAMPLE = [("missing-collective", "C"), ("unallocated-open", "Python")]
EVERY = [(kind, language) for kind in RUNNABLE for language in ("C", "Python")[kind in PYTHON_ONLY :]]

C_FRAME = """
#include <hdf5.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
%s
}
"""
C_START = """MPI_Init(NULL, NULL);
int rank;
MPI_Comm_rank(MPI_COMM_WORLD, &rank);
double x = 1, y = 0;
hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), space = H5Screate_simple(1, (hsize_t[]){1}, NULL);
"""
PYTHON_START = (
    "import ctypes, gc, os, time\nfrom mpi4py import MPI\nimport h5py\nimport numpy as np\nworld = MPI.COMM_WORLD\n"
)
MAKE_INPUT = "import h5py\nwith h5py.File('in.h5', 'w') as f: f['data'] = [1.0]; f.create_dataset('empty', (1,), 'f8')"


def has_netcdf(stack):
    return not stack.suffix and (stack.bin.parent / "include/netcdf_par.h").exists()


def examples_of(jobs, kind):
    text = jobs.tool("explain", kind).out
    found = re.findall(r"^(\w+), (faulty|corrected):\n((?:    .*\n)+)", text, re.MULTILINE)
    return {(language, version): textwrap.dedent(code) for language, version, code in found}


def program(language, code):
    if language == "Python":
        code = "import netCDF4\n" * ("netCDF4." in code) + code
        return code if "import MPI" in code else PYTHON_START + code
    if re.search(r"\bfapl", code):
        code = "H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL);\n" + code
    if "MPI_Finalize" not in code:
        code += "H5Pclose(fapl);\nMPI_Finalize();"
    headers = "#include <netcdf.h>\n#include <netcdf_par.h>\n" * ("nc_" in code)
    return headers + C_FRAME % (code if "MPI_Init" in code else C_START + code)


def test_every_kind_is_listed_and_explained(jobs):
    listed = jobs.tool("explain").out
    index = (TESTS.parent / "docs/findings.md").read_text()
    pages = "".join(page.read_text() for page in (TESTS.parent / "docs/findings").glob("*.md"))
    assert sorted(re.findall(r"^## (.*)", pages, re.MULTILINE)) == sorted(KINDS)
    for kind in KINDS:
        assert re.search(rf"^{kind} +[A-Z].*\.$", listed, re.MULTILINE) and f"`{kind}`" in index, kind
        languages = ["Shell"] if kind in COMMANDS_ONLY else ["C", "Python"][kind in PYTHON_ONLY :]
        examples = examples_of(jobs, kind)
        assert list(examples) == [(language, version) for language in languages for version in ("faulty", "corrected")]
        assert len(set(examples.values())) == len(examples), kind
    assert jobs.tool("explain", "[Argument_Mismatch]").out == jobs.tool("explain", "argument-mismatch").out


def test_every_example_compiles(jobs):
    functions = []
    for kind in KINDS:
        for (language, _), code in examples_of(jobs, kind).items():
            if language == "Python":
                compile(code, kind, "exec")
            elif language == "C" and ("nc_" not in code or has_netcdf(jobs.stack)):
                functions.append(program(language, code).replace("int main", f"void example{len(functions)}"))
    source = jobs.folder / "examples.c"
    source.write_text("".join(functions))
    jobs.stack.program(source, flags=("-fsyntax-only", "-Werror=implicit-function-declaration"))


@pytest.mark.parametrize(("kind", "language"), EVERY if os.environ.get("EVERY_EXAMPLE") else SAMPLE)
def test_the_faulty_example_is_found_and_the_corrected_one_is_clean(jobs, kind, language):
    def run(version):
        code = examples_of(jobs, kind)[language, version]
        if "in.h5" in code:
            jobs.start([jobs.stack.python, "-c", MAKE_INPUT]).finish()
        source = jobs.folder / f"{kind}-{version}.{'c' if language == 'C' else 'py'}"
        source.write_text(program(language, code))
        if kind.startswith("stall"):
            return jobs.run(source, timeout=SHORT_TIMEOUT, on_hang="abort" if kind == "stall" else "report")
        return jobs.run(source)

    faulty = run("faulty")
    assert [finding["kind"] for finding in faulty.report["findings"]][:1] == [kind], faulty.err
    run("corrected").assert_clean()
