"""Leaks, practice, luck, a handful on a new paper, and a standard that moves."""

from pathlib import Path

import numpy as np
import pytest
from office import by, difficulties, item_ids, rasch, save, write
from pytest import approx  # noqa: PT013
from scipy.optimize import brentq
from scipy.special import expit

from itembank.domain.marks import TICKS
from itembank.measure.exposure import weigh_exposure
from itembank.measure.tally import Tally

HARDNESS = difficulties(80)
LEAKED = list(range(0, 60, 4))
POPULATION = rasch(40_000, HARDNESS, seed=9)


def sat_after_a_leak(office, standard="", recalled=0.85, mean=0.0):
    """Return 0.8 times what the past cohorts would have scored, had they seen those items too."""
    office.add("OLD", rasch(200, HARDNESS[:60]), date=2024)
    office.exam("NEW", [1] * 80)
    if not standard:
        office.run("set-standard --exam NEW")
    marks = rasch(30, HARDNESS, seed=1, mean=mean)
    marks[:, LEAKED] |= np.random.default_rng(2).random((30, len(LEAKED))) < recalled
    office.add("NEW", marks, cohort="C", date="2025-06-01")
    if standard:
        office.run("set-standard --exam OLD --pass-mark", 0.8 * POPULATION[:, :60].mean())
        office.run(f"set-standard --exam NEW {standard}")
    return 0.8 * (
        POPULATION.mean() + recalled * (1 - POPULATION[:, LEAKED]).sum() / POPULATION.size
    )


def held(office):
    return {each["item"] for each in office.json("list-items --status held")["items"]}


@pytest.mark.parametrize("standard", ["", "--method equated", "--reference OLD"])
def test_a_leak_raises_the_pass_mark_and_both_figures_are_shown(sqlite, standard):
    target = sat_after_a_leak(sqlite, standard)
    found = sqlite.json("classify --exam NEW")
    (leak,) = found["leaks"]
    assert found["pass_mark"] == approx(leak["pass_mark"]) == approx(target, abs=0.025)
    # A reference rests on the links alone, and the scale drops those that shifted most.
    assert leak["if_trusted"] < target - (0.01 if "reference" in standard else 0.04)
    assert len(set(leak["items"]) & set(item_ids(LEAKED))) >= max(10, len(leak["items"]) - 2)
    said = sqlite.run("classify --exam NEW")
    assert all(f"{leak[name]:.1%}" in said for name in ("pass_mark", "if_trusted"))


def test_publishing_a_leak_takes_the_board_and_holds_its_items_once(office):
    sat_after_a_leak(office)
    (leak,) = office.json("classify --exam NEW")["leaks"]
    assert "--trust-reused" in office.refused("publish --exam NEW")
    office.run("publish --exam NEW --accept leak --reason agreed --dry-run")
    assert held(office) == set()
    office.run("publish --exam NEW --accept leak --reason agreed")
    assert held(office) == set(leak["items"])
    assert "Held after a leak" in office.run("show-exam NEW")
    office.run("release-item", leak["items"][0], "--reason", "reworded")
    office.run("adjust --exam NEW --item item-hj --drop --keep-passes --reason flawed")
    assert held(office) == {*leak["items"][1:], "item-hj"}
    office.run("set-standard --exam OLD --pass-mark 50%")
    office.run("publish --exam OLD")  # an item that leaked later is no flaw in it
    office.run("feedback --exam NEW --output pages")
    assert "leak" not in Path("pages/c1.html").read_text("utf-8")
    office.run("verify")


def test_the_board_may_reject_a_leak(sqlite):
    sat_after_a_leak(sqlite)
    (leak,) = sqlite.json("classify --exam NEW")["leaks"]
    sqlite.run("set-standard --exam NEW --trust-reused --replace --reason 'New teaching'")
    sqlite.run("publish --exam NEW")
    found = sqlite.json("classify --exam NEW")
    assert (found["leaks"], held(sqlite)) == ([], set())
    assert found["pass_mark"] == approx(leak["if_trusted"])
    assert "trusting the reused items" in found["cautions"][0]


