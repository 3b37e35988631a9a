"""The review of items."""

from dataclasses import replace

from itembank.phrases import Phrase
from itembank.reports.document import (
    Block,
    Column,
    Document,
    Heading,
    Table,
    number,
    percent,
    whole,
    words,
)
from itembank.reports.views.base import MOST_ON_SCREEN, describe
from itembank.reports.views.examiners import examiner_blocks, station_blocks
from itembank.reports.views.items import ITEM, POSITION, TOPIC
from itembank.results.review import Copying, ItemReview, ItemUse, Review
from itembank.wording import count

_FIGURES = [
    percent("facility", "Facility", 0),
    percent("earlier_facility", "Earlier", 0),
    number("discrimination", "Item-rest r"),
    number("difficulty", "Difficulty"),
    number("difficulty_se", "SE"),
    number("infit", "Infit"),
    number("outfit", "Outfit"),
]


def chosen(item: ItemReview) -> str:
    """Return such as `A 12%, B* 70%`, with a star on the key. Rare answers are left out."""
    common = [choice for choice in item.options if choice.is_key or choice.share >= 0.05]
    return ", ".join(f"{c.answer}{'*' if c.is_key else ''} {c.share:.0%}" for c in common)


def item_table(result: Review) -> Table:
    rows = [
        vars(item)
        | {"options": chosen(item)}
        | {
            "flags": [
                *([] if item.status is ItemUse.COUNTED else [item.status]),
                *(f.flag for f in item.flags),
            ]
        }
        for item in result.items
    ]
    return Table(
        [
            ITEM,
            POSITION,
            TOPIC,
            *_FIGURES,
            Column("options", "Chosen (* key)"),
            words("flags", "Flags"),
        ],
        rows,
    )


def flag_table(result: Review) -> Table:
    rows = [{"item": item.item, **vars(flag)} for item in result.items for flag in item.flags]
    return Table(
        [ITEM, words("flag", "Flag"), Column("reason", "Why"), Column("next_step", "Next step")],
        rows,
    )


def wording_table(result: Review) -> Table:
    flagged = [item for item in result.items if item.flags and item.question]
    return Table([ITEM, Column("question", "As it was sat")], flagged)


def option_table(result: Review) -> Table:
    rows = [{"item": item.item, **vars(choice)} for item in result.items for choice in item.options]
    figures = [
        whole("candidates", "Candidates"),
        percent("share", "Share"),
        percent("mean_rest_score", "Rest score"),
    ]
    return Table([ITEM, Column("answer", "Answer"), Column("is_key", "Key"), *figures], rows)


def assumption_blocks(result: Review) -> list[Block]:
    return [
        f"{assumption.check[0].upper()}{assumption.check[1:]}. {assumption.finding}"
        for assumption in result.assumptions
    ]


def copying_blocks(copying: Copying | None) -> list[Block]:
    """These are for the screen alone. No report, and no table in a file, may use them."""
    if copying is None:
        return []
    blocks: list[Block] = [Heading("Scripts that are too alike")]
    if copying.pairs:
        columns = [
            Column("candidate", "Candidate"),
            Column("other", "And"),
            whole("both_answered", "Both answered"),
            whole("same", "Same"),
            whole("expected", "Expected"),
            whole("same_wrong", "Same and wrong"),
            number("likeness", "Likeness", 1),
        ]
        how_many = count(len(copying.pairs), "pair")
        blocks += [
            f"{'More than ' if copying.more_pairs else ''}{how_many} of scripts had more answers "
            "in common than expected. That is a reason to look at the seating plan, and does not "
            "show that anyone copied. People who studied together can answer alike, and so can "
            "two who were given the wrong paper, two who guessed one letter when time ran out, or "
            "one script that was scanned twice.",
            Table(columns, copying.pairs),
        ]
    else:
        blocks.append("No two scripts are too alike. A few copied answers would not show.")
    blocks.append(
        f"Compared {count(copying.candidates, 'script')} on {count(copying.items, 'item')}. "
        f"A pair is listed if its likeness is above {copying.threshold:.1f}."
    )
    if copying.left_out:
        blocks.append(f"Left out: {'; '.join(copying.left_out)}.")
    return [*blocks, "This is private. It is not stored, and no report or export has it."]


@describe.register
def _review(result: Review) -> Document:
    table = item_table(result)
    flagged = [item for item in result.items if item.flags]
    blocks: list[Block] = [
        f"{result.label}: {count(result.candidates, 'candidate')}, "
        f"{count(len(result.items), 'item')}, {len(flagged)} flagged."
    ]
    for item in flagged:
        blocks += [
            Heading(f"{item.position}. {item.item}  {chosen(item)}".strip()),
            *([f"  {item.question}"] if item.question else []),
            *(Phrase("  ", f.reason, " ", f.next_step) for f in item.flags),
        ]
    on_screen = [column for column in table.columns if column is not TOPIC]
    rows = sorted(table.rows, key=lambda row: not row["flags"])
    blocks += [
        replace(table, columns=on_screen, rows=rows, most_on_screen=MOST_ON_SCREEN),
        *assumption_blocks(result),
    ]
    if result.stations:
        blocks += [Heading("Stations"), *station_blocks(result)]
    return Document([*blocks, *examiner_blocks(result), *copying_blocks(result.copying)], table)
