"""A batch's exports: index.html, summary.csv, and its videos' tables joined with a column for the video."""

from collections.abc import Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import islice
from pathlib import Path

from natsort import natsorted, ns

from bgsub_app.batch.summary import COLUMNS, Batch, Entry, total_counts
from bgsub_app.batch.tables import joined_table, rows_of, tidy_table
from bgsub_app.outputs.text import printable
from bgsub_app.results.exports.page import LISTED_ZONES
from bgsub_app.results.exports.pages import rendered
from bgsub_app.results.exports.spreadsheet import csv_table
from bgsub_app.results.folder import (
    ALL_PICTURES,
    DIGEST,
    EVENTS,
    INDEX,
    JOINED,
    OBJECTS,
    PICTURES,
    RESULTS,
    STAMP,
    SUMMARY,
    TIDY,
)
from bgsub_app.results.manifest import Manifest
from bgsub_app.storage import remove

LISTED_OBJECTS = 300  # the tables have all
LISTED_EVENTS = 600  # those that cover most of the frame


def write_index(manifest: Manifest, batch: Batch) -> None:
    """The page comes before the tables, for a spreadsheet may be holding those."""
    analysed = sorted(video for video, entry in batch.entries.items() if entry.tables)
    entries = [batch.entries[video] for video in natsorted(analysed, alg=ns.PATH | ns.IGNORECASE)]
    batch.save(manifest)
    manifest.write(INDEX, _page(manifest.folder, batch, entries))
    cells = ([getattr(row, column) for column in COLUMNS] for row in batch.rows)
    rows = ([printable(cell) if isinstance(cell, str) else cell for cell in row] for row in cells)
    manifest.write(SUMMARY, [csv_table([COLUMNS, *rows])])
    for name, joined in JOINED.items():
        manifest.write(joined, [csv_table(joined_table(batch, entries, name))])
    if cards := [each for each in entries if PICTURES in each.tables]:
        manifest.write(ALL_PICTURES, [csv_table(joined_table(batch, cards, PICTURES))])
    if batch.values:
        manifest.write(TIDY, [csv_table(tidy_table(batch))])
    elif manifest.owns(TIDY):  # of a study that had this folder before
        remove(manifest.folder / TIDY)


def _page(out: Path, batch: Batch, entries: list[Entry]) -> Iterator[bytes]:
    events = list(rows_of(entries, EVENTS))
    left = [event for event in events if event["decision"] != "rejected"]
    largest = sorted(nlargest(LISTED_EVENTS, range(len(left)), key=lambda index: left[index]["activity"]))
    shown = [left[index] for index in largest]
    if all(event["when"] for event in shown):
        shown.sort(key=lambda event: event["when"])
    objects = list(
        islice(rows_of([each for each in entries if each.is_for_measuring], OBJECTS), LISTED_OBJECTS)
    )
    columns = {column: None for row in objects for column in row}
    zones = [column.removeprefix("seconds_in_") for column in columns if column.startswith("seconds_in_")]
    return rendered(
        INDEX,
        title=printable(batch.title),
        rows=batch.rows,
        totals=total_counts(each.row for each in entries),
        counts={each.row.video: total_counts([each.row]) for each in entries if each.row.counts},
        objects=objects,
        zones=zones if len(zones) <= LISTED_ZONES else [],
        has_arenas=any(row.get("arena") for row in objects),
        of_animals=any(each.is_of_animals for each in entries),
        events=shown,
        rejected=len(events) - len(left),
        results=RESULTS,
        summary=SUMMARY,
        joined=JOINED,
        tidy=TIDY if batch.values else "",
        columns=batch.columns,
        values=batch.values,
        digest=DIGEST if _is_newer(out, entries) else "",
    )


def _is_newer(out: Path, entries: list[Entry]) -> bool:
    """Whether there is a digest, and it was made after each video was analysed."""
    with suppress(OSError):
        made = (out / DIGEST).stat().st_mtime
        return all((out / RESULTS / each.row.video / STAMP).stat().st_mtime <= made for each in entries)
    return False
