"""A sitting with its corrections applied. What was imported is never edited."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import compress
from math import ceil

import numpy as np
from sqlalchemy import select

from itembank.bank.lookup import SittingRow, signed
from itembank.bank.papers import Paper, Version, load_paper, versions
from itembank.bank.responses import Counts, Responses, load_counts, load_responses
from itembank.errors import ItembankError
from itembank.keys import earned
from itembank.marks import to_marks
from itembank.measure.arrays import Flags, Ints
from itembank.measure.tally import Tally
from itembank.records import Cells, Item
from itembank.results.sittings import CorrectionEntry
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import marks


@dataclass(frozen=True)
class Amendment:
    """A row of the correction table. It applies to an item, a candidate, or one of their marks."""

    kind: str
    column: int | None = None
    candidate: str | None = None
    version: Version | None = None
    ticks: int | None = None
    entry: models.Log | None = None

    @property
    def target(self) -> tuple[int | None, str | None]:
        return self.column, self.candidate

    def describe(self, paper: Paper) -> str:
        item = "" if self.column is None else f"item {paper.codes[self.column]}"
        who = f"candidate {self.candidate}" if self.candidate else ""
        key = self.version.item.key or "" if self.version else ""
        return {
            "drop": f"Dropped {item}",
            "credit": f"Credited everyone on {item}",
            "key": f"Re-marked {item} with the key {key.replace('|', ' or ')}",
            "mark": f"Gave {who} a mark of {marks(to_marks(self.ticks or 0))} on {item}",
            "set-aside": f"Set {who} aside",
            "undo": f"Undid the last correction of {' on '.join(filter(None, (who, item)))}",
        }[self.kind]


def in_force(amendments: Sequence[Amendment]) -> list[Amendment]:
    """The latest for each target. Undoing one brings back the one before it."""
    stacks: dict[object, list[Amendment]] = {}
    for amendment in amendments:
        stack = stacks.setdefault(amendment.target, [])
        stack[:] = stack[:-1] if amendment.kind == "undo" else [*stack, amendment]
    return [stack[-1] for stack in stacks.values() if stack]


def mark_answers(answers: Cells, column: int, item: Item) -> Ints:
    """What a column of stored answers earns by an item's key."""
    worth = np.zeros(len(answers.texts), np.int64)
    for code in answers.distinct(column).keys() - {0}:
        worth[code] = earned(
            answers.texts[code],
            item.key or "",
            maximum=item.max_ticks or 0,
            per_option=item.marking == "per-option",
            penalty=item.penalty_ticks or 0,
        )
    return worth[answers.codes[:, column]]


