"""`bgsub fit` and `bgsub bench`."""

import json

import numpy as np
import pytest

from bgsub_app import Settings, evaluation
from bgsub_app.cli import main
from bgsub_app.labelled import find_sequences
from bgsub_app.model.weights import Weights
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources.scenes import Scene


def write_sequence(folder, seed, keep=255):
    scene = Scene("plain", seed, (192, 108))
    folder.mkdir(parents=True)
    with H264Writer(folder / "input.mp4", 25) as video:
        for index in range(120):
            video.write(scene.image(index), index / 25)
    np.savez(
        folder / "labels.npz",
        labels=np.array([scene.labels(index) for index in range(120)]) | np.uint8(255 - keep),
    )


def test_fitted_weights_find_objects_in_other_footage(tmp_path, capsys):
    for seed in (1, 2):
        write_sequence(tmp_path / f"mine/{seed}", seed)
    write_sequence(tmp_path / "other", 3)
    out = tmp_path / "weights.json"
    command = ["fit", str(tmp_path / "mine"), "--out", str(out)]
    assert main([*command, "--leave-one-out"]) == 0
    left_out = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [name for _, name in left_out] == ["1", "2", "mean"]
    assert all(float(score) > 0.7 for score, _ in left_out)

    fitted = Weights.load(out)
    assert fitted != Weights.load()
    assert min(fitted.color.cues["chroma"]) >= 0 >= max(fitted.color.cues["correlation"])
    score = evaluation.score(find_sequences(tmp_path / "other")[0], Settings(weights=str(out)), peers=())
    assert score.counts[evaluation.OURS].f_measure > 0.75

    assert main(command) == 1
    assert "already exists" in capsys.readouterr().err
    assert Weights.load(out) == fitted
    out.write_text("my notes")
    assert main([*command, "--overwrite"]) == 1
    assert out.read_text() == "my notes"


def test_labels_of_one_class_are_refused(tmp_path, capsys):
    write_sequence(tmp_path / "all", 1, keep=0)
    assert main(["fit", str(tmp_path), "--out", str(tmp_path / "weights.json")]) == 1
    assert "some foreground and some background" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 3}, "format 3"), ({"grey": 1}, "not a file of weights")]
)
def test_a_faulty_file_of_weights_is_named(tmp_path, capsys, change, message):
    (tmp_path / "w.json").write_text(json.dumps(Weights.load().model_dump() | change))
    assert main(["run", "demo", "--out", str(tmp_path / "out"), "--weights", str(tmp_path / "w.json")]) == 2
    assert message in capsys.readouterr().err


def test_bench_gives_ratios_that_follow_from_its_times(capsys):
    assert main(["bench", "--width", "320", "--frames", "12", "--scale", "0.5"]) == 0
    rows = {line[:21].strip(): line[21:].split() for line in capsys.readouterr().out.splitlines()[3:10]}
    assert {"MOG2", "KNN", "bare Gaussian", "bare mixture"} < rows.keys()
    size, milliseconds, ratio, _, *stages = rows["your settings"]
    assert size == "160x90"
    assert float(ratio) == pytest.approx(float(rows["MOG2"][1]) / float(milliseconds), rel=0.1)
    assert {"stabilise", "illumination", "mixture", "features", "context", "update", "other"} < set(stages)
