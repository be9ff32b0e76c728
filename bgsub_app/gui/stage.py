"""The canvas, wired to the session, and the commands that choose what it shows."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from bgsub_app.gui.canvas import Canvas
from bgsub_app.gui.session import Session
from bgsub_app.gui.viewport import MAX_ZOOM
from bgsub_app.gui.widgets import action, choice
from bgsub_app.player import VIEWS, View

FIVE_PANES = ("picture", "target_likelihood", "other_likelihood", "posterior", "mask")
GRIDS = {
    "Four panes: motion": ("overlay", "background", "background_likelihood", "posterior"),
    "Five panes: colour": FIVE_PANES,
}
_KEYS = ("overlay", "posterior", "mask", "background", "background_likelihood", "spread", "shadows", "cutout")
_ZOOM_STEP = 1.5
_NOTHING_OPEN = "Drop a video here, or choose Open."


class Stage(Canvas):
    def __init__(self, owner: QWidget, session: Session) -> None:
        super().__init__()
        self._session = session
        self._layouts = {view.title: (key,) for key, view in VIEWS.items()} | GRIDS
        keys = {VIEWS[key].title: str(number) for number, key in enumerate(_KEYS, 1)} | {
            next(iter(GRIDS)): "9"
        }
        self.layouts = [
            action(owner, title, partial(session.restyle, views=views), keys.get(title, ""))
            for title, views in self._layouts.items()
        ]
        self.zooms = [
            action(owner, "Zoom in", lambda: self.magnify(_ZOOM_STEP), "+"),
            action(owner, "Zoom out", lambda: self.magnify(1 / _ZOOM_STEP), "-"),
            action(owner, "Fit to window", self._fit, "0"),
        ]
        self.zooms[0].setShortcuts(QKeySequence.listFromString("+; ="))
        self.chooser = choice("View", {title: title for title in self._layouts}, "What the picture shows")
        self.chooser.setPlaceholderText("Several views")
        self.chooser.setMaxVisibleItems(len(self._layouts))
        self.chooser.activated.connect(lambda number: self.layouts[number].trigger())
        self.reshaped.connect(self._ask_for_size)
        session.switched.connect(self._fit)
        session.wished.connect(self._show_choice)
        session.viewed.connect(self._follow)

    def _fit(self) -> None:
        self.magnify(1 / MAX_ZOOM)

    def _ask_for_size(self) -> None:
        if (size := self.wanted_size()) != self._session.wishes.size:
            self._session.wish(size=size)

    def _show_choice(self) -> None:
        layouts, views = list(self._layouts.values()), self._session.wishes.look.views
        self.chooser.setCurrentIndex(layouts.index(views) if views in layouts else -1)

    def _follow(self, view: View) -> None:
        size = view.source.size if view.source else (16, 9)
        self.show_pictures(view.pictures, size, view.status or ("" if view.pictures else _NOTHING_OPEN))
