"""Methods that depend on the scores of the cohort itself: Cohen, Hofstee and Beuk."""

from collections import defaultdict
from dataclasses import replace
from math import comb

import numpy as np

from itembank.bank.lookup import sitting_by_id
from itembank.bank.marked import Marked, load_marked
from itembank.bank.ratings import JUDGEMENTS, latest_panel, panel_ratings
from itembank.bank.standards.inputs import Context, Gathered, Inputs
from itembank.keys import earned
from itembank.marks import to_marks
from itembank.measure import methods
from itembank.measure.arrays import Flags
from itembank.measure.methods import Estimate, NoAnswer
from itembank.measure.tally import Attainable, Tally
from itembank.records import Item
from itembank.results.standards import Settings
from itembank.store.work import Work
from itembank.wording import count

FEWEST_CANDIDATES = 10


def cohort_marks(context: Context) -> Marked:
    marked = context.first_sit()
    marked.need_one_paper()
    if len(marked.responses) < FEWEST_CANDIDATES:
        raise NoAnswer(
            f"This method needs at least {FEWEST_CANDIDATES} candidates, and {marked.sitting} has "
            f"{len(marked.responses)}: any one of them would move the pass mark."
        )
    return marked


def gather(context: Context) -> Gathered:
    settings = context.settings
    items = context.blank_items()
    judges = _judges(context) if settings.method in JUDGEMENTS else ()
    marked = cohort_marks(context)
    scores = f"the scores of {count(len(marked.responses), 'candidate')} in {marked.sitting}"
    percentile = f"percentile {settings.percentile or 0:g} (linearly interpolated) of {scores}"
    basis = (
        f"Where the line of {count(len(judges), 'judge')} meets {scores} "
        f"({settings.method.title()})."
    )
    if settings.method == "modified-cohen":
        basis = f"{settings.multiplier:g} times {percentile}."
    elif settings.method == "cohen":
        guesses = [
            _guess(v.item)
            if settings.guessing is None
            else settings.guessing * to_marks(v.max_ticks)
            for v in marked.versions
        ]
        items = tuple(replace(item, expected=g) for item, g in zip(items, guesses, strict=True))
        guessing = sum(guesses) / to_marks(context.paper.maxima.sum())
        basis = (
            f"{settings.multiplier:g} of the way from guessing ({guessing:.1%}) to {percentile}."
        )
    as_of = context.work.latest_log_id()
    return Gathered(Inputs(items, sitting_id=marked.sitting.id, as_of=as_of, judges=judges), basis)


def _guess(item: Item) -> float:
    """The marks expected from choosing the right number of options blindly."""
    if not (item.key and item.options):
        return 0.0
    options = len(item.options)
    accepted = item.key.split("|")
    size = len(accepted[0])
    maximum = item.max_ticks or 0
    penalty = item.penalty_ticks or 0
    if item.marking != "per-option":
        chance = sum(len(answer) == size for answer in accepted) / comb(options, size)
        return to_marks(maximum) * chance - to_marks(penalty) * (1 - chance)
    right, expected = accepted[0], 0.0
    for hits in range(size + 1):
        answer = right[:hits] + "abcdefghijklmnopqrstuvwxyz"[: size - hits]
        ticks = earned(answer, right, maximum=maximum, per_option=True, penalty=penalty)
        expected += comb(size, hits) * comb(options - size, size - hits) * to_marks(ticks)
    return expected / comb(options, size)


def _judges(context: Context) -> tuple[tuple[float, ...], ...]:
    method = context.settings.method
    if (panel := latest_panel(context.work, context.paper.exam_id, method)) is None:
        raise NoAnswer(
            f"This method needs each judge's {', '.join(JUDGEMENTS[method])}: see add-ratings."
        )
    figures: dict[str | None, dict[str, float]] = defaultdict(dict)
    for rating, _, _ in panel_ratings(context.work, panel):
        figures[rating.judge][rating.measure] = float(rating.value)
    # Hofstee's four figures may be the panel's agreed ones, in a row without a judge.
    if len(figures) == 1 and (method == "beuk" or None not in figures):
        raise NoAnswer("One judge is not a panel: nothing shows how far another would differ.")
    return tuple(tuple(judge[name] for name in JUDGEMENTS[method]) for judge in figures.values())


def estimate(
    work: Work, settings: Settings, inputs: Inputs, kept: Flags, marked: Marked | None
) -> Estimate:
    """From the marks as they stood when the standard was set, so later corrections move nothing."""
    marked = marked or load_marked(
        work, sitting_by_id(work, inputs.sitting_id or 0), as_of=inputs.as_of
    )
    ticks, maxima = marked.responses.ticks[:, kept], inputs.maxima[kept]
    scores = ticks.sum(axis=1) / maxima.sum()
    if settings.method in JUDGEMENTS:
        attainable = Attainable.of(maxima, [Tally.of(ticks)]).totals() / maxima.sum()
        method = methods.hofstee if settings.method == "hofstee" else methods.beuk
        return methods.bootstrap(
            lambda s, j: method(s, attainable, j), scores, np.array(inputs.judges)
        )
    guessing = (
        np.array([item.expected or 0 for item in inputs.items]) @ kept / to_marks(maxima.sum())
    )
    constants = settings.percentile or 0, settings.multiplier or 0, float(guessing)
    return methods.bootstrap(lambda s: methods.cohen(s, *constants), scores)
