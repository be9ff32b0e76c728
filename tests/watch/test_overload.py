"""Taking turns, and the status that the user sees."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from queue import Queue
from threading import Event
from types import SimpleNamespace

import numpy as np
from rich.console import Console

from bgsub_app.alerts import Alert
from bgsub_app.cli.watch import status_table
from bgsub_app.sources.live import source as live
from bgsub_app.watch import status, turns
from bgsub_app.watch.day import Counts
from bgsub_app.watch.status import Monitor
from bgsub_app.watch.turns import Turns
from tests.sources.waiting import wait_until


def test_cameras_that_always_have_a_frame_get_one_each_in_turn(monkeypatch):
    monkeypatch.setattr(turns, "LEAST_TURN_SECONDS", 600)
    core, order, left = Turns(1), [], dict.fromkeys("abc", 20)

    def work(name):
        while left[name]:
            with core.take():
                wait_until(lambda: len(core._queue) == sum(map(bool, left.values())) - 1)
                order.append(name)
                left[name] -= 1

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, "abc"))
    assert order == order[:3] * 20


def test_a_camera_that_keeps_its_turn_does_not_hold_up_the_others():
    core, done = Turns(1), Event()

    def work():
        with core.take():
            done.set()

    with ThreadPoolExecutor(1) as pool, core.take():
        pool.submit(work)
        assert done.wait(60)


def test_an_overload_is_told_once_and_the_table_shows_each_camera(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(status, "time", clock)
    when = datetime(2026, 5, 10, 21, 14, 50, tzinfo=UTC)
    alerts = {
        "[red]gate": {"start": Alert(camera="", type="start", time=when)},
        "yard": {},
        "shed": {"offline": Alert(camera="", type="offline", time=when, cause="Connection refused")},
    }
    workers = [
        SimpleNamespace(camera=SimpleNamespace(name=name), counts=Counts(), last_alerts=last)
        for name, last in alerts.items()
    ]
    said = []
    monitor = Monitor(workers, said.append)

    def run(seconds, rate):
        for _ in range(seconds):
            clock.now += 1
            for worker in workers[:2]:
                worker.counts.analysed += rate
                worker.counts.dropped += 10 - rate
            statuses = monitor.update()
        return statuses

    console = Console(width=100, color_system=None)
    with console.capture() as table:
        console.print(status_table(run(100, 6)))
    assert [" ".join(line.split()) for line in table.get().splitlines()[1:]] == [
        "[red]gate event 6.0 of 10.0 2026-05-10 21:14:50",
        "yard watching 6.0 of 10.0 none yet",
        "shed offline: Connection refused 0.0 none yet",
    ]
    run(10, 10)
    assert said == [
        "overloaded, so fewer frames a second are analysed: [red]gate 6.0 of 10, yard 6.0 of 10",
        "no longer overloaded: every frame is analysed",
    ]


def test_a_reader_that_falls_behind_loses_nothing_at_first_and_then_stays_near_the_present(monkeypatch):
    clock, queued = SimpleNamespace(now=0, time=lambda: clock.now, monotonic=lambda: clock.now), Queue()
    monkeypatch.setattr(live, "time", clock)

    def connect():
        while queued.get():
            clock.now += 0.125
            yield live.Capture(np.zeros((2, 2), np.uint8), None, 8)
            queued.task_done()
        yield None

    def after(frames):
        for _ in range(frames):
            queued.put(True)
        queued.join()
        return source.take().index

    queued.put(True)
    with live.LiveSource("camera", connect, lambda: False) as source:
        source.buffer_seconds = 1.5
        assert [after(0), after(10), after(0), source.dropped] == [0, 1, 2, 0]
        assert after(20) == 28
        source.interrupt()
        queued.put(False)
