"""OSCEs and double marking."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from office import FINALS, by, read, save, write
from pytest import approx  # noqa: PT013

from itembank.measure import examiners as model

OSCE = pd.read_csv(FINALS / "osce-marks.csv", dtype={"Student No": str})
DOMAINS = ["Communication", "Clinical skill", "Reasoning", "Professionalism"]
SIT = "--exam OSCE --cohort 2026 --date 2026-06-01"


def osce(office, standard="--method borderline-regression", marks=FINALS / "osce-marks.csv"):
    office.run("add-exam OSCE", FINALS / "osce-stations.csv")
    office.run(f"set-standard --exam OSCE {standard}")
    return office.json(f"classify {SIT}", marks) if marks else None


def by_polyfit(marks):
    """Each station's line of marks on grades, read at borderline."""
    grades = marks["Global grade"].map(
        ["", "Fail", "Borderline", "Pass", "Good", "Excellent"].index
    )
    return {
        station: np.polyval(np.polyfit(grades[own.index], own["Score"], 1), 2)
        for station, own in marks.groupby("Station")
    }


def essays(office, rows, options=""):
    office.exam("E", [10, 10], "50%", options)
    save("m.csv", [("candidate", "question", "marker", "mark"), *rows])
    return "classify m.csv --exam E --cohort C"


def test_an_osce_goes_from_two_files_to_a_published_result_in_four_commands(office):
    found = osce(office)
    assert office.json("publish --exam OSCE")["outcomes"]["fail"] == 9
    assert found["pass_mark"] == approx(sum(by_polyfit(OSCE).values()) / 240)
    assert found["cautions"] == []
    review = office.json("review --exam OSCE")
    stations = by("item", review["stations"])
    assert {name: each["pass_marks"] for name, each in stations.items()} == approx(by_polyfit(OSCE))
    mood = OSCE[OSCE["Station"] == "Low mood"]
    assert stations["Low mood"]["failures"] == (mood["Score"] < by_polyfit(OSCE)["Low mood"]).sum()
    others = OSCE.pivot(index="Student No", columns="Station", values="Score").drop(
        columns="Low mood"
    )
    alpha = 11 / 10 * (1 - others.var().sum() / others.sum(axis=1).var())
    assert stations["Low mood"]["alpha_without"] == approx(alpha)
    assert [f["flag"] for f in stations["Heart examination"]["flags"]] == ["circuits_differ"]
    assert {e["examiner"]: e["flags"] for e in review["examiners"] if e["flags"]} == {
        "EX-04-Red": ["harsh"]
    }
    assert "4 groups" in review["linking"]
    office.run("verify")


@pytest.mark.parametrize("name", ["double-marked-essays", "writing-tasks"])
def test_effects_and_variances_agree_with_lme4(sqlite, real, name):
    sqlite.run("add-exam E", real / name / "items.csv")
    sqlite.run("add-cohort C --exam E --date 2020 --blank not-presented", real / name / "marks.csv")
    found = sqlite.json("review --exam E")
    expected = json.loads((real / name / "marks.expected.json").read_text())
    assert found["variances"] == approx(expected["variances"], rel=0.001)
    effects = {each["examiner"]: each["effect"] for each in found["examiners"]}
    assert effects == approx(expected["effects"], abs=0.001)


def wide():
    names = {"Score": "score", "Examiner": "examiner", "Global grade": "global"}
    table = OSCE.pivot(index=["Student No", "Site", "Circuit"], columns="Station")
    table.columns = [f"{station} {names.get(what, what)}" for what, station in table.columns]
    table.to_csv("wide.csv")
    return ["wide.csv"]


def a_file_for_each_station():
    for number, (station, own) in enumerate(OSCE.groupby("Station")):
        own = own.drop(columns="Station").rename(columns={"Score": ["Total", "Mark"][number % 2]})
        own.to_csv(f"Station {number} - {station}.csv", index=False)
    return sorted(Path().glob("Station *.csv"))


def a_sheet_for_each_station():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for station, own in OSCE.groupby("Station"):
        own, sheet = own.drop(columns="Station"), book.create_sheet(station)
        for row in [list(own), *own.to_numpy().tolist()]:
            sheet.append(row)
    book.save("osce.xlsx")
    return ["osce.xlsx"]


def a_file_for_each_site():
    for site, own in OSCE.groupby("Site"):
        own.to_csv(f"{site}.csv", index=False)
    return ["North.csv", "South.csv"]


