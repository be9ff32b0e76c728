"""Alerts as a POST of JSON."""

from base64 import b64encode
from http import HTTPStatus
from http.client import HTTPException
from string import punctuation
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote_to_bytes
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from bgsub_app.alerts.alert import Alert
from bgsub_app.alerts.receivers import TIMEOUT_SECONDS, Refused, split_address
from bgsub_app.sources.network.trust import authorities_file, tls_context

_PASSING = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS  # and all from 500


class _NoRedirects(HTTPRedirectHandler):
    """Following one would turn the POST into a GET without the alert, and pass the password on."""

    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """A user name and password in the address are sent as basic authentication."""

    name = "webhook"

    def __init__(self, url: str) -> None:
        parts = split_address(url)
        credentials, _, host = parts.netloc.rpartition("@")
        path, query = (quote(part, safe=punctuation) for part in (parts.path, parts.query))
        self._url = parts._replace(netloc=host, path=path, query=query).geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "bgsub"}
        if credentials:
            self._headers["Authorization"] = f"Basic {b64encode(unquote_to_bytes(credentials)).decode()}"
        context = tls_context(authorities_file()) if parts.scheme == "https" else None
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=context))

    def send(self, alert: Alert) -> None:
        request = Request(self._url, alert.model_dump_json().encode(), self._headers)
        try:
            self._opener.open(request, timeout=TIMEOUT_SECONDS).close()
        except HTTPError as error:
            error.close()
            is_passing = error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code in _PASSING
            raise (OSError if is_passing else Refused)(f"it answered with status {error.code}") from None
        except URLError as error:
            raise error.reason if isinstance(error.reason, OSError) else error from None
        except HTTPException:
            raise OSError("it gave no proper answer") from None

    def close(self) -> None:
        """Each alert has a connection of its own."""
