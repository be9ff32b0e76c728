"""Tracks mended with hindsight, once a recording has been analysed."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from bgsub_app.analysis.companions import Companions
from bgsub_app.analysis.doubts import doubts
from bgsub_app.analysis.filling import Moment, filled
from bgsub_app.analysis.identity import Observation, Tracklet
from bgsub_app.analysis.links import LONGEST_GAP, LONGEST_GUESS, Linker, is_direct
from bgsub_app.analysis.matching import best_links
from bgsub_app.settings import Settings

SPECK = 0.2  # of the usual object's area: a smaller thing that never moves is a trace that one has left
OTHER_SIZE = 3.0  # ratio of areas: more than an animal changes by curling up
STEADY = 0.65  # ratio of areas across a cut: with less, something joined or left there
PARTED_SECONDS = 0.4  # for which two parts of a region must go on to have been two objects
PARTED_SIZES = 0.3  # how far each must go meanwhile, in roots of its area

Chain = list[int]
"""The indices of one object's tracklets."""


class Repair:
    """Decides which tracklets are one object. Memory grows with the tracklets, and not with the frames.

    Args:
        tracklets: Those of all `Track`s of a run.
        settings: The run's. With `objects`, no more tracks than that remain, each in every frame.
        size: The frames' width and height.
        span: The index and time of the run's first frame, and of its last.

    Attributes:
        count: How many tracks there are afterwards, numbered from 1 in order of appearance.
        doubts: Those that remain, in order of time and with the new numbers.
    """

    def __init__(
        self,
        tracklets: Iterable[Tracklet],
        settings: Settings,
        size: tuple[int, int],
        span: tuple[Moment, Moment],
    ) -> None:
        self._settings, self._span = settings, span
        self._tracklets = sorted(tracklets, key=lambda each: (each.head.seen.time, each.first.track))
        self._by_track: dict[int, list[int]] = defaultdict(list)
        for index, each in enumerate(self._tracklets):
            self._by_track[each.first.track].append(index)
        self._frames = [[each.first.frame, each.last.frame] for each in self._tracklets]

        linker = Linker(self._tracklets, size, span[1][1] - span[0][1], settings.objects)
        links = linker.links()
        chosen = best_links(links, len(self._tracklets))
        for before, after in chosen.items():
            if linker.following.get(before) != after:
                self._trim(before, after)
        self._chains = self._objects(_chains(chosen, len(self._tracklets)))
        self._numbers = {index: number for number, chain in enumerate(self._chains, 1) for index in chain}
        self._companions: dict[int, list[Companions]] = defaultdict(list)
        self._came_with: dict[int, list[Companions]] = {}  # the same, by the number of the one that parted
        for chain in self._chains:
            self._trace_back(chain)
        self.count = len(self._chains)
        self.doubts = sorted(
            doubts(self._tracklets, links, chosen, self._numbers), key=lambda each: each.start
        )

    def number(self, track: int, time: float) -> int:
        """The new number of what `track` followed at `time`, or 0 if that is left out."""
        return self._numbers.get(self._index(track, time), 0)

    def numbers(self, tracks: Iterable[int], start: float, end: float) -> tuple[int, ...]:
        """The new numbers of all that these tracks followed between two times, as for an event."""
        found = set()
        for track in tracks:
            first, last = self._index(track, start), self._index(track, end)
            found |= {self._numbers.get(i, 0) for i in self._by_track.get(track, ()) if first <= i <= last}
        return tuple(sorted(found - {0}))

    def apply(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """The mended observations, from all of the run's. Both are in order of frame."""
        always = {}
        if self._settings.objects:
            for number, chain in enumerate(self._chains, 1):
                index = next((i for i in chain if self._frames[i][0] <= self._frames[i][1]), chain[0])
                always[number] = self._tracklets[index].first._replace(track=number)
        longest = max(LONGEST_GAP + LONGEST_GUESS, self._settings.track_gap)
        return filled(observations, self._mend, longest, always, self._span)

    def _index(self, track: int, time: float) -> int:
        indices = self._by_track.get(track, [-1])
        # Stored times are rounded.
        return indices[bisect_right(indices, time + 1e-5, 1, key=lambda i: self._tracklets[i].first.time) - 1]

    def _mend(self, seen: Observation) -> list[Observation]:
        index = self._index(seen.track, seen.time)
        number = self._numbers.get(index)
        if not number or not self._frames[index][0] <= seen.frame <= self._frames[index][1]:
            return []
        return self._divided(seen if number == seen.track else seen._replace(track=number))

    def _divided(self, seen: Observation, after: int = -1) -> list[Observation]:
        for each in self._companions.get(seen.track, ()):
            if each.since <= seen.frame < each.other.frame and each.other.track > after:
                return [row for part in each.divide(seen) for row in self._divided(part, each.other.track)]
        return [seen]

    def _trim(self, before: int, after: int) -> None:
        """Leave out the unclear observations at a new link, which may be of another object."""
        one, other = self._tracklets[before], self._tracklets[after]
        is_long = other.head.seen.time - other.first.time > LONGEST_GUESS
        begin = other.first if is_long and other.first.frame > one.tail.seen.frame else other.head.seen
        end = one.tail.seen if is_direct(one, np.array(other.head.seen.time)) else one.last
        self._frames[before][1], self._frames[after][0] = min(end.frame, begin.frame - 1), begin.frame

    def _objects(self, chains: list[Chain]) -> list[Chain]:
        """The chains that are no mere traces, in order of appearance."""
        tracklets, objects = self._tracklets, self._settings.objects
        areas = [each.tail.area for each in tracklets if each.has_moved]
        least = SPECK * float(np.median(areas)) if areas else 0
        is_speck = [not each.has_moved and max(each.head.area, each.tail.area) < least for each in tracklets]
        chains = [chain for chain in chains if not all(is_speck[i] for i in chain)]
        if objects:
            chains.sort(
                key=lambda chain: -sum(tracklets[i].last.time - tracklets[i].first.time for i in chain)
            )
            for chain in chains:
                for index, after in zip(chain, [*chain[1:], None], strict=True):
                    if is_speck[index] or (after is not None and self._gave_way(index, after)):
                        self._frames[index] = [0, -1]
        return sorted(chains[:objects], key=lambda chain: tracklets[chain[0]].first[:3])

    def _gave_way(self, before: int, after: int) -> bool:
        """Whether a thing that never moved had only held the place of an animal of another size."""
        one, other = self._tracklets[before], self._tracklets[after]
        return not one.has_moved and not 1 / OTHER_SIZE < one.tail.area / other.head.area < OTHER_SIZE

    def _trace_back(self, chain: Chain) -> None:
        """If an object parted from another, find since when they had been together."""
        tracklets, first = self._tracklets, self._tracklets[chain[0]].first
        sibling = tracklets[chain[0]].sibling
        number = self.number(sibling.track, sibling.time) if sibling else 0
        if not (sibling and 0 < number < self._numbers[chain[0]]):
            return
        theirs = self._chains[number - 1]
        if not (self._goes_on(chain, first) and self._goes_on(theirs, sibling)):
            return
        earlier = [tracklets[i] for i in theirs if tracklets[i].first.frame < first.frame]
        if not earlier:
            return
        since = earlier[0].first.frame
        known = self._companions[number] + self._came_with.get(number, [])
        for before, after in pairwise(earlier):
            has_parted = any(
                before.tail.seen.frame < each.other.frame <= after.head.seen.frame for each in known
            )
            if not (has_parted or STEADY <= after.head.area / before.tail.area <= 1 / STEADY):
                since = after.first.frame
        since = min(
            [
                since,
                *(each.since for each in known if (each.other.frame, each.other.track) == (since, number)),
            ]
        )
        pair = sibling._replace(track=number), first._replace(track=self._numbers[chain[0]])
        self._came_with[pair[1].track] = [Companions(since, *pair)]
        self._companions[number] += self._came_with[pair[1].track]

    def _goes_on(self, chain: Chain, seen: Observation) -> bool:
        """Whether an object travels on after `seen`, unlike the end of a car that passes behind a post."""
        return any(
            tail.time - seen.time >= PARTED_SECONDS
            and math.dist(tail.centroid, seen.centroid) >= PARTED_SIZES * math.sqrt(seen.area)
            for tail in (self._tracklets[index].tail.seen for index in chain)
        )


def _chains(links: dict[int, int], count: int) -> list[Chain]:
    chains = [[index] for index in sorted({*range(count)} - {*links.values()})]
    for chain in chains:
        while chain[-1] in links:
            chain.append(links[chain[-1]])
    return chains
