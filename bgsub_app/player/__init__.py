"""Playback for a window, with no Qt: commands and a configuration go in, the newest state comes out.

A frame goes one way, once: `Reader`, `Playback`, `ModelSet`, `Renderer`. A `SourceController` drives these
for one source, and the `Player` drives that on a thread of its own.

Importing Numba would hold up the first picture, so the modules here import the model on first use.
"""

from bgsub_app.player.config import PlayerConfig, ViewStyle
from bgsub_app.player.player import Player
from bgsub_app.player.renderer import VIEWS
from bgsub_app.player.request import Request
from bgsub_app.player.state import Phase, PlayerState

__all__ = ["VIEWS", "Phase", "Player", "PlayerConfig", "PlayerState", "Request", "ViewStyle"]
