"""Chunked images and collections of files, in threads and on a cluster of two processes."""

import os
import signal
import weakref
from pathlib import Path
from random import Random

import dask
import dask.array as da
import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, noise, pipeline_of
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pixgraph.dask import map_chunks, map_files

SOFT = '"soft": Gaussian(input: "a", size: 7)'
HALF = '"half": Scale(input: "soft", size: Factor(0.5))'
PEAKS = '"peaks": Nms(input: "half", window: 5)'
POINTS = '"all": Points(input: "peaks"), "best": Points(input: "peaks", limit: 40)'


@pytest.fixture(scope="module")
def features():
    return pipeline_of(
        SOFT, HALF, PEAKS, POINTS, outputs=["soft", "peaks", "all", "best"], threads=1
    )


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_same(lazy, expected, scheduler="threads"):
    [found] = dask.compute(lazy, scheduler=scheduler)
    assert list(found) == list(expected)
    for name, result in expected.items():
        assert result.size > 0 and (result.dtype.names or lazy[name].shape == result.shape)
        assert lazy[name].dtype == result.dtype
        assert_array_equal(found[name], result, strict=True)


@pytest.mark.parametrize("chunks", [(97, 131), (3, 1000), 50, -1])
def test_chunks_join_with_no_seam_on_a_cluster(client, features, chunks):
    image = noise((214, 302))
    lazy = map_chunks(features, da.from_array(image, chunks))
    assert_same(lazy, features.run(image), client)


@pytest.mark.parametrize(
    "nodes",
    [
        '"out": PyrDown(input: "a")',
        '"out": Scale(input: "a", size: Factor(2), interpolation: Bicubic)',
        '"box": Box(input: "a", size: 5, border: Constant(9)), "out": Planar(input: "box")',
        '"out": Gray(input: "a")',
        '"gray": Gray(input: "a"), "out": FastCorners(input: "gray", threshold: 40)',
    ],
)
def test_scalings_channels_and_odd_sizes_join(nodes):
    pipeline, image = pipeline_of(nodes), noise((101, 83, 3))
    assert_same(map_chunks(pipeline, a=da.from_array(image, (30, 41, 1))), pipeline.run(image))


def test_an_output_that_is_not_asked_for_need_not_fit_a_chunk():
    crop = '"crop": Crop(input: "a", x: 50, y: 50, width: 40, height: 40)'
    pipeline = pipeline_of(crop, '"out": Not(input: "a")', outputs=["crop", "out"])
    image = noise((100, 100))
    assert_same(map_chunks(pipeline, da.from_array(image, 30), outputs="out"), {"out": ~image})


def test_a_constant_keeps_the_size_of_its_input():
    pipeline = pipeline_of('"wide": Pad(input: "a", left: 10)', '"out": Expr({"p": "wide"}, "1")')
    lazy = map_chunks(pipeline, da.from_array(noise((100, 100)), 30))
    assert_same(lazy, {"out": np.ones((100, 110), np.float32)})


def test_parameters_are_those_of_the_call():
    graph = pixgraph.Graph()
    graph.output(graph.node("out", pixgraph.ops.Threshold(graph.input("a"), graph.param("n", 0))))
    image, params = noise((40, 40)), {"n": 100}
    lazy = map_chunks(pixgraph.Pipeline(graph), da.from_array(image, 30), params=params)
    params["n"] = 200
    assert_same(lazy, {"out": np.uint8(image > 100) * 255})


