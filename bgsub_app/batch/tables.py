"""The tables that join a batch's videos, each row with its video and a study's own columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from bgsub_app.batch.summary import Batch, Entry
from bgsub_app.outputs.text import printable
from bgsub_app.results.exports.spreadsheet import Table
from bgsub_app.results.folder import CROSSINGS, OBJECTS, RESULTS

_FILE_COLUMNS = "thumbnail", "clip", "picture"


def joined_table(batch: Batch, entries: list[Entry], name: str) -> Table:
    """One table of all these videos. The files that it names are relative to the batch's folder."""

    def relative(row: dict[str, Any]) -> dict[str, Any]:
        folder = f"{RESULTS}/{printable(row['video'])}"
        return row | {key: f"{folder}/{row[key]}" for key in _FILE_COLUMNS if row.get(key)}

    return _table(batch, _columns(entries, name), map(relative, rows_of(entries, name)))


def tidy_table(batch: Batch) -> Table:
    """A study's row for each video and animal. A video with no animal has one too, lest it be overlooked."""
    entries = [batch.entries[video] for video in batch.values if video in batch.entries]
    ways = {_way(line, direction): None for each in entries for line, direction, _ in each.row.counts}
    columns = ["status", *_columns(entries, OBJECTS), *ways, "problems", "warnings"]
    return _table(batch, columns, (row for each in entries for row in _animals(each)))


def rows_of(entries: list[Entry], name: str) -> Iterator[dict[str, Any]]:
    for entry in entries:
        columns, *rows = entry.tables.get(name, [()])
        yield from (dict(zip(map(str, columns), row, strict=True), video=entry.row.video) for row in rows)


def _table(batch: Batch, columns: list[str], rows: Iterable[dict[str, Any]]) -> Table:
    """A study may be older than one of these `columns`, and have its own of that name, which keeps it."""
    theirs = batch.columns
    taken = {name.strip().casefold() for name in theirs}
    table: Table = [["video", *theirs, *(f"bgsub_{name}" if name in taken else name for name in columns)]]
    for row in rows:
        values = batch.values.get(row["video"], {})
        table.append([printable(row["video"]), *map(values.get, theirs), *map(row.get, columns)])
    return table


def _columns(entries: list[Entry], name: str) -> list[str]:
    return list({str(column): None for each in entries for column in each.tables.get(name, [()])[0]})


def _animals(entry: Entry) -> list[dict[str, Any]]:
    own = {key: getattr(entry.row, key) for key in ("video", "status", "problems", "warnings")}
    crossings = Counter((row["track"], row["line"], row["direction"]) for row in rows_of([entry], CROSSINGS))
    ways = [(line, direction) for line, direction, _ in entry.row.counts]
    return [
        own | row | {_way(*way): crossings[row["track"], *way] for way in ways if row["track"]}
        for row in rows_of([entry], OBJECTS)
    ] or [own]


def _way(line: str, direction: str) -> str:
    return f"crossings_{line}_{direction}"
