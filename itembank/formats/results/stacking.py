"""A sitting that comes as several tables: one for each station, circuit or site."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from itembank.domain.cells import BLANK, Cells
from itembank.formats.files import check_table_size
from itembank.formats.grids import read_grids
from itembank.formats.records import ItemsAmong
from itembank.formats.results.counts import ITEM
from itembank.formats.results.headings import MARKS, TOTALS, bare_name, question_headed
from itembank.formats.results.identity import id_column
from itembank.formats.summaries import Noun, only_records
from itembank.formats.table import Table, plain_name, table_in
from itembank.options import File, Importing
from itembank.phrases import phrase
from itembank.wording import count, listing


def read_stacked(
    files: Sequence[File], is_key: Callable[[str], bool], options: Importing, among: ItemsAmong
) -> Table:
    """One table, however many files there are, or sheets that are named for stations."""
    named: list[tuple[str, Table]] = []
    for file in files:
        grids = read_grids(file, options.encoding)
        stations = [g for g in grids if len(grids) > 1 and _station_in(g.sheet, among)]
        if options.sheet or len(stations) < 2:
            named.append((PurePath(file.name).stem, table_in(file, grids, is_key, options)))
            continue
        for grid in stations:
            table = table_in(replace(file, name=grid.sheet), [grid], is_key, options)
            named.append((grid.sheet, replace(table, source=f"{file.name}, sheet {grid.sheet}")))
        if others := listing(g.sheet for g in grids if not any(g is each for each in stations)):
            name, last = named.pop()
            note = f"Sheets that name no station were not read: {others}."
            named.append((name, replace(last, notes=(*last.notes, note))))
    if len(named) == 1:
        return named[0][1]
    tables = [_with_station(name, table, options, among) for name, table in named]
    source = files[0] if len(files) == 1 else replace(files[0], name=source_of(files))
    return _stacked(source, tables)


def source_of(files: Sequence[File]) -> str:
    others = count(len(files) - 1, "other file")
    return f"{files[0].name} with {others}" if files[1:] else files[0].name


def _station_in(name: str, among: ItemsAmong) -> str | None:
    """The item whose id is the longest run of the name's words, if there is just one."""
    words = list(re.finditer(r"[^\W_]+", name))[:20]
    runs = [name[a.start() : b.end()] for n, a in enumerate(words) for b in words[n:]]
    found = {*among([name, *runs, *(re.sub(r"[_-]+", " ", run) for run in runs)])}
    lengths = {run: len(plain_name(run)) for run in found}
    longest = {plain_name(run): run for run in found if lengths[run] == max(lengths.values())}
    return next(iter(longest.values())) if len(longest) == 1 else None


def _with_station(name: str, table: Table, options: Importing, among: ItemsAmong) -> Table:
    """With the headings that every table shares, whatever its own are."""
    key = id_column(table, options.id_column)
    table = only_records(table.as_shown(key), key, Noun.CANDIDATE, options)
    headings = list(table.headings)
    headings[key] = options.id_column or "candidate"
    codes = [question_headed(heading).codes[0] for heading in headings]
    items = list(among(codes))
    if table.all_named(*ITEM) or len(items) > 1:
        return replace(table, headings=headings)
    station = items[0] if items else _station_in(name, among)
    bare = [bare_name(heading) for heading in headings]
    marks = [codes.index(item) for item in items]
    marks += [c for names in (MARKS, TOTALS) for c, each in enumerate(bare) if each in names]
    if station is None or not marks:
        lacks = "column of marks" if station else "station column, and its name is no item's id"
        remedy = phrase("Give the stations with {add_exam()}, and name each file for its station.")
        raise table.refuse(f"it has no {lacks}.", "" if station else remedy)
    headings[marks[0]] = "marks"
    padded = np.pad(table.cells.codes, ((0, 0), (0, 1)), constant_values=len(table.cells.texts))
    cells = Cells(padded, [*table.cells.texts, station])
    return replace(table, headings=[*headings, "station"], cells=cells, shown=cells)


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

    return Table(
        source.name,
        list(headings.values()),
        np.concatenate([table.lines for table in tables]),
        joined([table.cells for table in tables]),
        joined([table.shown for table in tables]),
        frozenset(),
        tuple(f"{table.source}: {note}" for table in tables for note in table.notes),
    )
