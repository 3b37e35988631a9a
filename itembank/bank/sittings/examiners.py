"""How lenient a sitting's examiners were, and what it takes to believe that."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from itembank.domain.arrays import Floats, Ints
from itembank.domain.examiner import ExaminerMark
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS
from itembank.errors import NoAnswer
from itembank.phrases import phrase
from itembank.wording import listing

if TYPE_CHECKING:
    from itembank.measure.examiners import Leniency, Marks


@dataclass(frozen=True)
class FittedExaminers:
    """The fit is of shares of each item's maximum. Arrays are by examiner."""

    names: Sequence[str]
    given: "Marks"
    leniency: "Leniency"
    marked: Ints
    maxima: Floats  # the mean of the items that each marked, in marks
    usual_maximum: float


def numbered(labels: Iterable[Hashable]) -> Ints:
    """Number the labels from 0, in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)


def fitted_examiners(marked: MarkedSitting) -> FittedExaminers:
    from itembank.measure.examiners import Marks, fit_examiners

    with_an_examiner = [mark for mark in marked.examiner_marks if mark.examiner]
    if not with_an_examiner:
        raise NoAnswer(
            f"The marks of {marked.sitting} name no examiners.",
            remedy=phrase("Give the file again to {add_cohort()}, with a column examiner."),
        )
    columns = np.array([mark.column for mark in with_an_examiner])
    maxima = marked.paper.maxima[columns]
    given = Marks(
        np.array([mark.ticks for mark in with_an_examiner]) / maxima,
        numbered(mark.candidate for mark in with_an_examiner),
        np.unique(columns, return_inverse=True)[1],
        numbered(mark.examiner for mark in with_an_examiner),
    )
    try:
        leniency = fit_examiners(given)
    except NoAnswer as cause:
        raise NoAnswer(f"The examiners cannot be compared: {cause}.") from None
    counts = np.bincount(given.examiner)
    return FittedExaminers(
        list(dict.fromkeys(mark.examiner or "" for mark in with_an_examiner)),
        given,
        leniency,
        counts,
        np.bincount(given.examiner, maxima / TICKS) / counts,
        float(maxima.mean() / TICKS),
    )


def effects_to_take_off(marked: MarkedSitting) -> dict[str, float]:
    fitted = fitted_examiners(marked)
    if not fitted.leniency.variances.examiner:
        raise NoAnswer("The examiners differ no more than by chance: there is nothing to take off.")
    effects = _by_name(fitted)
    if (out := marked.dropped_or_credited).any():
        # Such a station may count again. Its examiners get effects, and move nobody else's.
        with suppress(NoAnswer):
            effects = _by_name(fitted_examiners(marked.with_items_back(out))) | effects
    return effects


def _by_name(fitted: FittedExaminers) -> dict[str, float]:
    return dict(zip(fitted.names, fitted.leniency.effects.round(9).tolist(), strict=True))


def circuit_of(mark: ExaminerMark) -> str | None:
    """Two sites may each have a circuit of one name."""
    return " ".join(filter(None, (mark.site, mark.circuit))) or None


def home_circuits(marks: Iterable[ExaminerMark]) -> dict[str, tuple[str | None, str | None]]:
    """Return the site and circuit at which most of each candidate's marks were given."""
    places = Counter((m.candidate, m.site, m.circuit) for m in marks if m.site or m.circuit)
    return {code: (site, circuit) for (code, site, circuit), _ in reversed(places.most_common())}


def linked_circuits(marks: Sequence[ExaminerMark]) -> list[list[str]]:
    """The groups that no candidate or examiner joins, each with its circuits if they are known."""
    from itembank.measure.examiners import linked_groups

    with_an_examiner = [mark for mark in marks if mark.examiner]
    groups = linked_groups(
        numbered(m.candidate for m in with_an_examiner),
        numbered(m.examiner for m in with_an_examiner),
    )
    circuits: dict[int, dict[str | None, None]] = defaultdict(dict)
    for group, mark in zip(groups.tolist(), with_an_examiner, strict=True):
        circuits[group][circuit_of(mark)] = None
    return [sorted(filter(None, names)) for names in circuits.values()]


def what_adjusting_assumes(marked: MarkedSitting) -> list[str]:
    groups = linked_circuits(marked.examiner_marks)
    alike = "Adjusting assumes that an examiner is equally harsh to all whom they mark."
    if len(groups) == 1:
        return [f"All the examiners are linked, through the candidates whom they share. {alike}"]
    named = listing(("+".join(names) for names in sorted(groups) if names), 12)
    return [
        f"No candidate or examiner joins these {len(groups)} groups{named and f' ({named})'}, so "
        f"harsh examiners and weak candidates look the same. {alike} It also assumes that "
        "candidates were allotted at random: if a group was truly weaker, it is raised unfairly."
    ]
