"""What changes a picture and is no object. Each function gives an effect that works in place on a frame."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.objects import LIGHT
from bgsub_app.training.textures import Shape, color, log_uniform, polygon, smooth_noise

Effect = Callable[[int, Array, Array], None]
"""Takes the frame's number, its float32 BGR image, and its labels."""
Maker = Callable[[Generator, Shape, int], Effect]


def local_light(random: Generator, shape: Shape, frames: int) -> Effect:
    """A patch of sun or shade that comes, a beam or a cloud's edge that sweeps, or a lamp's hot spot."""
    kind, large = random.choice(["patch", "beam", "cloud"]), (2 * shape[0], 2 * shape[1])
    field: Array = np.zeros(large, np.float32)
    centre = (0.5 + random.random(2)) * shape[::-1]
    if kind == "patch":
        cv2.fillPoly(field, [polygon(random, centre, log_uniform(random, 35, 130))], (1,))
        field *= smooth_noise(random, large, 8) > random.choice([-9, -9, 0])  # dappled
        field = cv2.GaussianBlur(field, (0, 0), log_uniform(random, 0.8, 5))
    elif kind == "beam":
        offsets = (np.indices(large, np.float32).T - centre[::-1]) / random.uniform(20, 100, 2)
        field = np.exp(-(offsets**2).sum(2).T).astype(np.float32, order="C")
    else:
        field = np.clip(0.5 + smooth_noise(random, large, 90, 2) * log_uniform(random, 0.5, 6), 0, 1)
    gain = log_uniform(random, 1.15, 3.2 if kind == "beam" else 2.1) ** random.choice([1, 1, -1])
    change = (gain ** (1 + random.uniform(0, 0.2) * np.array([-1, 0, 1])) - 1).astype(np.float32)
    velocity = random.normal(0, 1, 2) * (0 if kind == "patch" else random.choice([0, 1, 3, 8]))
    start, ramp = random.integers(frames), log_uniform(random, 1, 40)

    def shine(index: int, image: Array, labels: Array) -> None:
        if index > start:
            move = np.c_[np.eye(2), velocity * (index - start - ramp) - np.divide(shape[::-1], 2)]
            lit: Array = cv2.warpAffine(field, move, shape[::-1], borderMode=cv2.BORDER_REPLICATE)
            lit *= min((index - start) / ramp, 1)
            image *= cv2.merge([1 + lit * each for each in change])
            labels[(lit * abs(gain - 1) > 0.1) & (labels == 0)] = LIGHT

    return shine


def foliage(random: Generator, shape: Shape, frames: int) -> Effect:
    """Leaves and branches that sway before the scene, or the scene's own plants, in gusts."""
    where = np.clip(3 * smooth_noise(random, shape, 100, 2) + random.uniform(-1, 5), 0, 1)
    grain, size = log_uniform(random, 1.5, 6), log_uniform(random, 10, 90)
    waves = _waves(
        random, frames, log_uniform(random, 0.03, 0.7), lambda: smooth_noise(random, shape, size) * where
    )
    flutter = _waves(random, frames, 1, lambda: smooth_noise(random, shape, 2 * grain) * where * 0.15)
    gusts = np.exp(random.uniform(0.2, 1.1) * smooth_noise(random, (1, frames), random.uniform(10, 50))[0])
    reaches = np.minimum(log_uniform(random, 0.4, 5) * gusts, 12)
    density = smooth_noise(random, shape, grain) + 0.7 * smooth_noise(random, shape, 5 * grain)
    cover = (np.clip(2 * density + random.uniform(-1, 3), 0, 1) * where * (random.random() < 0.7)).astype(
        "f4"
    )
    shading = np.exp(random.uniform(0.1, 0.7) * smooth_noise(random, shape, grain))[..., None]
    leaves = np.minimum(shading * color(random) * np.float32(0.7), 255)
    has_leaves, (y, x) = cover.any(), np.indices(shape, np.float32)

    def sway(index: int, image: Array, _: Array) -> None:
        moves = [float(reaches[index]) * (a + b) for a, b in zip(waves(index), flutter(index), strict=True)]

        def moved(picture: Array) -> Array:
            return cv2.remap(picture, x + moves[0], y + moves[1], 1, borderMode=cv2.BORDER_REFLECT)

        if has_leaves:
            image[...] = cv2.blendLinear(moved(leaves), image, (share := moved(cover)), 1 - share)
        else:
            image[...] = moved(image)

    return sway