# Each reads the node "@", and perhaps "#". Some cannot be cut, and some forget their input's pixels.
NODES = [
    'Expr({"p": "@"}, "7", U8)',
    'Expr({"p": "@", "q": "#"}, "p[2,-1] + 1", U8, Constant(3))',
    'Threshold("@", -1)',
    'Convolve("@", [[0]], offset: 9)',
    'Pad("@", left: 3, bottom: 2)',
    'Crop("@", 5, 5, 20, 20)',
    'Flip("@")',
    'Rotate90("@")',
    'Previous("@")',
    'PyrDown("@", Constant(0))',
    'Scale("@", Factor(0.5))',
    'Scale("@", Factor(2), Lanczos3, border: Undefined)',
    'Scale("@", Factor(1.5), Bicubic, antialias: true)',
    'Scale("@", Factor(0.3333), Area)',
    'Scale("@", Like("#"), Nearest)',
    'Gaussian("@", 5, border: Constant(0))',
    'Box("@", 11, Undefined)',
    'Dilate("@", 3)',
    'Nms("@")',
    'AbsDiff("@", "#")',
    'Merge(["@", "#"])',
    'Channel("@", 0)',
    'Points("@", limit: 9)',
]


def test_random_graphs_give_the_results_of_one_run_or_are_refused():
    compared = 0
    for seed in range(200):
        random, names, nodes = Random(seed), ["a"], []
        for number in range(random.randint(1, 4)):
            node = random.choice(NODES).replace("@", random.choice(names[-2:]))
            nodes.append(f'"n{number}": {node.replace("#", random.choice(names))}')
            names.append(f"n{number}")
        image = noise([random.choice([48, 60, 61, 66]) for _ in "yx"], seed=seed)
        chunks, wanted = [random.randint(5, 40) for _ in "yx"], names[-random.randint(1, 2) :]
        try:
            pipeline = pipeline_of(*nodes, outputs=names, device="cpu", threads=1)
            expected = pipeline.run(image, outputs=wanted)
        except pixgraph.Error:
            continue
        try:
            lazy = map_chunks(pipeline, da.from_array(image, chunks), outputs=wanted)
        except pixgraph.GraphError as error:
            assert "cannot be cut into chunks" in str(error), seed
            continue
        for name, result in dask.compute(lazy, scheduler="sync")[0].items():
            assert_array_equal(result, expected[name], f"seed {seed}", strict=True)
            assert result.dtype.names or lazy[name].shape == result.shape, seed
        compared += 1
    assert compared > 50


def test_inputs_with_different_chunks_join_with_a_parameter(motion, frames):
    lazy = {name: da.from_array(frames[name], n) for name, n in [("after", 200), ("before", 99)]}
    params = {"floor": 60}
    assert_same(map_chunks(motion, lazy, params=params), motion.run(frames, params=params))


@pytest.mark.parametrize("outputs", [None, ["soft", "best"]])
def test_each_chunk_runs_once_for_all_outputs(features, monkeypatch, outputs):
    runs, run = [], pixgraph.Pipeline.run
    monkeypatch.setattr(pixgraph.Pipeline, "run", lambda *a, **k: runs.append(1) or run(*a, **k))
    image = da.from_array(noise((200, 200)), 100)
    dask.compute(map_chunks(features, image, outputs=outputs), scheduler="sync")
    assert len(runs) == 4


