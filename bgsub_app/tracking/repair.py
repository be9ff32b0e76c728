"""Tracks mended with hindsight, once a recording has been analysed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from bgsub_app.geometry import enclosing
from bgsub_app.settings import Settings
from bgsub_app.tracking.chains import Chain, Linker, Uncertain
from bgsub_app.tracking.companions import Companions
from bgsub_app.tracking.filling import Moment, filled
from bgsub_app.tracking.networks import Networks, built_in
from bgsub_app.tracking.records import Doubt, End, Observation, Tracklet
from bgsub_app.zones import populations
from bgsub_kernels.tracking.grouping import WHOLE
from bgsub_kernels.tracking.verdicts import HORIZON

LONGEST_GUESS = 2 * HORIZON  # seconds: gaps up to this are always filled, so their rows may be dropped


class Repair:
    """Decides which tracklets are one object. Memory grows with the tracklets, and not with the frames.

    Args:
        tracklets: Those of all `Track`s of a run.
        settings: The run's. With a known number of objects no more tracks remain, each in every frame.
        size: The frames' width and height.
        span: The index and time of the run's first frame, and of its last.
        first: The first track's number. The others follow by arena, and in order of appearance.

    Attributes:
        count: How many tracks there are afterwards.
        doubts: Those that remain, in order of time and with the new numbers.
    """

    def __init__(
        self,
        tracklets: Iterable[Tracklet],
        settings: Settings,
        size: tuple[int, int],
        span: tuple[Moment, Moment],
        first: int = 1,
        networks: Networks | None = None,
    ) -> None:
        self._settings, self._span = settings, span
        self._tracklets = sorted(tracklets, key=lambda each: (each.first.frame, each.track))
        self._frames = [
            [each.first.frame, each.last.frame] for each in self._tracklets
        ]  # whose rows are kept
        self._gaps: dict[int, list[tuple[End, End]]] = defaultdict(list)  # the clear views around each
        self._by_track, self._by_serial, by_arena = (defaultdict[int, list[int]](list) for _ in range(3))
        for index, each in enumerate(self._tracklets):
            for lists, key in (
                (self._by_track, each.track),
                (self._by_serial, each.serial),
                (by_arena, each.arena),
            ):
                lists[key].append(index)

        self._chains: dict[int, Chain] = {}
        self._odds: dict[int, float] = {}  # that each is an object of its own
        uncertain = []
        for arena, population in enumerate(populations(settings)):
            if own := by_arena[arena]:
                linker = Linker([self._tracklets[i] for i in own], size, population, networks or built_in())
                chains, odds, links = linker.objects()
                for number, (chain, sureness) in enumerate(
                    zip(chains, odds, strict=True), first + len(self._chains)
                ):
                    self._chains[number], self._odds[number] = [own[i] for i in chain], sureness
                uncertain += [
                    Uncertain(own[a], own[b], own[rival] if rival >= 0 else -1, p) for a, b, rival, p in links
                ]
        self.count = len(self._chains)
        self._numbers = {index: number for number, chain in self._chains.items() for index in chain}
        self._companions: dict[int, list[Companions]] = defaultdict(list)  # by the parent's number
        self._since = {
            number: self._tracklets[chain[0]].first.frame for number, chain in self._chains.items()
        }
        for number, chain in self._chains.items():
            for before, after in pairwise(chain):
                self._trim(before, after)
            self._trace_back(number)
        self.doubts = sorted(self._doubts(uncertain), key=lambda each: each.start)

    def number(self, track: int, time: float) -> int:
        """The new number of what `track` followed at `time`, or 0 if that is left out."""
        return self._numbers.get(self._index(self._by_track.get(track), time), 0)

    def apply(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """The mended observations, from all of the run's. Both are in order of frame."""
        always = {}
        for number, chain in self._chains.items() if self._settings.population else ():
            end = self._tracklets[chain[0]].first
            always[number] = Observation(
                end.frame, end.time, number, (end.x, end.y), end.box, end.area, 0.0, ()
            )
        return filled(
            observations, self._mend, max(LONGEST_GUESS, self._settings.track_gap), always, self._span
        )

    def _index(self, indices: list[int] | None, time: float) -> int:
        """The one among a track's tracklets that holds a time, which may have been rounded."""
        if not indices:
            return -1
        return indices[bisect_right(indices, time + 1e-5, 1, key=lambda i: self._tracklets[i].first.time) - 1]

    def _mend(self, seen: Observation) -> list[Observation]:
        index = self._index(self._by_track.get(seen.track), seen.time)
        number = self._numbers.get(index)
        if not number or seen.guessed or not self._frames[index][0] <= seen.frame <= self._frames[index][1]:
            return []
        for tail, head in self._gaps.get(index, ()):
            # What shows of a half-hidden object misleads more than a guess does.
            if tail.frame < seen.frame < head.frame and 2 * seen.area < min(tail.area, head.area):
                return []
        return self._divided(seen if number == seen.track else seen._replace(track=number))

    def _divided(self, seen: Observation, after: int = 0) -> list[Observation]:
        for each in self._companions.get(seen.track, ()):
            # In an arena, sizes do not change with distance, so a smaller row cannot hold both.
            is_single = self._settings.population and seen.area < WHOLE * (
                each.of_parent.area + each.of_child.area
            )
            if each.since <= seen.frame < each.of_child.frame and each.child > after and not is_single:
                return [row for part in each.divide(seen) for row in self._divided(part, each.child)]
        return [seen]

    def _trim(self, before: int, after: int) -> None:
        """Where linked tracklets overlap, each had a part of the object. The later takes over halfway.

        Where frames are missing between them, the gap is noted for `_mend`.
        """
        one, other = self._tracklets[before], self._tracklets[after]
        if other.first.frame <= one.last.frame:
            middle = (other.first.frame + one.last.frame + 1) // 2
            self._frames[after][0] = start = min(max(middle, one.tail.frame + 1), other.head.frame)
            self._frames[before][1] = min(one.last.frame, start - 1)
        elif other.first.frame > one.last.frame + 1 and other.head.time - one.tail.time <= LONGEST_GUESS:
            for index in before, after:
                self._gaps[index].append((one.tail, other.head))

    def _trace_back(self, number: int) -> None:
        """If an object parted from another, find since when they had been together."""
        child = self._tracklets[self._chains[number][0]]
        if not child.parent or self._odds[number] < 0:
            return
        serial, rest = child.parent
        parent = self._numbers.get(self._index(self._by_serial.get(serial), rest.time), 0)
        earlier = [
            self._tracklets[i]
            for i in self._chains.get(parent, ())
            if self._tracklets[i].first.frame < rest.frame
        ]
        if not (earlier and parent < number):
            return
        since = self._since[parent]
        for before, after in pairwise(earlier):
            if before.tail.area < WHOLE * after.head.area:  # the child joined it here
                since = after.first.frame
        self._since[number] = since
        self._companions[parent].append(Companions(since, number, rest, child.first))

    def _doubts(self, uncertain: list[Uncertain]) -> Iterator[Doubt]:
        """Both links of an exchange are one doubt."""
        listed = set()
        for before, after, rival, probability in uncertain:
            if before in self._numbers and (rival, before) not in listed:
                listed.add((before, rival))
                tail, head = self._tracklets[before].tail, self._tracklets[after].head
                tracks = tuple(sorted({self._numbers.get(each, 0) for each in (before, rival)} - {0}))
                box = enclosing([tail.box, head.box])
                yield Doubt(
                    tail.time, head.time, tracks, box, "meeting" if tracks[1:] else "gap", probability
                )
