"""The fitted weights of the context stage, and their file."""

from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from bgsub_app.errors import SettingsError
from bgsub_app.images import Array
from bgsub_app.storage import AnyPath, atomic_write, check_format
from bgsub_kernels.cues import NAMES

FORMAT = 1


class _Versioned(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: int = FORMAT


class Weights(_Versioned):
    bias: float
    pixel: float
    """For a pixel's own log-likelihood ratio."""
    cues: dict[str, tuple[float, float, float, float]]
    """For each cue's value in a cell, and for its mean over three ever wider windows. One left out counts 0."""

    @field_validator("cues")
    @classmethod
    def _are_known(cls, cues: dict[str, object]) -> dict[str, object]:
        if unknown := cues.keys() - NAMES:
            raise ValueError(f"unknown cues {sorted(unknown)}")
        return cues

    @cached_property
    def matrix(self) -> Array:
        return np.array([self.cues.get(name, (0, 0, 0, 0)) for name in NAMES], np.float32)

    @classmethod
    def load(cls, path: AnyPath | None = None) -> Self:
        """Without a path, the weights that come with bgsub."""
        try:
            text = (Path(path) if path else files(__package__) / "weights.json").read_text("utf-8-sig")
            check_format(path or "", _Versioned.model_validate_json(text).format, FORMAT)
            return cls.model_validate_json(text)
        except OSError as error:
            raise SettingsError(f"{path}: {error.strerror}") from None
        except (ValidationError, UnicodeDecodeError):
            raise SettingsError(f"{path}: is not a file of weights from `bgsub fit`") from None

    def save(self, path: AnyPath) -> None:
        with atomic_write(path) as file:
            file.write(self.model_dump_json(indent=1).encode() + b"\n")
