"""The pictures of one item. Its stem and options cite them by a plain file name."""

import base64
import binascii
import hashlib
import posixpath
import re
from collections.abc import Callable
from urllib.parse import unquote

from itembank.formats.items.markup import clean

_INLINE = re.compile(r"data:image/(\w+)[^,]*;base64,(.*)", re.S)


def decode(text: str) -> bytes | None:
    try:
        return base64.b64decode(text)
    except (binascii.Error, ValueError):
        return None


class Pictures:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.missing: list[str] = []
        self.dropped: list[str] = []

    def add(self, cited: str, data: bytes) -> str:
        name = re.sub(r"[^\w.-]", "_", posixpath.basename(cited)).lstrip(".")[-100:] or "image"
        if self.files.get(name, data) != data:
            name = f"{hashlib.sha256(data).hexdigest()[:8]}-{name}"
        self.files[name] = data
        return name

    def adopt(self, markup: str, find: Callable[[str], bytes | None]) -> str:
        """Clean the markup, and keep the pictures that it cites. `find` fetches one."""
        self.dropped += re.findall(r"(?i)<(math|svg|video|audio|object|embed|iframe)\b", markup)
        sources: list[str] = []
        # The cleaner swallows errors raised inside its filter, so fetch outside it.
        clean(markup, lambda source: sources.append(source))
        names: dict[str, str] = {}
        for source in sources:
            if inline := _INLINE.fullmatch(source):
                cited = f"image.{inline[1]}"
                data = decode(inline[2])
            else:
                cited = unquote(source.partition("?")[0])
                data = None if "://" in source else find(cited)
            if data is None:
                self.missing.append(source[:80])
            else:
                names[source] = self.add(cited, data)
        return clean(markup, names.get)

    def notes(self, code: str) -> list[str]:
        notes = [f"Item {code} cites a picture that is not in the file: {s}" for s in self.missing]
        lost = (
            f"Item {code} lost its {', '.join(sorted(set(self.dropped)))} content. Check its text."
        )
        return [*notes, lost] if self.dropped else notes
