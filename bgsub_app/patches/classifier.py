"""Labelling tracks from a few examples of each class."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.patches import description, stored
from bgsub_app.patches.density import EXAMPLES_PER_FACTOR, Density, Prior, softmax
from bgsub_app.patches.exemplars import Exemplars, Pretrained
from bgsub_app.patches.logistic import sigmoid
from bgsub_app.storage import AnyPath

NEVER = "never this"
UNKNOWN = "unknown"


class Part(NamedTuple):
    """A part of a description, with what is assumed of it before any example is seen.

    Attributes:
        columns: Its place in a description.
        spread: The usual standard deviation of one of its numbers within a class.
        weight: For how many independent numbers it counts. Neighbouring cells and pixels are far from that.
    """

    columns: slice
    spread: float
    weight: float


class Radii(NamedTuple):
    """The distances from a class at which a thing is as likely to be unknown.

    Attributes:
        first: With one example, which cannot tell whether "truck" or "vehicle" is meant.
        alone: With ENOUGH examples and no other class, where nothing but distance can reject a thing.
        among_others: With ENOUGH examples, and other classes.
    """

    first: float
    alone: float
    among_others: float


# The spreads are those of people and of vehicles in street footage: see benchmarks/labels.py.
PARTS = {
    "gradients": Part(description.GRADIENTS, 0.09, 10),
    "pixels": Part(description.PIXELS, 0.17, 2),
    "color": Part(description.COLOR, 0.04, 1),
    "shape": Part(description.SHAPE, 0.3, 1),
    "size": Part(description.SIZE, 0.5, 1),
    "speed": Part(description.SPEED, 0.6, 1),
    "straightness": Part(description.STRAIGHTNESS, 0.25, 1),
}
APPEARANCE = "gradients", "pixels", "color"  # the parts that pretrained features replace
PRIOR_EXAMPLES = 1.5  # a part's assumed spread weighs as much as this many examples
MOST_FACTORS = 24  # for a part of a class; more gain little, and a posterior takes longer
TAIL = 4.0  # degrees of freedom of Student's t, so that one odd part, such as a wrong size, does not decide
# Distances are squared standard deviations for each number, so a usual member of a class is at 1.
FARTHEST = 12.0  # the most that a part counts towards being unknown, for the same reason
RADII = Radii(1.0, 1.7, 3.2)
PRETRAINED_RADII = Radii(0.2, 0.3, 0.38)  # these are cosine distances
SLOPES = 3.0, 8.0  # log-odds of being unknown for each unit of log distance, with one example and with ENOUGH
ENOUGH = 5  # examples to show how much a class varies
CHUNK = 4096  # descriptions at a time, which bounds memory


@dataclass(frozen=True, eq=False, repr=False)
class TrackClassifier:
    """Labels tracks from a few taught examples. Made by `fit` or `load`.

    Each class has a factor analyser for each part of a description. The parts are weighted, and joined by
    Bayes' rule under an even prior. The distance from the nearest class gives the probability of UNKNOWN.
    Pretrained features replace the parts in APPEARANCE with a kernel density estimate (see `Exemplars`).
    A classifier never changes, so threads may share it.

    Attributes:
        classes: The taught labels in order, and then UNKNOWN, for what is unlike any of them.
        counts: The number of examples of each taught label.
        densities: For the name of each of `PARTS` that every class had an example of, one for each label.
        exemplars: The examples' pretrained features, if it was taught with them.
    """

    classes: tuple[str, ...]
    counts: tuple[int, ...]
    densities: dict[str, tuple[Density, ...]]
    exemplars: Exemplars | None = None

    @classmethod
    def fit(
        cls, descriptions: Sequence[Array] | Array, labels: Sequence[str], model: Pretrained | None = None
    ) -> Self:
        """Learn from N descriptions (see `describe`) and their N labels.

        One example is enough. `model` is the `Detector` whose features the descriptions have, if any.
        """
        rows, features = _split(descriptions)
        if features.shape[1] != (len(model.signature) if model else 0) and len(rows):
            raise SettingsError("teaching on pretrained features needs both those and their model")
        has_picture = np.isfinite(rows[:, description.GRADIENTS.start])
        if not has_picture.any() or len(rows) != len(labels):
            raise SettingsError(
                f"teaching needs examples, with pictures and a label each; it has {len(labels)} labels"
            )
        counts = dict(sorted(Counter(compress(labels, has_picture)).items()))
        stored.check_labels(list(counts))
        if UNKNOWN in counts:
            raise SettingsError(f"{UNKNOWN!r} cannot be taught: it is the label of what is unlike any class")
        densities = {}
        for name, part in PARTS.items():
            values = rows[:, part.columns].astype(float)
            is_known = np.isfinite(values).all(1)
            groups = [values[is_known & (np.asarray(labels) == label)] for label in counts]
            if all(map(len, groups)):
                densities[name] = tuple(_fit(group, part) for group in groups)
        groups = [features[has_picture & (np.asarray(labels) == label)] for label in counts]
        exemplars = Exemplars.fit(groups, model) if model else None
        return cls((*counts, UNKNOWN), tuple(counts.values()), densities, exemplars)

    def posterior(self, descriptions: Sequence[Array] | Array) -> Array:
        """N x len(classes): the probability of each class.

        Pretrained features count only if both the classifier and the descriptions have them.
        """
        rows, features = _split(descriptions)
        if self.exemplars and features.shape[1] not in (0, len(self.exemplars.signature)):
            raise SettingsError(f"the descriptions' features are not those of {self.exemplars.model}")
        posterior = np.empty((len(rows), len(self.classes)))
        for start in range(0, len(rows), CHUNK):
            chunk = slice(start, start + CHUNK)
            posterior[chunk] = self._posterior(rows[chunk].astype(float), features[chunk].astype(float))
        return posterior

    def predict(self, descriptions: Sequence[Array] | Array) -> tuple[list[str], Array]:
        """The most probable of `classes` for each of N descriptions, and those N probabilities."""
        posterior = self.posterior(descriptions)
        return [self.classes[index] for index in posterior.argmax(1)], posterior.max(1)

    def save(self, path: AnyPath) -> None:
        """Write a NumPy archive without pickles."""
        stored.write(path, self.classes[:-1], self.counts, self.densities, self.exemplars)

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Read what `save` wrote. Raises SettingsError."""
        lengths = {name: part.columns.stop - part.columns.start for name, part in PARTS.items()}
        labels, counts, densities, exemplars = stored.read(path, lengths)
        return cls((*labels, UNKNOWN), counts, densities, exemplars)

    def __repr__(self) -> str:
        return f"<TrackClassifier {', '.join(self.classes[:-1])}>"

    def _posterior(self, rows: Array, features: Array) -> Array:
        if self.exemplars and features.size:
            (scores, distances), radii = self.exemplars.compare(features), PRETRAINED_RADII
            scores += self._compare(rows, leave_out=APPEARANCE)[0]
        else:
            (scores, distances), radii = self._compare(rows), RADII
        widest = radii.among_others if len(self.counts) > 1 else radii.alone
        radius, slope = (
            np.interp(self.counts, (1, ENOUGH), ends) for ends in ((radii.first, widest), SLOPES)
        )
        inside = sigmoid(-slope * np.log(np.maximum(distances / radius, 1e-9)))
        known = inside.max(1, keepdims=True)
        return np.hstack([softmax(scores + np.log(np.maximum(inside, 1e-300))) * known, 1 - known])

    def _compare(self, rows: Array, leave_out: Collection[str] = ()) -> tuple[Array, Array]:
        """N x taught classes: the weighted log-likelihoods of the parts, and their mean distances."""
        scores, distances = np.zeros((2, len(rows), len(self.counts)))
        weights = np.zeros((len(rows), 1))
        for name, densities in self.densities.items():
            if name in leave_out:
                continue
            part = PARTS[name]
            given = np.isfinite(rows[:, part.columns]).all(1)
            values = rows[given, part.columns]
            fits = np.column_stack(
                [each.log_likelihood(np.vstack([each.means, values])) for each in densities]
            )
            peak, distance = fits[0] / values.shape[1], 2 * (fits[0] - fits[1:]) / values.shape[1]
            surprise = (part.weight + TAIL) / 2 * np.log1p(part.weight * distance / TAIL)
            scores[given] += part.weight * peak - surprise
            distances[given] += part.weight * np.minimum(distance, FARTHEST)
            weights[given] += part.weight
        return scores, np.divide(distances, weights, np.full_like(distances, np.inf), where=weights > 0)


