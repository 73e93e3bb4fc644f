"""Colours that are weighted by their alpha."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
from pictures import COLOUR, GREY, noise
from PIL import Image
from program import run
from rows import row
from rows_geometry import against_pillow

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]

# Much of its alpha is 0 or 255, as in a cut-out.
CUT_OUT = np.dstack(
    [
        COLOUR[0][:97, :131],
        cv2.addWeighted(GREY[0], 4, GREY[0], 0, -200)[100:197, 150:281],
    ]
)
WITH_ALPHA = [CUT_OUT, noise(45, 61, 4), noise(30, 23, 2)]


@row("`Scale`, `antialias`, `premultiply`", "Pillow `resize` of RGBA and LA")
def premultiplied_scaling() -> Pairs:
    return against_pillow(WITH_ALPHA, "premultiply: true")


def premultiplied(
    a: np.ndarray, step: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    plain, weighted = ("RGBA", "RGBa") if a.shape[2] == 4 else ("LA", "La")
    result = step(np.asarray(Image.fromarray(a).convert(weighted)))
    return np.asarray(
        Image.frombytes(weighted, result.shape[1::-1], result.tobytes()).convert(plain)
    )


@row(
    "`premultiply` in `Scale`, `PyrDown`, `Gaussian`, `Box` and `Remap`",
    "OpenCV, between Pillow's conversions to and from `RGBa`",
)
def premultiplied_filters() -> Pairs:
    x, y = (np.float32(noise(53, 71, seed=n) / 7 - 2) for n in range(2))

    def remapped(a: np.ndarray) -> np.ndarray:
        # On two channels at once, OpenCV differs from what it gives for each alone.
        return np.dstack(
            [cv2.remap(plane, x, y, cv2.INTER_LINEAR) for plane in cv2.split(a)]
        )

    steps = {
        'Scale(input: "a", size: Exact(40, 70)': partial(cv2.resize, dsize=(40, 70)),
        'PyrDown(input: "a"': cv2.pyrDown,
        'Gaussian(input: "a", size: 7': partial(
            cv2.GaussianBlur, ksize=(7, 7), sigmaX=0
        ),
        'Box(input: "a", size: 5': partial(cv2.blur, ksize=(5, 5)),
        'Remap(input: "a", x: "b", y: "c"': remapped,
    }
    for a in WITH_ALPHA:
        for node, step in steps.items():
            yield run(f"{node}, premultiply: true)", a, x, y), premultiplied(a, step)
    # Every colour under every alpha. The identity leaves only the two conversions.
    every = np.uint8(np.dstack(np.mgrid[:256, :256]))
    node = 'WarpAffine(input: "a", matrix: [[1, 0, 0], [0, 1, 0]], premultiply: true)'
    yield run(node, every), premultiplied(every, np.copy)
