"""The tables of a run."""

import cmath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import TypeVar

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.measures import Crossing, TrackMeasures
from bgsub_app.measures.layout import Layout
from bgsub_app.measures.movements import Movement
from bgsub_app.measures.positions import positions
from bgsub_app.outputs.text import date_and_time
from bgsub_app.results import folder
from bgsub_app.results.clock import Clock
from bgsub_app.results.exports.card import pictures_table
from bgsub_app.results.exports.spreadsheet import Cell, Table, csv_header, csv_rows, listed
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.summary import Summary, speed_of
from bgsub_app.results.view import View
from bgsub_app.tracking.records import Doubt, Observation

Row = Sequence[Cell]
Passage = TypeVar("Passage", bound=Crossing | Movement)

BOX_COLUMNS = "left", "top", "width", "height"
TRACK_COLUMNS = "frame", "time", "track", "x", "y", *BOX_COLUMNS, "area", "probability", "zones", "guessed"
DOUBT_COLUMNS = "start", "end", "tracks", *BOX_COLUMNS, "cause", "probability"
CROSSING_COLUMNS = (
    *("time", "line", "direction", "track", "when", "x", "y", "label", "picture"),
    *("speed", "speed_unit", "heading", "arena", "added"),
)
EVENT_COLUMNS = (
    *("event", "start", "end", "duration", "peak", "when", "activity", "tracks", "zones"),
    *("thumbnail", "clip", "file", "file_time", "track_numbers"),
    *("labels", "label_probabilities", "decision", "decision_label"),
)
_TRAVEL = "distance", "mean_speed", "still_seconds", "unit", "freezing_seconds", "freezing_bouts"
_OBJECT = "track", "start", "end", "seconds", *_TRAVEL, "guessed_seconds"
_ZONE = "seconds", "entries", "first_entry"
_COUNT = "start", "end", "seconds", "count", "when", "label"


def tables(summary: Summary, pictures: Mapping[Crossing, str]) -> dict[str, Table]:
    """By name, all but tracks.csv. `pictures` are the names of the crossings' pictures."""
    clock, crossings = summary.facts.clock, []
    for each, name in pictures.items():
        track, arena = summary.tracks[each.track], summary.arenas[each.track]
        crossings.append(crossing_row(each, clock, track.label[0], name, arena, track.is_added))
    of_a_card = {folder.PICTURES: pictures_table(summary.view)} if summary.facts.bursts else {}
    return of_a_card | {
        folder.EVENTS: events_table(summary),
        folder.DOUBTS: [DOUBT_COLUMNS, *map(doubt_row, summary.doubts)],
        folder.OBJECTS: list(_objects(summary)),
        folder.OBJECTS_BY_TIME: list(_objects_by_time(summary)),
        folder.ZONES: list(_zones(summary)),
        folder.ZONES_BY_TIME: list(_zones_by_time(summary)),
        folder.VISITS: list(_visits(summary)),
        folder.CROSSINGS: [CROSSING_COLUMNS, *crossings],
        folder.COUNTS: list(_counts(summary)),
        folder.MOVEMENTS: list(_movements(summary)),
    }


def events_table(summary: Summary) -> Table:
    return [EVENT_COLUMNS, *map(event_row, summary.events)]


def tracks_lines(view: View) -> Iterator[bytes]:
    """tracks.csv, which has the tracks as they were analysed."""
    settings, rows = view.facts.settings, partial(view.store.rows, view.analysed.number)
    if not settings.arenas:
        yield tracks_header(view.facts)
        yield from map(track_line, rows())
        return
    (layout := Layout(settings, view.facts.size)).add(rows())
    arenas = {track: layout.arena_of(track) for track in view.analysed.in_use()}
    ends = {track: csv_rows([[None, arena.name if arena else None]]) for track, arena in arenas.items()}
    yield csv_header((*TRACK_COLUMNS, "arena"), (zone.name for zone in settings.zones))
    yield from (track_line(seen).removesuffix(b"\r\n") + ends[seen.track] for seen in rows())


