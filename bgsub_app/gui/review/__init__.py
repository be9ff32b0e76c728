"""The review window: a gallery of stored results, a player, and single keys to decide."""

from bgsub_app.gui.review.window import ReviewWindow

__all__ = ["ReviewWindow"]
