"""PyTorch with `torch.compile`.

A job is two stages of slices and arithmetic, which the compiler fuses best. The variant `fused`
compiles them together, and `staged` apart, so that what lies between them is stored.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from torch.nn import functional

from geometry import Letterbox
from protocol import EXACT, HARRIS_LEEWAY, Form, Leeway, Results, Skip, Task
from ties import last_of_ties

Tensor = Any


@dataclass(frozen=True)
class Job:
    """Two stages, and what the last frame's results of each come to."""

    first: Callable[..., tuple[Tensor, ...]]
    second: Callable[..., Tensor]
    results: Callable[[Any, Any], Results]
    leeway: Leeway = EXACT


def _window(padded: Tensor) -> list[list[Tensor]]:
    """The nine neighbours of each pixel, row by row."""
    height, width = padded.shape[1] - 2, padded.shape[2] - 2
    return [[padded[:, y : y + height, x : x + width] for x in range(3)] for y in range(3)]


def _mirrored(image: Tensor) -> Tensor:
    return functional.pad(image, (1, 1, 1, 1), mode="reflect")


def _peaks(_: Task) -> Job:
    def halve(before: Tensor, after: Tensor) -> tuple[Tensor, ...]:
        d = (before.short() - after.short()).abs()
        total = d[:, ::2, ::2] + d[:, ::2, 1::2] + d[:, 1::2, ::2] + d[:, 1::2, 1::2]
        return (((total + 2) >> 2).byte(),)

    def suppress(small: Tensor) -> Tensor:
        rows = _window(functional.pad(small, (1, 1, 1, 1)))
        return small * (small == reduce(torch.maximum, [*rows[0], *rows[1], *rows[2]]))

    return Job(halve, suppress, lambda small, out: {"out": last_of_ties(out, small)})


def _harris(_: Task) -> Job:
    def gradients(frames: Tensor) -> tuple[Tensor, ...]:
        (a, b, c), (d, _, f), (g, h, i) = _window(_mirrored(frames.float()))
        return (c - a + 2 * (f - d) + i - g).half(), (g - a + 2 * (h - b) + i - c).half()

    def summed(product: Tensor) -> Tensor:
        rows = _window(_mirrored(product))
        return reduce(torch.add, [*rows[0], *rows[1], *rows[2]])

    def response(dx: Tensor, dy: Tensor) -> Tensor:
        dx, dy = dx.float(), dy.float()
        a, b, c = summed(dx * dx), summed(dx * dy), summed(dy * dy)
        return (a * c - b * b - 0.04 * (a + c) * (a + c)) * (1 / (255 * 3 * 4)) ** 4

    return Job(gradients, response, lambda _, out: {"out": out}, HARRIS_LEEWAY)


def _detector_input(task: Task) -> Job:
    box = Letterbox.of(task)
    (top, bottom, left, right), size, fill = box.margins, box.size[::-1], box.fill / 255

    def resize(frames: Tensor) -> tuple[Tensor, ...]:
        return (functional.interpolate(frames.permute(0, 3, 1, 2).float(), size, mode="bilinear"),)

    def pad(small: Tensor) -> Tensor:
        return functional.pad(
            small * (1 / 255), (left, right, top, bottom), value=fill
        ).contiguous()

    # It does not round the resized picture to bytes.
    return Job(resize, pad, lambda _, out: {"tensor": out}, Leeway(levels=1 / 255))


JOBS = {"peaks": _peaks, "harris": _harris, "detector-input": _detector_input}


def forms(task: Task) -> Iterator[Form]:
    """One variant of a job."""
    if not task.on_gpu or not torch.cuda.is_available():
        raise Skip("there is no CUDA device")
    job = JOBS[task.recipe](task)
    inputs = [torch.stack([torch.from_numpy(frame).cuda()] * task.batch) for frame in task.frames]
    # Several peers compile at once, so a pool of compilers for each would only slow them down.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    staged = task.variant == "staged"
    first, second = (
        torch.compile(s, dynamic=False) if staged else s for s in (job.first, job.second)
    )

    def both(*frames: Tensor) -> Tensor:
        return second(*first(*frames))

    compute = both if staged else torch.compile(both, dynamic=False)

    def run() -> Tensor:
        out = compute(*inputs)
        torch.cuda.synchronize()
        return out

    def results() -> Results:
        between = job.first(*(frames[-1:] for frames in inputs))[0]
        return job.results(between[0].cpu().numpy(), run()[-1].cpu().numpy())

    yield Form(f"PyTorch {torch.__version__}, {task.variant}", run, results, job.leeway)
