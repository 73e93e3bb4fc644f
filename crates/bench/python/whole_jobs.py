"""The jobs that track, measure and inspect, from Python on one thread, beside the same steps in the peers.

The inputs change with every call, and the entrants take turns. The tests hold their results to each other.
Usage: whole_jobs.py [WORKLOAD...]
"""

import runpy
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import pixgraph
from racing import Race, report
from sample_data import GRAPHS, Array, frame_of
from scipy import ndimage
from skimage import filters, measure, segmentation

PHOTO = cv2.resize(pixgraph.read_image(GRAPHS / "samples/before.png"), (768, 768))
SCENE = np.hstack([PHOTO, cv2.cvtColor(frame_of(768, 768), cv2.COLOR_RGB2GRAY)])


def job(name: str, *outputs: str) -> Callable[..., Any]:
    stream = pixgraph.load(GRAPHS / f"{name}.ron", "cpu", threads=1).stream()
    return lambda **inputs: stream.run(inputs, outputs=outputs)


def pan() -> list[Array]:
    """Frames of 720p from a camera that swings, and ends where it began."""
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    shifts = np.column_stack([-120 + 40 * np.sin(turns), -24 + 20 * np.cos(turns)])
    return [cv2.warpAffine(SCENE, np.c_[np.eye(2), it], (1280, 720)) for it in shifts]


class Tracker:
    """`track.ron` in OpenCV, without the ids."""

    def __init__(self) -> None:
        self.clahe, self.points = cv2.createCLAHE(3), np.empty((0, 2), np.float32)
        self.before: Any = None

    def __call__(self, frame: Array) -> None:
        even, points = self.clahe.apply(frame), self.points
        flow: Any = cv2.calcOpticalFlowPyrLK
        if len(points):
            moved, found, _ = flow(self.before, even, points, points.copy())
            back, is_back, _ = flow(even, self.before, moved, moved.copy())
            points = moved[(found & is_back).ravel() & (np.hypot(*(back - points).T) <= 1) > 0]
        free = np.full_like(even, 255)
        for place in points.round().astype(int).tolist():
            cv2.circle(free, place, 20, 0, -1)
        if len(points) < 300:
            new = cv2.goodFeaturesToTrack(even, 300 - len(points), 0.01, 20, mask=free)
            points = np.vstack([points, new.reshape(-1, 2)])
        self.before, self.points = even, points


def track() -> Race:
    return Race(3, [{"frame": frame} for frame in pan()], job("track", "tracks"), Tracker())


def orb() -> Race:
    frames, finder = pan(), cv2.ORB.create()
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)

    def peer(before: Array, after: Array) -> Any:
        return matcher.match(*(finder.detectAndCompute(it, None)[1] for it in (before, after)))

    inputs = [{"before": frames[n], "after": frames[n + 3]} for n in range(0, 20, 5)]
    return Race(3, inputs, job("orb", "matches"), peer)


def orb_beside_kornia() -> Race:
    import kornia_rs

    def peer(before: Array, after: Array) -> Any:
        found = [kornia_rs.features.orb_detect_and_compute(it) for it in (before, after)]
        return kornia_rs.features.match_descriptors(
            *(it.descriptors for it in found), cross_check=True
        )

    race = orb()
    return Race(1, race.inputs, race.ours, peer)


def nuclei_with_scikit_image(micrograph: Array) -> Any:
    flat = ndimage.white_tophat(ndimage.gaussian_filter(micrograph, 1, mode="mirror"), 51)
    level = np.uint8(np.minimum(flat * np.float32(255 / np.percentile(flat, 99.9)), 255))
    mask = ndimage.binary_fill_holes(level > filters.threshold_otsu(level))
    hills = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1.5, radius=3)
    markers = measure.label((hills == ndimage.maximum_filter(hills, 11)) & mask)
    labels = segmentation.watershed(-hills, markers, mask=mask)
    shapes = [
        "label",
        "bbox",
        "area",
        "centroid",
        "axis_major_length",
        "axis_minor_length",
        "orientation",
    ]
    levels = ["intensity_min", "intensity_max", "intensity_mean"]
    return measure.regionprops_table(labels, micrograph, shapes + levels)


def nuclei() -> Race:
    picture = runpy.run_path(str(GRAPHS / "samples/make.py"))["nuclei"](1024, 500)
    inputs = [{"micrograph": it.copy()} for it in (picture, picture.T)]
    return Race(20, inputs, job("nuclei", "nuclei"), nuclei_with_scikit_image)


def inspect_with_opencv(page: Array, template: Array) -> Any:
    best = cv2.minMaxLoc(cv2.matchTemplate(page, template, cv2.TM_CCOEFF_NORMED))
    soft, method = cv2.GaussianBlur(page, (3, 3), 0), cv2.ADAPTIVE_THRESH_MEAN_C
    return best, cv2.adaptiveThreshold(soft, 255, method, cv2.THRESH_BINARY, 31, 12)


def inspect() -> Race:
    pages = [cv2.resize(frame, (1920, 1080)) for frame in pan()[::8]]
    inputs = [{"page": page, "template": page[300:364, 500:564].copy()} for page in pages]
    return Race(2, inputs, job("inspect", "found", "clean"), inspect_with_opencv)


WORKLOADS = {
    "track": track,
    "orb": orb,
    "orb-beside-kornia-rs": orb_beside_kornia,
    "nuclei": nuclei,
    "inspect": inspect,
}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    report(WORKLOADS, sys.argv[1:])
