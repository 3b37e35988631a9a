"""What a caller gives the use cases. Each interface builds its own form from these fields."""

import datetime as dt
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict

from itembank.domain.decision import Policy
from itembank.domain.standard import Rounding, RoundTo
from itembank.errors import BadOption, need_reason
from itembank.phrases import Field, phrase
from itembank.validation import Validated
from itembank.wording import fold


@dataclass(frozen=True)
class File(Validated):
    """A file in memory. `beside` holds the pictures that a table of items names, by their paths."""

    name: str
    data: bytes = field(repr=False)
    beside: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    folder: Path | None = field(default=None, repr=False)  # where it lay, if it was on disk


Location = str | os.PathLike[str]
Readable = Location | bytes | File
Proportion = str | float
ItemOrder = Literal["added", "item", "topic", "status", "responses", "facility", "discrimination"]
Hidden = Literal["count", "leave-out"]
KeyBy = Literal["bold", "colour", "highlight", "underline", "italic", "none"]
Date = str | int | dt.date

KEEP_PASSES = "Published passes stand, although the marks no longer give them."
REVOKE_PASSES = "Published passes that the marks no longer give are taken away."
ACCEPT = "Publish although the check with this code fails, or with all every check. Repeatable."
ROUND = "The round of a resit: 2 for the first resit of its component, and so on."
REWRITTEN = "New wording makes a new version, with no history."
SAME_ITEMS = "Moved options and new wording keep the history."
DRAFT = "New items are drafts until they are approved. No item but a draft is overwritten."
FILL_BLANKS = "Only give the bank's items what they lack, as from a backup. Replace nothing."
BOARD_REASON = "Why. The board may see this, so say nothing here about a candidate."
PRIVATE_REASON = "Why. This is private: only the officer's log shows it."
CORRECTION_REASON = "Why. The board sees this for a whole item. Otherwise it is private."
RATINGS_REASON = "Why. The board may see this for judges' ratings. For grades it is private."
ERASURE_REASON = "Why. It is about the person, so the log keeps only that there was a reason."
NEW_CANDIDATES = "The ids that the cohort lacks are new people, and no slips."
CORRECT = "The list's names and person ids replace those that the bank has. It needs a reason."
SWAP = "Last year's exam and the one in its place, as P26=P27. Repeatable."
BY_FIELD = "Take this named field of the items as their topic."
SERIES = "The exam's series: the exams whose candidates are alike from year to year."
PROGRESS_TEST = "It is a progress test: all years sit it, and ? means don't know."
_A_FIELD = Field("field", "Specialty=Renal")


def option(help: str, default: Any = None, *, heading: str | None = None) -> Any:
    """Return a field with its help. Those with a `heading` are listed apart, under it."""
    return field(default=default, metadata={"help": help, "heading": heading})


_of_a_file = partial(option, heading="If a file needs explaining")
_of_a_method = partial(option, heading="Settings of particular methods")
_of_regulations = partial(option, heading="If the regulations ask for it")
_seldom = partial(option, heading="Seldom needed")


def split_names(names: Sequence[str]) -> list[str]:
    """Names from an option that can be repeated or given a list with commas."""
    return [name.strip() for given in names for name in given.split(",") if name.strip()]


def named_values(given: Sequence[str], example: Field = _A_FIELD) -> dict[str, str]:
    """Read an option that is written as NAME=VALUE."""
    parts = [pair.partition("=") for pair in given]
    if not all(name.strip() and sign for name, sign, _ in parts):
        raise BadOption(phrase("Write each name with its value, as in {}.", example))
    return {name.strip(): value.strip() for name, _, value in parts}


@dataclass(frozen=True)
class SittingChoice(Validated):
    """One cohort's sitting of one exam. Give as much as it takes to tell it from the others."""

    exam: str
    cohort: str | None = None
    date: Date | None = None
    resit: bool | None = None
    round: int | None = None


