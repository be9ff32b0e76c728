from pathlib import Path

import pytest

from bgsub_app import OutputError, Settings, SettingsError, Zone
from bgsub_app.presets import PRESETS
from bgsub_app.settings import Line
from bgsub_app.storage import atomic_write, is_saved_toml

RELEASED = Path(__file__).parent / "model/released/settings-1.toml"
TRIANGLE = [(0, 0), (1, 0), (0.5, 1)]
ZONE = b'[[zones]]\nname = "a"\npoints = [[0, 0], [1, 0], [1, 1]]\n'
LINE = b'[[lines]]\nname = "a"\npoints = [[0, 0.5], [1, 0.5]]\n'
SCALE = b'[calibration]\nunit = "cm"\npoints = [[0, 0.5], [1, 0.5]]\n'
GROUND = b'[calibration]\nunit = "m"\npoints = [[0, 0], [1, 0], [1, 1], [0, 1]]\n'


def test_all_that_is_drawn_loads_whole_and_more_can_be_added(tmp_path):
    path = tmp_path / "s.toml"
    settings = Settings(
        objects=2,
        keep="cat",
        zones=[{"name": "dish", "kind": "measure", "shape": "circle", "points": [(0.5, 0.5), (0.5, 0.1)]}],
        calibration={"points": [(0.1, 0.5), (0.9, 0.5)], "length": 40, "unit": "cm"},
    )
    settings.save(path)
    assert Settings.load(path) == settings
    assert settings.keep == ("cat",)
    path.write_bytes(b'labels = "cats.npz"\n' + path.read_bytes() + LINE)
    added = Settings.load(path)
    assert (added.lines[0].name, added.labels) == ("a", str(tmp_path.resolve() / "cats.npz"))


@pytest.mark.parametrize(
    ("end", "first"), [((0.9, 0.6), "down"), ((0.1, 0.6), "up"), ((0.6, 0.9), "left"), ((0.6, 0.1), "right")]
)
def test_a_lines_first_direction_is_to_its_right(end, first):
    assert Line(name="a", points=[(0.5, 0.5), end]).direction_names[0] == first


def test_a_saved_file_loads_whole(tmp_path):
    zones = [{"name": 'Tür "Ost"', "kind": "prior", "prior": 0.3, "points": TRIANGLE}]
    settings = Settings(prior=0.2, scale=0.5, color_model="skin", zones=zones)
    settings.save(tmp_path / "s.toml")
    assert Settings.load(tmp_path / "s.toml") == settings
    assert (tmp_path / "s.toml").read_text(encoding="utf-8").startswith("format = 1\n")


def test_a_file_from_a_windows_editor_names_files_beside_itself(tmp_path):
    (tmp_path / "s.toml").write_bytes(b'\xef\xbb\xbfprior = 0.2\r\nweights = "w.json"\r\n')
    assert Settings.load(tmp_path / "s.toml") == Settings(
        prior=0.2, weights=str(tmp_path.resolve() / "w.json")
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"priro = 0.1", "unknown setting 'priro'; did you mean 'prior'"),
        (b"self = 1", "unknown setting 'self'"),
        (b"prior = 2", "prior: must be less than or equal to 0.9999, not 2"),
        (b"prior = nan", "prior: must be"),
        (b"prior = 0,1", "is not valid TOML.*line 1"),
        (b"format = 2", "has format 2"),
        (b'format = "1"', "its format must be a number without quotes"),
        (ZONE + b"prior = 0.2", "the last `prior` belongs to zone 'a'.*above the first.*add kind"),
        (ZONE + b'kind = "ignore"\nprior = 0.2', "the last `prior` belongs to zone 'a'"),
        (ZONE + b"min_event = 2", "zone 1: min_event: is not a setting of a zone; move it above the first"),
        (ZONE + b'shape = "circle"', "zone 1: a circle needs two different points"),
        (
            LINE + b"objects = 2",
            "counting line 1: objects: is not a setting of a counting line; move it above",
        ),
        (LINE + LINE, "lines: two lines have the same name"),
        (LINE.replace(b"[1,", b"[0,"), "counting line 1: a line needs two different points"),
        (LINE.replace(b"[[lines]]", b"[lines]"), r"lines: must be written as \[\[lines"),
        (LINE + b'directions = ["in", "in"]', "counting line 1: its two directions have the same name"),
        (SCALE, "calibration: needs two points and their `length`"),
        (SCALE + b"length = 0", "calibration: length: must be greater than 0"),
        (SCALE + b"lenght = 3", "unknown setting 'calibration: lenght'; did you mean 'length'"),
        (SCALE.replace(b"[1,", b"[640,") + b"length = 3", "calibration: points: .*shares.*not 640"),
        (
            GROUND + b"ground = [[0, 0], [1, 0], [2, 0], [0, 1]]",
            "calibration: three of its points lie in a row",
        ),
        (GROUND + b"ground = [[0, 0], [1, 0], [0, 1], [1, 1]]", "calibration: .* in the same order"),
        pytest.param(b"keep = " + b"[" * 5000 + b"]" * 5000, "has lists .* too deeply", id="brackets"),
        pytest.param(b"format" + b".a" * 900 + b" = 1", "has lists .* too deeply", id="dotted keys"),
        pytest.param(b"prior = " + b"1" * 5000, "is not valid TOML", id="digits"),
        (b"keep = [1]", "keep: must be a valid string"),
        (ZONE + b"format = 1", "zone 1: format: is not a setting of a zone"),
        (b"\0\0\0 ftypisom\xff", "is not UTF-8 text; a settings file is TOML"),
        ("prior = 0.1".encode("utf-16"), "is not UTF-8 text"),
        (b"[[zones]]\npoints = [[0, 0], [1, 0], [1, 1]]", "zone 1: name: is missing"),
        (b'[[zones]]\nname = "a"\npoints = [[0, 0], [640, 0], [1, 1]]', "zone 1: points: .*shares.*not 640"),
        (
            b'[[zones]]\nname = "a"\nkind = "prior"\npoints = [[0, 0], [1, 0], [1, 1]]',
            "zone 1: .*needs a prior",
        ),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(SettingsError, match=rf"s\.toml: {message}"):
        Settings.load(tmp_path / "s.toml")


