"""An exam's requirements as rules for the solver. `Request` is stored with the exam, for `swap`."""

import datetime as dt
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from itembank.bank.assembling.pool import Pool
from itembank.bank.exams import MOST_ITEMS
from itembank.bank.lookup import get_cohort, get_exam, split_names
from itembank.dates import parse_period
from itembank.errors import UsageError
from itembank.formats.blueprint import read_blueprint
from itembank.marks import parse_proportion
from itembank.measure.arrays import Flags, Ints
from itembank.measure.assembly import Row, Rule, within
from itembank.options import Assembly
from itembank.records import BlueprintRow
from itembank.store.work import Work
from itembank.wording import count, fold, listing, marks, percent

TOLERANCE = 0.005
# The solver's own tolerance must not carry a mean past the stated one.
_MARGIN = 1e-5
CASE_TAG, ENEMY_TAG = "case:", "enemy:"


@dataclass(frozen=True, kw_only=True)
class Request:
    target_mean: float
    seed: int
    items: int | None = None
    marks: float | None = None
    blueprint: tuple[BlueprintRow, ...] = ()
    new_items: int = 0
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    apart: tuple[tuple[str, ...], ...] = ()
    together: tuple[tuple[str, ...], ...] = ()
    rested_since: dt.date | None = None
    unseen_by: tuple[str, ...] = ()
    overlap_with: tuple[str, ...] = ()
    max_overlap: int = 0


def request(exam: str, options: Assembly) -> Request:
    target = float(parse_proportion(options.target_mean, "--target-mean"))
    if options.items is None and options.marks is None:
        raise UsageError("Give the size of the exam, with --items N or --marks N.")
    ranges = {
        "--items": (options.items, 1, MOST_ITEMS),
        "--marks": (options.marks, 0.001, 10**6),
        "--target-mean": (target, 0.01, 0.99),
        "--new-items": (options.new_items, 0, options.items or MOST_ITEMS),
        "--rest-days": (options.rest_days, 0, 36_500),
        "--max-overlap": (options.max_overlap, 0, MOST_ITEMS),
        "--seed": (options.seed, 0, 2**53),
        "--time-limit": (options.time_limit, 0.01, 86_400),
    }
    for name, (value, low, high) in ranges.items():
        if value is not None and not low <= value <= high:
            raise UsageError(f"{name} must be from {low:,} to {high:,}.")
    if options.max_overlap and not options.overlap_with:
        raise UsageError("--max-overlap goes with --overlap-with EXAM.")
    apart, together = (
        tuple(tuple(split_names([g])) for g in groups)
        for groups in (options.apart, options.together)
    )
    if any(len(group) < 2 for group in (*apart, *together)):
        raise UsageError("--apart and --together each take two or more items, as A,B.")
    day = dt.date.today() if options.date is None else parse_period(options.date).first
    return Request(
        target_mean=target,
        seed=zlib.crc32(exam.encode()) % 10**6 if options.seed is None else options.seed,
        items=options.items,
        marks=options.marks,
        blueprint=tuple(read_blueprint(Path(options.blueprint))) if options.blueprint else (),
        new_items=options.new_items,
        include=tuple(split_names(options.include)),
        exclude=tuple(split_names(options.exclude)),
        apart=apart,
        together=together,
        rested_since=day - dt.timedelta(options.rest_days) if options.rest_days else None,
        unseen_by=tuple(split_names(options.unseen_by)),
        overlap_with=tuple(split_names(options.overlap_with)),
        max_overlap=options.max_overlap,
    )


def barred(work: Work, pool: Pool, wanted: Request) -> dict[str, Flags]:
    """The items that may not be used, by reason."""
    status = np.array([version.status for version in pool.versions])
    reasons = {
        "retired": status == "retired",
        "held for review": status == "held",
        "excluded": np.isin(range(len(pool)), pool.named(wanted.exclude)),
        "without history": pool.is_new & (wanted.new_items == 0),
    }
    if wanted.rested_since:
        recent = (s.exam_id for s in pool.sittings if s.period.last > wanted.rested_since)
        reasons[f"used since {wanted.rested_since}"] = pool.on_exams(work, recent)
    for cohort in (get_cohort(work, name) for name in wanted.unseen_by):
        seen = (sitting.exam_id for sitting in pool.sittings if sitting.cohort_id == cohort.id)
        reasons[f"seen by cohort {cohort.code}"] = pool.on_exams(work, seen)
    return reasons


def members(pool: Pool, row: BlueprintRow) -> Ints:
    """A name in the topic column that is no topic may be a tag."""
    nothing = np.zeros(0, np.int64)
    tagged = pool.by_tag.get(fold(row.name), nothing)
    return tagged if row.by_tag else pool.by_topic.get(fold(row.name), tagged)


def groups(pool: Pool, named: tuple[tuple[str, ...], ...], tag: str) -> list[Ints]:
    tagged = [
        items for name, items in pool.by_tag.items() if name.startswith(tag) and len(items) > 1
    ]
    return [*(pool.named(group) for group in named), *tagged]


def rules(work: Work, pool: Pool, wanted: Request, bars: dict[str, Flags]) -> list[Rule]:
    """Every requirement but the target mean."""
    found = []
    if wanted.items is not None:
        size = Row.count(np.arange(len(pool)), wanted.items, wanted.items)
        found.append(Rule(count(wanted.items, "item"), [size]))
    if wanted.marks is not None:
        total = Row.of(pool.marks, wanted.marks - 1e-4, wanted.marks + 1e-4)
        found.append(Rule(f"{marks(wanted.marks)} marks in all", [total]))
    for reason, out in bars.items():
        if out.any():
            found.append(Rule(f"no item that is {reason}", [Row.count(np.flatnonzero(out), 0, 0)]))
    if wanted.new_items:
        new = Row.count(np.flatnonzero(pool.is_new), wanted.new_items, wanted.new_items)
        found.append(Rule(count(wanted.new_items, "new item"), [new]))
    for row in wanted.blueprint:
        span = f"at least {row.least}" if row.most is None else f"{row.least} to {row.most}"
        bounds = Row.count(members(pool, row), row.least, np.inf if row.most is None else row.most)
        found.append(Rule(f"{span} items of {row.name}", [bounds]))
    found += [
        Rule(f"{code} included", [Row.count(pool.named([code]), 1)]) for code in wanted.include
    ]

    def names(items: Ints) -> str:
        return listing((pool.versions[item].code for item in items), 4)

    for items in groups(pool, wanted.apart, ENEMY_TAG):
        found.append(Rule(f"{names(items)} kept apart", [Row.count(items, 0, 1)]))
    for items in groups(pool, wanted.together, CASE_TAG):
        links = [
            Row(np.array([items[0], other]), np.array([1.0, -1.0]), 0, 0) for other in items[1:]
        ]
        found.append(Rule(f"{names(items)} kept together", links))
    for exam in (get_exam(work, name) for name in wanted.overlap_with):
        shared = Row.count(np.flatnonzero(pool.on_exams(work, [exam.id])), 0, wanted.max_overlap)
        found.append(
            Rule(f"at most {count(wanted.max_overlap, 'item')} from {exam.code}", [shared])
        )
    return found


def target_rules(pool: Pool, wanted: Request) -> list[Rule]:
    low, high = wanted.target_mean - TOLERANCE + _MARGIN, wanted.target_mean + TOLERANCE - _MARGIN
    names = {"pooled": "a pooled mean", "expected": "an item-by-item mean"}
    return [
        Rule(f"{names[name]} of {percent(wanted.target_mean)}", within(*sums, low, high))
        for name, sums in pool.means.items()
    ]
