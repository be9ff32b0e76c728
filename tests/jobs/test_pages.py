"""The pages in a real browser, and names that must stay text."""

import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from bgsub_app import Settings, Zone
from bgsub_app.batch.runner import run_batch
from bgsub_app.job import Options
from tests.jobs.footage import read_table

BROWSER = next(filter(shutil.which, ("chromium", "chromium-browser", "google-chrome")), None)
needs_browser = pytest.mark.skipif(not BROWSER, reason="needs Chromium")
FLAGS = """--headless --dump-dom --no-sandbox --disable-background-networking
    --allow-file-access-from-files --blink-settings=lazyLoadEnabled=false"""

NAME = "Tür #1 & 50%.mp4" if sys.platform == "win32" else "<b>Tür #1 & 50%?.mp4"
ZONE = '=1+1 "<i>Tür</i>"'

PROBE = """<iframe src="{page}" width="{width}" height="800" onload="
  const page = this.contentDocument, all = (query, read) => [...page.querySelectorAll(query)].map(read);
  document.body.textContent = JSON.stringify({{
    text: page.body.innerText,
    markup: all('b, i, script', node => node.outerHTML),
    pictures: all('img', picture => [picture.src.slice(0, 5), picture.naturalWidth]),
    links: all('a', link => new window.URL(link.getAttribute('href'), page.URL).href),
    shaded: all('#activity rect', band => {{
      const box = band.getBoundingClientRect(), chart = band.ownerSVGElement.getBoundingClientRect();
      return [box.left, box.right].map(x => (x - chart.left) / chart.width);
    }}),
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
  }})"></iframe>"""


@pytest.fixture(scope="module")
def out(video, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    shutil.copy(video, folder / NAME)
    zone = Zone(name=ZONE, points=((0, 0), (1, 0), (1, 1), (0, 1)))
    line = {"name": ZONE, "directions": ("<b>a", "<i>b"), "points": ((0.5, 0), (0.5, 1))}
    scale = {"unit": "<b>m", "length": 3, "points": ((0, 0), (1, 0))}
    run_batch(
        folder,
        folder / "out",
        Settings(zones=(zone,), lines=(line,), calibration=scale),
        Options(save=("clips",)),
    )
    return folder / "out"


def browse(page, folder, width):
    (folder / "probe.html").write_text(PROBE.format(page=page.as_uri(), width=width))
    line = [BROWSER, *FLAGS.split(), f"--user-data-dir={folder}/profile", (folder / "probe.html").as_uri()]
    dom = subprocess.run(line, capture_output=True, encoding="utf-8", check=True, timeout=180).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert not seen["markup"]
    assert not seen["overflows"]
    for link in map(urlsplit, seen["links"]):
        assert (target := Path(url2pathname(link.path))).is_file()
        assert not link.fragment or f'id="{link.fragment}"' in target.read_text(encoding="utf-8")
    return seen


@needs_browser
def test_the_report_shows_its_pictures_events_and_names_on_a_phone(out, tmp_path):
    seen = browse(out / "results" / NAME / "report.html", tmp_path, 400)
    assert (
        seen["pictures"]
        == [["data:", 960]] * 2 + [["data:", pytest.approx(320, abs=4)]] * 2 + [["data:", 160]] * 2
    )
    assert f"2\n{ZONE}: <i>b" in seen["text"]
    assert seen["shaded"] == [pytest.approx(span, abs=0.02) for span in ([0.1, 0.3], [0.6, 0.8])]
    assert sum(link.endswith(".mp4") for link in seen["links"]) == 2
    assert NAME in seen["text"]
    assert ZONE in seen["text"]


@needs_browser
def test_the_index_shows_and_links_to_each_report(out, tmp_path):
    seen = browse(out / "index.html", tmp_path, 1200)
    assert seen["pictures"] == [["file:", 160]] * 3  # the video's, and each event's
    assert (
        sum(link.endswith("report.html") for link in seen["links"]) == 4
    )  # its counts, two objects, its rank
    assert [link[-19:] for link in seen["links"] if "#" in link] == [f"report.html#event-{n}" for n in (1, 2)]
    assert sum(link.endswith(".mp4") for link in seen["links"]) == 2
    assert ZONE in seen["text"]
    assert NAME in seen["text"]


@pytest.mark.parametrize("table", ["events.csv", "tracks.csv"])
def test_a_zones_name_is_no_formula_and_keeps_its_letters_in_excel(out, table):
    path = out / "results" / NAME / table
    assert {row["zones"] for row in read_table(path)} == {f"'{ZONE}"}
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
