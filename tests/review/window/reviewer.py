"""A person at the review window with only a keyboard. As a script, it presses keys and then waits."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from bgsub_app.gui.review import ReviewWindow
from bgsub_app.gui.session.memory import Memory

PATIENCE = 120  # seconds


class Reviewer:
    def __init__(self, folder):
        self.window = window = ReviewWindow(folder, Memory())
        self.session, self.player = window.session, window.player
        window.resize(1260, 650)
        window.show()
        self.activate()
        self.wait(lambda: self.session.is_loaded)

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            QApplication.processEvents()
            time.sleep(0.002)
        return value

    def press(self, *keys):
        """Each is a key, or a text in quotes. It lets any teaching finish after each."""
        for key in keys:
            target = QApplication.activePopupWidget() or QApplication.focusWidget()
            if key.startswith("'"):
                QTest.keyClicks(target, key.strip("'"))
            else:
                pressed = QKeySequence(key)[0]
                QTest.keyClick(target, pressed.key(), pressed.keyboardModifiers())
            self.wait(lambda: not self.window.labels.trainer.worker.is_busy)

    def choose(self, path):
        """Answer the file dialog."""
        dialog = self.wait(
            lambda: next(filter(QFileDialog.isVisible, self.window.findChildren(QFileDialog)), None)
        )
        name = dialog.findChild(type(self.window.labels.field), "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)
        self.wait(lambda: not self.window.exports.worker.is_busy)
        self.activate()

    @property
    def message(self):
        return self.window.statusBar().currentMessage()

    @property
    def names(self):
        return " ".join(map(name_of, self.session.shown))

    @property
    def current(self):
        return name_of(self.session.current)


def name_of(item):
    return f"{item.run.camera[0]}{item.number}"


if __name__ == "__main__":
    application = QApplication([])
    Reviewer(Path(sys.argv[1])).press(*sys.argv[2:])
    print("pressed", flush=True)
    time.sleep(PATIENCE)
