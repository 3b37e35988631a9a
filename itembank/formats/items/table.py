"""The plain table of items."""

import posixpath
import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item, Marking
from itembank.domain.keys import TRUE_FALSE, is_true_false, parse_key
from itembank.domain.marks import parse_marks, to_marks
from itembank.domain.names import LONGEST_NAME
from itembank.errors import Problems
from itembank.formats.files import inside, opened, refusal
from itembank.formats.items.pictures import Pictures
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.formats.summaries import Noun, read_keyed
from itembank.formats.table import Row, plain_name, whole_number
from itembank.formats.workbooks.sheet import CALCULATE_IT, UNCALCULATED
from itembank.options import File, Reading
from itembank.phrases import phrase

_COLUMNS = {
    "item": ("item", "itemid", "itemcode", "questionid", "id", "code"),
    "max_marks": ("maxmarks", "maxmark", "maximummarks", "max", "maximum", "marks", "points"),
    "step": ("step",),
    "key": ("key", "answerkey", "correctanswer", "answer"),
    "marking": ("marking",),
    "penalty": ("penalty",),
    "topic": ("topic",),
    "tags": ("tags", "tag"),
    "type": ("type",),
    "format": ("format",),
    "images": ("images",),
    "options": ("options",),
    "stem": ("stem", "question", "questiontext", "text"),
    **{letter: (letter.lower(), f"option{letter.lower()}") for letter in LETTERS},
    "S": ("s",),  # "option S" would read as "options"
}
_FIGURES = ("max_marks", "step", "penalty", "options")
_MARKINGS = {"all": Marking.ALL, "peroption": Marking.PER_OPTION}


def read(source: File, reading: Reading, problems: Problems) -> ItemsFile:
    table = read_keyed(source, _COLUMNS["item"], Noun.ITEM, reading)
    columns = {field: table.find(*names) for field, names in _COLUMNS.items()}
    columns["case"] = table.find("case", "station")
    worded = [column for field, column in columns.items() if field not in _FIGURES]
    rows = list(table.as_shown(*worded).records(columns))
    if "" in table.headings:
        line = table.lines[table.cells.codes[:, table.headings.index("")] > 0][0]
        problems.add("there is a value in a column with no heading.", f"row {line}")
    # F is false, and not the sixth option, in a file that also has T for true.
    f_is_false = any(row["key"].upper() in ("T", "TRUE", "FALSE") for row in rows)
    lettered = [row for row in rows if not any(row[field] for field in ("options", *LETTERS))]
    if f_is_false and any(re.fullmatch("[G-S]", row["key"].upper()) for row in lettered):
        for row in (row for row in lettered if row["key"].upper() == "F"):
            problems.add(
                "F could be false, or the sixth option.",
                row.place("key"),
                "Write FALSE, or give its options.",
            )
    notes = table.notes_beside(columns.values())
    _check_calculated(rows, problems)
    items = [_item(source, row, f_is_false, problems, notes) for row in rows]
    return ItemsFile(table.source, items, notes)


def _check_calculated(rows: Sequence[Row], problems: Problems) -> None:
    for row in rows:
        for field in (field for field in row.cells if row[field] == UNCALCULATED):
            problems.add("this formula has no result.", row.place(field), CALCULATE_IT)


def _case(row: Row, problems: Problems) -> str | None:
    """A column of that name may hold a vignette, or a semicolon that would split the tag."""
    if len(row["case"]) > LONGEST_NAME:
        remedy = phrase("Give the case a short name, or leave the column out with {ignore}.")
        problems.add("this is too long to name a case.", row.place("case"), remedy)
    return row["case"].replace(";", ",") or None