def test_only_a_file_may_count_the_rest_in_frames():
    assert Settings.load(RELEASED).rest_seconds == 60
    with pytest.raises(SettingsError, match=r"unknown setting 'rest_frames'.*rest_seconds"):
        Settings(rest_frames=1500)


def test_a_zone_with_a_prior_and_no_kind_hides_nothing(tmp_path):
    (tmp_path / "s.toml").write_bytes(ZONE.replace(b"points", b"prior = 0.2\npoints"))
    [zone] = Settings.load(tmp_path / "s.toml").zones
    assert (zone.kind, zone.prior) == ("prior", 0.2)
    assert Zone(name="a", points=TRIANGLE, prior=0.2).kind == "prior"
    assert Zone(name="a", points=TRIANGLE).kind == "watch"


@pytest.mark.parametrize("kind", ["watch", "ignore"])
def test_a_prior_added_to_a_saved_file_is_told_from_the_zones_own(tmp_path, kind):
    path, zone = tmp_path / "s.toml", {"name": "a", "kind": kind, "points": TRIANGLE}
    own = Settings(zones=[zone | {"prior": 0.2}])
    own.save(path)
    assert Settings.load(path) == own
    path.write_bytes(RELEASED.read_bytes().replace(b"ignore", kind.encode()) + b"prior = 0.2\n")
    released = Settings.load(path)
    assert (released.prior, released.zones[0].kind, released.zones[0].prior) == (0.1, kind, 0.2)

    Settings(zones=[zone]).save(path)
    path.write_bytes(path.read_bytes() + b"prior = 0.2\n")
    with pytest.raises(SettingsError, match="belongs to zone 'a'"):
        Settings.load(path)


def test_files_of_earlier_releases_and_of_this_one_count_as_saved(tmp_path):
    assert is_saved_toml(RELEASED)
    path = tmp_path / "s.toml"
    path.write_bytes(b"format = 1\n" + ZONE + LINE + SCALE + b"length = 3\n")
    assert not is_saved_toml(path)
    Settings.load(path).replace(keep=('a "b"\x1b', "é")).save(path)
    assert is_saved_toml(path)


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    with (tmp_path / "video.mp4").open("wb") as file:
        file.truncate(50_000_000)
    with pytest.raises(SettingsError, match=r"video\.mp4: is too large for a settings file"):
        Settings.load(tmp_path / "video.mp4")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "s.toml"
    path.write_text("old")

    def write_half():
        with atomic_write(path) as file:
            file.write(b"new")
            raise OSError(28, "No space left on device")

    with pytest.raises(OutputError, match="No space left"):
        write_half()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_valid_and_change_something(name):
    assert Settings(**PRESETS[name]) != Settings()
