"""Correcting one sitting, and withdrawing one that was loaded by mistake."""

from dataclasses import replace

import numpy as np
from sqlalchemy import select

from itembank.bank import publications, versioning
from itembank.bank.classifying import changed_since, differences
from itembank.bank.counts import recount
from itembank.bank.importing.answers import likely_options
from itembank.bank.judging import judge
from itembank.bank.lookup import SittingRow, choose_sitting, sitting_by_id, sittings
from itembank.bank.marked import (
    Amendment,
    Marked,
    in_force,
    load_amendments,
    load_marked,
    mark_answers,
)
from itembank.bank.papers import Version, load_paper, with_images
from itembank.bank.publications import Judged
from itembank.bank.responses import Responses, candidate_ids
from itembank.bank.standards.stored import find_standard, standard_by_id
from itembank.errors import ItembankError, Problems, UsageError
from itembank.keys import is_true_false, options_needed, parse_key
from itembank.marks import parse_marks, to_marks
from itembank.options import Correction, Sitting, need_reason
from itembank.results.common import Done
from itembank.results.sittings import Adjusted
from itembank.store import models
from itembank.store.work import Work
from itembank.wording import count, listing, marks

# What each kind of correction must name: an item, a candidate.
_NAMES = {
    "drop": [(True, False)],
    "key": [(True, False)],
    "credit": [(True, False)],
    "mark": [(True, True)],
    "set-aside": [(False, True)],
    "undo": [(True, False), (True, True), (False, True)],
}


def adjust(work: Work, which: Sitting, correction: Correction, reason: str) -> Adjusted:
    reason = need_reason(reason, "adjust")
    kind = _kind(correction)
    sitting = choose_sitting(work, which)
    before = load_marked(work, sitting, answers=kind == "key")
    amendment = _amendment(work, before, kind, correction)
    after = replace(before, amendments=[*before.amendments, amendment])
    if not after.measuring.any() or (not sitting.counts_only and not len(after.responses)):
        raise ItembankError("That would leave nothing in the sitting.", remedy="Use withdraw.")
    old, new, editions = _effects(work, before, after)
    item_id = None if amendment.column is None else before.paper.versions[amendment.column].item_id
    entry = work.log(
        f"adjust ({kind})",
        reason=reason,
        exams=[sitting.exam_id],
        cohort=sitting.cohort_id,
        items=[item_id] if item_id else [],
    )
    after = _store(work, entry, after)
    notes = _hold(work, before, amendment) if amendment.candidate is None else []
    numbers = [publications.store(work, entry, j, sitting.cohort_id, n).number for n, j in editions]
    if not old:
        notes.append("This sitting is not classified, so no result is shown.")
    return Adjusted(
        **sitting.name,
        change=amendment.describe(before.paper),
        pass_mark_before=old.result.pass_mark if old else None,
        pass_mark_after=new.result.pass_mark if new else None,
        marks_changed=_totals_changed(before, after),
        changes=differences(old.result, new.result, marks=bool(numbers)) if old and new else (),
        editions=tuple(numbers),
        notes=tuple(notes),
    )


def _kind(correction: Correction) -> str:
    given = {
        "drop": correction.drop,
        "key": correction.key is not None,
        "credit": correction.credit_all,
        "mark": correction.marks is not None,
        "set-aside": correction.set_aside,
        "undo": correction.undo,
    }
    kinds = [kind for kind, chosen in given.items() if chosen]
    if (
        len(kinds) != 1
        or (bool(correction.item), bool(correction.candidate)) not in _NAMES[kinds[0]]
    ):
        raise UsageError(
            "Make one correction: --item with --drop, --key or --credit-all; --candidate with "
            "--item and --marks; --candidate with --set-aside; or the same names with --undo."
        )
    return kinds[0]


