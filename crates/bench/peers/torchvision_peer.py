"""torchvision, on crops of pictures that are on the GPU already. Every run has other crops."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import torchvision
from torchvision.transforms.v2 import functional

from protocol import Array, Form, Leeway, Results, Skip, Task

Tensor = Any

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
BOXES_OF_EACH = 100
# torchvision keeps nothing from one crop for the next, so sets of crops may come again.
CROP_SETS = 16

generator = np.random.default_rng(0)


def _placed(sides: Array, pictures: Array) -> Array:
    """Rows of x, y, width and height, for crops with these sides anywhere in their pictures."""
    return np.hstack([generator.integers(pictures - sides + 1), sides])


def _form(
    task: Task,
    way: str,
    draw: Callable[[], Array],
    convert: Callable[[Array], Any],
    compute: Callable[[Any], Tensor],
    levels: float,
) -> Form:
    """`compute` takes the crops as `convert` gives them, which is not timed."""
    sets = itertools.cycle([convert(draw()) for _ in range(CROP_SETS)])

    def run() -> None:
        compute(next(sets))
        torch.cuda.synchronize()

    def results() -> Results:
        crops = draw()
        crops[-1] = [task.params[name] for name in ("x", "y", "width", "height")]
        return {"out": compute(convert(crops))[-1].cpu().numpy()}

    return Form(f"torchvision {torchvision.__version__}, {way}", run, results, Leeway(levels))


def _ragged(task: Task) -> Iterator[Form]:
    pictures = [torch.from_numpy(f).cuda().permute(2, 0, 1).contiguous() for f in task.frames]
    sizes = np.array([frame.shape[1::-1] for frame in task.frames])

    def draw() -> Array:
        area = sizes.prod(axis=1) * generator.uniform(0.08, 1, len(sizes))
        ratio = (4 / 3) ** generator.uniform(-1, 1, len(sizes))
        sides = np.sqrt(np.stack([area * ratio, area / ratio], axis=1)).astype(int)
        return _placed(np.minimum(sides, sizes), sizes)

    def resized(crops: list[list[int]]) -> Iterator[Tensor]:
        for picture, (x, y, width, height) in zip(pictures, crops, strict=True):
            yield functional.resized_crop(picture, y, x, height, width, [224, 224], antialias=True)

    def normalized(pixels: Tensor) -> Tensor:
        floats = functional.to_dtype(pixels, torch.float32, scale=True)
        return functional.normalize(floats, MEAN, STD, inplace=True)

    ways: dict[str, Callable[[Any], Tensor]] = {
        "normalised together": lambda crops: normalized(torch.stack(list(resized(crops)))),
        "picture by picture": lambda crops: torch.stack(list(map(normalized, resized(crops)))),
    }
    # It does not round to bytes between its two passes, so it may be a level off.
    one_level = 1.001 / (255 * min(STD))
    for way, compute in ways.items():
        yield _form(task, way, draw, np.ndarray.tolist, compute, one_level)


def _boxes(task: Task) -> Iterator[Form]:
    frames = torch.from_numpy(np.stack(task.frames)).cuda().permute(0, 3, 1, 2).contiguous()
    numbers = np.arange(len(frames)).repeat(BOXES_OF_EACH)[:, None]
    size = np.array(task.frames[0].shape[1::-1])

    def draw() -> Array:
        return _placed(generator.integers(40, 400, (len(numbers), 2)), size)

    def corners(crops: Array) -> Tensor:
        rows = np.hstack([numbers, crops[:, :2], crops[:, :2] + crops[:, 2:]])
        return torch.from_numpy(rows).float().cuda()

    def align(boxes: Tensor) -> Tensor:
        return torchvision.ops.roi_align(
            frames.float(), boxes, (128, 64), sampling_ratio=1, aligned=True
        )

    # It does not round to bytes.
    yield _form(task, "roi_align", draw, corners, align, 1)


def forms(task: Task) -> Iterator[Form]:
    """The ways to do a job."""
    if not task.on_gpu or not torch.cuda.is_available():
        raise Skip("there is no CUDA device")
    return {"ragged": _ragged, "boxes": _boxes}[task.recipe](task)
