"""The HTML page, JUnit XML and GitHub's annotations, from real jobs whose names hold markup."""

import os
import re
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from harness import TESTS, line_of

MARKUP = "programs/commands/markup.py"
SCENES = "programs/commands/scenes.c"
NAMES = ["<script>a&b.h5", "<img src=x onerror=alert(1)>", "]]><b id='in'>\"&amp; é 100%0A\\n::error::x\\x1b[31m"]
CHROMIUM = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --dump-dom"""


class Page(HTMLParser):
    """The elements of a page, each with its attributes, its section and the text inside it."""

    def __init__(self, text):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        section = next((outer["id"] for outer in self.open if outer["tag"] == "section"), None)
        self.elements.append({**dict(attributes), "tag": tag, "section": section, "text": ""})
        self.open.append(self.elements[-1])

    def handle_endtag(self, tag):
        while self.open and self.open.pop()["tag"] != tag:
            pass

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data

    def find(self, **wanted):
        wanted = {name.rstrip("_"): value for name, value in wanted.items()}
        return [element for element in self.elements if wanted.items() <= element.items()]

    def text(self, **wanted):
        (element,) = self.find(**wanted)
        return element["text"]


def in_browser(jobs):
    """The latest run's page, as Chromium has built it."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    file = jobs.folder / "report.html"
    file.write_text(jobs.tool("report", "--format", "HTML").out)
    options = [*CHROMIUM.split(), f"--user-data-dir={jobs.folder}/profile", *["--no-sandbox"] * (os.geteuid() == 0)]
    return Page(jobs.start(["chromium", *options, file.as_uri()]).finish().out)


def test_the_page_shows_names_as_text_and_loads_nothing(jobs):
    jobs.run(MARKUP)
    page = in_browser(jobs)
    assert not {"script", "img", "iframe", "link", "object"} & {element["tag"] for element in page.elements}
    assert not page.find(id="in")
    for element in page.elements:
        assert not any(name == "src" or name.startswith("on") for name in element)
        assert "href" not in element or page.find(id=element["href"].removeprefix("#"))
    assert not re.search(r"url\((?!#)|@import", page.text(tag="style"))
    for section in ("findings", "calls", "log"):
        assert all(name in page.text(id=section) for name in NAMES), section
    assert page.text(class_="culprit").startswith(f"{line_of(MARKUP, 'culprit')}    f.create_dataset(")
    assert "</pre><iframe>" in page.text(class_="culprit")
    assert [label["text"] for label in page.find(class_="label", section="calls")] == ["ranks 0,2", "rank 1"]
    assert page.find(tag="rect", class_="difference")
    assert page.text(tag="tr", class_="difference").count("H5Dcreate") == 2


def test_the_page_draws_a_deadlock_as_a_cycle(jobs):
    jobs.run(SCENES, "ring")
    page = in_browser(jobs)
    assert page.text(tag="h1") == "The job hung, with 1 error"
    assert len(page.find(class_="node")) == len(page.find(class_="wait proved")) == 3
    assert len(page.find(class_="call other inside")) == 3
    assert page.text(id="log").count("has not returned") == 3


def test_the_page_of_a_long_run_stays_small(jobs):
    jobs.run(SCENES, "loop", "5000", ranks=2)
    page = jobs.tool("report", "--format", "html").out
    assert len(page) < 50_000 and "first difference" in page


def test_the_page_of_thousands_of_ranks_singles_out_the_odd_one(jobs):
    generator = jobs.rollcall.with_name("many_ranks")
    if not generator.exists():
        pytest.skip("needs a build with the tests")
    assert jobs.start([generator, "rollcall-logs/generated", "4096"]).finish().status == 0
    page = in_browser(jobs)
    labels = [label["text"] for label in page.find(class_="label", section="calls")]
    assert labels == ["ranks 0-1364,1366-4095", "rank 1365"]
    assert "MPI_Barrier" in page.text(tag="tr", class_="difference")
    assert len(page.elements) < 3000


def test_junit_and_annotations_hold_names_as_text(jobs):
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(TESTS)}
    result = jobs.run(MARKUP, env=actions)
    line = line_of(MARKUP, "culprit")
    (annotation,) = [text for text in result.err.splitlines() if text.lstrip().startswith("::")]
    assert annotation.startswith(f"::error file={MARKUP},line={line},title=rollcall argument-mismatch::the ranks")
    assert all(name in unquote(annotation) for name in NAMES)

    junit = jobs.tool("report", "--format", "junit", env=actions)
    assert (junit.status, junit.err) == (66, annotation + "\n")
    (suite,) = ElementTree.fromstring(junit.out)
    assert (suite.get("tests"), suite.get("failures")) == (str(len(suite.findall("testcase"))), "1")
    case = suite.find("testcase")
    assert (case.get("name"), case.get("line")) == (f"argument-mismatch at markup.py:{line}", str(line))
    assert NAMES[0] in case.find("failure").get("message")
    assert all(name in case.find("failure").text for name in NAMES)
    assert jobs.tool("report").err == ""
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", jobs.tool("report").out + jobs.tool("log").out)


def test_junit_fails_a_warning_only_on_request(jobs):
    result = jobs.run(SCENES, "unread", ranks=2, env={"GITHUB_ACTIONS": "true"})
    assert f"::warning file={TESTS / SCENES},line={line_of(SCENES, 'unread')}," in result.err
    for options, failures in ([], 0), (["--fail-on", "warning"], 1):
        (suite,) = ElementTree.fromstring(jobs.tool("report", "--format", "junit", *options).out)
        assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == failures


def test_a_clean_run_and_an_empty_one_are_told_apart(jobs):
    assert "::" not in jobs.run(SCENES, ranks=0, env={"GITHUB_ACTIONS": "true"}).err
    assert 'name="no fault found"' in jobs.tool("report", "--format", "junit").out
    assert "No fault found" in jobs.tool("report", "--format", "html").out
    jobs.start_run(["true"]).finish()
    for name in ("junit", "html"):
        text = jobs.tool("report", "--format", name).out
        assert "nothing-recorded" in text and "no fault found" not in text.lower()