@pytest.mark.parametrize(
    "layout", [wide, a_file_for_each_station, a_sheet_for_each_station, a_file_for_each_site]
)
def test_every_layout_holds_the_same_marks_examiners_grades_and_domains(sqlite, layout):
    osce(sqlite, marks=None)
    assert sqlite.json(f"classify {SIT}", *layout())["imported"]["left_out"] == []
    sqlite.run("export examiner-marks OSCE --output given.csv")
    given = pd.read_csv("given.csv", dtype={"candidate": str}).set_index(["candidate", "item"])
    expected = OSCE.set_index(["Student No", "Station"]).loc[given.index]
    assert len(given) == len(OSCE)
    assert (
        given[["examiner", "marks", "grade", "circuit", "site", *DOMAINS]].to_numpy()
        == expected[["Examiner", "Score", "Global grade", "Circuit", "Site", *DOMAINS]].to_numpy()
    ).all()
    assert sqlite.json(f"classify given.csv {SIT}")["imported"]["stored"] == "unchanged"


def test_a_chosen_standard_follows_the_marks_until_they_are_published(office):
    osce(office, marks=None)
    assert office.json("set-standard --exam OSCE")["pass_mark"] is None
    north, south = a_file_for_each_site()
    first = office.json(f"classify {north} {SIT}")["pass_mark"]
    assert first == approx(sum(by_polyfit(OSCE[OSCE["Site"] == "North"]).values()) / 240)
    whole = office.json(f"classify {south} {SIT} --append")
    assert whole["pass_mark"] == approx(sum(by_polyfit(OSCE).values()) / 240)
    office.run("publish --exam OSCE")
    late = OSCE[OSCE["Student No"] == "2600015"].assign(**{"Student No": "late"})
    late.to_csv("late.csv", index=False)
    office.run(f"classify late.csv {SIT} --append --reason ill")
    resit = office.json(
        "classify --exam OSCE --cohort 2026 --resit", FINALS / "osce-resit-marks.csv"
    )
    assert resit["pass_mark"] == whole["pass_mark"]


def test_grades_may_follow_the_marks_and_belong_to_their_sitting(office):
    osce(office, marks=None)
    OSCE[["Student No", "Station", "Score"]].to_csv("m.csv", index=False)
    assert "add-cohort" in office.refused(f"classify m.csv {SIT}")
    assert "global grades" in office.run("add-cohort 2026 m.csv --exam OSCE --date 2026")
    grades = "add-ratings g.csv --exam OSCE --method borderline-regression"
    OSCE[["Student No", "Station", "Global grade"]].to_csv("g.csv", index=False)
    assert "55.7%" in office.run(grades)
    later = OSCE[OSCE["Site"] == "South"]
    later[["Student No", "Station", "Score"]].to_csv("m.csv", index=False)
    later[["Student No", "Station", "Global grade"]].to_csv("g.csv", index=False)
    office.run("add-cohort 2027 m.csv --exam OSCE --date 2027")
    office.run(f"{grades} --cohort 2027")
    for cohort, own in ((2026, OSCE), (2027, later)):
        again = f"--method borderline-regression --cohorts {cohort} --replace --reason x --dry-run"
        found = office.json(f"set-standard --exam OSCE {again}")
        assert found["pass_mark"] == approx(sum(by_polyfit(own).values()) / 240)


def test_examiners_can_be_given_after_the_marks_but_not_changed_unasked(office):
    OSCE[["Student No", "Station", "Score"]].to_csv("m.csv", index=False)
    osce(office, "--pass-mark 58%", "m.csv")
    again = f"classify {SIT}"
    assert office.json(again, FINALS / "osce-marks.csv")["imported"]["stored"] == "completed"
    OSCE.replace("EX-04-Red", "EX-99").to_csv("m.csv", index=False)
    assert "the examiners, or what they recorded" in office.refused(again, "m.csv")
    office.run("verify")
    office.sql("UPDATE examiner_mark SET grade = 'Fail' WHERE id = 1")
    assert "2600000" in office.refused("verify")


def test_a_mark_that_its_domains_do_not_add_up_to_is_refused(sqlite):
    osce(sqlite, marks=None)
    OSCE.assign(Score=[7, *OSCE["Score"][1:]]).to_csv("m.csv", index=False)
    assert "row 2: the domains of Chest pain history add up to 17, but the mark is 7" in (
        sqlite.refused(f"classify m.csv {SIT}")
    )


