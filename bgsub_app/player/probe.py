"""Why one pixel has its probability, for the inspector."""

import math
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2

from bgsub_app.images import Array, to_bgr8
from bgsub_app.zones import prior_map, watched_mask

if TYPE_CHECKING:
    from bgsub_app.model.explanation import Explanation
    from bgsub_app.player.runner import ModelRunner

_HISTORY_FRAMES = 250  # ten seconds of video: enough for a histogram
_HISTORY_BYTES = 32_000_000  # fewer frames are kept of a large source


@dataclass(frozen=True)
class Probe:
    """One pixel: its luma in the latest frames, oldest first, and the terms of its posterior.

    Colour alone learns no background, so it has no `values` and its explanation has no components.
    """

    values: list[int]
    explanation: "Explanation"


class LumaHistory:
    """The latest frames' luma at the working size."""

    def __init__(self) -> None:
        self._frames: deque[Array] = deque(maxlen=_HISTORY_FRAMES)

    def add(self, luma: Array) -> None:
        self._frames.append(luma)
        while len(self._frames) > max(_HISTORY_BYTES // luma.nbytes, 1):
            self._frames.popleft()

    def clear(self) -> None:
        self._frames.clear()

    def at(self, x: int, y: int, size: tuple[int, int]) -> list[int]:
        return [int(luma[_index(x, y, size, luma.shape)]) for luma in self._frames]


def probe(runner: "ModelRunner", image: Array, history: LumaHistory, x: int, y: int) -> Probe | None:
    """Explain pixel (x, y) of `image`, which the runner has just scored. None if it lies outside."""
    size = runner.result.size
    if x >= size[0] or y >= size[1]:
        return None
    if runner.subtractor.settings.model == "none":
        return Probe([], _explain_color_alone(runner, image, x, y))
    return Probe(history.at(x, y, size), runner.subtractor.explain(x, y))


def _explain_color_alone(runner: "ModelRunner", image: Array, x: int, y: int) -> "Explanation":
    """Bayes' rule on the two colour classes: "this" is the foreground, "not this" the background."""
    from bgsub_app.model.explanation import Explanation
    from bgsub_app.model.result import logit

    settings, model, posterior = (
        runner.subtractor.settings,
        runner.subtractor.color_model,
        runner.result.working_posterior,
    )
    assert model is not None
    at = _index(x, y, runner.result.size, posterior.shape)
    pixel = to_bgr8(cv2.resize(image, posterior.shape[::-1], interpolation=cv2.INTER_AREA))[at][None, None]
    target, other = (each.item() for each in model.log_likelihoods(pixel))
    return Explanation(
        value=cv2.cvtColor(pixel, cv2.COLOR_BGR2GRAY).item(),
        components=[],
        background_likelihood=other,
        foreground_likelihood=target,
        prior=logit(float(prior_map(settings, posterior.shape)[at])),
        likelihood_ratio=model.log_ratio(pixel).item(),
        context=0.0,
        color=0.0 if watched_mask(settings, posterior.shape)[at] else -math.inf,
        posterior=float(posterior[at]),
    )


def _index(x: int, y: int, size: tuple[int, int], shape: tuple[int, ...]) -> tuple[int, int]:
    """The row and column, in an array of `shape`, of pixel (x, y) in a frame of `size`."""
    return int((y + 0.5) * shape[0] / size[1]), int((x + 0.5) * shape[1] / size[0])
