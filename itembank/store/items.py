"""Items and their versions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from itembank.domain.exam import Exam
from itembank.domain.item import Item, ItemStatus, ItemVersion, full_name
from itembank.domain.log import LoggedChange
from itembank.domain.names import unknown
from itembank.store import filing, staff_tables, tables, wordings
from itembank.store.seals import version_seal
from itembank.store.transaction import Query, Transaction, remembered
from itembank.wording import fold

_ITEM, _VERSION = tables.item, tables.item_version
_AS_STORED = (
    "code",
    "max_ticks",
    "step_ticks",
    "key",
    "marking",
    "penalty_ticks",
    "stem",
    "lead_in",
    "explanation",
    "html",
    "kind",
    "topic",
)
_IN_BANK = _ITEM.c.local_exam_id.is_(None)
# The numbered questions of a deleted draft can no longer be named.
_HAS_A_NAME = _IN_BANK | tables.exam.c.folded.is_not(None)


class ItemHeading(NamedTuple):
    """An item's current version without its text, which a list of thousands has no use for."""

    item_id: int
    code: str
    local_to: str | None
    topic: str | None
    status: ItemStatus
    version_id: int
    max_ticks: int


def _select(*columns: Any) -> Query:
    return (
        select(*columns)
        .join_from(_VERSION, _ITEM, _ITEM.c.id == _VERSION.c.item_id)
        .outerjoin(tables.exam, tables.exam.c.id == _ITEM.c.local_exam_id)
    )


def _versions() -> Query:
    exam = tables.exam.c.code.label("exam")
    return _select(*_VERSION.c, _ITEM.c.code, _ITEM.c.topic, _ITEM.c.status, exam)


def _current() -> Query:
    return _versions().where(_VERSION.c.is_current).order_by(_ITEM.c.id)


def _built(tx: Transaction, rows: Sequence[Any]) -> list[ItemVersion]:
    item_ids = sorted({row.item_id for row in rows})
    tags, fields = filing.tags_of(tx, item_ids), filing.fields_of(tx, item_ids)
    return [_version(row, tags[row.item_id], fields[row.item_id]) for row in rows]


def _version(row: Any, tags: Sequence[str], fields: dict[str, str]) -> ItemVersion:
    columns = row._mapping
    item = Item(
        **{name: columns[name] for name in _AS_STORED},
        options=tuple(columns["options"]),
        weights=tuple(columns["weights"] or ()),
        tags=tuple(sorted(tags)),
        fields=fields,
    )
    return ItemVersion(
        item,
        columns["id"],
        columns["item_id"],
        columns["number"],
        columns["status"],
        columns["exam"],
    )


def versions(tx: Transaction, ids: Iterable[int]) -> list[ItemVersion]:
    query = _versions().order_by(_ITEM.c.id, _VERSION.c.id)
    return _built(tx, tx.rows_for(query, _VERSION.c.id, ids))


def versions_of(tx: Transaction, item_id: int) -> list[ItemVersion]:
    return _built(tx, tx.rows(_versions().where(_ITEM.c.id == item_id).order_by(_VERSION.c.id)))


def corrections_of(tx: Transaction, version: ItemVersion) -> list[ItemVersion]:
    """Return the versions with which a sitting of this one has been re-marked."""
    correction, place = tables.correction, tables.exam_item
    remarked = (
        select(correction.c.version_id)
        .join(tables.sitting, tables.sitting.c.id == correction.c.sitting_id)
        .join(place, place.c.exam_id == tables.sitting.c.exam_id)
        .where(place.c.position == correction.c.position, place.c.version_id == version.id)
    )
    query = _versions().where(_ITEM.c.id == version.item_id, _VERSION.c.id.in_(remarked))
    return _built(tx, tx.rows(query.order_by(_VERSION.c.id)))


def current(tx: Transaction, item_ids: Sequence[int]) -> list[ItemVersion]:
    """Return the items' current versions, in the order of `item_ids`."""
    by_item = {version.item_id: version for version in current_if_any(tx, item_ids)}
    return [by_item[item_id] for item_id in item_ids]


def current_if_any(tx: Transaction, item_ids: Sequence[int]) -> list[ItemVersion]:
    """Return those of the items that have not been deleted."""
    return _built(tx, tx.rows_for(_current(), _ITEM.c.id, item_ids))


