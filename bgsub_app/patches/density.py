"""Class-conditional densities: the diagonal Gaussian, the mixture and the factor analyser.

They are fitted by expectation maximisation, as in Prince, "Computer Vision: Models, Learning, and Inference"
(2012), chapter 7.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bgsub_app.images import Array

EM_STEPS = 15  # more gain only hundredths of a nat
EXAMPLES_PER_FACTOR = 3  # with fewer, a factor would only remember an example
POWER_STEPS = 4  # of subspace iteration, which finds the principal axes that EM starts from


class Prior(NamedTuple):
    """D variances that count for `weight` examples. Without them, a few examples would claim to be exact."""

    variance: Array
    weight: float


@dataclass(frozen=True, eq=False, repr=False)
class Density:
    """A mixture of K Gaussians in D dimensions, each with covariance `factors.T @ factors + diag(noise)`.

    A diagonal Gaussian has one component and no factors, and a factor analyser has one with F factors.

    Attributes:
        weights: K, summing to 1.
        means: K x D.
        factors: K x F x D, the strongest first.
        noise: K x D variances.
    """

    weights: Array
    means: Array
    factors: Array
    noise: Array

    @classmethod
    def fit_mixture(cls, data: Array, prior: Prior, components: int = 1) -> Self:
        """Diagonal Gaussians for N x D `data`."""
        seeds = data[np.random.default_rng(0).choice(len(data), components, replace=False)]
        nearness = (data / prior.variance) @ seeds.T - (seeds**2 / prior.variance).sum(1) / 2
        responsibility = np.eye(components)[nearness.argmax(1)]
        for _ in range(EM_STEPS if components > 1 else 1):
            counts = responsibility.sum(0)[:, None] + 1e-9
            means = responsibility.T @ data / counts
            scatter = np.maximum(responsibility.T @ data**2 - counts * means**2, 0)
            noise = (scatter + prior.weight * prior.variance) / (counts + prior.weight)
            density = cls(counts[:, 0] / counts.sum(), means, np.zeros((components, 0, data.shape[1])), noise)
            responsibility = softmax(density._log_joint(data))
        return density

    @classmethod
    def fit_factors(cls, data: Array, prior: Prior, count: int) -> Self:
        """A factor analyser with `count` factors, which must be fewer than the rows and columns of `data`."""
        mean = data.mean(0)
        centred = (data - mean) / math.sqrt(len(data) + prior.weight)
        scatter = centred.T @ centred
        variance = scatter.diagonal() + prior.variance * prior.weight / (len(data) + prior.weight)
        factors = _principal_axes(scatter, count)
        noise = np.maximum(variance - (factors**2).sum(0), variance / 10)
        for _ in range(EM_STEPS):
            hidden_covariance = np.linalg.inv(np.eye(count) + (factors / noise) @ factors.T)
            to_hidden = hidden_covariance @ (factors / noise)
            cross = to_hidden @ scatter
            factors = np.linalg.solve(hidden_covariance + cross @ to_hidden.T, cross)
            noise = variance - (factors * cross).sum(0)
        # Any rotation gives the same density; this one puts the factors in order of strength.
        rotation = np.linalg.eigh(factors @ factors.T)[1][:, ::-1]
        return cls(np.ones(1), mean[None], (rotation.T @ factors)[None], noise[None])

    @property
    def mean(self) -> Array:
        return np.asarray(self.weights @ self.means)

    @property
    def spread(self) -> Array:
        """The standard deviation of each dimension."""
        variances = self.noise + (self.factors**2).sum(1) + (self.means - self.mean) ** 2
        return np.asarray(np.sqrt(self.weights @ variances))

    def log_likelihood(self, data: Array) -> Array:
        """log p(x) for each row of N x D `data`."""
        return np.asarray(np.logaddexp.reduce(self._log_joint(data), axis=1))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` x D."""
        chosen = rng.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        hidden = rng.standard_normal((count, 1, self.factors.shape[1]))
        noise = rng.standard_normal((count, self.means.shape[1])) * np.sqrt(self.noise[chosen])
        return np.asarray(self.means[chosen] + (hidden @ self.factors[chosen])[:, 0] + noise)

    def _log_joint(self, data: Array) -> Array:
        """N x K: log p(x, component). By the matrix inversion lemma, only F x F matrices are factorised."""
        precision = 1 / self.noise
        distance = data**2 @ precision.T - 2 * data @ (self.means * precision).T
        distance += (self.means**2 * precision).sum(1) + np.log(2 * np.pi * self.noise).sum(1)
        for component, factors in enumerate(self.factors if self.factors.size else ()):
            scaled = factors * precision[component]
            root = np.linalg.cholesky(np.eye(len(factors)) + scaled @ factors.T)
            explained = (data - self.means[component]) @ np.linalg.solve(root, scaled).T
            distance[:, component] += 2 * np.log(root.diagonal()).sum() - (explained**2).sum(1)
        return np.asarray(np.log(self.weights) - distance / 2)


def softmax(scores: Array) -> Array:
    """Bayes' rule: rows of log joint probabilities as posteriors."""
    joint = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(joint / joint.sum(-1, keepdims=True))


def _principal_axes(scatter: Array, count: int) -> Array:
    """`count` x D, each as long as the standard deviation along it."""
    axes = np.random.default_rng(0).standard_normal((len(scatter), count))
    for _ in range(POWER_STEPS):
        axes = np.linalg.qr(scatter @ axes)[0]
    return np.asarray(axes.T * np.sqrt(np.abs((axes * (scatter @ axes)).sum(0)))[:, None])
