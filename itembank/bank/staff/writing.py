"""An author's own items. Nothing that they are told depends on any other item, or on any exam."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from itembank import store
from itembank.bank.items.advice import flaws_of
from itembank.bank.items.approvals import WRITE_ITEM
from itembank.bank.items.editing import edit_items, item_source
from itembank.bank.items.readiness import obstacles
from itembank.bank.scale import past_results
from itembank.bank.staff.commissioning import filed_in, stages_of
from itembank.bank.staff.users import signed_in
from itembank.domain.exam import maxima_of
from itembank.domain.history import HistoryRule
from itembank.domain.item import AUTHOR, ItemStatus, ItemVersion
from itembank.domain.sitting import Sitting
from itembank.domain.staff import Authorship, ItemReview, Writing
from itembank.errors import BadOption, Conflict
from itembank.formats.items.markup import readable
from itembank.measure.arrays import defined
from itembank.options import ItemEdit
from itembank.results.common import Done
from itembank.results.staff import OwnItem, ReviewView, WrittenItem
from itembank.store.transaction import Transaction
from itembank.wording import fold

_UNTIL_IT_IS_HISTORY = dt.timedelta(days=180)  # for marks that never get a pass mark
_AN_AUTHORS = ("stem", "lead_in", "option", "key", "explanation", "html", "max_marks", "topic")


def authorship_of(tx: Transaction, name: str) -> tuple[ItemVersion, Authorship] | None:
    for version in store.items.by_code(tx, [name]).values():
        for authorship in store.commissions.authorships(tx, [version.item_id]).values():
            return version, authorship
    return None


def _own(tx: Transaction, name: str) -> tuple[ItemVersion, Authorship]:
    authored = authorship_of(tx, name)
    assert authored is not None  # or it would not have been permitted
    return authored


def _is_with_its_author(version: ItemVersion, authorship: Authorship) -> bool:
    return version.status is ItemStatus.DRAFT and authorship.stage in (
        Writing.DRAFT,
        Writing.RETURNED,
    )


def _as_an_author_may(edit: ItemEdit) -> ItemEdit:
    """Return it without tags, fields or anything else that is the office's own."""
    return ItemEdit(**{name: getattr(edit, name) for name in _AN_AUTHORS}, draft=True)


def write_item(tx: Transaction, commission: int | None, edit: ItemEdit, is_ready: bool) -> Done:
    """The bank chooses its id, since an author must not learn which ids are taken."""
    tx.lock()
    author = signed_in(tx)
    asked = store.commissions.commissions(tx, id=commission) if commission else []
    filing, edit = filed_in(asked[0].cell if asked else ()), _as_an_author_may(edit)
    if not (edit.stem or edit.lead_in):
        raise BadOption("Write the question first.")
    names = (f"W{number:04}" for number in count(store.commissions.how_many_written(tx) + 1))
    name = next(name for name in names if fold(name) not in store.items.by_code(tx, [name]))
    filed = replace(
        edit,
        new=True,
        topic=filing.topic or edit.topic,
        add_tag=filing.add_tag,
        field=[*filing.field, f"{AUTHOR}={author.email}"],
    )
    edit_items(tx, [name], filed, with_advice=False, action=WRITE_ITEM)
    authorship = Authorship(
        store.items.get(tx, name).item_id, author.id, commission, Writing.DRAFT, 0
    )
    store.commissions.set_authorship(tx, authorship)
    return send_for_review(tx, name) if is_ready else Done(summary=f"Saved {name} as a draft.")


def revise_item(tx: Transaction, name: str, edit: ItemEdit, is_ready: bool) -> Done:
    tx.lock()
    version, authorship = _own(tx, name)
    _need_it_with_its_author(version, authorship)
    edit = _as_an_author_may(replace(edit, topic=None) if authorship.commission_id else edit)
    edit_items(tx, [name], edit, with_advice=False, action=WRITE_ITEM)
    return send_for_review(tx, name) if is_ready else Done(summary=f"Saved {version.name}.")


def _need_it_with_its_author(version: ItemVersion, authorship: Authorship) -> None:
    if not _is_with_its_author(version, authorship):
        raise Conflict(f"{version.name} has left your hands, so you can no longer change it.")


