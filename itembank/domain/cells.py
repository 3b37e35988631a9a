"""Grids of text, such as the cells of a file or the answers of a sitting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from itembank.domain.arrays import Index

BLANK = ""


@dataclass(frozen=True)
class Cells:
    """A grid of text. Each distinct text is held, and so parsed, only once; the first is blank."""

    codes: NDArray[np.int32]
    texts: Sequence[str]

    def rows(self, rows: Index) -> "Cells":
        return Cells(self.codes[rows], self.texts)

    def columns(self, columns: Index) -> "Cells":
        return Cells(self.codes.take(np.arange(self.codes.shape[1])[columns], axis=1), self.texts)

    def column(self, column: int) -> list[str]:
        return [self.texts[code] for code in self.codes[:, column].tolist()]

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row].tolist()]

    def distinct(self, column: int) -> dict[int, int]:
        """How often each code occurs in a column."""
        codes, counts = np.unique(self.codes[:, column], return_counts=True)
        return dict(zip(codes.tolist(), counts.tolist(), strict=True))

    def filled(self, axis: int) -> NDArray[np.bool_]:
        """Which columns (axis 0) or rows (axis 1) are not all blank."""
        return np.asarray(self.codes.any(axis=axis))

    def mapped(self, change: Callable[[str], str]) -> "Cells":
        """Change every text that the grid uses, and forget the others."""
        used = np.zeros(len(self.texts), bool)
        used[self.codes] = True
        index = {BLANK: 0}
        recode = np.zeros(len(self.texts), np.int32)
        for code in np.flatnonzero(used).tolist():
            recode[code] = index.setdefault(change(self.texts[code]), len(index))
        return Cells(recode[self.codes], list(index))

    def equal(self, *texts: str) -> NDArray[np.bool_]:
        return np.array([text in texts for text in self.texts])[self.codes]

    def put(self, where: NDArray[np.bool_], text: str) -> "Cells":
        texts = self.texts if text in self.texts else [*self.texts, text]
        return Cells(np.where(where, np.int32(texts.index(text)), self.codes), texts)
