"""The columns that say who gave a mark, where, and what else they recorded."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.cells import BLANK, Cells
from itembank.domain.marks import parse_decimal
from itembank.domain.names import LONGEST_NAME
from itembank.errors import Problems, cell_place, sampled
from itembank.formats.records import AGREED, NOT_PRESENTED, UNNAMED, Fact, Hint, ResultsFile
from itembank.formats.results.absence import says_nothing
from itembank.formats.results.headings import (
    AGREED_MARK,
    CHANGED,
    MARK,
    MARKER,
    hint_of,
    is_like_a_mark,
    question_headed,
)
from itembank.formats.results.reshape import Pivot
from itembank.formats.table import Table, plain_name
from itembank.options import Importing
from itembank.phrases import Field, joined, phrase
from itembank.wording import fold, listing, marks

_HEADINGS = {
    Fact.EXAMINER: r"(examiner|marker|assessor|rater)(id|name|no|number|code|initials)?",
    Fact.GRADE: r"global(grade|rating|score|mark)?|grade",
    Fact.CIRCUIT: r"circuit(id|name|no|number|colou?r)?|track",
    Fact.SITE: r"site(id|name)?|cent(re|er)|campus",
    Fact.COMMENT: r"(examiners?|markers?)?(comments?|feedback|remarks?)",
}
_SAYS_AGREED = re.compile(rf"{AGREED_MARK}|final{MARK}?")
_MAY_SAY_AGREED = re.compile(
    rf"{CHANGED}+{MARK}?|{MARK}|overall|total|mean|average|.*{AGREED_MARK}.*|.*{MARKER}final"
    rf"|moderator|adjudicator|both(?:{MARKER}s)?|joint"
)
_ITS_MARKS = re.compile(r"(marks?|score|total)(marks?|score)?")
_MOST_LEVELS = 12  # of a domain that is rated in words
_MOST_MARKERS = 4
_MOSTLY, _FEWEST_FOR_A_HABIT = 0.9, 3


def fact_named(heading: str) -> Fact | None:
    name = plain_name(heading)
    return next((fact for fact, names in _HEADINGS.items() if re.fullmatch(names, name)), None)


def fact_columns(table: Table, among: Sequence[int]) -> dict[Fact, int]:
    columns = defaultdict(list)
    for column in among:
        if (fact := fact_named(table.headings[column])) and table.cells.codes[:, column].any():
            is_a_mark = is_like_a_mark(table.headings[column]) and _holds_figures(table, column)
            if not (fact is Fact.COMMENT and is_a_mark):  # a remark may be a re-mark
                columns[fact].append(column)
    return {fact: _one_of(table, fact, columns) for fact, columns in columns.items()}


def _holds_figures(table: Table, column: int) -> bool:
    return all(parse_decimal(text) is not None for text in filter(None, table.texts(column)))


def _one_of(table: Table, fact: Fact, columns: Sequence[int]) -> int:
    """Columns that say the same in other words, such as an id and a name, are as good as one."""
    codes = table.cells.codes[:, columns]
    if fact is Fact.GRADE and (plain := [c for c in columns if table.names[c] != "grade"]):
        columns, codes = plain, table.cells.codes[:, plain]
    if len(np.unique(codes, axis=0)) > min(len(np.unique(column)) for column in codes.T):
        first, second = (table.headings[column] for column in columns[:2])
        remedy = phrase("Leave one out with {ignore}.")
        raise table.refuse(f"the {fact} could be in column {first} or {second}.", remedy)
    return columns[0]


def by_people(facts: Collection[Fact]) -> bool:
    """A site or a comment alone is as likely on a paper that a machine marked."""
    return bool({Fact.EXAMINER, Fact.GRADE, Fact.CIRCUIT}.intersection(facts))


def _as_an_examiner(text: str) -> str:
    if unnamed := re.fullmatch(r"unnamed(\d+)", plain_name(text)):
        return UNNAMED + unnamed[1]
    return AGREED if _SAYS_AGREED.fullmatch(plain_name(text)) else text


def with_agreed_named(table: Table, examiners: Cells) -> Cells:
    named = examiners.mapped(_as_an_examiner)
    for name in (named.texts[code] for code in np.unique(named.codes)):
        if name != AGREED and _MAY_SAY_AGREED.fullmatch(plain_name(name)):
            remedy = "If its marks are those that count, call it agreed. If not, take its rows out."
            raise table.refuse(f"the marker {name} seems to be no person.", remedy)
    return named


def refuse_agreements_elsewhere(table: Table, among: Sequence[int]) -> None:
    """A row that another column calls agreed would be averaged, as one more marker's."""
    for column in among:
        texts = [table.cells.texts[code] for code in table.cells.distinct(column)]
        said = [text for text in texts if _MAY_SAY_AGREED.fullmatch(plain_name(text))]
        if said and len(texts) > 1:
            heading = table.headings[column]
            remedy = phrase(
                "If their marks count, write agreed as their marker. Then add {}.",
                Field("ignore", heading),
            )
            raise table.refuse(f"some rows have {said[0]} in column {heading}.", remedy)


