"""Objects keep their numbers through meetings, behind posts, and when their count is known."""

import csv
import math
from collections import defaultdict

import cv2
import numpy as np
import pytest

from bgsub_app import Settings, job
from bgsub_app.outputs.video import H264Writer
from tests.analysis.drawn import GROUND, SIZE, analyse, film, repaired, steady

WHITE, RED, BLUE, GREEN = (230, 230, 230), (40, 40, 240), (250, 120, 40), (60, 240, 60)


class Animal:
    """An ellipse that goes through places, each (time, x, y), and is absent outside their times."""

    def __init__(self, color, *places, sides=(22, 12)):
        self.color, self.sides, (self.times, self.xs, self.ys) = color, sides, np.transpose(places)

    def at(self, time):
        return np.interp(time, self.times, self.xs), np.interp(time, self.times, self.ys)

    def __call__(self, image, time):
        if self.times[0] <= time <= self.times[-1]:
            cv2.ellipse(image, (self.at(time), self.sides, 0), self.color, cv2.FILLED)


def post(left, right):
    def draw(image, _):
        image[:, left:right] = GROUND[:, left:right]

    return draw


def errors(observations, animals):
    """For each track, its furthest distance from the one animal that it follows best, and that animal."""
    tracks = defaultdict(list)
    for seen in observations:
        tracks[seen.track].append([math.dist(seen.centroid, each.at(seen.time)) for each in animals])
    worst = [np.max(distances, axis=0) for distances in tracks.values()]
    return max(each.min() for each in worst), sorted(int(each.argmin()) for each in worst)


def three_that_cross(colors):
    ways = ((30, 70), (226, 74)), ((226, 40), (30, 110)), ((120, 14), (136, 130))
    return [Animal(color, (0, *start), (6, *end)) for color, (start, end) in zip(colors, ways, strict=True)]


@pytest.mark.parametrize("fps", [7, 30])
@pytest.mark.parametrize("colors", [(RED, BLUE, GREEN), (WHITE,) * 3], ids=["coloured", "alike"])
def test_three_animals_that_meet_keep_their_identities(colors, fps):
    animals = three_that_cross(colors)
    found = analyse(animals, steady(6, fps))
    assert cv2.connectedComponents(found.steps[3 * fps].result.working_mask)[0] == 2
    _, mended = repaired(found)
    assert len(mended) == 3 * 6 * fps
    for observations in found.sightings, mended:
        error, followed = errors(observations, animals)
        assert (followed, error < 6) == ([0, 1, 2], True)


@pytest.mark.parametrize("objects", [None, 3])
def test_three_animals_that_meet_keep_their_identities_in_a_run(tmp_path, objects):
    animals = three_that_cross((RED, BLUE, WHITE))
    with H264Writer(tmp_path / "arena.mp4", 10) as video:
        for frame in film(animals, steady(6)):
            video.write(frame.image, frame.time)
    report = job.run(tmp_path / "arena.mp4", tmp_path / "out", Settings(objects=objects))
    error, followed = errors(job.Results(tmp_path / "out").observations(), animals)
    assert (report.tracks, followed, error < 6) == (3, [0, 1, 2], True)
    with (tmp_path / "out/tracks.csv").open() as table:
        assert [int(row["frame"]) for row in csv.DictReader(table)] == sorted(3 * [*range(60)])


def test_colour_tells_two_that_meet_and_each_turn_back():
    animals = [
        Animal(RED, (0, 30, 70), (2, 126, 70), (3, 126, 70), (5, 30, 70)),
        Animal(BLUE, (0, 226, 72), (2, 130, 72), (3, 130, 72), (5, 226, 72)),
    ]
    repair, mended = repaired(analyse(animals, steady(5)))
    error, followed = errors(mended, animals)
    assert (followed, error < 8, repair.doubts) == ([0, 1], True, [])


def test_lookalikes_that_rest_on_one_another_are_marked_as_in_doubt():
    animals = [
        Animal(WHITE, (0, 30, 70), (2, 128, 70), (3, 128, 70), (5, 128, 15)),
        Animal(WHITE, (0, 226, 70), (2, 128, 70), (3, 128, 70), (5, 128, 125)),
    ]
    found = analyse(animals, steady(5))
    [doubt] = repaired(found)[0].doubts
    assert (doubt.tracks, doubt.cause) == ((1, 2), "meeting")
    assert 1 < doubt.start < 2 < 3 < doubt.end < 4
    assert 0.5 <= doubt.probability < 0.9
    assert [[each.tracks for each in track.doubts] for track in found.tracks] == [[(1, 2)], [(1, 2)]]


@pytest.mark.xfail(strict=True, reason="lookalikes that overlap for seconds are joined for a while")
def test_two_that_walk_side_by_side_are_each_measured():
    animals = [
        Animal(WHITE, (0, 20, 30), (2, 70, 66), (8, 230, 66)),
        Animal(WHITE, (0, 20, 110), (2, 70, 77), (8, 230, 77)),
    ]
    found = analyse(animals, steady(8))
    assert cv2.connectedComponents(found.steps[50].result.working_mask)[0] == 2
    error, followed = errors(found.sightings, animals)
    assert (followed, error < 2, len(found.sightings)) == ([0, 1], True, 160)
    assert all(crop.time < 2 for track in found.tracks for crop in track.crops[:1])


