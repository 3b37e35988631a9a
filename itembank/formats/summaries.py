"""The one rule for rows that may be no record: they are left out only on proof, or when asked.

A row called Total may be a station, and Max may be a judge. What is neither proved to be a summary
nor plainly a record stops the import.
"""

import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, StrEnum, auto
from functools import cached_property, partial
from typing import Any

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.cells import Cells
from itembank.domain.marks import decimals, parse_decimal
from itembank.domain.names import is_missing
from itembank.errors import Problems
from itembank.formats.table import Table, plain_name, read_table
from itembank.options import File, Reading
from itembank.phrases import Field, Phrase, phrase
from itembank.wording import fold

Statistic = Callable[..., Any]


def _blanks_as_zero(figures: Floats, axis: int) -> Floats:
    return np.nan_to_num(figures).mean(axis=axis)


def _filled(figures: Floats, axis: int) -> Floats:
    return (~np.isnan(figures)).sum(axis=axis)


def _range(figures: Floats, axis: int) -> Floats:
    return np.nanmax(figures, axis=axis) - np.nanmin(figures, axis=axis)


def _percent(figures: Floats, axis: int) -> Floats:
    return 100 * np.nanmean(figures, axis=axis)


_SUMS_AND_MEANS: tuple[Statistic, ...] = (np.nansum, np.nanmean, _blanks_as_zero)
_HIGHEST = r"max(imum)?|highest"
# What each label could stand for. Those with no statistic cannot be worked out from the table.
_LABELS: dict[str, Sequence[Statistic]] = {
    r"(sub)?totals?|sum|summe|gesamt|totaal|(number|no\.?) ?(correct|right)": [np.nansum],
    r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|promedio|media|gemiddelde": [
        np.nanmean,
        _blanks_as_zero,
    ],
    r"facility|difficulty|p.?value|(%|percent(age)?) ?(correct|right)?": [np.nanmean, _percent],
    r"median": [np.nanmedian],
    r"s\.?d|st(d|andard)?\.? ?dev(iation)?": [np.nanstd, partial(np.nanstd, ddof=1)],
    r"variance": [np.nanvar, partial(np.nanvar, ddof=1)],
    r"count|n": [_filled],
    _HIGHEST: [np.nanmax],
    r"min(imum)?|lowest": [np.nanmin],
    r"range|spread": [_range],
    r"mode|discrimination|pass mark": [],
}
_QUALIFIED = (
    r"((overall|group|class|cohort|item|station|grand|column) ?)?({})"
    r"( (marks?|scores?|ratings?|\(.*\)))?[:.]?"
)
_PATTERNS = {_QUALIFIED.format(label): how for label, how in _LABELS.items()}
_ANY_LABEL = re.compile(_QUALIFIED.format("|".join(_LABELS)), re.I)
# A longer label with one of these words, such as Section A total, or Panel median.
_LOOSE_LABEL = re.compile(
    r"\b((sub)?totals?|means?|averages?|avg|median|marks|cut.?(score|off)|borderline|consensus"
    r"|agreed|overall)\b",
    re.I,
)
_ALSO_NAMES = ("max", "min", "sd", "n")
_FEWEST_RECORDS = 2
_ENOUGH_DISTINCT_FIGURES = 4
_ENOUGH_FOREIGN_FIGURES = 2


class Noun(StrEnum):
    """What the rows or the columns of a table stand for."""

    ITEM = "an item"
    TOPIC = "a topic"
    EXAM = "an exam"
    CANDIDATE = "a candidate"
    JUDGE = "a judge"


class Verdict(Enum):
    RECORD = auto()
    SUMMARY = auto()
    UNSURE = auto()


def is_summary(label: str) -> bool:
    return len(label) < 60 and bool(_ANY_LABEL.fullmatch(label))


def may_be_summary(label: str) -> bool:
    return is_summary(label) or bool(_LOOSE_LABEL.search(label[:200]))


def settle_it(name: str, noun: Noun) -> Phrase:
    """The two ways in which the user can give their word."""
    keep, ignore = Field("keep", name), Field("ignore", name)
    return phrase("If it is {}, add {}. If not, leave it out with {}.", noun, keep, ignore)


def figure(text: str) -> Decimal | None:
    """The number in a cell, with or without a percent sign."""
    return parse_decimal(text.removesuffix("%"))


