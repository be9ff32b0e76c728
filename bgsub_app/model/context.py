"""The discriminative stages: features of the first stage's evidence, the network, and a final regression."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy import float32 as f32

from bgsub_app.images import Array
from bgsub_app.model import cues
from bgsub_app.model.network import FOREGROUND, Network, shipped
from bgsub_app.model.preprocessing import cell_shape
from bgsub_app.model.result import logit
from bgsub_app.model.stabilise import as_blurred, unwarp
from bgsub_app.model.state import Model, Observation
from bgsub_app.model.weights import FITTED_PRIOR, NETWORK_ALONE
from bgsub_kernels import features, network
from bgsub_kernels.fastmath import LOG_ODDS_UNIT

# The pixels from which a leaf or a shaken edge may have come.
_NEARBY = np.ones((9, 9), np.uint8)


def describe(model: Model, frame: Observation) -> None:
    """Measure how each cell differs from the background, and encode that for the network."""
    scene, (height, width) = model.scene, cell_shape(frame.planes)
    frame.measures = model.buffers.get("measures", (height, features.MEASURES, width))
    frame.features = model.buffers.get("features", (height, features.FEATURES, width))
    background = as_blurred(scene.background, frame.shift)
    least, most = (model.buffers.get(name, frame.planes.shape, np.uint8) for name in ("least", "most"))
    for channel in range(3):
        cv2.erode(scene.background[:, channel], _NEARBY, least[:, channel])
        cv2.dilate(scene.background[:, channel], _NEARBY, most[:, channel])
    model.bands.run(
        features.measure, height, frame.planes, background, least, most, frame.ratio, frame.measures
    )
    model.bands.run(features.encode, height, frame.measures, scene.baselines, scene.history, frame.features)


@dataclass(frozen=True)
class Context:
    """The stage that runs a network, and weighs its verdict with the prior and any fitted weights."""

    network: Network = field(default_factory=shipped)

    def __call__(self, model: Model, frame: Observation) -> None:
        cells = frame.outputs = self.network(frame.features, model.bands, model.buffers)
        own, shift = self.network.pixel, logit(model.settings.prior) - logit(FITTED_PRIOR)
        if not model.weights.color == model.weights.grey == NETWORK_ALONE:
            fitted = model.weights.for_picture(colorfulness(frame.original))
            values = cues.cues(frame.measures, model.scene.baselines, frame.ratio, model.settings.noise)
            total = fitted.network * frame.output(FOREGROUND) + cues.weighted_sum(values, fitted.matrix)
            cells = np.pad(total.astype(f32), [(0, 0), (1, 1)], "edge")[:, None]
            own, shift = fitted.network * own + fitted.pixel, shift + fitted.bias
        log_odds = np.empty_like(frame.ratio)
        model.bands.run(network.to_pixels, len(log_odds), frame.ratio, cells, f32(own), f32(shift), log_odds)
        frame.log_odds = unwarp(log_odds, frame.shift)


def clipped_ratio(frame: Observation) -> Array:
    """Each pixel's log-likelihood ratio in nats, as far as it counts."""
    ratio: Array = np.clip(frame.ratio / f32(LOG_ODDS_UNIT), features.LEAST_RATIO, features.MOST_RATIO)
    return ratio


def colorfulness(planes: Array) -> float:
    """0 for a grey or merely tinted picture, rising to 1 where chroma varies by three levels."""
    rows = planes[:: max(len(planes) // 16, 1)]
    spread = max(float(cv2.meanStdDev(rows[:, channel])[1][0, 0]) for channel in (1, 2))
    return min(max((spread - 1) / 2, 0.0), 1.0)
