"""An iterable of frames through a stream, for `Pipeline.map`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _native
from ._arguments import Named, by_name
from ._errors import DeviceError, InputError


def pushes(names: list[str], frames: Iterable[Any]) -> Iterator[Named]:
    """For each frame, the data of the inputs of these names, in their order."""
    # The keys of a mapping would be taken for paths, and the rows of a colour image for grey frames.
    shape: tuple[int, ...] = getattr(frames, "shape", ())
    is_one_image = len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)
    if is_one_image or isinstance(frames, Mapping):
        found = f"one image of the shape {shape}" if is_one_image else "a mapping"
        raise InputError(f"`frames` is {found}, but must be a path or an iterable of frames")
    return (_push(names, by_name("input", names, frame)) for frame in frames)


def _push(names: list[str], given: Mapping[str, Any]) -> Named:
    if set(given) != set(names):
        raise InputError(f"a frame has the inputs {list(given)}, but must have {names}")
    return [(name, given[name]) for name in names]


def streamed(stream: _native.Stream, frames: Iterator[Named]) -> Iterator[dict[str, Any]]:
    """The results in order. An error is raised after those of the frames before it."""
    process = os.getpid()

    def finished() -> Iterator[dict[str, Any] | Exception]:
        failure: list[Exception] = []
        try:
            for inputs in frames:
                yield from stream.push(inputs)
        except Exception as error:  # noqa: BLE001 (it is raised in its turn)
            failure.append(error)
        yield from stream.flush() + failure

    def check_process() -> None:
        if os.getpid() != process:
            raise DeviceError(
                "this `map` was started before the process forked, and its threads stayed in the "
                "parent; call `map` again in the child"
            )

    def results() -> Iterator[dict[str, Any]]:
        try:
            check_process()
            for result in finished():
                if isinstance(result, Exception):
                    raise result
                yield result
                # A child must not take a frame from a source that it shares with its parent.
                check_process()
        finally:
            # A traceback would keep the stream alive, and its frames running.
            stream.close()

    return results()
