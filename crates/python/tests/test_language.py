"""Arithmetic on names, values, cycles, and files that use files."""

import json
import pickle

import dask.array as da
import numpy as np
import pixgraph
import pytest
from conftest import GRAPHS, noise, pipeline_of
from pixgraph import ops
from pixgraph.dask import map_chunks


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b, gain: a + b,
        lambda a, b, gain: (a - b) * gain / 4 + 1,
        lambda a, b, gain: 7 - np.float32(0.5) * a * a,
        lambda a, b, gain: abs(-a + b) ** 2 % 7 // 2,
        lambda a, b, gain: 2 ** (a // 64) + 90 % (b + 1) - 8 / (b + 1) + -1.5 * gain**a**0,
        lambda a, b, gain: sum([a, b] * 40) - a / float("inf"),
    ],
)
def test_arithmetic_on_names_is_that_of_numpy(formula):
    graph, arrays = pixgraph.Graph(), {"a": noise((9, 7)), "b b": noise((9, 7), seed=1)}
    result = formula(graph.input("a"), graph.input("b b"), graph.param("gain", 3))
    graph.output(graph.node("out", result))
    found = pixgraph.Pipeline(pickle.loads(pickle.dumps(graph))).run(arrays)["out"]
    wanted = formula(*map(np.float32, arrays.values()), 3)
    np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=1e-6, strict=True)


def test_a_name_is_still_a_string_and_a_port_has_arithmetic_too():
    graph, array = pixgraph.Graph(), noise((9, 7, 3))
    photo = graph.input("photo")
    stats = graph.node("stats", ops.Stats(photo))
    assert (stats + ".mean", "the " + stats, "%s!" % stats) == ("stats.mean", "the stats", "stats!")  # noqa: UP031
    assert (photo + "_" + stats, photo + "." + stats) == ("photo_stats", "photo.stats")
    assert sorted([stats, photo]) == ["photo", "stats"] and json.dumps(photo) == '"photo"'
    assert type(pickle.loads(pickle.dumps(photo))) is str
    graph.output(balanced := photo / (stats + ".mean"))
    found = pixgraph.Pipeline(graph).run({photo: array})[balanced]
    np.testing.assert_allclose(found, array / array.mean(axis=(0, 1)), rtol=1e-6)


def test_arithmetic_that_cannot_be_done_says_why():
    graph = pixgraph.Graph()
    photo, gain = graph.input("photo"), graph.param("gain", 2)
    with pytest.raises(pixgraph.GraphError, match="different graphs"):
        photo + pixgraph.Graph().input("photo")
    with pytest.raises(pixgraph.GraphError, match="reads no image"):
        gain * 2
    with pytest.raises(pixgraph.GraphError, match="only letters, digits"):
        photo * graph.param("gain-1", 5)
    with pytest.raises(TypeError):
        photo - [1]


def test_a_pipeline_that_uses_a_file_pickles_without_it(tmp_path):
    (used := tmp_path / "edges.ron").write_text((GRAPHS / "edges.ron").read_text())
    text = (
        '(inputs: {"a": Image()}, nodes: {"e": Use("edges.ron", {"picture": "a"})}, outputs: ["e"])'
    )
    with pytest.raises(pixgraph.GraphError, match="came from no file"):
        pixgraph.loads(text)
    saved, array = pickle.dumps(pixgraph.loads(text, folder=tmp_path)), noise((30, 40))
    used.unlink()
    wanted = pixgraph.load(GRAPHS / "edges.ron").run(array)["edges"]
    np.testing.assert_array_equal(pickle.loads(saved).run(array)["e"], wanted)


@pytest.mark.parametrize(
    "nodes",
    [
        '"out": Expr({"p": "a"}, "p / width")',
        '"s": Stats("a"), "out": Threshold("a", "s.mean")',
        '"out": Percentile("a", 50)',
        '"old": Previous("out", first: "a"), "out": Add("a", "old")',
    ],
)
def test_chunks_refuse_what_needs_the_whole_image(nodes):
    with pytest.raises(pixgraph.GraphError, match="node `.*cannot be cut into chunks"):
        map_chunks(pipeline_of(nodes), da.zeros((400, 400), dtype=np.uint8, chunks=100))


def test_the_background_keeps_an_object_that_stops_and_ignores_the_exposure():
    pipeline = pixgraph.load(GRAPHS / "background.ron")
    stream, scene = pipeline.stream(), pixgraph.read_image(GRAPHS / "samples/before.png") * 0.6
    for number in range(120):
        frame = scene.copy()
        if number >= 10:
            frame[40:120, 360:440] = 20
        gain = [1, 0.6, 1.5][number // 7 % 3]
        boxes = stream.run(np.uint8(frame * gain), outputs="boxes")["boxes"]
        # The dilation adds two pixels of a quarter of the size.
        wanted = [(352, 32, 96, 96)] if number >= 10 else []
        assert boxes[["x", "y", "width", "height"]].tolist() == wanted, number
    assert "learnt" in pipeline.graph.to_svg()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32", "float32"])
@pytest.mark.parametrize("limit", [1, 7, 900])
def test_the_best_points_are_those_of_a_stable_sort(dtype, limit):
    speckle = np.random.default_rng(5).integers(-100, 100, (400, 411))
    ramp = np.arange(speckle.size).reshape(speckle.shape) // 1400
    node = f'Points("a", limit: {limit})'
    text = f'(inputs: {{"a": Image()}}, nodes: {{"best": {node}}}, outputs: ["best"])'
    pipeline = pixgraph.loads(text, device="cpu")
    for array in (it.astype(dtype) for it in [speckle, -abs(speckle), ramp, -ramp]):
        places = np.flatnonzero(array)
        wanted = places[np.argsort(-np.float64(array.flat[places]), kind="stable")[:limit]]
        found = pipeline.run(array)["best"]
        np.testing.assert_array_equal(found["y"] * 411 + found["x"], wanted)


def test_a_pickled_state_of_the_first_release_opens():
    text = '(inputs: {"a": Image()}, nodes: {"out": Not(input: "a")}, outputs: ["out"])'
    pipeline = pixgraph.Pipeline.__new__(pixgraph.Pipeline)
    pipeline.__setstate__((text, (), "cpu", (("threads", 1),)))
    assert pipeline.run(np.uint8([[5]]))["out"].tolist() == [[250]]
