"""`Bank`. Each method loads its use case when called, so that a command pays for no other."""

import os
from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from itembank.options import (
    Assembly,
    Correction,
    Filters,
    Importing,
    RatedMethod,
    Sitting,
    StandardSettings,
)
from itembank.results.common import Done, Log, Verified
from itembank.results.history import (
    CandidateHistory,
    CohortsHistory,
    ItemHistory,
    ItemsHistory,
    TopicsHistory,
)
from itembank.results.items import Assembled, ExamView, ItemList, ItemsAdded, ItemView, PrintedPaper
from itembank.results.report import BankReport, ExamReport, Feedback
from itembank.results.review import Review
from itembank.results.sittings import Adjusted, Classification, Imported, Published
from itembank.results.standards import Comparison, Replay, Standard
from itembank.store.database import Database
from itembank.store.work import Work, run

P = ParamSpec("P")
T = TypeVar("T")
File = str | os.PathLike[str]
# An exam's name will do where it has one sitting. Several papers are taken as one exam.
Which = str | Sitting
Papers = Which | Sequence[Which]

_AS_IT_COMES = Importing()
_DEFAULT_STANDARD = StandardSettings()
_EVERYTHING = Filters()


def _one(which: Which) -> Sitting:
    return Sitting(which) if isinstance(which, str) else which


def _several(papers: Papers) -> list[Sitting]:
    return [_one(papers)] if isinstance(papers, str | Sitting) else [_one(each) for each in papers]


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


