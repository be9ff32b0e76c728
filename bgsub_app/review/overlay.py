"""The stored boxes, drawn on an item's frames."""

import math
from dataclasses import replace

import cv2
import numpy as np

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array, shrink, to_bgr8
from bgsub_app.outputs import drawing
from bgsub_app.patches.classifier import UNKNOWN
from bgsub_app.results.lookup import ROW, boxes
from bgsub_app.review.footage import Shot
from bgsub_app.review.items import Item

TRAIL_SECONDS = 3.0
CHUNK_SECONDS = 20.0  # of the table that are read at once, as an event may last for hours
NEAR_FRAMES = 1.5  # how far the nearest analysed frame may be: a clip has frames that were not analysed
_SPOT_MARGIN = 6  # pixels, so that a box does not hide a speck


class Overlay:
    """Draws an item's own tracks in colour with their trails, and any others in grey."""

    def __init__(self, item: Item) -> None:
        self._item, self._rows, self._span = item, np.empty(0, ROW), (math.inf, -math.inf)

    def draw(self, shot: Shot, room: tuple[int, int], *, with_boxes: bool = True) -> Array:
        """The shot as large as fits in `room` (width and height), in BGR."""
        item, size = self._item, self._item.run.report.size
        scale = min(room[0] / size[0], room[1] / size[1])
        target = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
        resized = (
            shrink(shot.image, target) if target[0] < shot.image.shape[1] else cv2.resize(shot.image, target)
        )
        picture = to_bgr8(resized)
        if with_boxes and shot.medium != "overlay":
            drawing.draw_zones(picture, item.run.report.measuring.zones)
            drawing.draw_lines(picture, item.run.report.measuring.lines)
            objects, numbers = self.objects(shot.time), item.numbers
            own = [seen for seen in objects if seen.track in numbers]
            others = (replace(seen, label=None, kept=False) for seen in objects if seen.track not in numbers)
            drawing.draw_boxes(picture, others, scale)
            drawing.draw_trails(picture, own, scale)
            drawing.draw_boxes(picture, own, scale)
        if with_boxes and (item.kind == "dismissal" or item.is_unmatched):
            nearest = min(item.spots, key=lambda spot: abs(spot.time - shot.time))
            drawing.draw_box(picture, nearest.box(size), drawing.IGNORED, scale, _SPOT_MARGIN)
        return picture

    def objects(self, time: float) -> list[TrackedObject]:
        """Those in the analysed frame nearest to a time, with their corrected numbers."""
        run = self._item.run
        reach = NEAR_FRAMES / run.report.fps
        if not self._span[0] <= time <= self._span[1]:
            self._span = time, time + CHUNK_SECONDS
            self._rows = run.corrected_rows(time - TRAIL_SECONDS - reach, time + CHUNK_SECONDS + reach)
        times = self._rows["time"]
        if not len(times) or abs((now := times[np.argmin(np.abs(times - time))]) - time) > reach:
            return []
        recent, present = (
            self._rows[(now - TRAIL_SECONDS <= times) & (times <= now)],
            self._rows[times == now],
        )
        objects = []
        for number, box in zip(present["track"].tolist(), boxes(present).astype(int).tolist(), strict=True):
            trail = tuple(recent[recent["track"] == number][["x", "y"]].tolist())
            labels = run.tracks[number].labels if number in run.tracks else {}
            label = next(iter(labels.keys() - {UNKNOWN}), None)
            objects.append(TrackedObject(box, trail[-1], 0, 1, (), number, 0, now, now, trail, label=label))
        return objects
