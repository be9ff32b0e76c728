"""Files are replaced only if bgsub wrote them, and small ones are read only up to a limit."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest

from bgsub_app import ColorModel, Settings, storage
from bgsub_app.cli import main
from bgsub_app.errors import OutputError, SettingsError
from bgsub_app.outputs.pictures import write_picture
from bgsub_app.outputs.video import H264Writer, LosslessWriter
from bgsub_app.shell import quote_command
from tests.sources.footage import H264, picture, write_video

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")


def write_with(writer):
    def write(path):
        with writer(path, 25) as video:
            video.write(picture(0), 0)

    return write


def foreign_picture(path):
    cv2.imwrite(str(path), picture(0))


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "proof"),
    [
        ("a.png", lambda path: write_picture(path, picture(0)), foreign_picture, storage.is_signed),
        ("a.JPG", lambda path: write_picture(path, picture(0)), foreign_picture, storage.is_signed),
        ("a.mp4", write_with(H264Writer), lambda path: write_video(path, 2, **H264), storage.is_signed),
        ("a.mkv", write_with(LosslessWriter), lambda path: write_video(path, 2, **H264), storage.is_signed),
        (
            "a.toml",
            Settings().save,
            lambda path: path.write_bytes(b"format = 1 # mine\n"),
            storage.is_saved_toml,
        ),
        ("a.toml", Settings().save, lambda path: path.write_bytes(b"\xff\xfe"), storage.is_saved_toml),
        ("a.json", lambda path: ColorModel.load("skin").save(path), Path.touch, ColorModel.load),
        ("folder", Settings().save, lambda path: path.unlink() or path.mkdir(), storage.is_saved_toml),
    ],
)
def test_only_files_that_bgsub_wrote_are_replaceable(tmp_path, name, ours, theirs, proof):
    path = tmp_path / name
    storage.check_replaceable(path, False, proof)
    ours(path)
    storage.check_replaceable(path, True, proof)
    with pytest.raises(OutputError, match="add --overwrite"):
        storage.check_replaceable(path, False, proof)
    path.write_bytes(b"") if theirs is Path.touch else theirs(path)
    with pytest.raises(OutputError, match=f"{name}: already exists, and bgsub replaces only what it wrote"):
        storage.check_replaceable(path, True, proof)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(("writer", "suffix"), [(H264Writer, "mp4"), (LosslessWriter, "mkv")])
def test_a_video_that_the_user_made_from_ours_is_theirs(tmp_path, writer, suffix):
    write_with(writer)(tmp_path / f"a.{suffix}")
    line = ["ffmpeg", "-v", "error", "-i", f"a.{suffix}", "-c", "copy", f"b.{suffix}"]
    subprocess.run(line, cwd=tmp_path, check=True)
    assert not storage.is_signed(tmp_path / f"b.{suffix}")


def test_teach_keeps_a_file_of_the_user_even_with_overwrite(tmp_path, capsys):
    write_picture(tmp_path / "a.png", picture(0))
    write_picture(tmp_path / "mask.png", np.tri(64, 96, dtype=np.uint8) * 255)
    (notes := tmp_path / "notes.json").write_text('{"format": 1}')
    paths = [str(tmp_path / name) for name in ("a.png", "mask.png")]
    assert main(["teach", *paths, "--out", str(notes), "--overwrite"]) == 1
    assert "notes.json: already exists" in capsys.readouterr().err
    assert notes.read_text() == '{"format": 1}'


def test_a_picture_keeps_its_colours(tmp_path):
    write_picture(tmp_path / "a.png", picture(5))
    assert np.array_equal(cv2.imread(str(tmp_path / "a.png")), picture(5))
    with pytest.raises(OutputError, match=r"\.png or \.jpg"):
        write_picture(tmp_path / "a.txt", picture(5))


def test_a_file_that_is_held_for_a_moment_is_waited_for(monkeypatch):
    monkeypatch.setattr(storage, "LOCKS_OPEN_FILES", True)
    attempts = []

    def action():
        attempts.append(None)
        if len(attempts) < 3:
            raise PermissionError
        return "done"

    assert (storage.patiently(action), len(attempts)) == ("done", 3)


@on_windows
def test_an_open_file_is_named_and_kept_and_is_replaced_once_closed(tmp_path):
    (path := tmp_path / "events.csv").write_text("old")
    with path.open() as held:
        for act in (
            lambda: storage.check_not_held([tmp_path / "absent", path]),
            lambda: storage.remove(path),
        ):
            with pytest.raises(OutputError, match=r"events\.csv: .* open in another program"):
                act()
        threading.Timer(0.1, held.close).start()
        with storage.atomic_write(path) as file:
            file.write(b"new")
    storage.check_not_held([path])
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


def test_a_file_past_the_limit_is_refused_with_the_limit(tmp_path):
    (path := tmp_path / "film.mp4").write_bytes(bytes(storage.SMALL_FILE_BYTES))
    assert len(storage.read_limited(path)) == storage.SMALL_FILE_BYTES
    with pytest.raises(SettingsError, match=r"film\.mp4: is too large for weights: the limit is 2 MB"):
        storage.read_limited(path, 2_000_000, "weights")
    with pytest.raises(SettingsError, match="is a folder"):
        storage.read_limited(tmp_path)


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("1", "without quotes"),
        (True, "must be a number"),
        (3, "reads formats 1 to 2"),
        (1.5, "has format 1.5"),
    ],
)
def test_a_wrong_format_is_explained(found, message):
    assert [storage.check_format("a", version, 2) for version in (1, 2)] == [1, 2]
    with pytest.raises(SettingsError, match=message):
        storage.check_format("a", found, 2)


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--fps", "--fps"),
        ("0.25", "0.25"),
        (r"C:\clips\a.mp4", r"C:\clips\a.mp4"),
        ("1kb", "'1kb'"),
        ("-a.mp4", "'-a.mp4'"),
        ("http://cam/v?a=1&b=$x", "'http://cam/v?a=1&b=$x'"),
        ("Bob's, Ann\u2019s", "'Bob''s, Ann\u2019\u2019s'"),
        ("D:\\my clips\\", "'D:\\my clips\\\\'"),
        ('a"b', "'a\\\"b'"),
        ("", "'\"\"'"),
    ],
)
def test_commands_are_quoted_for_powershell(word, quoted):
    assert quote_command(["bgsub", word], "win32") == f"bgsub {quoted}"


def test_commands_are_quoted_for_a_posix_shell():
    assert quote_command(["bgsub", "a b&$c"], "linux") == "bgsub 'a b&$c'"