def water(random: Generator, shape: Shape, frames: int) -> Effect:
    """Ripples, swell and glints, which may also bend what the water mirrors."""
    where = np.clip(3 * smooth_noise(random, shape, 100, 2) + random.uniform(-1, 6), 0, 1)
    grain, stretch, pace = log_uniform(random, 1.5, 10), random.uniform(2, 7), log_uniform(random, 0.06, 1)
    waves = _waves(random, frames, pace, lambda: smooth_noise(random, shape, grain, stretch))
    swell = np.exp(random.uniform(0, 0.6) * smooth_noise(random, shape, 20, 4))
    contrast, flow, crests = log_uniform(random, 2, 30), random.normal(0, 0.7), random.choice([-1, 1, 1])
    bending, (y, x) = random.choice([0, 1]) * log_uniform(random, 0.5, 4), np.indices(shape, np.float32)
    tint = (crests * contrast * (1 + random.choice([0, 0.15]) * random.normal(0, 1, 3))).tolist()
    calm = where * np.float32(random.choice([0, 0.7, 1]))  # open water hides the scene's own texture
    surface = np.full((*shape, 3), 30 + 0.6 * color(random))

    def ripple(index: int, image: Array, _: Array) -> None:
        drift = np.array([[1, 0, flow * index], [0, 1, 0]])
        ripples = (
            cv2.warpAffine(sum(waves(index)) * swell, drift, shape[::-1], borderMode=cv2.BORDER_REFLECT)
            * where
        )
        if bending:
            image[...] = cv2.remap(
                image, x, y + np.float32(bending) * ripples, 1, borderMode=cv2.BORDER_REFLECT
            )
        ripples += 0.3 * ripples.clip(0) ** 2
        image[...] = cv2.blendLinear(surface, image, calm, 1 - calm) + cv2.merge(
            [each * ripples for each in tint]
        )

    return ripple


def surf(random: Generator, shape: Shape, frames: int) -> Effect:
    """Bands of ragged foam that roll in, churn and fade."""
    grain = log_uniform(random, 1.5, 5)
    churn = _waves(
        random, frames, log_uniform(random, 0.15, 1), lambda: smooth_noise(random, shape, grain, 2)
    )
    breaking = _waves(
        random, frames, log_uniform(random, 0.02, 0.15), lambda: smooth_noise(random, shape, 25, 3)
    )
    phases = np.arange(shape[0], dtype=np.float32)[:, None] / log_uniform(random, 4, 25) + smooth_noise(
        random, shape, 50, 2
    )
    pace, ragged, rarity = log_uniform(random, 0.03, 0.3), random.uniform(0.2, 0.6), random.uniform(-0.3, 0.8)
    where = np.clip(3 * smooth_noise(random, shape, 100, 3) + random.uniform(0, 6), 0, random.uniform(0.4, 1))
    white = np.full((*shape, 3), random.uniform(190, 255), np.float32)

    def roll(index: int, image: Array, _: Array) -> None:
        density = 0.6 * np.sin(phases - pace * index) + 0.5 * breaking(index)[0] + ragged * churn(index)[0]
        foam = (density - rarity).clip(0, 1) * where
        image[...] = cv2.blendLinear(white, image, foam, 1 - foam)

    return roll


def mist(random: Generator, shape: Shape, frames: int) -> Effect:
    """Soft wisps of mist, steam or smoke that drift by, brightest in a lamp's beam."""
    size, large = log_uniform(random, 14, 60), (2 * shape[0], 2 * shape[1])
    wisps = smooth_noise(random, large, size, log_uniform(random, 1, 3)) + random.uniform(-0.3, 0.8)
    wisps += random.uniform(0, 0.3) * smooth_noise(random, large, size / 2.5)
    beam = np.exp(random.uniform(0, 0.6) * smooth_noise(random, shape, 120)) * log_uniform(random, 6, 45)
    velocity, veil = random.normal(0, log_uniform(random, 0.5, 5), 2), random.choice([0, 1 / 255])
    start, ramp = random.integers(frames) * (random.random() < 0.8), log_uniform(random, 3, 50)

    def drift(index: int, image: Array, labels: Array) -> None:
        if index >= start:
            moved = cv2.warpAffine(
                wisps, np.c_[np.eye(2), velocity * index], shape[::-1], borderMode=cv2.BORDER_REFLECT
            )
            glow = moved.clip(0, 2) * beam * float(min((index - start) / ramp, 1))
            image += cv2.merge([glow] * 3) * (1 - np.float32(veil) * image)
            labels[(glow > 5) & (labels == 0)] = LIGHT

    return drift


