"""Missed animals and crossings that the user points at."""

import json

import pytest

from bgsub_app import Settings, job
from bgsub_app.results import summary, view
from bgsub_app.results.decisions import Verdict
from bgsub_app.results.exports.files import remake_report
from bgsub_app.review import edits, pointing
from bgsub_app.review.catalogue import Catalogue
from tests.jobs.footage import read_table
from tests.measures.test_answers import GATE, WELLS, pacing, unseen
from tests.measures.test_meter import SIZE, observed
from tests.review.agreement import check_run
from tests.review.stored import Walk, store, store_rows


def opened(folder):
    catalogue = Catalogue(folder).load()
    return catalogue, catalogue.runs[folder]


def point(catalogue, text, time, place):
    [run] = catalogue.runs.values()
    [offer] = (each for each in pointing.offers(run, time, place) if each.text.startswith(text))
    catalogue.commit(pointing.decisions(run, time, offer))


def agreed(folder):
    report = remake_report(folder, mot=True)
    check_run(folder)
    return report


def test_a_missed_crossing_counts_takes_a_label_and_can_be_rejected_and_undone(tmp_path):
    store(tmp_path, [Walk(0, 4)], settings=Settings(lines=[GATE]))
    catalogue, run = opened(tmp_path)
    for _ in range(2):  # two more, hidden in the one track
        point(catalogue, "A missed crossing of gate: right", 2.5, (0.47, 0.45))
    catalogue.decide([(run.tracks[3], Verdict("kept", "bicycle"))])
    assert [each.count for each in agreed(tmp_path).counts] == [0, 3]
    added = [row for row in read_table(tmp_path / "crossings.csv") if row["added"] == "1"]
    assert [(row["track"], row["time"], row["x"], row["speed"], row["label"]) for row in added] == [
        ("2", "2.5", "79.5", "", ""),
        ("3", "2.5", "79.5", "", "bicycle"),
    ]
    catalogue.decide([(run.tracks[2], Verdict("rejected"))])
    assert (agreed(tmp_path).counts[1].count, run.tracks[1].verdict) == (2, Verdict())
    for _ in range(4):
        catalogue.undo()
    assert (agreed(tmp_path).counts[1].count, list(run.tracks)) == (1, [1])


def test_an_added_crossing_rests_once_the_analysis_has_it_or_its_line_is_gone(tmp_path):
    store(tmp_path, [Walk(0, 4), Walk(20, 24)], settings=Settings(lines=[GATE]))
    point(opened(tmp_path)[0], "A missed crossing of gate: right", 12.5, None)
    assert agreed(tmp_path).counts[1].count == 3
    assert remake_report(tmp_path, {"lines": [GATE | {"name": "other"}]}).tracks == 2
    store(tmp_path, [Walk(0, 4), Walk(10, 14), Walk(20, 24)], settings=Settings(lines=[GATE]))
    assert (job.Results(tmp_path).report.counts[1].count, len(opened(tmp_path)[1].dormant)) == (3, 1)


def test_an_animal_that_never_moved_fills_its_arena_and_is_still_between_two_points(tmp_path):
    store_rows(tmp_path, pacing(100, 1) + pacing(500, 2), SIZE, Settings(zones=WELLS))
    catalogue, run = opened(tmp_path)
    assert [each.text for each in pointing.offers(run, 5, (0.5, 0.5))] == ["A missed animal is here"]
    point(catalogue, "A missed animal", 0.2, (0.5, 0.5))
    [warning] = agreed_with_arenas(tmp_path)
    assert warning.startswith("Track 3 (=A2) is mostly guessed")
    point(catalogue, "Track 3", 9.8, (0.501, 0.5))
    assert agreed_with_arenas(tmp_path) == []
    row = read_table(tmp_path / "objects.csv")[1]
    assert [row[key] for key in ("track", "seconds", "distance", "added")] == ["3", "10.0", "0.0", "1"]
    assert float(row["still_seconds"]) == pytest.approx(9.6, abs=0.1)
    with pytest.raises(edits.EditError, match="that you added"):
        edits.choices("split", [run.tracks[3]], 5)


def agreed_with_arenas(folder):
    report = remake_report(folder)
    assert report.tracks == len(read_table(folder / "objects.csv")) == 3
    return report.warnings


def test_a_lost_animal_goes_by_way_of_the_points_and_no_sighting_changes(tmp_path):
    rows = unseen(observed(lambda _: 100 + 240j, 10), 2, 8)
    store_rows(tmp_path, rows, SIZE, Settings(objects=1, lines=[GATE]))
    catalogue, run = opened(tmp_path)
    assert "Track 1 is here" not in [each.text for each in pointing.offers(run, 1, (0.5, 0.5))]
    point(catalogue, "Track 1", 5, (400 / 640, 0.5))
    assert [each.count for each in agreed(tmp_path).counts] == [1, 1]
    results = job.Results(tmp_path)
    assert results.measures.objects[0].distance == pytest.approx(600, 0.02)
    assert [seen[:3] for seen in results.counted()] == [seen[:3] for seen in rows]
    assert [seen.guessed for seen in results.observations()] == [seen.guessed for seen in rows]
    catalogue.undo()
    assert job.Results(tmp_path).measures.objects[0].distance == 0


def test_points_carry_a_track_on_beyond_its_end_in_the_recordings_own_frames(tmp_path):
    later = [seen._replace(frame=seen.frame + 100, time=seen.time + 60) for seen in pacing(500, 2, 4)[50:]]
    settings, report = Settings(lines=[GATE]), {"fps": 25, "gaps": [(3.96, 60)]}
    store_rows(tmp_path, [*observed(lambda now: 100 + 100 * now + 240j, 1), *later], SIZE, settings, **report)
    catalogue, run = opened(tmp_path)
    point(catalogue, "Track 1", 3, (400 / 640, 0.5))
    point(catalogue, "A missed animal", 61, (0.1, 0.1))
    assert [run.rows_of(run.tracks[number])[-1][:2] for number in (1, 3)] == [(75, 3), (125, 61)]
    assert (run.tracks[1].end, agreed(tmp_path).counts[1].count) == (3, 1)


def test_a_decision_of_an_earlier_release_holds_and_is_measured_once(tmp_path, monkeypatch):
    store(tmp_path, [Walk(0, 4), Walk(10, 14)], settings=Settings(lines=[GATE]))
    catalogue, run = opened(tmp_path)
    catalogue.decide([(run.tracks[1], Verdict("rejected"))])
    header, line = (file := tmp_path / "decisions.jsonl").read_text().splitlines()
    earlier = {
        key: value for key, value in json.loads(line).items() if key not in ("line", "direction", "found")
    }
    file.write_text(f"{header}\n{json.dumps(earlier)}\n")
    calls, measure = [], view.measure
    monkeypatch.setattr(view, "measure", lambda *given: calls.append(given) or measure(*given))
    assert summary.Summary(view.View(tmp_path)).report.tracks == remake_report(tmp_path).tracks == 1
    assert len(calls) == 1
