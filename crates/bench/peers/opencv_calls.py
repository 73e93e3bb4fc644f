"""OpenCV's functions with their buffers kept, on arrays or on `UMat`s."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from protocol import Array, aligned_like

# An array, or a UMat.
Image = Any


def reusing(
    function: Any, *fixed: object, into: str = "dst", **named: object
) -> Callable[..., Image]:
    """`function`, with `fixed` after the images, writing each result over the last."""

    def call(*images: Image) -> Image:
        result = function(*images, *fixed, **named)
        if into not in named:
            result = named[into] = (
                aligned_like(result) if isinstance(result, np.ndarray) else result
            )
        return result

    return call


def thresholding(value: float, mode: int) -> Callable[..., Image]:
    """`threshold`, which gives its level too, likewise."""
    return reusing(lambda image, **into: cv2.threshold(image, value, 255, mode, **into)[1])


def square(size: int) -> Array:
    """A structuring element."""
    return np.ones((size, size), np.uint8)


def on_host(image: Image) -> Array:
    """The image as an array."""
    return np.asarray(image.get() if isinstance(image, cv2.UMat) else image)
