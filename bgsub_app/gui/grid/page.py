"""The tiles of all cameras, as large as they fit."""

from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Signal
from PySide6.QtGui import QCloseEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from bgsub_app.gui.canvas.viewport import GAP, grid_frames
from bgsub_app.gui.grid.tile import Tile
from bgsub_app.gui.session.session import Session
from bgsub_app.watch.config import Camera

_SHAPE = QSizeF(16, 9)  # of a tile, as most cameras' pictures are


class GridPage(QWidget):
    """Its cameras play until it is closed."""

    chosen = Signal(Tile)

    def __init__(self, cameras: tuple[Camera, ...], main: Session) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Dark)
        self.setAutoFillBackground(True)
        self.tiles = [Tile(self, camera, main) for camera in cameras]
        for tile in self.tiles:
            tile.clicked.connect(partial(self._choose, tile))

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = QRectF(self.rect()).adjusted(GAP, GAP, -GAP, -GAP)
        for tile, frame in zip(self.tiles, grid_frames(room, _SHAPE, len(self.tiles)), strict=True):
            tile.setGeometry(frame.toRect())

    def closeEvent(self, event: QCloseEvent) -> None:
        for tile in self.tiles:
            tile.stop()

    def _choose(self, tile: Tile, *_: object) -> None:
        self.chosen.emit(tile)
