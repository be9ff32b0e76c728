"""Crossings of lines. An object that jitters on a line counts once, when it has got clear of it."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from bgsub_app.measures.bins import ROUNDING
from bgsub_app.measures.edges import anchor_in_box, completed
from bgsub_app.measures.geometry import Ground, in_pixels, position
from bgsub_app.measures.records import Crossing, Seen, heading_of
from bgsub_app.settings import Line, Settings

CLEARANCE = 0.25  # lengths of an object: more than a flawed mask moves its centre
SPEED_SECONDS = 0.5  # over which the speed at a line is taken, up to when the object is clear of the line


@dataclass(slots=True)
class _Passage:
    """One track at one line. Its `place` is seen from the line, which runs from 0 along the real axis."""

    time: float
    place: complex
    was_clear: bool = False
    balance: int = 0  # crossings in the first direction less those in the second, since it was last clear
    latest: dict[bool, Crossing] = field(default_factory=dict)  # by whether it was in the first direction

    def settle(self) -> list[Crossing]:
        balance, self.balance = self.balance, 0
        return [self.latest[balance > 0]] if balance else []


class LineCounter:
    """Counts at the lines of `settings`, in frames of `size`, which is (width, height).

    Attributes:
        touches: The steps over a line in the latest `add`. Each may later be returned as a crossing.
    """

    def __init__(self, settings: Settings, size: tuple[int, int]) -> None:
        self.touches: list[Crossing] = []
        self._anchor, self._size, self._ground = settings.anchor, size, Ground(settings.calibration, size)
        self._recent = defaultdict[int, deque[tuple[float, ...]]](deque)  # each track's time, point and box
        self._lines = [(line, in_pixels(line.points, size).tolist()) for line in settings.lines]
        self._passages: dict[str, dict[int, _Passage]] = {line.name: {} for line in settings.lines}

    def add(self, observations: Iterable[Seen]) -> list[Crossing]:
        """Take observations, each track's in order of time. Returns the crossings that they make sure."""
        self.touches, crossings = [], list[Crossing]()
        if not self._lines:
            return []
        for seen in observations:
            x, y = position(seen, self._anchor)
            (recent := self._recent[seen.track]).append((seen.time, x, y, *seen.box))
            while len(recent) > 2 and recent[1][0] <= seen.time - SPEED_SECONDS:
                recent.popleft()
            for line, (start, end) in self._lines:
                passages = self._passages[line.name]
                place = (complex(x, y) - start) / ((end - start) / abs(end - start))
                passage = passages.get(seen.track)
                if passage is None:
                    passage = passages[seen.track] = _Passage(seen.time, place)
                if (place.imag > 0) != (passage.place.imag > 0):
                    self._step_over(line, start, end, passage, seen, place)
                passage.time, passage.place = seen.time, place
                is_waiting = passage.balance or not passage.was_clear
                if is_waiting and abs(place.imag) > CLEARANCE * math.hypot(*seen.box[2:]):
                    passage.was_clear = True
                    crossings += map(self._with_speed, passage.settle())
        return crossings

    def end(self, track: int) -> list[Crossing]:
        """Forget a track. If it came up to a line and ended just beyond it, that is a crossing."""
        ended = [passages.pop(track) for passages in self._passages.values() if track in passages]
        crossings = [self._with_speed(each) for last in ended if last.was_clear for each in last.settle()]
        self._recent.pop(track, None)
        return crossings

    def _with_speed(self, crossing: Crossing) -> Crossing:
        """The median of the velocities over half the recent path, which a few flawed masks do not move."""
        rows = np.transpose(self._recent[crossing.track])
        x, y = completed(rows[1:3], rows[3:], self._size, anchor_in_box(self._anchor))
        times, points, half = rows[0], x + 1j * y, len(x) // 2
        seconds = np.maximum(times[half:] - times[:-half], ROUNDING)
        velocities = (
            (path[half:] - path[:-half]) / seconds for path in (points, self._ground.places(points))
        )
        shown, real = (complex(np.median(each.real), np.median(each.imag)) for each in velocities)
        speed = None if math.isnan(abs(real)) else abs(real) * self._ground.speed_factor
        return crossing._replace(speed=speed, speed_unit=self._ground.speed_unit, heading=heading_of(shown))

    def _step_over(
        self, line: Line, start: complex, end: complex, passage: _Passage, seen: Seen, place: complex
    ) -> None:
        share = passage.place.imag / (passage.place.imag - place.imag)
        along = (passage.place + share * (place - passage.place)).real / abs(end - start)
        if 0 <= along <= 1:
            is_first, point = place.imag > 0, start + along * (end - start)
            time, direction = (
                passage.time + share * (seen.time - passage.time),
                line.direction_names[not is_first],
            )
            crossing = Crossing(time, line.name, direction, seen.track, (point.real, point.imag), seen.box)
            passage.balance += 1 if is_first else -1
            passage.latest[is_first] = crossing
            self.touches.append(crossing)
