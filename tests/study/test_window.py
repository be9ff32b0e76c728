"""A scientist at the study window."""

import threading

import pytest

pytest.importorskip("PySide6.QtWidgets", reason="needs Qt's system libraries", exc_type=ImportError)

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDoubleSpinBox, QLineEdit, QMessageBox

from bgsub_app import Settings
from bgsub_app.batch.study import load_study
from bgsub_app.gui.companions import Companions
from bgsub_app.gui.session.memory import Memory
from bgsub_app.gui.study import StudyWindow
from bgsub_app.gui.study.tidy import TidyDialog
from tests.gui.conftest import memory_file, show_window  # noqa: F401
from tests.gui.user import LEFT, User
from tests.jobs.footage import read_table


class Scientist(User):
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        self.wait(lambda: window.document or window.banner.isVisible())
        if window.document:
            self.viewer, self.table, self.bar = window.shapes.canvas, window.videos.table, window.run_bar
            self.wait(lambda: self.viewer.pictures or self.viewer.message)

    def cell(self, row, heading):
        model = self.table.model()
        headings = [model.headerData(n, Qt.Orientation.Horizontal) for n in range(model.columnCount())]
        return model.index(row, headings.index(heading))

    def column(self, heading):
        return [self.cell(row, heading).data() for row in range(self.table.model().rowCount())]

    def click_cell(self, row, heading, keys=Qt.KeyboardModifier.NoModifier):
        self.focus(self.table)
        QTest.mouseClick(
            self.table.viewport(), LEFT, keys, self.table.visualRect(self.cell(row, heading)).center()
        )

    def enter(self, text, row, heading, down_to=None):
        self.click_cell(row, heading)
        if down_to is not None:
            self.click_cell(down_to, heading, Qt.KeyboardModifier.ShiftModifier)
        QTest.keyClick(self.table, Qt.Key.Key_F2)
        self.type(QApplication.focusWidget(), text)
        self.wait(self.table.hasFocus)

    def tick(self, row):
        box = self.table.visualRect(self.cell(row, "Video"))
        QTest.mouseClick(self.table.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))

    def select(self, row):
        self.click_cell(row, "Drawn")
        self.wait(lambda: self.viewer.pictures and self.viewer.pictures[0].title == self.column("Video")[row])

    def copy_shapes(self, text):
        menu = self.window.shapes.menu
        menu.popup(self.window.pos())  # a click on its button would not return while the menu is open
        [entry] = (each for each in menu.actions() if each.text() == text)
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())

    def answer(self, text):
        self.button(text, self.dialog(QMessageBox))

    def run(self, text, outcome):
        self.wait(lambda: self.bar.run.text() == text)
        self.button(text)
        self.wait(lambda: not self.bar.is_running and self.bar.text.text() == outcome)

    def tidy_table(self):
        self.button("Table")
        dialog = self.dialog(TidyDialog)
        model, is_behind = dialog.view.model(), dialog.notice.isVisible()
        columns = {
            model.headerData(n, Qt.Orientation.Horizontal): [
                model.index(row, n).data() for row in range(model.rowCount())
            ]
            for n in range(model.columnCount())
        }
        self.button("Close", dialog)
        return columns, is_behind


@pytest.fixture
def scientist(qtbot, show_window):  # noqa: F811
    companions = Companions(None, Memory())

    def start(path, settings=None, theme="dark"):
        window = StudyWindow(path, Memory(theme=theme), companions.review, settings)
        user = Scientist(qtbot, show_window(window, companions.reviews.values))
        user.reviews = companions.reviews
        return user

    return start


@pytest.fixture
def gate(monkeypatch):
    """A run analyses one video, and then waits for as long as the flag is not set."""
    opened = threading.Event()

    def run(tasks, _):
        for task in tasks:
            yield {task.number: task.run()}
            while not opened.wait(0.01):
                yield {}

    monkeypatch.setattr("cv2.setNumThreads", lambda _: None)
    monkeypatch.setattr("bgsub_app.batch.runner.run_locally", run)
    return opened


def test_undo_takes_back_a_shape_of_the_selected_video_alone(scientist, trials):
    user = scientist(trials)
    for row in (0, 1):
        user.select(row)
        user.drag((0.4, 0.2), (0.5, 0.5), (0.6, 0.8))
        user.button("Measure time and entries")
    for _ in range(4):
        user.press("Ctrl+Z")
    assert [drawn == "1 zone" for drawn in user.column("Drawn")] == [True, False, False]
    user.press("Ctrl+Y")
    assert user.column("Drawn")[1] == "1 zone"


