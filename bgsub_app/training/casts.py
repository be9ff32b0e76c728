"""Which objects a composite has, and how they move: visitors, traffic, someone who fidgets, or a swarm."""

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training import objects, textures
from bgsub_app.training.nuisances import Effect
from bgsub_app.training.objects import FOREGROUND, PastedObject
from bgsub_app.training.textures import Shape, log_uniform, smooth_noise


def visitors(random: Generator, backdrop: Array, frames: int, cutouts: list[Array]) -> list[PastedObject]:
    """A few objects of like size, which wander and rest."""
    usual, kind = log_uniform(random, 2.2, 70) if random.random() < 0.96 else 130, random.random()
    cast = []
    for _ in range(random.integers(1, int(np.clip(90 / usual, 2, 9)) + 1)):
        radius = max(usual * log_uniform(random, 0.5, 1.6), 1.4)
        path, heading = _wandering(random, backdrop.shape[:2], frames, radius)
        turns = np.zeros(frames)
        if kind < 0.25:
            sprite = objects.slender_sprite(random, radius + 4)
            turns = heading + random.choice([0, 0, random.uniform(0, np.pi)])
        elif kind < 0.4:
            sprite = objects.person_sprite(random, radius + 5)
        else:
            sprite = objects.random_sprite(random, radius, cutouts)
        if (coat := random.random()) < 0.35:
            _camouflage(random, sprite, backdrop, path)
        elif coat < 0.7:
            _dye(random, sprite)
        travelled = np.nancumsum(np.hypot(*np.diff(path, axis=0, prepend=path[:1]).T))
        sways = random.choice([0, 0.06, 0.15]) * np.sin(travelled * 2 / (radius + 3))
        sways += random.choice([0, 0, 0.01, 0.03]) * np.sin(np.arange(frames) * random.uniform(0.05, 0.5))
        cast.append(PastedObject(sprite, path, turns, sways))
    return cast


def traffic(random: Generator, backdrop: Array, frames: int, _: list[Array]) -> list[PastedObject]:
    """Vehicles in lanes, from specks in haze to a lorry that is longer than the view."""
    radius = log_uniform(random, 4, 45) if random.random() < 0.7 else log_uniform(random, 45, 220)
    heading = random.choice([0, random.uniform(0, np.pi)])
    along, middle = np.array([np.cos(heading), np.sin(heading)]), np.divide(backdrop.shape[1::-1], 2)
    speed, is_faint = log_uniform(random, 0.4 + radius / 40, 3 + radius / 3), random.random() < 0.4
    lanes = random.uniform(-60, 60) + radius * random.uniform(1, 2) * np.arange(random.integers(1, 4))
    cast = []
    for _vehicle in range(random.integers(1, int(np.clip(200 / radius, 1, 14)) + 1)):
        lane = random.integers(len(lanes))
        way = (-1) ** lane * speed * (np.arange(frames) - random.uniform(0.1, 1) * frames)
        way += random.uniform(-90, 90)
        path = middle + lanes[lane] * along[::-1] * (-1, 1) + way[:, None] * along
        sprite = objects.vehicle_sprite(random, radius * log_uniform(random, 0.75, 1.5))
        if is_faint:
            _camouflage(random, sprite, backdrop, path)
        elif random.random() < 0.3:
            _dye(random, sprite)
        cast.append(PastedObject(sprite, path, np.full(frames, heading), np.zeros(frames)))
    return cast


def sitter(random: Generator, backdrop: Array, frames: int, cutouts: list[Array]) -> list[PastedObject]:
    """Someone who is in view from the first frame, fidgets, and may then leave."""
    radius, pace = log_uniform(random, 20, 150), log_uniform(random, 4, 30)
    is_upright = random.random() < 0.6
    sprite = (
        objects.person_sprite(random, radius)
        if is_upright
        else objects.random_sprite(random, 0.6 * radius, cutouts)
    )
    across, down, turns, sways = (smooth_noise(random, (1, frames), pace)[0] for _ in range(4))
    reach = log_uniform(random, 0.4, 6)
    gone = (np.arange(frames) - random.uniform(0.4, 1.6) * frames).clip(0) * random.choice([-1, 1])
    path = np.c_[reach * across + gone * log_uniform(random, 1, 12), 0.3 * reach * down]
    path += random.uniform(0.25, 0.75, 2) * backdrop.shape[1::-1]
    return [PastedObject(sprite, path, turns * 0.4 * reach / radius, sways * 0.4 * reach / radius)]


