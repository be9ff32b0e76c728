"""Generated patches of faces, and of clutter made of the same shapes, for the lesson on patches."""

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.sources.scenes.drawing import Drawing

SIDE = 24  # pixels
OVERSAMPLING = 4  # drawn so much larger, for smooth edges
SENSOR_NOISE = 7.0  # standard deviation, in grey levels


def face_patches(count: int, seed: int = 0) -> dict[str, list[Array]]:
    """`count` grey uint8 pictures of "face", and as many of "not a face"."""
    rng = np.random.default_rng(seed)
    return {
        "face": [_photograph(_face(rng), rng) for _ in range(count)],
        "not a face": [_photograph(_clutter(rng), rng) for _ in range(count)],
    }


def _face(rng: Generator) -> Drawing:
    """Within 1 of the origin. The head turns, and the mouth smiles and opens, by chance."""
    drawing, skin, hair = Drawing(), rng.uniform(110, 220, 1), rng.uniform(10, 130, 1)
    turn, smile, gape = rng.normal(0, 0.12), rng.uniform(-0.05, 0.15), rng.uniform(0.04, 0.1)
    drawing.oval(hair, 0.2j, rng.uniform(0.85, 1.05))
    drawing.oval(skin, 0.4 * turn - 0.15j, rng.uniform(0.68, 0.82), 1.25)
    for side in (-1, 1):
        eye = turn + 0.34 * side + 0.2j
        drawing.oval(skin * 0.7, eye, 0.2, 0.6)
        drawing.oval(skin * 0.2, eye, 0.09)
        drawing.limb(hair * 0.7, eye - 0.15 + 0.2j, eye + 0.15 + 0.2j, 0.04)
        drawing.limb(skin * 0.4, turn - 0.58j, turn + 0.27 * side + (smile - 0.58) * 1j, gape, 0.5)
    drawing.oval(skin * 0.6, 1.4 * turn - 0.26j, 0.15, 0.45)
    return drawing


def _clutter(rng: Generator) -> Drawing:
    """Often a blob with marks on it, since a classifier learns little from what is easy to reject."""
    drawing, blob = Drawing(), rng.uniform(60, 220, 1)
    drawing.oval(blob, complex(*rng.normal(0, 0.3, 2)), rng.uniform(0.6, 1.2), rng.uniform(0.7, 1.4))
    for _ in range(rng.integers(2, 8)):
        start, step = complex(*rng.uniform(-0.8, 0.8, 2)), complex(*rng.normal(0, 0.4, 2))
        drawing.limb(blob * rng.uniform(0.2, 1.1), start, start + step, rng.uniform(0.04, 0.2))
    return drawing


def _photograph(drawing: Drawing, rng: Generator) -> Array:
    """A little off centre, tilted, and lit from one side."""
    side = SIDE * OVERSAMPLING
    canvas = np.full((side, side), rng.uniform(20, 220), np.float32)
    pose, shift = np.exp(complex(*rng.normal(0, 0.1, 2))), complex(*rng.normal(0, 0.08, 2))
    for polygon, paint in zip(drawing.polygons, drawing.colors, strict=True):
        points = np.conj(polygon * pose + shift) * side / 2
        corners = np.column_stack([points.real, points.imag]) + side / 2
        cv2.fillPoly(canvas, [corners.round().astype(np.int32)], paint.tolist())
    ramp = np.linspace(-1, 1, SIDE)
    light = np.exp(rng.normal(0, 0.5) * ramp + rng.normal(0, 0.25) * ramp[:, None]) * rng.uniform(0.5, 1)
    levels = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA) * light
    return np.asarray(np.clip(levels + rng.normal(0, SENSOR_NOISE, levels.shape), 0, 255), np.uint8)
