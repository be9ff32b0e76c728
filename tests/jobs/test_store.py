"""The store, against a kill, readers during a run, a drive without locks, and a full disk."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bgsub_app import SourceError, job
from bgsub_app.results import records
from bgsub_app.results.records import Episode
from bgsub_app.results.view import View
from tests.jobs.footage import command, contents, read_table
from tests.jobs.test_faults import in_private_mounts, long_video  # noqa: F401
from tests.review.agreement import check_run, column
from tests.review.stored import Walk, appending, store

ROOT = Path(__file__).parents[2]
KILLED_WHILE_WRITING = """
import os, sys
from pathlib import Path
from bgsub_app.tracking.records import Observation
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.store_writer import StoreWriter

Manifest(Path(sys.argv[1])).claim("store.sqlite")
with (store := StoreWriter(Path(sys.argv[1]))).transaction():
    store.add_rows(Observation(n, n / 10, 1, (1, 1), (0, 0, 2, 2), 4, 1, ()) for n in range(90, 80_000))
    store.spill()
    os._exit(0)
"""


@pytest.fixture(scope="module")
def finished(video, tmp_path_factory):
    job.run(video, out := tmp_path_factory.mktemp("finished"))
    return out


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "out ?#%é".replace("?", "" if os.name == "nt" else "?"))


@pytest.fixture(scope="module")
def without_locks(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("gcc"):
        pytest.skip("needs Linux and a C compiler")
    library = tmp_path_factory.mktemp("locks") / "no_locks.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, ROOT / "tests/jobs/no_locks.c"], check=True)
    return os.environ | {"LD_PRELOAD": str(library)}


def kill_while_writing(out, environment=None):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, out], check=True, env=environment)
    assert (out / "store.sqlite-journal").exists()


def test_a_kill_within_a_commit_costs_only_that_commit(bgsub, video, out, monkeypatch):
    before = list(job.Results(out).observations())
    kill_while_writing(out)
    monkeypatch.setattr("bgsub_app.results.manifest._GRACE_SECONDS", -1)  # it is read much later
    assert list(job.Results(out).observations()) == before
    assert bgsub("run", video, "--out", out, "--overwrite")[0] == 0


def test_a_new_run_takes_nothing_from_the_half_commit_of_a_killed_one(bgsub, blink, out):
    kill_while_writing(out)
    assert bgsub("run", blink, "--out", out, "--overwrite")[0] == 0
    assert (job.Results(out).report.frames, job.Results(out).tracks) == (3, [])


def test_readers_during_a_run_always_see_whole_events(launch, long_video, tmp_path):  # noqa: F811
    process, counts = launch("run", long_video, "--out", tmp_path, "--json-lines", "--end", 200), []
    process.stdout.readline()
    while process.poll() is None:
        results = job.Results(tmp_path)
        counts.append(len(results.events))
        assert all(event.track_numbers and results.jpeg(event.thumbnail) for event in results.events)
    assert (process.returncode, counts, len(set(counts)) > 1) == (0, sorted(counts), True)
    check_run(tmp_path)


def test_a_reader_that_holds_the_store_delays_records_and_loses_none(video, tmp_path):
    def on_event(event):
        if event.number == 1:
            reader.execute("ATTACH ? AS results", [str(tmp_path / "store.sqlite")])
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM results.records")
        else:
            assert column(tmp_path / "events.csv", "event") == ["1"]
            reader.execute("COMMIT")

    with closing(sqlite3.connect(":memory:", isolation_level=None)) as reader:
        assert len(job.run(video, tmp_path, on_event=on_event).events) == 2
    check_run(tmp_path)


def test_a_drive_without_locks_takes_a_run_a_kill_and_a_report(video, finished, tmp_path, without_locks):
    def run(*line):
        return subprocess.run(line, env=without_locks, capture_output=True, text=True)

    plain = f"import sqlite3; sqlite3.connect({str(tmp_path / 'plain')!r}, 0).execute('CREATE TABLE t (n)')"
    assert run(sys.executable, "-c", plain).returncode != 0
    out = tmp_path / "out"
    assert run(*command("run", video, "--out", out)).returncode == 0
    kill_while_writing(out, without_locks)
    assert run(*command("report", out)).returncode == 0
    assert read_table(out / "objects.csv") == read_table(finished / "objects.csv")


def test_a_watch_that_starts_on_a_full_disk_says_so_and_stores_all_once_there_is_room(tmp_path):
    script = """
import os
from pathlib import Path
from tests.watch.simulation import at, simulate, visit

def free():
    print("freed")
    os.remove("disk/filler")

noon = at("2026-05-10 12:00")
simulate(Path("disk/out"), {"gate": [*visit(noon), (noon + 9, free), *visit(noon + 60)]}, on_say=print)
"""
    (tmp_path / "disk").mkdir()
    shell = 'mount -t tmpfs -o size=8m none disk && ! cat /dev/zero > disk/filler && "$@" && cp -r disk copy'
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    done = in_private_mounts(shell, sys.executable, "-c", script, cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    assert "cannot be written: No space left" in done.stdout.partition("freed")[0]
    assert column(tmp_path / "copy/out/gate/2026-05-10/events.csv", "event") == ["1", "2"]
    check_run(tmp_path / "copy/out/gate/2026-05-10")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"my notes" * 99, "is not a store of bgsub's, or is damaged"),
        (lambda data: b"", "is not a store of bgsub's, or is damaged"),
        (lambda data: data[: len(data) // 2], "is not a store of bgsub's, or is damaged"),
        (lambda data: data.replace(b'"peak"', b'"beak"'), "is not a store of bgsub's, or is damaged"),
        (lambda data: data[:63] + b"\2" + data[64:], "has format 2"),
    ],
)
def test_a_bad_store_gets_one_line(bgsub, out, damage, words):
    (out / "store.sqlite").write_bytes(damage((out / "store.sqlite").read_bytes()))
    before = contents(out)
    status, printed = bgsub("report", out)
    assert (status, printed.err.count("\n"), contents(out)) == (1, 1, before)
    assert words in printed.err


def test_every_export_comes_back_from_the_store(bgsub, out):
    exports = {
        path: data for path, data in contents(out).items() if path.suffix in (".csv", ".json", ".html")
    }
    for path in exports:
        path.unlink()
    assert bgsub("report", out)[0] == 0
    assert exports.items() <= contents(out).items()


def test_a_store_names_no_file_outside_its_folder(tmp_path):
    (tmp_path / "secret").write_bytes(b"secret")
    store(out := tmp_path / "out", [Walk(1, 2)])
    with appending(out) as writer:
        names = {"picture": "../secret", "frame": "../secret"}
        writer.add(
            records.EPISODE, Episode(reason="light", start=5, end=6, time=5, box=(0, 0, 9, 9), **names)
        )
    [item] = View(out).dismissals
    assert item.run.jpeg(item.thumbnail) == b""


def test_damaged_decisions_are_named_before_a_run_removes_anything(video, out):
    (out / "decisions.jsonl").write_text("my notes\n")
    before = contents(out)
    with pytest.raises(SourceError, match="is not a list of bgsub's decisions"):
        job.run(video, out, options=job.Options(overwrite=True))
    assert contents(out) == before
