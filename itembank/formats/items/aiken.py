"""Aiken: a question, its lettered options, and a line `ANSWER: B`."""

import re
from string import ascii_uppercase as LETTERS

from itembank.domain.keys import parse_key
from itembank.errors import Problems
from itembank.formats.items.naming import with_ids
from itembank.formats.records import ItemEntry, ItemsFile

ANSWER = re.compile(r"^\s*ANSWER\s*:\s*(.*?)\s*$", re.I | re.M)
_OPTION = re.compile(r"([A-Za-z])[.)]\s+(.*)")


def read(source: str, text: str, problems: Problems) -> ItemsFile:
    entries, notes = [], list[str]()
    stem: list[str] = []
    options: list[str] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        option, answer = _OPTION.fullmatch(line), ANSWER.fullmatch(line)
        if answer:
            key = parse_key(answer[1])
            if key is None or len(options) < 2:
                cause = (
                    f"{answer[1] or 'a blank'} is not a key."
                    if options[1:]
                    else "no options come before this answer."
                )
                problems.add(cause, f"line {number}")
            entries.append(
                ItemEntry(
                    "",
                    key=key,
                    stem="\n".join(stem),
                    options=tuple(options),
                    html=False,
                    place=f"line {number}",
                )
            )
            stem, options = [], []
        elif stem and option and option[1].upper() == LETTERS[len(options) % len(LETTERS)]:
            options.append(option[2])
        elif line and options:
            remedy = "Letter the options in order, and end each question with a line ANSWER: B."
            raise problems.refuse(
                "this is neither the next option nor the answer.", f"line {number}", remedy
            )
        elif line:
            stem.append(line)
    if stem:
        problems.add(f'the last question, "{stem[0][:40]}", has no line ANSWER.')
    return ItemsFile(source, with_ids(entries, notes), notes)
