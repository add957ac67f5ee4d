"""The fixtures of the tests that run real jobs."""

from pathlib import Path

import pytest
from harness import Jobs, Stack


def pytest_addoption(parser):
    parser.addoption("--rollcall", type=Path, help="the program under test, in a build tree or an installation")
    parser.addoption("--stack", help="a conda prefix, debian-openmpi or debian-mpich")
    parser.addoption("--seeds", type=int, default=1, help="how many of each kind of generated program to run")
    parser.addoption("--hosts", type=int, default=40, help="how many hosts to simulate")


def pytest_configure(config):
    config.addinivalue_line("markers", "every_stack: depends on the MPI, HDF5 or Python, so runs on each stack")


@pytest.fixture(scope="session")
def stack(request, tmp_path_factory):
    return Stack(request.config.getoption("--stack"), tmp_path_factory.mktemp("programs"))


@pytest.fixture
def jobs(request, stack, tmp_path):
    jobs = Jobs(request.config.getoption("--rollcall").resolve(), stack, tmp_path)
    yield jobs
    assert jobs.clean_up() == [], "processes were left behind"
