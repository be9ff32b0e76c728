"""The tables of measures and counts, and tracks in MOTChallenge's form."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from bgsub_app.measures import TrackMeasures
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results import folder
from bgsub_app.results.counted import Label
from bgsub_app.results.measured import Measured
from bgsub_app.results.tables import CROSSING_COLUMNS, Cell, crossing_row, csv_header, csv_rows, users_words

Rows = Iterator[Sequence[Cell]]
"""The names of the columns, and then the rows."""

_TRAVEL = "distance", "mean_speed", "still_seconds", "unit", "freezing_seconds", "freezing_bouts"
_OBJECT = "track", "start", "end", "seconds", *_TRAVEL, "guessed_seconds"
_ZONE = "seconds", "entries", "first_entry"


def table(name: str, measured: Measured) -> Iterator[bytes]:
    """The lines of one of `folder.MEASURES`."""
    rows = _TABLES[name](measured)
    labels = (label.name or "" for label in measured.counted.labels.values())
    yield csv_header(next(rows), [*users_words(measured.settings), *labels])
    yield csv_rows(rows)


def mot_lines(measured: Measured) -> Iterator[bytes]:
    """MOTChallenge counts frames and pixels from 1, and has three further columns for three dimensions."""
    for seen in measured.counted:
        left, top, width, height = seen.box
        box = f"{left + 1},{top + 1},{width},{height}"
        yield f"{seen.frame + 1},{seen.track},{box},{seen.probability:.3f},-1,-1,-1\n".encode()


def _objects(measured: Measured) -> Rows:
    zones = [f"{column}_in_{zone}" for zone in measured.measures.zones for column in _ZONE]
    yield *_OBJECT, "doubts", "label", "label_probability", "when", *zones
    doubts = Counter(track for doubt in measured.doubts for track in doubt.tracks)
    for each in measured.measures.objects:
        label = measured.counted.labels.get(each.track, Label())
        in_zones = (value for zone in each.zones.values() for value in zone)
        yield (
            *_object(each, measured),
            doubts[each.track],
            *_short([*label, _when(measured, each.start), *in_zones]),
        )


def _objects_by_time(measured: Measured) -> Rows:
    yield "bin", *_OBJECT, "when"
    for each in measured.measures.objects:
        for number, part in each.bins.items():
            yield number + 1, *_object(part, measured), _when(measured, part.start)


def _zones(measured: Measured) -> Rows:
    yield "track", "zone", *_ZONE
    for each in measured.measures.objects:
        for name, zone in each.zones.items():
            yield each.track, name, *_short(zone)


def _zones_by_time(measured: Measured) -> Rows:
    yield "bin", "track", "zone", "start", "end", "seconds", "entries"
    for each in measured.measures.objects:
        for number, part in each.bins.items():
            for name, zone in part.zones.items():
                yield (
                    number + 1,
                    each.track,
                    name,
                    *_short([part.start, part.end, zone.seconds, zone.entries]),
                )


def _crossings(measured: Measured) -> Rows:
    yield CROSSING_COLUMNS
    for crossing, picture in zip(measured.measures.crossings, measured.pictures, strict=True):
        label = measured.counted.labels.get(crossing.track, Label()).name
        yield crossing_row(crossing, measured.report, label, picture)


def _counts(measured: Measured) -> Rows:
    yield "bin", "line", "direction", "start", "end", "seconds", "count", "when"
    bins, measures = measured.bins, measured.measures
    recorded = measured.recorded(bins) if measures.counts else {}
    last = max(recorded, default=0)  # it also takes a crossing in the very last frame
    counts = Counter(
        (min(bins.number(each.time), last), each.line, each.direction) for each in measures.crossings
    )
    for number, span in recorded.items():
        for line, direction in measures.counts:
            count = counts[number, line, direction]
            yield number + 1, line, direction, *_short(span), count, _when(measured, span[0])


def _object(each: TrackMeasures, measured: Measured) -> list[Cell]:
    return _short(measured.measures.unit if key == "unit" else getattr(each, key) for key in _OBJECT)


def _when(measured: Measured, time: float) -> str | None:
    return date_and_time(when) if (when := measured.report.when(time)) else None


def _short(cells: Iterable[Cell]) -> list[Cell]:
    return [round(float(cell), 6) if isinstance(cell, float) else cell for cell in cells]


_TABLES: dict[str, Callable[[Measured], Rows]] = {
    folder.OBJECTS: _objects,
    folder.OBJECTS_BY_TIME: _objects_by_time,
    folder.ZONES: _zones,
    folder.ZONES_BY_TIME: _zones_by_time,
    folder.CROSSINGS: _crossings,
    folder.COUNTS: _counts,
}
