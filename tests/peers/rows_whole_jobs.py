"""The operators for cameras, tracking, objects and inspection, against OpenCV, SciPy and scikit-image."""

import cv2
import numpy as np
from pictures import COLOUR, GREY, photo
from PIL import Image
from program import run, run_list
from rows import row
from rows_features import table
from rows_lists import as_list
from scipy import ndimage
from skimage import feature, measure, segmentation

generator = np.random.default_rng(17)
PICTURE = GREY[0]
DEEP = (PICTURE * np.uint16(16) + generator.integers(0, 16, PICTURE.shape)).astype(np.uint16)
UNIT = np.float32(PICTURE / 255)
BLOBS = np.uint8(cv2.GaussianBlur(generator.normal(size=(203, 317)), (0, 0), 4) > 0.01)
CAMERA = [[420, 0, 300], [0, 410, 170], [0, 0, 1]]


def inner(array, margin=1):
    return array[margin:-margin, margin:-margin]


@row("`Open`, `Close`, `TopHat`", "`morphologyEx`")
def openings():
    nodes = {
        cv2.MORPH_OPEN: "Open(",
        cv2.MORPH_CLOSE: "Close(",
        cv2.MORPH_TOPHAT: "TopHat(",
        cv2.MORPH_BLACKHAT: "TopHat(dark: true, ",
    }
    for (kind, node), image in zip(nodes.items(), [PICTURE, DEEP, UNIT, COLOUR[0]], strict=True):
        for shape, code, size in [
            ("Square", cv2.MORPH_RECT, [25, 1]),
            ("Disc", cv2.MORPH_ELLIPSE, [9, 9]),
        ]:
            ours = run(f'{node}input: "a", size: {size}, shape: {shape})', image)
            yield ours, cv2.morphologyEx(image, kind, cv2.getStructuringElement(code, size))


@row(
    "`AdaptiveThreshold`, `PyrUp`, `Clahe`, large `Median`",
    "`adaptiveThreshold`, `pyrUp`, `CLAHE`, `medianBlur`",
)
def exact_windows():
    for size, offset in [(3, 0), (31, 7), (15, -2.5)]:
        theirs = cv2.adaptiveThreshold(
            PICTURE, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, size, offset
        )
        yield run(f'AdaptiveThreshold(input: "a", size: {size}, offset: {offset})', PICTURE), theirs
    for image in (COLOUR[0], DEEP):
        yield run('PyrUp(input: "a")', image), cv2.pyrUp(image)
    for image, clip, tiles in [
        (PICTURE, 40, 8),
        (PICTURE[:200, :320], 2, 8),
        (PICTURE, 0, 3),
        (DEEP, 40, 4),
    ]:
        theirs = cv2.createCLAHE(clip, (tiles, tiles)).apply(image)
        yield run(f'Clahe(input: "a", clip: {clip}, tiles: {tiles})', image), theirs
    for size in (17, 101):
        yield run(f'Median(input: "a", size: {size})', COLOUR[0]), cv2.medianBlur(COLOUR[0], size)


@row("`Demosaic`, within its outermost pixels; `Color` of YUYV, UYVY and YCbCr", "`cvtColor`")
def camera_formats():
    for pattern in ("Rggb", "Grbg", "Gbrg", "Bggr"):
        for raw in (PICTURE, DEEP):
            theirs = cv2.cvtColor(raw, getattr(cv2, f"COLOR_Bayer{pattern.upper()}2RGB"))
            yield inner(run(f'Demosaic(input: "a", pattern: {pattern})', raw)), inner(theirs)
    packed = generator.integers(0, 256, (31, 64, 2), np.uint8)
    for space, code in [("Yuyv", cv2.COLOR_YUV2RGB_YUYV), ("Uyvy", cv2.COLOR_YUV2RGB_UYVY)]:
        yield run(f'Color(input: "a", from: {space}, to: Rgb)', packed), cv2.cvtColor(packed, code)
    for rgb in (COLOUR[0], COLOUR[0] * np.uint16(257)):
        theirs = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
        yield run('Color(input: "a", from: Rgb, to: YCbCr)', rgb), theirs[..., [0, 2, 1]]
        ours = run('Color(input: "a", from: YCbCr, to: Rgb)', theirs[..., [0, 2, 1]])
        yield ours, cv2.cvtColor(theirs, cv2.COLOR_YCrCb2RGB)


@row(
    "`Color` to and from Lab, on U8",
    "`cvtColor`",
    most=2,
    reason="it uses coarse tables, and we the formulas",
)
def lab():
    theirs = cv2.cvtColor(COLOUR[0], cv2.COLOR_RGB2Lab)
    yield run('Color(input: "a", from: Rgb, to: Lab)', COLOUR[0]), theirs
    yield (
        run('Color(input: "a", from: Lab, to: Rgb)', theirs),
        cv2.cvtColor(theirs, cv2.COLOR_Lab2RGB),
    )


