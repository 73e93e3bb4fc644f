"""Pickles, `fork` and `spawn`."""

import multiprocessing
import os
import pickle
import subprocess
import sys

import pixgraph
import pytest
from conftest import BEFORE, GRAPHS, noise, pipeline_of, skip
from numpy.testing import assert_array_equal


def test_a_pickle_keeps_the_options_and_limits():
    original = pipeline_of('"out": Not(input: "a")', device="reference", limits={"pixels": 10**6})
    copy = pickle.loads(pickle.dumps(original))
    assert copy.graph == original.graph == pickle.loads(pickle.dumps(original.graph))
    assert copy.explain(noise((2, 2))).to_dict()["device"] == "reference"
    with pytest.raises(pixgraph.InputError, match="limit `pixels`"):
        copy.run(noise((1001, 1000)))


def check(pipeline, image):
    assert_array_equal(pipeline.run(image)["out"], ~image)
    assert_array_equal(next(pipeline.map([image]))["out"], ~image)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_child_runs_a_pipeline_whose_threads_have_started(method):
    pipeline, image = pipeline_of('"out": Not(input: "a")', threads=3), noise((2000, 2000))
    check(pipeline, image)
    child = multiprocessing.get_context(method).Process(target=check, args=(pipeline, image))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_child_sees_every_driver_though_a_loader_cut_the_list(flip, monkeypatch):
    monkeypatch.setenv("OCL_ICD_FILENAMES", "first.so:second.so")
    os.putenv("OCL_ICD_FILENAMES", "first.so")
    pickle.dumps(flip)
    command = [sys.executable, "-c", "import os; print(os.environ['OCL_ICD_FILENAMES'])"]
    assert subprocess.check_output(command, text=True).strip() == "first.so:second.so"


OPENCL_THEN_FORK = """
import os, sys, pixgraph
if not any(info.device == "opencl:0" for info in pixgraph.devices()):
    sys.exit(print("no device"))
on_opencl, on_cpu = (pixgraph.load(sys.argv[1], device) for device in ("opencl", "cpu"))
inputs = dict(before=sys.argv[2], after=pixgraph.read_image(sys.argv[2])[::-1])
expected = on_opencl.run(inputs)["strong"]
if os.fork() == 0:
    print((on_cpu.run(inputs)["strong"] == expected).all())
    try:
        on_opencl.run(inputs)
    except pixgraph.DeviceError as error:
        print(error)
    sys.exit()
sys.exit(os.wait()[1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_opencl_after_a_fork_is_an_error_and_not_a_hang():
    command = [sys.executable, "-c", OPENCL_THEN_FORK, GRAPHS / "motion.ron", BEFORE]
    printed = subprocess.check_output(command, text=True, timeout=120)
    if "no device" in printed:
        skip("there is no OpenCL device")
    assert printed.startswith("True\n") and "`spawn`" in printed
