"""Papers taken as one exam: who sat them all, and whether one is a follow-up of the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itembank.domain.arrays import Flags, Ints
from itembank.domain.decision import Outcome, Policy
from itembank.domain.edition import CohortResults
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.standard import Settings
from itembank.errors import Conflict, NoAnswer
from itembank.phrases import phrase
from itembank.wording import count, listing


@dataclass(frozen=True)
class CombinedPapers:
    """The marks of those who sat every paper, side by side."""

    papers: Sequence[MarkedSitting]
    candidates: Sequence[str]
    absent: Sequence[str] = ()
    notes: Sequence[str] = ()

    def ticks(self, paper: MarkedSitting, columns: Flags | slice = slice(None)) -> Ints:
        row_of = paper.responses.row_of
        return paper.responses.ticks[:, columns][[row_of[each] for each in self.candidates]]

    @cached_property
    def measuring(self) -> Ints:
        return np.hstack([self.ticks(paper, paper.measuring) for paper in self.papers])

    @property
    def credited(self) -> int:
        return sum(int(p.paper.maxima[p.kept & ~p.measuring].sum()) for p in self.papers)

    @property
    def set_aside(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(code for paper in self.papers for code in paper.set_aside))


def combine(papers: Sequence[MarkedSitting], deferred: Sequence[str] = ()) -> CombinedPapers:
    """Everyone who was entered; or for a follow-up, those who were deferred."""
    ids = [item_id for paper in papers for item_id in paper.paper.item_ids]
    if len(set(ids)) < len(ids):
        raise Conflict("These papers share items, whose marks would be counted twice.")
    everyone = [c for p in papers for c in (*p.responses.candidates, *p.responses.absent)]
    aside = {candidate for paper in papers for candidate in paper.set_aside}
    expected = [c for c in dict.fromkeys(deferred or everyone) if c not in aside]
    sat = [set(paper.responses.candidates) for paper in papers]
    sat_all = set.intersection(*sat)
    candidates = [candidate for candidate in expected if candidate in sat_all]
    if not candidates:
        named = listing(paper.sitting for paper in papers)
        raise NoAnswer(f"No candidate has marks on all of these papers: {named}.")
    absent = [candidate for candidate in expected if candidate not in sat_all]
    notes = []
    if partly := set.union(*sat).intersection(absent):
        notes.append(f"Listed as absent for missing a paper: {count(len(partly), 'candidate')}.")
    if deferred and (decided := sorted(sat[1] - set(deferred))):
        notes.append(f"Not deferred, so their first result stands: {listing(decided)}.")
    return CombinedPapers(papers, candidates, absent, notes)


def recalled(first: CohortResults, second: MarkedSitting, settings: Settings) -> list[str]:
    """Those whom the first paper deferred, if the second is their follow-up; otherwise nobody."""
    deferred = [each.candidate for each in first.candidates if each.outcome is Outcome.DEFERRED]
    if decided := {each.candidate for each in first.candidates} - set(deferred):
        # A second paper that most of those already decided also sat is part of the exam itself.
        is_follow_up = 2 * len(decided & set(second.responses.candidates)) < len(decided)
    else:
        is_follow_up = settings.policy is not Policy.DEFER
    return deferred if is_follow_up else []


def one_set_of_rules(settings: Sequence[Settings]) -> Settings:
    if len({(each.alpha, each.policy, each.follow_up) for each in settings}) > 1:
        raise Conflict(
            "These papers' standards differ in alpha or policy, so they cannot be one exam.",
            remedy=phrase("Give them the same: use {set_standard() replace reason}."),
        )
    if sum(bool(each.min_stations) for each in settings) > 1:
        raise Conflict("Of papers taken as one exam, only one can have a minimum of stations.")
    return settings[0]