@remembered
def current_keys(tx: Transaction, item_ids: tuple[int, ...]) -> dict[int, tuple[int, str | None]]:
    """The id and the key of each item's current version."""
    query = select(_VERSION.c.item_id, _VERSION.c.id, _VERSION.c.key).where(_VERSION.c.is_current)
    rows = tx.rows_for(query.order_by(_VERSION.c.item_id), _VERSION.c.item_id, item_ids)
    return {item_id: (version_id, key) for item_id, version_id, key in rows}


def in_bank(tx: Transaction) -> list[ItemVersion]:
    """The current version of every item that has an id in the bank."""
    return _built(tx, tx.rows(_current().where(_IN_BANK)))


def everything(tx: Transaction) -> list[ItemVersion]:
    """The same, with exams' numbered questions too."""
    return _built(tx, tx.rows(_current().where(_HAS_A_NAME)))


def with_codes(tx: Transaction, codes: Iterable[str]) -> list[ItemVersion]:
    """The bank's items, and exams' numbered questions, that have one of these ids."""
    folded = sorted({fold(code) for code in codes})
    return _built(tx, tx.rows_for(_current().where(_HAS_A_NAME), _ITEM.c.folded, folded))


def by_code(tx: Transaction, codes: Iterable[str]) -> dict[str, ItemVersion]:
    """The bank's own items among these, by their folded ids."""
    versions = with_codes(tx, codes)
    return {fold(version.code): version for version in versions if not version.local_to}


def by_name(tx: Transaction, names: Iterable[str]) -> dict[str, ItemVersion]:
    """The same, where a name such as FINALS/Q1 may also be an exam's numbered question."""
    codes = []
    for name in names:
        parts = name.split("/")
        codes += ["/".join(parts[start:]) for start in range(len(parts))]
    # An item of the bank comes last, so that it wins a name that both could have.
    versions = sorted(with_codes(tx, codes), key=lambda version: not version.local_to)
    return {fold(version.name): version for version in versions}


def get(tx: Transaction, name: str) -> ItemVersion:
    if version := by_name(tx, [name]).get(fold(name)):
        return version
    raise unknown("item", name, tx.values(select(_ITEM.c.code).where(_IN_BANK, ~_ITEM.c.deleted)))


def id_even_if_deleted(tx: Transaction, name: str) -> int:
    """Return the id of the item with this name, or else of the last that had it."""
    last = select(func.max(_ITEM.c.id)).where(_IN_BANK, _ITEM.c.folded == fold(name))
    if not by_name(tx, [name]) and (item_id := tx.value(last)):
        return int(item_id)
    return get(tx, name).item_id


def on_exam(
    tx: Transaction, exam_id: int, only: Sequence[int] | None = None
) -> tuple[list[ItemVersion], frozenset[int]]:
    """Return an exam's items in order, or `only` some versions, and the columns of any pilots."""
    place = tables.exam_item
    query = _versions().add_columns(place.c.wording_id, place.c.pilot)
    query = query.join(place, place.c.version_id == _VERSION.c.id)
    query = query if only is None else query.where(_VERSION.c.id.in_(only))
    rows = tx.rows(query.where(place.c.exam_id == exam_id).order_by(place.c.position))
    versions = wordings.applied(tx, _built(tx, rows), [row.wording_id for row in rows])
    return versions, frozenset(column for column, row in enumerate(rows) if row.pilot)


def questions(tx: Transaction) -> list[Item]:
    """What each item of the bank that is not retired asks, and nothing else of it."""
    texts = (_VERSION.c.stem, _VERSION.c.lead_in, _VERSION.c.options, _VERSION.c.html)
    query = _select(_ITEM.c.code, *texts).where(
        _VERSION.c.is_current, _IN_BANK, _ITEM.c.status != ItemStatus.RETIRED
    )
    return [
        Item(code, stem=stem, lead_in=lead_in, options=tuple(options), html=html)
        for code, stem, lead_in, options, html in tx.rows(query.order_by(_ITEM.c.id))
    ]


