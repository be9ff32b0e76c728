"""Short labelled videos: objects and nuisances laid on a still or on real footage, and then filmed."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.random import Generator

from bgsub_app.training import casts, nuisances, textures
from bgsub_app.training.camera import Labelled, filmed
from bgsub_app.training.examples import Video
from bgsub_app.training.footage import LoadedSequence
from bgsub_app.training.textures import log_uniform

SHAPE = 160, 192
# The share of videos with few nuisances. Without them, the network doubts even the plainest evidence.
_CALM = 0.45


def on_still(random: Generator, footage: Sequence[LoadedSequence] = ()) -> Video:
    """A video whose labels are exact. Some of its scenes and objects come from `footage`."""
    frames, is_arena = int(log_uniform(random, 22, 120)), random.random() < 0.18
    still = (
        textures.arena(random, SHAPE)
        if is_arena
        else textures.still(random, SHAPE, [each.still for each in footage])
    )
    if random.random() < 0.08:  # night, or deep shade
        still *= log_uniform(random, 0.08, 0.4)
    scene = ((still.copy(), np.zeros(SHAPE, np.uint8)) for _ in range(frames))
    is_calm = is_arena or random.random() < _CALM
    composed = _composed(random, scene, frames, footage, 0.15 if is_calm else 1, 1)
    fps = float(random.choice([60, 30, 25, 25, 15, 10, 10, 5, 2]))
    # The first frames are drawn more often, as each differs much from the next in what the model knows.
    return Video(filmed(random, composed, frames, False), [1, 2, 3, 4] * 2 + list(range(frames)), fps, False)


def on_footage(random: Generator, footage: Sequence[LoadedSequence]) -> Video:
    weights = np.array([each.weight for each in footage])
    chosen = footage[random.choice(len(footage), p=weights / weights.sum())]
    stretch = chosen.stretch(random, int(log_uniform(random, 30, 150)))
    composed = _composed(random, chosen.view(random, stretch, SHAPE), len(stretch), footage, 0.3, 0.35)
    labelled = np.flatnonzero(np.isin(stretch, chosen.labelled))
    labelled = labelled[labelled >= min(len(stretch) // 4, labelled[-1])]
    return Video(
        filmed(random, composed, len(stretch), True), labelled.tolist(), chosen.fps / abs(stretch.step), True
    )


def as_it_is(footage: LoadedSequence) -> Video:
    return Video(
        zip(footage.images, footage.labels, strict=True), footage.labelled.tolist(), footage.fps, True
    )


def _composed(
    random: Generator,
    scene: Iterator[Labelled],
    frames: int,
    footage: Sequence[LoadedSequence],
    often: float,
    visited: float,
) -> Iterator[Labelled]:
    """`often` scales the chances of nuisances, and `visited` the chance of objects."""

    def sometimes(chance: float, *effects: nuisances.Maker) -> list[nuisances.Effect]:
        return [make(random, SHAPE, frames) for make in effects if random.random() < chance * often]

    first, frames, is_outdoors = next(scene), max(frames, 2), often == 1
    is_plain = first[0].std((0, 1)).max() < 12
    moving = sometimes(0.06 * is_outdoors, nuisances.clouds, nuisances.surf)
    moving += sometimes(0.09, nuisances.screen) + sometimes(0.14 * is_outdoors, nuisances.water)
    moving += sometimes(0.11 * is_outdoors, nuisances.foliage, nuisances.foliage)
    over = sometimes(0.15, nuisances.local_light, nuisances.local_light) + sometimes(0.07, nuisances.weather)
    over += sometimes(0.4 if is_plain else 0.08, nuisances.mist)
    if often < 0.2 and not is_plain:  # a calm view shows best what sets one nuisance apart from objects
        moving += sometimes(0.2 / often, nuisances.screen)
        over += sometimes(0.2 / often, nuisances.local_light)
    if random.random() < 0.12 * often:
        moving.insert(0, nuisances.sunshine(random, first[0], frames))
    objects = []
    if random.random() < 0.93 * visited:
        cutouts = [each.cutouts[random.integers(len(each.cutouts))] for each in footage if each.cutouts]
        if random.random() < (0.3 if is_plain else 0.14):
            over.insert(0, casts.swarm(random, first[0], frames))
        else:
            cast = (casts.visitors, casts.traffic, casts.sitter)[random.choice(3, p=(0.7, 0.2, 0.1))]
            objects = cast(random, first[0], frames, [] if is_plain and random.random() < 0.6 else cutouts)
    sun = np.array(
        [[1, random.uniform(-1.6, 1.6), 0], [0, random.choice([-1, 1]) * random.uniform(0.2, 0.9), 0]]
    )
    if random.random() < 0.25:  # seen from above, a shadow is the object's outline, shifted
        sun = np.c_[np.eye(2), random.uniform(-0.7, 0.7, 2)]
    skylight = 1 + random.uniform(0, 0.25) * np.array([-1, 0, 1])
    dimming = (1 - log_uniform(random, 0.15, 0.85) ** skylight).astype("f4")
    softness = log_uniform(random, 0.5, 3) if random.random() < min(0.55, 1.5 * often) and not is_plain else 0
    gloss = random.uniform(0.1, 0.4) if random.random() < 0.15 else 0
    for index, (image, labels) in enumerate(chain([first], scene)):
        for effect in moving:
            effect(index, image, labels)
        for each in objects if softness else ():
            each.shade(index, image, labels, sun, dimming, softness)
        for each in objects if gloss else ():
            each.reflect(index, image, gloss)
        for each in objects:
            each.draw(index, image, labels)
        for effect in over:
            effect(index, image, labels)
        yield image, labels
