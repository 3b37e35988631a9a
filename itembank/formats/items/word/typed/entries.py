"""A question as an item. Its labels mean what the columns of a table do."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item
from itembank.errors import Problems
from itembank.formats.items import table
from itembank.formats.items.word.lines import (
    FIGURE,
    Block,
    Grid,
    Line,
    Span,
    Style,
    lines_in,
    markup_of,
    spans_in,
)
from itembank.formats.items.word.typed.answers import ABOUT_A_KEY, names_another_option
from itembank.formats.items.word.typed.emphasis import without_layout
from itembank.formats.items.word.typed.labels import letter_of
from itembank.formats.items.word.typed.options import alphabet_of
from itembank.formats.items.word.typed.questions import Question
from itembank.formats.items.word.typed.vocabulary import OPENING, POINTS, SHUTTING, TRUE
from itembank.formats.records import ItemEntry
from itembank.formats.table import Row
from itembank.options import File
from itembank.wording import listing

_SHARE = re.compile(r"%(-?\d+(?:[.,]\d+)?)%")  # as in GIFT
_MARKS_IN_A_STEM = re.compile(
    r"(?:[(\[]|\b(?:max(?:imum)?|total)\W+(?:of )?)(\d+(?:[.,]\d+)?) marks?[)\]]", re.I
)
# Elsewhere in a stem, points could be a patient's score.
_POINTS = re.compile(
    rf"(?:^|(?<=[?.:)\u3002\uff09\uff1f]))\s*{OPENING}(\d+(?:[.,]\d+)?) ?{POINTS}{SHUTTING}", re.I
)
_ANY_MARKS = re.compile(r"[\d\u00bc-\u00be]\s*marks?[)\]]", re.I)
_ENDS_WITH_MARKS = re.compile(r"\d\s*marks?[)\]]\W*$", re.I)
_ASKS = re.compile(r"[?\uff1f]|\d\s*marks?[)\]]", re.I)
_A_TRUTH = re.compile(rf"(?:<\w+>)*{TRUE}\W*(?:</\w+>)*", re.I)
_PERHAPS_MARKS = re.compile(r"(?<=[.?:])\s*\[[2-9]\]\s*$")


def entry_of(
    file: File, question: Question, place: str, usual_options: int, notes: list[str]
) -> ItemEntry:
    doubts = [*question.doubts, *_doubts_on_its_look(question, usual_options)]
    texts = _texts(question)
    cells, named = _labelled(question, doubts)
    cells = _marking(question) | cells
    if not (cells.get("item") or texts["stem"] or question.lead_in or question.options):
        doubts.append("it has no text")

    def read(cells: dict[str, str]) -> tuple[ItemEntry, list[str]]:
        row, problems = Row(0, texts | cells, {}, place), Problems(file.name)
        entry = table.entry_of(file, row, Item(row["item"]), named, problems, notes)
        causes = [problem.cause.removesuffix(".") for problem in problems.found]
        return entry, causes or ([] if row["item"] else list(entry.over(Item("")).faults()))

    entry, faults = read(cells)
    if faults:  # its labels are kept where a reviewer will see them
        named |= {f"{name} as typed": text for name, text in cells.items() if name != "item"}
        entry, _ = read({name: text for name, text in cells.items() if name == "item"})
    return replace(
        entry,
        lost=(*entry.lost, *question.lost),
        doubts=tuple(dict.fromkeys([*doubts, *faults])),
        whole_text=entry.lead_in is None,
    )


def _marking(question: Question) -> dict[str, str]:
    if not question.keys:
        return {"type": "short answer"} if question.answers and not question.options else {}
    key = question.keys[0]
    # With commas, its letters cannot be taken for an option's text.
    cells = {"key": " or ".join(map(", ".join, key.split("|"))) if question.options else key}
    shares = [_SHARE.search(option.label.text) for option in question.options]
    if any(share and share[1] not in ("0", "100") for share in shares):
        weights = [_figure(share[1]) / 100 if share else Decimal(0) for share in shares]
        cells["weights"] = "; ".join(map(str, weights))
        cells["marking"] = "per-option" if max(weights) < 1 else "all"
    return cells


def _figure(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _doubts_on_its_look(question: Question, usual_options: int) -> list[str]:
    doubts = []
    names = [option.name for option in question.options]
    options = [block for option in question.options for block in option.blocks]
    if names and names[0].isalpha() and names[1:2] != ["II"] and not alphabet_of(names):
        doubts.append(f"its options are lettered {listing(names)}")
    has_a_spare = not any(names) and len(names) == usual_options + 1  # which may end its stem
    is_true_or_false = len(names) == 2 and bool(_A_TRUTH.fullmatch(markup_of(options[:1])))
    if (question.is_loose or has_a_spare) and len(names) != usual_options and not is_true_or_false:
        doubts.append(f"it seems to have {len(names)} options, where most have {usual_options}")
    if any(line.style is Style.FLOATING for line in lines_in(options)):
        doubts.append("a picture floats among its options")
    pictures = [
        all(line.text.strip() == FIGURE for line in lines_in(o.blocks)) for o in question.options
    ]
    if not any(names) and any(pictures) and not all(pictures):
        doubts.append("a picture was taken for an option, and may belong to its stem")
    shown = spans_in([*question.stem, *question.lead_in, *options])
    if any(span.look.struck for span in shown):
        doubts.append("some of its text is struck out")
    if not question.options and (line := _after_its_marks(question.stem)):
        doubts.append(f'"{line.opening}" follows its marks, and may be its answer')
    elif not (question.options or question.answers) and (line := _below_what_it_asks(question)):
        doubts.append(f'"{line.opening}" follows its question, and may be its answer or an option')
    if not (question.options or question.answers):
        if any(span.look.highlight for span in spans_in(question.stem)):
            doubts.append("some of it is highlighted, which may show its answer")
        if any(map(_is_a_list_in_a_table, question.stem)):
            doubts.append("its table may hold its options")
    for number, option in enumerate(question.options, 2):
        text = " ".join(line.text for line in lines_in(option.blocks))
        if option.name == str(number - 1) and re.search(rf"\s{number}[.)]\s+[^\W\d]", text):
            doubts.append(f"its option {option.name} holds another option's number")
    if len({span.look.colour for span in spans_in(question.stem)} - {""}) > 2:
        doubts.append("its stem has several colours, which are not kept apart")
    return doubts


def _after_its_marks(stem: Sequence[Block]) -> Line | None:
    """Return any text below the last line that ends with some marks, unless it asks something."""
    lines = [line for line in lines_in(stem) if re.search(r"[^\W_]", line.text)]
    ends = [at for at, line in enumerate(lines) if _ENDS_WITH_MARKS.search(line.text)]
    below = lines[ends[-1] + 1 :] if ends else []
    is_a_heading = bool(ends) and not re.search(r"[.?]\s*[(\[]", lines[ends[-1]].text)
    return (
        None if is_a_heading or any("?" in line.text for line in below) else next(iter(below), None)
    )


def _below_what_it_asks(question: Question) -> Line | None:
    """Return a line of its stem that asks nothing, and stands below the question or is lettered."""
    lines = [b for b in question.stem if isinstance(b, Line) and re.search(r"[^\W_]", b.text)]
    asking = [at for at, line in enumerate(lines) if _ASKS.search(line.text)]
    below = lines[asking[-1] + 1 :] if asking else []
    letters = [(line, letter) for line in lines[1:] if (letter := letter_of(line))]
    # Lettered parts come in several, each with its stop. A lone loose A is only the article.
    if [letter.is_sure for _, letter in letters] in ([True], [False, False]):
        below += [line for line, _ in letters if not _ASKS.search(line.text)]
    return None if question.explanation else next(iter(below), None)


def _is_a_list_in_a_table(block: Block) -> bool:
    rows = block.rows if isinstance(block, Grid) else []
    filled = [sum(bool(cell.text) for cell in row) for row in rows]
    return sum(filled) > 1 and max(filled) == 1


def _passage(blocks: Sequence[Block]) -> str:
    """A paragraph that is all bold is only laid out so."""
    plain = [part for block in blocks for part in without_layout([block])]
    return markup_of(plain)


def _texts(question: Question) -> dict[str, str]:
    feedback = [
        Line(
            [
                Span(f"{letter}. "),
                *(s for line in lines_in(option.feedback) for s in (*line.spans, Span(" "))),
            ]
        )
        for letter, option in zip(LETTERS, question.options, strict=False)
        if option.feedback
    ]
    texts = {
        "stem": _passage(question.stem),
        "lead_in": _passage(question.lead_in),
        "explanation": _passage([*feedback, *question.explanation]),
        **{
            n: markup_of(option.blocks)
            for n, option in zip(LETTERS, question.options, strict=False)
        },
    }
    texts = {name: text for name, text in texts.items() if text or name not in table.WORDED}
    if any("<" in text.replace("<br>", "") for text in texts.values()):
        return texts | {"format": "html"}
    return {name: html.unescape(text.replace("<br>", "\n")) for name, text in texts.items()}


def _worth(stem: str, doubts: list[str]) -> Decimal | None:
    """The parts of a question may each give their marks, with or without a total."""
    stated = list(_MARKS_IN_A_STEM.finditer(stem))
    if len(_ANY_MARKS.findall(stem)) > len(stated):
        doubts.append("its marks are not a plain number")
    totals = [_figure(match[1]) for match in stated if match[0][0].isalpha()]
    parts = [_figure(match[1]) for match in stated if not match[0][0].isalpha()]
    parts = parts or list(map(_figure, _POINTS.findall(stem)))
    if not totals and parts[2:] and 2 * max(parts[0], parts[-1]) == sum(parts):
        doubts.append("one of its figures may be the total of the others' marks")
    if totals and (totals[1:] or (parts and sum(parts) != totals[0])):
        doubts.append("the marks of its parts do not come to its total")
    return totals[0] if totals else sum(parts) or None


def _labelled(question: Question, doubts: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the parts of an item that its labels give, and its named fields."""
    cells: dict[str, str] = {"case": question.case} if question.case else {}
    named: dict[str, str] = {}
    for label, line in question.labelled:
        field, text = table.field_named(label), " ".join(line.unstruck.split())
        if field not in table.LABELS or field is None:
            named[label] = f"{named[label]} {text}" if label in named else text
            if ABOUT_A_KEY.search(f"{label} {text}") and names_another_option(line, question):
                doubts.append(f"its line {label} may change its key")
        elif cells.setdefault(field, text) != text:
            doubts.append(f"it has two lines {label}")
    stem = " ".join(line.text for line in lines_in(question.stem))
    totals = (
        f"({label}: {line.text}" for label, line in question.labelled if "total" in label.lower()
    )
    if "max_marks" not in cells and (worth := _worth(" ".join([stem, *totals]), doubts)):
        cells["max_marks"] = str(worth)
    if question.worth:
        cells.setdefault("max_marks", question.worth)
    if "max_marks" not in cells and question.lacks_a_worth:
        doubts.append("the document says what other questions are worth, but not this one")
    if "max_marks" not in cells and (figure := _PERHAPS_MARKS.search(stem)):
        doubts.append(f"{figure[0].strip()} may be its marks")
    return cells, named
