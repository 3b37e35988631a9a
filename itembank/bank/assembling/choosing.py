"""`assemble`."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from itembank.bank import exams, versioning
from itembank.bank.assembling import rules as requirements
from itembank.bank.assembling.outlook import forecast
from itembank.bank.assembling.pool import Pool, load_pool
from itembank.bank.assembling.rules import Request
from itembank.bank.papers import Paper
from itembank.bank.standards.bayesian import LEAST_HISTORY
from itembank.errors import ItembankError, Problem
from itembank.marks import TICKS, to_marks
from itembank.measure import assembly
from itembank.measure.arrays import Flags, Floats, Ints, defined
from itembank.measure.assembly import Programme, Row, Rule
from itembank.measure.bayesian import DEFAULT_MULTIPLIER
from itembank.measure.merit import merit
from itembank.options import Assembly
from itembank.results.items import Assembled, ChosenItem, Coverage
from itembank.store.work import Work
from itembank.wording import count, listing, marks, percent

# The seed's say, beside merits of about 1: enough to rotate good items, not to admit poor ones.
_CHANCE = 0.085
_UNEVENNESS_COST = 0.5


def assemble(work: Work, name: str, options: Assembly) -> Assembled:
    name = exams.free_name(work, name)
    wanted = requirements.request(name, options)
    pool = load_pool(work)
    bars = requirements.barred(work, pool, wanted)
    rules = requirements.rules(work, pool, wanted, bars)
    _check_supply(pool, wanted, bars)
    random = np.random.default_rng(wanted.seed)
    worth = worth_of(pool, wanted) + _CHANCE * random.gumbel(size=len(pool)) * _per_item(
        pool, wanted
    )
    work.let_go()
    programme = Programme(
        worth,
        [*rules, *requirements.target_rules(pool, wanted)],
        _evenness(pool, bars),
        _UNEVENNESS_COST,
    )
    solution = assembly.solve(programme, options.time_limit)
    if solution.chosen is None:
        raise _impossible(pool, wanted, rules, solution.timed_out, options.time_limit)
    order = _order(pool, wanted, solution.chosen, random)
    result = describe(work, Paper(name, 0, [pool.versions[n] for n in order]), pool, order, wanted)
    entry = work.log("assemble")
    revisions = [versioning.Revision("unchanged", pool.versions[number]) for number in order]
    paper, _ = exams.create(work, entry, name, revisions, msgspec.to_builtins(wanted))
    work.about(entry, exams=[paper.exam_id])
    note = (
        f"The time limit of {options.time_limit:g} seconds was reached. This exam meets every "
        "requirement and is the best found so far, so the same seed may give another."
    )
    return (
        replace(result, timed_out=True, notes=(note, *result.notes))
        if solution.timed_out
        else result
    )


def _per_item(pool: Pool, wanted: Request) -> Floats:
    """Under a budget of marks an item must earn its marks, or small ones would always win."""
    return pool.marks if wanted.items is None else np.ones(len(pool))


def worth_of(pool: Pool, wanted: Request) -> Floats:
    mean = wanted.target_mean
    return merit(pool.history, mean, DEFAULT_MULTIPLIER * mean) * _per_item(pool, wanted)


def _evenness(pool: Pool, bars: dict[str, Flags]) -> list[Row]:
    """For each past cohort, the items' worth of history that it gives beyond an even share."""
    usable = ~np.any(list(bars.values()), axis=0) & ~pool.is_new
    shares = [
        seen / pool.history.responses.clip(1)
        for seen in pool.exposure.values()
        if seen[usable].any()
    ]
    # With many cohorts none can dominate, and a dense row for each would only slow the solver.
    if not 1 < len(shares) <= 20:
        return []
    return [Row.of((share - 1 / len(shares)) * usable, high=0) for share in shares]


def _check_supply(pool: Pool, wanted: Request, bars: dict[str, Flags]) -> None:
    """The shortages that need no solver to explain."""
    eligible = ~np.any(list(bars.values()), axis=0)
    problems = []

    def short(name: str, need: int, items: Ints) -> None:
        if (have := int(eligible[items].sum())) < need:
            why = [f"{n} {reason}" for reason, barred in bars.items() if (n := barred[items].sum())]
            others = f" Not eligible: {listing(why)}." if why else ""
            problems.append(
                Problem(f"{name} needs {count(need, 'item')} and {have} are eligible.{others}")
            )

    short("The exam", wanted.items or 1, np.arange(len(pool)))
    if wanted.marks is not None and not problems:
        problems += _marks_out_of_reach(wanted.marks, wanted.items, np.sort(pool.marks[eligible]))
    short("--new-items", wanted.new_items, np.flatnonzero(pool.is_new))
    for row in wanted.blueprint:
        if len(items := requirements.members(pool, row)):
            short(row.name, row.least, items)
        else:
            problems.append(Problem(f"No item has the topic or tag {row.name}."))
    for code in wanted.include:
        if reasons := [reason for reason, barred in bars.items() if barred[pool.named([code])[0]]]:
            problems.append(Problem(f"{code} must be included, but is {listing(reasons)}."))
    if problems:
        raise ItembankError("No exam is possible.", problems, "Nothing was stored.")


