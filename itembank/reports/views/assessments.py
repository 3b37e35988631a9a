"""Assessments, and where the year's work stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from itembank import wording
from itembank.domain.assessment import Attempt, AwardOutcome
from itembank.domain.progression import NextStep
from itembank.phrases import Phrase
from itembank.reports.document import (
    Alert,
    Block,
    Column,
    Document,
    Heading,
    Table,
    interval,
    marks,
    number,
    percent,
    score,
    whole,
    words,
)
from itembank.reports.views.base import MOST_ON_SCREEN, SITTING, describe, signature, standing
from itembank.reports.views.sittings import accepted_blocks
from itembank.results.assessments import (
    AssessmentPublished,
    AssessmentResults,
    AssessmentRules,
    AwardChange,
    CandidateAward,
    ComponentResult,
    ComponentRules,
    GroupFigures,
    Ruled,
    RuledMany,
    RulesReplay,
)
from itembank.results.status import Stage, Status
from itembank.wording import count, listing, scaled, term

_CANDIDATE = Column("candidate", "Candidate")
_CHANCE_WRONG = percent("chance_wrong", "Chance it is wrong", 0)
_MOST_CANDIDATES = 400
HIGH_CHANCE = 0.3
NEXT_STEPS = {
    NextStep.PROGRESS: "progress",
    NextStep.NONE: "none, having withdrawn",
    NextStep.RETURN: "return from interruption",
    NextStep.NO_ATTEMPTS_LEFT: "no attempts left",
    NextStep.REPEAT: "repeat next year",
    NextStep.RESIT: "resit",
    NextStep.FOLLOW_UP: "follow-up",
    NextStep.SIT: "sit what is missing",
}


@describe.register
def _rules(result: AssessmentRules) -> Document:
    verb = "Already stored" if result.already_stored else "Set"
    lines = [f"  {line}" for line in result.in_words]
    columns = [
        Column("name", "Component"),
        Column("exams", "Exams"),
        percent("share", "Weight"),
        marks("minimum", "Minimum"),
        Column("resits", "Resits"),
        Column("follow_up", "Follow-up"),
    ]
    blocks = [f"{result.assessment} has these rules.", *lines, signature(verb, result.signed)]
    return Document(blocks, Table(columns, result.components))


def _marks_of(component: ComponentResult, pending: Sequence[str]) -> str:
    """What stands beside a component's score in the grid."""
    flags = (
        []
        if component.outcome in (AwardOutcome.PASS, AwardOutcome.INCOMPLETE)
        else [term(component.outcome)]
    )
    if component.scaled is None and component.outcome is AwardOutcome.PASS:
        flags.append("signed off")
    if component.attempt and component.attempt > 1:
        flags.append("capped" if component.capped else "resit")
    if component.carried:
        flags.append("carried")
    if any(attempt.void and not attempt.earlier_cohort for attempt in component.each_attempt):
        flags.append("void" if component.scaled is None else "another attempt void")
    if component.name in pending:
        flags.append("mitigation pending")
    return ", ".join(flags)


def grid(result: AssessmentResults, names: Mapping[str, str] | None = None) -> Table:
    rows, decimals = [], result.rules.decimals
    for candidate in result.candidates:
        margin = candidate.decision and (
            "too close to call" if candidate.decision.is_ambiguous else "clear"
        )
        row = vars(candidate) | {"name": (names or {}).get(candidate.candidate), "margin": margin}
        row["board"] = "decided" if candidate.board_decided else None
        for component in candidate.components:
            row |= {
                f"{component.name} score": component.scaled,
                f"{component.name} note": _marks_of(component, candidate.pending),
            }
        rows.append(row)
    parts = [
        column
        for part in result.rules.components
        for column in (
            score(f"{part.name} score", part.name, decimals),
            Column(f"{part.name} note", part.name if part.sign_off else ""),
        )
    ]
    columns = [
        _CANDIDATE,
        *([Column("name", "Name")] if names else []),
        *parts,
        score("overall", "Overall", decimals),
        whole("rank", "Rank"),
        Column("outcome", "Result"),
        Column("grade", "Grade"),
        Column("decision", "", for_people=False),
        Column("margin", "Margin"),
        _CHANCE_WRONG,
        Column("board", "Board"),
        Column("reasons", "Reason"),
        Column("must_resit", "Still to pass"),
        Column("next_step", "Next", NEXT_STEPS.__getitem__),
    ]
    return Table(columns, rows, _MOST_CANDIDATES)