def test_hindsight_carries_an_animal_behind_a_wall_and_marks_its_guesses():
    animal = Animal(RED, (0, 20, 70), (8, 236, 70))
    found = analyse([animal, post(90, 160)], steady(8))
    repair, mended = repaired(found)
    assert (len(found.tracks), repair.count, [seen.frame for seen in mended]) == (2, 1, [*range(80)])
    assert errors(mended, [animal])[0] < 6
    assert all(seen.guessed for seen in mended if 102 < seen.centroid[0] < 148)
    assert not any(seen.guessed for seen in mended if abs(seen.centroid[0] - 125) > 60)
    assert (repair.number(2, 7), repair.number(3, 7)) == (1, 0)


def test_another_animal_that_comes_out_from_behind_the_wall_is_another():
    animals = Animal(RED, (0, 20, 70), (4, 128, 70)), Animal(BLUE, (4, 128, 70), (8, 236, 70))
    assert repaired(analyse([*animals, post(90, 160)], steady(8)))[0].count == 2


NEW_NUMBER = pytest.mark.xfail(strict=True, reason="what never moved gets a new number when it shows again")


@pytest.mark.parametrize(("x", "tracks"), [pytest.param(100, 1, marks=NEW_NUMBER), (125, 2)])
def test_a_thing_that_never_moved_is_found_again_only_in_its_place(x, tracks):
    patches = Animal(WHITE, (0, 100, 70), (4, 100, 70)), Animal(WHITE, (6, x, 70), (10, x, 70))
    assert repaired(analyse(patches, steady(10)))[0].count == tracks


def test_a_car_that_a_post_cuts_into_upright_halves_is_one_car():
    car = Animal(WHITE, (0, 30, 70), (10, 226, 70), sides=(40, 40))
    found = analyse([car, post(124, 130)], steady(10))
    assert (len(found.tracks), len(repaired(found)[1])) == (1, 100)


def test_one_that_enters_where_another_leaves_does_not_take_its_number():
    animals = Animal(RED, (0, 150, 70), (3.2, 270, 70)), Animal(BLUE, (2.6, 270, 72), (6, 140, 72))
    found = analyse(animals, steady(6))
    _, mended = repaired(found)
    assert (len(found.tracks), mended[0].track, mended[-1].track) == (1, 1, 2)
    assert next(seen.time for seen in mended if seen.track == 2) == pytest.approx(2.9, abs=0.21)


def test_a_lookalike_that_enters_soon_after_another_has_left_is_another():
    animals = Animal(RED, (0, 150, 70), (2, 270, 70)), Animal(RED, (2.3, 270, 76), (4.3, 150, 76))
    found = analyse(animals, steady(4.3, 20))
    assert (len(found.tracks), repaired(found)[0].count) == (2, 2)


def test_two_that_come_as_one_are_traced_back_to_the_start():
    animals = [
        Animal(RED, (0, 30, 70), (3, 100, 70), (3.5, 108, 70), (7, 200, 70), sides=(12, 34)),
        Animal(
            BLUE,
            (0, 41, 70),
            (3, 111, 70),
            (3.5, 126, 70),
            (4.5, 152, 70),
            (5, 158, 70),
            (7, 211, 70),
            sides=(12, 34),
        ),
    ]
    found = analyse(animals, steady(7))
    _, mended = repaired(found)
    error, followed = errors(mended, animals)
    assert (followed, error < 4, len(mended)) == ([0, 1], True, 140)
    assert not any(seen.guessed for seen in mended)


def test_a_known_number_of_animals_has_a_position_in_every_frame():
    late = Animal(RED, (2, 30, 30), (20, 220, 30))
    hides = Animal(WHITE, (0, 30, 110), (3, 100, 110)), Animal(WHITE, (15, 200, 90), (20, 100, 90))
    dropping = Animal(WHITE, (1, 60, 70), (20, 60, 70), sides=(4, 4))
    found = analyse([late, *hides, dropping], steady(20), objects=2)
    assert [len(step.objects) for step in found.steps[60:]] == [2] * 140
    _, mended = repaired(found)
    assert [(seen.frame, seen.track) for seen in mended] == [(n, k) for n in range(200) for k in (1, 2)]
    hider, walker = mended[::2], mended[1::2]
    assert errors(walker, [late])[0] < 8
    assert [seen.guessed for seen in (walker[10], walker[100], hider[10], hider[100])] == [
        True,
        False,
        False,
        True,
    ]
    assert hider[100].centroid == pytest.approx((100, 110), abs=1)
    assert (hider[180].centroid, hider[180].guessed) == (pytest.approx((140, 90), abs=1), False)


