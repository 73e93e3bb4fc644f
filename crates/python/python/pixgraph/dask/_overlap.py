"""Chunks with their neighbours' edges around them, in little memory.

`dask.array.overlap` gives the same chunks. But it takes about 25 tasks for each, and Dask then runs
them in an order that holds six rows of chunks at once. This takes two.
"""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray

# From a chunk to a neighbour, in rows and columns of chunks.
Step: TypeAlias = tuple[int, int]
# What a chunk lends to the neighbour that reaches it by each step.
Edges: TypeAlias = Mapping[Step, NDArray[Any]]


def overlapped(image: Any, depths: Sequence[int]) -> Any:
    """Widens each chunk of an (H,W,C) image, wherever it has a neighbour, by each axis's depth.

    No chunk may be smaller than the depth, and the channels must be one chunk.
    """
    rows, columns = map(_steps, image.numblocks, depths)
    if all(len(steps) == 1 for steps in rows + columns):
        return image
    token = tokenize(image, depths)
    edges, padded = f"pixgraph-edges-{token}", f"pixgraph-overlap-{token}"
    tasks: dict[Any, Any] = {}
    for (y, down), (x, across) in itertools.product(enumerate(rows), enumerate(columns)):
        chunk = (image.name, y, x, 0)
        neighbours = [(edges, y + dy, x + dx) for dy, dx in _around(down, across)]
        tasks[edges, y, x] = (partial(_edges, depths), chunk)
        tasks[padded, y, x, 0] = (partial(_padded, down, across), chunk, *neighbours)
    heights, widths = (
        tuple(size + depth * (len(near) - 1) for size, near in zip(sizes, steps, strict=True))
        for sizes, depth, steps in zip(image.chunks, depths, (rows, columns), strict=False)
    )
    graph = HighLevelGraph.from_collections(padded, tasks, dependencies=[image])
    meta = np.empty((0, 0, 0), image.dtype)
    return da.Array(graph, padded, (heights, widths, image.chunks[2]), meta=meta)


def _steps(count: int, depth: int) -> list[range]:
    """For each chunk along an axis, the steps to itself and to the neighbours that it needs."""
    reach = min(depth, 1)
    return [range(-min(at, reach), min(count - 1 - at, reach) + 1) for at in range(count)]


def _around(down: range, across: range) -> list[Step]:
    return [step for step in itertools.product(down, across) if step != (0, 0)]


def _edges(depths: Sequence[int], chunk: NDArray[Any]) -> Edges:
    rows, columns = ({-1: slice(-d, None), 0: slice(None), 1: slice(d)} for d in depths)
    steps = _around(*(range(-1, 2) if depth else range(1) for depth in depths))
    # A view would keep the whole chunk in memory.
    return {(dy, dx): chunk[rows[dy], columns[dx]].copy() for dy, dx in steps}


def _padded(down: range, across: range, chunk: NDArray[Any], *neighbours: Edges) -> NDArray[Any]:
    lent = zip(_around(down, across), neighbours, strict=True)
    parts = {(0, 0): chunk} | {step: edges[step] for step, edges in lent}
    return np.block([[[parts[dy, dx]] for dx in across] for dy in down])
