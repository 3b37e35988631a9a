"""A sitting that comes as several tables: one for each station, circuit or site."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePath

import numpy as np

from itembank.domain.cells import BLANK, Cells
from itembank.errors import BadOption, Tables
from itembank.formats.files import check_table_size, refusal
from itembank.formats.grids import read_grids
from itembank.formats.records import Hint, ItemsAmong
from itembank.formats.results.counts import ITEM
from itembank.formats.results.headings import (
    MARKS,
    TOTALS,
    bare_name,
    gives_keys,
    gives_maxima,
    hint_of,
    question_headed,
)
from itembank.formats.results.identity import id_column, is_id_heading
from itembank.formats.summaries import Noun, only_records, without_labelled_foot
from itembank.formats.table import Table, plain_name, table_in
from itembank.options import File, Importing
from itembank.phrases import phrase
from itembank.wording import count, listing


def read_stacked(
    files: Sequence[File],
    is_key: Callable[[str], bool],
    options: Importing,
    among: ItemsAmong,
    is_an_export: Callable[[Table], bool],
) -> Table:
    """One table, however many files there are, or sheets that are for stations or sites."""
    named: list[tuple[str, Table]] = []
    for file in files:
        grids = read_grids(file, options)
        stations = [
            g for g in grids if grids[1:] and (options.all_sheets or _station_in(g.sheet, among))
        ]
        _refuse_hidden_sheets(file, grids[0].hidden_sheets, options, among)
        if options.sheet or len(stations) < 2:
            named.append((PurePath(file.name).stem, table_in(file, grids, is_key, options)))
            continue
        for grid in stations:
            table = table_in(
                replace(file, name=grid.sheet), [replace(grid, hidden_sheets=())], is_key, options
            )
            named.append((grid.sheet, replace(table, source=f"{file.name}, sheet {grid.sheet}")))
        unread = (g.sheet for g in grids if not any(g is grid for grid in stations))
        if others := listing([*unread, *grids[0].hidden_sheets]):
            name, last = named.pop()
            note = f"Sheets that are hidden, or name no station, were not read: {others}."
            named.append((name, replace(last, notes=(*last.notes, note))))
    if len(named) == 1:
        return named[0][1]
    if any(re.fullmatch(r"row\d+", name) for name in options.ignored):
        raise BadOption(phrase("With several tables, give {ignore} a candidate's id, not a row."))
    if all(is_an_export(table) for _, table in named):
        tables = _alike([without_labelled_foot(table) for _, table in named])
    else:
        tables = [_with_station(name, table, options, among) for name, table in named]
        _need_one_layout(tables)
        if not (options.blank or tables[0].all_named(*ITEM)):
            _need_the_same_items(tables, options, among)
    return _stacked(replace(files[0], name=source_of(files)), tables)


def _refuse_hidden_sheets(
    file: File, hidden: Sequence[str], options: Importing, among: ItemsAmong
) -> None:
    wanted = [name for name in hidden if options.all_sheets or _station_in(name, among)]
    if wanted and not options.sheet and options.hidden != "leave-out":
        remedy = phrase("If its marks count, unhide it. If not, add {hidden=leave-out}.")
        raise refusal(file, f"the workbook hides the sheet {listing(wanted)}.", remedy)


def _alike(tables: list[Table]) -> list[Table]:
    for table in tables:
        if table.headings != tables[0].headings:
            cause = f"its headings are not those of {tables[0].source}."
            raise table.refuse(cause, "Import each paper as its own exam.")
    return tables


def _need_one_layout(tables: Sequence[Table]) -> None:
    long = [table for table in tables if table.all_named(*ITEM)]
    wide = [table for table in tables if not table.all_named(*ITEM)]
    if long and wide:
        cause = f"each row has one item's marks, but {wide[0].source} has a column for each item."
        raise long[0].refuse(cause, "Give every file the same columns.")


def _need_the_same_items(tables: Sequence[Table], options: Importing, among: ItemsAmong) -> None:
    """A column that one site lacks would otherwise be so many blanks, and earn nothing."""
    kept = [table.without(options.ignore) for table in tables]
    headings = {
        plain_name(h): h for table in kept for h in table.headings if hint_of(h) is Hint.NONE
    }
    codes = {name: question_headed(heading).codes[0] for name, heading in headings.items()}
    known = set(among(list(codes.values())))
    items = [name for name, code in codes.items() if name and (code in known or not known)]
    for table in kept:
        if lacking := [headings[name] for name in items if name not in table.names]:
            remedy = phrase("Add it. If they were not asked that, add {blank=not-presented}.")
            raise table.refuse(f"it has no column {listing(lacking)}, which others have.", remedy)


def source_of(files: Sequence[File]) -> str:
    others = count(len(files) - 1, "other file")
    return f"{files[0].name} with {others}" if files[1:] else files[0].name


def _station_in(name: str, among: ItemsAmong) -> str | None:
    """The item whose id is the longest run of the name's words, if there is just one."""
    words = list(re.finditer(r"[^\W_]+", name))[:20]
    runs = [name[a.start() : b.end()] for n, a in enumerate(words) for b in words[n:]]
    named = {*among([name, *runs, *(re.sub(r"[_-]+", " ", run) for run in runs)])}
    lengths = {run: len(plain_name(run)) for run in named}
    longest = {plain_name(run): run for run in named if lengths[run] == max(lengths.values())}
    return next(iter(longest.values())) if len(longest) == 1 else None


