"""Tasks on a Dask cluster whose workers see the same files. Dask reruns the task of a worker that dies."""

import time
from collections.abc import Sequence
from typing import Any

from bgsub_app.batch.local import TICK, Outcomes
from bgsub_app.batch.task import Task
from bgsub_app.errors import BgsubError
from bgsub_app.urls import redact

CONNECT_SECONDS = 10


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Outcomes:
    with _connect(scheduler) as client:
        futures = {task.number: client.submit(Task.run, task, pure=False) for task in tasks}
        while futures:
            time.sleep(TICK)
            ended = [number for number, future in futures.items() if future.done()]
            yield {number: _fault(futures.pop(number)) for number in ended}


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BgsubError("--scheduler needs Dask: pip install 'bgsub-app[cluster]'") from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise BgsubError(f"{redact(scheduler)}: no Dask scheduler answers there") from None


def _fault(future: Any) -> str | None:
    try:
        fault: str | None = future.result()
    except Exception as error:
        return f"the cluster could not run it: {type(error).__name__}: {error}"
    return fault
