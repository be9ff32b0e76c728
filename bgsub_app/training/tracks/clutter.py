"""What changes a picture in time, is no object, and may well be in the mask. Each writes its kind's code."""

from collections.abc import Callable

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.training.textures import color, log_uniform, smooth_noise
from bgsub_app.training.tracks.actors import wobble
from bgsub_app.training.tracks.casts import Stage
from bgsub_app.training.tracks.truth import CLUTTER

Effect = Callable[[int, Array, Array], None]
"""Takes the frame's number, its float32 BGR image, and its codes."""


def _corner(stage: Stage, width: float, height: float) -> tuple[int, int]:
    return int(stage.random.uniform(0, max(stage.shape[1] - width, 1))), int(
        stage.random.uniform(0, stage.shape[0] - height)
    )


def _lit(stage: Stage, kind: str, draw: Callable[[int, Array], object]) -> Effect:
    """`draw` paints a cover from 0 to 255 for a frame. Most such things are bright."""
    random = stage.random
    paint = np.float32(random.uniform(170, 255)) if random.random() < 0.75 else color(random)
    blur, ink = random.choice([0.3, 0.3, 0.8, 1.5]), np.full((*stage.shape, 3), paint, np.float32)

    def effect(index: int, image: Array, codes: Array) -> None:
        draw(index, layer := np.zeros(stage.shape, np.uint8))
        if layer.any():
            cover = cv2.GaussianBlur(layer * np.float32(1 / 255), (5, 5), blur)
            image[...], codes[cover > 0.1] = cv2.blendLinear(ink, image, cover, 1 - cover), CLUTTER[kind]

    return effect


def clock(stage: Stage) -> Effect:
    random, scale = stage.random, log_uniform(stage.random, 0.28, 1.5)
    (left, top), start, digits = (
        _corner(stage, 220 * scale, 25 * scale),
        random.uniform(0, 3600),
        random.choice([0, 0, 1, 2]),
    )
    thickness, pitch = max(round(random.uniform(1, 3) * scale), 1), random.uniform(19, 24) * scale

    def draw(index: int, layer: Array) -> None:
        minutes, seconds = divmod(start + stage.times[index], 60)
        for place, letter in enumerate(
            f"21:{minutes:02.0f}:{seconds:0{2 + digits + bool(digits)}.{digits}f}"
        ):
            cv2.putText(
                layer,
                letter,
                (round(left + pitch * place), round(top + 22 * scale)),
                0,
                scale,
                (255,),
                thickness,
                cv2.LINE_AA,
            )

    return _lit(stage, "in_place", draw)


def lamp(stage: Stage) -> Effect:
    radius, period = round(log_uniform(stage.random, 2, 16)), log_uniform(stage.random, 0.3, 4)
    at, is_on = (
        _corner(stage, 0, 0),
        (stage.times / period + stage.random.random()) % 1 < stage.random.uniform(0.2, 0.7),
    )
    return _lit(
        stage, "in_place", lambda index, layer: is_on[index] and cv2.circle(layer, at, radius, (255,), -1)
    )


def glints(stage: Stage) -> Effect:
    """Leaves or ripples that catch the light, each near its own place."""
    random, count = stage.random, round(log_uniform(stage.random, 3, 25))
    places, size = np.array([_corner(stage, 0, 0) for _ in range(count)]), log_uniform(random, 3, 10)
    is_lit = [
        wobble(random, stage.times, log_uniform(random, 0.2, 1.5)) > random.uniform(0, 1.2) for _ in places
    ]

    def draw(index: int, layer: Array) -> None:
        for place in places[[each[index] for each in is_lit]]:
            cv2.ellipse(
                layer,
                (
                    (place + random.normal(0, size / 5, 2)).tolist(),
                    (size * random.uniform(0.6, 1.5, 2)).tolist(),
                    0,
                ),
                (255,),
                -1,
            )

    return _lit(stage, "in_place", draw)


def web(stage: Stage) -> Effect:
    random, along = stage.random, np.linspace(0, 1, 20)
    start, end, thickness = stage.somewhere(), stage.somewhere(), int(random.integers(1, 4))
    sway = log_uniform(random, 2, 12) * (wobble(random, stage.times, log_uniform(random, 0.15, 1)) * (1 + 1j))

    def draw(index: int, layer: Array) -> None:
        thread = 16 * (start + along * (end - start) + sway[index] * np.sin(np.pi * along))
        cv2.polylines(
            layer,
            [np.c_[thread.real, thread.imag].astype(np.int32)],
            False,
            (255,),
            thickness,
            cv2.LINE_AA,
            4,
        )

    return _lit(stage, "in_place", draw)


