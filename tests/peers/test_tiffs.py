"""TIFF files as tifffile, Pillow and OpenCV write them, tag by tag."""

import itertools
import struct

import cv2
import numpy as np
import pytest
import tifffile
from files import PHOTO, attempt, expect, noise, refused, write
from PIL import Image, ImageOps

RAMP = np.array([[0, 50, 100, 200]], np.uint8)
TINTS = np.stack([np.arange(256) * 257, np.arange(256) * 100, np.zeros(256)]).astype(np.uint16)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.fixture(scope="module")
def photo():
    return Image.open(PHOTO).resize((75, 53))


def retag(path, name, value=None, code=None):
    """Gives a tag of the first page another value, or another code, which removes it."""
    with tifffile.TiffFile(path, mode="r+") as file:
        tag = file.pages[0].tags[name]
        if code is None:
            tag.overwrite(value)
        else:
            file.filehandle.seek(tag.offset)
            file.filehandle.write(struct.pack("<H", code))


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "deflate", "packbits", "zstd"])
@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_every_layout_and_compression(path, compression, tile, planes):
    can_predict = compression not in (None, "packbits")
    for dtype, order in [("u1", "<"), ("u2", ">"), ("i4", "<"), ("f4", ">")]:
        samples = noise((37, 45, 3), dtype)
        samples[5:30, 3:] = 7
        stored = samples if planes == "contig" else samples.transpose(2, 0, 1)
        tifffile.imwrite(
            path,
            stored,
            photometric="rgb",
            planarconfig=planes,
            compression=compression,
            predictor=can_predict,
            tile=tile,
            rowsperstrip=5,
            byteorder=order,
            bigtiff=order == ">",
        )
        assert expect(path, samples).dtype == dtype


def test_lzw_tiles_that_overhang_the_right_edge(path):
    for width in range(17, 47):
        samples = noise((20, width), seed=width) // 64
        tifffile.imwrite(path, samples, compression="lzw", tile=(16, 16))
        expect(path, samples)


@pytest.mark.parametrize("rows", [1, 97, 300, 701])
def test_long_uncompressed_strips(path, rows):
    samples = noise((701, 400, 3))
    tifffile.imwrite(path, samples, rowsperstrip=rows)
    expect(path, samples)
    planes = samples.transpose(2, 0, 1)
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate", rowsperstrip=rows)
    expect(path, samples)


@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "u8", "i8", "f2", "f8"])
def test_every_type(path, dtype):
    samples = noise((9, 21), dtype)
    tifffile.imwrite(path, samples, compression="zlib", predictor=dtype[0] == "f", tile=(16, 16))
    expect(path, samples.astype("f4") if dtype == "f8" else samples)


@pytest.mark.parametrize("bits", [1, 2, 4, 6, 10, 12, 14])
def test_packed_samples(path, bits):
    samples = (noise((9, 13), "u2") >> (16 - bits)).astype("u2" if bits > 8 else "u1")
    tifffile.imwrite(
        path,
        samples.astype(bool) if bits == 1 else samples,
        bitspersample=bits,
        photometric="minisblack",
    )
    expect(path, samples, "color: Labels")
    expect(path, samples if bits > 8 else np.round(samples * (255 / (2**bits - 1))))


@pytest.mark.parametrize("compression", ["raw", "tiff_ccitt", "group3", "group4", "tiff_lzw"])
@pytest.mark.parametrize("tags", [{}, {262: 0}, {266: 2}, {292: 1}])
def test_scanned_pages(path, photo, compression, tags):
    if (292 in tags and compression != "group3") or (266 in tags and compression == "raw"):
        tags = {}
    photo.convert("1").save(path, compression=compression, tiffinfo=tags)
    expect(path, Image.open(path).convert("L"))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "I", "F", "I;16"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_pillows_modes(path, photo, mode, compression):
    image = (photo.convert("L") if mode == "I;16" else photo).convert(mode)
    image.save(path, compression=compression)
    shown = image.convert("RGB") if mode in ("P", "CMYK", "YCbCr") else image
    expect(path, shown, within=int(mode == "YCbCr"))


