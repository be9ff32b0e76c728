"""Folders of pictures, stills and TIFF stacks."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from bgsub_app import SourceError, open_source
from tests.sources.footage import colour_error, number_in, picture, read_all

GREY = np.stack([picture(number)[..., 1] for number in range(12)])
RGB = np.stack([picture(number)[..., ::-1] for number in range(12)])


def numbers_in(spec):
    frames, problems = read_all(spec)
    return [number_in(frame.image) for frame in frames], problems


def save(path, image):
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def test_a_folder_plays_in_natural_order_without_its_strays(tmp_path):
    for number in (1, 2, 10, 11, 100):
        save(tmp_path / f"É{number}.{'JPG' if number % 2 else 'png'}", picture(number))
    save(tmp_path / "cover.jpg", picture(77))
    for stray in ("Thumbs.db", ".DS_Store", "._É1.JPG", "notes.txt"):
        (tmp_path / stray).write_text("x")
    (tmp_path / "old 5.png").mkdir()
    assert numbers_in(tmp_path) == ([1, 2, 10, 11, 100], [])


def test_a_folder_has_the_stated_rate_and_can_be_sought_and_sampled(tmp_path):
    for number in range(10):
        save(tmp_path / f"{number}.png", picture(number))
    with open_source(tmp_path, fps=0.5) as source:
        assert (source.fps, source.size, source.frame_count, source.duration) == (0.5, (96, 64), 10, 20)
        assert [number_in(image) for image in source.sample(3, 4, 14)] == [2, 4, 6]
        source.seek_time(13)
        assert [(frame.index, frame.time) for frame in source] == [(7, 14), (8, 16), (9, 18)]


def test_a_changedetection_sequence_is_read_from_its_input(tmp_path):
    for folder, number in (("input", 1), ("groundtruth", 2)):
        (tmp_path / folder).mkdir()
        save(tmp_path / folder / "000001.png", picture(number))
    save(tmp_path / "ROI.bmp", picture(3))
    assert numbers_in(tmp_path) == ([1], [])


def test_mixed_pictures_come_out_alike(tmp_path):
    save(tmp_path / "0.png", GREY[0])
    save(tmp_path / "1.png", cv2.resize(picture(1), (192, 100)))
    save(tmp_path / "2.png", picture(2).astype(np.uint16) * 257)
    save(tmp_path / "3.tif", GREY[3].astype(np.uint16) * 257)
    frames, problems = read_all(tmp_path)
    assert {(frame.image.shape, frame.image.dtype.name) for frame in frames} == {((64, 96, 3), "uint8")}
    assert ([number_in(frame.image) for frame in frames], problems) == ([0, 1, 2, 3], [])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.6])
def test_spoilt_pictures_are_skipped_and_named(tmp_path, capfd, suffix, share):
    for number in range(4):
        save(tmp_path / f"{number}{suffix}", picture(number))
    for path in (tmp_path / f"0{suffix}", tmp_path / f"2{suffix}"):
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    numbers, problems = numbers_in(tmp_path)
    assert numbers == [1, 3]
    assert [problem.split(": ")[0] for problem in problems] == [f"{n}{suffix} was skipped" for n in (0, 2)]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "CMYK"])
def test_a_still_is_one_frame_in_true_colours(tmp_path, mode):
    path = tmp_path / ("still%d.jpg" if mode == "CMYK" else "still%d.png")
    Image.fromarray(RGB[5]).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, quality=95)
    (frame,), _ = read_all(path)
    assert (number_in(frame.image), frame.image.shape) == (5, (64, 96, 3))
    assert colour_error(frame.image) < 5


def test_what_is_transparent_is_black(tmp_path):
    image = cv2.cvtColor(picture(0), cv2.COLOR_BGR2BGRA)
    image[16:48, :, 3] = 0
    save(tmp_path / "cutout.png", image)
    assert not read_all(tmp_path / "cutout.png")[0][0].image[16:48].any()


def test_an_animated_png_is_a_video(tmp_path):
    first, *rest = map(Image.fromarray, RGB)
    first.save(tmp_path / "a.png", save_all=True, append_images=rest, duration=40)
    assert numbers_in(tmp_path / "a.png") == (list(range(12)), [])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_their_orientation_says(tmp_path, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB[5]).save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", RGB[5], extratags=[(274, "H", 1, orientation)])
    expected = cv2.imdecode(np.fromfile(tmp_path / "a.png", np.uint8), cv2.IMREAD_COLOR)
    for name in ("a.png", "a.tif"):
        assert np.array_equal(read_all(tmp_path / name)[0][0].image, expected)


STACKS = {
    "grey": (GREY, {}),
    "lzw": (GREY, {"compression": "lzw"}),
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}),
    "one bit": (GREY > 127, {"photometric": "minisblack"}),
    "palette": (255 - GREY, {"colormap": np.tile(np.arange(255, -1, -1, np.uint16) * 257, (3, 1))}),
    "rgb": (RGB, {}),
    "rgb in planes": (np.moveaxis(RGB, 3, 1), {"photometric": "rgb", "planarconfig": "separate"}),
    "rgb, 12 of 16 bits": (RGB.astype(np.uint16) * 16, {}),
    "jpeg": (RGB, {"compression": "jpeg"}),
    "thermal, big-endian": (GREY + np.uint16(7000), {"byteorder": ">"}),
    "signed": (GREY - np.int16(300), {"bigtiff": True}),
    "degrees": (np.where(GREY == 99, np.nan, GREY / 100 + 20).astype(np.float32), {}),
    "float64": (GREY / 255, {}),
    "ome": (GREY, {"ome": True, "metadata": {"axes": "TYX"}}),
    "imagej": (GREY.astype(np.uint16), {"imagej": True}),
    "imagej over 4 GB": (GREY.astype(np.uint16), {"imagej": True, "truncate": True, "byteorder": ">"}),
}


@pytest.mark.parametrize("kind", STACKS)
def test_every_kind_of_stack_keeps_its_pages_and_contrast(tmp_path, kind):
    pages, options = STACKS[kind]
    tifffile.imwrite(tmp_path / "stack.tif", pages, **options)
    frames, problems = read_all(tmp_path / "stack.tif")
    assert ([number_in(frame.image) for frame in frames], problems) == (list(range(12)), [])
    assert np.ptp(frames[1].image) > 0.6 * np.iinfo(frames[1].image.dtype).max


def test_well_exposed_16_bit_pictures_are_left_as_they_are(tmp_path):
    save(tmp_path / "a.png", GREY[1] * np.uint16(250))
    assert np.array_equal(read_all(tmp_path / "a.png")[0][0].image, GREY[1] * np.uint16(250))


def test_the_noise_of_a_flat_scene_is_not_blown_up(tmp_path):
    save(tmp_path / "a.png", 7000 + GREY[1].astype(np.uint16) % 4)
    assert np.ptp(read_all(tmp_path / "a.png")[0][0].image) <= 3 * 257


def test_a_stack_has_the_rate_that_imagej_saved(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, imagej=True, metadata={"axes": "TYX", "finterval": 2.5})
    assert read_all(tmp_path / "a.tif")[0][2].time == 5


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"compression": "lzw"}])
def test_a_cut_off_stack_gives_what_it_has_and_says_so(tmp_path, capfd, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, GREY, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    numbers, problems = numbers_in(path)
    assert numbers == list(range(7))
    assert "is cut off" in problems[-1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_channels_are_not_played_as_frames(tmp_path, kind):
    tifffile.imwrite(
        tmp_path / "a.tif", GREY.reshape(6, 2, 64, 96), metadata={"axes": "TCYX"}, **{kind: True}
    )
    with pytest.raises(SourceError, match="several channels"):
        open_source(tmp_path / "a.tif")


def test_a_folder_of_stacks_is_not_played_as_their_first_pages(tmp_path):
    for name in ("1.tif", "2.tif"):
        tifffile.imwrite(tmp_path / name, GREY)
    with pytest.raises(SourceError, match=r"1\.tif: is a stack of 12 pages"):
        open_source(tmp_path)
