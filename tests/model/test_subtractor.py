"""The promises of the Python API."""

import io
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from bgsub_app import BgsubError, ColorModel, ImageError, SettingsError, Subtractor
from bgsub_app.model import channels
from bgsub_app.model.network import shipped
from bgsub_app.model.tiles import analyse_all
from tests.model import reference
from tests.model.stage import PURPLE, STILL, disc, film, masks, painted, unchanged

both_ways = pytest.mark.parametrize("refine", [True, False])


def walk(picture, index):
    return painted(picture, disc(6 * index - 140)) * (1 - index / 400)


WALK = list(film(walk, 50))


def last_posterior(frames=WALK, **settings):
    with Subtractor(**settings) as subtractor:
        return [subtractor.apply(frame) for frame in frames][-1].posterior


@both_ways
@pytest.mark.parametrize("model", ["gaussian", "mixture"])
def test_the_first_frame_is_background_and_a_newcomer_is_not(model, refine):
    found = masks(Subtractor(model=model, refine=refine), WALK[:35])
    assert not found[0].any()
    assert found[-1][disc(64)].mean() > 0.6
    assert found[-1][~disc(64, radius=20)].mean() < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (181, 321, 3), (721, 1283, 3), (40, 50, 1)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_results_have_the_inputs_size_and_stay_valid(shape, dtype):
    random, subtractor = np.random.default_rng(0), Subtractor()
    images = [random.integers(0, np.iinfo(dtype).max, shape, dtype)[:, ::-1] for _ in range(3)]
    subtractor.apply(images[0])
    unread = subtractor.apply(images[1])
    read = subtractor.rescore()
    expected = read.posterior.copy(), read.mask.copy(), read.shadow.copy()
    subtractor.apply(images[2])
    for found, wanted in zip((unread.posterior, unread.mask, unread.shadow), expected, strict=True):
        assert found.shape == shape[:2]
        assert np.array_equal(found, wanted)
    assert (unread.posterior.dtype, unread.mask.dtype, subtractor.background().dtype) == (
        np.float32,
        np.uint8,
        dtype,
    )


@both_ways
def test_any_number_of_threads_gives_the_same_result(refine):
    large = [cv2.resize(frame, (1280, 720)) for frame in WALK[10:40]]
    one, *others = (last_posterior(large, threads=threads, refine=refine, scale=1) for threads in (1, 2, 5))
    assert all(np.array_equal(one, other) for other in others)


def test_two_subtractors_in_two_threads_and_no_thread_left():
    before = threading.active_count()
    large = [cv2.resize(frame, (1280, 720)) for frame in WALK]
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: last_posterior(large, threads=2), range(2)))
    assert all(np.array_equal(each, last_posterior(large, threads=1)) for each in found)
    assert threading.active_count() <= before


@both_ways
def test_a_learning_rate_of_zero_freezes_the_model(refine):
    subtractor = Subtractor(refine=refine)
    masks(subtractor, WALK[:20])
    subtractor.settings = subtractor.settings.replace(learning_rate=0)
    first, background = subtractor.apply(WALK[40]).posterior, subtractor.background()
    masks(subtractor, film(lambda picture, _: np.roll(picture, 70, 1) * 3, 60))
    assert np.array_equal(subtractor.background(), background)
    assert np.array_equal(subtractor.apply(WALK[40]).posterior, first)


@both_ways
def test_the_prior_shifts_the_log_odds_and_rescoring_learns_nothing(refine):
    subtractor = Subtractor(refine=refine)
    masks(subtractor, WALK[:-2])
    usual, low = subtractor.settings, subtractor.apply(WALK[-2]).posterior
    subtractor.settings = usual.replace(prior=0.4)
    assert subtractor.rescore().posterior == pytest.approx(
        expit(logit(low) + logit(0.4) - logit(0.05)), abs=1e-3
    )
    subtractor.settings = usual
    assert np.array_equal(subtractor.apply(WALK[-1]).posterior, last_posterior(refine=refine))


@both_ways
def test_the_explanation_adds_up_to_the_posterior(refine):
    zone = {"name": "left", "kind": "prior", "prior": 0.3, "points": [(0, 0), (0.48, 0), (0.48, 1), (0, 1)]}
    subtractor = Subtractor(refine=refine, zones=[zone])
    posterior = [subtractor.apply(frame) for frame in WALK][-1].posterior
    for x, prior in ((138, 0.3), (170, 0.05), (300, 0.05)):
        why = subtractor.explain(x, 120)
        assert why.posterior == posterior[120, x]
        assert why.prior == pytest.approx(logit(prior))
        assert expit(why.prior + why.likelihood_ratio + why.context + why.color) == pytest.approx(
            why.posterior
        )
        assert why.foreground_likelihood - why.background_likelihood == pytest.approx(
            why.likelihood_ratio, abs=0.01
        )
        assert why.background_likelihood == pytest.approx(
            subtractor.layer("background_likelihood")[120, x], abs=1e-3
        )


