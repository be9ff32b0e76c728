"""The log-odds that one tracklet continues another, from motion, size and colour.

Tracklets are linked as in Huang, Wu and Nevatia, "Robust object tracking by hierarchical association of
detection responses" (2008). An object's size is the root of its area.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bgsub_app.analysis.identity import Observation, Tracklet
from bgsub_app.images import Array

LONGEST_GAP = 5.0  # seconds over which tracks are joined: a course says little of anything later
LONGEST_GUESS = 3.0  # seconds of unclear view that are replaced by a straight line where a link is changed
FOLLOWED = 3.0  # nats for the link that the tracker made, which saw the frames between
KEPT = 0.1  # nats: the least for that link, so that it gives way only to a better one
PRIOR = -1.0  # nats against any link
DECAY = 0.5  # nats for each second between the two
AT_EDGE = 3.0  # nats against a link from or to the frame's edge, where objects come and go
PLACE_SPREAD = 0.25  # sizes: the error of a position
DRIFT = 0.25  # sizes a second by which a course is missed
SPEED_SPREAD = 0.1  # share of the way travelled by which it is missed as well
TURN_SPREAD = 0.4  # sizes a second, and share of the speed, by which a velocity changes
SIZE_SPREAD, SIZE_DRIFT = 0.15, 0.07  # of the logarithm of the area: at once, and for each second
EVEN_DISTANCE = 0.42  # Hellinger distance between colours at which one object and two are equally likely
COLOR_SLOPE = 15.0  # nats for each unit of that distance
LEAST_COLOR_ODDS = -5.0  # nats: a light can change anything
CELLS = 12  # across and down the frame, in which beginnings and ends of tracks are counted
USUAL_WAIT = 30.0  # seconds: where tracks begin or end more often, as at a door, one more is no surprise
TEMPERATURE = 2.0  # odds are divided by this to give a probability, since the cues are not independent
CERTAIN = 100.0  # nats for every link if the number of objects is known, since none comes or goes


class Link(NamedTuple):
    before: int
    after: int
    odds: float


def color_odds(similarity: Array) -> Array:
    """From the product of two signatures."""
    distance = np.sqrt(np.maximum(1 - similarity, 0))
    return np.asarray(np.maximum(COLOR_SLOPE * (EVEN_DISTANCE - distance), LEAST_COLOR_ODDS))


def is_direct(tracklet: Tracklet, times: Array) -> Array:
    """Whether a link to a head at each time sets out from the tracklet's tail, rather than from its end."""
    since = tracklet.tail.seen.time
    return np.asarray((times - since <= LONGEST_GAP) | (tracklet.last.time - since <= LONGEST_GUESS))


