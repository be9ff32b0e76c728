"""Web pages that run no script and load nothing from the network."""

import math
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from platformdirs import user_cache_dir

from bgsub_app.outputs.drawing import track_color
from bgsub_app.outputs.text import clock, counted, date_and_time, figure, printable


def rendered(template: str, **values: object) -> Iterator[bytes]:
    """A page in pieces, so that thousands of thumbnails are never in memory together."""
    return (piece.encode() for piece in _pages.get_template(template).generate(values))


def _embedded(picture: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(picture).decode()}"


def _ticks(start: float, end: float) -> list[int]:
    """A few round times for an axis."""
    steps = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200)
    rough = (end - start) / 8
    step = next((step for step in steps if step >= rough), 86_400 * math.ceil(rough / 86_400))
    return list(range(math.ceil(start / step) * step, math.ceil(end), step))


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or share == 0 else f"{share:.3%}"


def _duration(seconds: float) -> str:
    size, unit = next((each for each in ((3600, "h"), (60, "min")) if seconds % each[0] == 0), (1, "s"))
    return f"{seconds / size:g} {unit}"


class _Compiled(FileSystemBytecodeCache):
    """Compiling the templates takes longer than a short run's page. A fault of the cache is only a miss."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # unpickling can raise anything
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


_pages = Environment(
    bytecode_cache=_Compiled(user_cache_dir("bgsub"), "template-%s"),
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals["ticks"] = _ticks
_pages.filters |= {
    "clock": clock,
    "counted": counted,
    "css": lambda color: "#{2:02x}{1:02x}{0:02x}".format(*color),
    "duration": _duration,
    "number": figure,
    "track_color": track_color,
    "datetime": date_and_time,
    "embedded": _embedded,
    "percent": _percent,
    "printable": printable,
    "link": lambda path: quote(path, errors="surrogateescape"),
}
