"""Each candidate's result, by topic."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from itembank.bank.decisions.combined_papers import CombinedPapers
from itembank.bank.decisions.standing import marks_behind, results_of, topics_changed
from itembank.bank.lookup import choose_papers
from itembank.domain.edition import CohortResults
from itembank.domain.exam import maxima_of
from itembank.domain.marks import TICKS
from itembank.options import SittingChoice
from itembank.phrases import phrase
from itembank.results.report import CandidateFeedback, Feedback, TopicScore
from itembank.store.transaction import Transaction

# In a smaller cohort, the mean and one's own marks give away too much of the others'.
FEWEST_FOR_A_COHORT_MEAN = 10


def feedback(tx: Transaction, papers: Sequence[SittingChoice]) -> Feedback:
    results = results_of(tx, choose_papers(tx, papers), for_the_board=False)
    large = len(results.candidates) >= FEWEST_FOR_A_COHORT_MEAN
    candidates = [
        CandidateFeedback(
            candidate=each.candidate,
            outcome=each.outcome,
            marks=each.marks,
            total_marks=results.findings.check.total_marks + each.restored_marks,
            score=each.score,
            pass_kept=each.pass_kept,
            stations_passed=each.stations_passed,
            topics=topics,
        )
        for each, topics in zip(results.candidates, _by_topic(tx, results, large), strict=True)
    ]
    last, check = results.sittings[-1], results.findings.check
    notes: list[str] = []
    if not results.publication:
        notes.append("These results are not published, so each file says provisional.")
    elif topics_changed(tx, results):
        notes.append(
            phrase(
                "Topics have been edited since these results were published, and stay as they "
                "were then. For the new ones, make a new edition with {publish() reason}."
            )
        )
    return Feedback(
        exam=results.exam,
        cohort=last.cohort,
        date=str(results.findings.papers[-1].period),
        resit=last.resit,
        edition=results.publication.edition if results.publication else None,
        pass_mark=check.pass_mark,
        marks_to_pass=check.marks_to_pass,
        total_marks=check.total_marks,
        min_stations=results.findings.min_stations,
        cohort_score=float(np.mean([each.score for each in candidates])) if large else None,
        candidates=tuple(candidates),
        notes=tuple(notes),
    )


def _by_topic(
    tx: Transaction, results: CohortResults, with_means: bool
) -> Iterator[tuple[TopicScore, ...]]:
    papers = marks_behind(tx, results)
    combined = CombinedPapers(papers, [each.candidate for each in results.candidates])
    ticks = np.hstack([combined.ticks(paper)[:, paper.kept] for paper in papers])
    items = [item for paper in papers for item in compress(paper.paper.items, paper.kept)]
    topic_of = [item.topic or "Other" for item in items]
    topics = sorted(set(topic_of)) if any(item.topic for item in items) else []
    member = np.array(topic_of)[:, None] == np.array(topics, str)
    earned = ticks / TICKS @ member
    available = maxima_of(items) / TICKS @ member
    means = (earned.mean(axis=0) / available).tolist() if with_means else [None] * len(topics)
    for own in earned.tolist():
        yield tuple(
            TopicScore(topic=topic, marks=got, total_marks=of, score=got / of, cohort_score=mean)
            for topic, got, of, mean in zip(topics, own, available.tolist(), means, strict=True)
        )
