"""Each track learns from its body in this frame, and is described for the network that judges it."""

import math

import numpy as np

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.tracking import motion
from bgsub_kernels.tracking.picture import BIRTH_CELL
from bgsub_kernels.tracking.tables import (
    CHANGED_CUE,
    CUES,
    GRID,
    MANY,
    SHAPE_CUES,
    SIZE_CLASSES,
    SIZE_SUMS,
    STEPPED_CUE,
    at_edge,
    axes,
    edges_touched,
    fill,
    log_sizes,
    saturating,
    share_of,
    similarity,
    size_class,
    usual_size,
)

MOMENT, STRIDE, LONG = 0.15, 1.0, 8.0  # seconds: the memories of all running means
HIDDEN = 0.15  # of an object: with less outside all others it is hidden, unless it is the one in front
CLEAR = 0.7  # of an object: with less outside all others, or of its usual area, its identity is in doubt
SLACK = 1.25  # ratio of areas: soft edges count twice where objects overlap, so less growth is none
OWN_FEATURES = 26
TRACK_FEATURES = OWN_FEATURES + 2 * CUES + SIZE_SUMS


@inline
def is_seen(track: Scalar, body: Scalar) -> bool:
    if body.own == 1:
        return bool(body.area > 0)
    return bool(body.area > HIDDEN * track.area and (body.own > HIDDEN or 2 * body.shown > 1))


@inline
def _learn_shape(track: Scalar, body: Scalar, growth: float, elapsed: float, scene: Scalar) -> None:
    """`growth` is the area of all that share its regions, over what they used to have."""
    change = math.log(body.area / track.area) / motion.GROWTH
    is_growing = track.frames < 2 or at_edge(body, scene) > 0
    rate, scale = 1.0 if is_growing else share_of(elapsed, MOMENT * (1 + min(change**2, 4))), 1.0
    if body.own < 1:
        rate, scale = (
            share_of(elapsed, 2 * MOMENT) * (body.own * body.shown) ** 2,
            growth ** (share_of(elapsed, 2 * MOMENT) * body.own),
        )
    (major, minor), (new_major, new_minor) = axes(track), axes(body)
    kept = scale * (1 - rate)
    track.area, major, minor = (
        kept * track.area + rate * body.area,
        kept * major + rate * new_major,
        kept * minor + rate * new_minor,
    )
    turn = max(share_of(elapsed, MOMENT / 2) * body.own**2, rate)
    lean = (1 - turn) * (track.xx - track.yy) / 2 + turn * (body.xx - body.yy) / 2
    slant = (1 - turn) * track.xy + turn * body.xy
    mean, stretch = (major + minor) / 2, abs(major - minor) / 2 / (math.hypot(lean, slant) + 1e-9)
    track.xx, track.xy, track.yy = mean + stretch * lean, stretch * slant, mean - stretch * lean


@inline
def _learn_usual_size(body: Scalar, track: Scalar, scene: Scalar) -> None:
    """Perspective changes size mostly with height in the picture, so a sample reaches far along its row."""
    values = (1.0, math.log(body.area) ** 2, *log_sizes(body))
    for row in range(GRID):
        for column in range(GRID):
            dx, dy = column + 0.5 - GRID * body.x / scene.width, row + 0.5 - GRID * body.y / scene.height
            near = (1 - track.two) * (1 - track.part) / (1 + dx * dx / GRID + dy * dy) ** 2
            for index, value in enumerate(values):
                scene.sizes[row, column, index] += near * value
                track.sizes[row, column, index] += near * value


@inline
def _scene_rate(scene: Scalar) -> float:
    """The weight of this frame in the scene's running means, which hold many frames of a time-lapse too."""
    return min(share_of(scene.elapsed, 2 * STRIDE), 1 / MANY)


@inline
def _speed_through_edge(track: Scalar, body: Scalar, scene: Scalar) -> float:
    """Where one object leaves the picture, another may enter unnoticed."""
    across, down = edges_touched(body, scene)
    return math.hypot(track.u * across, track.v * down)


