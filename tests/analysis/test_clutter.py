"""Clocks, screens, weather and insects make no event, hide no visitor, and are accounted for."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from bgsub_app import Frame, Pipeline, Settings
from bgsub_app.analysis.dismissals import EXAMPLES, DismissalLog, Glimpse
from bgsub_app.geometry import overlap
from tests.analysis.drawn import GROUND, SIZE, analyse, animal, film, result_of, steady, walker

WHITE = (255, 255, 255)
WIDTH, HEIGHT = SIZE


def lettering(text, left, baseline, scale):
    def draw(image, time):
        for place, letter in enumerate(text(time)):
            at = round(left + 22 * scale * place), baseline
            cv2.putText(image, letter, at, 0, scale, WHITE, max(round(2 * scale), 1), cv2.LINE_AA)

    return draw


def clock(time):
    seconds = 53 + int(time)
    return f"21:{14 + seconds // 60}:{seconds % 60:02}"


def lamp(image, time):
    if time % 2 < 1:
        cv2.circle(image, (130, 100), 9, (0, 200, 255), cv2.FILLED)


def ticker(image, time):
    image[90:110] = (90, 30, 20)
    cv2.putText(image, "Storms reach the coast tonight. " * 9, (round(-45 * time), 105), 0, 0.5, WHITE, 2)


def screen(image, time):
    shot = np.random.default_rng(int(time / 1.3)).integers(0, 255, (5, 12, 3), np.uint8)
    image[75:125, 100:170] = np.roll(cv2.resize(shot, (140, 50)), round(9 * time), 1)[:, :70]


def web(image, time):
    along = np.linspace(0, 1, 20)
    bend = (6 * np.sin(4 * time) + 3 * np.sin(9 * time)) * np.sin(np.pi * along)
    thread = np.stack([80 + 90 * along + bend, 140 - 90 * along + bend], 1)
    cv2.polylines(image, [np.int32(thread)], False, WHITE, 2)


def rain(image, time):
    for x, y in np.random.default_rng(round(10 * time)).integers(SIZE, size=(10, 2)).tolist():
        cv2.line(image, (x, y), (x + 2, y + 9), WHITE)


def snow(image, time):
    for across, down, speed in np.random.default_rng(0).random((12, 3)):
        y = time * (25 + 30 * speed) - down * HEIGHT
        x = (across * WIDTH + 9 * time + 3 * np.sin(2 * time + 9 * down) + 71 * (y // HEIGHT)) % WIDTH
        if y > 0:
            cv2.circle(image, (round(x), round(y % HEIGHT)), 1, WHITE, cv2.FILLED)


def moths(image, time):
    for start, seconds, x, turn in np.random.default_rng(0).uniform(
        (0, 0.2, 60, 4), (9, 1.5, 200, 7), (8, 4)
    ):
        if 0 <= time - start < seconds:
            at = round(x + 50 * np.sin(turn * time)), round(70 + 45 * np.cos(1.3 * turn * time))
            cv2.circle(image, at, 5, WHITE, cv2.FILLED)


IN_PLACE = {
    "clock": lettering(clock, 60, 104, 0.4),
    "large clock": lettering(clock, 30, 110, 1.0),
    "tenths": lettering(lambda time: f"{clock(time)}.{round(10 * time) % 10}", 60, 104, 0.5),
    "lamp": lamp,
    "ticker": ticker,
    "screen": screen,
    "web": web,
}


@pytest.mark.parametrize("name", IN_PLACE)
def test_what_changes_in_place_is_learned_and_a_visitor_through_it_is_found(name):
    empty = next(film([IN_PLACE[name]], [1.0])).image
    found = analyse([IN_PLACE[name], walker(13, 17, slope=0.4 * (name == "ticker"))], steady(20), empty)
    np.testing.assert_allclose(found.spans, [(13, 17)], atol=0.5)
    assert found.dismissed.counts["in_place"]
    assert any(overlap(place, (100, 95, 110, 10)) for place in found.dismissed.places)
    assert not any(overlap(place, (0, 0, WIDTH, 30)) for place in found.dismissed.places)


@pytest.mark.parametrize(
    ("weather", "reason"), [(rain, "too_brief"), (snow, "too_small"), (moths, "too_brief")]
)
def test_weather_and_insects_make_no_event_and_hide_no_visitor(weather, reason):
    found = analyse([weather, walker(7, 11, y=132)], steady(14, 15))
    np.testing.assert_allclose(found.spans, [(7, 11)], atol=0.6)
    assert reason in [example.reason for example in found.dismissed.examples]


def test_rain_makes_no_event_at_one_picture_a_second():
    assert analyse([rain], steady(60, 1)).spans == []


def test_one_small_animal_that_runs_down_the_picture_is_not_snow():
    found = analyse(
        [lambda image, time: 1 <= time < 3 and animal(image, 100, 50 * time - 30, 3, 3)], steady(6)
    )
    assert found.spans == [(1, pytest.approx(3, abs=0.11))]


def test_a_visitor_under_min_area_is_shown_as_too_small():
    found = analyse([walker(1, 4)], steady(6), min_area=0.05)
    [example] = found.dismissed.examples
    assert (found.spans, found.dismissed.counts["too_small"], example.reason) == ([], 1, "too_small")
    left, top, width, height = example.box
    assert example.thumbnail[top + height // 2, left + width // 2].min() > GROUND.max()


def test_a_time_lapse_at_playing_speed_is_named_and_works_at_its_true_rate():
    def visits(fps):
        def draw(image, time):
            if (picture := round(time * fps)) % 20 in (10, 11):
                animal(image, 30 + 2 * picture + 40 * (picture % 2), 80)

        return analyse([draw], steady(60 / fps, fps))

    stored, true = visits(25), visits(0.1)
    assert (len(stored.events), stored.dismissed.suggests_time_lapse) == (0, True)
    assert (len(true.events), true.dismissed.suggests_time_lapse) == (3, False)


def test_a_shadow_is_counted_as_light():
    with Pipeline() as pipeline:
        for index in range(60):
            image = 2 * GROUND
            if index >= 50:
                image[40:110, 60:180] = image[40:110, 60:180] * 0.7
            pipeline.process(Frame(image, index, index / 10))
        [example] = [each for each in pipeline.dismissed().examples if each.reason == "light"]
    assert example.start >= 5
    assert overlap(example.box, (100, 60, 20, 20))


def test_the_log_counts_every_episode_and_keeps_the_largest_few():
    log, shares = DismissalLog(), np.random.default_rng(0).permutation(50) + 1
    for place, share in enumerate(shares):
        for time in (10 * place, 10 * place + 1):
            log.add("too_brief", time, time + 0.5, Glimpse(time, (0, 0, share, 1), share / 100, GROUND))
    dismissed = log.summary((), 0)
    others = dict.fromkeys(("light", "in_place", "too_small", "filtered", "empty"), 0)
    assert dismissed.counts == others | {"too_brief": 50}
    assert sorted(example.box[2] for example in dismissed.examples) == list(range(51 - EXAMPLES, 51))
    assert {example.end - example.start for example in dismissed.examples} == {1.5}


def test_a_patch_of_sun_whose_mask_spreads_from_one_side_does_not_move():
    def sun(image, time=None):
        posterior = np.zeros(GROUND.shape[:2], np.float32)
        posterior[50:90, 60 : min(70 + round(120 * time), 180)] = 1
        return result_of(image, posterior)

    pipeline = Pipeline(subtractor=SimpleNamespace(settings=Settings(), apply=sun))
    for index in range(20):
        image = GROUND.copy()
        image[50:90, 60:180] = 15 * 2 ** min(index, 4)
        assert not any(seen.moving for seen in pipeline.process(Frame(image, index, index / 10)).sightings)
