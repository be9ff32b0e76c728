"""Objects that make no event because of their label, but may yet be recognised as one to keep."""

import math
from collections import deque
from dataclasses import replace

from bgsub_app.analysis.analyser import Step
from bgsub_app.analysis.dismissals import PICTURE_GAIN, DismissalLog, Glimpse
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.tracks import TrackedObject

LOOK_BACK = 5.0  # seconds before its recognition from which an object counts; tables and clips wait as long


class LabelFilter:
    """Lets through the motion of objects that are kept, and holds back that of the others for a while."""

    def __init__(self, log: DismissalLog) -> None:
        self._log = log
        self._waiting: dict[int, _Waiting] = {}  # by track

    @property
    def is_holding(self) -> bool:
        return bool(self._waiting)

    @property
    def oldest(self) -> list[TrackedObject]:
        """Of each object, the first sighting that may yet be let through."""
        return [each.released(each.sightings[0]) for each in self._waiting.values() if each.sightings]

    def admit(self, step: Step, not_before: float) -> tuple[list[TrackedObject], list[Glimpse]]:
        """The moving sightings that count, with the earlier ones and best views of objects only now kept."""
        moving, glimpses = [seen for seen in step.sightings if seen.moving and seen.kept], []
        for seen in step.sightings:
            if seen.moving and not seen.kept:
                self._waiting.setdefault(seen.track, _Waiting(seen.since)).add(seen, step)
        kept = {seen.track for seen in step.sightings if seen.kept}
        kept |= {track.number for track in step.tracks if track.kept}
        for number in sorted(kept & self._waiting.keys()):
            waiting = self._waiting.pop(number)
            waiting.forget_before(not_before)
            moving = [*waiting.sightings, *moving]
            moving = [waiting.released(seen) if seen.track == number else seen for seen in moving]
            if waiting.glimpse and waiting.glimpse.time >= waiting.since:
                glimpses.append(waiting.glimpse)
        for track in step.tracks:
            if (filtered := self._waiting.pop(track.number, None)) and filtered.glimpse:
                self._log.add("filtered", track.start, track.end, filtered.glimpse)
        for waiting in self._waiting.values():
            waiting.forget_before(step.frame.time - LOOK_BACK)
        return moving, glimpses


class _Waiting:
    """The latest motion of an object that is not kept.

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
