"""A school's bank after ten years, with the files that its next year would bring."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.items import questions
from benchmarks.timing import itembank
from itembank.domain.arrays import Ints

YEARS = range(2016, 2026)
_PAPER, _REUSED, _STATIONS = 200, 140, 16
_RULES = """
[[component]]
name = "Knowledge"
exams = ["E2025"]
weight = 60

[[component]]
name = "Clinical"
exams = ["OSCE"]
weight = 40
"""


@dataclass(frozen=True)
class School:
    folder: Path
    candidates: int = 400
    items: int = 3000

    def ten_times(self, folder: Path) -> "School":
        return School(folder, 10 * self.candidates, 10 * self.items)

    def write_files(self) -> None:
        self.folder.mkdir()
        random = np.random.default_rng(self.candidates)
        bank = questions(self.items)
        bank.to_csv(self.folder / "items.csv", index=False)
        difficulty = random.normal(-0.6, 1, self.items)
        paper = np.arange(_PAPER)
        for year in (*YEARS, 2026):
            ability = random.normal(random.normal(0, 0.1), 0.9, self.candidates)
            right = random.random((self.candidates, _PAPER)) < expit(
                ability[:, None] - difficulty[paper]
            )
            keys = bank["key"].to_numpy()[paper].astype("U1").view(np.int32) - ord("A")
            wrong = (keys + random.integers(1, 5, right.shape)) % 5
            answers = self._sheet(
                np.array([*"ABCDE"])[np.where(right, keys, wrong)], bank["item"][paper], year
            )
            answers.to_csv(self.folder / f"{year}.csv")
            if year == 2025:
                self._write_osce(random, answers.index, ability)
            paper = _next_paper(random, paper)
        self._write_other_shapes(answers, self._sheet(right.astype(int), answers.columns, 2026))

    def _sheet(self, cells: np.ndarray, items: pd.Series | pd.Index, year: int) -> pd.DataFrame:
        people = pd.Index([f"{year}-{n:05}" for n in range(self.candidates)], name="candidate")
        return pd.DataFrame(cells, people, pd.Index(list(items), name="item"))

    def _write_other_shapes(self, answers: pd.DataFrame, marks: pd.DataFrame) -> None:
        marks.to_csv(self.folder / "marks.csv")
        answers.to_excel(self.folder / "answers.xlsx", engine="xlsxwriter")
        answers.melt(value_name="answer", ignore_index=False).to_csv(self.folder / "long.csv")
        items = pd.DataFrame({"item": answers.columns})
        items.to_csv(self.folder / "exam.csv", index=False)
        judged = items.assign(**{f"Judge {n}": 40 + 3 * n + items.index % 20 for n in range(8)})
        judged.to_csv(self.folder / "angoff.csv", index=False)
        (self.folder / "rules.toml").write_text(_RULES)

    def _write_osce(
        self, random: np.random.Generator, people: pd.Index, ability: np.ndarray
    ) -> None:
        stations = [f"Station {letter}" for letter in "ABCDEFGHIJKLMNOP"]
        pd.DataFrame({"item": stations, "max_marks": 20}).to_csv(
            self.folder / "stations.csv", index=False
        )
        who, where = np.divmod(np.arange(len(people) * _STATIONS), _STATIONS)
        skill = ability[who] + random.normal(0, 1, len(who))
        rows = {
            "candidate": people[who],
            "station": np.array(stations)[where],
            "examiner": [f"X{circuit}-{n}" for circuit, n in zip(who // 25, where, strict=True)],
            "score": (13 + 2.2 * skill).round().clip(0, 20).astype(int),
            "grade": np.array(["fail", "borderline", "pass", "good"])[
                np.digitize(skill + random.normal(0, 0.5, len(who)), [-1.8, -0.8, 0.8])
            ],
        }
        pd.DataFrame(rows).to_csv(self.folder / "osce.csv", index=False)

    def ten_years(self) -> list[str]:
        """The commands, which the first release has too."""
        commands = ["init", "add-items items.csv"]
        for year in YEARS:
            settings = "--pass-mark 50%" if year == YEARS[0] else ""
            commands += [
                f"add-cohort {year} {year}.csv --exam E{year} --date {year}-06-01",
                f"set-standard --exam E{year} {settings}",
                f"publish --exam E{year} --accept all --reason agreed",
            ]
        return commands

    def build(self) -> None:
        self.write_files()
        for command in (
            *self.ten_years(),
            "add-exam OSCE stations.csv --series OSCE",
            "set-standard --exam OSCE --method borderline-regression",
            "add-cohort 2025 osce.csv --exam OSCE --date 2025-06-08",
            "add-assessment Finals rules.toml",
            "add-exam NEW exam.csv",
            "set-standard --exam NEW",
            "add-exam DRAFT --like E2020",
            "edit-item SPARE --new --draft --stem Why?",
            "retire-item I10999 --reason outdated",
        ):
            itembank(command, self.folder)


def _next_paper(random: np.random.Generator, paper: Ints) -> Ints:
    fresh = paper.max() + 1 + np.arange(_PAPER - _REUSED)
    return np.concatenate([random.choice(paper, _REUSED, replace=False), fresh])
