"""Faults that the user can mend. Each message is one line that names the thing and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bgsub_app.sources.network.trust import Certificate


class BgsubError(Exception):
    """The base of all errors that bgsub raises on purpose."""


class SourceError(BgsubError):
    """A file, folder, camera or stream cannot be used."""


class CertificateError(SourceError):
    """A server's certificate cannot be verified. `certificate.trust()` accepts it from then on."""

    certificate: "Certificate"


class OutputError(BgsubError):
    """A result cannot be written."""


class SettingsError(BgsubError, ValueError):
    """A setting, a settings file or a stored model cannot be used."""


class ImageError(BgsubError, ValueError):
    """An array is not a picture that the model can take."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, before the message of a SettingsError."""
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}: {error}") from None