def clouds(random: Generator, shape: Shape, frames: int) -> Effect:
    """Clouds that drift above a skyline."""
    horizon = shape[0] * (random.uniform(0.15, 0.6) + 0.06 * smooth_noise(random, (1, shape[1]), 15))
    is_sky = np.clip(horizon - np.arange(shape[0])[:, None], 0, 1).astype(np.float32)
    size, wide = log_uniform(random, 8, 40), (shape[0], 2 * shape[1])
    density = sum(smooth_noise(random, wide, size / 2**octave, 2.5) / 2**octave for octave in range(3))
    density = np.clip(density * log_uniform(random, 0.3, 2) + 0.4, 0, 1)[..., None]
    sky = (1 - density) * np.array([235, 190, 160]) * random.uniform(0.6, 1.1) + density * random.uniform(
        150, 270
    )
    speed = log_uniform(random, 0.03, 0.8)

    def drift(index: int, image: Array, _: Array) -> None:
        moved = cv2.warpAffine(
            sky.astype(np.float32), np.array([[1, 0, -speed * index], [0, 1, 0]]), shape[::-1]
        )
        image[...] = cv2.blendLinear(moved, image, is_sky, 1 - is_sky)

    return drift


def sunshine(random: Generator, still: Array, frames: int) -> Effect:
    """The sun comes out or goes in, which changes each surface by an amount of its own."""
    surfaces = cv2.medianBlur(cv2.convertScaleAbs(still), 5) @ random.normal(0, 0.03, 3)
    facing: Array = np.clip(
        0.5 + 1.5 * np.sin(surfaces + 0.5 * smooth_noise(random, still.shape[:2], 40)), 0, 1
    )
    facing = cv2.GaussianBlur(facing.astype(np.float32), (0, 0), 0.8)
    change = (
        log_uniform(random, 1.15, 2) ** (random.choice([1, -1]) * np.array([0.8, 1, 1.15])) - 1
    ).tolist()
    start, ramp = random.integers(frames // 2 + 1), log_uniform(random, 10, 100)

    def shine(index: int, image: Array, labels: Array) -> None:
        lit = facing * min(max(index - int(start), 0) / ramp, 1)
        image *= cv2.merge([1 + lit * each for each in change])
        labels[(lit * abs(change[1]) > 0.1) & (labels == 0)] = LIGHT

    return shine


def _waves(
    random: Generator, frames: int, pace: float, field: Callable[[], Array]
) -> Callable[[int], list[Array]]:
    """Two random fields for each frame, whose phases advance by about `pace` radians."""
    fields = [field() for _ in range(4)]
    phases = np.cumsum(random.normal(pace, 0.4 * pace, (frames, 2)), 0) * (1, 1.6)
    return lambda index: [
        cv2.addWeighted(fields[2 * way], np.cos(phase), fields[2 * way + 1], np.sin(phase), 0)
        for way, phase in enumerate(phases[index])
    ]


def weather(random: Generator, shape: Shape, frames: int) -> Effect:
    """Streaks of rain or flakes of snow, each in one frame only."""
    is_rain = random.random() < 0.6
    count = log_uniform(random, 1, 60) if is_rain else log_uniform(random, 15, 150)
    streak = np.array([random.normal(0, 0.3), 1]) * (
        random.uniform(8, 25) if is_rain else random.uniform(0, 5)
    )
    start, bright = random.integers(frames) * random.integers(2), log_uniform(random, 20, 110)

    def fall(index: int, image: Array, _: Array) -> None:
        layer = np.zeros(shape, np.uint8)
        for point in random.random((random.poisson(count) * (index >= start), 2)) * shape[::-1]:
            ends = np.array([point, point + streak], int).tolist()
            thickness = 1 + (random.random() < 0.15)
            cv2.line(layer, ends[0], ends[1], (bright * random.uniform(0.4, 1),), thickness, cv2.LINE_AA)
        image += layer[..., None]

    return fall


def screen(random: Generator, shape: Shape, frames: int) -> Effect:
    """A display that flickers, blinks or rolls in its place."""
    height, width = (int(log_uniform(random, 6, 0.6 * side)) for side in shape)
    top, left = random.integers(shape[0] - height), random.integers(shape[1] - width)
    pictures = [
        color(random) + random.choice([0, 25]) * smooth_noise(random, (height, width), 6)[..., None]
        for _ in "ab"
    ]
    period, roll = random.integers(1, 6), random.choice([0, 0, random.uniform(0.1, 0.5)])
    start = random.integers(max(frames // 2, 1)) * (random.random() < 0.6)

    def show(index: int, image: Array, labels: Array) -> None:
        if index >= start:
            area = np.s_[top : top + height, left : left + width]
            lit = (
                (np.arange(height) / height + roll * index) % 1 < 0.3
                if roll
                else np.full(height, index // period % 2)
            )
            image[area] = np.where(lit[:, None, None], *pictures)
            if index - start < 3 * period:  # as yet the display cannot be told from an object
                labels[area] = 170

    return show
