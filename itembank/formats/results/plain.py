"""Plain tables of marks or answers, wide or long. Optical mark readers write these too."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from itembank.domain.cells import BLANK
from itembank.domain.marks import parse_decimal, parse_marks
from itembank.errors import Problems, cell_place
from itembank.formats.records import (
    NOT_PRESENTED,
    UNANSWERED,
    Fact,
    Hint,
    ItemsAmong,
    Question,
    ResultsFile,
)
from itembank.formats.results import double_marking, examiners, wide
from itembank.formats.results.absence import Absences, absences, says_nothing, with_absences
from itembank.formats.results.counts import ITEM
from itembank.formats.results.headings import MARKS, TOTALS, question_headed
from itembank.formats.results.identity import DATES, id_column, is_id_heading, says_absent, scripts
from itembank.formats.results.reshape import Pivot
from itembank.formats.results.versions import one_version
from itembank.formats.summaries import Noun, only_records, without_ignored_rows
from itembank.formats.table import Table, plain_name
from itembank.options import Importing
from itembank.phrases import phrase
from itembank.wording import listing

_FEWEST_TO_SHOW_A_HABIT = 5  # scripts
_ANSWER = ("answer", "response")
_ABSENT = "ABS"


def read(
    table: Table, options: Importing, items_among: ItemsAmong, only_item: str | None
) -> ResultsFile:
    """`only_item` is the exam's, if it has just one."""
    codes = {question_headed(heading).codes[0]: heading for heading in table.headings}
    could_be = [*codes, *table.headings, *examiners.stations_named(table.headings)]
    named = [codes.get(code, code) for code in items_among(could_be)]
    items = [*named, *options.keep]
    if by_marker := _a_row_for_each_marker(table.without(options.ignore), items, only_item):
        table, items = by_marker, list(options.keep)
    rest = table.without([*items, *options.ignore])
    is_long = rest.all_named(*ITEM) and (rest.all_named(*MARKS, *_ANSWER) or _station_totals(rest))
    if not is_long:
        _refuse_candidates_in_columns(rest, options)
    table = one_version(
        table, options, items, question=table.find(*ITEM) if is_long else None
    ).without(options.ignore)
    key = id_column(table, options.id_column)
    file = _long(table, key, options) if is_long else _wide(table, key, options, items)
    return with_blanks_and_absences(file, options)


def _a_row_for_each_marker(
    table: Table, items: Collection[str], only_item: str | None
) -> Table | None:
    if not table.without(items).all_named(*ITEM):
        return double_marking.from_wide(table, items, only_item)
    return double_marking.from_long(table, next(iter(table.all_named(*MARKS)), None))


def with_blanks_and_absences(file: ResultsFile, options: Importing) -> ResultsFile:
    cells = file.cells.put(says_nothing(file.cells, options), BLANK)
    cells = cells.mapped(lambda text: _ABSENT if says_absent(text) else text)
    return _check_absences(replace(file, cells=cells))


def _wide(table: Table, key: int, options: Importing, items: Collection[str]) -> ResultsFile:
    if companions := examiners.Companions.of(table, key, items):
        rest = companions.rest
        marks = wide.read(rest, id_column(rest, options.id_column), options, items)
        return companions.beside(marks, options)
    return wide.read(table, key, options, items)


def _station_totals(table: Table) -> list[int]:
    """Beside an examiner's name, a total is that of one station's checklist."""
    facts = examiners.fact_columns(table, range(len(table.headings)))
    return table.all_named(*TOTALS) if examiners.by_people(facts) else []


def _refuse_candidates_in_columns(table: Table, options: Importing) -> None:
    has_ids = options.id_column or any(map(is_id_heading, table.headings))
    if not has_ids and (items := table.all_named(*ITEM)):
        raise table.refuse(
            f"each row is an item, in column {table.headings[items[0]]}, and no column holds "
            "candidates' ids. Candidates must be rows.",
            phrase(
                "Give each candidate a row and each item a column, as Excel's Transpose does. If "
                "a column does hold their ids, name it with {id_column} or {column}."
            ),
        )


def _marks_column(table: Table) -> int | None:
    columns = table.all_named(*MARKS) or _station_totals(table)
    if len({table.cells.codes[:, column].tobytes() for column in columns}) > 1:
        headings = listing((table.headings[column] for column in columns), last="or")
        remedy = phrase("Leave the other out with {ignore}.")
        raise table.refuse(f"the marks could be in column {headings}.", remedy)
    return columns[0] if columns else None