def active_without_a_key(tx: Transaction) -> list[Item]:
    """Return each with its options and its type, and nothing else of it."""
    query = _select(_ITEM.c.code, _VERSION.c.options, _VERSION.c.kind).where(
        _VERSION.c.is_current, _IN_BANK, _VERSION.c.key.is_(None), _VERSION.c.stem.is_not(None)
    )
    rows = tx.rows(query.where(_ITEM.c.status == ItemStatus.ACTIVE).order_by(_ITEM.c.id))
    return [Item(code, options=tuple(options), kind=kind) for code, options, kind in rows]


def headings(
    tx: Transaction, topics: Sequence[str] = (), by: str | None = None
) -> list[ItemHeading]:
    """List every item, or those on these topics. `by` is a field to take as the topic."""
    topic = filing.value_column(by)
    query = _select(
        _ITEM.c.id,
        _ITEM.c.code,
        tables.exam.c.code,
        topic,
        _ITEM.c.status,
        _VERSION.c.id,
        _VERSION.c.max_ticks,
    ).where(_VERSION.c.is_current)
    if topics:
        query = query.where(topic.in_(topics))
    return [ItemHeading(*row) for row in tx.rows(query.order_by(_ITEM.c.id))]


def codes(tx: Transaction, item_ids: Sequence[int]) -> list[str]:
    by_id = dict(tx.rows_for(select(_ITEM.c.id, _ITEM.c.code), _ITEM.c.id, item_ids))
    return [by_id[item_id] for item_id in item_ids]


def retired_among(tx: Transaction, item_ids: Sequence[int]) -> set[int]:
    query = select(_ITEM.c.id).filter_by(status=ItemStatus.RETIRED).order_by(_ITEM.c.id)
    return {row.id for row in tx.rows_for(query, _ITEM.c.id, item_ids)}


def names(tx: Transaction, item_ids: Iterable[int]) -> dict[int, str]:
    """Return each item's name in the whole bank, even if it has been deleted."""
    query = select(_ITEM.c.id, _ITEM.c.code, tables.exam.c.code).outerjoin(tables.exam)
    rows = tx.rows_for(query.order_by(_ITEM.c.id), _ITEM.c.id, item_ids)
    return {item_id: full_name(code, local_to) for item_id, code, local_to in rows}


def version_ids_by_topic(tx: Transaction, by: str | None) -> dict[str, list[int]]:
    by_topic = defaultdict(list)
    for topic, version_id in tx.rows(_select(filing.value_column(by), _VERSION.c.id)):
        if topic:
            by_topic[topic].append(version_id)
    return by_topic


def with_images(tx: Transaction, versions: Sequence[ItemVersion]) -> list[ItemVersion]:
    image = tables.item_image
    images: dict[int, dict[str, bytes]] = defaultdict(dict)
    ids = [version.id for version in versions if version.item.html]
    query = select(image).order_by(image.c.version_id, image.c.name)
    for row in tx.rows_for(query, image.c.version_id, ids):
        images[row.version_id][row.name] = row.data
    earlier = wordings.images(
        tx, [version.wording_id for version in versions if version.wording_id]
    )
    pictures = (
        earlier[version.wording_id] if version.wording_id else images[version.id]
        for version in versions
    )
    return [
        replace(version, item=replace(version.item, images=pictures))
        for version, pictures in zip(versions, pictures, strict=True)
    ]


def already_sat(tx: Transaction, version_ids: Sequence[int]) -> set[int]:
    """Those of the versions that a sitting was marked by, and whose scoring is frozen."""
    place = tables.exam_item
    on_papers = select(place.c.version_id).where(
        place.c.exam_id.in_(select(tables.sitting.c.exam_id))
    )
    sat = _VERSION.c.id.in_(on_papers) | _VERSION.c.id.in_(select(tables.correction.c.version_id))
    query = select(_VERSION.c.id).where(sat).order_by(_VERSION.c.id)
    return {row.id for row in tx.rows_for(query, _VERSION.c.id, version_ids)}


