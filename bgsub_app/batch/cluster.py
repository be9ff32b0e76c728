"""Tasks on a Dask cluster whose workers see the same files. Dask reruns the task of a worker that dies."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from bgsub_app.batch.local import TICK, Outcomes, T, Work
from bgsub_app.errors import BgsubError
from bgsub_app.urls import redact

CONNECT_SECONDS = 10


def run_on_cluster(
    tasks: Sequence[Work[T]],
    scheduler: str,
    say: Callable[[str], object],
    advice: str = "; run the batch again to go on",
) -> Outcomes[T]:
    """If the scheduler is lost, the remaining tasks get no outcome, for their videos are not at fault."""
    with _connected(scheduler) as client:
        try:
            if not client.nthreads():
                say("The cluster has no workers yet; waiting for some")
            running = [(task, client.submit(type(task).run, task, pure=False)) for task in tasks]
            while running:
                time.sleep(TICK)
                ended = {task.number: _outcome(task, future) for task, future in running if future.done()}
                running = [(task, future) for task, future in running if task.number not in ended]
                yield ended
        except Exception as error:
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            say(f"{redact(scheduler)}: the Dask scheduler was lost{advice}")


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise BgsubError("--scheduler needs Dask: pip install distributed") from None
    # Dask logs a lost connection as tracebacks.
    log = logging.getLogger("distributed")
    silence = logging.Filter("nothing")
    for handler in log.handlers:
        handler.addFilter(silence)
    try:
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError):
            raise BgsubError(f"{redact(scheduler)}: no Dask scheduler answers there") from None
        with client:
            yield client
    finally:
        for handler in log.handlers:
            handler.removeFilter(silence)


def _outcome(task: Work[T], future: Any) -> T:
    """Raises if the connection is at fault, and not the task."""
    if future.status == "error":
        error = future.exception()
        return task.failed(f"the cluster could not run it: {type(error).__name__}: {error}")
    outcome: T = future.result()
    return outcome
