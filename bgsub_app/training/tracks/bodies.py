"""Random figures, each as a few poses: float32 BGR with a cover from 0 to 1, facing right."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.objects import random_sprite
from bgsub_app.training.textures import color, log_uniform, smooth_noise

POSES = 6
SIDE = 96  # pixels of the canvas, which spans -1 to 1

Stroke = tuple[int, float, Sequence[complex]]
"""A paint's index, a thickness, and points. Without thickness they are a polygon."""
Figure = Callable[[float], Iterator[Stroke]]
"""Gives the strokes for a phase of the gait."""


def walker(random: Generator) -> Figure:
    build, stride, has_bag = random.uniform(0.3, 0.5), random.uniform(0.05, 0.45), random.random() < 0.2

    def strokes(phase: float) -> Iterator[Stroke]:
        for way in (1, -1):
            swing = way * stride * np.sin(phase) + way * 0.08
            yield 0, build / 2, [way * 0.06 + 0.1j, 0.6 * swing + 0.5j, swing + 0.88j]
            yield 1, build / 3, [way * build / 3 - 0.55j, way * build / 2 - swing / 2]
        yield 1, build, [-0.45j, 0j]
        yield 2, 0.24, [-0.83j, -0.8j]
        if has_bag:
            yield 3, 0.25, [0.3 + 0.1j, 0.3 + 0.2j]

    return strokes


def person_from_above(random: Generator) -> Figure:
    depth, stride, reach = random.uniform(0.6, 0.9), random.uniform(0.2, 0.7), random.choice([0.5, 0.5, 0.95])

    def strokes(phase: float) -> Iterator[Stroke]:
        for way in (1, -1):
            yield 0, 0.28, [way * 0.25j, way * (0.25j + stride * np.sin(phase))]
            yield 2, 0.15, [0j, way * reach * 1j]
        yield 1, depth, [-0.3j, 0.3j]
        yield 3, 0.5, [0j, 0.05]

    return strokes


def vehicle(random: Generator, is_lorry: bool, view: int) -> Figure:
    """The view is from above, from the side, or from the front."""
    half = random.uniform(*[(0.35, 0.5), (0.28, 0.42), (0.6, 0.85)][view]) * (
        0.6 if is_lorry and view < 2 else 1
    )
    marks, gap = random.uniform(-0.7, 0.4, 2), random.choice([0, 0.06])

    def box(left: float, top: float, right: float, bottom: float) -> list[complex]:
        return [x + half * y * 1j for x, y in ((left, top), (right, top), (right, bottom), (left, bottom))]

    def strokes(_: float) -> Iterator[Stroke]:
        roof = -0.1 if view and not is_lorry else -1
        yield 1, 0, box(-0.95, roof, 0.65 - gap, 0.8)
        yield 2 if is_lorry else 1, 0, box(0.65, roof, 0.95, 0.8)
        if is_lorry:
            yield 3, 0, box(marks.min(), -0.4, marks.max(), 0)
        else:
            yield 1, 0, box(-0.65, -1, 0.55, 0)
            yield 0, 0, box(-0.5, -0.8, 0.45, -0.15) if view else box(0.2, -0.8, 0.5, 0.6)
        for x in (-0.6, 0.6) if view else ():
            yield 4, 0.55 * min(half, 0.5), [x + 0.75j * half] * 2

    return strokes


def animal(random: Generator) -> Figure:
    girth, taper, bend = log_uniform(random, 0.15, 0.9), random.uniform(0, 0.9), random.uniform(0, 0.35)
    tail, legs = random.random() < 0.35, random.choice([0, 0, 2, 3])

    def strokes(phase: float) -> Iterator[Stroke]:
        back = np.linspace(0, 1, 8)
        spine = (1 - girth / 2) * (0.9 - (1.2 if tail else 1.8) * back) + 1j * bend * back**2 * np.sin(phase)
        if tail:
            yield 2, 0.05, [spine[-1], -0.95 - 1j * bend * np.cos(phase)]
        for leg in range(legs):
            yield (
                2,
                0.05,
                [spine[2 * leg + 1] + way * (0.7j * girth + 0.1 * np.sin(phase + leg)) for way in (1, -1)],
            )
        for at, share in zip(range(len(spine) - 1), back, strict=False):
            yield 1, girth * (1 - taper * abs(share - 0.25)), spine[at : at + 2]

    return strokes


