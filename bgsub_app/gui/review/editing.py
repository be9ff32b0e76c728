"""The commands that join, split and exchange tracks."""

from collections.abc import Iterator
from functools import partial
from threading import Event as Flag

from PySide6.QtCore import QObject

from bgsub_app.errors import BgsubError
from bgsub_app.gui.review.player import Player
from bgsub_app.gui.review.session import ReviewSession
from bgsub_app.gui.widgets.basic import action
from bgsub_app.gui.widgets.dialogs import offer_choices
from bgsub_app.images import Array
from bgsub_app.outputs.text import clock
from bgsub_app.results.decisions import Edit
from bgsub_app.results.items import Item
from bgsub_app.review import edits
from bgsub_app.review.preview import join_preview

_PREVIEW_ROOM = 1280, 720  # pixels
_COMMANDS: dict[Edit, tuple[str, str, str]] = {
    "join": ("J", "Joined", "Two tracks are one object"),
    "split": ("S", "Split", "From the frame on show, the track follows another object"),
    "exchange": ("X", "Exchanged", "From the frame on show, two tracks follow each other's objects"),
}


class Editing(QObject):
    """A command acts at once if it can mean only one thing, and else offers the tracks that may be meant.

    A join is previewed first: when its two tracks are selected, or when it is offered.
    """

    def __init__(self, session: ReviewSession, player: Player) -> None:
        super().__init__(player)
        self._session, self._player = session, player
        self.commands = [
            action(player, edit.capitalize(), partial(self._begin, edit), key, tip=tip)
            for edit, (key, _, tip) in _COMMANDS.items()
        ]
        self.worker = session.worker("preview")
        session.currentChanged.connect(self._follow)

    def close_down(self) -> None:
        self.worker.cancel()
        self.worker.close()

    def _follow(self) -> None:
        pair = self._session.selection if len(self._session.selection) == 2 else set()
        are_tracks = all(item.kind == "track" and not item.is_unmatched for item in pair)
        self._preview(tuple(pair) if are_tracks and len({item.run for item in pair}) == 1 else ())

    def _preview(self, tracks: tuple[Item, ...]) -> None:
        def draw(_: Flag) -> Iterator[tuple[Array, str]]:
            with self._session.frame_reader() as reader:
                yield join_preview(tracks, reader, _PREVIEW_ROOM)

        self.worker.cancel()
        if tracks:
            self.worker.submit(draw, self._player.show_preview)
        else:
            self._player.show_preview(None)

    def _begin(self, edit: Edit) -> None:
        targets, time = self._session.targets, self._player.moment
        try:
            choices = edits.choices(edit, targets, time)
        except BgsubError as error:
            self._session.statusMessage.emit(str(error))
            return
        doubt = targets[0] if len(targets) == 1 and targets[0].kind == "doubt" else None
        named = {track for item in targets for track in (edit != "join" and item.tracks) or [item]}
        if len(choices) == 1 and named.issuperset(choices[0].tracks):
            self._make(choices[0], time, doubt)
            return
        entries = [(choice.text, partial(self._make, choice, time, doubt)) for choice in choices]
        menu = offer_choices(
            self._player, entries, self._player.mapToGlobal(self._player.rect().bottomLeft())
        )
        for entry, choice in zip(menu.actions(), choices, strict=True):
            entry.hovered.connect(partial(self._preview, choice.tracks if edit == "join" else ()))
        menu.aboutToHide.connect(self._follow)
        menu.actions()[0].hover()

    def _make(self, choice: edits.Choice, time: float, doubt: Item | None) -> None:
        try:
            step = edits.decisions(choice, time, doubt)
        except BgsubError as error:
            self._session.statusMessage.emit(str(error))
            return
        tracks = " and ".join(track.title.lower() for track in choice.tracks)
        done = f"{_COMMANDS[choice.edit][1]} {tracks}" + (
            "" if choice.edit == "join" else f" at {clock(time)}"
        )
        session, first = self._session, min(choice.tracks, key=lambda track: track.number)
        if (
            session.commit(lambda: session.catalogue.commit(step), done, go_on=doubt is not None)
            and not doubt
        ):
            edited = first.run.tracks.get(first.number)
            if edited in session.shown:
                session.go_to(session.shown.index(edited))
