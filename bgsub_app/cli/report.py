"""`bgsub report`: pages from stored results."""

from pathlib import Path

from bgsub_app.cli import batch, run
from bgsub_app.cli.terminal import Status, say
from bgsub_app.errors import SourceError
from bgsub_app.results.folder import REPORT
from bgsub_app.urls import redact


def report(folder: str, /) -> Status:
    """Make the page of a run or a batch again from its stored results, also after a kill or a full disk.

    Parameters
    ----------
    folder
        The --out of a run or a batch. The videos are not needed.
    """
    from bgsub_app.batch.remake import is_a_batch, remake_batch
    from bgsub_app.results.report_page import remake_report

    out, statuses = Path(folder), []
    if (out / REPORT).exists():
        run.sum_up(remake_report(out), out)
        statuses.append(Status.DONE)
    if is_a_batch(out):
        faults: list[str] = []
        rows = remake_batch(out, faults.append)
        for fault in faults:
            say(fault)
        batch.sum_up(rows, out)
        statuses.append(Status.INCOMPLETE if faults else Status.DONE)
    if not statuses:
        raise SourceError(f"{redact(folder)}: is not a folder of results; name the --out of a run or a batch")
    return max(statuses)