def _marks_out_of_reach(total: float, items: int | None, rising: Floats) -> list[Problem]:
    least, most = rising[: items or 1].sum(), rising[-(items or 0) :].sum()
    step = to_marks(np.gcd.reduce(np.round(rising * TICKS).astype(int)))
    if least - 1e-4 <= total <= most + 1e-4 and round(total * TICKS) % round(step * TICKS) == 0:
        return []
    whose = count(items, "eligible item") if items else "The eligible items"
    return [
        Problem(
            f"{whose} can add up to between {marks(least)} and {marks(most)} marks, in steps of "
            f"{marks(step)}, and not to {marks(total)}."
        )
    ]


def _impossible(
    pool: Pool, wanted: Request, rules: Sequence[Rule], timed_out: bool, seconds: float
) -> ItembankError:
    if timed_out:
        return ItembankError(
            f"No valid exam was found in {seconds:g} seconds.",
            remedy="Raise --time-limit, or loosen a requirement.",
        )
    clashing = assembly.conflict(
        len(pool), [*rules, *requirements.target_rules(pool, wanted)], seconds
    )
    spans = [assembly.reach(rules, *sums, seconds) for sums in pool.means.values()]
    remedy = "Loosen one of them."
    if spans[0] and spans[1]:
        hardest = max(spans[0][0], spans[1][0])
        easiest = min(spans[0][1], spans[1][1])
        remedy = (
            f"The hardest possible exam has a mean of {percent(hardest)}, and the easiest possible "
            f"exam has a mean of {percent(easiest)}. Try another --target-mean or size."
        )
    headline = "No exam is possible. These requirements cannot all hold:"
    return ItembankError(headline, [Problem(rule.name) for rule in clashing], remedy)


def _order(pool: Pool, wanted: Request, chosen: Flags, random: np.random.Generator) -> Ints:
    """Shuffled, with the items of a case side by side in the bank's order."""
    place = random.permutation(len(pool))
    for group in requirements.groups(pool, wanted.together, requirements.CASE_TAG):
        place[np.isin(place, place[group])] = place[group].min()
    numbers = np.flatnonzero(chosen)
    return numbers[np.argsort(place[numbers], kind="stable")]


def describe(work: Work, paper: Paper, pool: Pool, order: Ints, wanted: Request) -> Assembled:
    standard, table = forecast(work, paper)
    means = {
        name: float(earned[order].sum() / available[order].sum())
        if available[order].any()
        else None
        for name, (earned, available) in pool.means.items()
    }
    topics = [version.item.topic for version in paper.versions if version.item.topic]
    coverage = [
        Coverage(
            name=r.name,
            least=r.least,
            most=r.most,
            items=int(np.isin(order, requirements.members(pool, r)).sum()),
        )
        for r in wanted.blueprint
    ] or [
        Coverage(name=t, least=None, most=None, items=topics.count(t)) for t in sorted(set(topics))
    ]
    responses = pool.history.responses[order].sum()
    thin = standard.bayesian and standard.bayesian.share_with_history < LEAST_HISTORY
    return Assembled(
        exam=paper.exam,
        items=tuple(paper.codes),
        total_marks=standard.total_marks,
        seed=wanted.seed,
        target_mean=wanted.target_mean,
        pooled_mean=means["pooled"],
        expected_mean=means["expected"],
        pass_mark=standard.pass_mark,
        marks_to_pass=standard.marks_to_pass,
        sem_at_cut=table.sem_at_cut,
        sem_at_cut_marks=1 / table.sem_at_cut,
        ambiguous_band=table.band(standard.settings.alpha),
        coverage=tuple(coverage),
        cohort_shares={
            c: float(n / responses) for c, seen in pool.exposure.items() if (n := seen[order].sum())
        },
        details=tuple(
            ChosenItem(
                item=version.code,
                topic=version.item.topic,
                max_marks=to_marks(version.max_ticks),
                responses=int(pool.history.responses[number]),
                facility=defined(pool.history.facility[number]),
                discrimination=defined(pool.history.discrimination[number]),
            )
            for number, version in zip(order, paper.versions, strict=True)
        ),
        timed_out=False,
        notes=("Under half of its marks have history: set-standard will ask for a reason.",)
        if thin
        else (),
    )
