"""Where what itembank writes goes: to a path, or back to the caller."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from itembank.errors import BadOption
from itembank.formats.files import file_errors
from itembank.options import File, Location
from itembank.phrases import phrase


@dataclass(frozen=True)
class Destination:
    name: str
    path: Path | None

    @classmethod
    def of(cls, file: Location | None, format: str | None, stem: str) -> "Destination":
        if file is not None and format is None:
            return cls.at(file)
        if file is None and format is not None:
            return cls(f"{stem}.{format.removeprefix('.')}", None)
        raise BadOption(phrase("Give either the {file} to write, or the {format} to return."))

    @classmethod
    def at(cls, file: Location) -> "Destination":
        return cls(Path(file).name, Path(file))

    def __str__(self) -> str:
        return str(self.path or self.name)

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    def need_suffix(self, allowed: Sequence[str]) -> str:
        """The format that is asked for. A path that cannot be written is refused now."""
        suffix = Path(self.name).suffix.lower()
        if suffix not in allowed:
            raise BadOption(f"The name of the output file must end in {' or '.join(allowed)}.")
        if self.path:
            check_writable(self.path)
        return suffix

    def deliver(self, data: bytes, beside: Mapping[str, bytes] | None = None) -> File | None:
        """Save the file with its pictures, or else return it."""
        if self.path is None:
            return File(self.name, data, beside or {})
        for name, picture in (beside or {}).items():
            path = self.path.parent / name
            with file_errors(path, "written"):
                path.parent.mkdir(parents=True, exist_ok=True)
            save(path, picture)
        save(self.path, data)
        return None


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
