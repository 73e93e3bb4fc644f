"""JPEG files that a GPU decodes, against Pillow's pixels."""

import io
import os
import shutil
import subprocess

import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, ROOT, library, pipeline_of, require, skip
from PIL import Image, ImageOps

SAME = '"out": Flip(input: "a", when: 0)'
COUNT = int(os.environ.get("PIXGRAPH_TEST_JPEGS", "700"))


@pytest.fixture(scope="module", params=["opencl", "cuda"])
def device(request):
    if request.param == "cuda":
        library("numpy")
    return require(request.param)


@pytest.fixture(scope="module")
def same(device):
    return pipeline_of(SAME, device=device)


def pictures(seed, count):
    """Photographs, noise, flat colours and hard edges, from 1 x 1 on."""
    random, photo = np.random.default_rng(seed), np.asarray(Image.open(COFFEE))
    for n in range(count):
        height, width = random.integers(1, [6, 20, 50, 50, 50, 50, 300][n % 7], 2)
        kinds = [
            photo[80 : 80 + height, 150 : 150 + width],
            random.integers(0, 256, (height, width, 3)),
            np.broadcast_to(random.integers(0, 256, 3), (height, width, 3)),
            255 * random.integers(0, 2, (height, width, 3)),
        ]
        yield random, np.ascontiguousarray(kinds[n % 4], np.uint8)


def saved(picture, **options):
    picture.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def pillows(file):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))


def places(pipeline, files):
    rows = {row.name: row.files for row in pipeline.profile(files).rows}
    return rows.get("(JPEG on the GPU)", 0), rows.get("(JPEG on the CPU)", 0)


def check(same, files):
    for pipeline in (same, pipeline_of(SAME, device="cpu")):
        for n, (file, found) in enumerate(zip(files, pipeline.run(files)["out"], strict=True)):
            assert np.array_equal(found, pillows(file)), f"file {n}, of {found.shape}, on {pipeline}"
    assert places(same, files) == (len(files), 0)


def test_files_of_pillow(same):
    def write(random, samples):
        picture, exif = Image.fromarray(samples).convert(random.choice(["RGB", "RGB", "L"])), Image.Exif()
        exif[0x0112] = int(random.integers(1, 9))
        restarts = [{}, {"restart_marker_blocks": int(random.integers(1, 9))}, {"restart_marker_rows": 1}][random.integers(3)]
        options = {"quality": int(random.integers(1, 101)), "subsampling": int(random.integers(3)), **restarts}
        # Pillow's buffer for optimising is too small for large pictures of noise.
        return saved(picture, exif=exif, optimize=bool(random.integers(2)) and samples.size < 9000, **options)

    check(same, [write(*both) for both in pictures(1, 2 * COUNT)])


def test_files_of_opencv(same):
    cv2 = pytest.importorskip("cv2")

    def write(random, samples):
        options = {
            cv2.IMWRITE_JPEG_QUALITY: random.integers(1, 101),
            cv2.IMWRITE_JPEG_OPTIMIZE: random.integers(2),
            cv2.IMWRITE_JPEG_RST_INTERVAL: random.choice([0, 0, 1, 5]),
            cv2.IMWRITE_JPEG_SAMPLING_FACTOR: random.choice([0x111111, 0x211111, 0x121111, 0x221111]),
        }
        return cv2.imencode(".jpg", samples, [int(n) for pair in options.items() for n in pair])[1].tobytes()

    check(same, [write(*both) for both in pictures(2, COUNT)])


def test_files_of_ffmpeg(same, tmp_path):
    ffmpeg = shutil.which("ffmpeg") or skip("there is no ffmpeg")
    for n, (random, samples) in enumerate(pictures(3, 14)):
        Image.fromarray(samples).save(tmp_path / "source.png")
        outputs = [
            f"-pix_fmt yuvj{layout}p -huffman {tables} -q:v {random.integers(1, 32)} -slices {slices} {n}-{layout}-{tables}-{slices}.jpg"
            for layout in (420, 422, 444)
            for tables in ("default", "optimal")
            for slices in (1, 1 + (len(samples) > 32))
        ]
        subprocess.run([ffmpeg, "-v", "error", "-y", "-i", "source.png", *" ".join(outputs).split()], cwd=tmp_path, check=True)
    check(same, [path.read_bytes() for path in sorted(tmp_path.glob("*.jpg"))])


def test_public_files(same):
    paths = sorted((ROOT.parent / "shared/data/formats/jpeg").glob("*.jpg")) or skip("there are no shared data")
    for path, found in zip(paths, same.run(paths)["out"], strict=True):
        np.testing.assert_array_equal(found, pixgraph.read_image(path))
    check(same, [path.read_bytes() for path in paths if Image.open(path).mode != "CMYK" and "progressive" not in Image.open(path).info])


