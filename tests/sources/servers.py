"""Network cameras on 127.0.0.1."""

import base64
import re
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import cv2

from tests.sources.footage import HEIGHT, WIDTH, picture
from tests.sources.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class WebServer(ThreadingHTTPServer):
    """Speaks TLS if it has a certificate from trustme, which may be changed while it runs."""

    daemon_threads = False

    def __init__(self, handler, certificate):
        super().__init__(("127.0.0.1", 0), handler)
        self.certificate = certificate
        self.address = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def finish_request(self, request, client):
        with suppress(OSError):
            if not self.certificate:
                return super().finish_request(request, client)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.certificate.configure_cert(context)
            with context.wrap_socket(request, server_side=True) as secure:
                return super().finish_request(secure, client)

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class FileServer(WebServer):
    """Serves a folder. It hangs up at byte `cut_at` the next `cuts` times that it gets there."""

    moved_to = ""  # the server that /moved/to/v.mp4 and playlists there are redirected to

    def __init__(self, folder, certificate=None, ranges=True):
        self.folder, self.ranges, self.cuts, self.cut_at, self.hosts = folder, ranges, 0, 0, set()
        super().__init__(FileHandler, certificate)


class FileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.hosts.add(self.headers["Host"])
        if self.path.startswith("/moved/to/") and self.path.endswith((".m3u8", "v.mp4")):
            self.send_response(302)
            self.send_header("Location", server.moved_to + self.path.removeprefix("/moved/to"))
            self.end_headers()
            return
        data = (server.folder / self.path[1:].replace("playlist", "v.m3u8")).read_bytes()
        asked = server.ranges and re.match(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        start, size = int(asked[1]) if asked else 0, len(data)
        data = data[: int(asked[2]) + 1] if asked and asked[2] else data
        self.send_response(206 if asked else 200)
        if self.path == "/playlist":
            self.send_header("Content-Type", "application/vnd.apple.mpegurl")
        if asked:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{size}")
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        if server.cuts and start < server.cut_at:
            server.cuts -= 1
            data = data[: server.cut_at]
        self.wfile.write(data[start:])

    def log_message(self, *arguments):
        pass


class MjpegCamera(WebServer):
    """Sends numbered pictures. `state` is "send", "stall" (say nothing) or "drop" (hang up)."""

    def __init__(self, certificate=None):
        self.state, self.fps, self.scale, self.password = "send", 50, 1, None
        self.sent, self.connections = 0, []
        super().__init__(MjpegHandler, certificate)
        self.url = f"{self.address}/video"

    def __exit__(self, *exception):
        self.state = "drop"
        super().__exit__()


class MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        camera.connections.append(time.monotonic())
        expected = "Basic " + base64.b64encode(f"admin:{camera.password}".encode()).decode()
        if camera.password and self.headers["Authorization"] != expected:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
        self.end_headers()
        with suppress(OSError):
            while camera.state != "drop":
                if camera.state == "send":
                    image = cv2.resize(picture(camera.sent), None, fx=camera.scale, fy=camera.scale)
                    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                    head = f"--picture\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    camera.sent += 1
                time.sleep(1 / camera.fps)

    def log_message(self, *arguments):
        pass


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class RtspServer:
    """mediamtx. Anyone may publish to any path, and readers need the password."""

    PASSWORD = "p@ss#w0rd!"

    def __init__(self, folder, certificate=None):
        self.port, self.secure_port, self._folder = free_port(), free_port(), folder
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "mediamtx.yml").write_text(f"""
logLevel: error
rtspAddress: 127.0.0.1:{self.port}
rtspTransports: [tcp]
rtspEncryption: "{"optional" if certificate else "no"}"
rtspsAddress: 127.0.0.1:{self.secure_port}
rtspServerKey: server.pem
rtspServerCert: server.pem
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: admin, pass: "{self.PASSWORD}", permissions: [{{action: read}}]}}
paths: {{all_others: }}
""")

    def url(self, password=PASSWORD, path="garden"):
        return f"rtsp://admin:{password}@127.0.0.1:{self.port}/{path}"

    def start(self):
        self.process = subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=self._folder)
        wait_until(lambda: listens(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class RtspCamera(RtspServer):
    """A server that is fed with numbered H.264 pictures."""

    def start(self):
        self._stop, self.sent = threading.Event(), 0
        self._publisher = threading.Thread(target=self._publish)
        super().start()
        self._publisher.start()
        wait_until(lambda: self.sent > 3)

    def stop(self):
        self._stop.set()
        super().stop()
        if self._publisher.is_alive():
            self._publisher.join()

    def _publish(self):
        url = f"rtsp://127.0.0.1:{self.port}/garden"
        with suppress(av.FFmpegError), av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
            stream = container.add_stream("libx264", 25, {"tune": "zerolatency", "g": "10"})
            stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
            began = time.monotonic()
            for number in count():
                if self._stop.wait(began + number / 25 - time.monotonic()):
                    return
                frame = av.VideoFrame.from_ndarray(picture(number), "bgr24")
                frame.pts, frame.time_base = number, Fraction(1, 25)
                container.mux(stream.encode(frame))
                self.sent = number
