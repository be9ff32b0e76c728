"""Keeping an eye on a run from outside, for its loop may be blocked on a camera that has gone."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event as Flag
from threading import Thread

from bgsub_app.sources import Source

_INTERVAL = 0.1


@contextmanager
def watchdog(source: Source, cancel: Flag, end: float | None, tell: Callable[[], object]) -> Iterator[None]:
    """Call `tell` often. Interrupt the source when cancelled or, if it is live, after `end` seconds."""
    deadline = time.monotonic() + end if source.live and end is not None else math.inf
    done = Flag()

    def watch() -> None:
        while not done.wait(_INTERVAL):
            if cancel.is_set() or time.monotonic() > deadline:
                source.interrupt()
            tell()

    thread = Thread(target=watch, name="bgsub-watchdog")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    tell()
