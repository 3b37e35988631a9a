"""Pilot items, the kind of item that a paper takes, and reusing an exam's own ids."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from office import CASES, by, difficulties, item_ids, rasch, read, save, save_marks, write
from pytest import approx  # noqa: PT013

MARKS = rasch(60, difficulties(24))
PILOTS = [3, 10, 11, 23]
COUNTING = [n for n in range(24) if n not in PILOTS]


def piloted(office, standard):
    rows = [(item, 1, "yes" * (n in PILOTS)) for n, item in enumerate(item_ids(24))]
    office.run("add-exam E", save("e.csv", [("item", "max_marks", "pilot"), *rows]))
    office.run(f"set-standard --exam E {standard}")
    return office.json("classify --exam E --cohort C --date 2026", save_marks("m.csv", MARKS))


@pytest.mark.parametrize(
    "standard",
    ["--pass-mark 55% --add-sem 1", "--method cohen", "--pass-mark 50% --policy defer"],
)
def test_results_are_those_of_the_paper_without_its_pilots(office, standard):
    found = piloted(office, standard)
    office.add("PLAIN", MARKS[:, COUNTING], items=[100 + n for n in COUNTING])
    office.run(f"set-standard --exam PLAIN {standard}")
    plain = office.json("classify --exam PLAIN")
    for figure in ("pass_mark", "total_marks", "cronbach_alpha", "ambiguous_band"):
        assert found[figure] == approx(plain[figure])
    for own, other in zip(found["candidates"], plain["candidates"], strict=True):
        assert own == approx(other)
    office.run("publish --exam E")
    office.run("verify")


def test_a_pilot_gathers_history(sqlite):
    piloted(sqlite, "--pass-mark 50%")
    sqlite.run("add-exam NEXT", save("next.csv", [("item",), *zip(item_ids(PILOTS))]))
    standard = sqlite.json("set-standard --exam NEXT")
    assert (standard["successes"], standard["total_marks"]) == (MARKS[:, PILOTS].sum(), 4)


def test_a_pilot_cannot_be_made_to_count_by_a_correction(sqlite):
    before = piloted(sqlite, "--pass-mark 50%")
    sqlite.call("adjust --exam E --item item-d --credit-all --reason flawed")
    sqlite.run("adjust --exam E --item item-ba --candidate c1 --marks 1 --reason slip")
    after = sqlite.json("classify --exam E")
    assert [c["marks"] for c in after["candidates"]] == [c["marks"] for c in before["candidates"]]


def test_a_panel_need_not_rate_a_pilot(sqlite):
    piloted(sqlite, "--pass-mark 50%")
    save("r.csv", [("item", "A", "B"), *((item, 0.4, 0.6) for item in item_ids(COUNTING))])
    sqlite.run("add-ratings r.csv --exam E --method angoff")
    found = sqlite.json("set-standard --exam E --method angoff --replace --reason panel")
    assert (found["pass_mark"], found["total_marks"]) == (approx(0.5), 20)


@pytest.fixture
def mixed(sqlite):
    """A bank with last year's written paper and OSCE."""
    shutil.copytree(CASES / "stations-in-a-paper", ".", dirs_exist_ok=True)
    sqlite.run("add-items items.csv")
    sqlite.run("add-cohort 2026 written.csv --exam W26 --series Written --date 2026-05-01")
    sqlite.run("add-exam O26 stations.csv --series OSCE")
    sqlite.run("add-cohort 2026 osce.csv --exam O26 --date 2026-05-26")
    return sqlite


def with_new_questions(office):
    header = ("item", "stem", "A", "B", "C", "key")
    rows = [(f"SBA-NEW-{n}", f"Question {n}?", f"a{n}", f"b{n}", f"c{n}", "A") for n in range(8)]
    office.run("add-items", save("new.csv", [header, *rows]))


ASSEMBLE = "assemble W27 --items 30 --date 2027-05-01"


@pytest.mark.parametrize("series", ["--series Written", ""])
def test_a_written_paper_gets_no_stations(mixed, series):
    assert "0 are eligible" in mixed.refused(f"{ASSEMBLE} --new-items 2 {series}")
    with_new_questions(mixed)
    found = mixed.json(f"{ASSEMBLE} --new-items 2 {series}")
    assert all(item.startswith("SBA-") for item in found["items"])
    assert (found["kind"], found["total_marks"]) == ("question", 30)


def test_an_osce_gets_no_questions(mixed):
    found = mixed.json("assemble O27 --items 2 --series OSCE --date 2027-05-20")
    assert set(found["items"]) <= {row[0] for row in read("stations.csv")}


