"""The commands that write and read files: snapshots, recordings, settings, models, and the command line."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from threading import Event as Flag

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QWidget

from bgsub_app.gui.command import command_line
from bgsub_app.gui.session import Session
from bgsub_app.gui.widgets import action, ask_path
from bgsub_app.outputs.text import counted
from bgsub_app.player import View
from bgsub_app.player.easel import Picture
from bgsub_app.player.keeping import Recording, save_snapshot
from bgsub_app.settings import Settings

_SETTINGS, _MODELS = "Settings (*.toml)", "Learned models (*.npz)"


class Saving(QObject):
    def __init__(self, owner: QWidget, session: Session) -> None:
        super().__init__(owner)
        self._owner, self._session = owner, session
        self._stop_recording: Flag | None = None
        self.snapshot = action(owner, "Save s&napshot…", self._snapshot, "Ctrl+Shift+S")
        tip = "Record the camera or stream to a file"
        self.record = action(owner, "Record", self._start_or_stop, "Ctrl+R", picture="record", tip=tip)
        self.copy = action(owner, "Copy as co&mmand", self._copy_command, "Ctrl+Shift+C")
        self.files = [
            self._asking("Save se&ttings…", self._save_settings, _SETTINGS, "settings.toml", "Ctrl+S"),
            self._asking("&Load settings…", self.load_settings, _SETTINGS),
            self._asking("Save learned model…", self._save_model, _MODELS, "model.npz"),
            self._asking("Load learned model…", self._load_model, _MODELS),
        ]
        session.viewed.connect(self._follow)
        session.switched.connect(lambda: self._stop_recording and self._stop_recording.set())

    def load_settings(self, path: str) -> None:
        self._session.tune(**dict(Settings.load(path)))
        self._session.told.emit(f"Loaded {path}")

    def _asking(
        self, text: str, use: Callable[[str], None], kinds: str, name: str = "", keys: str = ""
    ) -> QAction:
        title = text.replace("&", "").rstrip("…")
        return action(self._owner, text, lambda: self._ask(title, use, kinds, name), keys)

    def _ask(self, title: str, use: Callable[[str], None], kinds: str, name: str) -> None:
        ask_path(self._owner, title, lambda path: self._session.attempt(lambda: use(path)), kinds, name)

    def _follow(self, view: View) -> None:
        self.record.setEnabled(bool(view.source and view.source.live))
        self.snapshot.setEnabled(view.frame is not None)
        self.copy.setEnabled(view.request is not None)

    def _snapshot(self) -> None:
        """The moment is the one at which it was asked for, however long the choice of a name takes."""
        session = self._session

        def save(pictures: list[Picture], path: str) -> None:
            session.start("snapshot", lambda _: save_snapshot(pictures, path), lambda _: self._saved(path))

        def ask(pictures: list[Picture]) -> None:
            self._ask(
                "Save snapshot", lambda path: save(pictures, path), "Pictures (*.png *.jpg)", "snapshot.png"
            )

        session.after(session.player.snapshot(), ask)

    def _start_or_stop(self) -> None:
        if self._stop_recording:
            self._stop_recording.set()
        else:
            self._ask("Record", self._record, "Videos (*.mp4)", f"{datetime.now():%Y-%m-%d_%H-%M-%S}.mp4")

    def _record(self, path: str) -> None:
        session = self._session
        if not (source := session.view.source):
            return
        recording = Recording(path, source.fps)

        def ended() -> None:
            session.player.tap(None)
            self._stop_recording = None
            self.record.setText("Record")

        def report(_: None) -> None:
            session.told.emit(f"Recorded {counted(recording.written, 'frame')} to {path}")
            if recording.lost:
                session.warned.emit(
                    f"{path}: lacks {counted(recording.lost, 'frame')}; encoding was too slow"
                )

        session.player.tap(recording.offer)
        self._stop_recording = session.start("recorder", recording.run, report, ended)
        self.record.setText("Stop recording")

    def _save_settings(self, path: str) -> None:
        self._session.keep_color_beside(Path(path))
        self._session.settings.save(path)
        self._saved(path)

    def _save_model(self, path: str) -> None:
        self._session.keep_color_beside(Path(path))
        self._session.after(self._session.player.save_model(path), lambda _: self._saved(path))

    def _load_model(self, path: str) -> None:
        def adopt(settings: Settings) -> None:
            self._session.model_file = path
            self._session.tune(**dict(settings))
            self._session.told.emit(f"Loaded {path}")

        self._session.after(self._session.player.load_model(path), adopt)

    def _copy_command(self) -> None:
        def save_and_copy(path: str) -> None:
            self._save_settings(path)
            self._copy(path)

        if self._session.settings.zones or self._session.color_is_unsaved or self._session.model_file:
            self._ask("Save the settings that flags cannot give", save_and_copy, _SETTINGS, "settings.toml")
        else:
            self._copy(None)

    def _copy(self, settings_file: str | None) -> None:
        session = self._session
        if session.request:
            line = command_line(session.request, settings_file or session.settings, session.model_file)
            QApplication.clipboard().setText(line)
            session.told.emit(f"Copied: {line}")

    def _saved(self, path: str) -> None:
        self._session.told.emit(f"Saved {path}")
