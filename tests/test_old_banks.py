"""A bank that any version stored opens, whole, in this one."""

import gzip
import json
import re

import pytest
from make_bank import answer
from office import BANKS

from itembank.store.database import SCHEMA

SAVED = sorted(path.name.partition(".")[0] for path in BANKS.glob("*.json.gz"))
# What earlier versions said, and today's words for the same fact.
REWORDED = {
    "which widens the ambiguous band": "so more is too close to call",
    "The ambiguous band allows": "The error allows",
    "Those whom Written defers": "Those who need a second stage in Written",
    "deferred for more evidence": "awaits a follow-up",
    "the marks came in, from": "the marks came in. As announced, it went from",
}


def assert_holds(old, new, path):
    """Later versions may add keys and notes, and keep a reason private, but lose no fact."""
    if isinstance(old, dict):
        for key in old:
            renamed = key == "attempts" and isinstance(old[key], list)  # which is now their number
            assert_holds(old[key], new["each_attempt" if renamed else key], f"{path}.{key}")
    elif path.endswith(".reason") and new != old:
        assert "classify" in path or "results" in path or new == "[erased]", path
        assert re.fullmatch(r"private; see entry \d+ of the log|\[erased\]", new), path
    elif isinstance(new, str) and "on the items that measure," in new and new != old:
        assert re.sub(r", or \S+ on the items that measure,", "", new) == old, path
    elif path.endswith(".subject"):
        assert new.startswith(old), path
    elif path.endswith(".notes"):
        assert set(old) <= set(new), path
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for number, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{path}[{number}]")
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), path


def assert_gives_the_saved_answers(office, name):
    answers = gzip.decompress((BANKS / f"{name}.json.gz").read_bytes()).decode()
    for then, now in REWORDED.items():
        answers = answers.replace(then, now)
    for question, saved in json.loads(answers).items():
        given = answer(office, question)
        if question == "log" and len(given["entries"]) > len(saved["entries"]):
            assert given["entries"].pop()["action"] == "upgrade"
        if given.get("in_force") and given["settings"]["add_sem"] and "in_force" not in saved:
            # Version 0.1.0 showed the figure before its standard errors were added.
            assert given["announced_pass_mark"] == saved.pop("pass_mark")
            del saved["marks_to_pass"], saved["total_marks"], saved["pass_mark_interval"]
        for item in (
            saved.get("items", [saved]) if question.startswith(("list-items", "show-")) else ()
        ):
            if item["stem"] and item["stem"].endswith("K+ < 3"):
                # Version 0.1.0 showed a stem without its superscripts and pictures.
                item["stem"] = item["stem"].replace("K+ < 3", "K⁺ < 3 [ECG]")
        assert_holds(saved, given, question)


def test_a_bank_of_todays_schema_is_kept():
    assert f"{SCHEMA}-school" in SAVED


@pytest.mark.parametrize("name", SAVED)
def test_an_old_bank_upgrades_and_gives_the_same_answers(restore, name):
    office = restore(name)
    office.run("upgrade")
    office.run("verify")
    assert_gives_the_saved_answers(office, name)
    assert name != f"{SCHEMA}-school" or all(office.dump().values())
    office.run("report --exam E --output report.xlsx")


def test_the_stored_documents_hold_no_sentences_and_no_names(restore):
    office = restore("0001-school")
    office.run("upgrade")
    columns = ("standard.inputs", "standard.snapshot", "publication.snapshot", "exam.assembly")
    for table, column in (each.split(".") for each in columns):
        for (document,) in office.sql(f"SELECT CAST({column} AS TEXT) FROM {table}"):
            assert not re.search(r'"[^",:]*(\w \w|item-)[^",:]*"', document or "")


def test_an_upgraded_bank_goes_on_working(restore):
    office = restore("0001-school")
    office.run("upgrade")
    assert "LEAKY" in office.run("withdraw --exam PAST --reason mistaken")
    assert office.json("adjust --exam HARD --item item-ca --drop --keep-passes --reason flawed")[
        "editions"
    ] == [2]
    assert office.json("adjust --exam OSCE --item HX --drop --keep-passes --reason flawed")[
        "editions"
    ] == [2]
    office.run("verify")


def test_an_upgrade_recounts_a_sitting_with_an_item_that_nobody_had(restore):
    office = restore("0001-unused-item")
    office.run("upgrade --backup backup.db")
    office.run("verify")
    assert office.json("classify --exam E")["total_marks"] == 3


def test_a_blueprint_that_named_a_tag_as_a_topic_is_still_met(restore):
    """A, B and E are tagged Drugs. C and D are on the topic Heart, and F is only tagged so."""
    office = restore("0001-tag-as-topic")
    office.run("upgrade --backup backup.db")
    coverage = office.json("show-exam E")["coverage"]
    assert {row["name"]: row["items"] for row in coverage} == {"drugs": 2, "Heart": 1}
    office.run("swap-item --exam E --item A")
    assert {each["item"] for each in office.json("show-exam E")["items"]} == {*"BCEF"}


@pytest.fixture
def old_rules(restore):
    """Results that version 0.1.0 published, by rules that have changed. The figures are its own."""
    office = restore("0001-old-rules")
    office.run("upgrade --backup backup.db")
    return office


def test_an_old_edition_keeps_the_error_of_its_pass_mark(old_rules):
    """COHEN has a dropped item, and its error was bootstrapped."""
    old_rules.run("verify")
    before = old_rules.json("classify --exam COHEN")["candidates"]
    old_rules.run("adjust --exam COHEN --candidate s00 --set-aside --revoke-passes --reason appeal")
    after = old_rules.json("classify --exam COHEN")["candidates"]
    assert [each["p_competent"] for each in after] == pytest.approx(
        [each["p_competent"] for each in before[1:]]
    )


def test_a_resit_shares_the_standard_error_that_was_published(old_rules):
    """CASES adds one standard error, which took no account of its cases."""
    for question in ("classify --exam CASES --resit", "set-standard --exam CASES"):
        assert old_rules.json(question)["marks_to_pass"] == 14


def test_a_credit_that_was_published_as_free_stays_so(old_rules):
    """P1 and P2 have Angoff standards of 50% on every item, and P1 has an item credited."""
    assert old_rules.json("classify --exam P1 --exam P2")["pass_mark"] == 0.5
    for change in ("--drop", "--undo"):
        adjust = f"adjust --exam P1 --item px-b {change} --keep-passes --reason flawed"
        assert old_rules.json(adjust)["pass_mark_after"] == 0.5
    old_rules.run("verify")


def test_a_resits_grades_go_with_the_resit(old_rules):
    """The squared correlations of the first station's marks and grades are from pandas."""
    for which, expected in (("", 0.37451), ("--resit", 0.52831)):
        station = old_rules.json(f"review --exam OSCE {which}")["stations"][0]
        assert station["r_squared"] == pytest.approx(expected, abs=1e-5)