@pytest.mark.parametrize("mode", ["L", "RGB", "YCbCr", "CMYK"])
def test_jpeg_strips(path, photo, mode):
    photo.convert(mode).save(path, compression="jpeg", strip_size=4000)
    expect(path, Image.open(path).convert("L" if mode == "L" else "RGB"), within=1)


@pytest.mark.parametrize("subsampling", [(1, 1), (2, 1), (2, 2)])
def test_jpeg_tiles(path, photo, subsampling):
    tifffile.imwrite(
        path, np.asarray(photo), compression="jpeg", tile=(32, 32), subsampling=subsampling
    )
    expect(path, tifffile.imread(path), within=1)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_opencvs_files(path, dtype, channels):
    samples = noise((19, 23, channels), dtype)
    cv2.imwrite(str(path), samples)
    expect(
        path,
        samples[..., [2, 1, 0, 3][:channels]] if channels > 1 else samples,
        "color: Rgba" * (channels == 4),
    )


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(path, photo, orientation):
    photo.convert("P").save(path, compression="tiff_lzw", tiffinfo={274: orientation})
    upright = ImageOps.exif_transpose(Image.open(path))
    expect(path, upright.convert("RGB"))
    expect(path, upright, "color: Labels")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("dtype", "no_data"), [("u1", "0"), ("i2", "-9999"), ("f8", "nan")])
def test_tiles_that_are_left_out(path, compression, dtype, no_data):
    tiles = iter([np.ones((16, 16), dtype), None])
    tags = [(42113, "s", 0, no_data)]
    tifffile.imwrite(
        path,
        tiles,
        shape=(16, 32),
        dtype=dtype,
        tile=(16, 16),
        compression=compression,
        extratags=tags,
    )
    expect(path, np.repeat([[1, float(no_data)]] * 16, 16, axis=1))


def test_white_is_zero(path):
    for dtype, expected in [("u1", 241), ("u2", 65521), ("i2", 14), ("f4", 14), ("f8", 14)]:
        tifffile.imwrite(path, np.full((2, 2), 14, dtype), photometric="miniswhite")
        expect(path, np.full((2, 2), expected))
        expect(path, np.full((2, 2), 14), "color: Labels")


def test_associated_alpha_is_divided_out(path):
    samples = noise((16, 16, 4))
    samples[..., 3] = np.arange(256).reshape(16, 16)
    tifffile.imwrite(path, samples, photometric="rgb", extrasamples=["assocalpha"])
    expect(path, Image.open(path).convert("RGBA"))
    for pixel, plain in [
        (np.array([100, 13107], "u2"), [500, 13107]),
        (np.array([0.125, 0.25], "f4"), [0.5, 0.25]),
    ]:
        tifffile.imwrite(
            path, pixel[None, None], photometric="minisblack", extrasamples=["assocalpha"]
        )
        expect(path, plain)


def test_ycbcr_with_its_own_weights_and_range(path):
    # Red, in BT.709 with a limited range.
    tifffile.imwrite(
        path,
        np.full((2, 2, 3), [63, 102, 240], np.uint8),
        photometric="ycbcr",
        subsampling=(1, 1),
        extratags=[(529, "2I", 3, (2126, 10000, 7152, 10000, 722, 10000))],
    )
    retag(path, "ReferenceBlackWhite", (16, 1, 235, 1, 128, 1, 240, 1, 128, 1, 240, 1))
    expect(path, np.full((2, 2, 3), [255, 0, 0]), within=1)


def test_palettes(path):
    tifffile.imwrite(path, RAMP, colormap=TINTS)
    expect(path, Image.open(path).convert("RGB"))
    expect(path, RAMP, "color: Labels")
    tifffile.imwrite(path, RAMP, colormap=TINTS >> 8)
    expect(path, cv2.imread(str(path))[..., ::-1])
    wide = np.repeat(TINTS, 256, axis=1)
    tifffile.imwrite(path, RAMP * np.uint16(256), colormap=wide)
    expect(path, TINTS.T[RAMP] >> 8)


