"""A householder sets up cameras and watches them, with no terminal and no text editor."""

import pytest
from keyring.backends import fail
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QLineEdit, QMessageBox

from bgsub_app.gui.cameras import CamerasWindow, places, sidebar
from bgsub_app.gui.cameras.forms import AlertsForm, CameraForm
from bgsub_app.gui.companions import Companions
from bgsub_app.gui.session.memory import Memory
from bgsub_app.sources import Camera as Webcam
from bgsub_app.watch.config import CamerasFile
from tests.gui.user import User
from tests.sources.servers import MjpegCamera
from tests.watch.peers import Hook

PASSWORD, HOOK_PATH = "hunter2@/$", "api/webhook/s3cret-id"


class Householder(User):
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.sidebar = qtbot, window, window.sidebar

    @property
    def viewer(self):
        return self.preview().canvas

    def preview(self):
        return self.wait(
            lambda: (preview := self.window.stage.preview) and preview.canvas.pictures and preview
        )

    def fill(self, field, text):
        field.selectAll()
        QTest.keyClicks(field, str(text))

    def save(self, form):
        closed = []
        form.accepted.connect(lambda: closed.append(True))
        self.button("Save", form)
        self.wait(lambda: closed)

    def add_camera(self, name, address, user="", password=""):
        self.button("Add")
        form = self.dialog(CameraForm)
        fields = form.name, form.login.address, form.login.user, form.login.password
        for field, text in zip(fields, (name, address, user, password), strict=True):
            self.fill(field, text)
        self.save(form)

    def states(self):
        return [self.sidebar.list.item(row).text() for row in range(self.sidebar.list.count())]

    def readable(self):
        """All the text that is on the screen."""
        fields = [each.displayText() for each in self.window.findChildren(QLineEdit)]
        labels = [each.text() for each in self.window.findChildren(QLabel)]
        return "\n".join([*fields, *labels, *self.states(), self.sidebar.log.toPlainText()])


@pytest.fixture
def householder(qtbot, show_window, tmp_path, monkeypatch):
    monkeypatch.setattr(places, "user_videos_path", lambda: tmp_path / "videos")
    monkeypatch.setattr(sidebar, "list_cameras", list)
    companions = Companions(None, Memory())

    def start(path=None):
        window = CamerasWindow(path, Memory.load(), companions.review)
        user = Householder(qtbot, show_window(window, companions.reviews.values))
        user.reviews = companions.reviews
        return user

    return start


@pytest.fixture
def gate():
    with MjpegCamera() as camera:
        camera.password, camera.fps = PASSWORD, 10
        yield camera


@pytest.fixture
def hook():
    with Hook() as server:
        yield server


def test_from_a_fresh_start_to_an_alert_and_its_event_in_review(householder, gate, hook, video, tmp_path):
    user = householder()
    window = user.window
    assert not window.switch.isEnabled()
    user.button("Review")
    assert "nothing to review" in user.warning()

    user.add_camera("gate", gate.url, "admin", PASSWORD)
    assert user.preview().camera.name == "gate"
    user.add_camera("yard", video)
    user.drag((0.05, 0.1), (0.95, 0.9))
    user.button("Watch only here")
    user.type(user.preview().name, "lawn")
    user.button("Delete")
    user.press("Ctrl+Z")

    user.button("Choose")
    form = user.dialog(AlertsForm)
    user.fill(form.webhook, f"{hook.address}/{HOOK_PATH}")
    assert "s3cret" not in user.readable()
    user.save(form)
    user.button("Send a test")
    user.wait(lambda: "webhook: took a test alert" in user.readable())
    assert (hook.types("gate"), hook.requests[0].path) == (["test"], f"/{HOOK_PATH}")

    user.button("Start watching")
    user.wait(lambda: "start" in hook.types("yard") and "yard\nEvent" in user.states())
    assert next(alert for alert in hook.alerts if alert["camera"] == "yard")["zones"] == ["lawn"]
    assert user.states()[0].startswith(("gate\nWatching", "gate\nEvent"))
    assert window.stage.canvas.pictures[0].title == "yard"
    assert not user.sidebar.add.isEnabled()
    assert not window.close()
    user.button("Cancel", user.dialog(QMessageBox))
    user.button("Stop watching")
    user.wait(lambda: user.states() == ["gate\nNot watched", "yard\nNot watched"])
    assert "offline" not in hook.types("gate")

    user.button("Review")
    review = user.wait(lambda: user.reviews.get(tmp_path / "videos/bgsub"))
    user.wait(lambda: review.session.shown)

    written = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    for text in (*written, user.readable().encode(), str(hook.alerts).encode()):
        assert b"hunter2" not in text
        assert b"s3cret" not in text
    file = CamerasFile.load(window.document.path)  # as `bgsub watch` does
    assert file.receivers.webhook == f"{hook.address}/{HOOK_PATH}"
    assert window.close()
    again = householder()
    assert again.preview().camera == file.cameras[0]


