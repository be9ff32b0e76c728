"""Crossings of lines. An object that jitters on a line counts once, when it has got clear of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from bgsub_app.measures.geometry import in_pixels, position
from bgsub_app.measures.records import Crossing, Seen
from bgsub_app.settings import Line, Settings

CLEARANCE = 0.25  # lengths of an object: more than a flawed mask moves its centre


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
        self._anchor = settings.anchor
        self._lines = [(line, in_pixels(line.points, size).tolist()) for line in settings.lines]
        self._passages: dict[str, dict[int, _Passage]] = {line.name: {} for line in settings.lines}

    def add(self, observations: Iterable[Seen]) -> list[Crossing]:
        """Take observations, each track's in order of time. Returns the crossings that they make sure."""
        self.touches, crossings = [], []
        if not self._lines:
            return []
        placed = [(seen, complex(*position(seen, self._anchor))) for seen in observations]
        for line, (start, end) in self._lines:
            passages, heading = self._passages[line.name], (end - start) / abs(end - start)
            for seen, point in placed:
                place = (point - start) / heading
                passage = passages.get(seen.track)
                if passage is None:
                    passage = passages[seen.track] = _Passage(seen.time, place)
                if (place.imag > 0) != (passage.place.imag > 0):
                    self._step_over(line, start, end, passage, seen, place)
                passage.time, passage.place = seen.time, place
                is_waiting = passage.balance or not passage.was_clear
                if is_waiting and abs(place.imag) > CLEARANCE * math.hypot(*seen.box[2:]):
                    passage.was_clear = True
                    crossings += passage.settle()
        return crossings

    def end(self, track: int) -> list[Crossing]:
        """Forget a track. If it came up to a line and ended just beyond it, that is a crossing."""
        ended = [passages.pop(track) for passages in self._passages.values() if track in passages]
        return [crossing for passage in ended if passage.was_clear for crossing in passage.settle()]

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
