"""The tarball, the .deb and the CMake package: each is made from the build tree, and diagnoses a hang elsewhere."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import TESTS

SCENES = "programs/commands/scenes.c"


@pytest.fixture
def build(jobs):
    folder = jobs.rollcall.parent.parent
    if not (folder / "CPackConfig.cmake").exists():
        pytest.skip("needs a build tree")
    return folder


def cmake_program(build, name):
    return Path(re.search(r"CMAKE_COMMAND:INTERNAL=(.*)", (build / "CMakeCache.txt").read_text())[1]).with_name(name)


def succeed(jobs, *command, **more):
    result = jobs.start(command, **more).finish()
    assert result.status == 0, result.out + result.err
    return result


def package(jobs, build, generator, pattern):
    succeed(jobs, cmake_program(build, "cpack"), "--config", build / "CPackConfig.cmake", "-G", generator, "-B", "out")
    (file,) = (jobs.folder / "out").glob(pattern)
    return file


def assert_diagnoses_a_hang(jobs, build, prefix):
    jobs.rollcall = prefix / "bin/rollcall"
    result = jobs.run(SCENES, "ring")
    assert result.status == 124
    result.assert_finding("deadlock", at=(SCENES, "receive"))
    loaded = jobs.tool("run", "--", "cat", "/proc/self/maps").out
    assert str(prefix / "lib/librollcall.so") in loaded and str(build) not in loaded


def test_the_tarball_works_after_a_move_to_a_path_with_spaces(jobs, build):
    with tarfile.open(package(jobs, build, "TGZ", "*.tar.gz")) as archive:
        archive.extractall(jobs.folder / "unpacked")
    (unpacked,) = (jobs.folder / "unpacked").iterdir()
    prefix = unpacked.rename(jobs.folder / "my tools é")
    assert_diagnoses_a_hang(jobs, build, prefix)

    lines = jobs.tool("doctor", "--", *jobs.command(SCENES)).out.split("lines:\n")[1]
    assert "no fault found" in succeed(jobs, "bash", "-ec", lines).err
    if "ROLLCALL_BUNDLE_LIBRARIES:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        outside = [line for line in succeed(jobs, "ldd", jobs.rollcall).out.splitlines() if str(prefix) not in line]
        assert all(re.search(r"vdso|ld-linux|lib(c|m|dl|pthread|rt)\.so", line) for line in outside), outside


def test_the_deb_works_and_holds_the_man_page(jobs, build):
    if not (shutil.which("dpkg-deb") and shutil.which("man")):
        pytest.skip("needs dpkg-deb and man")
    deb = package(jobs, build, "DEB", "*.deb")
    assert "libc6" in succeed(jobs, "dpkg-deb", "--field", deb, "Depends").out
    succeed(jobs, "dpkg-deb", "--extract", deb, "root")
    prefix = jobs.folder / "root/usr"
    assert_diagnoses_a_hang(jobs, build, prefix)

    page = succeed(jobs, "man", "--warnings", "-M", prefix / "share/man", "rollcall")
    assert page.err == "" and "--on-hang A" in page.out and "EXIT STATUS" in page.out
    for file in ("bash-completion/completions/rollcall", "zsh/site-functions/_rollcall", "doc/rollcall/docs/ci.md"):
        assert (prefix / "share" / file).is_file()


def test_rollcall_add_test_checks_a_project(jobs, build):
    cmake, prefix = cmake_program(build, "cmake"), jobs.folder / "a prefix"
    succeed(jobs, cmake, "--install", build, "--prefix", prefix)
    settings = {
        "CMAKE_PREFIX_PATH": prefix,
        "CMAKE_C_COMPILER": jobs.stack.bin / f"mpicc{jobs.stack.suffix}",
        "CMAKE_BUILD_TYPE": "Debug",
        "LAUNCHER": ";".join(jobs.stack.launcher(2)),
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    succeed(jobs, cmake, "-S", TESTS / "programs/cmake_project", "-B", "user", *options)
    succeed(jobs, cmake, "--build", "user")
    out = jobs.start([cmake_program(build, "ctest"), "--test-dir", "user", "--output-on-failure"]).finish().out
    outcomes = dict(re.findall(r"Test #\d+: (\w+) \W+(Passed|Failed)", out))
    assert len(outcomes) == 6, out
    assert [name for name, outcome in outcomes.items() if outcome == "Failed"] == ["deadlock", "stall", "strict"], out
    assert all(f"[{kind}]" in out for kind in ("deadlock", "stall", "unread-message"))
    assert jobs.report("user/rollcall-logs/deadlock").faults[0]["kind"] == "deadlock"


def test_the_conda_recipe_has_the_programs_version(jobs):
    version = subprocess.check_output([jobs.rollcall, "--version"], text=True).split()[1]
    assert f"  version: {version}\n" in (TESTS.parent / "scripts/conda/recipe.yaml").read_text()