def test_without_a_key_store_a_pasted_password_lasts_until_quitting(householder, gate, monkeypatch):
    monkeypatch.setattr("keyring.get_keyring", fail.Keyring)
    gate.password = "hunter2"
    user = householder()
    user.button("Add")
    form = user.dialog(CameraForm)
    for letter in gate.url.replace("//", "//admin:hunter2@"):
        QTest.keyClicks(form.login.address, letter)
        assert "admin:h" not in user.readable()
    user.save(form)
    assert "no key store" in user.sidebar.notice.text()
    assert "${CAMERA_1_PASSWORD}" in user.sidebar.notice.text()
    assert "//admin:${CAMERA_1_PASSWORD}@" in user.window.document.path.read_text()
    assert user.preview()

    user.window.close()
    monkeypatch.setattr("bgsub_app.watch.key_store._unstored", {})
    user = householder()
    user.wait(lambda: "CAMERA_1_PASSWORD is not set" in user.window.stage.canvas.message)
    user.button("Change")
    form = user.dialog(CameraForm)
    user.fill(form.login.password, "hunter2")
    user.save(form)
    assert user.preview()


def test_a_webcam_is_chosen_from_a_list_and_a_mistake_keeps_the_form_open(householder, monkeypatch):
    monkeypatch.setattr(sidebar, "list_cameras", lambda: [Webcam(0, "No such cam"), Webcam(2, "Nor this")])
    user = householder()
    user.button("Add")
    form = user.dialog(CameraForm)
    user.choose(form.kind, "Nor this")
    assert not form.login.address.isEnabled()
    user.fill(form.name, "a/b")
    user.button("Save", form)
    user.wait(lambda: "must suit a folder" in form.notice.text())
    user.fill(form.name, "hall")
    user.save(form)
    assert CamerasFile.load(user.window.document.path).cameras[0].source == "Nor this"
    user.wait(lambda: user.window.stage.preview and user.window.stage.preview.retry.isVisible())

    user.button("Remove")
    user.button("Remove", user.dialog(QMessageBox))
    user.wait(lambda: "Add a camera" in user.window.stage.canvas.message)
    assert user.states() == []


def test_a_hand_written_file_keeps_its_rules_and_its_program_needs_consent(householder, video, tmp_path):
    (path := tmp_path / "mine.toml").write_text(f"""command = ["no-such-program"]  # mine
[[cameras]]
name = "yard"
source = '{video}'
[[cameras.zones]]
name = "door"
points = [[0.1, 0.1], [0.4, 0.1], [0.4, 0.9]]
[[cameras.alerts]]
zone = "door"
seconds = 5
""")
    before, user = path.read_text(), householder(path)
    user.click_picture(0.35, 0.3)
    user.button("Delete")
    assert "there is no 'door'" in user.warning()
    assert (path.read_text(), len(user.preview().editor.shapes)) == (before, 1)

    user.button("Start watching")
    user.button("Allow", user.dialog(QMessageBox))
    assert "no such program" in user.warning()
    user.drag((0.6, 0.2), (0.9, 0.8))
    user.window.close()
    user.wait(lambda: not user.window.isVisible())
    assert len(CamerasFile.load(path).cameras[0].settings.zones) == 2
    assert set(before.splitlines()) <= set(path.read_text().splitlines())
    assert householder().window.document.path == path


def test_closing_during_a_watch_ends_it_in_order(householder, video, tmp_path):
    (path := tmp_path / "mine.toml").write_text(f"[[cameras]]\nname = 'yard'\nsource = '{video}'\n")
    user = householder(path)
    user.wait(user.states)
    user.button("Start watching")
    user.wait(lambda: user.window.stage.canvas.pictures)
    user.window.close()
    user.button("Stop and close", user.dialog(QMessageBox))
    user.wait(lambda: not user.window.isVisible())
    assert list(tmp_path.glob("watched/yard/*/report.html"))
