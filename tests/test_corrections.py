"""`adjust`, `publish`, `withdraw` and `log`."""

import numpy as np
import pytest
from office import Office, by, difficulties, item_ids, rasch, save, save_marks, write
from pytest import approx  # noqa: PT013

from itembank import __version__


@pytest.fixture
def sat(office):
    """E has been sat, with answers, by the same key A throughout. OLD is its history."""
    office.run(
        "add-items", save("k.csv", [("item", "key"), *((item, "A") for item in item_ids(20))])
    )
    office.add("OLD", rasch(40, difficulties(20)), date=2024)
    office.run("set-standard --exam OLD --pass-mark 50%")
    office.run("add-exam E --like OLD")
    office.run("set-standard --exam E --as-announced")
    office.answers = np.where(rasch(30, difficulties(20), seed=1), "A", "B")
    office.add("E", office.answers, cohort="C")
    return office


def totals(office):
    return [each["marks"] for each in office.json("classify --exam E")["candidates"]]


CORRECTIONS = {
    "--item item-a --drop": lambda right: right[:, 1:].sum(axis=1),
    "--item item-a --key B": lambda right: right[:, 1:].sum(axis=1) + ~right[:, 0],
    "--item item-a --key 'A or B'": lambda right: right[:, 1:].sum(axis=1) + 1,
    "--item item-a --credit-all": lambda right: right[:, 1:].sum(axis=1) + 1,
    "--candidate c1 --item item-a --marks 0.5": lambda right: [
        right[0, 1:].sum() + 0.5,
        *right[1:].sum(axis=1),
    ],
    "--candidate c1 --set-aside": lambda right: right[1:].sum(axis=1),
}


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_correction_touches_one_sitting_and_undoing_restores_it_exactly(sat, correction):
    sat.run("publish --exam OLD")
    others = ("classify --exam OLD", "set-standard --exam E", "set-standard --exam OLD")
    before = sat.json("classify --exam E")
    elsewhere = list(map(sat.json, others))
    history = sat.json("history items")
    found = sat.json(f"adjust --exam E {correction} --reason flawed")
    assert totals(sat) == list(CORRECTIONS[correction](sat.answers == "A"))
    assert (found["pass_mark_after"] == before["pass_mark"]) == (
        "--drop" not in correction and "--credit-all" not in correction
    )
    old = by("candidate", before["candidates"])
    new = by("candidate", sat.json("classify --exam E")["candidates"])
    flipped = {c for c in old if c not in new or old[c]["outcome"] != new[c]["outcome"]}
    assert {
        c["candidate"] for c in found["changes"] if c["outcome_before"] != c["outcome_after"]
    } == flipped
    assert list(map(sat.json, others)) == elsewhere
    sat.run("verify")
    target = " ".join(correction.split()[: 4 if "--marks" in correction else 2])
    sat.run(f"adjust --exam E {target} --undo --reason mistaken")
    assert sat.json("classify --exam E") | {"corrections": []} == before
    assert sat.json("history items") == history


def test_dropping_recomputes_from_the_stored_inputs_not_from_the_grown_bank(sat):
    sat.run("add-exam SHORT", save("s.csv", [("item",), *zip(item_ids(20)[1:], strict=True)]))
    expected = sat.json("set-standard --exam SHORT --cohorts OLD")["pass_mark"]
    sat.add("EARLIER", rasch(50, difficulties(20), seed=2, mean=1), date=2023)
    assert (
        sat.json("adjust --exam E --item item-a --drop --reason x")["pass_mark_after"] == expected
    )


def responses_in_history(office):
    item = office.json("history items")["items"][0]
    return item["successes"] + item["failures"]


