"""Legal uses of HDF5 that must draw no blame, and cost no more than they have to."""

import pytest
from hdf5_routes import hdf5_version, run_by

LINKS = "programs/hdf5/links.c"
both_routes = pytest.mark.parametrize("route", ["symbols", "connector"])


def run(route, jobs, source, *arguments, **more):
    hdf5_version(jobs.stack)
    return run_by(route, jobs, jobs.command(source, *arguments, ranks=2), **more)


@both_routes
@pytest.mark.parametrize("way", ["list", "callback", "self", "mount", "collective"])
def test_work_in_a_file_that_is_reached_from_a_parallel_one_is_not_compared(jobs, route, way):
    result = run(route, jobs, LINKS, way)
    result.assert_clean()
    assert "HDF5-DIAG" not in result.err


@both_routes
@pytest.mark.parametrize("fault", ["by_name", "in_group"])
def test_a_fault_beside_external_links_is_found(jobs, route, fault):
    run(route, jobs, LINKS, "list", fault).assert_finding("argument-mismatch", at=(LINKS, fault))
