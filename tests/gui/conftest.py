import gc
import threading

import pytest

pytest.importorskip("PySide6.QtWidgets", reason="needs Qt's system libraries", exc_type=ImportError)

from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from bgsub_app import Settings
from bgsub_app.gui.session import memory
from bgsub_app.gui.window import Window
from tests.gui.user import User
from tests.jobs.footage import crossing, steady, write_video


@pytest.fixture
def memory_file(tmp_path, monkeypatch):
    """Nothing is stored outside the test's folder, not even by Qt's file dialog."""
    monkeypatch.setattr(memory, "user_config_path", lambda *_, **__: tmp_path / "config")
    for kind in (QSettings.Format.NativeFormat, QSettings.Format.IniFormat):
        QSettings.setPath(kind, QSettings.Scope.UserScope, str(tmp_path / "qt"))
    return memory.memory_file()


@pytest.fixture
def show_window(qtbot, memory_file, caplog):
    """Shows windows and closes them. Then no thread may be left, and nothing unexpected may be logged."""
    QApplication.setStyle("Fusion")
    threads, shown = set(threading.enumerate()), []

    def show(window, reviews, players=tuple, size=(1280, 720)):
        """`reviews` and `players` list the windows that this one has opened, without and with a player."""
        shown.append((window, reviews, players))
        if size:
            window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield show
    for window, reviews, players in shown:
        playing = [*players(), window]
        closing = [*reviews(), *playing]
        for each in closing:
            each.close_unasked()
        for each in playing:
            each.session.player.threads.join(120)
        for each in filter(isValid, closing):
            each.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert not {thread for thread in threading.enumerate() if thread.name.startswith("bgsub")} - threads
    assert not caplog.get_records("call")


@pytest.fixture
def new_user(qtbot, show_window):
    def start(**settings):
        window = Window(Settings(**settings), memory.Memory.load())
        others, size = window.companions, None if window.memory.geometry else (1280, 720)
        show_window(
            window,
            lambda: others.reviews.values(),
            lambda: [*others.studies.values(), *others.cameras.values()],
            size,
        )
        return User(qtbot, window)

    return start


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """12 s at 10 fps. A disc crosses from 1 to 4 s and another from 7 to 10 s, each mid-way at its middle."""
    paths = [crossing(1, 4, radius=0.08), crossing(7, 10, radius=0.08)]
    return write_video(tmp_path_factory.mktemp("footage") / "discs.mp4", paths, steady(12))
