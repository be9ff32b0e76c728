"""Why the window did not start, for a user without a console, as under Windows' pythonw."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from traceback import format_exc

from bgsub_app.cli.terminal import Status
from bgsub_app.urls import redact

_ERROR_ICON = 0x10  # MB_ICONERROR


def reporting_in_dialog(command: Callable[[], int]) -> int:
    """Run a command and return its status. If it fails with no stderr, a dialog shows what it said."""
    if sys.stderr is not None:
        return command()
    with redirect_stderr(StringIO()) as messages, redirect_stdout(messages):
        try:
            status = command()
        except Exception:
            status = Status.FAILED
            messages.write(redact(format_exc()))
    if status:
        show_dialog(messages.getvalue().strip())
    return status


def show_dialog(text: str) -> None:
    """The system's own, since Qt may be what failed."""
    if sys.platform == "win32":
        ctypes.windll.user32.MessageBoxW(None, text, "bgsub", _ERROR_ICON)
