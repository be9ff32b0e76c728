"""What the networks are told of tracklets: of each on its own, and of a link between two.

An object's size is the root of its area. Places and velocities are complex numbers.
"""

import math
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from bgsub_app.images import Array
from bgsub_app.tracking.records import End, Tracklet

_SCALARS = (
    "frames",
    "clear_frames",
    "score",
    "area",
    "length",
    "agility",
    "least_own",
    "is_followed",
    "serial",
    "absorber",
)
LEAST_DIFFERENCE = 0.01  # in appearance: less is noise
ALIKE, UNLIKE = 0.1, 0.4  # the usual differences within one object and between two, before any are known
MANY, LONGEST = 10, 30  # a count or a ratio, and seconds, beyond which the networks learn no more
WIDE = 0.8  # the quantile of tracklets' extents that stands for how far objects can get
SAMPLES = 2000  # links from which a recording's usual differences are taken


class Ends:
    """One end of many tracklets, as arrays."""

    def __init__(self, ends: Sequence[End], size: tuple[int, int]) -> None:
        columns = np.array(ends, float).reshape(-1, len(End._fields)).T
        self.frame, self.time, x, y, left, top, self.width, self.height, self.area, u, v = columns
        self.place, self.velocity = x + 1j * y, u + 1j * v
        margin = np.min([left, top, size[0] - left - self.width, size[1] - top - self.height], axis=0)
        self.margin = np.log1p(np.clip(margin / np.sqrt(self.area), 0, 4))


