"""The grid that a board works from, and the same for a student records system."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from itembank import store
from itembank.bank.assessments.describing import describe_awards
from itembank.bank.assessments.fairness import compare_groups
from itembank.bank.assessments.reader import AwardsReader
from itembank.bank.decisions.checks import failed_checks
from itembank.bank.decisions.queries import queries_in_words
from itembank.bank.roll import hold_to_cohort
from itembank.domain.assessment import AwardOutcome, Awards
from itembank.domain.checks import CheckCode
from itembank.errors import NotFound, Problems
from itembank.formats.attributes import read_attributes
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, Shown, table_bytes
from itembank.options import AssessmentChoice, File, Reading
from itembank.phrases import phrase
from itembank.results.assessments import AssessmentResults
from itembank.results.common import Exported, Signed
from itembank.store.transaction import Transaction
from itembank.wording import count, scaled


def results(
    tx: Transaction,
    which: AssessmentChoice,
    only: str | None,
    groups: File | None,
    reading: Reading,
) -> AssessmentResults:
    reader = AwardsReader(tx, which)
    grid = grid_of(reader, reader.chosen(), groups, reading)
    if only is None:
        return grid
    if not (
        chosen := tuple(candidate for candidate in grid.candidates if candidate.candidate == only)
    ):
        raise NotFound(f"These results have no candidate {only}.", remedy="Ids are exact.")
    return replace(grid, candidates=chosen, only=only)


def grid_of(
    reader: AwardsReader, awards: Awards, groups: File | None, reading: Reading
) -> AssessmentResults:
    grid = describe_awards(reader.tx, awards)
    grid = replace(grid, cautions=(*_of_rounds(reader, awards), *grid.cautions, *_queries(awards)))
    if awards.publication:
        grid = replace(grid, signed_off=_sign_offs(reader, awards.publication.edition))
    if awards.publication and awards.publication.edition < len(reader.editions):
        note = f"This is not the latest edition, which is edition {len(reader.editions)}."
        grid = replace(grid, notes=(note,))
    elif awards.publication and reader.is_stale:
        note = phrase(
            "Marks, rules or decisions have changed since this edition. "
            "{results() draft} shows the next."
        )
        grid = replace(grid, outdated=True, notes=(note,))
    if groups is None:
        return grid
    codes = [award.candidate for award in awards.candidates]
    read = read_attributes(groups, reading, codes)
    hold_to_cohort(reader.tx, reader.cohort.id, groups.name, read.claims)
    if not any(code in values for values in read.held.values() for code in codes):
        raise Problems(groups.name).refuse(f"none of its ids is a candidate of {grid.cohort}.")
    figures, notes = compare_groups(awards.candidates, read.held)
    return replace(grid, groups=figures, notes=(*grid.notes, *read.notes, *notes))


def _sign_offs(reader: AwardsReader, edition: int) -> tuple[Signed, ...]:
    notes = store.board_notes.notes(reader.tx, reader.assessment.id, reader.cohort.id)
    signed = (note.logged for note in notes if note.edition_id == reader.editions[edition - 1].id)
    return tuple(
        Signed(by=change.author, at=change.when, reason=change.reason) for change in signed
    )


def _of_rounds(reader: AwardsReader, awards: Awards) -> list[str]:
    """Return what publishing would ask the board about the rounds that are not yet published."""
    failed = (
        check
        for rounds in awards.inputs.rounds
        for round in rounds
        for check in failed_checks(
            reader.tx, round.id, (look for look in round.looks if not look.publication), set()
        )
    )
    return list(
        dict.fromkeys(check.reason for check in failed if check.code is not CheckCode.QUERY)
    )


def _queries(awards: Awards) -> list[str]:
    """Return the queries on those who do not pass. A component's own results have the rest."""
    at_stake = {c.candidate for c in awards.candidates if c.outcome is not AwardOutcome.PASS}
    return [
        f"Query on candidate {query.candidate}. {query.reason}"
        for look in awards.inputs.looks
        for query in queries_in_words(look)
        if query.candidate in at_stake
    ]


def export_results(tx: Transaction, which: AssessmentChoice, to: Destination) -> Exported:
    suffix = to.need_suffix(SUFFIXES)
    reader = AwardsReader(tx, which)
    grid = grid_of(reader, reader.chosen(), None, Reading())
    people = {person.code: person for person in store.cohorts.candidates(tx, reader.cohort.id)}

    def score(value: float | None) -> object:
        if value is None:
            return None
        text = scaled(value, grid.rules.decimals)
        return (
            Shown(float(text), len(text.partition(".")[2])) if suffix == ".xlsx" else Decimal(text)
        )

    names = [component.name for component in grid.rules.components]
    parts = [name + end for name in names for end in ("", " outcome", " attempt")]
    whole = ["overall", "rank", "outcome", "grade", "must_resit", "edition"]
    further = ["next_step", "status", "pending", *(f"{name} attempts" for name in names)]
    rows: list[Sequence[object]] = [["candidate", "name", "person", *parts, *whole, *further]]
    for candidate in grid.candidates:
        person = people[candidate.candidate]
        component_cells = [
            v for c in candidate.components for v in (score(c.scaled), str(c.outcome), c.attempt)
        ]
        result = [score(candidate.overall), candidate.rank, str(candidate.outcome), candidate.grade]
        status = [
            "; ".join(candidate.must_resit) or None,
            grid.edition.number if grid.edition else "provisional",
            *(
                str(candidate.next_step),
                str(candidate.status),
                "; ".join(candidate.pending) or None,
            ),
            *(component.attempts for component in candidate.components),
        ]
        rows.append(
            [candidate.candidate, person.name, person.person, *component_cells, *result, *status]
        )
    unpublished = [] if grid.edition else ["These results are not published."]
    return Exported(
        file=to.deliver(table_bytes(suffix, rows, "Results")),
        summary=f"Wrote the results of {count(len(grid.candidates), 'candidate')} to {to}.",
        notes=(*unpublished, *grid.notes),
    )
