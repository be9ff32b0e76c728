"""Parts and wholes: what tells whether two neighbours are one object, and joining or splitting tracks."""

import math

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.tracking.division import COLOR, OWNER, X, Y, band, grid_step, measure_part
from bgsub_kernels.tracking.grouping import WHOLE, begin
from bgsub_kernels.tracking.tables import (
    BINS,
    BODY,
    MANY,
    OWN_CUE,
    PIECES_CUE,
    SIZE_SUMS,
    at_edge,
    axes,
    fill,
    saturating,
    similarity,
    squared_radius,
    unite,
    usual_size,
)

NEAR = 0.6  # of the larger one's size: the widest gap between the boxes of two parts of one object
SIDE_FEATURES, JOINT_FEATURES = 20, 24
SIDE, JOINT = SIDE_FEATURES + SIZE_SUMS, JOINT_FEATURES + SIZE_SUMS
PAIR_FEATURES = 2 * SIDE + JOINT
PROBES = 12  # points between two bodies at which the posterior is read


@inline
def _rank(track: Scalar, body: Scalar) -> tuple[bool, bool, float]:
    return track.frames > 0, track.score > 0, body.area


@kernel
def neighbours(tracks: Array, bodies: Array, pairs: Array) -> int:
    """Fill `pairs` with the indices of nearby tracks, the senior first. Returns how many there are."""
    count = 0
    for one in range(len(tracks)):
        for other in range(one if bodies[one].area else 0):
            a, b = bodies[one], bodies[other]
            gap = max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom, 0)
            size = max(a.area, b.area, tracks[one].area, tracks[other].area)
            if b.area and gap * gap <= NEAR**2 * size and a.arena == b.arena and count < len(pairs):
                is_senior = _rank(tracks[one], a) > _rank(tracks[other], b)
                pairs[count, 0], pairs[count, 1] = (one, other) if is_senior else (other, one)
                count += 1
    return count


@inline
def _within(start: float, stop: float, other_start: float, other_stop: float) -> float:
    """The share of the other interval that lies within the first."""
    return max(min(stop, other_stop) - max(start, other_start), 0) / (other_stop - other_start)


@inline
def _describe_side(track: Scalar, body: Scalar, scene: Scalar, out: Array) -> None:
    usual_size(body, track, scene, out[SIDE_FEATURES:])
    major, minor = axes(body)
    features = (
        math.log(body.area),
        math.log(body.area / track.area),
        math.log(body.area / max(track.slow_area, 1)) if track.frames else 0.0,
        math.log(major / minor),
        math.log(body.yy / body.xx),
        fill(body),
        body.probability,
        body.own,
        body.shown,
        at_edge(body, scene),
        math.log1p(min(track.frames, MANY**2)),
        saturating(track.apart),
        math.tanh(track.score / 4),
        track.two,
        np.float64(track.recent[PIECES_CUE]),
        np.float64(track.recent[OWN_CUE]),
        np.float64(track.lasting[OWN_CUE]),
        math.log1p(track.misses * scene.elapsed),
        saturating(track.reach / math.sqrt(body.area)),
        similarity(track.fresh, track.colors),
    )
    for index in range(SIDE_FEATURES):
        out[index] = features[index]


@kernel
def describe_pairs(
    pairs: Array, tracks: Array, bodies: Array, posterior: Array, surplus: Array, scenes: Array, out: Array
) -> None:
    """Fill `out`, pairs x PAIR_FEATURES. `surplus` is as for `describe`."""
    scene, scratch = scenes[0], np.empty(1, BODY)
    for row in range(len(pairs)):
        senior, junior, a, b = (
            tracks[pairs[row, 0]],
            tracks[pairs[row, 1]],
            bodies[pairs[row, 0]],
            bodies[pairs[row, 1]],
        )
        scratch[0] = a
        both = scratch[0]
        unite(both, b)
        usual_size(both, senior, scene, out[row, JOINT_FEATURES:])
        dx, dy, size, (major, minor) = b.x - a.x, b.y - a.y, math.sqrt(both.area), axes(both)
        distance, speed = math.hypot(dx, dy) + 1e-6, math.hypot(senior.u, senior.v)
        reaches = 1 / math.sqrt(squared_radius(a, dx, dy) + 1e-9) + 1 / math.sqrt(
            squared_radius(b, dx, dy) + 1e-9
        )
        least, mean = 1.0, 0.0
        for probe in range(PROBES):
            share = (probe + 0.5) / PROBES
            between = posterior[int(a.y + share * dy + 0.5), int(a.x + share * dx + 0.5)]
            least, mean = min(least, between), mean + between / PROBES
        drift = 0.0  # how differently the two have moved of late
        for side in range(4 if junior.frames else 0):
            drift += abs(senior.box[side] - senior.slow_box[side] - junior.box[side] + junior.slow_box[side])
        features = (
            math.log(b.area / a.area),
            math.log(both.area / senior.area),
            math.log1p(squared_radius(senior, b.x - senior.x, b.y - senior.y)),
            math.log(min(reaches, MANY)),
            max(a.left - b.right, b.left - a.right) / size,
            max(a.top - b.bottom, b.top - a.bottom) / size,
            abs(dx) / distance,
            _within(a.left, a.right, b.left, b.right) * _within(a.top, a.bottom, b.top, b.bottom),
            saturating(abs(senior.born - junior.born)),
            dy / distance,
            math.log1p(abs(a.bottom - b.bottom) / size),
            math.log(major / minor),
            math.log(both.yy / both.xx),
            fill(both),
            least,
            mean,
            similarity(junior.fresh, senior.fresh),
            similarity(junior.fresh, senior.colors),
            math.log1p(speed / size),
            (dx * senior.u + dy * senior.v) / distance / (speed + size / 10),
            math.hypot(senior.u - junior.u, senior.v - junior.v) / (speed + size)
            if junior.frames > 1
            else 0.0,
            math.log1p(drift / size),
            float(surplus[a.arena, 0]),
            float(surplus[a.arena, 1]),
        )
        for index in range(JOINT_FEATURES):
            out[row, index] = features[index]
        _describe_side(senior, a, scene, out[row, JOINT:])
        _describe_side(junior, b, scene, out[row, JOINT + SIDE :])


