"""How often the links in `doubts.csv` are right, on generated clips that no network was trained on.

python benchmarks/doubts.py [CLIPS]
"""

import sys
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bgsub_app.tracking.chains import CERTAIN, Linker
from bgsub_app.tracking.networks import built_in
from bgsub_app.training.tracks import scenes
from bgsub_app.training.tracks.examples import tracked

SEED = 77  # the shipped networks had others


def links(number: int) -> Iterator[tuple[float, bool]]:
    """For each link between true objects: its probability, or 1 if it is not listed, and if it is right."""
    random = np.random.default_rng([SEED, number])
    clip = scenes.generated(random, [], [])
    pupil, tracklets = tracked(clip, built_in(), random)
    if not tracklets:
        return
    chains, _, doubts = Linker(tracklets, clip.codes.shape[:0:-1], int(clip.population), built_in()).objects()
    listed = {each.before: each.probability for each in doubts}
    for before, after in (link for chain in chains for link in pairwise(chain)):
        one, other = tracklets[before], tracklets[after]
        leaving = pupil.followed.get(one.tail.frame, {}).get(one.serial)
        coming = pupil.followed.get(other.head.frame, {}).get(other.serial)
        if leaving and coming:
            yield listed.get(before, 1), leaving == coming


def main() -> None:
    clips = int(sys.argv[1]) if sys.argv[1:] else 150
    said, right = np.transpose([link for number in range(clips) for link in links(number)])
    for low, high in pairwise((0, 0.5, 0.7, 0.85, CERTAIN, 2)):
        some = (low <= said) & (said < high)
        print(f"{some.sum():5} links: said {said[some].mean():.2f}, right {right[some].mean():.2f}")
    print(f"{((right == 0) & (said < 1)).sum()} of {(right == 0).sum()} wrong links are listed")


if __name__ == "__main__":
    main()
