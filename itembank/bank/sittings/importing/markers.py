"""From a row for each marker to one mark that counts, with every marker's kept beside it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.domain.cells import BLANK, Cells
from itembank.domain.examiner import ExaminerMark, by_response, mean_mark
from itembank.domain.rating import NO_GRADE, grade_scale, unlikely_grades
from itembank.domain.responses import Responses
from itembank.errors import Problems, Tables, sampled
from itembank.formats.records import AGREED, NOT_PRESENTED, UNNAMED, Fact, ResultsFile
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count, fold, listing

_FEW = 0.1


def first_layers(file: ResultsFile) -> list[int]:
    """Return each candidate's first row."""
    return [row for row, script in enumerate(file.scripts) if not script.layer]


def with_examiners(tx: Transaction, file: ResultsFile, layers: Responses) -> Responses:
    """`layers` has a row for each of the file's scripts."""
    if not file.facts:
        return layers
    marks = list(_marks(file, layers))
    names = store.examiners.spellings(tx, {mark.examiner for mark in marks if mark.examiner})
    marks = [
        mark._replace(examiner=names.setdefault(fold(mark.examiner), mark.examiner))
        if mark.examiner
        else mark
        for mark in marks
    ]
    first = first_layers(file)
    counted = replace(layers.rows(first), examiner_marks=marks)
    if len(first) < len(layers):
        _count_one_of_each(file, layers, counted)
    return counted


def check_grades(file: ResultsFile, overruled: bool, problems: Problems) -> None:
    """Where nearly all global grades are on one scale, the others are slips."""
    if (grades := file.facts.get(Fact.GRADE)) is None:
        return
    grades = grades.mapped(lambda text: BLANK if fold(text) in NO_GRADE else text)
    given = [grades.texts[code] for code in grades.codes[grades.codes > 0].tolist()]
    _, faults = grade_scale(given)
    remedy = "Correct it, or leave it blank."
    if not (faults or overruled):
        faults, remedy = unlikely_grades(given), phrase("Correct it, or add {overrule reason}.")
    slips = np.flatnonzero(grades.equal(*faults)).tolist()
    if len(slips) <= max(1, _FEW * len(given)) < len(given):
        for at, times in sampled(slips):
            row, column = divmod(at, grades.codes.shape[1])
            station, fault = file.questions[column].heading, faults[grades.row(row)[column]]
            cause = f"in the global grade for {station}, {fault}"
            problems.add(cause, f"row {file.line(row, column)}", remedy, times=times)


def check_places(file: ResultsFile, problems: Problems) -> None:
    """An answer that two sites both have is a mistyped id, and not one that was marked twice."""
    if not any(script.layer for script in file.scripts):
        return
    sites = file.facts.get(Fact.SITE)
    rows_of = defaultdict[tuple[str, int], list[int]](list)
    for row, column in np.argwhere(~file.cells.equal(BLANK, NOT_PRESENTED)).tolist():
        rows_of[file.scripts[row].candidate, column].append(row)
    tables = {
        answer: {Tables.table_of(file.line(row, answer[1])) for row in rows}
        for answer, rows in rows_of.items()
    }
    # A marker's own file mostly has answers that another has too. A site's has its own.
    alone = Counter[int]()
    for theirs in tables.values():
        alone.update(dict.fromkeys(theirs, -1 if len(theirs) > 1 else 1))
    for (candidate, column), rows in rows_of.items():
        named = {fold(sites.row(row)[column]) for row in rows} - {""} if sites and rows[1:] else ()
        if len(named) > 1 or sum(alone[table] > 0 for table in tables[candidate, column]) > 1:
            first, *_, last = (file.line(row, column) for row in rows)
            problems.add(
                f"candidate {candidate} has a mark for {file.questions[column].heading} from "
                f"another site too, in row {first}.",
                f"row {last}",
                "Correct the id. If it was marked twice, give both marks in one file, at one site.",
            )


def _marks(file: ResultsFile, layers: Responses) -> Iterator[ExaminerMark]:
    rows, columns = np.nonzero(layers.answered)

    def texts(cells: Cells | None) -> list[str | None]:
        if cells is None:
            return [None] * len(rows)
        return [cells.texts[code] or None for code in cells.codes[rows, columns].tolist()]

    ticks = layers.ticks[rows, columns].tolist()
    examiners = texts(file.facts.get(Fact.EXAMINER))
    grades, circuits, sites, comments = (
        texts(file.facts.get(fact)) for fact in (Fact.GRADE, Fact.CIRCUIT, Fact.SITE, Fact.COMMENT)
    )
    domains = {name: texts(cells) for name, cells in file.domains.items()}
    for n, (row, column) in enumerate(zip(rows.tolist(), columns.tolist(), strict=True)):
        agreed = examiners[n] == AGREED
        yield ExaminerMark(
            candidate=layers.candidates[row],
            column=column,
            ticks=ticks[n],
            examiner=None if (examiners[n] or "").startswith((AGREED, UNNAMED)) else examiners[n],
            agreed=agreed,
            grade=grades[n],
            circuit=circuits[n],
            site=sites[n],
            comment=comments[n],
            domains=tuple(
                (name, text) for name, ratings in domains.items() if (text := ratings[n])
            ),
        )


def _count_one_of_each(file: ResultsFile, layers: Responses, counted: Responses) -> None:
    """Fills in `counted`."""
    agreed = file.facts[Fact.EXAMINER].equal(AGREED)
    given: dict[tuple[int, int], list[int]] = defaultdict(list)
    settled = {}
    row_of = counted.row_of
    for row, column in np.argwhere(layers.presented).tolist():
        cell = row_of[layers.candidates[row]], column
        given[cell].append(int(layers.ticks[row, column]))
        counted.answered[cell] |= layers.answered[row, column]
        if agreed[row, column]:
            settled[cell] = given[cell][-1]
    for cell, ticks in given.items():
        counted.presented[cell] = True
        counted.ticks[cell] = settled[cell] if cell in settled else mean_mark(ticks)


def what_was_kept(marks: Sequence[ExaminerMark]) -> list[str]:
    """A note, so that nobody has to guess how a column was taken."""
    kept = [
        count(len(names), noun)
        for noun in ("examiner", "circuit", "site")
        if (names := {getattr(mark, noun) for mark in marks} - {None})
    ]
    if any(mark.grade for mark in marks):
        kept.append("global grades")
    if any(mark.comment for mark in marks):
        kept.append("comments")
    if domains := listing(dict.fromkeys(name for mark in marks for name, _ in mark.domains), 12):
        kept.append(f"the domains {domains}")
    notes = [f"Kept with the marks: {'; '.join(kept)}."] if kept else []
    if several := [markings for markings in by_response(marks).values() if len(markings) > 1]:
        agreed = sum(any(mark.agreed for mark in markings) for markings in several)
        notes.append(
            f"Marked more than once: {count(len(several), 'answer')}, of which {agreed:,} have an "
            "agreed mark. The others get the markers' mean."
        )
    return notes
