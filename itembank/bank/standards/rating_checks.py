"""Checking what judges and examiners have filled in, against the exam."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from itembank.domain.exam import Paper
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import parse_decimal, parse_marks, read_proportion, to_marks
from itembank.domain.names import numbered_questions
from itembank.domain.rating import NO_GRADE, grade_scale, unlikely_grades
from itembank.errors import Problems
from itembank.formats.ratings import MAXIMUM, Ratings
from itembank.formats.records import RatingEntry, Read
from itembank.phrases import Field, phrase
from itembank.wording import count, fold, listing, marks

_ROUND = re.compile(r"\w\W+(?:r|round ?)([123])\b", re.I)
_SIGN = "Write a percentage with its sign, as 60%."
_CHECK_THE_ID = phrase("Correct the id, or leave it out with {ignore}.")


def check_given_once(ratings: Sequence[RatingEntry], problems: Problems) -> None:
    first: dict[tuple[str, ...], RatingEntry] = {}
    for rating in ratings:
        other = first.setdefault(
            (rating.measure, fold(rating.judge), rating.item, rating.candidate), rating
        )
        if other is not rating:
            problems.add(f"this is also given in {other.place}.", rating.place)
    if not ratings and not problems.count:
        problems.add("nothing is filled in.")


def by_question_number(read: Ratings, paper: Paper, problems: Problems) -> Ratings:
    """Numbers serve for ids only if they cover the paper, and none of them is an id."""
    named = list(dict.fromkeys(rating.item for rating in read.held))
    numbers = numbered_questions(named)
    if not named or not set(map(fold, named)).isdisjoint(map(fold, paper.codes)):
        return read
    if not len(numbers) == len(named) == len(paper) == len(set(numbers.values())):
        raise problems.refuse(
            f"its rows are {listing(named, 3)}, which are not the ids of {paper.exam}, nor its "
            f"questions' numbers from 1 to {len(paper)}.",
            remedy="Give the ids, or a row for every question's number.",
        )
    ratings = [replace(r, item=paper.codes[numbers[r.item] - 1]) for r in read.held]
    note = (
        f"The file's numbers were taken for the questions of {paper.exam} in their present order, "
        f"from {paper.codes[0]} to {paper.codes[-1]}."
    )
    return Read(ratings, [*read.notes, note])


def without_other_items(read: Ratings, paper: Paper, in_the_bank: Collection[str]) -> Ratings:
    """A panel may rate a whole pool, from which the paper is then chosen."""
    named = {fold(rating.item) for rating in read.held if rating.value}
    others = (named & set(in_the_bank)) - set(map(fold, paper.codes))
    if not (others and named.issuperset(map(fold, compress(paper.codes, paper.counted)))):
        return read
    left_out = dict.fromkeys(r.item for r in read.held if fold(r.item) in others)
    note = (
        f"Left out the ratings of {count(len(left_out), 'item')} of the bank that {paper.exam} "
        f"does not have: {listing(left_out)}."
    )
    return Read([r for r in read.held if r.item not in left_out], [*read.notes, note])


def _on_paper(
    ratings: Sequence[RatingEntry], paper: Paper, problems: Problems
) -> list[RatingEntry]:
    """The ratings of the exam's items, with each id written as the bank writes it."""
    codes = {fold(code): code for code in paper.codes}
    for item, place in {r.item: r.place for r in ratings if fold(r.item) not in codes}.items():
        problems.add(f"{item or 'a blank'} is no item of {paper.exam}.", place, _CHECK_THE_ID)
    known = [replace(r, item=codes[fold(r.item)]) for r in ratings if fold(r.item) in codes]
    paper.check_numbering(list(dict.fromkeys(rating.item for rating in known)), problems)
    return known


def _share(rating: RatingEntry, problems: Problems) -> float:
    if (share := read_proportion(rating.value)) is None:
        given = rating.value or "a blank"
        problems.add(f"{given} is not a proportion, such as 60% or 0.6.", rating.place)
    return float(share or 0)


def _with_percent_signs(
    ratings: list[RatingEntry], maxima: Mapping[str, float], problems: Problems
) -> list[RatingEntry]:
    """Bare figures are from 0 to 100 if most of them are too high to be marks."""
    bare = {
        r: n for r in ratings if "%" not in r.value and (n := parse_decimal(r.value)) is not None
    }
    if 2 * sum(number > maxima[rating.item] for rating, number in bare.items()) <= len(bare):
        return ratings
    for judge in dict.fromkeys(rating.judge for rating in bare):
        of_judge = {rating: number for rating, number in bare.items() if rating.judge == judge}
        if 2 * sum(n > max(10, maxima[r.item]) for r, n in of_judge.items()) <= len(of_judge):
            problems.add(f"the ratings of {judge} could be out of 100, or of less.", remedy=_SIGN)
        elif low := [rating for rating, number in of_judge.items() if 0 < number < 1]:
            problems.add(f"{low[0].value} stands among ratings from 0 to 100.", low[0].place, _SIGN)
    return [replace(r, value=f"{r.value}%") if r in bare else r for r in ratings]


