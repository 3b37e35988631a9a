"""What the bank has on record of one cohort: its rounds, their editions, and what those rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from itembank import store
from itembank.bank.standards.whose import need_standard_of
from itembank.domain.correction import Correction, in_force
from itembank.domain.edition import CohortResults
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.round import Look, Round
from itembank.domain.sitting import Sitting
from itembank.domain.standard import StoredStandard
from itembank.store.board import Scope
from itembank.store.editions import EditionHeading
from itembank.store.rounds import Referral
from itembank.store.transaction import Transaction


@dataclass(frozen=True)
class Inputs:
    """The keys of all that a look at some papers follows from. Each field lists the papers."""

    # What sets the pass mark and the fit: the marks, their standard, and corrections to all.
    footing: tuple[tuple[int, int | None, frozenset[int]], ...]
    # What bears on single candidates: their corrections, and the entries that brought them in.
    personal: tuple[frozenset[int], ...]


class CohortRecord:
    """Each thing is read once, so after any change to the bank, make another."""

    def __init__(self, tx: Transaction, cohort_id: int) -> None:
        self.tx, self.cohort_id = tx, cohort_id
        self.rounds = store.rounds.of_cohort(tx, cohort_id)  # with those that have ended
        self._editions: dict[int, CohortResults] = {}
        self._marked: dict[int, MarkedSitting] = {}
        self._standards: dict[int, StoredStandard] = {}
        self._corrections: dict[int, list[Correction]] = {}

    @property
    def live_rounds(self) -> list[Round]:
        return [round for round in self.rounds if not round.ended]

    def round(self, round_id: int) -> Round:
        return next(round for round in self.rounds if round.id == round_id)

    def suppose(self, round: Round) -> None:
        """Take a round as it is given here, to see what would come of storing it."""
        self.rounds = [*(other for other in self.rounds if other.id != round.id), round]

    @cached_property
    def _headings(self) -> list[EditionHeading]:
        return store.editions.headings(self.tx, self.cohort_id)

    def headings(self, round: Round, look: Look) -> list[EditionHeading]:
        """Return the editions of one look at a round, oldest first."""
        return [
            heading
            for heading in self._headings
            if (heading.round_id, heading.look) == (round.id, look)
        ]

    def ancestors(self, round: Round) -> list[Round]:
        """Return the rounds that had its papers before they were regrouped."""
        return [other for other in self.rounds if other.id in round.lineage - {round.id}]

    def next_number(self, round: Round, look: Look) -> int:
        """Editions count on through a regrouping, so that a number means one result for a paper."""
        earlier = (
            e for other in (round, *self.ancestors(round)) for e in self.headings(other, look)
        )
        return max((heading.edition for heading in earlier), default=0) + 1

    def edition(self, heading: EditionHeading) -> CohortResults:
        if heading.id not in self._editions:
            self._editions[heading.id] = store.editions.load(self.tx, heading.id)
        return self._editions[heading.id]

    def latest_editions(self, round: Round) -> dict[Look, CohortResults]:
        """Return the latest edition of each look at a round that has one."""
        return {
            look: self.edition(headings[-1])
            for look in Look
            if (headings := self.headings(round, look))
        }

    def is_published(self, round: Round) -> bool:
        return any(heading.round_id == round.id for heading in self._headings)

    def published_rounds(self, round: Round) -> list[Round]:
        """Return the rounds whose published results stand for this one's papers, with itself."""
        itself = [round] if self.is_published(round) else []
        return itself if round.ended else [*itself, *self.replaced(round.papers)]

    def replaced(self, papers: Sequence[Sitting]) -> list[Round]:
        """Return the ended rounds whose results stand until these papers are published anew."""
        return [
            round
            for round in self._ended_and_published
            if any(
                round.has_paper(paper) and self._last_published(paper) < (round.ended_at or 0)
                for paper in papers
            )
        ]

    @cached_property
    def _ended_and_published(self) -> list[Round]:
        return [round for round in self.rounds if round.ended and self.is_published(round)]

    def _last_published(self, paper: Sitting) -> int:
        """Return the moment of the latest edition that rests on the paper."""
        looks = [(round, Look.FIRST) for round in self.rounds if round.has_paper(paper)]
        looks += ((r, Look.SECOND) for r in self.rounds if r.may_be_followed_by(paper))
        return max(
            (heading.log_id for look in looks for heading in self.headings(*look)), default=0
        )

    def marked(self, sitting: Sitting) -> MarkedSitting:
        if sitting.id not in self._marked:
            self._marked[sitting.id] = store.sittings.marked(self.tx, sitting, answers=True)
        return self._marked[sitting.id]

    @cached_property
    def standard_ids(self) -> dict[int, int]:
        """The id of each exam's standard in force."""
        return store.standards.ids_in_force(self.tx, self.cohort_id)

    def standard(self, sitting: Sitting) -> StoredStandard:
        exam_id = sitting.keys.exam_id
        if exam_id not in self._standards:
            self._standards[exam_id] = need_standard_of(self.tx, sitting)
        return self._standards[exam_id]

    @cached_property
    def referrals(self) -> list[Referral]:
        return store.rounds.referrals(self.tx, self.cohort_id)

    @cached_property
    def _kept(self) -> dict[Scope, frozenset[str]]:
        return store.board.kept_passes(self.tx, self.cohort_id)

    def kept_passes(self, scope: Scope) -> frozenset[str]:
        return self._kept.get(scope, frozenset())

    def kept_in(self, round: Round) -> frozenset[str]:
        """Papers that are split and joined again bring their kept passes back with them."""
        same = (r for r in self.published_rounds(round) if r.origin_ids == round.origin_ids)
        return self.kept_passes(Scope(next(same, round).id))

    def inputs_now(self, papers: Sequence[Sitting]) -> Inputs:
        standard_ids = [self.standard_ids.get(paper.keys.exam_id) for paper in papers]
        return self._inputs([paper.id for paper in papers], standard_ids, None)

    def inputs_of(self, edition: EditionHeading) -> Inputs:
        """Return the inputs as they were at an edition, which is stale once they change."""
        return self._inputs(edition.sitting_ids, edition.standard_ids, edition.log_id)

    def whole_papers(self, results: CohortResults) -> object:
        """Return the keys of the marks behind some results, and of the corrections to everyone."""
        ids = [sitting.id for sitting in results.sittings]
        return self._inputs(ids, [None] * len(ids), results.as_of).footing

    def _inputs(
        self, sitting_ids: Sequence[int], standard_ids: Sequence[int | None], as_of: int | None
    ) -> Inputs:
        def by_then(log_id: int) -> bool:
            return as_of is None or log_id <= as_of

        footing, personal = [], []
        for sitting_id, standard_id in zip(sitting_ids, standard_ids, strict=True):
            made = {c.logged.id: c for c in self._corrections_to(sitting_id) if c.logged}
            standing = in_force(
                correction for log_id, correction in made.items() if by_then(log_id)
            )
            entries = {log_id for log_id, correction in made.items() if correction in standing}
            to_everyone = {log_id for log_id in entries if made[log_id].candidate is None}
            arrivals = filter(by_then, self._arrivals[sitting_id])
            footing.append((sitting_id, standard_id, frozenset(to_everyone)))
            personal.append(frozenset(entries - to_everyone).union(arrivals))
        return Inputs(tuple(footing), tuple(personal))

    @cached_property
    def _arrivals(self) -> dict[int, set[int]]:
        return store.responses.arrivals(self.tx, self.cohort_id)

    @cached_property
    def _corrected(self) -> set[int]:
        return store.corrections.sittings_corrected(self.tx, self.cohort_id)

    def _corrections_to(self, sitting_id: int) -> list[Correction]:
        if sitting_id in self._corrected and sitting_id not in self._corrections:
            (sitting,) = store.sittings.by_ids(self.tx, [sitting_id])
            self._corrections[sitting_id] = store.corrections.of_sitting(self.tx, sitting)
        return self._corrections.get(sitting_id, [])


def marks_behind(
    tx: Transaction,
    results: CohortResults,
    *,
    answers: bool = False,
    record: CohortRecord | None = None,
) -> list[MarkedSitting]:
    """Return each paper as it stood for these results, with the topics that its items had then.

    The `record` that a draft was made from already has its marks.
    """
    papers = []
    for sitting, findings in zip(results.sittings, results.findings.papers, strict=True):
        if record and results.as_of is None:
            marked = record.marked(sitting)
        else:
            marked = store.sittings.marked(tx, sitting, answers=answers, as_of=results.as_of)
        versions = [
            replace(version, item=replace(version.item, topic=topic))
            for version, topic in zip(marked.paper.versions, findings.topics, strict=True)
        ]
        papers.append(replace(marked, paper=replace(marked.paper, versions=versions)))
    return papers
