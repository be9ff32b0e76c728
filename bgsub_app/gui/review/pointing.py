"""Adding what the analysis missed, by a click on the picture."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QCursor

from bgsub_app.geometry import Point
from bgsub_app.gui.review.player import Player
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import action
from bgsub_app.gui.widgets.dialogs import offer_choices
from bgsub_app.outputs.text import clock
from bgsub_app.results.view import View
from bgsub_app.review import pointing

_HOW = "Click on what was missed, in the picture. T plays the whole recording."


class Pointing(QObject):
    """A click pauses, and offers what may be there. The command offers the crossings, which need no place."""

    def __init__(self, session: ReviewSession, player: Player) -> None:
        super().__init__(player)
        self._session, self._player = session, player
        tip = "Add a missed animal or crossing, at the frame on show"
        self.command = action(player, "Add missed", lambda: self._offer(None), "A", tip=tip)
        player.pointed.connect(self._offer)

    def _offer(self, point: Point | None) -> None:
        session, player = self._session, self._player
        session.statusMessage.emit(_HOW)
        if not session.current:
            return
        run, time = session.current.run, player.time
        player.seek(time)
        if offers := pointing.offers(run, time, point, session.targets):
            place = QCursor.pos() if point else player.mapToGlobal(player.rect().bottomLeft())
            offer_choices(
                player, [(each.text, partial(self._add, run, time, each)) for each in offers], place
            )

    def _add(self, run: View, time: float, offer: pointing.Offer) -> None:
        session = self._session
        run = session.catalogue.runs[run.folder]  # it may have been read again while the menu was open
        done = f"Added at {clock(time)}: {offer.text}"
        session.commit(lambda: session.catalogue.commit(pointing.decisions(run, time, offer)), done)
        self._player.seek(time)
