"""Each candidate's result, by topic and by station."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from itembank import store
from itembank.bank.analysis.stations import has_stations
from itembank.bank.decisions.choosing import choose
from itembank.bank.decisions.classify import followed_up, standing_notes
from itembank.bank.decisions.combined_papers import CombinedPapers
from itembank.bank.decisions.record import marks_behind
from itembank.bank.lookup import field_named
from itembank.bank.standards.pass_mark import cut_for
from itembank.domain.edition import CohortResults
from itembank.domain.exam import maxima_of
from itembank.domain.examiner import ExaminerMark, by_response
from itembank.domain.identifiers import Identifiers
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import TICKS, to_marks
from itembank.options import SittingChoice
from itembank.phrases import phrase
from itembank.results.report import CandidateFeedback, Feedback, StationScore, TopicScore
from itembank.store.transaction import Transaction
from itembank.wording import listing

# In a smaller cohort, the mean and one's own marks give away too much of the others'.
FEWEST_FOR_A_COHORT_MEAN = 10


def feedback(
    tx: Transaction, which: Sequence[SittingChoice], comments: bool, by: str | None
) -> Feedback:
    chosen = choose(tx, which, for_the_board=False)
    results = chosen.results()
    written = feedback_on(tx, results, comments, by)
    final = {line.candidate: line.outcome for line in followed_up(chosen, results)}
    return replace(
        written,
        candidates=tuple(
            replace(c, after_follow_up=final.get(c.candidate)) for c in written.candidates
        ),
        notes=(*written.notes, *standing_notes(chosen, results)),
    )


def feedback_on(
    tx: Transaction, results: CohortResults, comments: bool, by: str | None
) -> Feedback:
    papers = marks_behind(tx, results)
    by = field_named(tx, by)
    stations = _by_station(tx, results, papers, comments)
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
            stations=tuple(stations[each.candidate]),
        )
        for each, topics in zip(
            results.candidates, _by_topic(results, papers, by or "topic", large), strict=True
        )
    ]
    last, check = results.sittings[-1], results.findings.check
    notes: list[str] = []
    if not results.publication:
        notes.append("These results are not published, so each file says provisional.")
    elif not by and _topics_changed(tx, results):
        notes.append(
            phrase(
                "Topics have been edited since these results were published, and stay as they "
                "were then. For the new ones, make a new edition with {publish() reason}."
            )
        )
    fields = sorted(
        {name for paper in papers for item in paper.paper.items for name in item.fields}
    )
    if fields and not any(each.topics for each in candidates):
        notes.append(
            phrase(
                "The items have no topics. To show marks by one of their fields ({}), use {by}.",
                listing(fields, last="or"),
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
        by=by or "Topic",
        candidates=tuple(candidates),
        notes=tuple(notes),
    )


def _topics_changed(tx: Transaction, published: CohortResults) -> bool:
    papers = (store.exams.paper(tx, sitting.keys.exam_id) for sitting in published.sittings)
    topics = [tuple(item.topic for item in paper.items) for paper in papers]
    return topics != [paper.topics for paper in published.findings.papers]


def _by_topic(
    results: CohortResults, papers: Sequence[MarkedSitting], by: str, with_means: bool
) -> Iterator[tuple[TopicScore, ...]]:
    combined = CombinedPapers(papers, [each.candidate for each in results.candidates])
    ticks = np.hstack([combined.ticks(paper, paper.kept) for paper in papers])
    items = [item for paper in papers for item in compress(paper.paper.items, paper.kept)]
    topic_of = [item.value_of(by) or "Other" for item in items]
    topics = sorted(set(topic_of)) if any(item.value_of(by) for item in items) else []
    member = np.array(topic_of)[:, None] == np.array(topics, str)
    earned = ticks / TICKS @ member
    available = maxima_of(items) / TICKS @ member
    means = (earned.mean(axis=0) / available).tolist() if with_means else [None] * len(topics)
    for own in earned.tolist():
        yield tuple(
            TopicScore(topic=topic, marks=got, total_marks=of, score=got / of, cohort_score=mean)
            for topic, got, of, mean in zip(topics, own, available.tolist(), means, strict=True)
        )


def _by_station(
    tx: Transaction, results: CohortResults, papers: Sequence[MarkedSitting], comments: bool
) -> dict[str, list[StationScore]]:
    scores = defaultdict(list)
    examiners = Identifiers.of_examiners(store.examiners.everyone(tx) if comments else [])
    for paper, standard, found in zip(
        papers, results.standards, results.findings.papers, strict=True
    ):
        if not has_stations(tx, paper, standard.settings):
            continue
        cut, responses = cut_for(tx, standard, paper, found.steps), paper.responses
        reached, given = (
            cut.stations_reached(responses.ticks),
            by_response(responses.examiner_marks),
        )
        codes = paper.paper.codes
        for row, column in np.argwhere(responses.presented & paper.kept).tolist():
            own = given.get((responses.candidates[row], column), [])
            said = (mark.comment for mark in own if comments and mark.comment)
            scores[responses.candidates[row]].append(
                StationScore(
                    station=codes[column],
                    marks=to_marks(responses.ticks[row, column]),
                    total_marks=to_marks(paper.paper.maxima[column]),
                    pass_marks=float(cut.station_marks[column]),
                    passed=bool(reached[row, column]),
                    domains=_domains(own),
                    comments=tuple(examiners.hidden_in(text, "[examiner]") for text in said),
                )
            )
    return scores


def _domains(marks: Sequence[ExaminerMark]) -> dict[str, str]:
    given = defaultdict(list)
    for mark in marks:
        for name, value in mark.domains:
            given[name].append(value)
    return {name: " / ".join(values) for name, values in given.items()}
