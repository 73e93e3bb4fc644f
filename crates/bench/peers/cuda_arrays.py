"""Batches in CUDA memory, through CuPy."""

from typing import Any

import cupy

from protocol import Array, Skip, Task


def batches(task: Task) -> list[Any]:
    """A batch of copies of each frame."""
    if not task.on_gpu or not cupy.cuda.is_available():
        raise Skip("there is no CUDA device")
    return [_batch(frame, task.batch) for frame in task.frames]


def _batch(frame: Array, count: int) -> Any:
    batch = cupy.empty((count, *frame.shape), frame.dtype)
    for picture in batch:
        picture.set(frame)
    return batch
