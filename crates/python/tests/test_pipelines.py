"""Runs, their reports, and their agreement with the program."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pixgraph
import pytest
from conftest import AFTER, BEFORE, COFFEE, GRAPHS, noise, pipeline_of
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    ("graph", "inputs", "output"),
    [
        ("motion.ron", {"before": BEFORE, "after": AFTER}, "strong"),
        ("imagenet.ron", {"picture": COFFEE}, "tensor"),
        ("detector-input.ron", {"frame": COFFEE}, "half"),
    ],
)
def test_python_gives_the_bytes_of_the_program(program, tmp_path, graph, inputs, output):
    files, path = [f"{name}={path}" for name, path in inputs.items()], tmp_path / "out.npy"
    subprocess.check_call([program, "run", GRAPHS / graph, "-i", *files, "-o", f"{output}={path}"])
    pipeline, arrays = pixgraph.load(GRAPHS / graph), map(pixgraph.read_image, inputs.values())
    for data in inputs, dict(zip(inputs, arrays, strict=True)):
        assert_array_equal(pipeline.run(data)[output], np.load(path), strict=True)


def test_python_gives_the_points_of_the_program(program, tmp_path):
    graph, image, path = (
        GRAPHS / "spots.ron",
        GRAPHS / "samples/micrograph.png",
        tmp_path / "a.jsonl",
    )
    subprocess.check_call([program, "run", graph, "-i", image, "-o", path])
    spots, items = pixgraph.load(graph).run(image)["spots"], json.loads(path.read_text())["items"]
    assert len(spots) > 10
    assert_array_equal(spots, np.array([tuple(item.values()) for item in items], spots.dtype))


def test_a_parameter_lasts_for_one_call(motion, frames):
    usual = motion.run(**frames)["strong"]
    strict = motion.run(**frames, params={"floor": np.float32(150)})["strong"]
    assert_array_equal(strict, np.where(usual > 150, usual, 0))
    assert (
        strict.any() and (motion.run(frames)["strong"] == usual).all() and (usual != strict).any()
    )


def test_outputs_selects_what_is_computed():
    assert list(pixgraph.load(GRAPHS / "detector-input.ron").run(COFFEE, outputs="half")) == [
        "half"
    ]


def test_the_reports_describe_the_run(motion, frames):
    plan = motion.explain(frames)
    assert plan.to_dict()["groups"][0]["nodes"] == ["diff", "small", "peaks", "strong"]
    assert "U8 256x256x1" in str(plan) and plan.to_dot().startswith("digraph") and plan.source()
    profile = motion.profile(frames)
    assert profile.rows[0].bytes == 2 * 512**2 + 256**2 and "GB/s" in str(profile)
    timed = motion.benchmark(frames)
    assert timed.device == "cpu" and 0 < timed.min_seconds <= timed.median_seconds


def test_other_threads_run_while_a_pipeline_does():
    slow = pipeline_of('"out": Box(input: "a", size: 9)', device="reference")
    image, ticks, done = noise((400, 400)), [], threading.Event()

    def tick():
        while not done.wait(0.001):
            ticks.append(1)

    # With so long an interval, the ticker gets the GIL only if the run gives it up.
    interval, ticker = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    ticker.start()
    before = len(ticks)
    slow.run(image)
    during = len(ticks) - before
    done.set()
    ticker.join()
    sys.setswitchinterval(interval)
    assert during > 0


def test_eight_threads_share_a_pipeline(flip):
    images = [noise((300 + n % 5, 400), seed=n) for n in range(64)]
    with ThreadPoolExecutor(8) as pool:
        for image, result in zip(images, pool.map(flip.run, images), strict=True):
            assert_array_equal(result["out"], image[::-1])
