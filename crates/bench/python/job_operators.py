"""The operators of those jobs alone, large windows and the worst inputs, from Python on one thread, beside OpenCV.

Frames are 1080p. A row of `growth` has ten times 4K, and as its peer 1080p, repeated to as many pixels.
With `--cuda`, our inputs and results are on a GPU, through CuPy.
Usage: job_operators.py [--cuda] [WORKLOAD...]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import pixgraph
from racing import Race, report
from sample_data import Array, frame_of, generator

ON_CUDA = "--cuda" in sys.argv
SIZE, HUGE = (1920, 1080), (12160, 6840)
CAMERA = np.array([[1500.0, 0, 960], [0, 1500, 540], [0, 0, 1]])
LENS = np.array([-0.2, 0.05, 0.001, 0.001])


def picture(kind: str, size: tuple[int, int] = SIZE) -> Any:
    y, x = np.ogrid[: size[1], : size[0]]

    def grey() -> Array:
        return cv2.cvtColor(frame_of(*size), cv2.COLOR_RGB2GRAY)

    def spiral() -> Array:
        """Rings, each of which is cut on the left and leads on to the next."""
        ring = np.minimum(np.minimum(x, size[0] - 1 - x), np.minimum(y, size[1] - 1 - y))
        return np.asarray((ring % 2 == 0) ^ ((y == x + 1) & (y < size[1] // 2)))

    makers: dict[str, Callable[[], Any]] = {
        "rgb": lambda: frame_of(*size),
        "grey": grey,
        "u16": lambda: grey() * np.uint16(257),
        "packed": lambda: frame_of(*size)[..., :2].copy(),
        "edges": lambda: cv2.Canny(grey(), 150, 300),
        "blobs": lambda: np.uint8(cv2.blur(grey(), (9, 9)) > 120),
        "noise": lambda: np.uint8(generator.random(size[::-1], np.float32) < 0.5),
        "checkerboard": lambda: np.uint8((x + y) % 2),
        "spiral": lambda: np.uint8(spiral()),
        "full": lambda: np.uint8(x + y > 0),
    }
    return makers[kind]()


def ours(nodes: str) -> Callable[..., Any]:
    text = f'(inputs: {{"a": Image()}}, nodes: {{"out": {nodes}}}, outputs: ["out"])'
    if not ON_CUDA:
        pipeline = pixgraph.loads(text, "cpu", threads=1)
        return lambda a: pipeline.run(a)
    import cupy

    pipeline = pixgraph.loads(text, "cuda", max_memory_bytes=1 << 35)
    uploaded: dict[int, Any] = {}

    def run(a: Array) -> Any:
        if id(a) not in uploaded:
            uploaded[id(a)] = cupy.asarray(a)
        results = pipeline.run(uploaded[id(a)])
        cupy.cuda.Device().synchronize()
        return results

    return run


def filled(mask: Array) -> Array:
    framed = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.floodFill(framed, None, (0, 0), 2)[1][1:-1, 1:-1] != 2)


def flooded(grey: Array) -> Array:
    markers = cv2.connectedComponents(np.greater(grey, 230).view(np.uint8))[1]
    return cv2.watershed(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), markers)


def followed(grey: Array) -> Any:
    points = cv2.goodFeaturesToTrack(grey, 1000, 0.01, 10)
    return cv2.calcOpticalFlowPyrLK(grey, cv2.warpAffine(grey, TURN, SIZE), points, points.copy())


def convolve(side: int) -> tuple[str, Callable[..., Any], str]:
    kernel = generator.random((side, side)) * 2 / side**2
    return (
        f'Convolve("a", {kernel.tolist()}, method: Transform)',
        lambda a: cv2.filter2D(a, -1, kernel),
        "grey",
    )


def morphology(operator: str, code: int) -> tuple[str, Callable[..., Any], str]:
    return f'{operator}("a", 25)', lambda a: cv2.morphologyEx(a, code, np.ones((25, 25))), "grey"


def matched(grey: Array) -> Any:
    descriptors = cv2.ORB.create(2000).detectAndCompute(grey, None)[1]
    return cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(descriptors, descriptors, 2)


def flooded_from_a_corner(mask: Array) -> Array:
    markers = mask.astype(np.int32) - 1
    markers[2, 2] = 1
    return cv2.watershed(cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR), markers)


TURN = cv2.getRotationMatrix2D((959.5, 539.5), 1, 1)
MAPS = cv2.initUndistortRectifyMap(CAMERA, LENS, np.eye(3), CAMERA, SIZE, cv2.CV_32FC1)
MASKS = "blobs noise checkerboard spiral full"
# Each has its nodes, OpenCV's calls, and the kinds of input.
OPERATORS: dict[str, tuple[str, Callable[..., Any], str]] = {
    "demosaic": ('Demosaic("a")', lambda a: cv2.cvtColor(a, cv2.COLOR_BayerRGGB2RGB), "grey"),
    "yuyv": ('Color("a", Yuyv, Rgb)', lambda a: cv2.cvtColor(a, cv2.COLOR_YUV2RGB_YUYV), "packed"),
    "lab": ('Color("a", Rgb, Lab)', lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2Lab), "rgb"),
    "ycbcr": ('Color("a", Rgb, YCbCr)', lambda a: cv2.cvtColor(a, cv2.COLOR_RGB2YCrCb), "rgb"),
    "undistort": (
        f'Undistort("a", {CAMERA.tolist()}, {LENS.tolist()})',
        lambda a: cv2.remap(a, *MAPS, cv2.INTER_LINEAR),
        "rgb",
    ),
    "rotate-bicubic": (
        'Rotate("a", 1, interpolation: Bicubic)',
        lambda a: cv2.warpAffine(a, TURN, SIZE, flags=cv2.INTER_CUBIC),
        "grey",
    ),
    "pyr-up": ('PyrUp("a")', cv2.pyrUp, "grey"),
    "clahe": ('Clahe("a")', cv2.createCLAHE().apply, "grey u16"),
    "open-25": morphology("Open", cv2.MORPH_OPEN),
    "close-25": morphology("Close", cv2.MORPH_CLOSE),
    "top-hat-25": morphology("TopHat", cv2.MORPH_TOPHAT),
    "area-to-column": (
        'Scale("a", Exact(1, 1080), Area)',
        lambda a: cv2.resize(a, (1, 1080), interpolation=cv2.INTER_AREA),
        "grey",
    ),
    "adaptive-31": (
        'AdaptiveThreshold("a", 31)',
        lambda a: cv2.adaptiveThreshold(a, 255, 0, 0, 31, 0),
        "grey",
    ),
    "bilateral-9": (
        'Bilateral("a", 9, 30, 3)',
        lambda a: cv2.bilateralFilter(a, 9, 30, 3),
        "grey rgb",
    ),
    "box-183": ('Box("a", 183)', lambda a: cv2.blur(a, (183, 183)), "u16"),
    **{
        f"median-{n}": (f'Median("a", {n})', partial(lambda n, a: cv2.medianBlur(a, n), n), "grey")
        for n in (17, 101)
    },
    **{f"convolve-{n}": convolve(n) for n in (15, 31, 63)},
    "template-31": (
        'MatchTemplate("a", "t"), "t": Crop("a", 0, 0, 31, 31)',
        lambda a: cv2.matchTemplate(a, a[:31, :31], cv2.TM_CCOEFF_NORMED),
        "grey",
    ),
    "hough": ('HoughLines("a", 300)', lambda a: cv2.HoughLines(a, 1, np.pi / 180, 300), "edges"),
    "good-features": (
        'GoodFeatures("a", 1000, min_distance: 10)',
        lambda a: cv2.goodFeaturesToTrack(a, 1000, 0.01, 10),
        "grey",
    ),
    "corners-and-flow": (
        'OpticalFlow("a", "b", "p"), "b": Rotate("a", 1), "p": GoodFeatures("a", 1000, min_distance: 10)',
        followed,
        "grey",
    ),
    "orb": (
        'Orb("a")',
        partial(lambda orb, a: orb.detectAndCompute(a, None), cv2.ORB.create()),
        "grey",
    ),
    "orb-and-match": ('Match("f", "f"), "f": Orb("a", limit: 2000)', matched, "grey"),
    "label": ('Label("a")', lambda a: cv2.connectedComponents(a), MASKS),
    "components": (
        'Components("a")',
        lambda a: cv2.connectedComponentsWithStats(a),
        "noise checkerboard",
    ),
    "measure": (
        'Measure("b"), "b": Label("a")',
        lambda a: cv2.connectedComponentsWithStats(a),
        "blobs noise",
    ),
    "fill-holes": ('FillHoles("a")', filled, "blobs spiral"),
    "distance": (
        'Distance("a")',
        lambda a: cv2.distanceTransform(a, cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
        MASKS,
    ),
    "watershed": (
        'Watershed("a", "m"), "m": Label("t"), "t": Threshold("a", 230)',
        flooded,
        "grey",
    ),
    "watershed-along": (
        'Watershed("a", "m", mask: "a"), "m": Expr({"a": "a"}, "x == 2 && y == 2", U8)',
        flooded_from_a_corner,
        "spiral",
    ),
}
GROWING = {
    "label": "noise checkerboard spiral",
    "fill-holes": "spiral",
    "distance": "full spiral",
    "measure": "blobs",
    "watershed": "grey",
    "watershed-along": "spiral",
    "template-31": "grey",
}


def beside_opencv(name: str, kind: str) -> Race:
    nodes, peer, _ = OPERATORS[name]
    return Race(1, [{"a": picture(kind)}] * 2, ours(nodes), lambda a: peer(a))


def growth(name: str, kind: str) -> Race:
    large, small, frame = ours(OPERATORS[name][0]), ours(OPERATORS[name][0]), picture(kind)
    return Race(
        0.5, [{"a": picture(kind, HUGE)}], large, lambda a: all(small(frame) for _ in range(40))
    )


WORKLOADS: dict[str, Callable[[], Race]] = {
    **{
        f"{name}/{kind}": partial(beside_opencv, name, kind)
        for name, (*_, kinds) in OPERATORS.items()
        for kind in kinds.split()
    },
    **{
        f"growth/{name}/{kind}": partial(growth, name, kind)
        for name, kinds in GROWING.items()
        for kind in kinds.split()
    },
}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    report(WORKLOADS, [name for name in sys.argv[1:] if name != "--cuda"])