@dataclass(frozen=True)
class Records:
    """The rows that are beyond doubt, against which the others are read."""

    cells: Cells  # without the column of ids
    ids: Sequence[str]
    noun: Noun

    @cached_property
    def _numbers(self) -> tuple[Floats, Floats]:
        """Return each text's number, and its decimals."""
        read = [figure(text) for text in self.cells.texts]
        places = [0 if number is None else decimals(number) for number in read]
        return np.array(read, float), np.array(places, float)

    @cached_property
    def _figures(self) -> Floats:
        return self._numbers[0][self.cells.codes]

    @cached_property
    def _always_worded(self) -> Flags:
        return np.asarray(((self.cells.codes > 0) & np.isnan(self._figures)).all(axis=0))

    @cached_property
    def _all_numbered(self) -> bool:
        return all(re.search(r"\d", code) for code in self.ids)

    def judge(self, name: str, label: str, codes: Ints, *, in_the_foot: bool) -> Verdict:
        """`name` is the row's id, and `label` that or else its first words."""
        figures, places = (number[codes] for number in self._numbers)
        given = ~np.isnan(figures)
        if name and not is_summary(name):
            people = self.noun in (Noun.CANDIDATE, Noun.JUDGE)
            return Verdict.UNSURE if people else Verdict.RECORD
        also_a_name = plain_name(name) in _ALSO_NAMES
        nobody = bool(name) and self.noun in (Noun.CANDIDATE, Noun.JUDGE) and not also_a_name
        if len(self.ids) < _FEWEST_RECORDS or not given.any():
            bare = name and not codes.any() and self.cells.codes.any()
            return Verdict.UNSURE if nobody or bare else Verdict.RECORD
        if not name and ((codes > 0) & ~given).sum() > bool(label):
            return Verdict.RECORD
        figures, places, columns = figures[given], places[given], self._figures[:, given]
        with warnings.catch_warnings(action="ignore"):  # of columns that hold no number
            agrees = self._agrees(label, figures, places, columns)
            highest = np.nanmax(columns, axis=0)
        finest = self._numbers[1][self.cells.codes[:, given]].max(axis=0)
        foreign = (places > finest) | (figures > 2 * np.maximum(highest, 0.5))
        lacks_words = self._always_worded.any() and not codes[self._always_worded].any()
        if not name:
            novel = not (columns == figures).any(axis=0).all()
            return Verdict.SUMMARY if agrees and (novel or in_the_foot) else Verdict.RECORD
        unlike = foreign.sum() + lacks_words >= _ENOUGH_FOREIGN_FIGURES
        varied = len(set(figures)) >= _ENOUGH_DISTINCT_FIGURES and not also_a_name
        never_so_called = self.noun in (Noun.JUDGE, Noun.TOPIC) and not also_a_name
        if agrees and (in_the_foot or unlike or varied or never_so_called):
            return Verdict.SUMMARY
        # A row called Max may give the marks that were available.
        is_a_ceiling = re.match(_HIGHEST, label, re.I) and not (figures < highest).any()
        odd_one_out = self._all_numbered or lacks_words or 2 * foreign.sum() > len(figures)
        doubt = agrees or is_a_ceiling or odd_one_out or in_the_foot or nobody
        return Verdict.UNSURE if doubt else Verdict.RECORD

    def _agrees(self, label: str, figures: Floats, places: Floats, columns: Floats) -> bool:
        """Whether the figures are what the label says, to the digits that they show."""
        named = (
            how for pattern, how in _PATTERNS.items() if re.fullmatch(pattern, label[:60], re.I)
        )
        statistics = next(named, _SUMS_AND_MEANS)
        slack = 0.5 / 10 ** min(places.max(), 6) + 1e-9
        return any((np.abs(how(columns, axis=0) - figures) <= slack).all() for how in statistics)


def read_keyed(
    file: File,
    key_names: Sequence[str],
    noun: Noun,
    reading: Reading,
    known: Collection[str] = (),
    *,
    called: str | None = None,
) -> Table:
    """A plain table whose rows are named in one column, with only its records."""
    table = read_table(file, lambda text: plain_name(text) in key_names, reading)
    table = table.without(reading.ignore)
    return only_records(table, table.need(*key_names, called=called), noun, reading, known)


def without_ignored_rows(table: Table, key: int | None, reading: Reading) -> Table:
    """Leave out the rows that the user names by their id, or as `row 12`."""
    if not (unwanted := reading.ignored):
        return table
    lines = [int(match[1]) for name in unwanted if (match := re.fullmatch(r"row(\d{1,9})", name))]
    named = np.isin(table.lines, lines)
    if key is not None:
        ids = table.cells.columns([key]).mapped(fold)
        for heading in table.ignored:
            if fold(heading) in unwanted and fold(heading) in ids.texts:
                line = table.lines[ids.equal(fold(heading))[:, 0]][0]
                ways = (Field("ignore", target) for target in (f"row {line}", f"column {heading}"))
                remedy = phrase("Say which, with {} or {}.", *ways)
                raise table.refuse(f"{heading} is both a row and a column.", remedy)
        named |= ids.equal(*unwanted)[:, 0]
    return table.leaving_out(named, "as you asked")


