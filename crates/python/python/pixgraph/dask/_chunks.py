"""A pipeline over one chunked image, with no seams."""

import copy
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import Params, merged, output_names, settings
from .._arrays import element_name
from .._errors import GraphError, InputError
from .._graph import Graph
from .._pipeline import Pipeline
from ._objects import Objects
from ._overlap import overlapped
from ._points import gathered


def map_chunks(
    pipeline: Pipeline,
    inputs: Any = None,
    /,
    *,
    params: Params | None = None,
    outputs: Iterable[str] | None = None,
    **named: Any,
) -> dict[str, Any]:
    """Each result of one run on the whole image, lazily, computed a chunk at a time.

    Each is a Dask array. That of a list of points is structured, and one chunk of unknown length.
    Compute them together, as in `dask.compute(results)`, and each chunk runs once.

    The overlap between chunks comes from the graph. One that needs the whole image at once raises
    `GraphError`, which names the node. But an output may be a `Label`, `Components` or `Measure` of
    what can be cut, or a `Measure` of such a `Label`: their objects are joined across chunks.

    Args:
        inputs: Dask arrays of the axes (H,W) or (H,W,C), all of one size, given as to `Pipeline.run`.
            The chunks of the first are kept, as nearly as the graph's scaling allows.
    """
    graph = pipeline.graph
    if unusual := graph._native.unusual_input():
        name, kind = unusual
        raise GraphError(f"input `{name}`: the graph cannot be cut into chunks: it is {kind}")
    images = _images(graph.inputs, merged(graph.inputs, inputs, named))
    wanted = list(dict.fromkeys(output_names(outputs) or graph.outputs))
    nodes, values = json.loads(graph._native.to_json())["nodes"], {**graph.params, **(params or {})}
    objects = {name: it for name in wanted if (it := Objects.of(name, nodes, values))}
    operands = dict.fromkeys(name for it in objects.values() for name in it.operands())
    graph = copy.copy(graph)
    graph.output(*(name for name in operands if name not in graph.outputs))

    def on_device(part: Graph) -> Pipeline:
        return Pipeline(part, pipeline._device, **pipeline._options)

    plain = dict.fromkeys(name for name in wanted if name not in objects)
    arrays = _cut(graph, images, params, list(plain | operands), on_device)
    for name in operands:
        if arrays[name].ndim != 2:
            raise GraphError(f"`{name}` has several channels, but objects are found in one")
    return {
        name: objects[name].joined(arrays, on_device) if name in objects else arrays[name]
        for name in wanted
    }


def _cut(
    graph: Graph,
    images: Mapping[str, Any],
    params: Params | None,
    wanted: list[str],
    on_device: Callable[[Graph], Pipeline],
) -> dict[str, Any]:
    """The outputs of which each chunk needs only its surroundings."""
    specs = [(element_name(a.dtype, f"the input `{name}`"), a.shape) for name, a in images.items()]
    for_chunks, text = _native.chunking(graph._native, specs, settings(params), wanted)
    plan, first = json.loads(text), next(iter(images.values()))
    rows, columns = map(_Axis.cut, first.chunks, plan["alignment"], plan["overlap"])
    task = _Task(
        on_device(Graph._of(for_chunks)),
        dict(params or {}),
        [_Output(**output) for output in plan["outputs"]],
        rows,
        columns,
    )
    chunks = da.map_blocks(
        task.run,
        *(_padded(image, rows, columns) for image in images.values()),
        chunks=((1,) * len(rows.starts), (1,) * len(columns.starts), (1,)),
        meta=np.empty((0, 0, 0), object),
        token="pixgraph",
    )
    return {output.name: output.joined(chunks, rows, columns) for output in task.outputs}


