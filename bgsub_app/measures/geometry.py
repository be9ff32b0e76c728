"""What was drawn, in the input's pixels and in real units. A point is the complex number x + yj."""

from collections.abc import Sequence

import cv2
import numpy as np

from bgsub_app.geometry import Point
from bgsub_app.images import Array
from bgsub_app.measures.records import Seen
from bgsub_app.settings import Calibration, Settings, Zone

PIXELS = "px"
# In multiples of the farthest calibration point's depth. Towards the horizon a pixel is any distance.
GREATEST_DEPTH = 20.0
LEAST_LENGTH = 1 / 40  # of the frame's longer side: smaller objects still jitter by a pixel of the mask
# For the units in which roads are measured: that of their speeds, and how many of it one unit a second is.
ROAD_SPEEDS = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), ("km/h", 3.6)),
    **dict.fromkeys(("ft", "foot", "feet"), ("mph", 3600 / 5280)),
    **dict.fromkeys(("yd", "yard", "yards"), ("mph", 3600 / 1760)),
    "km": ("km/h", 3600.0),
    "mi": ("mph", 3600.0),
}


def in_pixels(shares: Sequence[Point], size: tuple[int, int]) -> Array:
    """Shares of a frame of this width and height. The centre of the top-left pixel is 0."""
    return np.array([complex(x * size[0] - 0.5, y * size[1] - 0.5) for x, y in shares])


def position(seen: Seen, anchor: str) -> Point:
    return (seen.centroid[0], seen.box[1] + seen.box[3] - 0.5) if anchor == "bottom" else seen.centroid


def measured_zones(settings: Settings) -> list[Zone]:
    return [zone for zone in settings.zones if zone.kind not in ("ignore", "arena")]


def depth_in(zone: Zone, size: tuple[int, int], points: Array) -> Array:
    """Each point's distance from the zone's border, in pixels: positive inside, negative outside."""
    corners = in_pixels(zone.points, size)
    if zone.shape == "circle":
        return np.asarray(abs(corners[1] - corners[0]) - np.abs(points - corners[0]))
    distance, is_inside = np.full(len(points), np.inf), np.zeros(len(points), bool)
    for start, end in zip(corners, np.roll(corners, 1), strict=True):
        if start != end:
            along = (points - start) / (end - start)  # as if the edge ran from 0 to 1
            distance = np.minimum(distance, np.abs(along - along.real.clip(0, 1)) * abs(end - start))
            is_level = (start.imag > points.imag) != (end.imag > points.imag)
            is_inside ^= is_level & ((along.imag > 0) == (end.imag > start.imag))
    return np.where(is_inside, distance, -distance)


class Ground:
    """The map from the pixels of a frame of `size` to real places, which are in `unit`.

    A speed at a line is stated in `speed_unit`, of which one `unit` a second is `speed_factor`.
    """

    def __init__(self, calibration: Calibration | None, size: tuple[int, int]) -> None:
        self.unit = calibration.unit if calibration else PIXELS
        self.speed_unit, self.speed_factor = ROAD_SPEEDS.get(self.unit.lower(), (f"{self.unit}/s", 1.0))
        self._homography: Array = np.eye(3)
        self._origin = 0j
        if calibration is None:
            return
        pixels = in_pixels(calibration.points, size)
        if calibration.length:
            self._homography[:2] *= calibration.length / abs(pixels[1] - pixels[0])
            return
        # From the first point, since map coordinates have more digits than single precision.
        ground = np.subtract(calibration.ground or (), (calibration.ground or ())[0])
        self._origin = complex(*(calibration.ground or ())[0])
        corners = np.column_stack([pixels.real, pixels.imag, np.ones(4)])
        homography = cv2.getPerspectiveTransform(corners[:, :2].astype(np.float32), ground.astype(np.float32))
        # Scaled so that the third coordinate, which is the inverse of depth, is 1 at the farthest point.
        self._homography = homography / min(corners @ homography[2], key=abs)

    def places(self, points: Array) -> Array:
        """NaN for those that lie at or above the horizon."""
        x, y, nearness = self._homography @ [points.real, points.imag, np.ones(len(points))]
        depths = 1 / np.where(nearness > 1 / GREATEST_DEPTH, nearness, np.nan)
        return np.asarray(self._origin + (x + 1j * y) * depths)
