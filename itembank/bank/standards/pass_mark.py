"""A sitting's pass mark, from its exam's standard and its own corrections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import compress
from math import floor

import numpy as np

from itembank import store
from itembank.bank.standards.computing import basis_of, estimate, summed_share
from itembank.bank.standards.governing import equated_figure
from itembank.bank.standards.methods import method_named
from itembank.bank.standards.methods.by_cohort import FEWEST_CANDIDATES
from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.edition import EquatedFigure, PassMarkSteps
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, exact, to_marks
from itembank.domain.responses import Responses
from itembank.domain.standard import Settings, StoredStandard
from itembank.errors import Conflict, NoAnswer
from itembank.measure.cases import grouped, summed
from itembank.measure.methods import Estimate, weighted
from itembank.measure.stations import stations_passed_at
from itembank.measure.tally import Tally
from itembank.phrases import phrase
from itembank.store.snapshots import decode, encode
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class Cut:
    pass_mark: Fraction
    estimate: Estimate  # the same, with its error
    station_marks: Floats
    steps: Sequence[PassMarkSteps]  # for each paper

    def stations_reached(self, ticks: Ints) -> Flags:
        return ticks >= np.round(self.station_marks * TICKS)


def cut_for(
    tx: Transaction,
    standard: StoredStandard,
    marked: MarkedSitting,
    earlier: PassMarkSteps | None = None,
) -> Cut:
    """`earlier` supplies what a run that is being repeated took from the rest of the bank."""
    terms, settings, maxima = standard.terms, standard.settings, marked.paper.maxima
    method = method_named(settings.method)
    basis = basis_of(standard)
    if method.rests_on_items and (basis.maxima != maxima).any():
        raise Conflict(
            f"The marks of {standard.exam}'s items have changed since its standard was set.",
            remedy=phrase("Set it again: use {set_standard() replace reason}."),
        )
    in_full = method.rests_on_items and not _credit_is_free(tx, standard, marked)
    counted = marked.measuring if in_full else marked.kept
    total = int(maxima[counted].sum())
    found = Estimate(terms.pass_mark, terms.se, terms.interval)
    steps = PassMarkSteps(
        pass_mark=found.value,
        dropped=int((~marked.kept).sum()),
        credited=marked.total_ticks - total,
        credited_free=total - int(maxima[marked.measuring].sum()),
    )
    if earlier is None:
        adjusted = encode(method.adjusted_inputs(tx, standard, marked))
    else:
        adjusted = earlier.adjusted_inputs
    if adjusted:
        basis = replace(basis, inputs=decode(adjusted, method.inputs_type))
        found = estimate(tx, basis, np.ones(len(maxima), bool))
        steps = replace(steps, adjusted_inputs=adjusted, adjusted=found.value)
    if not counted.all():
        found = estimate(tx, basis, counted)
        steps = replace(steps, without_dropped=found.value)
    if method.is_provisional(settings):
        figure = earlier.equated if earlier else equated_figure(tx, standard, marked)
        steps = replace(steps, equated=figure)
        if isinstance(figure, EquatedFigure):
            if figure.governs:
                steps = replace(steps, governing=summed_share(figure.by_item, maxima, counted))
            # The announced interval knows nothing of new items, and this one does.
            found = Estimate.around(steps.governing or found.value, figure.se)
    station_marks = found.value * (maxima / TICKS)
    for column, own in enumerate(method.item_pass_marks(basis.inputs) or ()):
        if own is not None:
            station_marks[column] = own
    if settings.add_sem:
        sem = earlier.sem if earlier else None
        if sem is None:
            sem = _standard_error_of_measurement(tx, standard, marked)
        found = found.moved(settings.add_sem * sem / to_marks(total))
        steps = replace(steps, sem=sem, with_sem=float(exact(found.value)))
    pass_mark = exact(found.value)
    if not counted.all() or steps.governing or adjusted or settings.add_sem:
        pass_mark = settings.rounded(pass_mark, total)
    share = Fraction(total, marked.total_ticks)
    pass_mark = 1 - (1 - pass_mark) * share
    found = found.with_credit(float(share)).rounded_to(float(pass_mark))
    cut = Cut(pass_mark, found, station_marks, [])
    if settings.min_stations == "auto":
        predicted = earlier.stations_predicted if earlier else _stations_predicted(tx, marked, cut)
        steps = replace(steps, stations_predicted=predicted)
    return replace(cut, steps=[replace(steps, pass_mark=float(pass_mark))])


def stations_needed(settings: Settings, marked: MarkedSitting, cut: Cut) -> int | None:
    if settings.min_stations == "auto":
        return floor((cut.steps[0].stations_predicted or 0) + 1e-9)
    if settings.min_stations is None:
        return None
    # A dropped station lowers the minimum, so that as many may be failed as before.
    return max(0, settings.min_stations - int((~marked.kept).sum()))


def _stations_predicted(tx: Transaction, marked: MarkedSitting, cut: Cut) -> float:
    """From the first sit, with its examiners adjusted if they were, and this sitting's items."""
    first = _first_sit_as_imported(tx, marked)
    if first is None or len(first.responses) < FEWEST_CANDIDATES:
        raise NoAnswer(
            f"The standard of {marked.paper.exam} derives its minimum of stations from a first "
            f"sitting of at least {FEWEST_CANDIDATES} candidates.",
            remedy=phrase("Replace the standard with one that gives {min_stations} as a number."),
        )
    of_examiners = [each for each in first.corrections if each.target == (None, None)]
    ticks = replace(first, corrections=of_examiners).responses.ticks
    ticks = np.where(marked.measuring, ticks, marked.paper.maxima)
    return stations_passed_at(
        ticks @ marked.kept / marked.total_ticks,
        cut.stations_reached(ticks)[:, marked.kept].sum(axis=1),
        int(marked.kept.sum()),
        float(cut.pass_mark),
    )


