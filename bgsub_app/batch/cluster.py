"""Tasks on a Dask cluster whose workers see the same files. Dask reruns the task of a worker that dies."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from bgsub_app.batch.local import TICK, Outcomes
from bgsub_app.batch.summary import Row
from bgsub_app.batch.task import Task
from bgsub_app.errors import BgsubError
from bgsub_app.urls import redact

CONNECT_SECONDS = 10


def run_on_cluster(tasks: Sequence[Task], scheduler: str, say: Callable[[str], object]) -> Outcomes:
    with _connect(scheduler) as client:
        if not client.nthreads():
            say("The cluster has no workers yet; waiting for some")
        running = [(task, client.submit(Task.run, task, pure=False)) for task in tasks]
        while running:
            time.sleep(TICK)
            ended = {task.number: _row(task, future) for task, future in running if future.done()}
            running = [(task, future) for task, future in running if task.number not in ended]
            yield ended


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise BgsubError("--scheduler needs Dask: pip install distributed") from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise BgsubError(f"{redact(scheduler)}: no Dask scheduler answers there") from None


def _row(task: Task, future: Any) -> Row:
    try:
        row: Row = future.result()
    except Exception as error:
        return task.failed(f"the cluster could not run it: {type(error).__name__}: {error}")
    return row