@inline
def _reshape(track: Scalar, body: Scalar) -> None:
    """A track has gained or lost a part, which moves its centre though the object has not moved."""
    track.x, track.y, track.clear = body.x, body.y, 0
    track.area, track.xx, track.xy, track.yy = body.area, body.xx, body.xy, body.yy


@inline
def _inherit(child: Scalar, parent: Scalar) -> None:
    child.parent, child.inherited, child.agility = parent.serial, parent.score, parent.agility
    child.u, child.v, child.vv, child.moved = parent.u, parent.v, parent.vv + parent.area, parent.moved


@kernel
def join(
    pairs: Array, odds: Array, margin: float, tracks: Array, bodies: Array, points: Array, scenes: Array
) -> None:
    """Give each junior to its senior if the `odds` that they are one, in falling order, say so.

    A new junior goes at once, and one that is a second old when the evidence reaches `margin`. A new junior
    that stays apart, though it lies where the senior has just lost area, has parted from the senior.
    """
    into = np.arange(len(tracks))
    for t in range(len(tracks)):
        tracks[t].part = 0
    for row in range(len(pairs)):
        first, second = pairs[row, 0], pairs[row, 1]
        while into[first] != first:
            first = into[first]
        senior, junior = tracks[first], tracks[second]
        if into[second] != second or first == second:
            continue
        if not junior.part:  # this is its most probable senior
            junior.joining = max(junior.joining + odds[row] * scenes[0].elapsed, 0)
        if odds[row] > 0 and junior.joining > margin * min(scenes[0].time - junior.born, 1):
            into[second], junior.absorber = first, senior.serial
            bodies[second].area *= bodies[second].shown
            unite(bodies[first], bodies[second])
            bodies[second].area = 0
            for index in range(len(senior.fresh)):
                senior.fresh[index] += junior.fresh[index]
            if junior.frames:
                _reshape(senior, bodies[first])
            continue
        junior.part = max(junior.part, 1 / (1 + math.exp(-odds[row])))
        senior.apart, junior.apart = senior.apart - scenes[0].elapsed, junior.apart - scenes[0].elapsed
        senior.apart, junior.apart = max(senior.apart, 0), max(junior.apart, 0)
        lost = senior.area - bodies[first].area
        is_within = squared_radius(senior, bodies[second].x - senior.x, bodies[second].y - senior.y) < 2
        if (
            senior.frames
            and not (junior.frames or junior.parent)
            and is_within
            and lost > (1 - WHOLE) * junior.area
        ):
            _inherit(junior, senior)
            _reshape(senior, bodies[first])
    for n in range(len(points)):
        while into[points[n, OWNER]] != points[n, OWNER]:
            points[n, OWNER] = into[points[n, OWNER]]


@inline
def long_axis(body: Scalar) -> tuple[float, float]:
    angle = math.atan2(2 * body.xy, body.xx - body.yy) / 2
    return math.cos(angle), math.sin(angle)


@kernel
def split(
    tracks: Array, index: int, new: int, is_abreast: bool, bodies: Array, points: Array, scenes: Array
) -> bool:
    """Cut a track through its centre, upright or across its long axis. The zeros at `new` get one half."""
    parent, child, body, halves = tracks[index], tracks[new], bodies[index], np.empty(2, BODY)
    across, down = (1.0, 0.0) if is_abreast else long_axis(body)
    weights, count = np.zeros((2, len(points)), np.float32), 0
    for n in range(len(points)):
        if points[n, OWNER] == index:
            weights[int((points[n, X] - body.x) * across + (points[n, Y] - body.y) * down > 0), n] = 1
            count += 1
    for side in range(2):
        halves[side] = body
        measure_part(points, weights[side], grid_step(body.area, 1), body, max(count, 1), halves[side])
    if not (halves[0].area and halves[1].area):
        return False
    _reshape(parent, halves[0])
    begin(child, halves[1], scenes[0])
    _inherit(child, parent)
    for side in range(2):
        track, half = tracks[new if side else index], halves[side]
        track.last_x, track.last_y, track.last_area, track.slow_area, track.two = (
            half.x,
            half.y,
            half.area,
            half.area,
            0,
        )
        for cue in range(len(track.recent)):
            track.recent[cue] = track.lasting[cue] = 0
        for color in range(len(track.colors)):
            track.colors[color] = 0
        for n in range(len(points)):
            track.colors[band(points[n, Y] - half.y, half.yy) * BINS + points[n, COLOR]] += weights[side, n]
        track.frames = 0
    return True
