"""The steps that a frame goes through, and their order. This is the one place that states it.

A stage is a function of the model and the frame. To time, sample or replace one, put another under its name
in `Subtractor.stages`. `stages_with` adds a user's kernel, in floats.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bgsub_app.errors import ImageError
from bgsub_app.images import Array
from bgsub_app.model.buffers import Buffers
from bgsub_app.model.context import Context, describe
from bgsub_app.model.decision import quantised
from bgsub_app.model.ghosts import remove_ghosts
from bgsub_app.model.growth import grow_objects
from bgsub_app.model.illumination import find_light
from bgsub_app.model.resting import follow_resting
from bgsub_app.model.result import logit
from bgsub_app.model.scene_change import follow_scene
from bgsub_app.model.stabilise import as_blurred, find_shift, warp
from bgsub_app.model.state import RATIO, Model, WorkingFrame
from bgsub_app.model.tiles import select_tiles
from bgsub_app.model.update import learn_all, learn_background
from bgsub_kernels.fastmath import LOG_ODDS_UNIT, MAX_LOG_ODDS

Stage = Callable[[Model, WorkingFrame], None]


class Order(NamedTuple):
    prepare: tuple[str, ...]
    """Once, when a frame comes."""
    score: tuple[str, ...]
    """Any number of times. These stages leave the model as it is."""
    learn: tuple[str, ...]
    """Once, when the next frame comes."""


BARE = Order((), ("bayes",), ("learn",))
REFINED = Order(
    ("stabilise", "illumination", "scene change", "tiles"),
    ("mixture", "features", "context"),
    ("growth", "ghosts", "resting", "update"),
)


def default_stages() -> dict[str, Stage]:
    return {
        "bayes": _bayes,
        "learn": learn_all,
        "stabilise": _stabilise,
        "illumination": _illumination,
        "scene change": _scene_change,
        "tiles": select_tiles,
        "mixture": _mixture,
        "features": describe,
        "context": Context(),
        "growth": grow_objects,
        "ghosts": remove_ghosts,
        "resting": follow_resting,
        "update": learn_background,
    }


def stages_with(kernel: Callable[[Array, Array], Array]) -> dict[str, Stage]:
    """Stages for a `Subtractor` in which `kernel(image, log_odds)` revises each frame's log-odds.

    Both arguments are float32, at the working size: `image` is height x width x 3 (Y, Cb, Cr) in grey
    levels, and `log_odds` height x width in nats. The kernel returns the new log-odds, which do not affect
    learning. The kernel should keep no state, as the window scores frames again, and on several threads.
    """
    stages, last_names = default_stages(), (BARE.score[-1], REFINED.score[-1])
    return {name: partial(_revise, stages[name], kernel) for name in last_names}


def _revise(stage: Stage, kernel: Callable[[Array, Array], Array], model: Model, frame: WorkingFrame) -> None:
    stage(model, frame)
    image = frame.original.transpose(0, 2, 1).astype(np.float32, order="C")
    revised = np.asarray(kernel(image, frame.log_odds * np.float32(1 / LOG_ODDS_UNIT)))
    if revised.dtype.kind != "f" or revised.shape != frame.log_odds.shape:
        raise ImageError(
            f"a stage's kernel must return floats of the shape {frame.log_odds.shape},"
            f" not {revised.dtype.name} of the shape {revised.shape}"
        )
    if np.isnan(revised).any():
        raise ImageError("a stage's kernel returned NaN")
    frame.log_odds = quantised(revised.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))


def _bayes(model: Model, frame: WorkingFrame) -> None:
    frame.log_odds = model.mixture.score(
        frame.planes, model.settings, model.bands, logit(model.settings.prior)
    )


def _stabilise(model: Model, frame: WorkingFrame) -> None:
    frame.shift = find_shift(frame.original, model.scene.background)
    frame.planes = warp(frame.original, model.scene.background, frame.shift, model.bands)
    frame.blurred = as_blurred(model.scene.background, frame.shift) if any(frame.shift) else None


def _illumination(model: Model, frame: WorkingFrame) -> None:
    frame.light = find_light(frame.planes, model.scene.background, model.scene.foreground)
    if frame.light:
        frame.planes = frame.light.undone(model.scene.background, model.bands)


def _scene_change(model: Model, frame: WorkingFrame) -> None:
    if model.settings.learning_rate > 0 and follow_scene(model, frame):
        model.cache = Buffers()
        _stabilise(model, frame)
        _illumination(model, frame)


def _mixture(model: Model, frame: WorkingFrame) -> None:
    frame.ratio = model.cache.get(RATIO, frame.planes.shape[::2], np.int16)
    model.mixture.score_tiles(frame.planes, model.settings, model.bands, frame.tiles, frame.ratio)
