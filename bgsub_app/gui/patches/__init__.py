"""Showing what a classifier of patches or of tracks has learned."""

from bgsub_app.gui.patches.learned import LearnedView
from bgsub_app.gui.patches.lesson import PatchesLesson

__all__ = ["LearnedView", "PatchesLesson"]