def combined_cut(papers: Sequence[MarkedSitting], cuts: Sequence[Cut]) -> Cut:
    """The papers' pass marks, weighted by their marks. They are taken to err in one direction."""
    if len(cuts) == 1:
        return cuts[0]
    total = sum(paper.total_ticks for paper in papers)
    shares = [Fraction(paper.total_ticks, total) for paper in papers]
    pass_mark = sum(
        (cut.pass_mark * share for cut, share in zip(cuts, shares, strict=True)), Fraction()
    )
    return Cut(
        pass_mark,
        weighted([cut.estimate for cut in cuts], np.array(shares, float)).rounded_to(
            float(pass_mark)
        ),
        np.concatenate([cut.station_marks for cut in cuts]),
        [steps for cut in cuts for steps in cut.steps],
    )


def _as_published(
    tx: Transaction, standard: StoredStandard, marked: MarkedSitting
) -> Iterator[tuple[MarkedSitting, PassMarkSteps]]:
    """For each edition, the sitting with the corrections that it had then, and its steps."""
    for moment, steps in store.editions.steps_of(tx, standard, marked.sitting):
        made = store.corrections.of_sitting(tx, marked.sitting, moment)
        yield replace(marked, corrections=made), steps


def _credit_is_free(tx: Transaction, standard: StoredStandard, marked: MarkedSitting) -> bool:
    """Return whether a credit here was published under version 1 of the rules, which then stay."""

    def has_credit(sitting: MarkedSitting) -> bool:
        return bool((sitting.kept & ~sitting.measuring).any())

    return has_credit(marked) and any(
        has_credit(
            replace(marked, corrections=store.corrections.of_sitting(tx, marked.sitting, then))
        )
        for then in store.editions.under_first_rules(tx, standard, marked.sitting)
    )


def _standard_error_of_measurement(
    tx: Transaction, standard: StoredStandard, marked: MarkedSitting
) -> float:
    """The first sit's. Once it is published for these items, that figure stands."""
    first = _first_sit_as_imported(tx, marked)
    for then, steps in _as_published(tx, standard, first) if first else ():
        if steps.sem is not None and (then.measuring == marked.measuring).all():
            return steps.sem
    responses = first and first.imported
    if isinstance(responses, Responses) and len(responses) >= FEWEST_CANDIDATES:
        cases = grouped([item.case for item in compress(marked.items, marked.measuring)])
        ticks = summed(responses.ticks[:, marked.measuring], cases)
        if (alpha := Tally.of(ticks).cronbach_alpha()) is not None:
            spread = ticks.sum(axis=1).std(ddof=1) / TICKS
            return float(spread * np.sqrt(1 - min(max(alpha, 0), 1)))
    raise NoAnswer(
        f"The standard of {marked.paper.exam} adds a standard error of measurement, which needs a "
        f"first sitting of at least {FEWEST_CANDIDATES} candidates whose totals differ.",
        remedy=phrase("Replace the standard with one that has no {add_sem}."),
    )


def _first_sit_as_imported(tx: Transaction, marked: MarkedSitting) -> MarkedSitting | None:
    """Up to its publication, so that a resit shares it and no appeal or late script moves it."""
    source = marked.sitting
    if source.resit:
        sittings = store.sittings.of_exam(tx, marked.paper.exam_id)
        first_sits = [each for each in sittings if not each.resit and not each.counts_only]
        if not first_sits:
            return None
        own = [each for each in first_sits if each.cohort == source.cohort]
        source = (own or first_sits)[0]
    published = store.editions.first_published(tx, source)
    if source is marked.sitting and published is None:
        return marked
    given = store.responses.load(tx, source, len(marked.paper), as_of=published)
    if source is marked.sitting:
        return replace(marked, imported=given)
    return MarkedSitting(source, marked.paper, given, store.corrections.of_sitting(tx, source))
