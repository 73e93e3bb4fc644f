"""`background.ron` on 1080p frames, from Python on one thread, beside the same steps in OpenCV.

Both find the same boxes in each frame of a scene with moving objects and a changing exposure.
"""

import statistics
import sys
import time
from collections.abc import Iterator

import cv2
import numpy as np
import pixgraph
from sample_data import GRAPHS, Array

SIZE = (1920, 1080)


class WithOpenCv:
    """It labels the small mask and scales the boxes, which is less work than the graph does."""

    def __init__(self) -> None:
        self.background: Array | None = None

    def boxes(self, frame: Array) -> list[tuple[int, ...]]:
        small: Array = cv2.resize(frame, None, fx=0.25, fy=0.25)
        counts = cv2.calcHist([small], [0], None, [256], [0, 256]).cumsum()
        median = int(np.searchsorted(counts, (small.size - 1) // 2, side="right"))
        level = small / np.float32(max(median, 1))
        if self.background is None:
            self.background = level.copy()
        moved = np.greater(cv2.absdiff(level, self.background), 0.2).view(np.uint8)
        joined: Array = cv2.dilate(moved, np.ones((5, 5), np.uint8))
        cv2.accumulateWeighted(level, self.background, 0.05, mask=joined ^ 1)
        found = cv2.connectedComponentsWithStats(joined)[2][1:]
        return [tuple(box) for box in (4 * found[16 * found[:, 4] >= 1500, :4]).tolist()]


def frames() -> Iterator[Array]:
    scene = cv2.resize(pixgraph.read_image(GRAPHS / "samples/before.png"), SIZE)
    for number in range(300):
        frame = cv2.convertScaleAbs(scene, alpha=0.7 + 0.2 * np.sin(number / 9))
        for top in (60, 400, 800)[: min(number, 3)]:
            frame[top : top + 150, 5 * number : 5 * number + 90] = 255 - top // 4
        yield frame


def main() -> None:
    cv2.setNumThreads(1)
    stream, peer = pixgraph.load(GRAPHS / "background.ron", "cpu", threads=1).stream(), WithOpenCv()
    times = []
    for number, frame in enumerate(frames()):
        start = time.perf_counter()
        ours = stream.run(frame, outputs="boxes")["boxes"]
        middle = time.perf_counter()
        theirs = peer.boxes(frame)
        times.append((middle - start, time.perf_counter() - middle))
        if sorted(ours[["x", "y", "width", "height"]].tolist()) != sorted(theirs):
            sys.exit(f"the boxes of frame {number} differ")
    own, other = (1e3 * statistics.median(column) for column in zip(*times, strict=True))
    speed = statistics.median(other / own for own, other in times)
    print(f"pixgraph {own:.3g} ms, OpenCV {other:.3g} ms: {speed:.2f}x (the target is 3x)")


if __name__ == "__main__":
    main()
