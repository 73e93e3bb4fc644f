"""`Label`, `Components` and `Measure` over chunks: each chunk is labelled alone, and its parts are joined.

Only a table of parts and the labels along the edges are kept of a chunk. An image of labels needs a second pass
over the chunks, once the final numbers are known.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask import delayed
from dask.graph_manipulation import bind

from .. import ops
from .._graph import Graph
from .._pipeline import Pipeline
from ._regions import Array, merged


@dataclass(frozen=True)
class Objects:
    """An output that is one of those nodes, and the results that it reads."""

    operator: str
    # A mask if there is a `connectivity`, and else labels.
    source: str
    connectivity: int | None
    image: str | None = None
    min_area: int = 0

    @classmethod
    def of(cls, name: str, nodes: Mapping[str, Any], params: Mapping[str, Any]) -> "Objects | None":
        """`nodes` are those of a graph as JSON."""
        ((operator, given),) = nodes.get(name, {"": {}}).items()
        if operator == "Measure":
            labels = cls.of(given["labels"], nodes, params)
            if labels is not None and labels.operator == "Label":
                return cls(operator, labels.source, labels.connectivity, given.get("image"))
            return cls(operator, given["labels"], None, given.get("image"))
        if operator not in ("Label", "Components"):
            return None
        numbers = [given.get("connectivity", 8), given.get("min_area", 0)]
        numbers = [params.get(it[1:], it) if str(it).startswith("$") else it for it in numbers]
        # A value that a node computes is refused later, with the node's name.
        if any(isinstance(number, str) for number in numbers):
            return None
        return cls(operator, given["input"], int(numbers[0]), None, int(numbers[1]))

    def operands(self) -> list[str]:
        return [self.source] if self.image is None else [self.source, self.image]

    def joined(self, arrays: Mapping[str, Any], on_device: Callable[[Graph], Pipeline]) -> Any:
        """Its result, from the Dask arrays of its operands."""
        source = arrays[self.source]
        operands = [arrays[name].rechunk(source.chunks) for name in self.operands()]
        pipeline = on_device(self._graph())
        corners = itertools.product(*(np.cumsum((0, *sizes[:-1])) for sizes in source.chunks))
        blocks = (array.to_delayed(optimize_graph=False).ravel() for array in operands)
        parts = [delayed(_parts)(pipeline, *each) for each in zip(corners, *blocks, strict=True)]
        numbers = delayed(self._numbers)(parts, source.numblocks[1])
        if self.operator == "Label":
            # A copy of the chunks' tasks, so that none is held while the others are labelled.
            again = bind(source, numbers).to_delayed(optimize_graph=False)
            sizes = itertools.product(*source.chunks)
            labels = [
                da.from_delayed(delayed(_labels)(pipeline, block, numbers[n]), size, np.uint32)
                for n, (block, size) in enumerate(zip(again.ravel(), sizes, strict=True))
            ]
            columns = source.numblocks[1]
            return da.block([labels[n : n + columns] for n in range(0, len(labels), columns)])
        nothing = _parts(pipeline, (0, 0), *(np.zeros((1, 1), it.dtype) for it in operands))
        dtype = self._items([nothing], [np.zeros(0, np.uint32)]).dtype
        return da.from_delayed(delayed(self._items)(parts, numbers), (np.nan,), dtype)

    def _graph(self) -> Graph:
        graph = Graph()
        labels = graph.input("source")
        if self.connectivity is not None:
            labels = graph.node("labels", ops.Label(labels, connectivity=self.connectivity))
            graph.output(labels)
        image = None if self.image is None else graph.input("image")
        graph.output(graph.node("items", ops.Measure(labels, image=image)))
        return graph

    def _numbers(self, parts: Sequence["_Parts"], columns: int) -> list[Array]:
        """For each chunk, the final label of each of its items."""
        if self.connectivity is None:
            return [part.items["label"] for part in parts]
        starts = np.cumsum([0, *(len(part.items) for part in parts)])
        firsts = np.concatenate([part.firsts for part in parts])
        # Parts are renamed by the raster order of their first pixels, so a set's least name is its first.
        names = np.argsort(np.lexsort(firsts.T[::-1]))

        def line(side: int, chunks: range) -> Array:
            edges = ((parts[n].edges[side].astype(np.int64), starts[n]) for n in chunks)
            return np.concatenate([np.where(edge, edge - 1 + start, -1) for edge, start in edges])

        rows = [range(n, n + columns) for n in range(0, len(parts), columns)]
        seams = [(line(1, a), line(0, b)) for a, b in itertools.pairwise(rows)]
        files = [range(n, len(parts), columns) for n in range(columns)]
        seams += [(line(3, a), line(2, b)) for a, b in itertools.pairwise(files)]
        if self.connectivity == 8:
            seams += [both for a, b in seams for both in ((a[1:], b[:-1]), (a[:-1], b[1:]))]
        pairs = np.hstack([np.empty((2, 0), np.int64), *map(np.stack, seams)])
        roots = _roots(len(names), names[pairs[:, (pairs >= 0).all(axis=0)]])
        numbers = np.cumsum(roots == np.arange(len(roots)), dtype=np.uint32)[roots[names]]
        return np.split(numbers, starts[1:-1])

    def _items(self, parts: Sequence["_Parts"], numbers: Sequence[Array]) -> Array:
        corners = np.repeat([it.corner for it in parts], [len(it.items) for it in parts], axis=0)
        items = merged(np.concatenate([it.items for it in parts]), corners, np.concatenate(numbers))
        if self.operator == "Measure":
            return items
        columns = [(name, items.dtype[name]) for name in (items.dtype.names or ())[1:8]]
        kept = items[items["area"] >= self.min_area]
        return kept[[name for name, _ in columns]].astype(columns)


@dataclass(frozen=True)
class _Parts:
    """What is kept of one chunk. Pairs are a row and a column."""

    corner: Sequence[int]
    items: Array
    # If it was labelled here: the first pixel of each item, and its top, bottom, left and right labels.
    firsts: Array
    edges: Sequence[Array]


def _parts(pipeline: Pipeline, corner: Sequence[int], *blocks: Array) -> _Parts:
    results = pipeline.run(dict(zip(("source", "image"), blocks, strict=False)))
    items, labels = results["items"], results.get("labels")
    if labels is None:
        return _Parts(corner, items, np.empty((0, 2), np.int64), [])
    places = np.searchsorted(np.maximum.accumulate(labels.ravel()), items["label"].astype(np.uint32))
    firsts = np.column_stack(np.divmod(places, labels.shape[1])) + corner
    edges = [labels[0], labels[-1], labels[:, 0], labels[:, -1]]
    return _Parts(corner, items, firsts, [edge.copy() for edge in edges])


def _labels(pipeline: Pipeline, block: Array, numbers: Array) -> Array:
    labels = pipeline.run(block, outputs="labels")["labels"]
    return np.insert(numbers, 0, 0).take(labels)


def _roots(count: int, pairs: Array) -> Array:
    """For each of so many names, the least that a chain of pairs joins it to."""
    roots = np.arange(count)
    while ((ends := roots[pairs])[0] != ends[1]).any():
        np.minimum.at(roots, ends.max(axis=0), ends.min(axis=0))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots
