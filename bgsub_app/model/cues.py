"""The inputs of the logistic regression with which `bgsub fit` adapts the network to some footage."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_kernels import cells
from bgsub_kernels.features import BLACK

if TYPE_CHECKING:
    from bgsub_app.model.state import Model, WorkingFrame

NAMES = (
    *("likelihood", "surprise", "doubt", "speck", "chroma", "texture"),
    *("correlation", "darker", "unlike_shadow", "restless", "often"),
)
# Each level pools the one before over this many cells squared: about 6, 14 and 38 pixels across in all.
WINDOWS = (3, 5, 13)
LEVELS = len(WINDOWS) + 1
# A speck counts only if few are flagged in this many cells squared around it.
_CROWD = 15


def cues(model: "Model", frame: "WorkingFrame") -> Array:
    """Float32 `[cue, y, x]` in the order of NAMES. Stored weights rely on these very formulae."""
    now, baseline = frame.measures.transpose(1, 0, 2), model.scene.baselines.transpose(1, 0, 2)
    noise = model.settings.noise
    difference, chroma, texture = np.log1p(now[: cells.FLAGGED] / (baseline[: cells.FLAGGED] + noise))
    flagged, often = now[cells.FLAGGED], np.log1p(40 * baseline[cells.FLAGGED])
    brighter = np.log((now[cells.COLOR] + BLACK) / (now[cells.KNOWN_COLOR] + BLACK))
    crowd = _pool((frame.ratio[::2, ::2] > 0).astype(np.float32), _CROWD)
    return np.stack(
        [
            frame.feature("likelihood"),
            frame.feature("surprise"),
            8 * flagged * (1 - flagged),
            (difference - 1).clip(0) * (2 - 8 * crowd).clip(0),
            chroma,
            texture,
            2 * frame.feature("gradient match") * flagged,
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
