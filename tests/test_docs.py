"""The manual's examples run, its links lead somewhere, and its table of settings is current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from bgsub_app.cli import main
from bgsub_app.outputs.video import H264Writer
from bgsub_app.sources.scenes import SceneSource

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        SceneSource("foliage", size=(256, 144), frames=110) as scene,
        H264Writer("garden.mp4", scene.fps) as video,
    ):
        for frame in scene:
            video.write(frame.image, frame.time)
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), {"__name__": "example"})
        for command in re.findall(r"^\$ bgsub (.*)", code, re.M):
            assert main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_settings_page_is_current():
    maker = runpy.run_path(str(ROOT / "docs/make_settings.py"))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["page"]()
