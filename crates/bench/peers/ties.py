"""Makes a peer's peaks comparable with pixgraph's.

A dilation and a comparison keep every pixel of a flat top, where `Nms` keeps the last. That is less
work, and the peers are timed on it. Their ties are broken afterwards, off the clock.
"""

import numpy as np

from protocol import Array


def last_of_ties(peaks: Array, image: Array) -> Array:
    """`peaks`, without those that a later neighbour in `image` equals."""
    height, width = image.shape
    padded = np.pad(image.astype(np.float64), 1, constant_values=-np.inf)
    later = [padded[y : y + height, x : x + width] for y, x in [(1, 2), (2, 0), (2, 1), (2, 2)]]
    return np.where(image > np.maximum.reduce(later), peaks, 0).astype(peaks.dtype)
