"""The inputs of a form, and the values that they come to."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum, auto
from typing import Any, TypeVar, get_origin

from itembank.domain.marks import parse_decimal
from itembank.errors import BadOption
from itembank.options import File
from itembank.phrases import worded
from itembank.validation import alternatives, choices
from itembank.web.submissions import Sent
from itembank.web.voice import BROWSER, choice_label, label_of
from itembank.wording import fold

T = TypeVar("T")

_ONLY_FOR_A_TERMINAL = re.compile(r" Repeat(able| or use commas| for several)\.")
_PERCENTAGES = (
    *("pass_mark", "target_mean", "guessing", "alpha"),
    *("defer_below", "at_least", "at_most", "marker_tolerance"),
)


class Kind(StrEnum):
    TEXT = auto()
    PASSAGE = auto()
    LINES = auto()  # one value on each
    WHOLE = auto()
    NUMBER = auto()
    PERCENT = auto()  # with or without its sign
    ITEMS = auto()  # an id on each line, which can be looked up
    MARKUP = auto()  # edited as it looks
    CHOICE = auto()  # one of a few, which are all in sight
    TICK = auto()
    ONE = auto()
    SEVERAL = auto()
    FILE = auto()
    FILES = auto()
    TABLE = auto()  # a file, or cells pasted from a spreadsheet


_BY_LINE = (Kind.LINES, Kind.ITEMS)


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind = Kind.TEXT
    help: str = ""
    label: str = ""
    default: Sequence[str] = ()
    choices: Mapping[str, str] = field(default_factory=dict)  # for text, only suggestions
    required: bool = False
    if_blank: str = ""  # what a list calls the choice of none
    only_with: Sequence[str] = ()  # the methods to which it applies

    @property
    def title(self) -> str:
        return self.label or label_of(self.name)

    def starting(self, value: object) -> "Input":
        values = value if isinstance(value, tuple | list) else [value]
        texts = [_as_typed(v) for v in values if v is not None and v is not False]
        if self.kind is Kind.PERCENT and isinstance(value, float):
            texts = [f"{100 * value:.12g}%"]
        if self.kind in (Kind.ONE, Kind.SEVERAL):  # a name may be stored as it was typed
            spelt = {fold(choice): choice for choice in self.choices}
            texts = [
                text if text in self.choices else spelt.get(fold(text), text) for text in texts
            ]
        if self.kind is Kind.TEXT and any("\n" in text or "\r" in text for text in texts):
            return replace(self, kind=Kind.PASSAGE, default=texts)  # or the browser would drop it
        return replace(self, default=["\n".join(texts)] if self.kind in _BY_LINE else texts)


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "on" if value is True else str(value)


@dataclass(frozen=True)
class Sheet:
    """Rows to fill in, beside some columns that are only shown."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    shown_only: int  # the first so many columns
    names_judges: bool  # whether the other columns' headings are to be typed too

    def name_of(self, row: int, column: int) -> str:
        """By what the row is about, since rows may be reordered meanwhile. Row 0 is the top."""
        return f"cell.{column}.{self.rows[row - 1][0] if row else ''}"

    def filled_in(self, sent: Sent) -> list[list[str]]:
        """Headings first."""
        return [
            [sent.texts.get(self.name_of(r, c), [text])[0].strip() for c, text in enumerate(row)]
            for r, row in enumerate([self.headings, *self.rows])
        ]


@dataclass(frozen=True)
class Group:
    inputs: Sequence[Input]
    title: str = ""
    folded: bool = False
    seldom: int = 0  # its last so many inputs, which are folded away within it
    looks: Callable[[str], str] | None = None  # of each text, if these are a question's own

    def is_filled_in(self, sent: Sent, start: int = 0) -> bool:
        names = [field.name for field in self.inputs[start:]]
        return any(name in sent.files or any(sent.texts.get(name, ())) for name in names)


def offered(values: Iterable[object]) -> dict[str, str]:
    return {str(value): str(value) for value in values}


