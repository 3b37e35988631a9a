"""Groups of candidates side by side. None under ten is shown, or can be had by subtraction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from itembank.domain.arrays import Flags, Floats
from itembank.domain.assessment import Award, AwardOutcome, ComponentAward
from itembank.formats.attributes import Attributes
from itembank.measure.findings import ALPHA, detectable_mean_gap, detectable_rate_gap
from itembank.measure.groups import (
    distinct_tests,
    gap_p_value,
    holm,
    mean_interval,
    rate_interval,
    rates_p_value,
)
from itembank.results.assessments import GroupFigures
from itembank.wording import fold, listing

FEWEST_IN_A_GROUP = 10


class _Comparison(NamedTuple):
    """One group against everyone else, on one component or overall."""

    figures: GroupFigures
    inside: Flags
    scores: Floats | None
    passed: Flags

    def p_values(self) -> tuple[float, float]:
        scores, inside = self.scores, self.inside
        of_means = 1.0 if scores is None else gap_p_value(scores[inside], scores[~inside])
        return of_means, rates_p_value(self.passed, inside)

    def judged(self, mean_differs: bool, pass_rate_differs: bool, tests: int) -> GroupFigures:
        scores, inside = self.scores, self.inside
        return replace(
            self.figures,
            mean_differs=mean_differs,
            pass_rate_differs=pass_rate_differs,
            detectable_mean_gap=None
            if scores is None
            else detectable_mean_gap(scores, inside, tests),
            detectable_pass_rate_gap=detectable_rate_gap(self.passed, inside, tests),
        )


def compare_groups(
    awards: Sequence[Award], attributes: Attributes
) -> tuple[tuple[GroupFigures, ...], list[str]]:
    """Return the groups' figures, and notes on them.

    Every figure is of the same people, or a difference in counts would name one.
    """
    complete = [award for award in awards if award.overall is not None]
    shown: list[Flags] = []
    comparisons: list[_Comparison] = []
    hidden = []
    for attribute, values in attributes.items():
        groups = groups_among([values.get(award.candidate) for award in complete])
        safe = {
            name: inside for name, inside in safe_groups(groups, shown).items() if not inside.all()
        }
        shown += safe.values()
        if len(safe) < len(groups):
            hidden.append(attribute)
        for group, inside in safe.items():
            comparisons += _comparisons(complete, attribute, group, inside)
    p_values = np.array([comparison.p_values() for comparison in comparisons]).ravel()
    standing, tests = holm(p_values, ALPHA).reshape(-1, 2).tolist(), distinct_tests(p_values)
    notes = []
    if hidden:
        notes.append(
            f"Some groups of {listing(hidden)} are not shown: they, or the difference between them "
            f"and others, come to under {FEWEST_IN_A_GROUP} candidates."
        )
    if len(complete) < len(awards):
        notes.append("The groups leave out candidates whose results are incomplete.")
    pairs = zip(comparisons, standing, strict=True)
    return tuple(comparison.judged(mean, rate, tests) for comparison, (mean, rate) in pairs), notes


def groups_among(values: Sequence[str | None]) -> dict[str, Flags]:
    """The largest first. Case and spacing do not make another group."""
    spelt: dict[str, str] = {}
    members: dict[str, Flags] = defaultdict(lambda: np.zeros(len(values), bool))
    for row, value in enumerate(values):
        if value:
            members[spelt.setdefault(fold(value), value)][row] = True
    return dict(sorted(members.items(), key=lambda pair: (-pair[1].sum(), pair[0])))


def safe_groups(groups: dict[str, Flags], shown: Sequence[Flags]) -> dict[str, Flags]:
    def too_few(members: Flags) -> bool:
        return 0 < members.sum() < FEWEST_IN_A_GROUP

    def gives_away(inside: Flags) -> bool:
        return too_few(inside) or any(too_few(inside ^ o) or too_few(inside ^ ~o) for o in shown)

    safe = {name: inside for name, inside in groups.items() if not gives_away(inside)}
    # The whole cohort is known, and so is whatever the groups that are shown leave of it.
    while safe and gives_away(~np.any(list(safe.values()), axis=0)):
        safe.popitem()
    return safe


def _comparisons(
    awards: Sequence[Award], attribute: str, group: str, inside: Flags
) -> Iterator[_Comparison]:
    for place in (*range(len(awards[0].components)), None):
        parts: Sequence[Award | ComponentAward]
        parts = awards if place is None else [award.components[place] for award in awards]
        scores = np.array([p.overall if isinstance(p, Award) else p.scaled for p in parts], float)
        passed = np.array([part.outcome is AwardOutcome.PASS for part in parts])
        has_scores = not np.isnan(scores).any()
        row = GroupFigures(
            attribute=attribute,
            group=group,
            component=None if place is None else awards[0].components[place].name,
            candidates=int(inside.sum()),
            mean=float(scores[inside].mean()) if has_scores else None,
            mean_interval=mean_interval(scores[inside]) if has_scores else None,
            pass_rate=float(passed[inside].mean()),
            pass_rate_interval=rate_interval(int(passed[inside].sum()), int(inside.sum())),
            mean_differs=False,
            pass_rate_differs=False,
        )
        yield _Comparison(row, inside, scores if has_scores else None, passed)