@dataclass(frozen=True, kw_only=True)
class Reading(Validated):
    """How to read a table, where the file itself does not say."""

    sheet: str | None = _of_a_file("The sheet of the workbook to read.")
    encoding: str | None = _of_a_file(
        "The code page of a text file that is not Unicode, as cp1250."
    )
    hidden: Hidden | None = _of_a_file("What to do with a sheet's hidden rows and columns.")
    column: Sequence[str] = _of_a_file(
        "Read one heading as another, as 'Question stem=stem' or 'Answer *=*'. Repeatable.", ()
    )
    mapping: str | None = _of_a_file("Read the headings as they were saved under this name.")
    save_mapping: str | None = _of_a_file(
        "Save the way in which headings are read, under this name."
    )
    ignore: Sequence[str] = _of_a_file(
        "Leave out the file's column with this heading, or its row with this id. Repeatable.", ()
    )
    keep: Sequence[str] = _of_a_file(
        "This heading or id reads like a total, but is an item, candidate or judge. Repeatable.", ()
    )

    @property
    def ignored(self) -> frozenset[str]:
        return frozenset(map(fold, self.ignore))


class HowToRead(TypedDict, total=False):
    """The fields of `Reading`, for the calls that take them as keywords."""

    sheet: str | None
    encoding: str | None
    hidden: Hidden | None
    column: Sequence[str]
    mapping: str | None
    save_mapping: str | None
    ignore: Sequence[str]
    keep: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ItemReading(Reading):
    """How to read a file of items."""

    key_by: KeyBy | None = _of_a_file("What shows the right option in a Word document.")


class HowToReadItems(HowToRead, total=False):
    """The fields of `ItemReading`, likewise."""

    key_by: KeyBy | None


