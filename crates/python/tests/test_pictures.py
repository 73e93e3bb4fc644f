"""A picture gives the same result by its path, as bytes and as a Pillow image."""

import numpy as np
import pixgraph
import pytest
import tifffile
from conftest import COFFEE
from numpy.testing import assert_array_equal
from PIL import Image

CLASSES = np.array([[0, 1, 2]], np.uint8)


def copying(**declared):
    graph = pixgraph.Graph()
    graph.output(graph.input("a", **declared))
    return pixgraph.Pipeline(graph, "cpu")


def saved_files(folder):
    photo = Image.open(COFFEE).resize((30, 20))
    deep = Image.fromarray(np.asarray(photo.convert("L")) * np.uint16(257))
    images = [photo.convert(mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    for image in [*images, deep]:
        name = image.mode.replace(";", "")
        for extension in ["png", "tif", *(["bmp"] if name in ("1", "L", "P", "RGB") else [])]:
            image.save(folder / f"{name}.{extension}")
        if name in ("1", "L", "RGB", "I16"):
            image.save(folder / f"{name}.pnm")
        if "A" not in name:
            clear = 0 if name == "1" else image.getpixel((3, 3))
            image.save(folder / f"{name}-clear.png", transparency=clear)
    photo.convert("CMYK").save(folder / "CMYK.tif")
    tints = (np.arange(768).reshape(3, 256) * 80).astype(np.uint16)
    tifffile.imwrite(folder / "imagej.tif", np.asarray(images[1]), imagej=True, colormap=tints)
    return sorted(folder.iterdir())


@pytest.mark.parametrize(
    "declared",
    [{}, {"color": "Gray", "dtype": "U8"}, {"color": "Rgba", "dtype": "U16"}, {"color": "Labels"}],
)
def test_every_way_to_give_a_file_agrees(tmp_path, declared):
    pipeline = copying(**declared)
    for path in saved_files(tmp_path):
        if declared.get("color") == "Labels" and path.name.startswith(("RGB", "CMYK")):
            continue
        expected, file = pipeline.run(path)["a"], path.read_bytes()
        for given in [file, bytearray(file), memoryview(file), Image.open(path)]:
            found = pipeline.run(given)["a"]
            assert_array_equal(found, expected, f"{path.name} as {type(given)}", strict=True)
        for found in pipeline.map([file, Image.open(path)]):
            assert_array_equal(found["a"], expected, path.name, strict=True)


def test_a_deep_pillow_image_keeps_its_brightness(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P2 3 1 65535 0 25700 65535")
    found = copying(color="Gray", dtype="U8").run(Image.open(tmp_path / "a.pgm"))["a"]
    assert_array_equal(found, [[0, 100, 255]])


def test_bytes_are_a_file():
    assert_array_equal(pixgraph.read_image(b"P2 2 1 255 10 20"), [[10, 20]])
    for read in [pixgraph.read_image, copying().run]:
        with pytest.raises(pixgraph.FileError, match="the file in memory: the content is not PNG"):
            read(b"photo.png")


def test_labels_are_checked_in_each_frame():
    pipeline = copying(color="Labels", dtype="U8")
    masks = [pixgraph.Picture(CLASSES * np.int64(step)) for step in (1, 200)]
    results = pipeline.map(masks)
    assert_array_equal(next(results)["a"], CLASSES, strict=True)
    with pytest.raises(pixgraph.InputError, match=r"`a`: it has the label 400 at \(2, 0\)"):
        next(results)


def test_bits_are_scaled_and_survive_the_text_of_a_graph():
    samples = np.array([[0, 1024, 2048, 4095]], np.uint16)
    with pytest.warns(RuntimeWarning, match="`bits: 12`"):
        copying(dtype="U8").run(pixgraph.Picture(samples))
    pipeline = pixgraph.loads(copying(dtype="U8", bits=12).graph.to_ron())
    assert_array_equal(pipeline.run(pixgraph.Picture(samples))["a"], [[0, 64, 128, 255]])
    assert_array_equal(copying(bits=12).run(samples)["a"], [[0, 16388, 32776, 65535]])


def test_a_stack_in_a_folder_warns_that_its_pages_have_a_state_each(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 8, 8), np.uint8))
    text = '(inputs: {"a": Image()}, nodes: {"b": Previous(input: "a")}, outputs: ["b"])'
    with pytest.warns(RuntimeWarning, match="a.tif is one batch of 5 pictures"):
        list(pixgraph.loads(text).map(tmp_path))
