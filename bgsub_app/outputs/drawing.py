"""Pictures of results. The `draw_` functions paint in place on a BGR uint8 picture of any size.

Masks and maps are stretched to fit. For objects, `scale` is the picture's width over the input's.
"""

from __future__ import annotations

import colorsys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.geometry import Box
from bgsub_app.images import Array, to_bgr8
from bgsub_app.settings import Line, Zone

if TYPE_CHECKING:  # the tracker imports SciPy, which would delay the window's first picture
    from bgsub_app.analysis.tracks import TrackedObject

Color = tuple[int, int, int]
Counts = Mapping[tuple[str, str], int]  # by line and direction

FOREGROUND: Color = (230, 40, 255)  # magenta stands out on leaves, also to the colour-blind
SHADOW: Color = (255, 160, 60)
IGNORED: Color = (0, 200, 255)
MUTED: Color = (170, 170, 170)
LINE: Color = (60, 240, 255)
# After Okabe and Ito's palette for the colour-blind, lightened so that dark text can be read on it.
ZONE_PALETTE: tuple[Color, ...] = (
    (233, 180, 86),
    (0, 159, 230),
    (140, 200, 40),
    (190, 140, 225),
    (60, 120, 250),
    (255, 150, 150),
    (120, 230, 190),
    (215, 235, 150),
)
_KIND_COLORS = {"ignore": MUTED, "arena": ZONE_PALETTE[-1]}


@dataclass(frozen=True)
class OverlayStyle:
    """How results are drawn over a frame: the tint's BGR `color` and `opacity`, and what is drawn besides."""

    color: Color = FOREGROUND
    opacity: float = 0.45
    outlines: bool = False
    boxes: bool = True
    trails: bool = True


def canvas(image: Array, size: tuple[int, int] | None = None) -> Array:
    """A BGR uint8 copy to draw on, at (width, height) if given."""
    if size and size != image.shape[1::-1]:
        return to_bgr8(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return to_bgr8(image).copy()


def track_color(track: int) -> Color:
    """Steps of the golden angle keep neighbouring numbers far apart in hue."""
    red, green, blue = colorsys.hsv_to_rgb((0.5 + track * 0.618034) % 1, 0.75, 255)
    return round(blue), round(green), round(red)


def zone_color(zone: Zone, zones: Iterable[Zone]) -> Color:
    """Ignored zones are grey, and all arenas are alike. The others differ, by their order among `zones`."""
    if zone.kind in _KIND_COLORS:
        return _KIND_COLORS[zone.kind]
    names = [each.name for each in zones if each.kind not in _KIND_COLORS]
    return ZONE_PALETTE[names.index(zone.name) % len(ZONE_PALETTE)]


def draw_mask(picture: Array, mask: Array, color: Color = FOREGROUND, opacity: float = 0.45) -> None:
    mask = _fitted_mask(mask, picture)
    x, y, width, height = cv2.boundingRect(mask)
    if width:
        window = np.s_[y : y + height, x : x + width]
        blend = np.column_stack([np.eye(3) * (1 - opacity), np.multiply(color, opacity)])
        cv2.copyTo(cv2.transform(picture[window], blend), mask[window], picture[window])


def draw_outlines(picture: Array, mask: Array, color: Color = FOREGROUND) -> None:
    """Draw the borders of a mask of any size on a BGR picture, in place."""
    borders, _ = cv2.findContours(_fitted_mask(mask, picture), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, borders, -1, color, _stroke(picture))


def draw_box(
    picture: Array, box: Box, color: Color = FOREGROUND, scale: float = 1.0, margin: int = 0
) -> None:
    x, y, width, height = (round(value * scale) for value in box)
    corners = (x - margin, y - margin), (x + width - 1 + margin, y + height - 1 + margin)
    cv2.rectangle(picture, *corners, color, _stroke(picture))


def draw_boxes(picture: Array, objects: Iterable[TrackedObject], scale: float = 1.0) -> None:
    """Draw each object's box, number and label in place. `scale` is the picture's size over the input's."""
    for seen in objects:
        color = track_color(seen.track) if seen.kept else MUTED
        draw_box(picture, seen.box, color, scale)
        text = f"{seen.track} {seen.label}" if seen.label else str(seen.track)
        _label(picture, text, round(seen.box[0] * scale), round(seen.box[1] * scale), color)


def draw_trails(picture: Array, objects: Iterable[TrackedObject], scale: float = 1.0) -> None:
    for seen in objects:
        points = (np.array(seen.trail) * scale).round().astype(np.int32)
        cv2.polylines(picture, [points], False, track_color(seen.track), _stroke(picture), cv2.LINE_AA)


def draw_zones(picture: Array, zones: Iterable[Zone]) -> None:
    zones = list(zones)
    for zone in zones:
        points, color = _pixels(zone.outline(picture.shape[1::-1]), picture), zone_color(zone, zones)
        cv2.polylines(picture, [points], True, color, _stroke(picture), cv2.LINE_AA)
        x, y = points[(points[:, 1] if zone.shape == "circle" else points.sum(axis=1)).argmin()].tolist()
        _label(picture, zone.name, x, y, color, hangs=zone.kind == "arena")  # above lies its neighbour


def draw_lines(picture: Array, lines: Iterable[Line], counts: Counts | None = None) -> None:
    """Each with its name, and an arrow that shows its first direction. `counts` go on either side."""
    for line in lines:
        ends, stroke = _pixels(line.points, picture), _stroke(picture)
        cv2.polylines(picture, [ends], False, LINE, stroke, cv2.LINE_AA)
        (run, rise), middle = ends[1] - ends[0], ends.mean(axis=0)
        across = np.array([-rise, run]) / max(np.hypot(run, rise), 1)
        start, tip = np.round([middle, middle + across * 20 * stroke]).astype(int).tolist()
        cv2.arrowedLine(picture, start, tip, LINE, stroke, cv2.LINE_AA, tipLength=0.4)
        first, second = (
            name if counts is None else f"{name} {counts.get((line.name, name), 0)}"
            for name in line.direction_names
        )
        _label_beyond(picture, first, middle + across * 22 * stroke, across, LINE)
        if counts is not None:
            _label_beyond(picture, second, middle - across * 4 * stroke, -across, LINE)
        x, y = ends[ends[:, 1].argmin()].tolist()
        _label(picture, line.name, x, y, LINE)


def draw_caption(picture: Array, text: str) -> None:
    """In the bottom left corner."""
    _label(picture, text, 0, picture.shape[0], MUTED)


def draw_overlay(
    picture: Array,
    mask: Array,
    objects: Iterable[TrackedObject],
    zones: Iterable[Zone],
    style: OverlayStyle,
    scale: float = 1.0,
    lines: Iterable[Line] = (),
    counts: Counts | None = None,
) -> None:
    """The foreground's tint, the zones and lines, and whatever else the style asks for."""
    draw_mask(picture, mask, style.color, style.opacity)
    if style.outlines:
        draw_outlines(picture, mask, style.color)
    draw_zones(picture, zones)
    draw_lines(picture, lines, counts)
    draw_objects(picture, list(objects), style, scale)


def draw_objects(
    picture: Array, objects: Sequence[TrackedObject], style: OverlayStyle, scale: float = 1.0
) -> None:
    """Their trails and boxes, if the style asks for them."""
    if style.trails:
        draw_trails(picture, objects, scale)
    if style.boxes:
        draw_boxes(picture, objects, scale)


def heat_map(values: Array, background: Array | None = None) -> Array:
    """Values from 0 to 1 in colour. Over a background, which sets the size, low values let it through."""
    levels = cv2.convertScaleAbs(values, alpha=255)
    if background is None:
        return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)
    levels = cv2.resize(levels, background.shape[1::-1])
    weight = np.minimum(levels / np.float32(64), np.float32(0.85))
    grey = to_bgr8(cv2.cvtColor(to_bgr8(background), cv2.COLOR_BGR2GRAY))
    return cv2.blendLinear(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), grey, weight, 1 - weight)


