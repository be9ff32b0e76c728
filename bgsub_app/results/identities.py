"""Track numbers after joins, splits and exchanges."""

import math
from bisect import bisect_right
from collections.abc import Mapping

import numpy as np

from bgsub_app.images import Array


class Identities:
    """Maps a stored track and a time to a corrected number. A split takes the numbers from `first_free` on.

    `pieces` has, for each track that an edit touched, the times from which it has each number.
    """

    def __init__(self, first_free: int) -> None:
        self.pieces: dict[int, list[tuple[float, int]]] = {}
        self._free = first_free

    def number(self, track: int, time: float) -> int:
        pieces = self.pieces.get(track)
        return pieces[bisect_right(pieces, (time, math.inf)) - 1][1] if pieces else track

    def numbers(self, tracks: Array, times: Array) -> Array:
        """`number` for each of N rows."""
        numbers = np.array(tracks, np.int64)
        for track, pieces in self.pieces.items():
            rows = np.flatnonzero(tracks == track)
            starts, new = zip(*pieces, strict=True)
            numbers[rows] = np.take(new, np.searchsorted(starts, times[rows], "right") - 1)
        return numbers

    def join(self, one: int, other: int) -> None:
        self._rename({max(one, other): min(one, other)}, -math.inf)

    def split(self, number: int, time: float) -> None:
        self._rename({number: self._free}, time)
        self._free += 1

    def exchange(self, one: int, other: int, time: float) -> None:
        self._rename({one: other, other: one}, time)

    def _rename(self, names: Mapping[int, int], since: float) -> None:
        for number in (*names, *names.values()):
            self.pieces.setdefault(number, [(-math.inf, number)])
        for track, pieces in self.pieces.items():
            if any(number in names for _, number in pieces):
                cut = dict(pieces) | {since: self.number(track, since)}
                self.pieces[track] = sorted(
                    (start, names.get(number, number) if start >= since else number)
                    for start, number in cut.items()
                )
