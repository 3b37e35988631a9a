"""Classifying the candidates of one paper, or of several papers taken as one exam."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from itembank.bank import cautions, publications
from itembank.bank.checking import basis_notes, check
from itembank.bank.evidence import load_evidence, sharing_items
from itembank.bank.marked import Marked, described
from itembank.bank.publications import Judged, Model
from itembank.bank.standards.applying import Cut, apply, combined
from itembank.bank.standards.stored import StoredStandard, get_standard
from itembank.bank.together import Together, gather, one_set_of_rules, recalled
from itembank.marks import TICKS
from itembank.measure.arrays import Ints
from itembank.measure.calibration import FEWEST_RESPONSES, Calibration, calibrate
from itembank.measure.decisions import DECISIONS, ScoreTable
from itembank.measure.policies import OUTCOMES, pocock, two_looks
from itembank.measure.tally import Tally
from itembank.results.sittings import CandidateResult, Classification, SecondLook
from itembank.results.standards import Settings
from itembank.store.work import Work


def judge(
    work: Work,
    papers: Sequence[Marked],
    standards: Sequence[StoredStandard] | None = None,
    *,
    equate: bool = True,
    repeating: Judged | None = None,
) -> Judged:
    """Classify from the marks as they stand, whatever has been published.

    `repeating` supplies what earlier results took from the rest of the bank, to reproduce them
    however it has grown since.
    """
    standards = standards or [get_standard(work, paper.paper) for paper in papers]
    for paper in papers:
        paper.need_one_paper()
    if not repeating and _follow_up_is_named_first(papers, standards):
        papers, standards = papers[::-1], standards[::-1]
    deferred = _deferred_then(repeating) if repeating else _deferred(work, papers, standards)
    rules = [standard.result.settings for standard in standards]
    settings = rules[0] if deferred else one_set_of_rules(rules)
    together = gather(papers, deferred)

    sems = repeating.model.sems if repeating else [None] * len(papers)
    cuts = [apply(work, *each) for each in zip(standards, papers, sems, strict=True)]
    cut = cuts[0] if len(cuts) == 1 else combined(papers, cuts)

    marks = together.measuring
    tally = Tally.of(marks)
    calibration = (
        Calibration(repeating.model.curves(), None)
        if repeating
        else _calibrate(work, together, tally)
    )
    table = ScoreTable.of(calibration.curves, cut.pass_mark, together.credited)

    alpha, second_look = _level(settings, table, papers[0] if deferred else None)
    policy = "as-marked" if deferred else settings.policy  # there is no third look
    rows = table.rows(marks.sum(axis=1) + together.credited)
    candidates = _candidates(together.candidates, table, rows, alpha, policy, cut.estimate.se or 0)
    minimum = None
    if settings.min_stations and not deferred:
        # A dropped station lowers the minimum, so that as many may be failed as before.
        minimum = max(0, settings.min_stations - int((~papers[0].kept).sum()))
        candidates = _with_stations(candidates, papers[0], cut, minimum)

    outcomes = Counter(each.outcome for each in candidates)
    equated = equate and len(papers) == 1 and cautions.equated(work, papers[0], standards[0], cut)
    pairs = zip(papers, standards, strict=True)
    result = Classification(
        **papers[-1].sitting.name_as(" + ".join(paper.paper.exam for paper in papers)),
        **check(table, calibration, tally, float(cut.pass_mark), alpha),
        method=" + ".join(dict.fromkeys(each.method for each in rules)),
        pass_mark_se=cut.estimate.se,
        pass_mark_interval=cut.estimate.interval,
        pass_mark_steps=tuple(cut.steps),
        policy=policy,
        min_stations=minimum,
        outcomes={outcome: outcomes[outcome] for outcome in ("pass", "fail", "deferred")},
        equated=equated or None,
        second_look=second_look,
        cautions=tuple(caution for pair in pairs for caution in cautions.about(work, *pair)),
        uncorrected=tuple(code for paper in papers for code in cautions.uncorrected(work, paper)),
        candidates=candidates,
        absent=tuple(together.absent),
        set_aside=together.set_aside,
        corrections=tuple(entry for p in papers for entry in described(p.amendments, p.paper)),
    )
    return Judged(
        replace(result, notes=(*together.notes, *basis_notes(result))),
        Model.of(calibration.curves, together.credited, cut.pass_mark, [each.sem for each in cuts]),
        [paper.sitting.id for paper in papers],
        [standard.id for standard in standards],
    )


def _follow_up_is_named_first(
    papers: Sequence[Marked], standards: Sequence[StoredStandard]
) -> bool:
    defers = len(papers) == 2 and standards[1].result.settings.policy == "defer"
    return defers and len(papers[0].responses) < len(papers[1].responses)


def _deferred(
    work: Work, papers: Sequence[Marked], standards: Sequence[StoredStandard]
) -> list[str]:
    if len(papers) != 2 or standards[0].result.settings.policy != "defer":
        return []
    if published := publications.editions(work, [papers[0].sitting]):
        first = publications.load(work, published[-1])
    else:
        first = judge(work, papers[:1], standards[:1], equate=False)
    return recalled(first.result, papers[1], standards[1].result.settings)


def _deferred_then(earlier: Judged) -> list[str]:
    result = earlier.result
    return [*(c.candidate for c in result.candidates), *result.absent] if result.second_look else []


def _level(
    settings: Settings, table: ScoreTable, first_look: Marked | None
) -> tuple[float, SecondLook | None]:
    """The p-value below which a decision is clear, allowing for a second look."""
    if first_look is None:
        return (pocock(settings.alpha) if settings.follow_up else settings.alpha), None
    information = table.curves.by_item(np.array([table.theta_cut]))[1, :, 0]
    share = information[: first_look.measuring.sum()].sum() / information.sum()
    looks = two_looks(settings.alpha, float(share), planned=settings.follow_up)
    return looks.second, SecondLook(first_alpha=looks.first, overall_alpha=looks.overall)


def _calibrate(work: Work, together: Together, tally: Tally) -> Calibration:
    papers = together.papers
    versions = [version for paper in papers for version in paper.measuring_versions]
    if tally.candidates >= FEWEST_RESPONSES:
        return calibrate(np.array([version.max_ticks for version in versions]), tally)
    own = {paper.sitting.id for paper in papers}
    period = papers[-1].sitting.period
    others = [
        sitting
        for sitting in sharing_items(work, [version.id for version in versions])
        if sitting.id not in own and not sitting.period.is_after(period)
    ]
    evidence = load_evidence(
        work, others, [(version.id, version.max_ticks) for version in versions]
    )
    history = list(evidence.tallies)
    start = 0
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


def _with_stations(
    candidates: Sequence[CandidateResult], paper: Marked, cut: Cut, minimum: int
) -> tuple[CandidateResult, ...]:
    reached = paper.responses.ticks >= np.round(cut.station_marks * TICKS)
    return tuple(
        replace(each, stations_passed=passed, outcome=each.outcome if passed >= minimum else "fail")
        for each, passed in zip(
            candidates, reached[:, paper.kept].sum(axis=1).tolist(), strict=True
        )
    )
