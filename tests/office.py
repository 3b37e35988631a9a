"""Running commands as an exams officer would, and making the files that they would bring."""

import base64
import csv
import io
import json
import shlex
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from itembank import Bank
from itembank.cli.app import run
from itembank.demo.sample import TABLE_2
from itembank.store.database import Database
from itembank.store.tables import metadata

BANKS = Path(__file__).with_name("banks").absolute()
CASES = Path(__file__).with_name("cases")
EXPORTS = Path(__file__).with_name("exports")
FINALS = Path(__file__).with_name("finals").absolute()
REFERENCE = Path(__file__).with_name("reference")
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


class Office:
    def __init__(self, db):
        self.db = str(db)

    @property
    def bank(self):
        return Bank(self.db)

    def call(self, command, *more):
        """The status, output and errors. Paths and other odd words go in `more`."""
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            words = [*shlex.split(command), *map(str, more)]
            status = run(words if "--db" in words else [*words, "--db", self.db])
        return status, out.getvalue(), err.getvalue()

    def run(self, command, *more):
        status, out, err = self.call(command, *more)
        assert status == 0, err
        return out

    def json(self, command, *more):
        return json.loads(self.run(command, *more, "--json"))

    def refused(self, command, *more, status=1):
        """The message of a refusal, which must leave the bank as it was."""
        before = self.dump()
        got, out, err = self.call(command, *more)
        assert (got, out) == (status, ""), err or out
        assert self.dump() == before
        return err

    def sql(self, statement):
        with Database(self.db).connect() as connection:
            result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def dump(self):
        with Database(self.db).connect() as connection:
            return {
                name: connection.execute(table.select().order_by(*table.primary_key)).all()
                for name, table in metadata.tables.items()
            }

    def add(self, exam, marks, options="", *, cohort=None, date=2025, **labels):
        file = save_marks("marks.csv", marks, **labels)
        return self.json(
            f"add-cohort {cohort or exam} {file} --exam {exam} --date {date} {options}"
        )

    def exam(self, exam, maxima, pass_mark=None, options=""):
        """Items called item-a, item-b and so on, and a fixed standard."""
        save("exam.csv", [("item", "max_marks"), *zip(item_ids(len(maxima)), maxima, strict=True)])
        self.run(f"add-exam {exam} exam.csv")
        if pass_mark:
            self.run(f"set-standard --exam {exam} --pass-mark {pass_mark} {options}")

    def classify(self, marks, maxima=None, pass_mark="50%", options=""):
        self.exam("E", maxima or [1] * len(marks[0]), pass_mark, options)
        return self.json(f"classify {save_marks('marks.csv', marks)} --cohort C --exam E")

    def leppink(self):
        """Table 2 as history, and NEW as an exam of the same items."""
        save("items.csv", [("item",), *((f"Q{n:03}",) for n in range(1, 101))])
        self.run("add-items items.csv")
        self.run("add-cohort past --exam OLD --date 2019", TABLE_2)
        self.run("add-exam NEW --like OLD")

    def marks(self, exam, options=""):
        self.run(f"export marks {exam} --output exported.csv --overwrite {options}")
        return read("exported.csv")


def write(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return name


def save(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name


def read(name):
    with Path(name).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def item_ids(items):
    """Ids that do not merely number the questions."""
    numbers = range(items) if isinstance(items, int) else items
    return ["item-" + "".join(chr(97 + int(digit)) for digit in str(n)) for n in numbers]


def save_marks(name, marks, items=None, who="c"):
    rows = marks.tolist() if isinstance(marks, np.ndarray) else marks
    headings = ["candidate", *item_ids(len(rows[0]) if items is None else items)]
    return save(name, [headings, *([f"{who}{n}", *row] for n, row in enumerate(rows, 1))])


def difficulties(items, seed=0):
    return np.random.default_rng(seed).normal(-0.4, 1, items)


def rasch(people, difficulty, seed=0, mean=0.0):
    random = np.random.default_rng([seed, people])
    chance = expit(random.normal(mean, 0.9, (people, 1)) - difficulty)
    return (random.random(chance.shape) < chance).astype(int)


def by(key, rows):
    return {row[key]: row for row in rows}


def finals_year(office):
    """Everything of the simulated year but the resit."""
    office.run("add-items", FINALS / "items.csv")
    exams = {
        "P1": ("p1-items", "p1-answers", "52%"),
        "P2": ("p2-items", "p2-answers", "55%"),
        "SAQ": ("saq-items", "saq-marks", "50%"),
        "OSCE": ("osce-stations", "osce-marks", "58% --min-stations 8"),
    }
    for exam, (items, marks, standard) in exams.items():
        office.run(f"add-exam {exam}", FINALS / f"{items}.csv")
        office.run(f"set-standard --exam {exam} --pass-mark {standard}")
        office.run(f"add-cohort 2026 --exam {exam} --date 2026-06-01", FINALS / f"{marks}.csv")
    office.run("add-assessment Finals", FINALS / "finals.toml")


def assert_as_expected(awards):
    """`awards` are the candidates of `results`, by their ids, after the resit."""
    _, *expected = read(FINALS / "expected.csv")
    assert len(awards) == len(expected)
    for who, *scores, outcome, grade in expected:
        found = [*(each["scaled"] for each in awards[who]["components"]), awards[who]["overall"]]
        assert found == pytest.approx([float(s) if s else None for s in scores], abs=1e-6)
        assert (awards[who]["outcome"], awards[who]["grade"] or "") == (outcome, grade)
