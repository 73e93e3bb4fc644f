"""PNG, JPEG, WebP, BMP and netpbm files as Pillow and OpenCV write them, and what inputs make of them."""

import io
import struct
import subprocess
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
from files import PHOTO, attempt, expect, noise, refused, write
from PIL import Image, ImageOps, PngImagePlugin

CLASSES = np.array([[0, 1, 2, 1, 0]] * 3, np.uint8)
JPEG_FORMS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.fixture(scope="module")
def photo():
    return Image.open(PHOTO).resize((75, 53))


def encoded(image, form="JPEG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize(
    ("name", "modes"),
    [
        ("a.png", ["1", "L", "LA", "P", "RGB", "RGBA"]),
        ("a.bmp", ["1", "L", "P", "RGB"]),
        ("a.pnm", ["1", "L", "RGB"]),
        ("a.webp", ["RGB", "RGBA"]),
        ("a.jpg", ["L", "RGB", "CMYK"]),
    ],
)
def test_pillows_modes(tmp_path, photo, name, modes):
    for mode in modes:
        image = photo.convert(mode)
        if "A" in mode:
            image.putalpha(photo.convert("L"))
        image.save(tmp_path / name)
        expected = Image.open(tmp_path / name).convert("RGBA")
        expect(tmp_path / name, expected, "color: Rgba", within=int(mode == "CMYK"))


@pytest.mark.parametrize(
    "form", [*JPEG_FORMS, {"keep_rgb": True}, {"progressive": True, "restart_marker_blocks": 2}]
)
def test_a_whole_jpeg_file_gives_no_warning(tmp_path, photo, form):
    path, flat = tmp_path / "a.jpg", Image.new("RGB", (300, 200), "teal")
    for image, subsampling in [
        (photo, 0),
        (photo, 1),
        (photo, 2),
        (flat, 2),
        (photo.resize((1, 1)), 2),
    ]:
        file = encoded(image, subsampling=0 if "keep_rgb" in form else subsampling, **form)
        expected = Image.open(io.BytesIO(file))
        for variant in [
            file,
            file[:-2],
            file[:-2] + bytes(99),
            file[:-2] + b"\xff\xd8\xff\xe1 a trailer",
            file + b"a trailer\xff\xd8",
            file[:-2] + b"\xff" * 9 + b"\xd9",
        ]:
            path.write_bytes(variant)
            expect(path, expected)


@pytest.mark.parametrize("form", JPEG_FORMS)
def test_a_trailer_may_stand_in_place_of_the_end_marker(tmp_path, photo, form):
    file = encoded(photo, **form)
    (tmp_path / "a.jpg").write_bytes(file[:-2] + b"a camera's notes " * 9)
    expect(tmp_path / "a.jpg", Image.open(io.BytesIO(file)), warning="in place of its end marker")


@pytest.mark.parametrize("form", JPEG_FORMS)
def test_a_jpeg_file_that_lacks_pixels_is_refused(tmp_path, photo, form):
    path, file = tmp_path / "a.jpg", encoded(photo, **form)
    last_scan = file.rindex(b"\xff\xda")
    for variant in [
        file[:-30],
        file[:last_scan],
        file[:-300] + bytes(3000),
        file[:-30] + b"\xff\xd9",
    ]:
        path.write_bytes(variant)
        refused(path, "damaged")


@pytest.mark.parametrize("form", JPEG_FORMS)
def test_damage_is_reported_wherever_libjpeg_reports_it(tmp_path, form):
    file, generator = encoded(Image.open(PHOTO), quality=92, **form), np.random.default_rng(0)
    paths = [tmp_path / f"{n}.jpg" for n in range(30)]
    for n, path in enumerate(paths):
        at = generator.integers(1000, len(file) - 5000)
        lost, zeros = [(4096, 4096), (512, 512), (1400, 0)][n % 3]
        path.write_bytes(file[:at] + bytes(zeros) + file[at + lost :])
    # libjpeg's warnings go straight to stderr.
    script = "import cv2, os, sys\nfor path in sys.argv[1:]: cv2.imread(path); os.write(2, b'|')"
    said = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, check=True)
    corrupt = [path for path, words in zip(paths, said.stderr.split(b"|")) if b"Corrupt" in words]
    assert len(corrupt) > 20
    assert [path.name for path in corrupt if "damaged" not in attempt(path).message] == []


