"""A question's parts, as they were typed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from itembank.formats.items.word.lines import Block, Line, lines_in
from itembank.formats.items.word.typed.options import Option


@dataclass
class Question:
    number: int | None
    stem: list[Block]
    options: list[Option] = field(default_factory=list)
    is_loose: bool = False  # whether text could have been taken for an option
    answers: list[Line] = field(default_factory=list)
    lead_in: list[Block] = field(default_factory=list)
    explanation: list[Block] = field(default_factory=list)
    labelled: list[tuple[str, Line]] = field(default_factory=list)
    after: list[Block] = field(default_factory=list)  # all else before the next question
    case: str = ""
    worth: str = ""  # the marks that its section's heading gives each question
    lacks_a_worth: bool = False  # where the document gives that of others
    doubts: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # from each place that gives one

    @property
    def blocks(self) -> Iterator[Block]:
        yield from (*self.stem, *self.lead_in, *self.answers, *self.explanation)
        yield from (line for _, line in self.labelled)
        for option in self.options:
            yield from (option.label, *option.blocks, *option.feedback)

    @property
    def is_only_a_stem(self) -> bool:
        return not (self.options or self.answers or self.explanation)

    @property
    def theme(self) -> str | None:
        """That of its extended matching set."""
        return next((line.text for name, line in self.labelled if name.lower() == "theme"), None)

    @property
    def lost(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for line in lines_in(self.blocks) for name in line.lost))


def is_usual(times: int, out_of: int) -> bool:
    """Return whether something that happens so often is the habit of a document."""
    return times > 0 and 2 * times >= out_of
