"""Legal uses of HDF5 that must draw no blame, and cost no more than they have to."""

import shutil

import pytest
from hdf5_routes import connector_variables, hdf5_version, run_by

LINKS = "programs/hdf5/links.c"
MANY_OPEN = "programs/hdf5/many_open.c"
NO_QUESTIONS = "programs/hdf5/no_questions.c"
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


def hold_open(route, jobs, count, *fault):
    """With a quarter of the default memory, in which a quarter of the datasets go as far."""
    return run(route, jobs, MANY_OPEN, str(count), *fault, env={"ROLLCALL_MEMORY": "2M"})


def test_many_open_datasets_take_little_memory_and_are_still_compared(jobs):
    plain = hold_open("plain", jobs, 7500)
    for route in ("symbols", "connector"):
        result = hold_open(route, jobs, 7500, "during")
        result.assert_finding("argument-mismatch", at=(MANY_OPEN, "during"), says=["name given to H5Gcreate"])
        assert len(result.faults) == 1, result.err
        assert "A larger ROLLCALL_MEMORY" in str(result.report["findings"])
        assert int(result.out.split()[0]) - int(plain.out) < 600_000


@both_routes
def test_a_rank_with_too_many_open_datasets_is_not_blamed_and_recovers(jobs, route):
    result = hold_open(route, jobs, 7800, "afterwards")
    result.assert_finding("argument-mismatch", at=(MANY_OPEN, "afterwards"))
    assert len(result.faults) == 1, result.err
    assert "A larger ROLLCALL_MEMORY" in str(result.report["findings"])


def run_over_counting_connector(route, jobs, *arguments, **env):
    ours = connector_variables(jobs)["HDF5_PLUGIN_PATH"]
    (plugin,) = jobs.stack.program("programs/hdf5/counting_connector.c", flags=("-shared", "-fPIC"))
    shutil.copy(plugin, jobs.folder / "libcounting.so")
    env["HDF5_PLUGIN_PATH"] = f"{ours}:{jobs.folder}"
    env["HDF5_VOL_CONNECTOR"] = "rollcall counting" if route == "connector" else "counting"
    return run(route, jobs, NO_QUESTIONS, *arguments, env=env)


@pytest.mark.parametrize("route", ["symbols", "connector", "both"])
def test_an_asynchronous_connector_is_asked_nothing(jobs, route):
    result = run_over_counting_connector(route, jobs, QUEUES_WORK="1")
    result.assert_clean()
    assert result.out == "0 questions\n" * 2


@both_routes
def test_any_other_connector_is_asked(jobs, route):
    result = run_over_counting_connector(route, jobs)
    result.assert_clean()
    assert int(result.out.split()[0]) > 0


@both_routes
def test_a_fault_over_an_asynchronous_connector_is_found(jobs, route):
    result = run_over_counting_connector(route, jobs, "fault", QUEUES_WORK="1")
    result.assert_finding("argument-mismatch", at=(NO_QUESTIONS, "fault"))
