"""What the network sees while the real model runs on a labelled video, with what it should say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from bgsub_app.analysis.scoring import classes
from bgsub_app.images import Array
from bgsub_app.model import channels
from bgsub_app.model.context import Context, clipped_ratio
from bgsub_app.model.network import FOREGROUND, Network
from bgsub_app.model.stabilise import unwarp
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.subtractor import Subtractor
from bgsub_app.model.tiles import analyse_all
from bgsub_app.training.objects import LIGHT
from bgsub_kernels import cells

UNIT = 16
"""Examples hold int8 in steps of 1 / UNIT, so that tens of thousands fit in memory."""
RATIO_SCALE = 4
"""The log-likelihood ratio is divided by this, to fit."""


class Video(NamedTuple):
    frames: Iterable[tuple[Array, Array]]
    """Uint8 images of even sides, with CDnet's codes."""
    labelled: Sequence[int]
    fps: float
    is_real: bool
    """A real video's labels say nothing of ghosts, and not always of light."""


class Example(NamedTuple):
    features: Array
    """`[y, x, feature]` over cells."""
    cells: Array
    """`[y, x, 4]`: the targets for ghost and light, and how much each counts."""
    pixels: Array
    """`[y, x, 3]`: the target for foreground, how much it counts, and the likelihood ratio."""
    repeats: int = 1
    """How often to show the example: more often if the network that ran the model got it wrong."""


def collect(
    random: Generator, video: Video, count: int, network: Network | None, is_recording: bool = False
) -> list[Example]:
    """About `count` examples. The network steers the model's learning; without a network, the labels do.

    A recording gets a warm start, which needs a network.
    """
    wanted = set(random.choice(video.labelled, count).tolist())
    examples: list[Example] = []
    context = Context(network) if network else None

    def sampling(model: Model, frame: WorkingFrame) -> None:
        if context:
            context(model, frame)
        else:
            _follow_labels(frame, front)
        if index in wanted:
            maps = (unwarp(each, (-frame.shift[0], -frame.shift[1])) for each in (labels, always, ever))
            examples.append(_example(model, frame, *maps, is_real=video.is_real))

    with Subtractor(threads=1, scale=1) as subtractor:
        subtractor.stages |= {"tiles": analyse_all, "context": sampling}
        frames, index, seen = video.frames, -1, []
        if is_recording:
            frames = list(frames)
            seen = frames[:: len(frames) // 12 + 1]
            subtractor.warm_start([image for image, _ in seen], (), [image for image, _ in frames[5::-1]])
        for index, (image, labels) in enumerate(frames):
            front = classes(labels)[0].view(np.uint8)
            if not index:
                always, ever = (labels > LIGHT).view(np.uint8) * front.any(), front.copy()
                for _, other in seen:
                    always, ever = always & (other > LIGHT), ever | classes(other)[0]
            always, ever = always & (labels > LIGHT), ever | front
            subtractor.apply(image, index / video.fps)
            if index == max(wanted):
                break
    return examples


def _follow_labels(frame: WorkingFrame, front: Array) -> None:
    outputs = np.full((4, *front[::2, ::2].shape), -5.0)
    outputs[FOREGROUND] += 10 * front[::2, ::2]
    frame.outputs = channels.pack(outputs)
    frame.log_odds = frame.ratio


def _example(
    model: Model, frame: WorkingFrame, labels: Array, always: Array, ever: Array, *, is_real: bool
) -> Example:
    """`always` and `ever` mark where there has been an object in all frames so far, and in any."""
    front, back = classes(labels)
    difference, baseline = (
        frame.measures[:, cells.DIFFERENCE],
        model.scene.baselines[:, cells.DIFFERENCE],
    )
    counts = np.where(back, 1, _object_weights(front, always, difference, baseline))

    errors = np.count_nonzero(
        counts * (front != (unwarp(frame.log_odds, (-frame.shift[0], -frame.shift[1])) > 0))
    )

    near = cv2.dilate((~back).view(np.uint8), np.ones((5, 5), np.uint8))[::2, ::2] > 0
    is_lit, was_hidden = labels[::2, ::2] == LIGHT, ever[::2, ::2] > 0
    differs = difference > 2 * baseline + 5
    lasts = np.abs(model.scene.history[:, cells.DRIFT]) + 2 * frame.measures[:, cells.CHROMA] > baseline + 5
    ghost, light = differs & lasts & was_hidden & ~near & ~is_lit, differs & is_lit
    is_unknown = (back[::2, ::2] & ~is_lit & differs & is_real) | ~(front | back)[::2, ::2]
    ghost_counts = ghost | ~(is_unknown | (was_hidden & back[::2, ::2] & (difference > 5)))
    light_counts = ~is_unknown & (light | ~is_lit | (difference < 5))

    return Example(
        _stored(channels.unpack(frame.features, difference.shape[1])),
        _stored([ghost, light, ghost_counts, light_counts]),
        _stored([front, counts, clipped_ratio(frame) / RATIO_SCALE]),
        int(np.clip(errors / (0.15 * np.count_nonzero(front) + 40), 0, 2)) + 1,
    )


def _stored(maps: Iterable[Array]) -> Array:
    return np.dstack([np.rint(each * np.float32(UNIT)).clip(-128, 127).astype(np.int8) for each in maps])


def _object_weights(front: Array, always: Array, difference: Array, baseline: Array) -> Array:
    """Small objects count for more. What no model could know does not count, or the network would guess."""
    count, numbered = cv2.connectedComponents(front.view(np.uint8))
    regions = numbered.astype(np.intp)
    area = np.bincount(regions.ravel(), minlength=count)

    def mean(values: Array) -> Array:
        pixels = values if values.shape == front.shape else values.repeat(2, 0).repeat(2, 1)
        return np.bincount(regions.ravel(), pixels.ravel(), count) / np.maximum(area, 1)

    # An object that has only fidgeted has raised its own baseline, so it is set against the whole scene's.
    has_stayed = mean(always) > 0.7
    usual = np.where(has_stayed, np.median(baseline), mean(baseline)) + 0.5
    is_visible = mean(difference) > usual * (1 + 8 / np.sqrt(area + 1) + 0.5 * has_stayed)
    weights = np.clip(np.sqrt(60 / (area + 1)), 1, 2) * is_visible * (np.arange(count) > 0)
    # What such an object has always covered is left to `model.growth`, or ghosts would pass for objects.
    counted: Array = weights[regions] * ~(has_stayed[regions] & (always > 0))
    return counted
