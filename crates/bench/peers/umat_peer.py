"""OpenCV's OpenCL path, on frames that are already on the device."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice

import cv2
import numpy as np

from geometry import IMAGENET_OFFSET, IMAGENET_SCALE, CentreCrop, Letterbox
from opencv_calls import Image, on_host, reusing
from opencv_jobs import JOBS, Way, slam_features
from protocol import Form, Leeway, Skip, Task

# OpenCV has no batches, so a run takes the next few frames and its time is scaled to the batch.
FRAMES_IN_RUN = 4

# Its OpenCL kernels round their resizes and blurs otherwise than its CPU code, which pixgraph equals.
LEEWAYS = {
    "motion-boxes": Leeway(outliers=0.1),
    # Rounding adds up along the pyramid, and changes the score or place of a quarter of the corners.
    "slam-features": Leeway(outliers=0.4),
    "edges": Leeway(outliers=0.002),
}


def _planar(scales: list[float], offsets: list[float]) -> Callable[[Image], list[Image]]:
    channels = [reusing(cv2.extractChannel, channel) for channel in range(3)]
    converts = [reusing(cv2.addWeighted, 0.0, offset, dtype=cv2.CV_32F) for offset in offsets]
    steps = list(zip(channels, converts, scales, strict=True))
    return lambda image: [
        convert(plane := take(image), scale, plane) for take, convert, scale in steps
    ]


def _tensor(planes: list[Image]) -> dict[str, Image]:
    return {"tensor": np.stack([on_host(plane) for plane in planes])}


def _detector_input(task: Task) -> Iterator[Way]:
    box = Letterbox.of(task)
    resize, planar = reusing(cv2.resize, box.size), _planar([1 / 255] * 3, [0.0] * 3)
    pad = reusing(cv2.copyMakeBorder, *box.margins, cv2.BORDER_CONSTANT, value=(box.fill,) * 3)
    yield Way(
        "three planes",
        lambda frame: planar(pad(resize(frame))),
        _tensor,
        Leeway(1.01 / 255),
    )


def _imagenet(task: Task) -> Iterator[Way]:
    crop = CentreCrop.of(task)
    left, top, right, bottom = (round(edge) for edge in crop.source)
    resize = reusing(cv2.resize, (crop.side, crop.side), interpolation=cv2.INTER_AREA)
    planar = _planar(IMAGENET_SCALE.tolist(), IMAGENET_OFFSET.tolist())

    def compute(frame: Image) -> list[Image]:
        return planar(resize(cv2.UMat(frame, (top, bottom), (left, right))))

    # OpenCV has no triangle filter that antialiases. Its box is cheaper, and differs at edges.
    leeway = Leeway(levels=10 * float(IMAGENET_SCALE.max()), outliers=0.05)
    yield Way("INTER_AREA", compute, _tensor, leeway)


def _slam_features(task: Task) -> Iterator[Way]:
    yield from slam_features(task)
    # The OpenCL detector stops at 10,000 corners, in silence.
    yield from (replace(way, name="FAST on the host") for way in slam_features(task, on_host))


WAYS = JOBS | {
    "detector-input": _detector_input,
    "imagenet": _imagenet,
    "slam-features": _slam_features,
}


def _form(way: Way, batch: list[list[Image]], task: Task) -> Form:
    count, coming = min(FRAMES_IN_RUN, len(batch)), cycle(batch)

    def run() -> None:
        for frames in islice(coming, count):
            way.compute(*frames)
        cv2.ocl.finish()

    return Form(
        f"OpenCV {cv2.__version__}, {way.name}",
        run,
        lambda: way.results(way.compute(*batch[-1])),
        LEEWAYS.get(task.recipe, way.leeway),
        parts=len(batch) / count,
    )


def forms(task: Task) -> Iterator[Form]:
    """Each way to do a job."""
    # The loader that pixgraph opens. OpenCV's own choice, `libOpenCL.so`, may be one that sees other drivers.
    if sys.platform == "linux":
        os.environ.setdefault("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1")
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU:" if task.on_gpu else ":CPU:")
    cv2.setNumThreads(task.threads)
    cv2.ocl.setUseOpenCL(True)
    if not cv2.ocl.useOpenCL():
        raise Skip("OpenCV finds no OpenCL device")
    batch = [[cv2.UMat(frame) for frame in task.frames] for _ in range(task.batch)]
    for way in WAYS[task.recipe](task):
        yield _form(way, batch, task)
