"""A library that drops references to None crashes Python 3.11, but only after thousands of frames."""

import gc
import sys
from pathlib import Path

import av
from PySide6.QtCore import QObject

VIDEO = min((Path(__file__).parents[1] / "videos").rglob("*.mp4"))


def references_lost(work):
    work()
    gc.collect()
    before = sys.getrefcount(None)
    work()
    return before - sys.getrefcount(None)


def test_decoding_keeps_the_references_to_none():
    def decode():
        with av.open(VIDEO) as container:
            for frame in container.decode(video=0):
                frame.to_ndarray(format="gray")

    assert references_lost(decode) < 100


def test_qt_keeps_the_references_to_none():
    thing = QObject()
    assert references_lost(lambda: sum(thing.setObjectName("a") is None for _ in range(1000))) < 100
