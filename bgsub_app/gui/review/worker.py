"""Slow work, off the window's thread."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from threading import Event as Flag
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from bgsub_app.errors import BgsubError
from bgsub_app.gui.widgets.basic import ignore

T = TypeVar("T")


class Worker(QObject):
    """Runs jobs in order on one thread. Their results, and `failed`, arrive on the window's thread."""

    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject, name: str) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=f"bgsub-review-{name}")
        self._cancelled, self._jobs, self._is_closed = Flag(), 0, False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self._jobs > 0

    def submit(self, job: Callable[[Flag], Iterable[T]], take: Callable[[T], object] = ignore) -> None:
        """`take` gets each thing that the job yields. The job's argument is set once it is cancelled."""
        if not self._is_closed:
            self._jobs += 1
            self._thread.submit(self._run, job, take, self._cancelled)

    def cancel(self) -> None:
        """End the jobs so far at their next yield. Nothing more arrives from them."""
        self._cancelled.set()
        self._cancelled = Flag()

    def close(self) -> None:
        """Wait for the jobs that were not cancelled."""
        self._is_closed = True
        self._thread.shutdown()

    def _run(self, job: Callable[[Flag], Iterable[T]], take: Callable[[T], object], cancelled: Flag) -> None:
        def deliver(result: T) -> None:
            if not (cancelled.is_set() or self._is_closed):
                take(result)

        try:
            for result in () if cancelled.is_set() else job(cancelled):
                self._posted.emit(partial(deliver, result))
                if cancelled.is_set():
                    break
        except CancelledError:
            pass
        except BgsubError as error:
            self._posted.emit(partial(self.failed.emit, str(error)))
        except Exception as error:  # a future would swallow it
            logging.getLogger(__name__).exception("a job of the review window failed")
            self._posted.emit(partial(self.failed.emit, f"{type(error).__name__}: {error}"))
        finally:
            self._posted.emit(self._count_off)

    def _count_off(self) -> None:
        self._jobs -= 1

    def _call(self, function: Callable[[], object]) -> None:
        function()