def ticker(stage: Stage) -> Effect:
    random, scale = stage.random, stage.random.uniform(0.35, 0.7)
    (_, top), height, speed, paints = (
        _corner(stage, 0, 40 * scale),
        round(40 * scale),
        random.uniform(20, 90),
        (color(random), color(random)),
    )
    letters, strip = (
        random.choice([*"etaoinshrdlu   SM."], 300),
        np.full((height, 1500, 3), paints[0], np.uint8),
    )
    cv2.putText(
        strip,
        "".join(letters),
        (0, round(30 * scale)),
        0,
        scale,
        (255 - paints[0] / 2).tolist(),
        int(random.integers(1, 3)),
    )

    def effect(index: int, image: Array, codes: Array) -> None:
        columns = np.arange(stage.shape[1]) + round(speed * stage.times[index])
        image[top : top + height], codes[top : top + height] = (
            strip.take(columns, 1, mode="wrap"),
            CLUTTER["in_place"],
        )

    return effect


def screen(stage: Stage) -> Effect:
    """Shots that pan, with cuts between them."""
    random = stage.random
    height, width = (int(side * random.uniform(0.12, 0.45)) for side in stage.shape)
    (left, top), seconds, speed = (
        _corner(stage, width, height),
        log_uniform(random, 0.7, 4),
        random.normal(0, 15),
    )
    coarse = random.integers(0, 255, (8, random.integers(2, 9), 12, 3), np.uint8)
    shots, area = (
        [cv2.resize(each, (2 * width, height)) for each in coarse],
        np.s_[top : top + height, left : left + width],
    )

    def effect(index: int, image: Array, codes: Array) -> None:
        shot = shots[int(stage.times[index] / seconds) % len(shots)]
        image[area], codes[area] = (
            np.roll(shot, round(speed * stage.times[index]), 1)[:, :width],
            CLUTTER["in_place"],
        )

    return effect


def rain(stage: Stage) -> Effect:
    random = stage.random
    count, streak = log_uniform(random, 1, 30), np.array([random.normal(0, 0.3), 1]) * random.uniform(5, 22)
    strength = random.uniform(60, 255)

    def draw(_: int, layer: Array) -> None:
        for point in random.random((random.poisson(count), 2)) * stage.shape[::-1]:
            cv2.line(layer, point.astype(int).tolist(), (point + streak).astype(int).tolist(), (strength,))

    return _lit(stage, "too_brief", draw)


def snow(stage: Stage) -> Effect:
    random, (height, width) = stage.random, stage.shape
    across, down, paces = random.random((3, round(log_uniform(random, 8, 50))))
    speeds, wind = height * log_uniform(random, 0.12, 0.8) * (0.6 + 0.8 * paces), random.normal(0, 0.35)
    radii, begins = random.integers(1, random.choice([2, 3, 4]), len(paces)), random.random() < 0.5

    def draw(index: int, layer: Array) -> None:
        ys = stage.times[index] * speeds - down * height
        xs = across * width + wind * ys + 3 * np.sin(2 * stage.times[index] + 9 * down) + 71 * (ys // height)
        for x, y, radius in zip(xs, ys, radii.tolist(), strict=True):
            if y > 0 or not begins:
                cv2.circle(layer, (round(x % width), round(y % height)), radius, (255,), -1)

    return _lit(stage, "too_small", draw)


def insects(stage: Stage) -> Effect:
    """Each flits about, or streaks across in a moment."""
    random, times, flights = stage.random, stage.times, []
    for _ in range(random.integers(2, 10)):
        start, is_straight = random.uniform(0, times[-1]), random.random() < 0.35
        seconds = random.uniform(0.1, 0.4) if is_straight else random.uniform(0.2, 2)
        turns, reach = random.uniform(3, 10, 2), stage.shape[1] * random.uniform(0.1, 0.3)
        way = reach * (np.sin(turns[0] * times) + 1j * np.cos(turns[1] * times))
        way = (stage.somewhere() - stage.somewhere()) * (times - start) / seconds if is_straight else way
        centre = stage.somewhere() / 2 + complex(*stage.shape[::-1]) / 4
        flights.append(
            (centre + way, (times >= start) & (times < start + seconds), round(log_uniform(random, 3, 14)))
        )
    smear = random.choice([0, 0.5, 1]) * (times[1] < 0.15)

    def draw(index: int, layer: Array) -> None:
        for places, is_there, thickness in flights:
            if is_there[index]:
                ends = places[index], places[index] + smear * (places[index - 1] - places[index])
                head, tail = ((round(end.real), round(end.imag)) for end in ends)
                cv2.line(layer, head, tail, (255,), thickness)

    return _lit(stage, "too_brief", draw)


def mist(stage: Stage) -> Effect:
    random, (height, width) = stage.random, stage.shape
    wisps = np.clip(smooth_noise(random, (height, 3 * width), log_uniform(random, 15, 50), 2) + 0.3, 0, 2)
    speed, start, strength = (
        random.normal(0, 50),
        random.uniform(0, stage.times[-1] / 2),
        log_uniform(random, 10, 50),
    )

    def effect(index: int, image: Array, codes: Array) -> None:
        time = stage.times[index]
        veil = np.roll(wisps, round(speed * time), 1)[:, :width] * np.float32(
            strength * np.clip((time - start) / 2, 0, 1)
        )
        image += veil[..., None]
        codes[(veil > 5) & (codes == 0)] = CLUTTER["light"]

    return effect
