import json
import shutil

import cv2
import numpy as np
import pytest

from bgsub_app import Subtractor
from bgsub_app.analysis.scoring import Counts
from bgsub_app.cli import main
from bgsub_app.evaluation import Score, overall
from bgsub_app.model.peers import PEERS, Peer


@pytest.fixture
def evaluate(capsys):
    def run(*arguments, status=0):
        assert main(["evaluate", *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


def test_the_figures_are_those_of_the_masks(evaluate, stacked, footage):
    report = json.loads(
        evaluate(stacked, "--json", "--model", "gaussian", "--no-refine", "--no-warm-start").out
    )
    subtractor = Subtractor(model="gaussian", refine=False)
    found, front = np.array([subtractor.apply(image).mask for image in footage[0]]) > 0, footage[1] == 255
    (sequence,) = report["sequences"]
    assert list(sequence["measures"]) == ["bgsub", "MOG2", "KNN"]
    assert sequence["frames"] == 30
    assert sequence["counts"]["bgsub"]["hits"] == np.sum(found & front) > 0
    assert report["overall"]["bgsub"]["f_measure"] == 2 * np.sum(found & front) / (found.sum() + front.sum())
    assert report["overall"]["MOG2"]["ece"] is None
    assert report["settings"]["model"] == "gaussian"


def test_the_table_the_report_and_the_plots(evaluate, stacked, cdnet, tmp_path):
    stacked.rename(stacked.with_name("$a^^b$ 庭 [red]"))
    out = tmp_path / "scores"
    lines = evaluate(stacked.parent, "--out", out, "--no-warm-start").out.splitlines()
    report = json.loads((out / "evaluation.json").read_text())
    assert len(lines) == 1 + 3 * 3
    assert lines[1].startswith("$a^^b$ 庭 [red]")
    row = dict(zip(lines[0].split(), lines[-3].split(), strict=True))
    assert (row["sequence"], row["F"]) == ("overall", f"{report['overall']['bgsub']['f_measure']:.3f}")
    assert report["sequences"][0]["counts"] == report["sequences"][1]["counts"]
    for plot in ("precision_recall.png", "reliability.png"):
        assert cv2.imread(out / plot).std() > 10
    assert "--overwrite" in evaluate(stacked.parent, "--out", out, status=1).err


@pytest.mark.parametrize("name", ["evaluation.json", "reliability.png"])
def test_overwriting_spares_a_file_that_bgsub_did_not_write(evaluate, stacked, tmp_path, name):
    out = tmp_path / "scores"
    for _ in range(2):
        evaluate(stacked, "--no-peers", "--out", out, "--overwrite")
    (out / name).write_text('{"mine": 1}')
    assert name in evaluate(stacked, "--out", out, "--overwrite", status=1).err
    assert (out / name).read_text() == '{"mine": 1}'


def test_footage_without_foreground_still_gives_its_false_alarms(evaluate, stacked, footage, tmp_path):
    np.savez(stacked / "labels.npz", labels=np.zeros_like(footage[1]))
    ours = json.loads(evaluate(stacked, "--json", "--out", tmp_path / "scores").out)["overall"]["bgsub"]
    assert ours["f_measure"] is None
    assert ours["fpr"] > 0.02


def test_overall_weighs_categories_alike_and_skips_what_is_undefined():
    def score(name, hits, misses):
        return Score(name, 1, {"bgsub": Counts(hits, 0, misses, 1)})

    scores = [score("a/one", 1, 0), score("a/two", 1, 1), score("b/three", 1, 3), score("b/empty", 0, 0)]
    assert overall(scores)["bgsub"]["recall"] == ((1 + 0.5) / 2 + 0.25) / 2


def test_a_warm_start_finds_what_is_there_from_the_first_frame(evaluate, cdnet):
    for path in [*cdnet.glob("*/*00010?.png"), *cdnet.glob("*/*000110.png")]:
        path.unlink()
    (cdnet / "temporalROI.txt").write_text("111 111")
    cold, warm = (
        json.loads(evaluate(cdnet, "--json", "--no-peers", flag).out)["overall"]["bgsub"]["recall"]
        for flag in ("--no-warm-start", "--warm-start")
    )
    assert cold < 0.1 < 0.8 < warm


def test_a_broken_sequence_is_reported_and_the_rest_are_scored(evaluate, stacked, cdnet):
    (stacked / "labels.npz").write_bytes(b"cut off")
    printed = evaluate(stacked.parent, "--json", "--no-peers", status=3)
    report = json.loads(printed.out)
    assert [each["name"] for each in report["sequences"]] == ["baseline/wall"]
    assert report["problems"] == printed.err.splitlines()
    assert "labels.npz" in printed.err
    (cdnet / "temporalROI.txt").write_text("1 30")
    assert "no pixel is scored" in evaluate(cdnet, status=1).err


def test_choosing_sequences(evaluate, stacked, cdnet, tmp_path):
    def names(*arguments):
        report = json.loads(evaluate(*arguments, "--json", "--no-peers").out)
        return [each["name"] for each in report["sequences"]]

    assert names(stacked.parent, "--only", "baseline") == ["baseline/wall"]
    twin = shutil.copytree(stacked, tmp_path / "other" / "square")
    assert len(set(names(stacked, twin))) == 2
    assert "'squar' is none of" in evaluate(stacked, "--only", "squar", status=2).err
    assert "no labelled sequence" in evaluate(cdnet / "input", status=1).err
    assert "no such folder" in evaluate(tmp_path / "absent", status=1).err


@pytest.mark.parametrize("name", PEERS)
def test_peers_find_objects_and_drop_shadows(name, footage):
    peer, (images, _) = Peer(name), footage
    for image in np.tile(images[:10], (10, 1, 1, 1)):
        peer.mask(image)
    images[10, :, 40:] = 85
    mask = peer.mask(images[10])
    assert mask[18:30, 4:16].all()
    assert not mask[:, 30:].any()