def send_for_review(tx: Transaction, name: str) -> Done:
    version, authorship = _own(tx, name)
    _need_it_with_its_author(version, authorship)
    store.log.record(tx, "send-for-review", items=[version.item_id])
    put_in_review(tx, version, authorship)
    return Done(summary=f"Sent {version.name} for review.")


def put_in_review(tx: Transaction, version: ItemVersion, authorship: Authorship) -> Authorship:
    (version,) = store.items.with_images(tx, [version])
    if problems := list(
        obstacles(tx, version, version.item, ItemStatus.ACTIVE, same_version=False)
    ):
        problems = [replace(problem, remedy="") for problem in problems]
        raise Conflict("It is not ready for review.", problems, "Mend that, or keep it as a draft.")
    store.commissions.set_authorship(
        tx, sent := replace(authorship, stage=Writing.IN_REVIEW, turn=authorship.turn + 1)
    )
    return sent


def review_views(tx: Transaction, reviews: Sequence[ItemReview]) -> tuple[ReviewView, ...]:
    emails = store.users.emails(tx) if reviews else {}
    return tuple(
        ReviewView(
            reviewer=emails[review.user_id],
            turn=review.turn,
            due=str(review.due),
            approves=review.approves,
            comment=review.comment,
            is_late=review.approves is None and review.due < dt.date.today(),
        )
        for review in reviews
    )


def written_items(tx: Transaction, written: Sequence[Authorship]) -> tuple[WrittenItem, ...]:
    """Return them without their reviews."""
    versions = store.items.current(tx, [authorship.item_id for authorship in written])
    emails = store.users.emails(tx) if written else {}
    return tuple(
        WrittenItem(
            item=version.name,
            author=emails[authorship.user_id],
            question=readable(version.item.question, version.item),
            stage=stage,
            reviews=(),
        )
        for version, authorship, stage in zip(
            versions, written, stages_of(tx, written), strict=True
        )
    )


def settled_first_sits(tx: Transaction) -> list[Sitting]:
    """Return those that are published, or are old and only history."""
    judged = store.standards.exams_with_one(tx) | store.standards.exams_waiting(tx)
    long_ago = dt.date.today() - _UNTIL_IT_IS_HISTORY
    return [
        sitting
        for sitting in HistoryRule().select(store.sittings.current(tx))
        if (sitting.keys.exam_id not in judged and sitting.period.last < long_ago)
        or _is_as_published(tx, sitting)
    ]


def _is_as_published(tx: Transaction, sitting: Sitting) -> bool:
    """A late script or a correction would give one candidate's mark away."""
    editions = [
        heading.log_id
        for heading in store.editions.headings(tx)
        if sitting.id in heading.sitting_ids
    ]
    if not editions:
        return False
    corrected = (
        correction.logged.id
        for correction in store.corrections.of_sitting(tx, sitting)
        if correction.logged
    )
    entered = store.responses.arrivals(tx, sitting.keys.cohort_id)[sitting.id]
    return max([*entered, *corrected], default=0) <= max(editions)


def own_item(tx: Transaction, name: str) -> OwnItem:
    version, authorship = _own(tx, name)
    source = item_source(tx, name, None)
    latest_settled = authorship.turn - (authorship.stage is Writing.IN_REVIEW)
    reviews = store.commissions.reviews_of(tx, [authorship.item_id])
    given = [r for r in reviews if r.turn <= latest_settled and r.approves is not None]
    sittings = settled_first_sits(tx) if authorship.stage is Writing.FINISHED else []
    # A correction files its sitting's results under the key that it gave.
    keyed = [version, *store.items.corrections_of(tx, version)]
    past, _ = past_results(tx, [each.id for each in keyed], maxima_of(keyed), sittings)
    last = max((at for at, responses in enumerate(past.responses) if responses), default=0)
    typed = replace(_as_an_author_may(source.typed), picture=source.typed.picture)
    return OwnItem(
        written=replace(written_items(tx, [authorship])[0], reviews=review_views(tx, given)),
        printed=source.printed,
        typed=typed if _is_with_its_author(version, authorship) else None,
        is_commissioned=authorship.commission_id is not None,
        flaws=flaws_of(version.item),
        corrected_key=keyed[last].item.key if last else None,
        responses=int(past.responses[last]),
        facility=defined(past.facility[last]),
        discrimination=defined(past.discrimination[last]),
    )
