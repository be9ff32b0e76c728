"""Alerts as a POST of JSON."""

import time
from base64 import b64encode
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException
from string import punctuation
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote_to_bytes, urljoin
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from pydantic_core import to_json

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.chat import chat_fields
from bgsub_app.alerts.receivers import Busy, NotRepeatable, Refused, explained, split_address
from bgsub_app.sources.network.trust import Server
from bgsub_app.urls import is_loopback, redact

TIMEOUT_SECONDS = 30.0  # some answer only once they have acted on the alert
_PASSING = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS  # and all from 500


class _NoRedirects(HTTPRedirectHandler):
    """Following a redirect would turn the POST into a GET without the alert, and pass the password on."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """Posts each alert. A user name and password in the address are sent as basic authentication."""

    name = "webhook"

    def __init__(self, url: str) -> None:
        parts = split_address(url)
        credentials, _, host = parts.netloc.rpartition("@")
        path, query = (quote(part, safe=punctuation) for part in (parts.path, parts.query))
        self._url = parts._replace(netloc=host, path=path, query=query).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "bgsub"}
        if credentials:
            self._headers["Authorization"] = f"Basic {b64encode(unquote_to_bytes(credentials)).decode()}"
        self._server = Server.of(url)
        secure = HTTPSHandler(context=self._server.context() if self._server else None)
        self._opener = build_opener(_NoRedirects, secure, ProxyHandler({} if is_loopback(url) else None))

    def send(self, alert: Alert) -> None:
        request = Request(self._url, to_json(dict(alert) | chat_fields(alert)), self._headers)
        try:
            self._opener.open(request, timeout=TIMEOUT_SECONDS).close()
        except HTTPError as answer:
            answer.close()
            raise self._failure(answer) from None
        except URLError as error:  # before the alert had been sent
            cause = error.reason if isinstance(error.reason, OSError) else error
            raise explained(cause, self._server) from None
        except TimeoutError:
            raise NotRepeatable(f"it got the alert, but gave no answer in {TIMEOUT_SECONDS:g} s") from None
        except HTTPException:
            raise OSError("it gave no proper answer") from None

    def close(self) -> None:
        """Each alert has a connection of its own."""

    def _failure(self, answer: HTTPError) -> Exception:
        cause = f"it answered with status {answer.code}"
        if answer.code >= HTTPStatus.INTERNAL_SERVER_ERROR or answer.code in _PASSING:
            return Busy(cause, _seconds_asked(answer.headers.get("Retry-After", "")))
        if answer.code < HTTPStatus.BAD_REQUEST and (location := answer.headers["Location"]):
            target = redact(urljoin(self._url, location))
            return NotRepeatable(f"{cause}, and bgsub follows no redirect; it points to {target}")
        return Refused(cause)


def _seconds_asked(retry_after: str) -> float:
    """The wait that a Retry-After header asks for, in seconds or as a date; 0 for anything else."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