def test_the_context_and_colour_terms_are_what_their_models_give():
    random, seen = np.random.default_rng(0), []
    pixels = np.r_[random.normal(PURPLE, 60, (300, 3)).clip(0, 255), random.uniform(0, 255, (300, 3))]
    taught = ColorModel.fit(pixels.astype(np.uint8), np.arange(600) < 300, "gaussian")
    subtractor = Subtractor(color_model=taught)
    context, subtractor.stages["tiles"] = subtractor.stages["context"], analyse_all
    subtractor.stages["context"] = lambda model, frame: (context(model, frame), seen.append(frame))
    masks(subtractor, WALK)
    cells = reference.network(shipped(), channels.unpack(seen[-1].features, 160))
    verdict = reference.doubled(cells[:1], (180, 320))[0]
    for x in (138, 154, 170):
        why = subtractor.explain(x, 120)
        moving = verdict[120, x] + shipped().pixel * np.clip(why.likelihood_ratio, -12, 6)
        assert why.context == pytest.approx(moving - logit(0.05) - why.likelihood_ratio, abs=0.01)
        both = expit(moving) * taught.posterior(WALK[-1], 0.5)[120, x]
        assert why.color == pytest.approx(logit(both) - moving, abs=0.05)


@pytest.mark.parametrize("copy", [deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_goes_on_like_the_original(copy):
    subtractor = Subtractor(threads=2)
    result = [subtractor.apply(frame) for frame in WALK[:40]][-1]
    twin, same = copy((subtractor, result))
    assert np.array_equal(same.mask, result.mask)
    assert np.array_equal(same.shadow, result.shadow)
    for frame in WALK[40:]:
        assert np.array_equal(twin.apply(frame).posterior, subtractor.apply(frame).posterior)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_forked_child_keeps_no_frames():
    code = """
import os, tracemalloc, numpy as np
from bgsub_app import Subtractor
subtractor, frame = Subtractor(threads=2, refine=False, scale=1), np.zeros((720, 1280, 3), np.uint8)
for _ in range(3): subtractor.apply(frame)
if not os.fork():
    tracemalloc.start()
    for _ in range(20): subtractor.apply(frame)
    print(tracemalloc.get_traced_memory()[0] / frame.nbytes, flush=True)
    os._exit(0)
os.wait()
"""
    assert float(subprocess.check_output([sys.executable, "-W", "ignore", "-c", code])) < 5


@pytest.mark.parametrize(("kind", "left", "right"), [("ignore", 0, 1), ("watch", 1, 0)])
def test_zones_rule_out_foreground(kind, left, right):
    zone = {"name": "left", "kind": kind, "points": [(0, 0), (0.48, 0), (0.48, 1), (0, 1)]}
    posterior = last_posterior(zones=[zone])
    assert posterior[120, [147, 160]] == pytest.approx([left, right], abs=0.1)
    assert not (posterior[:, :150] if kind == "ignore" else posterior[:, 156:]).any()


@pytest.mark.parametrize(
    "change", [{"model": "gaussian"}, {"components": 5}, {"scale": 0.5}, {"refine": False}]
)
def test_a_change_of_structure_keeps_the_background(change):
    subtractor = Subtractor()
    masks(subtractor, WALK)
    subtractor.settings = subtractor.settings.replace(**change)
    mask = subtractor.rescore().mask > 0
    assert mask[disc(154)].mean() > 0.8
    assert mask[~disc(154, radius=20)].mean() < 0.01


def test_the_background_is_the_empty_scene_and_reset_forgets_it():
    subtractor = Subtractor()
    masks(subtractor, film(lambda picture, index: painted(picture, disc(6 * index - 140)), 50))
    assert np.abs(subtractor.background().astype(int) - STILL).max() < 12
    subtractor.reset()
    with pytest.raises(BgsubError, match="no background"):
        subtractor.background()
    assert not subtractor.apply(np.zeros((9, 9), np.uint8)).mask.any()


@both_ways
def test_a_warm_start_finds_an_animal_in_frame_zero(refine):
    frames = list(film(lambda picture, index: painted(picture, disc(30 + 20 * index)), 25))
    subtractor = Subtractor(refine=refine)
    subtractor.warm_start(frames)
    mask = subtractor.apply(frames[0]).mask > 0
    assert mask[disc(30)].mean() > 0.9
    assert mask[~disc(30, radius=20)].mean() < 0.001


@pytest.mark.parametrize("bright", [2, 6, 20])
def test_a_warm_start_outlasts_a_bright_sample(bright):
    def flashing(picture, index):
        return painted(picture, disc(20 + 11 * index)) * (0.85 if index == bright else 0.5)

    frames, subtractor = list(film(flashing, 25)), Subtractor()
    subtractor.warm_start(frames)
    assert (subtractor.apply(frames[0]).mask > 0)[disc(20)].mean() > 0.9


@pytest.mark.parametrize("arrival", [0, 8])
def test_a_warm_start_does_not_learn_a_faint_animal_that_lingers(arrival):
    def lingering(picture, index):
        where = disc(100 if 0 <= index - arrival < 10 else 140 + 37 * index % 160)
        return painted(picture, where, (155, 165, 175))

    frames, subtractor = list(film(lingering, 25)), Subtractor()
    subtractor.warm_start(frames)
    assert (subtractor.apply(frames[arrival]).mask > 0)[disc(100)].mean() > 0.75


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (None, "NumPy array"),
        (np.zeros((9, 9), np.float32), "uint8 or uint16"),
        (np.zeros((9, 9, 4), np.uint8), "height x width x 3"),
        (np.zeros((0, 9), np.uint8), "height x width"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), "8192x8192"),
        (np.zeros((9, 9, 3), np.uint8), "320x180 colour frames, and this one is 9x9 colour"),
        (STILL[..., 0], "320x180 grey"),
    ],
)
def test_a_wrong_frame_is_refused_and_costs_nothing(image, message):
    subtractor = Subtractor()
    masks(subtractor, WALK[:-1])
    with pytest.raises(ImageError, match=message):
        subtractor.apply(image)
    assert np.array_equal(subtractor.apply(WALK[-1]).posterior, last_posterior())