def is_kept(label: str, keep: Collection[str]) -> bool:
    """Whether the setting `keep` lets this label through. When it is empty, all but NEVER pass."""
    return label in keep if keep else label != NEVER


def _split(descriptions: Sequence[Array] | Array) -> tuple[Array, Array]:
    """N x LENGTH numbers, and the N x D pretrained features that follow them, where D may be 0."""
    rows = np.asarray(descriptions, np.float32) if len(descriptions) else np.empty((0, description.LENGTH))
    if rows.ndim != 2 or rows.shape[1] < description.LENGTH:
        raise SettingsError(f"descriptions must be N x {description.LENGTH}, not {rows.shape}")
    return rows[:, : description.LENGTH], rows[:, description.LENGTH :]


def _fit(examples: Array, part: Part) -> Density:
    count, length = examples.shape
    prior = Prior(np.full(length, part.spread**2), PRIOR_EXAMPLES)
    density = Density.fit_factors(
        examples, prior, min(count // EXAMPLES_PER_FACTOR, MOST_FACTORS, length // 4)
    )
    # A new member lies further out than the examples do, since the mean and factors were fitted to them.
    fitted = 1 + density.factors.shape[1]
    inflation = (count + PRIOR_EXAMPLES) / (count + PRIOR_EXAMPLES - fitted) * (1 + fitted / count)
    return replace(density, noise=density.noise * inflation)