def _amendment(work: Work, marked: Marked, kind: str, correction: Correction) -> Amendment:
    column = marked.paper.column(correction.item) if correction.item else None
    amendment = Amendment(kind, column, correction.candidate)
    given = marked.imported
    who = correction.candidate
    if who and not (isinstance(given, Responses) and who in given.candidates):
        raise ItembankError(
            f"{marked.sitting} has no marks for candidate {who}.",
            remedy="Ids are exact, leading zeros included. To add a candidate, use add-cohort "
            "--append.",
        )
    if kind == "key" and column is not None:
        amendment = replace(amendment, version=_rekeyed(work, marked, column, correction.key or ""))
    elif kind == "mark" and column is not None and isinstance(given, Responses):
        if not (marked.measuring[column] and given.presented[given.row_of[who or ""], column]):
            raise ItembankError("That item is dropped, credited to all, or was not given to them.")
        amendment = replace(amendment, ticks=_mark(marked.versions[column], str(correction.marks)))
        if (row := marked.responses.row_of.get(who or "")) is None:
            raise ItembankError(f"Candidate {who} is set aside.", remedy="Undo that first.")
        if marked.responses.ticks[row, column] == amendment.ticks:
            raise ItembankError(f"Candidate {who} already has that mark.")
    standing = [each for each in in_force(marked.amendments) if each.target == amendment.target]
    if kind == "undo" and not standing:
        raise ItembankError("There is no such correction to undo.", remedy="See: itembank log")
    if standing and standing[0].describe(marked.paper) == amendment.describe(marked.paper):
        raise ItembankError(f"That is already done: {standing[0].describe(marked.paper)}.")
    return amendment


def _mark(version: Version, text: str) -> int:
    ticks = parse_marks(text)
    lowest = -(version.item.penalty_ticks or 0)
    step = version.item.step_ticks
    if (
        ticks is None
        or not lowest <= ticks <= version.max_ticks
        or (step and ticks > 0 and ticks % step)
    ):
        steps = f", in steps of {marks(to_marks(step))}" if step else ""
        raise ItembankError(
            f"{text} is not a mark of item {version.code}, which runs from "
            f"{marks(to_marks(lowest))} to {marks(to_marks(version.max_ticks))}{steps}."
        )
    return ticks


def _rekeyed(work: Work, marked: Marked, column: int, text: str) -> Version:
    version, given = marked.paper.versions[column], marked.imported
    if not (
        isinstance(given, Responses)
        and given.answers
        and (given.answers.codes[:, column] > 0)[given.answered[:, column]].all()
    ):
        raise ItembankError(
            f"{marked.sitting} has no stored answers to item {version.code}, so it cannot be "
            "re-marked.",
            remedy="Attach them: give the items their keys with add-items, and run add-cohort for "
            "the same sitting on the file of answers (for Moodle, on Grades with --responses). "
            "Or use --drop or --credit-all.",
        )
    item = version.item
    key = parse_key(text, true_false=is_true_false(item.options or ()))
    if key is None or options_needed(key) > (
        len(item.options or ()) or likely_options(marked.paper)
    ):
        raise ItembankError(
            f"{text} is not a key of item {version.code}.", remedy="Write B, BD or 'B or C'."
        )
    if key == marked.versions[column].item.key or key == item.key:
        raise ItembankError(
            f"Item {version.code} has the key {key}.", remedy="To go back to it, use --undo."
        )
    if item.key and (mark_answers(given.answers, column, item) != given.ticks[:, column]).any():
        raise ItembankError(
            f"The stored marks of item {version.code} do not all follow from its key and rule, "
            "so re-marking would wipe out marks that were given by hand.",
            remedy="Correct the candidates' marks one by one, or use --drop or --credit-all.",
        )
    rekeyed = with_images(work, [version])[0]
    problems = Problems("The key")
    rekeyed = replace(rekeyed, item=replace(rekeyed.item, key=key, kind=None))
    versioning.check(rekeyed.item, problems)
    problems.raise_any()
    # Until it is stored, a new version has an id that no history has.
    return versioning.corrected_version(work, rekeyed) or replace(rekeyed, id=-version.id)


