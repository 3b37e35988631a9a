"""Ids for questions that come without one of their own."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from itembank.formats.items.markup import plain_text
from itembank.formats.records import ItemEntry
from itembank.wording import fold, listing


def _digest(entry: ItemEntry) -> str:
    """Of its words, so that it gets the same id from any file, and another question never does."""
    texts = [entry.stem or "", entry.lead_in or "", *sorted(entry.option_texts)]
    words = fold(plain_text(" ".join(texts)) if entry.html else " ".join(texts))
    pictures = b"".join(sorted((entry.images or {}).values()))
    return hashlib.sha256(words.encode() + pictures).hexdigest()[:8].upper()


def with_ids(entries: Sequence[ItemEntry], notes: list[str]) -> list[ItemEntry]:
    """A name that several questions share, or that only counts them, tells none of them apart."""
    times = Counter(fold(entry.code) for entry in entries)
    named = []
    for entry in entries:
        if not entry.code:
            entry = replace(entry, code=f"Q-{_digest(entry)}")
        elif times[fold(entry.code)] > 1:
            entry = replace(entry, code=f"{entry.code[:180]} {_digest(entry)}")
        named.append(entry)
    if made := [new.code for new, old in zip(named, entries, strict=True) if new is not old]:
        notes.append(f"Ids were made from the text of questions that had none: {listing(made, 3)}.")
    return named
