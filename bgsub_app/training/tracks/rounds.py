"""The networks steer the tracker, so each round learns from the states that the last one's brought about."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.tracking.networks import Networks, Perceptron
from bgsub_app.training.tracks.descent import fitted
from bgsub_app.training.tracks.examples import Examples, add_hindsight, tracked
from bgsub_app.training.tracks.truth import Clip
from bgsub_app.training.tracks.variations import varied

PER_CLIP = 900  # examples of tracks and of pairs, at most, so that no crowd outweighs the other clips
PER_TRACK = 60  # likewise, and four times as many of a real clip, since those are few
STEPS = {"track": 20_000, "pair": 16_000, "link": 6000, "chain": 1000}

Lesson = tuple[str, dict[str, tuple[Array, Array]]]
"""A clip's name, and its features and targets for each network."""


def lesson(path: Path, networks: Networks | None, random: Generator) -> Lesson:
    clip = varied(Clip.load(path), random)
    pupil, tracklets = tracked(clip, networks, random)
    if networks and tracklets:
        add_hindsight(clip, pupil, tracklets, networks, random)
    return clip.name, {
        name: _thinned(name, pupil.examples, 4 if clip.name else 1, random)
        for name in pupil.examples.features
    }


def taught(
    lessons: Sequence[Lesson], left_out: Iterable[str] = (), names: Iterable[str] = STEPS
) -> dict[str, Perceptron]:
    """Those of these networks for which there are examples."""
    networks, left_out = {}, set(left_out)
    for name in names:
        if own := [each[name] for clip, each in lessons if name in each and clip not in left_out]:
            networks[name] = fitted(name, *_stacked(name, *zip(*own, strict=True)), STEPS[name])
    return networks


def _thinned(name: str, examples: Examples, weight: int, random: Generator) -> tuple[Array, Array]:
    features, targets = _stacked(name, examples.features[name], examples.targets[name])
    if name not in ("track", "pair"):
        return features, targets
    chances = np.ones(len(targets))
    if name == "track":
        _, tracks, counts = np.unique(targets[:, -1], return_inverse=True, return_counts=True)
        chances = np.minimum(weight * PER_TRACK / counts[tracks], 1)
    kept = random.random(len(chances)) < chances * min(weight * PER_CLIP / (chances.sum() + 1), 1)
    return features[kept], targets[kept]


def _stacked(name: str, features: Sequence[Array], targets: Sequence[Array]) -> tuple[Array, Array]:
    """A link's targets hold the indices of other links, which move with them."""
    stacked = np.vstack(targets).astype(np.int32)
    if name == "link":
        counts = [len(each) for each in targets]
        stacked[:, 1:] += (stacked[:, 1:] >= 0) * np.repeat(np.cumsum(counts) - counts, counts)[:, None]
    return np.vstack(features), stacked
