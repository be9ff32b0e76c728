"""The detector's labels from the pipeline to the tables, with a small model in place of SigLIP."""

import json
import subprocess
import sys
import threading
from collections import Counter

import cv2
import numpy as np
import pytest

from bgsub_app import Pipeline, Settings, SettingsError, TrackClassifier, detector_for
from bgsub_app.alerts.rules import Rule
from bgsub_app.analysis.labelling import LONGEST_WAIT
from bgsub_app.batch.task import has_stamp
from bgsub_app.cli import main
from bgsub_app.detection import detector
from bgsub_app.job.triggers import Triggers
from bgsub_app.patches.description import describe
from bgsub_app.results.folder import STAMP
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.query import Query
from tests.jobs.footage import SIZE, crossing, frames, read_table, steady, write_video
from tests.review.agreement import check_batch, check_run

PATHS = crossing(2, 5, 0.2), crossing(8, 11, 0.5), crossing(9, 12, 0.8), crossing(15, 18)
LABELS = ["person", "vehicle", "animal", "unknown"]
LINE = {"name": "gate", "points": [(0.5, 0), (0.5, 1)]}


def steps_of(settings, paths=PATHS, seconds=21, live=False, is_model_free=lambda time: True):
    steps = []
    with Pipeline(settings, live=live) as pipeline:
        for step in map(pipeline.process, frames(paths, steady(seconds))):
            if live and is_model_free(step.frame.time):  # a camera's frames would come more slowly
                pipeline._labeller._side_thread.submit(lambda: None).result()
            steps.append(step)
        return [*steps, pipeline.flush()]


def tracks_of(steps):
    return sorted((track for step in steps for track in step.tracks), key=lambda track: track.number)


def events_of(steps):
    return [(event.start, event.end, set(event.labels)) for step in steps for event in step.events]


def test_tracks_are_labelled_from_few_crops_and_events_stay_as_they_were(encoders):
    steps = steps_of(Settings(detector=True))
    assert [(track.label, track.kept) for track in tracks_of(steps)] == [(label, True) for label in LABELS]
    assert encoders.pictures <= 2 * len(PATHS)
    assert [event[2] for event in events_of(steps)] == [{"person"}, {"vehicle", "animal"}, {"unknown"}]
    assert [event[:2] for event in events_of(steps)] == [each[:2] for each in events_of(steps_of(Settings()))]


@pytest.mark.parametrize("live", [False, True])
def test_keep_and_alert_rules_take_the_classes(encoders, live):
    settings = Settings(detector=True, keep=["person", "animal"], lines=[LINE])
    (rule := Rule(line="gate", labels="animal")).check(settings)
    steps, triggers = steps_of(settings, live=live), Triggers([rule], settings, SIZE)
    assert [event[2] for event in events_of(steps)] == [{"person"}, {"animal"}]
    assert [each.labels for step in steps[:-1] for each in triggers.add(step.sightings)] == [("animal",)]
    with pytest.raises(SettingsError, match="no 'vehicle' to alert on; choose from 'person', 'animal'"):
        Rule(line="gate", labels="vehicle").check(settings)
    with pytest.raises(SettingsError, match="the detector has no label 'cat'; it has 'person', 'vehicle'"):
        steps_of(settings.replace(keep="cat"))


@pytest.mark.parametrize(("stalled_until", "label", "kept"), [(7, "person", False), (11, None, True)])
def test_a_live_source_goes_on_while_the_model_is_busy_and_loses_no_track(
    encoders, stalled_until, label, kept
):
    free = threading.Event()
    encoders.before_each = lambda: free.wait(60)

    def is_model_free(time):
        if time >= stalled_until:
            free.set()
        return free.is_set()

    steps = steps_of(Settings(detector=True, keep="animal"), PATHS[:1], 12, True, is_model_free)
    [(ended, track)] = [(step.frame.time, track) for step in steps for track in step.tracks]
    assert (track.label, track.kept, len(events_of(steps))) == (label, kept, kept)
    assert ended == pytest.approx(min(stalled_until, 6 + LONGEST_WAIT), abs=0.4)


def test_an_object_that_is_filtered_out_costs_ever_fewer_crops(encoders):
    [track] = tracks_of(steps_of(Settings(detector=True, keep="animal"), [crossing(2, 32)], 34))
    assert (track.label, track.kept) == ("person", False)
    assert encoders.pictures <= 6


