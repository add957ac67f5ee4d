"""The connector changes nothing that a program can see, and `run --vol` gives it only to an HDF5 that can take it."""

from pathlib import Path

import pytest
from harness import SHORT_TIMEOUT, TESTS, line_of
from hdf5_routes import connector_variables, hdf5_version, run_by

TOUR = "programs/hdf5/tour.c"
every_route = pytest.mark.parametrize("route", ["symbols", "connector", "both"])


def serial(jobs, source, *arguments):
    hdf5_version(jobs.stack)
    return jobs.command(source, *arguments, ranks=0)


def tool(jobs, name):
    if not (jobs.stack.bin / name).exists():
        pytest.skip(f"this stack has no {name}")
    return jobs.stack.bin / name


@pytest.mark.every_stack
@every_route
def test_results_and_error_stacks_are_as_without_rollcall(jobs, route):
    plain, result = (run_by(way, jobs, serial(jobs, TOUR)) for way in ("plain", route))
    result.assert_clean()
    assert plain.out.count("error\n") == 6
    assert result.out == plain.out
    assert ("connector: rollcall" in result.err) == (route != "symbols" and hdf5_version(jobs.stack) >= (1, 14))


@pytest.mark.every_stack
@pytest.mark.parametrize(
    "settings", ["pass_through under_vol=0;under_info={}", "under_vol=1;under_info={under_vol=0;under_info={}}"]
)
def test_it_stacks_over_another_connector(jobs, settings):
    result = run_by("connector", jobs, serial(jobs, TOUR), settings=settings)
    result.assert_clean()
    below = {"HDF5_VOL_CONNECTOR": "pass_through under_vol=0;under_info={}"}
    assert result.out == run_by("plain", jobs, serial(jobs, TOUR), env=below).out
    assert result.out != run_by("plain", jobs, serial(jobs, TOUR)).out


def test_run_stacks_it_over_the_users_own_connector(jobs):
    connector_variables(jobs)
    below = {"HDF5_VOL_CONNECTOR": "pass_through under_vol=0;under_info={}"}
    result = run_by("both", jobs, serial(jobs, TOUR), env=below)
    assert "connector: rollcall" in result.err
    assert result.out == run_by("plain", jobs, serial(jobs, TOUR), env=below).out


def test_a_stacked_connector_finds_a_parallel_fault(jobs):
    command = jobs.command("programs/hdf5/faults.c", "value", ranks=2)
    result = run_by("connector", jobs, command, settings="pass_through under_vol=0;under_info={}")
    result.assert_finding("argument-mismatch", at=("programs/hdf5/faults.c", "value"))


def test_an_unknown_connector_below_is_named(jobs):
    result = jobs.start(serial(jobs, TOUR), env=connector_variables(jobs, "nowhere")).finish()
    assert "under rollcall: nowhere" in result.err


@pytest.mark.every_stack
def test_alone_it_reports_on_standard_error(jobs):
    connector_variables(jobs)
    source = "cases/dataset_name_differs.py"
    result = run_by("connector", jobs, jobs.command(source))
    result.assert_finding("argument-mismatch", at=(source, "culprit"), says=["part0", "part1"])
    assert f"dataset_name_differs.py:{line_of(source, 'culprit')}" in result.err


@pytest.mark.parametrize("route", ["symbols", "connector"])
def test_a_serial_read_that_stalls_in_a_callback_is_reported(jobs, route):
    result = run_by(route, jobs, serial(jobs, TOUR, "stall"), timeout=SHORT_TIMEOUT)
    result.assert_finding("stall", "warning", at=(TOUR, "stall"), says=["tour.h5", "/data/a"])


@pytest.mark.parametrize(("name", "added"), [("fixed", 0), ("never_closed", 2)])
def test_beside_the_preload_it_adds_only_hdf5s_own_closes(jobs, name, added):
    connector_variables(jobs)
    command = jobs.command("programs/hdf5/faults.c", name, ranks=2)
    calls = []
    for route in ("symbols", "both"):
        calls.append(run_by(route, jobs, command).report["calls_recorded"])
        # Replacing a file takes more MPI calls than creating one.
        for file in jobs.folder.glob("*.h5"):
            file.unlink()
    assert calls[1] - calls[0] == added


