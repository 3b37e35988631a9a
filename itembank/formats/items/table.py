"""The plain table of items. Its columns also serve as the labels in a Word document."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat
from string import ascii_uppercase as LETTERS

from itembank.domain.item import AUTHOR, Item, ItemStatus, Marking
from itembank.domain.keys import TRUE_FALSE, is_true_false, key_in_words, options_needed, parse_key
from itembank.domain.marks import TICKS, parse_marks, to_marks, write_marks
from itembank.domain.names import LONGEST_NAME
from itembank.errors import Problems
from itembank.formats.files import inside, opened, refusal
from itembank.formats.items.naming import with_ids
from itembank.formats.items.numbered_keys import with_keys_as_letters
from itembank.formats.items.pictures import Pictures
from itembank.formats.items.sheet_looks import with_emphasis, with_losses
from itembank.formats.items.unmapped import refuse_unmapped_questions
from itembank.formats.records import ItemEntry, ItemsFile, StoredItems, pictures_shown
from itembank.formats.summaries import Noun, read_keyed
from itembank.formats.table import Row, Table, plain_name, whole_number
from itembank.formats.workbooks.cells import CALCULATE_IT, UNCALCULATED
from itembank.options import File, Reading
from itembank.phrases import phrase
from itembank.wording import fold, listing

_COLUMNS = {
    "item": ("item", "itemid", "itemcode", "questionid", "id", "code"),
    "max_marks": ("maxmarks", "maxmark", "maximummarks", "max", "maximum", "marks", "points"),
    "step": ("step",),
    "key": (
        *("key", "answerkey", "correctanswer", "correctoption", "correctletter", "correctchoice"),
        *("correctresponse", "rightanswer", "answer", "correct"),
    ),
    "marking": ("marking",),
    "penalty": ("penalty",),
    "topic": ("topic",),
    "tags": ("tags", "tag"),
    "type": ("type",),
    "format": ("format",),
    "images": ("images",),
    "options": ("options",),
    "stem": ("stem", "vignette", "scenario", "question", "questiontext", "text"),
    **{
        letter: (letter.lower(), f"option{letter.lower()}", f"option{n}")
        for n, letter in enumerate(LETTERS, 1)
    },
    "S": ("s",),  # "option S" would read as "options"
    "lead_in": ("leadin", "leadinquestion", "prompt"),
    "explanation": ("explanation", "rationale", "feedback"),
    "weights": ("weights",),
    "author": ("author", "writer"),
    "status": ("status", "itemstatus", "questionstatus"),
    "case": ("case", "station"),
}
_FIRST_COLUMNS = list(_COLUMNS)[: list(_COLUMNS).index("A")]
WORDED = ("lead_in", "explanation")
LABELS = (
    *WORDED,
    "item",
    "max_marks",
    "step",
    "marking",
    "penalty",
    "weights",
    "topic",
    "tags",
    "type",
    "author",
    "case",
    "status",
)
_FIGURES = ("max_marks", "step", "penalty", "options")
_MARKINGS = {"all": Marking.ALL, "peroption": Marking.PER_OPTION}
_STATUSES = {"": None, "approved": ItemStatus.ACTIVE} | {
    status.value: status for status in ItemStatus
}
_NO_WEIGHTS = "none"
# After the name of an office's own field, where that alone would name a part of every item.
_OWN = " field"
# These say where a question stands in a list, which is no fact about it.
_PLACES = ("position", "no", "number", "row", "order", "questionnumber", "questionno", "version")


def _heading_of(field: str) -> str:
    """Return the heading under which a named field is read back as one."""
    is_taken = field_named(field) not in (None, "author") or plain_name(field) in _PLACES
    return f"{field}{_OWN}" if is_taken else field


def _name_under(heading: str) -> str:
    name = heading.removesuffix(_OWN)
    return name if _heading_of(name) == heading else heading


def field_named(label: str) -> str | None:
    return next((field for field, names in _COLUMNS.items() if plain_name(label) in names), None)


def _columns(table: Table) -> dict[str, int | None]:
    columns = {field: table.find(*names) for field, names in _COLUMNS.items()}
    # Beside a stem, the question is its lead-in.
    if columns["lead_in"] is None and table.find("stem", "vignette", "scenario") is not None:
        columns["lead_in"] = table.find("question", "questiontext")
    vignette, stem = table.find("vignette", "scenario"), table.find("stem")
    if columns["lead_in"] is None and None not in (vignette, stem):
        columns |= {"stem": vignette, "lead_in": stem}
    return columns


def read(source: File, reading: Reading, stored: StoredItems, problems: Problems) -> ItemsFile:
    key_names = *_COLUMNS["item"], *_COLUMNS["stem"]
    table = read_keyed(source, key_names, Noun.ITEM, reading, called="item or stem")
    columns = _columns(table)
    # A field is asked for as NAME=VALUE, so its name can have no such sign.
    named = {
        f"field {heading.replace('=', ':')}": table.need(name)
        for column, (heading, name) in enumerate(zip(table.headings, table.names, strict=True))
        if name and column not in columns.values() and name not in _PLACES
    }
    columns |= named
    worded = [column for field, column in columns.items() if field not in _FIGURES]
    rows = list(table.as_shown(*worded).records(columns))
    rows = [with_emphasis(row, table) for row in rows] if table.details else rows
    if "" in table.headings:
        line = table.lines[table.cells.codes[:, table.headings.index("")] > 0][0]
        problems.add("there is a value in a column with no heading.", f"row {line}")
    rows = with_keys_as_letters(rows)
    # F is false, and not the sixth option, in a file that also has T for true.
    f_is_false = any(row["key"].upper() in ("T", "TRUE", "FALSE") for row in rows)
    if f_is_false:
        _check_f_is_no_option(rows, problems)
    _check_letters_are_no_texts(rows, problems)
    notes = table.notes_beside(columns.values())
    _check_calculated(rows, problems)
    known = stored([row["item"] for row in rows])
    if any(fold(row["item"]) not in known for row in rows):
        refuse_unmapped_questions(table, columns, list(named.values()), reading)
    items = [
        entry_of(
            source,
            row,
            known.get(fold(row["item"]), Item(row["item"])),
            {n.removeprefix("field "): row[n] for n in named},
            problems,
            notes,
            f_is_false,
        )
        for row in rows
    ]
    items = with_losses(items, rows, table, notes)
    items = with_ids(items, notes) if columns["item"] is None else items
    return ItemsFile(table.source, items, notes, [name.removeprefix("field ") for name in named])


def _check_f_is_no_option(rows: Sequence[Row], problems: Problems) -> None:
    lettered = [row for row in rows if not any(row[field] for field in ("options", *LETTERS))]
    if any(re.fullmatch("[G-S]", row["key"].upper()) for row in lettered):
        for row in (row for row in lettered if row["key"].upper() == "F"):
            remedy = "Write FALSE, or give its options."
            problems.add("F could be false, or the sixth option.", row.place("key"), remedy)


def _check_letters_are_no_texts(rows: Sequence[Row], problems: Problems) -> None:
    """Where keys are given by their text, C may be vitamin C."""
    by_text = [
        row
        for row in rows
        if (key := row["key"]) and any(row[letter] == key != letter for letter in LETTERS)
    ]
    if any(len(row["key"]) > 1 for row in by_text):
        for row in (row for row in by_text if row["key"] in set(LETTERS) and row[row["key"]]):
            cause = f"the key {row['key']} could be a letter, or an option's text."
            problems.add(cause, row.place("key"), "Write every key as its option's letter.")


def _check_calculated(rows: Sequence[Row], problems: Problems) -> None:
    for row in rows:
        for field in (field for field, text in row.cells.items() if text == UNCALCULATED):
            problems.add("this formula has no result.", row.place(field), CALCULATE_IT)


def _case(row: Row, problems: Problems) -> str | None:
    """A column of that name may hold a vignette, or a semicolon that would split the tag."""
    if len(row["case"]) > LONGEST_NAME:
        remedy = phrase("Give the case a short name, or leave the column out with {ignore}.")
        problems.add("this is too long to name a case.", row.place("case"), remedy)
    return row["case"].replace(";", ",") or None


def _options(row: Row, old: Item, f_is_false: bool, problems: Problems) -> list[str | None]:
    """Return every option that the item will have, with None for each that stays as it is."""
    options = [row[letter] if letter in row.given else row[letter] or None for letter in LETTERS]
    while options and options[-1] is None:
        options.pop()
    # A document or a form gives every option, but a table may have only some of their columns.
    wanted = len(options) if row.given and options else len(old.options)
    if row["options"]:
        wanted = min(whole_number(row, "options", problems), len(LETTERS))
    options += [None] * (wanted - len(options))
    truths = ("T", "TRUE", "FALSE", *("F" * f_is_false))
    bare = len(options) in (0, 2) and not any([*options, *old.options])
    if (bare and row["key"].upper() in truths) or is_true_false(tuple(o or "" for o in options)):
        return list(old.options if is_true_false(old.options) else TRUE_FALSE)
    return options


def _key(row: Row, options: tuple[str, ...], problems: Problems) -> str | None:
    """Letters, or the right option's own text."""
    text, place = row["key"], row.place("key")
    key = parse_key(text, true_false=is_true_false(options))
    by_text = [LETTERS[n] for n, option in enumerate(options) if fold(option) == fold(text)]
    fits = key and options_needed(key) <= (len(options) or len(LETTERS))
    if len(by_text) == 1 and not (fits or text.isdecimal()):
        return by_text[0]
    is_a_word = len(text) > 2 and text.isalpha() and text.upper() != key and not options
    if key and len(text) > 1 and (is_a_word or by_text not in ([], [key])):
        remedy = "Write the option's letter, or several with commas between."
        problems.add(f"the key {text} could be letters, or an option's text.", place, remedy)
    elif key is None:
        remedy = "Write letters: B, or BD for two right options, or 'B or C' to accept either."
        problems.add(f"{text} is not a key.", place, remedy)
    return key


