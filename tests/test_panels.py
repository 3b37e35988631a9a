"""A panel of judges: their sheet, their agreement, and leaving one out."""

import numpy as np
import pytest
from office import FINALS, by, read, save, write

RATINGS = FINALS / "p1-angoff.csv"
FIGURES = np.array([row[1:] for row in read(RATINGS)[1:]], float).mean(axis=0) / 100
ANGOFF = "--exam P1 --method angoff"


@pytest.fixture
def rated(office):
    office.run("add-items", FINALS / "items.csv")
    office.run("add-exam P1", FINALS / "p1-items.csv")
    office.run(f"add-ratings {ANGOFF}", RATINGS)
    return office


def test_each_judges_figure_is_shown_and_the_one_apart_is_named(rated):
    standard = rated.json(f"set-standard {ANGOFF}")
    judges = standard["panel"]["judges"]
    assert standard["pass_mark"] == pytest.approx(FIGURES.mean())
    assert [each["pass_mark"] for each in judges] == pytest.approx(FIGURES)
    assert [each["judge"] for each in judges if each["stands_apart"]] == ["Judge 6"]
    spreads = {row[0]: np.ptp(np.array(row[1:], float)) for row in read(RATINGS)[1:]}
    disputed = {each["item"] for each in standard["panel"]["disagreements"]}
    assert disputed == {item for item, spread in spreads.items() if spread > 30}
    assert '--exclude-judge "Judge 6"' in rated.run("set-standard --exam P1")


@pytest.mark.parametrize("more", ["", "--add-sem -1"])
def test_the_results_that_turn_on_a_judge_are_those_that_leaving_them_out_changes(rated, more):
    def passes():
        return sum(each["passed"] for each in rated.json("classify --exam P1")["candidates"])

    rated.run(f"set-standard {ANGOFF} {more}")
    rated.run("add-cohort 2026 --exam P1 --date 2026", FINALS / "p1-answers.csv")
    judge = by("judge", rated.json("set-standard --exam P1")["panel"]["judges"])["Judge 6"]
    before = passes()
    without = rated.json(
        f"set-standard {ANGOFF} {more} --exclude-judge 'judge 6' --replace --reason apart"
    )
    assert without["announced_pass_mark"] == pytest.approx(FIGURES[:5].mean())
    assert passes() - before == judge["results_turning"] > 0
    rated.run("verify")


def test_leaving_a_judge_out_needs_a_reason_and_a_judge(rated):
    assert "--reason" in rated.refused(f"set-standard {ANGOFF} --exclude-judge 'Judge 6'", status=2)
    assert "no judge Jo" in rated.refused(f"set-standard {ANGOFF} --exclude-judge Jo --reason x")


def test_the_sheet_shows_the_question_and_a_second_round_starts_from_the_first(rated):
    rated.run("export ratings P1 --method angoff --second-round --output again.csv")
    headings, *rows = read("again.csv")
    first = dict(zip(headings, rows[0], strict=True))
    item = rated.json(f"show-item {first['item']}")
    assert first["stem"].endswith(item["lead_in"])
    assert (first["options"].splitlines()[1], first["key"]) == (
        f"B. {item['options'][1]}",
        item["key"],
    )
    assert first["first round"] == "mean 71%, from 60% to 90%"
    save("again.csv", [headings, *([*row[:-1], "50"] for row in rows)])
    rated.run(f"add-ratings again.csv {ANGOFF} --replace --reason 'second round'")
    expected = np.mean([*FIGURES[:5], 0.5])
    assert rated.json(f"set-standard {ANGOFF}")["pass_mark"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("item-a,6,7\nitem-b,5,4", "could be out of 100, or of less"),
        ("item-a,60,0.7\nitem-b,50,40\nitem-c,55,45", "0.7 stands among ratings from 0 to 100"),
        ("item-a,60,700\nitem-b,50,40", "700% is not a proportion"),
    ],
)
def test_ratings_on_a_doubtful_scale_are_refused(sqlite, rows, cause):
    sqlite.exam("P1", [1, 1, 1])
    assert cause in sqlite.refused(
        f"add-ratings {ANGOFF}", write("r.csv", f"item,Ann,Bo\n{rows}\n")
    )


