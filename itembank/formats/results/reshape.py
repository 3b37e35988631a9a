"""Bringing the layouts to one shape: a row for each script and a column for each question."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from itembank.domain.cells import BLANK, Cells
from itembank.domain.marks import parse_decimal
from itembank.domain.names import is_missing
from itembank.domain.personal_names import names_agree
from itembank.errors import Problems, sampled
from itembank.formats.files import MOST_CELLS
from itembank.formats.records import AGREED, NOT_PRESENTED, UNANSWERED, Question, ResultsFile
from itembank.formats.results.identity import claims, identity_columns
from itembank.formats.table import Table
from itembank.wording import fold

NO_TEXT = "\0no text"  # a question that was presented, but is only a picture


@dataclass(frozen=True)
class Pivot:
    """A table with one response a row, seen as candidates by questions."""

    table: Table
    rows: NDArray[np.int64]  # the table's row for each response; -1 where it has none
    candidates: Table  # the first row of each
    questions: Table
    layers: NDArray[np.int64]  # a candidate has a further row for each further marker

    @classmethod
    def of(cls, table: Table, candidate: int, question: int, marker: int | None = None) -> "Pivot":
        table = table.as_shown(candidate, question, marker)
        who, first_of_who = _numbered(table.cells.codes[:, candidate])
        what, first_of_what = _numbered(table.cells.columns([question]).mapped(fold).codes[:, 0])
        layers = np.zeros(len(table), np.int64)
        if marker is not None:
            markers = table.cells.columns([marker]).mapped(fold).codes[:, 0]
            layers = _layers(who * len(first_of_what) + what, markers)
            who, first_of_who = _numbered(who * (layers.max() + 1) + layers)
        if len(first_of_who) * len(first_of_what) > MOST_CELLS:
            raise table.refuse(f"candidates times items is over the limit of {MOST_CELLS:,}.")
        rows = np.full((len(first_of_who), len(first_of_what)), -1)
        order = np.arange(len(table))
        cells, first_rows = np.unique(who * rows.shape[1] + what, return_index=True)
        rows.flat[cells] = first_rows
        problems = Problems(table.source)
        nameless = np.array(list(map(is_missing, table.keep(first_of_what).texts(question))))[what]
        for line, times in sampled(table.lines[nameless].tolist()):
            problems.add("the item has no id.", f"row {line}", times=times)
        problems.raise_any()
        repeats = np.flatnonzero(rows[who, what] != order)
        for row, times in sampled(repeats.tolist()):
            texts = table.cells.row(row)
            first = table.lines[rows[who[row], what[row]]]
            cause = f"candidate {texts[candidate]} and item {texts[question]} are also in row"
            remedy = "Keep only the attempt that counts, or name each marker in a column examiner."
            if marker is not None and texts[marker] == AGREED:
                cause = f"candidate {texts[candidate]} has another agreed mark for it in row"
                remedy = "Give one agreed mark."
            problems.add(f"{cause} {first}.", f"row {table.lines[row]}", remedy, times=times)
        problems.raise_any()
        _check_one_person_each(table, candidate)
        candidates, questions = table.keep(first_of_who), table.keep(first_of_what)
        return cls(table, rows, candidates, questions, layers[first_of_who])

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.rows < 0

    @property
    def lines(self) -> NDArray[np.int64]:
        return np.where(self.missing, 0, self.table.lines[self.rows])

    def is_constant(self, column: int, axis: int) -> bool:
        """Whether a column says one thing of each question (axis 0) or of each candidate (1)."""
        codes = self.cells(column).codes
        return bool(((codes == codes.max(axis=axis, keepdims=True)) | self.missing).all())

    def cells(self, column: int) -> Cells:
        cells = self.table.cells
        return Cells(cells.codes[:, column][self.rows], cells.texts).put(self.missing, BLANK)


def _check_one_person_each(table: Table, candidate: int) -> None:
    """Only a candidate's first row goes on to be held to the bank, so the rest must agree."""
    if not (columns := identity_columns(table)):
        return
    _, rows = np.unique(table.cells.codes[:, [candidate, *columns]], axis=0, return_index=True)
    problems, names, persons = Problems(table.source), dict[str, str](), dict[str, str]()
    for claim in claims(table.keep(np.sort(rows)), candidate):
        name = names[claim.code] = names.get(claim.code) or claim.name
        person = persons[claim.code] = persons.get(claim.code) or claim.person
        if not names_agree(name, claim.name) or claim.person not in ("", person):
            cause = f"candidate {claim.code} has another name or person id in a row above."
            problems.add(cause, f"row {claim.line}", "Give each row its candidate's own id.")
    problems.raise_any()


