"""Decoding from exactly the frame that was asked for, and telling whether the file's end is whole."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, takewhile

import av

from bgsub_app.sources.converter import LARGE_PIXELS
from bgsub_app.sources.video.clock import Keyframe
from bgsub_app.sources.video.decoder import Decoded, Decoder, PastTarget
from bgsub_app.sources.video.demuxer import Demuxer
from bgsub_app.sources.video.index import Index
from bgsub_app.sources.video.skipping import Skim

# More than the cores, since a frame that is left out takes a thread's turn too.
# Each further one holds a frame, and delays the first after a seek.
THREADS = min(3 * (os.cpu_count() or 1), 8)
_SKIMMED_CODECS = "h264", "hevc"  # in others, few frames could be left out


class Reader:
    """Joins a demuxer, its index and the decoder in use."""

    def __init__(
        self, demuxer: Demuxer, threads: int | None, interrupted: Callable[[], bool], opening_bytes: int
    ) -> None:
        self.demuxer = demuxer
        self.index = Index(demuxer, interrupted, opening_bytes)
        self.decoder = Decoder(demuxer, None, self.index.stamps_are_shown_order)  # the latest in use
        self._interrupted = interrupted
        self._threads = min(threads or THREADS, THREADS)
        codec = demuxer.stream.codec_context
        is_worthwhile = codec.name in _SKIMMED_CODECS and codec.width * codec.height > LARGE_PIXELS
        is_plain = self.index.stamps_are_shown_order and not demuxer.clock.has_split_frames
        self.may_skim = is_worthwhile and is_plain

    def frames(self, past_target: PastTarget, skim: Skim | None = None) -> Iterator[Decoded]:
        """The frames from the target on, but for those that `skim` allows to be left out."""
        last = None
        for decoded in self._seek(past_target, skim if self.may_skim else None):
            if decoded.damaged and self._is_hasty:
                break
            if past_target(decoded) >= 0:
                yield decoded._replace(left_out=()) if last is None else decoded
                last = decoded.number
        else:
            if not (self.decoder.failed and self._is_hasty):
                return
        # Threads lose good frames around damage and hide it differently each time: go back, with one.
        self._threads, self.may_skim = 1, False
        if last is None:
            yield from self.frames(past_target)
        else:
            again = self.frames(lambda place: place.number - last)
            yield from dropwhile(lambda decoded: decoded.number <= last, again)

    def frames_after(
        self,
        keyframe: Keyframe | None,
        threads: int = 1,
        skim: Skim | None = None,
        past_target: PastTarget | None = None,
    ) -> Iterator[Decoded]:
        """All frames from a key frame, or from the start, on."""
        self.decoder = Decoder(self.demuxer, keyframe, self.index.stamps_are_shown_order)
        return takewhile(lambda _: not self._interrupted(), self.decoder.frames(threads, skim, past_target))

    def key_frames(self, keyframes: list[Keyframe]) -> list[av.VideoFrame]:
        """These alone, side by side on the threads, with their stamps as `pts`. Needs `may_skim`."""
        demuxer, frames = self.demuxer, []
        demuxer.use_threads(self._threads)
        wanted = takewhile(lambda _: not self._interrupted(), keyframes)
        packets = [packet for each in wanted for packet in islice(demuxer.video_packets(each), 1)]
        codec = demuxer.stream.codec_context
        codec.skip_frame = "DEFAULT"
        for packet in *packets, None:
            with suppress(av.FFmpegError):
                frames += codec.decode(packet)
        return [frame for frame in frames if frame.pts is not None and not frame.is_corrupt]

    def ends_early(self) -> bool:
        """Once all is read: whether the header promised more time."""
        demuxer = self.demuxer
        length_may_be_guessed = demuxer.seeks_by_byte or demuxer.format == "avi"
        if length_may_be_guessed or self.index.listed:
            return False
        declared = (demuxer.container.duration or 0) / av.time_base
        return declared - demuxer.reached > max(0.5, 2 / self.index.fps)

    def lacks_frames(self) -> bool:
        """Once all is read: whether frames went missing that left no gap to be noticed."""
        return self.decoder.failed or self.demuxer.clock.count < self.index.listed

    @property
    def _is_hasty(self) -> bool:
        return self._threads > 1 or self.decoder.has_skimmed

    def _seek(self, past_target: PastTarget, skim: Skim | None) -> Iterator[Decoded]:
        """Decode from the last keyframe whose first frame is not past the target."""
        self.index.extend(lambda keyframe: past_target(keyframe) > 0)
        usable = bisect_right(self.index.keyframes, 0.0, key=past_target)
        for number in reversed(range(usable if self.index.stamps_are_shown_order else usable - 1)):
            frames = self.frames_after(self.index.keyframes[number], self._threads, skim, past_target)
            if not self.index.stamps_are_shown_order:
                frames = _from_second_key(frames)
            first = next(frames, None)
            if self._interrupted():
                return iter(())
            if first and past_target(first) <= 0:
                return chain([first], frames)
        return self.frames_after(None, self._threads, skim, past_target)


def _from_second_key(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """Frames that lean on the group before a keyframe are dropped; the next key frame shows how many."""
    for key in islice(dropwhile(lambda decoded: not decoded.frame.key_frame, islice(frames, 1, None)), 1):
        yield key._replace(damaged=key.frame.is_corrupt)
    yield from frames
