"""An exam's requirements as rules for the solver."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from itembank import store
from itembank.bank.exams.assembly.pool import Pool
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.cohort import CandidateStatus
from itembank.domain.item import ItemKind, ItemStatus
from itembank.domain.requirements import BlueprintRow, Requirements
from itembank.measure.assembly import Row, Rule, within
from itembank.measure.bayesian import DEFAULT_MULTIPLIER
from itembank.measure.merit import merit
from itembank.store.transaction import Transaction
from itembank.wording import count, fold, listing, marks, percent

TOLERANCE = 0.005
# The solver's own tolerance must not carry a mean past the stated one.
_MARGIN = 1e-5
_CASE_TAG, _ENEMY_TAG = "case:", "enemy:"
NEW, NOT_YET_SAT, OTHER_KIND = "without history", " (not yet sat)", "of the kind "
ONLY_NUMBERED = "only numbered by an exam"

Barred = dict[str, Flags]  # the items that may not be used, by reason


def barred_items(tx: Transaction, pool: Pool, wanted: Requirements, exam: str) -> Barred:
    status = np.array([version.status for version in pool.versions])
    reasons = {
        "retired": status == ItemStatus.RETIRED,
        "still in draft": status == ItemStatus.DRAFT,
        "held for review": status == ItemStatus.HELD,
        "excluded": pool.among(pool.numbers(wanted.exclude)),
        ONLY_NUMBERED: pool.only_numbered,
        NEW: pool.is_new & (wanted.new_items == 0),
    }
    for kind in (kind for kind in ItemKind if wanted.kind not in (None, kind)):
        named = pool.among(pool.numbers(wanted.include))
        reasons[f"{OTHER_KIND}{kind}"] = (pool.kinds == kind) & ~named
    if since := wanted.rested_since:
        recent = [sitting.keys.exam_id for sitting in pool.sittings if sitting.period.last > since]
        reasons[f"used since {since}"] = pool.on_exams(tx, recent)
    for cohort in store.cohorts.by_ids(tx, wanted.unseen_by):
        seen = [
            sitting.keys.exam_id for sitting in pool.sittings if sitting.keys.cohort_id == cohort.id
        ]
        seen += _sat_in_other_cohorts(tx, cohort.id)
        reasons[f"seen by cohort {cohort.code}"] = pool.on_exams(tx, seen)
    for other in store.exams.unsat(tx) if wanted.apart_from_unsat else ():
        if other.code != exam and other.id not in wanted.overlap_with:
            reasons[f"on {other.code}{NOT_YET_SAT}"] = pool.on_exams(tx, [other.id])
    return reasons


def _sat_in_other_cohorts(tx: Transaction, cohort_id: int) -> list[int]:
    """Return the exams that any of a cohort's people have had before them, as repeaters do."""
    members = store.cohorts.taking_part(tx, store.cohorts.candidates(tx, cohort_id))
    links = (
        candidate.link for candidate in members if candidate.status is not CandidateStatus.WITHDRAWN
    )
    rows = [candidate.id for candidate in store.cohorts.candidates_who_are(tx, links)]
    sat = {
        attendance.sitting_id
        for attendance in store.responses.attendances(tx, rows)
        if attendance.present
    }
    return [sitting.keys.exam_id for sitting in store.sittings.current_among(tx, sorted(sat))]


def eligible(barred: Barred) -> Flags:
    return ~np.any(list(barred.values()), axis=0)


def members(pool: Pool, row: BlueprintRow) -> Ints:
    none = np.zeros(0, np.int64)
    having = (pool.by_field.get(fold(name), {}).get(fold(value), none) for name, value in row.cell)
    return reduce(np.intersect1d, having)


def _groups(pool: Pool, named: Sequence[Sequence[int]], tag: str) -> list[Ints]:
    groups = [pool.numbers(group) for group in named]
    for name, numbers in pool.by_tag.items():
        if name.startswith(tag) and len(numbers) > 1:
            groups.append(numbers)
    return groups


