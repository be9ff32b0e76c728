"""Ctrl-C closes the window in good order, so that a recording or an export is left playable."""

import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QSocketNotifier


@contextmanager
def calling_on(handler: Callable[[], object], *signals: signal.Signals) -> Iterator[None]:
    """Python's handlers cannot run while Qt's loop sleeps, so the signal wakes it through a socket."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: handler())
        signal.set_wakeup_fd(writer.fileno())
        for number in signals:
            signal.signal(number, lambda *_: None)
        yield
        signal.set_wakeup_fd(-1)
        notifier.setEnabled(False)
