"""A track cut into tracklets wherever it may have passed to another object."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bgsub_app.images import Array
from bgsub_app.tracking.follower import Row
from bgsub_app.tracking.records import MOST_TRACKLETS, End, Tracklet

LEAST_FRAMES, LEAST_SECONDS = 3, 0.15  # of clear view, which tell a course and colours
COURSE_SECONDS = 0.7  # over which the velocity at a tracklet's head is taken, at most: about a stride


def end_of(row: Row) -> End:
    return End(
        row.frame, row.time, row.x, row.y, row.left, row.top, row.width, row.height, row.area, row.u, row.v
    )


@dataclass(slots=True)
class _View:
    """Successive rows with a clear view. `course` is the one up to which the first velocity is measured."""

    head: Row
    tail: Row
    course: Row
    frames: int = 0
    log_area: float = 0.0
    log_length: float = 0.0
    corners: list[float] = field(default_factory=lambda: [math.inf, math.inf, 0, 0])
    colors: Array | None = None

    def add(self, row: Row) -> None:
        head, corners = self.head, self.corners
        if self.course is self.tail:
            is_near = (row.x - head.x) ** 2 + (
                row.y - head.y
            ) ** 2 < head.area and row.time - head.time < COURSE_SECONDS
            self.course = row if is_near or self.frames < 2 else self.course
        self.tail, self.frames = row, self.frames + 1
        self.log_area, self.log_length = (
            self.log_area + math.log(row.area),
            self.log_length + math.log(row.length),
        )
        if not (corners[0] <= row.x <= corners[2] and corners[1] <= row.y <= corners[3]):
            corners[:] = (
                min(corners[0], row.x),
                min(corners[1], row.y),
                max(corners[2], row.x),
                max(corners[3], row.y),
            )


class TrackletLog:
    """Each long enough clear view begins a tracklet, which reaches to the least clear moments around it.

    Attributes:
        met: For each tracklet, by its index, the tracks that it overlapped after its tail.
    """

    def __init__(self, first: Row, parent: Row | None) -> None:
        self.met: dict[int, set[int]] = {}
        self._parent = (parent.serial, end_of(parent)) if parent else None
        self._closed: list[Tracklet] = []
        self._first = self._last = first
        self._view: _View | None = None  # that of the present tracklet
        self._next: _View | None = None  # one that is going on, and may be too short
        self._frames, self._score = 0, 0.0
        self._dimmest: tuple[float, Row, Row, int, float] | None = (
            None  # since the tail, with the sums until then
        )
        self._least_own, self._absorber = 1.0, 0

    def add(self, row: Row, colors: Callable[[], Array]) -> None:
        """Take the next row, seen or not. `colors` gives those of its latest clear view."""
        if not row.clear or row.is_over:
            if self._view and self._next is self._view:
                self._view.colors = colors()
            self._next, self._absorber = None, row.absorber
            self._least_own = min(self._least_own, row.own or 1)
        if not row.is_seen:
            return
        if not (self._view and self._next is self._view) and self._frames:
            shown = row.own * row.area * (row.frame == self._last.frame + 1)
            if not self._dimmest or (shown < self._dimmest[0] and not self._next):
                self._dimmest = shown, self._last, row, self._frames, self._score
        self._last, self._frames, self._score = row, self._frames + 1, self._score + row.score
        if row.clear:
            view = self._next = self._next or _View(row, row, row)
            view.add(row)
            if (
                view is not self._view
                and view.frames >= LEAST_FRAMES
                and row.time - view.head.time >= LEAST_SECONDS
            ):
                self._begin(view)

    def meet(self, tracks: set[int]) -> None:
        self.met.setdefault(len(self._closed), set()).update(tracks)

    def tracklets(self, colors: Array) -> list[Tracklet]:
        """All so far, without their track's number. `colors` are as for `add`."""
        return [*self._closed, self._tracklet(self._last, self._frames, self._score, colors, self._absorber)]

    def _begin(self, view: _View) -> None:
        if (
            self._view
            and self._view.colors is not None
            and self._dimmest
            and len(self._closed) < MOST_TRACKLETS
        ):
            _, last, first, frames, score = self._dimmest
            self._closed.append(self._tracklet(last, frames, score, self._view.colors))
            self._first, self._frames, self._score = first, self._frames - frames, self._score - score
        self._view, self._dimmest, self._least_own = view, None, 1.0

    def _tracklet(self, last: Row, frames: int, score: float, colors: Array, absorber: int = 0) -> Tracklet:
        if not (view := self._view):
            view = _View(self._first, self._first, self._first)
            view.add(self._first)
            view.add(last)
        head, course, (left, top, right, bottom) = view.head, view.course, map(round, view.corners)
        seconds, colors = course.time - head.time or math.inf, colors if view.colors is None else view.colors
        return Tracklet(
            track=0,
            first=end_of(self._first),
            head=end_of(head)._replace(u=(course.x - head.x) / seconds, v=(course.y - head.y) / seconds),
            tail=end_of(view.tail),
            last=end_of(last),
            frames=frames,
            clear_frames=view.frames if self._view else 0,
            score=score / frames,
            area=math.exp(view.log_area / view.frames),
            length=math.exp(view.log_length / view.frames),
            colors=np.sqrt(colors * (255**2 / (colors.sum() + 1e-6))).round().astype(np.uint8).tobytes(),
            extent=(left, top, right - left, bottom - top),
            agility=view.tail.agility,
            least_own=self._least_own,
            is_followed=bool(self._closed),
            serial=last.serial,
            absorber=absorber,
            parent=None if self._closed else self._parent,
            arena=last.arena,
        )
