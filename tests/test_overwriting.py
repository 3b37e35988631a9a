"""No table, workbook or package is replaced unless the user says so."""

import os
from pathlib import Path

import pytest
from office import read, save_marks, write

from itembank.errors import Conflict

FILLED = "the work of an afternoon"


@pytest.fixture
def sat(sqlite):
    sqlite.classify([[1, 0, 1], [1, 1, 1], [0, 0, 1]])
    return sqlite


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export exam E", "out.csv"),
        ("export exam E", "out.zip"),
        ("export items", "out.xml"),
        ("export marks E", "out.xlsx"),
        ("export ratings E --method angoff", "out.csv"),
        ("classify --exam E", "out.csv"),
        ("publish --exam E", "out.csv"),
        ("report --exam E", "out.xlsx"),
    ],
)
def test_a_file_that_exists_needs_overwrite(sat, command, name):
    write(name, FILLED)
    assert "--overwrite" in sat.refused(command, "--output", name)
    assert Path(name).read_text() == FILLED
    sat.run(command, "--output", name, "--overwrite")
    assert FILLED.encode() not in Path(name).read_bytes()


def test_a_web_page_is_replaced(sat):
    sat.run("export exam E --output", write("paper.html", FILLED))
    assert "<html" in Path("paper.html").read_text()


def test_a_dry_run_writes_nothing(sat):
    assert "out.csv was not written" in sat.run("publish --exam E --dry-run --output out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_and_the_bank_are_never_replaced_under_another_name(sat, link):
    marks = read(save_marks("late.csv", [[1, 1, 0]], who="d"))
    link("late.csv", "input.csv")
    add = "add-cohort C late.csv --exam E --append --overwrite --output input.csv"
    assert "which this command reads" in sat.refused(add, status=2)
    assert read("late.csv") == marks
    for name in ("bank.csv", "bank.html"):
        link(sat.db, name)
        assert "never replaced" in sat.refused("export exam E --overwrite --output", name)


def test_python_needs_overwrite_too(sat):
    with pytest.raises(Conflict, match="`overwrite`"):
        sat.bank.export_items(write("items.csv", FILLED))
    sat.bank.export_items("items.csv", overwrite=True)
    assert len(read("items.csv")) == 4


def test_feedback_replaces_its_own_pages_and_leaves_no_stale_one(sat):
    feedback = "feedback --exam E --output pages"
    sat.run("publish --exam E")
    sat.run(feedback)
    assert "--overwrite" in sat.refused(feedback)
    sat.run(feedback, "--overwrite")
    write("pages/c9.html", FILLED)
    assert "c9.html" in sat.refused(feedback, "--overwrite")
