"""What a call from Python costs over the same run in Rust, on the main job at 64 x 64.

The Rust figure is the run alone, with no plan to look up and no output to allocate, so the
difference is an upper bound.
"""

import statistics
import timeit
from collections.abc import Callable

import numpy as np
import pixgraph
from sample_data import GRAPHS

CALLS = 200


def median_microseconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=CALLS, repeat=200)) / CALLS * 1e6


def main() -> None:
    pipeline = pixgraph.load(GRAPHS / "motion.ron", "cpu")
    before, after = (
        pixgraph.read_image(GRAPHS / "samples" / name)[100:164, 200:264].copy()
        for name in ("before.png", "after.png")
    )
    out = np.empty((32, 32), np.uint8)
    rust = pipeline.benchmark(before=before, after=after).median_seconds * 1e6
    print(f"Rust, the run alone   {rust:5.1f} us")
    calls = {
        "Python, a new result": lambda: pipeline.run(before=before, after=after),
        "Python, into out=": lambda: pipeline.run(before=before, after=after, out=out),
    }
    for name, call in calls.items():
        python = median_microseconds(call)
        print(f"{name:21} {python:5.1f} us, {python - rust:.1f} more (the target is under 20)")


if __name__ == "__main__":
    main()
