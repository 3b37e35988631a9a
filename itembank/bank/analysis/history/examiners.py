"""Each examiner across the years."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from itembank import store
from itembank.bank.analysis.examiners import review_examiners
from itembank.bank.analysis.history.filters import chosen_sittings, refuse_topics
from itembank.options import Filters
from itembank.progress import tracked
from itembank.results.examiners import ExaminerRecord, ExaminersHistory, ExaminerSitting
from itembank.store.transaction import Transaction


def examiners_history(tx: Transaction, filters: Filters) -> ExaminersHistory:
    refuse_topics(filters)
    named = store.examiners.sittings_marked(tx)
    sittings = [sitting for sitting in chosen_sittings(tx, filters) if sitting.id in named]
    by_name = defaultdict(list)
    for sitting in tracked(sittings, "Comparing examiners"):
        for each in review_examiners(store.sittings.marked(tx, sitting)).examiners:
            by_name[each.examiner].append(
                ExaminerSitting(
                    exam=sitting.exam,
                    cohort=sitting.cohort,
                    date=sitting.date,
                    resit=sitting.resit,
                    marked=each.marked,
                    effect=None if each.effect is None else each.effect / each.max_marks,
                    flags=each.flags,
                )
            )
    records = (_record(name, own) for name, own in by_name.items())
    return ExaminersHistory(
        examiners=tuple(sorted(records, key=lambda r: (-r.times_flagged, -abs(r.effect or 0))))
    )


def _record(name: str, sittings: Sequence[ExaminerSitting]) -> ExaminerRecord:
    effects = [(each.effect, each.marked) for each in sittings if each.effect is not None]
    return ExaminerRecord(
        examiner=name,
        marked=sum(each.marked for each in sittings),
        effect=fmean(*zip(*effects, strict=True)) if effects else None,
        times_flagged=sum(bool(each.flags) for each in sittings),
        sittings=tuple(sittings),
    )
