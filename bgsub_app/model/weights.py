"""The weights of the final logistic regression, which `bgsub fit` adapts, and their file."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, field_validator

from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.model.cues import NAMES
from bgsub_app.storage import AnyPath, atomic_write, check_format, read_limited

FORMAT = 2
# The prior at which the regression's output is taken as it is. Any other prior shifts the log-odds.
FITTED_PRIOR = 0.05

_CONFIG = ConfigDict(frozen=True, allow_inf_nan=False)


class Regression(NamedTuple):
    matrix: Array
    """Float32 `[level, cue]`."""
    network: float
    pixel: float
    bias: float


class Terms(BaseModel):
    model_config = _CONFIG

    bias: float
    network: float = 0
    """For the network's log-odds. Format 1 was fitted without them."""
    pixel: float
    """For a pixel's own log-likelihood ratio, beyond what the network gives it."""
    cues: dict[str, tuple[float, float, float, float]]
    """For a cue's value in a cell, and its mean over three ever wider windows. A missing cue counts 0."""

    @field_validator("cues")
    @classmethod
    def _are_known(cls, cues: dict[str, object]) -> dict[str, object]:
        if unknown := cues.keys() - NAMES:
            raise ValueError(f"unknown cues {sorted(unknown)}")
        return cues

    @cached_property
    def regression(self) -> Regression:
        matrix = np.array([self.cues.get(name, (0, 0, 0, 0)) for name in NAMES], np.float32)
        return Regression(matrix.T.copy(), self.network, self.pixel, self.bias)


NETWORK_ALONE = Terms(bias=0, network=1, pixel=0, cues={})


class _Versioned(BaseModel):
    model_config = _CONFIG

    format: JsonValue = FORMAT


class Weights(_Versioned):
    color: Terms
    grey: Terms

    @cached_property
    def is_network_alone(self) -> bool:
        return self.color == self.grey == NETWORK_ALONE

    def for_picture(self, colorfulness: float) -> Regression:
        """Without colour to go by, the other cues must count for more. In between, the two sets blend."""
        pairs = zip(self.grey.regression, self.color.regression, strict=True)
        return Regression._make(grey + colorfulness * (color - grey) for grey, color in pairs)  # type: ignore[operator]

    @classmethod
    def load(cls, path: AnyPath | None = None) -> Self:
        """Without a path, the weights that leave the network's verdict as it is."""
        if path is None:
            return cls(color=NETWORK_ALONE, grey=NETWORK_ALONE)
        try:
            text = read_limited(path, what="a file of weights").decode("utf-8-sig")
            check_format(path, _Versioned.model_validate_json(text).format, FORMAT)
            return cls.model_validate_json(text)
        except (ValidationError, UnicodeDecodeError):
            raise SettingsError(f"{path}: is not a file of weights from `bgsub fit`") from None

    def save(self, path: AnyPath) -> None:
        with atomic_write(path) as file:
            file.write(self.model_copy(update={"format": FORMAT}).model_dump_json(indent=1).encode() + b"\n")
