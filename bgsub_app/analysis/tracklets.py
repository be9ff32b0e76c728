"""A track cut into tracklets wherever it may have passed to another object."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from bgsub_app.analysis import links
from bgsub_app.analysis.appearance import histograms, no_colors, signature
from bgsub_app.analysis.identity import Cause, Doubt, End, Observation, Tracklet
from bgsub_app.analysis.regions import Point, enclosing
from bgsub_app.images import Array

if TYPE_CHECKING:
    from bgsub_app.analysis.tracks import TrackedObject

LEAST_SECONDS = 0.4  # of clear view, which tell a course and colours
COURSE_SECONDS = 1.0  # over which the velocity at a tracklet's head is taken: a stride or two
LEAST_FRAMES = 3  # the same at a low frame rate
EMERGING = 0.7  # ratio of areas: what grows more in its first second was still coming into view
LONG_GAP = 0.5  # seconds unseen, after which an identity is in doubt
MOST = 10_000  # tracklets and doubts of one track, which bounds the memory of one that lasts for days


@dataclass(slots=True)
class _Stretch:
    """Successive frames with a clear view. `before` is the track's last observation ahead of them."""

    before: "TrackedObject | None"
    first: "TrackedObject"
    last: "TrackedObject"
    frames: int = 0
    velocity: Point = (0.0, 0.0)
    area: float = 0.0
    counts: Array = field(default_factory=no_colors)
    head: End | None = None

    def end(self, seen: "TrackedObject") -> End:
        return End(seen.observation, self.velocity, self.area)


@dataclass(slots=True)
class TrackletLog:
    """Each long enough stretch of clear view begins a tracklet, which goes on until the next one."""

    sibling: Observation | None = None
    doubts: deque[Doubt] = field(default_factory=lambda: deque(maxlen=MOST))
    _closed: list[Tracklet] = field(default_factory=list)
    _first: "TrackedObject | None" = None
    _last: "TrackedObject | None" = None
    _core: _Stretch | None = None
    _stretch: _Stretch | None = None
    _rivals: dict[int, Array] = field(default_factory=dict)
    _longest_gap: float = 0.0
    _least_depth: float = math.inf
    _turn: "tuple[TrackedObject, TrackedObject] | None" = None  # around its furthest reach out of the frame
    _coincided: bool = False
    _velocity: Point = (0.0, 0.0)
    _largest: float = 0.0
    _counts: Array = field(default_factory=no_colors)

    def add(self, seen: "TrackedObject", is_clear: bool, depth: float, velocity: Point, area: float) -> None:
        """Take the next observation, with its `Region.depth`, and the object's velocity and usual area."""
        before, self._last, self._first = self._last, seen, self._first or seen
        if depth < self._least_depth and before:
            self._least_depth, self._turn = depth, (before, seen)
        if not self._core:
            self._velocity, self._largest = velocity, max(self._largest, area)
        if depth < math.inf or not is_clear:
            self._stretch = None
            return
        stretch = self._stretch = self._stretch or _Stretch(before, seen, seen)
        stretch.last, stretch.velocity, stretch.area = seen, velocity, area
        stretch.frames += 1
        if seen.area * EMERGING > stretch.first.area and seen.time - stretch.first.time <= COURSE_SECONDS:
            stretch.first, stretch.frames = seen, 1
        seconds = seen.time - stretch.first.time
        if (
            stretch.frames >= LEAST_FRAMES
            and seconds >= LEAST_SECONDS
            and (seconds <= COURSE_SECONDS or not stretch.head)
        ):
            (x, y), (first_x, first_y), is_new = seen.centroid, stretch.first.centroid, not stretch.head
            course = (x - first_x) / seconds, (y - first_y) / seconds
            stretch.head = End(stretch.first.observation, course, area)
            if is_new:
                self._begin(stretch)

    def add_colors(self, counts: Array) -> None:
        """Take the colours of the latest observation."""
        if self._stretch:
            self._stretch.counts += counts
        if not (self._core and self._stretch):  # a stand-in, for a tracklet whose clear view brought none
            self._counts += counts

    def miss(self, seconds: float) -> None:
        """The object has been unseen for so long."""
        self._stretch, self._longest_gap = None, max(self._longest_gap, seconds)

    def meet(self, track: int, counts: Array, coincides: bool) -> None:
        """It overlaps another object, which has these colours, or even `coincides` with it."""
        self._coincided |= coincides
        if track not in self._rivals:
            self._rivals[track] = signature(counts)

    def tracklets(self) -> tuple[Tracklet, ...]:
        return (*self._closed, self._tracklet(self._last)) if self._last else ()

    def _begin(self, stretch: _Stretch) -> None:
        if self._core and stretch.before:
            if self._rivals or self._longest_gap >= LONG_GAP:
                self.doubts.append(self._doubt(self._core, stretch))
            if len(self._closed) < MOST:
                last, first = self._turn or (stretch.before, stretch.first)
                self._closed.append(self._tracklet(last))
                self._first = first
            else:
                stretch.head = self._core.head
        self._core, self._rivals, self._longest_gap, self._coincided = stretch, {}, 0.0, False
        self._least_depth, self._turn = math.inf, None

    def _doubt(self, before: _Stretch, after: _Stretch) -> Doubt:
        own, now = (signature(self._colors(each)) for each in (before, after))
        rivals = [links.color_odds(rival @ now) for rival in self._rivals.values()]
        odds = links.FOLLOWED * (not self._coincided) + links.color_odds(own @ now) - max(rivals, default=0.0)
        tracks, box = (
            tuple(sorted([after.first.track, *self._rivals])),
            enclosing([before.last.box, after.first.box]),
        )
        cause: Cause = "meeting" if rivals else "gap"
        return Doubt(
            before.last.time,
            after.first.time,
            tracks,
            box,
            cause,
            1 / (1 + math.exp(-odds / links.TEMPERATURE)),
        )

    def _colors(self, stretch: _Stretch) -> Array:
        return stretch.counts if stretch.counts.any() else self._counts

    def _tracklet(self, last: "TrackedObject") -> Tracklet:
        first = self._first or last
        core = self._core or _Stretch(None, first, last, velocity=self._velocity, area=self._largest)
        colors = (255 * np.sqrt(histograms(self._colors(core)))).round().astype(np.uint8).tobytes()
        ends = first.observation, last.observation, core.head or core.end(first), core.end(core.last)
        return Tracklet(
            *ends,
            colors,
            last.moved is not None,
            self._turn is not None,
            self._coincided,
            None if self._closed else self.sibling,
        )
