"""store.sqlite: what a run saw. It is only ever appended to.

It has a rollback journal, since a write-ahead log works on no network drive. Readers and the writer then
exclude each other, so every query is short, and a reader holds the file open only while it reads.
"""

import errno
import json
import math
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from bgsub_app.errors import SettingsError, SourceError
from bgsub_app.results.clock import Clock
from bgsub_app.results.folder import MANIFEST, STORE, STORE_MARK
from bgsub_app.results.identities import Stretch
from bgsub_app.results.records import ANCHOR, GAP, Kind, T
from bgsub_app.results.report import Report
from bgsub_app.storage import check_format
from bgsub_app.tracking.records import Observation

FORMAT = 1
PAGE_ROWS = 10_000  # read at once: few enough that the writer never waits long
PAGE_TRACKS = 100  # likewise
PATIENCE = 60.0  # seconds for which the file may be locked, as while hindsight is stored
UNLOCKED_RETRIES = 0.01, 0.03, 0.1, 0.3, 1.0, 3.0  # seconds, for a reader that meets a commit without locks


SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(STORE_MARK)}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE facts (key TEXT, value TEXT)",
    "CREATE INDEX facts_by_key ON facts (key)",
    "CREATE TABLE records (kind TEXT, value TEXT)",
    "CREATE INDEX records_by_kind ON records (kind)",
    "CREATE TABLE pictures (name TEXT PRIMARY KEY, jpeg BLOB)",
    """CREATE TABLE observations (track INTEGER, time REAL, frame INTEGER, x REAL, y REAL, left INTEGER,
        top INTEGER, width INTEGER, height INTEGER, area REAL, probability REAL, zones TEXT, guessed INTEGER,
        PRIMARY KEY (track, time, frame)) WITHOUT ROWID""",
    "CREATE INDEX observations_by_time ON observations (time)",
    "CREATE TABLE withdrawn (track INTEGER, frame INTEGER, PRIMARY KEY (track, frame)) WITHOUT ROWID",
)
_COLUMNS = "track, time, frame, x, y, left, top, width, height, area, probability, zones, guessed"
_STANDING = """observations AS o
    WHERE NOT EXISTS (SELECT 1 FROM withdrawn AS w WHERE w.track = o.track AND w.frame = o.frame)"""
_EXTENT = "min(time), max(time), sum(NOT guessed), group_concat(DISTINCT nullif(zones, ''))"
_OF_A_STRETCH = f"{_STANDING} AND track = ? AND time >= ? AND time < ?"

Numbering = Callable[[int, float], int]
"""From a stored track and a time to the number that its row gets. Rows that get 0 are left out."""


class Extent(NamedTuple):
    """The first and the last time of some rows, how many were seen and not guessed, and their zones."""

    start: float
    end: float
    frames: int
    zones: tuple[str, ...]