def test_the_agreed_mark_counts_or_else_the_mean_and_a_wide_gap_is_a_query(office):
    rows = [
        *(("a", "item-a", "Ann", 4), ("a", "item-a", "Bo", 6), ("a", "item-a", "Agreed", "")),
        *(("a", "item-b", "ann", 3), ("a", "item-b", "Bo", 9), ("a", "item-b", "AGREED", 8)),
        *(("b", "item-a", "Ann", 2), ("b", "item-a", "Bo", 4.5), ("b", "item-b", "Bo", 5)),
    ]
    found = office.json(essays(office, rows))
    assert [each["marks"] for each in found["candidates"]] == [5 + 8, 3.25 + 5]
    assert [(q["candidate"], q["kind"]) for q in found["queries"]] == [("b", "markers_disagree")]
    assert "2 and 4.5" in office.refused("publish --exam E")
    review = office.json("review --exam E")
    assert by("examiner", review["examiners"]).keys() == {"Ann", "Bo"}
    overall = review["agreement"][-1]
    assert (overall["mean_gap"], overall["agreed"], overall["unsettled"]) == (3.5, 1, 1)
    office.run("adjust --exam E --candidate b --item item-a --marks 3.25 --reason agreed")
    assert office.json("publish --exam E")["queries"] == []


def test_the_tolerance_is_part_of_the_standard(sqlite):
    rows = [("a", "item-a", "Ann", 2), ("a", "item-a", "Bo", 5), ("a", "item-b", "Bo", 5)]
    assert sqlite.json(essays(sqlite, rows, "--marker-tolerance 30%"))["queries"] == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("a", "item-a", "Bo", 11), "above this item's maximum"),
        (("a", "item-a", "Bo", ""), "one marker's mark is blank"),
        (("a", "item-a", "ANN", 5), "also in row 2"),
    ],
)
def test_every_markers_mark_is_checked(sqlite, row, cause):
    rows = [("a", "item-a", "Ann", 2), ("a", "item-b", "Ann", 5), row]
    assert cause in sqlite.refused(essays(sqlite, rows))


def test_a_wide_sheet_may_have_a_row_for_each_marker(sqlite):
    sqlite.exam("E", [10, 10], "50%")
    write("m.csv", "id,Marker,item-a,item-b\n1,A,4,2\n1,B,5,8\n1,Agreed,,7\n2,A,9,9\n")
    found = sqlite.json("classify m.csv --exam E --cohort C")
    assert [each["marks"] for each in found["candidates"]] == [4.5 + 7, 18]


def test_the_short_answers_import_unedited(sqlite):
    sqlite.run("add-exam SAQ", FINALS / "saq-items.csv")
    sqlite.run("add-cohort C --exam SAQ --date 2026", FINALS / "saq-marks.csv")
    given = pd.read_csv(FINALS / "saq-marks.csv").set_index(["Student No", "Question", "Marker"])
    given = given["Mark"].unstack()
    expected = given["Agreed"].fillna(given[["Marker 1", "Marker 2"]].mean(axis=1)).unstack()
    assert np.array(sqlite.marks("SAQ")[1:], float)[:, 1:] == approx(expected.to_numpy())


def test_adjusting_takes_the_effects_off_moves_the_pass_mark_and_can_be_undone(office):
    before = osce(office)
    office.run("publish --exam OSCE")
    effects = {e["examiner"]: e["effect"] for e in office.json("review --exam OSCE")["examiners"]}
    adjust = "adjust --exam OSCE --examiners --reason 'A harsh examiner'"
    assert "2600063" in office.refused(adjust)
    done = office.json(f"{adjust} --keep-passes")
    assert "allotted at random" in done["notes"][0]
    adjusted = OSCE.assign(
        Score=(OSCE["Score"] - OSCE["Examiner"].map(effects).round(2)).clip(0, 20)
    )
    after = office.json("classify --exam OSCE")
    totals = adjusted.groupby("Student No")["Score"].sum().to_dict()
    assert {c["candidate"]: c["marks"] for c in after["candidates"]} == approx(totals)
    assert after["pass_mark"] == approx(sum(by_polyfit(adjusted).values()) / 240)
    assert "already done" in office.refused(adjust)
    first = office.bank.exam_report("OSCE", edition=1)
    assert first.comparison.methods[0].pass_mark == before["pass_mark"]
    office.run("verify")
    office.run(f"{adjust} --undo --revoke-passes")
    undone = office.json("classify --exam OSCE")
    assert undone["pass_mark"] == before["pass_mark"]
    assert [c["marks"] for c in undone["candidates"]] == [c["marks"] for c in before["candidates"]]
    office.run("verify")


def test_one_examiner_at_each_station_cannot_be_adjusted(sqlite):
    OSCE[OSCE["Circuit"] == "Red"].to_csv("m.csv", index=False)
    osce(sqlite, "--pass-mark 58%", "m.csv")
    assert "no item had two" in sqlite.refused("adjust --exam OSCE --examiners --reason x")
    assert sqlite.json("review --exam OSCE")["examiners"][0]["effect"] is None


