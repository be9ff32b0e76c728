"""Objects that make no event because of their label, but may yet be recognised as one to keep."""

import math
from collections import deque
from dataclasses import replace

from bgsub_app.analysis.analyser import Step
from bgsub_app.analysis.dismissals import PICTURE_GAIN, Glimpse
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.tracks import TrackedObject

LOOK_BACK = 5.0  # seconds before its recognition from which an object counts; tables and clips wait as long


class Waiting:
    """The latest motion of one such object.

    Attributes:
        sightings: Those of the last LOOK_BACK seconds in which it moved.
        since: From when they count.
        glimpse: Its best view in about that time.
    """

    def __init__(self, since: float) -> None:
        self.sightings: deque[TrackedObject] = deque()
        self.since = since
        self.glimpse: Glimpse | None = None

    def add(self, seen: TrackedObject, step: Step) -> None:
        self.sightings.append(seen)
        self.since = min(self.since, seen.time)
        share, best = seen.area / math.prod(step.result.size), self.glimpse
        is_better = not best or share > PICTURE_GAIN * best.share or best.time < self.since
        if is_better and seen.time == step.frame.time:
            picture = thumbnail(step.frame.picture)
            self.glimpse = Glimpse(
                seen.time, seen.box, share, picture, picture.shape[1] / step.result.size[0]
            )

    def forget_before(self, time: float) -> None:
        while self.sightings and self.sightings[0].time < time:
            self.sightings.popleft()
            self.since = self.sightings[0].time if self.sightings else math.inf

    def released(self, seen: TrackedObject) -> TrackedObject:
        """A sighting as it counts for an event."""
        return replace(seen, since=min(self.since, seen.time))
