"""Items, and the versions of them that the bank holds."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, repeat
from string import ascii_uppercase as LETTERS

from itembank.domain.keys import DONT_KNOW, earned, options_needed, parse_key
from itembank.domain.marks import MOST_MARKS, TICKS, to_marks
from itembank.domain.names import LONGEST_NAME
from itembank.wording import fold, in_marks, marks

_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans(
    dict.fromkeys("'`\u00b4\u02bc\u2018\u2019", "")
    | {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d"}
)
_TERM = re.compile('["\u201c\u201e]([^"\u201c\u201d]+)["\u201c\u201d]|([^\\s"\u201c\u201d]+)')
_BETWEEN_WORDS = re.compile(r"(?i)<(?:br|/?p|/?div|/?li|/?t[dh])\b[^<>]*>")

AUTHOR = "Author"  # a named field

_USUAL_OPTIONS = 5
_MOST_FOR_A_QUESTION = 5  # marks


def is_case_tag(tag: str) -> bool:
    return fold(tag).startswith("case:")


class Marking(StrEnum):
    ALL = "all"
    PER_OPTION = "per-option"


class ItemStatus(StrEnum):
    ACTIVE = "active"
    DRAFT = "draft"
    HELD = "held"
    RETIRED = "retired"


class ItemKind(StrEnum):
    """What sort of paper an item belongs on."""

    QUESTION = "question"
    ESSAY = "essay"
    STATION = "station"


@dataclass(frozen=True)
class Item:
    """A question: how it is marked, what it says, and where it is filed."""

    code: str
    max_ticks: int = TICKS
    step_ticks: int | None = None
    key: str | None = None
    marking: Marking = Marking.ALL
    penalty_ticks: int = 0
    stem: str | None = None
    options: tuple[str, ...] = ()
    html: bool = False
    images: Mapping[str, bytes] = field(default_factory=dict)  # loaded only when asked for
    kind: str | None = None  # the question type, if it is marked outside the bank
    topic: str | None = None
    tags: tuple[str, ...] = ()
    lead_in: str | None = None  # the question itself, after the stem
    explanation: str | None = None
    # Each option's share of the marks, in ticks of one, where the key alone does not give them.
    weights: tuple[int, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)

    @property
    def question(self) -> str:
        """The stem and the lead-in."""
        if not (self.stem and self.lead_in):
            return self.stem or self.lead_in or ""
        return f"{self.stem}<p>{self.lead_in}</p>" if self.html else f"{self.stem}\n{self.lead_in}"

    def value_of(self, name: str) -> str | None:
        """Return the value of a named field, or else the topic."""
        if fold(name) == "topic":
            return self.topic
        return next(
            (value for field, value in self.fields.items() if fold(field) == fold(name)), None
        )

    def earns(self, answer: str) -> int:
        """The ticks for an answer that was given."""
        if answer == DONT_KNOW:
            return 0
        if self.weights:
            return self._by_weights(answer)
        return earned(
            answer,
            self.key or "",
            maximum=self.max_ticks,
            per_option=self.marking is Marking.PER_OPTION,
            penalty=self.penalty_ticks,
        )

    def _by_weights(self, answer: str) -> int:
        chosen = [
            weight
            for letter, weight in zip(LETTERS, self.weights, strict=False)
            if letter in answer
        ]
        if self.marking is Marking.PER_OPTION:
            return min(max(sum(chosen), 0), TICKS) * self.max_ticks // TICKS
        return (
            chosen[0] * self.max_ticks // TICKS
            if len(chosen) == len(answer) == 1
            else -self.penalty_ticks
        )

    @property
    def key_by_weights(self) -> str:
        """The key that its weights spell out: the best option, or all of those that earn marks."""
        options = list(zip(LETTERS, self.weights, strict=False))
        if self.marking is Marking.PER_OPTION:
            return "".join(letter for letter, weight in options if weight > 0)
        return "|".join(letter for letter, weight in options if weight == max(self.weights))

    @property
    def case(self) -> str | None:
        """The case or station that it is a part of."""
        return next((fold(tag) for tag in self.tags if is_case_tag(tag)), None)

    @property
    def belongs_with(self) -> ItemKind:
        """Its type says, or else its size: what is marked by hand out of many is a station."""
        named = fold(self.kind or "")
        if "station" in named or "osce" in named:
            return ItemKind.STATION
        if self.key or self.options or self.max_ticks <= _MOST_FOR_A_QUESTION * TICKS:
            return ItemKind.QUESTION
        return ItemKind.ESSAY if named else ItemKind.STATION

    @property
    def all_or_nothing(self) -> bool:
        return (
            bool(self.key)
            and self.marking is Marking.ALL
            and not (self.penalty_ticks or self.weights)
        )

    def keyed_as(self, other: "Item") -> "Item":
        return replace(
            self,
            key=other.key,
            marking=other.marking,
            penalty_ticks=other.penalty_ticks,
            weights=other.weights,
        )

    def is_rescored_in(self, new: "Item") -> bool:
        """Filling in what was unknown, such as the key of an item loaded as marks, is no change."""
        if new.max_ticks != self.max_ticks:
            return True
        if self.key and self.keyed_as(new.in_order_of(self)) != self:
            return True
        return bool(self.options) and len(self.options) != len(new.options)

    def moves_options_of(self, old: "Item") -> bool:
        """Whether it has the same options, each with a text of its own, in another order."""
        distinct = all(old.options) and len(set(old.options)) == len(old.options)
        return (
            distinct and self.options != old.options and sorted(self.options) == sorted(old.options)
        )

    def displaced_from(self, old: "Item") -> set[str]:
        """The old letters of the options that stand at another now, whatever else has changed."""
        pairs = zip(LETTERS, old.options, chain(self.options, repeat("")), strict=False)
        elsewhere = {option for option in self.options if option and old.options.count(option) == 1}
        return {letter for letter, was, now in pairs if was != now and was in elsewhere}

    def in_order_of(self, old: "Item") -> "Item":
        """Return it with moved options put back, and its key and weights following them."""
        if not self.moves_options_of(old) or (
            self.key and options_needed(self.key) > len(self.options)
        ):
            return self
        letters = {
            ord(LETTERS[n]): LETTERS[old.options.index(option)]
            for n, option in enumerate(self.options)
        }
        weights = self.weights and tuple(
            self.weights[self.options.index(option)] for option in old.options
        )
        key = self.key and parse_key(self.key.translate(letters))
        return replace(self, options=old.options, key=key, weights=weights)

    def faults(self) -> Iterator[str]:
        """What would keep it from being marked."""
        if not 0 < self.max_ticks <= MOST_MARKS * TICKS:
            yield f"its maximum must be above 0 and at most {MOST_MARKS} marks"
        step = self.step_ticks
        if step is not None and (step <= 0 or self.max_ticks % step):
            yield "its step must be above 0 and divide its maximum"
        if self.penalty_ticks > self.max_ticks > 0:
            yield "its penalty is above its maximum"
        if len(self.code) > LONGEST_NAME:
            yield f"its id is over {LONGEST_NAME} characters long"
        if self.key and self.options and options_needed(self.key) > len(self.options):
            yield f"its key {self.key} names an option that it does not have"
        if self.weights and (len(self.weights) != len(self.options) or not self.key):
            yield "its weights need a key, and one weight for each option"
        elif (
            self.weights
            and self.marking is Marking.ALL
            and min(self.weights) * self.max_ticks // TICKS < -self.penalty_ticks
        ):
            yield "its penalty must cover its lowest weight"
        if self.weights and max(map(abs, self.weights)) > TICKS:
            yield "its weights must be from -1 to 1"
        shares = [len(answer) for answer in (self.key or "A").split("|")]
        if self.marking is Marking.PER_OPTION and any(self.max_ticks % share for share in shares):
            yield "its marks cannot be shared equally among its right options"


def worth_in_words(item: Item) -> str:
    """What a paper says beneath a question."""
    worth = to_marks(item.max_ticks)
    lines = [f"{in_marks(worth)}."]
    if item.key and (len(item.key.split("|")[0]) > 1 or item.marking is Marking.PER_OPTION):
        lines.append("Choose all that apply.")
    if item.penalty_ticks:
        at_most = "up to " if item.weights else ""
        lines.append(f"A wrong answer loses {at_most}{marks(to_marks(item.penalty_ticks))}.")
    return " ".join(lines)


def marking_in_words(item: Item) -> str:
    if not item.key:
        return "by hand"
    if item.weights:
        shares = (
            f"{letter} {to_marks(w):.0%}" for letter, w in zip(LETTERS, item.weights, strict=False)
        )
        return f"by its weights: {', '.join(shares)}"
    rule = "a share for each option" if item.marking is Marking.PER_OPTION else "all or nothing"
    return (
        f"{rule}, less {marks(to_marks(item.penalty_ticks))} if wrong"
        if item.penalty_ticks
        else rule
    )


def likely_options(paper: Iterable[Item]) -> int:
    """How many options to allow an item whose options are not known, going by its paper's keys."""
    return max([_USUAL_OPTIONS, *(options_needed(item.key) for item in paper if item.key)])


