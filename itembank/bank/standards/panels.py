"""Methods that add up judges' or examiners' figures item by item."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from sqlalchemy import select

from itembank.bank.ratings import GRADE_WORDS, latest_panel, panel_ratings
from itembank.bank.standards.cohort import cohort_marks
from itembank.bank.standards.inputs import Context, Gathered, Inputs
from itembank.marks import TICKS, parse_decimal, to_marks
from itembank.measure import methods
from itembank.measure.arrays import Flags
from itembank.measure.methods import Estimate, NoAnswer
from itembank.store import models
from itembank.wording import count, listing


def gather_judgements(context: Context) -> Gathered:
    """Angoff and Ebel. An item that the exam's Angoff panel left keeps its last ratings."""
    work, paper, method = context.work, context.paper, context.settings.method
    own = latest_panel(work, paper.exam_id, method)
    query = (
        select(models.Rating)
        .join(models.Panel, models.Panel.id == models.Rating.panel_id)
        .where(models.Panel.kind == method, models.Rating.measure == "expected")
        .where(models.Rating.version_id.in_(paper.version_ids))
        .order_by(models.Rating.judge)
    )
    if method == "ebel" or context.replaying:
        query = query.where(models.Rating.panel_id == own)
    rated: dict[int | None, dict[int, list[models.Rating]]] = defaultdict(lambda: defaultdict(list))
    for rating in work.session.scalars(query):
        rated[rating.version_id][rating.panel_id].append(rating)
    if missing := [version.code for version in paper.versions if version.id not in rated]:
        which = "this exam's items" if len(missing) == len(paper) else listing(missing, 5)
        raise NoAnswer(f"This method needs judges' ratings of {which}: see add-ratings.")
    items = []
    for item in context.blank_items():
        panels = rated[item.version_id]
        panel = own if own is not None and own in panels else max(panels)
        if len(panels[panel]) == 1 and panels[panel][0].judge:
            raise NoAnswer("One judge is not a panel: nothing shows how far another would differ.")
        judged = tuple(float(rating.value) for rating in panels[panel])
        items.append(replace(item, panel_id=panel, judged=judged, expected=float(np.mean(judged))))
    reused = sum(item.panel_id != own for item in items)
    basis = (
        f"The marks that the judges expect of a borderline candidate ({method.title()}'s method)."
    )
    notes = [f"Ratings of {count(reused, 'item')} come from earlier panels."] if reused else []
    return Gathered(Inputs(tuple(items)), basis, notes=notes)


def estimate_judgements(inputs: Inputs, kept: Flags) -> Estimate:
    panels = defaultdict(list)
    for column in np.flatnonzero(kept):
        panels[inputs.items[column].panel_id].append(inputs.items[column].judged)
    total = to_marks(inputs.maxima[kept].sum())
    return methods.panel_total([np.array(panel).T for panel in panels.values()], total)


def gather_borderline(context: Context) -> Gathered:
    work, paper, settings = context.work, context.paper, context.settings
    if (panel := latest_panel(work, paper.exam_id, "grades")) is None:
        raise NoAnswer("This method needs the examiners' global grades: see add-ratings.")
    marked = cohort_marks(context)
    row_of = marked.responses.row_of
    ratings = panel_ratings(work, panel)
    in_words = any(rating.value in GRADE_WORDS for rating, _, _ in ratings)
    borderline = _grade(settings.borderline_grade or ("borderline" if in_words else ""))
    if borderline is None:
        raise NoAnswer("This method needs --borderline-grade, the grade that means borderline.")
    grades = np.full(marked.responses.ticks.shape, np.nan)
    column_of = {version_id: column for column, version_id in enumerate(paper.version_ids)}
    for rating, candidate, cohort_id in ratings:
        if (
            cohort_id == marked.sitting.cohort_id
            and candidate in row_of
            and rating.version_id in column_of
        ):
            grades[row_of[candidate], column_of[rating.version_id]] = _grade(rating.value)
    if not (grades == borderline).any():
        raise NoAnswer(
            "Nobody was graded borderline, so there is no borderline performance to read."
        )
    by_regression = settings.method == "borderline-regression"
    method = methods.borderline_regression if by_regression else methods.borderline_group
    items = list(context.blank_items())
    for column in np.flatnonzero(marked.measuring).tolist():
        graded = ~np.isnan(grades[:, column])
        marks = marked.responses.ticks[graded, column] / TICKS
        try:
            expected, se = method(marks, grades[graded, column], borderline)
        except NoAnswer as error:
            raise NoAnswer(f"Station {paper.codes[column]} has no pass mark: {error}.") from None
        expected = min(max(expected, 0), to_marks(items[column].max_ticks))
        items[column] = replace(items[column], expected=expected, se=se)
    how = "line of marks on grades, read at borderline" if by_regression else "mean borderline mark"
    basis = f"The sum over stations of the {how}, in {marked.sitting}."
    ungraded = int(np.isnan(grades[:, marked.measuring]).sum())
    notes = (
        [f"{count(ungraded, 'mark')} had no global grade, and did not count."] if ungraded else []
    )
    return Gathered(Inputs(tuple(items)), basis, notes=notes)


def _grade(text: str) -> float | None:
    number = GRADE_WORDS.get(text.casefold(), parse_decimal(text))
    return None if number is None else float(number)


def estimate_sum(inputs: Inputs, kept: Flags) -> Estimate:
    """Borderline and equated. An item that had no figure is taken to be like the others."""
    items = [
        i for i, keep in zip(inputs.items, kept, strict=True) if keep and i.expected is not None
    ]
    if not items:
        raise NoAnswer("None of the items that the standard was set on is left.")
    total = to_marks(sum(item.max_ticks for item in items))
    se = inputs.se or float(np.linalg.norm([item.se or 0 for item in items])) / total
    return Estimate.around(sum(item.expected or 0 for item in items) / total, se)
