"""What `bgsub run` writes, and how it takes its flags."""

import json
import os
import shutil
import sys

import av
import cv2
import numpy as np
import pytest

from bgsub_app import Settings, Subtractor, job, open_source
from bgsub_app.pipeline import warm_start
from bgsub_app.presets import PRESETS
from tests.jobs.footage import crossing, decode, ffmpeg, frames, read_report, read_table, steady, write_video


def spans(folder):
    return [(event["start"], event["end"]) for event in read_report(folder)["events"]]


@pytest.fixture(scope="module")
def everything(video, tmp_path_factory):
    out = tmp_path_factory.mktemp("everything")
    job.run(video, out, options=job.Options(save=("masks", "overlay", "posterior", "cutout", "clips")))
    return out


def test_the_report_and_the_table_list_the_same_events(everything, video):
    report = read_report(everything)
    assert (report["format"], report["source"], report["frames"]) == (1, str(video), 100)
    assert (report["complete"], report["problems"], report["tracks"]) == (True, [], 2)
    assert Settings(**report["settings"]) == Settings()
    np.testing.assert_allclose(spans(everything), [(1, 3), (6, 8)], atol=0.11)
    rows = read_table(everything / "events.csv")
    assert [(float(row["start"]), float(row["end"])) for row in rows] == spans(everything)
    assert [cv2.imread(everything / row["thumbnail"]).shape for row in rows] == [(120, 160, 3)] * 2


def test_the_tracks_table_has_a_row_for_each_object_and_frame_in_order(tmp_path):
    paths = [crossing(1, 5, y=0.2, radius=0.02), crossing(1.2, 5, y=0.7, radius=0.12)]
    job.run(write_video(tmp_path / "two.mp4", paths, steady(5), (320, 240)), tmp_path)
    rows = read_table(tmp_path / "tracks.csv")
    assert [int(row["frame"]) for row in rows] == sorted([*range(10, 50), *range(12, 50)])
    for row in rows:
        x, y, _ = paths[float(row["y"]) > 100](float(row["time"]))
        assert (float(row["x"]), float(row["y"])) == pytest.approx((320 * x, 240 * y), abs=2)


def test_masks_posterior_and_cutout_are_exact(everything, video):
    layouts = {"masks": "gray", "posterior": "gray", "cutout": "bgra"}
    saved = [decode(everything / f"{name}.mkv", layout) for name, layout in layouts.items()]
    with open_source(video) as source, Subtractor() as subtractor:
        warm_start(subtractor, source)
        for frame, (time, mask), (_, posterior), (_, cutout) in zip(source, *saved, strict=True):
            result = subtractor.apply(frame.image, frame.time)
            assert time == pytest.approx(frame.time)
            assert np.array_equal(mask, result.mask)
            assert np.abs(posterior - 255 * result.posterior).max() <= 0.501
            assert np.array_equal(cutout, np.dstack([frame.image, mask]) * (mask[..., None] > 0))


def test_the_overlay_differs_from_the_input_only_where_something_moves(everything, video):
    overlay, plain = decode(everything / "overlay.mp4"), decode(video)
    changed = [cv2.absdiff(a, b).max(axis=2) > 40 for (_, a), (_, b) in zip(overlay, plain, strict=True)]
    assert not changed[50].any()
    assert changed[20][:60].any()
    assert not changed[20][60:].any()


def test_clips_have_lead_in_lead_out_and_sound(bgsub, video, tmp_path):
    loud = tmp_path / "loud.mp4"
    sound = "-f", "lavfi", "-i", "sine=440:duration=10"
    ffmpeg("-i", video, *sound, "-c:v", "copy", loud)
    assert bgsub("run", loud, "--out", tmp_path, "--save", "clips", "--lead-in", 0.5)[0] == 0
    events = read_report(tmp_path)["events"]
    assert len(events) == 2
    for event in events:
        clip = decode(tmp_path / event["clip"])
        assert clip[-1][0] == pytest.approx(0.5 + event["end"] - event["start"] + 1, abs=0.11)
        shows_disc = [np.ptp(picture, axis=2).max() > 100 for _, picture in clip]
        assert np.flatnonzero(shows_disc).tolist() == list(range(5, 25))
        with av.open(tmp_path / event["clip"]) as container:
            assert container.streams.video[0].codec_context.name == "h264"
            assert max(frame.to_ndarray().max() for frame in container.decode(audio=0)) > 0.05