def likeliest_wrong(table: Table) -> list[Block]:
    """The few rows of the grid that the board should look at first."""
    high = [row for row in table.rows if (row["chance_wrong"] or 0) >= HIGH_CHANCE]
    heading, level = Heading("Results that are most in doubt"), wording.percent(HIGH_CHANCE, 0)
    if not high:
        return [heading, f"No pass or fail has a chance of {level} or more of being wrong."]
    shown = ("candidate", "name", "overall", "outcome", "chance_wrong", "reasons")
    return [
        heading,
        f"For {count(len(high), 'candidate')}, there is a chance of {level} or more that their "
        "true scores would give the other result. It decides nothing: the rules do.",
        replace(
            table,
            columns=[column for column in table.columns if column.key in shown],
            rows=sorted(high, key=lambda row: -row["chance_wrong"]),
        ),
    ]


def grid_blocks(table: Table) -> list[Block]:
    """For a screen or a page, which has no room for the reasons beside the scores."""
    rows = sorted(table.rows, key=lambda r: (r["outcome"] is AwardOutcome.PASS, r["overall"] or 0))
    in_words = ("reasons", "must_resit", "next_step")
    scores = replace(table, columns=[c for c in table.columns if c.key not in in_words], rows=rows)
    why = [c for c in table.columns if c.key in ("candidate", "name", "outcome", *in_words)]
    if explained := [row for row in rows if row["reasons"]]:
        reasons = replace(table, columns=why, rows=explained)
        return [Heading("Reasons"), reasons, Heading("Every candidate, lowest first"), scores]
    return [scores]


def _attempt_in_words(attempt: Attempt, component: ComponentRules, decimals: int | None) -> str:
    text = "absent"
    if attempt.marks is not None and attempt.scaled is None:
        text = "signed off" if attempt.marks else "not signed off"
    elif attempt.marks is not None and attempt.scaled is not None:
        earned, total = wording.marks(attempt.marks), wording.marks(attempt.total_marks or 0)
        needed = wording.marks(attempt.pass_marks or 0)
        verb = "scales" if decimals is None else "scales and rounds"
        result = scaled(attempt.scaled, decimals)
        text = f"{earned} of {total}, with {needed} to pass, {verb} to {result}"
    if attempt.marks is not None and attempt.is_in_first_round and component.forms[1:]:
        text = f"on {listing(component.forms[attempt.form])}, {text}"
    if attempt.followed_up:
        text += ", with the follow-up"
    if attempt.min_stations:
        text += f" (stations passed: {attempt.stations_passed}; needed: {attempt.min_stations})"
    if attempt.earlier_cohort:
        text = f"in cohort {attempt.earlier_cohort}, {text}"
    return f"void: {text}" if attempt.void else text


def working(rules: AssessmentRules, award: CandidateAward) -> Iterator[str]:
    """The path from one candidate's marks to their grade."""
    terms, shown = [], partial(scaled, decimals=rules.decimals)
    for component, awarded in zip(rules.components, award.components, strict=True):
        said = [
            _attempt_in_words(attempt, component, rules.decimals)
            for attempt in awarded.each_attempt
        ]
        numbered = [f"attempt {n}, {text}" for n, text in enumerate(said, 1)] if said[1:] else said
        attempts = "; then ".join(numbered) or "not sat"
        verdicts = {AwardOutcome.PASS: "met", AwardOutcome.FAIL: "not met"}
        counts = ""
        if awarded.scaled is not None:
            counts = (
                f"It counts as {shown(awarded.scaled)}{', the cap' if awarded.capped else ''}. "
            )
            terms.append(f"{wording.marks(100 * component.share)}% of {shown(awarded.scaled)}")
        verdict = verdicts.get(awarded.outcome, term(awarded.outcome)).capitalize()
        verdict += ", and carried" if awarded.carried else ""
        yield f"{awarded.name}: {attempts}. {counts if awarded.each_attempt[1:] else ''}{verdict}."
    if award.overall is not None:
        comes_to = "=" if rules.decimals is None else "rounds to"
        yield f"Overall: {' + '.join(terms)} {comes_to} {shown(award.overall)}."
    grade = f", graded {award.grade}" if award.grade and rules.grades else ""
    yield ". ".join([f"Result: {term(award.outcome)}{grade}", *award.reasons]) + "."
    if award.pending:
        yield f"Mitigation is pending in {listing(award.pending)}, so this may change."
    if award.next_step is not NextStep.PROGRESS:
        yield f"Next step: {NEXT_STEPS[award.next_step]}."


def outcomes_in_words(outcomes: Mapping[AwardOutcome, int]) -> str:
    return listing(f"{n:,} {term(name)}" for name, n in outcomes.items() if n)


def sign_offs(result: AssessmentResults) -> list[str]:
    return [signature("Signed off", signed) for signed in result.signed_off]


def grades_in_words(result: AssessmentResults) -> list[str]:
    lowest = {band.name: band.lowest for band in result.rules.grades}
    parts = [
        f"{n:,} {name}"
        + (
            ""
            if (low := lowest.get(name)) is None
            else f" (from {scaled(low, result.rules.decimals)})"
        )
        for name, n in result.grades.items()
    ]
    return [f"Grades: {listing(parts, 20)}."] if lowest else []


