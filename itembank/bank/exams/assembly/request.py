"""From the options of `assemble` to the requirements that are stored with the exam."""

import datetime as dt
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.exams.assembly.pool import Pool, exams_in
from itembank.domain.dates import parse_period
from itembank.domain.exam import MOST_ITEMS
from itembank.domain.item import ItemKind
from itembank.domain.marks import parse_proportion
from itembank.domain.requirements import BlueprintRow, Requirements
from itembank.errors import BadInput, BadOption
from itembank.formats.blueprint import ACROSS, read_blueprint
from itembank.formats.files import opened
from itembank.formats.records import Read
from itembank.options import Assembly, split_names
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import fold, listing


def check_assembly(options: Assembly) -> None:
    target = float(parse_proportion(options.target_mean, "target_mean"))
    if options.items is None and options.marks is None and options.blueprint is None:
        raise BadOption(phrase("Give the size of the exam, with {items} or {marks}."))
    check_range("items", options.items, 1, MOST_ITEMS)
    check_range("marks", options.marks, 0.001, 10**6)
    check_range("target_mean", target, 0.01, 0.99)
    check_range("new_items", options.new_items, 0, options.items or MOST_ITEMS)
    check_range("pilot", options.pilot, 0, MOST_ITEMS)
    check_range("rest_days", options.rest_days, 0, 36_500)
    check_range("max_overlap", options.max_overlap, 0, MOST_ITEMS)
    check_range("seed", options.seed, 0, 2**53)
    check_range("time_limit", options.time_limit, 0.01, 86_400)
    if options.max_overlap is not None and not options.overlap_with:
        raise BadOption(phrase("{max_overlap} goes with {overlap_with}."))
    if any(len(split_names([group])) < 2 for group in (*options.apart, *options.together)):
        raise BadOption(phrase("{apart} and {together} each take two or more items, as A,B."))


def blueprint_of(tx: Transaction, options: Assembly, pool: Pool) -> Read[list[BlueprintRow]]:
    if options.blueprint is None:
        return Read([], [])
    read = read_blueprint(opened(options.blueprint), options, store.filing.field_names(tx))
    across = {value for row in read.held for field, value in row.where if field == ACROSS}
    if not across:
        return Read([_settled(pool, row) for row in read.held], read.notes)
    down = {fold(field) for row in read.held for field, _ in row.where}
    field = _field_with(pool, across, down)
    rows = [
        replace(row, where=tuple((name or field, value) for name, value in row.where))
        for row in read.held
    ]
    return Read(rows, read.notes)


def _settled(pool: Pool, row: BlueprintRow) -> BlueprintRow:
    """A name in the topic column that is no topic may be a tag."""
    only_a_tag = fold(row.name) in pool.by_tag and fold(row.name) not in pool.by_topic
    return replace(row, by_tag=True) if only_a_tag and not row.where else row


def _field_with(pool: Pool, headings: Collection[str], taken: Collection[str]) -> str:
    """The one field whose values head the columns of a grid."""
    hits = {
        name: sum(fold(heading) in groups for heading in headings)
        for name, groups in pool.by_field.items()
        if name not in taken
    }
    best = [name for name, n in hits.items() if n and n == max(hits.values())]
    if len(best) == 1:
        return best[0]
    whose = f"could be values of {listing(best, last='or')}" if best else "are values of no field"
    raise BadInput(
        f"The blueprint's columns {listing(sorted(headings))} {whose}.",
        remedy="Write it as a list, with a column for each field and one headed items.",
    )


def _size(options: Assembly, blueprint: Sequence[BlueprintRow]) -> int | None:
    if options.items is not None or options.marks is not None:
        return options.items
    kinds = {(row.by_tag, tuple(field for field, _ in row.where)) for row in blueprint}
    exact = all(row.least == row.most and not row.by_tag for row in blueprint)
    if not (len(kinds) == 1 and exact):
        raise BadOption(phrase("Give the size of the exam, with {items} or {marks}."))
    total = sum(row.least for row in blueprint)
    check_range("items", total, 1, MOST_ITEMS)
    return total


def _kind(tx: Transaction, pool: Pool, named: str | None) -> ItemKind | None:
    """Return the one that was named, or else the commonest in the series, or in the bank."""
    if named:
        return None if named == "any" else ItemKind(named)
    in_series = pool.on_exams(tx, exams_in(tx, pool.series))
    kinds = Counter(pool.kinds[in_series] if in_series.any() else pool.kinds)
    return max(ItemKind, key=kinds.__getitem__)


def requirements_from(
    tx: Transaction, exam: str, options: Assembly, pool: Pool, blueprint: Sequence[BlueprintRow]
) -> Requirements:
    def items(names: Sequence[str]) -> tuple[int, ...]:
        return pool.item_ids(split_names(names))

    day = dt.date.today() if options.date is None else parse_period(options.date).first
    return Requirements(
        target_mean=float(parse_proportion(options.target_mean, "target_mean")),
        seed=zlib.crc32(exam.encode()) % 10**6 if options.seed is None else options.seed,
        items=_size(options, blueprint),
        marks=options.marks,
        blueprint=tuple(blueprint),
        new_items=options.new_items,
        kind=_kind(tx, pool, options.kind),
        include=items(options.include),
        exclude=items(options.exclude),
        apart=tuple(items([group]) for group in options.apart),
        together=tuple(items([group]) for group in options.together),
        rested_since=day - dt.timedelta(options.rest_days) if options.rest_days else None,
        unseen_by=tuple(store.cohorts.get(tx, name).id for name in split_names(options.unseen_by)),
        overlap_with=tuple(
            store.exams.get(tx, name).id for name in split_names(options.overlap_with)
        ),
        max_overlap=options.max_overlap or 0,
        apart_from_unsat=True,
    )