def test_two_rounds_on_one_sheet_are_not_pooled(sqlite):
    sqlite.exam("P1", [1])
    sheet = write("r.csv", "item,Ann R1,Ann R2,Bo R1,Bo R2\nitem-a,20,60,30,60\n")
    assert "several rounds" in sqlite.refused(f"add-ratings {ANGOFF}", sheet)


def test_a_pass_mark_on_replaced_ratings_says_so_and_stops_publishing(rated):
    rated.run(f"set-standard {ANGOFF}")
    rated.run("add-cohort 2026 --exam P1 --date 2026", FINALS / "p1-answers.csv")
    headings, *rows = read(RATINGS)
    save("again.csv", [headings, *([*row[:-1], "50"] for row in rows)])
    rated.run(f"add-ratings again.csv {ANGOFF} --replace --reason revised")
    now = f"The new ones give {np.mean([*FIGURES[:5], 0.5]):.2%}, not {FIGURES.mean():.2%}"
    standard = rated.json("set-standard --exam P1")
    assert any(now in note for note in standard["notes"])
    assert [each["pass_mark"] for each in standard["panel"]["judges"]] == pytest.approx(FIGURES)
    assert now in " ".join(rated.refused("publish --exam P1").split())
    rated.run(f"set-standard {ANGOFF} --replace --reason revised")
    assert "ratings that have since" not in rated.call("publish --exam P1")[2]


def test_stored_ratings_can_be_seen(rated):
    (panel,) = rated.bank.show_ratings("P1").panels
    assert list(panel.judges) == read(RATINGS)[0][1:]
    assert "Judge 6" in rated.run("show-ratings --exam P1")


@pytest.mark.parametrize(
    "sheet",
    [
        "Question,Ann,Bo\n2,70%,90%\n1,40%,60%",
        "Q,Ann,Bo\nQ1,40%,60%\nQ2,70%,90%",
        "No,Question,Ann,Bo\n1,Which test?,40,60\n2,Which drug?,70,90",
        "No,Item,Ann,Bo\n1,renal,40,60\n2,heart,70,90",
    ],
)
def test_ratings_may_go_by_question_number(sqlite, sheet):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nrenal,1\nheart,1"))
    sqlite.run("add-ratings --exam E --method angoff", write("r.csv", sheet))
    assert sqlite.json("set-standard --exam E --method angoff")["pass_mark"] == pytest.approx(0.65)
    sqlite.run("add-exam F", write("f.csv", "item\nheart"))
    assert sqlite.json("set-standard --exam F --method angoff")["pass_mark"] == pytest.approx(0.8)


def test_too_few_question_numbers_are_refused(sqlite):
    sqlite.run("add-exam E", write("e.csv", "item,max_marks\nrenal,1\nheart,1\nlung,1"))
    sheet = write("r.csv", "Question,Ann,Bo\n1,40%,60%\n2,70%,90%")
    assert "numbers from 1 to 3" in sqlite.refused("add-ratings --exam E --method angoff", sheet)


def test_a_panel_may_rate_more_of_the_bank_than_the_paper_has(sqlite):
    sqlite.run("add-items", write("i.csv", "item,max_marks\nrenal,1\nheart,1\nlung,1"))
    sqlite.run("add-exam E", write("e.csv", "item\nrenal\nheart"))
    add, sheet = "add-ratings --exam E --method angoff", "item,Ann,Bo\nrenal,40%,60%\nlung,0%,9%"
    assert "lung is no item of E" in sqlite.refused(add, write("r.csv", sheet))
    assert "does not have: lung" in sqlite.run(add, write("r.csv", f"{sheet}\nheart,70%,90%"))
    assert sqlite.json("set-standard --exam E --method angoff")["pass_mark"] == pytest.approx(0.65)