def test_other_files_are_decoded_on_the_cpu_in_the_same_batch(same):
    photo = Image.open(COFFEE)
    others = [saved(photo, progressive=True), saved(photo.convert("CMYK")), saved(photo, keep_rgb=True)]
    files = [saved(photo), *others, saved(photo, quality=20)]
    np.testing.assert_array_equal(same.run(files)["out"], [pixgraph.read_image(file) for file in files])
    assert places(same, files) == (2, 3)
    assert "(JPEG on the GPU) 2 files" in repr(same.profile(files))


def test_a_small_file_alone_and_auto_stay_on_the_cpu(same):
    small, large = saved(Image.open(COFFEE)), saved(Image.open(COFFEE).resize((1500, 1000)), quality=98)
    assert [places(same, small), places(same, large), places(pipeline_of(SAME), [large] * 2)] == [(0, 1), (1, 0), (0, 0)]
    np.testing.assert_array_equal(same.run(large)["out"], pillows(large))


def test_a_batch_stays_within_the_memory_limit(device):
    files = [saved(Image.open(COFFEE), quality=quality) for quality in range(30, 60)]
    corner = pipeline_of('"out": Crop(input: "a", x: 9, y: 9, width: 8, height: 8)', device=device, max_memory_bytes=16 << 20)
    np.testing.assert_array_equal(corner.run(files)["out"], [pillows(file)[9:17, 9:17] for file in files])
    assert places(corner, files) == (30, 0)


@pytest.fixture
def folder(tmp_path):
    """Its fourth file has a marker's worth of ones near its end, and its sixth lacks most of its codes."""
    files = [saved(Image.open(COFFEE), quality=quality) for quality in range(80, 88)]
    files[3] = files[3][:-300] + b"\xff\x00" * 8 + files[3][-284:]
    files[5] = files[5][:700] + b"\xff\xd9"
    for n, file in enumerate(files):
        (tmp_path / f"{n}.jpg").write_bytes(file)
    return tmp_path


def test_a_damaged_file_has_the_cpus_error(same, folder):
    def messages(pipeline):
        paths = sorted(folder.iterdir())
        for work in (lambda: pipeline.run(paths), lambda: pipeline.run(paths[5]), lambda: list(pipeline.map(folder))):
            with pytest.raises(pixgraph.FileError, match=r"[35]\.jpg") as caught:
                work()
            yield str(caught.value)

    assert list(messages(same)) == list(messages(pipeline_of(SAME, device="cpu")))


@pytest.mark.filterwarnings("ignore:skipped item")
def test_a_loader_gives_and_skips_what_it_does_on_the_cpu(device, folder):
    pipelines = [pixgraph.load(GRAPHS / "train-imagenet.ron", name) for name in (device, "cpu")]
    loaders = [pixgraph.Loader(pipeline, sorted(folder.iterdir()) * 4, 8, skip_broken=True) for pipeline in pipelines]
    for found, expected in zip(*loaders, strict=True):
        np.testing.assert_array_equal(found["tensor"].numpy() if device == "cuda" else found["tensor"], expected["tensor"])
    assert loaders[0].skipped == loaders[1].skipped and {5, 13, 21, 29} <= set(loaders[0].skipped)


def test_a_damaged_frame_leaves_the_state_alone(device, folder):
    large = [saved(Image.open(COFFEE).resize((1500, 1000)).rotate(angle), quality=98) for angle in (0, 5)]
    stream = pipeline_of('"out": Previous(input: "a")', device=device).stream()
    stream.run(large[0])
    with pytest.raises(pixgraph.FileError):
        stream.run(large[1][:200_000] + b"\xff\xd9")
    np.testing.assert_array_equal(stream.run(large[1])["out"], pillows(large[0]))


def test_the_program_decodes_a_folder_there(device, program, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "same.ron").write_text(f'(inputs: {{"a": Image()}}, nodes: {{{SAME}}}, outputs: ["out"])')
    photo = Image.open(COFFEE).resize((1500, 1000))
    files = [saved(photo, quality=98), saved(photo, quality=99), saved(photo, progressive=True)]
    for n, file in enumerate(files):
        (tmp_path / f"in/{n}.jpg").write_bytes(file)
    command = [program, "run", "same.ron", "-i", "in", "-o", "out/{stem}.npy", "--device", device, "--profile"]
    said = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    assert "(JPEG on the GPU) 2 files" in said and "(JPEG on the CPU) 1 file" in said
    for n, file in enumerate(files):
        np.testing.assert_array_equal(np.load(tmp_path / f"out/{n}.npy"), pillows(file))
