"""Footage for the lesson on skin: people who wave at a swaying camera, beside a wooden door."""

from cmath import rect
from math import pi, sin, tau
from pathlib import Path

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources.scenes.camera import Camera
from bgsub_app.sources.scenes.drawing import Drawing, palette, rounded

_FRAMES, _FPS = 30, 15.0  # one wave and one sway, so that the clip loops without a jump
_SIZE = 480, 270
_DEPTH = 1.45  # metres from the camera, at which the picture is 1.2 m high
_GRAIN = 2.5  # grey levels of noise
_SKIN = palette("f0c8a8 b67c55 dba882 8a5738")
_HAIR = palette("c9a25a 1a1a1e 4b3020 b8b4ae")
_SHIRTS = palette("2f62b5 1f8f8a 7a4aa0 e5d52e")
_WALL, _SKY, _DOOR, _DARK, _WHITE, _LIPS = palette("b9cfc8 78aee2 c08a62 20242c f4f4f0 a3464f")


def write_portraits(folder: Path) -> str:
    """Write the clip into `folder`, unless it is there, and return its path."""
    path = folder / "portraits.mp4"
    if not path.exists():
        rng, unfinished = np.random.default_rng(0), path.with_stem("unfinished")
        with H264Writer(unfinished, _FPS) as writer:
            for index in range(_FRAMES):
                writer.write(_picture(tau * index / _FRAMES, rng), index / _FPS)
        unfinished.replace(path)
    return str(path)


def _picture(phase: float, rng: np.random.Generator) -> Array:
    drawing = Drawing()
    drawing.box(_WALL, -1.3 - 0.1j, 2.6, 1.4)
    drawing.box(_WHITE, -0.62 + 0.72j, 0.64, 0.42)
    for left in (-0.6, -0.29):
        drawing.box(_SKY, left + 0.74j, 0.29, 0.38)
    drawing.box(_DOOR, 0.76 - 0.1j, 0.5, 1.15)
    for bottom in (0.02j, 0.56j):
        drawing.box(_DOOR * 0.85, 0.85 + bottom, 0.3, 0.42)
    for number, looks in enumerate(zip(_SKIN, _HAIR, _SHIRTS, strict=True)):
        head = -0.84 + 0.41 * number + 1j * (0.6 + 0.07 * (number % 2))
        _draw_person(drawing, head, 0.3 * sin(phase + 2 * number), *looks)
    canvas = np.zeros((*_SIZE[::-1], 4), np.uint8)
    Camera(*_SIZE, eye=0, horizon=1).sprite(drawing, 0.08 * sin(phase), _DEPTH).paste(canvas)
    light = np.linspace(1.04, 0.92, _SIZE[1], dtype=np.float32)[:, None, None]
    noise = rng.standard_normal((*_SIZE[::-1], 3), np.float32)
    return cv2.convertScaleAbs(canvas[..., :3] * light + _GRAIN * noise)


def _draw_person(
    drawing: Drawing, head: complex, wave: float, skin: Array, hair: Array, shirt: Array
) -> None:
    neck = head - 0.17j
    drawing.limb(skin * 0.88, head, neck, 0.04)
    drawing.polygon(
        shirt, neck + rounded(-0.17, -0.05 + 0.01j, -0.04j, 0.05 + 0.01j, 0.17, 0.16 - 0.8j, -0.16 - 0.8j)
    )
    drawing.oval(hair, head + 0.025j, 0.1, 1.15)
    drawing.oval(skin, head - 0.012j, 0.084, 1.28)
    drawing.limb(hair, head - 0.055 + 0.085j, head + 0.045 + 0.1j, 0.028)
    for side in (-0.034, 0.034):
        drawing.oval(_WHITE, head + side + 0.012j, 0.017, 0.6)
        drawing.oval(_DARK, head + side + 0.012j, 0.008)
    drawing.limb(skin * 0.85, head - 0.005j, head - 0.03j, 0.006, 1.8)
    drawing.oval(_LIPS, head - 0.066j, 0.028, 0.3)
    elbow = neck + 0.19 - 0.27j
    wrist = elbow + rect(0.25, pi / 2 + wave)
    drawing.limb(shirt * 0.8, neck + 0.13 - 0.06j, elbow, 0.05)
    drawing.limb(skin * 0.95, elbow, wrist, 0.036, 0.7)
    palm = wrist + rect(0.04, pi / 2 + wave)
    drawing.oval(skin, palm, 0.038)
    for spread in (-0.45, -0.15, 0.15, 0.45, 1.2):
        drawing.limb(skin, palm, palm + rect(0.09 - 0.02 * abs(spread), pi / 2 + wave + spread), 0.009)