def cutout(image: Array, mask: Array) -> Array:
    """BGRA: the foreground, with all else transparent black."""
    opaque = cv2.cvtColor(to_bgr8(image), cv2.COLOR_BGR2BGRA)
    return cv2.bitwise_and(opaque, opaque, mask=_fitted_mask(mask, image))


def overlay(
    image: Array,
    mask: Array,
    objects: Iterable[TrackedObject] = (),
    zones: Iterable[Zone] = (),
    style: OverlayStyle | None = None,
    lines: Iterable[Line] = (),
) -> Array:
    """A copy of the frame with `draw_overlay` on it."""
    picture = canvas(image)
    draw_overlay(picture, mask, objects, zones, style or OverlayStyle(), lines=lines)
    return picture


def _fitted_mask(mask: Array, picture: Array) -> Array:
    if mask.shape == picture.shape[:2]:
        return mask
    return cv2.threshold(cv2.resize(mask, picture.shape[1::-1]), 127, 255, cv2.THRESH_BINARY)[1]


def _pixels(shares: Sequence[tuple[float, float]], picture: Array) -> Array:
    height, width = picture.shape[:2]
    pixels: Array = (np.array(shares) * (width - 1, height - 1)).round().astype(np.int32)
    return pixels


def _stroke(picture: Array) -> int:
    return max(round(max(picture.shape) / 640), 1)


def _font_size(picture: Array) -> float:
    return 0.25 + 0.17 * _stroke(picture)


def _label_beyond(picture: Array, text: str, point: Array, way: Array, color: Color) -> None:
    """A label that lies wholly past a point, in the direction of the unit vector `way`."""
    half = np.add(cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, _font_size(picture), 1)[0], 4) / 2
    x, y = np.round(point + way * (np.abs(way) @ half) + half * (-1, 1)).astype(int).tolist()
    _label(picture, text, x, y, color)


def _label(picture: Array, text: str, x: int, y: int, color: Color, *, hangs: bool = False) -> None:
    """Dark text on a tab that stands on (x, y) or `hangs` from it, moved into the picture if need be."""
    font, size = cv2.FONT_HERSHEY_SIMPLEX, _font_size(picture)
    (width, height), _ = cv2.getTextSize(text, font, size, 1)
    x, y = max(min(x, picture.shape[1] - width - 4), 0), max(y + hangs * (height + 4), height + 4)
    cv2.rectangle(picture, (x, y - height - 4), (x + width + 4, y), color, cv2.FILLED)
    cv2.putText(picture, text, (x + 2, y - 3), font, size, (0, 0, 0), 1, cv2.LINE_AA)