@inline
def _begin(track: Scalar, body: Scalar, births: Array, scene: Scalar) -> None:
    track.x, track.y, track.slow_area, track.last_area = body.x, body.y, body.area, body.area
    track.first_x, track.first_y = track.last_x, track.last_y = body.x, body.y
    for side, value in enumerate((body.left, body.top, body.right, body.bottom)):
        track.first_box[side] = track.recent_box[side] = track.slow_box[side] = value
    if not track.parent:
        scene.births[size_class(body.area)] += _scene_rate(scene)
        for y in range(int(body.top) // BIRTH_CELL, int(body.bottom - 1) // BIRTH_CELL + 1):
            for x in range(int(body.left) // BIRTH_CELL, int(body.right - 1) // BIRTH_CELL + 1):
                births[y, x] += 1


@kernel
def update(tracks: Array, bodies: Array, births: Array, scenes: Array, cues: Array, is_known: bool) -> None:
    """Also fills each track's first SHAPE_CUES. `births` counts the new tracks at each place.

    If the number of objects `is_known`, none leaves the picture.
    """
    scene = scenes[0]
    keep = 1 - _scene_rate(scene)
    for index in range(SIZE_CLASSES):
        scene.births[index] *= keep
        for column in range(4):
            scene.crowd[index, column] *= keep
    for t in range(len(tracks)):
        track, body = tracks[t], bodies[t]
        if not is_seen(track, body):
            if body.area and track.frames:
                motion.correct(track, body, scene)
            track.misses, track.clear = track.misses + 1, 0
            continue
        if track.frames:
            motion.correct(track, body, scene)
        else:
            _begin(track, body, births, scene)
        elapsed, size, speed = (
            scene.time - track.time if track.frames else scene.elapsed,
            math.sqrt(body.area),
            math.hypot(track.u, track.v),
        )
        (major, minor), falling = axes(body), track.v / (speed + size / 2)
        values = (
            body.pieces,
            body.own,
            1.0 if track.misses else 0.0,
            body.probability,
            min(abs(math.log(body.area / track.last_area)), 1),
            math.log1p(min(track.miss / size, 4)),
            math.tanh(track.gain / 8),
            fill(body),
            math.log(major / minor),
            math.log1p(body.outline),
            body.brightness / (body.outline + 1),
            at_edge(body, scene),
            math.log1p(speed / size),
            falling,
            similarity(track.fresh, track.colors),
            track.part,
        )
        for index in range(SHAPE_CUES):
            cues[t, index] = values[index]
        x = body.x / scene.width
        for column, value in enumerate((1.0, falling, x, x * x)):
            scene.crowd[size_class(body.area), column] += (1 - keep) * value

        usual = track.slow_area if at_edge(body, scene) else track.area  # which soon follows what leaves
        is_steady = CLEAR < body.area / usual < 1 / CLEAR and track.miss**2 < track.area + 4 * track.pp
        stays = is_known or _speed_through_edge(track, body, scene) * STRIDE < size
        track.clear = track.clear + 1 if body.own > CLEAR and is_steady and stays and not track.misses else 0
        rate = max(share_of(elapsed, 2 * STRIDE), 1 / (track.frames + 1)) * (
            1 if body.own == 1 else body.own / 2
        )
        for index in range(len(track.colors)):
            track.colors[index] += rate * (track.fresh[index] - track.colors[index])
        for index in range(len(track.colors) if track.clear else 0):
            track.clear_colors[index] = track.fresh[index] + (track.clear > 1) * track.clear_colors[index]
        has_moved_on = (body.x - track.sampled_x) ** 2 + (body.y - track.sampled_y) ** 2 > body.area
        if track.score > 0 and track.clear and body.own == 1 and has_moved_on and not at_edge(body, scene):
            track.sampled_x, track.sampled_y = body.x, body.y
            _learn_usual_size(body, track, scene)
            scene.agility += motion.ADAPTATION * (track.agility - scene.agility)

        for side, value in enumerate((body.left, body.top, body.right, body.bottom)):
            track.box[side] = value
            track.recent_box[side] += share_of(elapsed, 2 * MOMENT) * (value - track.recent_box[side])
            track.slow_box[side] += share_of(elapsed, 2 * STRIDE) * (value - track.slow_box[side])
        track.path += math.hypot(body.x - track.last_x, body.y - track.last_y)
        track.reach = max(track.reach, math.hypot(body.x - track.first_x, body.y - track.first_y))
        track.slow_area += max(share_of(elapsed, STRIDE / 2), 1 / (track.frames + 1)) * (
            body.area - track.slow_area
        )
        track.last_x, track.last_y, track.last_area = body.x, body.y, body.area
        track.largest, track.apart = max(track.largest, body.area), track.apart + scene.elapsed
        track.time, track.frames, track.misses = scene.time, track.frames + 1, 0


@kernel
def learn_shapes(tracks: Array, bodies: Array, scenes: Array) -> None:
    for first in range(len(tracks)):
        found, expected, t = 0.0, 0.0, first if tracks[first].group == first else -1
        while t >= 0:
            found, expected, t = (
                found + bodies[t].area,
                expected + tracks[t].area * (bodies[t].area > 0),
                tracks[t].next,
            )
        growth, t = found / max(expected, 1), first if expected else -1
        growth /= min(max(growth, 1), SLACK)
        while t >= 0:
            if not tracks[t].misses:
                _learn_shape(tracks[t], bodies[t], growth, scenes[0].elapsed, scenes[0])
            t = tracks[t].next


@inline
def translation(old: Array, new: Array, scene: Scalar) -> float:
    """How far both ends of a box have gone the same way. An end that the frame cuts off follows the other."""
    furthest = 0.0
    for axis, extent in enumerate((scene.width, scene.height)):
        one, other = float(new[axis] - old[axis]), float(new[axis + 2] - old[axis + 2])
        one, other = other if new[axis] <= 0 else one, one if new[axis + 2] >= extent else other
        furthest = max(furthest, min(abs(one), abs(other)) if one * other > 0 else 0.0)
    return furthest


@kernel
def describe(tracks: Array, bodies: Array, cues: Array, surplus: Array, scenes: Array, out: Array) -> None:
    """Fill `out`, tracks x TRACK_FEATURES, for those that are seen.

    `surplus` has for each arena whether its number of objects is known, and by how many there are more.
    """
    scene = scenes[0]
    diagonal = math.hypot(scene.width, scene.height)
    for t in range(len(tracks)):
        track, body = tracks[t], bodies[t]
        if track.misses:
            continue
        recent = max(share_of(scene.elapsed, 2 * MOMENT), 1 / track.frames)
        lasting = max(share_of(scene.elapsed, LONG), 1 / track.frames)
        for cue in range(CUES):
            track.recent[cue] += recent * (cues[t, cue] - track.recent[cue])
            track.lasting[cue] += lasting * (cues[t, cue] - track.lasting[cue])
            out[t, OWN_FEATURES + cue], out[t, OWN_FEATURES + CUES + cue] = (
                track.recent[cue],
                track.lasting[cue],
            )
        usual_size(body, track, scene, out[t, OWN_FEATURES + 2 * CUES :])
        size, kind = math.sqrt(body.area), size_class(body.area)
        length, speed = (
            math.hypot(body.right - body.left, body.bottom - body.top),
            math.hypot(track.u, track.v),
        )
        others, falling, x, xx = 0.01, 0.0, 0.0, 0.0
        for near in range(max(kind - 1, 0), kind + 2):
            crowd = scene.crowd[near]
            others, falling, x, xx = others + crowd[0], falling + crowd[1], x + crowd[2], xx + crowd[3]
        features = (
            math.log(min(scene.time - track.born, LONG) + MOMENT),
            math.log(min(track.frames, MANY**2)),
            math.log(min(max(scene.elapsed, 0.02), 2)),
            math.log(min(scene.age, 2 * LONG) + MOMENT),
            math.log(body.area),
            math.log(size / diagonal),
            math.log(body.yy / body.xx),
            math.log(body.area / track.largest),
            math.log(body.area / track.slow_area),
            saturating(track.reach / length),
            math.sqrt(track.reach / diagonal),
            math.sqrt(speed / diagonal),
            track.reach / (track.path + 1),
            saturating(translation(track.first_box, track.box, scene) / size),
            math.log1p(translation(track.recent_box, track.box, scene)),
            math.log1p(translation(track.slow_box, track.box, scene)),
            math.log1p(others),
            falling / others,
            math.sqrt(max(xx / others - (x / others) ** 2, 0)),
            math.log(scene.births[kind] + motion.LEAST_BIRTHS),
            math.log1p(scene.noise),
            math.tanh(track.inherited / 4),
            np.float64(cues[t, STEPPED_CUE]),  # the changes in this very frame
            np.float64(cues[t, CHANGED_CUE]),
            float(surplus[body.arena, 0]),
            float(surplus[body.arena, 1]),
        )
        for index in range(OWN_FEATURES):
            out[t, index] = features[index]
