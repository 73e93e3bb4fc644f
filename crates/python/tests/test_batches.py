"""Batches of unlike items, and parameters that are lists or matrices."""

import pickle

import numpy as np
import pixgraph
import pytest
from conftest import AFTER, BEFORE, COFFEE, GRAPHS, noise, pipeline_of, require
from numpy.testing import assert_array_equal
from PIL import Image
from pixgraph import ops

CROP = """Pipeline(
    inputs: {"photo": Image()},
    params: {"x": 0, "y": 0, "width": 4},
    nodes: {"part": Crop(input: "photo", x: "$x", y: "$y", width: "$width", height: 3)},
    outputs: ["part"],
)"""
PHOTOS = [noise((9, 20, 3), seed=1), noise((30, 11, 3), seed=2), noise((5, 40, 3), seed=3)[::-1]]


@pytest.fixture(scope="module", params=["cpu", "opencl"])
def crop(request):
    return pixgraph.loads(CROP, require(request.param))


def test_items_of_one_size_are_one_array(crop):
    parts = crop.run(photo=PHOTOS, params={"x": [0, 5, 9], "y": 2})["part"]
    assert isinstance(parts, np.ndarray)
    assert_array_equal(parts, [PHOTOS[0][2:5, :4], PHOTOS[1][2:5, 5:9], PHOTOS[2][2:5, 9:13]])


def test_items_of_other_sizes_or_types_are_a_list(crop):
    parts = crop.run(PHOTOS[0], params={"width": np.array([2, 7])})["part"]
    assert [part.tolist() for part in parts] == [PHOTOS[0][:3, :w].tolist() for w in (2, 7)]
    mixed = [PHOTOS[0], PHOTOS[1][..., 0], PHOTOS[2].astype(np.float32)]
    for part, photo in zip(crop.run(mixed)["part"], mixed, strict=True):
        assert_array_equal(part, photo[:3, :4], strict=True)


@pytest.mark.parametrize(
    "places", [(1, 2), range(1, 3), np.uint8([1, 2]), np.float32([1, 2]), [np.int64(1), 2.0]]
)
def test_any_sequence_or_array_has_a_value_for_each_picture_of_a_stack(crop, places):
    stack = noise((2, 3, 9, 1))
    parts = crop.run(stack, params={"x": places})["part"]
    assert_array_equal(parts, [stack[0, :, 1:5], stack[1, :, 2:6]], strict=True)


def test_an_item_may_be_an_array_a_picture_a_path_or_bytes():
    imagenet, coffee = pixgraph.load(GRAPHS / "imagenet.ron"), pixgraph.read_image(COFFEE)
    items = [coffee[:300], Image.open(BEFORE), COFFEE, str(AFTER), COFFEE.read_bytes()]
    tensors = imagenet.run(items)["tensor"]
    assert tensors.shape == (5, 3, 224, 224)
    assert_array_equal(tensors, [imagenet.run(item)["tensor"] for item in items])


def test_each_item_has_a_list():
    points = pipeline_of('"out": Points(input: "a")')
    lists = points.run([np.uint8([[0, 7]]), np.uint8([[0]]), np.uint8([[1], [2]])])["out"]
    assert [found.tolist() for found in lists] == [[(1, 0, 7)], [], [(0, 1, 2), (0, 0, 1)]]
    assert len(points.run([np.uint8([[0, 7]])])["out"]) == 1


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_batch_goes_into_out(crop, order):
    out = np.zeros((3, 3, 4, 3), np.uint8, order)
    assert crop.run(PHOTOS, out=out)["part"] is out
    assert_array_equal(out, [photo[:3, :4] for photo in PHOTOS])
    with pytest.raises(pixgraph.InputError, match=r"item 2 of the batch: the output `part` is"):
        crop.run(PHOTOS, params={"width": [4, 4, 5]}, out=out)


def test_a_batch_may_have_no_items(crop):
    assert crop.run(PHOTOS[0], params={"x": []})["part"].shape == (0, 3, 4, 3)
    assert crop.run([], params={"x": np.empty(0)}) == {"part": []}


WRONG_BATCHES = [
    (PHOTOS, {"x": [0, 1]}, "the input `photo` has 3 items, but the parameter `x` has 2"),
    (PHOTOS[0], {"x": [0], "y": [0, 1]}, "`x` has 1 item, but the parameter `y` has 2"),
    (PHOTOS, {"x": [0, 9, 99]}, "item 1 of the batch: line 4, column 13: node `part`"),
    (PHOTOS, {"x": [0, None, 1]}, "the parameter `x` has None at [1], but must hold only numbers"),
    (PHOTOS, {"x": np.zeros((3, 1))}, "the parameter `x` has 2 axes, but must be a number"),
    ([PHOTOS[0], None], {}, "item 1 of the batch: the input `photo` is of type NoneType"),
    ([PHOTOS[0], PHOTOS[1] / 2], {}, "item 1 of the batch: the input `photo` is float64"),
    ([noise((2, 5, 5, 3))], {}, "item 0 of the batch: the input `photo`: an item is one picture"),
]


@pytest.mark.parametrize(("photo", "params", "words"), WRONG_BATCHES)
def test_a_mistake_is_named_with_its_place(photo, params, words):
    with pytest.raises(pixgraph.InputError) as error:
        pixgraph.loads(CROP).run(photo, params=params)
    assert words in str(error.value)


def test_the_first_file_that_cannot_be_read_is_named(flip, tmp_path):
    files = [COFFEE] * 5 + [tmp_path / "gone.png", b"no picture"] * 5
    with pytest.raises(pixgraph.FileError, match=r"item 5 of the batch: .*gone\.png"):
        flip.run(files)


def test_frames_in_time_are_no_batch():
    with pytest.raises(pixgraph.InputError, match=r"`out` remembers earlier frames.*`map`"):
        pipeline_of('"out": Previous(input: "a")').run(PHOTOS)
    with pytest.raises(pixgraph.InputError, match="one value for all"):
        pixgraph.loads(CROP).map(PHOTOS, params={"x": [0, 1, 2]})


def test_a_matrix_is_one_parameter_or_one_for_each_item():
    graph = pixgraph.Graph()
    matrix = graph.param("m", np.eye(2, 3))
    graph.output(graph.node("out", ops.WarpAffine(graph.input("a"), matrix)))
    assert graph.params == {"m": [[1, 0, 0], [0, 1, 0]]}
    shift, row = pickle.loads(pickle.dumps(pixgraph.Pipeline(graph))), np.uint8([[1, 2, 3]])
    by = [[[1, 0, x], [0, 1, 0]] for x in (1, -1)]
    assert shift.run(row, params={"m": by[0]})["out"].tolist() == [[0, 1, 2]]
    shifted = shift.run(row, params={"m": np.float32(by)})["out"]
    assert shifted.reshape(2, 3).tolist() == [[0, 1, 2], [2, 3, 0]]


def test_the_reports_take_a_batch():
    crop, params = pixgraph.loads(CROP), {"x": [0, 5, 9]}
    rows = crop.profile(PHOTOS, params=params).rows
    assert [row.name for row in rows] == ["part", "(plan)", "(bind)"]
    assert all(row.seconds > 0 for row in rows)
    assert "U8 20x9x3" in str(crop.explain(PHOTOS, params=params))
    assert crop.benchmark(PHOTOS, params=params).device == "cpu"
