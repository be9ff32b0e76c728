"""The one map from stored tracks to the numbers that users see. Hindsight begins it, and edits change it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import count, pairwise
from typing import NamedTuple, Self

Pieces = Sequence[tuple[float, int]]
"""The times from which a stored track has each number, in order. The number 0 leaves it out."""


class Stretch(NamedTuple):
    """A stored track from `since` to just before `until`."""

    track: int
    since: float = -math.inf
    until: float = math.inf


class Identities:
    """`pieces` are by stored track. A track's first piece reaches back for ever."""

    def __init__(self, pieces: Mapping[int, Pieces]) -> None:
        self.pieces = {track: _merged([(-math.inf, own[0][1]), *own[1:]]) for track, own in pieces.items()}
        tracks = defaultdict(set)
        for track, own in pieces.items():
            for _, number in own:
                tracks[number].add(track)
        self._tracks = {number: frozenset(own) for number, own in tracks.items()}  # that have, or had, it
        self._taken = frozenset(tracks)
        self._newest = 0

    def copy(self) -> Self:
        twin = copy(self)
        twin.pieces, twin._tracks = dict(self.pieces), dict(self._tracks)
        return twin

    def number(self, track: int, time: float) -> int:
        """0 for a track that is unknown or left out."""
        pieces = self.pieces.get(track)
        return pieces[bisect_right(pieces, (time, math.inf)) - 1][1] if pieces else 0

    def numbers(self, tracks: Iterable[int], start: float, end: float) -> list[int]:
        """In order, all that these stored tracks have between two times."""
        own = (each for track in tracks for each in self._numbered(track))
        return sorted({number for number, part in own if number and part.since <= end and start < part.until})

    def in_use(self) -> list[int]:
        return sorted(self._tracks.keys() - {0})

    def stretches(self, number: int) -> tuple[Stretch, ...]:
        """All that have this number."""
        own = (each for track in sorted(self._tracks.get(number, ())) for each in self._numbered(track))
        return tuple(part for found, part in own if found == number)

    def join(self, one: int, other: int) -> None:
        self._rename({max(one, other): min(one, other)}, -math.inf)

    def new_number(self) -> int:
        """A watch numbers on after it, so it is the lowest that is free."""
        self._newest = next(new for new in count(self._newest + 1) if new not in self._taken)
        self._tracks.setdefault(self._newest, frozenset())
        return self._newest

    def split(self, number: int, time: float) -> int:
        """Returns the later part's number."""
        self._rename({number: (later := self.new_number())}, time)
        return later

    def exchange(self, one: int, other: int, time: float) -> None:
        self._rename({one: other, other: one}, time)

    def leave_out(self, number: int, start: float = -math.inf, end: float = math.inf) -> None:
        self._rename({number: 0}, start, math.nextafter(end, math.inf))

    def _numbered(self, track: int) -> Iterator[tuple[int, Stretch]]:
        for (since, number), (until, _) in pairwise((*self.pieces.get(track, ()), (math.inf, 0))):
            yield number, Stretch(track, since, until)

    def _rename(self, names: Mapping[int, int], since: float, until: float = math.inf) -> None:
        tracks = frozenset[int]().union(*(self._tracks.get(number, ()) for number in names))
        for track in tracks:
            cut = dict(self.pieces[track]) | {time: self.number(track, time) for time in (since, until)}
            renamed = [(at, names.get(n, n) if since <= at < until else n) for at, n in sorted(cut.items())]
            self.pieces[track] = _merged(renamed)
        for number in filter(None, names.values()):
            self._tracks[number] = self._tracks.get(number, frozenset()) | tracks


def _merged(pieces: Pieces) -> Pieces:
    return pieces[0], *(now for before, now in pairwise(pieces) if now[1] != before[1] and now[0] < math.inf)
