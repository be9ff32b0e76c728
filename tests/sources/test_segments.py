"""A folder of videos as one recording."""

from datetime import datetime

import av
import cv2
import numpy as np
import pytest

from bgsub_app import SourceError, open_source
from bgsub_app.outputs.clips import write_clip
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources import list_videos
from bgsub_app.sources.segments import source as segments
from tests.sources.footage import FFV1, H264, number_in, picture, read_all, write_video

FRAMES = 30  # in each file, at 10 a second


def record(folder, *names, **options):
    for part, name in enumerate(names):
        images = [picture(part * FRAMES + number) for number in range(FRAMES)]
        write_video(folder / name, images, **{"fps": 10} | H264 | options)
    return folder


def starts(folder):
    frames, problems = read_all(folder)
    assert [number_in(frame.image) for frame in frames] == [frame.index for frame in frames]
    return [round(frame.time, 3) for frame in frames[::FRAMES]], problems


@pytest.mark.parametrize("suffix", ["mp4", "ts", "mkv", "h264"])
def test_files_play_in_order_and_every_seek_is_exact(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(segments, "PROBE_BYTES", 0)  # so that lengths are estimates, as of large files
    record(tmp_path, *(f"part{number}.{suffix}" for number in (1, 2, 10)))
    frames, problems = read_all(tmp_path)
    assert [(number_in(f.image), f.index, round(f.time * 10, 3)) for f in frames] == [
        (n, n, n) for n in range(90)
    ]
    assert problems == []
    with open_source(tmp_path) as source:
        for number in (75, 29, 30, 89, 0, 60):
            for seek, target in ((source.seek, number), (source.seek_time, number / 10 - 0.05)):
                seek(target)
                frame = next(source)
                assert (number_in(frame.image), frame.index, frame.time) == (
                    number,
                    number,
                    frames[number].time,
                )
        source.seek_time(9)
        assert list(source) == []
    assert (source.frame_count, source.duration, source.fps) == (90, pytest.approx(9), 10)
    assert source.locate(frames[60].time) == (tmp_path / f"part10.{suffix}", 0)
    assert source.locate(4.5) == (tmp_path / f"part2.{suffix}", pytest.approx(1.5))
    assert source.when(0) is None


@pytest.mark.parametrize(
    ("names", "expected", "last"),
    [
        (["c_20240501_235956", "b_20240501_235958", "a_20240502_001000"], [0, 3, 605], "2024-05-02T00:10:00"),
        (
            ["12-05-2024 23-59-50", "13-05-2024 00-00-00", "01-06-2024 00-00-00"],
            [0, 10, 1641610],
            "2024-06-01",
        ),
        (["03-05-2024 23-59-50", "04-05-2024 00-00-00", "04-05-2024 00-00-03"], [0, 10, 13], None),
        (["1714573800", "1714573803", "1714573900"], [0, 3, 100], None),
    ],
)
def test_gaps_between_dated_files_stay_gaps(tmp_path, names, expected, last):
    record(tmp_path, *(f"{name}.mp4" for name in names))
    assert [path.stem for path in list_videos(tmp_path)] == names
    assert starts(tmp_path) == (expected, [])
    with open_source(tmp_path) as source:
        source.seek_time(expected[2] - 0.01)
        assert next(source).index == 60
        assert source.when(expected[2]) == (last and datetime.fromisoformat(last))


def test_metadata_orders_files_whose_names_do_not(tmp_path):
    times = iter(["12:00:00", "12:00:03", "12:05:00"])

    def tag(stream):
        stream.container.metadata["creation_time"] = f"2024-05-01T{next(times)}Z"

    record(tmp_path, "GH010001.MP4", "GH020001.MP4", "GH010002.MP4", prepare=tag)
    assert starts(tmp_path) == ([0, 3, 300], [])
    with open_source(tmp_path, recorded_at=datetime(2020, 1, 1)) as source:
        assert source.when(300) == datetime(2020, 1, 1, 0, 5)


def test_files_of_two_cameras_are_played_but_named(tmp_path):
    record(tmp_path, "a_20240501_120000.mp4", "b_20240501_120000.mp4")
    times, [problem] = starts(tmp_path)
    assert times == [0, 3]
    assert problem.startswith("b_20240501_120000.mp4 is dated 3 s before the end of a_20240501_120000.mp4")


def test_odd_and_damaged_files_are_named_and_the_rest_is_played(tmp_path):
    record(tmp_path, "1.mp4", "2.mp4", "3.mkv", "4.mp4", "5.mp4")
    (tmp_path / "0.mp4").touch()
    (tmp_path / "._1.mp4").write_bytes(b"resource fork")
    for name in ("2.mp4", "3.mkv"):
        data = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(data[: len(data) * 3 // 4])
    grey = [cv2.resize(picture(number), (192, 128)) for number in range(150, 153)]
    write_video(tmp_path / "6.mkv", grey, **FFV1 | {"pixels": "gray"})
    with open_source(tmp_path) as source:
        (tmp_path / "4.mp4").unlink()
        frames = list(source)
    found = [number_in(frame.image) for frame in frames]
    assert (found[:32], found[-33:]) == ([*range(30), 60, 61], list(range(120, 153)))
    assert {frame.image.shape for frame in frames} == {(64, 96, 3)}
    assert (np.diff([(frame.index, frame.time) for frame in frames], axis=0) > 0).all()
    expected = [
        "0.mp4 was skipped: is empty",
        "2.mp4 was skipped: is cut off",
        "6.mkv is 192x128, and was resized to 96x64",
        "3.mkv: the file is cut off",
        "4.mp4 was skipped: No such file",
    ]
    assert [
        problem[: len(start)] for problem, start in zip(source.problems, expected, strict=True)
    ] == expected


def test_a_folder_with_nothing_readable_and_a_cancelled_opening_are_errors(tmp_path):
    (tmp_path / "a.mp4").write_text("no video")
    with pytest.raises(SourceError, match=r"no video that can be read; a\.mp4 was skipped: is not a video"):
        open_source(tmp_path)
    with pytest.raises(SourceError, match="cancelled"):
        open_source(tmp_path, cancelled=lambda: True)


def test_previews_and_earlier_results_are_no_segments_and_one_video_among_frames_is_none(tmp_path):
    record(tmp_path, "1.mp4", "2.mp4")
    with H264Writer(tmp_path / "overlay.mp4", 10) as video:
        video.write(picture(0), 0)
    for number in range(20):
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture(number))
        if number == 1:
            assert len(read_all(tmp_path)[0]) == 60
    assert len(read_all(tmp_path)[0]) == 20


def test_samples_are_spread_over_the_footage_not_the_gaps(tmp_path):
    record(tmp_path, "20240501_120000.mp4", "20240501_120003.mp4", "20240501_180000.mp4")
    with open_source(tmp_path) as source:
        assert [number_in(image) // FRAMES for image in source.sample(9)] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
        assert [number_in(image) // FRAMES for image in source.sample(2)] == [0, 2]
        within = [number_in(image) for image in source.sample(6, 2, 4)]
        assert (within[0], len(set(within)) >= 5, 30 < within[-1] <= 40) == (20, True, True)
        assert list(source.sample(3, 100, 200)) == []


def test_deep_video_has_one_window_for_all_files(tmp_path):
    for part in range(2):
        image = np.full((64, 96), 7000, np.uint16)
        image[:8] += 100 + 900 * part
        frames = [av.VideoFrame.from_ndarray(image, "gray16le") for _ in range(5)]
        write_video(tmp_path / f"{part}.mkv", frames, **FFV1 | {"pixels": "gray16le"})
    first, *_, last = (frame.image.astype(int) for frame in read_all(tmp_path)[0])
    assert first[30, 0] == last[30, 0] < first[0, 0] < last[0, 0] - 30_000


def test_a_clip_has_the_frames_and_sound_of_both_its_files(tmp_path):
    def add_tone(stream):
        track = stream.container.add_stream("aac", 8000, layout="mono")
        samples = np.sin(np.arange(24_000) * 2 * np.pi * next(pitches) / 8000, dtype=np.float32)
        frame = av.AudioFrame.from_ndarray(samples[None] / 2, "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        stream.container.mux([*track.encode(frame), *track.encode(None)])

    pitches = iter([400, 1000])
    (folder := tmp_path / "camera").mkdir()
    with open_source(record(folder, "1.mp4", "2.mp4", prepare=add_tone)) as source:
        write_clip(source, tmp_path / "clip.mp4", 2, 3.9)
    assert [number_in(frame.image) for frame in read_all(tmp_path / "clip.mp4")[0]] == list(range(20, 40))
    with av.open(str(tmp_path / "clip.mp4")) as clip:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in clip.decode(audio=0)])
    halves = [sound[start : start + 24_000] for start in (12_000, 60_000)]
    assert [2 * np.abs(np.fft.rfft(half)).argmax() for half in halves] == [400, 1000]


def test_an_interrupt_ends_the_whole_folder(tmp_path):
    with open_source(record(tmp_path, "1.mp4", "2.mp4")) as source:
        next(source)
        source.interrupt()
        assert (list(source), source.problems) == ([], [])