def _layers(responses: NDArray[np.int64], markers: NDArray[np.int32]) -> NDArray[np.int64]:
    """Return, for each row, how many other markers of the same response come before its own."""
    pairs, which = np.unique(responses * (int(markers.max()) + 1) + markers, return_inverse=True)
    of_pair = pairs // (int(markers.max()) + 1)
    return (np.arange(len(pairs)) - np.searchsorted(of_pair, of_pair))[which]


def _numbered(column: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number a column's values in order of appearance, and give the first row of each."""
    _, first, which = np.unique(column, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[which], np.sort(first)


def first_given(preferred: Cells, otherwise: Cells) -> Cells:
    """Two sets of columns from one table, merged: a marker's mark wins over the machine's."""
    given = ~preferred.equal(BLANK, "null")
    return Cells(np.where(given, preferred.codes, otherwise.codes), preferred.texts)


def with_unanswered(marks: Cells, unanswered: NDArray[np.bool_]) -> Cells:
    """Tell unanswered from wrong. A mark that was awarded all the same stands."""
    nothing = marks.mapped(lambda text: BLANK if parse_decimal(text) == 0 else text).equal(BLANK)
    return marks.put(unanswered & nothing, UNANSWERED)


def keep_scripts(file: ResultsFile, rows: Sequence[int]) -> ResultsFile:
    return replace(
        file,
        scripts=[file.scripts[row] for row in rows],
        cells=file.cells.rows(rows),
        answers=file.answers and file.answers.rows(rows),
        lines=None if file.lines is None else file.lines[rows],
        facts={name: cells.rows(rows) for name, cells in file.facts.items()},
        domains={name: cells.rows(rows) for name, cells in file.domains.items()},
    )


def keep_questions(file: ResultsFile, columns: Sequence[int]) -> ResultsFile:
    return replace(
        file,
        questions=[file.questions[column] for column in columns],
        cells=file.cells.columns(columns),
        answers=file.answers and file.answers.columns(columns),
        lines=None if file.lines is None else file.lines[:, columns],
        facts={name: cells.columns(columns) for name, cells in file.facts.items()},
        domains={name: cells.columns(columns) for name, cells in file.domains.items()},
    )


def by_text(
    file: ResultsFile,
    texts: Cells,
    identity: Callable[[str], Hashable],
    maxima: Cells | None = None,
) -> ResultsFile:
    """Give the questions their text. Where slots were filled at random, sort them out by it."""
    known: dict[Hashable, int] = {identity(BLANK): 0}
    which = np.array([known.setdefault(identity(text), len(known)) for text in texts.texts])
    which = which[texts.codes]
    if ((which == which[0]) & (which > 0)).all():
        pairs = zip(file.questions, texts.row(0), strict=True)
        return replace(
            file,
            questions=[
                replace(slot, text=None if text == NO_TEXT else text) for slot, text in pairs
            ],
        )
    if NO_TEXT in texts.texts:
        raise Problems(file.source).refuse("questions were drawn at random, and some have no text.")
    script, slot = np.nonzero(which)
    _, first, column = np.unique(which[script, slot], return_index=True, return_inverse=True)
    shape = (len(file.scripts), len(first))
    problems = Problems(file.source)
    if shape[0] * shape[1] > MOST_CELLS:
        raise problems.refuse(f"candidates times questions is over the limit of {MOST_CELLS:,}.")
    if len(np.unique(script * shape[1] + column)) < len(script):
        raise problems.refuse("questions were drawn at random, and two have the same text.")

    def maximum(at: int) -> object:
        if maxima is None:
            return file.questions[slot[at]].maximum
        return parse_decimal(maxima.texts[maxima.codes[script[at], slot[at]]])

    questions = []
    for at in first:
        text = texts.texts[texts.codes[script[at], slot[at]]]
        worth = parse_decimal(str(maximum(at)))
        questions.append(Question(f'"{text[:40]}"', text=text, maximum=worth))
    if maxima is None and any(maximum(at) != questions[c].maximum for at, c in enumerate(column)):
        raise problems.refuse("a question was drawn into slots that are worth different marks.")

    def moved(cells: Cells) -> Cells:
        absent = Cells(np.zeros(shape, np.int32), cells.texts).put(
            np.ones(shape, bool), NOT_PRESENTED
        )
        absent.codes[script, column] = cells.codes[script, slot]
        return absent

    return replace(
        file,
        questions=questions,
        cells=moved(file.cells),
        answers=file.answers and moved(file.answers),
        in_order=False,
        lines=None,
        notes=[*file.notes, "Questions were drawn at random, and were put back on their items."],
    )
