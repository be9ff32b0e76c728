"""The pictures for the screen, with their titles: each chosen view of each lane."""

import math
from typing import TYPE_CHECKING

from bgsub_app.images import Array
from bgsub_app.labelled import Truth
from bgsub_app.player.easel import VIEWS, Easel, Picture, fitted
from bgsub_app.player.view import Wishes
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame

if TYPE_CHECKING:
    from bgsub_app.player.lane import Lane


def draw_panes(frame: Frame, lanes: "list[Lane]", truth: Truth | None, wishes: Wishes) -> tuple[Picture, ...]:
    """Without lanes, every pane shows the bare frame."""
    look, size = wishes.look, wishes.size or (frame.image.shape[1], frame.image.shape[0])
    if not lanes:
        bare = Picture(VIEWS["picture"].title, fitted(frame.image, size))
        return (bare,) * len(look.views) * len(wishes.lanes)
    comparing = len(lanes) > 1
    labels = _labels(truth, frame) if comparing or "errors" in look.views else None
    if labels is not None:
        for lane in lanes:
            lane.count(labels)
    easels = [Easel(lane, frame.image, labels, look, size) for lane in lanes]
    pictures = []
    for key in look.views:
        for side, lane in enumerate(lanes):
            picture, score = easels[side].draw(key), lane.counts.f_measure
            words = [_name(side, wishes.lanes), picture.title] if comparing else [picture.title]
            if (comparing or key == "errors") and not math.isnan(score):
                words.append(f"F-measure {score:.3f}")
            pictures.append(Picture(" · ".join(words), picture.image, picture.legend))
    return tuple(pictures)


def _labels(truth: Truth | None, frame: Frame) -> Array | None:
    labels = truth[frame.index] if truth is not None and frame.index < len(truth) else None
    return labels if labels is not None and labels.shape == frame.image.shape[:2] else None


def _name(side: int, lanes: list[Settings]) -> str:
    """A lane's letter, and the settings in which it differs from the other."""
    own, other = dict(lanes[side]), dict(lanes[1 - side])
    differences = [
        value if key == "model" else f"{key.replace('_', ' ')} {'auto' if value is None else value}"
        for key, value in own.items()
        if value != other[key]
    ]
    return "AB"[side] + (f": {', '.join(differences)}" if differences else "")
