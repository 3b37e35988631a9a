"""From the options of `assemble` to the requirements that are stored with the exam."""

import datetime as dt
import zlib
from collections.abc import Sequence

from itembank import store
from itembank.bank.exams.assembly.pool import Pool
from itembank.domain.dates import parse_period
from itembank.domain.exam import MOST_ITEMS
from itembank.domain.marks import parse_proportion
from itembank.domain.requirements import BlueprintRow, Requirements
from itembank.errors import BadOption
from itembank.formats.blueprint import read_blueprint
from itembank.formats.files import opened
from itembank.formats.records import Read
from itembank.options import Assembly, split_names
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.validation import check_range


def check_assembly(options: Assembly) -> None:
    target = float(parse_proportion(options.target_mean, "target_mean"))
    if options.items is None and options.marks is None:
        raise BadOption(phrase("Give the size of the exam, with {items} or {marks}."))
    check_range("items", options.items, 1, MOST_ITEMS)
    check_range("marks", options.marks, 0.001, 10**6)
    check_range("target_mean", target, 0.01, 0.99)
    check_range("new_items", options.new_items, 0, options.items or MOST_ITEMS)
    check_range("rest_days", options.rest_days, 0, 36_500)
    check_range("max_overlap", options.max_overlap, 0, MOST_ITEMS)
    check_range("seed", options.seed, 0, 2**53)
    check_range("time_limit", options.time_limit, 0.01, 86_400)
    if options.max_overlap and not options.overlap_with:
        raise BadOption(phrase("{max_overlap} goes with {overlap_with}."))
    if any(len(split_names([group])) < 2 for group in (*options.apart, *options.together)):
        raise BadOption(phrase("{apart} and {together} each take two or more items, as A,B."))


def blueprint_of(options: Assembly) -> Read[list[BlueprintRow]]:
    if options.blueprint is None:
        return Read([], [])
    return read_blueprint(opened(options.blueprint), options)


def requirements_from(
    tx: Transaction, exam: str, options: Assembly, pool: Pool, blueprint: Sequence[BlueprintRow]
) -> Requirements:
    def items(names: Sequence[str]) -> tuple[int, ...]:
        return pool.item_ids(split_names(names))

    day = dt.date.today() if options.date is None else parse_period(options.date).first
    return Requirements(
        target_mean=float(parse_proportion(options.target_mean, "target_mean")),
        seed=zlib.crc32(exam.encode()) % 10**6 if options.seed is None else options.seed,
        items=options.items,
        marks=options.marks,
        blueprint=tuple(blueprint),
        new_items=options.new_items,
        include=items(options.include),
        exclude=items(options.exclude),
        apart=tuple(items([group]) for group in options.apart),
        together=tuple(items([group]) for group in options.together),
        rested_since=day - dt.timedelta(options.rest_days) if options.rest_days else None,
        unseen_by=tuple(store.cohorts.get(tx, name).id for name in split_names(options.unseen_by)),
        overlap_with=tuple(
            store.exams.get(tx, name).id for name in split_names(options.overlap_with)
        ),
        max_overlap=options.max_overlap,
    )
