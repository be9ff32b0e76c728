"""A cameras file as a grid of live overlays, each of which opens in the workbench."""

from bgsub_app.gui.grid.cameras import Cameras

__all__ = ["Cameras"]
