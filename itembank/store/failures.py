"""The database's failures, in words that name their cause."""

from itembank.errors import Damaged, StorageFailure
from itembank.phrases import phrase

WAIT_SECONDS = 120
RESTORE = "Restore the latest backup that passes verify, and keep this copy for comparison."

_UNCHANGED = "Nothing was changed."
_BUSY = f"is in use by someone else, and stayed so for {WAIT_SECONDS} seconds. {_UNCHANGED}"
_FULL = f"could not be written: the disk is full. {_UNCHANGED} Free some space and try again."
_READ_ONLY = f"is read-only for you. {_UNCHANGED}"
_CAUSES = {
    "SQLITE_BUSY": _BUSY,
    "SQLITE_CANTOPEN": "could not be opened. Check that you may read it and write in its folder.",
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": f"could not be read or written: the disk is full or failing. {_UNCHANGED}",
    "SQLITE_NOTADB": "is not an itembank bank, or its first bytes are damaged.",
    "SQLITE_READONLY": _READ_ONLY,
    # PostgreSQL's error codes.
    "22P05": "is in a database that is not UTF-8, and cannot hold some of this text. "
    f"{_UNCHANGED} Copy the bank to a database that is.",
    "25006": _READ_ONLY,
    "42501": _READ_ONLY,
    "53100": _FULL,
    "55P03": _BUSY,
}
_DAMAGE = ("SQLITE_CORRUPT", "XX001", "XX002", "42P01", "42703")
_LOST_CONNECTION = ("08", "57")


def code_of(error: BaseException) -> str:
    """SQLite's primary result code, or PostgreSQL's SQLSTATE; empty if it has neither."""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    return "_".join(code.split("_")[:2])


def breaks_a_constraint(error: BaseException) -> bool:
    """The use cases check every rule first, so this is a fault in itembank and no refusal."""
    return code_of(error) == "SQLITE_CONSTRAINT" or code_of(error).startswith("23")


def explain(bank: str, code: str, detail: str, *, connected: bool) -> StorageFailure:
    if code in _DAMAGE or detail.startswith(("no such table", "no such column")):
        return Damaged(f"The bank {bank} is damaged: {detail}.", remedy=RESTORE)
    if code in _CAUSES:
        return StorageFailure(f"The bank {bank} {_CAUSES[code]}")
    if not connected:
        return StorageFailure(f"Could not connect to {bank}: {detail}")
    if not code or code.startswith(_LOST_CONNECTION):
        return StorageFailure(
            f"The connection to {bank} was lost: {detail}",
            remedy=phrase("A change is stored whole or not at all; {log()} shows which."),
        )
    return StorageFailure(f"The bank {bank} gave an error: {detail}.", remedy=_UNCHANGED)
