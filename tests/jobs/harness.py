"""Runs real jobs under rollcall, on one machine, and makes sure that none outlives its test."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent
LIMIT_S = 90
# For a stall that only a timeout can end. It applies to start-up too, which a loaded machine makes slow.
SHORT_TIMEOUT = "5"
# Shared memory and loopback only, and ranks that yield, since there may be fewer cores than ranks.
ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "UCX_TLS": "self,sm",
    "FI_TCP_IFACE": "lo",
    "I_MPI_FABRICS": "shm",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
COMPILERS = {".c": ("mpicc", "CC", "gcc"), ".cpp": ("mpicxx", "CXX", "g++"), ".f90": ("mpif90", "FC", "gfortran")}
LIBRARIES = {
    "<hdf5.h>": ["-lhdf5"],
    "<H5Cpp.h>": ["-lhdf5_cpp", "-lhdf5"],
    "use hdf5": ["-lhdf5_fortran", "-lhdf5"],
    "<netcdf.h>": ["-lnetcdf"],
    "use netcdf": ["-lnetcdff", "-lnetcdf"],
    "<pnetcdf.h>": ["-lpnetcdf"],
    "use pnetcdf": ["-lpnetcdf"],
    "<dlfcn.h>": ["-ldl"],
}


class Stack:
    """An MPI with its HDF5 and Python: a conda prefix, `debian-openmpi` or `debian-mpich`."""

    def __init__(self, name, build_folder):
        self.build_folder = build_folder
        if name.startswith("debian-"):
            mpi = name.removeprefix("debian-")
            self.bin, self.suffix, self.open_mpi = Path("/usr/bin"), f".{mpi}", mpi == "openmpi"
            self.python = Path("/usr/bin/python3") if self.open_mpi else None
            self.flags = [f"-I/usr/include/hdf5/{mpi}", f"-L/usr/lib/x86_64-linux-gnu/hdf5/{mpi}"]
        else:
            prefix = Path(name).resolve()
            self.bin, self.suffix, self.open_mpi = prefix / "bin", "", (prefix / "bin/ompi_info").exists()
            self.python = prefix / "bin/python"
            self.flags = [f"-I{prefix}/include", f"-L{prefix}/lib"]

    def environment(self):
        own = {name: value for name, value in os.environ.items() if not name.startswith(("ROLLCALL_", "GITHUB_"))}
        for _, kind, default in COMPILERS.values():
            own[f"OMPI_{kind}"] = own[f"MPICH_{kind}"] = own.get(kind, default)
        return {**own, **ONE_MACHINE, "PATH": f"{self.bin}:{os.environ['PATH']}"}

    def launcher(self, ranks):
        """No launcher for 0 ranks."""
        options = ["--oversubscribe", "--bind-to", "none"] if self.open_mpi else []
        return [str(self.bin / f"mpiexec{self.suffix}"), *options, "-n", str(ranks)] if ranks else []

    def program(self, source, flags=("-g",)):
        """The command that runs a source file under tests/, compiled if need be."""
        source = TESTS / source
        if source.suffix == ".py":
            if self.python is None:
                pytest.skip("this stack has no Python")
            if "import h5py" in source.read_text() and not any(self.bin.parent.glob("lib/python3*/*-packages/h5py")):
                pytest.skip("this stack has no h5py")
            return [str(self.python), str(source)]
        compiler = self.bin / (COMPILERS[source.suffix.lower()][0] + self.suffix)
        if not compiler.exists():
            pytest.skip("this stack has no compilers")
        binary = self.build_folder / re.sub(r"\W", "", source.parent.name + source.name + "".join(flags)) / source.stem
        if not binary.exists():
            binary.parent.mkdir(exist_ok=True)
            text = source.read_text()
            libraries = [flag for mark, needed in LIBRARIES.items() if mark in text for flag in needed]
            command = [compiler, source, "-o", binary, *flags, "-pthread", *self.flags, *libraries]
            subprocess.run(command, env=self.environment(), cwd=binary.parent, check=True)
        return [str(binary)]


def line_of(source, mark):
    """The number of the one line that ends in a comment saying `mark`."""
    lines = (TESTS / source).read_text().splitlines()
    pattern = rf"(#|//|/\*|!) (.* )?{re.escape(mark)}( \*/)?$"
    (number,) = [number for number, text in enumerate(lines, 1) if re.search(pattern, text)]
    return number


def words_of(finding):
    details = (group.get(key, "") for group in finding["groups"] for key in ("call", "detail"))
    return " ".join([finding["summary"], finding["advice"], *details])


def sites_of(finding):
    return {(Path(group["site"]["file"]).name, group["site"]["line"]) for group in finding["groups"] if "site" in group}


@dataclass
class Result:
    status: int
    out: str
    err: str
    report: dict | None

    @property
    def faults(self):
        return [finding for finding in self.report["findings"] if finding["severity"] != "note"]

    @property
    def kinds(self):
        """Of every finding, save the note that any read may draw on a loaded machine."""
        return [finding["kind"] for finding in self.report["findings"] if finding["kind"] != "slow-reads"]

    def assert_clean(self):
        assert self.faults == [], self.err
        assert self.status == 0, self.err
        assert self.report["calls_recorded"] > 0

    def assert_finding(self, kind, severity="error", at=None, says=()):
        """The first finding is this one. `at` is (source, mark), and `says` holds regular expressions."""
        assert self.report["findings"], self.err
        first = self.report["findings"][0]
        assert (first["kind"], first["severity"]) == (kind, severity), self.err
        if at:
            assert (Path(at[0]).name, line_of(*at)) in sites_of(first), self.err
        for pattern in says:
            assert re.search(pattern, words_of(first)), self.err
        return first


class Running:
    def __init__(self, process, stem):
        self.process, self.stem = process, stem

    def text(self, suffix):
        return self.stem.with_suffix(suffix).read_text(errors="replace")

    def finish(self):
        status = self.process.wait(LIMIT_S)
        report = json.loads(self.text(".json")) if self.stem.with_suffix(".json").exists() else None
        return Result(status, self.text(".out"), self.text(".err"), report)


def wait_until(condition, limit_s=LIMIT_S):
    deadline = time.monotonic() + limit_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Jobs:
    """Starts commands in one test's folder. A variable marks every process that they lead to."""

    def __init__(self, rollcall, stack, folder):
        self.rollcall, self.stack, self.folder = rollcall, stack, folder
        self.library = rollcall.parent.parent / "lib/librollcall.so"
        self.mark = uuid.uuid4().hex
        self.started = []

    def next_stem(self):
        return self.folder / f"command{len(self.started)}"

    def start(self, command, env=None, **options):
        stem = self.next_stem()
        # Open MPI 4's launchers race to make and remove one folder that they all share.
        own = {"TEST_MARK": self.mark, "OMPI_MCA_orte_tmpdir_base": str(self.folder)}
        env = {**self.stack.environment(), **own, **(env or {})}
        with open(stem.with_suffix(".out"), "wb") as out, open(stem.with_suffix(".err"), "wb") as err:
            options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": out, "stderr": err, **options}
            self.started.append(subprocess.Popen([str(word) for word in command], env=env, **options))
        return Running(self.started[-1], stem)

    def command(self, source, *arguments, ranks=3):
        return [*self.stack.launcher(ranks), *self.stack.program(source), *arguments]

    def start_run(self, command, options=(), on_hang="abort", timeout="30", **more):
        """`rollcall run`. A proved hang ends at once; tests of unproved ones give a short timeout."""
        own = ["--json", self.next_stem().with_suffix(".json"), "--on-hang", on_hang, "--timeout", timeout, *options]
        return self.start([self.rollcall, "run", *own, "--", *command], **more)

    def run(self, source, *arguments, ranks=3, **more):
        return self.start_run(self.command(source, *arguments, ranks=ranks), **more).finish()

    def tool(self, *arguments, **more):
        """Any other rollcall command."""
        return self.start([self.rollcall, *arguments], **more).finish()

    def report(self, *arguments):
        result = self.tool("report", "--format", "json", *arguments)
        result.report = json.loads(result.out)
        result.err += result.out
        return result

    def processes(self):
        found = []
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"TEST_MARK={self.mark}".encode() in environment.read_bytes():
                    found.append(int(environment.parent.name))
        return found

    def named(self, name):
        found = []
        for pid in self.processes():
            with contextlib.suppress(OSError):
                found += [pid] if Path(f"/proc/{pid}/comm").read_text().strip() == name[:15] else []
        return found

    def clean_up(self):
        """Returns the processes that had to be killed."""
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not self.processes(), 5)
        left = self.processes()
        send(left, signal.SIGKILL)
        for process in self.started:
            process.wait()
        return left
