"""OpenCV on the CPU."""

from collections.abc import Iterator

import cv2

import opencv_operators
from opencv_jobs import JOBS, Way
from protocol import Form, Task


def forms(task: Task) -> Iterator[Form]:
    """Each way to do a job or an operator."""
    cv2.setNumThreads(task.threads)
    cv2.ocl.setUseOpenCL(False)
    for way in JOBS.get(task.recipe, opencv_operators.ways)(task):
        yield _form(way, task)


def _form(way: Way, task: Task) -> Form:
    compute, frames = way.compute, task.frames
    return Form(
        f"OpenCV {cv2.__version__}, {way.name}",
        lambda: compute(*frames),
        lambda: way.results(compute(*frames)),
        way.leeway,
    )
