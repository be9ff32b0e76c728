"""What is recorded about who is who: plain values, which can be stored and sent between processes."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Tracklet:
    """A part of a track, from its `first` observation to its `last`, that is surely of one object."""

    first: Observation
    last: Observation
