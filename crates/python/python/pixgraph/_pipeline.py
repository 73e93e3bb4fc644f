"""A graph on a device, and the ways to run it."""

import functools
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from os import PathLike
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _native
from ._arguments import Params, Request, by_name, merged, natural, request
from ._arrays import as_samples
from ._environment import restore_driver_list
from ._errors import GraphError, InputError
from ._graph import Graph, Limits
from ._mapping import pushes, streamed
from ._reports import Benchmark, Explanation, Profile, ProfileRow

Results: TypeAlias = dict[str, Any]


class Options(TypedDict, total=False):
    threads: int
    fuse: bool
    expected_runs: int
    allow_flushed_denormals: bool
    max_memory_bytes: int
    max_file_bytes: int


class Pipeline:
    """A checked graph on a device. Threads may share it, and it pickles.

    Args:
        graph: It is copied, so later changes to it do not reach the pipeline.
        device: `auto`, `cpu`, `opencl`, `opencl:N`, `cuda`, `cuda:N` or `reference`. Each gives
            the same bytes. With `auto`, a call with a tensor on a GPU runs there.
        threads: The CPU threads of one run. The default, 0, is one for each core.
        fuse: With False, each node runs alone, so that a profile shows it apart.
        expected_runs: How many runs `auto` may spread a GPU's start-up over. The default is 1.
        allow_flushed_denormals: Lets such a device run float graphs, though its bytes may differ.
        max_memory_bytes: The most that one run's outputs, intermediates, lists and state may take.
        max_file_bytes: The most that one input file, or its samples, may take.
    """

    def __init__(self, graph: Graph, device: str = "auto", **options: Unpack[Options]) -> None:
        if not isinstance(graph, Graph):
            raise GraphError(f"{graph!r:.60} is no `Graph`; use `pixgraph.load` for a file")
        self._native = _native.Pipeline(graph._native, device, list(options.items()))
        restore_driver_list()
        self._device, self._options = device, options
        self._inputs, self._outputs = graph.inputs, graph.outputs

    @property
    def graph(self) -> Graph:
        """A copy of its graph."""
        return Graph._of(self._native.graph())

    def run(
        self,
        inputs: Any = None,
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        out: Any = None,
        **named: Any,
    ) -> Results:
        """Run once, with the GIL released, and return each result by name.

        An image comes back as an array, and a list as a structured array. For a batch, a list is a
        Python list with one such array for each picture. Ctrl-C interrupts a long run.

        A Python list for an input, or a parameter with a value for each item, makes a batch whose
        items may differ in size. Item `k` is `results[name][k]`. Images of one size and type come as
        one array, and others as a Python list.

        If an input is a tensor on a CUDA device, the results stay there, as a `DeviceArray` or a
        `DeviceList`. The work goes on the current stream of PyTorch or CuPy, and the call does not
        wait for it, unless the length of a list must be known.

        Args:
            inputs: A mapping of names to data, or the data of the only input. Keywords do too.
                Data is an array of the axes (H,W), (H,W,C) or (N,H,W,C), a DLPack tensor, a
                Pillow image, a `Picture`, a `Yuv` frame or the path of a file. It is not copied,
                so no other thread may change it during the run. A list is a structured array, an
                array of (n, columns), rows, a mapping of columns, or a `.csv` or `.jsonl` file.
            params: Values that replace the defaults of parameters. A sequence or an array with one
                more axis than the default has a value for each item.
            outputs: The outputs to compute. The default is all.
            out: A mapping of names to arrays for the results, or one array for the only output.
                They may have any strides, but share no sample with each other or with an input.
        """
        call = request(merged(self._inputs, inputs, named), params, outputs)
        return self._native.run(call, None, None) if out is None else self._run(call, out, None)

    def _run(self, call: Request, out: Any, state: _native.State | None) -> Results:
        if out is None:
            return self._native.run(call, None, state)
        inputs, params, outputs = call
        wanted = outputs or self._outputs
        targets = by_name("output", wanted, out)
        arrays = [(name, _writable(name, array)) for name, array in targets.items()]
        # The extension must know of every output before it can check an array for one.
        results = self._native.run((inputs, params, [*wanted, *targets]), arrays, state)
        results.update(targets)
        return {name: results[name] for name in self._outputs if name in results}

    def seeded(self, seed: int, epoch: int = 0, index: int = 0) -> "Pipeline":
        """Another handle to it, whose next picture draws what a `Loader` does for item `index`.

        Each picture of each run then takes the next index. A new pipeline is as if seeded with 0.
        """
        key = natural("seed", seed), natural("epoch", epoch), natural("index", index)
        handle = type(self).__new__(type(self))
        handle.__dict__.update(self.__dict__, _native=self._native.seeded(*key))
        return handle

    def draws(
        self, inputs: Any = None, /, *, params: Params | None = None, **named: Any
    ) -> Any:
        """What the next `run` would draw: a dict, or for a batch a list of them.

        A parameter's value is under its name, and a node's draws under names such as `"crop.box"`.
        """
        return self._native.draws(request(merged(self._inputs, inputs, named), params, None))

    def stream(self) -> "Stream":
        """Start a sequence of runs, in which `Previous` and `RunningAverage` remember."""
        return Stream(self)

    def map(
        self,
        frames: Iterable[Any] | str | PathLike[str],
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        **fixed: Any,
    ) -> Iterator[Results]:
        """Run on each of a sequence of frames, several at once, and yield the results in order.

        Frames are copied, so their source may reuse its memory. State carries from each to the next.
        A frame that fails raises its error after the results of those before it.
        The iterator is of no use in a forked child, and raises `DeviceError` there.

        Args:
            frames: The path of a video, a folder or a glob; or an iterable whose items are data for
                the one input that `fixed` leaves open, or mappings of names to data.
            fixed: Inputs that serve every frame.
        """
        stream = _native.Stream(self._native, request(fixed, params, outputs))
        names = [name for name in self._inputs if name not in fixed]
        if isinstance(frames, str | PathLike):
            [name] = by_name("input", names, frames)
            decoded = _native.Frames(self._native, name, frames)
            return streamed(stream, ([(name, frame)] for frame in decoded))
        return streamed(stream, pushes(names, frames))

    def explain(
        self,
        inputs: Any = None,
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        **named: Any,
    ) -> Explanation:
        """Check and plan the call that `run` would make."""
        call = request(merged(self._inputs, inputs, named), params, outputs)
        return Explanation(self._native.explain(call))

    def profile(
        self,
        inputs: Any = None,
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        **named: Any,
    ) -> Profile:
        """Run twice, and time each fused group and transfer of the second run.

        The rows `(plan)` and `(bind)` are those of the first. `(plan)` is 0 if the graph has been
        compiled for such inputs, and `(bind)` if a recent call had these very sizes and values.
        """
        call = request(merged(self._inputs, inputs, named), params, outputs)
        rows, table = self._native.profile(call)
        return Profile([ProfileRow(*row) for row in rows], table)

    def benchmark(
        self,
        inputs: Any = None,
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        **named: Any,
    ) -> Benchmark:
        """Run for about a second, on data that is already on the device.

        A batch of unlike items is bound anew in each run, and that counts.
        """
        call = request(merged(self._inputs, inputs, named), params, outputs)
        return Benchmark(*self._native.benchmark(call, timedelta(seconds=1)))

    def release_memory(self) -> None:
        """Give the driver back the memory that is pooled on its GPU, as `torch.cuda.empty_cache` does.

        It first waits for unfinished calls, and lets go of the tensors that they were lent.
        """
        self._native.release_memory()

    def _repr_svg_(self) -> str:
        return self.graph.to_svg()

    def __repr__(self) -> str:
        return f"<pixgraph.Pipeline {self._inputs} -> {self._outputs} on {self._device}>"

    def __getstate__(self) -> tuple[object, ...]:
        # A child may be about to start, and `auto` may have loaded OpenCL during a run.
        restore_driver_list()
        text, limits = self.graph.__getstate__()
        options = tuple(self._options.items())
        return text, tuple(limits.items()), self._device, options, *self._native.key()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        text, limits, device, options, *key = state
        # A pickle of the first release has no key.
        self.__dict__.update(_restored(text, limits, device, options).seeded(*key or [0]).__dict__)


