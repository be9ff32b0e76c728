"""From the chunks of successive spans to the steps of a single pass."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from statistics import fmean

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.tracks import Track
from bgsub_app.geometry import Box
from bgsub_app.images import Array
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.pipeline import Pipeline
from bgsub_app.results.exports.snapshots import Snapshot, StepWithSnapshots
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame
from bgsub_app.spans.chunks import Boxes, Chunk, PackedStep
from bgsub_app.spans.splicing import joined, renumbered

MATCH_FRAMES = 10  # the last that two spans' tracks share: identities may have parted earlier
LEAST_MATCH = 0.3  # mean intersection over union: two models outline one object alike, but for its shadow


class _WorkersModel(Subtractor):
    picture: Array

    def background(self) -> Array:
        return self.picture


class JoinedPipeline(Pipeline):
    """To a job and its sinks it is the pipeline, though the workers have done the analysis.

    A track that crosses a seam is recognised by its boxes in the frames that both spans have analysed, and an
    event by its times. A step's picture is the background.
    """

    def __init__(self, settings: Settings) -> None:
        self._model = _WorkersModel(settings)
        super().__init__(subtractor=self._model)
        self._new_tracks, self._new_events = count(1), count(1)
        self._numbers: dict[int, int] = {}  # for the present span's tracks
        self._carried: dict[int, Track] = {}  # the parts from earlier spans, of tracks that may go on
        self._waiting: Boxes = {}  # of those that the present span has not been seen to go on with
        self._event: Event | None = None  # from earlier spans, and may go on
        self._ended = -math.inf  # the end of the last event
        self._unfinished = Records()  # of the present span
        self._due = Records()  # for the next step
        self._dismissed = [Dismissed()]  # for each span, the present one last
        self._frame: int | None = None
        self._is_at_seam = False

    def steps(self, chunk: Chunk) -> Iterator[Step]:
        """Take the next chunk."""
        if chunk.background is not None:
            self._model.picture = chunk.background
        self._dismissed[-1] = chunk.dismissed
        self._match(chunk.entering)
        yield from map(self._unpacked, chunk.steps)
        self._unfinished = chunk.unfinished
        if chunk.is_last:
            self._carry_over()
            self._waiting = {
                self._numbers[track]: boxes
                for track, boxes in chunk.leaving.items()
                if self._numbers.get(track) in self._carried
            }
            self._numbers, self._is_at_seam = {}, True
            self._dismissed.append(Dismissed())

    def flush(self) -> Records:
        self._carry_over()
        self._release()
        self._due.tracks += self._carried.values()
        records, self._due, self._carried = self._due, Records(), {}
        return records

    def dismissed(self) -> Dismissed:
        return Dismissed.joined([each for each in self._dismissed if each != Dismissed()])

    def _match(self, entering: Boxes) -> None:
        pairs = (
            (_likeness(boxes, earlier), track, number)
            for track, boxes in entering.items()
            for number, earlier in self._waiting.items()
        )
        for likeness, track, number in sorted(pairs, reverse=True):
            if likeness >= LEAST_MATCH and track not in self._numbers and number in self._waiting:
                self._numbers[track] = number
                del self._waiting[number]

    def _unpacked(self, packed: PackedStep) -> Step:
        sightings = [replace(seen, track=self._number(seen.track)) for seen in packed.sightings]
        self._due.tracks += map(self._joined, packed.records.tracks)
        for event in packed.records.events:
            self._hold(event)
            self._release()
        if packed.records.events or packed.records.tracks:
            self._forget(packed.records)
        # Each span has analysed its own choice of the quiet frames around a seam.
        passed = (
            packed.frame - self._frame - 1 if self._is_at_seam and self._frame is not None else packed.passed
        )
        records, self._due, self._frame, self._is_at_seam = self._due, Records(), packed.frame, False
        frame = Frame(self._model.picture, packed.frame, packed.time)
        frame.is_cut = packed.is_cut
        return StepWithSnapshots(
            frame=frame,
            result=packed.result,
            settings=self.settings,
            interval=packed.interval,
            passed=passed,
            objects=[seen for seen in sightings if seen.frame == packed.frame],
            sightings=sightings,
            activity=packed.activity,
            settled=packed.settled,
            events=records.events,
            tracks=records.tracks,
            snapshots=[self._snapshot(each) for each in packed.snapshots],
        )

    def _number(self, track: int) -> int:
        if track not in self._numbers:
            self._numbers[track] = next(self._new_tracks)
        return self._numbers[track]

    def _snapshot(self, taken: Snapshot) -> Snapshot:
        return taken._replace(crossing=taken.crossing._replace(track=self._number(taken.crossing.track)))

    def _joined(self, part: Track) -> Track:
        track = renumbered(part, self._numbers)
        return joined(self._carried.pop(track.number), track) if track.number in self._carried else track

    def _hold(self, part: Event) -> None:
        """Make it the event that may go on, as a part of the one that is so now if they overlap."""
        numbers = {self._numbers[track] for track in part.track_numbers if track in self._numbers}
        event = replace(part, tracks=len(numbers), track_numbers=tuple(sorted(numbers)))
        if self._event and event.start <= self._event.end:
            self._event = _merged(self._event, event)
        elif numbers:
            self._release()
            self._event = event.lasting(max(event.start, self._ended), event.end)

    def _release(self) -> None:
        if self._event:
            self._due.events.append(replace(self._event, number=next(self._new_events)))
            self._ended, self._event = self._event.end, None

    def _forget(self, ended: Records) -> None:
        """So that a job that fails within a chunk is given nothing twice."""
        unfinished, numbers = self._unfinished, {track.number for track in ended.tracks}
        unfinished.tracks = [track for track in unfinished.tracks if track.number not in numbers]
        unfinished.events = [] if ended.events else unfinished.events

    def _carry_over(self) -> None:
        """End the present span."""
        unfinished, self._unfinished = self._unfinished, Records()
        tracks = {track.number: track for track in map(self._joined, unfinished.tracks)}
        self._due.tracks += self._carried.values()
        self._carried = tracks
        for event in unfinished.events:
            self._hold(event)


def _merged(earlier: Event, later: Event) -> Event:
    numbers = tuple(sorted({*earlier.track_numbers, *later.track_numbers}))
    pairs = sorted(
        pair for each in (earlier, later) for pair in zip(each.label_probabilities, each.labels, strict=True)
    )
    labels = sorted({label: sure for sure, label in pairs}.items(), key=lambda pair: -pair[1])
    return replace(
        max(earlier, later, key=lambda each: each.activity).lasting(earlier.start, later.end),
        tracks=len(numbers),
        track_numbers=numbers,
        zones=tuple(sorted({*earlier.zones, *later.zones})),
        labels=tuple(label for label, _ in labels),
        label_probabilities=tuple(sure for _, sure in labels),
    )


def _likeness(one: dict[int, Box], other: dict[int, Box]) -> float:
    frames = sorted(one.keys() & other.keys())[-MATCH_FRAMES:]
    return fmean(_overlap(one[frame], other[frame]) for frame in frames) if frames else 0.0


def _overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    shared = math.prod(
        max(min(one[axis] + one[axis + 2], other[axis] + other[axis + 2]) - max(one[axis], other[axis]), 0)
        for axis in (0, 1)
    )
    return shared / max(one[2] * one[3] + other[2] * other[3] - shared, 1)
