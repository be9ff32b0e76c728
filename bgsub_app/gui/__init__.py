"""The window, and the only importer of Qt."""

import os
import signal
from collections.abc import Callable

from bgsub_app.gui.interrupts import calling_on
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.startup import application
from bgsub_app.gui.window import Window
from bgsub_app.player import Request
from bgsub_app.settings import Settings


def launch(source: str | None, settings: Settings, say: Callable[[str], object] = print) -> int:
    """Show the window, playing `source` or the demo, until it is closed. `say` tells why it cannot open."""
    app = application(say)
    window = Window(settings, Memory.load())
    window.show()
    window.session.open(Request(source or "demo"))
    with calling_on(window.close_unasked, signal.SIGINT, signal.SIGTERM):
        status = app.exec()
    if window.session.player.threads.busy:
        os._exit(status)  # a thread is stuck in a read or in the compiler, which a tidy exit would crash
    return status
