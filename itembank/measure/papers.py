"""What people would earn on a paper as it was sat, where its curves on the scale would mislead."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from itembank.domain.arrays import Flags, Floats, Ints
from itembank.domain.marks import TICKS
from itembank.measure.arrays import softmax, sums_by
from itembank.measure.curves import Curves
from itembank.measure.linking import Scale

# New items differ from the reused by chance, or else by this SD in logits over an item's range.
_BY_DESIGN = 1.5
_ENOUGH_FOR_A_GAP = 5  # candidates


@dataclass(frozen=True)
class PaperOnScale:
    """Arrays by item. `own` flags the sittings of the scale that are this paper's."""

    scale: Scale
    curves: Ints
    items: Ints
    own: Flags
    easier: float = 0.0  # than the curves say, in logits a mark
    apart: Floats | float = 0.0  # marks that single items earn beyond that
    new_gap: float | None = None  # how much easier the new items are, if they are taken as one

    @cached_property
    def fitted(self) -> Curves:
        return self.scale.fit.curves.take(self.curves)

    @property
    def maxima(self) -> Floats:
        return self.scale.fit.curves.marks.top[self.curves] / TICKS

    def summed(self, values: Floats, sittings: Flags) -> Floats:
        """Sum one of the scale's columns for each item, over some sittings that had not seen it."""
        scale = self.scale
        return sums_by(scale.item, values * sittings[scale.sitting] * ~scale.exposed)[self.items]

    @property
    def reused(self) -> Flags:
        return self.summed(self.scale.responses, ~self.own) > 0

    @property
    def candidates(self) -> float:
        return float(self.scale.candidates[self.own].sum())

    def earned(self, abilities: Floats, mass: Floats) -> Floats:
        """Return the marks of people with these abilities, and their slopes."""
        marks, slopes = self.fitted.by_item(abilities + self.easier) @ mass
        if self.new_gap is not None:
            reused = self.reused
            like = self.fitted.take(np.flatnonzero(reused))
            alike = like.test(abilities + self.easier + self.new_gap).mean @ mass
            marks = np.where(reused, marks, self.maxima * alike / self.maxima[reused].sum())
        return np.array([marks + self.apart, slopes])

    def less_luck(self, luck: Floats, past: Floats) -> "PaperOnScale":
        """`luck` is the marks by which each item's history is thought to flatter it."""
        slopes = self.scale.expected(self.curves, past)[1]
        return replace(self, easier=self.easier - luck.sum() / slopes[self.reused].sum())

    def with_new_items_as_one(self) -> "PaperOnScale":
        """A handful show little of any one item, so all have one gap from the reused items.

        For the very few, that is weighed against there being none.
        """
        reused, responses = self.reused, self.summed(self.scale.responses, self.own)
        earned = self.summed(self.scale.earned, self.own)
        like, offered = self.fitted.take(np.flatnonzero(reused)), responses * self.maxima
        if not (offered[reused].sum() and offered[~reused].sum()):
            return self
        abilities, variance, top = [], 0.0, self.maxima[reused].sum()
        for block in (reused, ~reused):
            share = (max(earned[block].sum(), 0) + 0.5) / (offered[block].sum() + 1)
            abilities.append(like.ability_for(share * top))
            information = like.test(np.array(abilities[-1:])).variance[0]
            variance += top / offered[block].sum() / information
        gap = abilities[1] - abilities[0]
        if self.candidates >= _ENOUGH_FOR_A_GAP:
            return replace(self, new_gap=gap)
        by_chance = like.difficulties().var() * (1 / reused.sum() + 1 / (~reused).sum())
        priors = by_chance + np.array([0, _BY_DESIGN / like.marks.mean_range]) ** 2
        totals = priors + variance
        chances, _ = softmax(-(np.log(totals) + gap**2 / totals) / 2)
        return replace(self, new_gap=float(gap * chances @ (priors / totals)))

    def logits_a_mark(self, past: Floats) -> float:
        """Return the ability that raises the reused items' shares of their marks by one logit."""
        marks, slopes = self.scale.expected(self.curves, past)[:, self.reused]
        shares = (marks / self.maxima[self.reused]).clip(0.01, 0.99)
        return float(self.maxima[self.reused] @ (shares * (1 - shares)) / slopes.sum())

    def sat_at(self, lead: float, past: Floats) -> "PaperOnScale":
        """As its own marks show it, if its candidates were this much abler than the past ones."""
        scale = self.scale
        sizes = scale.candidates * self.own
        seeming = float((sizes / sizes.sum() - past) @ scale.means)
        beyond = self.summed(scale.information * scale.displacement, self.own)
        apart = beyond / self.summed(scale.responses, self.own).clip(1)
        return replace(self, easier=self.easier + seeming - lead, apart=apart)
