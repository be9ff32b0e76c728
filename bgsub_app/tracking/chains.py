"""Which of a recording's tracklets are one object."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from typing import NamedTuple

import numpy as np

from bgsub_app.images import Array
from bgsub_app.tracking.features import Tracklets
from bgsub_app.tracking.links import Links, successors
from bgsub_app.tracking.matching import best_links, best_paths
from bgsub_app.tracking.networks import SURE, Networks
from bgsub_app.tracking.records import Tracklet

CERTAIN = 0.95  # the probability from which a link is not in doubt
IMPOSSIBLE = -8.0  # log-odds of a link that is not made even if an object is then left without a track
ENDS = 4  # for each of a known number of objects: the first and the last chains at which it may begin and end

Chain = list[int]
"""The indices of successive tracklets of one object."""


class Uncertain(NamedTuple):
    """A link that may be wrong, and the tracklet that `before` may be mixed up with, or -1."""

    before: int
    after: int
    rival: int
    probability: float


class Linker:
    """Links tracklets that are in order of their first frames, and lie in one arena or in none.

    The certain links are made first. The chains that they give say more of what each object looks like, and
    are linked in turn, by one assignment over the recording.

    Args:
        population: The known number of objects, or 0.
    """

    def __init__(
        self, tracklets: Sequence[Tracklet], size: tuple[int, int], population: int, networks: Networks
    ) -> None:
        self._tracklets, self._size, self._population, self._networks = tracklets, size, population, networks
        self._usual: tuple[Array, Array] | None = None

    def objects(self) -> tuple[list[Chain], list[float], list[Uncertain]]:
        """Each object's chain, its log-odds of being an object of its own, and the links in doubt."""
        chains = [[index] for index in range(len(self._tracklets))]
        _, links = self.links(chains)
        odds = links.odds(self._networks.link)
        chosen = best_links(links.before, links.after, odds, len(chains))
        chains = joined(chains, np.where(links.certainties(odds, chosen)[0] >= CERTAIN, chosen, -1))

        table, links = self.links(chains)
        odds = links.odds(self._networks.link)
        if self._population:
            chosen = self._paths(chains, table, links, odds)
        else:
            chosen = best_links(links.before, links.after, odds, len(chains))
        is_kept = chosen != np.arange(len(chains))
        probabilities, rivals = links.certainties(odds, np.where(is_kept, chosen, -1))
        uncertain = [
            Uncertain(chains[a][-1], chains[b][0], chains[rival][-1] if rival >= 0 else -1, probability)
            for a, (b, rival, probability) in enumerate(
                zip(chosen, rivals, probabilities.tolist(), strict=True)
            )
            if b >= 0 and is_kept[a] and probability < CERTAIN
        ]
        if not (chains := joined(chains, chosen)):
            return [], [], []
        odds = self._networks.chain((table := self.table(chains)).own_features())[:, 0]
        # Unless the tracker took it back itself, it takes more than even odds to drop what it confirmed.
        is_object = (odds > -SURE / 2 * (table.values["absorber"] == 0)) | (self._population > 0)
        return list(compress(chains, is_object)), odds[is_object].tolist(), uncertain

    def table(self, chains: Sequence[Chain]) -> Tracklets:
        pooled = [reduce(Tracklet.then, map(self._tracklets.__getitem__, chain)) for chain in chains]
        return Tracklets(pooled, self._size, self._population > 0)

    def links(self, chains: Sequence[Chain]) -> tuple[Tracklets, Links]:
        table = self.table(chains)
        own = successors(
            [(self._tracklets[chain[0]].track, self._tracklets[chain[-1]].track) for chain in chains]
        )
        links = Links(table, own, self._usual)
        self._usual = links.usual
        return table, links

    def _paths(self, chains: list[Chain], table: Tracklets, links: Links, odds: Array) -> Array:
        """No object comes or goes, so even poor links are made. A long chain counts for more."""
        rewards = self._networks.chain(table.own_features())[:, 0] * table.values["frames"] ** 0.25
        # The network ranks poor links badly, but no object gets much further unseen than others do in view.
        # As in a random walk, the square of that way grows with the time.
        waits = table.first.time[links.after] - table.last.time[links.before]
        in_view = table.typical(table.last.time - table.first.time) + 1e-3
        odds = odds - (table.strides(links.before, links.after) ** 2).sum(0) / np.maximum(waits / in_view, 1)
        most, own = ENDS * self._population, links.is_own
        starts = np.union1d(
            np.arange(len(chains))[:most], np.setdiff1d(np.arange(len(chains)), links.after[own])
        )
        ends = np.union1d(
            table.last.time.argsort()[-most:], np.setdiff1d(np.arange(len(chains)), links.before[own])
        )
        is_possible = odds > IMPOSSIBLE
        return best_paths(
            links.before[is_possible],
            links.after[is_possible],
            odds[is_possible],
            rewards,
            starts,
            ends,
            self._population,
        )


def joined(chains: Sequence[Chain], successor: Array) -> list[Chain]:
    """Each chain with its successors. One that is its own successor is left out."""
    longer, following = [], successor.tolist()
    for index in sorted({*range(len(chains))} - {*following}):
        longer.append([*chains[index]])
        while (index := following[index]) >= 0:
            longer[-1] += chains[index]
    return longer