def domain_columns(pivot: Pivot, among: Sequence[int]) -> list[int]:
    """Return the columns that rate each response, and not a candidate or an item as a whole."""
    table, domains = pivot.table, []
    for column in among:
        heading, texts = table.headings[column], set(table.texts(column)) - {BLANK}
        in_figures = all(parse_decimal(text) is not None for text in texts)
        rated = in_figures or len(texts) <= _MOST_LEVELS
        # One late candidate cannot show that figures differ between candidates.
        is_of_items = pivot.is_constant(column, axis=0) and not (
            in_figures and len(pivot.candidates) == 1
        )
        fixed = (
            not texts
            or is_of_items
            or (len(pivot.questions) > 1 and pivot.is_constant(column, axis=1))
        )
        if heading and rated and not fixed and could_be_a_domain(heading):
            domains.append(column)
    return domains


def could_be_a_domain(heading: str) -> bool:
    return hint_of(heading) is Hint.NONE and not is_like_a_mark(heading)


def figures_of(cells: Cells) -> Floats:
    numbers = (parse_decimal(text) for text in cells.texts)
    return np.array([np.nan if figure is None else float(figure) for figure in numbers])[
        cells.codes
    ]


def check_domains(file: ResultsFile) -> None:
    """Where the domains nearly always add up to the mark, the others are slips."""
    if not file.domains:
        return
    refuse_ratings_without_a_mark(file, file.domains)
    parts = np.array([figures_of(cells) for cells in file.domains.values()])
    given, sums = figures_of(file.cells), np.nansum(parts, axis=0)
    both = ~np.isnan(given) & ~np.isnan(parts).all(axis=0)
    differ = both & (np.abs(given - sums) > 0.011)
    problems = Problems(file.source)
    remedy = phrase("Correct the row. If the marks are right, leave the domains out with {ignore}.")
    if differ.sum() <= max((1 - _MOSTLY) * both.sum(), both.sum() > _FEWEST_FOR_A_HABIT):
        for at, times in sampled(np.flatnonzero(differ).tolist()):
            row, column = divmod(at, given.shape[1])
            cause = (
                f"the domains of {file.questions[column].heading} add up to "
                f"{marks(sums[row, column])}, but the mark is {marks(given[row, column])}."
            )
            problems.add(cause, f"row {file.line(row, column)}", remedy, times=times)
    problems.raise_any()


def refuse_ratings_without_a_mark(file: ResultsFile, ratings: Mapping[str, Cells]) -> None:
    """An answer that somebody rated was not left blank. The ratings may really be markers'."""
    if not ratings:
        return
    is_rated = np.nansum([figures_of(cells) for cells in ratings.values()], axis=0) > 0
    whose = np.unique([script.candidate for script in file.scripts], return_inverse=True)[1]
    is_marked = _of_any_marker(~file.cells.equal(BLANK, NOT_PRESENTED), whose)
    if len(unmarked := np.argwhere(is_rated & ~is_marked)):
        problems = Problems(file.source)
        cause, remedy = without_a_mark(list(ratings))
        problems.add(cause, f"row {file.line(*unmarked[0])}", remedy, times=len(unmarked))
        problems.raise_any()


