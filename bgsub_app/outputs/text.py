"""Times and names as people read them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from bgsub_app.errors import SettingsError

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_CLOCK = re.compile(rf"(?:(?:(\d+):)?(\d+):)?({_NUMBER})")
_UNITS = re.compile(rf"(?=.)(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})s)?")


def seconds_in(text: str) -> float:
    """A time as people type it. Raises SettingsError."""
    if not (match := _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)):
        raise SettingsError(f"a time looks like 90, 1:30, 0:01:30.5 or 1m30s, not {text!r}")
    return sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600, 60, 1), strict=True))


def clock(seconds: float) -> str:
    """As a player shows it: 1:05.3, or 2:01:05.3."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"


def date_and_time(when: datetime) -> str:
    """As a spreadsheet takes it: 2024-05-10 21:14:50, with any `zone_suffix`."""
    return f"{when:%Y-%m-%d %H:%M:%S}{zone_suffix(when)}"


def zone_suffix(when: datetime) -> str:
    """The word UTC after a space, for a time in UTC that would be taken for local time; else empty.

    Any other offset is that of the place of filming. A time is not converted, since many cameras state
    their local time as UTC.
    """
    if when.utcoffset() != timedelta(0):
        return ""
    with suppress(OSError, OverflowError, ValueError):  # Windows knows no local time before 1970
        if not when.astimezone().utcoffset():
            return ""
    return " UTC"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    """To three digits, but with every digit before the point, and never with an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{Decimal(f'{value:.3g}'):f}"


def count_lines(counts: Mapping[tuple[str, str], int]) -> list[str]:
    """From counts by line and direction: for each line, such as "road: 24 down, 28 up"."""
    ways = defaultdict(list)
    for (line, direction), count in counts.items():
        ways[line].append(f"{count:,} {direction}")
    return [f"{line}: {', '.join(own)}" for line, own in ways.items()]


def printable(text: str) -> str:
    r"""A file's name need not be valid UTF-8; such bytes become escapes like \xe9."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
