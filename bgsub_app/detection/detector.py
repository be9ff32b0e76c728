"""Zero-shot classification of crops: Bayes' rule over captions, added up by class."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Protocol

import cv2
import numpy as np
from platformdirs import user_cache_dir

from bgsub_app.detection.files import model_folder
from bgsub_app.detection.prompts import CLASSES, PROMPTS
from bgsub_app.errors import BgsubError, SettingsError
from bgsub_app.images import Array, checked, to_bgr8
from bgsub_app.imports import importing
from bgsub_app.settings import Settings
from bgsub_app.storage import atomic_write

LIBRARIES = "torch", "transformers"
CLIPPED = 0.5  # percent of a crop's values that become black, and as many white
MOST_GAIN = 4.0  # of contrast; more would show only noise

_MEMBERS = np.array([[label == each for each in CLASSES] for label in PROMPTS.values()], float)
_loading = Lock()


class Encoders(Protocol):
    side: int
    scale: float

    def encode_picture(self, picture: Array) -> Array: ...
    def encode_captions(self, captions: Sequence[str]) -> Array: ...


class Detector:
    """A pretrained model, from `detector_for`. Threads may share one.

    A crop is a BGR uint8 picture of any size, which shows one candidate with some margin.

    Attributes:
        name: The model's name or folder.
        signature: The features of a fixed picture, by which a model is recognised under any name.
        captions: The features of the captions that stand for the classes.
    """

    def __init__(self, name: str, encoders: Encoders) -> None:
        self.name, self._encoders = name, encoders
        ramp = np.arange(48 * 48 * 3).reshape(48, 48, 3) % 251
        self.signature = self._features(ramp.astype(np.uint8))
        self.captions = self._encoded_captions()

    def features(self, crops: Sequence[Array]) -> Array:
        """N x D float32, each row of unit length. A crop's row does not depend on the other crops."""
        return np.array([*map(self._features, crops)], np.float32).reshape(-1, len(self.signature))

    def posterior(self, crops: Sequence[Array]) -> Array:
        """N x 4: the probabilities of `person`, `vehicle`, `animal` and `unknown`, which is none of those."""
        return self.classify(self.features(crops))

    def classify(self, features: Array) -> Array:
        """The `posterior` for N x D `features`."""
        scores = self._encoders.scale * (features @ self.captions.T).astype(float)
        joint = np.exp(scores - scores.max(1, keepdims=True)) @ _MEMBERS
        return np.asarray(joint / joint.sum(1, keepdims=True))

    def __repr__(self) -> str:
        return f"<Detector {self.name}>"

    def _features(self, crop: Array) -> Array:
        return self._encoders.encode_picture(_prepared(to_bgr8(checked(crop)), self._encoders.side))

    def _encoded_captions(self) -> Array:
        """They are kept in the user's cache, since encoding them takes as long as thirty crops."""
        key = sha256(self.signature.tobytes() + "\n".join(PROMPTS).encode()).hexdigest()[:16]
        path = Path(user_cache_dir("bgsub"), f"captions-{key}.npy")
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path).reshape(len(PROMPTS), len(self.signature)))
        vectors = self._encoders.encode_captions(list(PROMPTS))
        with suppress(OSError, BgsubError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                np.save(file, vectors)
        return vectors


def is_installed() -> bool:
    """Whether the extra `detect` is there."""
    return all(map(find_spec, LIBRARIES))


def detector_for(settings: Settings) -> Detector | None:
    """The model of `detector_model` if `detector` is on, loaded once a process. Raises SettingsError."""
    return load_detector(settings.detector_model) if settings.detector else None


def load_detector(name: str) -> Detector:
    """By a model's name on Hugging Face, or its folder. Raises SettingsError."""
    if not is_installed():
        raise SettingsError(
            'the pretrained model needs the extra `detect`: in the clone of bgsub, pip install ".[detect]"'
        )
    with _loading, importing():
        return _loaded(os.path.realpath(name) if os.path.isdir(name) else name)  # noqa: PTH112


@cache
def _loaded(name: str) -> Detector:
    folder = model_folder(name)
    try:
        from bgsub_app.detection.siglip import Siglip
    except Exception as error:  # such as a library of PyTorch's that does not load
        raise SettingsError(
            f"the extra `detect` does not load ({_first_line(error)}); install it again"
        ) from None
    try:
        return Detector(name, Siglip(folder))
    except Exception as error:  # each of the three files has its own parser
        raise SettingsError(
            f"detector_model: {name} is not a SigLIP model, or is damaged ({_first_line(error)})"
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:120]


def _prepared(crop: Array, side: int) -> Array:
    """Stretched to a square, as in training, and to full contrast, since the night is not a class."""
    method = cv2.INTER_AREA if min(crop.shape[:2]) > side else cv2.INTER_CUBIC
    square = cv2.resize(crop, (side, side), interpolation=method)
    black, white = np.percentile(square, (CLIPPED, 100 - CLIPPED))
    gain = min(255 / max(white - black, 1), MOST_GAIN)
    return np.asarray(np.clip((square - black) * gain, 0, 255), np.uint8)
