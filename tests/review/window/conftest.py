import gc
import threading

import pytest

pytest.importorskip("PySide6.QtWidgets", reason="needs Qt's system libraries", exc_type=ImportError)

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from tests.gui.conftest import memory_file  # noqa: F401
from tests.review.window.reviewer import Reviewer


@pytest.fixture
def review(qtbot, memory_file, caplog):  # noqa: F811
    """Opens windows. Afterwards no thread may be left, and nothing may have been logged."""
    reviewers = []

    def start(folder):
        reviewers.append(Reviewer(folder))
        return reviewers[-1]

    yield start
    for reviewer in reviewers:
        reviewer.window.close_unasked()
        reviewer.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("bgsub-review")]
    assert not caplog.get_records("call")
