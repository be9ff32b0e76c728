"""A run's folder, read back without its video."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.analysis.tracks import Crop, Track
from bgsub_app.errors import SourceError
from bgsub_app.images import Array
from bgsub_app.measures import Measures, measure
from bgsub_app.results import folder as names
from bgsub_app.results.appending import read_json_lines
from bgsub_app.results.counted import Counted
from bgsub_app.results.doubts import read_doubts
from bgsub_app.results.journal import JournalEntry, TrackRecord
from bgsub_app.results.pages import decoded
from bgsub_app.results.report import UNFINISHED, EventRecord, Report
from bgsub_app.results.tables import read_observations
from bgsub_app.storage import AnyPath


class Results:
    """All that a run stored, whether it finished, failed, was killed or is still going on.

    Parameters
    ----------
    folder
        A run's `--out`, or one video's folder in a batch. Reading changes nothing in it.

    Attributes
    ----------
    report
        As in report.json, brought up to date from the journal if that is ahead.
    is_recovered
        Whether the journal was needed.

    Raises
    ------
    SourceError
        If the folder holds no results, or a file that is needed is damaged.
    """

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder)
        report = Report.load(self.folder / names.REPORT)
        try:
            entries = list(read_json_lines(self.folder / names.JOURNAL, JournalEntry))
        except OSError as error:
            raise SourceError(f"{self.folder / names.JOURNAL}: {error.strerror}") from None
        self._ending = entries[-1].ending if entries else None
        self.is_recovered = bool(entries) and any(text.startswith(UNFINISHED) for text in report.problems)
        self.report = _brought_up_to_date(report, entries) if self.is_recovered else report
        self.report.events = [event.as_found_in(self.folder) for event in self.report.events]

    @property
    def events(self) -> list[EventRecord]:
        """Those of `report`."""
        return self.report.events

    def observations(self) -> Iterator[Observation]:
        """Each object in each frame, in order of frame, read as it is needed."""
        return read_observations(self.folder / names.TRACKS, may_be_torn=not self.report.finished)

    def counted(self) -> Counted:
        """The `observations` that the measures are made of: after the label filter and review's decisions."""
        return Counted(self.folder, self.report, self.observations)

    @cached_property
    def measures(self) -> Measures:
        """What objects.csv, zones.csv and crossings.csv hold."""
        return self.measure(self.counted(), self.report.measuring.bin_seconds)

    def measure(self, observations: Iterable[Observation], bin_seconds: float) -> Measures:
        """The measures of some of the `observations`, with bins of another length."""
        report, settings = self.report, self.report.measuring.replace(bin_seconds=bin_seconds)
        return measure(observations, settings, report.size, report.bin_origin, report.gaps)

    @cached_property
    def tracks(self) -> list[Track]:
        """In order of number, each with its whole path. One that had not ended at a kill has no crops."""
        paths: dict[int, list[tuple[float, float, float]]] = defaultdict(list)
        zones: dict[int, set[str]] = defaultdict(set)
        frames: Counter[int] = Counter()
        for seen in self.observations():
            frames[seen.track] += not seen.guessed
            paths[seen.track].append((seen.time, *seen.centroid))
            zones[seen.track].update(seen.zones)
        records = {
            each.number: each for each in read_json_lines(self.folder / names.TRACK_RECORDS, TrackRecord)
        }
        doubts = defaultdict(list)
        for doubt in read_doubts(self.folder / names.DOUBTS):
            for number in doubt.tracks:
                doubts[number].append(doubt)
        return [
            Track(
                number=number,
                start=path[0][0],
                end=path[-1][0],
                path=np.array(path),
                zones=tuple(sorted(zones[number])),
                frames=frames[number],
                doubts=tuple(doubts[number]),
                **_stored_parts(records.get(number)),
            )
            for number, path in sorted(paths.items())
        ]

    @cached_property
    def timeline(self) -> Timeline:
        """The share of the frame that objects covered, over time."""
        report, interval = self.report, 1 / self.report.fps
        if self._ending:
            timeline = Timeline(report.start, self._ending.step)
            timeline.peaks = self._ending.activity
            return timeline
        timeline, latest = Timeline(report.start, interval), None
        for frame, group in groupby(self.observations(), lambda seen: seen.frame):
            objects = list(group)
            # Empty frames have no rows, and neither has a gap in the recording.
            if latest and (
                frame > latest.frame + 1 or objects[0].time - latest.time > report.settings.event_gap
            ):
                timeline.add(min(latest.time + interval, objects[0].time), 0.0)
            latest = objects[0]
            timeline.add(latest.time, sum(seen.area for seen in objects) / math.prod(report.size))
        if not latest or latest.time < report.end:
            timeline.add(min(latest.time + interval, report.end) if latest else report.start, 0.0)
            timeline.add(report.end, 0.0)
        return timeline

    @cached_property
    def background(self) -> Array | None:
        """The learned empty scene, BGR uint8 at the input's size. bgsub 0.1.0 stored none."""
        return decoded(self.jpeg(names.BACKGROUND))

    def jpeg(self, name: str) -> bytes:
        """The bytes of a stored picture, such as an event's `thumbnail`; empty if it is missing."""
        with suppress(OSError):
            return (self.folder / name).read_bytes()
        return b""


def _stored_parts(record: TrackRecord | None) -> dict[str, Any]:
    if record is None:
        return {"crops": ()}
    images = ((crop, decoded(crop.jpeg)) for crop in record.crops)
    crops = tuple(Crop(crop.time, crop.box, image) for crop, image in images if image is not None)
    return record.model_dump(include={"label", "label_probability", "kept"}) | {"crops": crops}


def _brought_up_to_date(checkpoint: Report, entries: list[JournalEntry]) -> Report:
    """After a power cut, either file may lack events that the other has."""
    logged = (entry.event for entry in entries if entry.event)
    events = {event.number: event for event in (*checkpoint.events, *logged)}
    last = entries[-1]
    report = last.ending.report if last.ending else checkpoint
    report.measured_with = checkpoint.measured_with
    report.events = [events[number] for number in sorted(events)]
    if not last.ending:
        report.frames, report.end = max(report.frames, last.frames), max(report.end, last.time)
        report.tracks = max([report.tracks, *(n for event in report.events for n in event.track_numbers)])
        report.note_unfinished([text for text in report.problems if not text.startswith(UNFINISHED)])
    return report
