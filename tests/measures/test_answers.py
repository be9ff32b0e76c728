"""Arenas, warnings, speeds, movements, visits and positions, from made-up rows."""

import math

import numpy as np
import pytest

from bgsub_app import Settings, job
from bgsub_app.batch.index import write_index
from bgsub_app.batch.summary import Batch, Entry
from bgsub_app.cli import main
from bgsub_app.measures import measure, track
from bgsub_app.measures.movements import movements
from bgsub_app.outputs.text import figure
from bgsub_app.results.exports.files import remake_report
from bgsub_app.results.manifest import Manifest
from tests.jobs.footage import read_report, read_table
from tests.measures.test_meter import CENTRE, ROAD, SIZE, measured, observed, through
from tests.review.stored import Walk, box_zone, store, store_rows

GATE = {"name": "gate", "points": [(0.5, 0), (0.5, 1)]}
WELLS = [box_zone(name, "arena", n / 3, (n + 1) / 3) for n, name in enumerate(["A1", "=A2", "<b>A3"])]


def scale(unit):
    """Ten pixels of 640 to the unit."""
    return {"points": [(0, 0.5), (1, 0.5)], "length": 64, "unit": unit}


def unseen(rows, start, end):
    return [seen._replace(guessed=start < seen.time <= end) for seen in rows]


def warnings(folder, *tracks, **settings):
    store_rows(folder, [seen for rows in tracks for seen in rows], SIZE, Settings(**settings))
    return job.Results(folder).report.warnings


def pacing(x, track, seconds=10):
    return list(observed(lambda now: x + 240j + 80j * math.sin(now), seconds, noise=0.5, track=track))


