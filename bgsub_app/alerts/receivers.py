"""Where alerts go, and what each kind of receiver has in common."""

import shlex
import ssl
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import SplitResult, urlsplit

from bgsub_app.alerts.alert import Alert
from bgsub_app.errors import SettingsError
from bgsub_app.sources.faults import cause_of as cause_at_source
from bgsub_app.sources.faults import untrusted_text
from bgsub_app.sources.network.trust import Server, certificate_fault
from bgsub_app.urls import with_escaped_password


class Refused(Exception):
    """The receiver is there but will not take this alert, so many more attempts are of no use."""


class NotRepeatable(Refused):
    """The alert may have had its effect, so another attempt would double it, and hold up the next."""


class Busy(OSError):
    """The receiver has asked to be left alone for so many `seconds`."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = seconds


class Receiver(Protocol):
    """A webhook, broker or command that takes alerts, from one thread at a time."""

    name: str

    def send(self, alert: Alert) -> None:
        """Return once the alert has been taken. Raises Refused, or OSError if it may go through later."""

    def close(self) -> None:
        """Release any connection. Another thread may call this while `send` waits."""


@dataclass(frozen=True, kw_only=True)
class Receivers:
    """Where alerts go. Raises SettingsError for an address of the wrong form.

    Parameters
    ----------
    webhook
        An http(s) address that gets a POST of JSON.
    mqtt
        A broker, as `mqtt://user:password@host:port/prefix` or `mqtts://...`.
    command
        A program and its arguments, in which `{camera}` and the like stand for an alert's fields.
    folder
        Where the command runs.
    secret_variables
        Names in the environment that the command does not inherit.
    """

    webhook: str | None = field(default=None, repr=False)
    mqtt: str | None = field(default=None, repr=False)
    command: Sequence[str] = field(default=(), repr=False)
    folder: Path | None = None
    secret_variables: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        for name, url, scheme in ("webhook", self.webhook, "http"), ("mqtt", self.mqtt, "mqtt"):
            if url is not None and not _is_address(url, scheme):
                raise SettingsError(f"{name}: must be an address such as {scheme}://HOST or {scheme}s://HOST")

    def __bool__(self) -> bool:
        return bool(self.webhook or self.mqtt or self.command)


def cause_of(error: Exception) -> str:
    """Why a receiver took no alert. The text of an unforeseen error may hold the address, and is left out."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, OSError | Refused):
        return str(getattr(error, "strerror", None) or error)
    return type(error).__name__


def explained(error: OSError, server: Server | None) -> OSError:
    """A failure to connect, with any fault of TLS put in the user's words."""
    if server and isinstance(error, ssl.SSLCertVerificationError):
        return OSError(untrusted_text(certificate_fault(error), server.address))
    return OSError(cause_at_source(error)) if isinstance(error, ssl.SSLError) else error


def split_address(url: str) -> SplitResult:
    """The parts of an address, with its user name and password percent-encoded."""
    return urlsplit(with_escaped_password(url))


def split_command(line: str) -> list[str]:
    """The words of a command. Quotes join words; nothing else is special, nor a backslash on Windows."""
    try:
        return shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line)
    except ValueError as error:
        raise SettingsError(f"command: {str(error).lower()}") from None


def _is_address(url: str, scheme: str) -> bool:
    try:
        parts = split_address(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in (scheme, f"{scheme}s") and bool(host) and parts.port != 0
    except ValueError:
        return False