def round_table(result: AssessmentResults) -> Table:
    sign_offs = {component.name for component in result.rules.components if component.sign_off}
    no_marks = dict.fromkeys(("pass_mark", "pass_marks", "total_marks"))
    rows = [
        vars(r)
        | {"round": f"{r.round}, follow-up" if r.follow_up else str(r.round)}
        | (no_marks if r.component in sign_offs else {})
        for r in result.rounds
    ]
    columns = [
        Column("component", "Component"),
        Column("round", "Round"),
        Column("exam", "Exams"),
        Column("date", "Date"),
        whole("candidates", "Sat"),
        percent("pass_mark", "Pass mark"),
        marks("pass_marks", "In marks"),
        marks("total_marks", "Out of"),
        whole("min_stations", "Stations needed"),
        whole("met", "Met it"),
    ]
    return Table(columns, rows)


def group_table(result: AssessmentResults) -> Table:
    rows = []
    for group in result.groups:
        gaps = [
            w
            for w, on in (("mean", group.mean_differs), ("pass rate", group.pass_rate_differs))
            if on
        ]
        low, high = group.mean_interval or (None, None)
        shown = {"component": group.component or "Overall", "low": low, "high": high, "gaps": gaps}
        rate = group.detectable_pass_rate_gap
        shown["missable_rate"] = "any" if rate is None else f"{100 * rate:.0f} points"
        rows.append(vars(group) | shown)
    columns = [
        Column("attribute", "Attribute"),
        Column("group", "Group"),
        Column("component", "Component"),
        whole("candidates", "Candidates"),
        number("mean", "Mean", 1),
        number("low", "95% interval from", 1),
        number("high", "to", 1),
        percent("pass_rate", "Pass rate", 0),
        interval("pass_rate_interval"),
        Column("gaps", "Beyond chance"),
        number("detectable_mean_gap", "Could miss: mean", 1),
        Column("missable_rate", "Could miss: pass rate"),
    ]
    return Table(columns, rows)


def group_blocks(result: AssessmentResults) -> list[Block]:
    gaps = {
        f"{group.attribute} in {group.component or 'the overall result'}": None
        for group in result.groups
        if group.mean_differs or group.pass_rate_differs
    }
    finding = "These results do not show a gap between groups, but cannot rule one out."
    if gaps:
        finding = (
            f"These gaps are beyond chance: {listing(gaps, 20)}. A gap does not show its cause."
        )
    return [f"{finding} {_could_be_missed(result.groups)}", group_table(result)]


def _could_be_missed(groups: Sequence[GroupFigures]) -> str:
    """Say what gap the smallest group's overall result could hide. The table has the others."""
    least = min((group for group in groups if group.component is None), key=lambda g: g.candidates)
    mean, rate = least.detectable_mean_gap, least.detectable_pass_rate_gap
    sizes = [] if mean is None else [f"a gap of up to {mean:.1f} in the overall mean"]
    sizes.append(
        "any gap in the pass rate"
        if rate is None
        else f"a gap of up to {100 * rate:.0f} percentage points in the pass rate"
    )
    return (
        f"With {count(least.candidates, 'candidate')} in {least.attribute} {least.group}, "
        f"{', or '.join(sizes)}{',' * (len(sizes) > 1)} could have been missed. The table gives "
        "these sizes for each group: a gap so large is found four times in five."
    )


@describe.register
def _results(result: AssessmentResults) -> Document:
    table, title = grid(result), f"{result.assessment}, cohort {result.cohort}"
    if result.only:
        lines = (f"  {line}" for line in working(result.rules, result.candidates[0]))
        return Document(
            [Phrase(f"{title}, candidate {result.only}. ", standing(result.edition)), *lines], table
        )
    blocks: list[Block] = [
        *map(Alert, result.cautions),
        Phrase(f"{title}: {outcomes_in_words(result.outcomes)}. ", standing(result.edition)),
        *sign_offs(result),
        *grades_in_words(result),
        *likeliest_wrong(table),
        Heading("Rounds"),
        round_table(result),
        *grid_blocks(table),
    ]
    if result.groups:
        blocks += [Heading("Groups"), *group_blocks(result)]
    return Document(blocks, table)


def change_table(changes: Sequence[AwardChange]) -> Table:
    columns = [
        _CANDIDATE,
        score("overall_before", "Overall was", None),
        score("overall_after", "Overall now", None),
        Column("outcome_before", "Result was"),
        Column("outcome_after", "Result now"),
        Column("grade_before", "Grade was"),
        Column("grade_after", "Grade now"),
        whole("rank_before", "Rank was"),
        whole("rank_after", "Rank now"),
    ]
    return Table(columns, changes, _MOST_CANDIDATES)


