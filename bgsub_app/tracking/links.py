"""Which tracklets may continue which, with what odds, and how sure a choice among them is.

Tracklets are linked as in Huang, Wu and Nevatia, "Robust object tracking by hierarchical association of
detection responses" (2008). Those that a recording shows at one time are different objects, and most that
the tracker followed are the same, which gives the scale for differences in appearance.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bgsub_app.images import Array
from bgsub_app.tracking.features import ALIKE, UNLIKE, Tracklets
from bgsub_app.tracking.networks import SURE, Perceptron
from bgsub_kernels.tracking.verdicts import HORIZON

RIVALS = 10  # the nearest later tracklets, which are scored for each
MOST_LATER = 2000  # tracklets among which those are sought
BATCH = 10_000  # links that are scored at once


class Links:
    """The possible links among tracklets that are in order of their first frames.

    Args:
        own: For each tracklet, the next of the same track, or -1.
        usual: The differences in appearance within one object and between two, if they are known already.

    Attributes:
        before, after: The two tracklets of each link.
    """

    def __init__(self, tracklets: Tracklets, own: Array, usual: tuple[Array, Array] | None = None) -> None:
        self._tracklets, self._count = tracklets, len(own)
        later = [self._later(index, each) for index, each in enumerate(own.tolist())]
        self.before, self.after = np.repeat(np.arange(len(own)), [*map(len, later)]), np.concatenate(later)
        self.is_own = own[self.before] == self.after
        self.usual = usual or (
            tracklets.usual_difference(self.before[self.is_own], self.after[self.is_own], ALIKE),
            tracklets.usual_difference(self.before[~self.is_own], self.after[~self.is_own], UNLIKE),
        )

    def features(self) -> Iterator[Array]:
        """Links x features, in batches."""
        for start in range(0, len(self.before), BATCH):
            some = slice(start, start + BATCH)
            yield self._tracklets.link_features(
                self.before[some], self.after[some], self.is_own[some], self.usual
            )

    def odds(self, network: Perceptron) -> Array:
        odds = np.concatenate([np.zeros(0), *(network(batch)[:, 0] for batch in self.features())])
        # A turn at the edge is mostly one that leaves and another that enters, unlike a track that goes on.
        course = self._tracklets.course_at_edge(self.before, self.after)
        return np.asarray(odds + SURE / 2 * np.minimum(course, self.is_own))

    def exchanges(self, chosen: Array) -> Array:
        """3 x links: the two `chosen` links that each link would displace, and the link between what is left.

        `chosen` has each tracklet's successor. Both have -1 for none.
        """
        previous, linked = np.full(self._count, -1), np.flatnonzero(chosen >= 0)
        previous[chosen[linked]] = linked
        lost, left = chosen[self.before], previous[self.after]
        return np.array(
            [self._find(*pair) for pair in ((self.before, lost), (left, self.after), (left, lost))]
        )

    def certainties(self, odds: Array, chosen: Array) -> tuple[Array, Array]:
        """For each tracklet: the probability of its chosen link, and its strongest rival's tracklet or -1.

        Each chosen link is weighed against having none, and against each exchange with another.
        """
        (one, other, third), padded = self.exchanges(chosen), np.append(odds, 0)
        is_rival = (one != other) | (one < 0)
        gain = odds + np.maximum(padded[third], 0) - padded[one] - padded[other]
        # An exchange is found from both of its new links.
        weight = is_rival * np.exp(np.minimum(gain, 0)) / (1 + (padded[third] > 0))
        against, rival = np.append(np.exp(-np.maximum(odds, 0)), 0), np.full(len(padded), -1)
        victims, rivals = np.concatenate([one, other]), np.concatenate([other, one])
        order = np.tile(weight, 2).argsort()
        order = order[np.tile(weight, 2)[order] > against[victims[order]]]
        rival[victims[order]] = np.append(self.before, -1)[rivals[order]]
        np.add.at(against, victims, np.tile(weight, 2))
        links = self._find(np.arange(self._count), chosen)
        return 1 / (1 + against[links]), rival[links]

    def _find(self, before: Array, after: Array) -> Array:
        keys, wanted = self.before * self._count + self.after, before * self._count + after
        places = keys.searchsorted(wanted)
        return np.where(
            (np.append(keys, -1)[places] == wanted) & (np.minimum(before, after) >= 0), places, -1
        )

    def _later(self, index: int, own: int) -> Array:
        """In order, the tracklets that are scored as this one's successor."""
        each, starts = self._tracklets, self._tracklets.first.time
        until = each.last.time[index] + HORIZON
        if each.is_known:  # it must come back, however late
            until = max(until, starts[own] + HORIZON if own >= 0 else np.inf)
        first, stop = starts.searchsorted([each.tail.time[index] - HORIZON / 2, until])
        later = np.arange(max(first, index + 1), min(stop, first + MOST_LATER))
        later = later[each.head.frame[later] > each.tail.frame[index]]
        if len(later) > RIVALS:
            wait = np.maximum(starts[later] - each.last.time[index], 0) * (
                1 + 2 * each.values["is_followed"][later]
            )
            nearest = np.minimum(
                each.misses(index, later).min(0), abs(each.first.place[later] - each.last.place[index])
            )
            later = later[((nearest + np.sqrt(each.tail.area[index])) ** 2 * (1 + wait)).argsort()[:RIVALS]]
        return (
            np.unique(np.append(later, own))
            if own >= 0 and each.head.frame[own] > each.tail.frame[index]
            else np.sort(later)
        )


def successors(tracks: Sequence[tuple[int, int]]) -> Array:
    """From each tracklet's track at its start and at its end, the next tracklet of that track, or -1."""
    own, latest = np.full(len(tracks), -1), dict[int, int]()
    for index, (starting, ending) in enumerate(tracks):
        if (earlier := latest.pop(starting, None)) is not None:
            own[earlier] = index
        latest[ending] = index
    return own
