"""Quiet stretches are only sampled, which must change nothing that is found."""

from itertools import islice

import av
import numpy as np
import pytest

from bgsub_app import Pipeline, Settings, job, open_source
from bgsub_app.sources.base import Grid
from tests.jobs.footage import crossing, frames, read_table, steady, write_video

LARGE = 656, 368  # the decoder leaves frames out only above 640x360
SMALL_MODEL = Settings(scale=0.25)


class Collected(job.Sink):
    def __init__(self, needs_every_frame):
        self.needs_every_frame = needs_every_frame
        self.analysed, self.count, self.events, self.tracks = [], 0, [], []

    def write(self, step):
        self.analysed.append(step.frame.index)
        self.count += 1 + step.passed
        self.end(step)

    def end(self, records):
        self.events += [(event.start, event.end, event.track_numbers) for event in records.events]
        self.tracks += [(track.start, track.end, track.frames) for track in records.tracks]


def scan(video, every_frame, settings=None, **options):
    sink = Collected(every_frame)
    with job.Job(video, settings, job.Options(**options)) as running:
        running.run(sink)
        sink.problems, sink.dismissed = running.source.problems, running.pipeline.dismissed()
    assert running.frames == sink.count
    return sink


def compare(video, settings=None, **options):
    full, skimmed = (scan(video, every, settings, **options) for every in (True, False))
    assert (skimmed.events, skimmed.tracks) == (full.events, full.tracks)
    assert (skimmed.count, skimmed.analysed[-1]) == (full.count, full.analysed[-1])
    assert skimmed.problems == full.problems
    assert skimmed.analysed == sorted(set(skimmed.analysed))
    return skimmed


def write_with_b_frames(path, paths, times, codec="libx264", more="bframes=3"):
    tuning = {
        "libx264": {"x264-params": f"b-adapt=0:{more}"},
        "libx265": {"x265-params": f"log-level=none:{more}"},
    }
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            codec, 25, {"preset": "ultrafast", "bf": "3", "g": "40"} | tuning[codec]
        )
        stream.codec_context.width, stream.codec_context.height = LARGE
        for frame in frames(paths, times):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write_with_b_frames(
        tmp_path_factory.mktemp("large") / "a.mp4", [crossing(4.1, 5.1)], steady(11, 25)
    )


def test_brief_visitors_are_found_from_their_first_frame_wherever_they_fall(tmp_path):
    visits = [crossing(start, start + 0.6, radius=0.07) for start in (2.04, 6.12, 10.2, 14.24)]
    skimmed = compare(write_video(tmp_path / "a.mp4", visits, steady(20, 25)))
    assert [round(start, 2) for start, *_ in skimmed.events] == [2.04, 6.12, 10.2, 14.24]
    assert len(skimmed.analysed) < 0.75 * skimmed.count


def test_two_false_alarms_excuse_only_such_a_speck_in_that_place_until_an_object_comes():
    def is_empty(x, radius):
        return pipeline.is_empty(next(frames([lambda _: (x, 0.2, radius)], [now])))

    with Pipeline() as pipeline:
        for frame in frames([], steady(now := 3, 25)):
            pipeline.process(frame)
        assert [is_empty(0.2, 0.025) for _ in range(3)] == [False, False, True]
        assert not is_empty(0.2, 0.05)
        assert not is_empty(0.4, 0.025)
        for frame in frames([crossing(3, 4)], steady(now := 5, 25)[75:]):
            pipeline.process(frame)
        assert not is_empty(0.2, 0.025)


def test_a_bird_in_one_picture_of_a_slow_recording_is_an_event(tmp_path):
    video = write_video(tmp_path / "a.mp4", [crossing(1.45, 1.55, radius=0.07)], steady(3))
    assert len(compare(video, fps=0.5).events) == 1


def test_a_bird_in_one_frame_between_samples_is_still_listed(tmp_path):
    video = write_video(tmp_path / "a.mp4", [crossing(3.1, 3.14, radius=0.07)], steady(5, 25))
    assert compare(video).dismissed.counts["too_brief"] == 1
    assert len(scan(video, False, Settings(min_event=0)).analysed) == 125


@pytest.mark.xfail(strict=True, reason="a creep of four pixels, in colour alone, is no motion")
def test_gaps_and_uneven_times_are_as_in_a_full_pass(tmp_path):
    times = np.cumsum(np.random.default_rng(0).choice([0.04, 0.04, 0.04, 0.12], 200))
    times[70:] += 30
    video = write_video(tmp_path / "a.mp4", [crossing(times[55], times[85]), crossing(39, 40)], times)
    assert len(compare(video).events) == 3


@pytest.mark.parametrize("end", [None, 10.06])
def test_frames_that_the_decoder_left_out_are_gone_back_for(large, end):
    assert [round(start, 2) for start, *_ in compare(large, SMALL_MODEL, end=end).events] == [4.12]


