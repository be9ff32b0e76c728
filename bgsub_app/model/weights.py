"""The fitted weights of the context stage, and their file."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.storage import AnyPath, atomic_write, check_format
from bgsub_kernels.cues import NAMES

FORMAT = 1
# The prior at which the regression's output is taken as it is. Any other shifts the log-odds.
FITTED_PRIOR = 0.05

_CONFIG = ConfigDict(frozen=True, allow_inf_nan=False)


class Regression(NamedTuple):
    matrix: Array
    """Float32 `[level, cue]`."""
    pixel: float
    bias: float


class Terms(BaseModel):
    model_config = _CONFIG

    bias: float
    pixel: float
    """For a pixel's own log-likelihood ratio."""
    cues: dict[str, tuple[float, float, float, float]]
    """For a cue's value in a cell, and its mean over three ever wider windows. One left out counts 0."""

    @field_validator("cues")
    @classmethod
    def _are_known(cls, cues: dict[str, object]) -> dict[str, object]:
        if unknown := cues.keys() - NAMES:
            raise ValueError(f"unknown cues {sorted(unknown)}")
        return cues

    @cached_property
    def regression(self) -> Regression:
        matrix = np.array([self.cues.get(name, (0, 0, 0, 0)) for name in NAMES], np.float32)
        return Regression(matrix.T.copy(), self.pixel, self.bias)


class _Versioned(BaseModel):
    model_config = _CONFIG

    format: int = FORMAT


class Weights(_Versioned):
    color: Terms
    grey: Terms

    def for_picture(self, colorfulness: float) -> Regression:
        """Without colour to go by, the other cues must count for more. In between, the two sets blend."""
        if colorfulness in (0, 1):
            return (self.color if colorfulness else self.grey).regression
        pairs = zip(self.grey.regression, self.color.regression, strict=True)
        return Regression._make(grey + colorfulness * (color - grey) for grey, color in pairs)  # type: ignore[operator]

    @classmethod
    def load(cls, path: AnyPath | None = None) -> Self:
        """Without a path, the weights that come with bgsub."""
        try:
            text = (Path(path) if path else files("bgsub_app.model") / "weights.json").read_text("utf-8-sig")
            check_format(path or "", _Versioned.model_validate_json(text).format, FORMAT)
            return cls.model_validate_json(text)
        except OSError as error:
            raise SettingsError(f"{path}: {error.strerror}") from None
        except (ValidationError, UnicodeDecodeError):
            raise SettingsError(f"{path}: is not a file of weights from `bgsub fit`") from None

    def save(self, path: AnyPath) -> None:
        with atomic_write(path) as file:
            file.write(self.model_dump_json(indent=1).encode() + b"\n")
