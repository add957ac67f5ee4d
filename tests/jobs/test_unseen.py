"""Libraries are known whatever their names, and a job never reads as clean while one cannot be seen."""

import shutil
from pathlib import Path

import pytest
from harness import TESTS
from test_connector import build
from test_doctor import examine, fact

DATASETS = "programs/stacks/datasets.c"


def test_libraries_with_crays_names(jobs):
    libraries = jobs.stack.bin.parent / "lib"
    if jobs.stack.suffix:
        pytest.skip("needs a conda stack")
    names = {"libmpi_nvidia.so": "libmpi.so", "libhdf5_parallel_gnu_123.so.200": "libhdf5.so"}
    # The program is linked to empty libraries of those names, which the real ones then replace.
    for name in names:
        build(jobs, ["gcc", "-shared", "-x", "c", "/dev/null", f"-Wl,-soname,{name}", "-o", name])
    options = ["-g", "-o", "cray", "-Wl,--no-as-needed", *names, "-lhdf5", f"-Wl,-rpath,{jobs.folder}"]
    build(jobs, [jobs.stack.bin / "mpicc", TESTS / DATASETS, *jobs.stack.flags, *options])
    for name, real in names.items():
        shutil.copy(libraries / real, jobs.folder / name)
    command = [*jobs.stack.launcher(2), "env", f"LD_LIBRARY_PATH={libraries}", "./cray"]

    result = examine(jobs, *command)
    assert [Path(fact(result, subject)[1]).name for subject in ("MPI", "HDF5")] == list(names), result.out
    assert "MPI calls are recorded" in result.out and "HDF5 calls are recorded" in result.out
    jobs.start_run(command).finish().assert_clean()
    result = jobs.start_run([*command, "differs"]).finish()
    result.assert_finding("argument-mismatch", at=(DATASETS, "made"))
    assert len(result.faults) == 1, result.err


def test_a_static_hdf5_draws_a_warning_and_relinking_finds_the_fault(jobs):
    if not Path("/usr/bin/h5pcc.openmpi").exists():
        pytest.skip("needs Debian's h5pcc, which links HDF5 statically")
    command = ["/usr/bin/mpiexec.openmpi", "--oversubscribe", "-n", "2", "./solver"]
    debian = {"PATH": "/usr/bin:/bin"}
    build(jobs, ["/usr/bin/h5pcc.openmpi", "-s", TESTS / DATASETS, "-o", "solver"])
    result = jobs.start_run([*command, "differs"], env=debian).finish()
    says = ["^HDF5 is linked statically into solver, so the HDF5 calls of ranks 0-1 were not", "h5pcc -shlib"]
    result.assert_finding("unseen-library", "warning", says=says)
    assert "no fault found" not in result.err
    jobs.start_run(command, ["--ignore", "unseen-library"], env=debian).finish().assert_clean()

    build(jobs, ["/usr/bin/h5pcc.openmpi", "-shlib", TESTS / DATASETS, "-o", "solver"])
    result = jobs.start_run([*command, "differs"], env=debian).finish()
    assert [finding["kind"] for finding in result.faults] == ["argument-mismatch"], result.err


def test_an_mpi_with_an_unknown_abi_runs_unharmed_and_draws_a_warning(jobs):
    calls = ["MPI_Init", "MPI_Barrier", "MPI_Finalize", "PMPI_Init", "PMPI_Comm_rank"]
    (jobs.folder / "odd.c").write_text("".join(f"int {name}() {{ return 7; }}\n" for name in calls))
    declarations = "int MPI_Init(void*, void*), MPI_Barrier(int), MPI_Finalize(void);"
    main = "int main(void) { return MPI_Init(0, 0) + MPI_Barrier(0) + MPI_Finalize() != 21; }"
    (jobs.folder / "job.c").write_text(declarations + main)
    build(jobs, ["gcc", "-shared", "-fPIC", "odd.c", "-o", "libodd.so"])
    build(jobs, ["gcc", "job.c", jobs.folder / "libodd.so", "-o", "job"])
    assert "so its calls are not recorded" in examine(jobs, "./job").out
    result = jobs.start_run(["./job"]).finish()
    result.assert_finding("unseen-library", "warning", says=["^libodd.so has an ABI that rollcall does not know"])
    assert (result.status, result.err.count("this MPI is not one that rollcall knows")) == (0, 1), result.err
