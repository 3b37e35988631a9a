"""A sitting's examiners, its circuits and sites, and how well its markers agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from itembank.bank.sittings.examiners import (
    FittedExaminers,
    fitted_examiners,
    home_circuits,
    numbered,
    what_adjusting_assumes,
)
from itembank.domain.examiner import ExaminerMark, by_response, gap_between
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, exact
from itembank.errors import NoAnswer
from itembank.measure.arrays import Z95
from itembank.measure.groups import gap_p_value, intraclass, mean_interval
from itembank.results.examiners import (
    Agreement,
    ExaminerFlag,
    ExaminerReview,
    Reliability,
    VarianceParts,
    Venue,
)

_LEAST_GAP = 0.12  # of the marks, for a flag
_LENGTHS = (0.5, 0.75, 1, 1.25, 1.5, 2)  # times the items that each candidate had


@dataclass(frozen=True)
class ExaminersReviewed:
    examiners: tuple[ExaminerReview, ...] = ()
    variances: VarianceParts | None = None
    reliability: tuple[Reliability, ...] = ()
    linking: str | None = None
    notes: tuple[str, ...] = ()


def review_examiners(marked: MarkedSitting) -> ExaminersReviewed:
    """From the marks as they gave them, even if those have since been adjusted."""
    examiners = _examiners(marked)
    if not examiners:
        return ExaminersReviewed()
    try:
        fitted = fitted_examiners(marked)
    except NoAnswer as cause:
        return ExaminersReviewed(tuple(examiners), notes=(cause.headline,))
    parts, scale = fitted.leniency.variances, fitted.usual_maximum**2
    each_had = round(marked.responses.presented[:, marked.measuring].sum(axis=1).mean())
    return ExaminersReviewed(
        tuple(sorted(_with_effects(examiners, fitted), key=lambda examiner: examiner.effect or 0)),
        VarianceParts(
            candidate=parts.candidate * scale,
            examiner=parts.examiner * scale,
            residual=parts.residual * scale,
        ),
        tuple(
            Reliability(items=n, reliability=parts.reliability(n), as_sat=n == each_had)
            for n in sorted({max(1, round(times * each_had)) for times in _LENGTHS})
        ),
        what_adjusting_assumes(marked)[0],
    )


def _examiners(marked: MarkedSitting) -> list[ExaminerReview]:
    columns: dict[str, Counter[int]] = defaultdict(Counter)
    for mark in marked.examiner_marks:
        if mark.examiner:
            columns[mark.examiner][mark.column] += 1
    codes, maxima = marked.paper.codes, marked.paper.maxima / TICKS
    return [
        ExaminerReview(
            examiner=name,
            marked=by_column.total(),
            items=tuple(codes[column] for column in sorted(by_column)),
            max_marks=float(np.average(maxima[list(by_column)], weights=list(by_column.values()))),
            effect=None,
            se=None,
            interval=None,
            gap=None,
            flags=(),
        )
        for name, by_column in columns.items()
    ]


def _with_effects(
    examiners: Sequence[ExaminerReview], fitted: FittedExaminers
) -> Iterator[ExaminerReview]:
    from itembank.measure.examiners import standing_apart

    apart = standing_apart(fitted.given, fitted.leniency, _LEAST_GAP)
    for number, examiner in enumerate(examiners):
        effect = float(fitted.leniency.effects[number]) * examiner.max_marks
        se = float(fitted.leniency.errors[number]) * examiner.max_marks
        examiner = replace(
            examiner, effect=effect, se=se, interval=(effect - Z95 * se, effect + Z95 * se)
        )
        if gap := apart.get(number):
            flag = ExaminerFlag.LENIENT if gap > 0 else ExaminerFlag.HARSH
            examiner = replace(examiner, gap=gap * examiner.max_marks, flags=(flag,))
        yield examiner


def review_venues(marked: MarkedSitting, pass_mark: Fraction | None) -> tuple[Venue, ...]:
    """The sites and then the circuits."""
    responses = marked.responses
    home = list(map(home_circuits(responses.examiner_marks).get, responses.candidates))
    scores = marked.totals / (responses.presented @ (marked.paper.maxima * marked.kept)).clip(1)
    below = ~marked.passes(pass_mark) if pass_mark and marked.one_paper else None
    sites = [(place[0], None) if place and place[0] else None for place in home]
    circuits = [place if place and place[1] else None for place in home]
    venues = []
    for labels in (sites, circuits):
        names = sorted(set(filter(None, labels)), key=str)
        comparisons = len(names) if len(names) > 2 else 1
        for site, circuit in names if len(names) > 1 else ():
            inside = np.array([label == (site, circuit) for label in labels])
            venue_scores = scores[inside]
            venues.append(
                Venue(
                    site=site,
                    circuit=circuit,
                    candidates=len(venue_scores),
                    mean_score=float(venue_scores.mean()),
                    interval=mean_interval(venue_scores),
                    below_pass_mark=None if below is None else int(below[inside].sum()),
                    differs=gap_p_value(venue_scores, scores[~inside]) < 0.05 / comparisons,
                )
            )
    return tuple(venues)


def review_agreement(marked: MarkedSitting, tolerance: float) -> tuple[Agreement, ...]:
    """Return how well the markers agree on each item, and then over all of them."""
    twice = defaultdict(list)
    for (_, column), markings in by_response(marked.examiner_marks).items():
        if sum(not mark.agreed for mark in markings) > 1:
            twice[column].append(markings)
    allowed = [exact(tolerance) * int(maximum) for maximum in marked.paper.maxima]
    agreements = [_agreement(marked.paper.codes[c], twice[c], allowed) for c in sorted(twice)]
    if len(agreements) > 1:
        agreements.append(
            _agreement(
                None, [response for markings in twice.values() for response in markings], allowed
            )
        )
    return tuple(agreements)


def _agreement(
    item: str | None, answers: Sequence[Sequence[ExaminerMark]], allowed: Sequence[Fraction]
) -> Agreement:
    gaps = [gap_between(markings) for markings in answers]
    close = np.array(
        [gap <= allowed[markings[0].column] for gap, markings in zip(gaps, answers, strict=True)]
    )
    agreed = np.array([any(mark.agreed for mark in markings) for markings in answers])
    given = [mark for markings in answers for mark in markings if not mark.agreed]
    return Agreement(
        item=item,
        answers=len(answers),
        mean_gap=float(np.mean(gaps) / TICKS),
        within_tolerance=float(close.mean()),
        correlation=intraclass(
            np.array([mark.ticks / TICKS for mark in given]),
            numbered(mark[:2] for mark in given),
            numbered(mark.column for mark in given),
        ),
        agreed=int(agreed.sum()),
        unsettled=int((~close & ~agreed).sum()),
    )
