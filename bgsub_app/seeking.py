"""How a player's model starts on a recording, and goes on after a seek.

`read_bootstrap` only reads, and `apply_bootstrap` only touches models. Either may take seconds, so a player
calls them on a side thread, with a source and models that no other thread uses.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from typing import TYPE_CHECKING

from bgsub_app.images import Picture
from bgsub_app.initialisation import Bootstrap, read_bootstrap, same_scene
from bgsub_app.sources import Frame

if TYPE_CHECKING:  # Numba would delay the window's first picture
    from bgsub_app.model.subtractor import Subtractor

__all__ = ["apply_bootstrap", "frozen", "needs_bootstrap", "read_bootstrap"]

_NEAR = 1.0  # seconds: within them the background is the same, unless there is a cut
_MATURE = 50  # frames: a younger model learns so fast that it takes in whatever a seek lands on
_EMPTY = 0.002  # share of the frame that is foreground: below it a sample shows the empty scene
_FLOOD = 0.25  # share of the frame that is foreground: above it the model does not know the scene


def needs_bootstrap(before: Frame, after: Frame, *, rewound: bool = False) -> bool:
    """Whether a model that has played up to `before` needs help to go on at `after`."""
    near = rewound or abs(after.time - before.time) < _NEAR
    return not (near and same_scene(after.picture, before.picture))


def apply_bootstrap(
    subtractor: "Subtractor", bootstrap: Bootstrap, age: int = 0, reference: "Subtractor | None" = None
) -> int:
    """Prepare a model that has learned `age` frames (0 if it is new), and return its age afterwards.

    `reference` is a model that has played some of this recording, and may be `subtractor` itself. If it still
    knows the scene, it picks the samples that are empty.
    """
    empty = _empty_scenes(reference, bootstrap) if reference else []
    if not (age and empty):
        replace(bootstrap, samples=empty or bootstrap.samples).teach(subtractor)
        return _MATURE
    for image in islice(cycle(empty), max(_MATURE - age, 0)):
        subtractor.apply(image)
    return max(age, _MATURE)


@contextmanager
def frozen(subtractor: "Subtractor") -> Iterator[None]:
    """Meanwhile the model scores frames and learns nothing."""
    settings = subtractor.settings
    subtractor.settings = settings.replace(learning_rate=0)
    try:
        yield
    finally:
        subtractor.settings = settings


def _empty_scenes(subtractor: "Subtractor", bootstrap: Bootstrap) -> list[Picture]:
    """The samples in which the model finds nothing, if they show that it knows the scene."""
    if subtractor.settings.model == "none":
        return []
    *shares, own = _foreground_shares(subtractor, [*bootstrap.samples, bootstrap.frame.picture])
    empty = [sample for sample, share in zip(bootstrap.samples, shares, strict=True) if share < _EMPTY]
    return empty if len(empty) > 1 and own < _FLOOD else []  # one may be the very frame that it learned


def _foreground_shares(subtractor: "Subtractor", images: list[Picture]) -> list[float]:
    """How much of each image the model takes for foreground, of whatever colour."""
    taught, subtractor.color_model = subtractor.color_model, None
    try:
        with frozen(subtractor):
            return [float(subtractor.apply(image).working_mask.mean()) / 255 for image in images]
    finally:
        subtractor.color_model = taught
