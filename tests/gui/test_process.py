"""The window as a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QLibraryInfo

from tests.jobs.footage import command, start, wait_for
from tests.sources.servers import MjpegCamera
from tests.sources.test_camera import webcam  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, displays and cameras")


@pytest.mark.parametrize("broken", ["", "libxcb-icccm.so.4"], ids=["display", "library"])
def test_a_window_that_cannot_open_gets_one_line_with_the_real_cause(tmp_path, broken):
    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms/libqxcb.so")
    if subprocess.run([sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(plugin)!r})"]).returncode:
        pytest.skip("needs the libraries of Qt's X11 plug-in")
    (tmp_path / (broken or "nothing")).touch()
    env = os.environ | {"QT_QPA_PLATFORM": "xcb", "DISPLAY": "", "LD_LIBRARY_PATH": str(tmp_path)}
    run = subprocess.run(command(), env=env, capture_output=True, text=True, timeout=120)
    assert run.returncode == 1
    assert run.stderr.count("\n") == 1
    assert "bgsub run" in run.stderr
    assert (broken or "the display does not answer") in run.stderr
    assert "libxcb-cursor" not in run.stderr


@pytest.mark.parametrize("kernels", ["cached", "compiling"])
def test_ctrl_c_closes_the_window_in_good_order_though_the_camera_hangs(tmp_path, kernels):
    env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
    env |= {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")} if kernels == "compiling" else {}
    with MjpegCamera() as camera, start("gui", camera.url, env=env) as process:
        try:
            wait_for(lambda: camera.sent > 100 and (kernels == "cached" or (tmp_path / "kernels").exists()))
            camera.state = "stall"
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in errors
    assert camera.url in (tmp_path / "bgsub/window.json").read_text()


def test_a_webcam_through_opencvs_own_capture_code(webcam, tmp_path):  # noqa: F811
    (cable := tmp_path / "cable").touch()
    story = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'story'}", "webcam_story.py"]
    env = os.environ | {"LD_PRELOAD": str(webcam), "WEBCAM_STATE": str(cable)}
    run = subprocess.run(
        story, cwd=Path(__file__).parent, env=env, capture_output=True, text=True, timeout=600
    )
    assert "1 passed" in run.stdout, run.stdout
    assert run.returncode == 0