def without_a_mark(headings: Sequence[str], item: str = "") -> tuple[str, str]:
    """Return the cause and the remedy, where only these columns have a figure."""
    as_markers = (
        Field("column", f"{heading}={item} marker {n}".replace("= ", "="))
        for n, heading in enumerate(headings[:_MOST_MARKERS], 1)
    )
    return f"there is no mark, but there is a figure under {listing(headings, 4, 'or')}.", phrase(
        "Fill in the mark. If those are whole marks from different markers, add {}. If they have "
        "nothing to do with it, leave them out with {ignore}.",
        joined(" and ", *as_markers),
    )


def _of_any_marker(flags: Flags, whose: Ints) -> Flags:
    """`whose` numbers the candidate of each row."""
    any_marker = np.zeros((whose.max() + 1, flags.shape[1]), bool)
    np.logical_or.at(any_marker, whose, flags)
    return any_marker[whose]


def without_empty_layers(file: ResultsFile, missing: Flags, options: Importing) -> ResultsFile:
    """A marker who has no mark for an item, where another has, did not mark it."""
    examiners = file.facts.get(Fact.EXAMINER)
    if examiners is None or not any(script.layer for script in file.scripts):
        return file
    _, first, whose = np.unique(
        [script.candidate for script in file.scripts], return_index=True, return_inverse=True
    )
    empty, agreed = missing | says_nothing(file.cells, options), examiners.equal(AGREED)
    is_marked = _of_any_marker(~empty, whose)
    is_open = is_marked & ~_of_any_marker(agreed & ~empty, whose)
    awaited = empty & ~missing & ~agreed & is_open
    # Where nearly everyone has two markers, a row that one of them left out is a blank too.
    markers = np.zeros((len(first), empty.shape[1]), int)
    np.add.at(markers, whose, ~missing & ~agreed)
    is_usually_twice = (markers > 1).sum(axis=0) >= _MOSTLY * (markers > 0).sum(axis=0)
    awaited |= ~empty & is_open & (markers[whose] == 1) & is_usually_twice
    problems = Problems(file.source)
    for at, times in sampled([] if options.blank else np.flatnonzero(awaited).tolist()):
        row, column = divmod(at, awaited.shape[1])
        remedy = phrase("If the other marker's mark stands alone, add {blank=not-presented}.")
        place = cell_place(file.line(row, column), file.questions[column].heading)
        problems.add(
            "one marker's mark is blank or missing, and may be yet to enter.",
            place,
            remedy,
            times=times,
        )
    problems.raise_any()
    # An item that nobody marked stays blank, once.
    empty[first] &= is_marked[first]
    return replace(file, cells=file.cells.put(empty, NOT_PRESENTED))


