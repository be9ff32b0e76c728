"""A card through the commands, review and the exports."""

import json
import os
import shutil
from datetime import datetime
from threading import Event

import numpy as np
import pytest
from PIL import Image

from bgsub_app import OutputError, Settings, job
from bgsub_app.outputs.video import H264Writer
from bgsub_app.results.decisions import Verdict
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.export import export_clips
from bgsub_app.review.frames import FrameReader
from bgsub_app.sources.scenes.card import write_card
from tests.jobs.footage import contents, decode, read_table, steady, write_video
from tests.review.agreement import column, shown, stated

PICTURES = "DCIM/100MEDIA"


@pytest.fixture
def out(card, tmp_path):
    job.run(card, tmp_path / "out")
    return tmp_path / "out"


def detections(out):
    images = json.loads((out / "megadetector.json").read_bytes())["images"]
    return {image["file"]: image for image in images}


def surest(image):
    return max((each["conf"] for each in image["detections"]), default=0)


def test_each_burst_that_shows_something_is_an_event_at_its_own_time(bgsub, card, visits, tmp_path):
    before, out = contents(card), tmp_path / "out"
    status, printed = bgsub("run", card, "--out", out)
    assert status == 0
    assert "6 events in 20 bursts (set aside: 14 as empty)" in printed.err
    assert "--fps" not in printed.err
    assert column(out / "events.csv", "when") == visits
    assert stated(out / "report.html", "event") == 6
    rows = read_table(out / "pictures.csv")
    assert [(row["file"], row["burst"]) for row in rows] == [
        (f"{PICTURES}/IMG_{n + 1:04}.JPG", str(n // 3 + 1)) for n in range(60)
    ]
    assert [row["when"] for row in rows[::3] if row["event"]] == visits
    assert {row["burst"] for row in rows if float(row["probability"]) >= 0.5} == {
        row["burst"] for row in rows if row["event"]
    }
    assert read_table(out / "objects.csv") == []  # pictures that are seconds apart give no distance
    assert contents(card) == before


@pytest.mark.parametrize("part", ["DCIM", PICTURES])
def test_any_folder_of_the_card_will_do(card, visits, tmp_path, part):
    assert [str(event.when) for event in job.run(card / part, tmp_path / "out").events] == visits


def test_results_on_the_card_are_not_taken_for_its_pictures(card):
    for _ in range(2):
        assert job.run(card, card / "out", options=job.Options(overwrite=True)).frames == 60


def test_a_table_of_the_users_own_is_not_replaced(card, tmp_path):
    (tmp_path / "pictures.csv").write_text("mine")
    with pytest.raises(OutputError, match=r"pictures\.csv"):
        job.run(card, tmp_path, options=job.Options(overwrite=True))
    assert (tmp_path / "pictures.csv").read_text() == "mine"


def test_a_stated_rate_makes_it_a_film(card, tmp_path):
    assert not job.run(card / PICTURES, tmp_path / "out", options=job.Options(fps=1)).bursts


def test_damaged_files_are_named_and_the_rest_is_judged(bgsub, card, visits, tmp_path):
    cut, empty = (card / PICTURES / f"IMG_00{number}.JPG" for number in (14, 17))
    cut.write_bytes(cut.read_bytes()[:3000])
    empty.write_bytes(b"")
    status, printed = bgsub("run", card, "--out", out := tmp_path / "out")
    assert status == 3
    assert "IMG_0014.JPG was skipped: is damaged or cut off" in printed.err
    assert column(out / "events.csv", "when") == visits
    failed = [f"{PICTURES}/{cut.name}", f"{PICTURES}/{empty.name}"]
    assert [row["file"] for row in read_table(out / "pictures.csv") if not row["probability"]] == failed
    assert [name for name, image in detections(out).items() if "failure" in image] == failed


def test_pictures_may_differ_in_size_and_be_grey(card, visits, tmp_path):
    for path in sorted((card / PICTURES).iterdir())[18:36]:  # the night's
        with Image.open(path) as picture:
            picture.convert("L").resize((1280, 720)).save(path, exif=picture.getexif(), quality=90)
    assert [str(event.when) for event in job.run(card, tmp_path / "out").events] == visits


def test_a_video_among_the_stills_is_judged_with_them(card, visits, tmp_path):
    stills = [card / PICTURES / f"IMG_00{number}.JPG" for number in (10, 11, 12)]
    with H264Writer(clip := card / PICTURES / "IMG_0010.MP4", 1) as video:
        for second, path in enumerate(stills):
            video.write(np.array(Image.open(path))[..., ::-1], second)
            path.unlink()
    os.utime(clip, (datetime.fromisoformat(visits[1]).timestamp() + 3,) * 2)
    report = job.run(card, out := tmp_path / "out")
    assert [str(event.when) for event in report.events] == visits
    assert report.events[1].file == clip.name
    name = f"{PICTURES}/{clip.name}"
    assert column(out / "pictures.csv", "file").count(name) == 1
    image = detections(out)[name]
    assert (image["frame_rate"], image["frames_processed"]) == (1, [0, 1, 2])
    assert {each["frame_number"] for each in image["detections"]} == {0, 1, 2}


def test_a_zone_that_is_ignored(card, tmp_path):
    zone = {"name": "yard", "points": [(0, 0.4), (1, 0.4), (1, 1), (0, 1)], "kind": "ignore"}
    assert not job.run(card, tmp_path / "out", Settings(zones=[zone])).events


def test_a_run_that_is_stopped_has_what_it_judged(card, tmp_path):
    stop = Event()
    report = job.run(card, tmp_path / "out", on_event=lambda _: stop.set(), cancel=stop)
    assert (report.finished, len(report.events)) == (False, 1)
    assert len(read_table(tmp_path / "out/pictures.csv")) == 6


def test_the_json_has_what_its_format_requires(out):
    whole = json.loads((out / "megadetector.json").read_bytes())
    assert whole["info"]["format_version"] == "1.6"
    assert whole["detection_categories"] == {"1": "animal", "2": "person", "3": "vehicle"}
    for image, row in zip(whole["images"], read_table(out / "pictures.csv"), strict=True):
        assert image["file"] == row["file"]
        assert surest(image) == pytest.approx(float(row["probability"]), abs=0.01)
        for found in image["detections"]:
            left, top, width, height = found["bbox"]
            assert found["category"] in whole["detection_categories"]
            assert 0 <= left < left + width <= 1.0001
            assert 0 <= top < top + height <= 1.0001


def test_review_brings_a_burst_back_and_every_output_follows(bgsub, out):
    catalogue = Catalogue(out).load()
    empty = shown(catalogue, view="set_aside", order="posterior")
    assert len(empty) == 14
    assert [item.chance for item in empty] == sorted((item.chance for item in empty), reverse=True)
    first = shown(catalogue)[0]
    assert catalogue.decide([(empty[0], Verdict("kept", "person")), (first, Verdict("rejected"))])
    assert bgsub("report", out)[0] == 0
    rows, images = read_table(out / "pictures.csv"), detections(out)
    kept, rejected = ([row for row in rows if row["decision"] == each] for each in ("kept", "rejected"))
    assert (kept[0]["when"], len(kept), len(rejected)) == (empty[0].time_text, 3, 3)
    assert kept[0]["when"] in column(out / "events.csv", "when")
    assert [surest(images[row["file"]]) for row in rejected] == [0, 0, 0]
    sure = (each for row in kept for each in images[row["file"]]["detections"] if each["conf"] == 1)
    assert [each["category"] for each in sure] == ["2"]
    assert stated(out / "report.html", "event") == 6


def test_decisions_hold_when_empty_pictures_are_deleted_and_the_card_is_run_again(card, out, visits):
    catalogue = Catalogue(out).load()
    assert catalogue.decide([(shown(catalogue)[2], Verdict("rejected"))])
    for path in sorted((card / PICTURES).iterdir())[:3]:
        path.unlink()
    job.run(card, out, options=job.Options(overwrite=True))
    assert [row["when"] for row in read_table(out / "events.csv") if row["decision"]] == [visits[2]]


def test_kept_pictures_are_copied_out_whole_even_after_the_card_has_moved(card, out, tmp_path):
    originals = [(card / PICTURES / f"IMG_000{number}.JPG").read_bytes() for number in (4, 5, 6)]
    (moved := tmp_path / "moved").mkdir()
    card, out = (each.rename(moved / each.name) for each in (card, out))
    with FrameReader() as reader:
        assert export_clips(shown(Catalogue(out).load())[:1], tmp_path / "kept", reader, print) == 0
    assert [path.read_bytes() for path in sorted((tmp_path / "kept").iterdir())] == originals


def test_without_the_card_every_burst_still_has_a_picture(card, out):
    shutil.rmtree(card)
    catalogue = Catalogue(out).load()
    with FrameReader() as reader:
        for item in shown(catalogue) + shown(catalogue, view="set_aside"):
            assert next(reader.frames(item, item.peak, item.peak)).image.std() > 10


def test_a_digest_is_far_smaller_than_the_card(card, tmp_path):
    job.run(card, out := tmp_path / "out", options=job.Options(save=("digest",)))
    assert [time for time, _ in decode(out / "digest.mp4")] == [1.5 * burst for burst in range(6)]
    assert (out / "digest.mp4").stat().st_size < sum(map(len, contents(card).values())) / 4


def test_a_batch_takes_cards_and_clips_and_resumes(bgsub, no_workers, card, visits, tmp_path):
    (top := tmp_path / "top").mkdir()
    card.rename(top / "north")
    others = write_card(top / "south", 10)
    write_video(top / "east/calm.mp4", [], steady(2))
    for _ in range(2):
        status, printed = bgsub("batch", top, "--out", out := tmp_path / "out")
        assert status == 0
    assert "Already done" in printed.err
    assert {row["video"]: row["events"] for row in read_table(out / "summary.csv")} == {
        "east/calm.mp4": "0",
        "north": "6",
        "south": "3",
    }
    assert sorted(column(out / "all_events.csv", "when")) == sorted(visits + list(map(str, others)))
    assert len(read_table(out / "all_pictures.csv")) == 90

    [calm] = (item for item in shown(Catalogue(out).load(), view="set_aside") if "calm" in item.run.name)
    with FrameReader() as reader:
        assert next(reader.frames(calm, calm.start, calm.end)).medium == "video"


@pytest.mark.xfail(strict=True, reason="a dog of the ground's own grey is missed at night")
def test_a_camouflaged_animal(tmp_path):
    visits = write_card(tmp_path / "card", seed=1)
    assert [event.when for event in job.run(tmp_path / "card", tmp_path / "out").events] == visits


def test_a_generated_card_replaces_nothing(tmp_path):
    with pytest.raises(OutputError, match="cannot be made"):
        write_card(tmp_path)
