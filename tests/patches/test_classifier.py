import io
import zipfile
from collections import defaultdict

import numpy as np
import pytest

from bgsub_app import SettingsError, TrackClassifier
from bgsub_app.analysis.pictures import crop
from bgsub_app.analysis.regions import Region
from bgsub_app.analysis.tracks import Crop
from bgsub_app.geometry import overlap
from bgsub_app.patches import stored
from bgsub_app.patches.classifier import NEVER, UNKNOWN, is_kept
from bgsub_app.patches.description import LENGTH, SPEED, STRAIGHTNESS, describe, describe_picture
from bgsub_app.sources.scenes import Scene

SIZE = (384, 216)
NAMES = {"walker": "person", "rambler": "person", "dog": "dog", "car": "car", "bird": "bird"}


def tracks_of(scene, seconds, rng):
    """Each figure's name, two crops that were cut as inexactly as from a mask, and its path."""
    paths, views, names = defaultdict(list), defaultdict(list), {}
    for index in range(0, 25 * seconds, 25):
        figures = scene.objects(index)
        for figure in figures:
            left, top, width, height = figure.box
            if Region(figure.box, (0, 0), 0, 0, ()).touches_edge(SIZE):
                continue
            paths[figure.id].append((index / 25, left + width / 2, top + height / 2))
            if sum(overlap(figure.box, other.box) for other in figures) == 1:
                names[figure.id] = NAMES[figure.kind]
                box = np.add(figure.box, rng.normal(0, 0.06, 4) * (width, height, width, height))
                views[figure.id].append((index, tuple(np.maximum(box.round(), 1).astype(int).tolist())))
    for number, name in names.items():
        chosen = [views[number][at] for at in rng.permutation(len(views[number]))[:2]]
        crops = [Crop(index / 25, box, crop(scene.image(index), box)) for index, box in chosen]
        yield name, crops, np.array(paths[number])


@pytest.fixture(scope="module")
def tracks():
    """From two streets, in which the traffic goes opposite ways, and a garden seen from much nearer."""
    rng, scenes = np.random.default_rng(0), [("plain", 0, 90), ("plain", 1, 90), ("foliage", 2, 60)]
    return [
        each for name, seed, seconds in scenes for each in tracks_of(Scene(name, seed, SIZE), seconds, rng)
    ]


@pytest.fixture(scope="module")
def described(tracks):
    return np.array([describe(crops, path, SIZE) for _, crops, path in tracks]), np.array(
        [t[0] for t in tracks]
    )


def trials(described, taught, shots=5, draws=10):
    """For each draw of examples: the classifier, and the descriptions and names of all other tracks."""
    (rows, names), rng = described, np.random.default_rng(0)
    for _ in range(draws):
        chosen = np.concatenate([rng.choice(np.flatnonzero(names == name), shots, False) for name in taught])
        classifier = TrackClassifier.fit(rows[chosen], [taught[name] for name in names[chosen]])
        yield classifier, np.delete(rows, chosen, 0), np.delete(names, chosen)


def share(described, taught, name, label, **options):
    """Of the tracks of this `name`, those that get this label."""
    found = [c.predict(rows[names == name])[0] for c, rows, names in trials(described, taught, **options)]
    return np.mean(np.concatenate(found) == label)


THREE = {"person": "person", "dog": "dog", "car": "car"}


def test_five_tracks_a_class_label_the_other_people_dogs_and_cars(described):
    assert min(np.sum(described[1] == name) for name in THREE) >= 12
    right = [
        np.mean(classifier.predict(rows[names != "bird"])[0] == names[names != "bird"])
        for classifier, rows, names in trials(described, THREE)
    ]
    assert np.mean(right) >= 0.95


def test_one_track_a_class_is_a_start(described):
    assert min(share(described, THREE, name, name, shots=1) for name in THREE) > 0.6


def test_what_is_unlike_any_class_is_mostly_unknown(described):
    assert share(described, {"person": "person", "car": "car"}, "bird", UNKNOWN) > 0.5
    assert share(described, {"person": "person", "dog": "dog"}, "car", UNKNOWN) > 0.5


@pytest.mark.parametrize("label", ["person", NEVER])
def test_one_class_alone_takes_its_like_and_no_others(described, label):
    assert share(described, {"person": label}, "person", label) > 0.85
    assert min(share(described, {"person": label}, name, UNKNOWN) for name in ("dog", "car", "bird")) > 0.9


def test_pictures_label_tracks_and_tracks_label_pictures(tracks, described):
    pictures = np.array([describe_picture(crops[0].image) for _, crops, _ in tracks])
    (rows, names), is_taught = described, np.arange(len(tracks)) % 2 == 0
    for taught, tried in ((pictures, rows), (rows, pictures)):
        classifier = TrackClassifier.fit(taught[is_taught], names[is_taught].tolist())
        assert np.mean(classifier.predict(tried[~is_taught])[0] == names[~is_taught]) > 0.9


