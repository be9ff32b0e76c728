"""From frames to masks, objects and events: the one path that the window, `run` and `batch` share."""

import math
from collections.abc import Iterable
from typing import Self

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.dismissals import DismissalLog, Dismissed
from bgsub_app.analysis.events import Event, EventFinder
from bgsub_app.analysis.regions import Region, find_regions
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.images import Array
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.settings import Settings, Zone
from bgsub_app.sources import Frame, Source
from bgsub_app.zones import zone_mask

WARM_START_SAMPLES = 25


__all__ = ["Pipeline", "Step", "warm_start"]


class Pipeline:
    """The caller owns the loop: `process` each frame in turn, then `finish`."""

    def __init__(
        self,
        settings: Settings | None = None,
        subtractor: Subtractor | None = None,
        *,
        analysers: Iterable[Analyser] = (),
    ) -> None:
        self.analysers = list(analysers)
        self._log = DismissalLog()
        self.subtractor = subtractor or Subtractor(settings)
        if settings and settings != self.settings:
            self.settings = settings
        self._zones_key: tuple[tuple[Zone, ...], tuple[int, ...]] | None = None
        self._zones: dict[str, Array] = {}
        self._events = EventFinder()
        self._tracker = Tracker((0, 0))
        self._time = -math.inf

    @property
    def settings(self) -> Settings:
        """A change acts on the next frame."""
        return self.subtractor.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.subtractor.settings = settings

    def process(self, frame: Frame) -> Step:
        """Time that runs backwards, as after a seek, ends all tracks and the present event."""
        settings, result = self.settings, self.subtractor.apply(frame.image)
        before = Records()
        if self._time > -math.inf and (self._tracker.size != result.size or frame.time < self._time):
            before = self.flush()
        events, self._tracker.size = before.events, result.size
        interval, self._time = frame.time - self._time if self._time > -math.inf else 0, frame.time
        sightings = self._tracker.update(self._regions(result), frame.index, frame.time, settings.track_gap)
        self._tracker.offer_crops(frame.image, frame.time)
        undecided = self._tracker.undecided_since
        if ended := self._events.update(sightings, frame.image, frame.time, undecided, settings):
            events.append(ended)
        objects = [seen for seen in sightings if seen.frame == frame.index]
        step = Step(
            settings=settings,
            interval=interval,
            tracks=before.tracks + self._tracker.ended,
            frame=frame,
            result=result,
            objects=objects,
            sightings=sightings,
            activity=sum(seen.area for seen in objects) / math.prod(result.size),
            events=events,
            ongoing=self._events.ongoing,
            settled=min(frame.time, undecided, self._events.undecided_since),
        )
        for analyser in self.analysers:
            analyser.update(step)
        return step

    def finish(self) -> list[Event]:
        """End all tracks, and return the event that was still going on, if any. The model is kept."""
        return self.flush().events

    def flush(self) -> Records:
        """End all tracks and the present event, and return them. The model is kept."""
        ended, self._time = self._events.finish(), -math.inf
        records = Records(events=[ended] if ended else [], tracks=self._tracker.flush())
        for analyser in self.analysers:
            analyser.finish(records)
        return records

    def dismissed(self) -> Dismissed:
        """What has been set aside so far, and why."""
        return self._log.summary((), self._events.count)

    def close(self) -> None:
        """End the model's threads."""
        self.subtractor.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _regions(self, result: Result) -> list[Region]:
        mask = result.working_mask
        if not mask.any():  # as in most frames, which then need no probabilities
            return []
        zones = self._zone_maps(mask.shape)
        return find_regions(mask, result.working_posterior, result.size, self.settings.min_area, zones)

    def _zone_maps(self, shape: tuple[int, ...]) -> dict[str, Array]:
        zones = self.settings.zones
        if self._zones_key != (zones, shape):
            self._zones_key = zones, shape
            self._zones = {zone.name: zone_mask(zone, shape) for zone in zones if zone.kind != "ignore"}
        return self._zones


def warm_start(subtractor: Subtractor, source: Source, start: float = 0.0, end: float | None = None) -> None:
    """Learn the empty scene from a span of a recording, and wind back to `start`. Does nothing if live."""
    if not source.live:
        subtractor.warm_start(source.sample(WARM_START_SAMPLES, start, end))
        source.seek_time(start)
