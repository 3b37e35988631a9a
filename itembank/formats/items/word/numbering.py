"""The numbers and letters that Word puts before paragraphs, which the text itself does not hold."""

import re
from collections import defaultdict
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_ROMAN = ((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))
_LEVELS = 9


def value_of(element: Any, path: str) -> str | None:
    found = (
        None if element is None else element.find("/".join(W + step for step in path.split("/")))
    )
    return None if found is None else found.get(W + "val", "")


def _whole(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 6 else default


def written_as(number: int, form: str | None) -> str:
    text = str(number)
    if form in ("lowerLetter", "upperLetter"):
        text = chr(ord("a") + (number - 1) % 26)
    elif form in ("lowerRoman", "upperRoman") and number < 40:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form and form.startswith("upper") else text


class Numbering:
    """Give it the paragraphs in order."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        lists = [] if numbering is None else list(numbering)
        self._abstract = {
            e.get(W + "abstractNumId"): e for e in lists if e.tag == W + "abstractNum"
        }
        self._lists = {e.get(W + "numId"): e for e in lists if e.tag == W + "num"}
        self._styles = {each.get(W + "styleId"): each for each in styles.iter(W + "style")}
        # Lists that share a definition share their counts, unless one says to start again.
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str | None, int]] = set()

    def _setting(self, paragraph: Any, path: str) -> str | None:
        """Its own, or else its style's."""
        holder, style = paragraph, value_of(paragraph, "pPr/pStyle")
        for _ in range(_LEVELS):
            if (found := value_of(holder, path)) is not None:
                return found
            holder = self._styles.get(style)
            style = value_of(holder, "basedOn")
        return None

    def label(self, paragraph: Any) -> str:
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if (own := self._lists.get(list_id)) is None:
            return ""
        level = min(_whole(self._setting(paragraph, "pPr/numPr/ilvl"), 0), _LEVELS - 1)
        abstract_id = value_of(own, "abstractNumId")
        holders = [self._abstract.get(abstract_id), own]
        levels = {
            _whole(e.get(W + "ilvl"), 0): e
            for h in holders
            if h is not None
            for e in h.iter(W + "lvl")
        }
        counts = self._counts[abstract_id]
        counts[level] = (
            counts[level] + 1
            if level in counts
            else _whole(value_of(levels.get(level), "start"), 1)
        )
        for override in own.iter(W + "lvlOverride"):
            start = value_of(override, "startOverride")
            if (
                start
                and override.get(W + "ilvl") == str(level)
                and (list_id, level) not in self._restarted
            ):
                counts[level] = _whole(start, 1)
                self._restarted.add((list_id, level))
        for deeper in range(level + 1, _LEVELS):
            counts.pop(deeper, None)
        if value_of(levels.get(level), "numFmt") == "bullet":
            return "\u2022"

        def count(found: re.Match[str]) -> str:
            of = int(found[1]) - 1
            return written_as(counts.get(of, 1), value_of(levels.get(of), "numFmt"))

        label = re.sub(r"%(\d)", count, value_of(levels.get(level), "lvlText") or "")
        return f"{label}." if label.isalnum() else label
