"""Faults behind wrappers and libraries: the line where the ranks parted, and the paths that lead to it."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import TESTS, line_of, sites_of

SHAPES = "programs/paths/shapes.c"
STORIES = "programs/paths/stories.c"
HALOS = "programs/paths/halos.c"
COUNTS = "programs/paths/counts.c"
LAYOUT = "programs/paths/layout.py"
DRIVER = "programs/paths/driver.py"
SWEPT = ["cases/sweep_classes.cpp", "cases/sweep_modules.F90", "programs/paths/fields.py", "programs/paths/objects.py"]
OPTIMISED = ("-g", "-O2", "-fomit-frame-pointer", "-ffree-line-length-none", "-w")


def run(jobs, source, argument, **more):
    flags = [flag for flag in OPTIMISED if source.endswith(".F90") or "free-line" not in flag]
    return jobs.start_run([*jobs.stack.launcher(3), *jobs.stack.program(source, flags), argument], **more).finish()


def lines_of(path):
    return [(Path(frame["file"]).name, frame["line"]) for frame in path if "line" in frame]


def swept_faults(source):
    """In these programs rank 2 once skips a line, or rank 0 once runs one alone."""
    for number, text in enumerate((TESTS / source).read_text().splitlines(), 1):
        if found := re.match(r"\s*if \(?(usually|stray)\(", text):
            yield source, number, ("2", "0-1") if found[1] == "usually" else ("0", "1-2")


@pytest.mark.parametrize(("source", "line", "apart"), [fault for source in SWEPT for fault in swept_faults(source)])
def test_one_fault_at_a_time_is_found_at_its_line(jobs, source, line, apart):
    result = run(jobs, source, line)
    (first,) = result.faults
    assert (first["severity"], first["site"]["line"]) == ("error", line), result.err
    sides = {group["ranks"] for group in first["groups"]}
    # After many turns, only the ranks that deal with each other are compared.
    assert apart[0] in sides if source.endswith(".py") else sides == set(apart), result.err


@pytest.mark.parametrize("source", SWEPT)
def test_without_a_fault_the_swept_program_is_clean(jobs, source):
    run(jobs, source, 0).assert_clean()


def test_a_loop_that_one_rank_leaves_early_is_blamed_and_not_the_call_after_it(jobs):
    run(jobs, COUNTS, "clock").assert_finding("missing-collective", at=(COUNTS, "clock"), says=["rank 2 did not"])


def test_a_send_that_is_left_out_is_not_taken_for_a_wrong_tag(jobs):
    result = run(jobs, COUNTS, "send")
    result.assert_finding("deadlock", at=(COUNTS, "send"), says=["Rank 0 sent 5 messages"])
    assert "lies unread" not in result.err


def test_the_message_too_many_need_not_be_the_one_that_is_left_over(jobs):
    first = run(jobs, COUNTS, "more").assert_finding("unread-message", "warning", says=["1 message too many"])
    assert first["site"]["line"] == line_of(COUNTS, "more")


@pytest.mark.parametrize("shape", ["recursion", "alloca", "tail", "coroutine"])
def test_awkward_stacks_give_the_right_line(jobs, shape):
    run(jobs, SHAPES, shape).assert_finding("missing-collective", at=(SHAPES, shape), says=["^rank 0 "])


def test_stacks_that_differ_in_depth_draw_nothing(jobs):
    result = run(jobs, SHAPES, "uneven!")
    result.assert_clean()
    assert result.kinds == []


def test_a_full_table_of_paths_says_so_and_still_gives_the_line(jobs):
    result = run(jobs, SHAPES, "full")
    result.assert_finding("missing-collective", at=(SHAPES, "recursion"))
    assert "more call paths than the log holds" in result.err


def test_every_format_has_the_path(jobs):
    first = run(jobs, STORIES, "count").assert_finding("argument-mismatch")
    wanted = [("stories.c", line_of(STORIES, "caller")), ("stories.c", line_of(STORIES, "count"))]
    wanted.append(("team.h", line_of("programs/paths/team.h", "shared")))
    assert lines_of(first["path"]) == lines_of(first["groups"][0]["path"]) == wanted
    assert [frame["function"] for frame in first["path"]] == ["main", "share_wrong_count", "team_share"]
    places = [f"{name}:{line}" for name, line in reversed(wanted)]
    assert " < ".join(places) in jobs.tool("log", "--rank", "0").out
    assert f"called from {places[1]} < {places[2]}" in jobs.tool("report").out
    page = jobs.tool("report", "--format", "html").out
    assert [place for place in places if place not in page] == []


def test_a_header_can_be_named_as_a_library(jobs):
    result = run(jobs, STORIES, "count", env={"ROLLCALL_LIBRARIES": "paths/team.h"})
    first = result.assert_finding("argument-mismatch", at=(STORIES, "count"))
    assert first["site"]["called"] == "team_share"


def test_a_shift_that_ends_without_a_hang_is_reported(jobs):
    result = run(jobs, STORIES, "extra")
    result.assert_finding(
        "missing-collective", at=(STORIES, "extra"), says=["collective 5 of 11", "6 paired the wrong"]
    )


@pytest.mark.parametrize(("story", "consequence"), [("skipped", "rank-died"), ("truncates", "call-failed")])
def test_what_follows_from_a_divergence_comes_after_it(jobs, story, consequence):
    result = run(jobs, STORIES, story)
    result.assert_finding("missing-collective", at=(STORIES, story))
    assert len(result.faults) == 1, result.err
    assert consequence in result.kinds[1:], result.err


@pytest.mark.parametrize(
    ("story", "kind"),
    [("unsent", "deadlock"), ("once", "deadlock"), ("master", "collective-mismatch"), ("crossed", "deadlock")],
)
def test_paths_that_part_legally_are_not_blamed(jobs, story, kind):
    first = run(jobs, STORIES, story).assert_finding(kind)
    assert first["site"]["line"] == line_of(STORIES, "unsent" if story == "once" else story)


@pytest.mark.parametrize(
    ("way", "kind"), [("dataset", "missing-collective"), ("group", "missing-collective"), ("too-soon", "exception")]
)
def test_a_failed_open_is_the_cause_only_if_it_comes_before_the_creation(jobs, way, kind):
    result = jobs.run(LAYOUT, way)
    result.assert_finding(kind, at=(LAYOUT, way))
    assert len(result.faults) == 1, result.err


@pytest.mark.parametrize("fault", ["small", "late", "stray", "large"])
def test_a_message_that_does_not_fit_comes_after_the_exchange_that_was_left_out(jobs, fault):
    result = run(jobs, HALOS, fault)
    assert result.assert_finding("missing-exchange")["site"]["line"] == line_of(HALOS, fault), result.err
    assert len(result.faults) == 1, result.err
    assert result.kinds[1] == "message-truncated", result.err


@pytest.mark.parametrize("fault", ["types", "persistent"])
def test_an_exchange_left_out_after_many_turns_is_found_behind_the_deadlock(jobs, fault):
    result = run(jobs, HALOS, fault)
    assert result.assert_finding("deadlock")["site"]["line"] == line_of(HALOS, fault), result.err
    assert len(result.faults) == 1, result.err


@pytest.mark.parametrize("fault", ["first", "count"])
def test_a_truncation_with_no_sign_of_a_slip_shows_both_callers(jobs, fault):
    run(jobs, HALOS, fault).assert_finding("message-truncated", at=(HALOS, fault), says=["from different lines"])


def test_halos_of_unlike_sizes_and_types_are_clean(jobs):
    run(jobs, HALOS, "none").assert_clean()


def test_ranks_that_swap_roles_have_not_slipped(jobs):
    first = run(jobs, STORIES, "roles").assert_finding("deadlock", says=["^deadlock: ", "tag 4"])
    assert ("stories.c", line_of(STORIES, "roles")) in sites_of(first)


@pytest.mark.parametrize("story", ["dumps", "inner"])
def test_a_dump_that_one_rank_starts_between_exchanges_is_blamed(jobs, story):
    first = run(jobs, STORIES, story).assert_finding("deadlock", says=["^rank 1 called dump"])
    assert first["site"]["line"] == line_of(STORIES, story)


def test_a_wrong_type_before_the_ranks_part_comes_first(jobs):
    run(jobs, STORIES, "mistyped").assert_finding("type-mismatch", at=(STORIES, "mistyped"))


def test_a_dump_that_one_rank_only_reaches_early_is_not_blamed(jobs):
    first = run(jobs, STORIES, "fewer").assert_finding("deadlock")
    assert ("stories.c", line_of(STORIES, "fewer")) in lines_of(first["path"])
    assert "the tag" not in first["advice"]


@pytest.fixture
def solver(jobs):
    """In a folder that looks like a conda environment's."""
    (jobs.folder / "conda-meta").mkdir()
    (jobs.folder / "lib").mkdir()
    library = jobs.folder / "lib/libsolver.so"
    command = [jobs.stack.bin / f"mpicc{jobs.stack.suffix}", "-g", "-O2", "-shared", "-fPIC", "-o", library]
    subprocess.run([*command, TESTS / "programs/paths/solver.c"], env=jobs.stack.environment(), check=True)
    return library


def test_python_and_native_frames_are_interleaved(jobs, solver):
    first = jobs.run(DRIVER, solver, "iterate").assert_finding("collective-mismatch")
    assert ("driver.py", line_of(DRIVER, "monitor")) in sites_of(first)
    assert lines_of(first["groups"][0]["path"]) == [
        ("driver.py", line_of(DRIVER, "iterate")),
        ("solver.c", line_of("programs/paths/solver.c", "callback")),
        ("driver.py", line_of(DRIVER, "monitor")),
    ]
    assert first["groups"][1]["site"]["called"] == "solver.solver_iterate"


def test_a_request_that_an_installed_library_leaves_is_a_note(jobs, solver):
    result = jobs.run(DRIVER, solver, "announce")
    result.assert_clean()
    result.assert_finding("request-not-completed", "note", says=["libsolver.so left a request"])