@dataclass(frozen=True)
class Companions:
    """In a wide table, the columns such as `Chest pain examiner` beside those of the marks."""

    table: Table
    shared: Mapping[Fact, int]  # by all the stations in a row
    own: Mapping[str, Mapping[Fact | str, int]]  # by station; a domain goes by its name
    marks: Mapping[int, str]  # the stations whose marks are headed like `Chest pain score`

    @classmethod
    def of(cls, table: Table, key: int, items: Collection[str]) -> "Companions | None":
        known = set(map(fold, items))
        free = [c for c, h in enumerate(table.headings) if c != key and fold(h) not in known]
        headed = {fold(question_headed(h).codes[0]): c for c, h in enumerate(table.headings)}
        readings = {column: list(readings_of(table.headings[column])) for column in free}
        marked = {
            fold(station): (column, station)
            for column, ways in readings.items()
            for station, rest in ways
            if _ITS_MARKS.fullmatch(plain_name(rest)) and fold(station) not in headed
        }
        by_station: dict[str, dict[Fact | str, int]] = defaultdict(dict)
        for column in free:
            for station, rest in readings[column]:
                if (fact := fact_named(rest)) and fold(station) in {*headed, *marked}:
                    by_station[fold(station)].setdefault(fact, column)
                    break
        shared = fact_columns(table, free)
        shared.pop(Fact.GRADE, None)  # of a whole row, it is the exam's and not a station's
        if not by_people([*shared.keys() - {Fact.CIRCUIT}, *_facts_in(by_station)]):
            return None
        renamed = dict(
            station_columns for station, station_columns in marked.items() if station in by_station
        )
        taken = {
            *renamed,
            *shared.values(),
            *(c for by_name in by_station.values() for c in by_name.values()),
        }
        parts: dict[str, dict[str, int]] = defaultdict(dict)
        for column in (column for column in free if column not in taken):
            for station, rest in readings[column]:
                is_a_station = fold(table.headings[column]) in by_station
                if fold(station) in by_station and could_be_a_domain(rest) and not is_a_station:
                    parts[fold(station)].setdefault(rest, column)
                    break
        for station, domains in parts.items():
            # In a new exam, `HX part 2` could be a station itself.
            if station in known or station in marked or _add_up(table, domains, headed[station]):
                by_station[station].update(domains.items())
        return cls(table, shared, by_station, renamed)

    @property
    def rest(self) -> Table:
        """The table of marks alone."""
        used = {
            *self.shared.values(),
            *(c for by_name in self.own.values() for c in by_name.values()),
        }
        headings = [self.marks.get(c, heading) for c, heading in enumerate(self.table.headings)]
        kept = [column for column in range(len(headings)) if column not in used]
        return replace(self.table, headings=headings).only(kept)

    def beside(self, file: ResultsFile, options: Importing) -> ResultsFile:
        """`file` is what the rest was read as."""
        row_of = {line: row for row, line in enumerate(self.table.lines.tolist())}
        rows = [row_of[script.line] for script in file.scripts]
        table = self.table.as_shown(*self.shared.values()).keep(rows)
        padded = np.pad(table.cells.codes, ((0, 0), (0, 1)))
        stations = [self.own.get(fold(question.codes[0]), {}) for question in file.questions]
        shared: dict[Fact | str, int] = dict(list(self.shared.items()))
        grids = {
            name: Cells(
                padded[:, [columns.get(name, shared.get(name, -1)) for columns in stations]],
                table.cells.texts,
            )
            for name in dict.fromkeys(
                [*shared, *(name for columns in stations for name in columns)]
            )
        }
        facts = {name: cells for name, cells in grids.items() if isinstance(name, Fact)}
        domains = {name: cells for name, cells in grids.items() if not isinstance(name, Fact)}
        file = replace(file, facts=facts, domains=domains)
        if Fact.EXAMINER in facts:
            facts[Fact.EXAMINER] = with_agreed_named(self.table, facts[Fact.EXAMINER])
        if Fact.EXAMINER in self.shared:
            file = _in_layers(file, table.texts(self.shared[Fact.EXAMINER]), options)
        check_domains(file)
        return file


def _add_up(table: Table, parts: Mapping[str, int], whole: int) -> bool:
    figures = np.nan_to_num(figures_of(table.cells.columns([*parts.values(), whole])))
    return bool(np.isclose(figures[:, :-1].sum(axis=1), figures[:, -1]).mean() > 1 / 2)


def _facts_in(by_station: Mapping[str, Mapping[Fact | str, int]]) -> list[Fact]:
    return [name for by_name in by_station.values() for name in by_name if isinstance(name, Fact)]


def readings_of(heading: str) -> list[tuple[str, str]]:
    """Each way to split it into a station and the rest, the shortest station first."""
    breaks = re.finditer(r"(?<=[\w)])[\s_:.\-]+(?=\w)", heading)
    readings = [(heading[: match.start()], heading[match.end() :]) for match in breaks]
    bracketed = re.fullmatch(r"(.*[^\s(])\s*\(([^()]+)\)", heading[:LONGEST_NAME])
    if bracketed and question_headed(heading).maximum is None:
        readings.append((bracketed[1], bracketed[2]))
    return sorted(readings, key=lambda reading: len(reading[0]))


def stations_named(headings: Sequence[str]) -> list[str]:
    """The stations that these headings could be about."""
    return [station for heading in headings for station, _ in readings_of(heading)[:12]]


def _in_layers(file: ResultsFile, examiners: Sequence[str], options: Importing) -> ResultsFile:
    """A candidate may have a row from each marker."""
    layers: dict[tuple[str, str], int] = {}
    seen = Counter[str]()
    scripts = []
    for script, examiner in zip(file.scripts, examiners, strict=True):
        key = script.candidate, fold(examiner)
        if key not in layers:
            layers[key] = seen[script.candidate]
            seen[script.candidate] += 1
        scripts.append(replace(script, layer=layers[key]))
    file = replace(file, scripts=scripts)
    return without_empty_layers(file, np.zeros(file.cells.codes.shape, bool), options)
