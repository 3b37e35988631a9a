"""Finding the sittings, series and fields that a user means, and naming items."""

from collections.abc import Sequence

from itembank import store
from itembank.domain.dates import parse_period
from itembank.domain.item import ItemKeys
from itembank.domain.names import checked_name, unknown
from itembank.domain.sitting import Sitting
from itembank.errors import BadOption, Conflict, NotFound, Problem
from itembank.options import SittingChoice
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import fold, listing


def choose_sitting(tx: Transaction, which: SittingChoice) -> Sitting:
    """The one sitting that fits. A resit is chosen only when asked for, or if it is alone."""
    exam = store.exams.get(tx, which.exam)
    everything = store.sittings.of_exam(tx, exam.id)
    if not everything:
        raise NotFound(
            f"{exam.code} has not been sat.",
            remedy=phrase("Give its marks with {classify_file()} or {add_cohort()}."),
        )
    period = None if which.date is None else parse_period(which.date)
    matching = [
        sitting
        for sitting in everything
        if (which.cohort is None or fold(which.cohort) == fold(sitting.cohort))
        and (period is None or period.overlaps(sitting.period))
        and which.resit in (None, sitting.resit)
        and (which.round is None or which.round in _round_numbers(tx, sitting))
    ]
    matching = [sitting for sitting in matching if not sitting.resit] or matching
    if len(matching) == 1:
        return matching[0]
    listed = [Problem(str(sitting)) for sitting in everything]
    remedy = phrase("Choose one with {cohort}, {resit}, {date} or {round}.")
    if matching:
        raise Conflict(f"Several sittings of {exam.code} would fit. It has:", listed, remedy)
    raise NotFound(f"No sitting of {exam.code} would fit. It has:", listed, remedy)


def _round_numbers(tx: Transaction, sitting: Sitting) -> list[int]:
    rounds = store.rounds.live(tx, sitting.keys.cohort_id)
    return [round.number for round in rounds if round.has_paper(sitting)]


def need_one_cohort(sittings: Sequence[Sitting]) -> None:
    if len({sitting.exam for sitting in sittings}) < len(sittings):
        raise BadOption("Name each exam once.")
    if len({sitting.cohort for sitting in sittings}) > 1:
        raise Conflict("These papers were sat by different cohorts, whose ids are unrelated.")


def series_named(tx: Transaction, name: str | None) -> str | None:
    """As the bank spells it, if it has such a series already."""
    if name is None:
        return None
    name = checked_name(name, "series")
    return next(
        (
            series_name
            for series_name in store.exams.series_names(tx)
            if fold(series_name) == fold(name)
        ),
        name,
    )


def field_named(tx: Transaction, name: str | None) -> str | None:
    """Return the field as the bank spells it. None stands for the topic."""
    if name is None or fold(name) == "topic":
        return None
    known = store.filing.field_names(tx)
    if spelt := next((spelling for spelling in known if fold(spelling) == fold(name)), None):
        return spelt
    raise unknown("field", name, known)


def named_items(tx: Transaction, keys: ItemKeys, most: int = 8) -> str:
    return listing(store.items.codes(tx, keys.ids), most, unnamed=keys.unnamed)
