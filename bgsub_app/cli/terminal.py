"""What commands share at the terminal. Messages go to stderr, which leaves stdout for data."""

import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from io import TextIOWrapper
from traceback import format_exception
from typing import TYPE_CHECKING

from bgsub_app.urls import redact

if TYPE_CHECKING:
    from rich.progress import Progress


class Status(IntEnum):
    """The exit status."""

    DONE = 0
    FAILED = 1
    WRONG_USAGE = 2
    INCOMPLETE = 3


def printable(text: str) -> str:
    """One line, in which a file's name cannot steer the terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def say(text: str) -> None:
    """Print one line to stderr, without the secrets of any address in it."""
    print(printable(redact(text)), file=sys.stderr)


def hide_secrets_in_tracebacks() -> None:
    """A library's exception may hold a whole address."""

    def show(error: BaseException | None) -> None:
        print(redact("".join(format_exception(error))), end="", file=sys.stderr)

    sys.excepthook = lambda kind, error, traceback: show(error)
    threading.excepthook = lambda raised: show(raised.exc_value)


def prepare_streams() -> None:
    """Make printing work wherever the output goes."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # as under pythonw
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows redirects in its ANSI code page


def is_closed_pipe(error: OSError) -> bool:
    """Whether printing failed because the reader has left. Windows calls that an invalid argument."""
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return on_windows or isinstance(error, BrokenPipeError)


def drop_stdout() -> None:
    """For when the reader of stdout has left, as `head` soon does: else Python complains again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def progress_bar() -> "Progress":
    """A bar that shows only on a terminal. A task's description is plain text."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    return Progress(
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets. A second Ctrl-C ends the process at once."""
    stop = threading.Event()

    def request(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if not stop.is_set():
            stop.set()

    signals = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    # A signal that is being ignored, as under nohup, stays ignored.
    heeded = [each for each in signals if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN]
    previous = {each: signal.signal(each, request) for each in heeded}
    try:
        yield stop
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
