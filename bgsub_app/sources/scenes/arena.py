"""A mouse in an open field, seen from above, on a known path. Places are x + 1j * y, in centimetres."""

from collections.abc import Iterator

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.sources.base import Frame, Source
from bgsub_app.sources.scenes.camera import Camera
from bgsub_app.sources.scenes.drawing import Drawing, palette
from bgsub_app.sources.scenes.scene import FPS

SIZE = (400, 400)
SIDE = 40  # of the floor, which fills the middle 80 % of the picture
_CAMERA = Camera(*SIZE, eye=0, horizon=0.5)
_DEPTH = 60  # at which the camera has 8 pixels to the centimetre
_SMOOTHING = 13  # frames over which corners and changes of speed are rounded
_SENSOR_NOISE = 2.0  # standard deviation, in grey levels
_FUR, _SKIN, _BENCH, _WALL, _FLOOR = palette("3a302c d8aaa0 6f7378 b4b6b4 dcdcd6")

# The second at which it is at each place, from the floor's middle. It keeps mostly to the walls.
_STOPS = {
    0: -12 - 14j,
    2: 14 - 14j,
    4.5: 14 + 13j,
    7.5: 14 + 13j,
    10: -14 + 14j,
    12: -1 + 1j,
    14: -1 + 1j,
    16: -14 - 13j,
    18.5: -15 + 12j,
    22: 14 - 3j,
    24: 8 - 15j,
}


def _smoothed(values: Array) -> Array:
    window = np.hanning(_SMOOTHING)
    return np.convolve(np.pad(values, _SMOOTHING // 2, "edge"), window / window.sum(), "valid")


def _mouse(place: complex, heading: float) -> Drawing:
    """`place` is the middle of its body."""
    drawing = Drawing()
    drawing.limb(_SKIN, -3, -5.5 + 0.4j, 0.18, 0.4)
    drawing.limb(_FUR, -1.5, 0.9, 1.5, 0.8)
    drawing.limb(_FUR, 1.6, 3.5, 1, 0.25)
    for side in (-1, 1):
        drawing.oval(0.7 * _FUR + 0.3 * _SKIN, 1.9 + 0.95j * side, 0.5)
    drawing.polygons = [place + np.exp(1j * heading) * polygon for polygon in drawing.polygons]
    return drawing


def _empty_arena() -> Array:
    drawing, canvas = Drawing(), np.zeros((*SIZE[::-1], 4), np.uint8)
    for paint, side in ((_BENCH, 2 * SIDE), (_WALL, SIDE + 5), (_FLOOR, SIDE)):
        drawing.box(paint, -side / 2 * (1 + 1j), side, side)
    _CAMERA.sprite(drawing, 0, _DEPTH).paste(canvas)
    return canvas


class ArenaSource(Source):
    """The mouse is in view throughout, and rests twice. `path` is its true place in each frame."""

    def __init__(self) -> None:
        times = np.arange(max(_STOPS) * FPS) / FPS
        super().__init__("demo:arena", FPS, SIZE, len(times))
        self.path = _smoothed(np.interp(times, list(_STOPS), list(_STOPS.values())))
        steps = np.gradient(self.path)
        moving = np.abs(steps) > 0.01  # at rest it turns towards its next way
        self._headings = _smoothed(np.interp(times, times[moving], np.unwrap(np.angle(steps[moving]))))
        self._empty = _empty_arena()

    def _frames(self, start: int) -> Iterator[Frame]:
        for index in range(start, len(self.path)):
            canvas = self._empty.copy()
            _CAMERA.sprite(_mouse(self.path[index], self._headings[index]), 0, _DEPTH).paste(canvas)
            noise = np.random.default_rng(index).standard_normal(SIZE[::-1], np.float32)
            grey = cv2.cvtColor(canvas, cv2.COLOR_BGRA2GRAY)
            image = cv2.addWeighted(grey, 1, noise, _SENSOR_NOISE, 0, dtype=cv2.CV_8U)
            yield Frame(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), index, index / FPS)
