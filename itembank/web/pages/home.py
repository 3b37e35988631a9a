"""Where the year's work stands, and the next step for each exam."""

from dataclasses import dataclass

from flask import Blueprint, render_template

from itembank.results.status import AssessmentStatus, ExamStatus, Stage
from itembank.web.showing import Link, change
from itembank.web.visit import address, address_of, bank

pages = Blueprint("home", __name__)

_RECENT = 6
_STAGES = {
    Stage.DRAFT: "Draft",
    Stage.AWAITING_MARKS: "Awaiting marks",
    Stage.NEEDS_STANDARD: "Needs a pass mark",
    Stage.MARKED: "Marked",
    Stage.PUBLISHED: "Published",
    Stage.CHANGED: "Changed since published",
    Stage.HISTORY: "History",
}


@dataclass(frozen=True)
class Entry:
    name: Link
    cohort: str
    detail: str
    stage: Stage
    step: Link | None

    @property
    def stage_name(self) -> str:
        return _STAGES[self.stage]


def exam_entry(each: ExamStatus) -> Entry:
    exam, sitting = {"exam": each.exam}, address_of(each, each.published_with)
    set_it = change("Set the pass mark", address("standards.set_standard", exam))
    steps = {
        Stage.DRAFT: set_it,
        Stage.NEEDS_STANDARD: set_it,
        Stage.AWAITING_MARKS: change("Upload results", address("uploads.results", exam)),
        Stage.MARKED: Link("Review the results", address("sittings.decisions", sitting)),
        Stage.CHANGED: change("Publish again", address("sittings.publish", sitting)),
    }
    decided = each.stage in (Stage.MARKED, Stage.PUBLISHED, Stage.CHANGED)
    page = address("sittings.decisions", sitting) if decided else address("exams.paper", exam)
    cohort = f"{each.cohort}, resit" if each.resit else each.cohort or ""
    step = steps.get(each.stage) if each.next else None
    return Entry(Link(each.exam, page), cohort, each.date or "", each.stage, step)


def assessment_entry(each: AssessmentStatus) -> Entry:
    which = {"name": each.assessment, "cohort": each.cohort}
    grid = address("assessments.results", which)
    steps = {
        Stage.MARKED: Link("Open the board's grid", grid),
        Stage.CHANGED: change("Publish again", address("assessments.publish", which)),
        Stage.PUBLISHED: Link("Write the feedback", address("assessments.feedback", which)),
    }
    page = grid if each.cohort else address("assessments.rules", {"name": each.assessment})
    awaited = ", ".join(each.awaiting)
    return Entry(
        Link(each.assessment, page), each.cohort or "", awaited, each.stage, steps.get(each.stage)
    )


@pages.get("/")
def home() -> str:
    status = bank().status()
    exams = [exam_entry(each) for each in status.exams]
    settled = [each for each in exams if each.stage in (Stage.HISTORY, Stage.PUBLISHED)]
    return render_template(
        "home.html",
        items=status.items,
        unsettled=status.unsettled,
        open=[each for each in exams if each not in settled],
        settled=settled[::-1][:_RECENT],
        assessments=[assessment_entry(each) for each in status.assessments],
    )