class Store:
    """The store in a `folder`, or else in a `connection`. Any thread may read. Methods raise SourceError."""

    def __init__(self, folder: Path, connection: sqlite3.Connection | None = None) -> None:
        self.path, self._connection, self._local = folder / STORE, connection, threading.local()
        self._has_locks = bool(connection) or has_locks(folder)

    def facts(self) -> Report:
        """The report without all that the view adds: the events, the examples and the totals."""
        with self.connected():
            [(mark, version)] = self._query("SELECT * FROM pragma_application_id, pragma_user_version")
            if mark != int.from_bytes(STORE_MARK):
                raise ValueError("another kind of file")
            check_format(self.path, version, FORMAT)
            latest = self._query("SELECT key, value, max(rowid) FROM facts GROUP BY key")
            report = Report.model_validate({key: json.loads(value) for key, value, _ in latest})
            report.gaps, report._clock = self.read(GAP), Clock(self.read(ANCHOR))
        return report

    def revision(self) -> object:
        """Changes with each new record, with new zones or lines, and at the run's end."""
        changes = "SELECT max(rowid) FROM facts WHERE key IN ('finished', 'measured_with')"
        return self._query(f"SELECT max(rowid), ({changes}) FROM records")

    def read(self, kind: Kind[T]) -> list[T]:
        """The records of a kind, oldest first."""
        with self.connected():
            rows = self._query("SELECT value FROM records WHERE kind = ? ORDER BY rowid", kind.name)
            return [kind.adapter.validate_json(value) for (value,) in rows]

    def picture(self, name: str) -> bytes:
        """A JPEG; empty if there is none of that name."""
        return b"".join(jpeg for (jpeg,) in self._query("SELECT jpeg FROM pictures WHERE name = ?", name))

    def extents(self) -> dict[Stretch, Extent]:
        """Of each whole track that has rows."""
        extents, after = dict[Stretch, Extent](), -math.inf
        statement = (
            f"SELECT track, {_EXTENT} FROM {_STANDING} AND track > ? GROUP BY track LIMIT {PAGE_TRACKS}"
        )
        while page := self._query(statement, after):
            extents |= {Stretch(track): _extent(*sums) for track, *sums in page}
            after = page[-1][0]
        return extents

    def extent(self, stretch: Stretch) -> Extent | None:
        """None if the stretch has no rows."""
        [sums] = self._query(f"SELECT {_EXTENT} FROM {_OF_A_STRETCH}", *stretch)
        return None if sums[0] is None else _extent(*sums)

    def rows_of(self, stretch: Stretch, number: int) -> list[Observation]:
        """In order of time, under this `number`."""
        rows = self._query(f"SELECT {_COLUMNS} FROM {_OF_A_STRETCH} ORDER BY time", *stretch)
        return list(_observations(rows, lambda *_: number))

    def rows(
        self, number: Numbering, start: float = -math.inf, end: float = math.inf
    ) -> Iterator[Observation]:
        """The rows from `start` to `end` seconds, in order of frame and number, read as they are needed."""
        for page in self._pages(f"SELECT {_COLUMNS} FROM {_STANDING} AND time > ? AND time <= ?", start, end):
            yield from sorted(_observations(page, number))

    def areas(self) -> Iterator[tuple[int, float, float]]:
        """The number and the time of each frame in which the tracker saw anything, and the area of that."""
        seen = "FROM observations WHERE track > 0 AND NOT guessed AND time > ? AND time <= ?"
        for page in self._pages(f"SELECT frame, time, sum(area) {seen} GROUP BY time", -math.inf, math.inf):
            yield from page

    def frames(self) -> Iterator[tuple[int, float]]:
        """The number and the time of each frame that has a row."""
        statement = "SELECT frame, time FROM observations WHERE time > ? AND time <= ? GROUP BY time"
        return chain.from_iterable(self._pages(statement, -math.inf, math.inf))

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """Keep the file open for the length of a block, which makes many small queries quicker."""
        try:
            if connection := self._connection or getattr(self._local, "connection", None):
                yield connection
                return
            # With locks, a reader may undo the half of a commit that a kill left. Without, it cannot tell.
            with closing(self._connect("rw" if self._has_locks else "ro")) as self._local.connection:
                try:
                    yield self._local.connection
                finally:
                    del self._local.connection
        except SettingsError as error:
            raise SourceError(str(error)) from None
        except sqlite3.OperationalError as error:
            raise SourceError(f"{self.path}: cannot be read: {cause_of(error)}") from None
        except (sqlite3.DatabaseError, ValueError):
            raise SourceError(f"{self.path}: is not a store of bgsub's, or is damaged") from None

    def _connect(self, mode: str) -> sqlite3.Connection:
        locking = "" if self._has_locks else "&vfs=unix-none"
        address = f"file:{quote(os.fsencode(self.path), safe='')}?mode={mode}{locking}"
        return sqlite3.connect(address, PATIENCE, isolation_level=None, check_same_thread=False, uri=True)

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self.connected() as connection:
            for seconds in () if self._has_locks else UNLOCKED_RETRIES:
                with suppress(sqlite3.DatabaseError):
                    return connection.execute(statement, values).fetchall()
                time.sleep(seconds)
            return connection.execute(statement, values).fetchall()

    def _pages(self, statement: str, start: float, end: float) -> Iterator[list[Any]]:
        """The answers for successive spans of time, each of whole frames."""
        after, page_end = math.nextafter(start, -math.inf), "SELECT time FROM observations WHERE time > ?"
        while after < end:
            with self.connected():
                found = self._query(f"{page_end} ORDER BY time LIMIT 1 OFFSET {PAGE_ROWS}", after)
                until = min(found[0][0], end) if found else end
                page = self._query(statement, after, until)
            yield page
            after = until


def roll_back(folder: Path) -> None:
    """Undo the half of a commit that a kill may have left. Hold the folder's lock."""
    with suppress(sqlite3.DatabaseError), closing(Store(folder)._connect("rw")) as connection:
        connection.execute("PRAGMA user_version")


def has_locks(folder: Path) -> bool:
    """Some network drives have none. Closing any handle to the store would end this process's own locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            with (folder / MANIFEST).open("rb") as other_file:
                fcntl.lockf(other_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)
    return True


def cause_of(error: sqlite3.DatabaseError) -> str:
    causes = {
        sqlite3.SQLITE_FULL: os.strerror(errno.ENOSPC),
        sqlite3.SQLITE_BUSY: "another program holds it",
        sqlite3.SQLITE_READONLY_ROLLBACK: "its run was killed while writing; `bgsub report` mends it",
    }
    return causes.get(error.sqlite_errorcode, str(error))


def _extent(start: float, end: float, frames: int, zones: str | None) -> Extent:
    return Extent(start, end, frames, tuple(chain(*json.loads(f"[{zones}]"))) if zones else ())


def _observations(rows: Iterable[tuple[Any, ...]], number: Numbering) -> Iterator[Observation]:
    for track, at, frame, x, y, left, top, width, height, area, probability, zones, guessed in rows:
        if new := number(track, at):
            box = left, top, width, height
            yield Observation(frame, at, new, (x, y), box, area, probability, _zones(zones), guessed > 0)


@lru_cache(maxsize=1024)
def _zones(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text)) if text else ()