def full_name(code: str, local_to: str | None) -> str:
    """A name that is unique in the whole bank, such as FINALS/Q1 for a numbered question."""
    return f"{local_to}/{code}" if local_to else code


@dataclass(frozen=True)
class ItemVersion:
    """One stored version of an item. Its results are never pooled with another version's."""

    item: Item
    id: int
    item_id: int
    number: int
    status: ItemStatus
    local_to: str | None  # the exam that numbers it, if it has no id in the bank
    wording_id: int | None = None  # if its wording is an earlier one, as an exam had it

    @property
    def code(self) -> str:
        return self.item.code

    @property
    def name(self) -> str:
        return full_name(self.code, self.local_to)

    @property
    def max_ticks(self) -> int:
        return self.item.max_ticks


@dataclass(frozen=True)
class ItemKeys:
    """Some items, as a snapshot points to them. Version 0.1.0 named only the first few."""

    ids: tuple[int, ...] = ()
    unnamed: int = 0

    def __bool__(self) -> bool:
        return bool(self.ids)


def _as_searched(text: str) -> str:
    """Return text without its case, accents or apostrophes, and with single spaces."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", letters))
    return " ".join(text.casefold().translate(_PLAIN_LETTERS).split())


def search_terms(text: str) -> list[str]:
    """Return each word, and as one term any phrase in quotation marks."""
    terms = (_as_searched(phrase or word) for phrase, word in _TERM.findall(text))
    return list(filter(None, terms))


def searchable(item: Item) -> str:
    """All that an item says, and where it is filed."""
    text = " ".join([item.stem or "", item.lead_in or "", *item.options, item.explanation or ""])
    if item.html:
        text = html.unescape(re.sub(r"<[^<>]*>", "", _BETWEEN_WORDS.sub(" ", text)))
    filed = [item.code, item.topic or "", *item.tags, *item.fields.values()]
    return _as_searched(" ".join([*filed, text]))
