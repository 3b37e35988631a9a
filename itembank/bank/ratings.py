"""Checking and keeping judges' ratings and examiners' global grades."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from sqlalchemy import func, select

from itembank.bank.lookup import choose_sitting
from itembank.bank.marked import load_marked
from itembank.bank.papers import Paper, get_paper, words
from itembank.bank.responses import candidate_ids
from itembank.errors import ItembankError, Problems, UsageError
from itembank.formats import ratings as files
from itembank.formats.sheets import write_table
from itembank.marks import parse_decimal, parse_proportion, to_marks
from itembank.options import Sitting, need_reason
from itembank.records import Rating
from itembank.results.common import Done
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, fold, listing, marks

JUDGEMENTS = {
    "hofstee": ("min_cut", "max_cut", "min_fail", "max_fail"),
    "beuk": ("cut", "pass_rate"),
}
GRADE_WORDS = {"fail": 1, "borderline": 2, "pass": 3, "good": 4, "excellent": 5}
_EBEL = ("difficulty", "relevance", "rate")
_JUDGES_ON_A_SHEET = 8


def _kind(method: str) -> str:
    if method.startswith("borderline"):
        return "grades"
    if method not in ("angoff", "ebel", *JUDGEMENTS):
        raise UsageError(f"The method {method} uses no ratings.")
    return method


def latest_panel(work: Work, exam_id: int, kind: str) -> int | None:
    return work.session.scalar(
        select(func.max(models.Panel.id)).filter_by(exam_id=exam_id, kind=kind)
    )


def panel_ratings(work: Work, panel_id: int) -> list[tuple[models.Rating, str, int]]:
    """Each rating, with the id and the cohort of its candidate if it has one."""
    query = select(models.Rating, models.Candidate.code, models.Candidate.cohort_id).outerjoin(
        models.Candidate, models.Candidate.id == models.Rating.candidate_id
    )
    rows = work.session.execute(
        query.where(models.Rating.panel_id == panel_id).order_by(models.Rating.id)
    )
    return [(rating, code, cohort_id) for rating, code, cohort_id in rows]


def add_ratings(
    work: Work,
    which: Sitting,
    method: str,
    path: Path,
    sheet: str | None,
    replacing: bool,
    reason: str | None,
) -> Done:
    kind = _kind(method)
    problems = Problems(path.name)
    paper = get_paper(work, which.exam)
    if replacing:
        need_reason(reason, "--replace")
    elif latest_panel(work, paper.exam_id, kind):
        raise ItembankError(
            f"{paper.exam} already has {kind} ratings.", remedy="Use --replace --reason TEXT."
        )
    candidates: dict[str, int] = {}
    if kind == "angoff":
        ratings = _angoff(files.read_angoff(path, sheet), paper, problems)
    elif kind == "ebel":
        ratings = _ebel(files.read_rows(path, sheet, _EBEL), paper, problems)
    elif kind == "grades":
        candidates = candidate_ids(work, choose_sitting(work, which).cohort_id)
        ratings = _grades(files.read_grades(path, sheet), paper, candidates, problems)
    else:
        ratings = _judgements(files.read_rows(path, sheet, JUDGEMENTS[kind]), problems)
    _check_once(ratings, problems)
    problems.raise_any()
    entry = work.log(
        f"add-ratings ({kind})", reason=reason, source=path.name, exams=[paper.exam_id]
    )
    work.add(panel := models.Panel(exam_id=paper.exam_id, kind=kind, log_id=entry.id))
    version_ids = {version.code: version.id for version in paper.versions}
    work.add(
        *(
            models.Rating(
                panel_id=panel.id,
                judge=rating.judge or None,
                version_id=version_ids.get(rating.item),
                candidate_id=candidates.get(rating.candidate),
                measure=rating.measure,
                value=rating.value,
            )
            for rating in ratings
        )
    )
    judges = {rating.judge for rating in ratings} - {""}
    source = (
        f"the ratings of {count(len(judges), 'judge')} ({listing(sorted(judges), 30)})"
        if judges
        else count(len(ratings), "rating")
    )
    return Done(
        summary=f"Stored {source} for {paper.exam}. Now use set-standard --method {method}."
    )


def _check_once(ratings: Sequence[Rating], problems: Problems) -> None:
    first: dict[tuple[str, ...], Rating] = {}
    for rating in ratings:
        other = first.setdefault(
            (rating.measure, fold(rating.judge), rating.item, rating.candidate), rating
        )
        if other is not rating:
            problems.add(f"this is also given in {other.place}.", rating.place)
    if not ratings and not problems.count:
        problems.add("nothing is filled in.")


def _on_paper(ratings: Sequence[Rating], paper: Paper, problems: Problems) -> list[Rating]:
    """The ratings of the exam's items, with each id written as the bank writes it."""
    codes = {fold(code): code for code in paper.codes}
    for item, place in {r.item: r.place for r in ratings if fold(r.item) not in codes}.items():
        problems.add(f"{item or 'a blank'} is no item of {paper.exam}.", place)
    return [replace(r, item=codes[fold(r.item)]) for r in ratings if fold(r.item) in codes]