def checked_angoff(
    given: Sequence[RatingEntry], paper: Paper, problems: Problems
) -> list[RatingEntry]:
    """An item that nobody rated keeps its earlier ratings. Any other needs every judge's."""
    maxima = {version.code: to_marks(version.max_ticks) for version in paper.versions}
    filled = _on_paper([rating for rating in given if rating.value], paper, problems)
    for stated in (entry for entry in filled if entry.measure == MAXIMUM):
        ticks = parse_marks(stated.value)
        if ticks and to_marks(ticks) != maxima[stated.item]:
            cause = (
                f"item {stated.item} is out of {marks(maxima[stated.item])}, not {stated.value}."
            )
            problems.add(cause, stated.place)
    filled = _with_percent_signs([r for r in filled if r.measure != MAXIMUM], maxima, problems)
    judges = {rating.judge for rating in filled}
    if len({named_round[1] for judge in judges if (named_round := _ROUND.search(judge))}) > 1:
        remedy = phrase("Leave out the columns of the earlier round with {ignore}.")
        problems.add(f"{listing(sorted(judges), 4)} look like several rounds.", remedy=remedy)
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
            problems.add(cause, rating.place, _SIGN)
    for judge in sorted(judges) if len(rated) > 1 else ():
        at_the_maximum = [float(r.value) == maxima[r.item] for r in ratings if r.judge == judge]
        if at_the_maximum and all(at_the_maximum):
            remedy = phrase("If that is no judge, leave it out with {}.", Field("ignore", judge))
            problems.add(f"{judge} expects full marks on every item.", remedy=remedy)
    for item, who in rated.items():
        bare = [parse_decimal(rating.value) for rating in filled if rating.item == item]
        if (
            maxima[item] > 1
            and all(n is not None and n <= 1 for n in bare)
            and any(n and n < 1 for n in bare)
        ):
            cause = (
                f"the ratings of item {item}, which is out of {marks(maxima[item])}, could be "
                "marks or proportions."
            )
            problems.add(cause, remedy="Write 60%, or 0.6 marks.")
        if who != judges:
            cause = f"there is no rating from {listing(sorted(judges - who))}."
            problems.add(cause, f"item {item}")
    return ratings


def checked_ebel(
    rows: Sequence[Sequence[RatingEntry]], paper: Paper, problems: Problems
) -> list[RatingEntry]:
    """A row puts an item in a cell of the grid, gives a cell its rate, or both."""
    rates: dict[tuple[str, str, str], float] = {}
    placed = []
    for difficulty, relevance, rate in rows:
        cell = rate.judge, fold(difficulty.value), fold(relevance.value)
        if not all(cell[1:]):
            problems.add("the row needs a difficulty and a relevance.", difficulty.place)
        elif rate.value:
            share = _share(rate, problems)
            if rates.setdefault(cell, share) != share:
                cause = f"this cell of the grid already has the rate {rates[cell]:g}."
                problems.add(cause, rate.place)
        if rate.item:
            placed.append(replace(rate, measure="cell", value="\n".join(cell[1:])))
    cells = {(r.judge, r.item): r for r in _on_paper(placed, paper, problems)}
    check_given_once(placed, problems)
    ratings = []
    for judge in sorted({row[0].judge for row in rows} - {""}) or [""]:
        for version in compress(paper.versions, paper.counted):
            # A row without a judge is the whole panel's.
            if (
                in_grid := cells.get((judge, version.code)) or cells.get(("", version.code))
            ) is None:
                problems.add(
                    f"item {version.code} is not placed in the grid{judge and ' by '}{judge}."
                )
                continue
            hard, needed = in_grid.value.split("\n")
            if (value := rates.get((judge, hard, needed), rates.get(("", hard, needed)))) is None:
                problems.add(
                    f"the cell {hard}, {needed} has no rate{judge and ' from '}{judge}.",
                    in_grid.place,
                )
                continue
            expected = repr(value * to_marks(version.max_ticks))
            ratings.append(replace(in_grid, judge=judge, value=f"{hard}, {needed}"))
            ratings.append(replace(in_grid, judge=judge, measure="expected", value=expected))
    return ratings


def checked_judgements(
    rows: Sequence[Sequence[RatingEntry]], problems: Problems
) -> list[RatingEntry]:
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


def checked_grades(
    given: Sequence[RatingEntry],
    paper: Paper,
    candidates: dict[str, int],
    vouched_for: bool,
    problems: Problems,
) -> list[RatingEntry]:
    filled = [rating for rating in given if fold(rating.value) not in NO_GRADE]
    strangers = {
        entry.candidate: entry.place for entry in filled if entry.candidate not in candidates
    }
    for who, place in strangers.items():
        problems.add(f"candidate {who} is not in this cohort.", place, _CHECK_THE_ID)
    filled = _on_paper(filled, paper, problems)
    places = {rating.value: rating.place for rating in reversed(filled)}
    values = [rating.value for rating in filled]
    scale, faults = grade_scale(values)
    for value, fault in faults.items():
        problems.add(fault, places[value])
    for value, doubt in ({} if faults or vouched_for else unlikely_grades(values)).items():
        problems.add(doubt, places[value], phrase("Correct it, or give {reason} if it is right."))
    return [replace(rating, value=scale[rating.value]) for rating in filled]


def check_not_the_marks(
    grades: Sequence[RatingEntry], marked: MarkedSitting, problems: Problems
) -> None:
    row_of, ticks = marked.responses.row_of, marked.responses.ticks
    column_of = {code: column for column, code in enumerate(marked.paper.codes)}
    same = [
        parse_marks(entry.value) == ticks[row_of[entry.candidate], column_of[entry.item]]
        for entry in grades
        if entry.candidate in row_of
    ]
    if same and all(same):
        problems.add(
            "every grade is the candidate's mark.", remedy="Give the file of global grades."
        )
