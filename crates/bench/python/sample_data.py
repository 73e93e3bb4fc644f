"""What the benchmarks share: a frame, and made-up results of networks."""

from pathlib import Path
from typing import Any

import numpy as np
import pixgraph
from numpy.typing import NDArray

Array = NDArray[Any]

GRAPHS = Path(__file__).parents[3] / "graphs"
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

generator = np.random.default_rng(0)


def frame_of(width: int, height: int) -> Array:
    """A photograph, repeated."""
    photo = pixgraph.read_image(GRAPHS / "samples/coffee.jpg")
    rows = photo.take(range(height), axis=0, mode="wrap")
    return np.asarray(rows.take(range(width), axis=1, mode="wrap"))


def raw_tensor(objects: int) -> Array:
    """YOLOv8's for 80 classes and a frame of 16 to 9, with ten candidates for each object."""
    raw = generator.uniform(0, 0.1, (84, 8400))
    raw[:4] = generator.uniform([60, 200, 30, 30], [580, 440, 120, 120], (8400, 4)).T
    for group in generator.permutation(8400)[: 10 * objects].reshape(objects, 10):
        raw[:4, group] = raw[:4, group[:1]] + generator.normal(0, 1, (4, 10))
        raw[generator.integers(4, 84), group] = generator.uniform(0.3, 1, 10)
    return raw[None].astype(np.float32)


def heat_maps(count: int, height: int, width: int) -> Array:
    """Each is noise with one smooth hill."""
    y, x = generator.uniform(0, [height, width], (count, 1, 1, 2)).transpose(3, 0, 1, 2)
    distances = (np.c_[:height] - y) ** 2 + (np.r_[:width] - x) ** 2
    hills = np.exp(-distances / (height / 4)) + generator.uniform(0, 0.05, distances.shape)
    return np.asarray(hills, np.float32)
