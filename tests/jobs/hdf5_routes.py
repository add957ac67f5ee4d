"""The ways in which rollcall can see a program's HDF5 calls."""

import functools
import re
from pathlib import Path

import pytest


@functools.cache
def hdf5_version(stack):
    header = Path(stack.flags[0].removeprefix("-I")) / "H5public.h"
    if not header.exists():
        pytest.skip("this stack has no HDF5")
    return tuple(int(number) for number in re.findall(r"#define H5_VERS_M..OR +(\d+)", header.read_text()))


def connector_variables(jobs, settings=""):
    folder = jobs.library.parent / "rollcall"
    if hdf5_version(jobs.stack) < (1, 14) or not folder.exists():
        pytest.skip("the connector needs HDF5 1.14")
    return {"HDF5_PLUGIN_PATH": str(folder), "HDF5_VOL_CONNECTOR": f"rollcall {settings}".strip()}


def run_by(route, jobs, command, env=None, timeout="30", settings=""):
    """The route is `symbols`, `both` (run --vol), `connector` (alone) or `plain` (without rollcall)."""
    hdf5_version(jobs.stack)
    if route == "plain":
        return jobs.start(command, env=env).finish()
    if route != "connector":
        return jobs.start_run(command, ["--vol"] * (route == "both"), env=env, timeout=timeout).finish()
    logs = jobs.next_stem().with_suffix(".logs")
    own = {"ROLLCALL_DIR": str(logs), "ROLLCALL_ON_HANG": "abort", "ROLLCALL_TIMEOUT": timeout}
    result = jobs.start(command, env={**connector_variables(jobs, settings), **own, **(env or {})}).finish()
    result.report = jobs.report(logs).report
    return result
