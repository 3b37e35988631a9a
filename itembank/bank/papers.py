"""Items as the bank holds them, alone and in the order of an exam."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, select

from itembank.bank.lookup import get_exam
from itembank.errors import ItembankError
from itembank.marks import to_marks
from itembank.measure.arrays import Ints
from itembank.records import Item
from itembank.results.items import ItemView
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import fold


@dataclass(frozen=True)
class Version:
    """One version of an item. Its ids are 0 until it is stored."""

    item: Item
    id: int = 0
    item_id: int = 0
    number: int = 1
    status: str = "active"
    local_to: str | None = None  # the exam that numbers it, if it has no id in the bank

    @property
    def code(self) -> str:
        return self.item.code

    @property
    def name(self) -> str:
        """A name that is unique in the whole bank."""
        return full_name(self.code, self.local_to)

    @property
    def max_ticks(self) -> int:
        return self.item.max_ticks or 0


@dataclass(frozen=True)
class Paper:
    """An exam's items in order. Column n of any array of marks is position n + 1."""

    exam: str
    exam_id: int
    versions: Sequence[Version]

    def __len__(self) -> int:
        return len(self.versions)

    @cached_property
    def maxima(self) -> Ints:
        return np.array([version.max_ticks for version in self.versions], np.int64)

    @property
    def version_ids(self) -> list[int]:
        return [version.id for version in self.versions]

    @property
    def codes(self) -> list[str]:
        return [version.code for version in self.versions]

    def column(self, name: str) -> int:
        for column, version in enumerate(self.versions):
            if fold(name) in (fold(version.code), fold(version.name)):
                return column
        raise ItembankError(
            f"{self.exam} has no item {name}.", remedy=f"See: itembank show-exam {self.exam}"
        )


def full_name(code: str, local_to: str | None) -> str:
    return f"{local_to}/{code}" if local_to else code


def _query() -> Select[*tuple[Any, ...]]:
    item, version = models.Item, models.ItemVersion
    return (
        select(
            *version.__table__.c, item.code, item.topic, item.status, models.Exam.code.label("exam")
        )
        .join_from(version, item, item.id == version.item_id)
        .outerjoin(models.Exam, models.Exam.id == item.local_exam_id)
    )


def _load(work: Work, query: Select[*tuple[Any, ...]]) -> list[Version]:
    tags = defaultdict(list)
    wanted = query.with_only_columns(models.Item.id).order_by(None)
    for item_id, tag in work.session.execute(
        select(models.ItemTag.item_id, models.ItemTag.tag).where(models.ItemTag.item_id.in_(wanted))
    ):
        tags[item_id].append(tag)
    return [
        Version(
            Item(
                row.code,
                row.max_ticks,
                row.step_ticks,
                row.key,
                row.marking,
                row.penalty_ticks,
                row.stem,
                tuple(row.options) or None,
                row.html,
                None,
                row.kind,
                row.topic,
                tuple(sorted(tags[row.item_id])) or None,
            ),
            row.id,
            row.item_id,
            row.number,
            row.status,
            row.exam,
        )
        for row in work.session.execute(query)
    ]


def versions(work: Work, *conditions: ColumnElement[bool]) -> list[Version]:
    return _load(work, _query().where(*conditions).order_by(models.Item.id, models.ItemVersion.id))


def current_versions(work: Work, *conditions: ColumnElement[bool]) -> list[Version]:
    return versions(work, models.ItemVersion.is_current.is_(True), *conditions)


def bank_items(work: Work) -> dict[str, Version]:
    """The current version of every item that has an id in the bank, by its folded id."""
    found = current_versions(work, models.Item.local_exam_id.is_(None))
    return {fold(version.code): version for version in found}


def every_item(work: Work) -> dict[str, Version]:
    """The same with exams' numbered questions too, which go by names such as FINALS/Q1."""
    drafts_deleted = models.Item.local_exam_id.is_not(None) & models.Exam.folded.is_(None)
    return {fold(version.name): version for version in current_versions(work, ~drafts_deleted)}


def load_paper(work: Work, exam_id: int) -> Paper:
    place = models.ExamItem
    query = _query().join(place, place.version_id == models.ItemVersion.id)
    found = _load(work, query.where(place.exam_id == exam_id).order_by(place.position))
    return Paper(work.session.get_one(models.Exam, exam_id).code, exam_id, found)


def get_paper(work: Work, exam: str) -> Paper:
    return load_paper(work, get_exam(work, exam).id)


def with_images(work: Work, found: Iterable[Version]) -> list[Version]:
    found = list(found)
    images: dict[int, dict[str, bytes]] = defaultdict(dict)
    ids = [version.id for version in found if version.item.html]
    image = models.ItemImage
    for start in range(0, len(ids), 1000):
        query = select(image.version_id, image.name, image.data)
        for row in work.session.execute(
            query.where(image.version_id.in_(ids[start : start + 1000]))
        ):
            images[row.version_id][row.name] = row.data
    return [replace(v, item=replace(v.item, images=images.get(v.id))) for v in found]


def words(text: str | None, item: Item) -> str:
    """A stem or an option as plain text."""
    from itembank.formats.items.markup import plain_text

    return plain_text(text or "") if item.html else text or ""


def view(version: Version) -> ItemView:
    item = version.item
    return ItemView(
        item=version.name,
        version=version.number,
        status=version.status,
        max_marks=to_marks(version.max_ticks),
        key=item.key,
        marking=item.marking or "all",
        penalty=to_marks(item.penalty_ticks or 0),
        type=item.kind,
        topic=item.topic,
        tags=item.tags or (),
        stem=words(item.stem, item) or None,
        options=tuple(words(option, item) for option in item.options or ()),
    )
