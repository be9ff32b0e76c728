"""What is recorded about who is who: plain values, which can be stored and sent between processes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bgsub_app.analysis.regions import Box, Point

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
    """An object at one end of a clear view, with its velocity in pixels a second and its usual area."""

    seen: Observation
    velocity: Point
    area: float


@dataclass(frozen=True)
class Tracklet:
    """A part of a track, from its `first` observation to its `last`.

    Attributes:
        head: From here to `tail` it was in clear view, and so is surely of one object.
        colors: The square roots of its colour histograms, from 0 to 255.
        has_moved: Whether its track had moved by its end.
        met_edge: Whether it touched the frame's edge after its tail, where another may have taken its place.
        coincided: Whether another object was then in the very same place.
        sibling: If it begins a track that parted from another, what was left of that one.
    """

    first: Observation
    last: Observation
    head: End
    tail: End
    colors: bytes = field(repr=False)
    has_moved: bool = True
    met_edge: bool = False
    coincided: bool = False
    sibling: Observation | None = None
