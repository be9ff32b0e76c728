"""A copy of a recording whose server can send it only from the start."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import av

from bgsub_app.sources.faults import Unusable
from bgsub_app.sources.network.remote import Remote

ATTEMPTS = 3  # each starts again, as such a server cannot resume
COMPARED_BYTES = 64  # enough of a header to tell whether it was shifted


def serves_ranges(remote: Remote) -> bool:
    """Whether the server, asked for the file from its second byte, sends that."""
    whole = _first_bytes(remote, 0)
    try:
        return _first_bytes(remote, 1)[:-1] == whole[1:]
    except av.FFmpegError:
        return False


def download(remote: Remote, path: Path, cancelled: Callable[[], bool]) -> None:
    """Copy the file to `path`. Raises Unusable if it is cancelled or never arrives whole."""
    for _ in range(ATTEMPTS):
        with remote.open_bytes() as container, path.open("wb") as file, suppress(av.FFmpegError):
            for packet in container.demux():
                if cancelled():
                    raise Unusable("opening was cancelled")
                file.write(bytes(packet))
            if file.tell() >= (container.size or 0):
                return
    raise Unusable(f"the connection was lost {ATTEMPTS} times, and the server cannot resume a download")


def _first_bytes(remote: Remote, offset: int) -> bytes:
    with remote.open_bytes(offset) as container:
        return bytes(next(container.demux()))[:COMPARED_BYTES]
