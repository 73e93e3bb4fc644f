"""`Label`, `Components` and `Measure` over chunks: each chunk is labelled alone, and its parts are joined.

Only a table of parts and the labels along the edges are kept of a chunk. An image of labels
needs a second pass, once the final numbers are known, and for that each mask is kept compressed.
"""

import itertools
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from .. import ops
from .._graph import Graph
from .._pipeline import Pipeline
from ._points import swept
from ._regions import Array, merged

# The order of a chunk's edges.
_TOP, _BOTTOM, _LEFT, _RIGHT = range(4)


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
        if self.operator == "Label":
            operands = [source.map_blocks(_Mask, meta=np.empty((0, 0), object))]
        pipeline = on_device(self._graph())
        starts = [np.cumsum((0, *sizes[:-1])).tolist() for sizes in source.chunks]
        chunks = da.map_blocks(
            partial(_parts_of_block, pipeline, starts),
            *operands,
            chunks=tuple((1,) * count for count in source.numblocks),
            meta=np.empty((0, 0), object),
        )
        parts = delayed(sorted)(swept(chunks), key=attrgetter("corner"))
        numbers = delayed(self._numbers)(parts, source.numblocks[1])
        if self.operator == "Label":
            renumber = partial(_labels, pipeline, source.numblocks[1])
            return da.map_blocks(renumber, operands[0], numbers, meta=np.empty((0, 0), np.uint32))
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
            """The part at each pixel along one side of some chunks, counted over all, or else -1."""
            edges = ((parts[n].edges[side].astype(np.int64), starts[n]) for n in chunks)
            return np.concatenate([np.where(edge, edge - 1 + start, -1) for edge, start in edges])

        rows = [range(n, n + columns) for n in range(0, len(parts), columns)]
        seams = [(line(_BOTTOM, a), line(_TOP, b)) for a, b in itertools.pairwise(rows)]
        strips = [range(n, len(parts), columns) for n in range(columns)]
        seams += [(line(_RIGHT, a), line(_LEFT, b)) for a, b in itertools.pairwise(strips)]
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


class _Mask:
    """Where a chunk is not 0, compressed."""

    def __init__(self, block: Array) -> None:
        self.sides, self.bits = block.shape, zlib.compress(np.packbits(block != 0).data, 1)

    def pixels(self) -> Array:
        bits = np.frombuffer(zlib.decompress(self.bits), np.uint8)
        return np.unpackbits(bits, count=self.sides[0] * self.sides[1]).reshape(self.sides)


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
    places = np.searchsorted(
        np.maximum.accumulate(labels.ravel()), items["label"].astype(np.uint32)
    )
    firsts = np.column_stack(np.divmod(places, labels.shape[1])) + corner
    edges = [labels[0], labels[-1], labels[:, 0], labels[:, -1]]
    return _Parts(corner, items, firsts, [edge.copy() for edge in edges])


def _parts_of_block(
    pipeline: Pipeline, starts: Sequence[Sequence[int]], *blocks: Any, block_id: Sequence[int]
) -> _Parts:
    arrays = (block.pixels() if isinstance(block, _Mask) else block for block in blocks)
    return _parts(pipeline, (starts[0][block_id[0]], starts[1][block_id[1]]), *arrays)


def _labels(
    pipeline: Pipeline, columns: int, mask: _Mask, numbers: Sequence[Array], block_id: Sequence[int]
) -> Array:
    labels = pipeline.run(mask.pixels(), outputs="labels")["labels"]
    return np.take(np.insert(numbers[block_id[0] * columns + block_id[1]], 0, 0), np.asarray(labels))


def _roots(count: int, pairs: Array) -> Array:
    """For each of so many names, the least that a chain of pairs joins it to."""
    roots = np.arange(count)
    while ((ends := roots[pairs])[0] != ends[1]).any():
        np.minimum.at(roots, ends.max(axis=0), ends.min(axis=0))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots
