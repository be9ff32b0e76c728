"""The views of a frame. Each is drawn only while it is shown, and at the size it is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import cv2
import numpy as np

from bgsub_app.analysis.scoring import classes
from bgsub_app.images import Array, to_bgr8
from bgsub_app.outputs import drawing
from bgsub_app.outputs.drawing import Color
from bgsub_app.player.config import ViewStyle

if TYPE_CHECKING:
    from bgsub_app.player.runner import ModelRunner

# From the Okabe-Ito palette, which stays distinct under the common kinds of colour blindness.
_WHITE, _ORANGE, _BLUE = (255, 255, 255), (0, 159, 230), (233, 180, 86)
_WIDEST_SPREAD = 30  # grey levels at the top of the scale; leaves and water reach it


class Legend(NamedTuple):
    """A colour for each label, or a scale of many colours between two labels."""

    colors: tuple[Color, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Picture:
    """One pane's BGR image, with its caption."""

    title: str
    image: Array
    legend: Legend | None = None


Drawn = tuple[Array, Legend | None]


def fitted(image: Array, size: tuple[int, int]) -> Array:
    """A BGR copy at (width, height). Halving first is as smooth as averaging areas, and far quicker."""
    while image.shape[1] > 2 * size[0] and image.shape[0] > 1:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return to_bgr8(cv2.resize(image, size))


