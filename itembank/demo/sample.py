"""The demo's files. The counts are Table 2 of Leppink (2020); all other marks are simulated."""

from pathlib import Path

import numpy as np
from scipy.special import logit

from itembank.bank.facade import Bank
from itembank.demo import questions
from itembank.domain.arrays import Ints
from itembank.domain.marks import TICKS
from itembank.domain.rating import GRADE_WORDS
from itembank.formats.saving import save
from itembank.formats.sheets import Rows, table_bytes
from itembank.measure.curves import Curves
from itembank.measure.simulate import sit

TABLE_2 = Path(__file__).with_name("leppink_table_2.csv")
LEAKED = "Q035"

MISKEYED = "Q259"
_SLIPPING = "Pharmacology"
_OPTIONS = questions.OPTIONS
_ITEMS, _NEW_EACH_YEAR, _COHORT = 260, 35, 70
_CIRCUITS = ("Red", "Blue", "Green")
_STATIONS = [station["item"] for station in questions.read("stations.csv")]
_RULES = """\
scaled_pass = 50
resit_cap = 50

[[component]]
name = "Knowledge"
exams = ["FINALS-2026"]
weight = 50

[[component]]
name = "Clinical"
exams = ["OSCE-2026"]
weight = 50

[grades]
Distinction = "top 10%"
Merit = "top 25%"
"""