def painted(random: Generator, figure: Figure, paints: Sequence[Array]) -> list[Array]:
    """Its poses, with a grain that moves with it."""
    grain = random.choice([0, 3, 10, 25]) * smooth_noise(random, (SIDE, SIDE), log_uniform(random, 3, 25))
    poses = []
    for phase in np.arange(POSES) * 2 * np.pi / POSES:
        canvas = np.full((SIDE, SIDE, 4), (*paints[1], 0), np.float32)
        for paint, thickness, points in figure(phase):
            places = (np.array(points, complex) + 1 + 1j) * SIDE / 2
            corners, ink = [np.c_[places.real, places.imag].astype(np.int32)], (*paints[paint].tolist(), 1)
            if thickness:
                cv2.polylines(canvas, corners, False, ink, max(round(thickness * SIDE / 2), 1))
            else:
                cv2.fillPoly(canvas, corners, ink)
        canvas[..., :3] += grain[..., None]
        poses.append(canvas)
    return poses


def palette(random: Generator, ground: Array, camouflage: float) -> list[Array]:
    """Five paints, each with this chance of being much like the `ground`. The last is dark."""
    paints = [color(random) * random.choice([1, 1, 0.4]) for _ in range(4)]
    faint = [ground + random.uniform(0.05, 0.4) * (each - ground) for each in paints]
    return [
        *(b if random.random() < camouflage else a for a, b in zip(paints, faint, strict=True)),
        np.full(3, 25.0),
    ]


def cut_out(random: Generator, cutouts: list[Array]) -> list[Array]:
    """One of these uint8 pictures of real objects, in other colours."""
    chosen = cutouts[random.integers(len(cutouts))]
    zoom = SIDE / max(chosen.shape[:2])
    chosen = cv2.resize(chosen, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    sprite = np.dstack([chosen[..., random.permutation(3)] * random.uniform(0.6, 1.3), chosen[..., 3] / 255])
    return bent(random, np.pad(sprite.astype(np.float32), [(2, 2), (2, 2), (0, 0)]))


def anything(random: Generator, cutouts: list[Array]) -> list[Array]:
    """A cut-out or a random shape; or a ball or a box of one colour, which is as plain as an insect."""
    if random.random() < 0.6:
        return bent(random, random_sprite(random, SIDE / 2.6, cutouts))
    half, is_round = random.choice([0.9, random.uniform(0.4, 0.9)]), random.random() < 0.7
    box = [x + half * y * 1j for x, y in ((-0.9, -1), (0.9, -1), (0.9, 1), (-0.9, 1))]
    stroke: Stroke = (1, 2 * half, [half - 0.9, 0.9 - half]) if is_round else (1, 0, box)
    paint = random.uniform(0, 255, 3) if random.random() < 0.6 else np.full(3, random.choice([20.0, 245.0]))
    return painted(random, lambda _: iter([stroke]), [paint] * 2)[:1]


def bent(random: Generator, sprite: Array) -> list[Array]:
    """Poses in which a part of it moves."""
    shape, (y, x) = sprite.shape[:2], np.indices(sprite.shape[:2], np.float32)
    where = np.clip(smooth_noise(random, shape, SIDE / 3) + random.uniform(-0.5, 1), 0, 1) * log_uniform(
        random, 1.5, 5
    )
    across, down = (where * smooth_noise(random, shape, SIDE / 3) for _ in range(2))
    phases = np.arange(POSES, dtype=np.float32) * np.float32(2 * np.pi / POSES)
    return [
        cv2.remap(sprite, x + across * np.sin(each), y + down * np.cos(each), cv2.INTER_LINEAR)
        for each in phases
    ]
