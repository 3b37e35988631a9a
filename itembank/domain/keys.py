"""Answer keys: how they are written, and what an answer earns."""

import re
from string import ascii_uppercase as LETTERS

TRUE_FALSE = ("True", "False")
# Stored for an answer sheet on which the reader saw several bubbles but not which.
SEVERAL = "*"
DONT_KNOW = "?"  # it earns nothing, and costs nothing

_TRUTH = {"T": "A", "TRUE": "A", "F": "B", "FALSE": "B"}


def parse_choice(text: str) -> str | None:
    """The options in `B`, `db` or `B, D`, sorted and run together; None for anything else."""
    letters = re.sub(r"[\s,;+&()]", "", text).upper()
    valid = re.fullmatch(r"[A-Z]+", letters) and len(set(letters)) == len(letters)
    return "".join(sorted(letters)) if valid else None


def parse_truth(text: str) -> str | None:
    """True is option A and false is option B."""
    return _TRUTH.get(text.strip().upper())


def is_true_false(options: tuple[str, ...]) -> bool:
    return tuple(option.title() for option in options) == TRUE_FALSE


def parse_key(text: str, *, true_false: bool = False) -> str | None:
    """A key in its stored form, with `|` between accepted answers: `B or DC` is `B|CD`."""
    accepted = [
        (true_false and parse_truth(part)) or parse_choice(part)
        for part in re.split(r"\s+or\s+|[|/]", text, flags=re.I)
    ]
    return "|".join(sorted({a for a in accepted if a})) if all(accepted) else None


def options_needed(key: str) -> int:
    """How many options an item must have for these letters to exist."""
    return max(LETTERS.index(letter) + 1 for letter in key if letter != "|")


def earned(answer: str, key: str, *, maximum: int, per_option: bool, penalty: int) -> int:
    """The ticks for an answer that was given. With several accepted answers the best counts."""
    best = max(_against(answer, right, maximum, per_option) for right in key.split("|"))
    return best or -penalty


def _against(answer: str, right: str, maximum: int, per_option: bool) -> int:
    if not per_option:
        return maximum if answer == right else 0
    hits = len(set(answer) & set(right))
    return max(0, hits - (len(answer) - hits)) * maximum // len(right)


def as_letters(text: str) -> str:
    """Options that are written as numbers, such as `2` or `1, 3`. Other text stays as it is."""
    if re.fullmatch(r"[1-9]([\s,;+]*[1-9])*", text):
        return "".join(LETTERS[int(digit) - 1] for digit in re.findall(r"\d", text))
    return text


def key_in_words(key: str | None) -> str:
    """Return the key in the form that `parse_key` reads back."""
    return (key or "").replace("|", " or ")