def _images(names: Sequence[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """Each input in the graph's order, with a channel axis."""
    if set(given) != set(names):
        raise InputError(f"the inputs are {list(given)}, but must be {list(names)}")
    for name, image in given.items():
        if not isinstance(image, da.Array) or image.ndim not in (2, 3) or np.isnan(image.size):
            raise InputError(
                f"the input `{name}` must be a Dask array of the axes (H,W) or (H,W,C), with known "
                "chunk sizes; see `dask.array.from_array`"
            )
    sizes = {name: image.shape[:2] for name, image in given.items()}
    if len(set(sizes.values())) > 1:
        raise InputError(f"the inputs must be of one size, but are {sizes}")
    return {
        name: given[name] if given[name].ndim == 3 else given[name][..., None] for name in names
    }


@dataclass(frozen=True)
class _Axis:
    """Where the chunks start along one axis, in input pixels."""

    starts: tuple[int, ...]
    length: int
    overlap: int

    @classmethod
    def cut(cls, sizes: Sequence[int], alignment: int, overlap: int) -> "_Axis":
        # A chunk takes its overlap from its neighbours alone, so none may be smaller than that.
        starts, length, least = [0], sum(sizes), max(overlap, alignment)
        for end in itertools.accumulate(sizes):
            start = end - end % alignment
            if starts[-1] + least <= start <= length - least:
                starts.append(start)
        return cls(tuple(starts), length, overlap)

    def bounds(self, scale: Sequence[int], length: int) -> list[int]:
        """The edges of the chunks in a result of this scale and length."""
        return [start * scale[0] // scale[1] for start in self.starts] + [length]

    def own_part(self, chunk: int, scale: Sequence[int]) -> tuple[slice, int]:
        """The part of a padded chunk's result that is its own, and where the padded result starts."""
        origin = max(self.starts[chunk] - self.overlap, 0) * scale[0] // scale[1]
        start, *end = (at * scale[0] // scale[1] - origin for at in self.starts[chunk : chunk + 2])
        return slice(start, end[0] if end else None), origin


def _sizes(bounds: Iterable[int]) -> tuple[int, ...]:
    return tuple(end - start for start, end in itertools.pairwise(bounds))


def _padded(image: Any, rows: _Axis, columns: _Axis) -> Any:
    axes = (rows, columns)
    image = image.rechunk((*(_sizes(axis.bounds((1, 1), axis.length)) for axis in axes), -1))
    return overlapped(image, [axis.overlap for axis in axes])


@dataclass(frozen=True)
class _Output:
    name: str
    # For rows and for columns, its pixels for each input pixel, as a fraction.
    scale: Sequence[Sequence[int]]
    limit: int | None
    # The `dtype`, `shape` and `planar` of an image. A list has none.
    image: Mapping[str, Any] | None
    # The names and types of a list's fields.
    fields: Sequence[Sequence[str]]

    def trimmed(self, result: NDArray[Any], parts: Sequence[tuple[slice, int]]) -> NDArray[Any]:
        """What is a chunk's own of its result. An image gets the axes (H,W,C)."""
        if self.image is not None:
            result = np.moveaxis(result, 0, -1) if self.image["planar"] else np.atleast_3d(result)
            return result[parts[0][0], parts[1][0]]
        for field, (part, origin) in zip("yx", parts, strict=True):
            end = np.inf if part.stop is None else part.stop
            result = result[(part.start <= result[field]) & (result[field] < end)]
            result[field] += origin
        return result[: self.limit]

    def joined(self, chunks: Any, rows: _Axis, columns: _Axis) -> Any:
        if self.image is None:
            lists = chunks.map_blocks(_pick, self.name, meta=np.empty((0, 0, 0), object))
            return gathered(lists, np.dtype([(name, ty) for name, ty in self.fields]), self.limit)
        (height, width, channels), dtype = self.image["shape"], self.image["dtype"]
        ys, xs = rows.bounds(self.scale[0], height), columns.bounds(self.scale[1], width)
        sizes, meta = (_sizes(ys), _sizes(xs), (channels,)), np.empty((0, 0, 0), dtype)
        image = chunks.map_blocks(_pick, self.name, chunks=sizes, meta=meta)
        if self.image["planar"]:
            return da.moveaxis(image, -1, 0)
        return image[..., 0] if channels == 1 else image


def _pick(results: Mapping[str, NDArray[Any]], name: str) -> NDArray[Any]:
    return results[name]


@dataclass(frozen=True, eq=False)
class _Task:
    pipeline: Pipeline
    params: Params
    outputs: Sequence[_Output]
    rows: _Axis
    columns: _Axis

    def run(self, *blocks: NDArray[Any], block_id: Sequence[int]) -> dict[str, NDArray[Any]]:
        inputs = dict(zip(self.pipeline._inputs, blocks, strict=True))
        names = [output.name for output in self.outputs]
        results = self.pipeline.run(inputs, params=self.params, outputs=names)
        for output in self.outputs:
            parts = map(_Axis.own_part, (self.rows, self.columns), block_id, output.scale)
            results[output.name] = output.trimmed(results[output.name], list(parts))
        return results
