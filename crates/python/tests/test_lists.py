"""Lists as inputs, the crops of their items, and arrays of many channels."""

import pickle
import subprocess

import dask.array as da
import numpy as np
import pixgraph
import pytest
from conftest import GRAPHS, noise, require
from numpy.testing import assert_array_equal
from pixgraph import ops
from pixgraph.dask import map_chunks

BOX = ["x", "y", "width", "height"]
BOXES = [[1, 2, 4, 3], [5, 0, 4, 3], [0, 6, 4, 3]]
FRAME = noise((10, 12, 3))
CROPS = np.stack([FRAME[y : y + 3, x : x + 4] for x, y, *_ in BOXES])


def cropping():
    graph = pixgraph.Graph()
    frame, boxes = graph.input("frame"), graph.list_input("boxes", BOX)
    crops = graph.node("crops", ops.CropItems(frame, boxes, ops.Exact(4, 3)))
    graph.output(crops)
    graph.output(crops + ".frame")
    return graph


@pytest.fixture(scope="module", params=["cpu", "opencl"])
def crops(request):
    return pixgraph.Pipeline(pickle.loads(pickle.dumps(cropping())), require(request.param))


@pytest.mark.parametrize(
    "boxes",
    [
        BOXES,
        np.array(BOXES),
        np.float16(BOXES)[::-1].copy()[::-1],
        [dict(zip(BOX, box, strict=True)) for box in BOXES],
        dict(zip(BOX, np.transpose(BOXES), strict=True)),
        np.rec.fromarrays([[7] * 3, *np.transpose(BOXES)[::-1]], names="id,Height,width,Y,x"),
    ],
)
def test_a_list_comes_in_any_usual_form(crops, boxes):
    assert_array_equal(crops.run(frame=FRAME, boxes=boxes)["crops"], CROPS, strict=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "x,y,width,height\n1,2,4,3\n5,0,4,3\n0,6,4,3"),
        (
            "a.CSV",
            '\ufeffHeight,"Width", Y,X,note\r\n3,4,2,1,"a, b"\r\n\r\n3,4,0,5,\r\n3,4,6,0,\r\n,,,,',
        ),
        ("a.csv", "Boxes of May\n\nx;y;width;height\n1;2;4.0;3\n5;0;4;3\n0;6;4e0;3\n"),
        ("a.jsonl", "".join(f'{{"x":{x},"Y":{y},"height":3,"width":4}}\n\n' for x, y, *_ in BOXES)),
    ],
)
def test_a_file_as_people_save_it(crops, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert_array_equal(crops.run(frame=FRAME, boxes=tmp_path / name)["crops"], CROPS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,w,h\n1,2,4,3", "line 1.*no column `width`"),
        ("x;y;width;height\n1;2;4;3\n1,5;2;4;3", 'line 3.*`x` is "1,5".*decimal point'),
        ("x,y,width,height\n1,2,4", "line 2.*`height`"),
        ("x,y,width,height\n1,5,2,4,3", "line 2.*5 fields"),
    ],
)
def test_a_bad_file_names_the_line_and_the_cause(crops, tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(pixgraph.Error, match=f"a.csv.*{cause}"):
        crops.run(frame=FRAME, boxes=tmp_path / "a.csv")


@pytest.mark.parametrize("boxes", [[], np.empty((0, 4)), {name: [] for name in BOX}])
def test_an_empty_list_gives_an_empty_batch(crops, boxes):
    assert crops.run(frame=FRAME, boxes=boxes)["crops"].shape == (0, 3, 4, 3)


@pytest.mark.parametrize("frames", [np.stack([FRAME] * 3), [FRAME, FRAME[:9], FRAME[:, :9]]])
def test_the_crops_of_a_batch_are_one_batch(crops, frames):
    results = crops.run(frame=frames, boxes=[BOXES[:1], [], BOXES[1:]])
    assert_array_equal(results["crops"], CROPS, strict=True)
    assert results["crops.frame"].ravel().tolist() == [0, 2, 2]


def test_what_cannot_be_is_refused_by_name(crops):
    with pytest.raises(pixgraph.InputError, match=r"`boxes`.*\(3, 3\).*\(n, 4\)"):
        crops.run(frame=FRAME, boxes=np.zeros((3, 3)))
    with pytest.raises(pixgraph.Error, match="`crops`"):
        crops.run(frame=FRAME, boxes=BOXES, out={"crops": np.empty_like(CROPS)})
    with pytest.raises(pixgraph.GraphError, match="`boxes`.*chunks.*list"):
        map_chunks(crops, frame=da.from_array(FRAME), boxes=BOXES)


def test_one_pipeline_reads_the_list_of_another_and_keeps_its_types():
    graph = pixgraph.Graph()
    items = graph.list_input("items", {"x": np.float32, "id": np.int64, "time": np.float64})
    graph.output(graph.node("late", ops.Filter(items, "x > 1")))
    pipeline = pixgraph.Pipeline(graph)
    once = pipeline.run([[1, 5, 0.1], [2, 2**40 + 1, 1.7e9 + 0.1]])["late"]
    assert once.tolist() == [(2, 2**40 + 1, 1.7e9 + 0.1)]
    assert_array_equal(pipeline.run(once)["late"], once, strict=True)


def test_the_program_reads_a_list_for_each_frame(program, tmp_path):
    (tmp_path / "graph.ron").write_text(cropping().to_ron())
    (tmp_path / "boxes.csv").write_text("frame,x,y,width,height\n0,1,2,4,3\n2,5,0,4,3\n2,0,6,4,3\n")
    (tmp_path / "in").mkdir()
    for name in "abc":
        np.save(tmp_path / "in" / name, FRAME)
    line = "run graph.ron --input frame=in --input boxes=boxes.csv --output crops=out/{stem}.npy"
    subprocess.run([program, *line.split()], cwd=tmp_path, check=True)
    found = [np.load(tmp_path / f"out/{name}.npy") for name in "abc"]
    assert [len(each) for each in found] == [1, 0, 2]
    assert_array_equal(np.concatenate(found), CROPS)


def test_many_channels_need_a_declaration_and_may_come_first():
    logits = noise((2, 17, 6, 9), np.float32)
    for declared, array in [
        ({"planar": True}, logits),
        ({"channels": 17}, np.moveaxis(logits, 1, 3)),
    ]:
        graph = pixgraph.Graph()
        graph.output(graph.node("best", ops.ArgMax(graph.input("a", **declared))))
        found = pixgraph.Pipeline(graph).run(array)["best"]
        assert_array_equal(found.reshape(2, 6, 9), logits.argmax(axis=1))
    with pytest.raises(pixgraph.Error, match="9 channels.*planar"):
        pixgraph.load(GRAPHS / "edges.ron").run(logits[0])


def test_scaled_logits_are_never_stored():
    inputs = {"frame": np.zeros((720, 1280), np.uint8), "logits": noise((80, 90, 160), np.float32)}
    for device in ("cpu", "opencl"):
        pipeline = pixgraph.load(
            GRAPHS / "segmentation.ron", require(device), max_memory_bytes=30 << 20
        )
        assert pipeline.run(inputs)["classes"].shape == (720, 1280)
