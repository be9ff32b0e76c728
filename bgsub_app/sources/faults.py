"""Putting what went wrong with a source into one line."""

from collections.abc import Iterator
from contextlib import contextmanager

import av

from bgsub_app.errors import ImageError, SourceError

SILENCE_SECONDS = 5.0  # after which a camera or server counts as gone


class Unusable(Exception):
    """The cause of a fault, raised where the source's name is not known."""


FAULTS = (Unusable, ImageError, av.FFmpegError, OSError)


def cause_of(error: Exception) -> str:
    """What went wrong, without FFmpeg's own text of the address, which may hold a password."""
    if isinstance(error, av.error.ExitError | TimeoutError):
        return f"no answer in {SILENCE_SECONDS:.0f} s"
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return "the user name or password was refused"
    if isinstance(error, av.error.InvalidDataError | EOFError):
        return "is not a video, or is too damaged to open"
    if isinstance(error, av.FFmpegError | OSError) and error.strerror:
        return str(error.strerror)
    return str(error)


@contextmanager
def naming_faults(name: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise SourceError(f"{name}: {cause_of(error)}") from None
