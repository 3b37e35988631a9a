"""The pictures of one item. Its stem and options cite them by a plain file name."""

import base64
import binascii
import hashlib
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

from itembank.formats.items.markup import clean
from itembank.formats.items.meaning import with_drawings_cited, with_meaning_in_tags
from itembank.formats.records import ItemEntry
from itembank.wording import listing

_INLINE = re.compile(r"data:image/(\w+)[^,]*;base64,(.*)", re.S)


def decode(text: str) -> bytes | None:
    try:
        return base64.b64decode(text)
    except (binascii.Error, ValueError):
        return None


class Pictures:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.lost: set[str] = set()
        self.languages_left: set[str] = set()

    def add(self, cited: str, data: bytes) -> str:
        name = re.sub(r"[^\w.-]", "_", posixpath.basename(cited)).lstrip(".")[-100:] or "image"
        if self.files.get(name, data) != data:
            name = f"{hashlib.sha256(data).hexdigest()[:8]}-{name}"
        self.files[name] = data
        return name

    def adopt(self, markup: str, find: Callable[[str], bytes | None]) -> str:
        """Clean the markup, and keep the pictures that it cites. `find` fetches one."""
        if "<" not in markup and "{mlang" not in markup:
            return clean(markup) if "&" in markup or ">" in markup else markup.strip()
        markup = with_drawings_cited(markup, lambda data: self.add("drawing.svg", data))
        markup = with_meaning_in_tags(markup, self.languages_left)
        self.lost.update(
            tag.lower()
            for tag in re.findall(r"(?i)<(svg|video|audio|object|embed|iframe)\b", markup)
        )
        sources: list[str] = []
        # The cleaner swallows errors raised inside its filter, so fetch outside it.
        without_pictures = clean(markup, lambda source: sources.append(source))
        names: dict[str, str] = {}
        for source in sources:
            if inline := _INLINE.fullmatch(source):
                cited = f"image.{inline[1]}"
                data = decode(inline[2])
            else:
                cited = unquote(source.partition("?")[0])
                data = None if "://" in source else find(cited) or self.files.get(cited)
            if data is None:
                self.lost.add(f"picture {source[:80]}")
            else:
                names[source] = self.add(cited, data)
        return clean(markup, names.get) if names else without_pictures

    def given_to(self, entry: ItemEntry, notes: list[str]) -> ItemEntry:
        if self.languages_left:
            others = listing(sorted(self.languages_left))
            notes.append(f"Item {entry.code} is kept in its first language, and not in {others}.")
        return replace(entry, images=self.files or None, lost=(*entry.lost, *sorted(self.lost)))