@row(
    "`Bilateral`; `Convolve` by `Transform`",
    "`bilateralFilter`; `filter2D`",
    most=1,
    share=0.002,
    reason="the weights are rounded otherwise",
)
def rounded_windows():
    for image, size in [(PICTURE, 9), (COLOUR[0], 5)]:
        ours = run(f'Bilateral(input: "a", size: {size}, sigma_color: 30, sigma_space: 3)', image)
        yield ours, cv2.bilateralFilter(image, size, 30, 3)
    kernel = generator.uniform(-0.5, 1.5, (31, 24)) / 372
    for image in (COLOUR[0], DEEP):
        yield (
            run(f'Convolve(input: "a", kernel: {kernel.tolist()}, method: Transform)', image),
            cv2.filter2D(image, -1, kernel),
        )


@row(
    "`Rotate`, `Undistort`, and `Bicubic` warps",
    "`warpAffine`; `initUndistortRectifyMap` and `remap`",
    most=1,
    share=0.01,
    reason="they find places in F64",
)
def turns_and_lenses():
    image, size, camera = COLOUR[0], COLOUR[0].shape[1::-1], np.float64(CAMERA)
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), 17, 1)
    for name, flag in [("Bilinear", cv2.INTER_LINEAR), ("Bicubic", cv2.INTER_CUBIC)]:
        yield (
            run(f'Rotate(input: "a", degrees: 17, interpolation: {name})', image),
            cv2.warpAffine(image, matrix, size, flags=flag),
        )
    for model, library, numbers in [
        ("Pinhole", cv2, [-0.3, 0.1, 0.002, -0.001, 0.02]),
        ("Fisheye", cv2.fisheye, [0.05, -0.01, 0.003, 0]),
    ]:
        maps = library.initUndistortRectifyMap(
            camera, np.float64(numbers), np.eye(3), camera, size, cv2.CV_32FC1
        )
        ours = run(
            f'Undistort(input: "a", camera: {CAMERA}, distortion: {numbers}, model: {model})', image
        )
        yield ours, cv2.remap(image, *maps, cv2.INTER_LINEAR)


@row("`Rotate(expand: true)`: the size", "Pillow's `rotate`")
def expanded_sizes():
    for degrees in (1, 30, 90, 133.3, -45):
        ours = run(f'Rotate(input: "a", degrees: {degrees}, expand: true)', PICTURE)
        yield ours.shape[::-1], Image.fromarray(PICTURE).rotate(degrees, expand=True).size


@row(
    "`Undistort` of points",
    "the inverse of `projectPoints` and of `fisheye.distortPoints`",
    most=0.01,
    reason="it iterates in F32",
)
def undistorted_points():
    ideal, camera = generator.uniform([0, 0], [600, 340], (200, 2)), np.float64(CAMERA)
    rays, numbers = (ideal - camera[:2, 2]) / camera.diagonal()[:2], [-0.25, 0.08, 0.002, -0.001]
    seen = {
        "Pinhole": cv2.projectPoints(
            np.c_[rays, np.ones(200)], np.zeros(3), np.zeros(3), camera, np.float64(numbers)
        )[0],
        "Fisheye": cv2.fisheye.distortPoints(rays[None], camera, np.float64(numbers)),
    }
    for model, places in seen.items():
        node = f'Undistort(input: "a", camera: {CAMERA}, distortion: {numbers}, model: {model})'
        yield table(run_list(node, as_list(places.reshape(-1, 2), ["x", "y"])), "x", "y"), ideal


@row(
    "`Label`, `FillHoles`, `Distance`",
    "SciPy's `label`, `binary_fill_holes`, `distance_transform_edt`",
)
def objects():
    for mask in (
        BLOBS,
        np.uint8(generator.random((90, 131)) < 0.55),
        np.uint8(generator.random((300, 200)) < 0.9999),
    ):
        yield run('Label(input: "a")', mask), np.uint32(ndimage.label(mask, np.ones((3, 3)))[0])
        yield run('Label(input: "a", connectivity: 4)', mask), np.uint32(ndimage.label(mask)[0])
        yield run('FillHoles(input: "a")', mask), np.uint8(255 * ndimage.binary_fill_holes(mask))
        yield run('Distance(input: "a")', mask), np.float32(ndimage.distance_transform_edt(mask))


@row("`Watershed`, with a marker in each basin and no ties", "scikit-image's `watershed`")
def watershed():
    relief = np.float32(cv2.GaussianBlur(generator.normal(size=BLOBS.shape), (0, 0), 3))
    for connectivity, reach in [(4, 1), (8, 2)]:
        near = ndimage.generate_binary_structure(2, reach)
        lowest = ndimage.minimum_filter(np.where(BLOBS, relief, 9), footprint=near)
        markers = ndimage.label((relief == lowest) & (BLOBS > 0))[0]
        ours = run(
            f'Watershed(input: "a", markers: "b", mask: "c", connectivity: {connectivity})',
            relief,
            markers,
            BLOBS,
        )
        yield ours, np.uint32(segmentation.watershed(relief, markers, reach, mask=BLOBS))


