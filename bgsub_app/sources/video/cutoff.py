"""Whether a file ends in the middle of something, which FFmpeg mostly passes over in silence."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

# Reads a part's header and gives the length of its body: 0 to step into it, None if this is no header.
ReadHeader = Callable[[BinaryIO], int | None]

JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def is_cut_off(path: Path, format_name: str, read_to: float) -> bool:
    """`read_to` is the byte at which the last whole packet ended."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        match format_name:
            case "mov":
                return _overruns(file, size, _mp4_box)
            case "avi":
                return _overruns(file, size, _riff_chunk)
            case "matroska":
                return _overruns(file, size, _matroska_element)
            case "mpegts":
                return _ends_inside_packet(_tail(file, size, 4096))
            case "flv":
                return not _ends_with_whole_tag(file, size)
            case "mjpeg" | "jpeg_pipe":
                tail = _tail(file, size, 256)
                return tail.rfind(JPEG_START) >= tail.rfind(JPEG_END)
            case "gif":
                return b"\0;" not in _tail(file, size, 16)
            case "yuv4mpegpipe":
                return read_to < size
    return False


def is_mp4(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).endswith(b"ftyp")


def _overruns(file: BinaryIO, size: int, read_header: ReadHeader) -> bool:
    while file.tell() < size and (length := read_header(file)) is not None:
        if length > size - file.tell():
            return True
        file.seek(length, os.SEEK_CUR)
    return False


def _mp4_box(file: BinaryIO) -> int | None:
    length, name = int.from_bytes(file.read(4)), file.read(4)
    if length == 1:
        length = int.from_bytes(file.read(8)) - 8
    # Phones and dashboard cameras append records of their own, which are no boxes.
    known = name in b"ftyp moov mdat moof free skip wide uuid meta sidx styp pnot".split()
    if not known or length < 8:
        return None
    return length - 8


def _riff_chunk(file: BinaryIO) -> int | None:
    name, length = file.read(4), int.from_bytes(file.read(4), "little")
    if name in (b"RIFF", b"LIST") and length in (0, 0xFFFFFFFF):  # written as a stream, or never finished
        return 4
    if name in (b"RIFF", b"LIST", b"JUNK") or name[:2].isdigit():
        return length + length % 2
    return None


def _matroska_element(file: BinaryIO) -> int | None:
    name, length = _matroska_number(file), _matroska_number(file)
    if not name or not length:
        return None
    unknown = (1 << 7 * len(length)) - 1
    value = int.from_bytes(length) & unknown
    if value == unknown:  # written as a stream, or never finished
        return 0
    if name == MATROSKA_SEGMENT and value <= os.fstat(file.fileno()).st_size - file.tell():
        return None  # whole, whatever follows it
    return value


def _matroska_number(file: BinaryIO) -> bytes:
    """The leading zeros of the first byte say how many more bytes there are."""
    first = file.read(1)
    return first + file.read(8 - first[0].bit_length()) if first.strip(b"\0") else b""


def _ends_inside_packet(tail: bytes) -> bool:
    """Transport packets open with "G" and are 188 bytes long, plus a time code before or a checksum after."""
    for length, whole in ((188, 188), (192, 188), (204, 204)):
        openings = [back for back in range(1, length + 1) if tail[-back::-length][:5] == b"GGGGG"]
        if openings:
            return whole not in openings
    return False


def _ends_with_whole_tag(file: BinaryIO, size: int) -> bool:
    """An FLV tag gives its length at both ends, at the front without its 11 bytes of header."""
    length = int.from_bytes(_tail(file, size, 4))
    file.seek(max(size - length - 3, 0))
    return int.from_bytes(file.read(3)) == length - 11


def _tail(file: BinaryIO, size: int, length: int) -> bytes:
    file.seek(max(size - length, 0))
    return file.read()