def test_a_known_animal_is_not_lost_to_a_stain_that_was_there_first_or_to_a_hand():
    stain = Animal(WHITE, (0, 60, 30), (12, 60, 30), sides=(60, 40))
    mouse = Animal(RED, (3, 30, 110), (7, 150, 110), (12, 150, 110))
    hand = Animal(WHITE, (8, 240, 40), (11, 130, 40), sides=(50, 40))
    found = analyse([stain, mouse, hand], steady(12), objects=1)
    assert errors([seen for seen in found.sightings if seen.time > 5], [mouse])[0] < 1
    assert errors([seen for seen in repaired(found)[1] if seen.time < 5], [stain])[0] > 50


def test_a_known_number_holds_across_a_gap_in_the_recording():
    animals = (
        Animal(RED, (0, 30, 30), (3, 120, 30), (60, 40, 110), (63, 130, 110)),
        Animal(BLUE, (0, 30, 110), (3, 120, 110), (60, 40, 30), (63, 130, 30)),
    )
    found = analyse(animals, [*steady(3), *steady(3, start=60)], objects=2)
    _, mended = repaired(found)
    error, followed = errors(mended, animals)
    assert (len(found.tracks), len(mended), followed, error < 2) == (4, 120, [0, 1], True)


@pytest.mark.parametrize("objects", [None, 2])
def test_an_empty_recording_has_no_tracks(objects):
    repair, mended = repaired(analyse([], steady(2), objects=objects))
    assert (repair.count, mended, repair.doubts) == (0, [], [])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("objects", [None, 5])
def test_any_crowd_gives_ordered_rows_within_the_frame_and_numbers_without_gaps(seed, objects):
    random = np.random.default_rng(seed)
    places = [[(time, *random.uniform(-20, np.add(SIZE, 20))) for time in (0, 3, 6, 9)] for _ in range(6)]
    crowd = [Animal(random.integers(150, 255, 3).tolist(), *each) for each in places]
    repair, mended = repaired(analyse([*crowd, post(100, 115)], steady(9), objects=objects))
    keys = [(seen.frame, seen.track) for seen in mended]
    assert keys == sorted(set(keys))
    assert {seen.track for seen in mended} == set(range(1, repair.count + 1))
    assert all(seen.time == pytest.approx(seen.frame / 10) for seen in mended)
    boxes = np.array([seen.box for seen in mended])
    assert boxes[:, :2].min() >= 0 < boxes[:, 2:].min()
    assert (boxes[:, :2] + boxes[:, 2:] <= np.add(SIZE, 1)).all()
    assert not objects or len(mended) == objects * 90


@pytest.mark.xfail(strict=True, reason="one earlier passer-by is too little to cut a couple in two")
def test_a_couple_that_never_parts_is_two_once_the_usual_size_is_known():
    alone = Animal(RED, (0, -15, 70), (3, 270, 70), sides=(14, 26))
    couple = [Animal(color, (4, -15, y), (7, 270, y), sides=(14, 26)) for color, y in ((RED, 58), (BLUE, 83))]
    _, mended = repaired(analyse([alone, *couple], steady(7.5, 15)))
    crossing = [seen for seen in mended if 100 < seen.centroid[0] < 160]
    error, followed = errors(crossing, [alone, *couple])
    assert (followed, error < 4) == ([0, 1, 2], True)


def test_each_arena_keeps_its_animal_though_they_touch_at_the_wall():
    animals = [
        Animal(WHITE, (0, 200, 70), (2, 136, 70), (3, 136, 70), (5, 220, 40)),
        Animal(WHITE, (0, 50, 70), (2, 120, 70), (3, 120, 70), (5, 30, 100)),
    ]
    outside = Animal(RED, (0, 20, 135), (5, 230, 135))
    zones = [
        {"name": name, "kind": "arena", "points": [(x, 0), (x + 0.5, 0), (x + 0.5, 0.85), (x, 0.85)]}
        for name, x in (("right", 0.5), ("left", 0))
    ]
    found = analyse([*animals, outside], steady(5), zones=zones)
    repair, mended = repaired(found)
    assert (repair.count, repair.doubts, len(mended)) == (2, [], 100)
    assert all(errors(mended[index::2], [each])[0] < 4 for index, each in enumerate(animals))


def test_animals_that_come_out_of_a_shelter_are_known_by_their_coats():
    animals = [
        Animal(RED, (0, 20, 70), (3, 128, 70), (11, 128, 70), (14, 236, 70)),
        Animal(BLUE, (0, 236, 70), (3, 128, 70), (11, 128, 70), (14, 20, 70)),
    ]
    _, mended = repaired(analyse([*animals, post(95, 160)], steady(14), objects=2))
    error, followed = errors([seen for seen in mended if abs(seen.centroid[0] - 128) > 60], animals)
    assert (followed, error < 3) == ([0, 1], True)


def test_a_cable_does_not_move_a_known_animal():
    mouse = Animal(WHITE, (0, 40, 100), (3, 130, 100), (6, 130, 100), sides=(30, 18))

    def cable(image, time):
        cv2.line(image, np.int32(mouse.at(time)), (round(128 + 60 * np.sin(3 * time)), 0), WHITE)

    assert errors(repaired(analyse([mouse, cable], steady(6), objects=1))[1], [mouse])[0] < 2
