"""The HTML of stems and options."""

import html
import re
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement, tostring

from itembank.domain.item import Item
from itembank.errors import BadInput
from itembank.formats.safe_xml import TOO_DEEP, nests_too_deeply
from itembank.wording import fold

_VOID = {"br", "hr", "img", "col", "wbr", "area"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def clean(markup: str, image: Callable[[str], str | None] = lambda source: source) -> str:
    """HTML with nothing that runs. `image` gives each picture's new address, or None to drop it."""
    import nh3

    def attribute(tag: str, name: str, value: str) -> str | None:
        return image(value) if (tag, name) == ("img", "src") else value

    schemes = {"http", "https", "mailto", "data"}
    return nh3.clean(markup, attribute_filter=attribute, url_schemes=schemes, link_rel=None).strip()


def plain_text(markup: str) -> str:
    """The words of a piece of HTML, however broken."""
    import nh3

    spaced = re.sub(r"(?i)<(/?p|br|/?div|/?li)\b", r" \g<0>", markup)
    return " ".join(html.unescape(nh3.clean(spaced, tags=set())).split())


def readings(text: str) -> Iterator[str]:
    """What an export's text may stand for, folded: itself, HTML, or Moodle's plain text.

    Moodle writes italics as _this_, the entries of a list after a star, and pictures as [alt].
    """
    yield fold(text)
    yield fold(plain_text(text))
    unmarked = re.sub(r"(?m)(?<![^\W_])_+|_+(?![^\W_])|(^|\s)\* ", " ", text)
    yield fold(unmarked)
    yield fold(re.sub(r"\[[^\[\]]*\]", "", unmarked))


def words(text: str | None, item: Item) -> str:
    """A stem or an option of an item, as plain text."""
    return plain_text(text or "") if item.html else text or ""


def write_xml(root: Element) -> bytes:
    text = tostring(root, encoding="unicode")
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub(" ", text).encode()


def child(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = text
    return element


def inner_html(element: Element) -> str:
    children = (tostring(each, encoding="unicode", method="html") for each in element)
    return html.escape(element.text or "", quote=False) + "".join(children)


def append_html(parent: Element, markup: str) -> None:
    """Add cleaned HTML to an XML tree, as XHTML."""
    if nests_too_deeply(markup):
        start = plain_text(markup[:20_000])[:40]
        raise BadInput(f'The item with the text "{start}" {TOO_DEEP}', remedy="Simplify its text.")
    builder = _Builder(parent)
    builder.feed(markup)
    builder.close()


class _Builder(HTMLParser):
    def __init__(self, parent: Element) -> None:
        super().__init__()
        self.open = [parent]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = SubElement(self.open[-1], tag, {name: value or "" for name, value in attrs})
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _VOID:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        parent = self.open[-1]
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + data
        else:
            parent.text = (parent.text or "") + data
