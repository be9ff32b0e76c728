"""CSV files in which names stay text in a spreadsheet."""

import csv
import heapq
import io
import math
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

from pydantic import TypeAdapter

from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.errors import SourceError
from bgsub_app.measures import Crossing
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results.appending import GrowingFile
from bgsub_app.results.decisions import Verdict
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.settings import Settings

Cell = str | int | float | None

SEPARATOR = " | "
BOX_COLUMNS = "left", "top", "width", "height"
CROSSING_COLUMNS = "time", "line", "direction", "track", "when", "x", "y", "label", "picture"

_FORMULA_STARTS = "=", "+", "-", "@"
_EVENT_COLUMNS = (
    *("event", "start", "end", "duration", "peak", "when", "activity", "tracks", "zones"),
    *("thumbnail", "clip", "file", "file_time", "track_numbers"),
    *("labels", "label_probabilities", "decision", "decision_label"),
)
_NUMBER_COLUMNS = "frame", "time", "track", "x", "y", *BOX_COLUMNS, "area", "probability"
_TRACK_COLUMNS = *_NUMBER_COLUMNS, "zones", "guessed"
_NUMBERS = TypeAdapter(
    tuple[int, float, int, float, float, int, int, int, int, float, float], config={"allow_inf_nan": False}
)
_UNDECIDED = Verdict()
_ABSENT = sys.maxsize  # the place of a column that a table lacks: no row reaches it


def csv_header(columns: Sequence[Cell], names: Iterable[str]) -> bytes:
    """`names` are the user's words that may appear. Excel needs a byte order mark if any is not ASCII."""
    return (b"" if all(map(str.isascii, names)) else BOM_UTF8) + csv_rows([columns])


def csv_rows(rows: Iterable[Iterable[Cell]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode()


def plain_text(cell: str) -> str:
    """A cell's text as it was before `csv_rows` kept it from being a formula."""
    return cell[1:] if cell and inert(cell[1:]) == cell else cell


def users_words(settings: Settings) -> list[str]:
    """The names that the settings may bring into a table."""
    of_lines = (name for line in settings.lines for name in (line.name, *line.direction_names))
    unit = [settings.calibration.unit] if settings.calibration else []
    return [*(zone.name for zone in settings.zones), *of_lines, *unit, *settings.keep]


def events_header(report: Report, words: Iterable[str]) -> bytes:
    return csv_header(_EVENT_COLUMNS, [*words, *(zone.name for zone in report.settings.zones)])


def event_row(event: EventRecord, verdict: Verdict = _UNDECIDED) -> bytes:
    when = date_and_time(event.when) if event.when else None
    times = event.start, event.end, round(event.end - event.start, 6), event.peak, when
    objects = event.activity, event.tracks, SEPARATOR.join(event.zones)
    files = event.thumbnail, event.clip, event.file, event.file_time
    lists = event.track_numbers, event.labels, event.label_probabilities
    joined = (SEPARATOR.join(map(str, values)) for values in lists)
    return csv_rows([(event.number, *times, *objects, *files, *joined, *verdict)])


def events_table(report: Report, verdicts: Mapping[int, Verdict] | None = None) -> bytes:
    """All of events.csv. `verdicts` are by the events' numbers."""
    rows = b"".join(event_row(each, (verdicts or {}).get(each.number, _UNDECIDED)) for each in report.events)
    return events_header(report, [rows.decode()]) + rows


def crossing_row(crossing: Crossing, report: Report, label: str | None, picture: str) -> Sequence[Cell]:
    when, (x, y) = report.when(crossing.time), crossing.point
    place = date_and_time(when) if when else None, round(x, 2), round(y, 2)
    return round(crossing.time, 6), crossing.line, crossing.direction, crossing.track, *place, label, picture


def tracks_header(settings: Settings) -> bytes:
    return csv_header(_TRACK_COLUMNS, (zone.name for zone in settings.zones))


def track_row(seen: Observation | TrackedObject) -> str:
    """Written out here, since `csv_rows` would cost as much as tracking does."""
    (x, y), (left, top, width, height) = seen.centroid, seen.box
    return (
        f"{seen.frame},{round(seen.time, 6)},{seen.track},{x:.2f},{y:.2f},{left},{top},{width},{height},"
        f"{seen.area:.0f},{seen.probability:.3f},{_zones_cell(seen.zones)},{seen.guessed:d}\r\n"
    )


class TracksTable(GrowingFile):
    """Rows come late for an object that took time to be confirmed, so they wait here to go out in order."""

    def __init__(self, path: Path, settings: Settings) -> None:
        super().__init__(path, tracks_header(settings))
        self._waiting: list[tuple[int, int, float, str]] = []

    def add(self, observations: Iterable[TrackedObject], settled: float) -> None:
        """No observation from before the time `settled` may come later."""
        for seen in observations:
            heapq.heappush(self._waiting, (seen.frame, seen.track, seen.time, track_row(seen)))
        rows = []
        while self._waiting and self._waiting[0][2] < settled:
            rows.append(heapq.heappop(self._waiting)[3])
        self.append("".join(rows).encode())

    def close(self) -> None:
        self.add((), math.inf)
        super().close()


def read_observations(path: Path, may_be_torn: bool) -> Iterator[Observation]:
    """The rows of a tracks.csv. If it `may_be_torn`, a last line without its end is passed over."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = csv.reader(line for line in file if line.endswith("\n") or not may_be_torn)
            try:
                yield from _observations(next(rows, []), filter(any, rows))
            except (IndexError, ValueError, csv.Error):
                raise SourceError(
                    f"{path}: line {max(rows.line_num, 1)} is not as bgsub writes it: UTF-8, in order of "
                    f"frame, with commas, decimal points and the columns {', '.join(_TRACK_COLUMNS)}"
                ) from None
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None


def _observations(header: list[str], rows: Iterable[list[str]]) -> Iterator[Observation]:
    """A table that was sorted in a spreadsheet is refused, since it would give wrong paths."""
    places = {name: place for place, name in enumerate(header)}
    numbers = itemgetter(*(places.get(name, _ABSENT) for name in _NUMBER_COLUMNS))
    zones, guessed, latest = places.get("zones", _ABSENT), places.get("guessed"), -math.inf
    for row in rows:
        frame, time, track, x, y, left, top, width, height, area, probability = _NUMBERS.validate_python(
            numbers(row)
        )
        if time < latest:
            raise ValueError("out of order")
        latest, box = time, (left, top, width, height)
        is_guessed = guessed is not None and row[guessed] == "1"  # bgsub 0.1.0 had no such column
        yield Observation(frame, time, track, (x, y), box, area, probability, _zones(row[zones]), is_guessed)


@lru_cache(maxsize=256)
def _zones_cell(zones: tuple[str, ...]) -> str:
    return csv_rows([[SEPARATOR.join(zones)]]).decode().removesuffix("\r\n") if zones else ""


@lru_cache(maxsize=256)
def _zones(cell: str) -> tuple[str, ...]:
    return tuple(plain_text(cell).split(SEPARATOR)) if cell else ()


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
