"""The addresses of a cameras file, where `${NAME}` stands for each secret."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from typing import Self
from urllib.parse import quote, unquote

from bgsub_app.errors import SettingsError
from bgsub_app.urls import is_url, with_escaped_password
from bgsub_app.watch import key_store

VARIABLE = re.compile(r"\$\{(\w+)\}")

_LOGIN = re.compile(r"([^/]+://)([^/?#:]*)(?::([^/?#]*))?@(.*)")
# Where secrets stand, by the ending of their variables' names. Whoever knows a webhook's path can use it.
_SECRETS = {
    "PASSWORD": re.compile(r"^[^/]+://[^/?#:]*:([^/?#]+)@"),
    "TOKEN": re.compile(r"(?:pwd|pass|passwd|password|token|key|secret|auth)=([^&#]+)", re.IGNORECASE),
}
_WEBHOOK_SECRETS = {
    "PATH": re.compile(r"^[^/]+://[^/?#]*/(.+)"),
    "USER": re.compile(r"^[^/]+://([^/?#:]+)@"),
    **_SECRETS,
}
_PASSWORD_BEGUN = re.compile(r"(?!demo:|[A-Za-z]:[/\\])(?:\w+://)?+[^/:\[]*:(?!\d*(?:/|$))|(?:\w+://)?[^/]*@")
# A later "@" or variable could make another host of the rest.
_PLAIN_LOGIN = re.compile(r"(\w+://[^/?#@]*@[^/?#@]+)(?:/[^@$]*)?")


@dataclass(frozen=True)
class Login:
    """An address taken apart. The user and password are as they would be typed, or are variables."""

    address: str = field(repr=False)
    user: str = ""
    password: str = field(default="", repr=False)

    @classmethod
    def of(cls, address: str) -> Self:
        if not (parts := _LOGIN.fullmatch(with_escaped_password(address))):
            return cls(address)
        return cls(parts[1] + parts[4], unquote(parts[2]), unquote(parts[3] or ""))

    def joined(self) -> str:
        """Raises SettingsError if there is a login, and the address can take none."""
        if not (self.user or self.password):
            return self.address
        if not is_url(self.address):
            raise SettingsError("an address with a password must begin with its scheme, such as rtsp://")
        parts = [self.user, self.password] if self.password else [self.user]
        login = ":".join(part if VARIABLE.fullmatch(part) else quote(part, safe="") for part in parts)
        return self.address.replace("://", f"://{login}@", 1)


def may_hold_secret(typed: str, is_webhook: bool = False) -> bool:
    """Whether an address, even one that is half typed, must be kept off the screen."""
    bare = VARIABLE.sub("", typed)
    return bool(_PASSWORD_BEGUN.match(bare) or _first_secret(typed, is_webhook))


def without_secrets(
    typed: str, stem: str, taken: Collection[str], is_webhook: bool = False
) -> tuple[str, dict[str, str]]:
    """The address with a variable for each secret, and their values. Raises SettingsError.

    The variables' names begin with `stem`, and are neither among `taken` nor in the environment.
    """
    address, secrets = Login.of(typed).joined(), dict[str, str]()
    if not is_url(address):
        if may_hold_secret(address) and not os.path.exists(address):  # noqa: PTH110 (never raises)
            raise SettingsError("the address must begin with its scheme, such as rtsp:// or http://")
        return address, secrets
    if not is_webhook and "@" in Login.of(address).address.partition("?")[0]:
        raise SettingsError("the address is unclear; give the password apart from it")
    while found := _first_secret(address, is_webhook):
        ending, secret = found
        name = _free_name(f"{stem}_{ending}", {*taken, *VARIABLE.findall(address)})
        secrets[name] = unquote(secret[1]) if _is_escaped(address, *secret.span(1)) else secret[1]
        address = f"{address[: secret.start(1)]}${{{name}}}{address[secret.end(1) :]}"
    return address, secrets


def store_secrets(address: str, secrets: dict[str, str]) -> list[str]:
    """Keep the values of an address's variables. Returns the names of those that no key store took."""
    return [name for name, secret in secrets.items() if not key_store.store(_account(name, address), secret)]


def filled(address: str) -> str:
    """The address with each `${NAME}` filled from the environment or key store. Raises SettingsError."""

    def value(variable: re.Match[str]) -> str:
        name = variable[1]
        text = os.environ[name] if name in os.environ else key_store.find(_account(name, address))
        if text is None:
            raise SettingsError(
                f"the environment variable {name} is not set, and no password is stored for this address"
            )
        return quote(os.fsencode(text), safe="") if _is_escaped(address, *variable.span()) else text

    return VARIABLE.sub(value, address).strip()


def _account(name: str, address: str) -> str:
    """The key store's name for a secret. It includes the address, so no file can send the secret elsewhere.

    A password holds for any path of its host, such as that of the stream to record.
    """
    login = _PLAIN_LOGIN.fullmatch(address)
    return f"{name} in {login[1] if login else address}"


def _is_escaped(address: str, start: int, end: int) -> bool:
    """Whether this span of the address is percent-encoded: it is before an `@`, or after a `?`."""
    return "?" in address[:start] or ("://" in address[:start] and "@" in address[end:])


def _first_secret(address: str, is_webhook: bool) -> tuple[str, re.Match[str]] | None:
    for ending, pattern in (_WEBHOOK_SECRETS if is_webhook else _SECRETS).items():
        for secret in pattern.finditer(address):
            if not VARIABLE.search(secret[1]):
                return ending, secret
    return None


def _free_name(words: str, taken: Collection[str]) -> str:
    """A name for a variable that is not in use, and that any shell can set."""
    stem = re.sub(r"[^A-Z0-9]+", "_", words.upper()).lstrip("_0123456789")
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name not in taken and name not in os.environ)
