"""What a peer is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Skip(Exception):
    """The peer cannot run here, and that is nobody's fault."""


@dataclass(frozen=True)
class Task:
    """One workload."""

    recipe: str
    variant: str
    frames: list[Array]
    params: Mapping[str, float]
    threads: int
    batch: int
    on_gpu: bool
    folder: Path


@dataclass(frozen=True)
class Items:
    """Some columns of a list, a row to an item."""

    columns: tuple[str, ...]
    rows: Array


@dataclass(frozen=True)
class Leeway:
    """How far a peer's arithmetic may take it from pixgraph's.

    A sample may differ by `levels`. The share `outliers` of samples may differ by more, and that
    share of a list's items may be on one side only.
    """

    levels: float = 0.0
    outliers: float = 0.0


EXACT = Leeway()
# A millionth of the largest response to a photograph, which is about 0.03.
HARRIS_LEEWAY = Leeway(levels=3e-8)

Results = Mapping[str, Array | Items]


@dataclass(frozen=True)
class Form:
    """One way to do a workload.

    `run` is timed, and must wait for its work. `results` is not, and gives what the last run made
    of the last frame, by the names of the graph's outputs. A run that does only a part of the
    batch has its time multiplied by `parts`.
    """

    name: str
    run: Callable[[], object]
    results: Callable[[], Results]
    leeway: Leeway = EXACT
    parts: float = 1.0


def aligned_like(array: Array) -> Array:
    """A copy that starts on a cache line, as pixgraph's buffers do."""
    spare = np.empty(array.nbytes + 64, np.uint8)
    start = -spare.ctypes.data % 64
    copy = spare[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
