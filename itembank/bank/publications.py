"""Published results in the bank. An edition is written once and never changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from fractions import Fraction

import msgspec
import numpy as np
from sqlalchemy import func, select

from itembank import __version__
from itembank.bank.lookup import SittingRow, signed, sitting_by_id
from itembank.bank.marked import described, load_amendments
from itembank.bank.papers import load_paper
from itembank.bank.responses import candidate_ids
from itembank.measure.curves import Curves
from itembank.measure.decisions import ScoreTable
from itembank.measure.tally import Attainable
from itembank.results.sittings import CandidateResult, Classification, Edition
from itembank.store import models
from itembank.store.bulk import insert_rows
from itembank.store.work import Work

_FIGURES = [field.name for field in fields(CandidateResult)][1:]


@dataclass(frozen=True)
class Model:
    """The fitted items and the exact pass mark, from which every figure can be had again."""

    low: list[int]
    top: list[int]
    step: list[int]
    weights: list[list[float]]
    credited: int
    pass_mark: str
    sems: list[float | None]  # for each paper whose standard adds standard errors

    @classmethod
    def of(
        cls, curves: Curves, credited: int, pass_mark: Fraction, sems: list[float | None]
    ) -> "Model":
        marks = curves.marks
        weights = [each.tolist() for each in curves.weights]
        return cls(
            marks.low.tolist(),
            marks.top.tolist(),
            marks.step.tolist(),
            weights,
            credited,
            str(pass_mark),
            sems,
        )

    def curves(self) -> Curves:
        marks = Attainable(np.array(self.low), np.array(self.top), np.array(self.step))
        return Curves(marks, [np.array(each) for each in self.weights])

    def table(self) -> ScoreTable:
        return ScoreTable.of(self.curves(), Fraction(self.pass_mark), self.credited)


@dataclass(frozen=True)
class Judged:
    """A classification, with what it was made from."""

    result: Classification
    model: Model
    sitting_ids: Sequence[int]
    standard_ids: Sequence[int]
    as_of: int | None = None  # the log row that published it


@dataclass(frozen=True)
class _Document:
    classification: Classification
    model: Model


def _by_origins(work: Work) -> dict[tuple[int, ...], list[int]]:
    """Publication ids, oldest first, by their sittings. A replaced sitting counts as the same."""
    paper, sitting = models.PublicationPaper, models.Sitting
    query = select(paper.publication_id, func.coalesce(sitting.origin_id, sitting.id)).join(
        sitting, sitting.id == paper.sitting_id
    )
    origins, found = defaultdict(list), defaultdict(list)
    for publication_id, origin in work.session.execute(query.order_by(paper.publication_id)):
        origins[publication_id].append(origin)
    for publication_id, each in origins.items():
        found[tuple(sorted(each))].append(publication_id)
    return found


def editions(work: Work, sittings: Sequence[SittingRow]) -> list[int]:
    return _by_origins(work).get(tuple(sorted(s.origin_id for s in sittings)), [])


def covering(work: Work, sitting: SittingRow) -> list[int]:
    """The latest edition of everything published that has this sitting among its papers."""
    return [ids[-1] for origins, ids in _by_origins(work).items() if sitting.origin_id in origins]


def first_published(work: Work, sitting: SittingRow) -> int | None:
    """The log id of the first publication of these very marks."""
    own = select(models.PublicationPaper.publication_id).filter_by(sitting_id=sitting.id)
    return work.session.scalar(
        select(func.min(models.Publication.log_id)).where(models.Publication.id.in_(own))
    )


def store(work: Work, entry: models.Log, judged: Judged, cohort_id: int, edition: int) -> Edition:
    result = judged.result
    ids = candidate_ids(work, cohort_id)
    # Whatever names a candidate or quotes a reason stays out of the document, for `erase`.
    bare = replace(
        result, candidates=(), absent=(), set_aside=(), corrections=(), imported=None, notes=()
    )
    document = msgspec.to_builtins(_Document(bare, judged.model))
    row = models.Publication(
        edition=edition, program_version=__version__, result=document, log_id=entry.id
    )
    work.add(row)
    papers = enumerate(zip(judged.sitting_ids, judged.standard_ids, strict=True), 1)
    columns = ("publication_id", "number", "sitting_id", "standard_id")
    insert_rows(work.connection, "publication_paper", columns, ((row.id, n, *p) for n, p in papers))
    lines = [(ids[each.candidate], *astuple(each)[1:]) for each in result.candidates]
    for outcome, codes in (("absent", result.absent), ("set-aside", result.set_aside)):
        lines += [
            (ids[c], *(outcome if name == "outcome" else None for name in _FIGURES)) for c in codes
        ]
    rows = ((row.id, number, *line) for number, line in enumerate(lines, 1))
    insert_rows(
        work.connection,
        "published_result",
        ("publication_id", "number", "candidate_id", *_FIGURES),
        rows,
    )
    return Edition(number=edition, program_version=__version__, **signed(entry))


def load(work: Work, publication_id: int) -> Judged:
    row = work.session.get_one(models.Publication, publication_id)
    table = models.PublishedResult
    document = msgspec.convert(row.result, _Document)
    query = select(models.PublicationPaper).filter_by(publication_id=publication_id)
    papers = work.session.scalars(query.order_by(models.PublicationPaper.number)).all()
    lines = [
        CandidateResult(*line)
        for line in work.session.execute(
            select(models.Candidate.code, *(getattr(table, name) for name in _FIGURES))
            .join_from(table, models.Candidate, models.Candidate.id == table.candidate_id)
            .where(table.publication_id == publication_id)
            .order_by(table.number)
        )
    ]
    corrections = []
    for paper in papers:
        sitting = sitting_by_id(work, paper.sitting_id)
        amendments = load_amendments(work, sitting.id, row.log_id)
        corrections += described(amendments, load_paper(work, sitting.exam_id))
    entry = work.session.get_one(models.Log, row.log_id)
    result = replace(
        document.classification,
        candidates=tuple(line for line in lines if line.decision),
        absent=tuple(line.candidate for line in lines if line.outcome == "absent"),
        set_aside=tuple(line.candidate for line in lines if line.outcome == "set-aside"),
        corrections=tuple(corrections),
        edition=Edition(number=row.edition, program_version=row.program_version, **signed(entry)),
    )
    sitting_ids = [p.sitting_id for p in papers]
    standard_ids = [p.standard_id for p in papers]
    return Judged(result, document.model, sitting_ids, standard_ids, row.log_id)
