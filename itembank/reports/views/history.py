"""The bank across the years."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from itembank import wording
from itembank.reports.document import (
    Block,
    Column,
    Document,
    Heading,
    Table,
    interval,
    marks,
    number,
    percent,
    points,
    signed,
    whole,
    words,
)
from itembank.reports.views.base import MOST_ON_SCREEN, SITTING, describe
from itembank.reports.views.items import ITEM, TOPIC
from itembank.results.history import (
    CandidateHistory,
    CandidateSitting,
    CohortsHistory,
    ItemHistory,
    ItemsHistory,
    ItemWear,
    ShiftedItem,
    SittingRecord,
    TopicsHistory,
)
from itembank.wording import count, listing


def _margin(key: str) -> Column:
    """An interval around a difference, as plus or minus so many points."""
    return Column(key, "+/-", lambda ends: f"{50 * (ends[1] - ends[0]):.1f}", True, True)


def _shifts(shifted: Sequence[ShiftedItem]) -> list[Block]:
    if not shifted:
        return []
    more = [f"... and {len(shifted) - 10:,} more."] if len(shifted) > 10 else []
    largest = sorted(shifted, key=lambda shift: -abs(shift.logits))[:10]
    return [
        Heading("Shifted in difficulty, and no longer used as links"),
        *(s.finding for s in largest),
        *more,
    ]


def _wear(wear: ItemWear, groups: int) -> str:
    where = f"Wear in group {wear.group}" if groups > 1 else "Wear"
    if not wear.allowed_for:
        return f"{where}: too few items have been reused at different rates to measure it."
    low, high = wear.interval
    return (
        f"{where}: an item gets {wear.logits:.3f} logits easier each time that it is sat (95% "
        f"interval {low:.3f} to {high:.3f}). These figures allow for that."
    )


@describe.register
def items(result: ItemsHistory) -> Document:
    columns = [
        ITEM,
        TOPIC,
        Column("status", "Status"),
        whole("sittings", "Sittings"),
        whole("successes", "Successes"),
        whole("failures", "Failures"),
        percent("facility", "Facility", 0),
        number("discrimination", "Item-rest r"),
        Column("last_used", "Last used"),
        words("flags", "Flags"),
    ]
    flags = Counter(flag for item in result.items for flag in item.flags)
    flagged = f": {listing(f'{n:,} {flag}' for flag, n in flags.items())}" if flags else ""
    first = sorted(
        result.items, key=lambda item: (item.flags in ((), ("unused",)), not item.sittings)
    )
    blocks: list[Block] = [f"{count(len(result.items), 'item')}{flagged}. Counts leave out resits."]
    return Document([*blocks, Table(columns, first, MOST_ON_SCREEN)], Table(columns, result.items))


@describe.register
def _item(result: ItemHistory) -> Document:
    figures = [
        whole("version", "Version"),
        Column("counted", "In history"),
        whole("responses", "Responses"),
        percent("facility", "Facility", 0),
        interval("interval"),
        percent("expected_facility", "Expected", 0),
        number("discrimination", "Item-rest r"),
    ]
    table = Table([*SITTING, *figures], result.sittings)
    blocks: list[Block] = [
        f"{result.item} ({result.status}) was used in {count(len(result.sittings), 'sitting')}."
    ]
    blocks += [table] if result.sittings else []
    if result.sittings and result.fitted:
        blocks.append("Expected is what each cohort would score if the item had stayed as it was.")
        blocks += (shift.finding for shift in result.shifted)
        if not (result.shifted or result.notes):  # a leak is noted in place of a shift
            blocks.append("No shift in its difficulty was found.")
    return Document(blocks, table)


def cohorts_in_words(result: CohortsHistory) -> str:
    """Return whether the latest cohort, or any other, was weaker or stronger than the rest."""
    compared = [
        sitting
        for sitting in result.sittings
        if sitting.cohort_effect is not None and not sitting.resit
    ]
    if not compared:
        return "No cohorts can be compared yet: that takes two sittings that share some items."

    def said(sitting: SittingRecord) -> str:
        size = 100 * (sitting.cohort_effect or 0)
        return (
            f"Cohort {sitting.cohort} was {'stronger' if size > 0 else 'weaker'} than usual on "
            f"{sitting.exam}, by about {abs(size):.0f} percentage points."
        )

    apart, latest = [sitting for sitting in compared if "cohort" in sitting.finding], compared[-1]
    usual = f"The latest cohort, {latest.cohort}, was no weaker or stronger than chance explains."
    return " ".join([*([] if latest in apart else [usual]), *map(said, apart[::-1][:3])])


def topics_in_words(result: TopicsHistory) -> str:
    scored = [topic for topic in result.topics if topic.facility is not None]
    if len(scored) < 2:
        return "Topics are compared once two of them have results."
    weakest = min(scored, key=lambda topic: topic.facility or 0)
    slipping = [topic.topic for topic in result.topics if "slipping" in topic.flags]
    trend = f"Slipping from year to year: {listing(slipping)}." if slipping else "None is slipping."
    return (
        f"Candidates are weakest in {weakest.topic}, where they earn "
        f"{wording.percent(weakest.facility or 0, 0)} of the marks, though its questions may be "
        f"harder. {trend}"
    )


@describe.register
def cohorts(result: CohortsHistory) -> Document:
    size = [
        whole("candidates", "Candidates"),
        percent("mean_score", "Mean"),
        _margin("mean_interval"),
    ]
    effects = [
        *(
            [Column("series", "Series")]
            if any(sitting.series for sitting in result.sittings)
            else []
        ),
        *([whole("group", "Group")] if result.groups > 1 else []),
        points("cohort_effect", "Cohort"),
        _margin("cohort_interval"),
        points("paper_effect", "Paper"),
        _margin("paper_interval"),
        Column("finding", "Finding"),
    ]
    outcomes = [
        Column("decided_on", "Decided on"),
        percent("pass_mark", "Pass mark"),
        percent("standard_score", "On the average paper"),
        _margin("standard_interval"),
        percent("pass_rate", "Pass rate", 0),
        interval("pass_rate_interval"),
        whole("ambiguous", "Too close to call"),
    ]
    blocks: list[Block] = [
        f"{count(len(result.sittings), 'sitting')}. Cohort is how many percentage points above the "
        "average cohort of its series it would score on the same paper. Paper is how many points "
        "easier than the average paper it was. Each +/- is a 95% margin. A cohort must be "
        "further out than that to be called weaker or stronger, as one in many would be by chance.",
        Table([*SITTING, *size, *effects], result.sittings),
    ]
    if judged := [sitting for sitting in result.sittings if sitting.pass_mark is not None]:
        blocks.append(Table([*SITTING, *outcomes], judged))
    blocks += (_wear(wear, result.groups) for wear in result.wear)
    logits = [
        number("ability", "Ability"),
        number("ability_se", "SE"),
        number("standard_logits", "Standard"),
    ]
    everything = Table([*SITTING, *size, *effects, *logits, *outcomes], result.sittings)
    return Document([*blocks, *_shifts(result.shifted)], everything)


@describe.register
def topics(result: TopicsHistory) -> Document:
    stock = [whole("usable_items", "Usable items"), number("items_per_exam", "Per exam", 1)]
    trend = [points("trend", "Points a year"), _margin("trend_interval"), words("flags", "Flags")]
    year = [Column("year", "Year"), whole("items", "Items"), whole("responses", "Responses")]
    years = Table(
        [TOPIC, *year, percent("facility", "Facility", 0), interval("interval")], result.years
    )
    blocks: list[Block] = [
        f"{count(len(result.topics), 'topic')}. The trend is on reused items, beside the exam "
        "as a whole. Its margin allows for every topic's good and bad years.",
        Table([TOPIC, *stock, percent("facility", "Facility", 0), *trend], result.topics),
        replace(years, most_on_screen=MOST_ON_SCREEN),
    ]
    summary = {topic.topic: vars(topic) for topic in result.topics}
    rows = [summary[topic_year.topic] | vars(topic_year) for topic_year in result.years]
    rows += [
        figures
        for topic, figures in summary.items()
        if topic not in {y.topic for y in result.years}
    ]
    return Document(blocks, Table([*years.columns, *stock, *trend], rows))


_GROWTH = (
    number("cohort_low", "Most of the cohort, from"),
    number("cohort_high", "to"),
    signed("growth", "Growth"),
    signed("growth_low", "95% interval from"),
    signed("growth_high", "to"),
)
_MOST_SITTINGS_BY_TOPIC = 8


def _growth(sittings: Sequence[CandidateSitting]) -> Iterator[Block]:
    scales = {sitting.group for sitting in sittings if sitting.growth is not None}
    if not (rows := [sitting for sitting in sittings if sitting.group in scales]):
        return
    yield Heading("Growth")
    yield (
        "Growth is in logits, since their first sitting of the series. Most of the cohort is all "
        "but its lowest and its highest tenth."
    )
    yield Table([*SITTING[:3], number("ability", "Ability"), *_GROWTH], rows)
    by_topic: dict[str, dict[str, str]] = {}
    for place, row in enumerate(rows):
        for topic in row.topics:
            beside = "" if topic.cohort_ability is None else f" ({topic.cohort_ability:+.1f})"
            cells = by_topic.setdefault(topic.topic, {"topic": topic.topic})
            cells[str(place)] = f"{topic.ability:+.1f}{beside}"
    if by_topic:
        yield Heading("By topic")
        yield "Their ability, and the cohort's median. With few marks, it is only a rough guide."
        columns = [Column(str(n), row.exam) for n, row in enumerate(rows)][
            -_MOST_SITTINGS_BY_TOPIC:
        ]
        yield Table([Column("topic", "Topic"), *columns], [by_topic[t] for t in sorted(by_topic)])


@describe.register
def _candidate(result: CandidateHistory) -> Document:
    figures = [
        marks("marks", "Marks"),
        marks("total_marks", "Of"),
        percent("cohort_mean", "Cohort mean"),
        Column("outcome", "Outcome"),
        Column("decision", "Decision"),
        Column("decided_on", "On"),
        whole("group", "Scale"),
        number("ability", "Ability"),
        number("ability_low", "From"),
        number("ability_high", "To"),
        *(replace(column, for_people=False) for column in _GROWTH),
    ]
    table = Table([*SITTING, *figures], result.sittings)
    blocks: list[Block] = [
        f"Candidate {result.candidate}: {count(len(result.sittings), 'sitting')}.",
        table,
        "Ability is in logits from the average cohort, and can be compared on the same scale only.",
        *_growth(result.sittings),
    ]
    if not result.records:
        return Document(blocks, table)
    fields = ("kind", "cohort", "exam", "date", "item", "value")
    held = Table([Column(field, field.title()) for field in fields], result.records, MOST_ON_SCREEN)
    return Document([*blocks, Heading("Everything held"), held], held)
