"""CSV files that grow as a run goes on, and in which names stay text in a spreadsheet."""

import csv
import heapq
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.results.folder import writing
from bgsub_app.results.report import EventRecord

Cell = str | int | float | None

_SEPARATOR = " | "


class Table:
    """`names` are the user's words that may appear. Excel needs a byte order mark if any is not ASCII."""

    def __init__(self, path: Path, columns: Sequence[str], names: Iterable[str]) -> None:
        self._path = path
        encoding = "utf-8" if all(map(str.isascii, names)) else "utf-8-sig"
        with writing(path):
            self._file = path.open("w", newline="", encoding=encoding)
        self._writer = csv.writer(self._file)
        self._writer.writerow(columns)

    def write(self, rows: Iterable[Iterable[Cell]]) -> None:
        with writing(self._path):
            self._writer.writerows(map(_inert, row) for row in rows)
            self._file.flush()

    def close(self) -> None:
        with writing(self._path):
            self._file.close()


class EventsTable(Table):
    def __init__(self, path: Path, zones: Iterable[str]) -> None:
        times = "start", "end", "duration", "peak", "when"
        super().__init__(path, ("event", *times, "activity", "tracks", "zones", "thumbnail", "clip"), zones)

    def add(self, event: EventRecord) -> None:
        when = f"{event.when:%Y-%m-%d %H:%M:%S}" if event.when else None
        times = event.start, event.end, round(event.end - event.start, 6), event.peak, when
        zones = _SEPARATOR.join(event.zones)
        self.write([(event.number, *times, event.activity, event.tracks, zones, event.thumbnail, event.clip)])


class TracksTable(Table):
    """Rows come late for an object that took time to prove itself, so they wait here to go out in order."""

    def __init__(self, path: Path, zones: Iterable[str]) -> None:
        columns = "frame", "time", "track", "x", "y", "left", "top", "width", "height", "area", "probability"
        super().__init__(path, (*columns, "zones"), zones)
        self._waiting: list[tuple[int, int, TrackedObject]] = []

    def add(self, sightings: Iterable[TrackedObject], settled: float) -> None:
        for seen in sightings:
            heapq.heappush(self._waiting, (seen.frame, seen.track, seen))
        rows = []
        while self._waiting and self._waiting[0][2].time < settled:
            rows.append(_track_row(heapq.heappop(self._waiting)[2]))
        if rows:
            self.write(rows)

    def close(self) -> None:
        try:
            self.add((), math.inf)
        finally:
            super().close()


def _track_row(seen: TrackedObject) -> tuple[Cell, ...]:
    x, y = (round(value, 2) for value in seen.centroid)
    measures = round(seen.area), round(seen.probability, 3)
    return (
        seen.frame,
        round(seen.time, 6),
        seen.track,
        x,
        y,
        *seen.box,
        *measures,
        _SEPARATOR.join(seen.zones),
    )


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