def test_each_arena_has_a_row_in_its_order_and_every_table_of_tracks_names_it(tmp_path):
    strays = list(observed(through((0, 410 + 99j), (1, 440 + 99j), (10, 600 + 99j)), 10, track=1))
    zones = [*WELLS, box_zone("left", "measure", 0.1, 0.2), box_zone("right", "measure", 0.8, 0.9)]
    across = {"name": "across", "points": [(0, 0.55), (1, 0.55)]}
    warnings(tmp_path, strays, pacing(100, 2), zones=zones, lines=[across], calibration=scale("mm"))
    remake_report(tmp_path)
    objects = read_table(tmp_path / "objects.csv")
    assert [(row["arena"], row["track"]) for row in objects] == [("A1", "2"), ("'=A2", ""), ("<b>A3", "1")]
    assert [row["seconds_in_left"] for row in objects] == ["10.0", "", ""]
    for name in "objects_by_time", "zones", "zones_by_time", "visits", "crossings", "positions", "tracks":
        named = {(row["track"], row["arena"]) for row in read_table(tmp_path / f"{name}.csv")}
        assert named == {("2", "A1")} | ({("1", "<b>A3")} if name != "crossings" else set()), name
    assert [row["zone"] for row in read_table(tmp_path / "zones.csv")] == ["right", "left"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("Nothing was found in =A2" in page, "<b>A3" in page, "Freezing" in page) == (True, False, True)


def test_a_plate_with_a_zone_in_each_well_is_not_measured_well_against_well(monkeypatch):
    tested, depth_in = [], track.depth_in
    monkeypatch.setattr(track, "depth_in", lambda zone, *rest: tested.append(zone) or depth_in(zone, *rest))
    edges = np.linspace(0, 1, 41).tolist()
    zones = [box_zone(f"A{n}", "arena", *edges[n : n + 2]) for n in range(40)]
    zones += [box_zone(f"centre {n}", "measure", edges[n] + 0.01, edges[n + 1] - 0.01) for n in range(40)]
    rows = sorted(
        seen for n in range(40) for seen in observed(lambda _, n=n: 16 * n + 8 + 99j, 1, track=n + 1)
    )
    objects = measured(rows, zones=zones).objects
    assert [(each.arena, *each.zones) for each in objects] == [(f"A{n}", f"centre {n}") for n in range(40)]
    assert len(tested) == 40


def test_time_in_which_an_animal_is_unseen_is_neither_freezing_nor_stillness():
    [animal] = measured(unseen(observed(lambda _: 99 + 99j, 60), 10, 50), objects=1).objects
    assert (animal.guessed_seconds, animal.still_seconds, animal.freezing_seconds) == pytest.approx(
        (40, 20, 20)
    )
    assert (animal.freezing_bouts, animal.flaws.longest_guess) == (2, (10, 50))


def test_clean_footage_gets_no_warning(tmp_path):
    darts = through((0, 300 + 99j), (5, 300 + 99j), (5.2, 300 + 299j), (10, 300 + 299j))
    tracks = pacing(100, 1), observed(darts, 10, track=2), unseen(pacing(500, 3), 2, 5)
    assert warnings(tmp_path, *tracks, zones=WELLS) == []
    cars = (observed(lambda now: 500 * now + 99j, 1.2, box=lambda _: (60, 25), track=n) for n in (1, 2))
    assert warnings(tmp_path, *cars, lines=[GATE]) == []


def test_too_few_animals_are_named_with_the_moment_and_summed_up(tmp_path):
    [text] = warnings(tmp_path, pacing(100, 1), pacing(300, 2, seconds=4), objects=2)
    assert text.startswith("Only 1 of 2 animals was found from 0:04.0 to 0:10.0. Check")
    [text] = warnings(tmp_path, pacing(300, 1), pacing(350, 2), zones=WELLS)
    assert "No animal was found in arena A1 from 0:00.0 to 0:10.0; likewise arena <b>A3." in text
    never_seen = unseen(pacing(300, 2), -1, 10)
    assert warnings(tmp_path, pacing(100, 1), never_seen, objects=2)[0].startswith("Only 1 of 2")


def test_guessed_tracks_and_jumps_get_one_warning_each(tmp_path):
    hidden = [unseen(pacing(20 * n, n), 2, 9) for n in range(1, 13)]
    jumping = observed(lambda now: 300 + 20 * now + (99j if now < 6 else 400j), 10, track=13)
    guessed, jumps = warnings(tmp_path, *hidden, jumping, objects=13)
    assert (
        "Track 1 is mostly guessed: it is unseen for 70% of its time, longest from 0:02.0 to 0:09.0"
        in guessed
    )
    assert "likewise tracks 2, 3, 4, 5, 6, 7, 8, 9 and 3 more." in guessed
    assert jumps.startswith("Track 13 jumps at 0:06.0, and may have passed to another object. Watch")


def test_a_warning_reaches_the_report_the_page_the_terminal_and_a_batchs_summary(tmp_path, capsys):
    out, car = (
        tmp_path / "results/a.mp4",
        observed(lambda now: 500 * now + 99j, 1.2, 5, box=lambda _: (60, 25)),
    )
    [text] = warnings(out, car, lines=[GATE], calibration=scale("m"))
    assert text.startswith("Objects cross too quickly for 5 frames a second")
    assert main(["report", str(out)]) == 0
    said, page = capsys.readouterr().err, (out / "report.html").read_text(encoding="utf-8")
    assert (text in said, text in page, read_report(out)["warnings"]) == (True, True, [text])
    assert "gate, right: median 180 km/h" in said
    assert "Freezing" not in page
    (manifest := Manifest(tmp_path)).begin()
    own = {"a.mp4": {"heading": "north"}}  # a study's column from before bgsub had one of that name
    write_index(manifest, Batch("trials", {"a.mp4": Entry.of("a.mp4", out)}, values=own))
    assert text in (tmp_path / "index.html").read_text(encoding="utf-8")
    [summed], [tidy] = read_table(tmp_path / "summary.csv"), read_table(tmp_path / "study.csv")
    assert (summed["warnings"], tidy["warnings"]) == (text, text)
    assert (tidy["heading"], tidy["bgsub_heading"]) == ("north", "90.0")


@pytest.mark.parametrize(
    ("unit", "speed", "named"),
    [("m", 36, "km/h"), ("ft", 6.818, "mph"), ("cm", 10, "cm/s"), ("", 100, "px/s")],
)
def test_the_speed_is_that_at_the_line(unit, speed, named):
    path = through((0, 300 + 90j), (5, 300 + 140j), (7, 300 + 340j), (7.2, 300 + 440j))
    rows = [seen._replace(centroid=(300, 250)) if seen.frame == 140 else seen for seen in observed(path, 7.2)]
    settings = {"calibration": scale(unit)} if unit else {}
    crossing = measured(rows, lines=[ROAD], **settings).crossings[-1]
    assert (crossing.speed, crossing.speed_unit, crossing.heading) == (pytest.approx(speed, 0.01), named, 180)


def test_a_lorry_that_is_still_coming_into_view_has_its_speed_at_the_line():
    fronts = observed(lambda now: 100 * now + 240j, 6, box=lambda now: (round(200 * now) + 1, 60))
    [crossing] = measured(fronts, lines=[{"name": "near", "points": [(0.1, 0), (0.1, 1)]}]).crossings
    assert crossing.speed == pytest.approx(200, 0.02)


def test_the_85th_percentile_is_in_the_report_and_in_the_counts(tmp_path):
    walks = [Walk(20 * n, 20 * n + 10 / (n + 1), x=(5, 105)) for n in range(5)]  # 10 to 50 pixels a second
    metres = {"points": [(0, 0.5), (1, 0.5)], "length": 160, "unit": "m"}
    store(tmp_path, walks, settings=Settings(lines=[GATE], calibration=metres, bin_seconds=600))
    [speed] = remake_report(tmp_path).speeds
    assert (speed.median, speed.percentile_85) == pytest.approx((3.6 * 30, 3.6 * 44), 0.03)
    left, right = read_table(tmp_path / "counts.csv")
    assert (left["speed_85"], float(right["speed_85"]), right["speed_unit"]) == (
        "",
        speed.percentile_85,
        "km/h",
    )


def test_turning_movements_are_counted_from_line_to_line_whatever_zone_lies_between(tmp_path):
    arms = {"west": [(0.1, 0), (0.1, 1)], "east": [(0.9, 0), (0.9, 1)], "south": [(0.2, 0.9), (0.8, 0.9)]}
    lines = [{"name": name, "points": points} for name, points in arms.items()]
    ends = 630 + 240j, 320 + 470j, 320 + 470j
    cars = [
        list(observed(through((0, 20 + 240j), (3, 320 + 240j), (6, end)), 6, track=n))
        for n, end in enumerate(ends, 1)
    ]
    warnings(tmp_path, *cars, lines=lines)
    remake_report(tmp_path)
    counts = [
        (row["origin"], row["destination"], row["count"]) for row in read_table(tmp_path / "movements.csv")
    ]
    assert counts == [("west", "east", "1"), ("west", "south", "2")]
    settings = Settings(lines=lines, zones=[CENTRE])
    found = movements(measure(cars[0], settings, SIZE), settings)
    assert [each[1:3] for each in found] == [("west", "centre"), ("centre", "east"), ("west", "east")]


def test_visits_add_up_to_the_time_and_the_entries(monkeypatch):
    monkeypatch.setattr(track, "PIECE", 30)
    [animal] = measured(observed(through((0, 240j), (6, 600 + 240j), (12, 240j)), 12), zones=[CENTRE]).objects
    assert [each[:2] for each in animal.visits] == [pytest.approx((1.6, 4.8)), pytest.approx((7.2, 10.4))]
    assert animal.zones["centre"][:2] == pytest.approx((sum(each.seconds for each in animal.visits), 2))


def test_positions_are_the_grounds_own_and_a_heading_holds_at_rest(tmp_path):
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    ground = {"points": corners, "ground": [(1000, 548), (1064, 548), (1064, 500), (1000, 500)], "unit": "m"}
    warnings(tmp_path, observed(through((0, 300 + 300j), (2, 100 + 100j), (4, 100 + 100j)), 4))
    remake_report(tmp_path)
    assert not (tmp_path / "positions.csv").exists()
    remake_report(tmp_path, {"calibration": ground})
    first, *_, last = read_table(tmp_path / "positions.csv")
    assert [float(row[axis]) for row in (first, last) for axis in "xy"] == pytest.approx(
        [1030, 518, 1010, 538]
    )
    [whole] = read_table(tmp_path / "objects.csv")
    assert (first["heading"], last["heading"], whole["heading"], last["unit"]) == ("", "315.0", "315.0", "m")


def test_a_figure_has_three_digits_and_no_exponent():
    assert [*map(figure, (0, 0.00001234, 2.5, 99.96, 12345.6))] == ["0", "0.0000123", "2.5", "100", "12,346"]