def test_counts_by_class_add_up_to_the_plain_counts_and_review_filters_by_class(encoders, tmp_path):
    video = write_video(tmp_path / "yard.mp4", PATHS, steady(21))
    Settings(lines=[LINE], bin_seconds=10).save(tmp_path / "line.toml")
    totals = {}
    for name, flags in {"plain": [], "labelled": ["--detector"]}.items():
        out = tmp_path / name
        assert (
            main(["run", str(video), "--out", str(out), "--settings", str(tmp_path / "line.toml"), *flags])
            == 0
        )
        check_run(out)
        totals[name] = Counter()
        for row in (rows := read_table(out / "counts.csv")):
            totals[name][row["bin"], row["direction"]] += int(row["count"])
    assert totals["labelled"] == totals["plain"]
    assert sorted(row["label"] for row in rows if row["count"] == "1") == sorted(LABELS)
    items = Catalogue(out).load().items()
    assert [item.number for item in Query(view="tracks", label="animal").select(items)] == [3]


def test_a_batch_without_the_detector_accepts_the_stamp_of_earlier_releases(tmp_path):
    write_video(tmp_path / "videos/yard.mp4", PATHS[:1], steady(6))
    assert main(["batch", str(tmp_path / "videos"), "--out", str(tmp_path / "out"), "--jobs", "1"]) == 0
    check_batch(tmp_path / "out")
    results = tmp_path / "out/results/yard.mp4"
    stamp = json.loads(present := (results / STAMP).read_text())
    stamp["settings"] = {key: value for key, value in stamp["settings"].items() if "detector" not in key}
    (results / STAMP).write_text(json.dumps(stamp))
    assert has_stamp(results, present)
    assert not has_stamp(results, json.dumps(stamp | {"settings": stamp["settings"] | {"detector": True}}))


@pytest.fixture
def fox(encoders, tmp_path):
    """A file in which the yellow disc is a fox."""
    model, track = detector_for(Settings(detector=True)), tracks_of(steps_of(Settings()))[2]
    description = describe(track.crops, track.path, SIZE, model.features([track.crops[0].image])[0])
    TrackClassifier.fit([description], ["fox"], model).save(tmp_path / "fox.npz")
    return str(tmp_path / "fox.npz")


def test_taught_labels_come_first_and_the_detector_names_the_rest(fox):
    def labels(**settings):
        return [track.label for track in tracks_of(steps_of(Settings(labels=fox, **settings)))]

    assert labels() == ["unknown", "unknown", "fox", "unknown"]
    assert labels(detector=True) == ["person", "vehicle", "fox", "unknown"]
    with pytest.raises(SettingsError, match="taught with another model, 'colors'"):
        labels(detector_model="other")


def test_labels_taught_with_the_extra_work_without_it(fox, monkeypatch):
    monkeypatch.setattr(detector, "LIBRARIES", ("absent_library",))
    assert tracks_of(steps_of(Settings(labels=fox)))[2].label == "fox"


@pytest.mark.parametrize("damage", [{"pretrained.0": [[1.0]]}, {"pretrained.captions": [[np.nan] * 4]}])
def test_damaged_pretrained_features_are_refused(fox, damage):
    with np.load(fox) as archive:
        arrays = dict(archive) | damage
    np.savez(fox, **arrays)
    with pytest.raises(SettingsError, match="damaged"):
        TrackClassifier.load(fox)


@pytest.mark.parametrize(("flags", "is_pretrained"), [([], True), (["--no-detector"], False)])
def test_teach_uses_the_extra_unless_told_not_to(encoders, tmp_path, flags, is_pretrained):
    (tmp_path / "red").mkdir()
    for number in range(2):
        cv2.imwrite(str(tmp_path / f"red/{number}.png"), np.full((9, 9, 3), (0, number, 200), np.uint8))
    assert main(["teach", str(tmp_path / "red"), "--out", str(tmp_path / "red.npz"), *flags]) == 0
    assert bool(TrackClassifier.load(tmp_path / "red.npz").exemplars) == is_pretrained


def test_without_the_extra_one_line_says_what_to_do(tmp_path, capsys):
    assert main(["run", "demo:night", "--out", str(tmp_path / "out"), "--detector"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert 'pip install ".[detect]"' in line
    assert not (tmp_path / "out").exists()


def test_a_model_folder_is_found_beside_a_settings_file(tmp_path):
    (tmp_path / "siglip").mkdir()
    for name, found in ("siglip", str(tmp_path.resolve() / "siglip")), ("maker/model", "maker/model"):
        (tmp_path / "s.toml").write_text(f'detector_model = "{name}"')
        assert Settings.load(tmp_path / "s.toml").detector_model == found


def test_nothing_heavy_is_imported_until_a_model_is_loaded():
    code = (
        "import sys, bgsub_app.job; assert not {'torch', 'transformers', 'huggingface_hub'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
