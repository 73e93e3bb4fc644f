"""CUDA's copy within the device, whose rate gives the memory floor."""

from collections.abc import Iterator

import cupy

from cuda_arrays import batches
from protocol import Form, Task


def forms(task: Task) -> Iterator[Form]:
    """The copy."""
    (source,) = batches(task)
    out, device = cupy.empty_like(source), cupy.cuda.Device()

    def run() -> None:
        out.data.copy_from_device(source.data, source.nbytes)
        device.synchronize()

    major, minor = divmod(cupy.cuda.runtime.runtimeGetVersion() // 10, 100)
    yield Form(f"CUDA {major}.{minor}, cudaMemcpy", run, lambda: {"out": out[-1].get()})