def _effects(
    work: Work, before: Marked, after: Marked
) -> tuple[Judged | None, Judged | None, list[tuple[int, Judged]]]:
    """The results before and after, and a numbered new edition of all that is published."""
    sitting, old, new, editions = before.sitting, None, None, []
    for publication_id in publications.covering(work, sitting):
        published = publications.load(work, publication_id)
        rows = [sitting_by_id(work, sitting_id) for sitting_id in published.sitting_ids]
        if sitting.id not in published.sitting_ids or changed_since(work, rows, published):
            raise ItembankError(
                f"The marks or the standard of {sitting} have changed since it was published.",
                remedy="Publish those changes first, so that each edition has its own reason.",
            )
        papers = [after if row.id == sitting.id else load_marked(work, row) for row in rows]
        judged = judge(
            work, papers, [standard_by_id(work, each) for each in published.standard_ids]
        )
        editions.append((len(publications.editions(work, rows)) + 1, judged))
        if old is None or len(rows) == 1:
            old, new = published, judged
    classified = not sitting.counts_only and before.one_paper and after.one_paper
    if old is None and classified and find_standard(work, sitting.exam_id):
        old, new = judge(work, [before]), judge(work, [after])
    return old, new, editions


def _store(work: Work, entry: models.Log, after: Marked) -> Marked:
    amendment = after.amendments[-1]
    if amendment.version and amendment.version.id < 0:
        amendment = replace(amendment, version=versioning.version_like(work, amendment.version))
        after = replace(after, amendments=[*after.amendments[:-1], amendment])
    work.add(
        models.Correction(
            sitting_id=after.sitting.id,
            kind=amendment.kind,
            position=None if amendment.column is None else amendment.column + 1,
            candidate_id=candidate_ids(work, after.sitting.cohort_id).get(
                amendment.candidate or ""
            ),
            version_id=amendment.version.id if amendment.version else None,
            ticks=amendment.ticks,
            log_id=entry.id,
        )
    )
    recount(work, after)
    return after


def _hold(work: Work, marked: Marked, amendment: Amendment) -> list[str]:
    """Hold a corrected item for review, and let it go when its last correction is undone."""
    version = marked.paper.versions[amendment.column or 0]
    item = work.session.get_one(models.Item, version.item_id)
    if item.status == "retired":
        return []
    if amendment.kind != "undo":
        item.status = "held"
        return [
            f"Item {version.code} is held for review: mend it with add-items, then release-item."
        ]
    corrected = models.Sitting.id.in_(select(models.Correction.sitting_id))
    if not any(_corrects(work, sitting, item.id) for sitting in sittings(work, corrected)):
        item.status = "active"
    return []


def _corrects(work: Work, sitting: SittingRow, item_id: int) -> bool:
    versions = load_paper(work, sitting.exam_id).versions
    return any(
        each.candidate is None and versions[each.column or 0].item_id == item_id
        for each in in_force(load_amendments(work, sitting.id))
    )


def _totals_changed(before: Marked, after: Marked) -> int:
    if before.sitting.counts_only:
        return 0
    old, new = (
        dict(zip(m.responses.candidates, m.totals.tolist(), strict=True)) for m in (before, after)
    )
    return int(np.sum([old.get(code) != new.get(code) for code in {*old, *new}]))


def withdraw(work: Work, which: Sitting, reason: str) -> Done:
    """Take a sitting out of the history. Its marks, and anything published, stay on record."""
    reason = need_reason(reason, "withdraw")
    sitting = choose_sitting(work, which)
    if publications.covering(work, sitting):
        raise ItembankError(
            f"The results of {sitting} are published, and stay.",
            remedy="Correct them with adjust, or supersede the marks with add-cohort --replace.",
        )
    name = sitting.name
    relying = [
        standard.result["exam"]
        for standard in work.session.scalars(select(models.Standard).filter_by(superseded=False))
        if standard.inputs["sitting_id"] == sitting.id
        or any(name.items() <= source.items() for source in standard.result["used"])
    ]
    work.log("withdraw", reason=reason, exams=[sitting.exam_id], cohort=sitting.cohort_id)
    work.session.get_one(models.Sitting, sitting.id).status = "withdrawn"
    note = (
        f"{count(len(relying), 'stored standard')} used it, and stand until replaced: "
        f"{listing(relying)}."
    )
    return Done(summary=f"Withdrew {sitting} from the history.", notes=(note,) if relying else ())
