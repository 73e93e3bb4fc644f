"""Pickles, `fork` and `spawn`."""

import multiprocessing
import os
import pickle
import shutil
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


def printed_by(script, *arguments):
    command = [sys.executable, "-W", "ignore", "-c", script, *arguments]
    return subprocess.check_output(command, text=True, timeout=300)


# The threads plan all the time, since they have more sizes than a pipeline keeps plans for. The
# first forks meet their first calls.
FORK_WHILE_THREADS_RUN = """
import itertools, os, signal, threading, numpy as np, pixgraph
text = 'Pipeline(inputs: {"a": Image()}, nodes: {"out": Not(input: "a")}, outputs: ["out"])'
pipeline, done = pixgraph.loads(text, threads=2), threading.Event()

def is_right(side):
    strided, fresh = np.zeros((side, 2 * side), "u1")[:, ::2], pixgraph.loads(text, threads=2)
    return all((each.run(strided)["out"] == 255).all() for each in (pipeline, fresh))

def work():
    for side in itertools.cycle(range(8, 48)):
        if done.is_set() or not is_right(side):
            return

threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
failed = 0
for number in range(200):
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(0 if is_right(8 + number % 40) and is_right(700) else 1)
    if failed := os.wait()[1]:
        break
done.set()
print(failed)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_a_child_that_is_forked_while_threads_run_a_pipeline_runs_it():
    assert printed_by(FORK_WHILE_THREADS_RUN) == "0\n"


MAP_THEN_FORK = """
import os, signal, sys, pixgraph
text = 'Pipeline(inputs: {"a": Image()}, nodes: {"out": Not(input: "a")}, outputs: ["out"])'
begun, fresh = (pixgraph.loads(text).map(sys.argv[1]) for _ in range(2))
next(begun)
if os.fork() == 0:
    signal.alarm(60)
    for results in begun, fresh:
        try:
            next(results)
        except pixgraph.DeviceError as error:
            print("forked" in str(error))
    del begun, fresh, results
    sys.exit()
print(os.wait()[1], len(list(begun)), len(list(fresh)))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.parametrize("name", ["clip.y4m", "clip.avi"])
def test_a_map_raises_in_a_forked_child_and_goes_on_in_its_parent(tmp_path, name):
    # It is too long for a pipe, so the parent's ffmpeg is still at work when the child ends.
    ffmpeg = shutil.which("ffmpeg") or skip("there is no ffmpeg")
    source = ["-f", "lavfi", "-i", "testsrc=size=640x480", "-frames:v", "40", "-pix_fmt", "yuv420p"]
    subprocess.check_call([ffmpeg, "-v", "error", *source, tmp_path / name])
    assert printed_by(MAP_THEN_FORK, tmp_path / name).split() == ["True", "True", "0", "39", "40"]
