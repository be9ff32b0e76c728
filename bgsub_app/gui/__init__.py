"""The window, and the only importer of Qt."""

import os
import signal
import sys

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from bgsub_app.gui.icons import logo
from bgsub_app.gui.interrupts import closing_on
from bgsub_app.gui.memory import Memory
from bgsub_app.gui.window import Window
from bgsub_app.player import Request
from bgsub_app.settings import Settings

_NO_WINDOW = (
    "bgsub: the window cannot open: the display does not answer, or a library that Qt needs is missing"
    " (on Debian and Ubuntu, libxcb-cursor0); `bgsub run SOURCE --out FOLDER` needs no window"
)


def launch(source: str | None, settings: Settings) -> int:
    """Show the window, playing `source` or the demo, until it is closed."""
    app = application()
    window = Window(settings, Memory.load())
    window.show()
    window.session.open(Request(source or "demo"))
    with closing_on(window, signal.SIGINT, signal.SIGTERM):
        status = app.exec()
    if window.session.player.crew.busy:
        os._exit(status)  # a thread is stuck in a read or in the compiler, which a tidy exit would crash
    return status


def application() -> QApplication:
    sys.setswitchinterval(0.001)  # keeps the window lively while another thread imports or compiles
    previous = qInstallMessageHandler(_explain_failure)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(previous)
    app.setApplicationName("bgsub")
    app.setStyle("Fusion")
    app.setWindowIcon(logo())
    return app


def _explain_failure(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Qt aborts the process when it cannot reach a display, and this is the only chance to say why."""
    if kind == QtMsgType.QtFatalMsg:
        print(_NO_WINDOW, file=sys.stderr, flush=True)
        os._exit(1)
