"""A clip as a worse recording and a worse model would have given it. Each round sees another variation."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.images import Array
from bgsub_app.training.textures import log_uniform, smooth_noise
from bgsub_app.training.tracks.truth import Clip


def varied(clip: Clip, random: Generator) -> Clip:
    """Perhaps with fewer or repeated frames, and with flaws in the masks. Real masks have their own flaws."""
    step = 1 + (len(clip.times) > 100 and random.random() < 0.3)
    frames = np.arange(len(clip.times))[::step]
    is_repeated = random.random(len(frames)) < random.uniform(0, 0.5) * (random.random() < 0.15)
    shown = np.maximum.accumulate(frames * ~is_repeated)
    arrays: dict[str, Any] = {name: value[shown] for name, value in vars(clip).items() if np.ndim(value)}
    for chance, flaw in (0.2, _spilled), (0.5, _holed), (0.25, _patched):
        if random.random() < chance and not clip.name:
            arrays["posteriors"] = flaw(random, arrays["posteriors"])
    arrays["times"] = clip.times[frames]
    return replace(clip, **arrays)


def _field(random: Generator, posteriors: Array) -> list[Array]:
    """Noise for each frame, which stays in place, wavers, or is new each time."""
    frames, height, width = posteriors.shape
    grain = log_uniform(random, 4, 30)
    noise = smooth_noise(random, (2 * height, width), grain, log_uniform(random, 0.3, 3))
    rows = random.integers(random.choice([1, grain / 2, height]), size=frames)
    return [noise[row : row + height] for row in rows]


def _holed(random: Generator, posteriors: Array) -> Array:
    levels = random.uniform(1, 2.5) - random.choice([0, 1]) * (random.random(len(posteriors)) < 0.25)
    most = random.uniform(0.75, 1)
    return np.array(
        [
            cv2.multiply(each, (noise + float(level)).clip(0.1, most), dtype=cv2.CV_8U)
            for each, noise, level in zip(posteriors, _field(random, posteriors), levels, strict=True)
        ]
    )


def _spilled(random: Generator, posteriors: Array) -> Array:
    """Faint shadows and reflections, which follow each object and are partly in the mask."""
    move = np.c_[np.eye(2), random.normal(0, log_uniform(random, 1, posteriors.shape[1] / 12), 2)]
    level = random.uniform(-0.5, 1.5)
    spills = (
        cv2.multiply(
            cv2.warpAffine(each, move, each.shape[::-1]), (noise + level).clip(0, 0.9), dtype=cv2.CV_8U
        )
        for each, noise in zip(posteriors, _field(random, posteriors), strict=True)
    )
    return np.maximum(posteriors, [*spills])


def _patched(random: Generator, posteriors: Array) -> Array:
    """Patches in which nothing happens, as ghosts leave them. They come and go, and their outlines waver."""
    frames, shape = len(posteriors), posteriors.shape[1:]
    places = smooth_noise(random, shape, log_uniform(random, 8, 40), log_uniform(random, 0.2, 8))
    levels = random.uniform(2, 3) - 0.4 * smooth_noise(random, (1, frames), log_uniform(random, 5, 100))[0]
    wavering, sure = float(random.choice([0, 0.1, 0.3])), random.uniform(0.6, 1)
    patches = (
        np.uint8(255 * (3 * (places + wavering * noise - float(level))).clip(0, sure))
        for noise, level in zip(_field(random, posteriors), levels, strict=True)
    )
    return np.maximum(posteriors, [*patches])
