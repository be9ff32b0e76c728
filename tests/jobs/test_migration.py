"""Folders with journals and decisions, as the second release wrote them. Never write the archive anew."""

import shutil
from codecs import BOM_UTF8
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

from bgsub_app import Settings, job
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.watch.retention import Retention
from tests.jobs.footage import contents, read_report, read_table
from tests.review.agreement import check_batch, check_run, column, shown
from tests.watch.simulation import at

YARD = "batch/results/yard 2024-05-10 21-14-50.mp4"


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "released/results-2.zip", tmp_path)
    return tmp_path


def cards(folder):
    items = Catalogue(folder).load().items()
    return [
        (item.kind, item.number, item.start, item.end, *item.verdict, len(item.crops) > 0) for item in items
    ]


def test_its_items_and_verdicts_read_as_that_release_read_them_and_reading_changes_nothing(bgsub, old):
    before = contents(old)
    expected = [
        ("event", 1, 1.0, 5.5, "", ""),
        ("track", 1, 1.0, 5.0, "kept", "fox"),
        ("track", 2, 1.5, 4.4, "", ""),
        ("track", 5, 4.5, 5.4, "", ""),
        ("event", 2, 9.0, 11.0, "rejected", ""),
        ("track", 3, 9.0, 10.9, "rejected", ""),
        ("event", 3, 15.0, 17.0, "kept", ""),
        ("track", 4, 15.0, 16.9, "kept", "cat"),
        ("dismissal", 0, 20.0, 20.1, "", ""),
    ]
    assert [card[:6] for card in cards(old / "batch")] == expected
    found = cards(old / "batch")
    assert sum(card[6] for card in found) >= 5
    assert contents(old) == before
    assert bgsub("report", old / "batch")[0] == 0
    for name in ("journal", "tracks", "dismissed", "snapshots"):
        (old / YARD / f"{name}.jsonl").unlink()
    assert cards(old / "batch") == found


def test_its_tables_are_made_again_the_same_but_for_what_disagreed(bgsub, old):
    out, before = old / YARD, contents(old)
    events, counts, report = read_table(out / "events.csv"), read_table(out / "counts.csv"), read_report(out)
    (out / "report.html").unlink()  # so that tracks.csv is made again too
    assert bgsub("report", old / "batch")[0] == 0
    for name in "objects", "objects_by_time", "zones", "zones_by_time", "crossings":  # with further columns
        path = out / f"{name}.csv"
        then, now = (each.decode("utf-8-sig").splitlines() for each in (before[path], path.read_bytes()))
        assert [new[: len(line) + 1] for line, new in zip(then, now, strict=True)] == [f"{n}," for n in then]
    same = [out / "tracks.csv", out / "doubts.csv", out / "decisions.jsonl", *out.glob("dismissed/*")]
    assert [
        path.name for path in same if before[path] not in (path.read_bytes(), BOM_UTF8 + path.read_bytes())
    ] == []
    totals = Counter()  # counts.csv now has a row for each label
    for row in read_table(out / "counts.csv"):
        totals[tuple(row[key] for key in counts[0] if key != "count")] += int(row["count"])
    assert list(totals.items()) == [
        (tuple(cell for key, cell in row.items() if key != "count"), int(row["count"])) for row in counts
    ]
    events[0] |= {"tracks": "3", "track_numbers": "1 | 2 | 5"}  # after the split
    assert read_table(out / "events.csv") == events
    report["settings"] |= Settings().model_dump(include={"detector", "detector_model"})  # which are newer
    assert [key for key, value in report.items() if read_report(out)[key] != value] == ["events"]
    rows = [(row["status"], row["events"], row["tracks"]) for row in read_table(old / "batch/summary.csv")]
    assert rows == [("complete", "2", "4"), ("failed", "", "")]
    assert "<h1>archive</h1>" in (old / "batch/index.html").read_text(encoding="utf-8")
    check_batch(old / "batch")


def test_segments_get_one_time(bgsub, old):
    out = old / "segments"
    assert column(out / "objects.csv", "when")[1] == "2024-05-10 12:00:09"
    bgsub("report", out)
    assert column(out / "objects.csv", "when") == column(out / "events.csv", "when")
    assert [(e.file, e.file_time, e.decision_label) for e in job.Results(out).events] == [
        ("2024-05-10 12-00-00.mp4", 1, ""),
        ("2024-05-10 12-00-10.mp4", 1, "badger"),
    ]
    check_run(out)


def test_a_killed_run_has_the_events_of_its_journal(bgsub, old):
    out = old / "killed"
    assert read_report(out)["events"] == []
    for name in ("journal.jsonl", "tracks.csv"):  # as a power cut tears them
        with (out / name).open("ab") as file:
            file.write(b"81,8")
    assert bgsub("report", out)[0] == 0
    assert column(out / "events.csv", "start") == ["1.0", "9.0"]
    check_run(out)


def test_a_watch_whose_clock_was_set_back_finds_what_was_kept_and_deletes_only_the_rest(bgsub, old):
    for _ in ("as it was", "migrated"):
        events = shown(Catalogue(old / "watch").load())
        assert [(e.number, e.time_text[11:19], e.verdict.status) for e in events] == [
            (2, "11:55:02", ""),
            (1, "12:00:02", "kept"),
        ]
        Retention(old / "watch", None, 1e-9, pytest.fail).enforce(
            datetime.fromtimestamp(at("2026-05-12")), ()
        )
        assert [path.name for path in old.glob("watch/*/*/clips/*")] == ["event-0001.mp4"]
        assert bgsub("report", old / "watch")[0] == 0
    check_run(old / "watch/gate/2026-05-10")


def test_overwriting_it_leaves_no_journal(bgsub, old, blink):
    assert bgsub("run", blink, "--out", old / YARD, "--overwrite")[0] == 0
    assert sorted(path.name for path in (old / YARD).glob("*.jsonl")) == [
        ".bgsub-manifest.jsonl",
        "decisions.jsonl",
    ]
