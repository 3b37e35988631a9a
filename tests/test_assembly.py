"""`assemble`, and editing and exporting an exam."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from office import Office, difficulties, item_ids, rasch, read, save, save_marks, write
from pytest import approx  # noqa: PT013

from itembank import Assembly, ItembankError
from itembank.measure import assembly
from itembank.measure.assembly import Programme, Row, Rule, Solution, solve, within
from itembank.measure.merit import PastResults, merit


def check_targets(office, items, target=0.625, options=""):
    found = office.json(f"assemble A --items {items} --target-mean {target} {options}")
    assert len(set(found["items"])) == items
    assert (found["pooled_mean"], found["expected_mean"]) == approx((target, target), abs=0.005)
    standard = office.json("set-standard --exam A")
    assert (standard["pass_mark"], standard["marks_to_pass"]) == (
        found["pass_mark"],
        found["marks_to_pass"],
    )
    assert standard["successes"] / (standard["successes"] + standard["failures"]) == approx(
        found["pooled_mean"]
    )
    return found


def leppinks_items(office):
    office.leppink()
    office.run("delete-exam NEW")


def test_fifty_of_leppinks_items(office):
    leppinks_items(office)
    found = check_targets(office, 50)
    # At most sqrt(50 / 4) marks, which items of exactly even chances at the cut would give.
    assert 3.3 < found["sem_at_cut_marks"] < 3.54


def test_fifty_medical_admission_items(sqlite, admission):
    sqlite.run("add-cohort C --exam E --date 2016", admission / "marks.csv")
    found = check_targets(sqlite, 50)
    headings, *rows = read(admission / "marks.csv")
    marks = np.array(rows)[:, [headings.index(item) for item in found["items"]]].astype(int)
    assert marks.mean() == approx(0.625, abs=0.005)


def test_seeds_give_different_exams_and_the_same_seed_the_same(sqlite):
    leppinks_items(sqlite)
    one, again, two = (
        sqlite.json(f"assemble A --items 30 --seed {n} --dry-run")["items"] for n in (1, 1, 2)
    )
    assert one == again
    assert len({*one} & {*two}) <= 20


@pytest.mark.parametrize("seed", range(25))
def test_the_solver_finds_what_exhaustive_search_finds(seed):
    random = np.random.default_rng(seed)
    worth = random.random(12)
    facility = random.uniform(0.3, 0.9, 12)
    share = random.random(12) - 0.5
    rows = [
        Row.count(np.arange(12), 5, 5),
        Row.count(np.arange(4), 1, 2),
        *within(facility, np.ones(12), 0.62, 0.63),
    ]

    def value(items):
        return worth[items].sum() - 0.5 * max(0, share[items].sum())

    exams = [list(each) for each in combinations(range(12), 5)]
    valid = [
        e for e in exams if 1 <= sum(i < 4 for i in e) <= 2 and 0.62 <= facility[e].mean() <= 0.63
    ]
    chosen = solve(
        Programme(worth, [Rule("", rows)], [Row.of(share, high=0)], 0.5), 10, gap=0
    ).chosen
    assert (chosen is None and not valid) or np.flatnonzero(chosen).tolist() == max(
        valid, key=value
    )


def test_the_shortlist_of_a_large_bank_loses_next_to_nothing():
    random = np.random.default_rng(0)
    worth, rule = random.random(3000), Rule("", [Row.count(np.arange(3000), 40, 40)])
    assert (
        worth[solve(Programme(worth, [rule]), 10).chosen].sum()
        >= 0.995 * np.sort(worth)[-40:].sum()
    )


def test_an_item_does_not_win_through_a_lucky_estimate():
    responses, facility = np.array([5.0, 400, 400]), np.array([0.6, 0.6, 0.6])
    lucky, proven, poor = merit(
        PastResults(responses, facility, facility * 0.4, np.array([0.9, 0.45, 0.0]), responses),
        0.625,
        0.5,
    )
    assert proven > lucky > poor


def random_bank(office, seed, items=60):
    """Two past cohorts with overlapping papers, and ten new items."""
    random, codes = np.random.default_rng(seed), item_ids(items)
    marks = random.choice([1, 1, 2], items)
    topics = random.choice(list("xyz"), items)
    facility = random.uniform(0.3, 0.95, items)
    save("items.csv", [("item", "max_marks", "topic"), *zip(codes, marks, topics, strict=True)])
    office.run("add-items items.csv")
    counts = np.zeros((2, items))
    for year, paper, people in ((2020, range(40), 20), (2025, range(30, 50), 90)):
        won = random.binomial(people, facility[paper])
        counts[:, paper] += [won, np.full(len(won), people)]
        save(
            "c.csv",
            [
                ("item", "successes", "failures"),
                *((codes[i], w, people - w) for i, w in zip(paper, won, strict=True)),
            ],
        )
        office.run(f"add-cohort Y{year} c.csv --exam E{year} --date {year}-06-01")
    return codes, marks, topics, counts


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    new=st.integers(0, 3),
    spare=st.sampled_from(["rest", "unseen", "overlap"]),
)
def test_every_constraint_holds_on_random_banks(sqlite_template, seed, new, spare):
    office = Office(shutil.copy(sqlite_template, "random.db"))
    codes, marks, topics, (won, sat) = random_bank(office, seed)
    office.run(f"retire-item {codes[2]} --reason old")
    office.run(f"adjust --exam E2020 --item {codes[3]} --drop --reason flawed")
    limits = {
        "rest": {"rest_days": 400, "date": "2026-06-01"},
        "unseen": {"unseen_by": ["Y2025"]},
        "overlap": {"overlap_with": ["E2025"], "max_overlap": 2},
    }
    options = Assembly(
        items=14,
        marks=18,
        new_items=new,
        blueprint=write("b.csv", "topic,min,max\nx,3,5\nY,2,\n"),
        include=[codes[0]],
        exclude=[codes[1]],
        apart=[",".join(codes[4:8])],
        together=[",".join(codes[8:11])],
        seed=seed,
        **limits[spare],
    )
    exam = [codes.index(code) for code in office.bank.assemble("A", options).items]
    old = [item for item in exam if item < 50]
    assert (len(set(exam)), marks[exam].sum(), len(old)) == (14, 18, 14 - new)
    assert 3 <= sum(topics[exam] == "x") <= 5
    assert sum(topics[exam] == "y") >= 2
    assert {0, 1, 2, 3} & {*exam} == {0}
    assert len({4, 5, 6, 7} & {*exam}) <= 1
    assert not {8, 9, 10} & {*exam} or exam[exam.index(8) :][:3] == [8, 9, 10]
    assert sum(30 <= item < 50 for item in exam) <= (2 if spare == "overlap" else 0)
    assert (won * marks)[old].sum() / (sat * marks)[old].sum() == approx(0.625, abs=0.005)
    assert np.average(won[old] / sat[old], weights=marks[old]) == approx(0.625, abs=0.005)


def test_past_cohorts_are_used_evenly(sqlite):
    for name, items in (("A", range(70)), ("B", range(70, 100))):
        save(
            "c.csv",
            [("item", "successes", "failures"), *((item, 25, 15) for item in item_ids(items))],
        )
        sqlite.run(f"add-cohort {name} c.csv --exam E{name} --date 2020")
    assert sqlite.json("assemble X --items 40")["cohort_shares"] == {"A": 0.5, "B": 0.5}


def test_an_impossible_exam_says_what_conflicts_and_what_is_within_reach(sqlite):
    codes, _, topics, _ = random_bank(sqlite, 1)
    write("b.csv", "topic,min,max\nx,40,50\n")
    assert f"x needs 40 items and {sum(topics[:50] == 'x')} are eligible" in sqlite.refused(
        "assemble A --items 45 --blueprint b.csv"
    )
    message = sqlite.refused(
        f"assemble A --items 20 --include {codes[0]},{codes[1]},{codes[2]} --apart "
        f"{codes[0]},{codes[1]}"
    )
    assert message.splitlines()[1:4] == [
        "  item-a included",
        "  item-b included",
        "  item-a and item-b kept apart",
    ]


def test_an_unreachable_mean_gives_the_easiest_possible(sqlite):
    save(
        "c.csv",
        [
            ("item", "successes", "failures"),
            *zip(item_ids(4), (56, 60, 30, 40), (44, 40, 70, 60), strict=True),
        ],
    )
    sqlite.run("add-cohort C c.csv --exam E --date 2020")
    assert "easiest possible exam has a mean of 58.0%" in sqlite.refused("assemble A --items 2")


def test_a_time_limit_is_reported(sqlite, monkeypatch):
    leppinks_items(sqlite)
    monkeypatch.setattr(assembly, "solve", lambda *given: Solution(solve(*given).chosen, True))
    assert "time limit" in sqlite.json("assemble A --items 30")["notes"][0]
    monkeypatch.setattr(assembly, "solve", lambda *given: Solution(None, True))
    with pytest.raises(ItembankError, match="`time_limit`"):
        sqlite.bank.assemble("B", Assembly(items=30))


def test_a_draft_can_be_edited_until_it_has_a_standard(office):
    leppinks_items(office)
    before = office.json("assemble A --items 30")["items"]
    after = office.json(f"swap-item --exam A --item {before[4]}")
    assert [n for n in range(30) if after["items"][n] != before[n]] == [4]
    assert (after["pooled_mean"], after["expected_mean"]) == approx((0.625, 0.625), abs=0.005)
    order = [item["item"] for item in office.json(f"reorder-exam A {before[9]}")["items"]]
    assert order[:2] == [before[9], before[0]]
    office.run("delete-exam A")
    office.run("assemble A --items 20")
    office.run("set-standard --exam A")
    for command in ("delete-exam A", "reorder-exam A Q001", "swap-item --exam A --item Q001"):
        assert "has a standard" in office.refused(command)


def test_the_paper_has_no_key_and_the_mark_sheet_reads_back(sqlite):
    sqlite.run(
        "add-exam E",
        write("e.csv", "item,key,stem,A,B\nHEART,B,Is 1 < 2 <b>?,no,yes\nLUNG,A,Why?,x,y\n"),
    )
    sqlite.run("export exam E --output paper.html")
    paper, key = (
        Path(name).read_text(encoding="utf-8") for name in ("paper.html", "paper-key.html")
    )
    assert "Is 1 &lt; 2 &lt;b&gt;?" in paper
    assert "HEART" not in paper
    assert "<b>B</b>" in key
    sqlite.run("export exam E --output sheet.csv")
    sqlite.run("set-standard --exam E --pass-mark 50%")
    save("sheet.csv", [*read("sheet.csv"), ["007", "B", "B"]])
    assert sqlite.json("classify sheet.csv --cohort C --exam E")["candidates"][0]["marks"] == 1
    for name in ("exam.xml", "exam.zip"):
        sqlite.run(f"export exam E --output {name}")
        assert sqlite.json(f"add-items {name}")["unchanged"] == ["HEART", "LUNG"]


def test_a_swap_can_be_undone_and_outlives_a_deleted_draft(sqlite):
    sqlite.add("OLD", rasch(100, difficulties(60)))
    sqlite.run("assemble P --items 10")
    first = sqlite.json("assemble U --items 10 --overlap-with P")["items"]
    sqlite.run("delete-exam P")
    second = sqlite.json("swap-item --exam U --item", first[0])["items"]
    assert sqlite.json("swap-item --exam U --item", second[0], "--for", first[0])["items"] == first


def test_an_exam_made_by_hand_takes_the_replacement_that_is_named(sqlite):
    sqlite.add("OLD", rasch(30, difficulties(5)))
    sqlite.run("add-exam NEW --like OLD")
    sqlite.run("add-items", write("new.csv", "item,max_marks,topic\nessay,5,Other\n"))
    found = sqlite.json("swap-item --exam NEW --item item-a --for essay")
    assert (found["items"][0], found["total_marks"]) == ("essay", 9)


@pytest.mark.parametrize(
    ("size", "reach"),
    [
        ("--marks 500", "1 and 20 marks"),
        ("--marks 10.5", "steps of 1,"),
        ("--items 10 --marks 5", "10 and 10 marks"),
    ],
)
def test_marks_out_of_reach_say_what_is_within_it(sqlite, size, reach):
    sqlite.add("OLD", rasch(30, difficulties(20)))
    assert reach in sqlite.refused(f"assemble NEW {size}")


def test_the_forecast_holds_for_long_stations(sqlite):
    random = np.random.default_rng(0)

    def cohort():
        marks = 12.5 + random.normal(0, 3, (200, 1)) + random.normal(0, 1.7, (200, 8))
        return marks.round().clip(0, 20).astype(int)

    sqlite.exam("OLD", [20] * 8)
    past = sqlite.add("OLD", cohort())
    forecast = sqlite.json(f"assemble NEW --items 8 --target-mean {past['mean_score']:.3f}")
    sqlite.run("set-standard --exam NEW")
    found = sqlite.json("classify --cohort C --exam NEW", save_marks("new.csv", cohort()))
    assert forecast["sem_at_cut"] == approx(found["sem_at_cut"], rel=0.1)
    assert forecast["ambiguous_band"] == approx(found["ambiguous_band"], abs=2)


def test_no_overlap_must_say_with_what(sqlite):
    assert "--overlap-with" in sqlite.refused("assemble NEW --items 5 --max-overlap 0", status=2)
