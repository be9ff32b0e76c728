"""The links between tracklets that might have been otherwise."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bgsub_app.analysis.identity import Doubt, Tracklet
from bgsub_app.analysis.links import FOLLOWED, TEMPERATURE, Link
from bgsub_app.analysis.regions import enclosing

SURE = 0.95  # the probability from which a link is not listed
NONE = -1  # in place of a tracklet's index

Pair = tuple[int, int]


def doubts(
    tracklets: Sequence[Tracklet],
    links: Sequence[Link],
    chosen: Mapping[int, int],
    numbers: Mapping[int, int],
) -> Iterator[Doubt]:
    """Weigh each chosen link against each exchange, and against none. `numbers` go by index."""
    odds, previous = {link[:2]: link.odds for link in links}, {b: a for a, b in chosen.items()}
    plain = {
        (a, b): each
        - FOLLOWED * (tracklets[a].coincided and tracklets[a].first.track == tracklets[b].first.track)
        for (a, b), each in odds.items()
    }  # where two were in one place, the tracker knew no more than their courses and colours tell
    rivals: dict[Pair, dict[Pair, float]] = defaultdict(dict)
    for (before, after), gain in plain.items():
        one, other = (before, chosen.get(before, NONE)), (previous.get(after, NONE), after)
        if one != other:
            change = gain + plain.get((other[0], one[1]), 0) - plain.get(one, 0) - plain.get(other, 0)
            rivals[one][other] = rivals[other][one] = math.exp(min(change, 0) / TEMPERATURE)
    listed: set[Pair] = set()
    for link in chosen.items():
        tail, head = tracklets[link[0]].tail.seen, tracklets[link[1]].head.seen
        is_weak = tail.track != head.track or odds[link] < FOLLOWED
        probability = 1 / (1 + sum(rivals[link].values()) + is_weak * math.exp(-odds[link] / TEMPERATURE))
        if probability < SURE and link[0] in numbers and link not in listed:
            close = [rival for rival, weight in rivals[link].items() if weight > (1 - SURE) / 2]
            listed.update(close)
            tracks = tuple(sorted({numbers.get(index, 0) for pair in (link, *close) for index in pair} - {0}))
            box = enclosing([tail.box, head.box])
            yield Doubt(tail.time, head.time, tracks, box, "meeting" if tracks[1:] else "gap", probability)
