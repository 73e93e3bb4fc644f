"""Each operator in OpenCV, by the names of `src/suites/operators.rs`."""

from collections.abc import Callable, Iterator
from operator import attrgetter

import cv2
import numpy as np

from opencv_calls import reusing, square, thresholding
from opencv_jobs import Way, suppressing
from protocol import HARRIS_LEEWAY, Array, Items, Leeway, Task

AFFINE = np.array([[0.95, 0.17, -40], [-0.17, 0.95, 190]])
STEEP = np.array([[0.8, 0.6, -130], [-0.6, 0.8, 680]])
PERSPECTIVE = np.array([[1, 0.1, -20], [0.02, 1.1, -30], [0.00002, 0.00008, 1]])
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
SQUARES = (np.arange(256) ** 2 // 255).astype(np.uint8)
FILTERS = {
    "nearest": cv2.INTER_NEAREST_EXACT,
    "bilinear": cv2.INTER_LINEAR,
    "area": cv2.INTER_AREA,
    "bicubic": cv2.INTER_CUBIC,
}

# docs/agreement.md gives the reason for each.
LEEWAYS = {
    "normalize": Leeway(levels=1e-5),
    "magnitude": Leeway(levels=1e-4),
    "phase": Leeway(levels=1e-3),
    "scale/bicubic/0.4": Leeway(levels=1),
    "warp-affine": Leeway(levels=1),
    "warp-affine/steep": Leeway(levels=1),
    "warp-perspective": Leeway(levels=1),
    "harris-response": HARRIS_LEEWAY,
}
FLOAT_ROUNDING = Leeway(levels=1e-4)


def _select(task: Task) -> Callable[..., Array]:
    out = np.empty_like(task.frames[0])

    def compute(a: Array, b: Array, mask: Array) -> Array:
        np.copyto(out, b)
        return cv2.copyTo(a, mask, out)

    return compute


def _copying(part: Callable[[Array], Array]) -> Callable[..., Array]:
    copy = reusing(cv2.copyTo, None)
    return lambda frame: copy(part(frame))


def _normalize() -> Callable[..., Array]:
    subtract = reusing(cv2.subtract, (120, 110, 100, 0), dtype=cv2.CV_32F)
    multiply = reusing(cv2.multiply, (1 / 58, 1 / 57, 1 / 56, 0))
    return lambda frame: multiply(subtract(frame))


def _planar(task: Task) -> Callable[..., Array]:
    out = np.empty((3, *task.frames[0].shape[:2]), np.uint8)
    planes = list(out)

    def compute(frame: Array) -> Array:
        cv2.split(frame, planes)
        return out

    return compute


def _letterbox() -> Callable[..., Array]:
    resize = reusing(cv2.resize, (640, 360))
    pad = reusing(cv2.copyMakeBorder, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return lambda frame: pad(resize(frame))


def _through_numpy(task: Task) -> Callable[..., Array]:
    out, scale = np.empty(task.frames[0].shape, np.float32), np.float32(1 / 256)
    return lambda frame: np.multiply(frame, scale, out=out)


def _of_images(task: Task) -> dict[str, Callable[..., Array]]:
    """The operators that give an image. A name's later parts are a window, or a filter and a factor."""
    height, width = task.frames[0].shape[:2]
    _, *parts = task.recipe.split("/")
    side = int(parts[0]) if parts and parts[0].isdigit() else 1
    blend, merge = reusing(cv2.addWeighted, 0.75, 0), reusing(cv2.merge)
    histogram = reusing(cv2.calcHist, [0], None, [256], [0, 256], into="hist")
    return {
        "abs-diff": reusing(cv2.absdiff),
        "add": reusing(cv2.add),
        "sub": reusing(cv2.subtract),
        "mul": reusing(cv2.multiply),
        "min": reusing(cv2.min),
        "max": reusing(cv2.max),
        "and": reusing(cv2.bitwise_and),
        "or": reusing(cv2.bitwise_or),
        "xor": reusing(cv2.bitwise_xor),
        "not": reusing(cv2.bitwise_not),
        "blend": lambda *frames: blend(frames[0], 0.25, frames[1]),
        "select": _select(task),
        "threshold": thresholding(100, cv2.THRESH_BINARY),
        "convert": reusing(cv2.LUT, np.arange(256, dtype=np.float32) / 256),
        "normalize": _normalize(),
        "magnitude": reusing(cv2.magnitude, into="magnitude"),
        "phase": reusing(cv2.phase, into="angle"),
        "lut": reusing(cv2.LUT, SQUARES),
        "gray": reusing(cv2.cvtColor, cv2.COLOR_RGB2GRAY),
        "color/to-bgr": reusing(cv2.cvtColor, cv2.COLOR_RGB2BGR),
        "color/to-hsv": reusing(cv2.cvtColor, cv2.COLOR_RGB2HSV),
        "color/to-i420": reusing(cv2.cvtColor, cv2.COLOR_RGB2YUV_I420),
        "color/to-rgb": reusing(cv2.cvtColor, cv2.COLOR_YUV2RGB_NV12),
        "channel": reusing(cv2.extractChannel, 1),
        "merge": lambda *planes: merge(planes),
        "planar": _planar(task),
        "crop": _copying(lambda frame: frame[180:900, 321:1601]),
        "pad": reusing(cv2.copyMakeBorder, 16, 16, 16, 16, cv2.BORDER_REFLECT_101),
        "flip": reusing(cv2.flip, 1),
        "rotate90": reusing(cv2.rotate, cv2.ROTATE_90_CLOCKWISE),
        "letterbox": _letterbox(),
        "warp-affine": reusing(cv2.warpAffine, AFFINE, (width, height)),
        "warp-affine/steep": reusing(
            cv2.warpAffine, STEEP, (width, height), borderMode=cv2.BORDER_REFLECT_101
        ),
        "warp-perspective": reusing(cv2.warpPerspective, PERSPECTIVE, (width, height)),
        "remap": reusing(cv2.remap, cv2.INTER_LINEAR),
        "pyr-down": reusing(cv2.pyrDown),
        "gaussian": reusing(cv2.GaussianBlur, (side, side), 0),
        "gaussian/19": reusing(cv2.GaussianBlur, (side, side), 3),
        "box": reusing(cv2.blur, (side, side)),
        "median": reusing(cv2.medianBlur, side),
        "sobel": reusing(cv2.Sobel, cv2.CV_16S, 1, 0, ksize=side),
        "convolve": reusing(cv2.filter2D, -1, SHARPEN),
        "erode": reusing(cv2.erode, square(side)),
        "dilate": reusing(cv2.dilate, square(side)),
        "histogram": lambda frame: histogram([frame]),
        "equalize": reusing(cv2.equalizeHist),
        "otsu": thresholding(0, cv2.THRESH_BINARY | cv2.THRESH_OTSU),
        "integral": reusing(cv2.integral, into="sum"),
        "nms": suppressing(),
        "harris-response": reusing(cv2.cornerHarris, 3, 3, 0.04),
        "canny": reusing(cv2.Canny, 50, 150, into="edges"),
    }


def _scale(task: Task) -> Callable[..., Array]:
    _, filter_, factor = task.recipe.split("/")
    height, width = (round(side * float(factor)) for side in task.frames[0].shape[:2])
    return reusing(cv2.resize, (width, height), interpolation=FILTERS[filter_])


def _stats(_: Task) -> Way:
    def compute(frame: Array) -> list[float]:
        mean, deviation = cv2.meanStdDev(frame)
        return [
            *cv2.minMaxLoc(frame)[:2],
            mean.item(),
            deviation.item(),
            cv2.countNonZero(frame),
        ]

    columns = ("min", "max", "mean", "deviation", "nonzero")
    return Way("three calls", compute, lambda row: {"out": Items(columns, np.array([row]))})


def _places(points: Array) -> dict[str, Items]:
    return {"out": Items(("x", "y"), points.reshape(-1, 2))}


def _harris_corners(task: Task) -> Way:
    # OpenCV's threshold is relative to the strongest corner.
    quality = 0.0003 / cv2.cornerHarris(task.frames[0], 3, 3, 0.04).max()

    def compute(frame: Array) -> Array:
        return cv2.goodFeaturesToTrack(frame, 0, quality, 5, useHarrisDetector=True)

    return Way("goodFeaturesToTrack", compute, _places, Leeway(outliers=0.005))


def _fast_corners(_: Task) -> Way:
    detect, place = cv2.FastFeatureDetector.create(30).detect, attrgetter("pt")
    return Way("unsorted", detect, lambda corners: _places(np.array(list(map(place, corners)))))


def _components(task: Task) -> Way:
    labels = np.empty(task.frames[0].shape, np.int32)
    columns = ("x", "y", "width", "height", "area")
    return Way(
        "connectedComponentsWithStats",
        lambda *frames: cv2.connectedComponentsWithStats(frames[2], labels),
        lambda found: {"out": Items(columns, found[2][1:])},
    )


OF_LISTS: dict[str, Callable[[Task], Way]] = {
    "stats": _stats,
    "harris-corners": _harris_corners,
    "fast-corners": _fast_corners,
    "points": lambda _: Way("findNonZero", lambda _, mask: cv2.findNonZero(mask), _places),
    "components": _components,
}
# OpenCV counts in other types.
AS_U32 = {"histogram", "integral"}


def ways(task: Task) -> Iterator[Way]:
    """Each way to do one operator."""
    family = task.recipe.split("/")[0]
    if family in OF_LISTS:
        yield OF_LISTS[family](task)
        return
    of_images = _of_images(task)
    compute = _scale(task) if family == "scale" else of_images.get(task.recipe) or of_images[family]
    leeway = LEEWAYS.get(
        task.recipe, FLOAT_ROUNDING if task.frames[0].dtype.kind == "f" else Leeway()
    )
    yield Way(
        family,
        compute,
        lambda out: {"out": out.astype(np.uint32) if family in AS_U32 else out},
        leeway,
    )
    if family == "convert":
        # Python cannot call `convertTo`, so the table has two rivals.
        scale = reusing(cv2.addWeighted, 0, 0, dtype=cv2.CV_32F)
        yield Way(
            "addWeighted",
            lambda frame: scale(frame, 1 / 256, frame),
            lambda out: {"out": out},
        )
        yield Way("numpy", _through_numpy(task), lambda out: {"out": out})
