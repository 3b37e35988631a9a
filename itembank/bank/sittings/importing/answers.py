"""Reading what a candidate chose, whether as letters or as the text of the options."""

import re
from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item
from itembank.domain.keys import (
    DONT_KNOW,
    SEVERAL,
    as_letters,
    is_true_false,
    parse_choice,
    parse_truth,
)
from itembank.formats.items.markup import readings, words
from itembank.formats.table import plain_name
from itembank.phrases import phrase
from itembank.wording import fold

_DONT_KNOW = re.compile(r"(i)?(dont|donot)know|dk|idk")


def says_dont_know(text: str) -> bool:
    return len(text) < 30 and bool(_DONT_KNOW.fullmatch(plain_name(text)))


class AnswerReader:
    def __init__(self, item: Item, allowed: int, dont_know: frozenset[str]) -> None:
        """`dont_know` are the answers that the user or the exam says mean that, folded."""
        self.item, self.dont_know = item, dont_know
        self.letters = LETTERS[: len(item.options) or allowed]
        self.options = [fold(words(option, item)) for option in item.options]

    def read(
        self, text: str, *, lettered: bool, numbers: bool, several: frozenset[str]
    ) -> str | None:
        """An option that itself reads "don't know" is no wrong answer, and costs no penalty."""
        key = self.item.key or ""
        if fold(text) in self.dont_know - several - {fold(accepted) for accepted in key.split("|")}:
            return DONT_KNOW
        choice = self._typed(text, numbers, several) if lettered else self._worded(text)
        if choice is None:
            return DONT_KNOW if says_dont_know(text) else None
        worded = dict(zip(LETTERS, self.options, strict=False)).get(choice, "")
        return DONT_KNOW if says_dont_know(worded) and choice not in key else choice

    def _typed(self, text: str, numbers: bool, several: frozenset[str]) -> str | None:
        """Read an answer from a plain table or an answer sheet, where letters come first."""
        if fold(text) in several and "|" not in (key := self.item.key or "") and len(key) == 1:
            return SEVERAL
        if is_true_false(self.item.options):
            if numbers and text in ("0", "1"):
                return None  # 1 could be true, and 0 false or unanswered
            text = parse_truth(text) or text
        choice = parse_choice(as_letters(text) if numbers else text)
        if choice and set(choice) <= set(self.letters):
            return choice
        return self._worded(text)

    def _worded(self, text: str) -> str | None:
        """Read an answer from an export, which joins the chosen options' text in some order."""
        for rest in readings(text):
            chosen = []
            for place in sorted(range(len(self.options)), key=lambda p: -len(self.options[p])):
                option = self.options[place]
                if option and option in rest and self.options.count(option) == 1:
                    rest = rest.replace(option, "\0", 1)
                    chosen.append(LETTERS[place])
            # Options that run together, as 1 and 2 in "12", are some other answer.
            apart = "\0\0" not in rest or "<" in text
            if chosen and apart and not rest.strip("\0,;"):
                return "".join(sorted(chosen))
        return None

    def no_option(self, text: str) -> tuple[str, str]:
        """The cause and the remedy."""
        cause = f"the answer {text} is no option of this item (A to {self.letters[-1]})."
        remedy = phrase(
            "If it stands for a blank, for several bubbles or for don't know, use {blank_token}, "
            "{multiple_token} or {dont_know}."
        )
        if self.options:
            return cause, remedy
        return cause, phrase(
            "{} If the item has more options, give them with {add_items()}.", remedy
        )