def test_what_libtiff_forgives(path):
    samples = noise((20, 9))
    for compression, (tag, change) in itertools.product(
        [None, "lzw"],
        [
            ("PhotometricInterpretation", {"code": 65000}),
            ("StripByteCounts", {"code": 65000}),
            ("StripByteCounts", {"value": 0}),
            ("StripByteCounts", {"value": 60000}),
            ("RowsPerStrip", {"code": 65000}),
            ("RowsPerStrip", {"value": 0}),
        ],
    ):
        tifffile.imwrite(path, samples, compression=compression)
        retag(path, tag, **change)
        expect(path, samples)
    tifffile.imwrite(path, samples, tile=(16, 16))
    retag(path, "TileByteCounts", [256, 4 * 16])
    retag(path, "TileOffsets", code=273)
    expect(path, samples)


def test_previews_are_not_frames(path):
    samples = noise((8, 8))
    with tifffile.TiffWriter(path) as file:
        file.write(samples[::2, ::2], subfiletype=1, metadata=None)
        file.write(samples, metadata=None)
    expect(path, samples)
    tifffile.imwrite(path, samples, subfiletype=1)
    expect(path, samples)


def test_what_is_beyond_us_is_refused_by_name(path):
    for samples, options, cause in [
        (noise((16, 16, 16)), {"volumetric": True, "tile": (16, 16, 16)}, "16 slices"),
        (noise((4, 4)), {"compression": "lzma"}, "Lzma"),
        (noise((4, 4, 3)), {"compression": "webp"}, "compression"),
        (noise((4, 4, 3)), {"photometric": "cielab"}, "Lab"),
        (noise((2, 2, 1025)), {"photometric": "minisblack", "planarconfig": "contig"}, "1025"),
        (noise((4, 4, 4)), {"photometric": "separated", "extratags": [(332, "H", 1, 2)]}, "inks"),
        (np.zeros((4, 4), "c8"), {}, "SampleFormat"),
        (noise((5, 40, 40)), {"imagej": True, "truncate": True}, "a stack"),
        (noise((5, 40, 40)), {"truncate": True}, "a stack"),
    ]:
        tifffile.imwrite(path, samples, **options)
        refused(path, cause)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "jpeg", "zstd"])
def test_a_file_that_is_cut_short_is_refused(path, photo, compression):
    tifffile.imwrite(path, np.asarray(photo), compression=compression)
    path.write_bytes(path.read_bytes()[:-200])
    refused(path, "damaged")


@pytest.mark.parametrize(
    ("kind", "axes"),
    [("imagej", "TCYX"), ("imagej", "ZCYX"), ("ome", "TCYX"), ("ome", "CTYX"), ("shaped", "CZYX")],
)
def test_a_microscopes_channels_are_bands(path, kind, axes):
    samples = noise((5, 2, 8, 8) if axes[1] == "C" else (2, 5, 8, 8), "u2")
    tifffile.imwrite(
        path, samples, photometric="minisblack", metadata={"axes": axes}, **{kind: True}
    )
    bands = np.moveaxis(samples, axes.index("C"), -1)
    assert expect(path, bands).shape == (5, 8, 8, 2)
    expect(path.parent, bands)
    expect(path, np.round(bands / 257), "dtype: U8")
    refused(path, "`Channel`", "color: Gray")


def test_a_satellites_channels_are_bands(path):
    samples = noise((8, 8, 3), "u2")
    tifffile.imwrite(path, samples, photometric="minisblack", planarconfig="contig")
    expect(path, samples)
    refused(path, "`Channel`", "color: Rgb")


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_slices_and_times_together_give_a_warning(path, kind):
    samples = noise((2, 3, 2, 4, 5))
    tifffile.imwrite(path, samples, metadata={"axes": "TZCYX"}, **{kind: True})
    expect(path, np.moveaxis(samples, 2, -1).reshape(6, 4, 5, 2), warning="2 times by 3 slices")


def test_ome_series_and_colour(path):
    series = [noise((2, 4, 5), seed=seed) for seed in range(3)]
    with tifffile.TiffWriter(path, ome=True) as file:
        for samples in series:
            file.write(samples, metadata={"axes": "CYX", "Name": "5 µm"})
    expect(path, np.moveaxis(np.stack(series), 1, -1))
    movie = noise((5, 4, 6, 3))
    tifffile.imwrite(path, movie, ome=True, metadata={"axes": "TYXS"})
    expect(path, movie, "color: Rgb")


