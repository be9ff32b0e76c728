"""The logistic regression itself."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bgsub_app.fitting.sampling import Samples
from bgsub_app.images import Array
from bgsub_app.model.cues import LEVELS, NAMES
from bgsub_app.model.weights import Terms

# Pulls the fit towards the network alone, which has seen far more kinds of thing than any one user's labels.
_RIDGE = 0.03
# Added to each sample's likelihood, so that the fit can give up on what no cue explains,
# such as a person who has stood there since the first frame.
_HOPELESS = 0.05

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


def regress(samples: Samples) -> Terms:
    """The weights that make the labels most likely."""
    side = np.where(samples.is_foreground, 1, -1).astype(np.float32)[:, None]
    signed = np.hstack([samples.features * side, side])
    share = samples.pixels / (samples.pixels @ samples.is_foreground)
    share32 = share.astype(np.float32)
    start = np.append(np.zeros(signed.shape[1] - 2), (1, 0))
    ridge = np.append(np.full(len(start) - 1, _RIDGE), 0)

    def loss(weights: Array) -> tuple[float, Array]:
        right = expit(signed @ weights.astype(np.float32))
        slope = share32 * right * (1 - right) / (right + _HOPELESS)
        value = ridge @ (weights - start) ** 2 / 2 - share @ np.log(right + _HOPELESS)
        return value, ridge * (weights - start) - slope @ signed

    by_cue = [bound for cue in NAMES for bound in _DIRECTIONS.get(cue, [_FOR] * LEVELS)]
    fit = minimize(loss, start, method="L-BFGS-B", jac=True, bounds=[*by_cue, _FOR, _FOR, _EITHER], tol=1e-6)
    *pooled, pixel, network, bias = (fit.x.round(3) + 0).tolist()
    by_name = dict(zip(NAMES, np.reshape(pooled, (-1, LEVELS)).tolist(), strict=True))
    return Terms(bias=bias, network=network, pixel=pixel, cues=by_name)