def test_rejecting_a_published_leak_lets_its_items_go(sqlite):
    sat_after_a_leak(sqlite)
    (leak,) = sqlite.json("classify --exam NEW")["leaks"]
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    sqlite.run("set-standard --exam NEW --trust-reused --replace --reason appeal")
    sqlite.run("publish --exam NEW --reason appeal")
    assert sqlite.json("classify --exam NEW")["pass_mark"] == approx(leak["if_trusted"])
    assert held(sqlite) == set()


def test_a_leak_is_named_and_held_under_a_figure_that_stays_as_announced(sqlite):
    sat_after_a_leak(sqlite, "--as-announced")
    found = sqlite.json("classify --exam NEW")
    assert found["pass_mark"] == found["announced_pass_mark"]
    sqlite.run("publish --exam NEW --accept all --reason agreed")
    assert held(sqlite) == set(found["leaks"][0]["items"])


@pytest.mark.parametrize("published", [False, True])
def test_a_leak_is_not_carried_to_a_paper_without_those_items(office, published):
    sat_after_a_leak(office)
    if published:
        office.run("publish --exam NEW --accept leak --reason agreed")
    clean = [n for n in range(80) if n not in LEAKED]
    office.run("add-exam R", save("r.csv", [("item",), *zip(item_ids(clean))]))
    carried = office.json("set-standard --exam R --reference NEW")["pass_mark"]
    assert carried == approx(0.8 * POPULATION[:, clean].mean(), abs=0.025)


@pytest.mark.parametrize("published", [False, True])
def test_leaked_items_that_are_used_again_are_taken_as_unseen_and_put_to_the_board(
    sqlite, published
):
    sat_after_a_leak(sqlite)
    if published:
        sqlite.run("publish --exam NEW --accept leak --reason agreed")
    sqlite.run("add-exam R", save("r.csv", [("item",), *zip(item_ids(40))]))
    carried = sqlite.json("set-standard --exam R --reference NEW")["pass_mark"]
    assert carried == approx(0.8 * POPULATION[:, :40].mean(), abs=0.025)
    sqlite.add("R", rasch(6, HARDNESS[:40], seed=3), "--resit", cohort="C", date="2025-08-01")
    assert "had leaked before" in sqlite.refused("publish --exam R")


@pytest.mark.parametrize("set_before_the_first_sit_is_published", [False, True])
def test_a_resit_of_those_who_knew_the_items_has_one_pass_mark_in_any_order(
    sqlite, set_before_the_first_sit_is_published
):
    sat_after_a_leak(sqlite)
    sqlite.run("add-exam R", save("r.csv", [("item",), *zip(item_ids(40))]))
    steps = ["set-standard --exam R", "publish --exam NEW --accept leak --reason agreed"]
    first, second = steps if set_before_the_first_sit_is_published else reversed(steps)
    sqlite.run(first)
    marks = rasch(18, HARDNESS[:40], seed=3, mean=-0.5)
    marks[:, [n for n in LEAKED if n < 40]] = 1
    if not set_before_the_first_sit_is_published:
        sqlite.run(second)
    sqlite.add("R", marks, "--resit --overrule --reason leak", cohort="C", date="2025-08-01")
    figures = [sqlite.json("classify --exam R")["equated"]["pass_mark"]]
    if set_before_the_first_sit_is_published:
        sqlite.run(second)
        figures.append(sqlite.json("classify --exam R")["equated"]["pass_mark"])
    assert figures[0] == approx(figures[-1])
    assert figures[0] == approx(0.8 * POPULATION[:, :40].mean(), abs=0.02)


@pytest.mark.parametrize("accepted", [False, True])
@pytest.mark.parametrize("paper", [[n for n in range(80) if n not in LEAKED], list(range(80))])
def test_a_fixed_mark_on_a_leaked_paper_is_carried_as_that_paper_was_sat(sqlite, paper, accepted):
    def chances(ability, items):
        own = expit(ability - HARDNESS)
        own[LEAKED] += 0.85 * (1 - own[LEAKED])
        return own[items]

    sat_after_a_leak(sqlite)
    if accepted:
        sqlite.run("publish --exam NEW --accept leak --reason agreed")
    sqlite.run("set-standard --exam NEW --pass-mark 52% --replace --reason board")
    sqlite.run("publish --exam NEW" + " --keep-passes --reason board" * accepted)
    marks = (np.random.default_rng(3).random((25, len(paper))) < chances(-0.6, paper)).astype(int)
    options = "--resit --overrule --reason leak"
    sqlite.add("R", marks, options, cohort="C", date="2025-08-01", items=paper)
    at_the_cut = brentq(lambda ability: chances(ability, slice(None)).mean() - 0.52, -3, 3)
    found = sqlite.json("set-standard --exam R --reference NEW")["pass_mark"]
    assert found == approx(chances(at_the_cut, paper).mean(), abs=0.02)


