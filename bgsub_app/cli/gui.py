"""`bgsub gui`: the window."""

import os
import sys
from importlib import import_module
from types import ModuleType

from bgsub_app.cli.flags import NO_FLAGS, SettingsFlags
from bgsub_app.cli.terminal import say
from bgsub_app.errors import BgsubError


def gui(source: str | None = None, /, *, flags: SettingsFlags = NO_FLAGS) -> int:
    """Open the window.

    Parameters
    ----------
    source
        A video, a folder of videos or pictures, a camera's number or name, a URL, a cameras file,
        or a folder of results. Without one, a demo.
    """
    settings = flags.resolve()
    status: int = load_gui().launch(source, settings, say)
    return status


def load_gui() -> ModuleType:
    """The package `bgsub_app.gui`. Raises BgsubError if there is no display, or Qt cannot load."""
    if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise BgsubError("there is no display for the window; use `bgsub run SOURCE --out FOLDER` instead")
    try:
        return import_module("bgsub_app.gui")
    except ImportError as error:
        raise BgsubError(f"Qt cannot load ({error}); install that library, or use `bgsub run`") from None
