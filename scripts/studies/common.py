"""What the studies share."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from itembank import Bank
from itembank.domain.arrays import Ints


def read(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / name, index_col=0, keep_default_na=False)


def weak_cohort(totals: Ints, among: Ints, size: int, random: np.random.Generator) -> Ints:
    """Candidates drawn with weights that fall with their total."""
    weights = np.exp(-0.025 * totals[among])
    return random.choice(among, size, replace=False, p=weights / weights.sum())


@contextmanager
def scratch_bank() -> Iterator[tuple[Bank, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        yield Bank.create(Path(folder) / "bank.db"), Path(folder)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (headings, ["---"] * len(headings)):
        print("|", " | ".join(row), "|")
    for cells in rows:
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()
