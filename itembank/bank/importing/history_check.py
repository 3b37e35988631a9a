"""The check of every import against the history of its items."""

import numpy as np

from itembank.bank.lookup import sittings
from itembank.bank.marked import mark_answers
from itembank.bank.papers import Paper
from itembank.bank.pooling import pooled
from itembank.bank.responses import Counts, Responses
from itembank.errors import ItembankError, Problem
from itembank.measure import alignment
from itembank.measure.alignment import Facilities
from itembank.measure.arrays import Floats, Ints
from itembank.store.work import Work
from itembank.wording import count, percent


def check_against_history(
    work: Work,
    source: str,
    paper: Paper,
    data: Responses | Counts,
    own_sitting: int,
    overruled: bool,
) -> list[str]:
    """Refuse shifted or unrelated columns. Plain misfit is only noted."""
    given = _given(paper, data)
    past = _past(work, paper, own_sitting)
    known = ~np.isnan(given.share + past.share)
    if given.responses.max() < alignment.FEWEST_CANDIDATES or known.sum() < alignment.FEWEST_ITEMS:
        return []
    shifted = {offset: _shifted(paper, data, given, offset) for offset in alignment.OFFSETS}
    finding = alignment.check(given, shifted, past)
    if finding and not overruled:
        raise ItembankError(
            f"{source} was not imported: it disagrees with the history of its items.",
            [Problem(_explain(finding, paper))],
            "Check the file and the key against the paper. If they are right, add --overrule "
            "--reason TEXT. The bank is unchanged.",
        )
    now, before = given.share[known], past.share[known]
    varies = np.ptp(now) > 0 and np.ptp(before) > 0
    agreement = f", and facilities correlate {np.corrcoef(now, before)[0, 1]:.2f}" if varies else ""
    note = (
        f"Checked against the history of {count(known.sum(), 'item')}: the mean facility is "
        f"{percent(now.mean(), 0)} beside {percent(before.mean(), 0)}{agreement}."
    )
    return [f"Overruled: {_explain(finding, paper)}"] if finding else [note]


def _explain(finding: alignment.Finding, paper: Paper) -> str:
    start, end = (f"item {paper.codes[c]} (position {c + 1})" for c in (finding.start, finding.end))
    if finding.offset is None:
        return (
            f"From about {start} on, facilities bear no relation to history. The likely cause is "
            "a wrong key or key version, or a file from another exam."
        )
    side = "right" if finding.offset > 0 else "left"
    return (
        f"From about {start} to {end}, the results fit history far better if they stand "
        f"{count(abs(finding.offset), 'column')} too far to the {side}. The likely cause is a "
        "column added or lost there, so that answers and key are misaligned."
    )


def _facilities(earned: Ints | Floats, responses: Ints | Floats, maxima: Ints | int) -> Facilities:
    share = earned / np.where(responses > 0, responses, np.nan) / maxima
    return Facilities(share, np.asarray(responses, float))


def _given(paper: Paper, data: Responses | Counts) -> Facilities:
    if isinstance(data, Counts):
        return _facilities(data.successes, data.successes + data.failures, 1)
    earned = data.ticks.sum(axis=0).clip(0)
    return _facilities(earned, data.presented.sum(axis=0), paper.maxima)


def _shifted(paper: Paper, data: Responses | Counts, given: Facilities, offset: int) -> Facilities:
    """Marks move as they are. Answers that the bank marked are marked again by their new key."""
    moved = given.moved(offset)
    if isinstance(data, Responses) and data.answers and data.marked_here:
        for column in np.flatnonzero(~np.isnan(moved.share)).tolist():
            version = paper.versions[column]
            if version.item.key and data.answers.codes[:, column + offset].any():
                earned = mark_answers(data.answers, column + offset, version.item).sum().clip(0)
                moved.share[column] = earned / version.max_ticks / moved.responses[column]
    return moved


def _past(work: Work, paper: Paper, own_sitting: int) -> Facilities:
    first_sits = [s for s in sittings(work) if not s.resit and s.id != own_sitting]
    history, _ = pooled(work, paper.version_ids, paper.maxima, first_sits)
    return Facilities(history.facility, history.responses)
