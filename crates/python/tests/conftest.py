import importlib
import os
import shutil
from pathlib import Path

import numpy as np
import pixgraph
import pytest

ROOT = Path(__file__).parents[3]
GRAPHS = ROOT / "graphs"
BEFORE, AFTER, COFFEE = (GRAPHS / "samples" / n for n in ("before.png", "after.png", "coffee.jpg"))


def skip(reason):
    if "PIXGRAPH_NO_SKIP" in os.environ:
        pytest.fail(f"cannot skip: {reason}")
    pytest.skip(reason)


def require(device):
    """Gives a device's name back, or skips the test if the machine lacks it."""
    if device == "opencl" and not any(info.device == "opencl:0" for info in pixgraph.devices()):
        skip("there is no OpenCL device")
    return device


def library(name):
    """The module, if there is a GPU for it. With PIXGRAPH_TEST_CUDA, a skip is a failure."""
    if "PIXGRAPH_TEST_CUDA" in os.environ:
        return importlib.import_module(name)
    if not any(info.device == "cuda:0" for info in pixgraph.devices()):
        pytest.skip("there is no CUDA device")
    return pytest.importorskip(name)


@pytest.fixture(scope="session")
def torch():
    return library("torch")


def noise(shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(dtype)


def pipeline_of(*nodes, outputs=("out",), **options):
    """Nodes as a file has them, on the input `a`."""
    names = ", ".join(f'"{name}"' for name in outputs)
    text = f'Pipeline(inputs: {{"a": Image()}}, nodes: {{{", ".join(nodes)}}}, outputs: [{names}])'
    return pixgraph.loads(text, **options)


@pytest.fixture(scope="session")
def motion():
    return pixgraph.load(GRAPHS / "motion.ron")


@pytest.fixture(scope="session")
def frames():
    return {"before": pixgraph.read_image(BEFORE), "after": pixgraph.read_image(AFTER)}


@pytest.fixture(scope="session")
def flip():
    """A pipeline whose result numpy gives too: `a[::-1]`."""
    return pipeline_of('"out": Flip(input: "a", axis: Y)')


@pytest.fixture(scope="session")
def program():
    """The `pixgraph` program: PIXGRAPH_PROGRAM, or else one that cargo built or installed."""
    built = [ROOT / "target" / profile / "pixgraph" for profile in ("debug", "release")]
    built = sorted(filter(Path.exists, built), key=os.path.getmtime, reverse=True)
    found = os.environ.get("PIXGRAPH_PROGRAM") or next(iter(built), shutil.which("pixgraph"))
    return found or skip("the program is not built")