@pytest.mark.parametrize("correction", ["--drop", "--credit-all"])
def test_a_corrected_item_leaves_the_history_and_is_held(sat, correction):
    sat.run(f"adjust --exam E --item item-a {correction} --reason x")
    assert (responses_in_history(sat), sat.json("show-item item-a")["status"]) == (40, "held")
    save_marks("resit.csv", [["A"] * 20])
    assert "FOR THE BOARD: Corrected" in sat.run("classify resit.csv --cohort C --exam E --resit")
    assert "Held" in sat.json("add-exam NEXT --like E")["notes"][0]
    sat.run("release-item item-a --reason reworded")
    assert "not in this sitting: item-a" in sat.refused("publish --exam E --resit")
    sat.run(f"adjust --exam E --resit --item item-a {correction} --reason x")
    assert sat.json("classify --exam E --resit")["uncorrected"] == []


def test_marking_by_a_key_that_has_since_been_mended_is_raised(sat):
    sat.run("add-items", write("k.csv", "item,key\nitem-a,B\n"))
    assert sat.json("classify --exam E")["uncorrected"] == []
    save_marks("resit.csv", [["B"] * 20])
    assert sat.json("classify resit.csv --cohort C --exam E --resit")["uncorrected"] == ["item-a"]


def test_a_new_edition_has_the_figures_that_the_corrected_sitting_gives(sat):
    sat.run("backup unpublished.db")
    sat.run("publish --exam E --reason agreed")
    both = [sat, Office("unpublished.db")]
    for office in both:
        office.run("adjust --exam E --item item-a --key B --reason x")
    published, fresh = (office.json("classify --exam E")["equated"]["pass_mark"] for office in both)
    assert published == approx(fresh)


def test_a_rewritten_item_does_not_inherit_a_corrected_keys_history(sat):
    sat.run("adjust --exam E --item item-a --key B --reason x")
    sat.run("add-items --rewritten", write("k.csv", "item,key,stem\nitem-a,B,Another question\n"))
    assert responses_in_history(sat) == 0


def test_remarked_results_count_for_the_corrected_key(sat):
    sat.run("adjust --exam E --item item-a --key B --reason x")
    assert (responses_in_history(sat), sat.json("show-item item-a")["key"]) == (40, "A")
    sat.run("add-items", write("k.csv", "item,key\nitem-a,B\n"))
    item = sat.json("history items")["items"][0]
    assert (item["successes"], item["failures"]) == (
        sum(sat.answers[:, 0] == "B"),
        sum(sat.answers[:, 0] == "A"),
    )


@pytest.mark.parametrize(
    ("command", "cause", "status"),
    [
        ("--exam OLD --item item-a --key B", "no stored answers", 1),
        ("--exam E --item item-a --key Z", "not a key", 1),
        ("--exam E --item item-a --undo", "no such correction", 1),
        ("--exam E --item nothing --drop", "no item nothing", 1),
        ("--exam E --candidate c1 --item item-a --marks 2", "not a mark", 1),
        ("--exam E --candidate c99 --set-aside", "no marks for candidate", 1),
        ("--exam E --item item-a --drop --credit-all", "one correction", 2),
    ],
)
def test_impossible_corrections_are_refused(sat, command, cause, status):
    assert cause in sat.refused(f"adjust {command} --reason x", status=status)


def test_published_results_never_change(office):
    office.add("OLD", rasch(30, difficulties(20)), date=2020)
    office.classify(rasch(4, difficulties(20), seed=1))
    assert office.json("publish --exam E")["edition"]["program_version"] == __version__
    published = office.json("classify --exam E")
    office.add("MORE", rasch(90, difficulties(20), seed=2), date=2021)
    office.run("adjust --exam OLD --item item-a --drop --reason x")
    office.run("set-standard --exam E --pass-mark 90% --replace --reason raised")
    save_marks("late.csv", [[1] * 20], who="late")
    office.refused("add-cohort C late.csv --exam E --append", status=2)
    office.run("add-cohort C late.csv --exam E --append --reason found")
    found = office.json("classify --exam E")
    assert found | {"notes": published["notes"]} == published
    assert "publish a new edition" in found["notes"][-1]
    assert "--reason" in office.refused("publish --exam E")
    publish = "publish --exam E --reason agreed --revoke-passes"
    assert "uncorrected-item: " in office.refused(publish)
    again = office.json(f"{publish} --accept uncorrected-item")
    assert "late1" in by("candidate", again["changes"])
    assert "changed after the marks came in" in office.json("classify --exam E")["cautions"][0]
    office.run("verify")


