"""A time of a source as a user knows it: by the clock, and by its file."""

from bgsub_app.outputs.text import clock, date_and_time, printable
from bgsub_app.sources import Source


def clock_time(source: Source | None, time: float) -> str:
    """The date and time of day; empty if they are not known."""
    when = source.when(time) if source else None
    return date_and_time(when) if when else ""


def file_and_time(source: Source | None, time: float) -> str:
    """Such as "b.mp4 at 0:02.0" in a folder of videos; empty for any other source."""
    location = source.locate(time) if source and len(source.files) > 1 else None
    return f"{printable(location.file.name)} at {clock(location.time)}" if location else ""
