"""Mistakes that one rank can see alone: in arguments, among its threads, and with its handles."""

import pytest

pytestmark = pytest.mark.every_stack


def test_the_bytes_of_each_kind_of_datatype_are_those_that_mpi_writes(jobs):
    probe = jobs.library.with_name("liblayout_probe.so")
    result = jobs.start(jobs.command("programs/mpi/layouts.c", probe, ranks=1)).finish()
    answers = dict(line.split(": ") for line in result.out.splitlines())
    assert len(answers) >= 15, result.err
    unusual = {name: answer for name, answer in answers.items() if answer != "exact"}
    assert unusual == {"pair": "bounds", "many_runs": "bounds", "overlapping": "overlaps"}