@describe.register
def _replay(result: RulesReplay) -> Document:
    steps = [
        Column(f"next_step_{when}", f"Next {word}", NEXT_STEPS.__getitem__)
        for when, word in (("before", "was"), ("after", "now"))
    ]
    changed = change_table(())
    columns = [
        Column("cohort", "Cohort"),
        *changed.columns[:-2],
        *steps,
        Column("reasons", "Reason"),
    ]
    table = Table(columns, result.changes, _MOST_CANDIDATES)
    outcomes = sum(change.outcome_before != change.outcome_after for change in result.changes)
    candidates = count(sum(cohort.candidates for cohort in result.cohorts), "candidate")
    by_cohort = [
        Column("assessment", "Assessment"),
        Column("cohort", "Cohort"),
        Column("outcomes_before", "As the rules are", outcomes_in_words),
        Column("outcomes_after", "As proposed", outcomes_in_words),
        whole("scores_changed", "Scores that change"),
    ]
    others = len(result.changes) - outcomes
    lesser = f", and only the grade or the next step for {others:,}" if others else ""
    blocks: list[Block] = [
        f"Under the proposed rules, the outcome would change for {outcomes:,} of {candidates}"
        f"{lesser}. Nothing was stored.",
        *(f"  {line}" for line in result.differences),
        Table(by_cohort, result.cohorts),
    ]
    return Document(
        [*blocks, Heading("Whose result would change"), table] if result.changes else blocks, table
    )


def _who_changes(changes: Sequence[AwardChange]) -> list[Block]:
    """One result can move dozens of ranks, so those are only counted."""
    listed = [change for change in changes if not _is_only_of_rank(change)]
    blocks: list[Block] = [change_table(listed)] if listed else []
    if others := len(changes) - len(listed):
        blocks.append(f"Only the rank changes for {count(others, 'candidate')}.")
    return blocks


def _is_only_of_rank(change: AwardChange) -> bool:
    before = change.overall_before, change.outcome_before, change.grade_before
    after = change.overall_after, change.outcome_after, change.grade_after
    return before == after and change.rank_before != change.rank_after


@describe.register
def _ruled(result: Ruled) -> Document:
    table = change_table(result.changes)
    blocks: list[Block] = [f"{result.change}, in {result.assessment}, cohort {result.cohort}."]
    blocks += _who_changes(result.changes) or ["No result changes."]
    if result.candidate.must_resit:
        blocks.append(f"They have still to pass {listing(result.candidate.must_resit)}.")
    return Document(blocks, table)


@describe.register
def _ruled_many(result: RuledMany) -> Document:
    table = change_table(result.changes)
    decisions = count(len(result.decisions), "decision")
    blocks: list[Block] = [f"Recorded {decisions} in {result.assessment}, cohort {result.cohort}."]
    blocks += (f"  {decision}." for decision in result.decisions)
    return Document([*blocks, *(_who_changes(result.changes) or ["No result changes."])], table)


@describe.register
def _published(result: AssessmentPublished) -> Document:
    verb = "Already published" if result.already_published else "Published"
    table = change_table(result.changes)
    blocks: list[Block] = [
        f"{verb} {result.assessment}, cohort {result.cohort}, as edition {result.edition.number}: "
        f"{outcomes_in_words(result.outcomes)}."
    ]
    if result.incomplete:
        blocks.append(f"Incomplete: {listing(result.incomplete, _MOST_CANDIDATES)}.")
    blocks += accepted_blocks(result.checks)
    return Document([*blocks, *_who_changes(result.changes)], table)


@describe.register
def _status(result: Status) -> Document:
    stage, step = words("stage", "Stage"), Column("next", "Next")
    table = Table([*SITTING, stage, step], result.exams)
    blocks: list[Block] = [f"The bank has {count(result.items, 'item')}."]
    if result.next:
        blocks.append(Phrase("It has no exam yet. Next: ", result.next))
    blocks += [Phrase("To settle: ", text) for text in result.unsettled]
    past = [exam for exam in result.exams if exam.stage in (Stage.HISTORY, Stage.PUBLISHED)]
    older = past[:-MOST_ON_SCREEN]
    if result.exams:
        blocks.append(replace(table, rows=[exam for exam in result.exams if exam not in older]))
    if older:
        blocks.append(f"Not shown: {count(len(older), 'earlier sitting')}, with nothing to do.")
    if result.assessments:
        names = [Column("assessment", "Assessment"), Column("cohort", "Cohort")]
        blocks.append(
            Table([*names, stage, Column("awaiting", "Not yet sat"), step], result.assessments)
        )
    return Document(blocks, table)