def test_a_folder_is_skimmed_across_its_files(large, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mp4").write_bytes(large.read_bytes())
    assert len(compare(tmp_path, SMALL_MODEL).events) == 2


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.mkv", "libx265")])
def test_a_source_accounts_for_each_frame_that_it_leaves_out(tmp_path, name, codec):
    video = write_with_b_frames(tmp_path / name, [crossing(0, 2)], steady(2, 25), codec)
    with open_source(video) as source:
        whole = list(source)
        source.skim = grid = Grid(0.5, 0.25)
        source.seek(0)
        skimmed = list(source)
        assert not source.problems
    assert [time for frame in skimmed for time in (*frame.left_out, frame.time)] == [f.time for f in whole]
    assert all(np.array_equal(frame.image, whole[frame.index].image) for frame in skimmed)
    firsts = {grid.cell(frame.time): frame.index for frame in reversed(whole)}
    assert {*range(13), *firsts.values()} <= {frame.index for frame in skimmed}
    assert len(skimmed) < 40


@pytest.fixture(scope="module")
def visited(tmp_path_factory):
    """No B-frames, and a key frame every 1.6 s. Two brief visits fall between key frames."""
    visits = [crossing(6.6, 7.4, radius=0.07), crossing(13.8, 14.36, radius=0.07), crossing(15, 18.4)]
    return write_with_b_frames(
        tmp_path_factory.mktemp("visited") / "a.mp4", visits, steady(19, 25), more="bframes=0"
    )


def test_key_frames_alone_find_a_long_event_with_the_brief_visit_that_begins_it(visited):
    settings = SMALL_MODEL.replace(min_event=3)
    full, skimmed = (scan(visited, every, settings) for every in (True, False))
    assert [event[:2] for event in skimmed.events] == [event[:2] for event in full.events]
    assert round(skimmed.events[0][0], 2) == 13.8
    assert skimmed.count == full.count
    assert [index for index in skimmed.analysed if 120 <= index <= 280] == [120, 160, 200, 240, 280]


@pytest.mark.parametrize(
    "changes", [{}, {"min_event": 3, "lines": [{"name": "a", "points": [(0.5, 0), (0.5, 1)]}]}]
)
def test_no_brief_visit_hides_between_key_frames_by_default_or_from_a_line(visited, changes):
    assert len(compare(visited, SMALL_MODEL.replace(**changes)).tracks) == 3


@pytest.mark.parametrize(
    ("name", "codec", "more", "leaps"),
    [
        ("a.ts", "libx264", "bframes=0", True),
        ("a.mp4", "libx264", "bframes=3", True),
        ("a.mkv", "libx265", "open-gop=0", True),
        ("a.mp4", "libx264", "open-gop=1", False),
        ("a.mp4", "libx264", "bframes=0:intra-refresh=1", False),
    ],
)
def test_a_source_leaps_only_to_key_frames_that_stand_alone(tmp_path, name, codec, more, leaps):
    video = write_with_b_frames(
        tmp_path / name, [crossing(0, 2)], steady(1.2, 25), codec, f"keyint=10:{more}"
    )
    with open_source(video) as source:
        whole = list(source)
        for leap in 0.2, 0.4:
            source.skim = Grid(0, 0.2, leap)
            source.seek(0)
            skimmed = list(source)
            assert [t for frame in skimmed for t in (*frame.left_out, frame.time)] == [f.time for f in whole]
            assert all(np.array_equal(frame.image, whole[frame.index].image) for frame in skimmed)
            assert max(len(frame.left_out) for frame in skimmed) < 25 * leap
        assert ([frame.index for frame in skimmed[:3]] == [0, 10, 20]) == leaps
        assert not source.problems


def test_damage_in_a_quiet_stretch_is_reported_as_ever(large, tmp_path):
    with av.open(str(large)) as container:
        place = [packet.pos for packet in container.demux()][95]
    data = bytearray(large.read_bytes())
    data[place : place + 300] = bytes(300)
    (tmp_path / "a.mp4").write_bytes(data)
    assert compare(tmp_path / "a.mp4", SMALL_MODEL).problems


def test_a_run_counts_every_frame_and_saves_a_mask_for_each(tmp_path):
    video = write_video(tmp_path / "a.mp4", [crossing(3, 4)], steady(7, 25))
    plain, masked = (
        job.run(video, tmp_path / f"{len(save)}", options=job.Options(save=save)) for save in ((), ("masks",))
    )
    assert (plain.frames, plain.end) == (masked.frames, masked.end) == (175, 6.96)
    tables = [[row["frame"] for row in read_table(tmp_path / name / "tracks.csv")] for name in "01"]
    assert tables[0] == tables[1] != []
    with open_source(next((tmp_path / "1").glob("masks.*"))) as masks:
        assert sum(1 for _ in masks) == 175


@pytest.mark.parametrize("count", [3, 6, 16])
def test_samples_of_a_large_video_are_whole_frames_of_the_span(large, count):
    with open_source(large) as source:
        times = {frame.picture.planes[0].tobytes(): frame.time for frame in source}
        found = [times[each.planes[0].tobytes()] for each in source.sample_pictures(count, 1, 10)]
        source.seek(30)
        assert times[next(source).picture.planes[0].tobytes()] == pytest.approx(1.2)
    assert len(found) == count
    assert 1 <= min(found) < 2 < 9 < max(found) <= 10


def test_a_seek_lands_on_any_frame_between_key_frames(large):
    with open_source(large) as source:
        whole = list(islice(source, 82))
        for wanted in whole[70:]:
            for seek, place in (source.seek, wanted.index), (source.seek_time, wanted.time):
                seek(place)
                found = next(source)
                assert (found.index, found.time, found.left_out) == (wanted.index, wanted.time, ())
                assert np.array_equal(found.picture.planes[0], wanted.picture.planes[0])
