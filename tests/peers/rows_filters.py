"""Filters over windows."""

import cv2
import numpy as np
from pictures import ALL, GREY
from program import run
from rows import row

BORDERS = {
    "Constant(0)": cv2.BORDER_CONSTANT,
    "Replicate": cv2.BORDER_REPLICATE,
    "Reflect": cv2.BORDER_REFLECT,
    "Reflect101": cv2.BORDER_REFLECT_101,
}
ORDER = "another order of rounding"


@row("`Gaussian`", "`GaussianBlur`")
def gaussian():
    for a in ALL:
        for size, sigma in [
            (3, 0),
            (5, 0),
            (7, 0),
            (9, 0),
            (15, 0),
            (5, 0.3),
            (7, 2.5),
            (0, 1.1),
            (0, 4),
            (0, 50),
        ]:
            given = f"size: {size}, " if size else ""
            yield (
                run(f'Gaussian(input: "a", {given}sigma: {sigma})', a),
                cv2.GaussianBlur(a, (size, size), sigma),
            )
    for name, flag in BORDERS.items():
        ours = run(f'Gaussian(input: "a", size: 7, border: {name})', GREY[1])
        yield ours, cv2.GaussianBlur(GREY[1], (7, 7), 0, borderType=flag)


@row("`Gaussian`, F32", "`GaussianBlur`", most=1e-6, relative=True, reason=ORDER)
def gaussian_in_floats():
    for a in map(np.float32, ALL):
        yield (
            run('Gaussian(input: "a", sigma: 1.6)', a),
            cv2.GaussianBlur(a, (0, 0), 1.6),
        )
        yield run('Gaussian(input: "a", size: 7)', a), cv2.GaussianBlur(a, (7, 7), 0)


@row(
    "`Gaussian`, F32, sigma 50",
    "`GaussianBlur`",
    most=4e-6,
    relative=True,
    reason=ORDER,
)
def wide_gaussian_in_floats():
    for a in map(np.float32, GREY):
        yield run('Gaussian(input: "a", sigma: 50)', a), cv2.GaussianBlur(a, (0, 0), 50)


@row("`Box`", "`blur`")
def box():
    for a in ALL:
        for size in [3, 5, 9, 15, 21, 51]:
            yield run(f'Box(input: "a", size: {size})', a), cv2.blur(a, (size, size))


@row("`Median`", "`medianBlur`")
def median():
    for a in ALL:
        for size in [3, 5, 7]:
            yield run(f'Median(input: "a", size: {size})', a), cv2.medianBlur(a, size)
    yield run('Median(input: "a", size: 31)', GREY[0]), cv2.medianBlur(GREY[0], 31)


@row("`Sobel`", "`Sobel`")
def sobel():
    for a in ALL:
        for size in [1, 3, 5, 7]:
            for axis, order in [("X", (1, 0)), ("Y", (0, 1))]:
                ours = run(f'Sobel(input: "a", axis: {axis}, size: {size})', a)
                yield ours, cv2.Sobel(a, cv2.CV_16S, *order, ksize=size)


def against_filter2d(kernels):
    for a in ALL:
        for kernel in map(np.float32, kernels):
            ours = run(f'Convolve(input: "a", kernel: {kernel.tolist()}, offset: 3)', a)
            yield ours, cv2.filter2D(a, -1, kernel, delta=3)


@row("`Convolve`", "`filter2D`")
def convolve():
    fractions = np.random.default_rng(1).uniform(-0.1, 0.2, (4, 5))
    return against_filter2d(
        [[[0, -1, 0], [-1, 5, -1], [0, -1, 0]], [[1, -1]], fractions]
    )


@row("`Erode`, `Dilate`, all three shapes", "`erode`, `dilate`")
def morphology():
    for shape, flag in {
        "Square": cv2.MORPH_RECT,
        "Cross": cv2.MORPH_CROSS,
        "Disc": cv2.MORPH_ELLIPSE,
    }.items():
        for size in [3, 7, 21]:
            kernel = cv2.getStructuringElement(flag, (size, size))
            for a in ALL[1:4]:
                yield (
                    run(f'Erode(input: "a", size: {size}, shape: {shape})', a),
                    cv2.erode(a, kernel),
                )
                yield (
                    run(f'Dilate(input: "a", size: {size}, shape: {shape})', a),
                    cv2.dilate(a, kernel),
                )


@row(
    "`Gaussian`, `Box`, `Erode`, with `[width, height]`",
    "`GaussianBlur`, `blur`, `erode`",
)
def oblong_windows():
    shapes = {
        "Square": cv2.MORPH_RECT,
        "Cross": cv2.MORPH_CROSS,
        "Disc": cv2.MORPH_ELLIPSE,
    }
    for size in [(25, 1), (1, 7), (3, 11), (15, 5)]:
        a, fields = GREY[1], f'input: "a", size: {list(size)}'
        yield run(f"Box({fields})", a), cv2.blur(a, size)
        for sigma in [0, 1.7]:
            yield (
                run(f"Gaussian({fields}, sigma: {sigma})", a),
                cv2.GaussianBlur(a, size, sigma),
            )
        for shape, flag in shapes.items():
            kernel = cv2.getStructuringElement(flag, size)
            yield run(f"Erode({fields}, shape: {shape})", a), cv2.erode(a, kernel)


@row("`Median`, with `[width, height]`", "NumPy's `median` of each window")
def oblong_medians():
    for width, height in [(3, 1), (1, 3), (3, 5), (5, 3), (31, 1), (7, 31), (17, 9)]:
        a = GREY[1][:60, :80]
        padded = np.pad(a, [(height // 2,) * 2, (width // 2,) * 2], mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (height, width))
        wanted = np.uint8(np.median(windows, axis=(2, 3)))
        yield run(f'Median(input: "a", size: [{width}, {height}])', a), wanted


@row("`Nms`, `ties: Keep`", "`dilate`, then a comparison")
def nms():
    for a in ALL:
        for size in [3, 7]:
            peaks = a * (a == cv2.dilate(a, np.ones((size, size), np.uint8)))
            yield run(f'Nms(input: "a", window: {size}, ties: Keep)', a), peaks


@row(
    "`HarrisResponse`",
    "`cornerHarris`",
    most=1e-5,
    relative=True,
    reason="OpenCV sums rounded products",
)
def harris():
    for a in [*GREY[:2], np.float32(GREY[0])]:
        for block, gradient, border in [
            (2, 3, "Reflect101"),
            (3, 3, "Constant(0)"),
            (5, 5, "Reflect"),
            (7, 7, "Replicate"),
        ]:
            ours = run(
                f'HarrisResponse(input: "a", block: {block}, gradient: {gradient}, border: {border})',
                a,
            )
            yield (
                ours,
                cv2.cornerHarris(a, block, gradient, 0.04, borderType=BORDERS[border]),
            )
