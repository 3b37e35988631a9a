"""The demo's files. The counts are Table 2 of Leppink (2020); all the rest is simulated."""

from pathlib import Path

import numpy as np
from scipy.special import logit

from itembank.bank.facade import Bank
from itembank.domain.arrays import Ints
from itembank.domain.marks import TICKS
from itembank.domain.rating import GRADE_WORDS
from itembank.formats.saving import save
from itembank.formats.sheets import Rows, table_bytes
from itembank.measure.curves import Curves
from itembank.measure.simulate import sit

TABLE_2 = Path(__file__).with_name("leppink_table_2.csv")
LEAKED = "Q035"

_TOPICS = ("Cardiology", "Endocrinology", "Neurology", "Pharmacology", "Respiratory")
_SLIPPING = "Pharmacology"
_OPTIONS = "ABCD"
_ITEMS, _NEW_EACH_YEAR, _COHORT = 260, 35, 70
_CIRCUITS = ("Red", "Blue", "Green")
_STATIONS = (
    *("Chest pain", "Low mood", "Heart sounds", "Cranial nerves", "Cannulation"),
    *("Prescribing", "Consent", "Handover", "Acute care", "Bad news"),
)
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
        self.topics = np.resize(_TOPICS, _ITEMS)
        self.keys = self.random.integers(len(_OPTIONS), size=_ITEMS)

    def items(self) -> str:
        rows = [
            [
                code,
                topic,
                _OPTIONS[key],
                f"Simulated question {code}.",
                *(f"Option {o}" for o in _OPTIONS),
            ]
            for code, topic, key in zip(self.codes, self.topics.tolist(), self.keys, strict=True)
        ]
        return _save("items.csv", [["item", "topic", "key", "stem", *_OPTIONS], *rows])

    def table_2(self) -> str:
        rows = [
            [code, *counts] for code, counts in zip(self.codes, self.counts.tolist(), strict=False)
        ]
        return _save("leppink-table-2.csv", [["item", "successes", "failures"], *rows])

    def blueprint(self) -> str:
        return _save(
            "blueprint.csv", [["topic", "min", "max"], *([topic, 14, 18] for topic in _TOPICS)]
        )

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

    def this_year(self, exam: str) -> tuple[str, str, str]:
        """Answers to the assembled exam; the new item whose key is wrong, and its right key."""
        items = np.array([self.codes.index(item.item) for item in self.bank.show_exam(exam).items])
        _save(f"{exam.lower()}.csv", [["item"], *([self.codes[item]] for item in items)])
        miskeyed = int(items.max())
        keys = self.keys.copy()
        keys[miskeyed] = (keys[miskeyed] + 1) % len(_OPTIONS)
        right = self._marks(2026, items, _COHORT)
        # A good item, so that its wrong key shows in a cohort of this size.
        standing = right.sum(axis=1) + self.random.normal(0, 10, _COHORT)
        right[:, items.argmax()] = standing > np.quantile(standing, 0.35)
        chosen = (
            keys[items] + (1 - right) * self.random.integers(1, len(_OPTIONS), right.shape)
        ) % len(_OPTIONS)
        file = self._results(2026, items, np.array(list(_OPTIONS))[chosen].tolist())
        return file, self.codes[miskeyed], _OPTIONS[keys[miskeyed]]

    def stations(self) -> str:
        return _save("stations.csv", [["item", "max_marks"], *([name, 20] for name in _STATIONS)])

    def rules(self) -> str:
        save(Path("finals.toml"), _RULES.encode())
        return "finals.toml"

    def osce(self) -> str:
        """For this year's cohort, whose skill goes partly with what they knew."""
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
