"""What an import will do."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from itembank.bank.sittings.importing.matching import Matching
from itembank.domain.correction import Correction
from itembank.domain.exam import Paper
from itembank.domain.marked_sitting import MarkedSitting
from itembank.domain.responses import Counts, Responses
from itembank.domain.sitting import Sitting
from itembank.formats.records import CountsFile, ResultsFile
from itembank.options import Importing
from itembank.results.sittings import Imported, ImportEffect


@dataclass
class Plan:
    file: ResultsFile | CountsFile
    options: Importing
    matching: Matching
    sitting: Sitting
    marks: Responses | Counts  # all of the sitting's, as they will be
    corrections: Sequence[Correction] = ()
    effect: ImportEffect = ImportEffect.ADDED
    to_insert: Responses | Counts | None = None
    to_attach: Responses | None = None  # answers and examiners, behind marks that are stored
    sat_on: dt.date | None = None  # the day of the late candidates, if it is not the sitting's
    round: int | None = None  # its number, as the user gave it and then as it is
    notes: list[str] = field(default_factory=list)

    def on(self, paper: Paper) -> MarkedSitting:
        """The sitting as it will be."""
        return MarkedSitting(self.sitting, paper, self.marks, self.corrections)

    def summary(self) -> Imported:
        given, matching = self.marks, self.matching
        if isinstance(given, Counts):
            mean = given.successes.sum() / (given.successes + given.failures).sum()
        else:
            mean = np.mean(given.ticks.sum(axis=1) / (given.presented @ matching.maxima))
        results = self.file if isinstance(self.file, ResultsFile) else None
        late = self.to_insert if self.effect is ImportEffect.APPENDED else None
        return Imported(
            exam=self.sitting.exam,
            cohort=self.sitting.cohort,
            date=self.sitting.date,
            resit=self.sitting.resit,
            stored=self.effect,
            round=self.round,
            layout=results.layout if results else "counts",
            new_exam=matching.paper is None,
            candidates=None if isinstance(given, Counts) else len(given),
            absent=() if isinstance(given, Counts) else tuple(given.absent),
            items=len(matching.items),
            mean_score=float(mean),
            matched_by=dict(Counter(matching.how)),
            left_out=(
                *(self.file.questions[n].heading for n in matching.spare),
                *self.file.left_out,
            ),
            unfinished=tuple(results.unfinished if results else ()),
            added=tuple(late.candidates) if isinstance(late, Responses) else (),
            notes=(*self.file.notes, *self.notes),
        )
