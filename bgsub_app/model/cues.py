"""The inputs of the logistic regression with which `bgsub fit` adapts the network to some footage."""

from collections.abc import Iterator

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_kernels import features as fields

NAMES = (
    *("likelihood", "surprise", "doubt", "speck", "chroma", "texture"),
    *("correlation", "darker", "unlike_shadow", "restless", "often"),
)
# Each level pools the one before over this many cells squared: about 6, 14 and 38 pixels across in all.
WINDOWS = (3, 5, 13)
LEVELS = len(WINDOWS) + 1
# A speck counts only if few are flagged in this many cells squared around it.
_CROWD = 15


def cues(measures: Array, baselines: Array, ratio: Array, noise: float) -> Array:
    """Float32 `[cue, y, x]` in the order of NAMES. Stored weights rely on these very formulae."""
    now, baseline = measures.transpose(1, 0, 2), baselines.transpose(1, 0, 2)
    difference, chroma, texture = np.log1p(now[: fields.FLAGGED] / (baseline[: fields.FLAGGED] + noise))
    flagged, often = now[fields.FLAGGED], np.log1p(40 * baseline[fields.FLAGGED])
    brighter = np.log((now[fields.COLOR] + fields.BLACK) / (now[fields.KNOWN_COLOR] + fields.BLACK))
    crowd = _pool((ratio[::2, ::2] > 0).astype(np.float32), _CROWD)
    return np.stack(
        [
            0.25 * now[fields.LIKELIHOOD],
            np.log1p(0.15 * now[fields.SURPRISE]),
            8 * flagged * (1 - flagged),
            (difference - 1).clip(0) * (2 - 8 * crowd).clip(0),
            chroma,
            texture,
            4 * now[fields.MATCH] * flagged,
            2 * (-brighter).clip(0, 1.2),
            3 * (brighter.clip(0, 0.5) + (-brighter - 0.7).clip(0, 0.7)),
            often * flagged,
            often,
        ]
    )


def levels(cue: Array) -> Iterator[Array]:
    """A cue as it is, and pooled over each window in turn."""
    yield cue
    for window in WINDOWS:
        yield (cue := _pool(cue, window))


def weighted_sum(values: Array, weights: Array) -> Array:
    """Of all cues at all levels, with `weights[level, cue]`. Pooling is linear, so it can come last."""
    sums: Array = np.tensordot(weights, values, 1)
    for level, window in reversed(list(enumerate(WINDOWS))):
        sums[level] += _pool(sums[level + 1], window)
    total: Array = sums[0]
    return total


def _pool(values: Array, window: int) -> Array:
    return cv2.blur(values, (window, window), borderType=cv2.BORDER_REPLICATE)
