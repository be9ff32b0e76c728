"""Decisions outlive the process and the analysis."""

import subprocess
import sys
from pathlib import Path

from bgsub_app.cli import main
from bgsub_app.results.decisions import DECISIONS, Verdict
from tests.jobs.footage import crossing, decode, read_table, steady, write_video


def verdicts(user):
    user.press("Ctrl+0")
    return [(item.run.name, round(item.start), item.verdict) for item in user.session.shown]


def test_a_batch_reviewed_by_keys_keeps_every_decision_through_a_kill_and_overwrite(review, tmp_path):
    videos, out = tmp_path / "videos", tmp_path / "out"
    write_video(
        videos / "a.mp4", [crossing(1, 2, y=0.2), crossing(6, 9), crossing(13, 16, y=0.7)], steady(18)
    )
    write_video(videos / "b.mp4", [crossing(1, 4, radius=0.08), crossing(8, 11)], steady(13))
    batch = ["batch", str(videos), "--out", str(out), "--jobs", "1"]
    assert main(batch) == 0

    keys = ["K", "R", "L", "'fox'", "Return", "R", "Ctrl+Z", "1", "N"]
    script = [sys.executable, "-m", "tests.review.window.reviewer", str(out), *keys]
    with subprocess.Popen(
        script, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "pressed\n"
        finally:
            process.kill()
    fox = Verdict("kept", "fox")
    decided = [
        ("a.mp4", 1, Verdict("kept")),
        ("a.mp4", 6, Verdict("rejected")),
        ("a.mp4", 13, fox),
        ("b.mp4", 1, fox),
        ("b.mp4", 8, Verdict("rejected", "never this")),
    ]
    user = review(out)
    assert verdicts(user) == decided
    user.window.close()  # which brings up to date the tables that the kill left behind
    assert [row["decision"] for row in read_table(out / "results/b.mp4/events.csv")] == ["kept", "rejected"]
    saved = {path: path.read_bytes() for path in out.rglob(DECISIONS)}

    # The first event is now too brief, so the others have new numbers.
    assert main([*batch, "--overwrite", "--min-event", "2", "--save", "digest"]) == 0
    assert {path: path.read_bytes() for path in out.rglob(DECISIONS)} == saved
    user = review(out)
    assert verdicts(user) == decided
    assert [item.number for item in user.session.shown] == [0, 1, 2, 1, 2]
    assert 9 < decode(out / "digest.mp4")[-1][0] < 11.5  # the three that were kept, with their margins