def put_to_judges(tx: Transaction, version_ids: Sequence[int], since: int = 0) -> set[int]:
    """Return those of the versions that a panel has open, or has rated after a moment."""
    place, rating, round = tables.exam_item, tables.rating, staff_tables.panel_round
    panels = select(tables.panel.c.id).where(tables.panel.c.log_id > since)
    rated = select(rating.c.version_id).where(rating.c.panel_id.in_(panels))
    sitting = select(round.c.exam_id).filter_by(panel_id=None)
    on_papers = select(place.c.version_id).where(place.c.exam_id.in_(sitting))
    saved = select(staff_tables.judgement.c.version_id).join(round).filter_by(panel_id=None)
    query = select(_VERSION.c.id).where(_VERSION.c.id.in_(rated.union(on_papers, saved)))
    return {row.id for row in tx.rows_for(query, _VERSION.c.id, version_ids)}


def rekeyed_since(tx: Transaction, item_ids: Sequence[int], moment: int) -> set[int]:
    change = tables.key_change
    query = select(change.c.item_id).where(change.c.log_id > moment).order_by(change.c.item_id)
    return {row.item_id for row in tx.rows_for(query, change.c.item_id, item_ids)}


def with_broken_seals(tx: Transaction) -> list[ItemVersion]:
    rows = tx.rows(_versions().order_by(_VERSION.c.id))
    pairs = ((_version(row, (), {}), row) for row in rows)
    reworded = wordings.versions_with_broken_seals(tx)
    return [v for v, row in pairs if version_seal(v.item) != row.seal or v.id in reworded]


def _columns(item: Item) -> dict[str, Any]:
    return {
        "max_ticks": item.max_ticks,
        "step_ticks": item.step_ticks,
        "key": item.key,
        "marking": item.marking,
        "penalty_ticks": item.penalty_ticks,
        "kind": item.kind,
        "stem": item.stem,
        "options": list(item.options),
        "html": item.html,
        "lead_in": item.lead_in,
        "explanation": item.explanation,
        "weights": list(item.weights) or None,
        "seal": version_seal(item),
    }


def add(tx: Transaction, new: Sequence[tuple[Item, ItemStatus, Exam | None]]) -> list[ItemVersion]:
    """Each item comes with the exam that it is local to, if it only numbers a question."""
    rows = [
        {
            "code": item.code,
            "folded": fold(item.code),
            "topic": item.topic,
            "status": status,
            "local_exam_id": exam.id if exam else None,
        }
        for item, status, exam in new
    ]
    item_ids = tx.insert_all(_ITEM, rows)
    rows = [
        {"item_id": item_id, "number": 1, "is_current": True, **_columns(item)}
        for item_id, (item, _, _) in zip(item_ids, new, strict=True)
    ]
    version_ids = tx.insert_all(_VERSION, rows)
    stored = [
        ItemVersion(item, version_id, item_id, 1, status, exam.code if exam else None)
        for (item, status, exam), version_id, item_id in zip(
            new, version_ids, item_ids, strict=True
        )
    ]
    filing.add(tx, stored)
    _add_images(tx, stored)
    return stored


def _add_images(tx: Transaction, stored: Sequence[ItemVersion]) -> None:
    rows = [
        {"version_id": version.id, "name": name, "data": data}
        for version in stored
        for name, data in version.item.images.items()
    ]
    tx.change(insert(tables.item_image), rows)


def add_version(tx: Transaction, old: ItemVersion, item: Item) -> ItemVersion:
    """A further version, which is not yet the current one."""
    number = tx.value(select(func.max(_VERSION.c.number)).filter_by(item_id=old.item_id)) + 1
    version_id = tx.insert(
        _VERSION, item_id=old.item_id, number=number, is_current=False, **_columns(item)
    )
    version = replace(old, item=item, id=version_id, number=number, wording_id=None)
    _add_images(tx, [version])
    return version


def _update(tx: Transaction, version_id: int, item: Item) -> None:
    tx.change(update(_VERSION).filter_by(id=version_id).values(_columns(item)))


def fill_in_key(tx: Transaction, version: ItemVersion) -> None:
    """Its marking alone, which may be given for an earlier wording."""
    (stored,) = versions(tx, [version.id])
    _update(tx, version.id, stored.item.keyed_as(version.item.in_order_of(stored.item)))


def rewrite(tx: Transaction, version: ItemVersion) -> None:
    """All of it, so the version must come with its pictures."""
    _update(tx, version.id, version.item)
    tx.change(delete(tables.item_image).filter_by(version_id=version.id))
    _add_images(tx, [version])
    filing.refile(tx, version)


