"""Sequences of frames."""

import shutil
import subprocess

import numpy as np
import pixgraph
import pytest
from conftest import noise, pipeline_of, skip
from numpy.testing import assert_array_equal


@pytest.fixture(scope="module")
def previous():
    return pipeline_of('"out": Previous(input: "a")')


def pixel(value):
    return np.full((1, 1), value, np.uint8)


def test_each_stream_remembers_its_own_frames(previous):
    first, second = previous.stream(), previous.stream()
    runs = [(first, 1), (second, 50), (first, 2), (second, 60), (first, 3)]
    assert [stream.run(pixel(v))["out"].item() for stream, v in runs] == [1, 50, 1, 50, 2]
    first.reset()
    assert first.run(pixel(9))["out"].item() == previous.run(pixel(9))["out"].item() == 9


def test_a_change_of_size_starts_again_with_a_warning(previous):
    stream, wide = previous.stream(), noise((1, 2))
    stream.run(pixel(1))
    with pytest.warns(RuntimeWarning, match="from 1x1 to 2x1"):
        assert_array_equal(stream.run(wide)["out"], wide)
    with pytest.warns(RuntimeWarning, match="from 1x1 to 2x1"):
        list(previous.map([pixel(1), wide]))


def test_map_keeps_order_and_state_though_the_source_reuses_its_memory(previous):
    def camera():
        frame = pixel(0)
        for value in range(100):
            frame[:] = value
            yield frame

    assert [result["out"].item() for result in previous.map(camera())] == [0, *range(99)]


def test_map_reads_a_folder_beside_a_fixed_input(motion, tmp_path):
    images = [noise((8, 8), seed=n) for n in range(11)]
    for number, image in enumerate(images):
        pixgraph.write_image(tmp_path / f"{number}.png", image)
    for image, result in zip(images, motion.map(tmp_path, before=images[0]), strict=True):
        assert_array_equal(result["strong"], motion.run(before=images[0], after=image)["strong"])


@pytest.mark.parametrize("bad", [{"b": pixel(0)}, np.zeros((1, 1)), "gone.png"])
def test_a_bad_frame_raises_after_the_results_before_it(previous, bad):
    results = previous.map([pixel(1), pixel(2), bad, pixel(3)])
    assert [next(results)["out"].item() for _ in range(2)] == [1, 1]
    with pytest.raises(pixgraph.Error):
        next(results)


@pytest.mark.parametrize("frames", [noise((8, 8, 3)), noise((8, 8)), {"a": [pixel(0)]}])
def test_map_refuses_what_is_no_sequence_of_frames(flip, frames):
    with pytest.raises(pixgraph.InputError, match="must be a path or an iterable of frames"):
        flip.map(frames)


def test_a_video_of_ten_bits_gives_the_bytes_of_the_program(program, tmp_path):
    if not shutil.which("ffmpeg"):
        skip("ffmpeg is not installed")
    (tmp_path / "flip.ron").write_text(
        'Pipeline(inputs: {"a": Image(color: Rgb, dtype: U8)}, '
        'nodes: {"out": Flip(input: "a")}, outputs: ["out"])'
    )
    film = "ffmpeg -v error -f lavfi -i testsrc=s=64x48:d=0.1 -pix_fmt yuv420p10le -c:v ffv1 a.mkv"
    for command in film.split(), [program, "run", "flip.ron", "-i", "a.mkv", "-o", "a.npy"]:
        subprocess.run(command, cwd=tmp_path, check=True)
    results = pixgraph.load(tmp_path / "flip.ron").map(tmp_path / "a.mkv")
    assert_array_equal([result["out"] for result in results], np.load(tmp_path / "a.npy"))
