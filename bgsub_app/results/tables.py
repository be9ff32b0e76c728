"""CSV files in which names stay text in a spreadsheet."""

import csv
import heapq
import io
import math
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from bgsub_app.analysis.regions import Box, Point
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.errors import SourceError
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results.appending import GrowingFile
from bgsub_app.results.report import EventRecord, Report

Cell = str | int | float | None

_SEPARATOR = " | "
_FORMULA_STARTS = "=", "+", "-", "@"
_EVENT_COLUMNS = (
    *(
        "event",
        "start",
        "end",
        "duration",
        "peak",
        "when",
        "activity",
        "tracks",
        "zones",
        "thumbnail",
        "clip",
    ),
    *("file", "file_time", "track_numbers"),
)
_BOX_COLUMNS = "left", "top", "width", "height"
_TRACK_COLUMNS = "frame", "time", "track", "x", "y", *_BOX_COLUMNS, "area", "probability", "zones"
_NUMBERS = TypeAdapter(
    tuple[int, float, int, float, float, int, int, int, int, float, float], config={"allow_inf_nan": False}
)


class Observation(NamedTuple):
    """A row of tracks.csv: one object in one frame, in the input's pixels."""

    frame: int
    time: float
    track: int
    centroid: Point
    box: Box
    area: float
    probability: float
    zones: tuple[str, ...]


def csv_header(columns: Sequence[str], names: Iterable[str]) -> bytes:
    """`names` are the user's words that may appear. Excel needs a byte order mark if any is not ASCII."""
    return (b"" if all(map(str.isascii, names)) else BOM_UTF8) + csv_rows([columns])


def csv_rows(rows: Iterable[Iterable[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode()


def plain_text(cell: str) -> str:
    """A cell's text as it was before `csv_rows` kept it from being a formula."""
    return cell[1:] if cell and _inert(cell[1:]) == cell else cell


def events_header(report: Report, files: Iterable[str]) -> bytes:
    return csv_header(_EVENT_COLUMNS, [*files, *(zone.name for zone in report.settings.zones)])


def event_row(event: EventRecord) -> bytes:
    when = date_and_time(event.when) if event.when else None
    times = event.start, event.end, round(event.end - event.start, 6), event.peak, when
    objects = event.activity, event.tracks, _SEPARATOR.join(event.zones)
    files = event.thumbnail, event.clip, event.file, event.file_time
    return csv_rows(
        [(event.number, *times, *objects, *files, _SEPARATOR.join(map(str, event.track_numbers)))]
    )


class TracksTable(GrowingFile):
    """Rows come late for an object that took time to be confirmed, so they wait here to go out in order."""

    def __init__(self, path: Path, zones: Iterable[str]) -> None:
        super().__init__(path, csv_header(_TRACK_COLUMNS, zones))
        self._waiting: list[tuple[int, int, TrackedObject]] = []

    def add(self, observations: Iterable[TrackedObject], settled: float) -> None:
        """No observation from before the time `settled` may come later."""
        for seen in observations:
            heapq.heappush(self._waiting, (seen.frame, seen.track, seen))
        rows = []
        while self._waiting and self._waiting[0][2].time < settled:
            rows.append(_track_row(heapq.heappop(self._waiting)[2]))
        if rows:
            self.append(csv_rows(rows))

    def close(self) -> None:
        self.add((), math.inf)
        super().close()


def read_observations(path: Path, may_be_torn: bool) -> Iterator[Observation]:
    """The rows of a tracks.csv. If it `may_be_torn`, a last line without its end is passed over."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = csv.DictReader(line for line in file if line.endswith("\n") or not may_be_torn)
            try:
                yield from _in_order(_observation(row) for row in rows if any(row.values()))
            except (KeyError, TypeError, ValueError, csv.Error):
                raise SourceError(
                    f"{path}: line {max(rows.line_num, 1)} is not as bgsub writes it: UTF-8, in order of "
                    f"frame, with commas, decimal points and the columns {', '.join(_TRACK_COLUMNS)}"
                ) from None
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


def _track_row(seen: TrackedObject) -> tuple[Cell, ...]:
    x, y = (round(value, 2) for value in seen.centroid)
    measures = round(seen.area), round(seen.probability, 3), _SEPARATOR.join(seen.zones)
    return seen.frame, round(seen.time, 6), seen.track, x, y, *seen.box, *measures


def _observation(row: dict[str, str]) -> Observation:
    frame, time, track, x, y, left, top, width, height, area, probability = _NUMBERS.validate_python(
        [row[column] for column in _TRACK_COLUMNS[:-1]]
    )
    zones = plain_text(row["zones"] or "")
    names = tuple(zones.split(_SEPARATOR)) if zones else ()
    return Observation(frame, time, track, (x, y), (left, top, width, height), area, probability, names)


def _in_order(observations: Iterable[Observation]) -> Iterator[Observation]:
    """A table that was sorted in a spreadsheet would give a wrong timeline."""
    latest = -math.inf
    for seen in observations:
        if seen.time < latest:
            raise ValueError("out of order")
        latest = seen.time
        yield seen


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