def test_ome_planes_lie_where_the_xml_says(path):
    pages = noise((4, 3, 5))
    places = [(1, 0), (0, 1), (0, 0), (1, 1)]
    planes = "".join(
        f'<TiffData IFD="{page}" FirstC="{c}" FirstT="{t}"><UUID>{{}}</UUID></TiffData>'
        for page, (c, t) in enumerate(places)
    )
    xml = (
        '<OME UUID="own"><Image><Pixels DimensionOrder="XYZCT" SizeZ="1" SizeC="2" SizeT="2">'
        f"{planes}</Pixels></Image></OME>"
    )
    write = {"photometric": "minisblack", "metadata": None}
    tifffile.imwrite(path, pages, description=xml.format(*["own"] * 4), **write)
    expect(path, np.moveaxis(pages[[[2, 0], [1, 3]]], 1, -1))
    tifffile.imwrite(path, pages, description=xml.format(*["own", "other"] * 2), **write)
    expect(path, pages, warning="which channel")


def test_a_page_that_was_saved_from_a_stack_is_one_picture(path):
    samples = noise((40, 40))
    tifffile.imwrite(
        path, samples, description="ImageJ=1.54f\nimages=10\nchannels=2\nframes=5\n", metadata=None
    )
    expect(path, samples)


def test_display_colours_do_not_replace_data(path):
    tifffile.imwrite(path, RAMP, imagej=True, colormap=TINTS)
    for declared in ["", "color: Gray", "color: Labels"]:
        expect(path, RAMP, declared)
    expect(path, TINTS.T[RAMP] >> 8, "color: Rgb")
    tifffile.imwrite(
        path, RAMP, photometric="miniswhite", description="ImageJ=1.54f\n", metadata=None
    )
    expect(path, RAMP, "color: Gray")


def test_a_loss_in_any_band_gives_a_warning(path):
    samples = np.array([[[1, 2], [30, 3000]]] * 2, np.float32)
    tifffile.imwrite(path, samples, photometric="minisblack", planarconfig="contig")
    expect(path, samples.clip(0, 255), "dtype: U8", warning="to 3000")


@pytest.mark.parametrize("kind", ["imagej", "ome"])
@pytest.mark.parametrize(("shape", "channels"), [((10, 9, 13), 10), ((4, 9, 13, 3), 12)])
def test_more_channels_than_an_image_has_are_frames(path, kind, shape, channels):
    axes = "CYXS"[: len(shape)]
    tifffile.imwrite(path, noise(shape), metadata={"axes": axes}, **{kind: True})
    expect(path, noise(shape), warning=f"{channels} channels")


def test_axes_that_need_no_regrouping_give_no_warning(path):
    samples = noise((5, 3, 6, 7))
    with tifffile.TiffWriter(path) as file:
        for frame in samples[:, 0]:
            file.write(frame, metadata={"axes": "YX"})
    expect(path, samples[:, 0])
    planes = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite(path, samples, metadata={"axes": "TCYX"}, **planes)
    expect(path, np.moveaxis(samples, 1, -1))


def test_a_huge_tile_on_a_small_page_is_past_the_limit(path):
    tifffile.imwrite(path, noise((16, 16)), tile=(16, 16), compression="zlib")
    for tag in ["TileWidth", "TileLength"]:
        retag(path, tag, 49152)
    refused(path, "max-pixels")


@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize(("bands", "dtype"), [(5, "u1"), (13, "u2"), (224, "f4")])
def test_bands_are_read_with_no_declaration_and_written(path, planes, bands, dtype):
    samples = noise((21, 19, bands), dtype)
    stored = samples if planes == "contig" else samples.transpose(2, 0, 1)
    tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=planes, compression="lzw")
    expect(path, samples)
    assert "`Channel`" in attempt(path, "color: Rgb").message
    write(samples, path, f"channels: {bands}")
    np.testing.assert_array_equal(tifffile.imread(path), samples, strict=True)