class Tracklets:
    """Tracklets as arrays, from frames of `size`, with a number of objects that `is_known` or not."""

    def __init__(self, tracklets: Sequence[Tracklet], size: tuple[int, int], is_known: bool) -> None:
        self.diagonal, self.is_known = math.hypot(*size), is_known
        self.first, self.head, self.tail, self.last = (
            Ends([getattr(each, name) for each in tracklets], size)
            for name in ("first", "head", "tail", "last")
        )
        self.values = dict(
            zip(_SCALARS, np.array([*map(attrgetter(*_SCALARS), tracklets)], float).T, strict=True)
        )
        self.parent = np.array([each.parent[0] if each.parent else 0 for each in tracklets])
        self.extent = np.array([each.extent for each in tracklets], float).T
        self._colors = np.frombuffer(b"".join(each.colors for each in tracklets), np.uint8).reshape(
            len(tracklets), -1
        )

    def differences(self, before: Array, after: Array) -> Array:
        """Links x 3: the Hellinger distance of their colours, and how they differ in area and in length."""
        one, other = (self._colors[each] * np.float32(1 / 255) for each in (before, after))
        sizes = (
            abs(np.log(self.values[name][after] / self.values[name][before])) for name in ("area", "length")
        )
        return np.asarray(
            np.column_stack([np.linalg.norm(one - other, axis=1) / math.sqrt(2), *sizes]) + LEAST_DIFFERENCE
        )

    def usual_difference(self, before: Array, after: Array, prior: float) -> Array:
        """The median of these links' differences, among which one has the `prior`."""
        some = slice(None, None, len(before) // SAMPLES + 1)
        return np.asarray(np.median([*self.differences(before[some], after[some]), [prior] * 3], axis=0))

    def typical(self, values: Array, quantile: float = 0.5) -> float:
        """Of a value for each tracklet. Each counts by the evidence that it is an object."""
        order = values.argsort()
        weights = (self.values["frames"] * np.maximum(self.values["score"], 0) + 1)[order].cumsum()
        return float(values[order][weights.searchsorted(quantile * weights[-1])])

    def own_features(self) -> Array:
        """Tracklets x features."""
        values, seconds = self.values, self.last.time - self.first.time
        areas, has_parent, is_absorbed = np.log(values["area"]), self.parent > 0, values["absorber"] > 0
        usual = self.typical(areas)
        way = np.maximum(np.hypot(*self.extent[2:]), abs(self.last.place - self.first.place))
        columns = (
            values["score"] / 4,
            np.log1p(np.minimum(seconds, MANY)),
            np.log(np.minimum(values["frames"], MANY**2)),
            values["clear_frames"] / values["frames"],
            is_absorbed,
            has_parent,
            has_parent & is_absorbed,
            np.log1p(np.minimum(way / np.sqrt(values["area"]), MANY)),
            # A known number of objects are of one kind.
            self.is_known * np.maximum(areas - usual, 0),
            self.is_known * np.maximum(usual - areas, 0),
            self.is_known,
            np.tanh((areas - usual) / 3),
            np.log(np.sqrt(values["area"]) / self.diagonal),
            np.sqrt(way / self.diagonal),
            values["score"] / 4 - self.typical(values["score"]) / 4,
            self.first.margin,
            self.last.margin,
        )
        return np.column_stack(np.broadcast_arrays(*columns)).astype(np.float32)

    def misses(self, before: Array | int, after: Array) -> Array:
        """3 x links: by how much the later is missed with the earlier's velocity, its own, and their mean."""
        leaving, coming = self.tail.velocity[before], self.head.velocity[after]
        way, seconds = (
            self.head.place[after] - self.tail.place[before],
            self.head.time[after] - self.tail.time[before],
        )
        return np.array([abs(way - seconds * each) for each in (leaving, coming, (leaving + coming) / 2)])

    def strides(self, before: Array, after: Array) -> Array:
        """2 x links: the way across and down, over how far objects here get, which walls limit."""
        way, size = (
            self.head.place[after] - self.tail.place[before],
            (self.tail.area[before] * self.head.area[after]) ** 0.25,
        )
        return np.asarray(
            np.abs([way.real, way.imag]) / ([[self.typical(each, WIDE)] for each in self.extent[2:]] + size)
        )

    def course_at_edge(self, before: Array, after: Array) -> Array:
        """For each link at an edge that objects leave by: 1 if its object goes on, -1 if it turns."""
        course = np.sign((self.tail.velocity[before] * self.head.velocity[after].conj()).real)
        return np.asarray(course * (self.last.margin[before] == 0) * (not self.is_known))

    def link_features(self, before: Array, after: Array, is_own: Array, usual: tuple[Array, Array]) -> Array:
        """Links x features. `usual` has the differences within one object, and those between two."""
        tail, head, values, a, b = self.tail, self.head, self.values, before, after
        size, seconds = (tail.area[a] * head.area[b]) ** 0.25, abs(head.time[b] - tail.time[a])
        way, leaving, coming = (
            (head.place[b] - tail.place[a]) / size,
            tail.velocity[a] / size,
            head.velocity[b] / size,
        )
        misses, differences, mean = self.misses(a, b) / size, self.differences(a, b), way / (seconds + 1e-3)
        (one, other), agility = (
            (self.extent[:, each] for each in (a, b)),
            (values["agility"][a] + values["agility"][b]) / 2,
        )
        apart = (
            np.maximum(np.maximum(one[:2] - other[:2] - other[2:], other[:2] - one[:2] - one[2:]), 0) / size
        )
        speed = 1 + (abs(leaving) + abs(coming)) / 2
        columns = (
            np.log(np.clip(seconds, 0.02, LONGEST)),
            np.log(np.clip(head.frame[b] - tail.frame[a], 1, MANY**2)),
            np.arcsinh(np.clip(self.first.time[b] - self.last.time[a], -MANY, LONGEST)),
            *np.log1p([abs(way), *misses, abs(self.first.place[b] - self.last.place[a]) / size, *apart]),
            np.log1p(misses[2] / np.sqrt(np.exp(agility) * seconds**3 + 0.1)),
            np.log1p(misses.min(0) / (1 + abs(way))),
            *np.log1p([abs(leaving), abs(coming), abs(mean)]),
            *np.log1p(np.abs([leaving - coming, leaving - mean, coming - mean]) / speed),
            *(
                abs(np.log(getattr(head, name)[b] / getattr(tail, name)[a]))
                for name in ("area", "width", "height")
            ),
            np.log(self.last.area[a] / tail.area[a]),
            np.log(self.first.area[b] / head.area[b]),
            *np.log(np.hstack([differences, differences / usual[0], differences / usual[1]])).T,
            is_own & (values["is_followed"][b] > 0),
            values["is_followed"][b],
            values["least_own"][a],
            values["absorber"][a] > 0,
            self.parent[b] > 0,
            (self.parent[b] > 0)
            & ((self.parent[b] == values["absorber"][a]) | (self.parent[b] == values["serial"][a])),
            self.last.margin[a],
            self.first.margin[b],
            *(np.log1p(np.minimum(values["clear_frames"][each], MANY**2)) for each in (a, b)),
            *(values["score"][each] / 4 for each in (a, b)),
            agility,
            np.log(size / self.diagonal),
            self.is_known,
            *np.log1p(self.strides(a, b)),
        )
        return np.column_stack(np.broadcast_arrays(*columns)).astype(np.float32)
