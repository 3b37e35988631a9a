"""Pages that show a result, in the blocks that the reports and the terminal use too."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flask import render_template, request
from flask.typing import ResponseReturnValue

from itembank.reports.board import Tile
from itembank.reports.document import Block, Figure, Table
from itembank.web.downloads import send_table
from itembank.web.visit import here, site

_MOST_ROWS = 5000


@dataclass(frozen=True)
class Link:
    label: str
    address: str
    changes: bool = False  # whether it leads to a change, and so is hidden when reading only
    main: bool = False


def change(label: str, address: str, *, main: bool = False) -> Link:
    return Link(label, address, changes=True, main=main)


def allowed(links: Iterable[Link]) -> list[Link]:
    return [each for each in links if not (each.changes and site().read_only)]


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subtitle: str = ""
    tabs: Sequence[Link] = ()
    actions: Sequence[Link] = ()
    tiles: Sequence[Tile] = ()
    blocks: Sequence[Block | Figure] = ()
    notes: Sequence[str] = ()
    links: Mapping[str, Callable[[str], str]] = field(default_factory=dict)  # by column
    table: Table | None = None  # to download


def show(page: Page, template: str = "page.html", **more: Any) -> ResponseReturnValue:
    if "download" in request.args:
        return send_table(page.title, page.table)
    if page.table and page.table.rows:
        download = Link("Download the table", here(download="xlsx"))
        page = replace(page, actions=[*page.actions, download])
    return render_template(
        template, page=replace(page, blocks=list(cut_short(page.blocks))), **more
    )


def cut_short(blocks: Iterable[Block | Figure], most: int = _MOST_ROWS) -> Iterator[Block | Figure]:
    for block in blocks:
        if isinstance(block, Table) and len(block.rows) > most:
            yield replace(block, rows=block.rows[:most])
            yield (
                f"These are the first {most:,} of {len(block.rows):,} rows. "
                "The download has them all."
            )
        else:
            yield block


def drawn(drawings: Iterable[Callable[[], Figure]]) -> list[Figure]:
    from itembank.reports.drawing import styled

    with styled():
        return [draw() for draw in drawings]