def test_an_event_that_lasts_to_the_end_gets_its_clip(bgsub, video, tmp_path):
    bgsub("run", video, "--out", tmp_path, "--end", 2.5, "--save", "clips")
    assert len(decode(tmp_path / read_report(tmp_path)["events"][0]["clip"])) > 20


def test_json_lines_are_the_events_and_nothing_else(bgsub, video, tmp_path):
    _, printed = bgsub("run", video, "--out", tmp_path, "--json-lines")
    assert [json.loads(line) for line in printed.out.splitlines()] == read_report(tmp_path)["events"]


@pytest.mark.parametrize(
    "span", ["--start 5 --end 9", "--start 0:05 --duration 4s", "--start 0:00:05.0 --end 0.15m"]
)
def test_a_span_bounds_the_run_and_keeps_true_times(bgsub, video, tmp_path, span):
    assert bgsub("run", video, "--out", tmp_path, *span.split())[0] == 0
    report = read_report(tmp_path)
    assert (report["frames"], report["start"], report["end"], report["complete"]) == (40, 5, 8.9, True)
    np.testing.assert_allclose(spans(tmp_path), [(6, 8)], atol=0.11)


def test_pictures_take_the_stated_frame_rate(bgsub, tmp_path):
    for frame in frames([crossing(1, 3)], steady(4)):
        cv2.imwrite(tmp_path / f"shot{frame.index}.png", frame.image)
    bgsub("run", tmp_path, "--out", tmp_path / "out", "--fps", 2, "--save", "clips")
    assert spans(tmp_path / "out") == [(5, 15)]
    assert len(decode(tmp_path / "out/clips/event-0001.mp4")) == 25


def test_flags_win_over_the_file_and_the_file_over_the_preset(bgsub, video, tmp_path):
    (tmp_path / "my.toml").write_text("prior = 0.2\nthreshold = 0.7\nrest_frames = 99\n")
    chosen = "--preset", "indoors", "--settings", tmp_path / "my.toml", "--prior", 0.05, "--no-refine"
    bgsub("run", video, "--out", tmp_path, "--end", 1, *chosen)
    expected = Settings(**PRESETS["indoors"]).replace(
        threshold=0.7, rest_seconds=99 / 25, prior=0.05, refine=False
    )
    assert Settings(**read_report(tmp_path)["settings"]) == expected


def test_a_saved_model_goes_on_as_if_it_had_never_stopped(bgsub, video, tmp_path):
    bgsub("run", video, "--out", tmp_path / "whole", "--save", "posterior", "--prior", 0.2, "--no-warm-start")
    bgsub(
        "run",
        video,
        "--out",
        tmp_path / "a",
        "--save",
        "model",
        "--prior",
        0.2,
        "--end",
        2,
        "--no-warm-start",
    )
    model = "--load-model", tmp_path / "a/model.npz"
    bgsub("run", video, "--out", tmp_path / "b", "--save", "posterior", "--start", 2, *model)
    whole, rest = (
        [image for _, image in decode(tmp_path / name / "posterior.mkv", "gray")] for name in ("whole", "b")
    )
    assert np.array_equal(whole[20:], rest)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--prior 7", 2, "prior: must be less than"),
        ("--prior nan", 2, "prior"),
        ("--priror 0.1", 2, "Did you mean --prior"),
        ("--save mask", 2, "masks"),
        ("--preset moon", 2, "known are"),
        ("--start soon", 2, "1:30"),
        ("--start 5 --end 5", 2, "must be after the start"),
        ("--end 5 --duration 5", 2, "not both"),
        ("--fps 0", 2, "fps"),
        ("--recorded-at 03/04/2024", 2, "2024-05-10 21:14:50"),
        ("--resolution big", 2, "1280x720"),
        ("--settings absent.toml", 2, "absent.toml"),
        ("--load-model absent.npz", 2, "absent.npz"),
        ("--model none", 2, "color_model"),
        ("--start 60", 1, "it ends at 10 s"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(bgsub, video, tmp_path, arguments, status, words):
    found, printed = bgsub("run", video, "--out", tmp_path / "out", *arguments.split())
    assert (found, printed.out, printed.err.count("\n")) == (status, "", 1)
    assert words in printed.err
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_reported_readably(bgsub, video, tmp_path):
    odd = shutil.copy(video, tmp_path / os.fsdecode(b"caf\xe9 [red]\x1b.mp4"))
    assert bgsub("run", odd, "--out", tmp_path / os.fsdecode(b"\xe9"), "--save", "clips", "masks")[0] == 0
    assert "caf\\xe9 [red]" in read_report(tmp_path / os.fsdecode(b"\xe9"))["source"]
