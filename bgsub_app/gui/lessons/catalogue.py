"""What each lesson shows. They follow Prince, *Computer Vision*, chapters 6 and 7."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from bgsub_app.gui.canvas.viewer import FIVE_PANES
from bgsub_app.gui.lessons.portraits import write_portraits
from bgsub_app.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """`text` is two sentences on what to look at."""

    title: str
    text: str


@dataclass(frozen=True, kw_only=True)
class VideoLesson(Lesson):
    """One that plays in the workbench.

    Attributes:
        footage: Gives the generated source, and may write it into the folder that it is given.
        picture_rate: Pictures a second, for a user's folder of them. None takes them for frames of a video.
    """

    footage: Callable[[Path], str]
    settings: Settings
    views: tuple[str, ...]
    comparison: Mapping[str, Any] | None = None
    panel: str = ""
    picture_rate: float | None = None


@dataclass(frozen=True, kw_only=True)
class PageLesson(Lesson):
    """One with a widget of its own, which also offers a folder of the user's."""

    page: Callable[[], QWidget]


def _patches() -> QWidget:
    from bgsub_app.gui.patches import PatchesLesson

    return PatchesLesson()


LESSONS: tuple[Lesson, ...] = (
    VideoLesson(
        title="One Gaussian against the mixture",
        text="A leaf pixel is leaf and sky by turns, so one Gaussian (B) grows broad and takes whoever "
        "passes for background, while the mixture (A) keeps a narrow component for each. Compare the two "
        "masks in front of the trees, and the log-likelihoods on the right, where higher is better.",
        footage=lambda _: "demo:foliage",
        settings=Settings(refine=False),
        comparison={"model": "gaussian"},
        views=("overlay", "background_likelihood"),
        panel="compare",
    ),
    VideoLesson(
        title="The prior and the threshold",
        text="Drag Prior below, and the posterior changes, for Bayes' rule adds the prior's log-odds to each "
        "pixel's log-likelihood ratio, as the sum on the right shows. Drag Threshold, and only the mask "
        "changes: it trades missed pixels for false ones.",
        footage=lambda _: "demo:foliage",
        settings=Settings(model="gaussian", refine=False),
        views=("picture", "background_likelihood", "posterior", "mask"),
        panel="inspect",
    ),
    VideoLesson(
        title="Skin by its colour",
        text="Each pixel's colour has a likelihood as skin (“this”) and as anything else, and Bayes' rule "
        "turns the two into the posterior. The camera may move, since nothing is learned from it, but "
        "whatever has the colour of skin, such as wood, is taken for it.",
        footage=write_portraits,
        settings=Settings(model="none", color_model="skin", prior=0.3),
        views=FIVE_PANES,
        picture_rate=0.5,
    ),
    PageLesson(
        title="Patches: face or not",
        text="Each class of small pictures gets a density of its own, and Bayes' rule decides between them. "
        "Compare the samples and the accuracy of a diagonal Gaussian, which takes the pixels as independent, "
        "with those of factor analysis, which learns how they vary together.",
        page=_patches,
    ),
)
