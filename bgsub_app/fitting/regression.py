"""The logistic regression itself."""

from collections.abc import Collection

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bgsub_app.images import Array
from bgsub_app.model.context import LEVELS
from bgsub_app.model.sampler import CUES, Samples
from bgsub_app.model.weights import Terms

_RIDGE = 0.003
# Added to each sample's likelihood, so that the fit can give up on what no cue explains,
# such as a person who has stood there since the first frame.
_HOPELESS = 0.2

# Left free, the fit learns from a few hard shadows that a great difference speaks against an object.
# So each cue may only count in the direction that it is meant to.
_Bound = tuple[float | None, float | None]
_FOR, _AGAINST, _EITHER, _UNUSED = (0, None), (None, 0), (None, None), (0, 0)
_DIRECTIONS: dict[str, list[_Bound]] = {
    "doubt": [_EITHER] * LEVELS,
    "speck": [_FOR, _FOR, _UNUSED, _UNUSED],
    "correlation": [_AGAINST] * LEVELS,
    "restless": [_AGAINST] * LEVELS,
    "often": [_AGAINST] * LEVELS,
}


def regress(samples: Samples, cues: Collection[str] = CUES) -> Terms:
    """The weights that make the labels most likely. Other cues than the given ones get none."""
    side = np.where(samples.is_foreground, 1, -1).astype(np.float32)[:, None]
    signed = np.hstack([samples.features * side, side])
    share = samples.pixels / (samples.pixels @ samples.is_foreground)
    share32 = share.astype(np.float32)
    ridge = np.append(np.full(signed.shape[1] - 1, _RIDGE), 0)

    def loss(weights: Array, hopeless: float) -> tuple[float, Array]:
        right = expit(signed @ weights.astype(np.float32))
        slope = share32 * right * (1 - right) / (right + hopeless)
        value = ridge @ weights**2 / 2 - share @ np.log(right + hopeless)
        return value, ridge * weights - slope @ signed

    by_cue: list[list[_Bound]] = [
        _DIRECTIONS.get(cue, [_FOR] * LEVELS) if cue in cues else [_UNUSED] * LEVELS for cue in CUES
    ]
    bounds = [*(bound for levels in by_cue for bound in levels), _FOR, _EITHER]
    weights = np.zeros(len(bounds))
    for hopeless in (1e-12, _HOPELESS):  # the first problem is convex, and gives the second its start
        weights = minimize(loss, weights, (hopeless,), "L-BFGS-B", jac=True, bounds=bounds, tol=1e-6).x
    *pooled, pixel, bias = (weights.round(3) + 0).tolist()
    return Terms(
        bias=bias, pixel=pixel, cues=dict(zip(CUES, np.reshape(pooled, (-1, LEVELS)).tolist(), strict=True))
    )
