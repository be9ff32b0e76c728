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
from typing import Protocol, TypeVar

from bgsub_app.imports import importing

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

Outcomes = Generator[dict[int, T], None, None]
"""Several times a second, the outcomes of the tasks that have just ended, by the tasks' numbers."""

TICK = 0.25


class Work(Protocol[T_co]):
    """A task that can be pickled."""

    @property
    def number(self) -> int: ...
    def run(self) -> T_co: ...
    def failed(self, cause: str) -> T_co: ...


def run_locally(tasks: Sequence[Work[T]], jobs: int) -> Outcomes[T]:
    waiting = deque(tasks)
    busy: dict[_Worker, Work[T]] = {}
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
            with importing():
                task = pipe.recv()
            pipe.send(task.run())


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