def _long(table: Table, key: int, options: Importing) -> ResultsFile:
    item, marks, answer = table.need(*ITEM), _marks_column(table), table.find(*_ANSWER)
    status, maximum = table.find("status"), table.find("maxmarks", "max", "maximum", "outof")
    table = without_ignored_rows(table.as_shown(item), item, options)
    table = only_records(table, key, Noun.CANDIDATE, options, needs=item)
    given = {} if marks is None else examiners.fact_columns(table, range(len(table.headings)))
    if marks is not None:
        taken = (key, item, marks, maximum, *given.values())
        double_marking.refuse_other_marks(
            table, (key, item), marks, [c for c in range(len(table.headings)) if c not in taken]
        )
        table = double_marking.without_repeated_agreements(table, key, item, marks)
    table = table.as_shown(*(column for fact, column in given.items() if fact is not Fact.GRADE))
    pivot = Pivot.of(table, key, item, given.get(Fact.EXAMINER))
    cells = pivot.cells(table.need(*_ANSWER) if marks is None else marks)
    if maximum is not None:
        _check_one_maximum(pivot, maximum)
    total = table.find(*TOTALS)
    if total is not None and (total == marks or not _is_one_for_each(table, key, total)):
        total = None
    rows = scripts(pivot.candidates, key, total=total, when=table.find(*DATES))
    facts = [c for c in range(len(table.headings)) if c not in (key, item, marks, answer)]
    beside = Absences._make(
        (flags[pivot.rows] & ~pivot.missing).any(axis=1) for flags in absences(table, facts)
    )
    rows = with_absences(table, rows, beside, cells)
    for row in np.flatnonzero(pivot.layers).tolist():
        rows[row] = replace(rows[row], layer=int(pivot.layers[row]))
    if status is not None:
        statuses = pivot.cells(status).mapped(plain_name)
        cells = cells.put(statuses.equal("unanswered"), UNANSWERED)
        cells = cells.put(statuses.equal("notpresented"), NOT_PRESENTED)
    codes, maxima = (pivot.questions.texts(column) for column in (item, maximum))
    file = ResultsFile(
        table.source,
        "long table",
        [
            Question(code, (code,), maximum=parse_decimal(most))
            for code, most in zip(codes, maxima, strict=True)
        ],
        rows,
        cells,
        pivot.cells(answer) if marks is not None and answer is not None else None,
        export=False,
        total_heading="" if total is None else table.headings[total],
        total_is_of_all_markers=True,
        lines=pivot.lines,
        notes=table.notes,
    )
    return _with_facts(file, pivot, given, [key, item, marks, answer, status, maximum], options)


def _is_one_for_each(table: Table, key: int, column: int) -> bool:
    """Return whether all of a candidate's rows say the same in a column."""
    pairs = np.unique(table.cells.codes[:, [key, column]], axis=0)
    return len(pairs) == len(np.unique(pairs[:, 0]))


def _with_facts(
    file: ResultsFile,
    pivot: Pivot,
    given: dict[Fact, int],
    used: list[int | None],
    options: Importing,
) -> ResultsFile:
    table, grade = pivot.table, given.get(Fact.GRADE)
    # The same grade at every station is the exam's, though a late candidate may have it by chance.
    by_chance = Fact.EXAMINER in given and len(file.scripts) < _FEWEST_TO_SHOW_A_HABIT
    if (
        grade
        and table.names[grade] == "grade"
        and pivot.is_constant(grade, axis=1)
        and not by_chance
    ):
        del given[Fact.GRADE]
    taken = {*used, *given.values()}
    unused = [c for c in range(len(table.headings)) if c not in taken]
    domains = examiners.domain_columns(pivot, unused)
    rated = {table.headings[column]: pivot.cells(column) for column in domains}
    if pivot.layers.any():
        examiners.refuse_agreements_elsewhere(table, unused)
    if examiners.by_people(given):
        used = [*taken, *domains]
        facts = {fact: pivot.cells(column) for fact, column in given.items()}
        if Fact.EXAMINER in facts:
            facts[Fact.EXAMINER] = examiners.with_agreed_named(table, facts[Fact.EXAMINER])
        file = replace(file, facts=facts, domains=rated)
        examiners.check_domains(file)
        file = examiners.without_empty_layers(file, pivot.missing, options)
    elif table.all_named(*MARKS):
        examiners.refuse_ratings_without_a_mark(file, rated)
    return replace(file, left_out=[*table.others(used), *table.ignored])


def _check_one_maximum(pivot: Pivot, column: int) -> None:
    given = pivot.cells(column).mapped(lambda text: text and str(parse_marks(text)))
    for number in range(given.codes.shape[1]):
        if len(given.distinct(number).keys() - {0}) > 1:
            lines = pivot.lines[:, number][given.codes[:, number] > 0]
            raise pivot.table.refuse(
                "this item is out of different marks in different rows.",
                "Give it one maximum, or give each version an id of its own.",
                cell_place(lines[0], pivot.table.headings[column]),
            )


def _check_absences(file: ResultsFile) -> ResultsFile:
    """Someone absent has no marks, though a sheet may fill their row with zeros."""
    cells = file.cells.columns(
        [n for n, question in enumerate(file.questions) if question.hint is Hint.NONE]
    )
    nothing = cells.mapped(
        lambda t: BLANK if t in (_ABSENT, UNANSWERED, NOT_PRESENTED) or parse_decimal(t) == 0 else t
    )
    has_marks = nothing.filled(1)
    # ABS on one item, beside zeros on the others, may be a candidate who missed one station.
    only_absent = cells.equal(_ABSENT).any(axis=1) & cells.equal(_ABSENT, BLANK, NOT_PRESENTED).all(
        axis=1
    )
    said = ~file.there | only_absent
    problems = Problems(file.source)
    for script in (file.scripts[row] for row in np.flatnonzero(said & has_marks).tolist()):
        problems.add(
            f"candidate {script.candidate} is marked absent, but has marks.", f"row {script.line}"
        )
    problems.raise_any()
    rows = zip(file.scripts, said.tolist(), strict=True)
    return replace(file, scripts=[replace(s, absent=True) if absent else s for s, absent in rows])