@dataclass(frozen=True)
class Marked:
    sitting: SittingRow
    paper: Paper
    imported: Responses | Counts
    amendments: Sequence[Amendment] = ()

    @cached_property
    def _in_force(self) -> list[Amendment]:
        return in_force(self.amendments)

    def _columns(self, kind: str) -> Flags:
        return np.isin(
            range(len(self.paper)), [a.column or 0 for a in self._in_force if a.kind == kind]
        )

    @cached_property
    def kept(self) -> Flags:
        """The items that count towards the total."""
        return ~self._columns("drop")

    @cached_property
    def measuring(self) -> Flags:
        """The items that also say something about ability, and so enter the history."""
        return self.kept & ~self._columns("credit")

    @cached_property
    def versions(self) -> list[Version]:
        """The version that each item was marked by."""
        rekeyed = {a.column: a.version for a in self._in_force if a.version}
        return [rekeyed.get(column, version) for column, version in enumerate(self.paper.versions)]

    @property
    def measuring_versions(self) -> list[Version]:
        return list(compress(self.versions, self.measuring))

    @property
    def set_aside(self) -> list[str]:
        return [a.candidate or "" for a in self._in_force if a.kind == "set-aside"]

    @property
    def total_ticks(self) -> int:
        return int(self.paper.maxima[self.kept].sum())

    @cached_property
    def responses(self) -> Responses:
        """The marks after corrections, without those set aside. Dropped items keep their column."""
        given = self.imported
        if isinstance(given, Counts):
            raise ItembankError(f"Only counts survive of {self.sitting}: it has no candidates.")
        if not self._in_force:
            return given
        ticks = given.ticks.copy()
        answered = given.answered.copy()
        row_of = given.row_of
        for amendment in self._in_force:
            if amendment.version and amendment.column is not None and given.answers:
                item = amendment.version.item
                ticks[:, amendment.column] = mark_answers(given.answers, amendment.column, item)
        for amendment in self._in_force:
            if amendment.ticks is not None and amendment.candidate in row_of:
                at = row_of[amendment.candidate], amendment.column or 0
                ticks[at], answered[at] = amendment.ticks, True
        credited = self._columns("credit")
        ticks[:, credited] = (self.paper.maxima * given.presented)[:, credited]
        counted = ~np.isin(given.candidates, self.set_aside)
        return replace(given, ticks=ticks, answered=answered).rows(counted)

    @property
    def totals(self) -> Ints:
        return self.responses.ticks @ self.kept

    def passes(self, pass_mark: Fraction) -> Flags:
        return self.totals >= ceil(pass_mark * self.total_ticks)

    @cached_property
    def one_paper(self) -> bool:
        return bool(self.responses.presented[:, self.kept].all())

    def need_one_paper(self) -> None:
        if not self.one_paper:
            sizes = self.responses.presented[:, self.kept].sum(axis=1)
            raise ItembankError(
                f"The candidates of {self.sitting} were given different items (as few as "
                f"{sizes.min()} of {self.kept.sum()}), so one pass mark cannot serve them all.",
                remedy="add-cohort can store such a sitting as history. To classify, import each "
                "paper as its own exam, or drop the items that not everyone was given.",
            )

    @cached_property
    def tally(self) -> Tally:
        """Of the measuring items, which it numbers from 0."""
        responses = self.responses
        return Tally.of(responses.ticks[:, self.measuring], responses.presented[:, self.measuring])


def described(amendments: Sequence[Amendment], paper: Paper) -> list[CorrectionEntry]:
    standing = in_force(amendments)
    return [
        CorrectionEntry(
            exam=paper.exam,
            change=amendment.describe(paper),
            in_force=any(amendment is each for each in standing),
            **signed(amendment.entry),
        )
        for amendment in amendments
        if amendment.entry
    ]


def load_amendments(work: Work, sitting_id: int, as_of: int | None = None) -> list[Amendment]:
    table = models.Correction
    query = (
        select(table, models.Log, models.Candidate.code)
        .join(models.Log, models.Log.id == table.log_id)
        .outerjoin(models.Candidate, models.Candidate.id == table.candidate_id)
        .where(table.sitting_id == sitting_id, *([] if as_of is None else [table.log_id <= as_of]))
        .order_by(table.id)
    )
    return [
        Amendment(
            row.kind,
            None if row.position is None else row.position - 1,
            candidate,
            versions(work, models.ItemVersion.id == row.version_id)[0] if row.version_id else None,
            row.ticks,
            entry,
        )
        for row, entry, candidate in work.session.execute(query).all()
    ]


def load_marked(
    work: Work, sitting: SittingRow, *, answers: bool = False, as_of: int | None = None
) -> Marked:
    """With `as_of`, a log id, the sitting as it stood then."""
    paper = load_paper(work, sitting.exam_id)
    amendments = load_amendments(work, sitting.id, as_of)
    if sitting.counts_only:
        return Marked(sitting, paper, load_counts(work, sitting.id), amendments)
    answers = answers or any(amendment.version for amendment in amendments)
    responses = load_responses(work, sitting.id, len(paper), answers=answers, as_of=as_of)
    return Marked(sitting, paper, responses, amendments)
