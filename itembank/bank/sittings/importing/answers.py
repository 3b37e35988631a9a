"""Reading what a candidate chose, whether as letters or as the text of the options."""

from string import ascii_uppercase as LETTERS

from itembank.domain.item import Item
from itembank.domain.keys import SEVERAL, as_letters, is_true_false, parse_choice, parse_truth
from itembank.formats.items.markup import readings, words
from itembank.phrases import phrase
from itembank.wording import fold


class AnswerReader:
    def __init__(self, item: Item, allowed: int) -> None:
        self.item = item
        self.letters = LETTERS[: len(item.options) or allowed]
        self.options = [fold(words(option, item)) for option in item.options]

    def typed(self, text: str, *, numbers: bool, several: frozenset[str]) -> str | None:
        """From a plain table or an answer sheet, where letters come first."""
        if fold(text) in several and "|" not in (key := self.item.key or "") and len(key) == 1:
            return SEVERAL
        if is_true_false(self.item.options):
            if numbers and text in ("0", "1"):
                return None  # 1 could be true, and 0 false or unanswered
            text = parse_truth(text) or text
        choice = parse_choice(as_letters(text) if numbers else text)
        if choice and set(choice) <= set(self.letters):
            return choice
        return self.worded(text)

    def worded(self, text: str) -> str | None:
        """From an export, which joins the text of the chosen options in some order."""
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
            "If it stands for a blank or for several bubbles, use {blank_token} or "
            "{multiple_token}."
        )
        if self.options:
            return cause, remedy
        return cause, phrase(
            "{} If the item has more options, give them with {add_items()}.", remedy
        )
