"""What every kind of workbook is read into."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from itembank.errors import BadInput
from itembank.formats.files import refusal
from itembank.formats.workbooks.cells import Cell
from itembank.options import File

PICTURE = "picture or drawing"


class Area(NamedTuple):
    """Rows go by their numbers, and columns from 0. Both ends are in it."""

    top: int
    left: int
    bottom: int
    right: int


class Unread(NamedTuple):
    """Something that shows in some rows, and is in no cell's text."""

    what: str
    rows: range


class Sheet(NamedTuple):
    name: str
    rows: Iterable[tuple[int, Sequence[Cell]]]  # each with its number
    # These are whole once the rows have been read.
    merged: Sequence[Area] = ()
    hidden_rows: Sequence[range] = ()
    hidden_columns: Sequence[range] = ()
    unread: Sequence[Unread] = ()
    noted_rows: Sequence[int] = ()  # where a cell has a note or a comment
    is_hidden: bool = False


def hidden(name: str) -> Sheet:
    """It is named to the user, and not read."""
    return Sheet(name, (), is_hidden=True)


def damaged(file: File, error: Exception) -> BadInput:
    return refusal(file, f"the workbook is damaged or has a password ({error}).")
