"""Logistic regression by Newton's method, with a Gaussian prior on the weights (Prince, chapter 9)."""

import numpy as np

from bgsub_app.images import Array

NEWTON_STEPS = 50  # at most; about ten are needed
TOLERANCE = 1e-4  # nats: a step that gains less is the last


def sigmoid(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def fit_logistic(data: Array, targets: Array, penalty: float) -> tuple[Array, float]:
    """The D weights and the bias for N x D `data` and N `targets` from 0 to 1.

    `penalty` is the precision of each weight's prior; the bias has none.
    """
    design = np.column_stack([data, np.ones(len(data))])
    precision = np.append(np.full(data.shape[1], penalty), 1e-9)

    def cost(weights: Array) -> float:
        log_odds = design @ weights
        return float(np.sum(np.logaddexp(0, log_odds) - targets * log_odds) + precision @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        predicted = sigmoid(design @ weights)
        gradient = design.T @ (predicted - targets) + precision * weights
        weighted = design * np.sqrt(predicted * (1 - predicted))[:, None]
        step = np.linalg.solve(weighted.T @ weighted + np.diag(precision), gradient)
        if gradient @ step < TOLERANCE:
            break
        before = cost(weights)
        while cost(weights - step) > before:  # a full step can overshoot where the classes are far apart
            step /= 2
        weights = weights - step
    return weights[:-1], float(weights[-1])