def entry_of(
    source: File,
    row: Row,
    old: Item,
    named: Mapping[str, str],
    problems: Problems,
    notes: list[str],
    f_is_false: bool = False,
) -> ItemEntry:
    """Return what a row says of an item. `old` is the item as the bank has it, or a blank one."""
    options = _options(row, old, f_is_false, problems)
    staying = zip(options, (*old.options, *[""] * len(options)), strict=False)
    every_option = tuple(was if now is None else now for now, was in staying)
    # A question that is rewritten with fewer options would keep its old last one unnoticed.
    reworded = sum(now != was for now, was in zip(every_option, old.options, strict=False)) > 1
    if reworded and options[-1] is None and every_option[-1]:
        notes.append(
            f"{row['item']} keeps its option {LETTERS[len(options) - 1]}. To take options away, "
            "give their number in a column headed options."
        )
    key = _key(row, every_option, problems) if row["key"] else None
    marking = _MARKINGS.get(plain_name(row["marking"])) if row["marking"] else None
    if row["marking"] and marking is None:
        problems.add(f"{row['marking']} is not all or per-option.", row.place("marking"))
    is_html, pictures = row["format"].lower() == "html", Pictures()
    if row["images"] and not is_html:
        cause = "pictures need the format html, and an <img> to show each."
        problems.add(cause, row.place("images"))
    penalty = _ticks(row, "penalty", problems)
    fields = {_name_under(heading): value for heading, value in named.items()}
    fields[AUTHOR] = row["author"]
    # Where the bank does the marking, a type such as SBA is only a label.
    type_is_a_label = key or old.key or old.value_of("Type")
    if type_is_a_label and row["type"]:
        fields["Type"] = row["type"]
    entry = ItemEntry(
        row["item"],
        max_ticks=_ticks(row, "max_marks", problems),
        step_ticks=_ticks(row, "step", problems),
        key=key,
        marking=marking,
        penalty_ticks=None if penalty is None else abs(penalty),
        weights=_weights(row, problems),
        stem=row["stem"] or None,
        lead_in=row["lead_in"] or None,
        explanation=row["explanation"] or None,
        options=tuple(options) if options or row["options"] else None,
        kind=None if type_is_a_label else row["type"] or None,
        topic=row["topic"] or None,
        tags=_split(row["tags"]) or None,
        fields={name: value for name, value in fields.items() if value} or None,
        place=row.place(),
        case=_case(row, problems),
        status=_status(row, problems),
    )
    if not row["format"] or is_html == old.html:
        entry = _without_texts_of(old, entry, with_pictures=bool(row["images"]))
    if is_html:
        listed = _listed_pictures(source, row["images"])
        files = {**old.images, **listed}
        entry = entry.with_texts(lambda text: pictures.adopt(text, files.get))
        shown = {*pictures.files.values(), *old.images.values()}
        for path in (path for path in _split(row["images"]) if listed[path] not in shown):
            cause = f"no text in this row shows the picture {path}."
            problems.add(cause, row.place("images"), "Give the text with an <img> that shows it.")
    if any([entry.stem, entry.lead_in, entry.explanation, *entry.option_texts]):
        entry = replace(entry, html=is_html)
    return pictures.given_to(entry, notes)


