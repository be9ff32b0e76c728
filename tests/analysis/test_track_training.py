"""The tracker's training: its clips have the right truth, and its networks can learn from them."""

import numpy as np
import pytest

from bgsub_app.tracking.networks import built_in
from bgsub_app.training.tracks import scenes
from bgsub_app.training.tracks.truth import MOST_OBJECTS


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """One of each cast."""
    paths = []
    for seed, cast in enumerate(dict.fromkeys(scenes.CASTS)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(scenes, "CASTS", [cast])
            patch.setattr(scenes, "RATES", [2])
            clip = scenes.generated(np.random.default_rng(seed), [], [])
        clip.save(path := tmp_path_factory.mktemp("clip") / "clip.npz")
        paths.append((clip, path))
    return paths


def test_each_object_shows_within_its_box(clips):
    shares = []
    for clip, _ in clips:
        frames, y, x = ((clip.codes > 0) & (clip.codes < MOST_OBJECTS)).nonzero()
        left, top, right, bottom = clip.boxes[frames, clip.codes[frames, y, x]].T
        shares += ((left - 2 <= x) & (x < right + 2) & (top - 2 <= y) & (y < bottom + 2)).tolist()
    assert len(shares) > 10_000
    assert np.mean(shares) > 0.99


def test_a_network_learns_what_is_an_object(clips, monkeypatch):
    pytest.importorskip("torch", reason="needs the extra `train`")
    from bgsub_app.training.tracks import rounds

    monkeypatch.setattr(rounds, "STEPS", dict.fromkeys(rounds.STEPS, 100))
    lessons = [rounds.lesson(path, built_in(), np.random.default_rng(0)) for _, path in clips]
    networks = rounds.taught(lessons)
    features, targets = (
        np.vstack(each) for each in zip(*(e["track"] for _, e in lessons if "track" in e), strict=True)
    )
    assert set(networks) == set(built_in()._fields)
    assert np.mean((networks["track"](features)[:, :6].argmax(1) == 0) == (targets[:, 0] == 0)) > 0.85
