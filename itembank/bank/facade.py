"""`Bank`. Each method loads its use case when called, so that a command pays for no other."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from itembank.actor import local_user
from itembank.bank.gate import Gate
from itembank.domain.names import checked_name
from itembank.errors import BadOption
from itembank.formats.files import all_opened, opened
from itembank.formats.saving import Destination
from itembank.options import (
    Assembly,
    AssessmentChoice,
    CandidateChanges,
    CandidateEdit,
    CorrectionRequest,
    Date,
    ExamRequest,
    Filters,
    Granting,
    HowToRead,
    HowToReadItems,
    Importing,
    ItemEdit,
    ItemOrder,
    ItemReading,
    ItemSearch,
    Location,
    Readable,
    Reading,
    RulingRequest,
    SittingChoice,
    StandardSettings,
)
from itembank.phrases import phrase
from itembank.results.common import Done, Erased, Exported, Log, Verified
from itembank.store.database import Database
from itembank.store.transaction import Transaction
from itembank.validation import validated

if TYPE_CHECKING:  # each use case loads its own results
    from itembank.results.assessments import (
        AssessmentPublished,
        AssessmentResults,
        AssessmentRules,
        Ruled,
        RuledMany,
        RulesReplay,
    )
    from itembank.results.examiners import ExaminersHistory
    from itembank.results.history import (
        CandidateHistory,
        CohortsHistory,
        ItemHistory,
        ItemsHistory,
        TopicsHistory,
    )
    from itembank.results.items import (
        Assembled,
        ExamView,
        Filing,
        ItemList,
        ItemPage,
        ItemsAdded,
        ItemsChanged,
        ItemSource,
        ItemView,
        PrintedItem,
        PrintedPaper,
        Replacements,
    )
    from itembank.results.people import (
        AppealRecord,
        CandidatesChanged,
        ClassList,
        PassRates,
        PersonRecord,
    )
    from itembank.results.report import (
        AssessmentFeedback,
        AssessmentReport,
        BankReport,
        ExamReport,
        Feedback,
    )
    from itembank.results.review import Review
    from itembank.results.sittings import Adjusted, Classification, Imported, Published
    from itembank.results.staff import AccessLog, Invited, Users
    from itembank.results.standards import ChosenStandard, Comparison, Ratings, Replay, Standard
    from itembank.results.status import Status

# An exam's name will do where it has one sitting. Several papers are taken as one exam.
Which = str | SittingChoice
Papers = Which | Sequence[Which]
Files = Readable | Sequence[Readable]  # one sitting may come as a file for each station or site

_AS_IT_COMES = Importing()
_DEFAULT_STANDARD = StandardSettings()
_EVERYTHING = Filters()


def _one(which: Which) -> SittingChoice:
    return SittingChoice(which) if isinstance(which, str) else which


def _several(papers: Papers) -> list[SittingChoice]:
    if isinstance(papers, str | SittingChoice):
        return [_one(papers)]
    if not papers:
        raise BadOption("Name at least one exam.")
    return [_one(paper) for paper in papers]


class Bank:
    """An item bank: a SQLite file, or a PostgreSQL database by URL.

    Every call is one transaction. A refusal raises an `ItembankError` and changes nothing. The log
    gives each change to `actor`, who by default is the user that runs the program.
    """

    @validated
    def __init__(self, location: Location = "itembank.db", *, actor: str | None = None) -> None:
        actor = local_user() if actor is None else checked_name(actor, "actor")
        self.gate = Gate(Database(location), actor)

    def _with(self, **terms: Any) -> "Bank":
        other = copy(self)
        other.gate = replace(self.gate, **terms)
        return other

    @classmethod
    def create(cls, location: Location = "itembank.db", *, actor: str | None = None) -> "Bank":
        """Start a new bank, and return it."""
        bank = cls(location, actor=actor)
        bank.init()
        return bank

    def dry_run(self) -> "Bank":
        """The same bank, on which every change is worked out in full and then rolled back."""
        return self._with(keep=False)

    def for_a_meeting(self) -> "Bank":
        """The same bank, which keeps no change and gives no private reason, even in the log."""
        return self._with(keep=False, in_a_meeting=True)

    @validated
    def acting_as(self, actor: str) -> "Bank":
        """The same bank, whose log gives each change to this person."""
        return self._with(actor=checked_name(actor, "actor"))

    def moment(self) -> int:
        """The number of the latest change in the log."""
        return self.gate.read(Transaction.moment)

    @validated
    def as_seen_at(self, moment: int) -> "Bank":
        """The same bank, which raises `Overtaken` rather than change what has changed since."""
        return self._with(seen=moment)

    @property
    def name(self) -> str:
        """Its file, or its URL without the password."""
        return self.gate.database.name

    @property
    def is_dry_run(self) -> bool:
        """Whether changes are rolled back."""
        return not self.gate.keep

    def init(self) -> Done:
        """Create the bank. A file that exists, or a database that has tables, is refused."""
        from itembank.store.migrate import new_bank

        with new_bank(self.gate.whole_database(), keep=self.gate.keep):
            return Done(summary=f"Created the bank {self.name}.")

    # Items

    @validated
    def add_items(
        self,
        file: Readable,
        *,
        rewritten: bool = False,
        same_items: bool = False,
        draft: bool = False,
        fill_blanks: bool = False,
        **reading: Unpack[HowToReadItems],
    ) -> "ItemsAdded":
        """Add or update items from a table, Word, Moodle XML, QTI, GIFT or Aiken.

        Once an item has been sat, moved options or a change beyond spelling need `same_items`,
        which keeps its history, or `rewritten`, which makes a new version.
        """
        from itembank.bank.items.adding import add_items
        from itembank.bank.items.planning import Intent

        intent = Intent(rewritten=rewritten, same_items=same_items, draft=draft)
        return self.gate.change(
            add_items, opened(file), ItemReading(**reading), intent, fill_blanks
        )

    @validated
    def edit_items(self, items: Sequence[str], edit: ItemEdit) -> "ItemsAdded":
        """Make the same change to some items, or write a new one."""
        from itembank.bank.items.editing import edit_items

        return self.gate.change(edit_items, items, edit)

    @validated
    def undo_edit(
        self, entry: int, *, item: Sequence[str] = (), same_items: bool = False
    ) -> "ItemsChanged":
        """Take back what one entry of the log did to items, or to those named in `item`."""
        from itembank.bank.items.undoing import undo_edit

        return self.gate.change(undo_edit, entry, item, same_items)

    @validated
    def delete_items(self, *items: str) -> "ItemsChanged":
        """Delete items that no exam uses."""
        from itembank.bank.items.deleting import delete_items

        return self.gate.change(delete_items, items)

    @validated
    def list_items(
        self,
        search: str | None = None,
        *,
        topic: str | None = None,
        tag: str | None = None,
        field: Sequence[str] = (),
        status: Literal["active", "draft", "held", "retired"] | None = None,
    ) -> "ItemList":
        """The items that have every word of `search` in their id, topic, tags, fields or text."""
        from itembank.bank.items.catalogue import list_items

        wanted = ItemSearch(search=search, topic=topic, tag=tag, field=field, status=status)
        return self.gate.read(list_items, wanted)

    @validated
    def show_item(self, item: str, *, exam: str | None = None) -> "ItemView":
        """An item as it is now, or as `exam` had it, with all its wordings and comments."""
        from itembank.bank.items.catalogue import show_item

        return self.gate.read(show_item, item, exam)

    @validated
    def browse_items(
        self,
        wanted: ItemSearch,
        *,
        sort: ItemOrder = "added",
        descending: bool = False,
        page: int = 1,
    ) -> "ItemPage":
        """Fifty of the items, with their statistics."""
        from itembank.bank.items.browsing import browse_items

        return self.gate.read(browse_items, wanted, sort, descending, page)

    def filing(self) -> "Filing":
        """The topics, named fields, exams, series and cohorts that the bank has."""
        from itembank.bank.items.browsing import filing

        return self.gate.read(filing)

    @validated
    def item_source(self, item: str, *, exam: str | None = None) -> "ItemSource":
        """An item as it is typed, and as it is printed."""
        from itembank.bank.items.editing import item_source

        return self.gate.read(item_source, item, exam)

    @validated
    def preview_item(self, item: str, edit: ItemEdit) -> "PrintedItem":
        """How an item would be printed after an edit."""
        from itembank.bank.items.editing import preview_item

        return self.gate.read(preview_item, item, edit)

    @validated
    def comment_item(self, item: str, comment: str) -> Done:
        """Add a reviewer's comment to an item."""
        from itembank.bank.items.status import comment_on_item

        return self.gate.change(comment_on_item, item, comment)

    @validated
    def approve_items(self, *items: str, reason: str | None = None) -> "ItemsChanged":
        """Make drafts usable."""
        from itembank.bank.items.status import approve_items

        return self.gate.change(approve_items, items, reason)

    @validated
    def retire_items(self, *items: str, reason: str) -> "ItemsChanged":
        """Keep items out of future exams. Their history stays."""
        from itembank.bank.items.status import retire_items

        return self.gate.change(retire_items, items, reason)

    @validated
    def release_items(self, *items: str, reason: str) -> "ItemsChanged":
        """Make retired or held items usable again. A retired draft becomes a draft."""
        from itembank.bank.items.status import release_items

        return self.gate.change(release_items, items, reason)

    @validated
    def link_items(self, file: Readable, **reading: Unpack[HowToRead]) -> Done:
        """Say which bank item each numbered question was, from a table of exam, position, item."""
        from itembank.bank.sittings.linking import link_items

        return self.gate.change(link_items, opened(file), Reading(**reading))

    # Exams

    @validated
    def add_exam(
        self,
        exam: str,
        file: Readable | None = None,
        *,
        like: str | None = None,
        series: str | None = None,
        out_of: str | float | None = None,
        sign_off: bool = False,
        progress_test: bool = False,
        ids_from: str | None = None,
        **reading: Unpack[HowToReadItems],
    ) -> "ExamView":
        """Create an exam from a file of its items in order, as a copy, or as a single mark."""
        from itembank.bank.exams.adding import add_exam

        source = None if file is None else opened(file)
        request = ExamRequest(
            like=like,
            series=series,
            out_of=out_of,
            sign_off=sign_off,
            progress_test=progress_test,
            ids_from=ids_from,
        )
        return self.gate.change(add_exam, exam, source, request, ItemReading(**reading))

    @validated
    def edit_exam(
        self,
        exam: str,
        *,
        series: str | None = None,
        date: Date | None = None,
        title: str | None = None,
        time_allowed: int | None = None,
        instructions: str | None = None,
        progress_test: bool | None = None,
    ) -> Done:
        """Set an exam's series, planned date or cover. Empty text, or 0 minutes, takes one away."""
        from itembank.bank.exams.editing import edit_exam

        return self.gate.change(
            edit_exam, exam, series, date, title, time_allowed, instructions, progress_test
        )

    @validated
    def assemble(self, exam: str, options: Assembly) -> "Assembled":
        """Choose an exam's items, to a blueprint and a target mean."""
        from itembank.bank.exams.assembly.assemble import assemble

        return self.gate.change(assemble, exam, options)

    @validated
    def show_exam(self, exam: str) -> "ExamView":
        """An exam's items in order."""
        from itembank.bank.exams.showing import show_exam

        return self.gate.read(show_exam, exam)

    @validated
    def swap_item(self, exam: str, item: str, replacement: str | None = None) -> "Assembled":
        """Replace an item of a draft with the best that keeps its requirements, or a named one."""
        from itembank.bank.exams.assembly.swap import swap_item

        return self.gate.change(swap_item, exam, item, replacement)

    @validated
    def replacements(self, exam: str, item: str) -> "Replacements":
        """The best items that could take one's place on a draft, and the effect of each."""
        from itembank.bank.exams.assembly.swap import replacements

        return self.gate.read(replacements, exam, item)

    @validated
    def reorder_exam(self, exam: str, items: Sequence[str]) -> "ExamView":
        """Put these items of a draft first, in this order."""
        from itembank.bank.exams.drafts import reorder_exam

        return self.gate.change(reorder_exam, exam, items)

    @validated
    def delete_exam(self, exam: str) -> Done:
        """Delete an exam that has neither a standard nor a sitting."""
        from itembank.bank.exams.drafts import delete_exam

        return self.gate.change(delete_exam, exam)

    # Standards

    @validated
    def set_standard(
        self,
        exam: str,
        settings: StandardSettings = _DEFAULT_STANDARD,
        *,
        replace: bool = False,
        reason: str | None = None,
    ) -> "Standard | ChosenStandard":
        """Set and store an exam's pass mark, or return the one that is stored.

        Before the sitting, a method that needs the marks is only chosen, and has no figure yet.
        """
        from itembank.bank.standards.set_standard import set_standard

        return self.gate.change(set_standard, exam, settings, replace, reason, self.is_dry_run)

    @validated
    def show_standard(self, exam: str) -> "Standard | ChosenStandard | None":
        """An exam's standard, if it has one. It never sets one."""
        from itembank.bank.standards.showing import show_standard

        return self.gate.read(show_standard, exam)

    @validated
    def withdraw_standard(self, exam: str, *, reason: str) -> Done:
        """Take back the standard of an exam that nobody has sat, which makes it a draft again."""
        from itembank.bank.standards.withdrawal import withdraw_standard

        return self.gate.change(withdraw_standard, exam, reason)

    @validated
    def show_ratings(self, exam: str) -> "Ratings":
        """The judges' ratings that a standard would now be set from, for each method."""
        from itembank.bank.standards.stored_ratings import show_ratings

        return self.gate.read(show_ratings, exam)

    @validated
    def add_ratings(
        self,
        which: Which,
        method: str,
        file: Readable,
        *,
        replace: bool = False,
        reason: str | None = None,
        **reading: Unpack[HowToRead],
    ) -> Done:
        """Store judges' ratings, or examiners' global grades, for a standard-setting method."""
        from itembank.bank.standards.ratings import add_ratings

        return self.gate.change(
            add_ratings, _one(which), method, opened(file), Reading(**reading), replace, reason
        )

    @validated
    def compare_standards(
        self, which: Which, *, borderline_grade: str | None = None
    ) -> "Comparison":
        """Every method that the bank has data for, on one exam."""
        from itembank.bank.standards.comparison import compare_standards

        return self.gate.read(compare_standards, _one(which), borderline_grade)

    @validated
    def replay_standards(self, *, borderline_grade: str | None = None) -> "Replay":
        """Every method on every past first sit, each from what was known before it."""
        from itembank.bank.standards.replay import replay_standards

        return self.gate.read(replay_standards, borderline_grade)

    # People

    @validated
    def add_candidates(
        self,
        cohort: str,
        file: Readable,
        *,
        new_candidates: bool = False,
        correct: bool = False,
        reason: str | None = None,
        **reading: Unpack[HowToRead],
    ) -> "CandidatesChanged":
        """Store a class list, or add to one. With `correct`, its names and person ids prevail."""
        from itembank.bank.people.class_lists import add_candidates

        how = Reading(**reading)
        return self.gate.change(
            add_candidates, cohort, opened(file), how, correct, new_candidates, reason
        )

    @validated
    def list_candidates(self, cohort: str) -> "ClassList":
        """A cohort's candidates, and the first sits from which each is missing."""
        from itembank.bank.people.class_lists import list_candidates

        return self.gate.read(list_candidates, cohort)

    @validated
    def edit_candidate(
        self, candidate: str, *, cohort: str, reason: str, **edit: Unpack[CandidateChanges]
    ) -> "CandidatesChanged":
        """Correct a candidate's `name`, `person`, `status`, `number`, `attribute` or `listed`."""
        from itembank.bank.people.editing import edit_candidate

        return self.gate.change(edit_candidate, cohort, candidate, CandidateEdit(**edit), reason)

    @validated
    def show_person(self, person: str, *, cohort: str | None = None) -> "PersonRecord":
        """Every attempt, decision and published result of someone, by person id or exam number."""
        from itembank.bank.people.record import show_person

        return self.gate.read(show_person, person, cohort)

    @validated
    def appeal_record(
        self,
        candidate: str,
        *,
        cohort: str | None = None,
        papers: Papers | None = None,
        assessment: str | None = None,
    ) -> "AppealRecord":
        """All that is behind one candidate's results, for `itembank.reports.pages.write_report`."""
        from itembank.bank.people.appeal import appeal_record

        if papers and assessment:
            raise BadOption("Give an exam or an assessment, not both.")
        return self.gate.read(
            appeal_record, candidate, cohort, _several(papers) if papers else [], assessment
        )

    @validated
    def pass_rates(self, *assessments: str, by: Sequence[str] = ()) -> "PassRates":
        """First-attempt and final pass rates over the years, and by the attributes in `by`."""
        from itembank.bank.people.pass_rates import pass_rates

        return self.gate.read(pass_rates, assessments, by)

    # Sittings

    @validated
    def add_cohort(
        self, sitting: SittingChoice, file: Files, options: Importing = _AS_IT_COMES
    ) -> "Imported":
        """Store a cohort's marks, answers or counts. An exam that the bank lacks is created."""
        from itembank.bank.sittings.importing.storing import add_cohort

        return self.gate.change(add_cohort, sitting, all_opened(file), options)

    @validated
    def classify(self, papers: Papers, *, edition: int | None = None) -> "Classification":
        """Say how sure each pass or fail in the papers' round is, as published if it has been."""
        from itembank.bank.decisions.classify import classify

        return self.gate.read(classify, _several(papers), edition)

    @validated
    def classify_file(
        self, papers: Papers, file: Files, options: Importing = _AS_IT_COMES
    ) -> "Classification":
        """Store the file as the sitting of the last of the papers, and classify."""
        from itembank.bank.decisions.classify import classify_file

        return self.gate.change(classify_file, _several(papers), all_opened(file), options)

    @validated
    def review(
        self,
        which: Which,
        *,
        groups: Readable | None = None,
        copying: bool = False,
        **reading: Unpack[HowToRead],
    ) -> "Review":
        """Item statistics and flags. `groups` is a table of candidates' attributes, for DIF.

        `copying` also looks for scripts that are too alike. That is private, and is not stored.
        """
        from itembank.bank.analysis.review import review

        source = None if groups is None else opened(groups)
        return self.gate.read(review, _one(which), source, Reading(**reading), copying)

    @validated
    def adjust(self, which: Which, correction: CorrectionRequest, *, reason: str) -> "Adjusted":
        """Correct one sitting. If it is published, this publishes a new edition."""
        from itembank.bank.decisions.adjust import adjust

        return self.gate.change(adjust, _one(which), correction, reason)

    @validated
    def publish(
        self,
        papers: Papers,
        *,
        reason: str | None = None,
        keep_passes: bool = False,
        revoke_passes: bool = False,
        accept: Sequence[str] = (),
    ) -> "Published":
        """Freeze the results of the papers' round. `accept` names checks that may fail."""
        from itembank.bank.decisions.editions import Instructions
        from itembank.bank.decisions.publish import publish

        told = Instructions(
            reason=reason, keep_passes=keep_passes, revoke_passes=revoke_passes, accept=accept
        )
        return self.gate.change(publish, _several(papers), told)

    @validated
    def set_round(
        self, papers: Papers, *, follow_up: Which | None = None, reason: str | None = None
    ) -> Done:
        """Make these sittings one round. Regrouping papers that are published takes a reason."""
        from itembank.bank.decisions.set_round import set_round

        return self.gate.change(
            set_round, _several(papers), _one(follow_up) if follow_up else None, reason
        )

    @validated
    def withdraw(self, which: Which, *, reason: str) -> Done:
        """Take a sitting that was loaded by mistake out of the history."""
        from itembank.bank.sittings.withdrawal import withdraw

        return self.gate.change(withdraw, _one(which), reason)

    # Assessments

    @validated
    def add_assessment(
        self,
        name: str,
        file: Readable | None = None,
        *,
        like: str | None = None,
        swap: Sequence[str] = (),
        reason: str | None = None,
        encoding: str | None = None,
    ) -> "AssessmentRules":
        """Store an assessment's rules from a TOML file. Changing them takes a reason.

        With `like` in place of a file, it follows that assessment and has its rules, but for the
        exams in `swap`, each written as OLD=NEW.
        """
        from itembank.bank.assessments.rules import add_assessment, add_next_years

        if like and file is None:
            return self.gate.change(add_next_years, name, like, swap, reason)
        if like or swap or file is None:
            raise BadOption(phrase("Give {file}, or else {like} with any {swap}."))
        return self.gate.change(add_assessment, name, opened(file), encoding, reason)

    @validated
    def show_assessment(self, name: str) -> "AssessmentRules":
        """An assessment's rules, with their plain words."""
        from itembank.bank.assessments.rules import show_assessment

        return self.gate.read(show_assessment, name)

    @validated
    def results(
        self,
        name: str,
        cohort: str,
        *,
        candidate: str | None = None,
        groups: Readable | None = None,
        edition: int | None = None,
        draft: bool = False,
        **reading: Unpack[HowToRead],
    ) -> "AssessmentResults":
        """Each candidate by component. Published results come back as published, unless `draft`."""
        from itembank.bank.assessments.grid import results

        which = AssessmentChoice(name, cohort, edition, draft)
        source = None if groups is None else opened(groups)
        return self.gate.read(results, which, candidate, source, Reading(**reading))

    @validated
    def replay_rules(
        self, name: str, file: Readable, *, cohort: str | None = None, encoding: str | None = None
    ) -> "RulesReplay":
        """Whose result other rules would change, in one cohort or in all. It stores nothing."""
        from itembank.bank.assessments.replay import replay_rules

        return self.dry_run().gate.change(replay_rules, name, cohort, opened(file), encoding)

    @validated
    def decide(
        self,
        name: str,
        cohort: str,
        candidate: str,
        *,
        void: str | None = None,
        attempt: int | None = None,
        pending: str | None = None,
        reject: str | None = None,
        outcome: Literal["pass", "fail", "deferred"] | None = None,
        undo: bool = False,
        reason: str,
    ) -> "Ruled":
        """Make an attempt void, hold or reject mitigation, set an outcome, or undo the latest."""
        from itembank.bank.assessments.rulings import decide_on

        request = RulingRequest(
            void=void, attempt=attempt, pending=pending, reject=reject, outcome=outcome, undo=undo
        )
        return self.gate.change(
            decide_on, AssessmentChoice(name, cohort), candidate, request, reason
        )

    @validated
    def decide_file(
        self,
        name: str,
        cohort: str,
        file: Readable,
        *,
        reason: str | None = None,
        **reading: Unpack[HowToRead],
    ) -> "RuledMany":
        """Record a table of decisions, all or none. `reason` serves for rows that give none."""
        from itembank.bank.assessments.rulings import decide_from

        which = AssessmentChoice(name, cohort)
        return self.gate.change(decide_from, which, opened(file), Reading(**reading), reason)

    @validated
    def publish_assessment(
        self,
        name: str,
        cohort: str,
        *,
        reason: str | None = None,
        keep_passes: bool = False,
        revoke_passes: bool = False,
        accept: Sequence[str] = (),
    ) -> "AssessmentPublished":
        """Freeze an assessment's results, with those of each component."""
        from itembank.bank.assessments.publishing import publish_assessment
        from itembank.bank.decisions.editions import Instructions

        told = Instructions(
            reason=reason, keep_passes=keep_passes, revoke_passes=revoke_passes, accept=accept
        )
        return self.gate.change(publish_assessment, AssessmentChoice(name, cohort), told)

    @validated
    def assessment_report(
        self,
        name: str,
        cohort: str,
        *,
        names: bool = False,
        groups: Readable | None = None,
        edition: int | None = None,
        draft: bool = False,
        brief: bool = False,
        **reading: Unpack[HowToRead],
    ) -> "AssessmentReport":
        """What `itembank.reports.pages.write_report` needs for an assessment's board.

        A `brief` one has only the results, and what the board must decide.
        """
        from itembank.bank.analysis.assessment_report import assessment_report

        which = AssessmentChoice(name, cohort, edition, draft)
        source = None if groups is None else opened(groups)
        return self.gate.read(assessment_report, which, names, source, Reading(**reading), brief)

    @validated
    def assessment_feedback(
        self,
        name: str,
        cohort: str,
        *,
        comments: bool = False,
        by: str | None = None,
        candidate: str | None = None,
    ) -> "AssessmentFeedback":
        """Each candidate's whole result, for `itembank.reports.pages.write_feedback`."""
        from itembank.bank.analysis.assessment_report import assessment_feedback

        which = AssessmentChoice(name, cohort)
        return self.gate.read(assessment_feedback, which, comments, by, candidate)

    # History and reports

    def status(self) -> "Status":
        """The stage that each exam and assessment has reached, and what comes next."""
        from itembank.bank.analysis.status import status

        return self.gate.read(status)

    @validated
    def history_items(self, filters: Filters = _EVERYTHING) -> "ItemsHistory":
        """Each item's counts, and whether it is overused, unused or poor."""
        from itembank.bank.analysis.history.items import items_history

        return self.gate.read(items_history, filters)

    @validated
    def history_item(
        self, item: str, filters: Filters = _EVERYTHING, *, fit: bool = True
    ) -> "ItemHistory":
        """One item in each sitting, and with `fit` whether its difficulty has shifted."""
        from itembank.bank.analysis.history.items import item_history

        return self.gate.read(item_history, item, filters, fit)

    @validated
    def history_cohorts(self, filters: Filters = _EVERYTHING) -> "CohortsHistory":
        """Each sitting's mean, split into the cohort's part and the paper's, and its results."""
        from itembank.bank.analysis.history.cohorts import cohorts_history

        return self.gate.read(cohorts_history, filters)

    @validated
    def history_topics(self, filters: Filters = _EVERYTHING) -> "TopicsHistory":
        """Each topic by year, and whether it is slipping or short of items."""
        from itembank.bank.analysis.history.topics import topics_history

        return self.gate.read(topics_history, filters)

    @validated
    def history_examiners(self, filters: Filters = _EVERYTHING) -> "ExaminersHistory":
        """How harsh or lenient each examiner was, in each sitting."""
        from itembank.bank.analysis.history.examiners import examiners_history

        return self.gate.read(examiners_history, filters)

    @validated
    def history_candidate(
        self, candidate: str, filters: Filters = _EVERYTHING, *, everything: bool = False
    ) -> "CandidateHistory":
        """One person's results. With `everything`, every record that the bank holds on them."""
        from itembank.bank.analysis.history.candidates import candidate_history

        return self.gate.read(candidate_history, candidate, filters, everything)

    @validated
    def exam_report(
        self,
        papers: Papers,
        *,
        names: bool = False,
        edition: int | None = None,
        brief: bool = False,
    ) -> "ExamReport":
        """What `itembank.reports.pages.write_report` needs for an exam's board.

        A `brief` one has only the results, and what the board must decide.
        """
        from itembank.bank.analysis.board_report import exam_report

        return self.gate.read(exam_report, _several(papers), names, edition, brief)

    def bank_report(self) -> "BankReport":
        """What `itembank.reports.pages.write_report` needs for the bank across the years."""
        from itembank.bank.analysis.board_report import bank_report

        return self.gate.read(bank_report)

    @validated
    def feedback(
        self,
        papers: Papers,
        *,
        comments: bool = False,
        by: str | None = None,
        candidate: str | None = None,
    ) -> "Feedback":
        """Each candidate's result by topic and station, for `reports.pages.write_feedback`.

        With `comments`, what the examiners wrote, without their names. `by` names a field of
        the items to take as their topic. With `candidate`, it is for that one alone.
        """
        from itembank.bank.analysis.feedback import feedback

        return self.gate.read(feedback, _several(papers), comments, by, candidate)

    @validated
    def log(
        self, *, exam: str | None = None, item: str | None = None, entry: int | None = None
    ) -> Log:
        """Who did what, when and why, with each change to an item. It has the private reasons."""
        from itembank.bank.upkeep.log import read_log

        return self.gate.read(read_log, exam, item, entry)

    # Exports. Each saves to a path, or with `format` in its place returns the file.

    @validated
    def export_items(
        self,
        file: Location | None = None,
        *,
        item: Sequence[str] = (),
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write the items, or those in `item`, as .csv, .xlsx, .docx, Moodle .xml or QTI .zip."""
        from itembank.bank.items.exporting import export_items

        return self.gate.read(export_items, Destination.of(file, format, "items", overwrite), item)

    @validated
    def export_exam(
        self,
        exam: str,
        file: Location | None = None,
        *,
        cohort: str | None = None,
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write an exam as Word (.docx), Moodle XML (.xml), QTI (.zip) or a mark sheet (.xlsx)."""
        from itembank.bank.exams.exporting import export_exam

        to = Destination.of(file, format, "exam", overwrite)
        return self.gate.read(export_exam, exam, to, cohort)

    @validated
    def printed_paper(self, exam: str) -> "PrintedPaper":
        """An exam's text and keys, for `itembank.reports.pages.write_paper`."""
        from itembank.bank.exams.exporting import printed_paper

        return self.gate.read(printed_paper, exam)

    @validated
    def export_marks(
        self,
        which: Which,
        file: Location | None = None,
        *,
        long: bool = False,
        answers: bool = False,
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write a sitting's marks after corrections, or its answers, wide or long."""
        from itembank.bank.sittings.exporting import export_marks

        to = Destination.of(file, format, "marks", overwrite)
        return self.gate.read(export_marks, _one(which), to, long, answers)

    @validated
    def export_examiner_marks(
        self,
        which: Which,
        file: Location | None = None,
        *,
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write every examiner's own marks, grades, domains and comments, as they were given."""
        from itembank.bank.sittings.exporting import export_examiner_marks

        to = Destination.of(file, format, "examiner-marks", overwrite)
        return self.gate.read(export_examiner_marks, _one(which), to)

    @validated
    def export_results(
        self,
        name: str,
        cohort: str,
        file: Location | None = None,
        *,
        edition: int | None = None,
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write an assessment's results, one row a candidate, for a student records system."""
        from itembank.bank.assessments.grid import export_results

        to = Destination.of(file, format, "results", overwrite)
        return self.gate.read(export_results, AssessmentChoice(name, cohort, edition), to)

    @validated
    def export_rating_sheet(
        self,
        which: Which,
        method: str,
        file: Location | None = None,
        *,
        second_round: bool = False,
        format: str | None = None,
        overwrite: bool = False,
    ) -> Exported:
        """Write the sheet that `add_ratings` reads: empty, or with the first round's ratings."""
        from itembank.bank.standards.rating_sheets import export_rating_sheet

        to = Destination.of(file, format, "ratings", overwrite)
        return self.gate.read(export_rating_sheet, _one(which), method, to, second_round)

    # Staff

    @validated
    def add_user(self, email: str, granting: Granting, *, url: str) -> "Invited":
        """Give someone a role on the shared server at `url`, and invite them if they are new."""
        from itembank.bank.staff.users import add_user

        return self.gate.change(add_user, email, granting, url)

    @validated
    def remove_user(self, email: str) -> Done:
        """End all of someone's roles and sessions. Their items, reviews and ratings stay."""
        from itembank.bank.staff.users import remove_user

        return self.gate.change(remove_user, email)

    def list_users(self) -> "Users":
        """Everyone who may sign in, and their roles."""
        from itembank.bank.staff.users import list_users

        return self.gate.read(list_users)

    @validated
    def access_log(self, *, exam: str | None = None, most: int | None = None) -> "AccessLog":
        """Sign-ins, refusals and what was opened, the latest first. `exam` traces one paper."""
        from itembank.bank.staff.users import access_log

        return self.gate.read(access_log, exam, most)

    # Upkeep

    def verify(self) -> Verified:
        """Check the database, the counts and the published results. Damage raises `Damaged`."""
        from itembank.bank.upkeep.verification import verify

        return self.gate.read(verify)

    @validated
    def copy_to(self, location: Location) -> Done:
        """Copy the whole bank, as of one moment, to a new file or an empty PostgreSQL database."""
        from itembank.store.copying import copy_bank

        target = Database(location)
        copy_bank(self.gate.whole_database(), target, keep=self.gate.keep)
        return Done(summary=f"Copied {self.name} to {target.name}.")

    @validated
    def upgrade(self, backup: Location | None = None) -> Done:
        """Back up a bank of an older version, and bring it up to date."""
        from itembank.bank.upkeep.upgrading import upgrade

        target = None if backup is None else Database(backup)
        return upgrade(self.gate.whole_database(), target, self.gate.actor, keep=self.gate.keep)

    @validated
    def erase(
        self, cohort: str, candidate: str | None = None, *, reason: str | None = None
    ) -> Erased:
        """Remove for good the identity of one candidate, or of all in a cohort. Marks stay."""
        from itembank.bank.upkeep.erasure import erase, without_traces

        erased = self.gate.change(erase, cohort, candidate, reason, self.is_dry_run)
        return without_traces(self.gate.database, erased) if self.gate.keep else erased

    @validated
    def erase_examiner(self, examiner: str, *, reason: str | None = None) -> Done:
        """Remove for good the name of an examiner. Their marks stay."""
        from itembank.bank.upkeep.erasure import erase_examiner, without_traces

        erased = self.gate.change(erase_examiner, examiner, reason)
        return without_traces(self.gate.database, erased) if self.gate.keep else erased

    def compact(self) -> Done:
        """Clear the bank's free space of erased names, if `erase` said that it could not."""
        from itembank.store.compaction import compact

        compact(self.gate.whole_database())
        return Done(summary=f"The free space of {self.name} holds no erased name.")
