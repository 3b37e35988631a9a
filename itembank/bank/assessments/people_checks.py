"""The checks that each result is of the right person, with all of their attempts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from itembank import store
from itembank.bank.assessments.entrants import cohorts_of_the_same_people, followed_by, is_earlier
from itembank.bank.assessments.reader import AwardsReader, readers_for
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED
from itembank.bank.identity import SETTLE_IT, confusions
from itembank.domain.assessment import (
    AwardInputs,
    AwardOutcome,
    Awards,
    Rules,
    pending_claims,
    rulings_in_force,
)
from itembank.domain.checks import CheckCode, FailedCheck
from itembank.domain.cohort import Candidate
from itembank.domain.personal_names import name_key
from itembank.domain.progression import attempts_not_allowed
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import listing

_GIVE_PERSON_IDS = phrase(
    "Give them their person ids, with {add_candidates()} or {edit_candidate()}."
)


def failed_in_awards(awards: Awards) -> Iterator[FailedCheck]:
    """Yield the claims that await a decision, and the attempts that the rules did not allow."""
    failed = partial(FailedCheck, assessment_id=awards.assessment.id)
    for code, standing in rulings_in_force(awards.inputs.rulings).items():
        for component in pending_claims(standing):
            *_, claim = (ruling for ruling in standing if ruling.component == component)
            yield failed(
                code=CheckCode.PENDING_MITIGATION,
                subject=str(claim.logged and claim.logged.id),
                candidate=code,
                reason=f"Mitigation is pending for candidate {code} in {component}.",
                remedy=phrase("Uphold it with {decide() void}, or else use {reject}."),
            )
    for award in awards.candidates:
        for place, own in enumerate(award.components):
            for attempt in attempts_not_allowed(awards.assessment.rules, own):
                yield failed(
                    code=CheckCode.EXTRA_ATTEMPT,
                    subject=f"{place} {attempt.round}",
                    candidate=award.candidate,
                    reason=f"Candidate {award.candidate} sat {own.name} in round {attempt.round}, "
                    "when the rules allowed them no further attempt. It has been counted.",
                    remedy=phrase("If it or an earlier one should not count, use {decide() void}."),
                )


def failed_across_years(tx: Transaction, inputs: AwardInputs) -> Iterator[FailedCheck]:
    """Yield what could hide an earlier attempt, or give it to the wrong person."""
    cohort = store.cohorts.candidates(tx, inputs.cohort_id)
    people = [each for each in cohort if each.code in inputs.entrants]
    failed = partial(FailedCheck, assessment_id=inputs.assessment.id, code=CheckCode.IDENTITY)
    for confusion in confusions(tx, people):
        for each in (each for each in confusion.candidates if each in people):
            reason = (
                f"Candidate {each.code} shares a person id with someone who seems to be another."
            )
            yield failed(subject="shared", candidate=each.code, reason=reason, remedy=SETTLE_IT)
    unlinked = [each.code for each in people if not (each.link or each.erased)]
    for code in unlinked if inputs.assessment.rules.follows else ():
        reason = f"Candidate {code} has no person id, so any earlier attempts cannot be found."
        yield failed(subject="none", candidate=code, reason=reason, remedy=_GIVE_PERSON_IDS)
    yield from _attempts_not_counted(tx, inputs, people)


def _are_alike(one: Rules, other: Rules) -> bool:
    """Return whether most of their components have the same names, which is reason to ask."""
    names, other_names = one.places.keys(), other.places.keys()
    return 2 * len(names & other_names) > len(names | other_names)


def _earlier_results(
    tx: Transaction, inputs: AwardInputs, followed: set[int]
) -> Iterator[tuple[AwardsReader, Awards]]:
    """Yield the results, published or not, that may hold earlier attempts of these people."""
    rules = inputs.assessment.rules
    cohort_ids = cohorts_of_the_same_people(tx, inputs.cohort_id)
    # Where a person id is lacking, only a name can show a repeater. Last year's are looked at.
    published = [h for h in store.assessments.headings(tx) if h.cohort_id != inputs.cohort_id]
    alike = {each.id for each in store.assessments.current(tx) if _are_alike(each.rules, rules)}
    cohort_ids.update([each.cohort_id for each in published if each.assessment_id in alike][-1:])
    for cohort in store.cohorts.by_ids(tx, sorted(cohort_ids)):
        wanted = followed if cohort.id == inputs.cohort_id else followed | alike
        for reader in (each for each in readers_for(tx, cohort) if each.assessment.id in wanted):
            if (awards := reader.standing()) and is_earlier(awards.inputs, inputs):
                yield reader, awards


def _attempts_not_counted(
    tx: Transaction, inputs: AwardInputs, people: Sequence[Candidate]
) -> Iterator[FailedCheck]:
    followed = {each.id for each in followed_by(tx, inputs.assessment.rules)}
    earlier = list(_earlier_results(tx, inputs, followed))
    by_identity = {each.identity: each for each in people}
    settled = _settled_by_a_later_pass(tx, [awards for _, awards in earlier])
    for reader, awards in earlier:
        failed = partial(
            FailedCheck,
            assessment_id=inputs.assessment.id,
            subject=f"{reader.assessment.id} {reader.cohort.id}",
        )
        where = f"{reader.assessment.name} in cohort {reader.cohort.code}"
        then = {each.code: each for each in store.cohorts.candidates(tx, reader.cohort.id)}
        for award in awards.candidates:
            was = then[award.candidate]
            is_owing = award.outcome is not AwardOutcome.PASS and any(
                own.used for own in award.components
            )
            if is_owing and reader.assessment.id not in settled[was.identity]:
                now = by_identity.get(was.identity)
                if now and reader.assessment.id not in followed:
                    yield failed(
                        code=CheckCode.EARLIER_ATTEMPTS,
                        candidate=now.code,
                        reason=f"Candidate {now.code} did not pass {where}, which these rules do "
                        "not follow, so their attempts there are not counted.",
                        remedy=phrase(
                            'To count them, add follows = "{}" to the rules.',
                            reader.assessment.name,
                        ),
                    )
                for namesake in () if now else _namesakes(was, people):
                    yield failed(
                        code=CheckCode.EARLIER_ATTEMPTS,
                        candidate=namesake.code,
                        reason=f"Candidate {namesake.code} has the name of someone who did not "
                        f"pass {where}, and no person id shows whether they are the same.",
                        remedy=_GIVE_PERSON_IDS,
                    )
        is_followed = reader.assessment.id in followed
        if is_followed and (changed := _changed_since_published(reader, then, by_identity)):
            yield failed(
                code=CheckCode.EARLIER_UNPUBLISHED,
                subject=f"{reader.assessment.id} {reader.cohort.id} {len(reader.editions)}",
                reason=f"The latest results of {where} are not published, so they do not count "
                f"for candidate {listing(changed, 30)}.",
                remedy=phrase("Publish them first, with {publish_assessment()}."),
            )


def _settled_by_a_later_pass(
    tx: Transaction, earlier: Sequence[Awards]
) -> defaultdict[str | int, set[int]]:
    """Return, by person, the assessments that they have passed, with all that those follow."""
    settled = defaultdict[str | int, set[int]](set)
    for awards in earlier:
        chain = {awards.assessment.id, *(a.id for a in followed_by(tx, awards.assessment.rules))}
        passes = awards.passes
        for each in store.cohorts.candidates(tx, awards.inputs.cohort_id):
            if each.code in passes:
                settled[each.identity] |= chain
    return settled


def _namesakes(was: Candidate, people: Sequence[Candidate]) -> list[Candidate]:
    """Return those with the same name, unless person ids tell the two apart."""
    key = name_key(was.name or "")
    in_doubt = (each for each in people if not (each.link and was.link))
    return [each for each in in_doubt if key and each.name and name_key(each.name) == key]


def _changed_since_published(
    reader: AwardsReader, then: dict[str, Candidate], now: dict[str | int, Candidate]
) -> list[str]:
    """Return those of this cohort whose attempts in an earlier one are not as published."""
    if reader.latest and not reader.is_stale:
        return []
    published = (
        {a.candidate: a.components for a in reader.latest.candidates} if reader.latest else {}
    )
    draft = {}
    with suppress(*CANNOT_BE_JUDGED):
        draft = {award.candidate: award.components for award in reader.draft().candidates}
    changed = (
        then[code] for code in {*published, *draft} if published.get(code) != draft.get(code)
    )
    return sorted(now[was.identity].code for was in changed if was.identity in now)