def debian_hdf5(name):
    """The compiler and its flags for Debian's HDF5 1.10, which has no connectors."""
    library = Path("/usr/lib/x86_64-linux-gnu/hdf5/mpich") / name
    if not library.exists():
        pytest.skip("needs Debian's HDF5 for MPICH")
    return ["/usr/bin/mpicc.mpich", TESTS / TOUR, "-I/usr/include/hdf5/mpich", library]


def build(jobs, command):
    # Debian's libraries need Debian's compiler.
    result = jobs.start(command, env={"PATH": "/usr/bin:/bin"} if "/usr/bin" in str(command[0]) else {}).finish()
    assert result.status == 0, result.err


def test_run_leaves_a_static_hdf5_alone(jobs):
    build(jobs, [*debian_hdf5("libhdf5.a"), "-o", "static", "-lsz", "-lz", "-lcurl", "-lcrypto", "-lm"])
    plain, result = (run_by(way, jobs, ["./static"]) for way in ("plain", "both"))
    assert (result.status, result.out) == (0, plain.out)
    assert [finding["kind"] for finding in result.faults] == ["nothing-recorded"]


@pytest.mark.parametrize(
    ("second", "route", "connectors"), [("renamed", "connector", 4), ("renamed", "both", 4), ("1.10", "both", 2)]
)
def test_two_copies_of_hdf5_in_one_process(jobs, second, route, connectors):
    connector_variables(jobs)
    (module,) = jobs.stack.program(TOUR, flags=("-g", "-shared", "-fPIC"))
    if second == "renamed":
        # As a wheel bundles its libraries.
        library = (jobs.stack.bin.parent / "lib/libhdf5.so").resolve()
        name = ".".join(library.name.split(".")[:3])
        other = name.replace(".so.", "-so.")
        for source, copy in ((library, other), (Path(module), "second.so")):
            (jobs.folder / copy).write_bytes(source.read_bytes().replace(name.encode(), other.encode()))
    else:
        build(jobs, [*debian_hdf5("libhdf5.so"), "-o", "second.so", "-shared", "-fPIC"])
    build(jobs, ["gcc", TESTS / "programs/hdf5/two_copies.c", "-o", "two_copies", "-ldl"])
    env = {"LD_LIBRARY_PATH": f"{jobs.folder}:{jobs.stack.bin.parent}/lib"} if second == "renamed" else None
    plain, result = (run_by(way, jobs, ["./two_copies", module, "./second.so"], env=env) for way in ("plain", route))
    result.assert_clean()
    assert result.out == plain.out
    assert result.err.count("connector: rollcall") == connectors


@every_route
def test_netcdf_gives_the_same_output_and_file(jobs, route):
    ncdump = tool(jobs, "ncdump")
    command = jobs.command("programs/netcdf/faults.c", "fixed", ranks=2)
    outputs = []
    for way in ("plain", route):
        result = run_by(way, jobs, command)
        outputs.append((result.out, run_by("plain", jobs, [ncdump, "-s", "out.nc"]).out))
    result.assert_clean()
    assert result.out.split() == ["11"]
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("route", ["symbols", "connector"])
def test_hdf5s_tools_give_the_same_output(jobs, route):
    h5dump, h5repack, ph5diff = (tool(jobs, name) for name in ("h5dump", "h5repack", "ph5diff"))
    assert run_by("plain", jobs, serial(jobs, TOUR)).status == 0
    outputs = []
    for way in ("plain", route):
        commands = [
            [h5repack, "-f", "GZIP=4", "-m", "1", "tour.h5", "packed.h5"],
            [h5dump, "-p", "packed.h5"],
            [*jobs.stack.launcher(2), ph5diff, "-v", "tour.h5", "packed.h5"],
        ]
        results = [run_by(way, jobs, command) for command in commands]
        outputs.append([result.out for result in results])
    for result in results:
        result.assert_clean()
    assert "DEFLATE" in outputs[0][1]
    assert "0 differences found" in outputs[0][2]
    assert outputs[0] == outputs[1]