@row(
    "`Measure`",
    "scikit-image's `regionprops`",
    most=2e-5,
    relative=True,
    reason="the axes, the angle and the mean are F32",
)
def measures():
    labels = ndimage.label(BLOBS)[0] * 1001
    for image in (DEEP, UNIT):
        image = image[: BLOBS.shape[0], : BLOBS.shape[1]]
        items, regions = (
            run_list('Measure(labels: "a", image: "b")', labels, image),
            measure.regionprops(labels, image),
        )
        columns = {
            "label": lambda it: it.label,
            "area": lambda it: it.area,
            "x": lambda it: it.bbox[1],
            "height": lambda it: it.bbox[2] - it.bbox[0],
            "cx": lambda it: it.centroid[1],
            "cy": lambda it: it.centroid[0],
            "min": lambda it: it.intensity_min,
            "max": lambda it: it.intensity_max,
            "mean": lambda it: it.intensity_mean,
            "sum": lambda it: it.image_intensity.sum(dtype=float),
            "major": lambda it: it.axis_major_length,
            "minor": lambda it: it.axis_minor_length,
        }
        for name, column in columns.items():
            yield table(items, name).ravel(), np.float64([column(it) for it in regions])
        is_long = [it.axis_major_length > 1.2 * it.axis_minor_length for it in regions]
        # Its angle is from the columns. An axis is the same after half a turn.
        theirs = np.array([2 * it.orientation + np.pi for it in regions])
        for wave in (np.cos, np.sin):
            yield (
                wave(2 * np.radians(table(items, "angle").ravel()))[is_long],
                wave(theirs)[is_long],
            )


@row("`MatchTemplate`", "`matchTemplate`", most=0.01, reason="it sums in F32, and we exactly")
def templates():
    methods = {
        "Coefficient": cv2.TM_CCOEFF_NORMED,
        "Correlation": cv2.TM_CCORR_NORMED,
        "Difference": cv2.TM_SQDIFF_NORMED,
    }
    for image in (PICTURE, COLOUR[0], DEEP, UNIT):
        template, as_theirs = (
            image[60:91, 120:168],
            np.float32 if image.dtype == np.uint16 else np.asarray,
        )
        for name, method in methods.items():
            ours = run(f'MatchTemplate(input: "a", template: "b", method: {name})', image, template)
            yield ours, cv2.matchTemplate(as_theirs(image), as_theirs(template), method)


@row(
    "`MatchTemplate`",
    "scikit-image's `match_template`, in F64",
    most=1e-5,
    reason="our last steps are in F32",
)
def exact_templates():
    for image in (PICTURE, DEEP):
        template = image[60:91, 120:168]
        theirs = feature.match_template(np.float64(image), np.float64(template))
        yield run('MatchTemplate(input: "a", template: "b")', image, template), np.float32(theirs)


@row("`HoughLines`, `GoodFeatures`", "`HoughLines`, `goodFeaturesToTrack`")
def lines_and_corners():
    edges = cv2.Canny(photo("before.png"), 100, 200)
    ours = np.float32(
        table(run_list('HoughLines(input: "a", threshold: 70)', edges), "rho", "theta")
    )
    yield ours, cv2.HoughLines(edges, 1, np.pi / 180, 70).reshape(-1, 2)
    mask = np.zeros_like(PICTURE)
    mask[20:, :400] = 1
    for image in (PICTURE, UNIT):
        items = run_list(
            'GoodFeatures(input: "a", limit: 150, min_distance: 7, mask: "b")', image, mask
        )
        yield (
            np.float32(table(items, "x", "y")),
            cv2.goodFeaturesToTrack(image, 150, 0.01, 7, mask=mask).reshape(-1, 2),
        )


@row("`Match`", "`BFMatcher`")
def matches():
    nodes = '"p": Orb(input: "a"), "q": Orb(input: "b"), "out": Match(a: "p", b: "q"{})'
    frames, words = (photo("before.png"), photo("after.png")), [f"d{n}" for n in range(8)]
    p, q = (
        np.uint32(table(run_list(nodes.format(""), *frames, output=it), *words)).view(np.uint8)
        for it in "pq"
    )
    two = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(p, q, 2)
    for fields, theirs in [
        ("", cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(p, q)),
        (
            ", ratio: 0.75, cross_check: false",
            [a for a, b in two if a.distance < 0.75 * b.distance],
        ),
    ]:
        ours = table(run_list(nodes.format(fields), *frames), "partner", "distance")
        yield ours, np.float64([(it.trainIdx, it.distance) for it in theirs])
