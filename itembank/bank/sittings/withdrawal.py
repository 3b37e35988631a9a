"""Taking a sitting that was loaded by mistake out of the history. Its marks stay on record."""

from itembank import store
from itembank.bank.lookup import choose_sitting
from itembank.bank.rounds.placing import Placing
from itembank.bank.standards.chosen import take_figure
from itembank.domain.sitting import SittingStatus
from itembank.errors import Conflict, need_reason
from itembank.options import SittingChoice
from itembank.phrases import Call, phrase
from itembank.results.common import Done
from itembank.store.transaction import Transaction
from itembank.wording import count, listing


def withdraw(tx: Transaction, which: SittingChoice, reason: str) -> Done:
    reason = need_reason(reason, Call("withdraw"))
    sitting = choose_sitting(tx, which)
    if store.editions.is_published(tx, sitting):
        raise Conflict(
            f"The results of {sitting} are published, and stay.",
            remedy=phrase(
                "Correct them with {adjust()}, or supersede the marks: use {add_cohort() replace}."
            ),
        )
    keys = sitting.keys
    logged = store.log.record(
        tx, "withdraw", reason=reason, exams=[keys.exam_id], cohort=keys.cohort_id
    )
    store.log.tie(tx, logged, keys.cohort_id, store.responses.entered(tx, sitting))
    store.sittings.set_status(tx, sitting, SittingStatus.WITHDRAWN)
    Placing(tx, keys.cohort_id, logged).tidy_after_withdrawal()
    notes: list[str] = []
    if store.sittings.of_exam(tx, keys.exam_id) and not sitting.resit:
        notes += take_figure(tx, store.exams.paper(tx, keys.exam_id), keys.cohort_id, logged)
    if relying := store.standards.exams_relying_on(tx, sitting):
        notes.append(
            f"{count(len(relying), 'stored standard')} used it: {listing(relying)}. What was "
            "announced or published stands. An equated figure that is yet to be published now "
            "leaves it out, so set that standard again."
        )
    return Done(summary=f"Withdrew {sitting} from the history.", notes=tuple(notes))
