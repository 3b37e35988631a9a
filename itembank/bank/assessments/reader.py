"""The one reader of a cohort's awards: those that were published, or those it would have now."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from itembank import store
from itembank.bank.assessments.awards import award
from itembank.bank.assessments.entrants import entrants_of
from itembank.bank.assessments.rounds import award_inputs, left_out, published_parts
from itembank.bank.decisions.reader import CANNOT_BE_JUDGED, ResultsReader
from itembank.bank.taken import taken_by
from itembank.domain.assessment import AwardInputs, Awards
from itembank.domain.cohort import Cohort
from itembank.domain.edition import CohortResults
from itembank.errors import BadOption, NotFound
from itembank.options import AssessmentChoice
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import count


class AwardsReader:
    """Each thing is read once, so after any change to the bank, make another."""

    def __init__(self, tx: Transaction, which: AssessmentChoice) -> None:
        if which.draft and which.edition is not None:
            raise BadOption(phrase("Give {draft} or {edition}, not both."))
        self.tx, self.which = tx, which
        self.assessment = store.assessments.get(tx, which.name)
        self.cohort = store.cohorts.get(tx, which.cohort)
        self.editions = store.assessments.editions_of(tx, self.assessment.id, self.cohort.id)

    @cached_property
    def rounds(self) -> ResultsReader:
        return ResultsReader(self.tx, self.cohort.id)

    @cached_property
    def latest(self) -> Awards | None:
        return store.assessments.load(self.tx, self.editions[-1].id) if self.editions else None

    def chosen(self) -> Awards:
        """Return the edition or the draft that was asked for, or else the latest there is."""
        if (number := self.which.edition) is not None:
            if not 1 <= number <= len(self.editions):
                editions = count(len(self.editions), "published edition")
                raise NotFound(f"These results have {editions}.")
            return store.assessments.load(self.tx, self.editions[number - 1].id)
        if self.latest and not (self.which.draft and self.is_stale):
            return self.latest
        return self.draft()

    def standing(self) -> Awards | None:
        """Return the latest edition, or else the draft if the cohort can be judged yet."""
        with suppress(*CANNOT_BE_JUDGED):
            return self.latest or self.draft()
        return None

    def draft(self, inputs: AwardInputs | None = None) -> Awards:
        """Return what the next edition would say."""
        inputs = inputs or award_inputs(self.rounds, self.assessment)
        return award(inputs, self._boundaries_that_stand(inputs))

    def _boundaries_that_stand(self, inputs: AwardInputs) -> tuple[str | None, ...] | None:
        """Return the published boundaries, unless the rules or a whole first sit have changed."""
        published = self.latest
        if published is None or published.assessment.rules != inputs.assessment.rules:
            return None
        before, now = published.inputs.first_sits, inputs.first_sits
        same = before.keys() == now.keys() and all(self._is_unmoved(before[n], now[n]) for n in now)
        return published.boundaries if same else None

    def _is_unmoved(self, before: CohortResults, now: CohortResults) -> bool:
        """Return whether only single candidates' marks have changed, or else nobody's score."""
        if before.findings.model.pass_mark != now.findings.model.pass_mark:
            return False
        record = self.rounds.record
        was, is_now = ({(c.candidate, c.score) for c in look.candidates} for look in (before, now))
        return record.whole_papers(before) == record.whole_papers(now) or was <= is_now

    @cached_property
    def is_stale(self) -> bool:
        """Whether anything has changed that the latest edition follows from."""
        if self.latest is None:
            return False
        published, rules = self.latest.inputs, self.assessment.rules
        rulings = store.assessments.rulings(self.tx, self.assessment.id, self.cohort.id)
        if rules != published.assessment.rules or len(rulings) != len(published.rulings):
            return True
        parts = store.assessments.parts_of(self.tx, self.editions[-1].id)
        if published_parts(self.rounds, self.assessment) != parts:
            return True
        if left_out(self.rounds, rules.components) != published.left_out:
            return True
        return entrants_of(self.tx, published) != published.entrants


def readers_for(tx: Transaction, cohort: Cohort) -> Iterator[AwardsReader]:
    """Yield one for each assessment in which a cohort has results."""
    taken = taken_by(tx, cohort.id)
    sat = {sitting.keys.exam_id for sitting in store.sittings.of_cohort(tx, cohort.id)}
    published = store.assessments.latest_editions(tx)
    for assessment in store.assessments.current(tx):
        has_marks = assessment in taken and sat & {*assessment.rules.exam_ids}
        if (assessment.id, cohort.id) in published or has_marks:
            yield AwardsReader(tx, AssessmentChoice(assessment.name, cohort.code))
