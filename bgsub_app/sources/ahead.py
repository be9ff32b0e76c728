"""Decoding the next frames while the caller works on this one."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bgsub_app.sources.base import Frame


@contextmanager
def read_ahead(frames: Iterable[Frame], depth: int = 3) -> Iterator[Iterator[Frame]]:
    """The same frames, read up to `depth` ahead on a thread; its errors are raised in the caller.

    Leave the source alone until the block ends. A live source needs no help: it would only add delay.
    """
    upcoming = iter(frames)
    reader = ThreadPoolExecutor(1, thread_name_prefix="bgsub-read-ahead")

    def in_order() -> Iterator[Frame]:
        pending = deque(reader.submit(next, upcoming, None) for _ in range(depth))
        while frame := pending.popleft().result():
            pending.append(reader.submit(next, upcoming, None))
            yield frame

    try:
        yield in_order()
    finally:
        reader.shutdown(cancel_futures=True)
