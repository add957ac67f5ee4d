"""The environments that `scripts/test --rare-stacks` makes beside the others."""

import pytest
from harness import Stack


class RareStack(Stack):
    def environment(self):
        # MPICH 5's compiler wrappers leave no path to its libraries in a program.
        return {**super().environment(), "LD_LIBRARY_PATH": str(self.bin.parent / "lib")}


class StandardAbi(RareStack):
    """Programs are built for the MPI 5 standard ABI, and started by the usual launcher."""

    def __init__(self, name, build_folder):
        super().__init__(name, build_folder)
        self.suffix = "_abi"

    def launcher(self, ranks):
        return [str(self.bin / "mpiexec"), "-n", str(ranks)]


def environment(jobs, name):
    prefix = jobs.stack.bin.parent.parent / name
    if not (prefix / ".packages").exists():
        pytest.skip(f"needs the environment {name}, which scripts/test --rare-stacks makes")
    return prefix


def switch_to(jobs, name, kind=RareStack):
    """From now on, `jobs` runs on that environment."""
    prefix = environment(jobs, name)
    build_folder = jobs.stack.build_folder / f"{name}-{kind.__name__}"
    build_folder.mkdir(exist_ok=True)
    jobs.stack = kind(str(prefix), build_folder)
