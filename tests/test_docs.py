"""The manual's examples run and give what it says, its links work, and generated pages are current."""

import re
import runpy
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import bgsub_app
from bgsub_app import job, open_source
from bgsub_app.cli import main
from bgsub_app.outputs.video import H264Writer
from bgsub_app.results.decisions import Verdict
from bgsub_app.review import teaching
from bgsub_app.review.catalogue import Catalogue
from bgsub_app.review.frames import FrameReader
from bgsub_app.review.query import Query
from bgsub_app.sources.scenes import SceneSource, night, road
from docs.examples import blocks, follow

ROOT = Path(__file__).parents[1]
REFERENCE = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = ROOT / "docs/tutorials"
PAGES = [*REFERENCE, *sorted(TUTORIALS.glob("*.md"))]
NUMBER = r"\d+(?:\.\d+)?"
TOLERANCE = 0.03  # a share of a stated figure, for other processors; it leaves counts up to 33 exact
CLOCK_TOLERANCE = 0.5  # seconds


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def agrees(stated, printed):
    """The same text but for `...`, with figures that are close."""
    parts = re.split(rf"(\n?\.\.\.\n?|:?{NUMBER})", stated.strip())
    pattern = "".join(
        re.escape(part) if index % 2 == 0 else ".*?" if "..." in part else rf"(:?{NUMBER})"
        for index, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, printed.replace("\\", "/").strip(), re.S)
    figures = [part for part in parts[1::2] if "..." not in part]
    return bool(found) and all(
        float(ours.lstrip(":"))
        == pytest.approx(float(theirs.lstrip(":")), TOLERANCE, CLOCK_TOLERANCE * theirs.startswith(":"))
        for ours, theirs in zip(found.groups(), figures, strict=True)
    )


def check_tutorial(name, bgsub=main):
    """Returns its text, with lines joined."""
    outcomes = [each for each in follow(TUTORIALS / name, bgsub) if each.stated]
    assert outcomes
    assert [each for each in outcomes if not agrees(*each)] == []
    return " ".join((TUTORIALS / name).read_text(encoding="utf-8").split())


def test_only_output_that_is_close_agrees():
    assert agrees("...\nstreet: 5 west, 182 cm at 0:03.1\n...", "Event\nstreet: 5 west, 184 cm at 0:03.4\n")
    for printed in ("6 west, 182 cm", "5 east, 182 cm", "5 west, 170 cm", "5 west"):
        assert not agrees("5 west, 182 cm", printed)


@pytest.mark.parametrize("page", [*filter(blocks, REFERENCE)], ids=lambda page: page.name)
def test_examples_run(page):
    with (
        SceneSource("foliage", size=(256, 144), frames=110) as scene,
        H264Writer("garden.mp4", scene.fps) as video,
    ):
        for frame in scene:
            video.write(frame.image, frame.time)
    list(follow(page))


def label_four_tracks(folder):
    """The tutorial's steps in the review window, without the window."""
    catalogue = Catalogue(folder).load()
    tracks = Query(view="tracks").select(catalogue.items())
    kinds = ({"walker": "person", "dog": "dog"}[visit.maker.__name__] for visit in night.VISITS)
    truth, given, offered = dict(zip(tracks, kinds, strict=True)), {}, tracks[0]
    with FrameReader() as reader:
        for _ in range(4):
            given[offered] = truth[offered]
            catalogue.decide([(offered, Verdict("kept", truth[offered]))])
            classifier = teaching.train(given, reader)
            list(teaching.rank(tracks, classifier, reader))
            offered = teaching.most_doubtful(tracks)
    assert list(given.values())[:2] == ["person", "dog"]
    assert [[*track.labels] for track in tracks] == [[kind] for kind in truth.values()]
    classifier.save(folder / "labels.npz")