def test_size_and_speed_tell_apart_what_looks_the_same(tracks):
    _, crops, _ = tracks[0]
    larger = [Crop(each.time, tuple(3 * side for side in each.box), each.image) for each in crops]
    walk, run = (np.array([(0, 0, 0), (4, distance, 0)], float) for distance in (40, 400))
    rows = [describe(*each, SIZE) for each in ((crops, walk), (crops, run), (larger, walk * (1, 3, 3)))]
    assert TrackClassifier.fit(rows, ["slow", "fast", "large"]).predict(rows)[0] == ["slow", "fast", "large"]


def test_a_description_ignores_direction_resolution_and_frame_rate(tracks):
    _, crops, _ = tracks[0]
    times = np.linspace(0, 8, 201)
    path = np.column_stack([times, 30 * times, 0 * times])
    doubled = [Crop(each.time, tuple(2 * side for side in each.box), each.image[:, ::-1]) for each in crops]
    expected = describe(crops, path, SIZE)
    other = describe(doubled, path[::20] * (1, -2, 2), (2 * SIZE[0], 2 * SIZE[1]))
    np.testing.assert_allclose(other, expected, atol=1e-3)
    swaying = describe(crops, np.column_stack([times, 10 * np.sin(4 * times), 0 * times]), SIZE)
    assert swaying[STRAIGHTNESS] < -1 < -0.01 < expected[STRAIGHTNESS]
    assert np.isnan(describe(crops, path[:1], SIZE)[SPEED])


def test_a_track_of_which_nothing_is_known_is_unknown_and_teaches_nothing(described):
    (rows, names), nothing = described, describe([], None, SIZE)
    classifier = TrackClassifier.fit(rows, names.tolist())
    assert classifier.predict([nothing]) == ([UNKNOWN], 1)
    assert classifier.posterior([]).shape == (0, 5)
    np.testing.assert_allclose(classifier.posterior(rows).sum(1), 1)
    same = TrackClassifier.fit([*rows, nothing], [*names.tolist(), "ghost"])
    np.testing.assert_array_equal(same.posterior(rows), classifier.posterior(rows))


def test_without_keep_all_but_never_this_is_kept():
    labels = ["cat", NEVER, UNKNOWN]
    assert [is_kept(label, ()) for label in labels] == [True, False, True]
    assert [is_kept(label, ["cat"]) for label in labels] == [True, False, False]


@pytest.mark.parametrize(
    ("count", "labels", "cause"),
    [
        (0, [], "needs examples"),
        (2, ["a"], "a label each"),
        (1, [" "], "1 to 200 characters"),
        (1, [UNKNOWN], "cannot be taught"),
        (201, [*map(str, range(201))], "limit is 200"),
    ],
)
def test_what_cannot_teach_is_refused(count, labels, cause):
    with pytest.raises(SettingsError, match=cause):
        TrackClassifier.fit(np.zeros((count, LENGTH)), labels)


@pytest.fixture
def saved(described, tmp_path):
    classifier = TrackClassifier.fit(described[0], [f"{name} é" for name in described[1]])
    classifier.save(tmp_path / "labels")
    return classifier, tmp_path / "labels"


def test_a_saved_classifier_is_the_same(described, saved):
    classifier, loaded = saved[0], TrackClassifier.load(saved[1])
    assert (loaded.classes, loaded.counts) == (classifier.classes, classifier.counts)
    np.testing.assert_array_equal(loaded.posterior(described[0]), classifier.posterior(described[0]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "has format 2"),
        ({"labels": np.array([{}, {}, {}, {}])}, "damaged"),
        ({"counts": [1]}, "damaged"),
        ({"size.0.noise": [[0.0]]}, "damaged"),
        ({"size.1.means": [[np.nan]]}, "damaged"),
        ({"pixels.0.means": [[1.0]]}, "damaged"),
    ],
)
def test_a_changed_file_is_refused(saved, changes, cause):
    with np.load(io.BytesIO(saved[1].read_bytes())) as archive, saved[1].open("wb") as file:
        np.savez(file, **dict(archive) | changes)
    with pytest.raises(SettingsError, match=cause):
        TrackClassifier.load(saved[1])


def test_a_cut_foreign_or_huge_file_is_refused(saved, monkeypatch):
    path, whole = saved[1], saved[1].read_bytes()
    for content in (b"", b'{"format": 1}', whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(SettingsError, match="is not a file of labels"):
            TrackClassifier.load(path)
    path.write_bytes(whole)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.npy", bytes(2 * len(whole)))
    monkeypatch.setattr(stored, "MOST_BYTES", 2 * len(whole))
    with pytest.raises(SettingsError, match="damaged"):
        TrackClassifier.load(path)
    monkeypatch.setattr(stored, "MOST_BYTES", len(whole))
    with pytest.raises(SettingsError, match="too large for a file of labels"):
        TrackClassifier.load(path)


def test_one_example_does_not_spread_to_every_track_of_its_kind(described):
    rows, names = described
    cars = rows[names == "car"]
    spread = [
        TrackClassifier.fit([car], ["truck"]).posterior(np.delete(cars, at, 0))[:, 0]
        for at, car in enumerate(cars)
    ]
    assert np.mean(np.array(spread) > 0.9) < 0.3
