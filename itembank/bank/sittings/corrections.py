"""From a request to a correction that the sitting can take, and storing it."""

from dataclasses import replace

from itembank import store
from itembank.bank.items.holds import still_corrected
from itembank.bank.items.readiness import defects_of
from itembank.bank.items.revisions import check_item, corrected_version
from itembank.bank.items.status import set_status
from itembank.bank.sittings.counts import recount
from itembank.bank.sittings.examiners import effects_to_take_off, what_adjusting_assumes
from itembank.bank.standards.no_detriment import restorable
from itembank.bank.standards.whose import standard_of
from itembank.domain.correction import Correction, CorrectionKind, NewKey, in_force
from itembank.domain.exam_kind import ExamKind
from itembank.domain.item import ItemStatus, ItemVersion, likely_options
from itembank.domain.keys import is_true_false, options_needed, parse_key
from itembank.domain.log import LoggedChange
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import parse_marks, to_marks
from itembank.domain.responses import Responses, mark_answers
from itembank.errors import BadInput, BadOption, Conflict, NotFound, Problems
from itembank.formats.results.single_mark import verdict
from itembank.options import CorrectionRequest
from itembank.phrases import phrase
from itembank.store.transaction import Transaction
from itembank.wording import marks

# What each kind must name: whether an item, and whether a candidate.
_TARGETS = {
    CorrectionKind.DROP: [(True, False)],
    CorrectionKind.KEY: [(True, False)],
    CorrectionKind.CREDIT: [(True, False)],
    CorrectionKind.MARK: [(True, True)],
    CorrectionKind.SET_ASIDE: [(False, True)],
    CorrectionKind.EXAMINERS: [(False, False)],
    CorrectionKind.UNDO: [(True, False), (True, True), (False, True), (False, False)],
}


def with_its_item(marked: MarkedSitting, request: CorrectionRequest) -> CorrectionRequest:
    """A single mark needs no item to be named, and a sign-off takes a verdict for it."""
    kind = marked.paper.kind
    if kind is ExamKind.SIGN_OFF and request.marks is not None:
        if (mark := verdict(str(request.marks))) is None:
            raise BadOption(
                phrase("For a sign-off, {marks} is pass or fail, not {}.", request.marks)
            )
        request = replace(request, marks=mark)
    undoes_a_mark = request.undo and request.candidate and request.candidate not in marked.set_aside
    if kind.is_a_single_mark and not request.item and (request.marks is not None or undoes_a_mark):
        return replace(request, item=marked.paper.codes[0])
    return request


def _kind_of(request: CorrectionRequest) -> CorrectionKind:
    given = {
        CorrectionKind.DROP: request.drop,
        CorrectionKind.KEY: request.key is not None,
        CorrectionKind.CREDIT: request.credit_all,
        CorrectionKind.MARK: request.marks is not None,
        CorrectionKind.SET_ASIDE: request.set_aside,
        CorrectionKind.EXAMINERS: request.examiners and not request.undo,
        CorrectionKind.UNDO: request.undo,
    }
    kinds = [kind for kind, chosen in given.items() if chosen]
    target = bool(request.item), bool(request.candidate)
    if len(kinds) != 1 or target not in _TARGETS[kinds[0]] or request.examiners == any(target):
        raise BadOption(
            phrase(
                "Make one correction: {item} with {drop}, {key} or {credit_all}; {candidate} with "
                "{item} and {marks}; {candidate} with {set_aside}; or {examiners}. To take one "
                "back, give {undo} with only its item, its candidate, both or {examiners}."
            )
        )
    return kinds[0]


def correction_for(
    tx: Transaction, marked: MarkedSitting, request: CorrectionRequest
) -> Correction:
    kind = _kind_of(request)
    column = marked.paper.column(request.item) if request.item else None
    who = request.candidate or None
    if who and not (isinstance(marked.imported, Responses) and who in marked.imported.candidates):
        raise NotFound(
            f"{marked.sitting} has no marks for candidate {who}.",
            remedy=phrase(
                "Ids are exact, leading zeros included. To add a candidate, use "
                "{add_cohort() append}."
            ),
        )
    correction = Correction(kind, column, who)
    if request.key is not None and column is not None:
        correction = replace(correction, new_key=_new_key(tx, marked, column, request.key))
    if request.marks is not None and column is not None and who:
        correction = replace(
            correction,
            ticks=_new_mark(_as_it_may_count(tx, marked), column, who, str(request.marks)),
        )
    if correction.kind is CorrectionKind.EXAMINERS:
        correction = replace(correction, effects=effects_to_take_off(marked))
    standing = {standing.target: standing for standing in in_force(marked.corrections)}.get(
        correction.target
    )
    if correction.kind is CorrectionKind.UNDO and standing is None:
        raise NotFound(
            "There is no such correction to undo.", remedy=phrase("They are all in {log()}.")
        )
    same = standing and standing.effects == correction.effects
    if standing and same and standing.describe(marked.paper) == correction.describe(marked.paper):
        raise Conflict(f"That is already done: {standing.describe(marked.paper)}.")
    return correction


def _as_it_may_count(tx: Transaction, marked: MarkedSitting) -> MarkedSitting:
    """Under a rule of no detriment, a mark on a dropped item still matters."""
    standard = standard_of(tx, marked.sitting)
    return marked.with_items_back(restorable(marked, standard.settings if standard else None))


