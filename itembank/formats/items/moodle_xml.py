"""Moodle XML."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from string import ascii_uppercase as LETTERS
from typing import BinaryIO
from urllib.parse import quote
from xml.etree.ElementTree import Element

from itembank.domain.item import Item, Marking
from itembank.domain.keys import TRUE_FALSE, is_true_false
from itembank.domain.marks import TICKS, parse_decimal, parse_marks, write_marks
from itembank.errors import Problems
from itembank.formats import records
from itembank.formats.items import extras
from itembank.formats.items.doubts import below_passages
from itembank.formats.items.extras import with_something_to_show
from itembank.formats.items.markup import DECLARATION, child, clean, xml_bytes
from itembank.formats.items.meaning import from_markdown, from_typed
from itembank.formats.items.naming import with_ids
from itembank.formats.items.pictures import Pictures, decode
from itembank.formats.items.scoring import all_or_nothing, option_shares, with_rule
from itembank.formats.records import ItemEntry, ItemsFile
from itembank.options import File
from itembank.wording import count

_TITLE = "Title"
_FILES = "@@PLUGINFILE@@/"
# Moodle's own multiple choice gives part marks; all or nothing is this plug-in type.
ALL_OR_NOTHING = "multichoiceset"
_CHOICES = ("multichoice", "truefalse", ALL_OR_NOTHING)
_WHOLE_IN_THE_STEM = (*_CHOICES, "essay", "shortanswer", "numerical")
# The only shares of the marks that Moodle imports, up or down.
_FRACTIONS = {Fraction(p, q) for q in (1, 2, 3, 4, 5, 6, 10) for p in range(q + 1)}
_FRACTIONS |= {Fraction(1, q) for q in (7, 8, 9, 20)}


def read(file: File, root: Element, problems: Problems) -> ItemsFile:
    items, topic, unmarked = list[ItemEntry](), None, 0
    notes: list[str] = []
    passages: dict[int, str] = {}
    for number, question in enumerate(root.findall("question"), 1):
        if question.get("type") == "category":
            topic = topic_of(question.findtext("category/text") or "")
        elif (
            question.get("type") in ("description", "random")
            or parse_marks(question.findtext("defaultgrade") or "") == 0
        ):
            unmarked += 1
            if question.get("type") == "description":
                text = question.findtext("questiontext/text") or ""
                passages[len(items)] = passages.get(len(items), "") + f" {text}"
        else:
            item = _item(question, topic, f"question {number}", problems, notes)
            items.append(extras.restore(item, question.findtext(extras.TAG), problems))
    if unmarked:
        notes.append(
            f"Left out {count(unmarked, 'entry', 'entries')}: descriptions, random slots or "
            "questions worth 0."
        )
    return ItemsFile(file.name, with_ids(below_passages(items, passages), notes), notes)


def topic_of(category: str) -> str | None:
    """The last part of the category's path, in which a literal slash is doubled."""
    name = category.replace("//", "\0").split("/")[-1].replace("\0", "/").strip()
    return None if re.fullmatch(r"|top|\$\w+\$|Default for .*", name) else name


def _item(
    question: Element, topic: str | None, place: str, problems: Problems, notes: list[str]
) -> ItemEntry:
    kind = question.get("type") or "unknown"
    name = (question.findtext("name/text") or "").strip()
    code = (question.findtext("idnumber") or "").strip() or name
    answers = question.findall("answer") if kind in _CHOICES else []
    if kind == "truefalse":
        answers.sort(key=lambda answer: (answer.findtext("text") or "").strip().lower() != "true")
    parts = [question.find("questiontext"), *([] if kind == "truefalse" else answers)]
    feedback = {"": question.find("generalfeedback")}
    feedback |= {
        f"{letter}: ": a.find("feedback") for letter, a in zip(LETTERS, answers, strict=False)
    }
    worded = [
        part for part in (*parts, *feedback.values()) if part is not None and part.findtext("text")
    ]
    is_html = any(part.get("format") != "plain_text" for part in worded)
    pictures = Pictures()
    stem, *options = (_text(part, is_html, pictures) for part in parts)
    said = [
        lead + text for lead, part in feedback.items() if (text := _text(part, is_html, pictures))
    ]
    if kind in ("shortanswer", "numerical"):
        accepted = (
            a.findtext("text") or "" for a in question.findall("answer") if a.get("fraction") != "0"
        )
        said.append((records.as_html if is_html else str)(f"Answers: {'; '.join(accepted)}"))
    if kind not in _WHOLE_IN_THE_STEM:
        pictures.lost.add("inner parts")
    tags = {(tag.text or "").strip() for tag in question.findall("tags/tag/text")} - {""}
    item = ItemEntry(
        code,
        _maximum(question, place, problems),
        stem=stem or None,
        options=TRUE_FALSE if kind == "truefalse" else tuple(options) or None,
        explanation=("<br>" if is_html else "\n").join(said) or None,
        html=is_html,
        topic=topic,
        tags=tuple(sorted(tags)) or None,
        fields=None if name in ("", code) else {_TITLE: name},
        place=place,
        whole_text=True,
    )
    item = pictures.given_to(item, notes)
    shares = [float(parse_decimal(answer.get("fraction", "0")) or 0) / 100 for answer in answers]
    if kind not in _CHOICES:
        return replace(item, kind=kind)
    if kind == ALL_OR_NOTHING:
        return all_or_nothing(item, [share > 0 for share in shares])
    single = (question.findtext("single") or "true").strip().lower() in ("true", "1")
    return with_rule(item, shares, single=single, kind=kind)


