"""Scripts that are too alike: the statistic, what it passes over, and that it stays private."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from office import difficulties, item_ids, rasch, save
from scipy.stats import binom, norm

from itembank.bank.analysis import copying as use_case
from itembank.measure import copying

ITEMS = item_ids(60)


def scripts(people=30):
    """Every key is A."""
    right = rasch(people, difficulties(len(ITEMS)) + 0.8)
    wrong = np.random.default_rng(1).choice(list("BCD"), right.shape)
    return np.where(right, "A", wrong).astype("U2")


def copied():
    answers = scripts()
    answers[6] = answers[2]
    return answers


def sit(office, answers, key="A", pilots=0, options=""):
    items = ITEMS[: answers.shape[1]]
    rows = [(item, key, "yes" if n < pilots else "") for n, item in enumerate(items)]
    office.run("add-exam E", save("exam.csv", [("item", "key", "pilot"), *rows]))
    office.add("E", answers, f"--overrule --reason simulated {options}")


def findings(office):
    return office.bank.review("E", copying=True).copying


def pairs(office):
    return [(pair.candidate, pair.other) for pair in findings(office).pairs]


def screened(answers):
    return copying.screen(answers, answers == 1, copying.rasch_chances(answers == 1, answers > 0))


def numbered(letters):
    return np.searchsorted(list("ABCD"), letters) + 1


def test_omega_by_hand():
    # Two share a script: right on 10 items, and option 2 on 20. Two short scripts have option 3
    # on each of those, so a wrong match has the chance 0.5 * 2/4, and a right one 0.5. Item 31
    # does not count, since one of the two left it.
    twin = [1] * 10 + [2] * 20
    answers = np.array([[*twin, 2], [*twin, 0], *[[0] * 10 + [3] * 19 + [0, 0]] * 2])
    answers = np.vstack([answers, *[[0] * 29 + [3, 0]] * 2])
    screening = copying.screen(answers, answers == 1, np.full(answers.shape, 0.5))
    (pair,) = screening.pairs
    assert pair[:5] == (0, 1, 30, 30, 20)
    assert pair.expected == pytest.approx(10 * 0.5 + 20 * 0.25)
    assert pair.omega == pytest.approx((30 - 10) / np.sqrt(10 * 0.25 + 20 * 0.1875))  # 8
    assert (screening.compared, screening.threshold) == (1, pytest.approx(2.576, abs=1e-3))


@pytest.mark.parametrize(("chance", "matches"), [(0.1, 20), (0.5, 50), (0.7, 60)])
def test_the_tail_is_the_binomials_where_the_chances_are_equal(chance, matches):
    (deviate,) = copying.tail_deviates(np.full((1, 60), chance), np.arange(60)[None] < matches)
    assert deviate == pytest.approx(norm.isf(binom.sf(matches - 1, 60, chance)), abs=0.03)


def test_several_who_share_a_script_are_all_found_whatever_the_blocks(monkeypatch):
    answers = numbered(scripts(23))
    answers[[9, 15, 22]] = answers[2]
    whole = sorted(pair[:2] for pair in screened(answers).pairs)
    monkeypatch.setattr(copying, "_SCRIPTS_AT_ONCE", 7)
    assert sorted(pair[:2] for pair in screened(answers).pairs) == whole
    assert whole == [(2, 9), (2, 15), (2, 22), (9, 15), (9, 22), (15, 22)]


def test_scripts_that_are_all_right_are_not_too_alike():
    answers = numbered(scripts())
    answers[:2] = 1
    assert screened(answers).pairs == screened(np.ones_like(answers)).pairs == []


def test_blanks_and_dont_knows_are_not_matches(sqlite):
    answers = scripts()
    answers[:2, 25:], answers[2:4, 25:], answers[4:6, 25:], answers[6, 10:] = "", "?", "*", ""
    sit(sqlite, answers, options="--dont-know ? --multiple-token *")
    found = findings(sqlite)
    assert (found.pairs, found.left_out) == ((), ("1 candidate with fewer than 20 answers",))


def test_corrections_pilots_and_several_options(sqlite):
    answers = np.vectorize({"A": "AB", "B": "A", "C": "BC", "D": "D"}.get, otypes=["U2"])(copied())
    answers[[2, 6], 5] = "D"
    sit(sqlite, answers, key="AB", pilots=2)
    (pair,) = findings(sqlite).pairs
    assert (pair.same, pair.same_wrong) == (60, (answers[2] != "AB").sum())
    for item, change in {3: "--drop", 4: "--credit-all", 5: "--key D"}.items():
        sqlite.run(f"adjust --exam E --item {ITEMS[item]} {change} --reason flawed")
    (pair,) = findings(sqlite).pairs
    assert (pair.same, pair.same_wrong) == (58, (np.delete(answers[2], [3, 4, 5]) != "AB").sum())
    sqlite.run("adjust --exam E --candidate c7 --set-aside --reason ill")
    found = findings(sqlite)
    assert (found.pairs, found.left_out[0]) == ((), "1 candidate set aside")


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        (scripts(19), "needs 20 candidates"),
        (scripts()[:, :19], "needs 20 items"),
        ((scripts() == "A").astype(int), "only the marks"),
    ],
)
def test_a_refusal_names_its_cause(sqlite, answers, cause):
    sit(sqlite, answers)
    assert cause in sqlite.refused("review --exam E --copying")


def test_too_large_a_sitting_is_refused(sqlite, monkeypatch):
    sit(sqlite, scripts())
    monkeypatch.setattr(use_case, "MOST_CELLS", 1000)
    assert "the limit is 1,000" in sqlite.refused("review --exam E --copying")
    monkeypatch.setattr(use_case, "MOST_CANDIDATES", 29)
    assert "30 candidates, and the limit is 29" in sqlite.refused("review --exam E --copying")


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as book:
        return "".join(book.read(name).decode(errors="ignore") for name in book.namelist())


def test_the_finding_is_shown_and_goes_nowhere_else(sqlite):
    sit(sqlite, copied())
    sqlite.run("set-standard --exam E --pass-mark 40%")
    before = sqlite.dump()
    shown = sqlite.run("review --exam E --copying --output out-items.csv")
    assert "a reason to look at the seating plan" in " ".join(shown.split())
    assert pairs(sqlite) == [("c3", "c7")]
    assert sqlite.dump() == before
    assert sqlite.json("review --exam E")["copying"] is None
    assert [each.copying for each in sqlite.bank.exam_report("E").reviews] == [None]
    for command in (
        "report --output out.html",
        "report --output out.xlsx",
        "feedback --output out",
    ):
        sqlite.run(f"{command} --exam E")
    files = [*Path().glob("out*.*"), *Path("out").rglob("*.html")]
    assert len(files) >= 33
    for text in [*map(text_of, files), sqlite.run("log")]:
        assert not any(word in text.lower() for word in ("too alike", "seating", "likeness"))


def test_an_officer_sees_the_finding_in_the_browser_and_a_meeting_does_not(sqlite, serve):
    sit(sqlite, copied())
    clerk = serve(sqlite.db)
    clerk.open("/sitting/copying?exam=E")
    clerk.press("Compare the scripts")
    assert all(words in clerk.text for words in ("seating plan", "c3", "c7"))
    meeting = serve(sqlite.db, "--read-only")
    meeting.open("/sitting/copying?exam=E")
    meeting.press("Compare the scripts")
    assert (meeting.page.get_by_role("alert").count(), "c7" in meeting.text) == (1, False)


def test_a_cohort_that_is_erased_gets_no_all_clear(sqlite):
    sit(sqlite, copied())
    (cohort,) = sqlite.json("status")["exams"]
    sqlite.run("erase --cohort", cohort["cohort"], "--reason", "old", "--yes")
    assert "has 0 who are not erased" in sqlite.refused("review --exam E --copying")
