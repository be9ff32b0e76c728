"""From frames to masks, objects and events: the one path that the window, `run` and `batch` share."""

import math
from dataclasses import dataclass
from typing import Self

from bgsub_app.analysis.events import Event, EventFinder
from bgsub_app.analysis.regions import Region, find_regions
from bgsub_app.analysis.tracks import TrackedObject, Tracker
from bgsub_app.images import Array
from bgsub_app.model.result import Result
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.settings import Settings, Zone
from bgsub_app.sources import Frame, Source
from bgsub_app.zones import zone_mask

WARM_START_SAMPLES = 25


@dataclass(frozen=True)
class Step:
    """All that is known after one frame. Positions are in the input's pixels."""

    frame: Frame
    result: Result
    objects: list[TrackedObject]
    """The objects in this frame."""
    sightings: list[TrackedObject]
    """The same, with the earlier frames of any that has only now proved to be an object."""
    activity: float
    """The share of the frame that the objects cover."""
    events: list[Event]
    """The events that have just ended."""
    ongoing: Event | None
    """The present event, as far as it has got."""
    settled: float
    """No later step brings a sighting, or a new event, from before this time."""


class Pipeline:
    """The caller owns the loop: `process` each frame in turn, then `finish`."""

    def __init__(self, settings: Settings | None = None, subtractor: Subtractor | None = None) -> None:
        self.subtractor = subtractor or Subtractor(settings)
        if settings and settings != self.settings:
            self.settings = settings
        self._zones_key: tuple[tuple[Zone, ...], tuple[int, ...]] | None = None
        self._zones: dict[str, Array] = {}
        self._events = EventFinder()
        self._tracker: Tracker | None = None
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
        events: list[Event] = []
        if self._tracker is None or self._tracker.size != result.size or frame.time < self._time:
            events, self._tracker = self.finish(), Tracker(result.size)
        self._time = frame.time
        sightings = self._tracker.update(self._regions(result), frame.index, frame.time, settings.track_gap)
        undecided = self._tracker.undecided_since
        if ended := self._events.update(sightings, frame.image, frame.time, undecided, settings):
            events.append(ended)
        objects = [seen for seen in sightings if seen.frame == frame.index]
        return Step(
            frame=frame,
            result=result,
            objects=objects,
            sightings=sightings,
            activity=sum(seen.area for seen in objects) / math.prod(result.size),
            events=events,
            ongoing=self._events.ongoing,
            settled=min(frame.time, undecided, self._events.undecided_since),
        )

    def finish(self) -> list[Event]:
        """End all tracks, and return the event that was still going on, if any. The model is kept."""
        ended = self._events.finish()
        self._tracker = None
        return [ended] if ended else []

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
