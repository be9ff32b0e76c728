"""Addresses of streams, and showing them without their secrets.

A secret may be anywhere in an address, under any name. So only what is known to be harmless is shown:
the scheme, a stock user name, the host and port, and the path and query as far as they are stock words.
"""

import re
from ipaddress import ip_address
from urllib.parse import quote, unquote, urlsplit

HIDDEN = "***"

_HOST = r"(?:[\w.-]+|\[[\da-f:.]+(?:%\w+)?\])(?::\d{1,5})?"
_STOCK_USER = r"admin|administrator|root|user|viewer|operator|guest|service|"
# What makers and servers call their paths. A word comes before any that it begins with.
_STOCK_WORD = (
    "streaming|streams?|channels?|ch|tracks?|live|videos?|media|main|sub|preview|profile|cameras?|cam"
    "|realmonitor|axis|amp|onvif|isapi|unicast|cgi|bin|api|action|index|playlist|snapshot|image|feed"
    "|mjpe?g|jpe?g|mp4|mkv|avi|mov|webm|flv|ts|sdp|m3u8|h26[45]|av"
)
_STOCK_SEGMENT = rf"/(?:(?>{_STOCK_WORD}|\d{{1,3}}(?!\d)|[._-])*+|[a-z](?:\.(?:{_STOCK_WORD}))?)"
_STOCK_PARAMETER = r"[?&](?:channel|subtype|stream|camera|fps|size|resolution)=\d{1,4}(?:x\d{1,4})?"
_SECRET_NAME = r"[?&](?:user|username|pwd|password|token|key)="
_OVER = r"""[:,.;'"`)]*(?:\s|$)"""
_ENDS = rf"(?=[/?&#]|{_OVER})"
_HARMLESS = re.compile(
    rf"{_HOST}{_ENDS}(?:{_STOCK_SEGMENT}{_ENDS})*(?:{_STOCK_PARAMETER}{_ENDS})*(?:{_SECRET_NAME}|[/?&#])?",
    re.IGNORECASE,
)
_IS_OVER = re.compile(rf"(?:\*\*\*(?={_OVER})|(?<!=)(?={_OVER}))")

_SCHEME = r"(?<![\w+.-])(?!file:)(?:[a-z][a-z0-9+.-]+:[/\\]++|(?:rtsp|rtmp|http)s?[:;]?+[/\\]*+(?<!\w))(?=\S)"
_WITHOUT_SCHEME = rf"""(?<![^\s'"`=(\[]) (?![a-z]:[/\\]) (?!file:) (?=
    [\w.+%\\@-]*+:(?!\s)[^\n]*@(?!\dx\.)[\w\[]                          # user:password@host
  | [\w.+%~-]++@{_HOST}/                                                # token@host/
  | (?:\d+\.\d+\.\d+\.\d+(?::\d+)?|[a-z][\w.-]*+:\d{{2,5}})[/?]         # an IP address or a port, and a path
  | \w[\w./-]*+\?\w+=                                                   # a query
)"""
_TAKEN_FOR_PATH = r"(?<=[/\\])(?=[\w.+%@-]++:[^/\\\s]+@(?!\dx\.)\w)"
_ADDRESS = re.compile(rf"{_SCHEME}|{_WITHOUT_SCHEME}|{_TAKEN_FOR_PATH}", re.IGNORECASE | re.VERBOSE)
_NEXT_ADDRESS = re.compile(r"""[\s'"`][a-z][a-z0-9+.-]+://|\n""", re.IGNORECASE)
# The "@" may be in the path or the query, and the address then has no password, or an earlier one.
_LATER_AT = re.compile(rf"{_HOST}[/?#].*@|[^/?#]*@{_HOST}(?:/[^?@]*)?\?\w+=.*@", re.IGNORECASE)


def is_url(text: str) -> bool:
    """Whether the text begins with a scheme, such as `rtsp://`."""
    return re.match(r"[a-z][a-z0-9+.-]+://", text, re.IGNORECASE) is not None


def is_loopback(url: str) -> bool:
    """Whether an address is on this computer, which no proxy can reach."""
    try:
        host = (urlsplit(with_escaped_password(url)).hostname or "").removesuffix(".")
        if host.rpartition(".")[2] == "localhost":
            return True
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def redact(text: str) -> str:
    """The text with `***` for all that may be secret in any address in it, even a mistyped one."""
    shown, done = "", 0
    for found in _ADDRESS.finditer(text):
        if found.start() < done:
            continue
        start = found.end()
        end = later.start() if (later := _NEXT_ADDRESS.search(text, start)) else len(text)
        opening = text[found.start() - 1 : found.start()]
        if opening in ("'", '"', "`") and opening in text[start:end]:
            end = text.rindex(opening, start, end)
        address, rest = _redact_address(text[start:end])
        shown, done = shown + text[done:start] + address, end - len(rest)
    return shown + text[done:]


def with_escaped_password(url: str) -> str:
    """The address as FFmpeg needs it, whether or not its user name and password were percent-encoded."""
    scheme, separator, rest = url.partition("://")
    if "@" not in rest or _LATER_AT.match(rest):
        return url
    credentials, _, place = rest.rpartition("@")  # people paste passwords unescaped, whatever they hold
    escaped = ":".join(quote(unquote(part), safe="") for part in credentials.split(":", 1))
    return f"{scheme}{separator}{escaped}@{place}"


def _redact_address(text: str) -> tuple[str, str]:
    """What may be shown of the address that the text begins with, and the text that follows the address."""
    if _LATER_AT.match(text):
        return HIDDEN, ""
    credentials, at, place = text.rpartition("@")
    stock_user = re.match(rf"(?:{_STOCK_USER}):", credentials, re.IGNORECASE)
    shown = (stock_user[0] if stock_user else "") + f"{HIDDEN}@" if at else ""
    length = harmless.end() if (harmless := _HARMLESS.match(place)) else 0
    if over := _IS_OVER.match(place, length):
        return shown + place[: over.end()], place[over.end() :]
    return shown + place[:length] + HIDDEN, ""