def _maximum(question: Element, place: str, problems: Problems) -> int | None:
    grade = question.findtext("defaultgrade")
    if grade is None and question.get("type") == "cloze":
        # A cloze question is worth the sum of its gaps, such as {2:SHORTANSWER:...}.
        gaps = re.findall(r"\{(\d{0,3}):[A-Z_]+:", question.findtext("questiontext/text") or "")
        return TICKS * sum(int(weight or 1) for weight in gaps) or None
    if not grade:
        return None
    if (ticks := parse_marks(grade)) is None:
        problems.add(f"the default grade {grade} is not a number of marks.", place)
    return ticks


def _text(part: Element | None, is_html: bool, pictures: Pictures) -> str:
    if part is None:
        return ""
    text = (part.findtext("text") or "").strip()
    if not is_html:
        return text
    files = {
        f"{_FILES}{file.get('path', '/').lstrip('/')}{file.get('name')}": decode(file.text or "")
        for file in part.findall("file")
    }
    return pictures.adopt(as_html(text, part.get("format", "html")), files.get)


def as_html(text: str, form: str) -> str:
    """Convert text from one of Moodle's formats."""
    readers = {
        "plain_text": records.as_html,
        "markdown": from_markdown,
        "moodle_auto_format": from_typed,
    }
    return readers.get(form, str)(text)


def write(items: Sequence[Item], output: BinaryIO) -> list[str]:
    """Write a question at a time, and return those that Moodle cannot mark as the bank does."""
    output.write(DECLARATION + b"<quiz>")
    topic = None
    differ = []
    for item in items:
        root = Element("quiz")
        if item.topic != topic:
            topic = item.topic
            category = child(child(root, "question", type="category"), "category")
            child(category, "text", f"$course$/top/{(topic or '').replace('/', '//')}".rstrip("/"))
        question = _question(root, with_something_to_show(item))
        read_back = _item(
            question, topic_of((topic or "").replace("/", "//")), "", Problems(""), []
        )
        if lost := extras.lost(item, read_back):
            child(question, extras.TAG, extras.encode(lost))
        if item.key and lost.keys() & extras.SCORING:
            differ.append(item.code)
        output.writelines(map(xml_bytes, root))
    output.write(b"</quiz>")
    return differ


def needing_plug_in(items: Sequence[Item]) -> list[str]:
    return [item.code for item in items if question_type(item) == ALL_OR_NOTHING]


def question_type(item: Item) -> str:
    if not item.key:
        return "essay"
    item = with_something_to_show(item)
    if option_shares(item)[0]:
        # Moodle's true/false has one right answer, and takes nothing off for the other.
        plain = is_true_false(item.options) and item.key in ("A", "B") and item.all_or_nothing
        return "truefalse" if plain else "multichoice"
    return "multichoice" if item.marking is Marking.PER_OPTION else ALL_OR_NOTHING


def _question(root: Element, item: Item) -> Element:
    kind = question_type(item)
    question = child(root, "question", type=kind)
    child(child(question, "name"), "text", item.fields.get(_TITLE, item.code))
    _write_text(child(question, "questiontext"), item.question, item)
    if item.explanation:
        _write_text(child(question, "generalfeedback"), item.explanation, item)
    child(question, "defaultgrade", write_marks(item.max_ticks))
    child(question, "idnumber", item.code)
    if kind != "essay":
        single, shares = option_shares(item)
        child(question, "single", str(single).lower())
        child(question, "shuffleanswers", "false")
        child(question, "answernumbering", "ABCD")
        for option, share in zip(item.options, shares, strict=True):
            percent = 100 * (share > 0) if kind == ALL_OR_NOTHING else float(100 * _nearest(share))
            answer = child(question, "answer", fraction=f"{round(percent, 5):.10g}")
            _write_text(answer, option.lower() if kind == "truefalse" else option, item)
    if item.tags:
        tags = child(question, "tags")
        for tag in item.tags:
            child(child(tags, "tag"), "text", tag)
    return question


@cache
def _nearest(share: Fraction) -> Fraction:
    size = min(sorted(_FRACTIONS), key=lambda allowed: abs(allowed - abs(share)))
    return size if share >= 0 else -size


def _write_text(part: Element, text: str, item: Item) -> None:
    part.set("format", "html" if item.html else "plain_text")
    cited: dict[str, None] = {}

    def cite(name: str) -> str:
        cited[name] = None
        return _FILES + quote(name)

    child(part, "text", clean(text, cite) if item.html else text)
    for name, data in item.images.items():
        if name in cited:
            content = base64.b64encode(data).decode()
            child(part, "file", content, name=name, path="/", encoding="base64")