def positions_lines(summary: Summary) -> Iterator[bytes]:
    """positions.csv, which follows review and the latest calibration. It is long, so it is written here."""
    unit, arenas = summary.measures.unit, summary.arenas
    ends = {track: csv_rows([[unit, arena]]) for track, arena in arenas.items()}
    columns = "frame", "time", "track", "x", "y", "heading", "guessed", "unit", "arena"
    yield csv_header(columns, [unit, *arenas.values()])
    for seen, place, heading in positions(summary.view.counted(), summary.settings, summary.facts.size):
        if seen.track in ends:
            x_y = "," if cmath.isnan(place) else f"{round(place.real, 4)},{round(place.imag, 4)}"
            way = "" if heading is None else _degrees(heading)
            line = f"{seen.frame},{seen.time},{seen.track},{x_y},{way},{seen.guessed:d},"
            yield line.encode() + ends[seen.track]


def mot_lines(view: View) -> Iterator[bytes]:
    """MOTChallenge counts frames and pixels from 1, and has three further columns for three dimensions."""
    for seen in view.counted():
        left, top, width, height = seen.box
        box = f"{left + 1},{top + 1},{width},{height}"
        yield f"{seen.frame + 1},{seen.track},{box},{seen.probability:.3f},-1,-1,-1\n".encode()


def event_row(event: EventRecord) -> Row:
    when = date_and_time(event.when) if event.when else None
    times = event.start, event.end, round(event.end - event.start, 6), event.peak, when
    objects = event.activity, event.tracks, listed(event.zones)
    files = event.thumbnail, event.clip, event.file, event.file_time
    lists = map(listed, (event.track_numbers, event.labels, event.label_probabilities))
    return event.number, *times, *objects, *files, *lists, event.decision, event.decision_label


def crossing_row(
    crossing: Crossing, clock: Clock, label: str | None, picture: str, arena: str = "", is_added: bool = False
) -> Row:
    place = _when(clock, crossing.time), *(round(float(each), 2) for each in crossing.point)
    motion = crossing.speed and round(crossing.speed, 3), crossing.speed_unit, _degrees(crossing.heading)
    return *_short(crossing[:4]), *place, label, picture, *motion, arena, int(is_added)


def doubt_row(doubt: Doubt) -> Row:
    span = _short([doubt.start, doubt.end])
    return *span, listed(doubt.tracks), *doubt.box, doubt.cause, round(doubt.probability, 3)


def tracks_header(facts: Report) -> bytes:
    return csv_header(TRACK_COLUMNS, (zone.name for zone in facts.settings.zones))


def track_line(seen: Observation | TrackedObject) -> bytes:
    """Written out here, since `csv_rows` would cost as much as tracking does."""
    (x, y), (left, top, width, height) = seen.centroid, seen.box
    return (
        f"{seen.frame},{round(seen.time, 6)},{seen.track},{x:.2f},{y:.2f},{left},{top},{width},{height},"
        f"{seen.area:.0f},{seen.probability:.3f},{_zones_cell(seen.zones)},{seen.guessed:d}\r\n"
    ).encode()


def _objects(summary: Summary) -> Iterator[Row]:
    """In the order of the arenas. An arena with no track has a row too, lest it be overlooked."""
    zones = [f"{column}_in_{zone}" for zone in summary.measures.zones for column in _ZONE]
    columns = *_OBJECT, "doubts", "label", "label_probability", "when", *zones, "heading", "added", "arena"
    doubts = Counter(track for doubt in summary.doubts for track in doubt.tracks)
    rows: list[Row] = [[*[None] * (len(columns) - 1), name] for name in summary.empty_arenas]
    for each in summary.measures.objects:
        track, zone_times = summary.tracks[each.track], map(each.zones.get, summary.measures.zones)
        in_zones = (value for zone in zone_times for value in zone or [None] * len(_ZONE))
        rest = _short([doubts[each.track], *track.label, _when(summary.facts.clock, each.start), *in_zones])
        rows.append([*_object(each, summary), *rest, _degrees(each.heading), int(track.is_added), each.arena])
    order: dict[Cell, int] = {arena.name: place for place, arena in enumerate(summary.settings.arenas)}
    yield columns
    yield from sorted(rows, key=lambda row: order.get(row[-1], len(order)))


