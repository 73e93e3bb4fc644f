"""What pixgraph says of devices, plans and times."""

import json
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._environment import restore_driver_list


@dataclass(frozen=True)
class DeviceInfo:
    """One device of this machine. `device` is the text that selects it."""

    device: str
    name: str
    driver: str
    is_gpu: bool
    compute_units: int
    memory_bytes: int | None
    keeps_denormals: bool


def devices() -> list[DeviceInfo]:
    """The CPU, each OpenCL device from the best down, each CUDA device, and the reference.

    It loads the GPUs' drivers, so processes that are forked afterwards can use only the CPU.
    """
    found = [DeviceInfo(*fields) for fields in _native.devices()]
    restore_driver_list()
    return found


class Explanation:
    """How a call would run: each node's type, the fused groups, the border fills and the memory."""

    def __init__(self, _plan: _native.Explanation) -> None:
        self._plan = _plan

    def to_dict(self) -> dict[str, Any]:
        """What `pixgraph explain --json` prints."""
        plan: dict[str, Any] = json.loads(self._plan.json())
        return plan

    def to_dot(self) -> str:
        """A drawing for Graphviz, with a box around each fused group."""
        return self._plan.dot()

    def source(self) -> str:
        """The code that the device would run."""
        return self._plan.source()

    def __repr__(self) -> str:
        return self._plan.text()


@dataclass(frozen=True)
class ProfileRow:
    """Planning, binding, or one fused group, transfer or wait, and the bytes that it read and wrote.

    On a GPU, the rows `(JPEG on the GPU)` and `(JPEG on the CPU)` count the `files` that were decoded there.
    """

    name: str
    seconds: float
    bytes: int
    files: int = 0


@dataclass(frozen=True, repr=False)
class Profile:
    """Where the time of a run went. It prints as a table."""

    rows: list[ProfileRow]
    _table: str = field(compare=False)

    def __repr__(self) -> str:
        return self._table


@dataclass(frozen=True)
class Benchmark:
    """The times of runs on data that is already on the device."""

    device: str
    median_seconds: float
    min_seconds: float
    compile_seconds: float
    runs: int
