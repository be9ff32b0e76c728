"""Telling small pictures of one kind of thing from all others."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from bgsub_app.errors import ImageError, SettingsError
from bgsub_app.images import Array
from bgsub_app.patches.density import Density
from bgsub_app.patches.features import FEATURES, Extractor, Features, checked_pictures
from bgsub_app.patches.logistic import fit_logistic, sigmoid

PatchKind = Literal["diagonal", "mixture", "factor", "logistic"]
KINDS: tuple[PatchKind, ...] = get_args(PatchKind)

# These three were chosen on pictures held out of the training set: see benchmarks/patches.py.
FACTORS = {"pixels": 10, "gradients": 40}  # at most
COMPONENTS = 8  # at most
PENALTY = 30.0  # the precision of a logistic weight's prior, for features of unit variance
EXAMPLES_PER_FACTOR = 3  # with fewer, a factor would only remember an example
EXAMPLES_PER_COMPONENT = 20  # with fewer, a component's variances are mostly noise
LEAST_VARIANCE = 1e-4  # of a feature that runs from 0 to 1: about the noise of a camera
FOLDS = 3  # of the cross-validation that calibrates the posterior
LEAST_SLOPE = 1e-3  # of that calibration, so that it never reverses or flattens the ranking


@dataclass(frozen=True, eq=False)
class Generative:
    """A density for each class. Its score is their log-likelihood ratio."""

    this: Density
    other: Density

    def score(self, vectors: Array) -> Array:
        return np.asarray(self.this.log_likelihood(vectors) - self.other.log_likelihood(vectors))


@dataclass(frozen=True, eq=False)
class Linear:
    """A logistic regression. Its score is its log-odds."""

    weights: Array
    bias: float

    def score(self, vectors: Array) -> Array:
        return np.asarray(vectors @ self.weights + self.bias)


@dataclass(frozen=True, eq=False, repr=False)
class PatchModel:
    """A classifier of small pictures, after Prince, "Computer Vision" (2012), chapters 7 and 9.

    Made by `fit`. It never changes, so threads may share one.

    Attributes:
        kind: As given to `fit`.
        extractor: What turns pictures into vectors.
        scorer: The densities of the two classes, or the regression's weights.
        slope: With `offset`, it turns the scorer's scores into calibrated log-odds.
        share: Of the training pictures, those of "this".
    """

    kind: PatchKind
    extractor: Extractor
    scorer: Generative | Linear
    slope: float
    offset: float
    share: float

    @classmethod
    def fit(
        cls,
        images: Iterable[Array],
        is_this: Iterable[bool],
        kind: PatchKind = "factor",
        features: Features = "gradients",
    ) -> Self:
        """Learn from N pictures and N booleans. The same pictures give the same model.

        Args:
            images: Grey or BGR, of any sizes. Numbers other than uint8 and uint16 run to 1 or to 255.
            is_this: At least one must be true, and one false.
            kind: The density of each class: a `diagonal` Gaussian, a `mixture` of them, or a `factor`
                analyser. `logistic` models the posterior directly.
            features: Histogram-equalised `pixels`, or histograms of `gradients`.
        """
        for name, given, known in (("kind", kind, KINDS), ("features", features, FEATURES)):
            if given not in known:
                raise SettingsError(f"{name}: must be one of {', '.join(known)}, not {given!r}")
        pictures = checked_pictures(images)
        truth = _booleans(is_this, len(pictures))
        extractor = Extractor.suiting(pictures, features)
        vectors = extractor.vectors(pictures)
        scorer = fit_scorer(vectors, truth, kind, FACTORS[features])

        scores = scorer.score(vectors)
        if min(truth.sum(), (~truth).sum()) > 1:
            folds = _folds(truth)
            for held in (folds == fold for fold in np.unique(folds)):
                rest = fit_scorer(vectors[~held], truth[~held], kind, FACTORS[features])
                scores[held] = rest.score(vectors[held])
        return cls(kind, extractor, scorer, *_calibration(scores, truth), float(truth.mean()))

    @property
    def features(self) -> Features:
        return self.extractor.features

    def posterior(self, images: Iterable[Array], prior: float | None = None) -> Array:
        """N probabilities that a picture is "this". The prior defaults to its share in training."""
        prior = self.share if prior is None else prior
        if not 0 < prior < 1:
            raise SettingsError(f"prior: must be between 0 and 1, not {prior!r}")
        scores = self.scorer.score(self.extractor.vectors(checked_pictures(images)))
        return sigmoid(self.slope * scores + self.offset + _logit(prior) - _logit(self.share))

    def __repr__(self) -> str:
        return f"<PatchModel {self.kind} on {self.features}>"


def fit_scorer(vectors: Array, is_this: Array, kind: PatchKind, factors: int) -> Generative | Linear:
    """For N x D `vectors` and N booleans; `factors` is the most that a factor analyser gets."""
    variance = vectors.var(0) + LEAST_VARIANCE
    if kind == "logistic":
        mean, spread = vectors.mean(0), np.sqrt(variance)
        weights, bias = fit_logistic((vectors - mean) / spread, is_this, PENALTY)
        return Linear(weights / spread, bias - float(mean @ (weights / spread)))
    # The smaller class sets the size of both models, since the richer one would claim every new picture.
    fewest = int(min(is_this.sum(), (~is_this).sum()))
    classes = vectors[is_this], vectors[~is_this]
    if kind == "factor":
        count = min(factors, fewest // EXAMPLES_PER_FACTOR, vectors.shape[1] // 2)
        return Generative(*(Density.fit_factors(each, variance, count) for each in classes))
    count = int(np.clip(fewest // EXAMPLES_PER_COMPONENT, 1, COMPONENTS)) if kind == "mixture" else 1
    return Generative(*(Density.fit_mixture(each, variance, count) for each in classes))


def _booleans(is_this: Iterable[bool], count: int) -> Array:
    truth = np.array(list(is_this) if isinstance(is_this, Iterable) else is_this)
    if truth.shape != (count,) or not np.isin(truth, (0, 1)).all():
        raise ImageError(f"is_this must be {count} booleans, one for each picture")
    if truth.all() or not truth.any():
        raise ImageError("teaching needs at least one picture of 'this' and one of 'not this'")
    return truth.astype(bool)


def _folds(is_this: Array) -> Array:
    """Each class is cut into runs, since neighbours in a list are often near copies."""
    folds = np.empty(len(is_this), int)
    for members in (is_this, ~is_this):
        folds[members] = np.arange(members.sum()) * FOLDS // members.sum()
    return folds


def _calibration(scores: Array, is_this: Array) -> tuple[float, float]:
    """The slope and offset of Platt scaling, whose soft targets keep a few examples from giving certainty.

    A density counts neighbouring pixels as separate evidence, so Bayes' rule alone gives nearly 0 or 1.
    """
    targets = np.where(is_this, 1 - 1 / (is_this.sum() + 2), 1 / ((~is_this).sum() + 2))
    centre, spread = float(scores.mean()), float(scores.std()) or 1.0
    [slope], offset = fit_logistic((scores[:, None] - centre) / spread, targets, 1e-6)
    if slope < LEAST_SLOPE:
        slope, offset = LEAST_SLOPE, _logit(float(is_this.mean()))
    return float(slope / spread), float(offset - slope * centre / spread)


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
