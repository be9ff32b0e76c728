"""Fitting with scikit-learn, and turning what it fitted into the kernels' rows of coefficients."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_limits

from bgsub_app.images import Array
from bgsub_kernels.color import CENTRE

# Added to each variance, so that a flat colour has a spread, and a little noise does not leave its class.
NOISE_VARIANCE = 4.0
MAX_COMPONENTS = 8
COLORS_PER_COMPONENT = 30
# The logistic fit sees levels in this unit, which sets how hard its penalty smooths.
LOGISTIC_UNIT = 32


def thinned(pixels: Array, most: int) -> Array:
    """A repeatable random sample, which bounds the time of a fit."""
    return pixels if len(pixels) <= most else np.random.default_rng(0).choice(pixels, most, replace=False)


def _fitted(estimator: Any, *data: Array) -> Any:
    # On matrices this small, BLAS threads only wait for each other: seconds on a busy machine.
    with threadpool_limits(1):
        return estimator.fit(*data)


def fit_gaussian(pixels: Array) -> Any:
    return _fit_normals(thinned(pixels, 200_000), 1)


def fit_mixture(pixels: Array) -> Any:
    pixels = thinned(pixels, 8000)
    colors = len(np.unique(pixels, axis=0))
    return _fit_normals(pixels, min(colors, MAX_COMPONENTS, 2 + colors // COLORS_PER_COMPONENT))


def _fit_normals(pixels: Array, count: int) -> Any:
    mixture = GaussianMixture(
        count, reg_covar=NOISE_VARIANCE, init_params="k-means++", tol=3e-3, max_iter=1000, random_state=0
    )
    return _fitted(mixture, pixels.astype(float))


def density_rows(mixture: Any) -> Array:
    """For each component, log (weight * normal density) written out as a quadratic."""
    means, precisions = mixture.means_ - CENTRE, mixture.precisions_
    linear = np.einsum("kij,kj->ki", precisions, means)
    normaliser = np.linalg.slogdet(precisions / (2 * np.pi))[1] / 2
    constant = np.log(mixture.weights_) + normaliser - (linear * means).sum(1) / 2
    first, second = np.triu_indices(3)
    return np.column_stack([constant, linear, -precisions[:, first, second] / (1 + (first == second))])


def features(pixels: Array) -> Array:
    """The kernels' terms but the first, in their order."""
    return np.asarray(
        PolynomialFeatures(include_bias=False).fit_transform((pixels - float(CENTRE)) / LOGISTIC_UNIT)
    )


def fit_logistic(target: Array, other: Array) -> Any:
    """The classes weigh the same, so the fitted log-odds are a log-likelihood ratio with no prior in it."""
    target, other = thinned(target, 30_000), thinned(other, 30_000)
    is_target = np.arange(len(target) + len(other)) < len(target)
    regression = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg", max_iter=1000)
    return _fitted(regression, features(np.concatenate([target, other])), is_target)


def logistic_rows(regression: Any) -> Array:
    degrees = np.array([1] * 3 + [2] * 6)
    return np.column_stack([regression.intercept_, regression.coef_ / LOGISTIC_UNIT**degrees])
