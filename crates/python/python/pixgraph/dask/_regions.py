"""Adds up the measures of the parts of objects, to those that `Measure` gives for the whole."""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import ops
from .._graph import Graph
from .._pipeline import Pipeline

Array: TypeAlias = NDArray[Any]

# The steps of `Measure`, so that they round alike.
_ELLIPSE = """_middle = (var_x + var_y) * 0.5;
    _spread = sqrt((var_x - var_y) * (var_x - var_y) * 0.25 + cov_xy * cov_xy);
    major = sqrt(max(_middle + _spread, 0)) * 4; minor = sqrt(max(_middle - _spread, 0)) * 4;
    angle = atan2(0 - cov_xy * 2, var_x - var_y) * 28.647888"""
_SPREADS = {"var_x": (0, 0), "cov_xy": (0, 1), "var_y": (1, 1)}


@functools.cache
def _ellipses() -> Pipeline:
    graph = Graph()
    items = graph.list_input("items", list(_SPREADS))
    graph.output(graph.node("out", ops.Compute(items, _ELLIPSE, keep=False)))
    return Pipeline(graph, "cpu", threads=1)


def merged(parts: Array, corners: Array, labels: Array) -> Array:
    """An item for each label. A part is measured within a chunk, whose row and column `corners` has."""
    order = np.argsort(labels, kind="stable")
    parts, corners = parts[order], corners[order]
    labels, starts, owners = np.unique(labels[order], return_index=True, return_inverse=True)
    whole = np.zeros(len(labels), parts.dtype)
    if not len(whole):
        return whole

    def joined(operation: np.ufunc, column: Array) -> Array:
        return operation.reduceat(column, starts)

    whole["label"], whole["area"] = labels, joined(np.add, parts["area"])
    count, all_count = parts["area"], whole["area"]
    # For each axis: a part's sum of places from the corner of its box, and how far that is from its object's.
    own, shifts, sums = [], [], []
    for start, side, corner in [("x", "width", corners[:, 1]), ("y", "height", corners[:, 0])]:
        first = parts[start] + corner
        whole[start] = joined(np.minimum, first)
        whole[side] = joined(np.maximum, first + parts[side]) - whole[start]
        own.append(_whole(parts[f"c{start}"] * count) - count * parts[start])
        shifts.append(first - whole[start][owners])
        sums.append(joined(np.add, own[-1] + count * shifts[-1]))
        whole[f"c{start}"] = (sums[-1] + all_count * whole[start]) / all_count
    for name, (a, b) in _SPREADS.items():
        products = _whole((parts[name] + own[a] / count * (own[b] / count)) * count).astype(object)
        # Python's integers, since an object that spans a slide has sums above 64 bits.
        products += shifts[a].astype(object) * (own[b] + count * shifts[b]) + shifts[b] * own[a]
        mean = joined(np.add, products).astype(np.float64) / all_count
        whole[name] = mean - sums[a] / all_count * (sums[b] / all_count)
    ellipses = _ellipses().run(whole)["out"]
    for name in ellipses.dtype.names:
        whole[name] = ellipses[name]
    if "sum" in (parts.dtype.names or ()):
        whole["min"], whole["max"] = (
            joined(np.minimum, parts["min"]),
            joined(np.maximum, parts["max"]),
        )
        whole["sum"] = joined(np.add, parts["sum"].astype(np.result_type(parts["sum"], np.int64)))
        whole["mean"] = whole["sum"].astype(np.float32) / all_count.astype(np.float32)
    return whole


def _whole(numbers: Array) -> Array:
    return np.rint(numbers).astype(np.int64)
