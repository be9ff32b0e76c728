"""The moments at which one track may have passed to another object, as far as that track alone tells."""

from collections.abc import Mapping, Sequence

import numpy as np

from bgsub_app.geometry import enclosing
from bgsub_app.tracking.features import ALIKE, UNLIKE, Tracklets
from bgsub_app.tracking.networks import Perceptron
from bgsub_app.tracking.records import Doubt, Tracklet

LONG_GAP = 0.5  # seconds unseen, after which an identity is in doubt


def own_doubts(
    tracklets: Sequence[Tracklet], met: Mapping[int, set[int]], size: tuple[int, int], link: Perceptron
) -> tuple[Doubt, ...]:
    """Each overlap and each long gap between a track's tracklets. `met` is as in `TrackletLog`."""
    unsure = [
        index
        for index, later in enumerate(tracklets[1:])
        if len(met.get(index, ())) > 1 or later.first.time - tracklets[index].last.time >= LONG_GAP
    ]
    if not unsure:
        return ()
    before, usual = np.array(unsure), (np.array(ALIKE), np.array(UNLIKE))
    features = Tracklets(tracklets, size, False).link_features(before, before + 1, before >= 0, usual)
    doubts = []
    for index, odds in zip(unsure, link(features)[:, 1].tolist(), strict=True):
        tail, head = tracklets[index].tail, tracklets[index + 1].head
        tracks, box = (
            tuple(sorted({tracklets[0].track, *met.get(index, ())})),
            enclosing([tail.box, head.box]),
        )
        probability = float(1 + np.tanh(odds / 2)) / 2
        doubts.append(
            Doubt(tail.time, head.time, tracks, box, "meeting" if tracks[1:] else "gap", probability)
        )
    return tuple(doubts)
