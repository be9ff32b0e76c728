"""A run's folder without a store: its report, tables and journals, read as a store's records.

The first release wrote report.json, events.csv and tracks.csv. The second added the files named here.
"""

import csv
import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from bgsub_app.analysis.dismissals import Reason
from bgsub_app.errors import SourceError
from bgsub_app.geometry import Box
from bgsub_app.results import folder as names
from bgsub_app.results import records
from bgsub_app.results.appending import read_json_lines
from bgsub_app.results.decisions import Recording, read_decisions
from bgsub_app.results.migration.listing import overview_pictures
from bgsub_app.results.records import CropRecord, Episode, SnapshotRecord, TrackRecord
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.tracking.records import Doubt, Observation

# The tables as earlier releases wrote them. These do not follow today's exports.
SEPARATOR = " | "
BOX_COLUMNS = "left", "top", "width", "height"
TRACK_COLUMNS = "frame", "time", "track", "x", "y", *BOX_COLUMNS, "area", "probability", "zones", "guessed"
_FORMULA_STARTS = "=", "+", "-", "@"

_JOURNAL, _TRACKS, _DISMISSED, _SNAPSHOTS = names.JOURNALS
_SAME_DAY = timedelta(hours=22)  # less than any day lasts; a clock that was set back moved a day's `began`
_NUMBERS = TypeAdapter(
    tuple[int, float, int, float, float, int, int, int, int, float, float], config={"allow_inf_nan": False}
)


class _Ending(BaseModel):
    report: Report


class _JournalEntry(BaseModel):
    frames: int
    time: float
    event: EventRecord | None = None
    ending: _Ending | None = None


