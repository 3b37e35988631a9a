"""Imports, decisions, corrections and publications."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

from itembank import wording
from itembank.domain.decision import CandidateResult, Check, Decision, Outcome, Policy
from itembank.domain.exam_kind import ExamKind
from itembank.reports.document import (
    Alert,
    Block,
    Column,
    Document,
    Heading,
    Table,
    marks,
    number,
    percent,
    probability,
    whole,
    words,
)
from itembank.reports.views.base import MOST_ON_SCREEN, SITTING, describe, standing
from itembank.reports.views.standards import POLICIES, pass_mark_line
from itembank.results.sittings import (
    Adjusted,
    CandidateQuery,
    Change,
    Classification,
    Imported,
    ImportEffect,
    MarksCheck,
    MatchedBy,
    PublicationCheck,
    Published,
)
from itembank.wording import count, listing, term

_STORED = {
    ImportEffect.ADDED: "Stored {}",
    ImportEffect.UNCHANGED: "Already stored, and counted once: {}",
    ImportEffect.APPENDED: "Added candidates to {}",
    ImportEffect.COMPLETED: "Filled in the answers, the names, the date or the series of {}",
    ImportEffect.REPLACED: "Replaced the marks of {}",
}
_CANDIDATE = Column("candidate", "Candidate")
_RESULT, _REASON = Column("outcome", "Result"), Column("reason", "Reason")
_MARGIN = Column("margin", "Margin on the total")


@describe.register
def imported(result: Imported) -> Document:
    who = "counts only" if result.candidates is None else count(result.candidates, "candidate")
    ways = [
        f"{n} new" if how is MatchedBy.NEW else f"{n} by {how}"
        for how, n in result.matched_by.items()
    ]
    as_round = f" as round {result.round}" if result.resit and result.round else ""
    created = "Created the exam. " if result.new_exam else ""
    blocks: list[Block] = [
        f"{_STORED[result.stored].format(result.label)}{as_round}: {who}, "
        f"{count(result.items, 'item')}, "
        f"mean {wording.percent(result.mean_score)}.",
        f"Read as {result.layout}. {created}Items matched: {listing(ways)}.",
    ]
    lists = {
        "Columns left out": result.left_out,
        "Unfinished attempts left out": result.unfinished,
        "Absent": result.absent,
        "Missing, although on the class list": result.missing,
    }
    blocks += [
        f"{name}: {listing(codes, MOST_ON_SCREEN)}." for name, codes in lists.items() if codes
    ]
    figures = [whole("candidates", ""), whole("items", ""), percent("mean_score", "")]
    return Document(blocks, Table([*SITTING, *figures], [result]))


def score_places(result: Classification) -> int:
    return wording.places_apart(result.pass_mark, (line.score for line in result.candidates))


def _reason(line: CandidateResult, result: Classification) -> str:
    """Why the result is a fail, or is not what the marks alone would give."""
    if line.outcome is None:
        return ""
    if line.pass_kept:
        return "A published pass, kept after a correction"
    if line.outcome is Outcome.DEFERRED:
        return "Too close to call" if result.defer_below is None else "Needs the second stage"
    if result.kind is ExamKind.SIGN_OFF:
        return "" if line.passed else "Not signed off"
    if line.outcome is Outcome.PASS:
        return "" if line.passed else "Below the pass mark, but given the benefit of the doubt"
    reasons = [] if line.passed else ["Below the pass mark"]
    if (minimum := result.min_stations) and (line.stations_passed or 0) < minimum:
        reasons.append(f"Passed {line.stations_passed} of the {minimum} stations needed")
    return "; ".join(reasons) or "Too close to call, which the policy fails"


def candidate_rows(
    result: Classification, people: Iterable[CandidateResult]
) -> list[dict[str, Any]]:
    names = [field.name for field in fields(CandidateResult)]
    no_marks = dict.fromkeys(("marks", "score")) if result.kind is ExamKind.SIGN_OFF else {}
    return [
        {name: getattr(line, name) for name in names}
        | no_marks
        | {
            "reason": _reason(line, result),
            "margin": line.decision
            and ("too close to call" if line.decision.is_ambiguous else "clear"),
            "total_marks": result.total_marks + line.restored_marks,
        }
        for line in people
    ]


def brief_columns(result: Classification) -> list[Column]:
    """One result for each candidate, as a board should see it."""
    columns = [_CANDIDATE, marks("marks", "Marks")]
    if any(line.restored_marks or line.own_pass_marks for line in result.candidates):
        columns += [marks("total_marks", "Out of"), marks("own_pass_marks", "Own pass mark")]
    columns.append(percent("score", "Score", score_places(result)))
    if result.min_stations is not None:
        columns.append(whole("stations_passed", "Stations passed"))
    return [*columns, _RESULT, _MARGIN, _REASON]


def full_table(result: Classification) -> Table:
    """Everyone, with the absent as such and not as zeros."""
    *figures, _, _, _ = brief_columns(result)
    columns = [
        *figures[:3],
        Column("decision", "", for_people=False),
        *figures[3:],
        _RESULT,
        Column("passed", "", for_people=False),
        number("theta", "Ability"),
        number("sem", "Error"),
        probability("p_value", "P-value"),
        probability("p_rasch", "Rasch p-value"),
        probability("p_exact", "Exact p-value"),
        probability("p_competent", "Chance competent"),
        _MARGIN,
        _REASON,
    ]
    return Table(columns, [*candidate_rows(result, result.candidates), *_without_result(result)])


def brief_table(result: Classification) -> Table:
    """Everyone, the lowest first."""
    rising = sorted(result.candidates, key=lambda line: line.marks)
    return Table(brief_columns(result), [*_without_result(result), *candidate_rows(result, rising)])


def _without_result(result: Classification) -> list[dict[str, str]]:
    lists = {"absent": result.absent, "set aside": result.set_aside, "missing": result.missing}
    return [{"candidate": code, "outcome": why} for why, codes in lists.items() for code in codes]


def queries_table(queries: Sequence[CandidateQuery]) -> Table:
    return Table([_CANDIDATE, _RESULT, words("kind", "Query"), _REASON], queries)


def query_blocks(queries: Sequence[CandidateQuery]) -> list[Block]:
    def text(query: CandidateQuery) -> str:
        stake = (
            f"a {query.outcome}" if query.outcome in (Outcome.PASS, Outcome.FAIL) else "no result"
        )
        return f"Query on candidate {query.candidate}, who has {stake}. {query.reason}"

    at_stake_first = sorted(queries, key=lambda query: query.outcome is Outcome.PASS)
    blocks: list[Block] = [Alert(text(query)) for query in at_stake_first[:MOST_ON_SCREEN]]
    if more := at_stake_first[MOST_ON_SCREEN:]:
        blocks.append(Alert(f"Also queried: {listing((query.candidate for query in more), 400)}."))
    return blocks


def findings(result: Classification) -> list[Block]:
    blocks: list[Block] = [Alert(caution) for caution in result.cautions]
    if result.uncorrected:
        flawed = (
            "Corrected or re-keyed elsewhere, but not in this sitting: "
            f"{listing(result.uncorrected)}."
        )
        blocks.append(Alert(f"{flawed} The same correction may be due here."))
    if (equated := result.equated) and equated.needs_the_board:
        text = (
            f"The same standard as in earlier years would be {wording.percent(equated.pass_mark)} "
            f"on this paper (the equated pass mark), not {wording.percent(result.pass_mark)}. "
            f"{equated.cause} {count(equated.results_affected, 'result')} would differ. The "
            "stored pass mark governs until it is replaced."
        )
        blocks.insert(0, Alert(text))
    return blocks


def standing_blocks(result: Classification) -> list[Block]:
    """Return what a reader must know before taking these for the final results."""
    if result.undecided:
        return [result.undecided]
    final = [f"{line.candidate} ({line.outcome})" for line in result.followed_up]
    return [f"The follow-up has since decided {listing(final, 400)}."] if final else []


def absences(result: Classification) -> list[Block]:
    lists = {"Absent": result.absent, "Set aside": result.set_aside, "Missing": result.missing}
    return [
        f"{why}, with no result: {listing(codes, MOST_ON_SCREEN)}."
        for why, codes in lists.items()
        if codes
    ]


def pass_mark_blocks(result: Classification) -> list[Block]:
    if result.kind is ExamKind.SIGN_OFF:
        return []
    line = pass_mark_line(
        result.pass_mark, result.marks_to_pass, result.total_marks, score_places(result)
    )
    blocks: list[Block] = [f"The pass mark ({result.method}) is {line}.", *result.pass_mark_steps]
    if (equated := result.equated) and equated.is_a_check:
        verdict = (
            f"more than that, and {count(equated.results_affected, 'result')} would differ"
            if equated.differs
            else "within that"
        )
        blocks.append(
            f"The equated pass mark is {wording.percent(equated.pass_mark)}. The two share their "
            f"history, so chance would part them by up to {100 * equated.margin:.1f} points; the "
            f"gap is {verdict}."
        )
    return blocks


def _band(result: Check) -> list[Block]:
    if result.ambiguous_band is None:
        return []
    low, high = map(wording.marks, result.ambiguous_band)
    return [
        f"Totals from {low} to {high} marks are too close to call: another paper like this "
        "one could well have gone the other way."
    ]


def _decisions(result: Check) -> list[Block]:
    tally = [{"decision": name, "candidates": n} for name, n in result.decisions.items()]
    table = Table([Column("decision", "Decision"), whole("candidates", "Candidates")], tally)
    return [table] if result.has_rasch_check else []


def band_blocks(result: Classification) -> list[Block]:
    if not result.has_rasch_check:
        return [] if result.undecided else [f"The results: {_outcomes(result.outcomes)}."]
    blocks = _band(result)
    if look := result.second_look:
        blocks.append(
            f"This is a second look, after a follow-up, so a clear decision needs p below "
            f"{result.alpha:.4f}. Over both looks, a candidate exactly at the standard is called "
            f"clear {wording.percent(look.overall_alpha)} of the time."
        )
    has_rules = result.policy is not Policy.AS_MARKED or result.min_stations is not None
    if has_rules and not result.undecided:
        stations = (
            f", and {result.min_stations} stations must be passed" if result.min_stations else ""
        )
        rule = POLICIES[result.policy]
        if result.defer_below is not None:
            in_marks = wording.in_marks(result.defer_below * result.total_marks)
            line = f"{wording.percent(result.defer_below, 2)} ({in_marks})"
            rule = f"everyone under {line} has a second stage"
        blocks.append(f"By the stored policy {rule}{stations}: {_outcomes(result.outcomes)}.")
    return blocks


def _outcomes(outcomes: dict[Outcome, int]) -> str:
    return listing(
        f"{n:,} {term(name)}" for name, n in outcomes.items() if n or name is not Outcome.DEFERRED
    )


def reliability(result: Check) -> str:
    if not result.has_rasch_check:
        return "A single mark has no Rasch check: each result stands as it was given."
    if not any(result.decisions.values()):
        return "Nobody has a result."
    figures = {"Cronbach's alpha": result.cronbach_alpha, "EAP reliability": result.eap_reliability}
    known = [f"{name} {value:.2f}" for name, value in figures.items() if value is not None]
    return (
        f"About {result.accuracy:.0%} of these decisions are expected to be right, and "
        f"{result.consistency:.0%} to repeat on a like paper."
        + (f" {', '.join(known)}." if known else "")
    )


def corrections_table(result: Classification) -> Table:
    names = {
        "change": "Correction",
        "in_force": "In force",
        "reason": "Reason",
        "by": "By",
        "at": "When",
    }
    return Table([*map(Column, names, names.values())], result.corrections)


def _late_candidates(result: Classification, stored: Imported) -> Document:
    """Describe only what the addition brought."""
    late = [line for line in result.candidates if line.candidate in stored.added]
    blocks = [
        *query_blocks([q for q in result.queries if q.candidate in stored.added]),
        *imported(stored).blocks,
    ]
    if late:
        table = Table(brief_columns(result), candidate_rows(result, late), 400)
        in_all = result.undecided or f"In all: {_outcomes(result.outcomes)}."
        blocks += [*pass_mark_blocks(result), table, in_all]
    return Document(blocks, full_table(result))


@describe.register
def _classification(result: Classification) -> Document:
    if result.imported and result.imported.added:
        return _late_candidates(result, result.imported)
    blocks = [*query_blocks(result.queries), *findings(result)]
    if result.imported:
        blocks += [*imported(result.imported).blocks, ""]
    blocks.append(f"{result.label}: {count(len(result.candidates), 'candidate')}.")
    if result.edition:
        blocks.append(standing(result.edition))
    blocks += standing_blocks(result)
    if result.undecided:
        return Document(
            [*blocks, replace(brief_table(result), most_on_screen=400)], full_table(result)
        )
    blocks += [*pass_mark_blocks(result), *_decisions(result), *band_blocks(result)]
    doubtful = [
        c
        for c in result.candidates
        if c.decision not in (None, Decision.CLEAR_PASS) or c.outcome is not Outcome.PASS
    ]
    if doubtful:
        doubtful.sort(key=lambda line: line.marks)
        blocks += [
            Heading(f"Candidates who fail{' or are too close to call' * result.has_rasch_check}"),
            Table(brief_columns(result), candidate_rows(result, doubtful), 400),
        ]
    blocks += absences(replace(result, absent=(), missing=()) if result.imported else result)
    if result.corrections:
        blocks.append(corrections_table(result))
    return Document([*blocks, reliability(result)], full_table(result))


@describe.register
def _marks_check(result: MarksCheck) -> Document:
    rows = result.rows()
    places = wording.places_apart(result.pass_mark, (row["score"] for row in rows))
    line = pass_mark_line(result.pass_mark, result.marks_to_pass, result.total_marks, places)
    figures = [marks("marks", "Marks"), percent("score", "Score", places)]
    columns = [_CANDIDATE, *figures, Column("decision", "Decision")]
    blocks: list[Block] = [
        f"{count(len(rows), 'candidate')}. The pass mark is {line}.",
        *_decisions(result),
        *_band(result),
    ]
    if doubtful := [row for row in rows if row["decision"] != Decision.CLEAR_PASS]:
        doubtful.sort(key=lambda row: row["marks"])
        blocks += [
            Heading("Candidates who fail or are too close to call"),
            Table(columns, doubtful, 400),
        ]
    return Document([*blocks, reliability(result)], Table(columns, rows))


def _changes(changes: Sequence[Change], exam: str | None = None) -> tuple[list[Block], Table]:
    columns = [
        _CANDIDATE,
        marks("marks_before", "Marks were"),
        marks("marks_after", "Marks now"),
        Column("outcome_before", "Result was"),
        Column("outcome_after", "Result now"),
        Column("decision_before", "Decision was"),
        Column("decision_after", "Decision now"),
    ]
    table = Table(columns, changes, 400)
    flipped = sum(change.outcome_before != change.outcome_after for change in changes)
    lead = f"In {exam}, the" if exam else "The"
    return [
        f"{lead} outcome changes for {count(flipped, 'candidate')}.",
        *([table] if changes else []),
    ], table


@describe.register
def _adjusted(result: Adjusted) -> Document:
    blocks: list[Block] = [
        f"{result.change}, in {result.label}.",
        f"The total changes for {count(result.marks_changed, 'candidate')}.",
    ]
    alone = result.decided_on == result.exam and not result.other_editions
    changes, table = _changes(result.changes, None if alone else result.decided_on)
    if result.pass_mark_before is not None and result.pass_mark_after is not None:
        before, after = (
            wording.percent(p, 2) for p in (result.pass_mark_before, result.pass_mark_after)
        )
        moved = f"stays at {after}" if before == after else f"moves from {before} to {after}"
        blocks.append(f"The pass mark {moved}.")
    blocks += changes if result.decided_on else []
    if result.editions:
        blocks.append(f"Published as edition {result.editions[0]}. Earlier editions are kept.")
    for other in result.other_editions:
        blocks += _changes(other.changes, other.exam)[0]
        if other.edition:
            blocks.append(f"Published as edition {other.edition} of {other.exam}.")
    return Document(blocks, table)


def accepted_blocks(checks: Sequence[PublicationCheck]) -> list[Block]:
    accepted = Counter(check.code for check in checks if check.accepted)
    listed = listing(f"{code} ({times})" if times > 1 else code for code, times in accepted.items())
    return [f"Checks that fail, and that the board has accepted: {listed}."] if accepted else []


@describe.register
def _published(result: Published) -> Document:
    verb = "Already published" if result.already_published else "Published"
    blocks: list[Block] = [
        f"{verb} {result.label} as edition {result.edition.number}: {_outcomes(result.outcomes)}."
    ]
    if result.absent:
        blocks.append(f"Absent, with no result: {listing(result.absent, 400)}.")
    blocks += [*query_blocks(result.queries), *accepted_blocks(result.checks)]
    changes, table = _changes(result.changes)
    new_edition = result.edition.number > 1 and not result.already_published
    return Document([*blocks, *changes] if new_edition else blocks, table)
