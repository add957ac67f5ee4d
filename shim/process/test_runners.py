"""Tells the recorder, by audit events, which test is running and which have failed or been skipped.

The library runs this inside a program that has loaded pytest or unittest. It may be run any number of times, it changes
no test's result, and no exception of its own reaches the runner.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

Line = tuple[str, int, str]  # a file, a line of it, and the function there
PLUGIN_NAME = "rollcall"
quietly = contextlib.suppress(Exception)


def began(test: str) -> None:
    """An empty name says that no test is running."""
    sys.audit("rollcall.test_began", test)


def is_library(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    installed = "-packages/" in file or file.startswith(os.path.dirname(os.__file__))
    of_runner = str(frame.f_globals.get("__name__")).startswith(("_pytest.", "pluggy."))
    return installed or of_runner or not file.endswith(".py")


def raising_line(traceback: TracebackType | None, definition: Line) -> Line:
    """The innermost line of the user's own, or else the test's definition."""
    found = definition
    while traceback is not None:
        code = traceback.tb_frame.f_code
        if code.co_filename == definition[0] or not is_library(traceback.tb_frame):
            found = (code.co_filename, traceback.tb_lineno, code.co_name)
        traceback = traceback.tb_next
    return found


def left(test: str, error: BaseException, definition: Line) -> None:
    kind = type(error).__name__
    message = "; ".join([line.strip() for line in str(error).splitlines() if line.strip()][:2])
    if any(base.__name__ in ("Skipped", "SkipTest") for base in type(error).__mro__):
        outcome = "skipped"
    else:
        outcome, message = "failed", f"{kind}: {message}" if message else kind
    sys.audit("rollcall.test_left", test, outcome, message, *raising_line(error.__traceback__, definition))


class PytestPlugin:
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        with quietly:
            began(nodeid)

    def pytest_runtest_logfinish(self) -> None:
        with quietly:
            began("")

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        if call.excinfo is None:
            return
        with quietly:
            file, index, name = item.reportinfo()
            left(item.nodeid, call.excinfo.value, (str(file), (index or 0) + 1, name))


def follow_pytest() -> None:
    """Joins the session whose test is being run, if there is one."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "runtestprotocol":
        frame = frame.f_back
    if frame is None:
        return
    item = frame.f_locals["item"]
    if not item.config.pluginmanager.has_plugin(PLUGIN_NAME):
        item.config.pluginmanager.register(PytestPlugin(), PLUGIN_NAME)
        began(item.nodeid)


def left_case(case: Any, error: BaseException) -> None:
    case = getattr(case, "test_case", case)  # of a subtest
    method = getattr(case, getattr(case, "_testMethodName", ""), None)
    while hasattr(method, "__wrapped__"):
        method = getattr(method, "__wrapped__")  # noqa: B009
    code = getattr(method, "__code__", None)
    left(case.id(), error, (code.co_filename, code.co_firstlineno, code.co_name) if code else ("", 0, ""))


def skipped_case(case: Any, reason: str) -> None:
    """A decorator skips without raising."""
    left_case(case, sys.exc_info()[1] or sys.modules["unittest.case"].SkipTest(reason))


def failed_case(case: Any, *details: Any) -> None:
    """The last detail is from sys.exc_info(), or None for a subtest that passed."""
    if details[-1] is not None:
        left_case(case, details[-1][1])


def listened_to(method: Callable[..., Any], listen: Callable[..., None]) -> Callable[..., Any]:
    @functools.wraps(method)
    def both(self: Any, *arguments: Any, **named: Any) -> Any:
        with quietly:
            listen(*arguments)
        return method(self, *arguments, **named)

    return both


def follow_unittest() -> None:
    """unittest has no plugins, but every runner's result derives from this class."""
    result = sys.modules["unittest.result"].TestResult
    if hasattr(result.startTest, "__wrapped__"):
        return
    listeners: dict[str, Callable[..., None]] = {
        "startTest": lambda case: began(case.id()),
        "stopTest": lambda case: began(""),
        "addSkip": skipped_case,
        **dict.fromkeys(["addError", "addFailure", "addExpectedFailure", "addSubTest"], failed_case),
    }
    for name, listen in listeners.items():
        setattr(result, name, listened_to(getattr(result, name), listen))


for follow in (follow_pytest, follow_unittest):
    with quietly:
        follow()
