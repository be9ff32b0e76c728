"""Quiet tiles: where nothing has changed, the mixture and the network run only twice a second.

In between, such a tile keeps its likelihood ratios and activations in `Model.cache`.
"""

import math

import numpy as np

from bgsub_app.model.network import OUTPUTS
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_kernels import tiles as kernels
from bgsub_kernels.cells import YOUNG

# Seconds in which every tile has its turn. It is no multiple of a common frame interval.
PERIOD = 0.53
# A model of fewer frames than this is still finding its baselines.
LEAST_FRAMES = 4 * YOUNG


def select_tiles(model: Model, frame: WorkingFrame) -> None:
    """Narrow `frame.tiles` down to those that have changed, and a stripe of rows whose turn it is."""
    if not _may_skip(model, frame):
        return
    scene, age, (rows, columns) = model.scene, float(model.scene.age), frame.tiles.shape
    first, last = math.floor(rows * age / PERIOD), math.floor(rows * (age + frame.interval) / PERIOD)
    changed = model.buffers.get("changed", (len(scene.rest), columns), np.uint16)
    known = model.background_for(frame), scene.baselines, model.cache.arrays[OUTPUTS]
    model.bands.run(kernels.compare, len(changed), frame.planes, *known, model.measures(), changed)
    frame.tiles = np.empty_like(frame.tiles)
    kernels.activate(changed, first, last, frame.tiles)


def analyse_all(_: Model, __: WorkingFrame) -> None:
    """In place of `select_tiles`, for callers who read the features of every cell."""


def _may_skip(model: Model, frame: WorkingFrame) -> bool:
    """Turns go by the scene's age, which stands while nothing is learned. Fitted weights read all cells."""
    is_learning = model.settings.learning_rate > 0 and not model.scene.changed_for
    is_known = OUTPUTS in model.cache.arrays and int(model.mixture.frames) >= LEAST_FRAMES
    return is_learning and is_known and frame.interval < PERIOD and model.weights.is_network_alone
