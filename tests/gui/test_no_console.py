"""Starting as pythonw does, with neither stdout nor stderr."""

import sys

import pytest

from bgsub_app.cli import main, no_console


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["gui", "--settings", "absent.toml"], "absent.toml"), (["gui", "--priro", "1"], "--priro")],
)
def test_a_start_up_error_is_shown_in_a_dialog(monkeypatch, arguments, cause):
    shown = []
    monkeypatch.setattr(no_console, "show_dialog", shown.append)
    with monkeypatch.context() as streams:
        streams.setattr(sys, "stdout", None)
        streams.setattr(sys, "stderr", None)
        assert main(arguments) != 0
    (text,) = shown
    assert cause in text
    assert main(arguments) != 0
    assert len(shown) == 1  # with a console there is no dialog
