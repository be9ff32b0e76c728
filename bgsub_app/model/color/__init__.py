"""Telling one kind of thing from all else by colour alone."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, TypeAdapter

from bgsub_app.errors import ImageError, SettingsError
from bgsub_app.images import Array, checked, to_bgr8
from bgsub_app.model.bands import SERIAL, Bands
from bgsub_app.storage import AnyPath, atomic_write, check_format, read_limited
from bgsub_kernels import color as kernels

ColorKind = Literal["gaussian", "mixture", "logistic"]
KINDS: tuple[ColorKind, ...] = get_args(ColorKind)
FORMAT = 1
MIN_PIXELS = 10
SKIN_FILE = Path(__file__).with_name("skin.json")

_Row = Annotated[tuple[Annotated[float, Field(gt=-1e9, lt=1e9)], ...], Field(min_length=10, max_length=10)]
_Rows = Annotated[tuple[_Row, ...], Field(min_length=1, max_length=64)]


@dataclass(frozen=True, repr=False)
class ColorModel:
    """Tells one kind of thing by its colour. Made by `fit` or `load`; threads may share a model.

    Each class scores a colour by log sum exp over its rows, each a quadratic of blue, green and red.
    """

    kind: ColorKind
    share: Annotated[float, Field(gt=0, lt=1)]  # of the training pixels, those of the target
    target: _Rows
    other: _Rows
    credit: str = ""

    @classmethod
    def fit(cls, bgr: Array, is_target: Array, kind: ColorKind = "mixture") -> Self:
        """Learn from N x 3 uint8 colours and N booleans. The same pixels give the same model."""
        target, other = _classes(np.asarray(bgr), np.asarray(is_target))
        if kind not in KINDS:
            raise SettingsError(f"kind: must be one of {', '.join(KINDS)}, not {kind!r}")
        from bgsub_app.model.color import training  # scikit-learn takes a second to import

        if kind == "logistic":
            rows = [training.logistic_rows(training.fit_logistic(target, other)), np.zeros((1, 10))]
        else:
            fit = training.fit_gaussian if kind == "gaussian" else training.fit_mixture
            rows = [training.density_rows(fit(pixels)) for pixels in (target, other)]
        target_rows, other_rows = (tuple(map(tuple, each.tolist())) for each in rows)
        return cls(kind, len(target) / len(bgr), target_rows, other_rows)

    def posterior(self, image: Array, prior: float | None = None) -> Array:
        """Float32, height x width: Pr(target | colour). The prior defaults to the training pixels' share."""
        prior = self.share if prior is None else prior
        if not 0 < prior < 1:
            raise SettingsError(f"prior: must be between 0 and 1, not {prior!r}")
        log_odds = self.log_ratio(image) + (math.log(prior) - math.log1p(-prior))
        return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 80))))

    def log_ratio(self, image: Array, bands: Bands | None = None) -> Array:
        """Float32, height x width: log p(colour | target) / p(colour | other), kept within 60 of 0."""
        if len(self.target) == len(self.other) == 1:
            return _run(kernels.quadratic, image, _floats(np.subtract(self.target[0], self.other[0])), bands)
        return _run(kernels.look_up, image, self._table, bands)

    def log_likelihoods(self, image: Array) -> tuple[Array, Array]:
        """log p(colour | target) and log p(colour | other).

        The logistic kind has no densities, and gives log Pr(class | colour) under an even prior.
        """
        target, other = (_run(kernels.log_sum, image, _floats(rows)) for rows in (self.target, self.other))
        if self.kind == "logistic":
            return -np.logaddexp(0, other - target), -np.logaddexp(0, target - other)
        return target, other

    def save(self, path: AnyPath) -> None:
        """Write a JSON file that `load` and `--color-model` read."""
        with atomic_write(path) as file:
            file.write(json.dumps({"format": FORMAT} | asdict(self), indent=1).encode() + b"\n")

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        """Read what `save` wrote; "skin" is the built-in model."""
        foreign = SettingsError(f"{path}: is not a colour model as `bgsub teach` writes it, or is damaged")
        try:
            text = read_limited(SKIN_FILE if path == "skin" else path, what="a colour model")
        except SettingsError as error:
            raise SettingsError(f"{error}; a colour model is a file or 'skin'") from None
        try:
            stored = json.loads(text)
            version = stored["format"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise foreign from None
        check_format(path, version, FORMAT)
        try:
            return TypeAdapter(cls).validate_python(stored)
        except ValueError:
            raise foreign from None

    def __repr__(self) -> str:
        return f"<ColorModel {self.kind}>"

    @cached_property
    def _table(self) -> Array:
        """The log-ratio of all 2^24 colours: a look-up is several times faster than summing a mixture."""
        table = np.empty(2**24, np.int16)
        redness, green = np.indices((256, 256), np.uint8)
        for blueness in range(256):  # sums wrap round, and reach every colour in the table's own order
            colors = np.dstack([green + blueness, green, green + redness])
            kernels.tabulate(colors.reshape(256, -1), np.subtract(*self.log_likelihoods(colors)), table)
        return table


def _classes(bgr: Array, is_target: Array) -> tuple[Array, Array]:
    if bgr.dtype != np.uint8 or bgr.shape[1:] != (3,):
        raise ImageError(f"colours must be N x 3 uint8 (blue, green, red), not {bgr.shape} {bgr.dtype}")
    if is_target.shape != (len(bgr),) or not np.isin(is_target, (0, 1)).all():
        raise ImageError(f"is_target must be {len(bgr)} booleans, one for each colour")
    target, other = bgr[is_target == 1], bgr[is_target == 0]
    if min(len(target), len(other)) < MIN_PIXELS:
        raise ImageError(
            f"teaching needs at least {MIN_PIXELS} pixels of 'this' and of 'not this',"
            f" and has {len(target)} and {len(other)}"
        )
    return target, other


def _floats(coefficients: object) -> Array:
    return np.array(coefficients, np.float32)


def _run(kernel: Callable[..., None], image: Array, model: Array, bands: Bands | None = None) -> Array:
    image = to_bgr8(checked(image))
    out = np.empty(image.shape[:2], np.float32)
    (bands or SERIAL).run(kernel, len(image), image.reshape(len(image), -1), model, out)
    return out
