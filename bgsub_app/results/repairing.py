"""Giving a finished recording's files the tracks as hindsight has repaired them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bgsub_app.analysis.identity import Observation, Tracklet
from bgsub_app.analysis.tracks import CROPS
from bgsub_app.results import doubts, folder
from bgsub_app.results.appending import json_line, read_json_lines
from bgsub_app.results.journal import TrackRecord
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.report import Report
from bgsub_app.results.tables import events_table, read_observations, track_row, tracks_header
from bgsub_app.storage import atomic_write

if TYPE_CHECKING:
    from bgsub_app.analysis.repair import Repair


@dataclass(slots=True)
class _Extent:
    start: float
    end: float = 0.0
    frames: int = 0
    zones: set[str] = field(default_factory=set)


def repair_results(
    manifest: Manifest,
    report: Report,
    tracklets: Sequence[Tracklet],
    span: tuple[tuple[int, float], tuple[int, float]],
) -> None:
    """Rewrite the closed files that hold track numbers, and change `report` to match.

    None is replaced until all are written. `span` is the index and time of the first and the last frame.
    """
    from bgsub_app.analysis.repair import Repair

    repair, out = Repair(tracklets, report.settings, report.size, span), manifest.folder
    numbers = (repair.numbers(event.track_numbers, event.start, event.end) for event in report.events)
    events = [
        event.model_copy(update={"track_numbers": tracks, "tracks": len(tracks)})
        for event, tracks in zip(report.events, numbers, strict=True)
    ]
    repaired = report.model_copy(update={"events": events, "tracks": repair.count})
    extents: dict[int, _Extent] = {}
    with ExitStack() as drafts:
        summary, events_file, doubts_file, records, table = (
            drafts.enter_context(atomic_write(out / name))
            for name in (folder.REPORT, folder.EVENTS, folder.DOUBTS, folder.TRACK_RECORDS, folder.TRACKS)
        )
        table.write(tracks_header(report.settings))
        table.writelines(_rows(repair.apply(read_observations(out / folder.TRACKS, False)), extents))
        stored = read_json_lines(out / folder.TRACK_RECORDS, TrackRecord)
        records.writelines(map(json_line, _records(stored, repair, tracklets, extents)))
        doubts_file.write(doubts.HEADER + doubts.doubt_rows(repair.doubts))
        events_file.write(events_table(repaired))
        summary.write(repaired.json_text())
        for file in (table, records, doubts_file, events_file, summary):
            file.flush()
    report.events, report.tracks = events, repair.count


def _rows(observations: Iterable[Observation], extents: dict[int, _Extent]) -> Iterator[bytes]:
    for seen in observations:
        extent = extents.get(seen.track) or extents.setdefault(seen.track, _Extent(seen.time))
        extent.end = seen.time
        extent.frames += not seen.guessed
        extent.zones.update(seen.zones)
        yield track_row(seen).encode()


def _records(
    stored: Iterable[TrackRecord],
    repair: "Repair",
    tracklets: Sequence[Tracklet],
    extents: dict[int, _Extent],
) -> Iterator[TrackRecord]:
    """Each new track's record, as soon as the records of all its parts have been read."""
    seconds: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))  # by old, then new number
    for part in tracklets:
        if (number := repair.number(part.first.track, part.first.time)) in extents:
            seconds[part.first.track][number] += part.last.time - part.first.time
    missing = Counter(number for numbers in seconds.values() for number in numbers)
    parts: dict[int, list[TrackRecord]] = defaultdict(list)
    for record in stored:
        for number in seconds[record.number]:
            parts[number].append(record)
            if len(parts[number]) == missing[number]:
                longest_first = sorted(parts.pop(number), key=lambda each: -seconds[each.number][number])
                yield _joined(number, longest_first, repair, extents[number])


def _joined(number: int, parts: list[TrackRecord], repair: "Repair", extent: _Extent) -> TrackRecord:
    """The longest part gives the label, and the first crops."""
    crops = [crop for part in parts for crop in part.crops if repair.number(part.number, crop.time) == number]
    span = {"start": extent.start, "end": extent.end, "frames": extent.frames}
    return parts[0].model_copy(
        update=span | {"number": number, "zones": tuple(sorted(extent.zones)), "crops": tuple(crops[:CROPS])}
    )
