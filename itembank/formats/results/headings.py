"""What the headings and labels of a typed sheet of marks suggest."""

import re

from itembank.domain.marks import parse_decimal
from itembank.domain.names import LONGEST_NAME
from itembank.formats.records import Hint, Question
from itembank.formats.results.identity import is_id_heading
from itembank.formats.table import plain_name

MARKS = ("marks", "mark", "resp", "score", "points")
# Of several, the first here is the whole paper's.
TOTALS = (
    *("grandtotal", "overalltotal"),
    *("total", "totalmarks", "totalmark", "totalscore", "totalpoints", "rawscore", "sum"),
)

MARK = r"(?:marks?|scores?|points|result)"
MARKER = r"(?:marker|examiner|assessor|rater)"
ORDINALS = {"first": "1", "second": "2", "third": "3", "1st": "1", "2nd": "2", "3rd": "3"}
AGREED_MARK = rf"(?:final)?(?:agreed|consensus|resolved|reconciled|adjudicated){MARK}?"
CHANGED = (
    r"(?:final|moderat(?:ed|ion)|adjusted|revised|remark(?:ed)?|confirmed|awarded|ratified"
    r"|amended|overrid(?:e|den)|corrected|appeal)"
)
_LIKE_A_MARK = re.compile(
    rf"(?:{MARK}|{MARKER}s?|{'|'.join(ORDINALS)}|{AGREED_MARK}|{CHANGED}|moderator"
    r"|after|post|new|external|internal|raw|original|scaled|capped|\d)+"
)
_KEY_ROW = re.compile(r"(answer|master)?keys?|master|(correct)?answers?|correct")
_MAXIMA_ROW = re.compile(
    r"max(imum)?(possible)?(marks?|scores?|points|possible)|marksavailable|outof|pointspossible"
)
_WITH_MAXIMUM = re.compile(
    r"(.+?) ?(?: / ?|\bout of |[(\[] ?(?:/|max\.?:?|out of) ?"
    r"|[(\[](?=[\d.,]+ ?(?:marks?|pts?|points?)))"
    r"(\d+(?:[.,]\d+)?) ?(?:marks?|pts?|points?)? ?[)\]]?",
    re.I,
)
_HINTS = {
    Hint.NEVER_MARKS: re.compile(
        r".*global(grade|rating|score)?|absent|resit|attempt|extratime|unnamed\d+|passed|failed"
        r"|passfail"
    ),
    Hint.DERIVED: re.compile(
        r"(grand|sub|raw|final|overall|scaled)?(totals?|sum|scores?|marks?|points|pts|grade|result)"
        r"(marks?|scores?|points|(outof|of|max)?\d{2,})?(percent(age)?)?|raw|(percent(age)?|pct|pc)"
        r"(correct|score)?|letter(grade)?|rank(ing)?|decile|percentile|zscore|mean|average|outcome"
        r"|pass|fail|n?(in)?correct"
    ),
    Hint.DESCRIPTIVE: re.compile(
        r"((first|last|given|family|middle|full|user|candidate|student)?|sur|fore)names?|initials?"
        r"|e?mail(address)?|person|gender|sex|age|dob|dateofbirth|cohort|class|(tutor)?group|site"
        r"|campus|cent(re|er)|room|seat|year|(course|programm?e?|module)(id|code)?|(exam|sitting)?"
        r"date|time(taken)?|duration|status|no|row|index|circuit|.*(comments?|remarks?)"
        r"|(.*\d)?examiner(id|no|number|code)?"
        r"|(test|exam|paper|key)?(version|form)(code)?"
    ),
    Hint.PERHAPS_DERIVED: re.compile(r".+(total|grade)"),
    Hint.PERHAPS_A_STATION: re.compile(r"exam|paper|section|notes?|present|attend(ed|ance)"),
}


def gives_keys(label: str) -> bool:
    return len(label) < 30 and bool(_KEY_ROW.fullmatch(plain_name(label)))


def gives_maxima(label: str) -> bool:
    return len(label) < 30 and bool(_MAXIMA_ROW.fullmatch(plain_name(label)))


def is_like_a_mark(heading: str) -> bool:
    return bool(_LIKE_A_MARK.fullmatch(name := plain_name(heading)[:60])) and not name.isdecimal()


def bare_name(heading: str) -> str:
    """Return it without any maximum: `Total (out of 50)` and `Total/50` are both `total`."""
    return plain_name(re.sub(r"(?<=\D)/[\d.,]+$", "", question_headed(heading).codes[0]))


def hint_of(heading: str) -> Hint:
    if is_id_heading(heading):
        return Hint.DESCRIPTIVE
    name = bare_name(heading)[:LONGEST_NAME]
    return next((hint for hint, names in _HINTS.items() if names.fullmatch(name)), Hint.NONE)


def question_headed(heading: str) -> Question:
    """Return the question, with the maximum that a heading such as `Q6 (3 marks)` gives."""
    if len(heading) <= 2 * LONGEST_NAME and (match := _WITH_MAXIMUM.fullmatch(heading)):
        return Question(heading, (match[1], heading), maximum=parse_decimal(match[2]))
    return Question(heading, (heading,))
