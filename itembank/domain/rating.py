"""What judges and examiners give a standard-setting method."""

from dataclasses import dataclass
from enum import StrEnum

GRADE_WORDS = {"fail": 1, "borderline": 2, "pass": 3, "good": 4, "excellent": 5}


class PanelKind(StrEnum):
    ANGOFF = "angoff"
    EBEL = "ebel"
    HOFSTEE = "hofstee"
    BEUK = "beuk"
    GRADES = "grades"


# The figures that each judge gives for the exam as a whole.
JUDGEMENTS = {
    PanelKind.HOFSTEE: ("min_cut", "max_cut", "min_fail", "max_fail"),
    PanelKind.BEUK: ("cut", "pass_rate"),
}


@dataclass(frozen=True)
class Rating:
    """One figure: for the whole exam, for an item, or for one candidate at one station."""

    measure: str
    value: str
    judge: str | None = None
    version_id: int | None = None
    candidate_id: int | None = None