@dataclass(frozen=True, kw_only=True)
class Importing(Reading):
    """How to read a file of results, and what to do if the sitting is already stored."""

    series: str | None = option(SERIES)
    all_sheets: bool = _of_a_file("Each sheet has some of the candidates, as of one site.", False)
    append: bool = option("Add late candidates, or fill in absent ones.", False)
    new_candidates: bool = _of_a_file(NEW_CANDIDATES, False)
    replace: bool = option(phrase("Supersede the stored sitting. Needs {reason}."), False)
    overrule: bool = _of_a_file(
        phrase("Import although it fails a check of likelihood. Needs {reason}."), False
    )
    reason: str | None = option(PRIVATE_REASON)
    blank: Literal["zero", "not-presented"] | None = _of_a_file("What a blank cell means.")
    attempt: Literal["first", "last", "best"] | None = _of_a_file(
        "Which of several attempts counts."
    )
    same_paper: bool = _of_a_file(
        "The numbered questions are those that earlier cohorts sat.", False
    )
    responses: Readable | None = _of_a_file("The Moodle Responses report for this Grades report.")
    id_column: str | None = _of_a_file("The column that identifies candidates.")
    cells: Literal["marks", "answers"] | None = _of_a_file(
        "What the cells hold. With answers, 1 is option A, and the bank's keys do the marking."
    )
    each_out_of: str | float | None = _of_a_file(
        "The marks of each new item whose maximum the file does not give. Default: 1."
    )
    decimals: Literal["exact", "rounded"] | None = _of_a_file(
        "Whether marks such as 0.83 are exact, or rounded fractions such as 5/6."
    )
    blank_token: Sequence[str] = _of_a_file("Text that stands for a blank cell, such as NA.", ())
    dont_know: Sequence[str] = _of_a_file("An answer that means don't know, such as ? or F.", ())
    multiple_token: Sequence[str] = _of_a_file(
        "Text that stands for several bubbles, such as *.", ()
    )
    key_version: str | None = _of_a_file("The one version of the paper to read.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.append and self.replace:
            raise BadOption(phrase("Give {append} or {replace}, not both."))
        if self.replace or self.overrule:
            need_reason(self.reason, Field("replace" if self.replace else "overrule"))


@dataclass(frozen=True, kw_only=True)
class ItemSearch(Validated):
    """Which of the bank's items to list."""

    search: str | None = option(
        "Words in the id, topic, tags, fields or text. Put a phrase in double quotation marks."
    )
    topic: str | None = option("Only this topic.")
    tag: str | None = option("Only this tag.")
    field: Sequence[str] = option("Only with this value, as Specialty=Renal. Repeatable.", ())
    status: Literal["active", "draft", "held", "retired"] | None = option("Only this status.")


@dataclass(frozen=True, kw_only=True)
class ItemEdit(Validated):
    """Changes to items. What is left as None stays as it is, and empty text takes it away."""

    stem: str | None = option("The stem.")
    lead_in: str | None = option("The question itself, after the stem.")
    key: str | None = option("Such as B, or BD for two right options, or 'B or C' for either.")
    explanation: str | None = option("Why the key is right.")
    html: bool | None = _seldom("The texts are HTML. Default: as they were.")
    picture: Sequence[Readable] = option(
        "A picture, which goes after the stem unless an <img> names it. Repeatable.", ()
    )
    max_marks: str | float | None = option("The marks that it is worth.")
    marking: Literal["all", "per-option"] | None = _seldom("All or nothing, or a share an option.")
    penalty: str | float | None = _seldom("The marks that a wrong answer loses.")
    weights: str | None = _seldom("Each option's share of the marks, as 0.5; 0.5; 0; -1, or none.")
    topic: str | None = option("The topic.")
    case: str | None = option("The case or station that it is a part of.")
    tags: str | None = option("All of its tags, with semicolons between. Its case stays.")
    add_tag: Sequence[str] = option("A tag to add. Repeatable.", ())
    remove_tag: Sequence[str] = option("A tag to take away. Repeatable.", ())
    field: Sequence[str] = option("A named field, as Specialty=Renal. Repeatable.", ())
    new: bool = option("Add an item that the bank does not have.", False)
    draft: bool = option(DRAFT, False)
    rewritten: bool = option(REWRITTEN, False)
    same_items: bool = option(SAME_ITEMS, False)
    option: Sequence[str] = option("An option. Repeat to give them all, in order.", ())


@dataclass(frozen=True, kw_only=True)
class StandardSettings(Validated):
    """How to set a pass mark and apply it. What is left as None takes the default in its help."""

    method: str | None = option(
        "How to set the pass mark. Default: bayesian, or for a resit the first sit's standard."
    )
    pass_mark: Proportion | None = option("The pass mark, for the fixed method.")
    icc: float | str | None = _of_a_method("Intra-class correlation, or 'estimate'. Default: 0.10.")
    multiplier: Proportion | None = _of_a_method(
        "Default: 0.8 for bayesian and equated, 0.60 for cohen, 0.65 for modified-cohen. For "
        "share-of-mean it is that share, and for mean-less-sd the number of SDs."
    )
    since: Date | None = _of_a_method("Use only history from this date on.")
    cohorts: Sequence[str] = _of_a_method(
        "Use only these cohorts' marks, or history. Repeat or use commas.", ()
    )
    per_cohort: bool | None = _of_regulations(
        "Each cohort gets its own figure, from its own marks."
    )
    for_cohort: str | None = _of_regulations("Set a standard for this cohort alone.")
    as_announced: bool | None = _of_a_method(
        "For bayesian: its figure governs whatever the marks show."
    )
    trust_reused: bool | None = _of_a_method("Take it that no reused item has leaked.")
    reference: str | None = option("Keep the standard of this exam, or of several, as P1,P2.")
    percentile: float | None = _of_a_method("Default: 95 for cohen, 90 for modified-cohen.")
    guessing: Proportion | None = _of_a_method("For cohen. Default: from the items' options.")
    borderline_grade: str | None = _of_a_method(
        "The global grade that means borderline. Default: the grade called borderline."
    )
    exclude_judge: Sequence[str] = _of_a_method(
        phrase("Leave out this judge's ratings. Needs {reason}. Repeatable."), ()
    )
    alpha: Proportion | None = _of_regulations(
        "Too close to call from this p-value up. Default: 0.05."
    )
    policy: Policy | str | None = option(
        "What becomes of results that are too close to call. Default: as-marked."
    )
    follow_up: bool | None = _of_regulations("With defer: share alpha with a follow-up paper.")
    defer_below: Proportion | None = _of_regulations(
        "Everyone under this score has a second stage."
    )
    defer_below_sem: float | None = _of_regulations(
        "Everyone under the pass mark plus this many standard errors has a second stage."
    )
    add_sem: float | None = _of_regulations(
        "Standard errors of measurement to add; negative to subtract."
    )
    at_least: Proportion | None = _of_regulations("A floor for the pass mark.")
    at_most: Proportion | None = _of_regulations("A ceiling for the pass mark.")
    round: Rounding | str | None = _of_regulations("Round the pass mark.")
    round_to: RoundTo | str | None = _of_regulations("What to round to. Default: mark.")
    min_stations: int | str | None = _of_regulations(
        "Stations that must be passed as well as the total, or 'auto' to derive it from the marks."
    )
    no_detriment: bool | None = _of_regulations(
        "A dropped item still counts for those whom it helps."
    )
    marker_tolerance: Proportion | None = _of_regulations(
        "The share of an item's marks by which two markers may differ. Default: 20%."
    )


@dataclass(frozen=True, kw_only=True)
class ExamRequest(Validated):
    """What a new exam is, beside any file of its items."""

    like: str | None = option("Copy this exam, for a fresh standard.")
    series: str | None = option(SERIES)
    out_of: str | float | None = option("It is coursework: a single mark, out of so many.")
    sign_off: bool = option("It is a sign-off: pass or fail, with no mark.", False)
    progress_test: bool = option(PROGRESS_TEST, False)
    ids_from: str | None = option("The file's ids, such as ST01, are those of this exam.")


@dataclass(frozen=True, kw_only=True)
class Assembly(Reading):
    """What an assembled exam must satisfy, and how to read its blueprint."""

    series: str | None = option(SERIES)
    items: int | None = option("The number of items. Default: the blueprint's total.")
    marks: float | None = option("The total marks.")
    target_mean: Proportion = option("The mean score that history must predict.", "62.5%")
    blueprint: Readable | None = option(
        "How many items of each topic, tag or field: a list or a grid."
    )
    new_items: int = option("The number of items without history.", 0)
    pilot: int = option("Add this many items without history, which do not count.", 0)
    kind: Literal["question", "essay", "station", "any"] | None = _seldom(
        "The kind of item. Default: the kind that the series, or else the bank, has most of."
    )
    include: Sequence[str] = option("Items that must be in. Repeat or use commas.", ())
    exclude: Sequence[str] = option("Items that must be out. Repeat or use commas.", ())
    apart: Sequence[str] = _seldom("Items, such as A,B, of which at most one may appear.", ())
    together: Sequence[str] = _seldom("Items, such as A,B,C, that appear all or not at all.", ())
    rest_days: int = option(phrase("Leave out items used within this many days of {date}."), 0)
    date: Date | None = option("When the exam will be sat. Default: today.")
    unseen_by: Sequence[str] = _seldom("Leave out items that this cohort has seen.", ())
    overlap_with: Sequence[str] = _seldom(
        phrase("An exam with which up to {max_overlap} items may be shared."), ()
    )
    max_overlap: int | None = _seldom(
        phrase("The most items shared with each {overlap_with} exam. Default: 0."), None
    )
    seed: int | None = _seldom("Gives the same exam again. Default: from the exam's name.")
    time_limit: float = _seldom("Seconds to search before taking the best exam found.", 30.0)


@dataclass(frozen=True, kw_only=True)
class Filters(Validated):
    """Which part of the bank's history to look at."""

    since: Date | None = option("Only sittings from this date on.")
    until: Date | None = option("Only sittings up to this date.")
    cohort: Sequence[str] = option("Only this cohort. Repeat for several.", ())
    exam: Sequence[str] = option("Only this exam. Repeat for several.", ())
    series: str | None = option("Only the exams of this series.")
    topic: Sequence[str] = option("Only items on this topic. Repeat for several.", ())
    by: str | None = option(BY_FIELD)


@dataclass(frozen=True, kw_only=True)
class CorrectionRequest(Validated):
    """One change to one sitting: to an item, a candidate's mark, who counts, or the examiners."""

    item: str | None = option("The item to correct, by its id or its question number.")
    candidate: str | None = option("The candidate whose mark is corrected, or who is set aside.")
    drop: bool = option("Take the item out of the sitting.", False)
    key: str | None = option("Re-mark with this key. 'B or C' accepts both.")
    credit_all: bool = option("Give everyone full marks on the item.", False)
    marks: str | float | None = option("The candidate's right mark on the item.")
    set_aside: bool = option("Leave the candidate out of the results and the history.", False)
    examiners: bool = option("Take the examiners' estimated effects off the marks.", False)
    undo: bool = option("Undo the correction of this item, mark, candidate or examiners.", False)
    keep_passes: bool = option(KEEP_PASSES, False)
    revoke_passes: bool = option(REVOKE_PASSES, False)
    accept: Sequence[str] = option(ACCEPT, ())


@dataclass(frozen=True)
class AssessmentChoice(Validated):
    """One cohort's results in an assessment: an edition, or the draft of the next."""

    name: str
    cohort: str
    edition: int | None = None
    draft: bool = False


@dataclass(frozen=True, kw_only=True)
class CandidateEdit(Validated):
    """Changes to one candidate. What is left as None stays, and empty text takes it away."""

    name: str | None = option("Their name, which changes in all of their cohorts.")
    person: str | None = option("The id that is theirs through the course.")
    status: Literal["active", "interrupted", "withdrawn"] | None = option("Their status here.")
    number: str | None = option("Their right exam number in this cohort.")
    attribute: Sequence[str] = option("An attribute, as sex=F. Repeatable.", ())
    listed: Literal["yes", "no"] | None = option("Whether they are on the class list.")


class CandidateChanges(TypedDict, total=False):
    """The fields of `CandidateEdit`, for the call that takes them as keywords."""

    name: str | None
    person: str | None
    status: Literal["active", "interrupted", "withdrawn"] | None
    number: str | None
    attribute: Sequence[str]
    listed: Literal["yes", "no"] | None


@dataclass(frozen=True, kw_only=True)
class RulingRequest(Validated):
    """One decision of the board on one candidate."""

    void: str | None = option("The component at which their attempt does not count.")
    attempt: int | None = option("Which attempt is void, counting any that are void already.")
    pending: str | None = option("The component in which their mitigation awaits a decision.")
    reject: str | None = option("The component in which their mitigation is not upheld.")
    outcome: Literal["pass", "fail", "deferred"] | None = option(
        "Their result, whatever the rules say."
    )
    undo: bool = option("Undo the latest decision on them.", False)


@dataclass(frozen=True, kw_only=True)
class Granting(Validated):
    """A role for a user, and what it is over."""

    role: Literal["officer", "author", "reviewer", "judge", "board"] | None = option("Their role.")
    exam: str | None = option("For a judge, the exam whose panel they sit on.")
    assessment: str | None = option("For a board's member or an external examiner.")
    cohort: str | None = option("The cohort whose results they see.")
    papers: bool = option("They may open the assessment's papers and keys, even unsat.", False)
    until: Date | None = option("The last day of the role.")
    invite_again: bool = option("Cancel their way in, as when they have lost it.", False)