class Sample:
    """Writes each file into the current folder and returns its name."""

    def __init__(self, bank: Bank) -> None:
        self.bank = bank
        self.random = np.random.default_rng(2020)
        self.counts = np.loadtxt(TABLE_2, int, delimiter=",", skiprows=1, usecols=(1, 2))
        known = -1.1 * logit((self.counts[:, 0] + 2) / (self.counts.sum(axis=1) + 3.4))
        self.difficulty = np.concatenate(
            [known, self.random.normal(-0.55, 0.8, _ITEMS - len(known))]
        )
        self.codes = [f"Q{number:03}" for number in range(1, _ITEMS + 1)]
        self.abilities = np.zeros(0)  # of the latest cohort
        self.questions = questions.read("questions.csv")
        self.topics = np.array([question["topic"] for question in self.questions])
        self.keys = self.random.integers(len(_OPTIONS), size=_ITEMS)
        self.right_options = (self.keys + (np.array(self.codes) == MISKEYED)) % len(_OPTIONS)

    def items(self) -> str:
        questions.save_pictures()
        rows = questions.item_table(self.codes, self.questions, self.right_options, self.keys)
        return _save("items.csv", rows)

    def table_2(self) -> str:
        rows = [
            [code, *counts] for code, counts in zip(self.codes, self.counts.tolist(), strict=False)
        ]
        return _save("leppink-table-2.csv", [["item", "successes", "failures"], *rows])

    def blueprint(self) -> str:
        rows = [[topic, 14, 18] for topic in np.unique(self.topics).tolist()]
        return _save("blueprint.csv", [["topic", "min", "max"], *rows])

    def first_year(self) -> str:
        items = np.arange(len(self.counts))
        return self._results(2021, items, self._marks(2021, items, 23).tolist())

    def later_year(self, year: int) -> str:
        used = len(self.counts) + _NEW_EACH_YEAR * (year - 2022)
        new = np.arange(used, used + _NEW_EACH_YEAR)
        leaked = self.codes.index(LEAKED)
        if year == 2025:
            self.difficulty[new] += 1.3
        reused = self.random.choice(np.delete(np.arange(used), leaked), 64, replace=False)
        items = self.random.permutation([leaked, *reused, *new])
        return self._results(year, items, self._marks(year, items, _COHORT).tolist())

    def this_year(self, exam: str) -> tuple[str, str]:
        """Return the answers to the assembled exam, and the key that `MISKEYED` should have."""
        items = self._items_of(exam)
        _save(f"{exam.lower()}.csv", [["item"], *([self.codes[item]] for item in items)])
        miskeyed, keys = self.codes.index(MISKEYED), self.right_options
        right = self._marks(2026, items, _COHORT)
        # A good item, so that its wrong key shows in a cohort of this size.
        standing = right.sum(axis=1) + self.random.normal(0, 10, _COHORT)
        right[:, items.tolist().index(miskeyed)] = standing > np.quantile(standing, 0.35)
        chosen = (
            keys[items] + (1 - right) * self.random.integers(1, len(_OPTIONS), right.shape)
        ) % len(_OPTIONS)
        file = self._results(2026, items, np.array(list(_OPTIONS))[chosen].tolist())
        return file, _OPTIONS[keys[miskeyed]]

    def stations(self) -> str:
        return _save("stations.csv", questions.station_table())

    def rules(self) -> str:
        save(Path("finals.toml"), _RULES.encode())
        return "finals.toml"

    def osce(self) -> str:
        """Write an OSCE for this year's cohort, whose skill goes partly with what they knew."""
        rows: list[list[object]] = [
            ["candidate", "circuit", "station", "examiner", "score", "grade"]
        ]
        skills = 1.3 * self.abilities + self.random.normal(0, 1.2, _COHORT)
        leniency = self.random.normal(0, 0.5, (len(_CIRCUITS), len(_STATIONS)))
        leniency[0, 2] -= 4
        for (row, column), luck in np.ndenumerate(
            self.random.normal(0, 1.8, (_COHORT, len(_STATIONS)))
        ):
            circuit, shown = row % len(_CIRCUITS), 13.5 + skills[row] + luck
            grade = np.digitize(shown + self.random.normal(0, 1), [9, 11.5, 14.5, 17])
            score = int(np.clip(round(shown + leniency[circuit, column]), 0, 20))
            where = [_CIRCUITS[circuit], _STATIONS[column], f"{_CIRCUITS[circuit]}-{column + 1}"]
            rows.append([f"SIM2026-{row + 1:02}", *where, score, list(GRADE_WORDS)[grade]])
        return _save("simulated-osce.csv", rows)

    def class_list(self) -> str:
        rows = [[f"SIM2026-{n:02}", f"S26{n:03}"] for n in range(1, _COHORT + 1)]
        return _save("class-2026.csv", [["candidate", "person"], *rows])

    def next_class_list(self, assessment: str, cohort: str) -> str:
        """Those who did not pass repeat the year, under new exam numbers."""
        awards = self.bank.results(assessment, cohort).candidates
        people = [f"S26{award.candidate[-2:]:0>3}" for award in awards if award.outcome != "pass"]
        people += [f"S27{n:03}" for n in range(1, _COHORT - len(people) + 1)]
        rows = [[f"SIM2027-{n:02}", person] for n, person in enumerate(people, 1)]
        return _save("class-2027.csv", [["candidate", "person"], *rows])

    def winter(self, exam: str) -> str:
        items = self._items_of(exam)
        return self._results(2027, items, self._marks(2027, items, _COHORT).tolist())

    def project(self) -> str:
        marks = np.clip(self.random.normal(63 + 8 * self.abilities, 8), 0, 100).astype(int)
        rows = [[f"SIM2027-{n:02}", mark] for n, mark in enumerate(marks.tolist(), 1)]
        return _save("simulated-project.csv", [["candidate", "mark"], *rows])

    def resit(self, exam: str) -> None:
        """A new paper, and the marks on it of those who failed, for the manual's example."""
        rested = np.setdiff1d(np.arange(len(self.counts)), self._items_of(exam))
        items = rested[rested != self.codes.index(LEAKED)][:60]
        _save("resit-2026.csv", [["item"], *([self.codes[item]] for item in items)])
        failed = [c.candidate for c in self.bank.classify(exam).candidates if not c.passed]
        abilities = self.random.normal(-0.6, 0.4, len(failed))
        marks = sit(Curves.rasch(self.difficulty[items]), abilities, self.random) // TICKS
        rows = [[who, *script] for who, script in zip(failed, marks.tolist(), strict=True)]
        _save("simulated-resit.csv", [["candidate", *(self.codes[i] for i in items)], *rows])

    def drafts(self) -> str:
        new = questions.read("drafts.csv")
        codes = [f"Q{_ITEMS + number}" for number in range(1, len(new) + 1)]
        keys = range(len(new))
        return _save("new-items.csv", questions.item_table(codes, new, keys, keys))

    def _items_of(self, exam: str) -> Ints:
        return np.array([self.codes.index(item.item) for item in self.bank.show_exam(exam).items])

    def _marks(self, year: int, items: Ints, candidates: int) -> Ints:
        difficulty = self.difficulty + 0.13 * (year - 2021) * (self.topics == _SLIPPING)
        difficulty[self.codes.index(LEAKED)] -= 3 * (year >= 2024)
        self.abilities = self.random.normal(-0.5 if year == 2023 else 0.1, 0.7, candidates)
        return sit(Curves.rasch(difficulty[items]), self.abilities, self.random) // TICKS

    def _results(self, year: int, items: Ints, cells: list[list[object]]) -> str:
        rows = [[f"SIM{year}-{number:02}", *row] for number, row in enumerate(cells, 1)]
        return _save(
            f"simulated-{year}.csv", [["candidate", *(self.codes[i] for i in items)], *rows]
        )


def _save(name: str, rows: Rows) -> str:
    save(Path(name), table_bytes(".csv", rows))
    return name