class Bank:
    """An item bank: a SQLite file, or a PostgreSQL database by URL.

    Every call is one transaction. A refusal raises `ItembankError` and changes nothing.
    """

    def __init__(self, location: File = "itembank.db") -> None:
        self._database = Database(location)
        self._keep = True

    def _run(
        self, use_case: Callable[Concatenate[Work, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return run(self._database, lambda work: use_case(work, *args, **kwargs), keep=self._keep)

    @classmethod
    def create(cls, location: File = "itembank.db") -> "Bank":
        """Start a new bank, and return it."""
        bank = cls(location)
        bank.init()
        return bank

    def dry_run(self) -> "Bank":
        """The same bank, on which every change is worked out in full and then rolled back."""
        trial = copy(self)
        trial._keep = False
        return trial

    @property
    def is_dry_run(self) -> bool:
        """Whether changes are rolled back."""
        return not self._keep

    def init(self) -> Done:
        """Create the bank. A file that exists, or a database that has tables, is refused."""
        from itembank.store.migrate import new_bank

        with new_bank(self._database, keep=self._keep):
            return Done(summary=f"Created the bank {self._database.name}.")

    # Items

    def add_items(
        self,
        file: File,
        *,
        sheet: str | None = None,
        rewritten: bool = False,
        same_items: bool = False,
    ) -> ItemsAdded:
        """Add or update items from a table, Moodle XML or a QTI 2.1 package.

        New wording is taken as a spelling fix, unless `rewritten` makes it a new version. If
        a stem and its options are both unrecognisable, it takes `same_items` to keep the history.
        """
        from itembank.bank.items import add_items

        return self._run(add_items, Path(file), sheet, rewritten, same_items)

    def list_items(
        self,
        search: str | None = None,
        *,
        topic: str | None = None,
        tag: str | None = None,
        status: str | None = None,
    ) -> ItemList:
        """The items that have every word of `search` in their id, topic, tags or text."""
        from itembank.bank.items import list_items

        return self._run(list_items, search, topic, tag, status)

    def show_item(self, item: str) -> ItemView:
        """The current version of an item."""
        from itembank.bank.items import show_item

        return self._run(show_item, item)

    def retire_items(self, *items: str, reason: str) -> Done:
        """Keep items out of future exams. Their history stays."""
        from itembank.bank.items import set_status

        return self._run(set_status, items, "retired", reason)

    def release_items(self, *items: str, reason: str) -> Done:
        """Make retired or held items usable again."""
        from itembank.bank.items import set_status

        return self._run(set_status, items, "active", reason)

    def link_items(self, file: File) -> Done:
        """Say which bank item each numbered question was, from a table of exam, position, item."""
        from itembank.bank.linking import link_items

        return self._run(link_items, Path(file))

    # Exams

    def add_exam(
        self,
        exam: str,
        file: File | None = None,
        *,
        like: str | None = None,
        sheet: str | None = None,
    ) -> ExamView:
        """Create an exam from a file of its items in order, or as a copy of another."""
        from itembank.bank.exams import add_exam

        return self._run(add_exam, exam, _path(file), like, sheet)

    def assemble(self, exam: str, options: Assembly) -> Assembled:
        """Choose an exam's items, to a blueprint and a target mean."""
        from itembank.bank.assembling.choosing import assemble

        return self._run(assemble, exam, options)

    def show_exam(self, exam: str) -> ExamView:
        """An exam's items in order."""
        from itembank.bank.exams import show_exam

        return self._run(show_exam, exam)

    def swap_item(self, exam: str, item: str, replacement: str | None = None) -> Assembled:
        """Replace an item of a draft with the best that keeps its requirements, or a named one."""
        from itembank.bank.assembling.swapping import swap

        return self._run(swap, exam, item, replacement)

    def reorder_exam(self, exam: str, items: Sequence[str]) -> ExamView:
        """Put these items of a draft first, in this order."""
        from itembank.bank.exams import reorder

        return self._run(reorder, exam, items)

    def delete_exam(self, exam: str) -> Done:
        """Delete an exam that has neither a standard nor a sitting."""
        from itembank.bank.exams import delete_draft

        return self._run(delete_draft, exam)

    # Standards

    def set_standard(
        self,
        exam: str,
        settings: StandardSettings = _DEFAULT_STANDARD,
        *,
        replace: bool = False,
        reason: str | None = None,
    ) -> Standard:
        """Set and store an exam's pass mark, or return the one that is stored."""
        from itembank.bank.standards.setting import set_standard

        return self._run(set_standard, exam, settings, replace, reason, self.is_dry_run)

    def add_ratings(
        self,
        which: Which,
        method: RatedMethod,
        file: File,
        *,
        sheet: str | None = None,
        replace: bool = False,
        reason: str | None = None,
    ) -> Done:
        """Store judges' ratings, or examiners' global grades, for a standard-setting method."""
        from itembank.bank.ratings import add_ratings

        return self._run(add_ratings, _one(which), method, Path(file), sheet, replace, reason)

    def compare_standards(self, which: Which, *, borderline_grade: str | None = None) -> Comparison:
        """Every method that the bank has data for, on one exam."""
        from itembank.bank.comparing import compare

        return self._run(compare, _one(which), borderline_grade)

    def replay_standards(self, *, borderline_grade: str | None = None) -> Replay:
        """Every method on every past first sit, each from what was known before it."""
        from itembank.bank.comparing import replay

        return self._run(replay, borderline_grade)

    # Sittings

    def add_cohort(
        self, sitting: Sitting, file: File, options: Importing = _AS_IT_COMES
    ) -> Imported:
        """Store a cohort's marks, answers or counts. An exam that the bank lacks is created."""
        from itembank.bank.classifying import add_cohort

        return self._run(add_cohort, sitting, Path(file), options)

    def classify(self, papers: Papers, *, edition: int | None = None) -> Classification:
        """Say how sure each pass or fail is. Published results come back as they were published."""
        from itembank.bank.classifying import classify

        return self._run(classify, _several(papers), edition)

    def classify_file(
        self, papers: Papers, file: File, options: Importing = _AS_IT_COMES
    ) -> Classification:
        """Store the file as the sitting of the last of the papers, and classify."""
        from itembank.bank.classifying import classify_file

        return self._run(classify_file, _several(papers), Path(file), options)

    def review(self, which: Which, *, groups: File | None = None) -> Review:
        """Item statistics and flags. `groups` is a table of candidates' attributes, for DIF."""
        from itembank.bank.reviewing import review

        return self._run(review, _one(which), _path(groups))

    def adjust(self, which: Which, correction: Correction, *, reason: str) -> Adjusted:
        """Correct one sitting. If it is published, this publishes a new edition."""
        from itembank.bank.adjusting import adjust

        return self._run(adjust, _one(which), correction, reason)

    def publish(self, papers: Papers, *, reason: str | None = None) -> Published:
        """Freeze the results, with their standard, corrections and settings."""
        from itembank.bank.classifying import publish

        return self._run(publish, _several(papers), reason)

    def withdraw(self, which: Which, *, reason: str) -> Done:
        """Take a sitting that was loaded by mistake out of the history."""
        from itembank.bank.adjusting import withdraw

        return self._run(withdraw, _one(which), reason)

    # History and reports

    def history_items(self, filters: Filters = _EVERYTHING) -> ItemsHistory:
        """Each item's counts, and whether it is overused, unused or poor."""
        from itembank.bank.history.items import items_history

        return self._run(items_history, filters)

    def history_item(self, item: str, filters: Filters = _EVERYTHING) -> ItemHistory:
        """One item in each sitting, and whether its difficulty has shifted."""
        from itembank.bank.history.items import item_history

        return self._run(item_history, item, filters)

    def history_cohorts(self, filters: Filters = _EVERYTHING) -> CohortsHistory:
        """Each sitting's mean, split into the cohort's part and the paper's, and its results."""
        from itembank.bank.history.cohorts import cohorts_history

        return self._run(cohorts_history, filters)

    def history_topics(self, filters: Filters = _EVERYTHING) -> TopicsHistory:
        """Each topic by year, and whether it is slipping or short of items."""
        from itembank.bank.history.topics import topics_history

        return self._run(topics_history, filters)

    def history_candidate(
        self, candidate: str, filters: Filters = _EVERYTHING, *, everything: bool = False
    ) -> CandidateHistory:
        """One person's results. With `everything`, every record that the bank holds on them."""
        from itembank.bank.history.candidates import candidate_history

        return self._run(candidate_history, candidate, filters, everything)

    def exam_report(
        self, papers: Papers, *, names: bool = False, edition: int | None = None
    ) -> ExamReport:
        """What `itembank.reports.pages.write_report` needs for an exam's board."""
        from itembank.bank.reporting import exam_report

        return self._run(exam_report, _several(papers), names, edition)

    def bank_report(self) -> BankReport:
        """What `itembank.reports.pages.write_report` needs for the bank across the years."""
        from itembank.bank.reporting import bank_report

        return self._run(bank_report)

    def feedback(self, papers: Papers) -> Feedback:
        """Each candidate's result by topic, for `itembank.reports.pages.write_feedback`."""
        from itembank.bank.reporting import feedback

        return self._run(feedback, _several(papers))

    def log(self, *, exam: str | None = None, item: str | None = None) -> Log:
        """Who did what, when and why."""
        from itembank.bank.logbook import read_log

        return self._run(read_log, exam, item)

    # Exports

    def export_items(self, file: File) -> Done:
        """Write the items as a table (.csv, .xlsx), Moodle XML (.xml) or QTI 2.1 (.zip)."""
        from itembank.bank.exporting import export_items

        return self._run(export_items, Path(file))

    def export_exam(self, exam: str, file: File, *, cohort: str | None = None) -> Done:
        """Write an exam as Moodle XML (.xml), QTI 2.1 (.zip) or a mark sheet (.csv, .xlsx)."""
        from itembank.bank.exporting import export_exam

        return self._run(export_exam, exam, Path(file), cohort)

    def printed_paper(self, exam: str) -> PrintedPaper:
        """An exam's text and keys, for `itembank.reports.pages.write_paper`."""
        from itembank.bank.exporting import printed_paper

        return self._run(printed_paper, exam)

    def export_marks(
        self, which: Which, file: File, *, long: bool = False, answers: bool = False
    ) -> Done:
        """Write a sitting's marks after corrections, or its answers, wide or long."""
        from itembank.bank.exporting import export_marks

        return self._run(export_marks, _one(which), Path(file), long, answers)

    def export_rating_sheet(self, which: Which, method: RatedMethod, file: File) -> Done:
        """Write the empty sheet that `add_ratings` reads back."""
        from itembank.bank.ratings import write_sheet

        return self._run(write_sheet, _one(which), method, Path(file))

    # Upkeep

    def verify(self) -> Verified:
        """Check the database, the counts and the published results. Damage raises an error."""
        from itembank.bank.verifying import verify

        return self._run(verify)

    def copy_to(self, location: File) -> Done:
        """Copy the whole bank, as of one moment, to a new file or an empty PostgreSQL database."""
        from itembank.store.copying import copy_bank

        target = Database(location)
        copy_bank(self._database, target, keep=self._keep)
        return Done(summary=f"Copied {self._database.name} to {target.name}.")

    def upgrade(self, backup: File | None = None) -> Done:
        """Back up a bank of an older version, and bring it up to date."""
        from itembank.store.copying import upgrade

        saved = upgrade(self._database, _path(backup), keep=self._keep)
        done = f"was upgraded. Its backup is {saved}" if saved else "is up to date"
        return Done(summary=f"{self._database.name} {done}.")

    def erase(
        self, cohort: str, candidate: str | None = None, *, reason: str | None = None
    ) -> Done:
        """Remove for good the identity of one candidate, or of all in a cohort. Marks stay."""
        from itembank.bank.erasing import erase_and_compact

        return erase_and_compact(self._database, cohort, candidate, reason, keep=self._keep)
