"""The point lists of all chunks as one."""

import operator
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import NDArray


def swept(blocks: Any) -> Any:
    """A delayed Python list of the objects that a Dask array has in place of its chunks, in any order.

    They are added a line at a time, so Dask sweeps the image from a short side and holds one line
    of chunks. Asked for all at once, it leaves the rim for last, and holds three.
    """
    name, (rows, columns, *rest) = f"pixgraph-lists-{tokenize(blocks)}", blocks.numblocks
    grid = [[(blocks.name, y, x, *(0 for _ in rest)) for x in range(columns)] for y in range(rows)]
    tasks: dict[Any, Any] = {}
    so_far: Any = []
    for n, line in enumerate(grid if rows >= columns else zip(*grid, strict=True)):
        tasks[name, n] = (operator.add, so_far, list(line))
        so_far = (name, n)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[blocks])
    return Delayed(so_far, graph, layer=name)


def gathered(lists: Any, dtype: np.dtype[Any], limit: int | None) -> Any:
    """One array of the best points, from a Dask array that has a list in place of each chunk."""
    return da.from_delayed(delayed(_best, pure=True)(limit, swept(lists)), (np.nan,), dtype)


def _best(limit: int | None, lists: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The points in a list's own order: by score, highest first, then by y and x."""
    points = np.concatenate(lists)
    order = np.lexsort((points["x"], points["y"], -points["score"].astype(np.float64)))
    # Indexing a structured array is six times slower, and all other workers wait for this one.
    return points.take(order[:limit])
