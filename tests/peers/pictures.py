"""What every comparison runs on: photos and noise, at odd sizes, down to a few pixels."""

import numpy as np
from PIL import Image
from program import ROOT


def photo(name):
    return np.asarray(Image.open(ROOT / "graphs/samples" / name))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def other(picture):
    """A second picture of the same shape and type."""
    return np.ascontiguousarray(picture[::-1, ::-1])


GREY = [photo("before.png")[:397, :451].copy(), noise(61, 97), noise(3, 2)]
COLOUR = [photo("coffee.jpg")[:333, :599].copy(), noise(45, 131, 3)]
ALL = GREY + COLOUR
