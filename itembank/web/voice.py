"""How the browser names the options and calls that a message points to."""

import datetime as dt

from itembank.phrases import Call, Field, Moment, Phrase, Term, Together, Voice, worded
from itembank.wording import listing

# Any other is its own name, in words.
_LABELS = {
    "accept": "Checks to accept",
    "add_sem": "Standard errors to add",
    "alpha": "Too close to call from",
    "apart": "Keep apart",
    "append": "Add late candidates",
    "as_announced": "Keep as announced",
    "trust_reused": "Trust the reused items",
    "at_least": "Floor",
    "at_most": "Ceiling",
    "attempt": "Attempt that counts",
    "blank": "A blank cell means",
    "blank_token": "Text for a blank",
    "by": "Group by",
    "cells": "The cells hold",
    "correct": "Correct names and person ids",
    "credit_all": "Credit everyone",
    "decimals": "Decimals are",
    "defer_below": "Second stage under",
    "defer_below_sem": "Second stage, in standard errors",
    "dont_know": "Text for don't know",
    "drop": "Drop the item",
    "each_out_of": "Each is marked out of",
    "encoding": "Code page",
    "examiners": "Adjust for examiners",
    "exclude": "Items to leave out",
    "exclude_judge": "Judges to leave out",
    "follow_up": "With a follow-up paper",
    "for_cohort": "Only for cohort",
    "icc": "Intra-class correlation",
    "id_column": "Column of ids",
    "ids_from": "Reuse the ids of",
    "ignore": "Leave out",
    "include": "Items to include",
    "items": "Number of items",
    "keep": "Keep",
    "papers": "With the papers",
    "key_version": "Version of the paper",
    "kind": "Kind of item",
    "lead_in": "Lead-in",
    "like": "Copy of",
    "listed": "On the class list",
    "location": "the bank's path",
    "max_marks": "Marks",
    "max_overlap": "Most items shared",
    "min_stations": "Stations to pass",
    "multiple_token": "Text for several bubbles",
    "new_candidates": "They are new candidates",
    "number": "Exam number",
    "out_of": "Marked out of",
    "overlap_with": "Share items with",
    "overrule": "Import all the same",
    "pending": "Mitigation is pending in",
    "per_cohort": "A figure for each cohort",
    "person": "Person id",
    "pilot": "Pilot items",
    "policy": "A result that is too close to call",
    "progress_test": "It is a progress test",
    "reference": "Carry over from",
    "reject": "Reject mitigation in",
    "replace": "Replace what is stored",
    "responses": "Moodle's Responses report",
    "rest_days": "Days of rest",
    "rewritten": "It is a new question",
    "same_items": "It is the same question",
    "same_paper": "It is the same paper",
    "sign_off": "Sign-off",
    "time_allowed": "Minutes allowed",
    "together": "Keep together",
    "unseen_by": "Not seen by cohort",
    "void": "Make void",
}
_CALLS = {
    "add_assessment": "Change the rules",
    "add_candidates": "Upload a class list",
    "add_cohort": "Upload results",
    "add_exam": "New exam from a list",
    "add_items": "Upload items",
    "add_ratings": "Upload ratings",
    "adjust": "Correct",
    "approve_items": "Approve",
    "assessment_feedback": "Feedback letters",
    "classify": "Results",
    "classify_file": "Upload results",
    "compact": "Clear free space",
    "decide": "Record the board's decision",
    "delete_exam": "Delete",
    "delete_items": "Delete",
    "dry_run": "Preview",
    "edit_candidate": "Correct their details",
    "edit_exam": "Title, date and cover",
    "edit_items": "Edit",
    "export_rating_sheet": "Rating sheet",
    "init": "Create the bank",
    "link_items": "Link numbered questions",
    "publish_assessment": "Publish",
    "release_items": "Release",
    "retire_items": "Retire",
    "review": "Questions",
    "set_round": "Change the round",
    "set_standard": "Set the pass mark",
    "show_exam": "Paper",
    "verify": "Check the bank",
    "withdraw_standard": "Withdraw the pass mark",
}
_CHOICES = {
    "all": "All or nothing",
    "per-option": "A share for each option",
    "zero": "No marks",
    "not-presented": "The item was not presented",
    "bayesian": "Bayesian, from past cohorts",
    "modified-cohen": "Modified Cohen",
    "mean-less-sd": "Mean less some SDs",
    "as-marked": "Stands as marked",
    "benefit-of-doubt": "Is passed",
    "patient-safety": "Is failed",
    "defer": "Awaits a follow-up",
    "deferred": "Awaiting follow-up",
    "add-cohort": "Add results",
    "query": "Queries on scripts",
    "uncorrected-item": "Items that were corrected elsewhere",
    "equated-pass-mark": "A gap from the equated pass mark",
    "leak": "Items that seem to have leaked",
    "mixed-levels": "Past cohorts of different levels",
    "outdated-standard": "A pass mark that is out of date",
    "not-sat": "A component that has not been sat",
    "lapsed-void": "A void attempt that no longer counts",
    "earlier-unpublished": "An earlier year that is not published",
    "identity": "Doubts about who someone is",
}


def _in_words(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").capitalize()


def label_of(name: str) -> str:
    return _LABELS.get(name) or _in_words(name)


def choice_label(value: str) -> str:
    return _CHOICES.get(value) or _in_words(value)


def call_label(name: str) -> str:
    return _CALLS.get(name) or _in_words(name)


class _Browser:
    def field(self, field: Field) -> str:
        typed = str(field.value)
        value = "" if field.value is None else f": {_CHOICES.get(typed, typed)}"
        return f"“{label_of(field.name)}{value}”"

    def call(self, call: Call) -> str:
        return f"“{call_label(call.name)}”"

    def together(self, together: Together) -> str:
        if together.parts == (Call("results"), Field("draft")):
            return "The draft of the assessment's results"
        first, *rest = (worded(Phrase(part), self) for part in together.parts)
        if isinstance(together.parts[0], Call):
            return f"{first} with {listing(rest)}"
        return listing([first, *rest])

    def term(self, term: Term) -> str:
        return choice_label(term.name)

    def moment(self, moment: Moment) -> str:
        local = moment.at.replace(tzinfo=dt.UTC).astimezone()
        return f"{local.day} {local:%B %Y at %H:%M}"

    def rest_of_table(self) -> str:
        return "the download has them all"


BROWSER: Voice = _Browser()
