"""Programs as their makers ship them run with the same results, and draw no error."""

import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.every_stack
MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def plain_and_watched(jobs, command):
    plain = jobs.start(command).finish()
    watched = jobs.start_run(command, timeout="60").finish()
    assert (plain.status, watched.status) == (0, 0), plain.err + watched.err
    assert [finding for finding in watched.faults if finding["severity"] == "error"] == [], watched.err
    assert watched.report["calls_recorded"] > 100
    return plain.out, watched.out


def test_lammps_melt(jobs):
    if jobs.stack.suffix != ".openmpi" or not (shutil.which("lmp") and MELT.exists()):
        pytest.skip("needs Debian's LAMMPS, which is built on its Open MPI")
    outputs = plain_and_watched(jobs, [*jobs.stack.launcher(2), "lmp", "-in", MELT, "-log", "none"])
    plain, watched = (re.search(r"\n *Step .*?(?=Loop time)", text, re.DOTALL)[0] for text in outputs)
    assert plain == watched
    assert len(plain.splitlines()) > 5


@pytest.mark.parametrize("suite", ["IMB-MPI1", "IMB-NBC", "IMB-RMA"])
def test_intel_mpi_benchmarks(jobs, suite):
    program = jobs.stack.bin / suite
    if not program.exists():
        pytest.skip("needs Intel MPI's runtime")
    command = [*jobs.stack.launcher(2), program, "-msglog", "3:3", "-iter", "2", "-iter_policy", "off"]
    # Timings differ from run to run; which benchmarks ran to their end, with which sizes, does not.
    rows = r"^# Benchmarking \w+|^ +\d+ (?= +\d)|^# All processes entering MPI_Finalize"
    plain, watched = (re.findall(rows, text, re.MULTILINE) for text in plain_and_watched(jobs, command))
    assert plain == watched
    assert plain[-1].endswith("MPI_Finalize")
