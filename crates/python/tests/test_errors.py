"""Each mistake raises a clear error."""

import numpy as np
import pixgraph
import pytest
from conftest import GRAPHS, noise
from PIL import Image

GRAY = noise((4, 6))


def read_only():
    array = np.zeros((4, 6), np.uint8)
    array.flags.writeable = False
    return array


WRONG_CALLS = [
    ({}, "the input `a` was not given"),
    ({"aa": GRAY}, "unknown input `aa`; did you mean `a`?"),
    ({"a": GRAY / 2}, r"is float64.*astype\(np.float32\)"),
    ({"a": GRAY > 0}, r"is bool.*astype\(np.uint8\)"),
    ({"a": GRAY.astype(">u2")}, r"astype\(np.uint16\)"),
    ({"a": GRAY.astype(object)}, "is object"),
    ({"a": GRAY.tolist()}, "of type list"),
    ({"a": ("picture", GRAY)}, "of type tuple"),
    ({"a": None}, "of type NoneType"),
    ({"a": GRAY, "level": 3}, "parameters go in `params`"),
    ({"a": GRAY[0]}, "has 1 axes"),
    ({"a": np.array(1, np.uint8)}, "has 0 axes"),
    ({"a": GRAY[:0]}, r"shape \[0, 6\]"),
    ({"a": Image.new("RGB", (0, 3))}, r"shape \[3, 0, 3\]"),
    ({"a": noise((3, 8, 8))}, "8 channels.*move them last.*planar"),
    ({"a": np.ndarray((2, 2), "u2", bytes(9), 1)}, "aligned"),
    ({"a": np.broadcast_to(GRAY[:1, :1], (10**6, 10**6))}, "limit"),
    ({"a": pixgraph.Yuv([GRAY], "I420")}, "planes of this YUV frame"),
    ({"a": pixgraph.Yuv([GRAY], "P010")}, "`P010` is not one of"),
    ({"a": GRAY, "params": {"level": 1}}, "unknown parameter `level`"),
    ({"a": GRAY, "params": {"level": "high"}}, "must be a number"),
    ({"a": GRAY, "params": [1]}, "must map names to numbers"),
    ({"a": GRAY, "outputs": ["other"]}, "unknown output `other`"),
    ({"a": GRAY, "outputs": []}, "`outputs` is empty"),
    ({"a": GRAY, "out": {"other": GRAY.copy()}}, "unknown output `other`"),
    ({"a": GRAY, "out": np.zeros((6, 4), "u1")}, r"is uint8 \[6, 4\], but must be uint8 \[4, 6\]"),
    ({"a": GRAY, "out": np.zeros((4, 6), "i1")}, "is int8"),
    ({"a": GRAY, "out": read_only()}, "read-only"),
    ({"a": GRAY, "out": np.ndarray((4, 6), "u1", bytearray(9), 0, (1, 1))}, "in one place"),
    ({"a": GRAY[::-1], "out": GRAY}, "share memory"),
    ({"a": GRAY, "out": [0]}, "only arrays"),
]


@pytest.mark.parametrize(("arguments", "words"), WRONG_CALLS, ids=[w for _, w in WRONG_CALLS])
def test_a_wrong_call_names_its_cause(flip, arguments, words):
    with pytest.raises(pixgraph.InputError, match=words):
        flip.run(**arguments)


def test_an_error_in_a_graph_has_its_line_and_node():
    text = (GRAPHS / "motion.ron").read_text().replace("Nms", "Nmz")
    with pytest.raises(pixgraph.GraphError, match="line 12.*node `peaks`.*did you mean `Nms`"):
        pixgraph.loads(text)


def test_a_missing_file_is_an_os_error(flip, tmp_path):
    for read in pixgraph.load, pixgraph.read_image, flip.run:
        with pytest.raises(OSError, match="gone"):
            read(tmp_path / "gone")
    with pytest.raises(pixgraph.FileError, match="Convert"):
        pixgraph.write_image(tmp_path / "a.png", GRAY.astype(np.float32))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"device": "metal"}, "use auto, cpu, opencl"),
        ({"thread": 2}, "thread=2: there is no such option"),
        ({"threads": -1}, "threads=-1"),
        ({"limits": {"pixel": 1}}, "unknown limit `pixel`"),
        ({"limits": {"pixels": 1e9}}, "the limit `pixels` is 1000000000.0"),
        ({"limits": {"nodes": 2}}, "the limit `nodes` is 2"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(pixgraph.Error, match=words):
        pixgraph.load(GRAPHS / "motion.ron", **options)
