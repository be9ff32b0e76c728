"""Learning a frame, where and as fast as the network says. The prior and the threshold play no part here."""

import math

import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model.state import Model, Scene, WorkingFrame
from bgsub_app.model.tiles import PERIOD
from bgsub_kernels import cells, mixture_state
from bgsub_kernels import update as kernels

# Seconds over which a cell's recent motion, its flicker and its drift are averaged, and a ghost is forgotten.
_TIME_CONSTANTS = 0.5, 8.0, 0.25, 0.1
# Seconds between the model's steps into a changed light, and the share of the way that each goes.
_FOLLOW_EVERY, _FOLLOW_RATE = 0.64, 0.25
# Grey levels. A cell is still while its recent motion is less than this over its baseline difference.
_STILL = 6


def learn_all(model: Model, frame: WorkingFrame) -> None:
    """The bare model learns every pixel alike."""
    turn = model.mixture.turn(model.settings, frame.interval)
    rates = np.full((1, frame.planes.shape[2]), turn.rate, f32)
    model.mixture.learn(frame.planes, turn.rows, rates, model.settings, model.bands, turn.round)


def learn_background(model: Model, frame: WorkingFrame) -> None:
    """Learn all but the objects, ghosts the fastest, and take in the objects that have rested their time."""
    mixture, scene, settings, bands = model.mixture, model.scene, model.settings, model.bands
    if scene.changed_for:  # the camera may be showing something else, and may yet turn back
        return
    by_cell, turn = cell_rates(model, frame), mixture.turn(settings, frame.interval)
    rates = np.empty((len(turn.rows), 2 * by_cell.shape[1]), f32)
    factor, most = turn.rate / turn.single_rate, max(turn.rate, kernels.LARGEST_STEP)
    bands.run(kernels.pixel_rates, len(rates), rates, by_cell, turn.rows, f32(factor), f32(most))
    mixture.learn(frame.planes, turn.rows, rates, settings, bands, turn.round)
    rows = turn.rows
    if frame.light and scene.is_due(_FOLLOW_EVERY, frame.interval):
        frame.light.follow(mixture.state, scene.background, scene.foreground, _FOLLOW_RATE, bands)
        rows = np.arange(len(scene.background))
    mixture.refresh(scene.background, rows, settings, bands)
    if scene.rest.max() > settings.longest_rest:
        absorb(model, frame, (scene.rest > settings.longest_rest) & is_still(scene))
    scene.age += frame.interval


def is_still(scene: Scene, y: Array | slice = np.s_[:], x: Array | slice = np.s_[:]) -> Array:
    still: Array = scene.history[y, cells.RECENT_MOTION, x] < scene.baselines[y, cells.DIFFERENCE, x] + _STILL
    return still


def absorb(model: Model, frame: WorkingFrame, where: Array) -> None:
    """Make the frame the background in some cells, at once."""
    height, _, width = frame.planes.shape
    row, column = np.nonzero(where)
    y = np.minimum(2 * row[:, None] + (0, 0, 1, 1), height - 1).ravel()
    x = np.minimum(2 * column[:, None] + (0, 1, 0, 1), width - 1).ravel()
    mixture_state.restart(model.mixture.state, frame.planes, y, x)
    model.scene.background[y, :3, x] = frame.planes[y, :, x]
    model.scene.history[row, cells.DRIFT, column] = 0


def cell_rates(model: Model, frame: WorkingFrame) -> Array:
    """Advance all that is kept for each cell by one frame, and give its learning rate."""
    scene, interval = model.scene, frame.interval
    height, width = scene.rest.shape
    rates, discounted = (
        model.buffers.get("rates", (height, width)),
        model.buffers.get("discounted", (height + 2, width + 2)),
    )
    model.bands.run(kernels.discount, height, scene.baselines, frame.outputs, discounted)

    young = 1 / (int(model.mixture.frames) + 1)
    steps = [min(max(-math.expm1(-interval / span), young), kernels.LARGEST_STEP) for span in _TIME_CONSTANTS]
    steps.insert(0, model.mixture.rate(model.settings, interval))
    given = frame.measures, discounted, frame.outputs, f32(interval), f32(model.settings.longest_rest)
    changed = scene.foreground, scene.rest, scene.baselines, scene.history, rates
    model.bands.run(
        kernels.average,
        len(rates),
        *given,
        tuple(map(f32, steps)),
        frame.tiles,
        f32(PERIOD / interval),
        *changed,
    )
    return rates
