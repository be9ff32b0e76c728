"""What a user draws on the picture: zones, counting lines and the scale.

Points are (x, y) as shares of the frame's width and height, so that they hold at any resolution.
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

STRICT = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
CIRCLE_CORNERS = 96  # of the polygon that stands for a circle: its area is within 0.1 %
LEAST_SINE = 0.001  # three points whose angle has a smaller sine lie in a row

_Share = Annotated[float, Field(ge=0, le=1)]
_Name = Annotated[str, Field(min_length=1)]
_Point = tuple[float, float]
_Points = tuple[tuple[_Share, _Share], ...]


class Zone(BaseModel):
    """A named area: a polygon, or a circle given by its centre and a point on its rim.

    Without a `kind` it is a `watch` zone, or a `prior` zone if it has a prior. A `measure` zone leaves
    detection alone. An `arena` holds `objects` animals that never leave it; with any arena, nothing
    outside the arenas is followed. Time and entries are measured in all but arenas and `ignore` zones.
    """

    model_config = STRICT

    name: _Name
    kind: Literal["ignore", "watch", "prior", "measure", "arena"] = "watch"
    prior: float | None = Field(None, ge=0.0001, le=0.9999)
    objects: int | None = Field(None, ge=1, le=100)
    shape: Literal["polygon", "circle"] = "polygon"
    points: _Points

    @property
    def population(self) -> int:
        """How many animals it holds: 0 unless it is an arena."""
        return (self.objects or 1) if self.kind == "arena" else 0

    def outline(self, size: tuple[int, ...]) -> tuple[_Point, ...]:
        """Its corners as shares of a frame of this (width, height). A circle's may lie outside the frame."""
        return self.points if self.shape == "polygon" else _circle(*self.points, *size[:2])

    @model_serializer(mode="wrap")
    def _without_unset_objects(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Batches that were stored before arenas lack the key, and would else be analysed again."""
        return {key: value for key, value in dump(self).items() if key != "objects" or value}

    @model_validator(mode="before")
    @classmethod
    def _kind_follows_prior(cls, values: Any) -> Any:
        has_prior = isinstance(values, dict) and values.get("prior") is not None
        return {"kind": "prior"} | values if has_prior else values

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.kind == "prior" and self.prior is None:
            raise ValueError("a zone of kind 'prior' needs a prior")
        if self.kind == "measure" and self.prior is not None:
            raise ValueError("a zone of kind 'measure' leaves detection alone, so it has no prior")
        if self.objects and self.kind != "arena":
            raise ValueError("only a zone of kind 'arena' has a number of objects")
        if self.shape == "circle" and not len(self.points) == len(set(self.points)) == 2:
            raise ValueError("a circle needs two different points: its centre, and one on its rim")
        if self.shape == "polygon" and len(self.points) < 3:
            raise ValueError("a polygon needs at least 3 points")
        return self


class Line(BaseModel):
    """A counting line between two points.

    `directions` names the two ways to cross it. The first is towards the right hand of someone who looks
    along it from its first point: downwards, for a line that is drawn from left to right.
    """

    model_config = STRICT

    name: _Name
    directions: tuple[_Name, _Name] | None = None
    points: _Points

    @property
    def direction_names(self) -> tuple[str, str]:
        """`directions`, or else the ways on the picture: down and up, or left and right."""
        (x, y), (end_x, end_y) = self.points
        if abs(end_x - x) >= abs(end_y - y):
            return self.directions or (("down", "up") if end_x > x else ("up", "down"))
        return self.directions or (("left", "right") if end_y > y else ("right", "left"))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not len(self.points) == len(set(self.points)) == 2:
            raise ValueError("a line needs two different points")
        if len(set(self.direction_names)) < 2:
            raise ValueError("its two directions have the same name")
        return self


class Calibration(BaseModel):
    """Real units: two `points` that are `length` apart, or four whose places on the `ground` are known."""

    model_config = STRICT

    unit: _Name
    length: float | None = Field(None, gt=0, le=1e12)
    ground: tuple[_Point, ...] | None = None
    points: _Points

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        given = len(self.points), self.length is not None, len(self.ground or ())
        if given not in ((2, True, 0), (4, False, 4)):
            raise ValueError("needs two points and their `length`, or four points and four on the `ground`")
        if len(set(self.points)) < len(self.points):
            raise ValueError("two of its points are the same")
        if self.ground:
            turns = {a * b for a, b in zip(_turns(self.points), _turns(self.ground), strict=True)}
            if 0 in turns:
                raise ValueError("three of its points lie in a row")
            if len(turns) > 1:
                raise ValueError("`points` and `ground` must list the four places in the same order")
        return self


@lru_cache(maxsize=1024)  # each frame that is shown draws every well of a plate
def _circle(centre: _Point, rim: _Point, width: int, height: int) -> tuple[_Point, ...]:
    (x, y), (rim_x, rim_y) = centre, rim
    radius = math.hypot((rim_x - x) * width, (rim_y - y) * height)
    angles = (math.tau * corner / CIRCLE_CORNERS for corner in range(CIRCLE_CORNERS))
    return tuple((x + radius * math.cos(a) / width, y + radius * math.sin(a) / height) for a in angles)


def _turns(points: tuple[_Point, ...]) -> list[int]:
    """For each three points: 1 or -1 for the way in which they turn, or 0 if they lie in a row."""
    turns = []
    for a, b, c in combinations(points, 3):
        cross = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        least = LEAST_SINE * math.dist(a, b) * math.dist(a, c)
        turns.append((cross > least) - (cross < -least))
    return turns
