"""The pictures for the screen, with their titles: each chosen view of each model."""

import math
from typing import TYPE_CHECKING

import numpy as np

from bgsub_app.images import Array
from bgsub_app.labelled import Truth
from bgsub_app.outputs.pictures import write_picture
from bgsub_app.outputs.text import counted
from bgsub_app.player.config import PlayerConfig
from bgsub_app.player.renderer import VIEWS, Picture, Renderer, fitted
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame

if TYPE_CHECKING:
    from bgsub_app.player.runner import ModelRunner

_UNSCORED = 170  # the label of a pixel that is neither foreground nor background


def draw_panes(
    frame: Frame, runners: "list[ModelRunner]", truth: Truth | None, config: PlayerConfig
) -> tuple[Picture, ...]:
    """A picture for each view of each model. Without runners, every pane shows the bare frame."""
    style, size = config.style, config.size or (frame.image.shape[1], frame.image.shape[0])
    if not runners:
        bare = Picture(VIEWS["picture"].title, fitted(frame.image, size))
        return (bare,) * len(style.views) * len(config.sides)
    comparing = len(runners) > 1
    labels = _labels(truth, frame) if comparing or "errors" in style.views else None
    if labels is not None:
        for runner in runners:
            runner.count(labels)
    renderers = [Renderer(runner, frame.image, labels, style, size) for runner in runners]
    pictures = []
    for key in style.views:
        for side, runner in enumerate(runners):
            picture, score = renderers[side].draw(key), runner.counts.f_measure
            words = [_name(side, config.sides), picture.title] if comparing else [picture.title]
            if (key == "errors" or (comparing and key == style.views[0])) and not math.isnan(score):
                words.append(f"F-measure of {counted(runner.scored_frames, 'frame')}: {score:.3f}")
            pictures.append(Picture(" · ".join(words), picture.image, picture.legend))
    return tuple(pictures)


def save_panes(pictures: list[Picture], path: str) -> None:
    """Write the panes as one picture, in the format that the name says."""
    images = [picture.image for picture in pictures]
    columns = math.ceil(math.sqrt(len(images)))
    images += [np.zeros_like(images[0])] * (-len(images) % columns)
    rows = [np.hstack(images[first : first + columns]) for first in range(0, len(images), columns)]
    write_picture(path, np.vstack(rows))


def _labels(truth: Truth | None, frame: Frame) -> Array | None:
    """The frame's true labels: None without ground truth, and all unscored beyond its end."""
    if truth is None:
        return None
    labels = truth[frame.index] if frame.index < len(truth) else None
    shape = frame.image.shape[:2]
    return labels if labels is not None and labels.shape == shape else np.full(shape, _UNSCORED, np.uint8)


def _name(side: int, sides: list[Settings]) -> str:
    """A side's letter, and the settings in which it differs from the other."""
    own, other = dict(sides[side]), dict(sides[1 - side])
    differences = [
        value if key == "model" else f"{key.replace('_', ' ')} {'auto' if value is None else value}"
        for key, value in own.items()
        if value != other[key]
    ]
    return "AB"[side] + (f": {', '.join(differences)}" if differences else "")