def test_putting_dropped_items_back_brings_their_leak_back(sqlite):
    sat_after_a_leak(sqlite)
    before = sqlite.json("classify --exam NEW")
    suspect = before["leaks"][0]["items"][0]
    sqlite.run(f"adjust --exam NEW --item {suspect} --drop --reason leaked")
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    sqlite.run(f"adjust --exam NEW --item {suspect} --undo --revoke-passes --reason appeal")
    after = sqlite.json("classify --exam NEW")
    assert (after["pass_mark"], after["leaks"]) == (before["pass_mark"], before["leaks"])
    assert suspect in held(sqlite)


def test_what_a_cohort_knew_does_not_link_its_resit_either(sqlite):
    sat_after_a_leak(sqlite)
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    marks = rasch(20, HARDNESS, seed=7, mean=-0.5)
    levels = []
    for recalled in (0, 1):
        marks[:, LEAKED] |= recalled
        replacing = "--replace --reason again" * recalled
        sqlite.add("NEW", marks, f"--resit {replacing}", cohort="C", date="2025-08-01")
        levels.append(sqlite.json("history cohorts")["sittings"][-1]["cohort_effect"])
    assert levels[1] == approx(levels[0], abs=0.015)


def test_leaked_results_are_left_out_of_pooled_history(office):
    sat_after_a_leak(office)
    (leak,) = office.json("classify --exam NEW")["leaks"]
    office.run("publish --exam NEW --accept leak --reason agreed")
    office.run("add-exam AGAIN", save("a.csv", [("item",), *zip(leak["items"])]))
    found = office.json("set-standard --exam AGAIN --as-announced")
    assert found["successes"] + found["failures"] == 200 * len(leak["items"])
    assert found["left_out"][0]["left_out_because"] == "these items had leaked"
    record = office.json("history item", leak["items"][0])
    assert [each["counted"] for each in record["sittings"]] == [True, False]
    pooled = by("item", office.json("history items")["items"])[leak["items"][0]]
    assert pooled["successes"] + pooled["failures"] == 200


def test_an_accepted_leak_makes_no_strong_cohort_and_no_hard_items_next_year(sqlite):
    sat_after_a_leak(sqlite)
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    assert "stronger cohort" not in sqlite.run("history cohorts")
    paper = [*range(1, 60, 4), *range(60, 80)]
    sqlite.add("NEXT", rasch(100, HARDNESS[paper], seed=5), date=2026, items=paper)
    found = sqlite.json("set-standard --exam NEXT --method equated")
    assert found["pass_mark"] == approx(0.8 * POPULATION[:, paper].mean(), abs=0.025)
    assert sqlite.json("classify --exam NEXT")["leaks"] == []
    sqlite.run("set-standard --exam NEXT --method bayesian --replace --reason usual")
    assert "risen" not in sqlite.run("classify --exam NEXT")


def test_an_assessment_stops_for_a_leak_in_a_component(sqlite):
    sat_after_a_leak(sqlite)
    sqlite.run(
        "add-assessment F", write("f.toml", '[[component]]\nname="W"\nexams="NEW"\nweight=1')
    )
    assert "--accept leak" in sqlite.refused("publish --assessment F --cohort C")
    sqlite.run("publish --assessment F --cohort C --accept leak --reason agreed")
    assert len(held(sqlite)) >= 10
    sqlite.run("verify")


def test_items_that_leaked_to_a_large_cohort_are_still_reported_as_shifted(sqlite):
    marks = rasch(80, HARDNESS[:40], seed=1)
    marks[:, :12] |= np.random.default_rng(2).random((80, 12)) < 0.85
    sqlite.add("OLD", rasch(100, HARDNESS[:40]), date=2024)
    sqlite.add("NEW", marks, "--overrule --reason leak", date=2025)
    shifted = {each["item"] for each in sqlite.json("history cohorts")["shifted"]}
    assert len(shifted & set(item_ids(12))) >= 9


