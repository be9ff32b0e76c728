"""Writing files whole or not at all, replacing only bgsub's own, and reading small ones."""

import os
import re
import shutil
import sys
import time
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from uuid import uuid4

import tomlkit
from tomlkit.items import AoT, Array, Table

from bgsub_app.errors import BgsubError, OutputError, SettingsError

AnyPath = str | os.PathLike[str]
T = TypeVar("T")

SMALL_FILE_BYTES = 4_000_000  # far more than any settings, weights or colour model
MOST_NESTING = 20  # levels of lists and tables; a cameras file has seven
SIGNATURE = "Written by bgsub"  # in the metadata of videos and pictures
SIGNATURE_BYTES = 4096  # how far into a file its header reaches
# Windows neither replaces nor deletes an open file, and virus scanners briefly open every new one.
LOCKS_OPEN_FILES = sys.platform == "win32"
RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6)


@contextmanager
def atomic_write(path: AnyPath) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once all of it is on the disk. Raises OutputError."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid4().hex}.part"
    try:
        with _naming_faults(path, "written"):
            with draft.open("xb") as file:
                with suppress(OSError):  # a file that holds passwords stays private
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            patiently(lambda: draft.replace(target))
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """`atomic_write`, for a writer that needs a name. An empty draft replaces nothing."""
    draft = path.with_name(f".{uuid4().hex}.part")
    with _naming_faults(path, "written"):
        draft.touch()  # so that a folder that cannot be written is reported by the user's name for the file
    try:
        yield draft
        if draft.stat().st_size:
            replace(draft, path)
    finally:
        remove(draft)


def patiently(action: Callable[[], T]) -> T:
    """Do something to a file, trying again for a second if another program may be holding it."""
    for seconds in RETRY_SECONDS if LOCKS_OPEN_FILES else ():
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def replace(source: AnyPath, target: AnyPath) -> None:
    """Move a file or folder to `target`, in place of any file there. Raises OutputError."""
    with _naming_faults(target, "written"):
        patiently(lambda: Path(source).replace(target))


def remove(path: AnyPath) -> None:
    """Delete a file, if it is there. Raises OutputError."""
    with _naming_faults(path, "removed"):
        patiently(lambda: Path(path).unlink(missing_ok=True))


def stamp_of(*paths: Path) -> list[int]:
    """The files' sizes and times of change: a stamp that differs once any of the files has changed."""
    stamp = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamp += [status.st_size, status.st_mtime_ns]
    return stamp


def check_not_held(paths: Iterable[Path]) -> None:
    """Raise OutputError for the first file that another program holds, and so cannot be removed."""
    for path in paths if LOCKS_OPEN_FILES else ():
        with _naming_faults(path, "replaced"), suppress(FileNotFoundError):
            patiently(lambda: path.rename(path))  # noqa: B023 (called at once)


def check_replaceable(path: AnyPath, overwrite: bool, proof: Callable[[Path], object]) -> None:
    """Raise OutputError unless `path` is free, or `overwrite` is set and bgsub wrote the file there.

    `proof` returns something true for a file of bgsub's, of the kind that is to be written. For any other
    it returns something false or raises, so a loader will do, as do `is_signed` and `is_saved_toml`.
    """
    if not os.path.lexists(path):
        return
    try:
        is_ours = Path(path).is_file() and bool(proof(Path(path)))
    except (BgsubError, OSError, ValueError, RecursionError):
        is_ours = False
    if not is_ours:
        raise OutputError(
            f"{path}: already exists, and bgsub replaces only what it wrote; choose another name"
        )
    if not overwrite:
        raise OutputError(f"{path}: already exists; choose another --out, or add --overwrite")
    check_not_held([Path(path)])


def is_signed(path: Path) -> bool:
    """Whether the header of a video or picture names bgsub as its writer."""
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(SIGNATURE_BYTES)


def is_saved_toml(path: Path) -> bool:
    """Whether a TOML file is just as bgsub lays one out, and so holds no comment or other work by hand."""
    values = read_toml(path)
    return next(iter(values), None) == "format" and as_toml(values) == read_limited(path)


def has_toml_list(path: AnyPath, key: str) -> bool:
    """Whether `path` is a TOML file that lists `key`, such as "cameras", even if the file has mistakes."""
    try:
        is_toml = Path(path).suffix.lower() == ".toml" and Path(path).is_file()
        return is_toml and bool(re.search(rb"(?m)^\W*%b\s*(?:\]|=)" % key.encode(), read_limited(path)))
    except (BgsubError, OSError, ValueError):
        return False


def as_toml(values: dict[str, Any]) -> bytes:
    """The TOML of a saved file. `is_saved_toml` needs the layout to be the same in every release."""
    document = tomlkit.item(values)
    _one_item_a_line(document)
    return tomlkit.dumps(document).encode()


def read_toml(path: AnyPath, what: str = "a settings file") -> dict[str, Any]:
    """The values in a TOML file, or else SettingsError. `what` names its kind in the message."""
    data = read_limited(path, what=what)
    try:
        values = tomllib.loads(data.decode("utf-8-sig"))
        if _nesting(values) <= MOST_NESTING:
            return values
    except RecursionError:
        pass
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: is not UTF-8 text; {what} is TOML, saved as UTF-8") from None
    except ValueError as error:
        raise SettingsError(f"{path}: is not valid TOML: {error}") from None
    raise SettingsError(f"{path}: has lists or tables nested too deeply for {what}")


def read_limited(path: AnyPath, limit: int = SMALL_FILE_BYTES, what: str = "a settings file") -> bytes:
    """All of a file of up to `limit` bytes, or else SettingsError. `what` names its kind in the message."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)  # a pipe or device states no size
    except OSError as error:
        cause = "is a folder, not a file" if os.path.isdir(path) else error.strerror  # noqa: PTH112
        raise SettingsError(f"{path}: {cause}") from None
    if len(data) > limit:
        raise SettingsError(f"{path}: is too large for {what}: the limit is {limit / 1e6:,.0f} MB")
    return data


def check_format(path: AnyPath, found: object, known: int, oldest: int = 1) -> int:
    """The version of a file's format, if it is from `oldest` to `known`; or else SettingsError."""
    if isinstance(found, bool) or not isinstance(found, int | float):
        advice = "a number without quotes" if isinstance(found, str) else "a number"
        raise SettingsError(f"{path}: its format must be {advice}, such as {known}, not {found!r}")
    if found not in range(oldest, known + 1):
        readable = f"format {known}" if oldest == known else f"formats {oldest} to {known}"
        raise SettingsError(f"{path}: has format {found}, and this bgsub reads {readable}")
    return int(found)


def _one_item_a_line(item: object, depth: int = 0) -> None:
    if isinstance(item, Array):
        item.multiline(True).trivia.indent = "    " * depth
        for each in item:
            _one_item_a_line(each, depth + 1)
    elif isinstance(item, Table | AoT):
        for each in item.values() if isinstance(item, Table) else item:
            _one_item_a_line(each)


def _nesting(value: object) -> int:
    inner = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(_nesting, inner), default=0) if isinstance(inner, list) else 0


@contextmanager
def _naming_faults(path: AnyPath, done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        held = LOCKS_OPEN_FILES and isinstance(error, PermissionError)
        cause = "it is open in another program, or is protected" if held else error.strerror
        raise OutputError(f"{path}: cannot be {done}: {cause}") from None
