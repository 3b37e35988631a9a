"""Writing reports, feedback and exam papers. Each page is one file that needs no network."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from itembank import __version__, wording
from itembank.errors import ItembankError
from itembank.formats.files import check_writable, file_errors, save
from itembank.formats.sheets import check_suffix, workbook
from itembank.progress import tracked
from itembank.reports.board import bank_outline, exam_outline
from itembank.results.common import Done
from itembank.results.items import PrintedPaper
from itembank.results.report import BankReport, ExamReport, Feedback

_ORDER = (
    "The standard",
    "The candidates",
    "The items",
    "How well the paper measures",
    "Beside earlier years",
    "The topics",
    "Items to look at",
    "Corrections",
)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("itembank.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "marks": wording.marks,
        "percent": wording.percent,
        "kind": lambda b: type(b).__name__,
    }
    script = environment.get_template("tables.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"version": __version__, "script": script, "script_digest": digest}
    return environment


def _render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


def check_report_file(path: Path) -> None:
    check_suffix(path, (".html", ".xlsx"))
    check_writable(path)


def write_report(report: ExamReport | BankReport, file: str | Path) -> Done:
    """Write a report as one web page (.html), or its tables as a workbook (.xlsx)."""
    check_report_file(path := Path(file))
    outline = bank_outline(report) if isinstance(report, BankReport) else exam_outline(report)
    if path.suffix.lower() == ".xlsx":
        save(path, workbook({name: table.cells() for name, table in outline.sheets.items()}))
    else:
        from itembank.reports.illustrating import illustrate

        illustrate(outline, report)
        sections = {title: outline.sections[title] for title in _ORDER if title in outline.sections}
        save(
            path,
            _render(
                "report.html",
                outline=outline,
                sections=sections,
                of_exam=isinstance(report, ExamReport),
            ),
        )
    return Done(summary=f"Wrote the report to {path}.")


def write_paper(paper: PrintedPaper, file: str | Path) -> Done:
    """Write the printable paper, and its key beside it with `-key` added to the name."""
    path = Path(file)
    key = path.with_stem(f"{path.stem}-key")
    check_writable(key)
    save(path, _render("paper.html", paper=paper))
    save(key, _render("key.html", paper=paper))
    return Done(summary=f"Wrote the paper to {path}, and its key to {key}.", notes=paper.notes)


def write_feedback(feedback: Feedback, folder: str | Path) -> Done:
    """Write a page for each candidate, named by their id."""
    folder = Path(folder)
    with file_errors(folder, "written"):
        folder.mkdir(mode=0o700, exist_ok=True)
        if any(folder.iterdir()):
            # A page left from an earlier edition could be sent out with the new ones.
            raise ItembankError(f"{folder} is not empty.", remedy="Give the feedback a new folder.")
    names = [_file_name(each.candidate) for each in feedback.candidates]
    clash = len({name.casefold() for name in names}) < len(names)
    for name, each in tracked([*zip(names, feedback.candidates, strict=True)], "Writing feedback"):
        places = wording.places_apart(feedback.pass_mark, [each.score])
        page = _render("feedback.html", exam=feedback, own=each, places=places)
        save(folder / f"{name}{f'-{_digest(each.candidate)}' * clash}.html", page)
    summary = f"Wrote feedback for {wording.count(len(names), 'candidate')} to {folder}."
    return Done(summary=summary, notes=feedback.notes)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _file_name(candidate: str) -> str:
    """The id where every system allows it as a name; otherwise a safe form that is still unique."""
    name = re.sub(r"[^\w@.-]|^\.", "_", candidate)[:60]
    reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.I)
    return name if name == candidate and not reserved else f"{_digest(candidate)}-{name}"