def test_a_strong_cohort_is_no_leak(sqlite):
    target = sat_after_a_leak(sqlite, recalled=0, mean=0.7)
    found = sqlite.json("classify --exam NEW")
    assert (found["leaks"], found["pass_mark"]) == ([], approx(target, abs=0.02))


def test_a_leak_is_found_in_part_marks(sqlite):
    random = np.random.default_rng(3)

    def marks(people):
        return random.binomial(4, expit(random.normal(0, 0.6, (people, 1)) - HARDNESS[:40]))

    def leaked(given):
        given[:, :8] += random.binomial(4 - given[:, :8], 0.8)
        return given

    sqlite.exam("NEW", [4] * 40)
    sqlite.add("OLD", marks(150)[:, :30], date=2024)
    sqlite.run("set-standard --exam NEW")
    sqlite.add("NEW", leaked(marks(25)), date=2025)
    found = sqlite.json("classify --exam NEW")
    assert found["leaks"][0]["items"] == item_ids(8)
    assert found["pass_mark"] == approx(0.8 * leaked(marks(20_000)).mean() / 4, abs=0.02)


def test_a_reversed_leak_carries_the_same_pass_mark_before_and_after_it_is_published(sqlite):
    sat_after_a_leak(sqlite)
    sqlite.run("publish --exam NEW --accept all --reason leak")
    sqlite.run("set-standard --exam NEW --trust-reused --replace --reason appeal")
    others = item_ids([n for n in range(80) if n not in LEAKED])
    sqlite.run("add-exam RESIT", save("resit.csv", [["item"], *([each] for each in others)]))
    carry = "set-standard --exam RESIT --reference NEW --dry-run"
    before = sqlite.json(carry)["pass_mark"]
    sqlite.run("publish --exam NEW --accept all --reason appeal")
    assert before == approx(sqlite.json(carry)["pass_mark"])


def test_items_that_became_harder_are_put_to_the_board_and_move_nothing(sqlite):
    sqlite.add("OLD", rasch(200, HARDNESS[:60]), date=2024)
    sqlite.exam("NEW", [1] * 80)
    sqlite.run("set-standard --exam NEW")
    marks = rasch(60, HARDNESS, seed=1)
    marks[:, LEAKED] &= np.random.default_rng(2).random((60, len(LEAKED))) < 0.35
    sqlite.add("NEW", marks, date=2025)
    found = sqlite.json("classify --exam NEW")
    assert "seem to have become harder" in found["cautions"][0]
    sqlite.run("set-standard --exam NEW --trust-reused --replace --reason same")
    assert sqlite.json("classify --exam NEW")["pass_mark"] == found["pass_mark"]


def test_a_standard_that_rises_with_its_cohorts_is_named_and_can_be_held_still(sqlite):
    marks = [rasch(150, HARDNESS[:50], seed=n, mean=0.3 * n) for n in range(4)]
    sqlite.add("E0", marks[0], date=2020)
    notes = []
    for n in (1, 2, 3):
        sqlite.run(f"add-exam E{n} --like E0")
        sqlite.run(f"set-standard --exam E{n} --cohorts", ",".join(f"E{k}" for k in range(n)))
        sqlite.add(f"E{n}", marks[n], date=2020 + n)
        notes.append(
            [each for each in sqlite.json(f"classify --exam E{n}")["notes"] if "risen" in each]
        )
    rise = 80 * (np.mean(marks[:3]) - np.mean(marks[0]))
    assert notes[0] == []
    assert f"risen by {rise:.1f} points since E1" in notes[2][0]
    assert "--reference E1" in notes[2][0]
    still = sqlite.json("set-standard --exam E3 --reference E1 --replace --reason still")
    assert still["pass_mark"] == approx(0.8 * np.mean(marks[0]), abs=0.002)