def _item(
    source: File, row: Row, f_is_false: bool, problems: Problems, notes: list[str]
) -> ItemEntry:
    options = [row[letter] for letter in LETTERS]
    while options and not options[-1]:
        options.pop()
    if row["options"]:
        options += [""] * (min(whole_number(row, "options", problems), 26) - len(options))
    truths = ("T", "TRUE", "FALSE", "F") if f_is_false else ()
    if row["key"].upper() in truths and len(options) in (0, 2) and not any(options):
        options = list(TRUE_FALSE)
    options = list(TRUE_FALSE) if is_true_false(tuple(options)) else options
    key = parse_key(row["key"], true_false=is_true_false(tuple(options)))
    if row["key"] and key is None:
        remedy = "Write letters: B, or BD for two right options, or 'B or C' to accept either."
        problems.add(f"{row['key']} is not a key.", row.place("key"), remedy)
    marking = _MARKINGS.get(plain_name(row["marking"]))
    if row["marking"] and marking is None:
        problems.add(f"{row['marking']} is not all or per-option.", row.place("marking"))
    stem = row["stem"]
    html = row["format"].lower() == "html"
    pictures = Pictures()
    if html:
        files = _listed_pictures(source, row["images"])
        stem, *options = (pictures.adopt(text, files.get) for text in (stem, *options))
        notes += pictures.notes(row["item"])
    elif row["images"]:
        problems.add(
            "pictures need the format html, and an <img> to show each.", row.place("images")
        )
    penalty = _ticks(row, "penalty", problems)
    return ItemEntry(
        row["item"],
        _ticks(row, "max_marks", problems),
        _ticks(row, "step", problems),
        key,
        marking,
        None if penalty is None else abs(penalty),
        stem or None,
        tuple(options) or None,
        html if stem or any(options) else None,
        pictures.files or None,
        row["type"] if row["type"] and not key else None,
        row["topic"] or None,
        _split(row["tags"]) or None,
        f"row {row.line}",
        _case(row, problems),
    )


def _split(text: str) -> tuple[str, ...]:
    """A list, separated by semicolons if it has any, and otherwise by commas."""
    return tuple(sorted({part.strip() for part in text.split(";" if ";" in text else ",")} - {""}))


def _ticks(row: Row, field: str, problems: Problems) -> int | None:
    ticks = parse_marks(row[field])
    if row[field] and ticks is None:
        problems.add(f"{row[field]} is not a number of marks.", row.place(field))
    return ticks


def _listed_pictures(table: File, listed: str) -> dict[str, bytes]:
    """By the path that the table gives, and by the name alone."""
    pictures = {}
    for cited in _split(listed):
        path = inside(table, "", cited)
        pictures[cited] = pictures[posixpath.basename(path)] = _picture(table, path)
    return pictures


def _picture(table: File, path: str) -> bytes:
    if table.folder is None:
        if path not in table.beside:
            raise refusal(table, f"the picture {path} did not come with it.")
        return table.beside[path]
    folder = table.folder.resolve()
    if not (found := (folder / path).resolve()).is_relative_to(folder):
        raise refusal(table, f"the path {path} leads outside the table's folder.")
    return opened(found).data


def rows(items: Sequence[Item], folder: str) -> tuple[list[list[object]], dict[str, bytes]]:
    """The table that `read` reads back, headings first, and the pictures to save beside it."""
    widest = max((len(item.options) for item in items), default=0)
    table: list[list[object]] = [[*list(_COLUMNS)[:-26], *LETTERS[:widest]]]
    files: dict[str, bytes] = {}
    folder = re.sub("[;,:]", "_", folder)
    for number, item in enumerate(items, 1):
        own = {f"{folder}/{number}/{name}": data for name, data in item.images.items()}
        files |= own
        options = item.options
        marks = (item.max_ticks, item.step_ticks, item.penalty_ticks)
        maximum, step, penalty = (to_marks(ticks) if ticks else None for ticks in marks)
        tags = "; ".join(item.tags)
        table.append(
            [
                *(item.code, maximum, step, item.key, item.marking, penalty, item.topic),
                f"{tags};" if "," in tags and ";" not in tags else tags,
                *(item.kind, "html" if item.html else None, "; ".join(own), len(options) or None),
                *(item.stem, *options, *[None] * (widest - len(options))),
            ]
        )
    return table, files
