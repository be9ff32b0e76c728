"""`--save digest`: one video of all the events of a run or a batch."""

from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Event as Flag

from bgsub_app.results.folder import DIGEST
from bgsub_app.results.manifest import Manifest
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.export import export_digest
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.query import Query
from bgsub_app.storage import remove


def write_digest(manifest: Manifest, cancel: Flag | None = None) -> None:
    """Write the events that review has not rejected, in order of time. Hold the folder's lock.

    Without events there is no file. Setting `cancel` during the work leaves none either; if it is set
    beforehand, as when a live run has been stopped, it is no objection. Raises OutputError.
    """
    was_set = not cancel or cancel.is_set()

    def check(_: int) -> None:
        if cancel and cancel.is_set() and not was_set:
            raise CancelledError

    catalogue = Catalogue(manifest.folder).load()
    events = Query().select(catalogue.items())
    if catalogue.folder in catalogue.runs:  # a run, whose folder may hold others
        events = [event for event in events if event.run.folder == catalogue.folder]
    with manifest.writing(DIGEST) as path, FrameReader() as reader, suppress(CancelledError):
        remove(path)
        if events:
            export_digest(events, path, reader, check)
