"""Stations, examiners, circuits and double marking."""

from collections.abc import Iterator

from itembank import wording
from itembank.reports.document import (
    Block,
    Column,
    Document,
    Heading,
    Table,
    interval,
    marks,
    number,
    percent,
    points,
    signed,
    whole,
    words,
)
from itembank.reports.views.base import MOST_ON_SCREEN, SITTING, describe
from itembank.results.examiners import ExaminersHistory
from itembank.results.review import Review
from itembank.wording import count, listing

_EXAMINER, _MARKED = Column("examiner", "Examiner"), whole("marked", "Marks given")


def station_table(result: Review) -> Table:
    columns = [
        whole("position", "No."),
        Column("item", "Station"),
        marks("max_marks", "Out of"),
        number("mean_marks", "Mean", 1),
        number("pass_marks", "Pass mark"),
        whole("passes", "Passed"),
        whole("failures", "Failed"),
        number("r_squared", "R squared"),
        number("slope", "Slope"),
        number("alpha_without", "Alpha without"),
        percent("between_circuits", "Between circuits", 0),
    ]
    return Table(columns, result.stations)


def adjustment(result: Review) -> str:
    if result.adjusted:
        return "Candidates' marks are adjusted for their examiners."
    return "Candidates' marks are as the examiners gave them, with no adjustment."


def station_blocks(result: Review) -> list[Block]:
    rows = [
        {"item": station.item, **vars(flag)}
        for station in result.stations
        for flag in station.flags
    ]
    flags = Table([Column("item", "Station"), Column("reason", "Look closer because")], rows)
    return [adjustment(result), station_table(result), flags if rows else "No station is flagged."]


def examiner_table(result: Review) -> Table:
    rows = [
        vars(examiner) | dict(zip(("low", "high"), examiner.interval or (None, None), strict=True))
        for examiner in result.examiners
    ]
    columns = [
        _EXAMINER,
        Column("items", "Marked", lambda items: listing(items, 2)),
        _MARKED,
        signed("effect", "Effect"),
        signed("low", "95% interval from"),
        signed("high", "to"),
        words("flags", "Flag"),
    ]
    return Table(columns, rows)


def flagged_examiners(result: Review) -> Iterator[str]:
    for examiner in result.examiners:
        if examiner.gap is not None:
            side = "above" if examiner.gap > 0 else "below"
            yield (
                f"{examiner.examiner} marked {listing(examiner.items, 3)} about "
                f"{abs(examiner.gap):.1f} of {wording.marks(examiner.max_marks)} marks {side} "
                f"their colleagues, over {count(examiner.marked, 'answer')}."
            )


def variance_blocks(result: Review) -> list[Block]:
    if (parts := result.variances) is None:
        return []
    total = parts.candidate + parts.examiner + parts.residual
    candidate, examiner, residual = (wording.percent(v / total, 0) for v in vars(parts).values())
    columns = [
        whole("items", "Stations" if result.stations else "Items"),
        number("reliability", "Reliability"),
        Column("as_sat", "", lambda as_sat: "as sat" if as_sat else ""),
    ]
    return [
        f"Of the variance in one mark, {candidate} is candidates, {examiner} examiners and "
        f"{residual} chance. With one examiner each, more or fewer would give:",
        Table(columns, result.reliability),
    ]


def venue_table(result: Review) -> Table:
    rows = [vars(venue) | {"circuit": venue.circuit or "all"} for venue in result.venues]
    columns = [
        Column("site", "Site"),
        Column("circuit", "Circuit"),
        whole("candidates", "Candidates"),
        percent("mean_score", "Mean"),
        interval("interval"),
        whole("below_pass_mark", "Below the pass mark"),
        Column("differs", "From the others", lambda yes: "differs beyond chance" if yes else ""),
    ]
    return Table(columns, rows)


def agreement_table(result: Review) -> Table:
    rows = [vars(agreement) | {"item": agreement.item or "All"} for agreement in result.agreement]
    columns = [
        Column("item", "Item"),
        whole("answers", "Marked twice"),
        number("mean_gap", "Mean gap"),
        percent("within_tolerance", "Within tolerance", 0),
        number("correlation", "Correlation"),
        whole("agreed", "Agreed"),
        whole("unsettled", "Still to agree"),
    ]
    return Table(columns, rows)


def examiner_blocks(result: Review) -> list[Block]:
    blocks: list[Block] = []
    if result.examiners:
        blocks += [
            Heading(f"Examiners of {result.exam}"),
            *(list(flagged_examiners(result)) or ["No examiner is flagged."]),
            *filter(None, [result.linking]),
            *variance_blocks(result),
            Heading(f"Every examiner of {result.exam}"),
            "An effect is in marks as they were given, and is positive for a lenient examiner. It "
            "is drawn towards 0, and so is smaller than the bare gap from colleagues.",
            examiner_table(result),
        ]
    if result.venues:
        blocks += [Heading(f"Circuits and sites of {result.exam}"), venue_table(result)]
    if result.agreement:
        blocks += [
            Heading(f"Agreement between the markers of {result.exam}"),
            agreement_table(result),
        ]
    return blocks


@describe.register
def _history(result: ExaminersHistory) -> Document:
    effect = points("effect", "Effect")
    rows = [
        {"examiner": examiner.examiner, **vars(sitting)}
        for examiner in result.examiners
        for sitting in examiner.sittings
    ]
    by_sitting = Table([_EXAMINER, *SITTING, _MARKED, effect, words("flags", "Flag")], rows)
    if not rows:
        return Document(["None of these sittings names its examiners."], by_sitting)
    years = Column(
        "sittings",
        "In each sitting",
        lambda sittings: ", ".join(f"{s.date[:4]} {effect.text(s)}" for s in sittings[-6:]),
    )
    columns = [_EXAMINER, _MARKED, effect, whole("times_flagged", "Times flagged"), years]
    blocks: list[Block] = [
        f"{count(len(result.examiners), 'examiner')}. An effect is in percentage points of an "
        "item's marks, and is positive for a lenient examiner.",
        Table(columns, result.examiners, MOST_ON_SCREEN),
    ]
    return Document(blocks, by_sitting)
