"""What is recorded about who is where: plain values, which can be stored and sent between processes."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from bgsub_app.geometry import Box, Point, enclosing

MOST_TRACKLETS = 10_000  # of one track, which bounds the memory of one that lasts for days

Cause = Literal["meeting", "gap"]
"""Objects shared a region, or one was unseen for a while."""


class Observation(NamedTuple):
    """One object in one frame, in the input's pixels. If `guessed`, it was not seen there."""

    frame: int
    time: float
    track: int
    centroid: Point
    box: Box
    area: float
    probability: float
    zones: tuple[str, ...]
    guessed: bool = False


@dataclass(frozen=True)
class Doubt:
    """A stretch of time, in seconds, after which a track may follow another object than before.

    Attributes:
        tracks: The tracks that may have been mixed up; one, if it may have passed to a newcomer.
        box: Where it happened.
        probability: That the identities are right, as far as motion and appearance tell.
    """

    start: float
    end: float
    tracks: tuple[int, ...]
    box: Box
    cause: Cause
    probability: float


class End(NamedTuple):
    """An object at one moment of a tracklet, with its velocity in pixels a second."""

    frame: int
    time: float
    x: float
    y: float
    left: int
    top: int
    width: int
    height: int
    area: float
    u: float = 0.0
    v: float = 0.0

    @property
    def box(self) -> Box:
        return self.left, self.top, self.width, self.height


@dataclass(frozen=True)
class Tracklet:
    """A part of a track that surely follows one object from `head` to `tail`, where the view is clear.

    It lasts from `first` to `last`, the least clear moments between it and its neighbours.

    Attributes:
        frames: In how many the object was seen, and `clear_frames` in how many clearly.
        score: The mean log-odds that it is an object.
        area, length: Its geometric means in the clear frames.
        colors: The roots of its colour histograms, from 0 to 255.
        extent: The box around its clear centroids.
        agility: Its motion model's at the tail.
        least_own: The least share of it that no other object covered, after its tail.
        is_followed: The tracker came to it from the tracklet before, without changing its mind.
        serial: What the tracker called the thing, which need not be unique beyond its time.
        absorber: The serial of the track that the tracker joined it to at its end, or 0.
        parent: The serial of the track that it parted from at its start, and what was left of that track.
        arena: One more than the index of its arena, or 0.
    """

    track: int
    first: End
    head: End
    tail: End
    last: End
    frames: int
    clear_frames: int
    score: float
    area: float
    length: float
    colors: bytes = field(repr=False)
    extent: Box
    agility: float
    least_own: float
    is_followed: bool
    serial: int
    absorber: int = 0
    parent: tuple[int, End] | None = None
    arena: int = 0

    def then(self, later: Self) -> Self:
        """Both as one, with the track of the later."""
        frames, clear_frames = self.frames + later.frames, self.clear_frames + later.clear_frames
        share = (later.clear_frames + 0.5) / (clear_frames + 1)
        own, theirs = (np.frombuffer(each.colors, np.uint8) ** np.float32(2) for each in (self, later))
        return replace(
            later,
            first=self.first,
            head=self.head,
            frames=frames,
            clear_frames=clear_frames,
            score=(self.frames * self.score + later.frames * later.score) / frames,
            area=self.area * (later.area / self.area) ** share,
            length=self.length * (later.length / self.length) ** share,
            colors=np.sqrt(own + share * (theirs - own)).round().astype(np.uint8).tobytes(),
            extent=enclosing([self.extent, later.extent]),
            is_followed=self.is_followed,
            parent=self.parent,
        )
