"""A small linear regression that ignores outliers."""

import numpy as np
from numpy import float32 as f32

from bgsub_kernels.fastmath import fill
from bgsub_kernels.jit import Array, Scalar, inline, kernel, summing


@kernel
def robust_fit(terms: Array, target: Array, trust: Array, ridge: float, rounds: int, fit: Array) -> float:
    """Improve `fit`, a coefficient for each row of `terms`, by ridge regression with Tukey's biweight.

    Returns the mean square of what the fit predicts, weighted by `trust`.
    """
    size, count = terms.shape
    normal = np.empty((size, size + 1), np.float64)
    predicted, weight, weighted = np.empty(count, f32), np.empty(count, f32), np.empty(count, f32)
    for _ in range(rounds):
        _predict(terms, fit, predicted)
        for i in range(count):
            weighted[i] = target[i] - predicted[i]
        reach = f32(1) / (f32(5) * _median_error(weighted, trust) + f32(3))
        for i in range(count):
            error = weighted[i] * reach
            inside = max(f32(1) - error * error, f32(0))
            weight[i] = trust[i] * inside * inside
        for j in range(size):
            for i in range(count):
                weighted[i] = weight[i] * terms[j, i]
            for k in range(j, size):
                normal[j, k] = normal[k, j] = _dot(weighted, terms[k])
            normal[j, size] = _dot(weighted, target)
            normal[j, j] += ridge
        _solve(normal, fit)
    _predict(terms, fit, predicted)
    for i in range(count):
        weight[i], weighted[i] = 1, trust[i] * predicted[i]
    return float(_dot(weighted, predicted) / _dot(weight, trust))


@summing
def _dot(first: Array, second: Array) -> Scalar:
    total = f32(0)
    for i in range(first.size):
        total += first[i] * second[i]
    return total


@summing
def _predict(terms: Array, fit: Array, predicted: Array) -> None:
    fill(predicted, f32(0))
    for j in range(len(terms)):
        coefficient = fit[j]
        for i in range(predicted.size):
            predicted[i] += coefficient * terms[j, i]


@summing
def _median_error(errors: Array, trust: Array) -> Scalar:
    """Weighted by trust, to half a grey level. Bisection can be vectorised, unlike a histogram."""
    level = 0
    for bit in range(7, -1, -1):
        limit, balance = f32(level + (1 << bit)) * f32(0.5), f32(0)
        for i in range(errors.size):
            balance += trust[i] if abs(errors[i]) >= limit else -trust[i]
        level += int(balance > 0) << bit
    return f32((level + 0.5) / 2)


@inline
def _solve(normal: Array, fit: Array) -> None:
    """Gauss-Jordan elimination. Numba's own solver takes seconds to compile."""
    size = len(normal)
    for j in range(size):
        for k in range(size):
            factor = normal[k, j] / normal[j, j] if k != j else 0.0
            for column in range(size + 1):
                normal[k, column] -= factor * normal[j, column]
    for j in range(size):
        fit[j] = normal[j, size] / normal[j, j]
