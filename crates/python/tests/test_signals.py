"""Ctrl-C, and other signals, during long calls."""

import contextlib
import itertools
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from conftest import COFFEE, noise, pipeline_of, require
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@contextlib.contextmanager
def ctrl_c(exception=KeyboardInterrupt, number=signal.SIGINT):
    """Sends a signal in half a second, and requires that the block ends with its exception."""
    timer = threading.Timer(0.5, os.kill, (os.getpid(), number))
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(exception):
            yield
    finally:
        timer.cancel()
    assert time.monotonic() - start < 15


@contextlib.contextmanager
def handling(number, handler):
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


@pytest.fixture(autouse=True)
def default_handler():
    """A process that was started in the background ignores SIGINT."""
    with handling(signal.SIGINT, signal.default_int_handler):
        yield


def long_job(device, **options):
    """A pipeline that adds 40 to each sample, and an image that would take it many seconds."""
    nodes = ['"n0": Convert(input: "a", dtype: F32)']
    for n in range(40):
        nodes.append(f'"m{n}": Median(input: "n{n}", size: 5)')
        nodes.append(f'"n{n + 1}": Convert(input: "m{n}", dtype: F32, offset: 1)')
    pipeline = pipeline_of(*nodes, outputs=["n40"], device=require(device), fuse=False, **options)
    check(pipeline)
    side = 1000 if device == "reference" else 10_000
    return pipeline, np.zeros((side, side), np.uint8)


def check(pipeline):
    assert_array_equal(pipeline.run(np.full((3, 3), 7, np.uint8))["n40"], np.full((3, 3), 47))


CALLS = {
    "run": lambda pipeline, image: pipeline.run(image),
    "profile": lambda pipeline, image: pipeline.profile(image),
    "benchmark": lambda pipeline, image: pipeline.benchmark(image),
    "map": lambda pipeline, image: list(pipeline.map(itertools.repeat(image))),
}


@pytest.mark.parametrize(
    ("device", "threads"), [("cpu", 1), ("cpu", 2), ("reference", 1), ("opencl", 1)]
)
def test_ctrl_c_ends_each_long_call_and_the_pipeline_still_works(device, threads):
    pipeline, image = long_job(device, threads=threads)
    for call in CALLS.values():
        with ctrl_c():
            # A GPU needs several runs to last until the signal.
            for _ in range(1000):
                call(pipeline, image)
        check(pipeline)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_batch_of_many_small_items_or_of_files(threads):
    pipeline, _ = long_job("cpu", threads=threads)
    with ctrl_c():
        pipeline.run([np.zeros((3, 3 + n % 500), np.uint8) for n in range(200_000)])
    with ctrl_c():
        pipeline.run([COFFEE] * 20_000)
    check(pipeline)


def test_the_exception_of_any_handler_ends_a_map():
    def time_out(number, frame):
        raise TimeoutError

    pipeline, image = long_job("cpu")
    with handling(signal.SIGUSR1, time_out), ctrl_c(TimeoutError, signal.SIGUSR1):
        CALLS["map"](pipeline, image)


def test_a_run_goes_on_after_a_handler_that_returns_even_if_that_runs_a_pipeline():
    medians = [f'"n{n + 1}": Median(input: "n{n}", size: 5)' for n in range(40)]
    start = '"n0": Convert(input: "a", dtype: F32)'
    pipeline = pipeline_of(start, *medians, outputs=["n40"], device="cpu", threads=1)
    image, small, calls = noise((2000, 2000)), np.full((90, 90), 3, np.uint8), []
    expected = pipeline.run(image)["n40"]
    pipeline.run(small)

    def handler(number, frame):
        calls.append((pipeline.run(small)["n40"] == 3).all())

    with handling(signal.SIGUSR1, handler):
        timer = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGUSR1))
        timer.start()
        found = pipeline.run(image)["n40"]
        timer.join()
    assert calls == [True]
    assert_array_equal(found, expected)


@pytest.mark.parametrize("sent", [b"", b"YUV4MPEG2 W2 H2 F25:1 Cmono\nFRAME\n1234"])
def test_ctrl_c_ends_the_wait_for_a_video_that_sends_no_more(flip, tmp_path, sent):
    os.mkfifo(tmp_path / "camera.y4m")
    with open(tmp_path / "camera.y4m", "r+b", buffering=0) as camera:
        camera.write(sent)
        # Were the signal missed, the end of the video would end the wait.
        guard = threading.Timer(30, camera.close)
        guard.start()
        with ctrl_c():
            list(flip.map(tmp_path / "camera.y4m"))
        guard.cancel()