def test_a_night_of_cctv():
    def bgsub(arguments):
        if arguments[0] == "review":
            label_four_tracks(Path(arguments[1]))
            return 0
        return main([*arguments[:-1], "1"] if arguments[0] == "watch" else arguments)  # it plays in real time

    check_tutorial("cctv.md", bgsub)
    assert len(list(Path("night/clips").iterdir())) == 8
    assert job.Results("night").report.dismissed.places
    aside = Query(view="set_aside").select(Catalogue(Path("people")).load().items())
    assert [[*item.labels] for item in aside if item.kind == "track"] == [["dog"], ["dog"]]
    with FrameReader() as reader:  # that run saved no clips
        assert next(reader.frames(aside[0], 50, 51)).medium == "video"


def test_an_animal_in_an_arena():
    text = check_tutorial("arena.md")
    source = open_source("demo:arena")
    distance = np.abs(np.diff(source.path)).sum()
    inside = np.maximum(np.abs(source.path.real), np.abs(source.path.imag)) < 10
    assert f"It walks {distance:.1f} cm" in text
    assert f"twice, for {inside.sum() / source.fps:.2f} s" in text
    assert np.diff(inside).sum() == 4
    for table in ("objects_by_time.csv", "zones_by_time.csv"):
        assert len(Path("trial", table).read_bytes().splitlines()) == 1 + 2


def test_a_traffic_count():
    assert "five cars pass the middle to the left and six to the right" in check_tutorial("traffic.md")
    source, sides = open_source("demo:road"), {}
    for index in range(source.frame_count - 1, 0, -10):
        for car in source.scene.objects(index):
            sides.setdefault(car.id, []).insert(0, car.box[0] + car.box[2] / 2 > source.size[0] / 2)
    ways = [(each[0], each[-1]) for each in sides.values()]
    assert (ways.count((True, False)), ways.count((False, True))) == (5, 6)
    assert len(list(Path("count/crossings").iterdir())) == 11
    measures = job.Results("count").measures
    speeds = {each.track: each.mean_speed for each in measures.objects}
    for crossing in measures.crossings:
        lane = road.NEAR if crossing.direction == "east" else road.FAR
        assert speeds[crossing.track] == pytest.approx(abs(lane.speed), 0.12)


@pytest.mark.parametrize("name", ["lecture.md", "masks.md", "card.md"])
def test_a_tutorial_in_python(name):
    check_tutorial(name)


def test_the_kernel_tutorial_up_to_the_window():
    """tests/gui/test_custom_stage.py runs its last block."""
    shutil.copytree(ROOT / "videos/foliage", "videos/foliage")
    examples = [code for _, code in blocks(TUTORIALS / "kernels.md")]
    outcomes = [each for each in islice(follow(TUTORIALS / "kernels.md"), len(examples) - 1) if each.stated]
    assert [agrees(*each) for each in outcomes] == [True, True], outcomes
    [tests] = (code for code in examples if code.startswith("# test_kernels.py"))
    Path("test_kernels.py").write_text(tests, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-p", "no:pytest-qt", "test_kernels.py"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert " 2 passed" in run.stdout, run.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_leads_to_every_page():
    readme = REFERENCE[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_flag_in_the_manual_is_in_some_help(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    for command in set(re.findall(r"`bgsub ([a-z]+)", text)):
        assert main([command, "--help"]) == 0
    flag = r"--[a-z][a-z-]*"
    commands = " ".join(re.findall(r"\bbgsub [a-z]+ [^`\n]*", text))
    named = {*re.findall(rf"`({flag})", text), *re.findall(flag, commands)}
    scripts = (path.read_text(encoding="utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    known = re.findall(flag, " ".join([capsys.readouterr().out, *scripts]))
    assert "--out" in named
    assert named - set(known) == set()


@pytest.mark.parametrize("script", ["make_settings.py", "make_api.py"])
def test_a_generated_page_is_current(script):
    maker = runpy.run_path(str(ROOT / "docs" / script))
    assert maker["PAGE"].read_text(encoding="utf-8") == maker["page"](), f"run python docs/{script}"


def test_the_api_reference_has_every_public_name():
    headings = re.findall(r"^### (.*)", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.M)
    assert set(bgsub_app.__all__) <= set(headings)


def test_the_names_of_released_api_references_still_import():
    for name in (ROOT / "tests/released_names.txt").read_text(encoding="utf-8").split():
        assert resolve_name(":".join(name.rsplit(".", 1)))
