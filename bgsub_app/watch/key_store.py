"""Secrets in the system's key store, or, on a computer without one, in this process's memory."""

from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "bgsub"
_LEAST_PRIORITY = 1  # keyring's mark for a recommended back end; those below keep plain files, or nothing

_unstored: dict[str, str] = {}


def store(account: str, secret: str) -> bool:
    """Keep a secret. False if no key store took it, so that it lasts only as long as this process."""
    for backend in _backends():
        with suppress(Exception):  # each system has errors of its own, whose text may quote the secret
            backend.set_password(SERVICE, account, secret)
            _unstored.pop(account, None)
            return True
    _unstored[account] = secret
    return False


def find(account: str) -> str | None:
    """The stored secret, or None. This may block while the user unlocks the key store."""
    if account in _unstored:
        return _unstored[account]
    for backend in _backends():
        with suppress(Exception):
            if (secret := backend.get_password(SERVICE, account)) is not None:
                return secret
    return None


def _backends() -> list["KeyringBackend"]:
    import keyring  # only a file that needs it waits for the search for back ends

    with suppress(Exception):
        chosen = keyring.get_keyring()
        return [each for each in getattr(chosen, "backends", [chosen]) if each.priority >= _LEAST_PRIORITY]
    return []
