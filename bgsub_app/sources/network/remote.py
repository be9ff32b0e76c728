"""Opening an address with FFmpeg: verified, and with a failure's cause."""

import re
import ssl
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import av
from av.container import InputContainer

from bgsub_app.sources.faults import FAULTS, SILENCE_SECONDS, Untrusted, Unusable
from bgsub_app.sources.ffmpeg import Opened, open_video
from bgsub_app.sources.network.trust import (
    Certificate,
    Server,
    authorities_file,
    certificate_fault,
    fingerprint_of,
    tls_context,
)
from bgsub_app.sources.network.tunnel import Tunnel
from bgsub_app.urls import is_loopback, with_escaped_password

PLAYLIST_FORMATS = ("hls", "dash")
PACKET_BYTES = 1 << 18  # when a file is read as plain bytes
_PART_OPTIONS = {"offset", "end_offset", "key", "iv"}  # for parts that are byte ranges, or encrypted

# PyAV 19 warns of options that went unused, but which will be used depends on the server.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


class Remote:
    """An address that may be opened any number of times, until it is closed."""

    def __init__(self, url: str, options: dict[str, str]) -> None:
        scheme, _, rest = with_escaped_password(url).partition(":")
        self._location = f"{scheme.lower()}:{rest}"
        # PyAV 18 would verify nothing, and its GnuTLS and that of 19 look for authorities in the wrong place.
        self._options = options | {"tls_verify": "1", "ca_file": authorities_file()}
        self._url, self._server = self._location, Server.of(url)
        self._failure: Exception | None = None  # of a part of a playlist
        self._tunnel: Tunnel | None = None
        if self._server and (fingerprint := self._server.trusted_fingerprint()):
            self._tunnel = Tunnel(Certificate(self._server, fingerprint))
            parts = urlsplit(self._location)
            user, at, host = parts.netloc.rpartition("@")
            netloc = f"{user}{at}127.0.0.1:{self._tunnel.port}"
            self._location = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=netloc).geturl()
            self._options |= {"headers": f"Host: {host}\r\n", "rtsp_transport": "tcp"}
        if is_loopback(self._location):
            self._options["http_proxy"] = "none"  # one named in the environment would get the password

    def open_video(self) -> Opened:
        """Raises one of FAULTS."""
        with self._explaining():
            if self._url.startswith("http") and ".m3u8" in self._url.lower():
                # FFmpeg would fetch a playlist's parts without the options that verify their servers.
                return open_video(self._redirected(), {"http_persistent": "0"}, self._open_part)
            container, stream = open_video(self._location, self._options)
        if self._server and container.format.name in PLAYLIST_FORMATS:
            container.close()
            raise Unusable("is a playlist whose parts cannot be verified; use its address that ends in .m3u8")
        return container, stream

    def open_bytes(self, offset: int = 0) -> InputContainer:
        """The file as packets of plain bytes, from `offset` on if the server can do that."""
        options = {"offset": str(offset), "raw_packet_size": str(PACKET_BYTES)} | self._options
        with self._explaining():
            return av.open(self._location, "r", "data", container_options=options, timeout=SILENCE_SECONDS)

    def close(self) -> None:
        if self._tunnel:
            self._tunnel.close()

    def _redirected(self) -> str:
        """A playlist's parts are relative to where it really is, which FFmpeg then cannot know."""
        if not self._tunnel and "@" not in self._url:
            secure = HTTPSHandler(context=tls_context(authorities_file()))
            opener = build_opener(secure, ProxyHandler({} if is_loopback(self._url) else None))
            with (
                suppress(OSError, ValueError, HTTPException),
                opener.open(self._url, timeout=SILENCE_SECONDS) as response,
            ):
                return str(response.url)
        return self._url

    def _open_part(self, url: str, flags: int, options: dict[str, str]) -> "_Reader":
        return _Reader(self._part(url, {key: options[key] for key in _PART_OPTIONS & options.keys()}))

    def _part(self, url: str, options: dict[str, str]) -> Generator[bytes]:
        """It ends early in place of raising, for PyAV would print the exception, with the address."""
        try:
            if not re.match(r"(crypto[+:])?https?://", url):
                raise Unusable("is a playlist that names something other than a web address")
            with closing(Remote(url, options)) as remote, remote.open_bytes() as container:
                yield from (bytes(packet) for packet in container.demux() if packet.size)
        except FAULTS as error:
            self._failure = error

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """FFmpeg calls every fault of TLS an input/output error, so Python shakes hands first."""
        cause = _handshake_fault(self._server) if self._server and not self._tunnel else None
        try:
            yield
        except av.FFmpegError:
            if failure := cause or self._failure or (self._tunnel.failure if self._tunnel else None):
                raise failure from None
            raise


class _Reader:
    """Pieces of bytes as the file that PyAV asks for."""

    def __init__(self, pieces: Generator[bytes]) -> None:
        self._pieces, self._rest = pieces, b""

    def read(self, size: int) -> bytes:
        piece = self._rest or next(self._pieces, b"")
        self._rest = piece[size:]
        return piece[:size]

    def close(self) -> None:
        self._pieces.close()


def _handshake_fault(server: Server) -> OSError | None:
    """Raises Untrusted for a bad certificate. FFmpeg may get past any other fault, as through a proxy."""
    try:
        server.connect(verify=True).close()
    except ssl.SSLCertVerificationError as error:
        with server.connect(verify=False) as connection:
            presented = Certificate(server, fingerprint_of(connection))
        raise Untrusted(certificate_fault(error), presented) from None
    except OSError as error:
        return error
    return None
