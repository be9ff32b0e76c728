"""Telling small pictures of one kind of thing from all others."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self, get_args

import cv2
import numpy as np

from bgsub_app.errors import ImageError, SettingsError
from bgsub_app.images import Array
from bgsub_app.patches.density import EXAMPLES_PER_FACTOR, Density, Prior
from bgsub_app.patches.features import FEATURES, Extractor, Features, checked_pictures
from bgsub_app.patches.logistic import fit_logistic, sigmoid

PatchKind = Literal["diagonal", "mixture", "factor", "logistic"]
KINDS: tuple[PatchKind, ...] = get_args(PatchKind)

# These four were chosen on pictures held out of the training set: see benchmarks/patches.py.
FACTORS = {"pixels": 10, "gradients": 80}  # at most
COMPONENTS = 8  # at most
PENALTY = 30.0  # the precision of a logistic weight's prior, for features of unit variance
SHIFT = 0.04  # of a side: the standard deviation by which a second copy of each picture is moved
EXAMPLES_PER_COMPONENT = 20  # with fewer, a component's variances are mostly noise
PRIOR_SPREAD = 0.1  # of a feature within a class, before any example is seen
PRIOR_EXAMPLES = 3  # PRIOR_SPREAD weighs as much as this many examples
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


@dataclass(frozen=True)
class Calibration:
    """From scores to log-odds that mean what they say, by Platt scaling.

    A density counts neighbouring pixels as separate evidence, so Bayes' rule alone gives nearly 0 or 1.
    Scores far beyond `scale` are compressed first, or a few outliers would set the slope.
    """

    scale: float
    slope: float
    offset: float

    @classmethod
    def fit(cls, scores: Array, is_this: Array) -> Self:
        """From the scores of pictures that were held out. Soft targets keep a few from giving certainty."""
        targets = np.where(is_this, 1 - 1 / (is_this.sum() + 2), 1 / ((~is_this).sum() + 2))
        scale = min(float(np.median(np.abs(scores[each]))) for each in (is_this, ~is_this)) or 1.0
        [slope], offset = fit_logistic(np.arcsinh(scores / scale)[:, None], targets, 1e-6)
        if slope < LEAST_SLOPE:
            return cls(scale, LEAST_SLOPE, _logit(float(is_this.mean())))
        return cls(scale, float(slope), offset)

    def log_odds(self, scores: Array) -> Array:
        return np.asarray(self.slope * np.arcsinh(scores / self.scale) + self.offset)


@dataclass(frozen=True, eq=False, repr=False)
class PatchModel:
    """Tells one kind of small picture from all others. Made by `fit`.

    After Prince, "Computer Vision" (2012), chapters 7 and 9. A model never changes, so threads may share it.

    Attributes:
        kind: As given to `fit`.
        extractor: What turns pictures into vectors.
        scorer: The densities of the two classes, or the regression's weights.
        calibration: What turns its scores into log-odds.
        share: Of the training pictures, those of "this".
    """

    kind: PatchKind
    extractor: Extractor
    scorer: Generative | Linear
    calibration: Calibration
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
        views = [extractor.vectors(pictures)]
        if features == "gradients":  # on pixels, shifted copies only blur the densities
            rng = np.random.default_rng(0)
            views.append(extractor.vectors([_shifted(picture, rng) for picture in pictures]))

        def fitted(chosen: Array) -> Generative | Linear:
            return _fit_scorer(np.array(views)[:, chosen], truth[chosen], kind, FACTORS[features])

        scorer = fitted(np.ones_like(truth))
        scores = scorer.score(views[0])
        if min(truth.sum(), (~truth).sum()) > 1:
            folds = _folds(truth)
            for held in (folds == fold for fold in np.unique(folds)):
                scores[held] = fitted(~held).score(views[0][held])
        return cls(kind, extractor, scorer, Calibration.fit(scores, truth), float(truth.mean()))

    @property
    def features(self) -> Features:
        """As given to `fit`."""
        return self.extractor.features

    def posterior(self, images: Iterable[Array], prior: float | None = None) -> Array:
        """N probabilities that a picture is "this". The prior defaults to its share in training."""
        prior = self.share if prior is None else prior
        if not 0 < prior < 1:
            raise SettingsError(f"prior: must be between 0 and 1, not {prior!r}")
        scores = self.scorer.score(self.extractor.vectors(checked_pictures(images)))
        return sigmoid(self.calibration.log_odds(scores) + _logit(prior) - _logit(self.share))

    def __repr__(self) -> str:
        return f"<PatchModel {self.kind} on {self.features}>"


def _fit_scorer(views: Array, truth: Array, kind: PatchKind, factors: int) -> Generative | Linear:
    """For copies x N x D `views` and N booleans; `factors` is the most that a factor analyser gets."""
    vectors, is_this = np.vstack(list(views)), np.tile(truth, len(views))
    classes = vectors[is_this], vectors[~is_this]
    within = np.sum([len(each) * each.var(0) for each in classes], axis=0)
    variance = (within + PRIOR_EXAMPLES * PRIOR_SPREAD**2) / (len(vectors) + PRIOR_EXAMPLES) + LEAST_VARIANCE
    if kind == "logistic":
        mean, spread = vectors.mean(0), np.sqrt(variance)
        weights, bias = fit_logistic((vectors - mean) / spread, is_this, PENALTY)
        return Linear(weights / spread, bias - float(mean @ (weights / spread)))
    # The smaller class sets the size of both models and the share of their priors. Else the likelihood ratio
    # would have a bias that depends on the number of examples, which cross-validation cannot measure.
    fewest = int(min(truth.sum(), (~truth).sum()))
    priors = [
        (each, Prior(variance, PRIOR_EXAMPLES * len(each) / min(map(len, classes)))) for each in classes
    ]
    if kind == "factor":
        count = min(factors, fewest // EXAMPLES_PER_FACTOR, vectors.shape[1] // 2)
        return Generative(*(Density.fit_factors(*each, count) for each in priors))
    count = int(np.clip(fewest // EXAMPLES_PER_COMPONENT, 1, COMPONENTS)) if kind == "mixture" else 1
    return Generative(*(Density.fit_mixture(*each, count) for each in priors))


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


def _shifted(picture: Array, rng: np.random.Generator) -> Array:
    """As if it had been cut out a little less exactly."""
    size = picture.shape[1::-1]
    shift = np.column_stack([np.eye(2), rng.normal(0, SHIFT, 2) * size])
    return cv2.warpAffine(picture, shift, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