def test_assembly_allows_for_items_that_only_looked_hard(sqlite):
    """Every item is truly of 70%, so all of their differences are luck."""
    marks = (np.random.default_rng(4).random((2, 20, 150)) < 0.7).astype(int)
    sqlite.add("OLD", marks[0], "--overrule --reason alike", date=2024)
    found = sqlite.json("assemble NEW --items 40 --target-mean 0.6")
    assert found["pass_mark"] == approx(0.48, abs=0.01)
    assert found["likely_pass_mark"] == approx(0.56, abs=0.02)
    standard = sqlite.json("set-standard --exam NEW")
    assert standard["likely_pass_mark"] == approx(found["likely_pass_mark"], abs=0.005)
    save(
        "m.csv",
        [("candidate", *found["items"]), *([f"n{n}", *row[:40]] for n, row in enumerate(marks[1]))],
    )
    sat = sqlite.json("classify m.csv --exam NEW --cohort C --date 2025 --overrule --reason alike")
    assert sat["pass_mark"] == approx(0.56, abs=0.02)
    assert "looked hard by chance" in sat["pass_mark_steps"][0]
    sqlite.run("add-exam BY-HAND", save("e.csv", [("item",), *zip(found["items"])]))
    assert sqlite.json("set-standard --exam BY-HAND --cohorts OLD")["likely_pass_mark"] is None


def test_a_leak_of_last_years_new_items_does_not_pass_for_wear(sqlite):
    hardness = difficulties(130)
    leaked, paper = list(range(60, 80)), [*range(30, 85), *range(110, 130)]
    for year in (1, 2, 3):
        sqlite.add(f"E{year}", rasch(100, hardness[:60], seed=year), date=2020 + year)
    last = [*range(30), *range(60, 110)]
    sqlite.add("E4", rasch(100, hardness[last], seed=4), date=2024, items=last)
    marks = rasch(100, hardness, seed=5)
    marks[:, leaked] |= np.random.default_rng(6).random((100, 20)) < 0.8
    sqlite.add("E5", marks[:, paper], "--overrule --reason leak", date=2025, items=paper)
    sqlite.run("set-standard --exam E1 --pass-mark 52%")
    chances = expit(brentq(lambda at: expit(at - hardness[:60]).mean() - 0.52, -3, 3) - hardness)
    chances[leaked] += 0.8 * (1 - chances[leaked])
    found = sqlite.json("set-standard --exam E5 --reference E1")
    assert found["pass_mark"] == approx(chances[paper].mean(), abs=0.03)


def test_a_leak_that_is_yet_to_be_published_gives_no_topic_a_trend(sqlite):
    sqlite.add("OLDER", rasch(200, HARDNESS[:60], seed=3), date=2023)
    sat_after_a_leak(sqlite)
    topics = [(item, "Even" if n % 2 else "Odd") for n, item in enumerate(item_ids(80))]
    sqlite.run("add-items", save("topics.csv", [("item", "topic"), *topics]))
    before = [topic["trend"] for topic in sqlite.json("history topics")["topics"]]
    sqlite.run("publish --exam NEW --accept all --reason agreed")
    assert before == approx([topic["trend"] for topic in sqlite.json("history topics")["topics"]])
    assert before == approx([0, 0], abs=0.02)


def test_a_leak_that_is_yet_to_be_published_makes_no_cohort_stronger(sqlite):
    sat_after_a_leak(sqlite)
    before = sqlite.json("history cohorts")
    assert "seem to have leaked" in " ".join(before["notes"])
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    effects = [
        [s["cohort_effect"] for s in h["sittings"]]
        for h in (before, sqlite.json("history cohorts"))
    ]
    assert effects[0] == approx(effects[1])


def a_large_cohort_after(office, change):
    office.add("OLD", rasch(300, HARDNESS[:60]), date=2024)
    office.exam("NEW", [1] * 80)
    office.run("set-standard --exam NEW")
    hardness = HARDNESS + change * np.isin(np.arange(80), LEAKED)
    office.add("NEW", rasch(300, hardness, seed=1), "--overrule --reason simulated", date=2025)
    return office.run("classify --exam NEW")


def test_a_leak_is_the_cause_even_if_the_scale_sees_its_items_shift(sqlite):
    said = a_large_cohort_after(sqlite, -2.5)
    assert "which allows for a leak" in said
    assert "main cause" not in said


def test_harder_items_that_the_pass_mark_allows_for_are_not_allowed_for_twice(sqlite):
    said = a_large_cohort_after(sqlite, 2)
    assert "Reused items have shifted" in said
    assert "too high" not in said


