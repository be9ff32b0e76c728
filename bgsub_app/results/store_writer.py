"""Appending to a store."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.errors import OutputError
from bgsub_app.results.records import Kind, T
from bgsub_app.results.report import Report
from bgsub_app.results.store import PAGE_ROWS, PATIENCE, SCHEMA, Store, cause_of, has_locks
from bgsub_app.tracking.records import Observation

ROW_BYTES = 400  # of memory, for a row that waits to be written


class StoreWriter(Store):
    """The `add` methods work in memory and cannot fail. `commit` stores all or nothing, and may be repeated.

    Hold the folder's lock. `earlier` are the facts that the store already has.
    """

    def __init__(
        self, folder: Path, earlier: Report | None = None, connection: sqlite3.Connection | None = None
    ) -> None:
        super().__init__(folder, connection)
        self._facts = _facts_of(earlier) if earlier else {}
        self._waiting: dict[str, list[tuple[object, ...]]] = defaultdict(list)  # by table
        self.waiting_bytes = 0

    def add_facts(self, report: Report) -> None:
        """Those that have changed."""
        facts, before = _facts_of(report), self._facts
        changed = (key for key, value in facts.items() if key not in before or value != before[key])
        self._waiting["facts"] += ((key, json.dumps(facts[key])) for key in changed)
        self._facts = facts

    def add(self, kind: Kind[T], *records: T) -> None:
        for record in records:
            self._waiting["records"].append((kind.name, value := kind.adapter.dump_json(record).decode()))
            self.waiting_bytes += len(value)

    def add_picture(self, jpeg: bytes, name: str = "") -> str:
        """Returns its name, which by default follows from its content, so that none is stored twice."""
        name = name or hashlib.blake2b(jpeg, digest_size=8).hexdigest()
        self._waiting["pictures"].append((name, jpeg))
        self.waiting_bytes += len(jpeg)
        return name

    def add_rows(self, rows: Iterable[Observation | TrackedObject]) -> None:
        for seen in rows:
            where = *map(float, seen.centroid), *map(int, seen.box), float(seen.area), float(seen.probability)
            self._waiting["observations"].append(
                (
                    seen.track,
                    round(seen.time, 6),
                    int(seen.frame),
                    *where,
                    _text(seen.zones),
                    int(seen.guessed),
                )
            )
            self.waiting_bytes += ROW_BYTES

    def withdraw(self, track: int, frame: int) -> None:
        """Note that hindsight has no use for a row."""
        self._waiting["withdrawn"].append((track, frame))
        self.waiting_bytes += ROW_BYTES

    def commit(self, patience: float = PATIENCE) -> bool:
        """Raises OutputError, but returns False if readers hold the file for more than a short `patience`."""
        try:
            with self.transaction(patience):
                return True
        except _Busy:
            if patience >= PATIENCE:
                raise
        return False

    @contextmanager
    def transaction(self, patience: float = PATIENCE) -> Iterator[None]:
        """Commit at the end of the block. Within it, `spill` may free the memory."""
        try:
            if not self._connection:
                self._has_locks = has_locks(self.path.parent)
                self._connection = self._connect("rwc")
            self._connection.execute(f"PRAGMA busy_timeout = {1000 * patience:.0f}")
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                for statement in () if connection.execute("PRAGMA user_version").fetchone()[0] else SCHEMA:
                    connection.execute(statement)
                yield
                self._insert()
        except sqlite3.DatabaseError as error:
            is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise (_Busy if is_busy else OutputError)(
                f"{self.path}: cannot be written: {cause_of(error)}"
            ) from None
        self._forget()

    def spill(self) -> None:
        if self.waiting_bytes > PAGE_ROWS * ROW_BYTES:
            self._insert()
            self._forget()

    def close(self) -> None:
        """What has not been committed is lost."""
        if self._connection:
            self._connection.close()

    def _insert(self) -> None:
        assert self._connection
        for table, rows in self._waiting.items():
            if rows:
                places = ", ".join("?" * len(rows[0]))
                self._connection.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", rows)

    def _forget(self) -> None:
        self._waiting.clear()
        self.waiting_bytes = 0


class _Busy(OutputError):
    pass


def _facts_of(report: Report) -> dict[str, Any]:
    return report.model_dump(mode="json", exclude={"events", "gaps", "counts"})


@lru_cache(maxsize=1024)
def _text(zones: tuple[str, ...]) -> str:
    return json.dumps(zones) if zones else ""