class Store:
    """A chunked file of zeros, which counts the chunks that it has given and that are still held."""

    dtype, ndim, side = np.dtype(np.uint8), 2, 32

    def __init__(self, grid):
        self.shape, self.given, self.most = tuple(self.side * n for n in grid), [], 0

    def __dask_tokenize__(self):
        return id(self)

    def __getitem__(self, _):
        chunk = np.zeros((self.side, self.side), self.dtype)
        self.given.append(weakref.ref(chunk))
        self.most = max(self.most, sum(held() is not None for held in self.given))
        return chunk

    def sliced(self):
        return da.from_array(self, self.side, meta=np.empty((0, 0), self.dtype))

    def delayed(self):
        read, shape = dask.delayed(lambda at: self[at]), (self.side, self.side)
        ys, xs = (range(length // self.side) for length in self.shape)
        return da.block([[da.from_delayed(read((y, x)), shape, "u1") for x in xs] for y in ys])


@pytest.mark.parametrize("source", [Store.sliced, Store.delayed])
@pytest.mark.parametrize(
    "grid, output, lines", [((24, 8), "all", 2), ((8, 24), "all", 2), ((24, 8), "soft", 4)]
)
def test_chunks_are_read_once_and_only_a_few_lines_are_held(features, source, grid, output, lines):
    store = Store(grid)
    map_chunks(features, source(store), outputs=output)[output].compute(scheduler="sync")
    assert len(store.given) == 24 * 8
    assert store.most <= lines * 8


@pytest.mark.parametrize(
    "node",
    ['Equalize(input: "a")', 'FillHoles(input: "a")', 'Previous(input: "a")'],
)
def test_a_graph_that_needs_the_whole_image_is_refused_by_its_node(node):
    pipeline = pipeline_of(f'"whole": {node}', outputs=["whole"])
    with pytest.raises(pixgraph.GraphError, match="node `whole`"):
        map_chunks(pipeline, da.zeros((100, 100), dtype=np.uint8, chunks=50))


def test_inputs_that_do_not_suit_are_refused_at_once(motion):
    gray = da.zeros((64, 64), dtype=np.uint8)
    for after, words in [
        (gray.compute(), "must be a Dask array"),
        (gray[:32], "of one size"),
        (gray.astype(float), "float64"),
        (gray.astype(np.uint16), "never converted"),
    ]:
        with pytest.raises(pixgraph.InputError, match=words):
            map_chunks(motion, before=gray, after=after)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="there is no SIGKILL")
def test_a_run_ends_complete_though_a_worker_is_killed(client, features, tmp_path):
    image, marker = noise((400, 400)), str(tmp_path / "killed")

    def read(block, block_id):
        if block_id == (2, 2) and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    source = da.from_array(image, 90).map_blocks(read, meta=image[:0, :0])
    assert_same(map_chunks(features, source), features.run(image), client)
    assert os.path.exists(marker)


def test_files_are_mapped_in_order_and_a_broken_one_stops_no_other(client, flip, tmp_path):
    images = {tmp_path / f"{n}.png": noise((5 + n, 9, 3), seed=n) for n in range(6)}
    for path, image in images.items():
        pixgraph.write_image(path, image)
    (broken := tmp_path / "broken.png").write_text("not a picture")
    first, *rest = map_files(flip, [broken, *images], npartitions=3).compute(scheduler=client)
    assert "broken.png" in first.error and first.outputs == {}
    for result, (path, image) in zip(rest, images.items(), strict=True):
        assert (result.source, result.error) == (str(path), None)
        assert_array_equal(result.outputs["out"], image[::-1])

    bag = map_files(flip, images, write={"out": str(tmp_path / "out/{stem}.tif")})
    for result, image in zip(bag.compute(scheduler=client), images.values(), strict=True):
        assert Path(result.outputs["out"]).stem == Path(result.source).stem
        assert_array_equal(pixgraph.read_image(result.outputs["out"]), image[::-1])


def test_planar_images_and_lists_are_written_as_arrays(tmp_path):
    detector = pixgraph.load(GRAPHS / "detector-input.ron")
    write = {"half": tmp_path / "half.npy", "box.transform": tmp_path / "box.npy"}
    map_files(detector, [COFFEE], write=write).compute(scheduler="sync")
    assert sorted(tmp_path.iterdir()) == sorted(write.values())
    for name, path in write.items():
        assert_array_equal(np.load(path), detector.run(COFFEE)[name], strict=True)


def test_a_mapping_that_would_lose_files_or_state_is_refused(flip):
    with pytest.raises(pixgraph.InputError, match="would replace a result of"):
        map_files(flip, ["a/x.png", "b/x.png"], write={"out": "out/{stem}.png"})
    with pytest.raises(pixgraph.InputError, match="would replace an input"):
        map_files(flip, ["x.png"], write={"out": "{stem}.png"})
    with pytest.raises(pixgraph.InputError, match="say which input"):
        map_files(pixgraph.load(GRAPHS / "motion.ron"), ["x.png"])
    with pytest.raises(pixgraph.GraphError, match="node `out`"):
        map_files(pipeline_of('"out": Previous(input: "a")'), ["x.png"])
