"""An object's latest centroids, shared between its observations rather than copied for each."""

from collections.abc import Iterator, Sequence
from typing import Any

from bgsub_app.geometry import Point

TRAIL_POINTS = 60  # enough to draw where an object came from


class Trail(Sequence[Point]):
    """Acts as a tuple of points, oldest first."""

    __slots__ = "_points", "_stop"

    def __init__(self, points: list[Point]) -> None:
        self._points, self._stop = points, len(points)

    def extended(self, point: Point) -> "Trail":
        """With one more point. Only the latest trail of a track may be extended."""
        points = self._points if self._stop < 2 * TRAIL_POINTS else self._points[-TRAIL_POINTS:]
        points.append(point)
        return Trail(points)

    def __len__(self) -> int:
        return min(self._stop, TRAIL_POINTS)

    def __iter__(self) -> Iterator[Point]:
        return iter(self._points[self._stop - len(self) : self._stop])

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trail | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))
