"""Signs in a track's rows that its measures may be wrong."""

from dataclasses import dataclass, replace

import numpy as np

from bgsub_app.images import Array

JUMP_LENGTHS = 2.0  # between two sightings: more than a flawed mask moves a centre
JUMP_SPEED = 10.0  # lengths a second, so that a walk between two pictures of a time-lapse is no jump
JUMP_RATIO = 5.0  # times the track's median speed around it, which tells a jump from a quick passage
JUMP_REACH = 5  # sightings on each side that give that speed
LEAST_FRAMES = 5  # in which an object must be seen while it crosses the view


@dataclass(frozen=True)
class Flaws:
    """`longest_guess` and `latest_guess` are the start and the end of stretches in which it was unseen.

    `quick_seconds` is the time for which it moved too far from frame to frame to be followed surely.
    """

    longest_guess: tuple[float, float] = (0.0, 0.0)
    latest_guess: tuple[float, float] = (0.0, 0.0)
    jumps: int = 0
    first_jump: float | None = None
    quick_seconds: float = 0.0

    def with_guess(self, start: float, end: float) -> "Flaws":
        """A stretch may go on from the piece of the path before."""
        latest = (self.latest_guess[0] if start == self.latest_guess[1] else start), end
        longest = max(self.longest_guess, latest, key=lambda span: span[1] - span[0])
        return replace(self, longest_guess=longest, latest_guess=latest)

    def with_sightings(self, times: Array, points: Array, lengths: Array, usual: float, view: int) -> "Flaws":
        """`usual` is the interval between frames, and `view` the frame's longer side."""
        steps, intervals = np.abs(np.diff(points)), np.diff(times)
        speeds, lengths = steps / intervals, np.maximum(lengths[1:], lengths[:-1])
        jumps = [
            float(times[at + 1])
            for at in np.flatnonzero((steps > JUMP_LENGTHS * lengths) & (speeds > JUMP_SPEED * lengths))
            if speeds[at] > JUMP_RATIO * np.median(speeds[max(at - JUMP_REACH, 0) : at + JUMP_REACH + 1])
        ]
        is_quick = speeds * usual > np.minimum(lengths, view / LEAST_FRAMES)
        return replace(
            self,
            jumps=self.jumps + len(jumps),
            first_jump=self.first_jump or next(iter(jumps), None),
            quick_seconds=self.quick_seconds + float(intervals[is_quick].sum()),
        )
