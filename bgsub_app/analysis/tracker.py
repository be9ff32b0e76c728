"""Regions followed from frame to frame, and the test that tells an object from a flicker."""

import math
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from bgsub_app.analysis.regions import Point, Region, enclosing, union
from bgsub_app.analysis.tracks import Track, TrackedObject, TrackHistory
from bgsub_app.images import Array

_PROBATION = (
    2.0  # seconds that a certain region must last if it goes nowhere; a doubtful one, up to 5 times that
)
_TRAVEL_SIGHTINGS = 6  # specks line up by chance over three frames, hardly ever over six
_PRESENCE = 0.005  # share of the frame times seconds: a hundredth of it for half a second
_LARGE = 0.025  # more of the frame is no better evidence, or a flash would count
_TOP_SPEED = 1.5  # frame diagonals a second
_PIECE_GAP = 0.3  # of an object's length
_LOOK_AHEAD = 0.5  # seconds
_FADED_AREA, _FADED_PROBABILITY = 0.25, 0.7  # the area is a share of the object's largest


class _Track:
    """A candidate until it has a number."""

    def __init__(self, region: Region, frame: int, time: float) -> None:
        self.number: int | None = None
        self.region, self.time, self.since = region, time, time
        self.velocity = (0.0, 0.0)
        self.misses = 0
        self.persistence = self.presence = self.largest = 0.0
        self.unreported = [(region, frame, time)]
        self.history: TrackHistory | None = None

    @property
    def is_new(self) -> bool:
        return self.number is None and len(self.unreported) == 1

    def see(self, region: Region, frame: int, time: float) -> None:
        if time > self.time:
            (x, y), (old_x, old_y), (u, v) = region.centroid, self.region.centroid, self.velocity
            # A sudden change of size moves the centroid though the object has not moved.
            alike = min(region.area, self.region.area) / max(region.area, self.region.area)
            trust = 1.0 if self.is_new else 0.5 * alike**2
            elapsed = time - self.time
            self.velocity = u + trust * ((x - old_x) / elapsed - u), v + trust * ((y - old_y) / elapsed - v)
        if self.number is not None:
            self.misses = 0
        self.region, self.time = region, time
        self.unreported.append((region, frame, time))

    def shift(self, time: float) -> Point:
        return self.velocity[0] * (time - self.time), self.velocity[1] * (time - self.time)

    def weigh(self, frame_area: int, interval: float) -> bool:
        """Add the latest sighting to a candidate's evidence, and tell whether that is enough.

        Leaves flicker on the spot and specks come and go. An object lasts, is large or travels.
        """
        self.persistence += max(2 * self.region.probability - 1, 0.2) * interval
        self.presence += min(self.region.area / frame_area, _LARGE) * interval
        lasts = len(self.unreported) >= 3 and self.persistence >= _PROBATION
        return lasts or self.presence >= _PRESENCE or self._has_travelled()

    def _has_travelled(self) -> bool:
        """By more than its length, and in both halves of its life: one jump may be a mix-up of two things."""
        if len(self.unreported) < _TRAVEL_SIGHTINGS:
            return False
        first, middle, last = (self.unreported[place][0] for place in (0, len(self.unreported) // 2, -1))
        length = max(math.hypot(*region.box[2:]) for region in (first, middle, last))
        a, b, c = first.centroid, middle.centroid, last.centroid
        return min(math.dist(a, c), 3 * math.dist(a, b), 3 * math.dist(b, c)) >= 1.5 * length

    def is_lost(self, time: float, gap: float) -> bool:
        if self.number is None:
            return 3 * self.misses > len(self.unreported)
        return self.misses > 0 and time - self.time > gap

    def report(self, number: int) -> list[TrackedObject]:
        self.number = number
        self.history = self.history or TrackHistory(number)
        self.largest = max(self.largest, self.region.area)
        faded = self.region.area < _FADED_AREA * self.largest and self.region.probability < _FADED_PROBABILITY
        objects = []
        for region, frame, time in self.unreported:
            self.history.add(region, time)
            objects.append(
                TrackedObject(
                    **vars(region),
                    track=number,
                    frame=frame,
                    time=time,
                    since=self.since,
                    trail=tuple(self.history.trail),
                    moving=not faded,
                )
            )
        self.unreported.clear()
        return objects


class Tracker:
    """Gives each object a number that it keeps through rests and short gaps."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._tracks: list[_Track] = []
        self._numbers = count(1)
        self._time = math.inf
        self.ended: list[Track] = []

    def flush(self) -> list[Track]:
        ended = [track.history.record() for track in self._tracks if track.history]
        self._tracks, self._time = [], math.inf
        return ended

    def offer_crops(self, image: Array, time: float) -> None:
        for track in self._tracks:
            if track.history and track.time == time:
                track.history.offer_crop(track.region, time, image)

    @property
    def undecided_since(self) -> float:
        """No sighting earlier than this time will be reported any more."""
        return min((track.since for track in self._tracks if track.number is None), default=math.inf)

    def update(self, regions: list[Region], frame: int, time: float, gap: float) -> list[TrackedObject]:
        """The objects in this frame, with the earlier sightings of any that has only now proved to be one."""
        self.ended = [t.history.record() for t in self._tracks if t.history and t.is_lost(time, gap)]
        self._tracks = [track for track in self._tracks if not track.is_lost(time, gap)]
        parts, newcomers = self._assign(regions, time)
        for track in self._tracks:
            if found := parts.get(track):
                track.see(union(found), frame, time)
            else:
                track.misses += 1
        born = [_Track(region, frame, time) for region in newcomers]
        self._tracks += born

        objects = []
        interval, self._time = max(time - self._time, 0), time
        for track in (*parts, *born):
            if track.number or track.weigh(math.prod(self.size), interval):
                objects += track.report(track.number or next(self._numbers))
        return objects

    def _assign(self, regions: list[Region], time: float) -> tuple[dict[_Track, list[Region]], list[Region]]:
        """Each track's regions, and the regions that belong to none."""
        if not (regions and self._tracks):
            return {}, regions
        affinity = self._affinity(regions, time)
        pairs = zip(*linear_sum_assignment(affinity, maximize=True), strict=True)
        owners = {column: self._tracks[row] for row, column in pairs if affinity[row, column] > 0}
        parts = {track: [regions[column]] for column, track in owners.items()}
        objects = [track for track in parts if track.number]
        newcomers: list[Region] = []
        for region in (region for column, region in enumerate(regions) if column not in owners):
            wholes = [track for track in objects if self._is_piece(region, parts[track][0], track, time)]
            (parts[wholes[0]] if wholes else newcomers).append(region)
        return parts, newcomers

    def _is_piece(self, region: Region, body: Region, track: _Track, time: float) -> bool:
        """Whether a new region is near an object's body, and where the object was expected.

        One just ahead is its front, coming out from behind a post, unless it is entering the frame.
        """
        both = enclosing([region.box, body.box])
        if max(both[side] - region.box[side] - body.box[side] for side in (2, 3)) > _PIECE_GAP * max(
            body.box[2:]
        ):
            return False
        left, top, width, height = region.box
        is_entering = min(left, top, self.size[0] - left - width, self.size[1] - top - height) <= 0
        (x, y), (left, top, width, height) = region.centroid, track.region.box
        shifts = track.shift(time), track.shift(time if is_entering else time + _LOOK_AHEAD)
        (least_x, most_x), (least_y, most_y) = map(sorted, zip(*shifts, strict=True))
        return least_x <= x - left < most_x + width and least_y <= y - top < most_y + height

    def _affinity(self, regions: list[Region], time: float) -> Array:
        """Tracks x regions: 1 for the expected size in the expected place, 0 for out of reach."""
        diagonal = math.hypot(*self.size)
        x, y, radius, area = np.array([_measures(region) for region in regions]).T
        known = np.array([(*_measures(track.region), *track.shift(time)) for track in self._tracks])
        old_x, old_y, old_radius, old_area, dx, dy = known.T[..., None]
        states = np.array([(time - track.time, track.is_new, bool(track.number)) for track in self._tracks])
        elapsed, is_new, is_object = states.T[..., None]
        alike = np.minimum(area, old_area) / np.maximum(area, old_area)
        # A track seen once may have gone anywhere, an object may have stopped, a candidate may only swerve.
        anywhere = np.minimum(_TOP_SPEED * elapsed, 0.25) * diagonal
        leeway = np.where(is_new, anywhere, np.hypot(dx, dy) * np.where(is_object, 1, 0.3))
        reach = radius + old_radius + leeway * alike
        distance = np.hypot(x - old_x - dx, y - old_y - dy)
        affinity: Array = np.maximum(1 - distance / reach, 0) * np.sqrt(alike) * (1 + is_object) / 2
        return affinity


def _measures(region: Region) -> tuple[float, float, float, float]:
    return *region.centroid, math.hypot(*region.box[2:]) / 2, region.area