def _without_texts_of(old: Item, entry: ItemEntry, *, with_pictures: bool) -> ItemEntry:
    """A text that comes back just as it was stored says nothing, unless its pictures are new."""

    def if_new(text: str | None, stored: str | None) -> str | None:
        is_the_same = text == stored and not (with_pictures and pictures_shown(text or ""))
        return None if is_the_same else text

    options = entry.options and tuple(map(if_new, entry.options, chain(old.options, repeat(None))))
    return replace(
        entry,
        stem=if_new(entry.stem, old.stem),
        lead_in=if_new(entry.lead_in, old.lead_in),
        explanation=if_new(entry.explanation, old.explanation),
        options=options,
    )


def _status(row: Row, problems: Problems) -> ItemStatus | None:
    if fold(row["status"]) not in _STATUSES:
        remedy = f"Write one of those. To keep your own words, call it Status{_OWN}."
        cause = f"the status {row['status']} is not {listing(ItemStatus, last='or')}."
        problems.add(cause, row.place("status"), remedy)
    return _STATUSES.get(fold(row["status"]))


def _split(text: str) -> tuple[str, ...]:
    """A list, separated by semicolons if it has any, and otherwise by commas."""
    return tuple(sorted({part.strip() for part in text.split(";" if ";" in text else ",")} - {""}))


