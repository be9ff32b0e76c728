import subprocess
import sys

import pytest

from bgsub_app import Settings

HEAVY = {"av", "cv2", "numba", "numpy", "scipy", "PySide6", "sklearn", "matplotlib"}


@pytest.mark.parametrize("command", ["", "run", "batch", "gui"])
def test_help_imports_nothing_slow(command):
    line = [sys.executable, "-X", "importtime", "-m", "bgsub_app", *command.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & HEAVY
    assert "Usage: bgsub" in done.stdout


def test_every_setting_but_zones_is_a_flag(bgsub):
    text = bgsub("run", "--help")[1].out
    assert [name for name in Settings.model_fields if f"--{name.replace('_', '-')} " not in text] == [
        "zones",
        "lines",
        "calibration",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_user_is_sent_to_run(bgsub, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, printed = bgsub()
    assert status == 1
    assert "no display" in printed.err
    assert "bgsub run" in printed.err


def test_an_unknown_command_lists_the_known_ones(bgsub):
    status, printed = bgsub("garden.mp4")
    assert status == 2
    assert "gui, run, batch" in printed.err