def test_the_automatic_minimum_is_what_a_candidate_on_the_pass_mark_would_pass(office):
    found = osce(office, "--pass-mark 58% --min-stations auto")
    # R's glm(cbind(passed, 12 - passed) ~ total, binomial), at 139.2 marks
    assert "predicted to pass 6.14 stations" in found["pass_mark_steps"][0]
    assert found["min_stations"] == 6
    resit = office.json(
        "classify --exam OSCE --cohort 2026 --resit", FINALS / "osce-resit-marks.csv"
    )
    assert resit["min_stations"] == 6


def with_comments(office):
    comments = [""] * len(OSCE)
    comments[0], comments[1] = "Rushed, said Okonjo.", "Unlike 2600000, thorough."
    marks = OSCE.assign(Comment=comments).replace("EX-01-Yellow", "Dr Ngozi Okonjo")
    marks.to_csv("m.csv", index=False)
    osce(office, marks="m.csv")


def test_feedback_shows_stations_and_domains_and_never_an_examiner(sqlite):
    with_comments(sqlite)
    sqlite.run("feedback --exam OSCE --output plain")
    sqlite.run("feedback --exam OSCE --output full --comments")
    plain, full = (Path(folder, "2600000.html").read_text() for folder in ("plain", "full"))
    assert ("Professionalism" in plain, "Rushed" in plain) == (True, False)
    assert "Rushed, said [examiner]." in full
    assert not any(name in full for name in ("Okonjo", "EX-"))
    own = OSCE[OSCE["Student No"] == "2600066"].set_index("Station")["Score"]
    failed = {station for station, mark in by_polyfit(OSCE).items() if own[station] < mark}
    stations = by("candidate", map(vars, sqlite.bank.feedback("OSCE").candidates))["2600066"]
    assert {each.station for each in stations["stations"] if not each.passed} == failed


def test_an_examiner_is_followed_across_years_and_can_be_erased(office):
    with_comments(office)
    write("m.csv", Path("m.csv").read_text().replace("Dr Ngozi", "DR  NGOZI"))
    pd.read_csv("m.csv").query("Site == 'South'").to_csv("m.csv", index=False)
    office.run("add-cohort 2027 m.csv --exam OSCE --date 2027")
    office.run("adjust --exam OSCE --cohort 2026 --examiners --reason 'Okonjo was kind'")
    followed = by("examiner", office.json("history examiners")["examiners"])
    assert [each["cohort"] for each in followed["Dr Ngozi Okonjo"]["sittings"]] == ["2026", "2027"]
    before = office.json("classify --exam OSCE --cohort 2026")["candidates"]
    office.run("erase --examiner 'dr ngozi okonjo' --yes")
    assert not any(words in str(office.dump()).lower() for words in ("okonjo", "was kind"))
    assert office.json("classify --exam OSCE --cohort 2026")["candidates"] == before
    office.run("verify")


def test_comments_are_personal_data(office):
    with_comments(office)
    office.run("history candidate 2600000 --all --output held.csv")
    assert any("Rushed" in row[-1] for row in read("held.csv"))
    office.run("erase --cohort 2026 --candidate 2600000 --yes")
    assert not any(word in str(office.dump()) for word in ("Rushed", "2600000"))


def test_an_answer_at_two_sites_is_refused_but_one_in_two_markers_files_is_not(sqlite):
    def marks(name, people, mark, site=None):
        rows = [(f"c{n}", "item-a", mark + n, name, site or "") for n in people]
        return [("candidate", "station", "marks", "examiner", "site"), *rows]

    sqlite.exam("E", [20], "50%")
    add, north = "add-cohort C --exam E --date 2026", save("n.csv", marks("Ng", range(4), 8))
    said = sqlite.refused(add, north, save("s.csv", marks("Sa", range(3, 7), 10)))
    assert "c3 has a mark for item-a from another site too, in row 5 of n.csv" in said
    both = [*marks("Ng", range(4), 8, "North"), *marks("Sa", range(3, 7), 10, "South")[1:]]
    assert "from another site too" in sqlite.refused(add, save("both.csv", both))
    assert "Marked more than once: 4" in sqlite.run(
        add, north, save("s.csv", marks("Sa", range(4), 10))
    )


def test_circuits_that_are_factored_apart_give_what_one_system_does(monkeypatch):
    random = np.random.default_rng(0)
    candidate, item = np.divmod(np.arange(120 * 4), 4)
    examiner = random.permutation(40)[candidate // 12 * 4 + item]
    marks = random.normal(0, 1, 120)[candidate] + random.normal(0, 0.5, 40)[examiner]
    given = model.Marks(marks + random.normal(0, 1, len(marks)), candidate, item, examiner)
    whole = model.fit_examiners(given)
    monkeypatch.setattr(model, "_EXAMINERS_AT_ONCE", 1)
    apart = model.fit_examiners(given)
    assert apart.effects == approx(whole.effects, abs=1e-5)
    assert apart.gap_errors == approx(whole.gap_errors, abs=1e-5)
