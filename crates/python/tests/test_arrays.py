"""What goes in, and what comes out."""

import gc
import tracemalloc

import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, noise, pipeline_of
from numpy.testing import assert_array_equal
from PIL import Image

LAYOUTS = {
    "packed": lambda a: a,
    "part": lambda a: a[3:-2, 5:-7],
    "stepped": lambda a: a[::2, ::3],
    "flipped": lambda a: a[::-1, ::-1, ::-1],
    "fortran": np.asfortranarray,
    "transposed": lambda a: a.transpose(1, 0, 2),
    "one channel": lambda a: a[..., 1],
    "broadcast and read-only": lambda a: np.broadcast_to(a[:1], a.shape),
}


class Tensor:
    """Speaks only DLPack, as a tensor of torch or JAX does."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4"])
def test_every_type_and_layout_is_read_as_numpy_reads_it(flip, layout, dtype):
    image = LAYOUTS[layout](noise((21, 70, 3), dtype))
    assert_array_equal(flip.run(a=image)["out"], image[::-1], strict=True)


def test_a_result_has_a_batch_axis_exactly_when_an_input_has(flip):
    assert flip.run(noise((4, 5, 1)))["out"].shape == (4, 5)
    assert flip.run(noise((1, 4, 5, 1)))["out"].shape == (1, 4, 5, 1)


def test_a_result_outlives_its_pipeline_and_is_writable():
    part = pipeline_of('"out": Not(input: "a")').run(np.zeros((900, 900), np.uint8))["out"][5]
    gc.collect()
    part[0] = 1
    assert part.sum() == 1 + 899 * 255


@pytest.mark.parametrize("wrap", [lambda a: a[::-1], Tensor, memoryview, pixgraph.Picture])
def test_python_allocates_no_copy_of_an_input_or_a_result(flip, wrap):
    assert peak_bytes(flip, wrap(noise((1000, 1000)))) < 50_000


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16", "I", "F"])
def test_a_pillow_image_is_read_in_place(flip, mode):
    image = Image.open(COFFEE).convert("L" if mode == "I;16" else "RGB").convert(mode)
    assert_array_equal(flip.run(image)["out"], np.asarray(image)[::-1], strict=True)
    assert peak_bytes(flip, image) < 50_000


def peak_bytes(pipeline, data):
    tracemalloc.start()
    pipeline.run(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_other_pillow_images_are_read_too(flip):
    photo = Image.open(COFFEE)
    for image, mode in [
        (Image.fromarray(noise((9, 7))), "L"),
        (Image.fromarray(noise((9, 7, 4))), "RGBA"),
        (photo.resize((2500, 2000), Image.Resampling.NEAREST), "RGB"),
        (photo.convert("P"), "RGB"),
        (photo.convert("CMYK"), "RGB"),
        (photo.convert("1"), "L"),
    ]:
        assert_array_equal(flip.run(image)["out"], np.asarray(image.convert(mode))[::-1])


def test_pictures_are_converted_and_arrays_are_not(motion):
    black, red = np.zeros((1, 1), np.uint8), np.array([[[255, 0, 0]]], np.uint8)
    for picture in pixgraph.Picture(red), Image.fromarray(red):
        assert motion.run(before=black, after=picture)["strong"].tolist() == [[76]]
    with pytest.raises(pixgraph.InputError, match="never converted"):
        motion.run(before=black, after=red)


def test_a_yuv_frame_is_converted_with_its_own_range():
    planes = [np.full((4, 4), 235, np.uint8), np.full((2, 2, 2), 128, np.uint8)]
    detector = pixgraph.load(GRAPHS / "detector-input.ron")
    for range, white in ("Limited", 255), ("Full", 235):
        tensor = detector.run(pixgraph.Yuv(planes, "Nv12", range=range))["tensor"]
        assert tensor.shape == (3, 640, 640) and np.allclose(tensor, white / 255)


def test_out_is_written_in_place_and_its_surroundings_are_not(flip):
    image, canvas = noise((6, 7, 3)), np.full((10, 12, 3), 9, np.uint8)
    expected, window = canvas.copy(), canvas[2:8, 1:8]
    expected[2:8, 1:8] = image[::-1]
    assert flip.run(image, out=window)["out"] is window
    assert_array_equal(canvas, expected)


def test_out_takes_a_slot_of_a_planar_batch_and_other_outputs_still_come():
    planar = '"out": Planar(input: "a")'
    pipeline = pipeline_of(planar, '"other": Not(input: "a")', outputs=["out", "other"])
    image, batch = noise((4, 5, 3)), np.zeros((2, 3, 4, 5), np.uint8)
    results = pipeline.run(image, out={"out": Tensor(batch[1])})
    assert_array_equal(batch[1], image.transpose(2, 0, 1))
    assert_array_equal(results["other"], ~image)


PAIRS = {
    "halves of each row": lambda o: (o[:, :400], o[:, 400:]),
    "alternate rows": lambda o: (o[::2], o[1::2]),
    "alternate columns": lambda o: (o[:, ::2], o[:, 1::2]),
    "channels": lambda o: (o[..., 0], o[..., 2]),
    "flipped": lambda o: (o[::-1, :400], o[:, :399:-1, ::-1]),
    "transposed": lambda o: (o[:3].transpose(1, 0, 2), o[3:].transpose(1, 0, 2)),
}


@pytest.fixture(scope="module")
def two_outputs():
    nodes = '"out": Not(input: "a")', '"flipped": Flip(input: "a", axis: Y)'
    return pipeline_of(*nodes, outputs=["out", "flipped"])


@pytest.mark.parametrize("pair", PAIRS)
def test_out_takes_interleaved_parts_of_one_array(two_outputs, pair):
    canvas, expected = noise((6, 800, 3)), noise((6, 800, 3))
    first, second = PAIRS[pair](canvas)
    image = noise(first.shape, seed=1)
    results = two_outputs.run(image, out={"out": first, "flipped": second})
    for part, values in zip(PAIRS[pair](expected), (~image, image[::-1]), strict=True):
        part[...] = values
    assert results["out"] is first and results["flipped"] is second
    assert_array_equal(canvas, expected)


@pytest.mark.parametrize("pair", PAIRS)
def test_out_may_be_interleaved_with_an_input(flip, pair):
    image, out = PAIRS[pair](noise((6, 800, 3)))
    before = image.copy()
    flip.run(image, out=out)
    assert_array_equal([image, out], [before, before[::-1]])


def test_out_need_not_be_aligned_or_in_c_order(flip):
    image = noise((4, 6), "u2")
    for out in np.ndarray((4, 6), "u2", bytearray(49), 1), np.zeros((4, 6), "u2", order="F"):
        assert_array_equal(flip.run(image, out=out)["out"], image[::-1])


def test_outputs_that_share_one_column_are_refused(two_outputs):
    canvas = np.zeros((6, 799), np.uint8)
    with pytest.raises(pixgraph.InputError, match="`flipped` may share memory"):
        two_outputs.run(noise((6, 400)), out={"out": canvas[:, :400], "flipped": canvas[:, 399:]})


def test_an_empty_batch_gives_empty_results():
    imagenet, batch = pixgraph.load(GRAPHS / "imagenet.ron"), np.zeros((0, 300, 400, 3), np.uint8)
    empty = np.zeros((0, 3, 224, 224), np.float32)
    assert_array_equal(imagenet.run(batch)["tensor"], empty, strict=True)
    assert_array_equal(next(imagenet.map([batch]))["tensor"], empty, strict=True)
    assert imagenet.run(batch, out=empty)["tensor"] is empty
    assert pipeline_of('"out": Points(input: "a")').run(batch[..., :1]) == {"out": []}


def test_fields_of_four_and_of_eight_bytes_keep_their_values():
    image = np.array([[0, 0.5, 0], [-2.25, 0, 7]], np.float32)
    batch = np.stack([image, image * 0, image * 2])[..., None]
    found = pipeline_of('"out": Points(input: "a")').run(batch)["out"]
    assert found[0].dtype == [("x", "i8"), ("y", "i8"), ("score", "f4")]
    assert [points.tolist() for points in found] == [
        [(2, 1, 7), (1, 0, 0.5), (0, 1, -2.25)],
        [],
        [(2, 1, 14), (1, 0, 1), (0, 1, -4.5)],
    ]


def test_a_list_is_a_structured_array_for_each_picture():
    points, image = pipeline_of('"out": Points(input: "a")'), np.array([[0, 5], [9, 0]], np.uint8)
    found = points.run(image)["out"]
    assert found[["x", "y", "score"]].tolist() == [(0, 1, 9), (1, 0, 5)]
    batch = points.run(np.stack([image * 0, image])[..., None])["out"]
    assert len(batch[0]) == 0 and batch[1].tolist() == found.tolist()
