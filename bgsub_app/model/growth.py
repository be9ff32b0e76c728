"""Objects that the model began with, grown from their moving outlines as `bgsub_kernels.growth` describes."""

import math

from bgsub_app.images import Array
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_kernels import growth as kernels
from bgsub_kernels.fastmath import LOG_ODDS_UNIT

# Seconds between checks, and for which a patch stays grown after it has last advanced.
_EVERY, _KEPT_FOR = 0.6, 10
# Seconds in which someone who was there from the start has most likely stirred. Later, and after a warm
# start, only a patch with this share of the picture is grown: a smaller one is mostly part of the scene.
YOUTH, _LARGE = 10, 0.05
# The least log-odds of a grown cell, under the default prior.
_LOG_ODDS = 2


def grow_objects(model: Model, frame: WorkingFrame) -> None:
    """Bring `scene.grown` up to date. It changes the result, and not what is learned."""
    scene = model.scene
    kernels.release(frame.measures, scene.grown)
    if scene.is_due(_EVERY, frame.interval):
        checks = math.ceil(_KEPT_FOR / max(_EVERY, frame.interval))
        least = round(_LARGE * scene.grown.size) if scene.age >= YOUTH else 0
        kernels.grow(frame.measures, scene.baselines, scene.foreground, checks, least, scene.grown)


def mark_grown(model: Model, frame: WorkingFrame, log_odds: Array, prior_shift: float) -> None:
    kernels.mark(
        frame.measures, model.scene.grown, round((_LOG_ODDS + prior_shift) * LOG_ODDS_UNIT), log_odds
    )
