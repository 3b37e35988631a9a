"""`verify`: recomputing all that the bank has derived, and comparing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from math import isclose

import msgspec
import numpy as np
from sqlalchemy import select

from itembank.bank import publications
from itembank.bank.counts import DERIVED, derive
from itembank.bank.importing.comparing import digest
from itembank.bank.judging import judge
from itembank.bank.lookup import sitting_by_id
from itembank.bank.marked import load_marked
from itembank.bank.standards.computing import pass_mark_of
from itembank.bank.standards.stored import standard_by_id
from itembank.errors import ItembankError, Problem
from itembank.progress import tracked
from itembank.results.common import Verified
from itembank.store import models
from itembank.store.integrity import damage
from itembank.store.work import Work
from itembank.wording import count

# What damaged rows can raise on their way through code that trusts them.
_UNREADABLE = (
    ItembankError,
    msgspec.MsgspecError,
    LookupError,
    ValueError,
    TypeError,
    ArithmeticError,
)


def verify(work: Work) -> Verified:
    problems = [Problem(cause, "database") for cause in damage(work.connection)]
    checks = ["The database's structure and references are intact."]
    kinds: list[tuple[str, str, Callable[[Work, int], Iterator[str]], Sequence[int]]] = [
        (
            "sitting",
            "counts match responses",
            _sitting,
            work.session.scalars(select(models.Sitting.id)).all(),
        ),
        (
            "standard",
            "pass marks match their inputs",
            _standard,
            work.session.scalars(select(models.Standard.id)).all(),
        ),
        (
            "publication",
            "results match their inputs",
            _publication,
            work.session.scalars(select(models.Publication.id)).all(),
        ),
    ]
    for noun, claim, check, ids in [] if problems else kinds:
        for row_id in tracked(ids, f"Checking each {noun}"):
            try:
                problems += [Problem(cause, f"{noun} {row_id}") for cause in check(work, row_id)]
            except _UNREADABLE as error:
                problems.append(Problem(f"it cannot be read ({error}).", f"{noun} {row_id}"))
        checks.append(f"{count(len(ids), noun)}: {claim}.")
    if problems:
        raise ItembankError(
            f"The bank {work.database.name} is damaged: {count(len(problems), 'problem')}.",
            problems,
            "Restore the latest backup that passes verify, and keep this copy for comparison.",
        )
    return Verified(checks=tuple(checks))


def _same(stored: Sequence[object], computed: Sequence[object]) -> bool:
    return len(stored) == len(computed) and all(
        isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
        if isinstance(a, float) and isinstance(b, float)
        else a == b
        for a, b in zip(stored, computed, strict=True)
    )


def _same_rows(stored: Sequence[Sequence[object]], computed: Sequence[Sequence[object]]) -> bool:
    return len(stored) == len(computed) and all(map(_same, stored, computed))


def _sitting(work: Work, sitting_id: int) -> Iterator[str]:
    sitting = sitting_by_id(work, sitting_id)
    row = work.session.get_one(models.Sitting, sitting_id)
    marked = load_marked(work, sitting)
    if digest(marked.imported) != row.digest:
        yield f"the marks of {sitting} are not those that were imported."
    # The counts of a sitting that has left the history are no longer kept up.
    for table, rows in (
        zip(DERIVED, derive(work, marked), strict=True) if row.status == "current" else ()
    ):
        query = (
            select(table.__table__)
            .filter_by(sitting_id=sitting_id)
            .order_by(*table.__table__.primary_key)
        )
        stored = [each[1:] for each in work.session.execute(query)]
        if not _same_rows(stored, sorted(rows, key=lambda each: each[:2])):
            yield f"the table {table.__tablename__} does not match the responses of {sitting}."


def _standard(work: Work, standard_id: int) -> Iterator[str]:
    standard = standard_by_id(work, standard_id)
    row = work.session.get_one(models.Standard, standard_id)
    _, pass_mark = pass_mark_of(work, standard.result.settings, standard.inputs)
    if not np.allclose(
        [standard.result.pass_mark, row.pass_mark], float(pass_mark), rtol=0, atol=1e-9
    ):
        yield f"the pass mark of {standard.result.exam} does not follow from its inputs."


def _publication(work: Work, publication_id: int) -> Iterator[str]:
    published = publications.load(work, publication_id)
    papers = [
        load_marked(work, sitting_by_id(work, s), as_of=published.as_of)
        for s in published.sitting_ids
    ]
    standards = [standard_by_id(work, standard_id) for standard_id in published.standard_ids]
    stored = published.result
    again = judge(work, papers, standards, equate=False, repeating=published).result
    names = ("pass_mark", "marks_to_pass", "total_marks", "decisions", "outcomes")
    headlines = [[getattr(result, name) for name in names] for result in (stored, again)]
    rows = [sorted(map(astuple, result.candidates)) for result in (stored, again)]
    others = [sorted(result.absent + result.set_aside) for result in (stored, again)]
    if not (_same(*headlines) and _same_rows(*rows) and _same(*others)):
        yield (
            f"the published results of {stored.label} do not follow from their marks and standard."
        )
