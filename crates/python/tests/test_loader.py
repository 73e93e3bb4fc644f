"""The loader: its order, its bytes, its ranks, its errors and its threads."""

import io
import itertools
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, noise, pipeline_of, require
from PIL import Image
from pixgraph import Loader

CROP = '"out": RandomResizedCrop("a", Exact(24, 20), scale: [0.01, 1])'
DOT = b"P2 1 1 255 7"
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def jpeg(picture, **options):
    picture.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


@pytest.fixture(scope="module")
def crop():
    return pipeline_of(CROP, threads=3)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for n in range(23):
        Image.fromarray(noise((40 + n, 70 - n, 3), seed=n)).save(folder / f"{n:02}.{'jpg' if n % 5 else 'png'}")
    return sorted(folder.iterdir())


def by_index(loader):
    return {int(n): out for batch in loader for n, out in zip(batch.indices, batch["out"], strict=True)}


def orders(loader):
    return [batch.indices.tolist() for batch in loader]


def test_each_pass_is_an_epoch_with_its_own_order_and_draws(crop, files):
    loader, seen = Loader(crop, files, 5, shuffle=True, seed=9), []
    for epoch in range(3):
        assert loader.epoch == epoch
        found, expected = by_index(loader), crop.seeded(9, epoch).run(files)["out"]
        np.testing.assert_array_equal([found[n] for n in range(23)], expected)
        assert list(found) not in seen + [list(range(23))]
        seen.append(list(found))
    assert [len(loader), *map(len, orders(loader))] == [5, 5, 5, 5, 5, 3]
    whole = Loader(crop, files, 5, drop_last=True)
    assert len(whole) == 4 and orders(whole) == np.arange(20).reshape(4, 5).tolist()
    assert list(Loader(crop, [], 5)) == []


def test_any_kind_of_item_gives_the_same_bytes(crop, files):
    expected = crop.seeded(0).run(files)["out"]
    kinds = [
        map(str, files),
        np.array([str(file) for file in files]),
        (file.read_bytes() for file in files),
        [pixgraph.read_image(file) for file in files],
        [{"a": Image.open(file)} for file in files],
    ]
    for items in kinds:
        np.testing.assert_array_equal(list(by_index(Loader(crop, items, 4, prefetch=1)).values()), expected)


def test_opencl_gives_the_same_bytes(crop, files):
    [batch] = Loader(pipeline_of(CROP, device=require("opencl")), files[:4], 4)
    np.testing.assert_array_equal(batch["out"], crop.seeded(0).run(files[:4])["out"])


def test_a_part_of_a_jpeg_has_the_bytes_of_a_whole_decode(crop):
    photo, kinds = Image.open(COFFEE).resize((211, 157)), []
    for orientation in range(1, 9):
        (exif := Image.Exif())[0x0112] = orientation
        kinds.append(jpeg(photo, exif=exif))
    for subsampling, progressive, restarts in itertools.product([0, 1, 2], [False, True], [0, 3]):
        kinds.append(jpeg(photo, subsampling=subsampling, progressive=progressive, restart_marker_blocks=restarts))
    kinds += [jpeg(photo.convert(mode)) for mode in ("L", "CMYK")]
    kinds += [jpeg(photo.resize(size)) for size in [(1, 1), (2, 33), (17, 1), (16, 16), (3, 3)]]
    for n, found in by_index(Loader(crop, kinds * 8, 16)).items():
        np.testing.assert_array_equal(found, crop.seeded(0, 0, n).run(kinds[n % len(kinds)])["out"])
    # A window reaches past the crop, and so must the decoder.
    blurred = pipeline_of('"b": Gaussian("a", 9)', '"out": Crop("b", 60, 0, 30, 40)')
    np.testing.assert_array_equal(by_index(Loader(blurred, kinds[:1]))[0], blurred.run(kinds[0])["out"])


@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize("side", [30, 60, 150, 151])
def test_a_draft_has_pillows_bytes(subsampling, side):
    file = jpeg(Image.open(COFFEE).resize((437, 301)), subsampling=subsampling)
    pipeline = pixgraph.loads(f'(inputs: {{"out": Image(draft: {side})}}, outputs: ["out"])')
    (expected := Image.open(io.BytesIO(file))).draft("RGB", (side, side))
    np.testing.assert_array_equal(pipeline.run(file)["out"], expected)
    np.testing.assert_array_equal(by_index(Loader(pipeline, [file]))[0], expected)


def test_items_bring_other_inputs_and_their_own_parameters(files):
    pipeline = pixgraph.load(GRAPHS / "train-objects.ron")
    items = [
        {"photo": file, "mask": noise((40 + n, 70 - n)), "objects": [(5, 5, 30, 30, k) for k in range(n % 3)]}
        for n, file in enumerate(files[:6])
    ]
    [batch] = Loader(pipeline, [item | {"turn": n % 2} for n, item in enumerate(items)], 6, params={"side": 32})
    for n, item in enumerate(items):
        for name, expected in pipeline.run(item, params={"side": 32, "turn": n % 2}).items():
            np.testing.assert_array_equal(batch[name][n].reshape(expected.shape), expected)


@pytest.mark.parametrize(("count", "world_size", "batch_size"), [(23, 2, 4), (23, 3, 1), (2, 5, 3), (12, 2, 3)])
@pytest.mark.parametrize("is_iterator", [False, True])
def test_ranks_get_equally_many_batches_and_cover_the_data(crop, files, count, world_size, batch_size, is_iterator):
    def loader(rank):
        items = iter(files[:count]) if is_iterator else files[:count]
        return Loader(crop, items, batch_size, shuffle=not is_iterator, rank=rank, world_size=world_size)

    each, expected = [orders(loader(rank)) for rank in range(world_size)], crop.seeded(0).run(files)["out"]
    assert len({tuple(map(len, batches)) for batches in each}) == 1
    taken = [index for batches in each for batch in batches for index in batch]
    assert set(taken) == set(range(count)) and len(taken) < count + world_size
    for index, found in by_index(loader(world_size - 1)).items():
        np.testing.assert_array_equal(found, expected[index])


