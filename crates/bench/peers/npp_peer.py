"""NVIDIA's NPP, through `npp.cu`."""

import ctypes
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cupy
import cv2
import numpy as np

from cuda_arrays import batches
from geometry import Letterbox
from protocol import HARRIS_LEEWAY, Form, Leeway, Skip, Task
from ties import last_of_ties

LIBRARIES = ["nppc", "nppial", "nppidei", "nppif", "nppig", "nppim", "nppitc"]
FILTERS = {"linear": 2, "super": 8}
# The rims of a frame differ: NPP repeats the edge, and stacked frames see each other.
RIMS = 0.004


def _build(folder: Path) -> ctypes.CDLL:
    nvcc = shutil.which("nvcc")
    if nvcc is None:
        raise Skip("there is no `nvcc`")
    built, toolkit = folder / "npp.so", Path(nvcc).resolve().parents[1]
    flags = [
        "-O2",
        "-std=c++17",
        "-shared",
        "-Xcompiler=-fPIC",
        f"-Xlinker=-rpath={toolkit}/lib64",
    ]
    source = Path(__file__).with_name("npp.cu")
    subprocess.run(
        [nvcc, *flags, source, "-o", built, *(f"-l{name}" for name in LIBRARIES)],
        check=True,
    )
    return ctypes.CDLL(str(built))


def _bound(function: Any, arrays: list[Any], *numbers: object) -> Callable[[], None]:
    def run() -> None:
        if status := function(*(ctypes.c_void_p(array.data.ptr) for array in arrays), *numbers):
            raise RuntimeError(f"`{function.__name__}` gave the status {status}")

    return run


def _peaks(npp: ctypes.CDLL, task: Task, before: Any, after: Any) -> Iterator[Form]:
    batch, height, width = before.shape
    small, spare, out = (cupy.empty((batch, height // 2, width // 2), np.uint8) for _ in range(3))
    arrays = [before, after, cupy.empty_like(before), small, spare, out]
    for name, filter_ in FILTERS.items():
        for stacked in [4, 16]:
            yield Form(
                f"{name}, {stacked} frames a call",
                _bound(npp.peaks, arrays, width, height, batch, stacked, filter_),
                lambda: {"out": last_of_ties(out[-1].get(), small[-1].get())},
                Leeway(outliers=RIMS),
            )


def _harris(npp: ctypes.CDLL, task: Task, frames: Any) -> Iterator[Form]:
    batch, height, width = frames.shape
    out = cupy.empty(frames.shape, np.float32)

    def bound(stacked: int, scale: float) -> Callable[[], None]:
        scratch = cupy.empty(npp.harris_scratch_bytes(width, height * stacked), np.uint8)
        numbers = width, height, batch, stacked, ctypes.c_float(scale)
        return _bound(npp.harris, [frames, scratch, out], *numbers)

    # NPP does not say how it normalises, so the factor to OpenCV's scale is measured.
    bound(1, 1.0)()
    inner = np.s_[2:-2, 2:-2]
    scale = float(
        cv2.cornerHarris(task.frames[0], 3, 3, 0.04)[inner].max() / out[-1].get()[inner].max()
    )
    leeway = replace(HARRIS_LEEWAY, outliers=RIMS)
    for stacked in [1, 8]:
        yield Form(
            f"{stacked} frames a call",
            bound(stacked, scale),
            lambda: {"out": out[-1].get()},
            leeway,
        )


def _detector_input(npp: ctypes.CDLL, task: Task, frames: Any) -> Iterator[Form]:
    batch, height, width, _ = frames.shape
    box = Letterbox.of(task)
    if box.size[0] != box.width:
        raise Skip("the picture must be as wide as its box")
    small, planes = (cupy.empty(3 * batch * box.width * box.size[1], np.uint8) for _ in range(2))
    tensor = cupy.asarray(np.full((batch, 3, box.height, box.width), box.fill / 255, np.float32))
    numbers = width, height, batch, box.width, box.height, box.top, box.size[1]
    run = _bound(npp.detector_input, [frames, small, planes, tensor], *numbers)
    yield Form("five calls", run, lambda: {"tensor": tensor[-1].get()}, Leeway(1.01 / 255, RIMS))


JOBS: dict[str, Callable[..., Iterator[Form]]] = {
    "peaks": _peaks,
    "harris": _harris,
    "detector-input": _detector_input,
}


def forms(task: Task) -> Iterator[Form]:
    """Each way to do a job."""
    inputs = batches(task)
    npp = _build(task.folder)
    major, minor = divmod(npp.version(), 100)
    for form in JOBS[task.recipe](npp, task, *inputs):
        yield replace(form, name=f"NPP {major}.{minor}, {form.name}")
