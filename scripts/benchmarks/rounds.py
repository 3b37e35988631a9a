"""An assessment with many resits."""

import datetime as dt
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import Figure, in_turns, itembank, ratio
from itembank import Bank, File, Sitting, StandardSettings
from itembank.domain.arrays import Ints

_PAPERS, _ITEMS, _COHORT, _RESITTERS = ("P1", "P2"), 100, 200, 10
_DIFFICULTY = np.random.default_rng(1).normal(0, 1, _ITEMS)
_RULES = b'resit_cap = 50\n[[component]]\nname = "Written"\nweight = 1\nexams = ["P1", "P2"]\n'


def _marks(exam: str, people: Ints, ability: float, random: np.random.Generator) -> File:
    lead = random.normal(ability, 0.7, (len(people), 1)) - _DIFFICULTY
    right = (random.logistic(size=lead.shape) < lead).astype(int)
    rows = [["candidate", *(f"{exam}-item{n}" for n in range(_ITEMS))]]
    rows += ([f"c{who}", *map(str, row)] for who, row in zip(people, right, strict=True))
    return File("marks.csv", "\n".join(map(",".join, rows)).encode())


def _bank(folder: Path, rounds: int) -> Path:
    """Nothing is published, so that every round is worked out afresh."""
    folder.mkdir()
    bank, random = Bank.create(folder / "itembank.db"), np.random.default_rng(0)
    for number in range(rounds):
        people = random.choice(_COHORT, _RESITTERS if number else _COHORT, replace=False)
        for day, exam in enumerate(_PAPERS):
            date = dt.date(2025, 1, 1) + dt.timedelta(7 * number + day)
            marks = _marks(exam, people, 0 if number else 1, random)
            bank.add_cohort(Sitting(exam, "C", date, resit=number > 0), marks)
        if number == 0:
            for exam in _PAPERS:
                bank.set_standard(exam, StandardSettings(pass_mark=0.5))
            bank.add_assessment("Finals", File("rules.toml", _RULES))
    return folder


def many_rounds(folder: Path) -> Iterator[Figure]:
    banks = [_bank(folder / str(rounds), rounds) for rounds in (2, 20, 60)]
    few, many, most = in_turns(
        [partial(itembank, "results Finals --cohort C --draft", bank) for bank in banks]
    )
    yield ratio("`results --draft`, 20 rounds of two papers beside 2", many, few, 2)
    yield ratio("The same, 60 rounds beside 2", most, few, None)
