"""The grid that a board works from, and the same for a student records system."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.assessments.awards import draft_awards, is_behind, published_awards
from itembank.bank.assessments.describing import describe_awards
from itembank.bank.assessments.fairness import compare_groups
from itembank.bank.decisions.queries import queries_in_words
from itembank.domain.assessment import AwardOutcome, Awards
from itembank.errors import BadOption, NotFound, Problems
from itembank.formats.attributes import read_attributes
from itembank.formats.saving import Destination
from itembank.formats.sheets import SUFFIXES, Shown, table_bytes
from itembank.options import AssessmentChoice, File, Reading
from itembank.phrases import phrase
from itembank.results.assessments import AssessmentResults
from itembank.results.common import Exported
from itembank.store.transaction import Transaction
from itembank.wording import count, scaled


def standing_awards(tx: Transaction, which: AssessmentChoice) -> Awards:
    """As published, unless there is no edition or the draft of the next is asked for."""
    if which.draft and which.edition is not None:
        raise BadOption(phrase("Give {draft} or {edition}, not both."))
    assessment, cohort = store.assessments.get(tx, which.name), store.cohorts.get(tx, which.cohort)
    published = published_awards(tx, assessment, cohort, which.edition)
    if published and not (which.draft and is_behind(tx, published)):
        return published
    return draft_awards(tx, assessment, cohort, published)


def results(
    tx: Transaction,
    which: AssessmentChoice,
    only: str | None,
    groups: File | None,
    reading: Reading,
) -> AssessmentResults:
    found = grid_of(tx, standing_awards(tx, which), which, groups, reading)
    if only is None:
        return found
    if not (own := tuple(each for each in found.candidates if each.candidate == only)):
        raise NotFound(f"These results have no candidate {only}.", remedy="Ids are exact.")
    return replace(found, candidates=own, only=only)


def grid_of(
    tx: Transaction, awards: Awards, which: AssessmentChoice, groups: File | None, reading: Reading
) -> AssessmentResults:
    found = describe_awards(tx, awards)
    found = replace(found, cautions=(*found.cautions, *_queries(awards)))
    if awards.publication and which.edition is None and is_behind(tx, awards):
        note = phrase(
            "Marks, rules or decisions have changed since this edition. {draft} shows the next."
        )
        found = replace(found, outdated=True, notes=(note,))
    if groups is None:
        return found
    codes = [each.candidate for each in awards.candidates]
    read = read_attributes(groups, reading, codes)
    if not any(code in values for values in read.held.values() for code in codes):
        raise Problems(groups.name).refuse(f"none of its ids is a candidate of {found.cohort}.")
    figures, notes = compare_groups(awards.candidates, read.held)
    return replace(found, groups=figures, notes=(*found.notes, *read.notes, *notes))


def _queries(awards: Awards) -> list[str]:
    """On those who do not pass. A component's own results have the rest."""
    at_stake = {c.candidate for c in awards.candidates if c.outcome is not AwardOutcome.PASS}
    return [
        f"Query on candidate {query.candidate}. {query.reason}"
        for part in awards.parts
        for query in queries_in_words(part)
        if query.candidate in at_stake
    ]


def export_results(tx: Transaction, which: AssessmentChoice, to: Destination) -> Exported:
    suffix = to.need_suffix(SUFFIXES)
    awards = standing_awards(tx, which)
    found = grid_of(tx, awards, which, None, Reading())
    people = {person.code: person for person in store.cohorts.candidates(tx, awards.cohort_id)}

    def score(value: float | None) -> object:
        # A workbook would round 49.996 up to the pass mark.
        return Shown(float(scaled(value)), 2) if value is not None and suffix == ".xlsx" else value

    names = [each.name for each in found.rules.components]
    parts = [name + end for name in names for end in ("", " outcome", " attempt")]
    whole = ["overall", "rank", "outcome", "grade", "must_resit", "edition"]
    rows: list[Sequence[object]] = [["candidate", "name", "person", *parts, *whole]]
    for each in found.candidates:
        person = people[each.candidate]
        own = [v for c in each.components for v in (score(c.scaled), str(c.outcome), c.attempt)]
        result = [score(each.overall), each.rank, str(each.outcome), each.grade]
        status = [
            "; ".join(each.must_resit) or None,
            found.edition.number if found.edition else "provisional",
        ]
        rows.append([each.candidate, person.name, person.person, *own, *result, *status])
    unpublished = [] if found.edition else ["These results are not published."]
    return Exported(
        file=to.deliver(table_bytes(suffix, rows, "Results")),
        summary=f"Wrote the results of {count(len(found.candidates), 'candidate')} to {to}.",
        notes=(*unpublished, *found.notes),
    )
