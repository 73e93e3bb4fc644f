"""The jobs in OpenCV. Most take arrays or `UMat`s alike. Each keeps its buffers from run to run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from geometry import Letterbox
from opencv_calls import Image, on_host, reusing, square, thresholding
from protocol import EXACT, HARRIS_LEEWAY, Array, Items, Leeway, Results, Task
from ties import last_of_ties


@dataclass(frozen=True)
class Way:
    """One way to do a job: `compute` takes a frame of each input, and `results` what it gave."""

    name: str
    compute: Callable[..., Any]
    results: Callable[[Any], Results]
    leeway: Leeway = EXACT


def suppressing() -> Callable[[Image], Image]:
    """Keeps the pixels that no neighbour exceeds."""
    dilate = reusing(cv2.dilate, square(3))
    equal, mask = reusing(cv2.compare, cv2.CMP_EQ), reusing(cv2.bitwise_and)
    return lambda image: mask(image, equal(image, dilate(image)))


def peaks(task: Task) -> Iterator[Way]:
    """The peaks of a difference, at half size."""
    height, width = task.frames[0].shape
    for name, filter_ in [
        ("INTER_LINEAR", cv2.INTER_LINEAR),
        ("INTER_AREA", cv2.INTER_AREA),
    ]:
        yield _peaks(name, reusing(cv2.resize, (width // 2, height // 2), interpolation=filter_))


def _peaks(name: str, resize: Callable[[Image], Image]) -> Way:
    absdiff, suppress = reusing(cv2.absdiff), suppressing()

    def compute(before: Image, after: Image) -> tuple[Image, Image]:
        small = resize(absdiff(before, after))
        return suppress(small), small

    return Way(name, compute, lambda made: {"out": last_of_ties(*map(on_host, made))})


def harris(_: Task) -> Iterator[Way]:
    """The Harris response."""
    compute = reusing(cv2.cornerHarris, 3, 3, 0.04)
    yield Way("cornerHarris", compute, lambda made: {"out": on_host(made)}, HARRIS_LEEWAY)


def _moving(task: Task) -> Callable[[Image, Image], Image]:
    blur, grow = int(task.params["blur"]), int(task.params["grow"])
    gray = reusing(cv2.cvtColor, cv2.COLOR_RGB2GRAY)
    first, second = (reusing(cv2.GaussianBlur, (blur, blur), 0) for _ in range(2))
    absdiff, dilate = reusing(cv2.absdiff), reusing(cv2.dilate, square(grow))
    threshold = thresholding(task.params["floor"], cv2.THRESH_BINARY)
    return lambda a, b: dilate(threshold(absdiff(first(gray(a)), second(gray(b)))))


def motion_boxes(task: Task) -> Iterator[Way]:
    """The boxes of what moved. OpenCV finds them on the host, whatever made the mask."""
    moving, min_area = _moving(task), task.params["min_area"]
    labels = np.empty(task.frames[0].shape[:2], np.int32)

    def by_labels(before: Image, after: Image) -> Array:
        stats = cv2.connectedComponentsWithStats(on_host(moving(before, after)), labels)[2][1:]
        return np.asarray(stats[stats[:, cv2.CC_STAT_AREA] >= min_area])

    def by_contours(before: Image, after: Image) -> Array:
        mask = on_host(moving(before, after))
        contours, tree = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        boxes = (
            cv2.boundingRect(contours[at]) for at in np.flatnonzero(tree[0, :, 3] < 0).tolist()
        )
        count = cv2.countNonZero
        return np.array(
            [(x, y, w, h) for x, y, w, h in boxes if count(mask[y : y + h, x : x + w]) >= min_area]
        )

    box = ("x", "y", "width", "height")
    yield Way("labels", by_labels, lambda rows: {"boxes": Items((*box, "area"), rows)})
    # A neighbour's pixels within a box can lift it over the least area.
    leeway = Leeway(outliers=0.02)
    yield Way(
        "contours, no areas",
        by_contours,
        lambda rows: {"boxes": Items(box, rows)},
        leeway,
    )


def _best_in_cells(levels: list[Any], task: Task) -> Results:
    cell, rows = int(task.params["cell"]), []
    for level, corners in enumerate(levels):
        x, y, score = np.array([(*c.pt, c.response) for c in corners], int).reshape(-1, 3).T
        cells = (y // cell << 16) + x // cell
        order = np.lexsort((x, y, -score, cells))
        rank = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
        kept = order[rank < task.params["per_cell"]]
        rows.append(np.column_stack([np.full(len(kept), level), x[kept], y[kept], score[kept]]))
    return {"features": Items(("level", "level_x", "level_y", "score"), np.concatenate(rows))}


def slam_features(
    task: Task, source: Callable[[Image], Image] = lambda level: level
) -> Iterator[Way]:
    """FAST on a pyramid. OpenCV has no choice by cell, so that is done off the clock."""
    height, width = task.frames[0].shape
    shrinks = (task.params["factor"] ** level for level in range(1, int(task.params["levels"])))
    resizes = [reusing(cv2.resize, (round(width / s), round(height / s))) for s in shrinks]
    detect = cv2.FastFeatureDetector.create(int(task.params["threshold"])).detect

    def compute(frame: Image) -> list[Any]:
        return [detect(source(frame))] + [
            detect(source(frame := resize(frame))) for resize in resizes
        ]

    yield Way("no choice by cell", compute, lambda levels: _best_in_cells(levels, task))


def detector_input(task: Task) -> Iterator[Way]:
    """A letterboxed planar tensor, of arrays. Its padding is written once, off the clock."""
    box = Letterbox.of(task)
    tensor = np.full((3, box.height, box.width), box.fill / 255, np.float32)
    picture = tensor[:, box.rows, box.columns]
    resize, unit = reusing(cv2.resize, box.size), np.float32(1 / 255)
    planes = list(np.empty(picture.shape, np.uint8))
    table = np.arange(256, dtype=np.float32) * unit

    def through_numpy(frame: Array) -> None:
        np.multiply(resize(frame).transpose(2, 0, 1), unit, out=picture)

    def by_plane(scale: Callable[[Array, Array], object]) -> Callable[[Array], None]:
        def compute(frame: Array) -> None:
            for plane, out in zip(cv2.split(resize(frame), planes), picture, strict=True):
                scale(plane, out)

        return compute

    ways = {
        "numpy transposes": through_numpy,
        "split and numpy": by_plane(lambda plane, out: np.multiply(plane, unit, out=out)),
        "split and LUT": by_plane(lambda plane, out: cv2.LUT(plane, table, out)),
    }
    for name, compute in ways.items():
        picture[...] = 0
        yield Way(name, compute, lambda _: {"tensor": tensor}, Leeway(levels=1e-6))


def spots(task: Task) -> Iterator[Way]:
    """The peaks of a difference of Gaussians. The filters convert as they read."""

    def blurring(sigma: float) -> Callable[[Image], Image]:
        weights = cv2.getGaussianKernel(round(8 * sigma + 1) | 1, sigma, cv2.CV_32F)
        return reusing(cv2.sepFilter2D, cv2.CV_32F, weights, weights)

    sharp, background = blurring(task.params["narrow"]), blurring(task.params["wide"])
    subtract, dilate = reusing(cv2.subtract), reusing(cv2.dilate, square(3))
    raised, reaches = (
        reusing(cv2.max, task.params["floor"]),
        reusing(cv2.compare, cv2.CMP_GE),
    )

    def compute(frame: Image) -> Array:
        difference = subtract(sharp(frame), background(frame))
        return np.asarray(cv2.findNonZero(on_host(reaches(difference, raised(dilate(difference))))))

    # The order of a float sum can move a peak that is all but tied.
    leeway = Leeway(outliers=0.005)
    yield Way(
        "no scores",
        compute,
        lambda xy: {"spots": Items(("x", "y"), xy.reshape(-1, 2))},
        leeway,
    )


def edges(task: Task) -> Iterator[Way]:
    """Canny's edges."""
    blur = reusing(cv2.GaussianBlur, (int(task.params["blur"]),) * 2, 0)
    canny = reusing(cv2.Canny, task.params["low"], task.params["high"], into="edges")
    yield Way("Canny", lambda frame: canny(blur(frame)), lambda made: {"edges": on_host(made)})


JOBS: dict[str, Callable[[Task], Iterator[Way]]] = {
    "peaks": peaks,
    "harris": harris,
    "motion-boxes": motion_boxes,
    "slam-features": slam_features,
    "detector-input": detector_input,
    "spots": spots,
    "edges": edges,
}
