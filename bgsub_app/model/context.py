"""The discriminative stages: features of the first stage's evidence, the network, and a final regression."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model import channels, cues
from bgsub_app.model.decision import quantised
from bgsub_app.model.growth import mark_grown
from bgsub_app.model.network import FOREGROUND, Network, shipped
from bgsub_app.model.result import Lighting, logit
from bgsub_app.model.stabilise import unwarp
from bgsub_app.model.state import Model, WorkingFrame
from bgsub_app.model.weights import FITTED_PRIOR
from bgsub_kernels import features, network
from bgsub_kernels.cells import cell_shape
from bgsub_kernels.fastmath import LOG_ODDS_UNIT


def describe(model: Model, frame: WorkingFrame) -> None:
    """Measure how each cell differs from the background, and encode that for the network."""
    scene, (height, width) = model.scene, cell_shape(frame.planes)
    frame.measures = model.measures()
    frame.features = model.buffers.get("features", channels.shape(height, features.FEATURES, width), np.int32)
    pictures = frame.planes, scene.background, model.background_for(frame), frame.ratio
    known = scene.baselines, scene.history, frame.tiles
    model.bands.run(features.describe, height, *pictures, *known, frame.measures, frame.features)


@dataclass(frozen=True)
class Context:
    """The stage that runs a network, and weighs its verdict with the prior and any fitted weights."""

    network: Network = field(default_factory=shipped)

    def __call__(self, model: Model, frame: WorkingFrame) -> None:
        frame.outputs = self.network(
            frame.features, frame.measures.shape[2], model.bands, model.cache, frame.tiles
        )
        shift = logit(model.settings.prior) - logit(FITTED_PRIOR)
        if model.weights.is_network_alone:
            log_odds, own = np.empty_like(frame.ratio), round(self.network.pixel * 2**15)
            terms = frame.ratio, frame.outputs, own, round(shift * LOG_ODDS_UNIT)
            model.bands.run(network.to_pixels, len(log_odds), *terms, log_odds)
        else:
            log_odds = quantised(self._fitted(model, frame) + shift)
        mark_grown(model, frame, log_odds, shift)
        frame.log_odds = unwarp(log_odds, frame.shift)

    def _fitted(self, model: Model, frame: WorkingFrame) -> Array:
        fitted = model.weights.for_picture(colorfulness(frame.original))
        coarse = fitted.network * frame.output(FOREGROUND) + cues.weighted_sum(
            cues.cues(model, frame), fitted.matrix
        )
        own = fitted.network * self.network.pixel + fitted.pixel
        log_odds: Array = over_pixels(coarse, frame) + own * clipped_ratio(frame) + fitted.bias
        return log_odds


def lighting(model: Model, frame: WorkingFrame) -> Lighting:
    """Where the network takes the frame for background in another light."""
    changes = np.empty(model.scene.rest.shape, np.int8)
    model.bands.run(network.light_changes, len(changes), frame.outputs, frame.measures, changes)
    return Lighting(changes, frame.shift)


def over_pixels(values: Array, frame: WorkingFrame) -> Array:
    """A map over cells, enlarged bilinearly."""
    height, width = frame.ratio.shape
    return cv2.resize(values, None, fx=2, fy=2)[:height, :width]


def clipped_ratio(frame: WorkingFrame) -> Array:
    """Each pixel's log-likelihood ratio in nats, as far as it counts."""
    ratio: Array = np.clip(frame.ratio / f32(LOG_ODDS_UNIT), features.LEAST_RATIO, features.MOST_RATIO)
    return ratio


def colorfulness(planes: Array) -> float:
    """0 for a grey or merely tinted picture, rising to 1 where chroma varies by three levels."""
    rows = planes[:: max(len(planes) // 16, 1)]
    spread = max(float(cv2.meanStdDev(rows[:, channel])[1][0, 0]) for channel in (1, 2))
    return min(max((spread - 1) / 2, 0.0), 1.0)