class _Crop(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64", allow_inf_nan=False)

    time: float
    box: Box
    jpeg: bytes


class _Episode(_Crop):
    reason: Reason
    start: float
    end: float


class _Track(BaseModel):
    number: int
    label: str | None = None
    label_probability: float | None = None
    kept: bool = True
    crops: tuple[_Crop, ...]


def migrate(folder: Path, store: StoreWriter) -> None:
    """Fill an empty store. Raises SourceError."""
    try:
        report, is_open = _report(folder)
        with store.transaction():
            starts = _add_rows(folder / names.TRACKS, report, store)
            _add_events(report, is_open, starts, store)
            _add_tracks(folder, store)
            _add_dismissed(folder, report, store)
            store.add(records.SNAPSHOT, *read_json_lines(folder / _SNAPSHOTS, SnapshotRecord))
            store.add(records.GAP, *report.gaps)
            store.add(records.ANCHOR, *report.clock.anchors)
            store.add(records.ALIAS, *_aliases(folder, report))
            if not (folder / names.BACKGROUND).exists():
                for name, picture in zip(
                    (names.HEAT_MAP, names.TRACK_MAP), overview_pictures(folder), strict=True
                ):
                    store.add_picture(picture, name)
            report.recording = report.recording or (report.origin.fingerprint if report.origin else "")
            store.add_facts(report)
    except OSError as error:
        raise SourceError(f"{error.filename}: {error.strerror}") from None


def plain_text(cell: str) -> str:
    """A cell's text as it was before it was kept from being a formula."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(_FORMULA_STARTS) else cell


def _report(folder: Path) -> tuple[Report, bool]:
    """Also whether its last event was going on. After a power cut, either file may lack events."""
    report = checkpoint = Report.load(folder / names.REPORT)
    entries = [] if report.has_ended else list(read_json_lines(folder / _JOURNAL, _JournalEntry))
    if not entries:
        return report, False
    last, logged = entries[-1], (entry.event for entry in entries if entry.event)
    events = {event.number: event for event in (*checkpoint.events, *logged)}
    report = last.ending.report if last.ending else checkpoint
    report.measured_with, report.events = checkpoint.measured_with, [events[n] for n in sorted(events)]
    if not last.ending:
        report.frames, report.end = max(report.frames, last.frames), max(report.end, last.time)
    with suppress(OSError, csv.Error):
        return report, str(max(events, default="")) not in (
            row.get("event") for row in _rows(folder / names.EVENTS)
        )
    return report, False


def _add_rows(table: Path, report: Report, store: StoreWriter) -> dict[int, float]:
    """Returns when each track starts."""
    starts: dict[int, float] = {}
    for seen in _observations(table, may_be_torn=not report.finished):
        starts.setdefault(seen.track, seen.time)
        store.add_rows([seen])
        store.spill()
        if seen.time > report.end:  # after a kill, the table may be ahead of the report
            report.end, report.frames = seen.time, max(report.frames, seen.frame + 1 - report.dropped)
    if not report.has_ended:
        report.note_unfinished(report.losses)
    return starts


def _add_events(report: Report, is_open: bool, starts: dict[int, float], store: StoreWriter) -> None:
    tracks, times = list(starts), list(starts.values())
    for event in report.events:
        beginning = tracks[bisect_left(times, event.start) : bisect_left(times, event.end)]
        event.track_numbers = event.track_numbers or tuple(beginning)  # the first release did not say
        event.peak = min(max(event.peak, event.start), event.end)
        store.add(records.ONGOING if is_open and event is report.events[-1] else records.EVENT, event)


def _add_tracks(folder: Path, store: StoreWriter) -> None:
    for track in read_json_lines(folder / _TRACKS, _Track):
        crops = tuple(CropRecord(round(c.time, 6), c.box, store.add_picture(c.jpeg)) for c in track.crops)
        store.add(
            records.TRACK, TrackRecord(track.number, track.label, track.label_probability, track.kept, crops)
        )
        store.spill()
    with suppress(OSError, csv.Error):
        for row in _rows(folder / names.DOUBTS):
            with suppress(KeyError, ValueError):  # a row that a power cut tore
                lists = {"tracks": row["tracks"].split(SEPARATOR), "box": [row[key] for key in BOX_COLUMNS]}
                doubt: Doubt = records.DOUBT.adapter.validate_python(row | lists)
                store.add(records.DOUBT, doubt)


def _add_dismissed(folder: Path, report: Report, store: StoreWriter) -> None:
    found: dict[object, dict[str, Any]] = {}
    for episode in read_json_lines(folder / _DISMISSED, _Episode):
        found[episode.reason, round(episode.start, 3)] = dict(
            episode, picture=store.add_picture(episode.jpeg)
        )
    for example in report.dismissed.examples if report.dismissed else ():
        with suppress(FileNotFoundError):
            key, frame = (example.reason, round(example.start, 3)), (folder / example.thumbnail).read_bytes()
            found[key] = found.get(key, {"picture": ""}) | dict(example, frame=store.add_picture(frame))
    store.add(records.EPISODE, *(Episode(**each) for each in found.values()))


def _aliases(folder: Path, report: Report) -> Iterator[Recording]:
    """The folder's decisions that knew this footage by its name and the clock."""
    own, fingerprint = Recording.of(report), report.origin and report.origin.fingerprint
    for theirs in {decision.recording for decision in read_decisions(folder)}:
        if theirs.name != own.name or (fingerprint and theirs.fingerprint == fingerprint):
            continue
        if theirs.began and own.began:
            offset = theirs.began.timestamp() - own.began.timestamp()
            if report.is_of_a_watch(folder) and abs(offset) < _SAME_DAY.total_seconds():
                yield theirs
            elif offset < 0 or not fingerprint:  # a recorder has deleted its oldest files, or it was live
                yield theirs.model_copy(update={"offset": offset})
        elif not (fingerprint and theirs.fingerprint):
            yield theirs.model_copy(update={"fps": report.fps})


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        return list(csv.DictReader(file, restval=""))


def _observations(table: Path, may_be_torn: bool) -> Iterator[Observation]:
    """A table that was sorted in a spreadsheet is refused, since it would give wrong paths."""
    with table.open(newline="", encoding="utf-8-sig") as file:
        rows, latest = (
            csv.DictReader(line for line in file if line.endswith("\n") or not may_be_torn),
            -math.inf,
        )
        try:
            for row in (row for row in rows if any(row.values())):
                frame, time, track, x, y, *box, area, probability = _NUMBERS.validate_python(
                    [row[name] for name in TRACK_COLUMNS[:-2]]
                )
                if time < latest:
                    raise ValueError("out of order")
                latest, zones = time, tuple(filter(None, plain_text(row["zones"]).split(SEPARATOR)))
                rest = area, probability, zones, row.get("guessed") == "1"
                yield Observation(frame, time, track, (x, y), (box[0], box[1], box[2], box[3]), *rest)
        except (KeyError, AttributeError, ValueError, csv.Error):
            raise SourceError(
                f"{table}: line {max(rows.reader.line_num, 1)} is not as bgsub writes it: UTF-8, in order of "
                f"frame, with commas, decimal points and the columns {', '.join(TRACK_COLUMNS)}"
            ) from None
