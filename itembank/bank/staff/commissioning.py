"""Asking authors for the items that a blueprint lacks."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.exams.assembly.pool import load_pool
from itembank.bank.exams.assembly.request import blueprint_of
from itembank.bank.items.catalogue import items_named
from itembank.bank.items.editing import check_field_names
from itembank.bank.staff.users import day_to_come, holding
from itembank.domain.item import ItemStatus
from itembank.domain.requirements import BlueprintRow
from itembank.domain.staff import Authorship, Commission, Role, Writing
from itembank.errors import BadOption, Conflict, NotFound
from itembank.options import Assembly, Date, File, ItemEdit, named_values
from itembank.results.common import Done
from itembank.results.staff import CommissionView, Shortage, Shortages
from itembank.store.transaction import Transaction
from itembank.validation import check_range
from itembank.wording import count, fold, listing

_MOST_ITEMS, _MOST_PAPERS = 500, 20
_TOPIC, _TAG = "topic", "tag"

Cell = Sequence[tuple[str, str]]


def filed_in(cell: Cell) -> ItemEdit:
    """Return the edit that puts an item in a cell of a blueprint."""
    return ItemEdit(
        topic=next((value for name, value in cell if fold(name) == _TOPIC), None),
        add_tag=[value for name, value in cell if fold(name) == _TAG],
        field=[f"{name}={value}" for name, value in cell if fold(name) not in (_TOPIC, _TAG)],
    )


def shortages(tx: Transaction, exam: str | None, blueprint: File | None, papers: int) -> Shortages:
    """Compare the bank with so many papers of an exam's blueprint, or of one in a file."""
    check_range("items", papers, 1, _MOST_PAPERS)
    rows: Sequence[BlueprintRow]
    if blueprint and not exam:
        rows = blueprint_of(tx, Assembly(blueprint=blueprint), load_pool(tx, None)).held
    elif exam and not blueprint:
        wanted = store.exams.requirements(tx, store.exams.get(tx, exam).id)
        if not (rows := wanted.blueprint if wanted else ()):
            raise NotFound(f"{exam} was not assembled to a blueprint.")
    else:
        raise BadOption("Choose an exam, or else give a blueprint.")
    usable = [
        version.item for version in store.items.in_bank(tx) if version.status is ItemStatus.ACTIVE
    ]
    asked = store.commissions.commissions(tx, is_open=True)
    views = commission_views(tx, asked, store.commissions.written_by(tx, None))

    def folded(cell: Cell) -> set[tuple[str, str]]:
        return {(fold(name), fold(value)) for name, value in cell}

    def shortage(row: BlueprintRow) -> Shortage:
        needed, there = row.least * papers, sum(map(row.takes, usable))
        coming = sum(
            max(view.items - view.approved, 0)
            for commission, view in zip(asked, views, strict=True)
            if folded(row.cell) <= folded(commission.cell)
        )
        short = max(needed - there - coming, 0)
        return Shortage(
            name=row.name, cell=row.cell, needed=needed, usable=there, coming=coming, short=short
        )

    return Shortages(rows=tuple(sorted(map(shortage, rows), key=lambda row: -row.short)))


def commission(
    tx: Transaction, emails: list[str], items: int, due: Date, cell: list[str], brief: str | None
) -> Done:
    """Ask each of some authors for so many items. Each line of `cell` is written FIELD=VALUE."""
    check_range("items", items, 1, _MOST_ITEMS)
    authors, day = holding(tx, Role.AUTHOR, emails), day_to_come(due, "date")
    pairs = [(name, value) for name, value in named_values(cell).items() if value]
    check_field_names(tx, filed_in(pairs))
    whom = listing((author.email for author in authors), 100)
    summary = f"Asked {whom} for {count(items, 'item')}{' each' * bool(authors[1:])}, by {day}."
    store.log.record(tx, "commission", reason=summary, for_the_board=True)
    briefed = None
    if brief:
        briefed = store.log.record(tx, "commission (brief)", reason=brief, for_the_board=True)
    for author in authors:
        store.commissions.add_commission(tx, author.id, pairs, items, day, briefed)
    return Done(summary=summary)


def close_commission(tx: Transaction, number: int) -> Done:
    if not store.commissions.commissions(tx, id=number, is_open=True):
        raise NotFound("That request is no longer open.")
    summary = f"Closed request {number}. Any items that were begun for it can still be finished."
    store.log.record(tx, "close-commission", reason=summary, for_the_board=True)
    store.commissions.close_commission(tx, number)
    return Done(summary=summary)


def give_to_author(tx: Transaction, names: Sequence[str], email: str) -> Done:
    """Let an author see items of the bank as their own, and finish those that are unused drafts."""
    (author,), versions = holding(tx, Role.AUTHOR, [email]), items_named(tx, names)
    item_ids = [version.item_id for version in versions]
    known = store.commissions.authorships(tx, item_ids)
    in_use = store.items.exams_using(tx, item_ids)
    given = []
    for version in versions:
        is_unused = version.status is ItemStatus.DRAFT and version.item_id not in in_use
        stage = Writing.DRAFT if is_unused else Writing.FINISHED
        authorship = known.get(
            version.item_id, Authorship(version.item_id, author.id, None, stage, 0)
        )
        if authorship.user_id != author.id and authorship.stage is not Writing.FINISHED:
            if not store.users.by_id(tx, authorship.user_id).removed:
                raise Conflict(f"{version.name} is unfinished, and its author is still a user.")
            authorship = replace(authorship, stage=stage)
        given.append(replace(authorship, user_id=author.id))
    summary = f"Gave {listing(version.name for version in versions)} to {author.email}."
    store.log.record(tx, "give-to-author", reason=summary, for_the_board=True, items=item_ids)
    for authorship in given:
        if authorship.stage is not Writing.IN_REVIEW:
            store.commissions.drop_reviews_not_given(tx, authorship.item_id)
        store.commissions.set_authorship(tx, authorship)
    return Done(summary=summary)


def stages_of(tx: Transaction, written: Sequence[Authorship]) -> list[Writing]:
    retired = store.items.retired_among(tx, [authorship.item_id for authorship in written])
    return [Writing.SET_ASIDE if each.item_id in retired else each.stage for each in written]


def commission_views(
    tx: Transaction, commissions: Sequence[Commission], written: Sequence[Authorship]
) -> tuple[CommissionView, ...]:
    emails = store.users.emails(tx) if commissions else {}
    numbers = (authorship.commission_id for authorship in written)
    at_stage = Counter(zip(numbers, stages_of(tx, written), strict=True))

    def view(asked: Commission) -> CommissionView:
        approved = at_stage[asked.id, Writing.FINISHED]
        sent = approved + at_stage[asked.id, Writing.IN_REVIEW]
        return CommissionView(
            number=asked.id,
            author=emails[asked.user_id],
            subject=", ".join(value for _, value in asked.cell) or "Any topic",
            brief=asked.brief,
            items=asked.items,
            begun=sum(at_stage[asked.id, stage] for stage in Writing),
            sent=sent,
            approved=approved,
            due=str(asked.due),
            is_late=sent < asked.items and asked.due < dt.date.today(),
        )

    return tuple(map(view, commissions))
