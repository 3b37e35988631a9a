"""The review of one sitting's items."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from itembank import store
from itembank.bank.analysis.assumptions import check_assumptions, dif_flag
from itembank.bank.analysis.copying import need_few_enough, review_copying
from itembank.bank.analysis.examiners import review_agreement, review_examiners, review_venues
from itembank.bank.analysis.flags import FEWEST_FOR_FLAGS, item_flags
from itembank.bank.analysis.item_statistics import ItemStatistics, item_statistics
from itembank.bank.analysis.stations import has_stations, review_stations
from itembank.bank.lookup import choose_sitting
from itembank.bank.roll import hold_to_cohort
from itembank.bank.standards.pass_mark import cut_for
from itembank.bank.standards.whose import standard_of
from itembank.domain.correction import in_force
from itembank.domain.edition import PassMarkSteps
from itembank.domain.examiner import USUAL_TOLERANCE
from itembank.domain.item import Item
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.marks import to_marks
from itembank.domain.standard import StoredStandard
from itembank.errors import Conflict, NoAnswer
from itembank.formats.attributes import Attributes, read_attributes
from itembank.formats.items.markup import lettered, readable
from itembank.measure.arrays import defined
from itembank.measure.tally import FEWEST_RESPONSES
from itembank.options import File, Reading, SittingChoice
from itembank.results.review import Choice, DifSize, Flag, ItemReview, ItemUse, Review
from itembank.store.transaction import Transaction

_FEWEST_FOR_FIFTHS = 100


def review(
    tx: Transaction, which: SittingChoice, groups: File | None, reading: Reading, copying: bool
) -> Review:
    sitting = choose_sitting(tx, which)
    if copying and tx.in_a_meeting:
        raise Conflict("Scripts that are too alike are private, and are not shown in a meeting.")
    if copying:
        need_few_enough(tx, sitting)
    marked = store.sittings.marked(tx, sitting, answers=True)
    if marked.paper.kind.is_a_single_mark:
        raise NoAnswer(f"{marked.paper.exam} is a single mark, and has no items to review.")
    standard = standard_of(tx, marked.sitting)
    read = None
    if groups is not None:
        read = read_attributes(groups, reading, marked.responses.candidates)
        hold_to_cohort(tx, marked.sitting.keys.cohort_id, groups.name, read.claims)
    # Here and not in `review_sitting`, which the board's reports share.
    alike = review_copying(marked) if copying else None
    reviewed = review_sitting(tx, marked, standard, groups=read.held if read else None)
    return replace(reviewed, copying=alike, notes=(*(read.notes if read else ()), *reviewed.notes))


def review_sitting(
    tx: Transaction,
    marked: MarkedSitting,
    standard: StoredStandard | None,
    steps: PassMarkSteps | None = None,
    groups: Attributes | None = None,
    brief: bool = False,
) -> Review:
    """`steps` are those of the results that the review goes with.

    A `brief` one is for the board's decisions, so it leaves out the model's fit and the stations.
    """
    settings, cut = standard.settings if standard else None, None
    if standard and not brief and has_stations(tx, marked, standard.settings):
        with suppress(NoAnswer, Conflict):  # `classify` says why
            cut = cut_for(tx, standard, marked, steps)
    people = review_examiners(marked)
    items = item_statistics(tx, marked)
    assumptions, dif = ([], []) if brief else check_assumptions(marked, items.fitted, groups)
    flags = item_flags(items)
    for item_dif in dif:
        if item_dif.size is not DifSize.NEGLIGIBLE:
            flags[marked.paper.column(item_dif.item)].append(dif_flag(item_dif))
    notes = []
    if not marked.one_paper:
        notes.append("Candidates were given different items, so there are no Rasch figures.")
    elif items.fitted is None:
        notes.append(f"There are no Rasch figures: they need {FEWEST_RESPONSES} candidates.")
    if len(marked.responses) < FEWEST_FOR_FLAGS:
        notes.append(f"With fewer than {FEWEST_FOR_FLAGS} candidates, no item can be judged.")
    if marked.responses.answers is None and not marked.responses.examiner_marks:
        notes.append(
            "Only marks are stored, so options cannot be shown nor a better key suggested."
        )
    sitting = marked.sitting
    return Review(
        exam=sitting.exam,
        cohort=sitting.cohort,
        date=sitting.date,
        resit=sitting.resit,
        candidates=len(marked.responses),
        items=tuple(_item(items, column, raised) for column, raised in enumerate(flags)),
        assumptions=tuple(assumptions),
        dif=tuple(dif),
        stations=() if brief else review_stations(tx, marked, cut, settings),
        examiners=people.examiners,
        adjusted=any(correction.effects for correction in in_force(marked.corrections)),
        variances=people.variances,
        reliability=people.reliability,
        linking=people.linking,
        venues=review_venues(marked, cut.pass_mark if cut else None),
        agreement=review_agreement(
            marked, settings.marker_tolerance if settings else USUAL_TOLERANCE
        ),
        notes=(*notes, *people.notes),
    )


def _item(items: ItemStatistics, column: int, flags: Sequence[Flag]) -> ItemReview:
    marked = items.marked
    item = marked.paper.versions[column].item
    return ItemReview(
        item=item.code,
        position=column + 1,
        topic=item.topic,
        question=_question(item),
        key=marked.items[column].key,
        max_marks=to_marks(item.max_ticks),
        status=_use(marked, column),
        responses=int(items.responses[column]),
        facility=defined(items.facility[column]),
        discrimination=defined(items.discrimination[column]),
        difficulty=defined(items.rasch.difficulty[column]),
        difficulty_se=defined(items.rasch.se[column]),
        infit=defined(items.rasch.infit[column]),
        outfit=defined(items.rasch.outfit[column]),
        earlier_facility=defined(items.past.facility[column]),
        earlier_responses=int(items.past.responses[column]),
        options=_choices(items, column),
        flags=tuple(flags),
    )


def _question(item: Item) -> str | None:
    return " ".join([readable(item.question, item), *lettered(item)]).strip() or None


def _use(marked: MarkedSitting, column: int) -> ItemUse:
    if marked.measuring[column]:
        return ItemUse.COUNTED
    if marked.in_history[column]:
        return ItemUse.PILOT
    return ItemUse.CREDITED if marked.kept[column] else ItemUse.DROPPED


def _choices(items: ItemStatistics, column: int) -> tuple[Choice, ...]:
    responses = items.marked.responses
    if responses.answers is None or not responses.answers.codes[:, column].any():
        return ()
    accepted = (items.marked.items[column].key or "").split("|")
    rows = responses.presented[:, column]
    codes, rest = responses.answers.codes[rows, column], items.rest[rows, column]
    ranked = codes[np.argsort(rest, kind="stable")]
    groups = 5 if len(codes) >= _FEWEST_FOR_FIFTHS else 3
    counts = np.bincount(codes)
    bands = np.array_split(ranked, min(len(codes), groups))
    by_band = np.array([np.bincount(band, minlength=len(counts)) / len(band) for band in bands])
    rest_scores = np.bincount(codes, rest).tolist()
    choices = (
        Choice(
            answer=responses.answers.texts[code] or "none",
            is_key=bool(code) and responses.answers.texts[code] in accepted,
            candidates=people,
            share=people / len(codes),
            mean_rest_score=rest_scores[code] / people,
            by_ability=tuple(by_band[:, code].tolist()),
        )
        for code, people in enumerate(counts.tolist())
        if people
    )
    return tuple(sorted(choices, key=lambda choice: (len(choice.answer), choice.answer)))
