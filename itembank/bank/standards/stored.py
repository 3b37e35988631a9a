"""Standards in the bank."""

from dataclasses import dataclass, replace

import msgspec
from sqlalchemy import select

from itembank.bank.lookup import signed
from itembank.bank.papers import Paper
from itembank.bank.standards.inputs import Inputs
from itembank.errors import ItembankError
from itembank.results.common import Signed
from itembank.results.standards import Standard
from itembank.store import models
from itembank.store.work import Work


@dataclass(frozen=True)
class StoredStandard:
    id: int
    log_id: int
    result: Standard
    inputs: Inputs


def _read(work: Work, row: models.Standard) -> StoredStandard:
    entry = Signed(**signed(work.session.get_one(models.Log, row.log_id)))
    result = replace(msgspec.convert(row.result, Standard), signed=entry)
    return StoredStandard(row.id, row.log_id, result, msgspec.convert(row.inputs, Inputs))


def standard_by_id(work: Work, standard_id: int) -> StoredStandard:
    return _read(work, work.session.get_one(models.Standard, standard_id))


def standards_of(work: Work, exam_id: int) -> list[StoredStandard]:
    """Every standard that the exam has had, the one in force last."""
    query = select(models.Standard).filter_by(exam_id=exam_id).order_by(models.Standard.id)
    return [_read(work, row) for row in work.session.scalars(query).all()]


def find_standard(work: Work, exam_id: int) -> StoredStandard | None:
    row = work.session.scalar(select(models.Standard).filter_by(exam_id=exam_id, superseded=False))
    return _read(work, row) if row else None


def get_standard(work: Work, paper: Paper) -> StoredStandard:
    if found := find_standard(work, paper.exam_id):
        return found
    raise ItembankError(
        f"{paper.exam} has no standard yet.",
        remedy=f"Set one first: itembank set-standard --exam {paper.exam}",
    )


def store_standard(
    work: Work, entry: models.Log, exam_id: int, result: Standard, inputs: Inputs
) -> StoredStandard:
    for old in work.session.scalars(select(models.Standard).filter_by(exam_id=exam_id)):
        old.superseded = True
    work.session.flush()
    row = models.Standard(
        exam_id=exam_id,
        method=result.method,
        pass_mark=result.pass_mark,
        inputs=msgspec.to_builtins(inputs),
        result=msgspec.to_builtins(result),
        log_id=entry.id,
    )
    work.add(row)
    return _read(work, row)
