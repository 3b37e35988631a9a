"""Creating exams, and showing them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from itembank import store
from itembank.bank.exams.coverage import coverage_of
from itembank.bank.items.catalogue import item_view
from itembank.bank.items.revisions import Revised, Revision, store_revisions
from itembank.bank.items.status import unusable_notes
from itembank.bank.lookup import series_named
from itembank.domain.exam import MOST_ITEMS, Paper
from itembank.domain.log import LoggedChange
from itembank.domain.marks import to_marks
from itembank.domain.names import checked_name, numbered_questions
from itembank.errors import BadInput, BadOption, Conflict, Problems
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.results.items import ExamView
from itembank.store.transaction import Transaction
from itembank.wording import count, fold, listing


def free_name(tx: Transaction, name: str) -> str:
    name = checked_name(name, "exam")
    if exam := store.exams.find(tx, name):
        raise Conflict(
            f"The bank already has an exam {exam.code}.",
            remedy=phrase("Choose another name, or remove a draft with {delete_exam()}."),
        )
    return name


def local_if_numbered(revisions: Sequence[Revision], exam: str) -> list[Revision]:
    """Keep new numbered questions to their exam: next year's Q1 is another question."""
    numbered = numbered_questions([revision.item.code for revision in revisions])
    return [
        replace(each, local_to=exam) if each.old is None and each.item.code in numbered else each
        for each in revisions
    ]


def create_exam(
    tx: Transaction,
    name: str,
    revisions: Sequence[Revision],
    series: str | None,
    logged: LoggedChange,
) -> tuple[Paper, Revised]:
    """Store an exam, with any items that are new or changed."""
    if len(revisions) > MOST_ITEMS:
        raise BadInput(f"{name} would be over the limit of {MOST_ITEMS:,} items.")
    exam = store.exams.add(tx, name, series)
    revised = store_revisions(tx, revisions, logged, exam)
    store.exams.set_paper(tx, exam.id, revised.versions)
    return Paper(name, exam.id, revised.versions), revised


def add_exam(
    tx: Transaction,
    name: str,
    file: File | None,
    like: str | None,
    series: str | None,
    reading: Reading,
) -> ExamView:
    name = free_name(tx, name)
    series = series_named(tx, series)
    notes: list[str] = []
    if file is not None and like is None:
        revisions, notes = _from_file(tx, name, file, reading)
    elif like is not None and file is None:
        series = series or store.exams.get(tx, like).series
        item_ids = store.exams.paper_named(tx, like).item_ids
        revisions = [Revision.keeping(version) for version in store.items.current(tx, item_ids)]
    else:
        raise BadOption(phrase("Give either a {file} of items, or an exam with {like}."))
    logged = store.log.record(tx, "add-exam", source=file.name if file else None)
    paper, revised = create_exam(tx, name, revisions, series, logged)
    store.log.point_at(tx, logged, exams=[paper.exam_id])
    view = exam_view(tx, paper)
    notes = [*notes, *revised.notes, *view.notes, *numbered_notes(revisions)]
    return replace(
        view, change=f"Created {name}.", item_changes=revised.changes, notes=tuple(notes)
    )


def _from_file(
    tx: Transaction, name: str, file: File, reading: Reading
) -> tuple[list[Revision], list[str]]:
    # Importing marks creates exams too, and has no use for the readers of items.
    from itembank.bank.items.adding import notes_on, stored_items
    from itembank.bank.items.planning import Intent, plan_revisions
    from itembank.formats.items.reading import read_items

    given = read_items(file, reading, partial(stored_items, tx))
    known = store.items.by_code(tx, [entry.code for entry in given.items])
    problems = Problems(file.name)
    defines_items = any(entry.max_ticks is not None or entry.key for entry in given.items)
    for entry in given.items:
        if not defines_items and fold(entry.code) not in known:
            problems.add(
                f"the bank has no item {entry.code}.",
                entry.place,
                phrase("Add it with {add_items()}, or give this file a max_marks or key column."),
            )
    revisions = local_if_numbered(plan_revisions(tx, given.items, known, problems, Intent()), name)
    return revisions, [*given.notes, *notes_on(revisions)]


def numbered_notes(revisions: Sequence[Revision]) -> list[str]:
    local = [revision.item.code for revision in revisions if revision.local_to]
    note = phrase(
        "{} only number this exam's questions, so they share no history with other exams. To say "
        "which bank items they are, use {link_items()}.",
        listing(local, 3),
    )
    return [note] if local else []


def exam_view(tx: Transaction, paper: Paper) -> ExamView:
    exam = store.exams.get(tx, paper.exam)
    assembled = store.exams.requirements(tx, paper.exam_id)
    return ExamView(
        exam=paper.exam,
        series=exam.series,
        title=exam.title,
        date=exam.date,
        time_allowed=exam.minutes,
        instructions=exam.instructions,
        total_marks=to_marks(paper.maxima.sum()),
        items=tuple(
            replace(item_view(version), item=version.code, position=position)
            for position, version in enumerate(paper.versions, 1)
        ),
        is_draft=not (
            store.sittings.exam_was_sat(tx, exam.id) or store.standards.find(tx, exam.id)
        ),
        coverage=tuple(coverage_of(paper.items, assembled.blueprint if assembled else ())),
        notes=(*unusable_notes(paper), *overlap_notes(tx, paper)),
    )


def overlap_notes(tx: Transaction, paper: Paper) -> Iterator[str]:
    others = store.exams.unsat(tx)
    if paper.exam_id not in [exam.id for exam in others]:
        return
    for exam in (exam for exam in others if exam.id != paper.exam_id):
        theirs = set(store.exams.item_ids_on(tx, [exam.id]).tolist())
        if shared := [version.code for version in paper.versions if version.item_id in theirs]:
            yield (
                f"It shares {count(len(shared), 'item')} with {exam.code}, which has not been sat "
                f"either: {listing(shared, 4)}."
            )


def show_exam(tx: Transaction, name: str) -> ExamView:
    return exam_view(tx, store.exams.paper_named(tx, name))