def _input_for(name: str, annotation: Any, help: str) -> Input:
    kinds = alternatives(annotation)
    help = _ONLY_FOR_A_TERMINAL.sub("", worded(help, BROWSER))
    if allowed := choices(annotation):
        return Input(name, Kind.ONE, help, choices={v: choice_label(v) for v in map(str, allowed)})
    if name in _PERCENTAGES:
        return Input(name, Kind.PERCENT, help.replace("0.05", "5%"))
    if get_origin(annotation) is Sequence:
        return Input(name, Kind.LINES, f"{help} One on each line.")
    help = help.removeprefix(f"{label_of(name)}: ")
    help = help[:1].upper() + help[1:]
    by_type = {bytes: Kind.FILE, str: Kind.TEXT, bool: Kind.TICK, int: Kind.WHOLE}
    return Input(name, next((by_type[t] for t in by_type if t in kinds), Kind.NUMBER), help)


def inputs_of(options: Any) -> dict[str, Input]:
    """One for each field of a class of options, so that a form cannot drift from `Bank`."""
    made = (_input_for(field.name, field.type, field.metadata["help"]) for field in fields(options))
    return {field.name: field for field in made}


def taken(inputs: dict[str, Input], names: str) -> list[Input]:
    """Remove these from the inputs, and return them."""
    return [inputs.pop(name) for name in names.split()]


class Mistake(BadOption):
    """In one input, which the form then shows beside it."""

    def __init__(self, asked: Input, fault: str) -> None:
        super().__init__(f"“{asked.title}” {fault}")
        self.input = asked.name


class Values:
    """What was sent, in the types that `Bank` takes. A blank is None."""

    def __init__(self, inputs: Collection[Input], sent: Sent) -> None:
        self._inputs = {field.name: field for field in inputs}
        self.sent = sent

    def typed(self, name: str) -> str:
        """Even if it is blank."""
        return next(iter(self.sent.texts.get(name, ())), "").strip()

    def __getitem__(self, name: str) -> Any:
        asked = self._inputs[name]
        value = self._value(asked)
        if asked.required and not value:
            raise Mistake(asked, "is needed.")
        return value

    def _value(self, asked: Input) -> Any:
        text, files = self.typed(asked.name), self.sent.files.get(asked.name, [])
        texts = self.sent.texts.get(asked.name, [])
        match asked.kind:
            case Kind.TICK:
                return bool(text)
            case Kind.SEVERAL:
                return texts
            case Kind.PERCENT if (parse_decimal(text) or 0) > 1:  # as no proportion is
                return text if "%" in text else f"{text}%"
            case Kind.LINES | Kind.ITEMS:
                lines = (line.strip() for typed in texts for line in typed.splitlines())
                return list(dict.fromkeys(filter(None, lines)))
            case Kind.FILES:
                return files
            case Kind.TABLE if text and files:
                raise BadOption(f"For “{asked.title}”, give a file or paste a table, not both.")
            case Kind.TABLE if text:
                return File("The pasted table", texts[0].encode())
            case Kind.FILE | Kind.TABLE:
                return files[0] if files else None
            case Kind.WHOLE | Kind.NUMBER if text:
                return _number(asked, text)
        return text or None

    def keywords(self, options: Any) -> dict[str, Any]:
        """Return the values that were filled in, among the fields of a class of options."""
        names = (field.name for field in fields(options) if field.name in self._inputs)
        given = {name: self[name] for name in names}
        return {name: v for name, v in given.items() if not (v is None or v is False or v == [])}

    def as_options(self, options: type[T], **more: Any) -> T:
        return options(**self.keywords(options) | more)


def _number(asked: Input, text: str) -> float:
    whole = asked.kind is Kind.WHOLE
    if not re.fullmatch(r"-?\d{1,18}" if whole else r"-?\d{0,18}\.?\d{1,18}", text):
        wanted = "a whole number" if whole else "a number"
        raise Mistake(asked, f"must be {wanted}, not {text}.")
    return int(text) if whole else float(text)
