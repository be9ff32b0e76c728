"""What commands share at the terminal. Messages go to stderr, which leaves stdout for data."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from threading import Event
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_USAGE = 2
    INCOMPLETE = 3


def printable(text: str) -> str:
    """One line, in which a file's name cannot steer the terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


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
def stop_requests() -> Iterator[Event]:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets. A second Ctrl-C ends the process at once."""
    stop = Event()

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
