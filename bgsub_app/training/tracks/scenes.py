"""Clips: random scenes that are drawn and filmed, or real ones, put through the real model."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app import Subtractor, labelled
from bgsub_app.images import Array, to_bgr8
from bgsub_app.model.bands import SERIAL
from bgsub_app.model.preprocessing import to_planes
from bgsub_app.training import nuisances, textures
from bgsub_app.training.camera import filmed
from bgsub_app.training.objects import FOREGROUND
from bgsub_app.training.textures import log_uniform
from bgsub_app.training.tracks import casts, clutter
from bgsub_app.training.tracks.actors import Actor
from bgsub_app.training.tracks.casts import Stage
from bgsub_app.training.tracks.labels import members, moving
from bgsub_app.training.tracks.truth import CLUTTER, MOST_OBJECTS, UNKNOWN, Clip

RATES = 0.1, 1, 1, 2, 5, 7, 10, 10, 10, 15, 15, 15, 20, 25, 25, 25, 30, 30, 60
CASTS: Sequence[Callable[[Stage], list[Actor]]] = (
    *[casts.crowd, casts.traffic] * 6,
    *[casts.arena, casts.visitors] * 4,
    *[lambda _: []] * 2,
    casts.visitors,
    casts.swarm,
    *[casts.glimpses] * 2,
)


def generated(random: Generator, stills: list[Array], cutouts: list[Array]) -> Clip:
    """Some of its scenes and objects are the given ones. Some clips get the masks of plain differencing."""
    cast, width = CASTS[int(random.integers(len(CASTS)))], 4 * round(log_uniform(random, 42, 85))
    width *= 2 if random.random() < 0.1 else 1
    shape, fps = (2 * round(width * random.uniform(0.28, 0.38)), width), float(random.choice(RATES))
    times = np.arange(round(log_uniform(random, 70, 240) * min(fps / 5, 1) ** 0.3)) / fps
    is_floor = random.random() < (0.6 if cast in (casts.arena, casts.swarm) else 0.12)
    still = (textures.floor(random, shape) if is_floor else textures.still(random, shape, stills)).clip(
        0, 255
    )
    stage = Stage(random, shape, times, still.mean((0, 1)), cutouts)
    actors = cast(stage)
    population = sum(not each.code for each in actors) * (cast is casts.arena and random.random() < 0.65)
    for each in actors if not population else ():  # a dropping is clutter only among a known number
        each.code *= each.code != CLUTTER["in_place"]
    if population and random.random() < 0.25:
        actors.append(casts.hand(stage, float(actors[0].lengths[0]) * random.uniform(3, 7)))

    is_plain, often = random.random() < 0.3, 3 if not actors else 1.5 if cast is casts.visitors else 0.4
    boxes, is_moving = (
        np.zeros((len(times), len(actors) + 1, 4), np.float32),
        np.zeros((len(times), len(actors) + 1), bool),
    )
    for number, each in enumerate(actors, 1):
        is_moving[:, number] = np.convolve(each.is_moving, np.ones(max(round(fps / 4), 1)))[: len(times)] > 0
    empty, *scene = _composed(
        stage, still.astype(np.float32), actors, boxes, often * (cast is not casts.arena), is_plain
    )
    if is_plain:
        grain = random.choice([0, 1, 3]) * random.standard_normal((5, *shape, 1), np.float32)
        images = [cv2.convertScaleAbs((image + grain[random.integers(5)]).clip(0)) for image, _ in scene]
        codes = [each for _, each in scene]
        planes, posteriors = _differenced(random, cv2.convertScaleAbs(empty[0].clip(0)), images)
    else:
        images, codes = map(list, zip(*filmed(random, scene, len(times), random.random() < 0.6), strict=True))
        prior = 0.05 if random.random() < 0.6 else log_uniform(random, 0.02, 0.5)
        samples = images * (random.random() < 0.75)
        planes, posteriors = _modelled(images, times, samples, prior)
    truth = np.array(codes), boxes, is_moving, np.ones(is_moving.shape, np.uint8)
    return Clip("", int(population), times, planes, posteriors, *truth)


def real(sequence: labelled.Sequence) -> Clip:
    """Each connected region of its labels stands for an object."""
    with sequence.open() as source:
        fps = source.fps
    images, labels = zip(*((to_bgr8(image), truth) for image, truth in sequence), strict=True)
    times = np.arange(len(images)) / fps
    planes, posteriors = _modelled(list(images), times, list(images), 0.05)
    codes, boxes = np.zeros(posteriors.shape, np.uint8), np.zeros((len(times), MOST_OBJECTS, 4), np.float32)
    for index, label in enumerate(labels):
        label = cv2.resize(label, posteriors.shape[:0:-1], interpolation=cv2.INTER_NEAREST)
        _, regions, stats, _ = cv2.connectedComponentsWithStats((label == FOREGROUND).view(np.uint8))
        codes[index] = np.where(label == 85, UNKNOWN, regions.clip(0, MOST_OBJECTS - 1))
        stats[:, 2:4] += stats[:, :2]
        boxes[index, 1 : len(stats)] = stats[1:MOST_OBJECTS, :4]
    return Clip(
        sequence.name, 0, times, planes, posteriors, codes, boxes, moving(codes, fps), members(codes, times)
    )


def _composed(
    stage: Stage, still: Array, actors: list[Actor], boxes: Array, often: float, is_plain: bool
) -> Iterator[tuple[Array, Array]]:
    """The scene without its actors, and then each frame with its codes. Fills `boxes`."""
    random, shape, frames = stage.random, stage.shape, len(stage.times)

    def sometimes(chance: float, *makers: Callable[[Stage], clutter.Effect]) -> list[clutter.Effect]:
        return [make(stage) for make in makers if random.random() < chance * often]

    def natural(make: nuisances.Maker) -> Callable[[Stage], clutter.Effect]:
        return lambda _: make(random, shape, frames)

    behind = sometimes(
        0.07 * (1 + is_plain), clutter.clock, clutter.lamp, clutter.glints, clutter.ticker, clutter.screen
    )
    behind += sometimes(
        0.1 / (1 + 3 * is_plain),
        natural(nuisances.foliage),
        natural(nuisances.foliage),
        natural(nuisances.water),
    )
    before = sometimes(0.06 * (1 + is_plain), clutter.web, clutter.rain, clutter.snow, clutter.insects)
    light = sometimes(
        0.07 * (not is_plain), clutter.mist, natural(nuisances.local_light), natural(nuisances.local_light)
    )
    posts = np.zeros(shape, np.uint8)
    for _ in range(random.choice([0, 0, 0, 1, 2])):
        place, (width, height) = (
            stage.somewhere(),
            (log_uniform(random, 2, shape[1] / 4), log_uniform(random, shape[0] / 5, 2 * shape[0])),
        )
        cv2.rectangle(
            posts, (round(place.real), round(place.imag - height / 2), round(width), round(height)), (1,), -1
        )
    still = np.where(posts[..., None] * (random.random() < 0.6), textures.color(random), still)
    sun = (
        np.array([[1, random.uniform(-1, 1)], [0, random.uniform(-0.5, 0.5)]])
        if random.random() < 0.5
        else np.eye(2)
    )
    dimming = np.float32(random.uniform(0.2, 0.75) * (random.random() < 0.35 and not is_plain))
    for index in range(-1, frames):
        image, codes = still.copy(), np.zeros(shape, np.uint8)
        for effect in behind:
            effect(max(index, 0), image, codes)
        present = [(number, each) for number, each in enumerate(actors, 1) if index >= 0]
        for _, each in present if dimming else ():
            if shadow := each.placed(index, shape, sun):
                image[shadow[0]] *= 1 - dimming * shadow[1][..., 3:]
                codes[shadow[0]][shadow[1][..., 3] > 0.5] = CLUTTER["light"]
        for number, each in sorted(
            present, key=lambda pair: np.nan_to_num(pair[1].places[index].imag + pair[1].lengths[index] / 2)
        ):
            if placed := each.placed(index, shape):
                area, sprite = placed
                left, top, width, height = cv2.boundingRect((sprite[..., 3] > 0.3).view(np.uint8))
                boxes[index, number] = np.add(
                    (left, top, left + width, top + height), (area[1].start, area[0].start) * 2
                ) * (not each.code)
                cover = sprite[..., 3] * np.float32(each.opacity) * (1 - posts[area])
                image[area] = cv2.blendLinear(
                    cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR), image[area], cover, 1 - cover
                )
                codes[area][cover > 0.15] = each.code or number
        for effect in before if index >= 0 else ():
            effect(index, image, codes)
        for effect in light if index >= 0 else ():
            effect(index, image, lit := np.zeros(shape, np.uint8))
            codes[(lit > 0) & (codes == 0)] = CLUTTER["light"]
        yield image, codes


def _modelled(images: list[Array], times: Array, samples: list[Array], prior: float) -> tuple[Array, Array]:
    with Subtractor(threads=1, scale=1, prior=prior) as model:
        if samples:
            model.warm_start(samples[: 500 : max(min(len(samples), 500) // 14, 1)], (), samples[12:0:-2])
        results = [model.apply(image, time) for image, time in zip(images, times, strict=True)]
    posteriors = [cv2.convertScaleAbs(each.working_posterior, alpha=255) for each in results]
    return np.array([each.working_planes for each in results]), np.array(posteriors)


def _differenced(random: Generator, empty: Array, images: list[Array]) -> tuple[Array, Array]:
    threshold, sure, kernel = (
        random.uniform(12, 30),
        np.uint8(random.integers(220, 256)),
        np.ones((3, 3), np.uint8),
    )
    masks = (np.maximum.reduce(cv2.split(cv2.absdiff(image, empty))) > threshold for image in images)
    posteriors = [cv2.morphologyEx(mask * sure, cv2.MORPH_CLOSE, kernel) for mask in masks]
    return np.array([to_planes(image, empty.shape[1::-1], SERIAL) for image in images]), np.array(posteriors)