def test_wrong_settings_say_what_is_allowed():
    with pytest.raises(SettingsError, match="'gaussian', 'mixture'"):
        Subtractor(model="knn")
    with pytest.raises(SettingsError, match="color_model"):
        Subtractor(model="none").apply(STILL)
    with pytest.raises(SettingsError, match=r"absent\.json"):
        Subtractor(weights="absent.json")


def test_the_api_imports_no_qt():
    code = "import sys; from bgsub_app import *; sys.exit(any('PySide' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("settings", [{}, {"refine": False}, {"model": "gaussian", "scale": 0.5}])
@pytest.mark.parametrize("deep", [False, True])
def test_a_loaded_model_goes_on_as_if_it_had_never_stopped(tmp_path, settings, deep):
    frames = [frame[..., 1] + np.uint16(7000) for frame in WALK] if deep else WALK
    first = Subtractor(**settings)
    masks(first, frames[:30])
    first.save(tmp_path / "model")
    second = Subtractor.load(tmp_path / "model")
    assert second.settings == first.settings
    for frame in frames[30:]:
        assert np.array_equal(first.apply(frame).posterior, second.apply(frame).posterior)
    assert np.array_equal(second.rescore().posterior, last_posterior(frames, **settings))


def test_a_file_that_is_no_whole_model_is_named(tmp_path):
    subtractor, path = Subtractor(), tmp_path / "model.npz"
    masks(subtractor, film(unchanged, 3))
    subtractor.save(path)
    whole = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)
    for content in (b"", b"text", whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(SettingsError, match=r"model\.npz: is not a learned"):
            Subtractor.load(path)
    newer = str(arrays["background_model"]).replace('"format":2', '"format":3')
    changes = {
        "damaged": {"baselines": arrays["baselines"][1:]},
        "or is": {"state": np.array([{}])},
        "format 3": {"background_model": newer},
    }
    for message, change in changes.items():
        np.savez(path, **arrays | change)
        with pytest.raises(SettingsError, match=message):
            Subtractor.load(path)


def test_any_damage_to_a_model_gives_one_line(tmp_path):
    subtractor, path, random = Subtractor(), tmp_path / "model.npz", np.random.default_rng(0)
    masks(subtractor, [STILL[:8, :8]] * 2)
    subtractor.save(path)
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays)  # not compressed, so that damage reaches the arrays' headers
    whole, refused = np.fromfile(path, np.uint8), 0
    for _ in range(300):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=2)] = random.integers(256, size=2)
        damaged.tofile(path)
        try:
            assert np.array_equal(Subtractor.load(path).background(), subtractor.background())
        except SettingsError as error:
            refused += "\n" not in str(error)
    assert refused > 250


@pytest.mark.parametrize("key", ["background_model", "state", "history"])
def test_an_array_that_claims_to_be_huge_is_not_read(tmp_path, key):
    subtractor, path, header = Subtractor(), tmp_path / "model.npz", io.BytesIO()
    masks(subtractor, [STILL[:8, :8]] * 2)
    subtractor.save(path)
    with np.load(path) as file:
        others = {name: array for name, array in file.items() if name != key}
    np.savez(path, **others)
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<u2", "fortran_order": False, "shape": (8, 10**12, 6, 8)}
    )
    with ZipFile(path, "a") as archive:
        archive.writestr(f"{key}.npy", header.getvalue())
    with pytest.raises(SettingsError, match="damaged"):
        Subtractor.load(path)


@pytest.mark.parametrize("key", ["weights", "color_model"])
def test_a_large_file_is_refused_with_the_limit(tmp_path, key):
    with (tmp_path / "night.mp4").open("wb") as file:
        file.truncate(50_000_000)
    with pytest.raises(SettingsError, match="the limit is 4 MB"):
        Subtractor(**{key: str(tmp_path / "night.mp4")})