def swarm(random: Generator, backdrop: Array, frames: int) -> Effect:
    """Up to dozens of small, plain animals of any contrast, which drift, glide, or rest and dart."""
    shape, girth = backdrop.shape[:2], log_uniform(random, 1, 4)
    length = girth * random.choice([1, 1, 1.5, 3, random.uniform(4, 9), 18 / girth])
    most = min(80, 0.03 * np.prod(shape) / (girth * length))
    count = int(log_uniform(random, random.choice([1, most / 3]), most))
    headings = random.normal(0, random.choice([0, 0.03, 0.2, 2]), (frames, count)).cumsum(0)
    headings += random.integers(24, size=count) * np.pi / 12
    speeds = log_uniform(random, 0.3, 3.5) * random.uniform(0.6, 1.4, count)
    if random.random() < 0.4:
        urge = smooth_noise(random, (count, frames), 0.5, log_uniform(random, 8, 40)).T
        speeds = 2 * speeds * (urge > random.uniform(0, 1))
    travelled = (speeds * np.exp(1j * headings)).cumsum(0)
    places = np.dstack([travelled.real, travelled.imag]) + random.uniform(0, 200, (count, 2))
    places = places % np.add(shape[::-1], 20) - 10
    turns = np.degrees(headings) * (length > girth)
    starts = random.integers(1, frames // 2 + 2, count) * (random.random() < 0.5)
    paint = np.full(3, random.choice([0, 0, 255])) if random.random() < 0.7 else textures.color(random)
    opacity = random.choice([log_uniform(random, 9, 60), random.uniform(30, 220)]) / (
        np.abs(paint - backdrop.mean((0, 1))).max() + 1
    )
    painted, blur = np.full((*shape, 3), paint, np.float32), random.uniform(0.3, 1.1)

    def draw(index: int, image: Array, labels: Array) -> None:
        layer, present = np.zeros(shape, np.uint8), starts <= index
        for place, turn in zip(places[index, present].tolist(), turns[index, present], strict=True):
            cv2.ellipse(layer, (place, (2 * length - 1, 2 * girth - 1), turn), (255,), -1, cv2.LINE_AA)
        cover = cv2.GaussianBlur(layer * np.float32(min(opacity, 1) / 255), (0, 0), blur)
        image[...] = cv2.blendLinear(painted, image, cover, 1 - cover)
        labels[layer > 127] = FOREGROUND

    return draw


def _camouflage(random: Generator, sprite: Array, backdrop: Array, path: Array) -> None:
    """Move the sprite's colours towards those of the ground that it crosses."""
    x, y = np.clip(np.nanmedian(path, 0), 0, np.subtract(backdrop.shape[1::-1], 1)).astype(int)
    ground, paint = backdrop[max(y - 9, 0) : y + 9, max(x - 9, 0) : x + 9].mean((0, 1)), sprite[..., :3]
    contrast = paint - ground if random.random() < 0.6 else (paint - ground).mean(2, keepdims=True)
    paint[...] = ground + log_uniform(random, 0.15, 0.8) * contrast


def _dye(random: Generator, sprite: Array) -> None:
    """Give the sprite one strong colour, which may be vivid or nearly black, and keep some of its pattern."""
    paint, dye = sprite[..., :3], random.uniform(-40, 295, 3) * random.choice([1, 1, 1, 0.15])
    paint[...] = (dye + random.choice([0, 0.3, 1]) * (paint - paint.mean((0, 1)))).clip(0, 255)


def _wandering(random: Generator, shape: Shape, frames: int, radius: float) -> tuple[Array, Array]:
    """An object's centre in each frame, NaN before it comes; and its heading."""
    is_creeping = random.random() < 0.15
    speed = log_uniform(random, 0.05, 0.4) if is_creeping else log_uniform(random, 0.3, 5 + radius / 2)
    heading = random.uniform(0, 2 * np.pi) + random.normal(0, random.choice([0, 0.03, 0.15]), frames).cumsum()
    walking = np.ones(frames)
    if random.random() < 0.55:
        start = random.integers(frames) * (random.random() < 0.75)
        walking[start : start + int(log_uniform(random, 10, max(2 * frames, 10)))] = 0
    path: Array = np.cumsum(speed * walking[:, None] * np.c_[np.cos(heading), np.sin(heading)], 0)
    path += random.random(2) * shape[::-1] - path[random.integers(frames) * (random.random() < 0.8)]
    is_in_view = (np.abs(path[0] - np.divide(shape[::-1], 2)) < np.divide(shape[::-1], 2) + radius).all()
    if is_in_view and random.random() < 0.5:  # it comes from behind something, or between two frames
        path[: random.integers(1, frames // 2 + 2)] = np.nan
    return path, heading