@pytest.mark.parametrize("orientation", [3, 6])
def test_orientation_wherever_it_is_kept(tmp_path, photo, orientation):
    path, exif = tmp_path / "a", turned(orientation)
    png, raw = encoded(photo, "PNG"), exif.tobytes()
    files = [encoded(photo, form, exif=exif) for form in ["JPEG", "PNG", "WEBP"]]
    files.append(png[:-12] + chunk(b"eXIf", raw[6:]) + png[-12:])
    for is_zipped in [False, True]:
        text = PngImagePlugin.PngInfo()
        text.add_text("Raw profile type exif", f"\nexif\n{len(raw):8}\n{raw.hex()}\n", is_zipped)
        files.append(encoded(photo, "PNG", pnginfo=text))
    for file in files:
        path.write_bytes(file)
        upright = ImageOps.exif_transpose(Image.open(path))
        assert (upright.size == photo.size) == (orientation == 3)
        expect(path, upright)


def test_transparency_becomes_alpha(tmp_path, photo):
    path = tmp_path / "a.png"
    for mode in ["1", "L", "P", "RGB"]:
        image = photo.convert(mode)
        image.save(path, transparency=0 if mode == "1" else image.getpixel((3, 3)))
        expected = np.asarray(Image.open(path).convert("RGBA"))
        assert expected[..., 3].min() == 0
        expect(path, expected, "color: Rgba")


@pytest.mark.parametrize("name", ["a.png", "a.bmp", "a.tif"])
def test_labels_are_a_palettes_indices(tmp_path, name):
    mask = Image.fromarray(CLASSES)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    mask.save(tmp_path / name)
    expect(tmp_path / name, mask.convert("RGB"))
    for dtype in ["U8", "U16", "I64", "F32"]:
        expect(tmp_path / name, CLASSES, f"color: Labels, dtype: {dtype}")


def test_labels_are_never_scaled(tmp_path):
    for name, samples in [
        ("a.png", CLASSES),
        ("b.png", CLASSES.astype("u2")),
        ("c.png", CLASSES == 1),
        ("d.pbm", CLASSES == 1),
        ("e.webp", CLASSES),
        ("f.tif", CLASSES.astype("f4")),
    ]:
        Image.fromarray(samples).save(tmp_path / name, lossless=True)
        expect(tmp_path / name, samples, "color: Labels, dtype: U8")
        expect(tmp_path / name, samples, "color: Labels, dtype: U16")
    (tmp_path / "a.pgm").write_bytes(b"P5 3 1 2\n\0\1\2")
    expect(tmp_path / "a.pgm", [0, 1, 2], "color: Labels")


def test_what_is_no_label_is_refused(tmp_path, photo):
    for name, image, cause in [
        ("a.png", Image.fromarray(CLASSES * np.uint16(150)), "the label 300 at (2, 0)"),
        ("a.tif", Image.fromarray(CLASSES / np.float32(2)), "the label 0.5 at (1, 0)"),
        ("b.tif", Image.fromarray(-CLASSES.astype("i4")), "the label -1 at (1, 0)"),
        ("b.png", photo, "a colour at (0, 0)"),
    ]:
        image.save(tmp_path / name)
        refused(tmp_path / name, cause, "color: Labels, dtype: U8")


def test_a_conversion_that_wipes_a_picture_gives_one_warning(tmp_path):
    twelve = np.array([[0, 1024, 2048, 4095]], np.uint16)
    for n in range(3):
        cv2.imwrite(str(tmp_path / f"{n}.png"), twelve)
    expect(tmp_path, [[0, 4, 8, 16]] * 3, "dtype: U8", warning="`bits: 12`")
    expect(tmp_path, [[0, 64, 128, 255]] * 3, "dtype: U8, bits: 12")
    expect(tmp_path, [[0, 255, 255, 255]] * 3, "dtype: U8, bits: 10", warning="up to 4095")
    path = tmp_path / "a.tif"
    cv2.imwrite(str(path), np.array([[0, 0.2, 1.02]], np.float32))
    expect(path, [0, 0, 1], "dtype: U8", warning="`bits: 1`")
    expect(path, [0, 51, 255], "dtype: U8, bits: 1")
    cv2.imwrite(str(path), np.array([[-5, 7, 900]], np.int16))
    expect(path, [0, 7, 255], "dtype: U8", warning="from -5 to 900")


