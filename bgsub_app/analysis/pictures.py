"""Small copies of a frame, or of a part of it."""

from bgsub_app.geometry import Box
from bgsub_app.images import Array, Picture, shrink, to_bgr8

THUMBNAIL_SIDE = 400  # pixels
CROP_SIDE = 160  # pixels
CROP_MARGIN = 0.1  # of the box's longer side: a mask often misses an object's extremities


def thumbnail(image: Picture, side: int = THUMBNAIL_SIDE) -> Array:
    """A BGR uint8 copy with at most `side` pixels a side."""
    height, width = image.shape[:2]
    scale = min(side / max(width, height), 1)
    return to_bgr8(shrink(image, (max(round(width * scale), 1), max(round(height * scale), 1))))


def crop(image: Picture, box: Box) -> Array:
    """A BGR uint8 copy of a box and its margin."""
    return thumbnail(image[window(box, round(CROP_MARGIN * max(box[2:])))], CROP_SIDE)


def window(box: Box, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns of a box and a margin around it."""
    left, top, width, height = box
    rows = slice(max(top - margin, 0), top + height + margin)
    return rows, slice(max(left - margin, 0), left + width + margin)
