"""The motion model: a constant-velocity Kalman filter whose process noise is learned from its innovations."""

import math

from bgsub_kernels.jit import Array, Scalar, inline, kernel
from bgsub_kernels.tracking.tables import MANY, at_edge, size_class

JITTER = 0.06  # of an object's size, the root of its area: the error of a centroid
OFFSET = 0.3  # of its size: how far a region's centroid moves when a part comes or goes
FIRST_SPEED = 0.3  # frame diagonals a second: the spread of a new track's velocity
LEAP = 0.2  # frames a second squared: an acceleration that is nothing in video, and much in a time-lapse
STOPPING = 0.15  # the probability that a thing is where it last was, whatever its velocity
GROWTH = 0.3  # the spread of the logarithm of its area from frame to frame; twice that at the frame's edge
LEAST_BIRTHS = 0.02  # new tracks a frame, of any one size, that are expected where none have been seen
LEAST_AGILITY = -1.0  # about that of a walker
ADAPTATION = 0.15  # the step in agility for an innovation of twice the expected energy
MANOEUVRE = 6.0  # the normalised innovation squared above which the velocity has changed at a stroke


@kernel
def predict(tracks: Array, elapsed: float) -> None:
    for index in range(len(tracks)):
        track = tracks[index]
        noise = math.exp(track.agility) * track.area * elapsed
        track.x, track.y = track.x + track.u * elapsed, track.y + track.v * elapsed
        track.pp += elapsed * (2 * track.pv + elapsed * (track.vv + noise / 3))
        track.pv += elapsed * (track.vv + noise / 2)
        track.vv += noise


@inline
def _density(dx: float, dy: float, variance: float) -> float:
    """Of Student's t in the plane, with four degrees of freedom: objects do swerve."""
    return float(1 / (2 * math.pi * variance * (1 + (dx * dx + dy * dy) / (4 * variance)) ** 3))


@kernel
def gains(tracks: Array, regions: Array, scenes: Array, out: Array) -> None:
    """Fill zeros, tracks x regions, with the log-odds that a region continues a track and begins none."""
    scene = scenes[0]
    frame_area = scene.width * scene.height
    leap = frame_area * (LEAP * scene.elapsed**2) ** 2
    for r in range(len(regions)):
        region = regions[r]
        expected = (scene.births[size_class(region.area)] + LEAST_BIRTHS) / frame_area
        spread = GROWTH * (1 + at_edge(region, scene))
        for t in range(len(tracks)):
            track = tracks[t]
            near = OFFSET**2 * max(track.area, region.area) + 1
            ahead = _density(
                region.x - track.x, region.y - track.y, min(track.pp + near + leap, frame_area / 4)
            )
            stopped = _density(region.x - track.last_x, region.y - track.last_y, near)
            odds = ((1 - STOPPING) * ahead + STOPPING * stopped) / expected
            if odds > 1 and region.arena == track.arena:
                growth = min(
                    abs(math.log(region.area / track.area)), abs(math.log(region.area / track.last_area))
                )
                # An object is more likely to be seen again than clutter, or than what has long been missed.
                persistence = (1 + 2 / (1 + math.exp(-track.score))) / (2 + track.misses)
                likeness = 1 / (1 + (growth / spread) ** 2 / 2) ** 2
                out[t, r] = math.log(odds * persistence * likeness) * (growth < MANY * spread)


@inline
def start(track: Scalar, body: Scalar, scene: Scalar) -> None:
    """Set a new track's filter."""
    track.x, track.y, track.agility = body.x, body.y, scene.agility
    track.pp, track.vv = JITTER**2 * body.area, FIRST_SPEED**2 * (scene.width**2 + scene.height**2)


@inline
def correct(track: Scalar, body: Scalar, scene: Scalar) -> None:
    """Take a measurement. It is the less certain the less of the body shows, and the more its box changes."""
    dx, dy, box = body.x - track.x, body.y - track.y, track.box
    reshaped = (body.right - body.left - box[2] + box[0]) ** 2 + (
        body.bottom - body.top - box[3] + box[1]
    ) ** 2
    error = (JITTER**2 * body.area + 1 / 12 + reshaped / 8) / (body.shown**2 + 0.01)
    squared, elapsed = dx * dx + dy * dy, scene.time - track.time
    if track.frames > 1 and body.own == 1 and elapsed > 0:
        surprise = squared / (track.pp + error)
        track.agility = max(
            track.agility + ADAPTATION * (min(surprise, 2 * MANOEUVRE) / 2 - 1), LEAST_AGILITY
        )
        extra = max(squared / MANOEUVRE - track.pp - error, 0)
        track.pp, track.pv, track.vv = (
            track.pp + extra,
            track.pv + extra / elapsed / 2,
            track.vv + extra / elapsed**2 / 2,
        )
    place, speed = track.pp / (track.pp + error), track.pv / (track.pp + error)
    track.x, track.y, track.u, track.v = (
        track.x + place * dx,
        track.y + place * dy,
        track.u + speed * dx,
        track.v + speed * dy,
    )
    track.pp, track.pv, track.vv = (1 - place) * track.pp, (1 - place) * track.pv, track.vv - speed * track.pv
    track.miss = math.sqrt(squared)