def _share(rating: Rating, problems: Problems) -> float:
    try:
        return float(parse_proportion(rating.value, ""))
    except UsageError:
        problems.add(
            f"{rating.value or 'a blank'} is not a proportion, such as 60% or 0.6.", rating.place
        )
        return 0.0


def _angoff(given: Sequence[Rating], paper: Paper, problems: Problems) -> list[Rating]:
    """An item that nobody rated keeps its earlier ratings. Any other needs every judge's."""
    maxima = {version.code: to_marks(version.max_ticks) for version in paper.versions}
    filled = _on_paper([rating for rating in given if rating.value], paper, problems)
    judges = {rating.judge for rating in filled}
    rated = defaultdict(set)
    ratings = []
    for rating in filled:
        rated[rating.item].add(rating.judge)
        maximum = maxima[rating.item]
        number = parse_decimal(re.sub(r"(?i)marks?$", "", rating.value))
        if not rating.judge:
            problems.add("the rating has no judge.", rating.place)
        if "%" in rating.value:
            ratings.append(replace(rating, value=repr(_share(rating, problems) * maximum)))
        elif number is not None and 0 <= number <= maximum:
            ratings.append(replace(rating, value=str(number)))
        else:
            cause = f"{rating.value} is not a mark from 0 to {marks(maximum)}."
            problems.add(cause, rating.place, "Write a percentage with its sign, as 60%.")
    for item, who in rated.items():
        bare = [parse_decimal(rating.value) for rating in filled if rating.item == item]
        # A spreadsheet shows 60%, and saves 0.6.
        if (
            maxima[item] > 1
            and all(n is not None and n <= 1 for n in bare)
            and any(n and n < 1 for n in bare)
        ):
            cause = (
                f"the ratings of item {item}, which is out of {marks(maxima[item])}, could be "
                "marks or proportions."
            )
            problems.add(cause, remedy="In cells formatted as text, write 60% or 0.6 marks.")
        if who != judges:
            problems.add(f"item {item} has no rating from {listing(sorted(judges - who))}.")
    return ratings


def _ebel(rows: Sequence[Sequence[Rating]], paper: Paper, problems: Problems) -> list[Rating]:
    """A row puts an item in a cell of the grid, gives a cell its rate, or both."""
    rates: dict[tuple[str, str, str], float] = {}
    placed = []
    for difficulty, relevance, rate in rows:
        cell = rate.judge, fold(difficulty.value), fold(relevance.value)
        if not all(cell[1:]):
            problems.add("the row needs a difficulty and a relevance.", difficulty.place)
        elif rate.value and rates.setdefault(cell, share := _share(rate, problems)) != share:
            problems.add(f"this cell of the grid already has the rate {rates[cell]:g}.", rate.place)
        if rate.item:
            placed.append(replace(rate, measure="cell", value="\n".join(cell[1:])))
    cells = {(r.judge, r.item): r for r in _on_paper(placed, paper, problems)}
    _check_once(placed, problems)
    ratings = []
    for judge in sorted({row[0].judge for row in rows} - {""}) or [""]:
        for version in paper.versions:
            # A row without a judge is the whole panel's.
            if (found := cells.get((judge, version.code)) or cells.get(("", version.code))) is None:
                problems.add(
                    f"item {version.code} is not placed in the grid{judge and ' by '}{judge}."
                )
                continue
            hard, needed = found.value.split("\n")
            if (value := rates.get((judge, hard, needed), rates.get(("", hard, needed)))) is None:
                problems.add(
                    f"the cell {hard}, {needed} has no rate{judge and ' from '}{judge}.",
                    found.place,
                )
                continue
            expected = repr(value * to_marks(version.max_ticks))
            ratings.append(replace(found, judge=judge, value=f"{hard}, {needed}"))
            ratings.append(replace(found, judge=judge, measure="expected", value=expected))
    return ratings


