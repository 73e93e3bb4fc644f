"""Graphs that are built in Python."""

import copy
import doctest
from xml.etree import ElementTree

import numpy as np
import pixgraph
import pytest
from conftest import GRAPHS
from numpy.testing import assert_array_equal
from pixgraph import ops


def test_a_built_graph_equals_its_file(motion, frames):
    graph = pixgraph.Graph()
    before = graph.input("before", color="Gray", dtype=np.uint8)
    after = graph.input("after", color="gray", dtype="U8")
    floor = graph.param("floor", 25)
    diff = graph.node("diff", ops.AbsDiff(before, after))
    small = graph.node("small", ops.Scale(diff, ops.Factor(0.5), interpolation="Bilinear"))
    peaks = graph.node("peaks", ops.Nms(small))
    graph.output(graph.node("strong", ops.Threshold(peaks, floor, mode="ToZero")))
    assert graph == motion.graph == pixgraph.Graph.loads(graph.to_ron())
    assert (graph.inputs, graph.params) == (["before", "after"], {"floor": 25})
    assert_array_equal(pixgraph.Pipeline(graph).run(frames)["strong"], motion.run(frames)["strong"])


def test_each_kind_of_field_takes_pythons_own_values():
    graph, name = pixgraph.Graph(), 'é "a"\\'
    graph.input(name)
    graph.node("float", ops.Convert(name, np.float32, scale=np.float32(0.5), offset=1e-30))
    graph.node("sum", ops.Convolve("float", np.ones((1, 3)), border=ops.Constant(-1)))
    graph.node("next", ops.Expr({"v": "sum"}, "v + 1"))
    graph.node("both", ops.Merge(["sum", "next"]))
    graph.output(graph.node("out", ops.Scale("both", ops.Exact(2, 1), align_corners=True)))
    result = pixgraph.Pipeline(graph).run({name: np.array([[2, 4, 8]], np.uint8)})["out"]
    assert result.tolist() == [[[2, 3], [5, 6]]]


def test_a_size_may_be_that_of_another_node():
    graph = pixgraph.Graph()
    photo = graph.input('the "photo"')
    small = graph.node("small", ops.Scale(photo, ops.LongerSide(10)))
    graph.output(small, graph.node("back", ops.Scale(small, ops.Like(photo))))
    assert graph == pixgraph.Graph.loads(graph.to_ron())
    results = pixgraph.Pipeline(graph).run({photo: np.zeros((43, 77), np.uint8)})
    assert (results["small"].shape, results["back"].shape) == ((5, 10), (43, 77))
    arrows = [path for path in ElementTree.fromstring(graph.to_svg()) if path.get("fill") == "none"]
    assert len(arrows) == 3
    with pytest.raises(pixgraph.GraphError, match="`node` is of type ndarray"):
        ops.Like(results["small"])


def test_mistakes_in_building_are_named():
    with pytest.raises(TypeError, match="Nms.*windw"):
        ops.Nms("a", windw=3)
    with pytest.raises(pixgraph.GraphError, match="graph.node"):
        ops.Nms(ops.Gray("a"))
    graph = pixgraph.Graph()
    graph.output(graph.node("n", ops.Nms(graph.input("a"), ties="Lst")))
    with pytest.raises(pixgraph.GraphError, match="node `n`.*`Last`"):
        pixgraph.Pipeline(graph)


@pytest.mark.parametrize("path", sorted(GRAPHS.glob("*.ron")), ids=lambda path: path.stem)
def test_a_pipeline_draws_each_input_and_node(path):
    pipeline = pixgraph.load(path)
    drawing = ElementTree.fromstring(pipeline._repr_svg_())
    names = {text.text for text in drawing if text.get("font-weight") == "bold"}
    assert names >= {*pipeline.graph.inputs, *(o.split(".")[0] for o in pipeline.graph.outputs)}


def test_names_stay_text_in_a_drawing():
    graph = pixgraph.Graph()
    graph.output(graph.input("<script>&\x01"))
    assert "<script>& " in ElementTree.fromstring(graph.to_svg()).itertext()


@pytest.mark.parametrize("module", [pixgraph, ops])
def test_the_examples_in_docstrings_hold(module):
    failed, tried = doctest.testmod(module)
    assert failed == 0 < tried


@pytest.mark.parametrize("dtype", [np.uint8, np.dtype("u1"), "uint8", "U8"])
def test_a_type_has_numpys_name_or_the_files(dtype):
    assert ops.Convert("a", dtype).text == 'Convert(input: "a", dtype: U8)'


def test_an_image_in_place_of_a_name_is_refused():
    with pytest.raises(pixgraph.GraphError, match="`input` is of type ndarray"):
        ops.Box(np.zeros((2, 2), np.uint8), 3)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_graph_that_is_half_built_can_be_copied(copied):
    graph = pixgraph.Graph()
    name = graph.input("a")
    other = copied(graph)
    other.output(name)
    assert (graph.outputs, other.outputs) == ([], ["a"])
