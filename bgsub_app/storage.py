"""Writing a file whole or not at all, and checking the version of one that is read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from bgsub_app.errors import OutputError, SettingsError

AnyPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: AnyPath) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once all of it is on the disk."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid4().hex}.part"
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_format(path: AnyPath, found: object, known: int) -> None:
    if found != known:
        raise SettingsError(f"{path}: has format {found!r}, and this bgsub reads format {known}")
