"""The stored boxes, drawn on an item's frames."""

from dataclasses import replace

import cv2

from bgsub_app.images import Array, shrink, to_bgr8
from bgsub_app.outputs import drawing
from bgsub_app.results.exports.boxes import Boxes
from bgsub_app.results.items import Item
from bgsub_app.review.frames import TimedFrame

NEAR_FRAMES = 1.5  # how far the nearest analysed frame may be: a clip has frames that were not analysed
_SPOT_MARGIN = 6  # pixels, so that a box does not hide a speck


class Overlay:
    """Draws an item's own tracks in colour with their trails, and any others in grey."""

    def __init__(self, item: Item) -> None:
        self._item, self.objects = item, Boxes(item.run, NEAR_FRAMES / item.run.facts.fps).at

    def draw(self, frame: TimedFrame, room: tuple[int, int], *, with_boxes: bool = True) -> Array:
        """The frame as large as fits in `room` (width and height), in BGR."""
        item, size = self._item, self._item.run.facts.size
        scale = min(room[0] / size[0], room[1] / size[1])
        target = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
        resized = (
            shrink(frame.image, target)
            if target[0] < frame.image.shape[1]
            else cv2.resize(frame.image, target)
        )
        picture = to_bgr8(resized)
        if with_boxes and frame.medium != "overlay":
            drawing.draw_zones(picture, item.run.facts.measuring.zones)
            drawing.draw_lines(picture, item.run.facts.measuring.lines)
            objects, numbers = self.objects(frame.time), item.numbers
            own = [seen for seen in objects if seen.track in numbers]
            others = (replace(seen, label=None, kept=False) for seen in objects if seen.track not in numbers)
            drawing.draw_boxes(picture, others, scale)
            drawing.draw_trails(picture, [] if item.run.facts.bursts else own, scale)
            drawing.draw_boxes(picture, own, scale)
        if with_boxes and (item.kind == "dismissal" or item.is_unmatched):
            nearest = min(item.spots, key=lambda spot: abs(spot.time - frame.time))
            drawing.draw_box(picture, nearest.box(size), drawing.IGNORED, scale, _SPOT_MARGIN)
        return picture
