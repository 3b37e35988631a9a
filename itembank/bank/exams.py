"""Creating exams, and editing those that are still drafts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select

from itembank.bank import versioning
from itembank.bank.lookup import checked_name, find_exam, get_exam, split_names
from itembank.bank.papers import (
    Paper,
    Version,
    bank_items,
    current_versions,
    get_paper,
    load_paper,
    view,
)
from itembank.errors import ItembankError, Problems, UsageError
from itembank.formats.items import read_items
from itembank.marks import to_marks
from itembank.results.common import Done
from itembank.results.items import ExamView
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold, listing

MOST_ITEMS = 5000


def positions(codes: Sequence[str]) -> dict[str, int]:
    """The ids that only number the questions, as Q1 to Qn do, with their numbers."""
    families: dict[tuple[str, str], dict[str, int]] = {}
    for code in codes:
        if found := re.fullmatch(r"(.*?)(\d{1,6})(\D*)", fold(code)):
            families.setdefault((found[1], found[3]), {})[code] = int(found[2])
    runs = [run for run in families.values() if sorted(run.values()) == [*range(1, len(run) + 1)]]
    # A lone id that ends in 1 numbers nothing, unless it is the whole paper.
    return {c: n for run in runs if len(run) > 1 or len(codes) == 1 for c, n in run.items()}


def free_name(work: Work, name: str) -> str:
    name = checked_name(name, "exam")
    if exam := find_exam(work, name):
        raise ItembankError(
            f"The bank already has an exam {exam.code}.",
            remedy="Choose another name, or remove a draft with delete-exam.",
        )
    return name


def local_if_numbered(
    revisions: Sequence[versioning.Revision], exam: str
) -> list[versioning.Revision]:
    """Keep new numbered questions to their exam: next year's Q1 is another question."""
    numbered = positions([revision.version.code for revision in revisions])
    return [
        replace(revision, version=replace(revision.version, local_to=exam))
        if revision.kind == "added" and revision.version.code in numbered
        else revision
        for revision in revisions
    ]


def create(
    work: Work,
    entry: models.Log,
    name: str,
    revisions: Sequence[versioning.Revision],
    assembly: Mapping[str, Any] | None = None,
) -> tuple[Paper, list[str]]:
    """Store an exam, with any items that are new or changed."""
    if len(revisions) > MOST_ITEMS:
        raise ItembankError(f"{name} would be over the limit of {MOST_ITEMS:,} items.")
    exam = models.Exam(code=name, folded=fold(name), assembly=assembly)
    work.add(exam)
    stored, notes = versioning.store(work, revisions, exam.id)
    set_order(work, exam.id, stored)
    changed = (v.item_id for v, r in zip(stored, revisions, strict=True) if r.kind != "unchanged")
    work.about(entry, items=changed)
    return Paper(name, exam.id, stored), notes


def set_order(work: Work, exam_id: int, versions: Sequence[Version]) -> None:
    work.session.execute(delete(models.ExamItem).filter_by(exam_id=exam_id))
    rows = enumerate(versions, 1)
    work.add(*(models.ExamItem(exam_id=exam_id, position=n, version_id=v.id) for n, v in rows))


def add_exam(
    work: Work, name: str, path: Path | None, like: str | None, sheet: str | None
) -> ExamView:
    name = free_name(work, name)
    notes: list[str] = []
    if path is not None and like is None:
        revisions, notes = _from_file(work, name, path, sheet)
    elif like is not None and path is None:
        ids = [version.item_id for version in get_paper(work, like).versions]
        current = {v.item_id: v for v in current_versions(work, models.Item.id.in_(ids))}
        revisions = [versioning.Revision("unchanged", current[item_id]) for item_id in ids]
    else:
        raise UsageError("Give either a FILE of items or --like EXAM.")
    entry = work.log("add-exam", source=path.name if path else None)
    paper, moved = create(work, entry, name, revisions)
    work.about(entry, exams=[paper.exam_id])
    return replace(describe(paper), notes=(*notes, *moved, *cautions(paper), *local_note(paper)))


def _from_file(
    work: Work, name: str, path: Path, sheet: str | None
) -> tuple[list[versioning.Revision], list[str]]:
    file = read_items(path, sheet)
    known = bank_items(work)
    problems = Problems(file.source)
    if not any(item.max_ticks is not None or item.key for item in file.items):
        for item in file.items:
            if fold(item.code) not in known:
                remedy = "Add it with add-items, or give this file a max_marks or key column."
                problems.add(f"the bank has no item {item.code}.", item.place, remedy)
    return local_if_numbered(versioning.plan(work, file.items, known, problems), name), file.notes


def cautions(paper: Paper) -> list[str]:
    reasons = {"held": "Held for review after a correction", "retired": "Retired"}
    return [
        f"{reason}, but on this exam: {listing(codes)}."
        for status, reason in reasons.items()
        if (codes := [version.code for version in paper.versions if version.status == status])
    ]


def local_note(paper: Paper) -> list[str]:
    local = [version.code for version in paper.versions if version.local_to == paper.exam]
    note = (
        f"{listing(local, 3)} only number this exam's questions, so they share no history with "
        "other exams. To say which bank items they are, use link-items."
    )
    return [note] if local else []


def describe(paper: Paper) -> ExamView:
    items = tuple(replace(view(version), item=version.code) for version in paper.versions)
    return ExamView(exam=paper.exam, total_marks=to_marks(paper.maxima.sum()), items=items)


def show_exam(work: Work, name: str) -> ExamView:
    paper = get_paper(work, name)
    return replace(describe(paper), notes=tuple(cautions(paper)))


def draft(work: Work, name: str) -> Paper:
    """An exam that may still be edited."""
    exam = get_exam(work, name)
    for table, what in ((models.Sitting, "a sitting"), (models.Standard, "a standard")):
        if work.session.scalar(select(table.id).filter_by(exam_id=exam.id).limit(1)):
            raise ItembankError(
                f"{exam.code} has {what}, so it can no longer be changed.",
                remedy=f"Edit a copy: itembank add-exam NEW --like {exam.code}",
            )
    return load_paper(work, exam.id)


def reorder(work: Work, name: str, items: Sequence[str]) -> ExamView:
    """Put the given items first, in this order. The others follow as they were."""
    paper = draft(work, name)
    first = [paper.column(item) for item in split_names(items)]
    if len(set(first)) < len(first):
        raise UsageError("An item is named twice.")
    order = [paper.versions[column] for column in dict.fromkeys([*first, *range(len(paper))])]
    work.log("reorder-exam", exams=[paper.exam_id])
    set_order(work, paper.exam_id, order)
    return describe(replace(paper, versions=order))


def delete_draft(work: Work, name: str) -> Done:
    paper = draft(work, name)
    work.log("delete-exam", exams=[paper.exam_id])
    set_order(work, paper.exam_id, [])
    # The row stays for the log to point to; only its name is freed.
    work.session.get_one(models.Exam, paper.exam_id).folded = None
    return Done(summary=f"Deleted the draft {paper.exam}. Its items stay in the bank.")
