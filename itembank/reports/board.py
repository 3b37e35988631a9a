"""What the reports say, section by section. `pages` lays it out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

from itembank import wording
from itembank.domain.exam_kind import ExamKind
from itembank.domain.item import ItemStatus
from itembank.formats.sheets import Shown
from itembank.reports import first_page
from itembank.reports.document import (
    Alert,
    Answer,
    Block,
    Column,
    Figure,
    Heading,
    Part,
    Table,
    Tile,
    percent,
)
from itembank.reports.views import examiners, history, items, review, sittings, standards
from itembank.reports.views.base import standing
from itembank.results.history import CohortsHistory
from itembank.results.report import BankReport, ExamReport
from itembank.results.review import FlagKind
from itembank.results.sittings import Classification
from itembank.wording import listing

IN_THE_APPENDIX = "in the appendix"
_FIGURES = {"cronbach_alpha": "Cronbach's alpha", "eap_reliability": "EAP reliability"}
_PERCENTAGES = ("pass_mark", "accuracy", "consistency")
_BOARD_FLAGS = {
    FlagKind.MISKEYED: "probably miskeyed",
    FlagKind.NEGATIVE_DISCRIMINATION: "weaker candidates did better",
    FlagKind.SUDDENLY_EASIER: "suddenly easier",
    FlagKind.SUDDENLY_HARDER: "suddenly harder",
}


@dataclass(frozen=True)
class Outline:
    """A report without its figures, which a workbook does not need."""

    title: str
    status: str
    summary: Sequence[Part]  # its first page
    sections: dict[str, list[Block | Figure]]
    sheets: dict[str, Table] = field(default_factory=dict)


def exam_outline(report: ExamReport) -> Outline:
    result = report.classification
    outline = _after(report, result) if result else _before(report)
    if report.exams[0].kind is not ExamKind.SIGN_OFF:
        outline.sections["The standard"] = _standard(report, outline.sheets)
    if result:
        outline.sections["The candidates"] = _candidates(report, result, outline.sheets)
    if report.curves:
        outline.sections["The items"] = _items(report, outline.sheets)
    _marked_by_people(report, outline)
    if report.years:
        outline.sections["Beside earlier years"] = _years(report.years, outline.sheets)
    if result:
        if result.queries:
            outline.sheets["Queries"] = sittings.queries_table(result.queries)
        outline.sheets["Corrections"] = table = sittings.corrections_table(result)
        outline.sections["Corrections"] = [table] if table.rows else ["Nothing was corrected."]
    return outline


def _headline(figures: dict[str, object]) -> Table:
    rows = [
        {
            "figure": _FIGURES.get(name, name.replace("_", " ").capitalize()),
            "value": _shown(name, value),
        }
        for name, value in figures.items()
    ]
    return Table([Column("figure", "Figure"), Column("value", "Value", numeric=True)], rows)


def _shown(name: str, value: object) -> object:
    if not isinstance(value, float):
        return str(value) if isinstance(value, Enum) else value
    if name in _PERCENTAGES:
        return Shown(value, 2, percent=True)
    return Shown(value, 2) if name.endswith(("_alpha", "reliability")) else value


def _before(report: ExamReport) -> Outline:
    standard, exam = report.standards[0], report.exams[0]
    tiles = [
        Tile(wording.percent(standard.pass_mark), "pass mark"),
        Tile(
            f"{wording.marks(standard.marks_to_pass)} of {wording.marks(standard.total_marks)}",
            "marks to pass",
        ),
        Tile(str(standard.items), "items"),
    ]
    summary: list[Part] = [Answer(standard.basis, tiles), *map(Alert, exam.notes)]
    if report.curves:
        low, high = map(wording.marks, report.curves.ambiguous_band)
        summary.append(
            f"Going by history, totals from {low} to {high} marks will be too close to call."
        )
    names = ("exam", "method", "pass_mark", "marks_to_pass", "total_marks")
    sheets = {"Summary": _headline({name: getattr(standard, name) for name in names})}
    return Outline(exam.exam, "Before the sitting", summary, {}, sheets)


def _after(report: ExamReport, result: Classification) -> Outline:
    decide = to_decide(report)
    with_a_figure = [] if result.kind is ExamKind.SIGN_OFF else report.standards
    summary = first_page.of_a_round(result, decide, IN_THE_APPENDIX, report.names)
    if with_a_figure:
        summary += [
            Heading("The pass mark"),
            *(standard.basis for standard in with_a_figure),
            *result.pass_mark_steps,
            *(sittings.band_blocks(result) if result.has_rasch_check else []),
        ]
    if made := [entry.change for entry in result.corrections if entry.in_force]:
        summary += [Heading("Corrections already made"), f"{listing(made, 4)}."]
    status = standing(result.edition)
    names = (
        "exam",
        "cohort",
        "date",
        "method",
        "pass_mark",
        "marks_to_pass",
        "total_marks",
        "alpha",
        "policy",
        "accuracy",
        "consistency",
        "cronbach_alpha",
        "eap_reliability",
    )
    figures = {name: getattr(result, name) for name in names}
    for name, candidates in (*result.outcomes.items(), *result.decisions.items()):
        figures[name] = candidates
    figures |= {"status": status} | {
        f"caution {n}": block.text for n, block in enumerate(decide, 1) if isinstance(block, Alert)
    }
    return Outline(result.label, status, summary, in_full(decide), {"Summary": _headline(figures)})


def in_full(decisions: Sequence[Block]) -> dict[str, list[Block | Figure]]:
    """Return a section for them all, if the first page has no room for some."""
    return {"For the board": list(decisions)} if decisions[first_page.MOST_DECISIONS :] else {}


def to_decide(report: ExamReport) -> list[Block]:
    """Return all that is put to the board, on screen and in the report alike."""
    queries = report.classification.queries if report.classification else ()
    return [*sittings.query_blocks(queries), *concerns(report)]


def concerns(report: ExamReport) -> list[Block]:
    """Return all that is put to the board but the queries."""
    blocks = sittings.findings(report.classification) if report.classification else []
    return [*blocks, *_item_alerts(report), *_examiner_alerts(report)]


def _item_alerts(report: ExamReport) -> list[Block]:
    doubtful = [
        f"{item.item} ({_BOARD_FLAGS[flag.flag]})"
        for review in report.reviews
        for item in review.items
        for flag in [flag for flag in item.flags if flag.flag in _BOARD_FLAGS][:1]
    ]
    text = f"Do these items stand? {listing(doubtful, 6)}. The reasons are with the flagged items."
    return [Alert(text)] if doubtful else []


def _examiner_alerts(report: ExamReport) -> list[Block]:
    result = report.classification
    if result and any(entry.in_force and entry.of_examiners for entry in result.corrections):
        return []
    return [
        Alert(f"{finding} Nothing has been adjusted.")
        for review in report.reviews
        for finding in examiners.flagged_examiners(review)
    ]


def _marked_by_people(report: ExamReport, outline: Outline) -> None:
    for number, paper_review in enumerate(report.reviews, 1):
        if paper_review.stations:
            outline.sections.setdefault("The stations", []).extend(
                [
                    Heading(f"Stations of {paper_review.exam}"),
                    *examiners.station_blocks(paper_review),
                ]
            )
        if blocks := examiners.examiner_blocks(paper_review):
            outline.sections.setdefault("The examiners", []).extend(blocks)
        tables = {
            "Stations": examiners.station_table(paper_review),
            "Examiners": examiners.examiner_table(paper_review),
            "Circuits": examiners.venue_table(paper_review),
            "Markers": examiners.agreement_table(paper_review),
        }
        suffix = _sheet_suffix(report, number)
        outline.sheets.update({name + suffix: t for name, t in tables.items() if t.rows})


def _sheet_suffix(report: ExamReport, number: int) -> str:
    return f" {number} ({report.reviews[number - 1].exam[:15]})" if report.reviews[1:] else ""


def _standard(report: ExamReport, sheets: dict[str, Table]) -> list[Block | Figure]:
    blocks: list[Block | Figure] = []
    for standard in report.standards:
        blocks += [*standards.standard(standard).blocks, *standard.notes]
    if report.classification and (
        report.classification.equated or report.classification.pass_mark_steps
    ):
        blocks += [Heading("In this sitting"), *sittings.pass_mark_blocks(report.classification)]
    if report.replaced_standards:
        rows = [vars(old) | vars(old.signed) for old in report.replaced_standards]
        names = {
            "exam": "Exam",
            "method": "Method",
            "by": "Set by",
            "at": "When",
            "reason": "Reason",
        }
        sheets["Replaced standards"] = table = Table(
            [*map(Column, names, names.values()), percent("pass_mark", "Pass mark")], rows
        )
        blocks += [Heading("Standards that were replaced"), table]
    if report.comparison:
        document = standards.comparison(report.comparison)
        if document.table:
            sheets["Methods"] = document.table
            blocks += [Heading("Other methods"), document.blocks[0], document.table]
    return blocks


def _candidates(
    report: ExamReport, result: Classification, sheets: dict[str, Table]
) -> list[Block | Figure]:
    full = sittings.full_table(result)
    rows = [row | {"name": report.names.get(row["candidate"])} for row in full.rows]
    by_key = {column.key: column for column in full.columns}
    first, *brief = sittings.brief_columns(result)
    figures = [
        by_key[key] for key in ("theta", "sem", "p_value", "p_rasch", "p_exact", "p_competent")
    ]
    columns = [first, *([Column("name", "Name")] if report.names else []), *brief, *figures]
    sheets["Candidates"] = Table(columns, rows)
    lowest_first = sorted(rows, key=lambda row: ("marks" not in row, row.get("marks") or 0))
    shown = [column for column in columns if column.key not in ("p_rasch", "p_exact")]
    key = (
        "Ability and its error are on the scale of the figures. A p-value of "
        f"{result.alpha:.3g} or more is too close to call. The chance competent is that of "
        "the candidate's true ability being above the standard."
    )
    return [
        sittings.reliability(result),
        *result.notes,
        Heading("Every candidate"),
        *([key] if result.has_rasch_check else []),
        Table(shown, lowest_first),
    ]


def _items(report: ExamReport, sheets: dict[str, Table]) -> list[Block | Figure]:
    blocks: list[Block | Figure] = []
    if not report.reviews:
        # A report travels further than a paper should, so it leaves out the text and the keys.
        table = items.item_table(report.exams[0].items)
        sheets["Items"] = replace(
            table, columns=[c for c in table.columns if c.key not in ("key", "stem")]
        )
        return [sheets["Items"]]
    for number, paper_review in enumerate(report.reviews, 1):
        suffix = _sheet_suffix(report, number)
        flags = review.flag_table(paper_review)
        table = review.item_table(paper_review)
        sheets |= {
            f"Items{suffix}": table,
            f"Flags{suffix}": flags,
            f"Options{suffix}": review.option_table(paper_review),
        }
        blocks += [
            Heading(f"Flagged items of {paper_review.exam}"),
            flags if flags.rows else "No item is flagged.",
            *([worded] if (worded := review.wording_table(paper_review)).rows else []),
            *paper_review.notes,
            *review.assumption_blocks(paper_review),
            Heading(f"Every item of {paper_review.exam}"),
            "Facility is the share of the item's marks earned. Item-rest r is how well it agrees "
            "with the other items, and should be above 0. Infit and outfit are near 1 for an item "
            "that behaves like the rest.",
            table,
        ]
    return blocks


def _years(years: CohortsHistory, sheets: dict[str, Table]) -> list[Block | Figure]:
    if not years.sittings:
        return ["There is no sitting yet."]
    document = history.cohorts(years)
    if document.table:
        sheets["Years"] = document.table
    return [*document.blocks, *years.notes]


def bank_outline(report: BankReport) -> Outline:
    records = report.items.items
    sheets: dict[str, Table] = {}
    cohorts = _years(report.cohorts, sheets)
    topics = history.topics(report.topics)
    all_items = history.items(report.items)
    sheets |= {name: d.table for name, d in (("Topics", topics), ("Items", all_items)) if d.table}
    flagged = [record for record in records if set(record.flags) - {"unused"}]
    tiles = [
        Tile(f"{len(report.cohorts.sittings):,}", "sittings"),
        Tile(f"{sum(sitting.candidates or 0 for sitting in report.cohorts.sittings):,}", "results"),
        Tile(f"{len(records):,}", "items"),
    ]
    concerns = {
        "Items that have shifted in difficulty": [
            shifted.item for shifted in report.cohorts.shifted
        ],
        "Topics that are slipping": [
            t.topic for t in report.topics.topics if "slipping" in t.flags
        ],
        "Topics short of items": [
            t.topic for t in report.topics.topics if "short_of_items" in t.flags
        ],
        "Items held for review": [
            record.item for record in records if record.status is ItemStatus.HELD
        ],
    }
    summary: list[Block] = [
        Alert(f"{what}: {listing(names)}.") for what, names in concerns.items() if names
    ]
    sections: dict[str, list[Block | Figure]] = {
        "Beside earlier years": cohorts,
        "The topics": [*topics.blocks] if report.topics.topics else [*report.topics.notes],
        "Items to look at": [
            all_items.blocks[0],
            *([replace(sheets["Items"], rows=flagged)] if flagged else []),
        ],
    }
    answer = Answer(history.cohorts_in_words(report.cohorts), tiles)
    first: list[Part] = [answer, history.topics_in_words(report.topics), *summary]
    return Outline("The bank across the years", "", first, sections, sheets)
