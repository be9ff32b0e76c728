"""Files that only grow, by whole lines."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bgsub_app.results.folder import writing

Model = TypeVar("Model", bound=BaseModel)


class GrowingFile:
    """Lines wait in memory until `flush`. What a full disk refuses is taken back whole, and waits on.

    Only a file that is still empty gets the `header`.
    """

    def __init__(self, path: Path, header: bytes = b"") -> None:
        self._path = path
        with writing(path):
            self._file = path.open("ab", buffering=0)
        self._unwritten = b"" if self._file.tell() else header

    def append(self, lines: bytes) -> None:
        self._unwritten += lines

    def flush(self) -> None:
        if not self._unwritten:
            return
        length = self._file.tell()
        with writing(self._path):
            try:
                rest = self._unwritten
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError:
                self._file.seek(self._file.truncate(length))
                raise
        self._unwritten = b""

    def close(self) -> None:
        with writing(self._path), self._file:
            self.flush()


def json_line(record: BaseModel) -> bytes:
    return f"{record.model_dump_json()}\n".encode()


def read_json_lines(path: Path, model: type[Model]) -> Iterator[Model]:
    """The records of a file that may be missing. A line that a power cut tore is passed over."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValidationError):
                yield model.model_validate_json(line)
