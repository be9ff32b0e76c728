"""From a worker's steps, which begin before its span and end after it, to what belongs to the span."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.tracks import Track, TrackedObject
from bgsub_app.pipeline import Pipeline
from bgsub_app.results.exports.snapshots import Snapshot, SnapshotTaker
from bgsub_app.sources import Source
from bgsub_app.spans.chunks import Boxes, Chunk, PackedStep
from bgsub_app.spans.planning import MARGIN, Span, overlap_seconds
from bgsub_app.spans.splicing import part
from bgsub_app.tracking.records import Observation


@dataclass
class _Extent:
    """A track's observations within the span."""

    first: TrackedObject
    last: TrackedObject
    frames: int = 0

    @property
    def ends(self) -> tuple[Observation, Observation]:
        return self.first.observation, self.last.observation


class Cutter:
    """Takes all of a pipeline's steps, and gives chunks.

    Attributes
    ----------
    is_done
        Whether later frames can add nothing to the span.
    """

    def __init__(self, span: Span, pipeline: Pipeline, source: Source) -> None:
        self._span, self._pipeline, self._margin = span, pipeline, MARGIN * source.fps
        self._taker = SnapshotTaker(pipeline.settings, source.size)
        self.chunk, self.is_done = Chunk(), False
        self._start = self._end = math.inf  # the times of the span's first step, and of the first after it
        self._extents: dict[int, _Extent] = {}  # of the tracks that have not ended
        self._entering: Boxes = {}
        self._leaving: Boxes = {}
        self._ongoing: Event | None = None
        self._before, self._within = Dismissed(), Dismissed()

    def add(self, step: Step) -> None:
        now, sightings = step.frame.time, self._own(step.sightings)
        snapshots = self._taker.update(step) + self._taker.end(step)
        if step.frame.index < self._span.first:
            return
        if self._start == math.inf:
            self._start = now
            self._before = self._before if self._span.lead_in is None else self._pipeline.dismissed()
        records = self._cut(step)
        if step.frame.index < self._span.stop:
            self.chunk.add(PackedStep.of(step, sightings, records, self._own_snapshots(snapshots)))
            self._ongoing = step.ongoing
            return
        if self._end == math.inf:
            self._end, self._within = now, self._pipeline.dismissed()
        self._add_late(sightings, snapshots)
        self._leave_unfinished(records)
        # An event's end is put back to its last motion, once that is long enough ago.
        past, settings = now - self._end, step.settings
        is_open = step.ongoing and past <= settings.still_seconds + settings.event_gap + MARGIN
        self.is_done = (step.settled >= self._end and not is_open) or past > overlap_seconds(settings)

    def take(self) -> Chunk:
        """The steps since the last chunk, with more of the span to come."""
        so_far = filter(None, map(self._pipeline.tracker.so_far, self._extents))
        self.chunk.unfinished = Records(
            events=self._own_events(filter(None, [self._ongoing])),
            tracks=[self._part(track, self._extents[track.number]) for track in so_far],
        )
        return self._completed(self._pipeline.dismissed())

    def finish(self) -> Chunk:
        """The last chunk."""
        records = self._pipeline.flush()
        self._add_late([], self._taker.end(records))
        self._leave_unfinished(self._cut(records))
        self.chunk.leaving, self.chunk.is_last = self._leaving, True
        return self._completed(self._within if self._end < math.inf else self._pipeline.dismissed())

    def _completed(self, dismissed: Dismissed) -> Chunk:
        chunk, self.chunk = self.chunk, Chunk()
        chunk.entering, chunk.dismissed = self._entering, _since(self._before, dismissed)
        return chunk

    def _own(self, sightings: list[TrackedObject]) -> list[TrackedObject]:
        span = self._span
        for seen in sightings:
            for boxes, seam in (self._entering, span.first), (self._leaving, span.stop):
                if seam - self._margin <= seen.frame < seam:
                    boxes.setdefault(seen.track, {})[seen.frame] = seen.box
        own = [seen for seen in sightings if span.owns(seen.frame)]
        for seen in own:
            extent = self._extents.setdefault(seen.track, _Extent(seen, seen))
            extent.last, extent.frames = seen, extent.frames + 1
        return own

    def _cut(self, records: Records) -> Records:
        tracks = [track for track in records.tracks if track.number in self._extents]
        parts = [self._part(track, self._extents.pop(track.number)) for track in tracks]
        return Records(events=self._own_events(records.events), tracks=parts)

    def _own_events(self, events: Iterable[Event]) -> list[Event]:
        start = -math.inf if self._span.lead_in is None else self._start
        return [event for event in events if event.end >= start and event.start < self._end]

    def _own_snapshots(self, snapshots: list[Snapshot]) -> list[Snapshot]:
        return [each for each in snapshots if self._start <= each.crossing.time < self._end]

    def _add_late(self, sightings: list[TrackedObject], snapshots: list[Snapshot]) -> None:
        for last in self.chunk.steps[-1:]:
            last.sightings.extend(sightings)
            last.snapshots.extend(self._own_snapshots(snapshots))

    def _part(self, track: Track, extent: _Extent) -> Track:
        return track if track.frames == extent.frames else part(track, *extent.ends, extent.frames)

    def _leave_unfinished(self, records: Records) -> None:
        self.chunk.unfinished.events += self._own_events(records.events)
        self.chunk.unfinished.tracks += records.tracks


def _since(before: Dismissed, now: Dismissed) -> Dismissed:
    known = {(each.reason, each.start) for each in (*before.examples, *before.episodes)}
    return replace(
        now,
        counts={reason: count - before.counts[reason] for reason, count in now.counts.items()},
        examples=tuple(each for each in now.examples if (each.reason, each.start) not in known),
        episodes=tuple(each for each in now.episodes if (each.reason, each.start) not in known),
    )
