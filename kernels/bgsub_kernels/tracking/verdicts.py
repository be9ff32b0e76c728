"""Each track takes the network's verdict, and is reported or ended."""

import math

import numpy as np

from bgsub_kernels.jit import Array, kernel
from bgsub_kernels.tracking.motion import OFFSET
from bgsub_kernels.tracking.tables import CHANGED_CUE, KINDS, MANY, at_edge, axes, share_of
from bgsub_kernels.tracking.update import MOMENT, STRIDE, translation

MOVING, TWO, ABREAST, OUTPUTS = range(KINDS, KINDS + 4)
"""The network's outputs after those for the KINDS, of which the first is an object. All are log-odds."""

TOO_BRIEF = 3  # the kind of insects and rain
BRIEF, STRAIGHT = 0.35, 0.8  # for longer than so many seconds, none of those gets this share of its path away
HORIZON = 5.0  # seconds for which an object may be hidden: its course says little of anything later
REMNANT = 0.25  # of an object's largest area: what is left of it below this may be a shadow or a ghost

_INTEGERS = "serial frame left top width height clear kind parent absorber arena group"
_FLOATS = "time x y area probability u v length own score moved agility"
ROW = np.dtype(
    [(name, "i8") for name in _INTEGERS.split()]
    + [(name, "f8") for name in _FLOATS.split()]
    + [(name, "?") for name in ("is_seen", "is_over", "has_travelled", "is_remnant")],
    align=True,
)
"""One track in one frame, in the input's pixels."""


@kernel
def judge(tracks: Array, verdicts: Array, limit: float, evidence: float, scenes: Array) -> None:
    """Take the verdicts, tracks x OUTPUTS. A score stays within `limit`, so that it can change.

    Motion needs this `evidence`, which one step of a clock does not give.
    """
    scene = scenes[0]
    for t in range(len(tracks)):
        track, verdict, others = tracks[t], verdicts[t], 0.0
        if track.misses:
            continue
        rate = share_of(scene.elapsed, 2 * MOMENT)
        is_long = scene.time - track.born >= BRIEF and track.frames > MANY / 2
        way = translation(track.recent_box, track.box, scene)
        if way < 1 / 2 and track.recent[CHANGED_CUE] < 1 / MANY**2:  # nothing at all has happened to it
            verdict[MOVING] = -limit
        is_going = 1 < way < 4 * MOMENT * math.hypot(track.u, track.v)
        if is_long and is_going and track.reach > STRAIGHT * track.path:  # however much it is like an insect
            verdict[TOO_BRIEF], verdict[MOVING] = (
                -limit * KINDS,
                limit if track.score > 0 else verdict[MOVING],
            )
        for kind in range(1, KINDS):
            others += math.exp(verdict[kind] - verdict[0])
        for kind in range(1, KINDS):
            track.kinds[kind] += math.exp(verdict[kind] - verdict[0]) / (1 + others)
        track.score += rate * (min(max(-math.log(others + 1e-9), -limit), limit) - track.score)
        track.two += rate * (1 / (1 + math.exp(-verdict[TWO])) - track.two)
        # At first its pictures show only that it came.
        can_tell = scene.time + scene.elapsed - track.born >= STRIDE or track.reach > OFFSET * math.sqrt(
            track.area
        )
        # What may well be no object moves only by the odds that it is one and also moves.
        doubt = min(others, 1) * (others > 1 / MANY)
        moving = -math.log(math.exp(-verdict[MOVING]) * (1 + doubt) + doubt)
        track.stirring = min(max(track.stirring + moving * scene.elapsed, 0), evidence) * can_tell
        if track.stirring >= evidence:
            track.moved = scene.time


@kernel
def report(
    tracks: Array, bodies: Array, scenes: Array, scale: tuple[float, float], gap: float, rows: Array
) -> None:
    """Fill `rows`. `scale` is input pixels to a working pixel, and `gap` how long a track may be lost."""
    scene, (across, down) = scenes[0], scale
    for t in range(len(tracks)):
        track, body, row = tracks[t], bodies[t], rows[t]
        row.serial, row.parent, row.absorber, row.arena = (
            track.serial,
            track.parent,
            track.absorber,
            track.arena,
        )
        row.clear, row.group, row.score, row.moved = track.clear, track.group, track.score, track.moved
        row.left, row.top = round(body.left * across), round(body.top * down)
        row.width = max(round(body.right * across) - row.left, 1)
        row.height = max(round(body.bottom * down) - row.top, 1)
        row.x, row.y = (body.x + 0.5) * across - 0.5, (body.y + 0.5) * down - 0.5
        row.area, row.probability, row.own = body.area * across * down, body.probability, body.own
        row.u, row.v, row.agility = track.u * across, track.v * down, track.agility
        row.length, row.kind, row.time = 4 * math.sqrt(axes(body)[0]) * across, 1, scene.time
        for kind in range(2, KINDS):
            row.kind = kind if track.kinds[kind] > track.kinds[row.kind] else row.kind
        row.has_travelled = translation(track.first_box, track.box, scene) ** 2 > track.area
        row.is_seen, row.is_remnant = track.misses == 0, body.area < REMNANT * track.largest

        is_hidden, lost_for = body.area > 0, scene.time - track.time
        has_left = not (0 <= track.x < scene.width and 0 <= track.y < scene.height)
        is_lost = lost_for > (max(gap, HORIZON) if is_hidden else gap) or (has_left and track.was_at_edge > 0)
        is_fleeting = track.score <= 0 and 2 * track.misses > track.frames
        row.is_over = track.absorber > 0 or (track.misses > 0 and (is_lost or is_fleeting))
        if row.is_seen:
            track.was_at_edge = at_edge(body, scene)


@kernel
def remove(tracks: Array, rows: Array) -> int:
    """Fill the places of the tracks that are over from the end. Returns how many are left."""
    count = len(tracks)
    for t in range(len(rows) - 1, -1, -1):
        if rows[t].is_over:
            count -= 1
            tracks[t] = tracks[count]
    return count