def test_the_headline_says_how_many_items_were_on_the_last_paper(mixed):
    with_new_questions(mixed)
    said = mixed.run(f"{ASSEMBLE} --new-items 2 --series Written")
    items = {each["item"] for each in mixed.json("show-exam W27")["items"]}
    reused = len(items & set(read("written.csv")[0]))
    assert f"{reused} " in said.splitlines()[0]
    assert "W26" in said.splitlines()[0]


def test_assembled_pilots_are_new_and_hidden_and_leave_the_pass_mark_alone(mixed):
    with_new_questions(mixed)
    plain = mixed.json(f"{ASSEMBLE} --series Written --seed 1 --dry-run")
    found = mixed.json(f"{ASSEMBLE} --series Written --seed 1 --pilot 5")
    assert (len(found["items"]), len(found["pilots"]), found["total_marks"]) == (35, 5, 30)
    assert set(found["items"]) - set(found["pilots"]) == set(plain["items"])
    assert set(found["pilots"]).isdisjoint(read("written.csv")[0])
    assert found["items"][-5:] != found["pilots"]
    assert mixed.json("set-standard --exam W27")["pass_mark"] == plain["pass_mark"]
    mixed.run("export exam W27 --output paper.html")
    paper = Path("paper.html").read_text("utf-8")
    assert "pilot" not in paper.lower()
    assert "35 marks" in paper


def test_a_pilot_is_swapped_for_another(mixed):
    with_new_questions(mixed)
    before = mixed.json(f"{ASSEMBLE} --series Written --pilot 3")
    mixed.run("swap-item --exam W27 --item", before["pilots"][0])
    items = mixed.json("show-exam W27")["items"]
    pilots = {each["item"] for each in items if each["pilot"]}
    assert (len(items), len(pilots), len(pilots - set(before["pilots"]))) == (33, 3, 1)
    assert pilots.isdisjoint(read("written.csv")[0])


def test_an_exams_own_ids_are_reused_only_when_the_user_says_so(office):
    ids = ["ST01", "ST02", "ST03"]
    office.run("add-exam DAY1", save("s.csv", [("item", "max_marks"), *((n, 20) for n in ids)]))
    marks = np.random.default_rng(0).integers(8, 20, (12, 3))
    save("m.csv", [("candidate", *ids), *([f"c{n}", *row] for n, row in enumerate(marks))])
    office.run("add-cohort C m.csv --exam DAY1 --date 2026")
    assert list(by("item", office.json("list-items --search ST01")["items"])) == ["DAY1/ST01"]
    office.run("add-exam OTHER s.csv")
    assert "history" in office.refused("set-standard --exam OTHER")
    office.run("add-exam SAME s.csv --ids-from DAY1")
    office.run("add-exam ONE", write("one.csv", "item\nDAY1/ST02\n"))
    assert office.json("set-standard --exam SAME")["successes"] == approx(marks.sum() / 20)
    assert office.json("set-standard --exam ONE")["successes"] == approx(marks[:, 1].sum() / 20)


def test_a_series_of_numbered_stations_is_assembled_only_from_those_that_are_named(office):
    ids, random = ["ST01", "ST02", "ST03"], np.random.default_rng(0)
    save("s.csv", [("item", "max_marks"), *((n, 20) for n in ids)])
    office.run("add-items", save("q.csv", [("item", "key"), *((n, "A") for n in item_ids(9))]))
    for day in ("A", "B"):
        marks = np.array([12 + gap for gap in random.integers(0, 6, (6, 3)) for gap in (gap, -gap)])
        save("m.csv", [("candidate", *ids), *([f"c{n}", *row] for n, row in enumerate(marks))])
        office.run(f"add-exam {day} s.csv --series OSCE")
        office.run(f"add-cohort {day} m.csv --exam {day} --date 2026")
    assemble = "assemble NEW --items 2 --series OSCE --target-mean 60%"
    assert "6 only numbered by an exam" in office.refused(f"{assemble} --new-items 2")
    assert "kept apart" in office.refused(f"{assemble} --include A/ST01,B/ST01")
    found = office.json(f"{assemble} --include A/ST01,B/ST02")
    assert (found["kind"], sorted(found["items"])) == ("station", ["A/ST01", "B/ST02"])
    swapped = office.json("swap-item --exam NEW --item ST02 --for B/ST03")
    assert sorted(swapped["items"]) == ["A/ST01", "B/ST03"]
