"""The three places. A seed chooses their buildings, plants, colours and traffic."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes import figures, props
from bgsub_app.sources.scenes.camera import Camera, Sprite
from bgsub_app.sources.scenes.drawing import color, palette, pick
from bgsub_app.sources.scenes.terrain import Terrain
from bgsub_app.sources.scenes.traffic import Lane

_LEAVES = palette("4f7f32 5c8a34 437538 648a30")
_HORIZON = 1000


@dataclass(frozen=True)
class Place:
    """The fixed parts of a scene, and the lanes along which figures move."""

    camera: Camera
    terrain: Array
    props: list[Sprite]
    lanes: list[Lane]
    slant: complex  # where a pole of height 1 puts the tip of its shadow: right + 1j * down
    shade: tuple[float, float, float]  # the share of blue, green and red light that is left in a shadow
    swaying: list[Sprite] = field(default_factory=list)
    clouds_pass: bool = False


def _along(rng: Generator, camera: Camera, depth: float, spacing: float) -> Array:
    """Uneven places, from one side of the picture to the other."""
    xs = np.arange(-camera.reach(depth), camera.reach(depth) + spacing, spacing)
    return xs + spacing * rng.uniform(-0.25, 0.25, len(xs))


def _countryside(camera: Camera, rng: Generator, hills: float, cloudiness: float) -> Terrain:
    terrain = Terrain(camera, rng)
    terrain.sky(pick(rng, palette("6aa5e0 78aee2 5f9bd8")), color("e2edf0"), cloudiness)
    terrain.hills(color("a3bcc8"), hills)
    terrain.hills(color("7fa384"), hills / 2)
    terrain.ground(pick(rng, palette("5f9138 68943c 588c40")), color("9ab552"), _HORIZON, 0.06)
    return terrain


def street(size: tuple[int, int], rng: Generator) -> Place:
    camera = Camera(*size, eye=4.6, horizon=0.42)
    terrain = _countryside(camera, rng, hills=0.08, cloudiness=0.5)
    pavement = pick(rng, palette("c2b8a6 b8b4ac c4b09c"))
    terrain.paving(pavement, 25, 0.9)
    terrain.ground(color("5c5f66"), color("72737a"), 19, 0.035)
    terrain.stripe(pavement * 0.7, 19, 18.6)
    terrain.stripe(color("e6e2d4"), 14.7, 14.45, dash=1.6)
    terrain.paving(pavement, 11.6, 0.55)
    terrain.stripe(pavement * 1.1, 11.7, 11.45)

    standing, x = [], -camera.reach(24) - rng.uniform(0, 2)
    while x < camera.reach(24):
        bays = int(rng.integers(2, 5))
        standing.append(camera.sprite(props.house(rng, bays, pick(rng, (2, 2, 3))), x, 24))
        x += 2 * bays + pick(rng, (0, 0, 0, 2.5))
    for x in _along(rng, camera, 22.5, 11):
        standing.append(
            camera.sprite(props.tree(rng, pick(rng, _LEAVES), rng.uniform(4.5, 5.5), 0.16), x, 22.5)
        )
        standing.append(camera.sprite(props.bench(), x + 2, 22.5))
        standing.append(camera.sprite(props.lamp(), x + 5.5, 22))
    way = pick(rng, (-1, 1))
    lanes = [
        Lane(figures.walker, 20.3, -1.4 * way, first=0.8, period=13),
        Lane(figures.car, 17, 7 * way, first=rng.uniform(3.5, 4.5), period=8, margin=2.4),
        Lane(figures.car, 13, -5.5 * way, first=rng.uniform(1, 1.5), period=7, margin=2.4),
        Lane(figures.walker, 10.8, 1.45 * way, first=0.6, period=9),
        Lane(figures.dog, 10.1, -2.1 * way, first=rng.uniform(4, 6), period=17),
    ]
    return Place(camera, terrain.image, standing, lanes, 0.1 * way + 0.1j, (0.72, 0.68, 0.66))


def garden(size: tuple[int, int], rng: Generator) -> Place:
    """Seen from low down, so that those who pass have leaves and sky behind them."""
    camera = Camera(*size, eye=0.5, horizon=0.81)
    terrain = _countryside(camera, rng, hills=0.05, cloudiness=0.35)
    green = pick(rng, _LEAVES)
    terrain.ground(color("c9b48e"), color("dccba8"), 5.3, 0.05)
    terrain.ground(color("5f9138"), color("86a848"), 3.6, 0.12)

    standing = [camera.sprite(props.fence(camera.reach(11), color("f2eee4"), 0.5, 0.16), 0, 11)]
    for x in _along(rng, camera, 6.6, 0.6):
        standing.append(
            camera.sprite(props.flowers(rng, green, rng.uniform(0.25, 0.45)), x, rng.uniform(6.2, 7))
        )
    swaying = []
    for x in _along(rng, camera, 7.5, 1.8):
        height = pick(rng, (3.4, 4, 4.6)) * rng.uniform(0.95, 1.1)
        tree = props.tree(
            rng, green * rng.uniform(0.85, 1.05), height, leaf=0.09, cover=0.3, bare=0.6 / height
        )
        swaying.append(camera.sprite(tree, x, rng.uniform(7.2, 8)))
    way = pick(rng, (-1, 1))
    lanes = [
        Lane(figures.bird, 5.2, -2.2 * way, first=rng.uniform(2, 3), period=8, margin=0.3),
        Lane(figures.rambler, 4.8, -1.1 * way, first=rng.uniform(4.5, 5.5), period=12),
        Lane(figures.rambler, 4.2, 1.0 * way, first=1, period=11),
        Lane(figures.dog, 3.8, 1.6 * way, first=rng.uniform(7, 8), period=15),
    ]
    return Place(camera, terrain.image, standing, lanes, 0.25 * way + 0.06j, (0.78, 0.74, 0.7), swaying)


def farmyard(size: tuple[int, int], rng: Generator) -> Place:
    camera = Camera(*size, eye=3.2, horizon=0.38)
    terrain = _countryside(camera, rng, hills=0.11, cloudiness=0.55)
    terrain.ground(color("c2a678"), color("d9c498"), 22, 0.04)
    terrain.paving(pick(rng, palette("d4c0a0 ccbfa8 d6b898")), 13, 0.4)

    way = pick(rng, (-1, 1))
    standing = [camera.sprite(props.fence(camera.reach(26), color("a88860"), 1.2, 1.6), 0, 26)]
    for x in _along(rng, camera, 34, 7):
        tree = props.tree(rng, pick(rng, _LEAVES), rng.uniform(6, 9), 0.26, bare=0.3)
        standing.append(camera.sprite(tree, x, rng.uniform(30, 42)))
    standing.append(camera.sprite(props.barn(rng), way * rng.uniform(5, 8), 22))
    standing.append(camera.sprite(props.house(rng, 4, 1), -4 - way * rng.uniform(8, 11), 23))
    standing += [camera.sprite(props.bale(rng), x + rng.uniform(-0.2, 0.2), 21 - x / 4) for x in (-1.7, 0)]
    lanes = [
        Lane(figures.tractor, 14.5, -3 * way, first=rng.uniform(2, 3), period=16, margin=4.5),
        Lane(figures.walker, 10.8, -1.3 * way, first=rng.uniform(3, 4), period=12, margin=2),
        Lane(figures.walker, 8.6, 1.35 * way, first=0.3, period=11, margin=2),
        Lane(figures.dog, 7.2, 2.1 * way, first=rng.uniform(5, 7), period=14, margin=1.2),
    ]
    return Place(
        camera, terrain.image, standing, lanes, 0.95 * way + 0.3j, (0.68, 0.58, 0.52), clouds_pass=True
    )


PLACES: dict[str, Callable[[tuple[int, int], Generator], Place]] = {
    "plain": street,
    "foliage": garden,
    "light": farmyard,
}
