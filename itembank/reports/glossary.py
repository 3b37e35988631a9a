"""What each statistic means, and the colour that goes with each status."""

from collections.abc import Iterable

from itembank.reports.document import Column

# By the key of a column.
_MEANINGS = {
    "facility": "The share of the item's marks that candidates earned. Higher is easier.",
    "earlier_facility": "The same share, in earlier years.",
    "expected_facility": "What this cohort would score if the item had stayed as it was.",
    "discrimination": (
        "How well the item agrees with the rest of the paper. Above 0.15 is useful. Below 0, "
        "weaker candidates did better on it."
    ),
    "difficulty": "On the same scale as ability. Higher is harder, and most lie from -2 to 2.",
    "difficulty_se": "How far the difficulty could be out by chance.",
    "infit": "Near 1 for an item that behaves like the rest. Above 1.15 is erratic.",
    "outfit": "The same, but moved more by lucky guesses and careless slips.",
    "theta": "On a scale on which 0 is the average candidate, and most lie from -2 to 2.",
    "ability": "On a scale on which 0 is the average candidate, and most lie from -2 to 2.",
    "sem": "How far the ability could be out by chance.",
    "p_value": "How often someone exactly at the standard would score as far from it by luck.",
    "p_competent": "The chance that the candidate's true ability is above the standard.",
    "margin": (
        "Too close to call means that another paper like this could go the other way. Over a whole "
        "assessment, a fail must be wider to be clear, as there are several ways to fail by luck."
    ),
    "chance_wrong": "The chance that their true scores would give the other result.",
    "rank": (
        "On first attempts. Someone whose first was made void is placed among the others and moves "
        "nobody, so may share a rank with a different score."
    ),
    "r_squared": "How closely marks follow the examiners' global grades. Above 0.5 is sound.",
    "slope": "The marks between one global grade and the next.",
    "alpha_without": "The reliability without this station. If that is higher, it adds little.",
    "between_circuits": "How much of the spread of marks is between circuits. Over 30% is high.",
    "cohort_effect": "Percentage points above the average cohort, had they sat the same paper.",
    "paper_effect": "The percentage points by which it was easier than the average paper.",
    "standard_score": "What someone exactly on that pass mark would score on the average paper.",
    "trend": "The yearly change on reused items, beside the exam as a whole.",
    "icc": "How alike one candidate's answers are taken to be. It sets the interval's width.",
    "pass_mark_without": "The pass mark that the other judges would give.",
}
_STATUSES = {"outcome", "status", "decision", "margin", "grade", "stands_apart", "finding"}
_TONES = {
    "good": ("pass", "clear pass", "active", "published", "met", "passed"),
    "bad": ("fail", "clear fail", "not met", "not passed"),
    "warn": (
        *("too close to call", "pass, too close to call", "fail, too close to call"),
        *("awaiting follow-up", "incomplete", "missing", "condoned", "held", "draft"),
        *("stands apart", "weaker cohort"),
    ),
    "": ("clear",),
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words}


def meanings(columns: Iterable[Column]) -> dict[str, str]:
    """Return what those that need it mean, by their headings."""
    return {column.heading: _MEANINGS[column.key] for column in columns if column.key in _MEANINGS}


def tone_of(word: str) -> str:
    return _TONE_OF.get(word.lower(), "plain")


def tone_in(column: Column, text: str) -> str:
    """Return the colour of a cell, if it holds a status."""
    key = column.key.removesuffix("_before").removesuffix("_after")
    if key not in _STATUSES or not 0 < len(text) < 30:
        return ""
    if key == "grade":
        return "" if text.lower() == "pass" else "honour"
    return tone_of(text)
