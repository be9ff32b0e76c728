"""Printing works wherever the output goes, and shows no secret."""

import io
import os
import subprocess
import sys

import pytest
from cyclopts import App

from bgsub_app import cli


@pytest.fixture
def printing(monkeypatch):
    """Makes every command print a name that cp1252 lacks."""
    app = App(result_action="return_value")
    app.default(lambda word: print("狐.mp4"))
    monkeypatch.setattr(cli, "app", app)


def test_output_redirected_in_a_narrow_code_page_is_escaped(printing, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\n"))
    assert cli.main(["run"]) == 0
    assert sys.stdout.buffer.getvalue() == b"\\u72d0.mp4\n"


def test_commands_work_without_standard_streams(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert cli.main(["run", "--help"]) == 0
    with sys.stdout, sys.stderr:
        assert cli.main(["teach", "--out", str(tmp_path / "a.json")]) == 2


def test_a_closed_pipe_ends_the_command_quietly(printing, monkeypatch, capsys):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert cli.main(["run"]) == 1
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "line",
    [
        "run x --fps {}",
        "run x y {} --out z",
        "run x --settings {} --out z",
        "run x --out z --source={}",
        "batch {} --out z",
        "teach {} y --out z",
        "evaluate {}",
    ],
)
@pytest.mark.parametrize("address", ["admin:zq7@127.0.0.1:1/v", r"http://SITE\bob:zq7@127.0.0.1:1/v?jwt=zq7"])
def test_an_address_in_the_wrong_place_keeps_its_secret(tmp_path, monkeypatch, capsys, line, address):
    monkeypatch.chdir(tmp_path)
    assert cli.main([word.format(address) for word in line.split()]) in (1, 2)
    assert "zq7" not in str(capsys.readouterr())


def test_a_traceback_keeps_an_addresss_secret():
    script = "import sys, bgsub_app.cli as c; c.app = lambda words, **_: int(words[1]); c.main()"
    line = [sys.executable, "-c", script, "run", "http://bob:zq7@cam/v"]
    said = subprocess.run(line, capture_output=True, text=True).stderr
    assert "ValueError: invalid literal for int() with base 10: 'http://***@cam/v'" in said
    assert "zq7" not in said