def _ticks(row: Row, field: str, problems: Problems) -> int | None:
    if not row[field]:
        return None
    if (ticks := parse_marks(row[field])) is None:
        problems.add(f"{row[field]} is not a number of marks.", row.place(field))
    return ticks


def _weights(row: Row, problems: Problems) -> tuple[int, ...] | None:
    if not row["weights"]:
        return None
    if fold(row["weights"]) == _NO_WEIGHTS:
        return ()
    shares = [parse_marks(part) for part in row["weights"].split(";")]
    if None in shares:
        remedy = "Give each option's share of the marks, as in 0.5; 0.5; 0; -1."
        problems.add(f"{row['weights']} is not a list of weights.", row.place("weights"), remedy)
    return tuple(share or 0 for share in shares)


def _listed_pictures(table: File, listed: str) -> dict[str, bytes]:
    """Return the pictures by the path that the table gives, and by the name alone."""
    pictures = {}
    for cited in _split(listed):
        path = inside(table, "", cited)
        pictures[cited] = pictures[posixpath.basename(path)] = _picture(table, path)
    return pictures


def _picture(table: File, path: str) -> bytes:
    if table.folder is None:
        # A browser sends the files that are chosen without their folders.
        for name in (path, posixpath.basename(path)):
            if name in table.beside:
                return table.beside[name]
        raise refusal(table, f"the picture {path} did not come with it.")
    folder = table.folder.resolve()
    if not (resolved := (folder / path).resolve()).is_relative_to(folder):
        raise refusal(table, f"the path {path} leads outside the table's folder.")
    return opened(resolved).data


def tags_text(tags: Sequence[str]) -> str:
    text = "; ".join(tags)
    return f"{text};" if "," in text and ";" not in text else text


def _cells(item: Item) -> dict[str, object]:
    marks = (item.max_ticks, item.step_ticks, item.penalty_ticks)
    maximum, step, penalty = (to_marks(ticks) if ticks else None for ticks in marks)
    return {
        "item": item.code,
        "max_marks": maximum,
        "step": step,
        "key": item.key,
        "marking": item.marking,
        "penalty": penalty,
        "topic": item.topic,
        "tags": tags_text(item.tags),
        "type": item.kind,
    }


def weights_text(item: Item) -> str:
    return "; ".join(map(write_marks, item.weights))


def labelled(item: Item) -> Iterator[tuple[str, object]]:
    """What a document must say of an item, beside its text."""
    cells = _cells(item) | {"weights": weights_text(item)}
    usual: dict[str, object] = {"marking": Marking.ALL}
    if (
        "mark" not in (item.stem or "").lower()
    ):  # or a figure in the stem would be read as its marks
        usual["max_marks"] = to_marks(TICKS)
    labels = {"item": "ID", "max_marks": "Marks", "key": "Answer"}
    if item.key:
        yield "Answer", key_in_words(item.key)
    for field, value in cells.items():
        if value and field != "key" and value != usual.get(field):
            shown = write_marks(round(value * TICKS)) if isinstance(value, float) else value
            yield labels.get(field, field.capitalize()), shown
    yield from ((_heading_of(name), value) for name, value in item.fields.items())


def rows(
    items: Sequence[Item], statuses: Sequence[ItemStatus], folder: str
) -> tuple[list[list[object]], dict[str, bytes]]:
    """The table that `read` reads back, headings first, and the pictures to save beside it."""
    letters = LETTERS[: max((len(item.options) for item in items), default=0)]
    files: dict[str, bytes] = {}
    folder = re.sub("[;,:]", "_", folder)
    spelt: dict[str, str] = {}
    records = []
    for number, (item, status) in enumerate(zip(items, statuses, strict=True), 1):
        by_path = {f"{folder}/{number}/{name}": data for name, data in item.images.items()}
        files |= by_path
        record = _cells(item) | {
            "format": "html" if item.html else None,
            "images": "; ".join(by_path),
        }
        record |= {"options": len(item.options) or None, "stem": item.stem}
        record |= dict(zip(letters, item.options, strict=False))
        record |= {"lead_in": item.lead_in, "explanation": item.explanation}
        record |= {"weights": weights_text(item), "status": str(status)}
        for name, value in item.fields.items():
            record[spelt.setdefault(plain_name(name), _heading_of(name))] = value
        records.append(record)
    headings = [*_FIRST_COLUMNS, *letters, *WORDED, "weights", "status"]
    headings += spelt.values()
    return [list(headings), *([record.get(name) for name in headings] for record in records)], files
