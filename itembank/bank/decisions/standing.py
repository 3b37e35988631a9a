"""Which results stand: those that were published, or else those of the marks as they are."""

from collections.abc import Sequence
from dataclasses import replace

from itembank import store
from itembank.bank.decisions.deciding import decide
from itembank.domain.edition import CohortResults
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.sitting import Sitting
from itembank.errors import NotFound
from itembank.store.transaction import Transaction
from itembank.wording import count


def published_results(
    tx: Transaction, sittings: Sequence[Sitting], edition: int | None = None
) -> CohortResults | None:
    """The latest edition, unless another is asked for."""
    editions = store.editions.of_papers(tx, sittings)
    if edition is None:
        return store.editions.load(tx, editions[-1]) if editions else None
    if not 1 <= edition <= len(editions):
        raise NotFound(f"These results have {count(len(editions), 'published edition')}.")
    return store.editions.load(tx, editions[edition - 1])


def superseded(tx: Transaction, sittings: Sequence[Sitting], published: CohortResults) -> bool:
    """Whether the marks or a standard that were published have been replaced."""
    if {each.id for each in sittings} != {each.id for each in published.sittings}:
        return True
    for standard in published.standards:
        now = store.standards.find(tx, standard.exam_id)
        if now is None or now.id != standard.id:
            return True
    return False


def changed_since(tx: Transaction, sittings: Sequence[Sitting], published: CohortResults) -> bool:
    """The same, or whether candidates have been added."""
    as_of = published.as_of
    late = as_of is not None and store.responses.any_came_after(tx, sittings, as_of)
    return late or superseded(tx, sittings, published)


def topics_changed(tx: Transaction, published: CohortResults) -> bool:
    """Whether the items' topics are no longer those that the edition keeps."""
    return any(
        found.topics != tuple(item.topic for item in store.exams.paper(tx, exam_id).items)
        for found, sitting in zip(published.findings.papers, published.sittings, strict=True)
        for exam_id in [sitting.keys.exam_id]
    )


def results_of(
    tx: Transaction,
    sittings: Sequence[Sitting],
    edition: int | None = None,
    *,
    for_the_board: bool = True,
) -> CohortResults:
    if published := published_results(tx, sittings, edition):
        return published
    papers = [store.sittings.marked(tx, sitting, answers=for_the_board) for sitting in sittings]
    return decide(tx, papers, for_the_board=for_the_board)


def standing_results(
    tx: Transaction, sitting: Sitting, candidate: str | None = None
) -> CohortResults:
    """As published alone, else as published with other papers, else as the marks stand.

    Results with a follow-up are of the deferred alone, and a follow-up may complete several rounds.
    """
    if alone := published_results(tx, [sitting]):
        return alone
    if with_others := [store.editions.load(tx, n) for n in store.editions.covering(tx, sitting)]:
        return max(
            reversed(with_others),
            key=lambda results: (
                results.findings.second_look is None,
                any(each.candidate == candidate for each in results.candidates),
            ),
        )
    return decide(tx, [store.sittings.marked(tx, sitting)], for_the_board=False)


def marks_behind(
    tx: Transaction, results: CohortResults, *, answers: bool = False
) -> list[MarkedSitting]:
    """Each paper as it stood for these results, with the topics that its items had then."""
    papers = []
    for sitting, found in zip(results.sittings, results.findings.papers, strict=True):
        marked = store.sittings.marked(tx, sitting, answers=answers, as_of=results.as_of)
        versions = [
            replace(version, item=replace(version.item, topic=topic))
            for version, topic in zip(marked.paper.versions, found.topics, strict=True)
        ]
        papers.append(replace(marked, paper=replace(marked.paper, versions=versions)))
    return papers
