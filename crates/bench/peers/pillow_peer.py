"""Pillow, which uses one thread whatever it is offered."""

from collections.abc import Callable, Iterator

import numpy as np
import PIL
from PIL import Image

from geometry import IMAGENET_OFFSET, IMAGENET_SCALE, CentreCrop
from protocol import Form, Leeway, Task

NAME = f"Pillow {PIL.__version__}"
FILTERS = {
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}


def _imagenet(picture: Image.Image, crop: CentreCrop) -> Iterator[Form]:
    tensor = np.empty((3, crop.side, crop.side), np.float32)
    scale, offset = IMAGENET_SCALE[:, None, None], IMAGENET_OFFSET[:, None, None]

    def form(name: str, cut: Callable[[], Image.Image], leeway: Leeway) -> Form:
        def run() -> None:
            np.multiply(np.asarray(cut()).transpose(2, 0, 1), scale, out=tensor)
            np.add(tensor, offset, out=tensor)

        return Form(f"{NAME}, {name}", run, lambda: {"tensor": tensor}, leeway)

    bilinear = FILTERS["bilinear"]
    yield form(
        "resize and crop",
        lambda: picture.resize(crop.size, bilinear).crop(crop.box),
        Leeway(1e-6),
    )
    # A box is held in single precision, which turns the rounding of a few samples.
    leeway = Leeway(levels=1e-6, outliers=0.01)
    yield form(
        "resize of a box",
        lambda: picture.resize((crop.side,) * 2, bilinear, crop.source),
        leeway,
    )


def _antialias(picture: Image.Image, filter_: str, factor: str) -> Form:
    size = round(picture.width * float(factor)), round(picture.height * float(factor))

    def run() -> Image.Image:
        return picture.resize(size, FILTERS[filter_])

    return Form(NAME, run, lambda: {"out": np.asarray(run())})


def forms(task: Task) -> Iterator[Form]:
    """`imagenet`, or `antialias/FILTER/FACTOR`."""
    picture = Image.fromarray(task.frames[0])
    if task.recipe == "imagenet":
        yield from _imagenet(picture, CentreCrop.of(task))
    else:
        yield _antialias(picture, *task.recipe.split("/")[1:])
