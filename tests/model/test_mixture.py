"""The generative stage against the textbook."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bgsub_app import Settings, Subtractor
from bgsub_app.model.bands import Bands
from bgsub_app.model.mixture import Mixture
from bgsub_app.model.result import logit, probabilities
from bgsub_kernels import mixture as layout
from tests.model import reference

BANDS = Bands(1)


def random_case(components, color=True, shape=(3, 150)):
    """A model with all kinds of pixel, and a frame whose values lie near or far from its means."""
    random = np.random.default_rng(components)
    height, width = shape
    state = np.empty((height, components, layout.FIELDS, width))
    weights = random.dirichlet(np.ones(components), shape).transpose(0, 2, 1)
    weights[0, 1:] *= 0.01  # a row in which whole runs of a component are not admitted
    state[:, :, 0] = weights / weights.sum(1, keepdims=True) * layout.WEIGHT_UNIT
    state[:, :, 1:4] = random.uniform(100, 140, (height, components, 3, width)) * layout.MEAN_UNIT
    state[:, :, 4:] = layout.INVERSE_SIGMA_UNIT / random.uniform(1, 12, (height, components, 2, width))
    planes = state[:, 0, 1:4] / layout.MEAN_UNIT + random.normal(0, 7, (height, 3, width))
    if not color:
        state[:, :, 2:4], planes[:, 1:] = 128 * layout.MEAN_UNIT, 128
    return Mixture(state.round().astype(np.uint16), color), planes.astype(np.uint8)


@pytest.mark.parametrize("color", [True, False])
@pytest.mark.parametrize("components", [1, 3, 5])
def test_scoring_agrees_with_the_textbook(components, color):
    mixture, planes = random_case(components, color)
    found = probabilities(mixture.score(planes, Settings(noise=3, min_weight=0.1), BANDS, logit(0.2)))
    for y, x in np.ndindex(found.shape):
        pixel = reference.components_at(mixture.state, y, x)
        expected = reference.posterior(planes[y, :, x], pixel, 0.2, 3, 0.1, 3 if color else 1)
        assert found[y, x] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("components", "is_alone"), [(1, False), (3, False), (3, True), (5, False)])
def test_learning_agrees_with_the_textbook(components, is_alone):
    mixture, planes = random_case(components)
    if is_alone:  # one component has all the weight, and explains half of each row
        mixture.state[:, :, layout.WEIGHT] = np.array([[layout.WEIGHT_UNIT], [0], [0]])
        planes[..., :75] = mixture.state[:, 0, 1:4, :75] // layout.MEAN_UNIT + 2
    before, rates = (
        mixture.state.copy(),
        np.random.default_rng(0).uniform(0.01, 0.3, (3, 150)).astype(np.float32),
    )
    mixture.learn(planes, np.arange(3), rates, Settings(noise=3), BANDS, 1)
    for y, x in np.ndindex(rates.shape):
        expected = reference.learned(
            planes[y, :, x].astype(float), reference.components_at(before, y, x), rates[y, x], 3
        )
        for found, wanted in zip(reference.components_at(mixture.state, y, x), expected, strict=True):
            assert found.weight == pytest.approx(wanted.weight, abs=1e-4)
            assert found.mean == pytest.approx(wanted.mean, abs=0.02)
            assert (found.luma_sigma, found.chroma_sigma) == pytest.approx(
                (wanted.luma_sigma, wanted.chroma_sigma), rel=0.005
            )


def test_the_background_is_the_mean_and_spread_of_the_admitted_components():
    mixture, _ = random_case(3)
    background = mixture.background(Settings(min_weight=0.1))
    for y, x in np.ndindex(3, 150):
        admitted = [each for each in reference.components_at(mixture.state, y, x) if each.weight >= 0.1]
        weights = [each.weight for each in admitted]
        mean = np.average([each.mean for each in admitted], axis=0, weights=weights)
        variance = np.average(
            [each.luma_sigma**2 + (each.mean[0] - mean[0]) ** 2 for each in admitted], weights=weights
        )
        assert background[y, :, x] == pytest.approx([*mean, 4 * variance**0.5], abs=0.55)


def test_a_posterior_worked_by_hand():
    # The background is 100 with a spread of 4, and the pixel shows 112, three spreads away:
    # Pr(x | background) = exp(-4.5) / (4 sqrt(2 pi)) = 0.001108, and Pr(x | foreground) = 1 / 256 = 0.003906.
    # The posterior is 0.2 * 0.003906 / (0.2 * 0.003906 + 0.8 * 0.001108) = 0.4685.
    subtractor = Subtractor(model="gaussian", refine=False, prior=0.2, noise=4)
    for _ in range(200):
        subtractor.apply(np.full((4, 4), 100, np.uint8))
    assert subtractor.apply(np.full((4, 4), 112, np.uint8)).posterior == pytest.approx(0.4685, abs=5e-4)
    assert math.exp(subtractor.explain(1, 1).background_likelihood) == pytest.approx(0.001108, rel=0.005)


@given(
    seed=st.integers(0, 1000),
    levels=st.lists(st.sampled_from([0, 1, 128, 254, 255, None]), min_size=2, max_size=30),
    model=st.sampled_from(["gaussian", "mixture"]),
    components=st.integers(2, 8),
    refine=st.booleans(),
    rate=st.sampled_from([0, 1e-5, 0.01, 0.5, 1]),
    noise=st.sampled_from([0.5, 30]),
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    channels=st.sampled_from([(), (3,)]),
)
def test_weights_sum_to_one_and_posteriors_are_probabilities(
    seed, levels, model, components, refine, rate, noise, shape, channels
):
    random, shape = np.random.default_rng(seed), shape + channels
    subtractor = Subtractor(
        model=model, components=components, refine=refine, learning_rate=rate, noise=noise
    )
    for level in levels:
        image = random.integers(0, 256, shape, np.uint8) if level is None else np.full(shape, level, np.uint8)
        posterior = subtractor.apply(image).posterior
        assert ((posterior >= 0) & (posterior <= 1)).all()
        assert sum(each.weight for each in subtractor.explain(0, 0).components) == pytest.approx(1, abs=1e-3)
    assert np.isfinite(subtractor.layer("background_likelihood")).all()


def test_steps_smaller_than_the_states_unit_still_add_up():
    mixture = Mixture.of(np.full((1, 3, 8), 100, np.uint8), Settings(model="gaussian"), True)
    for round_ in range(1, 8001):  # each a quarter of a unit
        mixture.learn(
            np.full((1, 3, 8), 110, np.uint8),
            np.arange(1),
            np.full((1, 8), 1e-4, np.float32),
            Settings(),
            BANDS,
            round_,
        )
    assert reference.components_at(mixture.state, 0, 0)[0].mean[0] == pytest.approx(
        110 - 10 * math.exp(-0.8), abs=0.3
    )


def test_two_colours_need_the_mixture():
    found = {}
    for model in ("gaussian", "mixture"):
        subtractor, random = Subtractor(model=model, refine=False), np.random.default_rng(0)
        for _ in range(300):
            subtractor.apply(random.choice([40, 200], (16, 16, 1)).repeat(3, 2).astype(np.uint8))
        found[model] = [
            subtractor.apply(np.full((16, 16, 3), level, np.uint8)).mask.mean() for level in (40, 200, 120)
        ]
    assert found == {"gaussian": [0, 0, 0], "mixture": [0, 0, 255]}
