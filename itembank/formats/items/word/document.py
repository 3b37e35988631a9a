"""A Word document as blocks of HTML, as it would print with its tracked changes accepted."""

import base64
import io
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import docx
import mammoth
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from lxml import etree

from itembank.formats.files import refusal
from itembank.formats.items.markup import fragment, markup_of
from itembank.formats.items.word.equations import M, UnknownEquation, to_mathml
from itembank.formats.items.word.numbering import KEEP_SPACES, Numbering, W, value_of
from itembank.options import File

# The styles of our own documents.
QUESTION_TEXT, OPTION_TEXT, PAPER_NOTE = "Question text", "Question option", "Paper note"

_STYLES = f"""
u => u
p[style-name='{QUESTION_TEXT}'] => p.text:fresh
p[style-name='{OPTION_TEXT}'] => p.option:fresh
p[style-name='{PAPER_NOTE}'] => p.note:fresh
p[style-name='Title'] => h1:fresh
p[style-name^='Heading'] => h1:fresh
p[style-name^='heading'] => h1:fresh
p => p:fresh
"""
# While the document is converted, a number between these stands for a piece of HTML of ours.
_OPEN, _CLOSE = "\uf8f0", "\uf8f1"
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/svg+xml")
_LOST = "<object></object>"


@dataclass(frozen=True)
class Block:
    """A paragraph, one line of a paragraph, or a table."""

    element: Any
    style: str  # heading, text, option, note, table, or empty

    @property
    def text(self) -> str:
        return "".join(self.element.itertext())

    @property
    def struck(self) -> str:
        return "".join(self.element.xpath(".//s//text()"))

    def markup(self, skip: int = 0, trim: int = 0) -> str:
        """Without so many characters at its start and at its end."""
        if self.style == "table":
            return etree.tostring(self.element, encoding="unicode", method="html", with_tail=False)
        copy, at, end = deepcopy(self.element), 0, len(self.text) - trim
        for text in copy.xpath(".//text()"):
            kept = text[max(0, skip - at) : max(0, end - at)]
            setattr(text.getparent(), "tail" if text.is_tail else "text", kept)
            at += len(text)
        for empty in copy.xpath(
            ".//*[self::strong or self::em or self::u or self::s][not(*)][normalize-space() = '']"
        ):
            empty.drop_tag()
        return markup_of(copy).strip()


def read_blocks(file: File, notes: list[str]) -> Iterator[Block]:
    try:
        document = docx.Document(io.BytesIO(file.data))
    except (OpcError, KeyError, ValueError, etree.XMLSyntaxError) as error:
        raise refusal(file, "this Word document is damaged.", "Save it again as .docx.") from error
    body = document.element.body
    if any(body.find(f".//{W}{change}") is not None for change in ("ins", "del", "moveTo")):
        notes.append("The document's tracked changes were taken as accepted.")
    if body.find(f".//{W}r/{W}rPr/{W}vanish") is not None:
        notes.append("The document's hidden text was left out.")
    _write_out_numbers(document)
    pieces = _set_aside(body)
    document.save(plain := io.BytesIO())
    converted = mammoth.convert_to_html(
        plain,
        style_map=_STYLES,
        convert_image=mammoth.images.img_element(_picture),
        include_embedded_style_map=False,
    )
    markup = re.sub(
        f"{_OPEN}(\\d+){_CLOSE}", lambda at: "".join(pieces[int(at[1]) :][:1]), converted.value
    )
    for element in fragment(markup):
        if element.tag == "table":
            yield Block(element, "table")
        else:
            style = "heading" if element.tag == "h1" else element.get("class", "")
            yield from (Block(line, style) for line in _lines(element))


def _picture(image: Any) -> dict[str, str]:
    """One that no browser shows, such as a Windows metafile, counts as missing."""
    if image.content_type not in _SHOWN:
        return {"src": f"a picture of the kind {image.content_type}"}
    with image.open() as data:
        return {"src": f"data:{image.content_type};base64,{base64.b64encode(data.read()).decode()}"}


def _run(text: str) -> Any:
    run = etree.Element(W + "r")
    etree.SubElement(run, W + "t", KEEP_SPACES).text = text
    return run


def _write_out_numbers(document: Any) -> None:
    related = (r for r in document.part.rels.values() if r.reltype == RELATIONSHIP_TYPE.NUMBERING)
    lists = next((each.target_part.element for each in related), None)
    numbering, joined = Numbering(lists, document.styles.element), None
    for paragraph in document.element.body.iter(W + "p"):
        # A paragraph whose mark is deleted runs on into the next, and has no number of its own.
        first = paragraph if joined is None else joined
        gone = any(
            value_of(paragraph, f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom")
        )
        joined = first if gone else None
        if not gone and (label := numbering.label(paragraph)):
            first.insert(int(first.find(W + "pPr") is not None), _run(f"{label} "))


def _set_aside(body: Any) -> list[str]:
    """Deal with what the converter would drop or misread without a word."""
    pieces: list[str] = []

    def stand_in(element: Any, piece: str) -> None:
        element.addprevious(_run(f"{_OPEN}{len(pieces)}{_CLOSE}"))
        element.getparent().remove(element)
        pieces.append(piece)

    for tag in ("oMathPara", "oMath"):
        for equation in list(body.iter(M + tag)):
            try:
                stand_in(equation, to_mathml(equation))
            except UnknownEquation:
                stand_in(equation, _LOST)
    for run in list(body.iter(W + "r")):
        drawn = run.find(f".//{W}drawing") is not None and run.find(".//{*}blip") is None
        if value_of(run, "rPr/vanish") in ("", "1", "true"):
            run.getparent().remove(run)
        elif (
            drawn
            or run.find(W + "object") is not None
            or run.find(W + "footnoteReference") is not None
        ):
            stand_in(run, _LOST)
        else:
            _spell_out_symbols(run)
            _raise_or_lower(run)
    return pieces


def _raise_or_lower(run: Any) -> None:
    """Text that is moved off the line by two points or more reads as a superscript or subscript."""
    shift = re.fullmatch(r"(-?)(\d+)", value_of(run, "rPr/position") or "")
    if shift and int(shift[2]) >= 4 and value_of(run, "rPr/vertAlign") in (None, "baseline"):
        etree.strip_elements(run, W + "vertAlign")
        place = "subscript" if shift[1] else "superscript"
        etree.SubElement(run.find(W + "rPr"), W + "vertAlign", {W + "val": place})


def _spell_out_symbols(run: Any) -> None:
    """In the Symbol font an m is a micro sign."""
    fonts = run.find(f"{W}rPr/{W}rFonts")
    if fonts is None or fonts.get(W + "ascii") != "Symbol":
        return
    for text in run.findall(W + "t"):
        for letter in text.text or "":
            if ord(letter) < 0x100 or 0xF000 <= ord(letter) < 0xF100:
                sign = etree.Element(
                    W + "sym", {W + "font": "Symbol", W + "char": f"{ord(letter) % 256:04X}"}
                )
            else:
                sign = _run(letter)[0]
            text.addprevious(sign)
        run.remove(text)


def _lines(paragraph: Any) -> Iterator[Any]:
    """Options are often typed with line breaks in one paragraph."""
    for line in re.split("<br>", markup_of(paragraph)):
        element = fragment(line)
        if "".join(element.itertext()).strip() or element.xpath(".//img | .//object"):
            yield element
