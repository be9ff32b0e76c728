"""Tasks on processes of this machine. A process that dies costs only its own task, and is replaced.

This module imports little, so that a new worker is deaf to Ctrl-C before it loads anything slow.
"""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bgsub_app.batch.summary import Row
    from bgsub_app.batch.task import Task

Outcomes = Generator[dict[int, "Row"], None, None]
"""Several times a second, the rows of the tasks that have just ended, by the tasks' numbers."""

TICK = 0.25


def run_locally(tasks: Sequence["Task"], jobs: int) -> Outcomes:
    waiting = deque(tasks)
    busy: dict[_Worker, Task] = {}
    idle: list[_Worker] = []
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker()
                busy[worker] = waiting.popleft()
                with suppress(ConnectionError):  # its death is noticed below
                    worker.pipe.send(busy[worker])
            ready = wait([worker.pipe for worker in busy], TICK)
            ended = {}
            for worker in [worker for worker in busy if worker.pipe in ready]:
                task = busy.pop(worker)
                try:
                    ended[task.number] = worker.pipe.recv()
                    idle.append(worker)
                except (EOFError, ConnectionError):
                    ended[task.number] = task.failed(f"the worker crashed (exit code {worker.end()})")
            yield ended
    finally:
        for worker in (*busy, *idle):
            worker.end()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), name="bgsub-worker")
        with far_end:
            self._process.start()

    def end(self) -> int | None:
        self._process.kill()
        self._process.join()
        self.pipe.close()
        return self._process.exitcode


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(pipe.recv().run())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