def _judgements(rows: Sequence[Sequence[Rating]], problems: Problems) -> list[Rating]:
    ratings = []
    for number, row in enumerate((row for row in rows if any(r.value for r in row)), 1):
        shares = {rating.measure: _share(rating, problems) for rating in row}
        judge = row[0].judge or (f"judge {number}" if len(rows) > 1 else "")
        ratings += [replace(r, judge=judge, item="", value=repr(shares[r.measure])) for r in row]
        if "min_cut" in shares and (
            shares["min_cut"] >= shares["max_cut"] or shares["min_fail"] > shares["max_fail"]
        ):
            problems.add("each minimum must be below its maximum.", row[0].place)
    return ratings


def _grades(
    given: Sequence[Rating], paper: Paper, candidates: dict[str, int], problems: Problems
) -> list[Rating]:
    filled = [rating for rating in given if fold(rating.value) not in ("", "-", "abs", "absent")]
    for who, place in {
        r.candidate: r.place for r in filled if r.candidate not in candidates
    }.items():
        problems.add(f"candidate {who} is not in this cohort.", place)
    filled = _on_paper(filled, paper, problems)
    values = {fold(rating.value) for rating in filled}
    # Among initials, P and G show that B is borderline and not second best.
    initials = {word[0]: word for word in GRADE_WORDS} if values & {"p", "g"} else {}
    grades = {}
    for value in values:
        word = initials.get(value, value.removeprefix("clear"))
        number = parse_decimal(value)
        grades[value] = str(number) if number is not None else word if word in GRADE_WORDS else ""
    numbers = sorted({number for value in values if (number := parse_decimal(value)) is not None})
    gaps = [high - low for low, high in pairwise(numbers)]
    stray = [n for n, gap in zip(numbers[1:], gaps, strict=True) if gap > 3 * median_low(gaps)]
    for value, place in {fold(rating.value): rating.place for rating in reversed(filled)}.items():
        if not grades[value]:
            problems.add(f"{value} is not a number, nor {listing(GRADE_WORDS, last='or')}.", place)
        elif stray and (parse_decimal(value) or 0) >= stray[0]:
            problems.add(f"the grade {value} is far above the others.", place)
    if numbers and GRADE_WORDS.keys() & grades.values() and not problems.count:
        problems.add("some grades are words and some are numbers.", remedy="Use one or the other.")
    return [replace(rating, value=grades[fold(rating.value)]) for rating in filled]


def write_sheet(work: Work, which: Sitting, method: str, path: Path) -> Done:
    """An empty sheet that `add_ratings` reads back."""
    kind = _kind(method)
    paper = get_paper(work, which.exam)
    judges = [f"judge {number}" for number in range(1, _JUDGES_ON_A_SHEET + 1)]
    rows: list[Sequence[object]]
    if kind == "grades":
        candidates = load_marked(work, choose_sitting(work, which)).responses.candidates
        rows = [["candidate", *paper.codes], *([candidate] for candidate in candidates)]
    elif kind in JUDGEMENTS:
        rows = [["judge", *JUDGEMENTS[kind]], *([judge] for judge in judges)]
    else:
        rows = [["item", "stem", "max_marks", *(judges if kind == "angoff" else _EBEL)]]
        rows += [
            [v.code, words(v.item.stem, v.item), to_marks(v.max_ticks)] for v in paper.versions
        ]
    write_table(path, ([*row, *[""] * (len(rows[0]) - len(row))] for row in rows), "Ratings")
    return Done(summary=f"Wrote an empty {kind} sheet for {paper.exam} to {path}.")
