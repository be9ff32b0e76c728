"""Finding an item's frames, and exporting clips, tables and digests."""

import shutil
from concurrent.futures import CancelledError

import numpy as np
import pytest

from bgsub_app import Settings, open_source
from bgsub_app.errors import OutputError
from bgsub_app.job.digest import write_digest
from bgsub_app.outputs.drawing import track_color
from bgsub_app.results.clock import Anchor
from bgsub_app.results.decisions import Verdict
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.origin import Origin
from bgsub_app.review import digest
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.export import export_clips, export_digest, export_table
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.overlay import Overlay
from bgsub_app.review.query import Query
from tests.jobs.footage import decode, read_table
from tests.review.stored import SIZE, Walk, film, filmed, night, store

WALK = Walk(5, 8)


def events(folder):
    return Query().select(Catalogue(folder).load().items())


def first_shot(folder, *places):
    (event,) = events(folder)
    with FrameReader(list(places)) as reader:
        return event, next(reader.frames(event, event.peak, event.end))


def left_of_walker(image):
    return np.flatnonzero((image[55, :, 2] > 180) & (image[55, :, 0] < 90))[0]


def test_frames_come_from_the_video_then_a_clip_then_a_still_with_boxes_in_step(tmp_path):
    out, video = tmp_path / "out", tmp_path / "videos/yard.mp4"
    filmed(out, video, [WALK], settings=Settings(lead_in=1.25))
    film(out / "clips/event-0001.mp4", [WALK], 3.8)
    for medium, then_gone in (("video", video), ("clip", out / "clips/event-0001.mp4"), ("still", None)):
        event, shot = first_shot(out)
        left, top, *_ = WALK.box(event.peak)
        assert (shot.medium, shot.time) == (medium, pytest.approx(event.peak))
        assert abs(left_of_walker(shot.image) - left) <= 1
        assert tuple(Overlay(event).draw(shot, SIZE)[top + 25, left]) == track_color(1)
        if then_gone:
            then_gone.unlink()


def test_a_moved_video_is_found_and_another_of_its_name_is_not_taken_for_it(tmp_path):
    filmed(tmp_path / "a/out", tmp_path / "a/yard.mp4", [WALK])
    (tmp_path / "a").rename(tmp_path / "b")
    assert first_shot(tmp_path / "b/out")[1].medium == "video"
    (tmp_path / "c").mkdir()
    shutil.move(tmp_path / "b/yard.mp4", tmp_path / "c")
    film(tmp_path / "a/yard.mp4", [Walk(5, 8, "car")])
    assert first_shot(tmp_path / "b/out")[1].medium == "still"
    assert first_shot(tmp_path / "b/out", tmp_path / "c")[1].medium == "video"


def test_a_folder_of_videos_plays_also_after_its_recorder_deleted_the_oldest(tmp_path):
    walks, folder = [Walk(1, 2), WALK], tmp_path / "camera"
    first, _ = film(folder / "1.mp4", walks, 0, 4), film(folder / "2.mp4", walks, 4, 9)
    (folder / "0.txt").write_text("notes")
    with open_source(folder) as source:
        second = Anchor(4, None, "2.mp4", 4)
        store(tmp_path / "out", [WALK], folder, origin=Origin.of(source), files=2, anchors=[second])
    for _ in range(2):
        event, shot = first_shot(tmp_path / "out")
        assert shot.medium == "video"
        assert abs(left_of_walker(shot.image) - WALK.box(event.peak)[0]) <= 1
        first.unlink(missing_ok=True)


def test_a_digest_has_each_event_not_rejected_in_order_with_its_clock_time(tmp_path, monkeypatch):
    catalogue = Catalogue(out := night(tmp_path)).load()
    catalogue.decide((event, Verdict("rejected")) for event in Query().select(catalogue.items())[2:5])
    (tmp_path / "videos/yard/b.mp4").unlink()
    captions, caption = [], digest.caption
    monkeypatch.setattr(digest, "caption", lambda *shown: captions.append(caption(*shown)) or captions[-1])
    (manifest := Manifest(out)).begin()
    write_digest(manifest)
    frames = decode(out / "digest.mp4")
    assert Manifest(out).owns("digest.mp4")
    assert len(frames) == len(captions) == 31 + 20 + 21
    assert np.allclose(np.diff([time for time, _ in frames]), 0.1, atol=1e-3)
    assert [captions[index] for index in (5, 31, -1)] == [
        "2024-05-10 23:59:51   gate/a.mp4   Event 1",
        "2024-05-10 23:59:53   yard/b.mp4   Event 1   (still picture)",
        "2024-05-11 00:00:06   gate/a.mp4   Event 3",
    ]
    assert frames[0][1][360:].max() > 200


def test_clips_get_names_of_their_own_and_a_picture_stands_in_for_a_lost_video(tmp_path):
    shown = events(night(tmp_path))[:2]
    (tmp_path / "videos/yard/b.mp4").unlink()
    with FrameReader() as reader:
        assert [export_clips(shown, tmp_path / "clips", reader, int) for _ in range(2)] == [1, 1]
    assert sorted(path.name for path in (tmp_path / "clips").iterdir()) == [
        "gate 2024-05-10 23-59-51 event 1 (2).mp4",
        "gate 2024-05-10 23-59-51 event 1.mp4",
        "yard 2024-05-10 23-59-52 event 1 (2).jpg",
        "yard 2024-05-10 23-59-52 event 1.jpg",
    ]
    frames = decode(tmp_path / "clips/gate 2024-05-10 23-59-51 event 1.mp4")
    assert frames[-1][0] == pytest.approx(3 + Settings().lead_out)


def test_the_table_keeps_labels_as_text(tmp_path):
    catalogue = Catalogue(night(tmp_path)).load()
    shown = Query().select(catalogue.items())
    catalogue.decide([(shown[0], Verdict("kept", "=Füchsin"))])
    for _ in range(2):
        export_table(shown, tmp_path / "table.csv")
    first, *others = read_table(tmp_path / "table.csv")
    expected = {"camera": "gate", "when": "2024-05-10 23:59:51", "zones": "drive", "label": "'=Füchsin"}
    assert first.items() >= (expected | {"status": "kept", "labelled_by": "user", "duration": "2.0"}).items()
    assert [row["status"] for row in others] == [""] * 5


def test_an_export_replaces_no_file_of_the_users_and_leaves_nothing_if_cancelled(tmp_path):
    shown = events(night(tmp_path))
    (folder := tmp_path / "mine").mkdir()
    (mine := folder / "mine").write_text("mine")

    def cancel(done):
        if done:
            raise CancelledError

    with FrameReader() as reader:
        for export in (lambda: export_table(shown, mine), lambda: export_digest(shown, mine, reader, int)):
            with pytest.raises(OutputError, match="replaces only what it wrote"):
                export()
        with pytest.raises(CancelledError):
            export_digest(shown, folder / "digest.mp4", reader, cancel)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]
