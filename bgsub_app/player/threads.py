"""Threads that are waited for at the end, but not for ever: a read or a compilation cannot be broken off."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from traceback import format_exception
from typing import TypeVar

from bgsub_app.errors import BgsubError
from bgsub_app.urls import redact

T = TypeVar("T")


class ThreadGroup:
    """Daemon threads, each of which gives its outcome as a future. They are also those of `parent`."""

    def __init__(self, parent: "ThreadGroup | None" = None) -> None:
        self._parent = parent
        self._threads: list[Thread] = []
        self._lock = Lock()

    def start(self, name: str, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        thread = Thread(target=fulfil, args=(future, work), name=f"bgsub-{name}", daemon=True)
        self._start(thread)
        return future

    def _start(self, thread: Thread) -> None:
        with self._lock:
            if self._parent:
                self._parent._start(thread)
            else:
                thread.start()
            self._threads = [*filter(Thread.is_alive, self._threads), thread]

    @property
    def busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.busy and time.monotonic() < deadline:
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))


def fulfil(future: Future[T], work: Callable[[], T]) -> None:
    try:
        result = work()
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(result)


def describe(error: BaseException) -> str:
    """One line for the user. A fault of ours, rather than of the input, is also logged in full."""
    if isinstance(error, BgsubError):
        return redact(str(error))
    logging.getLogger("bgsub").error(redact("".join(format_exception(error))))
    return redact(f"Unexpected fault: {type(error).__name__}: {error}")