def only_records(
    table: Table,
    key: int,
    noun: Noun,
    reading: Reading,
    known: Collection[str] = (),
    needs: int | None = None,
) -> Table:
    """Leave out the rows that are ignored, or are proved to be summaries.

    `known` ids are records, and no record has a blank in the column that it `needs`.
    """
    table = without_ignored_rows(table.as_shown(key), key, reading)
    settled = {*map(fold, known), *map(fold, reading.keep)}
    names = table.cells.columns([key]).mapped(lambda name: "" if is_missing(name) else name)
    body = table.cells.columns([c for c in range(len(table.headings)) if c != key])
    open_to_doubt = np.array([fold(name) not in settled for name in names.texts])
    labelled = np.array([not name or may_be_summary(name) for name in names.texts]) & open_to_doubt
    suspect = labelled[names.codes[:, 0]]
    remark = _remarks(names, body) & open_to_doubt[names.codes[:, 0]] & ~suspect
    if not (suspect | remark).any():
        return table
    beyond_doubt = ~(suspect | remark)
    records = Records(body.rows(beyond_doubt), names.rows(beyond_doubt).column(0), noun)
    problems = Problems(table.source)
    summary = np.zeros(len(table), bool)
    for row in np.flatnonzero(suspect | remark)[: Problems.MOST_KEPT].tolist():
        name = names.row(row)[0]
        in_the_foot = bool(row and summary[row - 1] and not beyond_doubt[row:].any())
        if remark[row]:
            verdict = Verdict.SUMMARY if in_the_foot else Verdict.UNSURE
        elif name and needs is not None and not table.cells.codes[row, needs]:
            verdict = Verdict.SUMMARY
        else:
            label = name or next((t for t in body.row(row) if t and figure(t) is None), "")
            verdict = records.judge(name, label, body.codes[row], in_the_foot=in_the_foot)
            if verdict is Verdict.RECORD and name and _is_a_subtotal(body, beyond_doubt, row):
                verdict = Verdict.UNSURE
        summary[row] = verdict is Verdict.SUMMARY
        if verdict is Verdict.UNSURE:
            cause = f"{name} could be {noun}, or a {'remark' if remark[row] else 'summary'}."
            remedy = settle_it(name, noun)
            if noun is Noun.CANDIDATE and re.match("max", name, re.I):
                remedy = Phrase("If it gives the marks available, call it Max marks. ", remedy)
            problems.add(cause, f"row {table.lines[row]}", remedy)
    problems.raise_any()
    return table.leaving_out(summary, "as a summary of the other rows")


def _is_a_subtotal(body: Cells, records: Flags, row: int) -> bool:
    """Whether each of its figures is the sum of those in some run of the records above it."""
    above = body.rows([row, *np.flatnonzero(records[:row])[::-1]]).mapped(str)
    figures = np.array([figure(text) for text in above.texts], float)[above.codes]
    subtotal = figures[0]
    given = ~np.isnan(subtotal)
    runs = np.nan_to_num(figures[1:, given]).cumsum(axis=0)[1:]
    return bool(given.any() and np.isclose(runs, subtotal[given]).all(axis=1).any())


def _remarks(names: Cells, body: Cells) -> Flags:
    """Rows that hold nothing but an id, of more words than that of any row with cells."""
    bare = ~body.filled(1)
    words = np.array([name.count(" ") for name in names.texts])[names.codes[:, 0]]
    if bare.all():
        return np.zeros(len(bare), bool)
    return bare & (words > words[~bare].max())


def records_across(
    table: Table, columns: Sequence[int], noun: Noun, reading: Reading, doubtful: Collection[int]
) -> list[int]:
    """The same rule where the records are columns. The `doubtful` ones have no proof either way."""
    kept = set(map(fold, reading.keep))
    labelled = [c for c in columns if c in doubtful or may_be_summary(table.headings[c])]
    suspect = [c for c in labelled if fold(table.headings[c]) not in kept]
    sound = [column for column in columns if column not in suspect]
    across = Cells(table.cells.codes.T, table.cells.texts)
    records = Records(across.rows(sound), [table.headings[column] for column in sound], noun)
    problems = Problems(table.source)
    for column in suspect:
        name = table.headings[column]
        verdict = Verdict.UNSURE
        if column not in doubtful:
            verdict = records.judge(name, name, across.codes[column], in_the_foot=False)
        if verdict is Verdict.RECORD:
            sound.append(column)
        elif verdict is Verdict.UNSURE:
            cause = f"this could be {noun}, or some other figure."
            problems.add(cause, f"column {name}", settle_it(name, noun))
    problems.raise_any()
    return sorted(sound)


def without_labelled_foot(table: Table) -> Table:
    """For an export, every script of which has words in several cells: a name, a time, a state."""
    foot = np.zeros(len(table), bool)
    for row in range(len(table) - 1, 0, -1):
        label, *rest = [text for text in table.cells.row(row) if not is_missing(text)] or [""]
        if not is_summary(label) or any(figure(text) is None for text in rest):
            break
        foot[row] = True
    return table.leaving_out(foot, "as a summary of the other rows")
