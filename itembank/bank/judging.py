"""Classifying the candidates of one paper, or of several papers taken as one exam."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from itembank.bank import cautions, publications
from itembank.bank.checking import basis_notes, check
from itembank.bank.evidence import load_evidence, sharing_items
from itembank.bank.marked import Marked, described
from itembank.bank.publications import Judged, Model
from itembank.bank.standards.applying import Cut, apply
from itembank.bank.standards.stored import StoredStandard, get_standard
from itembank.errors import ItembankError
from itembank.marks import TICKS
from itembank.measure.arrays import Ints
from itembank.measure.calibration import FEWEST_RESPONSES, Calibration, calibrate
from itembank.measure.decisions import DECISIONS, ScoreTable
from itembank.measure.policies import OUTCOMES, pocock, two_looks
from itembank.measure.tally import Tally
from itembank.results.sittings import CandidateResult, Classification, SecondLook
from itembank.results.standards import Settings
from itembank.store.work import Work
from itembank.wording import count, listing


@dataclass(frozen=True)
class Together:
    """The marks of those who sat every paper, side by side."""

    papers: Sequence[Marked]
    candidates: Sequence[str]

    def ticks(self, paper: Marked) -> Ints:
        row_of = paper.responses.row_of
        return paper.responses.ticks[[row_of[candidate] for candidate in self.candidates]]

    @property
    def measuring(self) -> Ints:
        return np.hstack([self.ticks(paper)[:, paper.measuring] for paper in self.papers])

    @property
    def credited(self) -> int:
        return sum(int(p.paper.maxima[p.kept & ~p.measuring].sum()) for p in self.papers)


def judge(
    work: Work,
    papers: Sequence[Marked],
    standards: Sequence[StoredStandard] | None = None,
    *,
    equate: bool = True,
    repeating: Judged | None = None,
) -> Judged:
    """Classify from the marks as they stand, whatever has been published.

    `repeating` supplies the item curves of earlier results, to reproduce them however the
    history has grown since.
    """
    standards = standards or [get_standard(work, paper.paper) for paper in papers]
    for paper in papers:
        paper.need_one_paper()
    if not repeating and _follow_up_is_named_first(papers, standards):
        papers, standards = papers[::-1], standards[::-1]
    deferred = _deferred(work, papers, standards, repeating)
    settings = standards[0].result.settings if deferred else _one_set_of_rules(standards)
    together, absent, notes = _gather(papers, deferred)
    sems = repeating.model.sems if repeating else [None] * len(papers)
    cuts = [apply(work, *each) for each in zip(standards, papers, sems, strict=True)]
    shares = [Fraction(p.total_ticks, sum(each.total_ticks for each in papers)) for p in papers]
    pass_mark = sum(
        (cut.pass_mark * share for cut, share in zip(cuts, shares, strict=True)), Fraction()
    )
    # The papers' standards are taken to err in the same direction.
    se = sum((cut.estimate.se or 0) * float(share) for cut, share in zip(cuts, shares, strict=True))
    marks = together.measuring
    tally = Tally.of(marks)
    calibration = (
        Calibration(repeating.model.curves(), None)
        if repeating
        else _calibrate(work, together, tally)
    )
    table = ScoreTable.of(calibration.curves, pass_mark, together.credited)
    alpha, policy, second_look = settings.alpha, settings.policy, None
    if deferred:
        information = calibration.curves.by_item(np.array([table.theta_cut]))[1, :, 0]
        first = information[: papers[0].measuring.sum()].sum() / information.sum()
        looks = two_looks(alpha, float(first), planned=settings.follow_up)
        alpha, policy = looks.second, "as-marked"  # there is no third look
        second_look = SecondLook(first_alpha=looks.first, overall_alpha=looks.overall)
    elif settings.follow_up:
        alpha = pocock(alpha)
    rows = table.rows(marks.sum(axis=1) + together.credited)
    candidates = _candidates(together.candidates, table, rows, alpha, policy, se)
    minimum = None if deferred else _minimum_stations(standards, papers)
    if minimum is not None:
        candidates = _with_stations(candidates, together, cuts, minimum)
    outcomes, alone = Counter(each.outcome for each in candidates), len(papers) == 1
    result = Classification(
        **papers[-1].sitting.name_as(" + ".join(paper.paper.exam for paper in papers)),
        **check(table, calibration, tally, float(pass_mark), alpha),
        method=" + ".join(dict.fromkeys(standard.result.method for standard in standards)),
        pass_mark_se=se or None,
        pass_mark_interval=cuts[0].estimate.interval if alone else None,
        pass_mark_steps=tuple(cuts[0].steps if alone else _weighting(papers, cuts)),
        policy=policy,
        min_stations=minimum,
        outcomes={outcome: outcomes[outcome] for outcome in ("pass", "fail", "deferred")},
        equated=cautions.equated(work, papers[0], standards[0], cuts[0])
        if alone and equate
        else None,
        second_look=second_look,
        cautions=tuple(
            c for p, s in zip(papers, standards, strict=True) for c in cautions.about(work, p, s)
        ),
        uncorrected=tuple(code for paper in papers for code in cautions.uncorrected(work, paper)),
        candidates=candidates,
        absent=absent,
        set_aside=tuple(dict.fromkeys(code for paper in papers for code in paper.set_aside)),
        corrections=tuple(entry for p in papers for entry in described(p.amendments, p.paper)),
    )
    return Judged(
        replace(result, notes=(*notes, *basis_notes(result))),
        Model.of(calibration.curves, together.credited, pass_mark, [cut.sem for cut in cuts]),
        [paper.sitting.id for paper in papers],
        [standard.id for standard in standards],
    )


def _follow_up_is_named_first(
    papers: Sequence[Marked], standards: Sequence[StoredStandard]
) -> bool:
    defers = len(papers) == 2 and standards[1].result.settings.policy == "defer"
    return defers and len(papers[0].responses) < len(papers[1].responses)


def _deferred(
    work: Work,
    papers: Sequence[Marked],
    standards: Sequence[StoredStandard],
    repeating: Judged | None,
) -> list[str]:
    """Those whom the first paper deferred, if the second is their follow-up; otherwise nobody."""
    if repeating:
        result = repeating.result
        return (
            [*(c.candidate for c in result.candidates), *result.absent]
            if result.second_look
            else []
        )
    if len(papers) != 2 or standards[0].result.settings.policy != "defer":
        return []
    if published := publications.editions(work, [papers[0].sitting]):
        first = publications.load(work, published[-1]).result
    else:
        first = judge(work, papers[:1], standards[:1], equate=False).result
    deferred = [each.candidate for each in first.candidates if each.outcome == "deferred"]
    decided = {each.candidate for each in first.candidates} - set(deferred)
    if decided:
        # A second paper that most of those already decided also sat is part of the exam itself.
        is_follow_up = 2 * len(decided & set(papers[1].responses.candidates)) < len(decided)
    else:
        is_follow_up = standards[1].result.settings.policy != "defer"
    return deferred if is_follow_up else []


def _one_set_of_rules(standards: Sequence[StoredStandard]) -> Settings:
    settings = [standard.result.settings for standard in standards]
    if len({(each.alpha, each.policy, each.follow_up) for each in settings}) > 1:
        raise ItembankError(
            "These papers' standards differ in alpha or policy, so they cannot be one exam.",
            remedy="Give them the same with set-standard --replace --reason TEXT.",
        )
    return settings[0]


def _gather(
    papers: Sequence[Marked], deferred: list[str]
) -> tuple[Together, tuple[str, ...], list[str]]:
    ids = [version.item_id for paper in papers for version in paper.paper.versions]
    if len(set(ids)) < len(ids):
        raise ItembankError("These papers share items, whose marks would be counted twice.")
    everyone = [
        c for paper in papers for c in (*paper.responses.candidates, *paper.responses.absent)
    ]
    aside = {candidate for paper in papers for candidate in paper.set_aside}
    expected = [
        candidate for candidate in dict.fromkeys(deferred or everyone) if candidate not in aside
    ]
    sat = [set(paper.responses.candidates) for paper in papers]
    candidates = [c for c in expected if all(c in each for each in sat)]
    if not candidates:
        raise ItembankError("No candidate has marks on all of these papers.")
    absent = tuple(c for c in expected if not all(c in each for each in sat))
    notes = []
    if partly := sum(any(candidate in each for each in sat) for candidate in absent):
        notes.append(f"{count(partly, 'candidate')} missed a paper, and are listed as absent.")
    if deferred and (decided := sorted(sat[1] - set(deferred))):
        notes.append(f"Not deferred, so their first result stands: {listing(decided)}.")
    return Together(papers, candidates), absent, notes


def _calibrate(work: Work, together: Together, tally: Tally) -> Calibration:
    papers = together.papers
    versions = [v for p in papers for v, ok in zip(p.versions, p.measuring, strict=True) if ok]
    if tally.candidates >= FEWEST_RESPONSES:
        return calibrate(np.array([version.max_ticks for version in versions]), tally)
    own, period = {paper.sitting.id for paper in papers}, papers[-1].sitting.period
    others = [
        sitting
        for sitting in sharing_items(work, [version.id for version in versions])
        if sitting.id not in own and not sitting.period.is_after(period)
    ]
    evidence = load_evidence(
        work, others, [(version.id, version.max_ticks) for version in versions]
    )
    history, start = list(evidence.tallies), 0
    for paper in papers:
        # Those who sat only this paper still show how hard its items are.
        rest = paper.responses.ticks[~np.isin(paper.responses.candidates, together.candidates)]
        if len(rest):
            numbers = start + np.arange(paper.measuring.sum())
            history.append(Tally.of(rest[:, paper.measuring]).renumbered(numbers))
        start += paper.measuring.sum()
    return calibrate(evidence.maxima, tally, history)


def _candidates(
    codes: Sequence[str], table: ScoreTable, rows: Ints, alpha: float, policy: str, se: float
) -> tuple[CandidateResult, ...]:
    decisions, totals = table.decisions(alpha)[rows], table.totals[rows]
    by_total = (
        table.theta,
        table.sem,
        table.p_value,
        table.p_exact,
        table.p_competent(se),
        table.passed,
    )
    columns = (
        totals / TICKS,
        totals / table.totals[-1],
        *(each[rows] for each in by_total),
        np.array(DECISIONS)[decisions],
        np.array(OUTCOMES[policy])[decisions],
    )
    return tuple(map(CandidateResult, codes, *(column.tolist() for column in columns)))


def _minimum_stations(standards: Sequence[StoredStandard], papers: Sequence[Marked]) -> int | None:
    """A dropped station lowers the minimum, so that as many may be failed as before."""
    minima = [
        max(0, minimum - int((~paper.kept).sum()))
        for standard, paper in zip(standards, papers, strict=True)
        if (minimum := standard.result.settings.min_stations)
    ]
    if minima and len(papers) > 1:
        raise ItembankError("A paper with a minimum of stations cannot be merged with another.")
    return minima[0] if minima else None


def _with_stations(
    candidates: Sequence[CandidateResult], together: Together, cuts: Sequence[Cut], minimum: int
) -> tuple[CandidateResult, ...]:
    paper = together.papers[0]
    reached = together.ticks(paper) >= np.round(cuts[0].station_marks * TICKS)
    return tuple(
        replace(each, stations_passed=passed, outcome=each.outcome if passed >= minimum else "fail")
        for each, passed in zip(
            candidates, reached[:, paper.kept].sum(axis=1).tolist(), strict=True
        )
    )


def _weighting(papers: Sequence[Marked], cuts: Sequence[Cut]) -> list[str]:
    parts = (
        f"{float(cut.pass_mark):.2%} of {p.sitting}" for p, cut in zip(papers, cuts, strict=True)
    )
    return [f"The pass mark is {listing(parts)}, weighted by their marks."]
