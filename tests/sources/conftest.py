import threading

import pytest

from bgsub_app.sources.video import reader
from tests.sources.waiting import wait_until


@pytest.fixture(params=[1, 3], ids=["one thread", "three threads"])
def threads(request, monkeypatch):
    """Decode as machines with few and with many cores do."""
    monkeypatch.setattr(reader, "THREADS", request.param)


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    wait_until(lambda: set(threading.enumerate()) <= before)