def _new_mark(marked: MarkedSitting, column: int, candidate: str, text: str) -> int:
    if candidate in marked.set_aside:
        raise Conflict(f"Candidate {candidate} is set aside.", remedy="Undo that first.")
    responses, item = marked.responses, marked.items[column]
    row = responses.row_of[candidate]
    if not (marked.marked_on_merit[column] and responses.presented[row, column]):
        raise Conflict("That item is dropped, credited to all, or was not given to them.")
    ticks, step = parse_marks(text), item.step_ticks
    off_step = step and ticks and ticks > 0 and ticks % step
    if ticks is None or off_step or not -item.penalty_ticks <= ticks <= item.max_ticks:
        steps = f", in steps of {marks(to_marks(step))}" if step else ""
        raise BadInput(
            f"{text} is not a mark of item {item.code}, which runs from "
            f"{marks(to_marks(-item.penalty_ticks))} to {marks(to_marks(item.max_ticks))}{steps}."
        )
    # Agreeing on the markers' mean settles their query.
    disputed = len([m for m in marked.examiner_marks if m[:2] == (candidate, column)]) > 1
    if responses.ticks[row, column] == ticks and not disputed:
        raise Conflict(f"Candidate {candidate} already has that mark.")
    return ticks


def _new_key(tx: Transaction, marked: MarkedSitting, column: int, text: str) -> NewKey:
    version, given = marked.paper.versions[column], marked.imported
    item = version.item
    if not isinstance(given, Responses) or not given.answers or not given.has_answers_to(column):
        raise Conflict(
            f"{marked.sitting} has no stored answers to item {item.code}, so it cannot be "
            "re-marked.",
            remedy=phrase(
                "Attach them: give the items their keys with {add_items()}, and use {add_cohort()} "
                "for the same sitting on the file of answers (for Moodle, on Grades with "
                "{responses}). Or use {drop} or {credit_all}."
            ),
        )
    key = parse_key(text, true_false=is_true_false(item.options))
    options = len(item.options) or likely_options(marked.paper.items)
    if key is None or options_needed(key) > options:
        raise BadInput(
            f"{text} is not a key of item {item.code}.", remedy="Write B, BD or 'B or C'."
        )
    if key in (marked.items[column].key, item.key):
        raise Conflict(
            f"Item {item.code} has the key {key}.", remedy=phrase("To go back to it, use {undo}.")
        )
    if item.key and (mark_answers(given.answers, column, item) != given.ticks[:, column]).any():
        raise Conflict(
            f"The stored marks of item {item.code} do not all follow from its key and rule, "
            "so re-marking would wipe out marks that were given by hand.",
            remedy=phrase(
                "Correct the candidates' marks one by one, or use {drop} or {credit_all}."
            ),
        )
    (pictured,) = store.items.with_images(tx, [version])
    rekeyed = replace(pictured.item, key=key, kind=None, weights=())
    problems = Problems("The key")
    check_item(rekeyed, "", problems)
    problems.raise_any()
    existing = corrected_version(tx, version, rekeyed)
    return NewKey(rekeyed, existing.id if existing else None)


def store_correction(
    tx: Transaction, before: MarkedSitting, correction: Correction, logged: LoggedChange
) -> list[str]:
    """Returns notes on what that does to the item."""
    new_key, column = correction.new_key, correction.whole_item
    if new_key and new_key.version_id is None and column is not None:
        version = store.items.add_version(tx, before.paper.versions[column], new_key.item)
        correction = replace(correction, new_key=NewKey(new_key.item, version.id))
    store.corrections.add(tx, before.sitting, correction, logged)
    recount(tx, replace(before, corrections=[*before.corrections, correction]))
    if correction.effects:
        return what_adjusting_assumes(before)
    if column is None:
        return []
    notes = []
    if new_key and before.dropped_or_credited[column]:
        notes.append(
            "The item had been dropped or credited to all. It now counts for everyone, by the new "
            "key. To keep it out, drop or credit it again."
        )
    if new_key and before.paper.items[column].weights:
        notes.append("The item's weights were for its old key, so it is re-marked without them.")
    item_id = before.paper.item_ids[column]
    (version,) = store.items.with_images(tx, store.items.current(tx, [item_id]))
    if correction.kind is CorrectionKind.UNDO:
        return _release(tx, version, logged)
    return [*notes, *_hold(tx, version, logged)]


def _hold(tx: Transaction, version: ItemVersion, logged: LoggedChange) -> list[str]:
    if version.status in (ItemStatus.RETIRED, ItemStatus.DRAFT):
        return []
    if version.status is ItemStatus.ACTIVE:
        set_status(tx, [version], ItemStatus.HELD, logged)
    return [
        phrase(
            "Item {} is held for review: mend it with {edit_items()} or {add_items()}, "
            "then {release_items()}.",
            version.code,
        )
    ]


def _release(tx: Transaction, version: ItemVersion, logged: LoggedChange) -> list[str]:
    """Let an item go when its last correction is undone, if it was a correction that held it."""
    if version.status is not ItemStatus.HELD or still_corrected(tx, version.item_id):
        return []
    held_for_this = store.item_edits.status_is_from_a_correction(tx, version.item_id)
    if held_for_this and not defects_of(version.item):
        set_status(tx, [version], ItemStatus.ACTIVE, logged)
        return []
    return [phrase("Item {} stays held, until {release_items()}.", version.code)]
