"""Figures on their paths. Places are complex numbers, in pixels."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.textures import Shape, log_uniform, smooth_noise


@dataclass
class Actor:
    """In each frame it has a place, which is NaN while it is absent, a length, a heading and a phase of gait.

    Attributes:
        code: What the truth says of it, if it is no object.
    """

    poses: list[Array]
    places: Array
    lengths: Array
    headings: Array
    phases: Array
    code: int = 0
    opacity: float = 1.0
    is_moving: Array = field(init=False)

    def __post_init__(self) -> None:
        zoom = min(1.5 * np.median(self.lengths) / max(self.poses[0].shape[:2]), 1)
        size = [max(round(zoom * side), 2) for side in self.poses[0].shape[1::-1]]
        self.poses = [
            np.pad(cv2.resize(each, size, interpolation=cv2.INTER_AREA), [(1, 1), (1, 1), (0, 0)], "edge")
            for each in self.poses
        ]
        for pose in self.poses:
            pose[[0, -1], :, 3] = pose[:, [0, -1], 3] = 0
        step, stride = (np.abs(np.diff(each, prepend=each[:1])) for each in (self.places, self.phases))
        self.is_moving = ~(step + stride < 1e-3)  # also where it has just appeared

    def placed(
        self, index: int, shape: Shape, shear: Array | None = None
    ) -> tuple[tuple[slice, slice], Array] | None:
        """Its part of the frame and its picture there; or, with the sun's `shear`, that of its shadow."""
        place, phase, count = self.places[index], self.phases[index], len(self.poses)
        if np.isnan(place):
            return None
        turn = self.lengths[index] / max(self.poses[0].shape[:2]) * np.exp(1j * self.headings[index])
        linear, half = (
            np.array([[turn.real, -turn.imag], [turn.imag, turn.real]]),
            np.array(self.poses[0].shape[1::-1]) / 2,
        )
        centre = np.array([place.real, place.imag])
        if shear is not None:
            foot = np.array([0, 0.4 * self.lengths[index]])
            linear, centre = (
                shear @ linear,
                centre + (foot - shear @ foot) * (shear[1, 1] < 1) + 0.2 * foot[1] * (shear[1, 1] == 1),
            )
        reach = np.abs(linear) @ half + 1
        (left, top), (right, bottom) = np.clip([centre - reach, centre + reach], 0, shape[::-1]).astype(int)
        if left == right or top == bottom:
            return None
        pose = cv2.addWeighted(
            self.poses[int(phase) % count], 1 - phase % 1, self.poses[int(phase + 1) % count], phase % 1, 0
        )
        move = np.column_stack([linear, centre - linear @ half - (left, top)])
        return np.s_[top:bottom, left:right], cv2.warpAffine(
            pose, move, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE
        )


def wobble(random: Generator, times: Array, seconds: float) -> Array:
    """Smooth noise that changes over so many seconds."""
    knots = np.arange(times[0] - seconds, times[-1] + 2 * seconds, seconds / 8)
    return np.asarray(np.interp(times, knots, smooth_noise(random, (1, len(knots)), 8)[0]))


def progress(random: Generator, times: Array, speed: float, stopping: float) -> Array:
    """The way travelled, 0 at a random time. With the chance `stopping` it stops, and may turn back."""
    pace = speed * np.exp(random.choice([0.03, 0.2]) * wobble(random, times, 2))
    if random.random() < stopping:
        start, ramp = random.uniform(0, times[-1]), random.uniform(0.2, 1.5)
        end, way = start + log_uniform(random, 0.3, 2 * times[-1] + 1), random.choice([1, 1, -1])
        pace *= np.interp(times, [start - ramp, start, end, end + ramp], [1, 0, 0, way])
    else:
        start = random.uniform(0, times[-1])
    travelled = np.cumsum(pace) * (times[1] - times[0])
    return np.asarray(travelled - np.interp(start, times, travelled))


def roaming(
    random: Generator, times: Array, centres: Array, room: complex, length: float
) -> tuple[Array, Array]:
    """Places and headings, animals x frames. Each runs, darts and rests within `room` of its centre."""
    count, step = len(centres), times[1] - times[0]
    speed, turning = length * log_uniform(random, 0.4, 6), log_uniform(random, 0.4, 4)
    darts, resting = random.choice([0, 0, 1, 3]), random.choice([0, 0.1, 0.4, 1.5])
    waking, pull = log_uniform(random, 0.08, 4), random.choice([-1, -1, 0, 0, 0.5])

    def within(offsets: Array) -> Array:
        return np.asarray(
            offsets.real.clip(-room.real, room.real) + 1j * offsets.imag.clip(-room.imag, room.imag)
        )

    at = centres + random.uniform(-1, 1, count) * room.real + 1j * random.uniform(-1, 1, count) * room.imag
    if random.random() < 0.4 and len(set(centres)) == 1:  # some begin in touch with another
        at[1::3] = at[:-1:3] + length * random.uniform(0.4, 0.9) * np.exp(
            2j * np.pi * random.random(len(at[1::3]))
        )
    heading, pace, awake = (
        random.uniform(0, 2 * np.pi, count),
        np.ones(count),
        random.random(count) > resting / 2,
    )
    states, repeats = [], int(np.clip(step / 0.08, 1, 4))
    step /= repeats
    for _ in range(len(times) * repeats):
        awake ^= random.random(count) < step * np.where(awake, resting, waking)
        darting = random.random(count) < darts * step
        pace = np.where(darting, 3, pace + (1 - 0.2 * darts - pace) * min(4 * step, 1))
        apart = at - at[:, None]
        steer = pull * (apart * (abs(apart) < length * (1.2 if pull < 0 else 4))).sum(1)
        steer += 5 * (within(1.15 * (at - centres)) - 1.15 * (at - centres))
        swerve = np.sin(np.angle(steer) - heading) * (steer != 0) * min(6 * step, 1)
        heading = heading + awake * (swerve + random.normal(0, turning * np.sqrt(step) / 2 + darting / 2))
        at = centres + within(at + awake * speed * pace * step * np.exp(1j * heading) - centres)
        states.append((at, heading))
    places, headings = np.transpose(states[::repeats], (1, 2, 0))
    return places, headings.real