class Linker:
    """Scores the links between tracklets, which are in order of their heads' times.

    Attributes:
        following: The index of the next tracklet of the same track, for those that have one.
    """

    def __init__(
        self, tracklets: Sequence[Tracklet], size: tuple[int, int], seconds: float, objects: int | None
    ) -> None:
        self._tracklets, self._size, self._objects = tracklets, size, objects
        self.following: dict[int, int] = {}
        latest: dict[int, int] = {}
        for index, each in enumerate(tracklets):
            if each.first.track in latest:
                self.following[latest[each.first.track]] = index
            latest[each.first.track] = index
        heads = [each.head for each in tracklets]
        self._heads = np.array([(h.seen.time, *h.seen.centroid, *h.velocity, h.area) for h in heads]).reshape(
            -1, 6
        )
        self._colors = [np.frombuffer(each.colors, np.uint8) for each in tracklets]
        self._firsts = np.array(sorted({*range(len(tracklets))} - {*self.following.values()}), int)
        self._beginning, self._ending = np.zeros((2, len(tracklets)))
        lasts = list(latest.values())
        self._beginning[self._firsts] = self._usualness([tracklets[i].first for i in self._firsts], seconds)
        self._ending[lasts] = self._usualness([tracklets[i].last for i in lasts], seconds)

    def links(self) -> list[Link]:
        """All that are more likely than not."""
        return [link for index in range(len(self._tracklets)) for link in self._links_from(index)]

    def _links_from(self, index: int) -> list[Link]:
        tracklet, times, own = self._tracklets[index], self._heads[:, 0], self.following.get(index)
        tail, last = tracklet.tail, tracklet.last
        start, stop = times.searchsorted([tail.seen.time, last.time + LONGEST_GAP], "right")
        others = np.arange(start, stop)
        others = others[is_direct(tracklet, times[others]) | (times[others] > last.time - LONGEST_GUESS)]
        if not tracklet.has_moved:  # then it is not found again somewhere else
            apart = np.hypot(*(self._heads[others, 1:3] - tail.seen.centroid).T)
            others = others[apart <= 2 * PLACE_SPREAD * math.sqrt(tail.area)]
        if own is not None and own not in others:
            others = np.append(others, own)
        elif own is None and self._objects:
            others = np.union1d(others, self._firsts[self._firsts >= start][: self._objects])
        if not len(others):
            return []
        is_own = others == own
        odds = self._motion_odds(tracklet, others) + np.where(
            is_own,
            FOLLOWED - AT_EDGE / 2 * tracklet.met_edge,
            -self._ending[index] * (times[others] > last.time) - self._beginning[others],
        )
        hopeful = is_own | (odds + COLOR_SLOPE * EVEN_DISTANCE > 0) | bool(self._objects)
        others, odds, is_own = others[hopeful], odds[hopeful], is_own[hopeful]
        if not len(others):
            return []
        colors = np.array([self._colors[each] for each in (index, *others)], np.float32)
        lengths = np.linalg.norm(colors, axis=1)
        if lengths[0]:
            odds += color_odds(colors[1:] @ colors[0] / (lengths[0] * lengths[1:] + 1e-9)) * (lengths[1:] > 0)
        odds = (
            np.maximum(odds + CERTAIN, KEPT)
            if self._objects
            else np.where(is_own & (not tracklet.met_edge), np.maximum(odds, KEPT), odds)
        )
        return [
            Link(index, other, each)
            for other, each in zip(others.tolist(), odds.tolist(), strict=True)
            if each > 0
        ]

    def _motion_odds(self, tracklet: Tracklet, others: Array) -> Array:
        """Against a newcomer anywhere in the frame. After a long unclear view, its end is all that counts."""
        tail, last, heads = tracklet.tail, tracklet.last, self._heads[others]
        direct, velocities, size = is_direct(tracklet, heads[:, 0]), heads[:, 3:5], math.sqrt(tail.area)
        velocity = np.where(direct[:, None], tail.velocity, velocities)
        seconds = heads[:, 0] - np.where(direct, tail.seen.time, last.time)
        unsure = np.abs(seconds) + ~direct
        mean = (velocity + velocities) / 2
        speed = np.hypot(*mean.T)
        way = heads[:, 1:3] - np.where(direct[:, None], tail.seen.centroid, last.centroid)
        miss = np.min(
            [np.hypot(*(way - each * seconds[:, None]).T) for each in (velocity, mean, velocities)], axis=0
        )
        spread = size * (PLACE_SPREAD + DRIFT * unsure) + SPEED_SPREAD * speed * unsure
        turn = np.hypot(*(velocities - velocity).T) / (TURN_SPREAD * (size + speed))
        growth = np.log(heads[:, 5] / tail.area) / (SIZE_SPREAD + SIZE_DRIFT * unsure * (1 + speed / size))
        odds = PRIOR - DECAY * unsure + np.log(math.prod(self._size) / (2 * math.pi * spread**2))
        return np.asarray(odds - _surprise(miss / spread) - _surprise(turn) / 2 - _surprise(growth))

    def _usualness(self, ends: list[Observation], seconds: float) -> list[float]:
        """In nats, how natural it is for a track to begin or end at each of these places."""
        width, height = self._size
        cells = [(CELLS * x // width, CELLS * y // height) for x, y in (each.centroid for each in ends)]
        counts, rate = Counter(cells), USUAL_WAIT / max(seconds, USUAL_WAIT)
        at_edge = [
            min(x, y, width - x - w, height - y - h) <= 0 for x, y, w, h in (each.box for each in ends)
        ]
        return [
            math.log1p((counts[cell] - 1) * rate) + AT_EDGE * edge
            for cell, edge in zip(cells, at_edge, strict=True)
        ]


def _surprise(deviations: Array) -> Array:
    """Nats, under Student's t with four degrees of freedom: objects do swerve."""
    return np.asarray(3 * np.log1p(deviations**2 / 4))
