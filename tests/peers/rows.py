"""The rows of the agreement table. Each `rows_*.py` declares some with `@row`."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

ROWS = []


@dataclass(frozen=True)
class Row:
    ours: str
    peer: str
    pairs: Callable[[], Iterable]
    most: float
    share: float
    relative: bool
    reason: str

    @functools.cache  # noqa: B019 (rows live as long as the process)
    def measure(self):
        """The largest difference, and the share of samples that differ."""
        largest, differing, samples = 0.0, 0, 0
        for number, (ours, theirs) in enumerate(self.pairs()):
            ours, theirs = np.asarray(ours), np.asarray(theirs)
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), (
                f"pair {number}"
            )
            distance = np.abs(ours.astype(np.float64) - theirs)
            assert not np.isnan(distance).any(), f"pair {number}"
            unit = (np.abs(theirs).max(initial=0) or 1) if self.relative else 1
            largest = max(largest, distance.max(initial=0) / unit)
            differing += np.count_nonzero(distance)
            samples += distance.size
        return largest, differing / samples


def row(ours, peer, *, most=0, share=1, relative=False, reason=""):
    """Declares a row from a generator of (our result, the peer's).

    `most` bounds the difference, or with `relative` its ratio to the largest value of a result.
    `share` bounds the part of all samples that differ. A row that need not be equal gives its `reason`.
    """
    assert bool(most) == bool(reason)

    def declare(pairs):
        ROWS.append(Row(ours, peer, pairs, most, share, relative, reason))
        return pairs

    return declare