def test_one_bright_pixel_clears_a_dark_picture(tmp_path):
    samples = np.ones((500, 500), np.uint16)
    samples[251, 253] = 65535
    cv2.imwrite(str(tmp_path / "a.png"), samples)
    expect(tmp_path / "a.png", samples // 257, "dtype: U8")


def test_bits_are_scaled_once(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P2 4 1 4095 0 1024 2048 4095")
    for declared in ["dtype: U8", "dtype: U8, bits: 12"]:
        expect(tmp_path / "a.pgm", [0, 64, 128, 255], declared)


def test_an_animation_does_not_pass_for_a_picture(tmp_path, photo):
    photo.save(tmp_path / "a.png", save_all=True, append_images=[ImageOps.mirror(photo)])
    expect(tmp_path, photo, warning="2 frames")


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [
        ("a.bmp", "u1", [1, 3, 4]),
        ("a.pnm", "u1", [1, 3]),
        ("a.pnm", "u2", [1, 3]),
        ("a.tif", "u2", [1, 3, 4]),
    ],
)
def test_opencv_reads_what_is_written(tmp_path, name, dtype, channels):
    for count in channels:
        samples = noise((7, 5, count), dtype)
        write(samples, tmp_path / name)
        found = cv2.imread(str(tmp_path / name), cv2.IMREAD_UNCHANGED).reshape(samples.shape)
        assert np.array_equal(found[..., [2, 1, 0, 3][:count]] if count > 1 else found, samples)


def test_a_flat_jpeg_file_needs_no_end_marker(tmp_path):
    file = encoded(Image.new("RGB", (64, 48), "white"), optimize=True)
    assert file.endswith(b"\0\0\xff\xd9")
    (tmp_path / "a.jpg").write_bytes(file[:-2])
    expect(tmp_path / "a.jpg", np.full((48, 64, 3), 255), warning="ends in zeros")


def test_a_jpeg_file_of_12_bits_is_refused_by_name(tmp_path):
    file = imagecodecs.jpeg8_encode(noise((16, 16), "u2") >> 4, bitspersample=12)
    (tmp_path / "a.jpg").write_bytes(file)
    refused(tmp_path / "a.jpg", "more than 8 bits")


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_grey_video_gives_its_stored_values(tmp_path, bits):
    samples = noise((2, 16, 16), "u2") >> (16 - bits)
    raw = ["-f", "rawvideo", "-pix_fmt", f"gray{bits}le", "-s", "16x16", "-i", "-"]
    command = ["ffmpeg", "-v", "error", *raw, "-c:v", "ffv1", tmp_path / "a.mkv"]
    subprocess.run(command, input=samples.tobytes(), check=True)
    expect(tmp_path / "a.mkv", samples, "color: Labels")
    expect(tmp_path / "a.mkv", np.round(samples / (2**bits - 1) * 255), f"dtype: U8, bits: {bits}")


def test_labels_that_only_ffmpeg_reads(tmp_path):
    Image.fromarray(CLASSES == 1).save(tmp_path / "a.png")
    command = ["ffmpeg", "-v", "error", "-i", "a.png", "-c:v", "copy", "a.mov"]
    subprocess.run(command, cwd=tmp_path, check=True)
    expect(tmp_path / "a.mov", CLASSES == 1, "color: Labels")
    mask = Image.fromarray(CLASSES)
    mask.putpalette([0, 0, 0, 80, 80, 80, 160, 160, 160])
    for name in ["a.gif", "a.tga"]:
        mask.save(tmp_path / name)
        refused(tmp_path / name, "not the indices", "color: Labels")