def test_a_correction_after_publishing_makes_a_new_edition(sat):
    sat.run("publish --exam E --reason agreed")
    assert sat.json("publish --exam E")["already_published"]
    first, mark = sat.json("classify --exam E"), int(sat.answers[0, 0] != "A")
    found = sat.json(f"adjust --exam E --candidate c1 --item item-a --marks {mark} --reason appeal")
    assert (found["editions"], [change["candidate"] for change in found["changes"]]) == (
        [2],
        ["c1"],
    )
    later = "This is not the latest edition, which is edition 2."
    assert sat.json("classify --exam E --edition 1") == first | {"notes": [*first["notes"], later]}
    assert totals(sat)[0] == approx(first["candidates"][0]["marks"] + 2 * mark - 1)
    assert "published" in sat.refused("withdraw --exam E --reason x")
    sat.run("verify")


def test_withdrawn_marks_leave_the_history_but_not_stored_standards(sat):
    standard = sat.json("set-standard --exam E")
    assert "E" in sat.json("withdraw --exam OLD --reason 'wrong file'")["notes"][0]
    assert (responses_in_history(sat), sat.json("set-standard --exam E")) == (30, standard)


def test_the_log_says_who_did_what_and_why(sat):
    sat.run("adjust --exam E --item item-b --drop --reason ambiguous")
    entries = sat.json("log --exam E")["entries"]
    assert [each["action"] for each in entries] == [
        "add-exam",
        "set-standard",
        "add-cohort",
        "adjust (drop)",
    ]
    assert (entries[-1]["by"], entries[-1]["reason"], entries[2]["source"]) == (
        "officer",
        "ambiguous",
        "marks.csv",
    )
    assert "Dropped item item-b" in sat.run("log --item item-b")
    assert len(sat.json("log --item item-c")["entries"]) == 1


@pytest.mark.parametrize("change", ["--date 2024-06-14", "--date 2024 --replace --reason rescan"])
def test_withdraw_names_the_standards_that_used_a_sitting_however_it_has_changed(office, change):
    marks = rasch(30, difficulties(10))
    office.add("OLD", marks, date=2024)
    office.run("add-exam E --like OLD")
    office.run("set-standard --exam E --as-announced")
    save_marks("m.csv", marks[:-1] if "replace" in change else marks)
    office.run(f"add-cohort OLD m.csv --exam OLD {change}")
    (note,) = office.json("withdraw --exam OLD --reason mistaken")["notes"]
    assert "used it: E." in note


def test_published_feedback_keeps_the_topics_that_it_was_published_with(office):
    def topics():
        return [each.topic for each in office.bank.feedback("E").candidates[0].topics]

    office.classify([[1, 0], [1, 1]])
    office.run("add-items", write("t.csv", "item,topic\nitem-a,Heart\nitem-b,Lung\n"))
    office.run("publish --exam E")
    before = office.bank.feedback("E")
    office.run("add-items", write("t.csv", "item,topic\nitem-a,Kidney\n"))
    assert office.bank.feedback("E").candidates == before.candidates
    assert office.bank.exam_report("E").reviews[0].items[0].topic == "Heart"
    office.run("adjust --exam E --candidate c1 --item item-b --marks 1 --reason appeal")
    assert topics() == ["Heart", "Lung"]


def test_editing_a_topic_does_not_hide_that_an_item_was_marked_by_an_old_key(office):
    office.run("add-exam E", write("k.csv", "item,key\nitem-a,A\nitem-b,A\n"))
    office.run("set-standard --exam E --pass-mark 50%")
    office.add("E", [["A", "B"]], cohort="C")
    office.run("add-items", write("k.csv", "item,key\nitem-a,B\n"))
    office.add("E", [["B", "B"], ["A", "A"]], cohort="D")
    office.run("add-items", write("t.csv", "item,topic\nitem-a,Heart\n"))
    assert office.json("classify --exam E --cohort C")["uncorrected"] == []
    assert office.json("classify --exam E --cohort D")["uncorrected"] == ["item-a"]
