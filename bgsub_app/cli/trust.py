"""`bgsub trust`: accept one server's own certificate."""

import re

from bgsub_app.cli.flags import Switch
from bgsub_app.cli.terminal import say
from bgsub_app.errors import SourceError


def trust(
    address: str,
    /,
    *,
    fingerprint: str | None = None,
    forget: Switch = False,
) -> None:
    """Trust the certificate that a camera, webhook or broker presents now, for that host and port only.

    Parameters
    ----------
    address
        Its https://, rtsps:// or mqtts:// address. It needs no password or path.
    fingerprint
        Trust the certificate only if this is its SHA-256 fingerprint.
    forget
        Stop trusting it.
    """
    from bgsub_app.sources import Certificate, forget_certificate

    if forget:
        say("Forgot the certificate." if forget_certificate(address) else "No certificate was trusted there.")
        return
    certificate = Certificate.fetch(address)
    if fingerprint is not None and _digits(fingerprint) != _digits(certificate.fingerprint):
        raise SourceError(
            f"{certificate.server}: has another certificate, with SHA-256 {certificate.fingerprint}"
        )
    certificate.trust()
    say(f"Trusting the certificate of {certificate.server}, with SHA-256 {certificate.fingerprint}")


def _digits(fingerprint: str) -> str:
    return re.sub(r"[\s:]", "", fingerprint).upper()