def test_from_a_folder_of_trials_to_the_tidy_table(scientist, trials):
    user = scientist(trials)
    assert user.column("Video") == ["m1.mp4", "m2.mp4", "m10.mp4"]
    for row, subject in enumerate(["007", "008", "009"]):
        user.enter(subject, row, "subject")
    user.enter("control", 0, "group", down_to=1)
    user.enter("drug", 2, "group")
    user.enter("1", 2, "Start")
    user.enter("0:02", 2, "Duration")

    user.select(0)
    user.drag((0.4, 0.2), (0.5, 0.5), (0.6, 0.8))
    user.button("Measure time and entries")
    user.type(user.window.shapes.name, "centre")
    user.button("Scale")
    user.drag((0.1, 0.9), (0.5, 0.9), (0.9, 0.9))
    user.type(user.dialog().findChild(QDoubleSpinBox), 80)  # so the picture is 100 cm wide
    user.copy_shapes("To all videos")
    user.select(1)
    for _ in range(20):
        user.press("Left")
    assert user.column("Drawn") == ["1 zone, scale"] * 3
    user.type(user.bar.animals, 1)
    user.run("Run all", "3 complete")

    shown, is_behind = user.tidy_table()
    assert not is_behind
    assert (shown["subject"], shown["group"]) == (["007", "008", "009"], ["control", "control", "drug"])
    assert shown["unit"] == ["cm"] * 3
    assert list(map(float, shown["distance"])) == pytest.approx([68, 39, 24], abs=2.5)
    assert list(map(float, shown["seconds_in_centre"])) == pytest.approx([1.14, 2.0, 1.3], abs=0.2)
    stored = read_table(trials / "study-results/study.csv")
    assert [f"{float(row['distance']):.2f}" for row in stored] == shown["distance"]
    lefts = [trial.shapes["zones"][0].points[0][0] for trial in load_study(trials / "study.toml").trials]
    assert lefts == pytest.approx([0.4, 0.3, 0.4], abs=0.005)

    user.button("Review")
    user.wait(lambda: [len(each.session.catalogue.runs) for each in user.reviews.values()] == [3])


def test_a_run_is_cancelled_and_resumed_and_quitting_asks(scientist, trials, gate):
    user = scientist(trials, Settings(objects=1))
    user.button("Run all")
    user.wait(lambda: user.column("Status").count("complete") == 1)
    assert (user.bar.text.text(), user.bar.progress.value() > 0) == ("1 of 3 videos", True)
    assert not user.window.close()
    user.answer("Cancel")
    user.button("Cancel")
    user.wait(lambda: user.bar.run.text() == "Resume")
    assert sorted(user.tidy_table()[0]["status"]) == ["complete", "waiting", "waiting"]

    user.button("Resume")
    user.wait(lambda: user.bar.text.text() == "1 of 2 videos")
    user.window.close()
    user.answer("Cancel it and close")
    assert not user.window.isVisible()
    user.session.player.threads.join(60)

    gate.set()
    user = scientist(trials)
    user.run("Resume", "3 complete")
    user.enter("0.5", 1, "Start")
    user.wait(lambda: user.column("Status") == ["complete", "waiting", "complete"])
    assert user.tidy_table()[1]


def test_edits_are_checked_and_come_back(scientist, trials):
    user = scientist(trials)
    assert not (trials / "study.toml").exists()
    user.button("Add column")
    user.type(field := user.dialog().findChild(QLineEdit), "Distance")
    assert "bgsub uses that name" in user.dialog().notice.text()
    user.type(field, "dose")
    user.enter("<b>5</b>", 0, "dose")
    user.enter("x", 0, "group")
    user.button("Remove column")
    user.answer("Remove")
    user.enter("soon", 0, "Start")
    assert "a time looks like" in user.warning()
    user.tick(2)
    user.select(0)
    user.button("Line")
    user.drag((0.5, 0.1), (0.5, 0.5), (0.5, 0.9))
    user.select(1)
    user.copy_shapes("From m1.mp4")
    for _ in range(12):
        user.press("Right", user.window.shapes.still.slider)
    user.button("Start here")
    user.press("Right")
    user.copy_shapes("To all videos")
    user.answer("Cancel")
    assert user.window.close()

    user = scientist(trials)
    assert user.window.document.study.columns == ("subject", "dose")
    assert user.column("dose") == ["<b>5</b>", "", ""]
    assert user.column("Start") == ["0:00.0", "0:01.2", "0:00.0"]
    assert user.column("Drawn") == ["1 line", "1 line", ""]
    assert user.column("Status") == ["waiting", "waiting", "left out"]


def test_a_file_by_hand_stays_and_faults_are_named(scientist, trials):
    (path := trials / "mine.toml").write_text(text := '# pilot\n[[videos]]\nfile = "gone.mp4"\n')
    user = scientist(path)
    assert "no such file" in user.viewer.message
    user.tick(1)
    assert "Your changes are in mine-2.toml" in user.warning()
    assert path.read_text() == text
    assert [each.file for each in load_study(trials / "mine-2.toml").included] == ["gone.mp4", "m1.mp4"]

    path.write_text("videos = 3")
    assert "lists no videos" in scientist(path).warning()


def test_a_study_that_cannot_be_saved_is_saved_elsewhere(scientist, trials, tmp_path, monkeypatch):
    monkeypatch.setattr("bgsub_app.batch.study.draft.FIRST_NAME", "read-only/study.toml")
    user = scientist(trials)
    user.enter("m1", 0, "subject")
    assert not user.window.close()
    user.answer("Save as")
    user.give_path(path := tmp_path / "pilot.toml")
    user.wait(path.exists)
    study = load_study(path)
    assert (study.folder, study.results) == (trials, tmp_path / "pilot-results")
    assert study.trials[0].values == {"subject": "m1"}


def test_a_grid_of_arenas_is_drawn_on_a_trial(scientist, trials):
    user = scientist(trials)
    user.button("Grid")
    user.drag((0.1, 0.1), (0.9, 0.9))
    user.button("Set", user.dialog())
    user.copy_shapes("To all videos")
    user.wait(lambda: not user.bar.animals.isEnabled())
    study = user.window.document.study
    assert [study.settings_of(trial).population for trial in study.trials] == [24] * 3
