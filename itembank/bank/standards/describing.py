"""A stored standard, put into words."""

from itembank import store
from itembank.bank.scale import attainable_totals
from itembank.bank.standards.computing import ThinHistory, basis_of, thin_history
from itembank.bank.standards.methods import method_named
from itembank.domain.history import Exclusion
from itembank.domain.marks import exact, to_marks
from itembank.domain.standard import Source, SourceRole, StoredStandard
from itembank.measure.decisions import lowest_passing
from itembank.phrases import phrase
from itembank.results.common import Signed
from itembank.results.standards import SittingUsed, Standard
from itembank.store.transaction import Transaction
from itembank.wording import percent

_MARKS_HAVE_CHANGED = "Its items' marks have changed since, so announce the marks to pass anew."
_SET_IT_AGAIN = phrase(
    "Its items' marks have changed since, so it cannot be applied. Set it again with "
    "{set_standard() replace reason}."
)
_BECAUSE = {
    Exclusion.OWN: "it is a sitting of this exam",
    Exclusion.RESIT: "it is a resit",
    Exclusion.LATER: "it is after this exam's first sitting",
    Exclusion.TOO_EARLY: phrase("it is before {since}"),
    Exclusion.OTHER_COHORT: phrase("it is not among {cohorts}"),
    Exclusion.OTHER_SERIES: "it is not in this exam's series",
    Exclusion.CORRECTED: "these items were dropped or credited to everyone",
    Exclusion.OTHER_VERSION: "it used other versions of these items",
}


def only_some_history(exam: str, thin: ThinHistory, items: int) -> str:
    share = percent(thin.share, 0)
    return f"Only {share} of the marks of {exam} have history ({thin.items} of {items} items)"


def describe_standard(tx: Transaction, standard: StoredStandard) -> Standard:
    terms = standard.terms
    logged = store.log.by_id(tx, terms.chosen) if terms.chosen else standard.logged
    basis = basis_of(standard)
    method = method_named(terms.settings.method)
    explanation, may_give_way = method.explain(tx, basis), method.is_provisional(terms.settings)
    notes = list(explanation.notes)
    if thin := thin_history(basis):
        notes.insert(0, f"{only_some_history(standard.exam, thin, len(terms.maxima))}.")
    to_pass, paper = terms.marks_to_pass, store.exams.paper(tx, standard.exam_id)
    if tuple(paper.maxima.tolist()) != terms.maxima:
        to_pass = to_marks(lowest_passing(attainable_totals(tx, paper), exact(terms.pass_mark)))
        notes.insert(0, _SET_IT_AGAIN if method.rests_on_items else _MARKS_HAVE_CHANGED)
    return Standard(
        exam=standard.exam,
        method=terms.settings.method,
        pass_mark=terms.pass_mark,
        pass_mark_se=terms.se,
        pass_mark_interval=terms.interval,
        marks_to_pass=to_pass,
        total_marks=to_marks(int(paper.maxima.sum())),
        items=len(terms.maxima),
        settings=terms.settings,
        basis=explanation.sentence,
        bayesian=explanation.bayesian,
        panel=method.review_panel(tx, standard, basis.inputs),
        used=tuple(map(_used, basis.with_role(SourceRole.HISTORY))),
        left_out=tuple(map(_used, basis.with_role(SourceRole.LEFT_OUT))),
        signed=Signed(by=logged.author, at=logged.when, reason=logged.reason),
        after_marks=terms.after_marks,
        announced_pass_mark=terms.pass_mark,
        provisional=may_give_way or bool(terms.settings.add_sem),
        may_give_way=may_give_way,
        likely_pass_mark=terms.likely,
        notes=tuple(notes),
    )


def _used(source: Source) -> SittingUsed:
    sitting = source.sitting
    return SittingUsed(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        items=source.items,
        responses=source.responses,
        left_out_because=_BECAUSE[source.exclusion] if source.exclusion else None,
    )