def _objects_by_time(summary: Summary) -> Iterator[Row]:
    yield "bin", *_OBJECT, "when", "heading", "arena"
    for each in summary.measures.objects:
        for number, part in each.bins.items():
            when = _when(summary.facts.clock, part.start)
            yield number + 1, *_object(part, summary), when, _degrees(part.heading), each.arena


def _zones(summary: Summary) -> Iterator[Row]:
    yield "track", "zone", *_ZONE, "arena"
    for each in summary.measures.objects:
        for name, zone in each.zones.items():
            yield each.track, name, *_short(zone), each.arena


def _zones_by_time(summary: Summary) -> Iterator[Row]:
    yield "bin", "track", "zone", "start", "end", "seconds", "entries", "arena"
    for each in summary.measures.objects:
        for number, part in each.bins.items():
            for name, zone in part.zones.items():
                yield number + 1, each.track, name, *_short([part.start, part.end, *zone[:2]]), each.arena


def _visits(summary: Summary) -> Iterator[Row]:
    yield "track", "zone", "start", "end", "seconds", "when", "label", "arena"
    for each in summary.measures.objects:
        for start, end, zone, seconds in each.visits:
            when, label = _when(summary.facts.clock, start), summary.tracks[each.track].label[0]
            yield each.track, zone, *_short([start, end, seconds]), when, label, each.arena


def _counts(summary: Summary) -> Iterator[Row]:
    yield "bin", "line", "direction", *_COUNT, "median_speed", "speed_85", "speed_unit"
    for row, crossings in _by_bin(summary, summary.measures.crossings, summary.measures.counts):
        speed = speed_of(crossings)
        yield *row, *((speed.median, speed.percentile_85, speed.unit) if speed else [None] * 3)


def _movements(summary: Summary) -> Iterator[Row]:
    yield "bin", "origin", "destination", *_COUNT
    ways = sorted({each[1:3] for each in summary.movements})
    yield from (row for row, _ in _by_bin(summary, summary.movements, ways))


def _by_bin(
    summary: Summary, passages: Iterable[Passage], ways: Collection[tuple[str, str]]
) -> Iterator[tuple[Row, list[Passage]]]:
    """For each bin with footage, way and label: the row of its count, and the passages that it counts."""
    recorded = summary.recorded() if ways else {}
    groups = defaultdict[tuple[int, tuple[str, str], str | None], list[Passage]](list)
    last = max(recorded, default=0)  # it also takes a passage in the very last frame
    for each in passages:
        label = summary.tracks[each.track].label[0]
        groups[min(summary.bins.number(each.time), last), each[1:3], label].append(each)
    labels = sorted({label for *_, label in groups}, key=lambda label: label or "") or [None]
    for number, span in recorded.items():
        when = _when(summary.facts.clock, span[0])
        for way, label in product(ways, labels):
            own = groups.get((number, way, label), [])
            yield (number + 1, *way, *_short(span), len(own), when, label), own


def _degrees(heading: float | None) -> float | None:
    return heading and round(heading, 1) % 360


def _object(each: TrackMeasures, summary: Summary) -> list[Cell]:
    return _short(summary.measures.unit if key == "unit" else getattr(each, key) for key in _OBJECT)


def _when(clock: Clock, time: float) -> str | None:
    return date_and_time(when) if (when := clock.when(time)) else None


def _short(cells: Iterable[Cell]) -> list[Cell]:
    return [round(float(cell), 6) if isinstance(cell, float) else cell for cell in cells]


@lru_cache(maxsize=256)
def _zones_cell(zones: tuple[str, ...]) -> str:
    return csv_rows([[listed(zones)]]).decode().removesuffix("\r\n") if zones else ""