class Renderer:
    """Draws the views of the frame that a runner has just scored, at `size` (width, height)."""

    def __init__(
        self,
        runner: "ModelRunner",
        image: Array,
        labels: Array | None,
        style: ViewStyle,
        size: tuple[int, int],
    ) -> None:
        self._runner, self._image, self._labels, self._style, self._size = runner, image, labels, style, size

    def draw(self, key: str) -> Picture:
        view, subtractor = VIEWS[key], self._runner.subtractor
        lacking = {
            "background": subtractor.settings.model == "none" and "needs a background model",
            "color": subtractor.color_model is None and "needs a taught colour",
            "truth": view.needs == "truth" and self._lack_of_labels(),
        }.get(view.needs)
        if lacking:
            return Picture(f"{view.title}: {lacking}", self._dimmed())
        title = view.title + view.aside
        if view.needs == "color" and subtractor.color_model and subtractor.color_model.kind == "logistic":
            title = title.replace("likelihood", "probability")  # a discriminative model has no densities
        return Picture(title, *view.draw(self))

    def picture(self) -> Drawn:
        return fitted(self._image, self._size), None

    def overlay(self) -> Drawn:
        picture, runner = fitted(self._image, self._size), self._runner
        settings, scale = runner.subtractor.settings, self._size[0] / self._image.shape[1]
        drawing.draw_overlay(picture, self._mask, runner.objects, settings.zones, self._style, scale)
        drawing.draw_lines(picture, settings.lines, runner.measures.counts)
        return picture, None

    def posterior(self) -> Drawn:
        return self._heat(self._runner.result.working_posterior, 0, 1, cv2.COLORMAP_INFERNO)

    def mask(self) -> Drawn:
        return to_bgr8(self._mask), None

    def background(self) -> Drawn:
        return fitted(self._runner.subtractor.background(), self._size), None

    def likelihood(self, name: Literal["background_likelihood", "foreground_likelihood"]) -> Drawn:
        """Either log-likelihood, on a shared scale that has the uniform density in its middle."""
        layer = self._runner.subtractor.layer
        return self._heat(layer(name), round(2 * float(layer("foreground_likelihood")[0, 0])), 0)

    def color_likelihood(self, which: int) -> Drawn:
        return self._heat(self._color_likelihoods[which], -30, 0)

    def spread(self) -> Drawn:
        return self._heat(self._runner.subtractor.layer("spread"), 0, _WIDEST_SPREAD, unit=" grey levels")

    def shadows(self) -> Drawn:
        return self._marked(
            {"Foreground": (_ORANGE, self._mask), "Shadow": (_BLUE, self._runner.result.shadow)}
        )

    def errors(self) -> Drawn:
        assert self._labels is not None
        found, (front, back) = self._runner.result.mask, classes(self._labels)
        return self._marked(
            {
                "Found": (_WHITE, found * front),
                "False": (_ORANGE, found * back),
                "Missed": (_BLUE, ~found * front),
            }
        )

    def cutout(self) -> Drawn:
        picture = fitted(self._image, self._size)
        if self._style.backdrop is None:
            small = fitted(picture, (96, max(96 * self._size[1] // self._size[0], 1)))
            behind = fitted(cv2.GaussianBlur(small, (0, 0), 2), self._size)
        else:
            behind = fitted(np.array([[self._style.backdrop]], np.uint8), self._size)
        return cv2.copyTo(picture, self._mask, behind), None

    @cached_property
    def _mask(self) -> Array:
        """The full-size mask costs time, so it is used only where each of its pixels can be seen."""
        result = self._runner.result
        mask = result.mask if self._size[0] >= result.size[0] else result.working_mask
        return cv2.threshold(cv2.resize(mask, self._size), 127, 255, cv2.THRESH_BINARY)[1]

    @cached_property
    def _color_likelihoods(self) -> tuple[Array, Array]:
        model, (height, width) = self._runner.subtractor.color_model, self._runner.result.working_mask.shape
        assert model is not None
        return model.log_likelihoods(fitted(self._image, min(self._size, (width, height))))

    def _lack_of_labels(self) -> str:
        if self._labels is None:
            return "needs ground truth"
        return "" if np.any(classes(self._labels)) else "not known, as this frame has no labels"

    def _heat(
        self, values: Array, low: int, high: int, colors: int = cv2.COLORMAP_VIRIDIS, unit: str = ""
    ) -> Drawn:
        levels = cv2.convertScaleAbs(np.maximum(values - np.float32(low), 0), alpha=255 / (high - low))
        scale = cv2.applyColorMap(np.linspace(0, 255, 16).astype(np.uint8), colors).reshape(-1, 3).tolist()
        legend = Legend(tuple((int(b), int(g), int(r)) for b, g, r in scale), (f"{low}", f"{high}{unit}"))
        return fitted(cv2.applyColorMap(levels, colors), self._size), legend

    def _marked(self, marks: dict[str, tuple[Color, Array]]) -> Drawn:
        picture = self._dimmed()
        for color, mask in marks.values():
            drawing.draw_mask(picture, mask, color, 0.85)
        return picture, Legend(tuple(color for color, _ in marks.values()), tuple(marks))

    def _dimmed(self) -> Array:
        return to_bgr8(cv2.cvtColor(fitted(self._image, self._size), cv2.COLOR_BGR2GRAY) // 2)


class ViewKind(NamedTuple):
    """`needs` is "background", "color" or "truth" if the view shows nothing without that."""

    title: str
    tip: str
    draw: Callable[[Renderer], Drawn]
    needs: str = ""
    aside: str = ""
    """Follows the title on the picture."""


VIEWS = {
    "picture": ViewKind("Picture", "The frame as it came.", Renderer.picture),
    "overlay": ViewKind("Overlay", "The picture with its foreground tinted.", Renderer.overlay),
    "background": ViewKind("Background", "The empty scene, as learned.", Renderer.background, "background"),
    "background_likelihood": ViewKind(
        "Background log-likelihood",
        "How well the background explains each pixel.",
        lambda renderer: renderer.likelihood("background_likelihood"),
        "background",
    ),
    "foreground_likelihood": ViewKind(
        "Foreground log-likelihood",
        "How well something new explains each pixel. It is uniform: anything may appear.",
        lambda renderer: renderer.likelihood("foreground_likelihood"),
        "background",
        ": uniform, as anything may appear",
    ),
    "target_likelihood": ViewKind(
        "“This” log-likelihood",
        "How well the taught colour explains each pixel.",
        lambda renderer: renderer.color_likelihood(0),
        "color",
    ),
    "other_likelihood": ViewKind(
        "“Not this” log-likelihood",
        "How well all other colours explain each pixel.",
        lambda renderer: renderer.color_likelihood(1),
        "color",
    ),
    "posterior": ViewKind("Posterior", "Each pixel's probability of being foreground.", Renderer.posterior),
    "mask": ViewKind("Mask", "White where the posterior is above the threshold.", Renderer.mask),
    "spread": ViewKind(
        "Spread", "How much the background varies at each pixel.", Renderer.spread, "background"
    ),
    "shadows": ViewKind(
        "Shadows", "Cast shadows, which the mask leaves out.", Renderer.shadows, "background"
    ),
    "cutout": ViewKind("Cut-out", "The foreground over a blur or a colour.", Renderer.cutout),
    "errors": ViewKind(
        "Errors", "The mask against the ground truth, if there is any.", Renderer.errors, "truth"
    ),
}
