"""Opening and saving files: the limits, and errors that an exams officer can act on."""

import io
import os
import posixpath
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from itembank.errors import ItembankError, Problems

MOST_BYTES = 500_000_000
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_PACKED_FILES = 200_000
MOST_ROWS = 20_000_000
MOST_COLUMNS = 16_000
MOST_CELLS = 100_000_000

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError)


def refusal(path: Path, cause: str, remedy: str = "") -> ItembankError:
    return Problems(path.name).refuse(cause, remedy=remedy)


@contextmanager
def file_errors(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if path.is_dir():
            cause = "it is a folder, not a file."
        elif isinstance(error, PermissionError):
            cause = "it is locked or protected. If it is open in Excel, close it and try again."
        elif isinstance(error, FileNotFoundError):
            cause = f"there is no such {'file' if verb == 'read' else 'folder'}."
        else:
            cause = f"{error.strerror or error}."
        raise ItembankError(f"{path} could not be {verb}: {cause}") from error


def read_bytes(path: Path) -> bytes:
    with file_errors(path, "read"):
        if path.stat().st_size > MOST_BYTES:
            raise refusal(path, f"the file is over the limit of {MOST_BYTES // 10**6} MB.")
        data = path.read_bytes()
    if not data.strip():
        raise refusal(path, "the file is empty.")
    return data


def check_table_size(path: Path, rows: int, columns: int) -> None:
    for size, limit, unit in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if size > limit:
            raise refusal(path, f"the table is over the limit of {limit:,} {unit}.")


def check_writable(path: Path) -> None:
    """Fail now, before the bank changes, if the file could not be saved afterwards."""
    with file_errors(path, "written"):
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.exists():
            path.open("ab").close()


def save(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a full disk leaves the old one. Only its owner can
    read the new file, which may hold results or keys."""
    check_writable(path)
    with file_errors(path, "written"):
        handle, name = tempfile.mkstemp(dir=path.parent, suffix=".part")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)


@contextmanager
def open_package(path: Path, data: bytes) -> Iterator[zipfile.ZipFile]:
    """A zip file that is within the limits."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            entries = package.infolist()
            if len(entries) > MOST_PACKED_FILES:
                raise refusal(path, f"it holds over the limit of {MOST_PACKED_FILES:,} files.")
            if sum(entry.file_size for entry in entries) > MOST_UNPACKED_BYTES:
                limit = MOST_UNPACKED_BYTES // 10**9
                raise refusal(path, f"unpacked, it is over the limit of {limit} GB.")
            yield package
    except ZIP_ERRORS as error:
        raise refusal(path, f"the file is damaged or has a password ({error}).") from error


def inside(path: Path, folder: str, cited: str) -> str:
    """A path that a file cites, relative to its package, which it may not leave."""
    resolved = posixpath.normpath(posixpath.join(folder, cited.replace("\\", "/")))
    if resolved.startswith("/") or resolved.split("/")[0] == ".." or ":" in resolved:
        raise refusal(path, f"the path {cited} leads outside the package.")
    return resolved
