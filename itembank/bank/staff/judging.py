"""One judge's part in an online panel. They see the paper only while a round is open."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from string import ascii_uppercase as LETTERS

from itembank import store
from itembank.bank.items.exporting import printed_item
from itembank.bank.scale import past_results
from itembank.bank.staff.panels import counted_in, is_right
from itembank.bank.staff.users import signed_in
from itembank.bank.staff.writing import settled_first_sits
from itembank.domain.exam import Exam, maxima_of
from itembank.domain.item import ItemVersion
from itembank.domain.staff import Judgement, PanelRound
from itembank.errors import BadOption, Conflict
from itembank.formats.items.markup import readable
from itembank.measure.arrays import defined
from itembank.results.items import PrintedItem
from itembank.results.staff import JudgedItem, JudgesWork
from itembank.store.transaction import Transaction, remembered

_LONGEST_ANSWER = 2000


@remembered
def _saved(tx: Transaction, round: PanelRound) -> dict[int, Judgement]:
    judgements = store.judging.judgements(tx, round.id, staff_id=signed_in(tx).id)
    return {judgement.version_id: judgement for judgement in judgements}


def work_on(tx: Transaction, exam: Exam, round: PanelRound) -> JudgesWork:
    saved, versions = _saved(tx, round), store.exams.counted_version_ids(tx, exam.id)
    done = sum(version in saved and not saved[version].is_carried for version in versions)
    return JudgesWork(
        exam=exam.code,
        round=round.number,
        due=str(round.due),
        is_open=round.is_open,
        is_late=round.is_open and done < len(versions) and round.due < dt.date.today(),
        questions=len(versions) if round.is_open else 0,
        saved=done if round.is_open else 0,
    )


def judges_paper(tx: Transaction, name: str, in_full: Sequence[int]) -> JudgesWork:
    """Return the questions with these numbers as they are printed, or else all in brief."""
    exam = store.exams.get(tx, name)
    rounds = store.judging.rounds(tx, exam.id)
    work = work_on(tx, exam, rounds[-1])
    if not work.is_open:
        return work
    numbers = {
        version_id: number
        for number, version_id in enumerate(store.exams.counted_version_ids(tx, exam.id), 1)
        if number in in_full or not in_full
    }
    versions, _ = store.items.on_exam(tx, exam.id, list(numbers))
    saved = _saved(tx, rounds[-1])
    before = counted_in(tx, rounds[-2]) if rounds[1:] else {}
    facilities: list[float | None] = [None] * len(versions)
    if rounds[-1].shows_facility and versions:
        past, _ = past_results(tx, list(numbers), maxima_of(versions), settled_first_sits(tx))
        facilities = list(map(defined, past.facility))

    def judged(version: ItemVersion, facility: float | None) -> JudgedItem:
        judgement, shares = (
            saved.get(version.id),
            [judgement.share for judgement in before.get(version.id, ())],
        )
        return JudgedItem(
            number=numbers[version.id],
            token=version.id,
            question=readable(version.item.question, version.item),
            printed=_printed(tx, version, with_key=bool(judgement)) if in_full else None,
            takes_several=any(key[1:] for key in (version.item.key or "").split("|")),
            answer=judgement.answer if judgement else None,
            is_right=is_right(version.item, judgement.answer) if judgement else None,
            share=judgement.share if judgement else None,
            is_carried=bool(judgement and judgement.is_carried),
            panel=(min(shares), fmean(shares), max(shares)) if shares else None,
            facility=facility,
        )

    return replace(work, items=tuple(map(judged, versions, facilities)))


def _printed(tx: Transaction, version: ItemVersion, *, with_key: bool) -> PrintedItem:
    printed = replace(printed_item(store.items.with_images(tx, [version])[0].item), item="")
    return printed if with_key else replace(printed, key=None, explanation="", rule="")


def judge(tx: Transaction, exam: str, round: int, token: int, answer: str, share: float) -> None:
    """Save an answer and a rating. The first answer stands, since the key is then shown."""
    tx.lock()  # or the round could close meanwhile
    exam_id = store.exams.get(tx, exam).id
    latest = store.judging.rounds(tx, exam_id)[-1]
    if not latest.is_open or latest.number != round:
        raise Conflict(f"Round {round} has been closed, so this was not saved.")
    if token not in store.exams.counted_version_ids(tx, exam_id):
        raise Conflict("This question has been changed, so this was not saved. Reload the page.")
    if not 0 <= share <= 1:
        raise BadOption("Give a rating from 0 to 100.")
    (version,), user_id = store.items.versions(tx, [token]), signed_in(tx).id
    earlier = store.judging.judgements(tx, latest.id, staff_id=user_id, version_id=token)
    letters = set(LETTERS[: len(version.item.options)])
    if not earlier and letters and not (answer and letters.issuperset(answer)):
        raise BadOption("Answer the question first.")
    first_answer = earlier[0].answer if earlier else answer[:_LONGEST_ANSWER] or None
    judgement = Judgement(user_id, token, first_answer, share, is_carried=False)
    store.judging.save(tx, latest.id, judgement)