# A cluster sends a pipeline with every task. Its plans and kernels should outlast the task.
@functools.lru_cache(maxsize=8)
def _restored(text: str, limits: Any, device: str, options: Any) -> Pipeline:
    return loads(text, device, limits=dict(limits), **dict(options))


def _writable(name: str, array: Any) -> Any:
    if isinstance(array, getattr(sys.modules.get("jax"), "Array", ())):
        raise InputError(f"`out` has an array of JAX for `{name}`, and those cannot be changed")
    if isinstance(array, np.ndarray) or hasattr(array, "__dlpack__"):
        return as_samples(array, f"the array for the output `{name}`")
    raise InputError(f"`out` has a {type(array).__name__} for `{name}`, but takes only arrays")


class Stream:
    """One sequence of frames through a pipeline, whose state stays on the device.

    A change of size starts the sequence again, with a `RuntimeWarning`.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._state = pipeline, _native.State()

    def run(
        self,
        inputs: Any = None,
        /,
        *,
        params: Params | None = None,
        outputs: Iterable[str] | None = None,
        out: Any = None,
        **named: Any,
    ) -> Results:
        """`Pipeline.run`, for the next frame."""
        call = request(merged(self._pipeline._inputs, inputs, named), params, outputs)
        return self._pipeline._run(call, out, self._state)

    def reset(self) -> None:
        """Forget the frames so far."""
        self._state = _native.State()


def load(
    path: str | PathLike[str],
    device: str = "auto",
    *,
    limits: Limits | None = None,
    **options: Unpack[Options],
) -> Pipeline:
    """The pipeline of a file. `Pipeline` has the options, and `Graph` the limits."""
    return Pipeline(Graph.load(path, limits=limits), device, **options)


def loads(
    text: str,
    device: str = "auto",
    *,
    limits: Limits | None = None,
    folder: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Pipeline:
    """The pipeline of the text of a file. It may `Use` files only if `folder` is given."""
    return Pipeline(Graph.loads(text, limits=limits, folder=folder), device, **options)
