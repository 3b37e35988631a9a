"""The rounds of each component, as an assessment's awards take them in."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.assessments.entrants import entrants_of
from itembank.bank.decisions.reader import ResultsReader
from itembank.bank.taken import may_take
from itembank.domain.assessment import Assessment, AwardInputs, Component, ComponentRound, LeftOut
from itembank.domain.outcomes import RoundResults
from itembank.domain.round import FIRST_SIT, Look, Round
from itembank.errors import NotFound
from itembank.phrases import phrase
from itembank.store.assessments import Part
from itembank.store.board import Scope


def rounds_of(reader: ResultsReader, component: Component) -> list[Round]:
    """Return a component's rounds in order of number and form, complete or not."""
    rounds = (r for r in reader.record.live_rounds if any(map(r.is_of, component.every_form)))
    return sorted(rounds, key=lambda round: (round.number, component.form_of(round)))


def looks_that_count(reader: ResultsReader, component: Component, round: Round) -> list[Look]:
    """A follow-up counts only if it is the one that the component's rules name."""
    follow_up = reader.follow_up(round) if component.follow_up else None
    counts = follow_up is not None and follow_up.paper.keys.exam_id == component.follow_up
    return list(Look) if counts else [Look.FIRST]


def award_inputs(
    reader: ResultsReader,
    assessment: Assessment,
    results_of: Callable[[Round], RoundResults] | None = None,
) -> AwardInputs:
    """Return all that the awards follow from, by default with the draft of each round."""
    tx, cohort_id = reader.tx, reader.record.cohort_id
    by_component: list[list[ComponentRound]] = []
    for component in assessment.rules.components:
        by_component.append([])
        for round in rounds_of(reader, component):
            results = (results_of or reader.draft)(round) if round.is_complete else None
            if results and Look.SECOND not in looks_that_count(reader, component, round):
                results = replace(results, second=None)
            if results or round.number == FIRST_SIT:
                by_component[-1].append(
                    ComponentRound(
                        id=round.id,
                        number=round.number,
                        form=component.form_of(round),
                        lineage=round.lineage,
                        results=results,
                    )
                )
    inputs = AwardInputs(
        assessment=assessment,
        cohort_id=cohort_id,
        rounds=by_component,
        rulings=store.assessments.rulings(tx, assessment.id, cohort_id),
        kept=reader.record.kept_passes(Scope(assessment_id=assessment.id)),
        left_out=left_out(reader, assessment.rules.components),
    )
    sittings = list(store.sittings.latest_by_origin(tx, cohort_id).values())
    if not (inputs.looks and may_take(tx, assessment, sittings)):
        (cohort,) = store.cohorts.by_ids(tx, [cohort_id])
        what = "only resit papers" if inputs.looks else "no whole component"
        if inputs.looks and assessment.rules.first_exams_in(sittings):
            what = "only exams that others share, and not all"
        raise NotFound(
            f"Cohort {cohort.code} has sat {what} of {assessment.name}.",
            remedy=phrase("{status()} shows what is missing."),
        )
    return replace(inputs, entrants=entrants_of(tx, inputs))


def left_out(reader: ResultsReader, components: Sequence[Component]) -> LeftOut:
    rounds = [round for component in components for round in rounds_of(reader, component)]
    waiting = (round for round in rounds if round.papers and not round.is_complete)
    follow_up_ids = {component.follow_up for component in components}
    sittings = store.sittings.of_cohort(reader.tx, reader.record.cohort_id)
    unused = [s for s in sittings if s.keys.exam_id in follow_up_ids and not reader.completed_by(s)]
    unused += (
        follow_up.paper
        for component in components
        for round in rounds_of(reader, component)
        if (follow_up := reader.follow_up(round))
        and follow_up.paper.keys.exam_id != component.follow_up
    )
    return LeftOut(
        waiting=tuple(tuple(sorted(round.origin_ids)) for round in waiting),
        follow_ups=tuple(dict.fromkeys(paper.keys.origin_id for paper in unused)),
    )


def published_parts(reader: ResultsReader, assessment: Assessment) -> list[Part] | None:
    """Return the latest edition of each look that counts, or None if any lacks one or is stale."""
    parts = []
    for place, component in enumerate(assessment.rules.components, 1):
        for round in (round for round in rounds_of(reader, component) if round.is_complete):
            if not reader.record.is_published(round) or reader.is_stale(round, Look.FIRST):
                return None
            ids: dict[Look, int] = {}
            for look in looks_that_count(reader, component, round):
                if not (editions := reader.record.headings(round, look)) or reader.is_stale(
                    round, look
                ):
                    return None
                ids[look] = editions[-1].id
            parts.append(
                Part(
                    place,
                    round.number,
                    component.form_of(round),
                    ids[Look.FIRST],
                    ids.get(Look.SECOND),
                )
            )
    return parts