def _with_station(name: str, table: Table, options: Importing, among: ItemsAmong) -> Table:
    """With the headings that every table shares, whatever its own are."""
    key = id_column(table, options.id_column)
    labels = [text for text in table.texts(key) if gives_keys(text) or gives_maxima(text)]
    table = only_records(table.as_shown(key), key, Noun.CANDIDATE, options, labels)
    headings = list(table.headings)
    headings[key] = options.id_column or "candidate"
    codes = [question_headed(heading).codes[0] for heading in headings]
    items = list(among(codes))
    station = items[0] if items else _station_in(name, among)
    bare = [bare_name(heading) for heading in headings]
    is_a_paper = (
        station is None
        and not set(bare) & set(MARKS)
        and sum(hint_of(h) is Hint.NONE for h in headings) > 1
    )
    if table.all_named(*ITEM) or len(items) > 1 or is_a_paper:
        return replace(table, headings=headings)
    marks = [codes.index(item) for item in items]
    marks += [c for names in (MARKS, TOTALS) for c, heading in enumerate(bare) if heading in names]
    if station is None or not marks:
        lacks = "column of marks" if station else "station column, and its name is no item's id"
        remedy = phrase("Give the stations with {add_exam()}, and name each file for its station.")
        raise table.refuse(f"it has no {lacks}.", "" if station else remedy)
    headings[marks[0]] = "marks"
    padded = np.pad(table.cells.codes, ((0, 0), (0, 1)), constant_values=len(table.cells.texts))
    cells = Cells(padded, [*table.cells.texts, station])
    return replace(table, headings=[*headings, "station"], cells=cells, shown=cells)


def _ids(table: Table) -> list[str]:
    named = (column for column, heading in enumerate(table.headings) if is_id_heading(heading))
    return table.texts(next(named, None))


def _stacked(source: File, tables: Sequence[Table]) -> Table:
    headings: dict[str, str] = {}
    for table in tables:
        for name, heading in zip(table.names, table.headings, strict=True):
            table.find(name)  # which refuses a heading that appears twice
            headings.setdefault(name, heading)
    check_table_size(source, sum(map(len, tables)), len(headings))
    column_of = {name: column for column, name in enumerate(headings)}

    def joined(grids: Sequence[Cells]) -> Cells:
        texts, parts = [BLANK], []
        for table, cells in zip(tables, grids, strict=True):
            part = np.zeros((len(table), len(headings)), np.int32)
            part[:, [column_of[name] for name in table.names]] = cells.codes + len(texts)
            parts.append(part)
            texts += cells.texts
        return Cells(np.vstack(parts), texts).mapped(str)

    lines = [Tables.row(number, table.lines) for number, table in enumerate(tables)]
    return Table(
        Tables(
            source.name,
            [table.source for table in tables],
            dict(zip(np.concatenate(lines).tolist(), chain(*map(_ids, tables)), strict=True)),
        ),
        list(headings.values()),
        np.concatenate(lines),
        joined([table.cells for table in tables]),
        joined([table.shown for table in tables]),
        frozenset(Tables.row(n, line) for n, table in enumerate(tables) for line in table.short),
        tuple(f"{table.source}: {note}" for table in tables for note in table.notes),
    )
