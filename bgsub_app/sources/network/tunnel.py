"""TLS to a camera whose own certificate is trusted.

FFmpeg cannot pin a certificate: it insists on the right name and dates, which cameras' seldom have, and on
Windows it takes none but the system's. So it speaks in the clear to a port of this computer, and Python does
the TLS, checking every connection.
"""

import select
import socket
import ssl
import threading
from contextlib import suppress

from bgsub_app.sources.faults import Untrusted
from bgsub_app.sources.network.trust import Certificate, fingerprint_of

POLL_SECONDS = 0.1  # how soon the threads notice that the tunnel is closed
CHUNK_BYTES = 1 << 16  # more than a TLS record, so none is left half read


class Tunnel:
    """Relays connections to `port` on the loopback address. It adds nothing, and knows no password."""

    def __init__(self, trusted: Certificate) -> None:
        self._trusted = trusted
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(POLL_SECONDS)
        self._closed = threading.Event()
        self.port: int = self._listener.getsockname()[1]
        self.failure: Exception | None = None  # why the latest connection could not be made
        threading.Thread(target=self._accept, name="bgsub-tunnel", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _accept(self) -> None:
        with self._listener:
            while not self._closed.is_set():
                with suppress(TimeoutError, ConnectionError):
                    near, _ = self._listener.accept()
                    threading.Thread(
                        target=self._serve, args=[near], name="bgsub-tunnel", daemon=True
                    ).start()

    def _serve(self, near: socket.socket) -> None:
        with near:
            try:
                far = self._trusted.server.connect(verify=False)
            except OSError as error:
                self.failure = error
                return
            with far, suppress(OSError):
                presented = Certificate(self._trusted.server, fingerprint_of(far))
                if presented != self._trusted:
                    self.failure = Untrusted("is not the one that was trusted", presented)
                    return
                self.failure = None
                self._relay(near, far)

    def _relay(self, near: socket.socket, far: ssl.SSLSocket) -> None:
        while not self._closed.is_set():
            for sender in select.select([near, far], [], [], POLL_SECONDS)[0]:
                receiver = far if sender is near else near
                sender.setblocking(False)
                receiver.setblocking(True)
                with suppress(ssl.SSLWantReadError):  # only part of a record, or one of TLS's own
                    if not (data := sender.recv(CHUNK_BYTES)):
                        return
                    receiver.sendall(data)
