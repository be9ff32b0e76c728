"""Run by `test_process.py`, in a process whose /dev/video77 is a pretend webcam."""

import os
from pathlib import Path
from types import SimpleNamespace

from PySide6.QtWidgets import QComboBox

from bgsub_app.sources.live import camera


def test_a_webcam_is_chosen_by_name_and_size_and_survives_unplugging(user, monkeypatch):
    found = [SimpleNamespace(index=76, name="Feeder"), SimpleNamespace(index=77, name="Nest box")]
    monkeypatch.setattr(camera, "enumerate_cameras", lambda _: found)
    for size, text in [((640, 480), "640 by 480"), (None, "1920 by 1080"), ((640, 480), "The camera's own")]:
        user.menu("File", "Open camera")
        dialog = user.dialog()
        names, sizes = dialog.findChildren(QComboBox)
        user.choose(names, "Nest box")
        user.choose(sizes, text)
        user.button("Open", dialog)
        if size:
            user.settle()
            assert user.state.source.size == size
            assert "Nest box" in user.window.windowTitle()
        else:
            assert "its nearest is 640x480" in user.warning()

    cable = Path(os.environ["WEBCAM_STATE"])
    cable.unlink()
    assert "retrying" in user.warning()
    last = user.state.frame
    cable.touch()
    user.wait(lambda: user.state.frame is not last and not user.window.banner.isVisible())
