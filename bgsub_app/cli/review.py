"""`bgsub review`: stored results in the window."""

from pathlib import Path

from bgsub_app.cli.gui import load_gui
from bgsub_app.cli.terminal import say


def review(folder: str, /) -> int:
    """Go through stored events and tracks: keep, reject, label, mend and export them.

    Parameters
    ----------
    folder
        The --out of a run, a batch or a watch, or a folder of several. It may still be being written.
    """
    from bgsub_app.review.discovery import check_results

    check_results(folder)
    status: int = load_gui().launch_review(Path(folder), say)
    return status
