"""Points and boxes, in pixels."""

from collections.abc import Sequence

Point = tuple[float, float]
Box = tuple[int, int, int, int]
"""Left, top, width and height."""


def enclosing(boxes: Sequence[Box]) -> Box:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(x + w for x, _, w, _ in boxes), max(y + h for _, y, _, h in boxes)
    return left, top, right - left, bottom - top


def overlap(one: Box, other: Box) -> bool:
    """Whether two boxes overlap or touch."""
    return -other[2] <= other[0] - one[0] <= one[2] and -other[3] <= other[1] - one[1] <= one[3]
