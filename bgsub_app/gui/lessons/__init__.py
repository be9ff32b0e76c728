"""Demonstrations of the ideas behind the model, each ready to play."""

from bgsub_app.gui.lessons.menu import LessonsMenu

__all__ = ["LessonsMenu"]
