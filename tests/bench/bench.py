"""Prints what preloaded libraries add to the cheapest calls. docs/figures.md has the method."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from python_calls import MELT

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "jobs"))
from harness import Stack  # noqa: E402

CELL_WIDTH = 56
ROWS = {
    "allreduce": ("8-byte MPI_Allreduce", "1.10x"),
    "sendrecv": ("8-byte MPI_Sendrecv", "1.10x"),
    "barrier": ("MPI_Barrier", "1.15x"),
    "deep_allreduce": ("MPI_Allreduce under 12 frames", "1.15x"),
    "iallreduce": ("MPI_Iallreduce, MPI_Wait", "1.10x"),
    "halo": ("MPI_Irecv, MPI_Isend, MPI_Waitall", "1.25x"),
    "persistent": ("MPI_Startall, MPI_Waitall", "1.20x"),
    "new_tag": ("MPI_Sendrecv, a new tag each time", "1.25x"),
    "waitany": ("MPI_Waitany over 8,000 requests", "2x"),
    "threads": ("MPI_Sendrecv in two threads", "2x"),
    "mpi4py": ("Allreduce from mpi4py", "1.15x"),
    "fortran": ("Allreduce from Fortran", "1.25x"),
    "symbols": ("8-byte H5Dwrite, by symbols", "1.05x"),
    "connector": ("8-byte H5Dwrite, by the connector", "1.15x"),
    "slab": ("H5Dwrite of a moving hyperslab", "1.15x"),
    "h5py": ("h5py, creating a small dataset", "1.10x"),
    "lammps": ("LAMMPS melt, one step", "1.01x"),
    "thorough_halo": ("--thorough: Irecv, Isend, Waitall", "3x"),
    "thorough_lammps": ("--thorough: LAMMPS melt", "1.05x"),
    "start": ("Start-up and finalize", "+100 ms"),
    "memory": ("Memory and log of a rank", "+8 MiB"),
}


def cell_of(launches):
    """The median launch, and the one whose direct call was fastest. Each is a ratio, the direct time and the added."""
    chosen = statistics.median_high(launches), min(launches, key=lambda launch: launch[1])
    return "".join("{:.3f}x ({:.0f} {:+.0f} ns)".format(*launch).ljust(CELL_WIDTH // 2) for launch in chosen)


class Bench:
    def __init__(self, stack, folder, launches):
        self.stack, self.folder, self.launches = stack, folder, launches
        self.debian = Stack("debian-openmpi", folder)
        self.programs = {
            "allreduce": (stack, ["./mpi_calls"], 2),
            "threads": (stack, ["./mpi_calls", "threads"], 0),
            "mpi4py": (stack, [stack.python, HERE / "python_calls.py", "mpi4py"], 2),
            "symbols": (stack, ["./hdf5_write"], 0),
            "connector": (stack, ["./hdf5_write"], 0),
            "slab": (stack, ["./hdf5_write", "slab"], 2),
            "h5py": (stack, [stack.python, HERE / "python_calls.py", "h5py"], 0),
            "lammps": (self.debian, [self.debian.python, HERE / "python_calls.py", "lammps"], 2),
        }
        self.programs["thorough_halo"] = (stack, ["./mpi_calls", "halo"], 2)
        self.programs["thorough_lammps"] = self.programs["lammps"]
        for compiler, *words in (
            ("mpicc", HERE / "compare.c", "-shared", "-fPIC", "-olibcompare.so", "-Wl,--as-needed", "-ldl"),
            ("mpicc", "-c", HERE / "mpi_calls.c"),
            ("mpif90", "mpi_calls.o", HERE / "allreduce.f90", "./libcompare.so", "-pthread", "-ompi_calls"),
            ("mpicc", HERE / "hdf5_write.c", "./libcompare.so", "-ohdf5_write", *stack.flags, "-lhdf5"),
            ("mpicc", HERE.parent / "programs/mpi/long_run.c", "-olong_run"),
        ):
            self.run(stack, [stack.bin / (compiler + stack.suffix), "-O2", "-g", *words], 0, {})

    def run(self, stack, command, ranks, variables):
        # Each rank has a core to itself here, so it is bound to it and does not yield.
        environment = {**stack.environment(), "OMPI_MCA_mpi_yield_when_idle": "0"}
        launcher = [stack.launcher(1)[0], "--bind-to", "core", "-n", str(ranks)] if ranks else []
        settings = [f"{name}={value}" for name, value in variables.items()]
        words = ["timeout", "-k", "5", "300", *launcher, "env", *settings, *command]
        done = subprocess.run(words, env=environment, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{command[0]} failed with status {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def costs(self, program, library):
        variables = {"LD_PRELOAD": library, "LD_BIND_NOW": 1, "BENCH_TOOL": library}
        if program == "connector":
            plugins = library.parent / "rollcall"
            if not plugins.is_dir():
                return {}
            variables = {"HDF5_VOL_CONNECTOR": "rollcall", "HDF5_PLUGIN_PATH": plugins, "BENCH_TOOL": "./libcompare.so"}
        if program.endswith("lammps") and not MELT.exists():
            return {program: "needs Debian's lammps-examples"}
        prefix = "thorough_" if program.startswith("thorough_") else ""
        if prefix:
            variables["ROLLCALL_THOROUGH"] = 1
        samples = {}
        for _ in range(self.launches):
            output = self.run(*self.programs[program], variables)
            for label, direct, added in re.findall(r"cost (\w+) (\S+) (\S+)", output):
                samples.setdefault(label, []).append((1 + float(added) / float(direct), float(direct), float(added)))
        return {prefix + label: cell_of(launches) for label, launches in samples.items()}

    def added(self, library, measure, launches):
        return statistics.median(measure({"LD_PRELOAD": library}) - measure({}) for _ in range(launches))

    def seconds_to_start_and_end(self, variables):
        start = time.monotonic()
        self.run(self.stack, ["./mpi_calls", "nothing"], 2, variables)
        return time.monotonic() - start

    def peak_kibibytes(self, variables):
        return max(map(int, self.run(self.stack, ["./long_run", "memory"], 2, variables).split()))

    def column(self, library, only):
        cells = {}
        for program in self.programs:
            if program in only:
                cells.update(self.costs(program, library))
        if "start" in only:
            cells["start"] = f"{1000 * self.added(library, self.seconds_to_start_and_end, 3 * self.launches):+.0f} ms"
        if "memory" in only:
            cells["memory"] = f"{self.added(library, self.peak_kibibytes, 1) / 1024:+.1f} MiB"
        return cells


def time_large_reports(programs, folder):
    for ranks in (6554, 65536):
        run = f"{folder}/run{ranks}"
        subprocess.run([programs / "many_ranks", run, str(ranks)], check=True)
        start = time.monotonic()
        report = subprocess.Popen([programs / "rollcall", "report", run], stdout=subprocess.PIPE, text=True)
        text, usage = report.stdout.read(), os.wait4(report.pid, 0)[2]
        if f"rank {ranks // 3} called MPI_Barrier" not in text:
            sys.exit(f"the report missed the fault:\n{text}")
        size = sum(file.stat().st_size for file in Path(run).iterdir())
        figures = (
            f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB, from {size / 2**20:.0f} MiB of logs"
        )
        print(f"{f'Report on {ranks} ranks':35}{'10 s' if ranks == 65536 else '':9}{figures}")


def main():
    programs = ["allreduce", "threads", "mpi4py", "symbols", "connector", "slab", "h5py", "lammps"]
    programs += ["thorough_halo", "thorough_lammps", "start", "memory", "report"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", type=Path, help="for LD_PRELOAD, one column each; rollcall's first")
    parser.add_argument("--stack", required=True, help="a conda prefix, or debian-openmpi")
    parser.add_argument("--launches", type=int, default=5, help="how many to take the median of")
    parser.add_argument("--only", choices=programs, action="append", help="allreduce brings the rows of C and Fortran")
    options = parser.parse_args()
    for library in options.libraries:
        if not library.is_file():
            parser.error(f"no such library: {library}")
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("two ranks need two cores")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Stack(options.stack, Path(folder)), folder, options.launches)
        columns = [bench.column(library.resolve(), options.only or programs) for library in options.libraries]
    lines = [("", "target", *(f"{library.name}: median, and fastest launch" for library in options.libraries))]
    for row, words in ROWS.items():
        if any(row in cells for cells in columns):
            lines.append((*words, *(cells.get(row, "-") for cells in columns)))
    for label, target, *cells in lines:
        print(f"{label:35}{target:9}" + "".join(cell.ljust(CELL_WIDTH) for cell in cells).rstrip())
    if "report" in (options.only or programs):
        with tempfile.TemporaryDirectory() as folder:
            time_large_reports(options.libraries[0].resolve().parent.parent / "bin", folder)


if __name__ == "__main__":
    main()
