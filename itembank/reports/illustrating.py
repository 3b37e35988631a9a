"""Which figures a report has, and where they go."""

from collections.abc import Callable, Iterator
from functools import partial

from itembank.domain.exam_kind import ExamKind
from itembank.progress import tracked
from itembank.reports import figures, station_figures
from itembank.reports.assessment_board import section_of
from itembank.reports.board import Outline
from itembank.reports.document import Figure, Heading
from itembank.reports.drawing import styled
from itembank.results.history import CohortsHistory
from itembank.results.report import AssessmentReport, BankReport, ExamReport
from itembank.results.review import FlagKind, Review

_MOST_FLAGGED_ITEMS = 4

# The section, the start of the heading to stand above (or None for the end), and the drawing.
Planned = tuple[str, str | None, Callable[[], Figure]]


def illustrate(outline: Outline, report: ExamReport | AssessmentReport | BankReport) -> None:
    if isinstance(report, AssessmentReport):
        planned = list(_components(report))
    else:
        planned = list(years(report.cohorts) if isinstance(report, BankReport) else _exam(report))
    with styled():
        for section, above, draw in tracked(planned, "Drawing"):
            blocks = outline.sections.setdefault(section, [])
            headings = (
                n
                for n, b in enumerate(blocks)
                if above is not None and isinstance(b, Heading) and b.text.startswith(above)
            )
            blocks.insert(next(headings, len(blocks)), draw())


def _components(report: AssessmentReport) -> Iterator[Planned]:
    for component in report.components:
        result = component.first.classification
        if result and result.candidates and result.kind is not ExamKind.SIGN_OFF:
            draw = partial(figures.distribution, result)
            yield section_of(component), "", draw


def _exam(report: ExamReport) -> Iterator[Planned]:
    result, curves, standard = report.classification, report.curves, report.standards[0]
    if curves is None:  # a single mark
        if result and result.candidates and result.kind is not ExamKind.SIGN_OFF:
            yield "The candidates", "Every", partial(figures.distribution, result)
        return
    if len(report.standards) == 1 and standard.bayesian:
        yield (
            "The standard",
            "Sittings used",
            partial(figures.posterior, standard.bayesian, standard.pass_mark),
        )
    if report.comparison and len(report.comparison.methods) > 1:
        yield "The standard", None, partial(figures.methods, report.comparison)
    if result and result.candidates:
        yield "The candidates", "Every", partial(figures.distribution, result)
        yield "The candidates", "Every", partial(figures.intervals, result, curves)
        yield "The candidates", "Every", partial(figures.p_values, curves, result.alpha, result)
        yield "How well the paper measures", None, partial(figures.one_scale, result, curves)
    else:
        yield (
            "How well the paper measures",
            None,
            partial(figures.p_values, curves, standard.settings.alpha, None),
        )
    for draw in (
        figures.marks_against_ability,
        figures.item_curves,
        figures.item_information,
        figures.test_information,
    ):
        yield "How well the paper measures", None, partial(draw, curves)
    flagged = [
        item for review in report.reviews for item in review.items if item.flags and item.options
    ]
    flagged.sort(
        key=lambda item: (item.flags[0].flag is not FlagKind.MISKEYED, item.discrimination or 0)
    )
    for item in flagged[:_MOST_FLAGGED_ITEMS]:
        yield "The items", "Every", partial(figures.options, item)
    for review in report.reviews:
        yield from marked_by_people(review)
    if report.years:
        yield from years(report.years)


def marked_by_people(review: Review) -> Iterator[Planned]:
    graded, most = (
        [station for station in review.stations if station.points],
        station_figures.STATIONS_A_FIGURE,
    )
    for start in range(0, len(graded), most):
        yield "The stations", None, partial(station_figures.lines, graded[start : start + most])
    if review.variances and review.variances.examiner:
        draw = partial(station_figures.effects, review.exam, review.examiners)
        yield "The examiners", f"Every examiner of {review.exam}", draw


def years(history: CohortsHistory) -> Iterator[Planned]:
    """Plan each series' latest group of cohorts. Groups must not be read side by side."""
    linked = [sitting for sitting in history.sittings if sitting.cohort_effect is not None]
    for series in dict.fromkeys(sitting.series for sitting in linked):
        in_series = [sitting for sitting in linked if sitting.series == series]
        groups = [
            [record for record in in_series if record.group == sitting.group]
            for sitting in in_series
        ]
        of_cohorts = [group for group in groups if len({sitting.cohort for sitting in group}) > 1]
        latest = (of_cohorts or groups)[-1]
        yield "Beside earlier years", "Shifted", partial(figures.years, latest)
        if judged := [sitting for sitting in latest if sitting.standard_score is not None]:
            yield "Beside earlier years", "Shifted", partial(figures.standards, judged)
