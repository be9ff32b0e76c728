"""Addresses of streams, and keeping their secrets out of sight."""

import re
from urllib.parse import quote, unquote

HIDDEN = "***"

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# People paste passwords unescaped, so one runs to the last "@" whatever else it holds.
_PASSWORD = re.compile(r"(?P<before>://[^:/\[]*:)(?P<secret>.*)(?=@)")
# Cameras also take secrets as parameters, in the query or the path.
_PARAMETER = re.compile(
    r"(?P<before>(?:pass|pwd|psw|pw|secret|token|key|auth|sig|credential|loginpas)[\w-]*=)[^&\n]*",
    re.IGNORECASE,
)


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def redact(text: str) -> str:
    """The text with the passwords and tokens of any address in it hidden."""
    if not (url := _URL.search(text)):
        return text
    address = text[url.start() :]
    for pattern in (_PASSWORD, _PARAMETER):
        address = pattern.sub(rf"\g<before>{HIDDEN}", address)
    return text[: url.start()] + address


def with_escaped_password(url: str) -> str:
    """The address as FFmpeg needs it, whether or not its password was percent-encoded."""
    return _PASSWORD.sub(lambda match: match["before"] + quote(unquote(match["secret"]), safe=""), url)
