"""Short labelled videos: objects and nuisances laid on a still or on real footage, and then filmed."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training import nuisances, textures
from bgsub_app.training.camera import Labelled, filmed
from bgsub_app.training.examples import Video
from bgsub_app.training.footage import LoadedSequence
from bgsub_app.training.objects import PastedObject
from bgsub_app.training.textures import log_uniform

SHAPE = 160, 192


def on_still(random: Generator, footage: Sequence[LoadedSequence] = ()) -> Video:
    """Everything is known of this one. Some of its scenes and objects come from `footage`."""
    frames, is_arena = int(log_uniform(random, 22, 120)), random.random() < 0.1
    still = (
        textures.floor(random, SHAPE)
        if is_arena
        else textures.still(random, SHAPE, [each.still for each in footage])
    )
    scene = ((still.copy(), np.zeros(SHAPE, np.uint8)) for _ in range(frames))
    composed = _composed(random, scene, frames, footage, 0.3 if is_arena else 1, 1)
    fps = float(random.choice([60, 30, 25, 25, 15, 10, 10, 5, 2]))
    return Video(filmed(random, composed, frames, False), range(2, frames), fps, False)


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
    """`often` scales the chances of nuisances, and `visited` that of objects."""

    def sometimes(chance: float, *effects: nuisances.Maker) -> list[nuisances.Effect]:
        return [make(random, SHAPE, max(frames, 2)) for make in effects if random.random() < chance * often]

    first = next(scene)
    moving = sometimes(0.07 * (often == 1), nuisances.clouds) + sometimes(0.1, nuisances.screen)
    moving += sometimes(0.12 * (often == 1), nuisances.water, nuisances.foliage, nuisances.foliage)
    over = sometimes(0.18, nuisances.local_light, nuisances.local_light) + sometimes(0.09, nuisances.weather)
    if random.random() < 0.12 * often:
        moving.insert(0, nuisances.sunshine(random, first[0], frames))
    objects = _objects(random, first[0], frames, footage) if random.random() < 0.9 * visited else []
    sun = np.array([[1, random.uniform(-1.2, 1.2)], [0, random.choice([-1, 1]) * random.uniform(0.2, 0.8)]])
    dimming = (
        1 - log_uniform(random, 0.15, 0.85) ** (1 + random.uniform(0, 0.2) * np.array([-1, 0, 1]))
    ).astype("f4")
    softness = log_uniform(random, 0.5, 3) if random.random() < 0.5 else 0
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


def _objects(
    random: Generator, backdrop: Array, frames: int, footage: Sequence[LoadedSequence]
) -> list[PastedObject]:
    radius = log_uniform(random, 2.2, 70) if random.random() < 0.96 else 130
    count = random.integers(1, int(np.clip(90 / radius, 2, 9)) + 1)
    cutouts = [each.cutouts[random.integers(len(each.cutouts))] for each in footage if each.cutouts]
    if backdrop.std((0, 1)).max() < 8 and random.random() < 0.6:  # lab animals are as plain as their floors
        cutouts = []
    return [
        PastedObject(random, backdrop, frames, cutouts, max(radius * log_uniform(random, 0.5, 1.6), 1.4))
        for _ in range(count)
    ]
