"""A cohort's awards: those that were published, or those that the bank would give now."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction

from itembank import store
from itembank.bank.assessments.attempts import attempts_at
from itembank.bank.assessments.rounds import (
    Settle,
    cohort_sittings,
    follow_ups_of,
    occasions,
    rounds_of,
)
from itembank.bank.decisions.outcomes import passes_kept, with_passes_kept
from itembank.bank.decisions.standing import changed_since
from itembank.domain.assessment import (
    PLAIN_PASS,
    Assessment,
    Attempt,
    AwardOutcome,
    Awards,
    Round,
    Ruling,
    rulings_in_force,
)
from itembank.domain.awarding import Scored, award_of, first_round_scores, grade_boundaries
from itembank.domain.cohort import Cohort
from itembank.domain.edition import CohortResults
from itembank.errors import NotFound
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count


def published_awards(
    tx: Transaction, assessment: Assessment, cohort: Cohort, edition: int | None = None
) -> Awards | None:
    """The latest edition, unless another is asked for."""
    editions = store.assessments.editions_of(tx, assessment.id, cohort.id)
    if edition is None:
        return store.assessments.load(tx, editions[-1].id) if editions else None
    if not 1 <= edition <= len(editions):
        raise NotFound(f"These results have {count(len(editions), 'published edition')}.")
    return store.assessments.load(tx, editions[edition - 1].id)


def _keeping_those_kept(before: CohortResults, new: CohortResults) -> CohortResults:
    return with_passes_kept(new, passes_kept(before))


def draft_awards(
    tx: Transaction,
    assessment: Assessment,
    cohort: Cohort,
    published: Awards | None,
    settle: Settle = _keeping_those_kept,
) -> Awards:
    sittings = cohort_sittings(tx, cohort.id)
    rounds = [
        list(rounds_of(tx, occasions(tx, sittings, component), settle))
        for component in assessment.rules.components
    ]
    if not any(rounds):
        raise NotFound(
            f"Cohort {cohort.code} has sat no whole component of {assessment.name}.",
            remedy=phrase("{status()} shows what is missing."),
        )
    rulings = store.assessments.rulings(tx, assessment.id, cohort.id)
    # Only a change to the rules or to a whole paper moves a boundary that is published.
    held = None
    if published and published.assessment.rules == assessment.rules:
        held = published if all(map(_on_one_footing, published.rounds, rounds)) else None
    awards = awarded(assessment, cohort.id, rounds, rulings, held.boundaries if held else None)
    return with_awards_kept(awards, kept_in(published) if published else ())


def _on_one_footing(published: Sequence[Round], now: Sequence[Round]) -> bool:
    """Whether a component's first round has kept its fit, or else its pass mark and its marks."""
    if not (published and now):
        return not (published or now)
    old, new = published[0].results, now[0].results

    def scores(results: CohortResults) -> set[tuple[object, ...]]:
        pass_mark = results.findings.model.pass_mark
        return {(each.candidate, each.score, pass_mark) for each in results.candidates}

    return old.findings.model == new.findings.model or scores(old) <= scores(new)


def awarded(
    assessment: Assessment,
    cohort_id: int,
    rounds: Sequence[Sequence[Round]],
    rulings: Sequence[Ruling],
    boundaries: Sequence[str | None] | None,
) -> Awards:
    """From these alone."""
    rules, standing = assessment.rules, rulings_in_force(rulings)
    cohort: dict[str, list[list[Scored]]] = {}
    for place, (component, own) in enumerate(zip(rules.components, rounds, strict=True)):
        by_round = [attempts_at(rules, component, n, sat) for n, sat in enumerate(own, 1)]
        # Nobody escapes the cap by having been set aside, or left off the first list.
        for number, sat in enumerate(own, 1):
            returned = {code for later in by_round[number:] for code in later}
            for code in returned if number == 1 else returned.intersection(sat.results.set_aside):
                by_round[number - 1].setdefault(code, Scored(Attempt(round=number)))
        for sat, attempts in zip(own, by_round, strict=True):
            for code in (*attempts, *sat.results.set_aside):
                cohort.setdefault(code, [[] for _ in rules.components])
            for code, each in attempts.items():
                if any(ruling.voids(sat) for ruling in standing.get(code, ())):
                    each = replace(each, attempt=replace(each.attempt, void=True))
                cohort[code][place].append(each)
    scores = first_round_scores(rules, cohort)
    if boundaries is None:
        lowest = grade_boundaries(rules, scores)
    else:
        lowest = [None if each is None else Fraction(each) for each in boundaries]
    ruled = {code: r.outcome for code, own in standing.items() for r in own if r.outcome}
    return Awards(
        assessment=assessment,
        cohort_id=cohort_id,
        rounds=rounds,
        rulings=rulings,
        boundaries=tuple(None if each is None else str(each) for each in lowest),
        candidates=tuple(
            award_of(rules, code, cohort[code], ruled.get(code), scores, lowest)
            for code in sorted(cohort)
        ),
    )


def awarded_again(awards: Awards, rulings: Sequence[Ruling]) -> Awards:
    again = awarded(awards.assessment, awards.cohort_id, awards.rounds, rulings, awards.boundaries)
    return with_awards_kept(again, kept_in(awards))


def kept_in(awards: Awards) -> set[str]:
    return {each.candidate for each in awards.candidates if each.pass_kept}


def with_awards_kept(awards: Awards, whose: Collection[str]) -> Awards:
    """An outcome that the board has set comes before a pass that was kept."""
    ruled = {
        code for code, own in rulings_in_force(awards.rulings).items() for r in own if r.outcome
    }
    candidates = tuple(
        replace(each, outcome=AwardOutcome.PASS, grade=PLAIN_PASS, pass_kept=True)
        if each.candidate in {*whose} - ruled and each.outcome is not AwardOutcome.PASS
        else each
        for each in awards.candidates
    )
    return replace(awards, candidates=candidates) if whose else awards


def is_behind(tx: Transaction, published: Awards) -> bool:
    """Whether anything that the edition follows from has changed. It decides nothing afresh."""
    assessment = store.assessments.get(tx, published.assessment.name)
    rulings = store.assessments.rulings(tx, assessment.id, published.cohort_id)
    if assessment.rules != published.assessment.rules or len(rulings) > len(published.rulings):
        return True
    sittings = cohort_sittings(tx, published.cohort_id)
    for component, rounds in zip(assessment.rules.components, published.rounds, strict=True):
        found = occasions(tx, sittings, component)
        now = [sorted(s.id for s in papers) for papers in found.complete]
        if now != [sorted(s.id for s in each.results.sittings) for each in rounds]:
            return True
        due = follow_ups_of(tx, [each.results for each in rounds], found.follow_ups)
        followed = [each.follow_up.sittings[-1].id if each.follow_up else None for each in rounds]
        if followed != [each.paper.id if each else None for each in due]:
            return True
    return any(
        part.publication is None
        or len(store.editions.of_papers(tx, part.sittings)) > part.publication.edition
        or changed_since(tx, part.sittings, part)
        for part in published.parts
    )
