"""An id that reads like a summary gives the result of a plain one, or a refusal that names it."""

import os
import shutil

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from office import Office, save

AWKWARD = [
    *("Total", "Mean", "Max", "Min", "N", "SD", "Sum", "Average", "Median", "Count", "Range"),
    *("Discrimination", "Facility", "Score", "Grade", "Result", "Pass", "Rank", "Exam", "Section"),
    *("Age", "Time", "Status", "Notes", "Form", "Version", "Name", "Date", "Group", "Key"),
    *("Breaking bad news", "Total hip replacement", "Tumour grade", "van der Berg", "Pass mark"),
]
PLAIN = {"coded": lambda n: f"X{2 * n + 3}", "worded": lambda n: "plain" + "abcdefghij"[n] * 2}
PEOPLE, ITEMS, JUDGES = 9, 5, 4


class Story:
    """The same figures under any ids, with what the bank makes of them."""

    def __init__(self, seed, top):
        self.random = np.random.default_rng(seed)
        self.top = top
        self.marks = self.random.integers(0, top + 1, (PEOPLE, ITEMS))

    def exam(self, office, items):
        rows = [("item", "max_marks"), *((item, self.top) for item in items)]
        office.run("add-exam E", save("e.csv", rows))

    def stored(self, office):
        return [row[1:] for row in office.marks("E")[1:]]

    def wide(self, office, people, items, *labels):
        rows = [[who, *row] for who, row in zip(people, self.marks.tolist(), strict=True)]
        file = save("m.csv", [["candidate", *items], *labels, *rows])
        office.run("add-cohort C --exam E --date 2026", file)
        return self.stored(office)

    def marks_on_an_exam(self, office, people, items, judges):
        self.exam(office, items)
        return self.wide(office, people, items)

    def marks_that_make_the_exam(self, office, people, items, judges):
        maxima = [["Max marks", *[self.top] * ITEMS]] if self.top > 1 else []
        return self.wide(office, people, items, *maxima)

    def long_marks(self, office, people, items, judges):
        self.exam(office, items)
        rows = [(people[p], items[i], mark) for (p, i), mark in np.ndenumerate(self.marks)]
        file = save("m.csv", [("candidate", "item", "marks"), *rows])
        office.run("add-cohort C --exam E --date 2026", file)
        return self.stored(office)

    def counts(self, office, people, items, judges):
        won = self.random.integers(1, 40, ITEMS)
        rows = [("item", "successes", "failures"), *zip(items, won, 40 - won, strict=True)]
        office.run("add-cohort C --exam E --date 2026", save("m.csv", rows))
        return self.stored(office)

    def standard(self, office, method, rows, options=""):
        office.run(f"add-ratings --exam E --method {method}", save("r.csv", rows))
        return office.json(f"set-standard --exam E --method {method} {options}")["pass_mark"]

    def angoff(self, office, people, items, judges):
        self.exam(office, items)
        ratings = self.random.integers(30, 80, (ITEMS, JUDGES))
        rows = [[item, *(f"{r}%" for r in row)] for item, row in zip(items, ratings, strict=True)]
        return self.standard(office, "angoff", [["item", *judges], *rows])

    def beuk(self, office, people, items, judges):
        self.marks_on_an_exam(office, people, items, judges)
        shares = self.random.integers(40, 90, (JUDGES, 2)) / 100
        rows = [[judge, *row] for judge, row in zip(judges, shares.tolist(), strict=True)]
        return self.standard(office, "beuk", [("judge", "cut", "pass_rate"), *rows])

    def grades(self, office, people, items, judges):
        self.marks_on_an_exam(office, people, items, judges)
        grades = 1 + 2 * self.marks // self.top + np.arange(PEOPLE)[:, None] % 2
        rows = [[who, *row] for who, row in zip(people, grades.tolist(), strict=True)]
        table = [["candidate", *items], *rows]
        return self.standard(office, "borderline-regression", table, "--borderline-grade 2")


@pytest.mark.parametrize(
    ("story", "roles"),
    [
        (Story.marks_on_an_exam, ["people", "items"]),
        (Story.marks_that_make_the_exam, ["people", "items"]),
        (Story.long_marks, ["people", "items"]),
        (Story.counts, ["items"]),
        (Story.angoff, ["items", "judges"]),
        (Story.beuk, ["judges"]),
        (Story.grades, ["people", "items"]),
    ],
)
@settings(max_examples=int(os.environ.get("ITEMBANK_TEST_EXAMPLES", 25)), phases=[Phase.generate])
@given(
    data=st.data(),
    awkward=st.sampled_from(AWKWARD),
    style=st.sampled_from(list(PLAIN)),
    top=st.sampled_from([1, 10]),
    seed=st.integers(0, 1000),
)
def test_an_awkward_id_never_changes_a_result(
    sqlite_template, story, roles, data, awkward, style, top, seed
):
    def outcome(ids):
        office = Office(shutil.copy(sqlite_template, "bank.db"))
        try:
            return story(Story(seed, top), office, **ids)
        except AssertionError as refusal:
            return str(refusal)

    sizes = {"people": PEOPLE, "items": ITEMS, "judges": JUDGES}
    ids = {role: [role[0] + PLAIN[style](n) for n in range(size)] for role, size in sizes.items()}
    expected = outcome(ids)
    role = data.draw(st.sampled_from(roles))
    ids[role][data.draw(st.sampled_from([-1, 0, 1, 2]))] = awkward
    found = outcome(ids)
    if not isinstance(found, str):
        assert found == expected
    elif not isinstance(expected, str):
        assert "was not imported" in found
        assert awkward in found
