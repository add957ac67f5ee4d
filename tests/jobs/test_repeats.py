"""A transfer that repeats an earlier one takes a short way, and must be logged as any other is."""

import re

import pytest
from hdf5_routes import hdf5_version, run_by

REPEATS = "programs/hdf5/repeats.c"
LOGGED = {"e": ["east"], "w": ["west"], "t": ["west"] * 5, "?": [], "!": ["east"]}


@pytest.mark.parametrize("route", ["symbols", "connector"])
@pytest.mark.parametrize("steps", ["e" * 1500 + "!", "eewwewew!", "eee?e??ew!", "eewtewte?ew!"], ids=len)
def test_each_write_is_logged_with_its_own_dataset_up_to_a_crash(jobs, route, steps):
    hdf5_version(jobs.stack)
    result = run_by(route, jobs, jobs.command(REPEATS, steps, ranks=1))
    result.assert_finding("rank-died", says=["inside H5Dwrite"])
    assert "inside H5Dwrite /east" in jobs.tool("report", result.report["folder"]).out
    log = jobs.tool("log", result.report["folder"], "--all").out
    assert re.findall(r"H5Dwrite /(\w+)", log) == [name for step in steps for name in LOGGED[step]]
    assert re.findall("<- .*", log) == ["<- has not returned"]