def cases(pool: Pool, wanted: Requirements) -> list[Ints]:
    """The groups of items that appear together or not at all."""
    return _groups(pool, wanted.together, _CASE_TAG)


def enemies(pool: Pool, wanted: Requirements) -> list[Ints]:
    """The groups of items of which at most one may appear."""
    return [*_groups(pool, wanted.apart, _ENEMY_TAG), *pool.with_one_heading]


def kept_together(group: Ints) -> list[Row]:
    return [Row(np.array([group[0], n]), np.array([1.0, -1.0]), 0, 0) for n in group[1:]]


def included(pool: Pool, item_id: int) -> Rule:
    code = pool.versions[pool.number(item_id)].name
    return Rule(f"{code} included", [Row.count(pool.numbers([item_id]), 1)])


def content_rules(tx: Transaction, pool: Pool, wanted: Requirements, barred: Barred) -> list[Rule]:
    """Every requirement but the target mean."""

    def names(numbers: Ints) -> str:
        return listing((pool.versions[number].name for number in numbers), 4)

    rules = []
    if wanted.items is not None:
        size = Row.count(np.arange(len(pool)), wanted.items, wanted.items)
        rules.append(Rule(count(wanted.items, "item"), [size]))
    if wanted.marks is not None:
        total = Row.of(pool.marks, wanted.marks - 1e-4, wanted.marks + 1e-4)
        rules.append(Rule(f"{marks(wanted.marks)} marks in all", [total]))
    for reason, out in barred.items():
        if out.any():
            rules.append(Rule(f"no item that is {reason}", [Row.count(np.flatnonzero(out), 0, 0)]))
    if wanted.new_items:
        new = Row.count(np.flatnonzero(pool.is_new), wanted.new_items, wanted.new_items)
        rules.append(Rule(count(wanted.new_items, "new item"), [new]))
    for row in wanted.blueprint:
        span = f"at least {row.least}" if row.most is None else f"{row.least} to {row.most}"
        bounds = Row.count(members(pool, row), row.least, np.inf if row.most is None else row.most)
        rules.append(Rule(f"{span} items of {row.name}", [bounds]))
    rules += [included(pool, item_id) for item_id in wanted.include]
    for group in enemies(pool, wanted):
        is_one_id = len({fold(pool.versions[number].code) for number in group}) == 1
        why = ", as they would have the same heading" * is_one_id
        rules.append(Rule(f"{names(group)} kept apart{why}", [Row.count(group, 0, 1)]))
    for group in cases(pool, wanted):
        rules.append(Rule(f"{names(group)} kept together", kept_together(group)))
    for exam in store.exams.by_ids(tx, wanted.overlap_with):
        shared = Row.count(np.flatnonzero(pool.on_exams(tx, [exam.id])), 0, wanted.max_overlap)
        most = count(wanted.max_overlap, "item")
        rules.append(Rule(f"at most {most} from {exam.code}", [shared]))
    return rules


def target_rules(pool: Pool, wanted: Requirements) -> tuple[Rule, Rule]:
    """Return a rule for the pooled mean, and one for the item-by-item mean."""
    low = wanted.target_mean - TOLERANCE + _MARGIN
    high = wanted.target_mean + TOLERANCE - _MARGIN
    target = percent(wanted.target_mean)
    return (
        Rule(f"a pooled mean of {target}", within(*pool.pooled_mean, low, high)),
        Rule(f"an item-by-item mean of {target}", within(*pool.expected_mean, low, high)),
    )


def stake(pool: Pool, wanted: Requirements) -> Floats:
    """Under a budget of marks an item must earn its marks, or small ones would always win."""
    return pool.marks if wanted.items is None else np.ones(len(pool))


def worth_of(pool: Pool, wanted: Requirements) -> Floats:
    mean = wanted.target_mean
    return merit(pool.history, mean, DEFAULT_MULTIPLIER * mean) * stake(pool, wanted)
