import logging
import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from distributed import LocalCluster

from bgsub_app.batch.archive import survey
from bgsub_app.batch.runner import run_batch
from tests.jobs.footage import (
    crossing,
    ffmpeg,
    link,
    read_report,
    read_table,
    steady,
    unpack_released,
    wait_for,
    write_video,
)

NAMES = [f"day {number}.mp4" for number in range(4)]


def summary(out):
    return {row["video"]: row for row in read_table(out / "summary.csv")}


def results(out):
    """What must not depend on how a batch was run."""
    names = "*.csv", "*.jpg", "index.html"
    return {path.relative_to(out): path.read_bytes() for name in names for path in out.rglob(name)}


def finished(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("results/*/report.json")}


def is_at_work(process):
    return any(file.path.endswith("tracks.csv") for file in process.open_files())


def freeze_at_work(candidates):
    """Stop one of the processes in the middle of a video, and return it."""

    def attempt():
        for process in filter(is_at_work, candidates()):
            process.suspend()
            if is_at_work(process):
                return process
            process.resume()
        return None

    return wait_for(attempt)


@pytest.fixture(scope="module")
def archive(video, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for loops, name in enumerate(NAMES, 1):
        ffmpeg("-stream_loop", loops, "-i", video, "-c", "copy", folder / name)
    return folder


@pytest.fixture(scope="module")
def straight_through(archive, tmp_path_factory):
    out, seen = tmp_path_factory.mktemp("through"), []
    rows = run_batch(archive, out, jobs=1, progress=seen.append)
    assert [row.events for row in rows] == [10, 8, 6, 4]
    assert (seen[-1].ended, seen[-1].videos, seen[-1].share) == (4, 4, 1)
    return results(out)


def test_a_mixed_archive_is_ranked_and_a_bad_file_costs_only_itself(bgsub, video, tmp_path):
    write_video(tmp_path / "north/cam.mp4", [], steady(2), (97, 65))
    write_video(tmp_path / "south/deep/cam.mp4", [crossing(1, 2.5)], steady(3), (320, 180))
    ffmpeg("-i", video, "-q:v", "2", tmp_path / "north/cam.AVI")
    (tmp_path / "=broken.mov").write_text("not a video")
    (tmp_path / "notes.txt").write_text("nor this")
    out = tmp_path / "out"
    status, printed = bgsub("batch", tmp_path, "--out", out, "--jobs", 2, "--save", "clips")
    rows = summary(out)
    assert status == 3
    assert [(name, row["status"], row["events"]) for name, row in rows.items()] == [
        ("north/cam.AVI", "complete", "2"),
        ("south/deep/cam.mp4", "complete", "1"),
        ("north/cam.mp4", "complete", "0"),
        ("'=broken.mov", "failed", ""),
    ]
    assert f"=broken.mov: {rows[chr(39) + '=broken.mov']['problems']}" in printed.err
    assert "=broken.mov" in (out / "index.html").read_text(encoding="utf-8")
    assert read_report(out / "results/north/cam.mp4")["size"] == [97, 65]

    (tmp_path / "=broken.mov").unlink()
    status, printed = bgsub("batch", tmp_path, "--out", out, "--save", "clips")
    assert (status, len(summary(out))) == (0, 3)  # its own clips are not taken for input
    assert "Already done with these settings: 3 videos" in printed.err


def test_other_settings_or_a_changed_video_are_analysed_again_and_nothing_is_lost(bgsub, video, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(video, tmp_path / "in/a.mp4")
    batch = "batch", tmp_path / "in", "--out", tmp_path / "out"
    bgsub(*batch)
    bgsub(*batch, "--min-event", 5)
    assert summary(tmp_path / "out")["a.mp4"]["events"] == "0"
    [kept] = tmp_path.glob("out/earlier/*/a.mp4")
    assert len(read_report(kept)["events"]) == 2

    write_video(tmp_path / "in/a.mp4", [], steady(1))
    bgsub(*batch, "--min-event", 5, "--overwrite")
    assert summary(tmp_path / "out")["a.mp4"]["frames"] == "10"
    assert list(tmp_path.glob("out/earlier/*/a.mp4")) == [kept]


def test_a_page_of_the_users_own_is_not_overwritten(bgsub, archive, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert bgsub("batch", archive, "--out", tmp_path)[0] == 1
    assert (tmp_path / "index.html").read_text() == "mine"


def test_the_survey_follows_links_once_and_skips_hidden_files_and_results(tmp_path):
    unpack_released(tmp_path / "top/run")
    for name in ("top/a.mp4", "top/._a.mp4", "top/own/report.json", "top/own/overlay.mp4", "disk/b.mkv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    link(tmp_path / "top/disk", tmp_path / "disk")
    link(tmp_path / "disk/loop", tmp_path / "top")
    found = [path.as_posix() for path in survey(tmp_path / "top").videos]
    assert found == ["a.mp4", "disk/b.mkv", "own/overlay.mp4"]


def test_each_clip_is_initialised_with_its_nearest_neighbours(blink, tmp_path, monkeypatch, no_workers):
    for name in ("2", "9", "10", "11", "100", "101", "other/1"):
        (tmp_path / "in/other").mkdir(parents=True, exist_ok=True)
        shutil.copy(blink, tmp_path / f"in/{name}.mp4")
    given = {}

    def initialise(subtractor, source, start, end, neighbours):
        given[source.files[0].stem] = [path.stem for path in neighbours if path.exists()]

    monkeypatch.setattr("bgsub_app.job.loop.initialise", initialise)
    run_batch(tmp_path / "in", tmp_path / "out")
    assert (given["2"], given["10"], given["1"]) == (["9", "10", "11"], ["9", "11", "2", "100", "101"], [])


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_batch_that_is_stopped_midway_resumes_to_the_same_results(
    bgsub, launch, archive, straight_through, tmp_path, name
):
    process = launch("batch", archive, "--out", tmp_path, "--jobs", 1)
    wait_for(lambda: finished(tmp_path))
    worker = freeze_at_work(psutil.Process(process.pid).children)
    # Ctrl-C reaches all the processes; a kill only one, which its workers must notice.
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
    process.wait(120)
    if name == "SIGKILL":
        worker.resume()
    assert "Traceback" not in process.communicate(timeout=120)[1]  # returns once no worker holds the pipes
    early = finished(tmp_path)
    assert 0 < len(early) < len(NAMES)

    assert bgsub("batch", archive, "--out", tmp_path, "--jobs", 2)[0] == 0
    assert results(tmp_path) == straight_through
    assert early.items() <= finished(tmp_path).items()


def test_a_crashed_worker_costs_only_its_video(launch, archive, tmp_path):
    process = launch("batch", archive, "--out", tmp_path, "--jobs", 2)
    freeze_at_work(psutil.Process(process.pid).children).kill()
    process.communicate(timeout=300)
    rows = list(summary(tmp_path).values())
    assert (process.returncode, [row["status"] for row in rows]) == (3, ["complete"] * 3 + ["failed"])
    assert "crashed" in rows[-1]["problems"]


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_results(
    launch, archive, straight_through, tmp_path
):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=tmp_path / "dask", **options
    ) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        process = launch(
            "batch", archive, "--out", tmp_path / "out", "--scheduler", cluster.scheduler_address
        )
        freeze_at_work(lambda: workers).kill()
        messages = process.communicate(timeout=300)[1]
    assert process.returncode == 0, messages
    assert results(tmp_path / "out") == straight_through


def test_a_lost_scheduler_leaves_the_videos_waiting(launch, archive, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    flags = f"--host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0".split()
    line = [sys.executable, "-m", "distributed.cli.dask_scheduler", *flags]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            assert any("Scheduler at" in said for said in scheduler.stderr)
            process = launch("batch", archive, "--out", tmp_path, "--scheduler", address)
            assert "no workers yet" in process.stderr.readline()
        finally:
            scheduler.kill()
    assert process.communicate(timeout=120)[1].splitlines() == [
        f"{address}: the Dask scheduler was lost; run the batch again to go on",
        f"4 waiting; see {tmp_path / 'index.html'}",
    ]
    assert process.returncode == 3


def test_a_scheduler_that_does_not_answer_is_named(bgsub, archive, tmp_path, monkeypatch):
    monkeypatch.setattr("bgsub_app.batch.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, printed = bgsub("batch", archive, "--out", tmp_path, "--scheduler", address)
    assert (status, printed.err) == (1, f"{address}: no Dask scheduler answers there\n")
