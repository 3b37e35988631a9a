"""Choosing an exam's items."""

from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.exams.assembly.forecast import luck_of, outlook
from itembank.bank.exams.assembly.pilots import choose_pilots
from itembank.bank.exams.assembly.pool import Pool, load_pool
from itembank.bank.exams.assembly.request import blueprint_of, check_assembly, requirements_from
from itembank.bank.exams.assembly.rules import (
    Barred,
    barred_items,
    cases,
    content_rules,
    eligible,
    stake,
    target_rules,
    worth_of,
)
from itembank.bank.exams.assembly.shortages import check_supply, clash
from itembank.bank.exams.creating import create_exam, free_name
from itembank.bank.items.revisions import Revision
from itembank.bank.lookup import series_named
from itembank.domain.arrays import Flags, Ints
from itembank.domain.exam_kind import ExamKind
from itembank.domain.requirements import Requirements
from itembank.errors import NoAnswer
from itembank.measure import assembly
from itembank.measure.assembly import Programme, Row
from itembank.options import Assembly, split_names
from itembank.phrases import phrase
from itembank.results.items import Assembled
from itembank.store.transaction import Transaction

# The seed's say, beside merits of about 1: enough to rotate good items, not to admit poor ones.
_CHANCE = 0.085
_UNEVENNESS_COST = 0.5
# With more cohorts none can dominate, and a dense row for each would only slow the solver.
_MOST_COHORTS_EVENED = 20


def assemble(tx: Transaction, name: str, options: Assembly) -> Assembled:
    name = free_name(tx, name)
    check_assembly(options)
    pool = load_pool(tx, series_named(tx, options.series), split_names(options.include))
    blueprint = blueprint_of(tx, options, pool)
    wanted = requirements_from(tx, name, options, pool, blueprint.held)
    barred = barred_items(tx, pool, wanted, name)
    rules = content_rules(tx, pool, wanted, barred)
    check_supply(pool, wanted, barred)
    tx.let_go()

    random = np.random.default_rng(wanted.seed)
    luck = _CHANCE * random.gumbel(size=len(pool)) * stake(pool, wanted)
    programme = Programme(
        worth_of(pool, wanted) + luck,
        [*rules, *target_rules(pool, wanted)],
        _evenness(pool, barred),
        _UNEVENNESS_COST,
    )
    seconds = options.time_limit
    solution = assembly.solve(programme, seconds)
    if solution.chosen is None and solution.timed_out:
        raise NoAnswer(
            f"No valid exam was found in {seconds:g} seconds.",
            remedy=phrase("Raise {time_limit}, or loosen a requirement."),
        )
    if solution.chosen is None:
        raise clash(pool, wanted, rules, seconds)
    chance = np.random.default_rng([wanted.seed, 1]).random(len(pool))
    pilots = choose_pilots(pool, wanted, barred, solution.chosen, options.pilot, chance)
    order = _order(pool, wanted, solution.chosen | pilots, random)
    result = outlook(tx, name, pool, order, pilots, wanted)
    result = replace(result, notes=(*blueprint.notes, *result.notes))

    logged = store.log.record(tx, "assemble")
    revisions = [Revision.keeping(pool.versions[number]) for number in order]
    columns = frozenset(np.flatnonzero(pilots[order]).tolist())
    paper, _ = create_exam(
        tx, name, revisions, pool.series, logged, pilots=columns, kind=_kind_of_exam(tx, pool)
    )
    store.exams.set_requirements(tx, paper.exam_id, wanted, luck_of(pool, wanted, order))
    store.log.point_at(tx, logged, exams=[paper.exam_id])
    if not solution.timed_out:
        return result
    note = (
        f"The time limit of {seconds:g} seconds was reached. This exam meets every requirement "
        "and is the best found so far, so the same seed may give another."
    )
    return replace(result, timed_out=True, notes=(note, *result.notes))


def _kind_of_exam(tx: Transaction, pool: Pool) -> ExamKind:
    """The next in a series of progress tests is one too."""
    kinds = {exam.kind for exam in store.exams.everything(tx) if exam.series == pool.series}
    is_one = pool.series and kinds == {ExamKind.PROGRESS_TEST}
    return ExamKind.PROGRESS_TEST if is_one else ExamKind.PAPER


def _evenness(pool: Pool, barred: Barred) -> list[Row]:
    """Return a row for each past cohort: the history that it gives beyond an even share."""
    usable = eligible(barred) & ~pool.is_new
    responses = pool.history.responses.clip(1)
    shares = [seen / responses for seen in pool.exposure.values() if seen[usable].any()]
    if not 1 < len(shares) <= _MOST_COHORTS_EVENED:
        return []
    return [Row.of((share - 1 / len(shares)) * usable, high=0) for share in shares]


def _order(pool: Pool, wanted: Requirements, chosen: Flags, random: np.random.Generator) -> Ints:
    """Shuffled, with the items of a case side by side in the bank's order."""
    place = random.permutation(len(pool))
    for group in cases(pool, wanted):
        place[np.isin(place, place[group])] = place[group].min()
    numbers = np.flatnonzero(chosen)
    return numbers[np.argsort(place[numbers], kind="stable")]
