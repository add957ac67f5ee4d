"""`rollcall doctor`, on real programs and launchers."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

SCENES = "programs/commands/scenes.c"


def examine(jobs, *command, **more):
    """The result, with its paragraphs unwrapped."""
    result = jobs.tool("doctor", "--", *command, **more)
    result.out = re.sub(r"\n {12}", " ", result.out)
    return result


def fact(result, subject):
    """What it is, and its path."""
    return re.search(rf"^{subject} +(.*?)  +(/.*)$", result.out, re.MULTILINE).groups()


@pytest.mark.every_stack
def test_python_libraries_are_those_that_the_job_loads(jobs):
    if jobs.stack.python is None:
        pytest.skip("this stack has no Python")
    (jobs.folder / "helper.py").write_text("open('ran', 'w')\nfrom mpi4py import MPI\n")
    (jobs.folder / "job.py").write_text("import helper\nprint(open('/proc/self/maps').read())\n")
    command = [*jobs.stack.launcher(1), "env", "A=1", jobs.stack.python, "-u", "job.py"]
    result = examine(jobs, *command)
    assert result.status == 0, result.out
    assert not (jobs.folder / "ran").exists()
    assert "The launcher and the MPI library match" in result.out and "\nHDF5 " not in result.out
    assert "Python's files and lines are reported" in result.out
    name, library = fact(result, "MPI")
    assert re.fullmatch(r"Open MPI [\d.]+" if jobs.stack.open_mpi else r"(MPICH|Intel MPI) [\d.]+", name)
    assert library in jobs.start(command).finish().out
    assert f"Python {fact(result, 'Python')[0]}\n" == jobs.start([jobs.stack.python, "-V"]).finish().out


@pytest.mark.every_stack
def test_a_compiled_program_is_found_behind_options_and_wrappers(jobs):
    (program,) = jobs.stack.program("cases/attribute_on_one_rank.c")
    result = examine(jobs, "timeout", "60", *jobs.stack.launcher(2), "nice", "-n", "5", program, "python")
    assert result.status == 0, result.out
    assert fact(result, "Program") == ("dynamic", program)
    version = re.fullmatch(r"(\d+)\.(\d+)\.\d+, parallel", fact(result, "HDF5")[0])
    assert ("cannot load the VOL connector" in result.out) == ((int(version[1]), int(version[2])) < (1, 14))
    for verdict in ("MPI calls are recorded", "HDF5 calls are recorded", "Source files and lines are reported"):
        assert f"ok          {verdict}" in result.out
    assert not list(jobs.folder.glob("*.h5")) and not (jobs.folder / "rollcall-logs").exists()


def test_a_script_with_its_own_interpreter_line(jobs):
    script = jobs.folder / "train"
    script.write_text(f"#!{jobs.stack.python}\nimport h5py\n")
    script.chmod(0o755)
    assert fact(examine(jobs, "./train"), "HDF5")[0].endswith("parallel")
    assert "cannot read the script" in examine(jobs, jobs.stack.python, "absent.py").out
    script.write_text("#!/bin/sh\ntouch ran\n")
    assert "train runs a script" in examine(jobs, "env", "-v", "./train", "true").out
    assert not (jobs.folder / "ran").exists()


def test_each_program_of_a_command_is_examined(jobs):
    (bare,) = jobs.stack.program(SCENES, flags=("-g0",))
    result = examine(jobs, *jobs.stack.launcher(1), jobs.stack.python, "-c", "import mpi4py", ":", "-n", "1", bare)
    assert fact(result, "Python") and "no debug information in scenes" in result.out


def test_an_option_value_that_names_a_program_is_passed_over(jobs):
    if not shutil.which("srun"):
        pytest.skip("needs srun")
    result = examine(jobs, "srun", "-J", "test", "-p", "true", "--exclusive", *jobs.stack.program(SCENES))
    assert fact(result, "Program")[1].endswith("/scenes") and "--mpi=" in result.out
    heterogeneous = examine(jobs, "srun", "--nodes=1", ":", "--nodes=2", *jobs.stack.program(SCENES))
    assert fact(heterogeneous, "Program") == fact(result, "Program")


def test_a_launcher_from_another_mpi_is_a_problem(jobs):
    foreign = "mpiexec.mpich" if jobs.stack.open_mpi else "mpiexec.openmpi"
    if not shutil.which(foreign):
        pytest.skip(f"needs {foreign}")
    result = examine(jobs, foreign, "-n", "2", *jobs.stack.program(SCENES))
    assert result.status == 66
    assert re.search(r"problem +The launcher is from .* and the library from .* rank 0 of 1", result.out)


def test_static_linking_is_pointed_out(jobs):
    source = jobs.folder / "plain.c"
    source.write_text('#include <stdio.h>\nint main(void) { return !fopen("ran", "w"); }\n')
    if subprocess.run(["/usr/bin/gcc", "-static", source, "-o", jobs.folder / "plain"]).returncode != 0:
        pytest.skip("needs a static C library")
    result = examine(jobs, "./plain")
    assert result.status == 66 and "plain is linked statically" in result.out
    assert not (jobs.folder / "ran").exists()


def test_a_static_hdf5_is_pointed_out_even_when_stripped(jobs):
    if not Path("/usr/bin/h5pcc.openmpi").exists():
        pytest.skip("needs Debian's h5pcc, which links HDF5 statically")
    source = jobs.folder / "reader.c"
    source.write_text("#include <hdf5.h>\nint main(void) { return H5open(); }\n")
    assert jobs.start(["env", "PATH=/usr/bin", "h5pcc.openmpi", "-s", source, "-o", "reader"]).finish().status == 0
    result = examine(jobs, "./reader")
    assert fact(result, "HDF5")[0].endswith("linked statically")
    assert "only the MPI calls that it makes" in result.out


def test_a_program_without_mpi_or_with_a_missing_library_is_a_problem(jobs):
    result = examine(jobs, "true")
    assert result.status == 66 and "nothing will be recorded" in result.out
    broken = jobs.folder / "broken"
    broken.write_bytes(Path(jobs.stack.program(SCENES)[0]).read_bytes().replace(b"libmpi", b"libabc"))
    broken.chmod(0o755)
    result = examine(jobs, broken)
    assert result.status == 66 and "the loader cannot find libabc" in result.out


def test_the_lines_for_a_batch_script_diagnose_a_hang(jobs):
    logs = "it's $HOME; `logs` é"
    command = jobs.command(SCENES, "ring", "a b'c\n$d")
    lines = examine(jobs, *command, env={"ROLLCALL_DIR": logs, "ROLLCALL_ON_HANG": "abort"}).out.split("lines:\n")[1]
    assert "[deadlock]" in jobs.start(["bash", "-ec", lines]).finish().err
    assert jobs.report(logs).faults[0]["kind"] == "deadlock"
