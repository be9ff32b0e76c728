"""Teaching from the command line, and both uses of what was taught."""

import json

import cv2
import numpy as np
import pytest

from bgsub_app import ColorModel, Subtractor, open_source
from bgsub_app.cli import main
from bgsub_app.model.color import KINDS
from bgsub_app.outputs.video import LosslessWriter

ORANGE, BLUE, GREEN = (40, 130, 230), (200, 90, 30), (70, 130, 80)
LAST = 39


def balls(index):
    """Booleans for each ball. The moving two roll in from the left."""
    rows, columns = np.indices((90, 160))
    centres = {
        "moving orange": (4 * index - 40, 20),
        "moving blue": (3 * index - 40, 45),
        "still orange": (80, 72),
    }
    return {name: np.hypot(columns - x, rows - y) < 10 for name, (x, y) in centres.items()}


def frame(index):
    image = np.full((90, 160, 3), GREEN, float)
    for name, ball in balls(index).items():
        image[ball] = ORANGE if "orange" in name else BLUE
    return np.uint8(image + np.random.default_rng(index).normal(0, 2, image.shape))


def found(mask):
    """The balls that a mask of the last frame holds; it must hold next to nothing else."""
    assert np.mean(mask[~np.any(list(balls(LAST).values()), axis=0)] > 0) < 0.005
    shares = {name: np.mean(mask[ball] > 0) for name, ball in balls(LAST).items()}
    assert all(share == 0 or share > 0.85 for share in shares.values())
    return {name for name, share in shares.items() if share}


def strokes():
    """White on the moving orange ball, black on the blue one and on some grass, and grey elsewhere."""
    mask = np.full((90, 160), 128, np.uint8)
    mask[16:24, 112:120], mask[41:49, 73:81], mask[:, :30] = 255, 0, 0
    return mask


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("picture.png", frame(LAST))
    cv2.imwrite("mask.png", strokes())


def teach(*paths, kind="gaussian"):
    assert main(["teach", *paths, "--out", "orange.json", "--kind", kind, "--overwrite"]) == 0
    return ColorModel.load("orange.json")


def last_mask(source, *flags):
    arguments = [
        "run",
        source,
        "--out",
        "out",
        "--overwrite",
        "--save",
        "masks",
        "--color-model",
        "orange.json",
    ]
    assert main([*arguments, *flags]) == 0
    with open_source("out/masks.mkv") as masks:
        return np.atleast_3d(list(masks)[-1].image)[..., 0]


@pytest.mark.parametrize("kind", KINDS)
def test_alone_it_finds_the_colour_and_together_only_what_also_moves(kind):
    assert teach("picture.png", "mask.png", kind=kind).kind == kind
    with LosslessWriter("balls.mkv", 25) as video:
        for index in range(LAST + 1):
            video.write(frame(index), index / 25)
    assert found(last_mask("picture.png", "--model", "none")) == {"moving orange", "still orange"}
    assert found(last_mask("balls.mkv", "--model", "none")) == {"moving orange", "still orange"}
    assert found(last_mask("balls.mkv")) == {"moving orange"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_probabilities_are_those_of_the_manual(kind):
    rng = np.random.default_rng(0)
    overlapping = np.concatenate([rng.normal(centre, 50, (500, 3)) for centre in (ORANGE, GREEN)])
    model = ColorModel.fit(overlapping.clip(0, 255).astype(np.uint8), np.arange(1000) < 500, kind)
    moving, together = Subtractor(refine=False), Subtractor(refine=False, color_model=model, color_prior=0.3)
    for index in range(LAST + 1):
        motion, both = moving.apply(frame(index)), together.apply(frame(index))
    np.testing.assert_allclose(
        both.posterior, motion.posterior * model.posterior(frame(LAST), 0.3), atol=2e-3
    )
    alone = Subtractor(model="none", color_model=model, prior=0.1, threshold=0.2).apply(frame(LAST))
    np.testing.assert_allclose(alone.posterior, model.posterior(frame(LAST), 0.1), atol=2e-3)


def test_folders_are_paired_by_name(tmp_path):
    for folder in ("pictures", "masks"):
        (tmp_path / folder).mkdir()
    for name, keep in (("one", 255), ("two", 0)):
        cv2.imwrite(f"pictures/{name}.bmp", frame(LAST))
        cv2.imwrite(f"masks/{name}.png", np.where(strokes() == keep, strokes(), np.uint8(128)))
    assert teach("pictures", "masks") == teach("picture.png", "mask.png")


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("ones.png", lambda mask: mask // 255),
        ("deep.png", lambda mask: mask.astype(np.uint16) * 257),
        ("red.png", lambda mask: np.dstack([0 * mask, 0 * mask, mask])),
        ("clear.png", lambda mask: np.dstack([np.full_like(mask, 255)] * 3 + [mask])),
        ("lossy.jpg", lambda mask: mask),
        ("plain.tif", lambda mask: mask),
    ],
)
def test_masks_as_people_save_them(name, saved):
    mask = np.uint8(255) * (balls(LAST)["moving orange"] | balls(LAST)["still orange"])
    cv2.imwrite("clean.png", mask)
    cv2.imwrite(name, saved(mask))
    assert teach("picture.png", name) == teach("picture.png", "clean.png")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("picture.png --out new.json", 2, "then its mask"),
        ("picture.png absent.png --out new.json", 1, "absent.png"),
        ("picture.png small.png --out new.json", 1, "is 16x9, but picture.png is 160x90"),
        ("picture.png black.png --out new.json", 1, "has 0 and 14400"),
        ("mask.png picture.png --out new.json", 1, "is not a mask"),
        ("picture.png mask.png --out earlier.json --overwrite", 1, "only what it wrote"),
        ("picture.png mask.png --out mask.png --overwrite", 1, "one of the inputs"),
        ("picture.png mask.png --out absent/new.json", 1, "cannot be written"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(tmp_path, capsys, arguments, status, cause):
    cv2.imwrite("small.png", strokes()[::10, ::10])
    cv2.imwrite("black.png", 0 * strokes())
    (tmp_path / "earlier.json").write_text(json.dumps("precious"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["teach", *arguments.split()]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
