"""A pipeline over a collection of files."""

import os
import uuid
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import dask.bag
import numpy as np

from .. import _native
from .._arguments import Params, by_name, output_names, request
from .._errors import FileError, GraphError, InputError
from .._files import write_image
from .._pipeline import Pipeline


@dataclass(frozen=True, eq=False)
class FileResult:
    """What one file gave: its results by name, or else the message of its error."""

    source: str
    outputs: dict[str, Any]
    error: str | None = None


def map_files(
    pipeline: Pipeline,
    files: Iterable[str | PathLike[str]],
    /,
    *,
    params: Params | None = None,
    outputs: Iterable[str] | None = None,
    write: Mapping[str, str] | None = None,
    npartitions: int | None = None,
    **fixed: Any,
) -> dask.bag.Bag:
    """A bag with a `FileResult` for each file, in order. The workers read the files themselves.

    A file that is broken, or that does not suit the graph, has an `error` and stops no other.

    Args:
        files: The paths for the one input that `fixed` leaves open.
        outputs: The outputs to compute. The default is all.
        write: For some outputs, a path with `{stem}` in it. The worker writes the file, whole or
            not at all, and its path is the result. A planar image or a list needs `.npy`.
        npartitions: The number of tasks. The default is Dask's.
        fixed: Inputs that serve every file.
    """
    graph, write = pipeline.graph, dict(write or {})
    if node := graph._native.stateful_node():
        raise GraphError(f"node `{node}`: it remembers earlier frames; use `Pipeline.map`")
    if isinstance(files, str | PathLike):
        raise InputError("`files` is one path, but must be many; list them, as `glob.glob` does")
    wanted = [*(output_names(outputs) or graph.outputs), *write]
    _require_known("input", fixed, graph.inputs)
    _require_known("parameter", params or {}, graph.params)
    _require_known("output", wanted, graph.outputs)
    [name] = by_name("input", [name for name in graph.inputs if name not in fixed], None)
    # A worker's current folder need not be ours.
    sources = [os.path.abspath(file) for file in files]
    task = _Task(pipeline, name, fixed, params, wanted, write, os.getcwd())
    task.require_distinct_files(sources)
    bag: dask.bag.Bag = dask.bag.from_sequence(sources, npartitions=npartitions).map_partitions(
        task
    )
    return bag


def _require_known(role: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in set(names).difference(known):
        raise InputError(f"unknown {role} `{name}`; the graph has {list(known)}")


@dataclass(frozen=True, eq=False)
class _Task:
    pipeline: Pipeline
    input: str
    fixed: dict[str, Any]
    params: Params | None
    outputs: list[str]
    write: Mapping[str, str]
    folder: str

    def destinations(self, source: str) -> dict[str, str]:
        return {
            name: os.path.join(self.folder, os.fspath(path).replace("{stem}", Path(source).stem))
            for name, path in self.write.items()
        }

    def require_distinct_files(self, sources: list[str]) -> None:
        taken = {os.path.realpath(source): "an input" for source in sources if self.write}
        for source in sources:
            for path in map(os.path.realpath, self.destinations(source).values()):
                if path in taken:
                    raise InputError(f"a result of {source} would replace {taken[path]}: {path}")
                taken[path] = f"a result of {source}"

    def __call__(self, sources: Iterable[str]) -> list[FileResult]:
        """Runs a partition as a stream, whose threads share the files and batch them for a GPU."""
        call, sources = request(self.fixed, self.params, self.outputs), list(sources)
        try:
            stream = _native.Stream(self.pipeline._native, call)
        except (FileError, InputError) as error:
            return [FileResult(source, {}, str(error)) for source in sources]
        done: dict[int, FileResult] = {}
        in_flight: deque[int] = deque()

        def finish(outcomes: Iterable[dict[str, Any] | Exception]) -> None:
            for outcome in outcomes:
                position = in_flight.popleft()
                done[position] = self.result(sources[position], outcome)

        try:
            for position, source in enumerate(sources):
                try:
                    ready = stream.push([(self.input, source)])
                except (FileError, InputError) as error:
                    done[position] = self.result(source, error)
                else:
                    in_flight.append(position)
                    finish(ready)
            finish(stream.flush())
        finally:
            stream.close()
        return [done[position] for position in range(len(sources))]

    def result(self, source: str, outcome: dict[str, Any] | Exception) -> FileResult:
        if isinstance(outcome, FileError | InputError):
            return FileResult(source, {}, str(outcome))
        if isinstance(outcome, Exception):
            raise outcome
        for name, path in self.destinations(source).items():
            _write(Path(path), outcome[name])
            outcome[name] = path
        return FileResult(source, outcome)


def _write(path: Path, result: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() != ".npy":
        write_image(path, result)
        return
    # numpy takes planar images and lists too, but would leave half a file if its worker died.
    draft = path.with_name(f".pixgraph-{uuid.uuid4().hex}.npy")
    try:
        np.save(draft, result, allow_pickle=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