def test_luck_is_no_greater_for_a_part_of_the_history(sqlite):
    """Every item is truly of 70%. One cohort of the three saw only half of them."""
    marks = (np.random.default_rng(4).random((4, 12, 150)) < 0.7).astype(int)
    for year, seen in enumerate((75, 150, 150)):
        sqlite.add(
            f"E{year}",
            marks[year, :, :seen],
            "--overrule --reason alike",
            cohort=f"C{year}",
            date=2021 + year,
        )
    items = sqlite.json("assemble NEW --items 40 --target-mean 0.62")["items"]
    save(
        "m.csv", [("candidate", *items), *([f"n{n}", *row[:40]] for n, row in enumerate(marks[3]))]
    )
    sqlite.run("add-cohort D m.csv --exam NEW --date 2025 --overrule --reason alike")
    found = sqlite.json("set-standard --exam NEW --method equated --cohorts C0")
    assert found["pass_mark"] == approx(0.56, abs=0.05)


def test_a_suspect_that_is_rekeyed_before_publishing_gives_no_history(sqlite):
    def answers(right):
        return np.where(right, "A", np.random.default_rng(3).choice(list("BCD"), right.shape))

    for exam, size in (("OLD", 60), ("NEW", 80)):
        rows = [("item", "key"), *((item, "A") for item in item_ids(size))]
        sqlite.run(f"add-exam {exam}", save("e.csv", rows))
    sqlite.add("OLD", answers(rasch(200, HARDNESS[:60])), date=2024)
    sqlite.run("set-standard --exam NEW")
    right = rasch(60, HARDNESS, seed=1)
    right[:, LEAKED] |= np.random.default_rng(2).random((60, len(LEAKED))) < 0.85
    sqlite.add("NEW", answers(right), cohort="C", date=2025)
    item = sqlite.json("classify --exam NEW")["leaks"][0]["items"][-1]
    said = sqlite.run("history item", item)
    assert ("seems to have leaked" in said, "No shift" in said) == (True, False)
    sqlite.run(f"adjust --exam NEW --item {item} --key 'A or B' --reason both")
    sqlite.run("publish --exam NEW --accept leak --reason agreed")
    assert [s["counted"] for s in sqlite.json("history item", item)["sittings"]] == [True, False]
    sqlite.run(f"adjust --exam NEW --item {item} --undo --reason one --keep-passes --accept all")
    assert [s["counted"] for s in sqlite.json("history item", item)["sittings"]] == [True, False]


def test_an_items_history_has_the_shifts_that_the_cohorts_history_has(sqlite):
    """The first and the last paper have only items that shift in common."""
    papers = range(30), range(10, 60), [*range(10), *range(30, 60)]
    for year, items in enumerate(map(list, papers)):
        hardness = HARDNESS[items] + 2 * (year == 2) * (np.array(items) < 4)
        marks = rasch(200, hardness, seed=year)
        rows = [("candidate", *item_ids(items)), *([f"c{n}", *row] for n, row in enumerate(marks))]
        if year == 0:
            rows = [[row[0], *row[1:5], *row[11:]] for row in rows]
        sqlite.run(
            f"add-cohort C{year} --exam E{year} --date {2020 + year} --overrule --reason x",
            save("m.csv", rows),
        )
    shifted = {found["item"] for found in sqlite.json("history cohorts")["shifted"]}
    assert "item-a" in shifted
    assert sqlite.json("history item item-a")["shifted"]


@pytest.mark.parametrize(("recalled", "abler"), [(0.5, 0.0), (0.7, 0.05), (0.87, 0.05)])
def test_a_large_cohorts_level_is_found_whatever_share_it_recalled(recalled, abler):
    random = np.random.default_rng(1)
    abilities = random.normal(0, 0.6, (500, 1))

    def sat(gain):
        return random.random((500, 80)) < expit(abilities + gain - HARDNESS)

    past, marks = [Tally.of(sat(0) * TICKS) for _ in range(2)], sat(abler)
    marks[:, LEAKED] |= random.random((500, len(LEAKED))) < recalled
    found = weigh_exposure(
        past, np.full(2, 0.5), Tally.of(marks * TICKS), np.full(80, TICKS), np.arange(80)
    )
    assert (found.is_a_leak, found.level) == (True, approx(abler, abs=0.035))
