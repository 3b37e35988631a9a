"""`link-items`: saying afterwards which bank item each numbered question was."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select, update

from itembank.bank import versioning
from itembank.bank.counts import recount
from itembank.bank.lookup import find_exam, sittings_of
from itembank.bank.marked import load_amendments, load_marked
from itembank.bank.papers import Paper, Version, bank_items, load_paper, versions, with_images
from itembank.errors import Problems
from itembank.formats.blueprint import read_links
from itembank.formats.table import Row
from itembank.marks import parse_decimal, to_marks
from itembank.records import Item
from itembank.results.common import Done
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, fold, listing, marks


def link_items(work: Work, path: Path) -> Done:
    problems = Problems(path.name)
    bank = bank_items(work)
    papers: dict[str, Paper | None] = {}
    links: dict[int, dict[int, Version]] = defaultdict(dict)
    for row in read_links(path):
        if fold(row["exam"]) not in papers:
            exam = find_exam(work, row["exam"])
            papers[fold(row["exam"])] = load_paper(work, exam.id) if exam else None
        paper = papers[fold(row["exam"])]
        item = bank.get(fold(row["item"]))
        if paper is None:
            problems.add(f"the bank has no exam {row['exam']}.", row.place("exam"))
        elif row["item"] and item is None:
            problems.add(
                f"the bank has no item {row['item']}.", row.place("item"), "Add it with add-items."
            )
        elif item and (column := _column(paper, row, problems)) is not None:
            _link(work, paper, column, item, links[paper.exam_id], row, problems)
    problems.raise_any()
    changed = [paper for paper in papers.values() if paper and links[paper.exam_id]]
    if not changed:
        return Done(summary="These questions are already linked.")
    item_ids = {version.item_id for each in links.values() for version in each.values()}
    work.log(
        "link-items", source=path.name, exams=[paper.exam_id for paper in changed], items=item_ids
    )
    for paper in changed:
        _store(work, paper, links[paper.exam_id])
    linked = count(sum(map(len, links.values())), "question")
    return Done(
        summary=f"Linked {linked} of {listing(paper.exam for paper in changed)} to the bank's "
        "items.",
        notes=("Stored standards stay as they were set.",),
    )


def _column(paper: Paper, row: Row, problems: Problems) -> int | None:
    """A position is a number from 1, or the heading that the question had."""
    number = parse_decimal(row["position"])
    codes = [fold(code) for code in paper.codes]
    if number is not None and number % 1 == 0 and 1 <= number <= len(paper):
        return int(number) - 1
    if fold(row["position"]) in codes:
        return codes.index(fold(row["position"]))
    problems.add(
        f"{paper.exam} has positions 1 to {len(paper)}, not {row['position']}.",
        row.place("position"),
    )
    return None


def _link(
    work: Work,
    paper: Paper,
    column: int,
    item: Version,
    links: dict[int, Version],
    row: Row,
    problems: Problems,
) -> None:
    old = links.get(column, paper.versions[column])
    place = f"row {row.line}"
    if old.item_id == item.item_id:
        return
    # The question counts for the latest version that was scored as it was.
    alike = [
        version
        for version in versions(work, models.ItemVersion.item_id == item.item_id)
        if version.max_ticks == old.max_ticks
        and not (
            old.item.key
            and version.item.key
            and versioning.scores_differently(old.item, version.item)
        )
    ]
    if not old.local_to:
        problems.add(f"position {column + 1} of {paper.exam} is already item {old.code}.", place)
    elif item.item_id in [version.item_id for version in (*paper.versions, *links.values())]:
        problems.add(f"item {item.code} would be on {paper.exam} twice.", place)
    elif not alike:
        had = f"{marks(to_marks(old.max_ticks))} marks" + (
            f" and the key {old.item.key}" if old.item.key else ""
        )
        problems.add(f"the question had {had}, as no version of item {item.code} has.", place)
    else:
        links[column] = next((version for version in alike if version.id == item.id), alike[-1])


def _scored_as(version: Version, other: Item) -> Version:
    rule = {name: getattr(other, name) for name in ("key", "marking", "penalty_ticks")}
    return replace(version, item=replace(version.item, **rule))


def _store(work: Work, paper: Paper, links: dict[int, Version]) -> None:
    place = models.ExamItem
    panels = select(models.Panel.id).filter_by(exam_id=paper.exam_id)
    for column, linked in links.items():
        old = paper.versions[column]
        (version,) = with_images(work, versions(work, models.ItemVersion.id == linked.id))
        if old.item.key and not version.item.key:  # a resit must still find its key
            version = _scored_as(version, old.item)
            versioning.store(work, [versioning.Revision("updated", version)])
        links[column] = version
        at = update(place).filter_by(exam_id=paper.exam_id, position=column + 1)
        rated = (
            update(models.Rating)
            .filter_by(version_id=old.id)
            .where(models.Rating.panel_id.in_(panels))
        )
        for statement in (at, rated):
            work.session.execute(statement.values(version_id=version.id))
    for sitting in sittings_of(work, paper.exam_id):
        for amendment in load_amendments(work, sitting.id):
            if amendment.version and amendment.entry and amendment.column in links:
                # A corrected key now belongs to the bank's item, and must mark just as it did.
                target = links[amendment.column or 0]
                if (rekeyed := _scored_as(target, amendment.version.item)) != target:
                    target = versioning.version_like(work, rekeyed)
                corrected = update(models.Correction).filter_by(log_id=amendment.entry.id)
                work.session.execute(corrected.values(version_id=target.id))
        recount(work, load_marked(work, sitting))