def make_current(tx: Transaction, old: ItemVersion, new: ItemVersion, logged: LoggedChange) -> None:
    tx.change(update(_VERSION).filter_by(id=old.id).values(is_current=False))
    tx.change(update(_VERSION).filter_by(id=new.id).values(is_current=True))
    if new.item.key != old.item.key:
        tx.insert_rows(tables.key_change, ("item_id", "log_id"), [(new.item_id, logged.id)])


def set_status(tx: Transaction, item_ids: Sequence[int], status: ItemStatus) -> None:
    statement = update(_ITEM).where(_ITEM.c.id == bindparam("item")).values(status=status)
    tx.change(statement, [{"item": item_id} for item_id in item_ids])


def set_doubts(tx: Transaction, doubts: Mapping[int, Sequence[str]]) -> None:
    statement = update(_ITEM).where(_ITEM.c.id == bindparam("item"))
    rows = [{"item": item_id, "text": "\n".join(texts)} for item_id, texts in doubts.items()]
    tx.change(statement.values(doubts=bindparam("text")), rows)


def doubts_about(tx: Transaction, item_id: int) -> list[str]:
    return (tx.value(select(_ITEM.c.doubts).filter_by(id=item_id)) or "").splitlines()


def set_deleted(tx: Transaction, version: ItemVersion, *, deleted: bool) -> None:
    """Delete an item, or bring it back. Its rows stay, so that the log can name and restore it."""
    tx.change(update(_ITEM).filter_by(id=version.item_id).values(deleted=deleted))
    tx.change(update(_VERSION).filter_by(id=version.id).values(is_current=not deleted))
    filing.refile(tx, replace(version, item=Item(version.code)) if deleted else version)


def exams_using(tx: Transaction, item_ids: Sequence[int]) -> dict[int, str]:
    """Return an exam that has each item, or whose marks or ratings are filed under it."""
    version_id = _VERSION.c.id
    users = (
        (tables.exam_item, tables.exam_item.c.exam_id),
        (tables.item_count.join(tables.sitting), tables.sitting.c.exam_id),
        (tables.rating.join(tables.panel), tables.panel.c.exam_id),
    )
    exams: dict[int, str] = {}
    for rows, exam_id in users:
        (used,) = (column for column in rows.c if column.name == "version_id")
        query = select(_VERSION.c.item_id, func.min(tables.exam.c.code)).select_from(rows)
        query = query.join(_VERSION, version_id == used)
        query = query.join(tables.exam, tables.exam.c.id == exam_id)
        query = query.where(tables.exam.c.folded.is_not(None)).group_by(_VERSION.c.item_id)
        exams |= tx.rows_for(query.order_by(_VERSION.c.item_id), _VERSION.c.item_id, item_ids)
    return exams


def sat_since(tx: Transaction, item_ids: Sequence[int], moment: int) -> dict[int, str]:
    """Return an exam on which each item was marked, corrected or linked, at a moment or later."""
    place, subject, about_exam = tables.exam_item, tables.log_subject, tables.log_subject.alias()
    late = select(tables.attendance.c.sitting_id).where(tables.attendance.c.marks_log_id >= moment)
    sat = select(tables.sitting.c.exam_id)
    marked = sat.where((tables.sitting.c.log_id >= moment) | tables.sitting.c.id.in_(late))
    corrected_or_linked = (
        select(subject.c.id)
        .join(about_exam, about_exam.c.log_id == subject.c.log_id)
        .where(subject.c.item_id == _VERSION.c.item_id, subject.c.log_id >= moment)
        .where(about_exam.c.exam_id == place.c.exam_id, about_exam.c.exam_id.in_(sat))
    )
    query = (
        select(_VERSION.c.item_id, func.max(tables.exam.c.code))
        .join_from(_VERSION, place, place.c.version_id == _VERSION.c.id)
        .join(tables.exam, tables.exam.c.id == place.c.exam_id)
        .where(place.c.exam_id.in_(marked) | corrected_or_linked.exists())
        .group_by(_VERSION.c.item_id)
    )
    return dict(tx.rows_for(query.order_by(_VERSION.c.item_id), _VERSION.c.item_id, item_ids))


def count(tx: Transaction) -> int:
    return tx.value(select(func.count()).where(_IN_BANK, ~_ITEM.c.deleted))