def test_an_epoch_resumes_from_any_batch(crop, files):
    def new(batch_size=5):
        return Loader(crop, files, batch_size, shuffle=True, seed=2)

    first = new()
    steps = [(batch, first.state_dict()) for _ in range(2) for batch in first]
    for done, (_, state) in enumerate(steps[:-1], 1):
        (later := new(3)).load_state_dict(state)
        rest = [batch for _ in range(later.epoch, 2) for batch in later]
        for part in (lambda it: it.indices, lambda it: it["out"]):
            expected = np.concatenate([part(batch) for batch, _ in steps[done:]])
            np.testing.assert_array_equal(np.concatenate(list(map(part, rest))), expected)
    (streamed := Loader(crop, iter(files), 9)).load_state_dict({"epoch": 4, "items": 20})
    assert orders(streamed) == [[20, 21, 22]] and streamed.state_dict() == {"epoch": 5, "items": 0}


@pytest.mark.parametrize("content", [b"", b"<html>", jpeg(Image.open(COFFEE))[:-3000], None])
def test_a_broken_file_is_named_or_skipped(crop, files, tmp_path, content):
    broken = tmp_path / "broken.jpg"
    if content is not None:
        broken.write_bytes(content)
    items, taken = [*files[:3], broken, broken, broken, *files[:2]], []
    with pytest.raises(pixgraph.FileError, match=r"item 3 of the data: .*broken\.jpg"):
        taken.extend(batch.indices.tolist() for batch in Loader(crop, items, 2))
    assert taken == [[0, 1]]
    with pytest.warns(RuntimeWarning, match=r"broken\.jpg"):
        assert orders(loader := Loader(crop, items, 2, skip_broken=True, prefetch=1)) == [[0, 1], [2], [6, 7]]
    with pytest.warns(RuntimeWarning, match=r"broken\.jpg"):
        assert orders(Loader(crop, items, 1, skip_broken=True, rank=1, world_size=2)) == [[1], [], [], [7]]
    assert loader.skipped == [3, 4, 5]


def test_an_item_that_the_graph_refuses_is_named(files):
    with pytest.raises(pixgraph.InputError, match=r"item 11 of the data \(.*11\.jpg\): .*a crop of 60x9"):
        list(Loader(pipeline_of('"out": Crop("a", 0, 0, 60, 9)'), files, 4, skip_broken=True))


@pytest.mark.parametrize(
    ("items", "settings", "words"),
    [
        ([DOT], {"batch_size": 0}, "`batch_size` is 0"),
        ([DOT], {"seed": -1}, "`seed` is -1"),
        ([DOT], {"rank": "1"}, "`rank` is '1'"),
        ([DOT], {"rank": 2, "world_size": 2}, "below `world_size`"),
        ([DOT], {"outputs": ["uot"]}, "unknown output `uot`"),
        (iter([DOT]), {"shuffle": True}, "an iterator cannot be shuffled"),
        ("photos", {}, "for a folder"),
        ([DOT, (DOT, 3)], {}, "item 1 of the data"),
        ([{"a": DOT, "label": 3}], {}, "item 0 of the data: unknown input or parameter `label`"),
        ([{}], {}, "item 0 of the data: the input `a` was not given"),
    ],
)
def test_a_wrong_setting_or_item_is_refused(crop, items, settings, words):
    with pytest.raises(pixgraph.InputError, match=words):
        list(Loader(crop, items, **settings))


def loader_threads():
    """It waits a moment, since the system lists a thread for a little longer than it takes to join it."""
    time.sleep(0.05)
    return sum(task.read_text().startswith("loader") for task in Path("/proc/self/task").glob("*/comm"))


@ON_LINUX
def test_a_break_an_exception_and_ctrl_c_stop_the_threads(crop, request):
    # A process that was started in the background ignores SIGINT.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    endless = Loader(crop, itertools.repeat(COFFEE), 8)
    for _ in endless:
        assert loader_threads() == 4
        break
    assert loader_threads() == 0

    def failing():
        yield from [DOT] * 5
        raise ZeroDivisionError

    taken = []
    with pytest.raises(ZeroDivisionError):
        taken.extend(Loader(crop, failing(), 2))
    assert len(taken) == 2 and loader_threads() == 0
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        next(iter(Loader(crop, itertools.repeat(COFFEE), 20_000, prefetch=1)))
    assert loader_threads() == 0


def test_it_works_only_so_far_ahead(crop):
    pulled = itertools.count()
    batches = iter(Loader(crop, (DOT for _ in pulled), 4, prefetch=2))
    next(batches)
    time.sleep(0.2)
    assert next(pulled) == 8


@ON_LINUX
def test_memory_stays_level():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    count, sizes = int(os.environ.get("PIXGRAPH_TEST_ITEMS", "12000")), []
    kinds = [jpeg(Image.fromarray(noise((8 + n, 24 - n, 3)))) for n in range(16)]
    for _ in Loader(pipeline_of(CROP), itertools.islice(itertools.cycle(kinds), count), 200):
        sizes.append(resident_bytes())
    assert max(sizes[len(sizes) // 2 :]) < max(sizes[: len(sizes) // 2]) + (4 << 20)
