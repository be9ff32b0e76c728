"""Addresses of streams, and keeping their secrets out of sight."""

import re
from urllib.parse import quote, unquote

# People paste passwords unescaped, so one runs to the last "@" whatever else it holds.
_PASSWORD = re.compile(r"(\b[a-z][a-z0-9+.-]+:[/\\]+(?![/\\])[^:/\\\[]*:)(.*)(?=@)", re.IGNORECASE)
_PASSWORD_WITHOUT_SCHEME = re.compile(r"((?<![^\s'\"])[\w./-]+:)(?![/\\])(\S+)(?=@\d+\.\d+\.\d+\.\d+)")
# Cameras also take secrets as parameters, in the query or the path.
_SECRET_PARAMETER = re.compile(
    r"((?:pas|pw|psw|secret|token|key|auth|sig|credential)[\w-]*=)(?!\*\*\*(?:[&:\s]|$))[^&\n]*",
    re.IGNORECASE,
)


def is_url(text: str) -> bool:
    return re.match(r"[a-z][a-z0-9+.-]+://", text, re.IGNORECASE) is not None


def redact(text: str) -> str:
    """The text with the passwords and tokens of any address in it hidden, even of a mistyped one."""
    for pattern in (_PASSWORD, _PASSWORD_WITHOUT_SCHEME):
        text = pattern.sub(r"\1***", text)
    if address := re.search(r"\w\w:/|\d+\.\d+\.\d+\.\d+[:/]", text):
        return text[: address.start()] + _SECRET_PARAMETER.sub(r"\1***", text[address.start() :])
    return text


def with_escaped_password(url: str) -> str:
    """The address as FFmpeg needs it, whether or not its password was percent-encoded."""
    match = _PASSWORD.match(url)
    if not match or re.match(r"\d+[/?]", match[2]):  # a port, then an "@" in the path
        return url
    return match[1] + quote(unquote(match[2]), safe="") + url[match.end() :]
