from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.stats import multivariate_normal, rankdata
from sklearn.decomposition import FactorAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from bgsub_app import ImageError, PatchModel, SettingsError
from bgsub_app.patches.density import Density, Prior
from bgsub_app.patches.features import FEATURES, equalised, gradient_histograms
from bgsub_app.patches.logistic import fit_logistic
from bgsub_app.patches.model import KINDS
from bgsub_app.sources.scenes.faces import face_patches

FACES = Path(__file__).parents[3] / "shared/data/appearance/faces.npz"


def generated(count, seed):
    return np.concatenate([*face_patches(count, seed).values()]), np.arange(2 * count) < count


@pytest.fixture(scope="module")
def taught():
    return generated(150, 0)


@pytest.fixture(scope="module")
def unseen():
    return generated(300, 1)


def test_a_density_is_the_mixture_of_gaussians_that_it_stands_for():
    rng = np.random.default_rng(0)
    density = Density(
        np.array([0.3, 0.7]), rng.normal(size=(2, 5)), rng.normal(size=(2, 2, 5)), rng.uniform(0.1, 1, (2, 5))
    )
    samples = density.sample(20_000, rng)
    expected = sum(
        weight * multivariate_normal(mean, factors.T @ factors + np.diag(noise)).pdf(samples[:50])
        for weight, mean, factors, noise in zip(*vars(density).values(), strict=True)
    )
    np.testing.assert_allclose(density.log_likelihood(samples[:50]), np.log(expected))
    np.testing.assert_allclose(samples.mean(0), density.mean, atol=0.05)
    np.testing.assert_allclose(samples.std(0), density.spread, rtol=0.03)


def test_factor_analysis_reaches_the_likelihood_that_scikit_learn_does():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 20)) + rng.normal(size=(2000, 20)) * rng.uniform(
        0.3, 1, 20
    )
    density = Density.fit_factors(data, Prior(np.ones(20), 0.1), 3)
    assert density.log_likelihood(data).mean() == pytest.approx(
        FactorAnalysis(3).fit(data).score(data), abs=0.05
    )
    assert (np.diff((density.factors[0] ** 2).sum(1)) < 0).all()


def test_a_mixture_finds_its_clusters():
    rng = np.random.default_rng(0)
    data = np.concatenate([rng.normal(0, 1, (300, 4)), rng.normal(6, 0.5, (700, 4))])
    density = Density.fit_mixture(data, Prior(np.ones(4), 3), 2)
    order = np.argsort(density.weights)
    np.testing.assert_allclose(density.weights[order], (0.3, 0.7), atol=0.01)
    np.testing.assert_allclose(np.sqrt(density.noise[order]).mean(1), (1, 0.5), rtol=0.05)


def test_logistic_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(300, 4))
    truth = data @ (3, -1, 0, 0.5) + rng.logistic(size=300) > 1
    weights, bias = fit_logistic(data, truth, penalty=2)
    reference = LogisticRegression(C=0.5, tol=1e-8).fit(data, truth)
    np.testing.assert_allclose([*weights, bias], [*reference.coef_[0], *reference.intercept_], atol=5e-3)


def test_the_features_are_ranks_and_directions():
    levels = np.random.default_rng(0).integers(0, 9, (3, 5, 7))
    ranks = (rankdata(levels.reshape(3, -1), axis=1) - 0.5) / 35
    np.testing.assert_allclose(equalised(levels / 8).reshape(3, -1), ranks)
    rows, columns = np.indices((12, 18), np.float32) / 18
    ramps = np.array([columns, rows + columns, rows, -columns])
    assert gradient_histograms(ramps).sum((2, 3)).argmax(1).tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_ranks_unseen_pictures_and_means_its_probabilities(taught, unseen, kind, features):
    posterior, truth = PatchModel.fit(*taught, kind=kind, features=features).posterior(unseen[0]), unseen[1]
    assert roc_auc_score(truth, posterior) > (0.8 if features == "pixels" else 0.95)
    bins = np.minimum(posterior * 5, 4).astype(int)
    assert np.abs(np.bincount(bins, posterior - truth)).sum() / len(truth) < 0.08


@pytest.mark.parametrize("kind", KINDS)
def test_labels_that_mean_nothing_give_no_confidence(taught, unseen, kind):
    model = PatchModel.fit(taught[0], np.random.default_rng(0).random(300) < 0.25, kind)
    assert np.percentile(np.abs(model.posterior(unseen[0]) - 0.25), 95) < 0.15


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [1, 2, 8])
@pytest.mark.parametrize("shape", [(1, 1), (5, 60), (90, 70)])
def test_few_pictures_of_any_size_that_differ_only_in_colour_or_brightness(kind, count, shape):
    rng = np.random.default_rng(0)

    def pictures(color):
        return list(np.clip(rng.normal(color, 2, (count, *shape, 3)), 0, 255).astype(np.uint8))

    for this, other in ((40, 40, 200), (200, 70, 80)), ((200,) * 3, (60,) * 3):
        model = PatchModel.fit(pictures(this) + pictures(other), [True] * count + [False] * count, kind)
        assert model.posterior(pictures(this)).mean() > 0.5 > model.posterior(pictures(other)).mean()


def test_the_form_of_a_picture_does_not_matter(taught, unseen):
    model, pictures = PatchModel.fit(*taught, features="pixels"), unseen[0][::20]
    expected = model.posterior(pictures)
    for same in (
        pictures / 255,
        pictures.astype(float),
        pictures.tolist(),
        pictures.astype(np.uint16) * 257,
        pictures[..., None],
        [cv2.cvtColor(each, cv2.COLOR_GRAY2BGRA) for each in pictures],
        (np.kron(each, np.ones((1 + at % 3, 2), np.uint8)) for at, each in enumerate(pictures)),
    ):
        np.testing.assert_allclose(model.posterior(same), expected, atol=1e-3)
    assert model.posterior([]).shape == (0,)
    odds = model.posterior(pictures, prior=0.2) / (1 - model.posterior(pictures, prior=0.2))
    np.testing.assert_allclose(odds, expected / (1 - expected) / 4, rtol=1e-4)


BLANK = np.zeros((2, 8, 8), np.uint8)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ((BLANK, [True]), ImageError, "2 booleans"),
        ((BLANK, ["a", "b"]), ImageError, "2 booleans"),
        ((BLANK, [True, True]), ImageError, "one of 'not this'"),
        (([], []), ImageError, "at least one"),
        ((BLANK[0], [True] * 8), ImageError, "single picture in a list"),
        ((BLANK * np.nan, [True, False]), ImageError, "not finite"),
        ((BLANK, [True, False], "forest"), SettingsError, "diagonal, mixture, factor, logistic"),
        ((BLANK, [True, False], "factor", "edges"), SettingsError, "pixels, gradients"),
    ],
)
def test_what_cannot_teach_is_refused(arguments, error, cause):
    with pytest.raises(error, match=cause):
        PatchModel.fit(*arguments)


@pytest.mark.skipif(not FACES.exists(), reason="needs the CBCL faces in ../shared")
@pytest.mark.parametrize(
    ("choices", "least"), [(("diagonal", "pixels"), 0.83), (("factor", "pixels"), 0.88), ((), 0.93)]
)
def test_real_faces(choices, least):
    with np.load(FACES) as faces:
        model = PatchModel.fit(faces["train_images"], faces["train_is_face"], *choices)
        assert roc_auc_score(faces["test_is_face"], model.posterior(faces["test_images"])) >= least
