"""Live playback for a window, with no Qt: commands in, the newest view out.

Importing Numba would hold up the first picture, so the modules here import the model on first use.
"""

from bgsub_app.player.easel import VIEWS, Look
from bgsub_app.player.feed import Request
from bgsub_app.player.player import Player
from bgsub_app.player.view import View, Wishes

__all__ = ["VIEWS", "Look", "Player", "Request", "View", "Wishes"]
