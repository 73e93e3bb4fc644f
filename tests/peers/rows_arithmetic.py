"""Arithmetic, pixel by pixel."""

import cv2
import numpy as np
from pictures import ALL, COLOUR, GREY, noise, other
from program import run
from rows import row


@row(
    "`AbsDiff`, `Add`, `Sub`, `Mul`, `Min`, `Max`",
    "`absdiff`, `add`, `subtract`, `multiply`, `min`, `max`",
)
def saturating():
    peers = {
        "AbsDiff": cv2.absdiff,
        "Add": cv2.add,
        "Sub": cv2.subtract,
        "Mul": cv2.multiply,
    }
    for name, peer in (peers | {"Min": cv2.min, "Max": cv2.max}).items():
        for a in ALL:
            yield run(f'{name}(a: "a", b: "b")', a, other(a)), peer(a, other(a))


@row("`And`, `Or`, `Xor`, `Not`", "`bitwise_*`")
def bits():
    for a in ALL:
        for name, peer in {
            "And": cv2.bitwise_and,
            "Or": cv2.bitwise_or,
            "Xor": cv2.bitwise_xor,
        }.items():
            yield run(f'{name}(a: "a", b: "b")', a, other(a)), peer(a, other(a))
        yield run('Not(input: "a")', a), cv2.bitwise_not(a)


@row("`Blend`", "`addWeighted`")
def blend():
    for a in ALL:
        for alpha, beta, gamma in [(0.3, 0.7, 0), (1.37, -0.61, 9.5)]:
            node = (
                f'Blend(a: "a", b: "b", alpha: {alpha}, beta: {beta}, gamma: {gamma})'
            )
            yield (
                run(node, a, other(a)),
                cv2.addWeighted(a, alpha, other(a), beta, gamma),
            )


@row("`Threshold`", "`threshold`")
def threshold():
    modes = {"Binary": cv2.THRESH_BINARY, "BinaryInverted": cv2.THRESH_BINARY_INV}
    for mode, flag in (
        modes | {"ToZero": cv2.THRESH_TOZERO, "Truncate": cv2.THRESH_TRUNC}
    ).items():
        for a in GREY[:2]:
            for value in [-1, 99.7, 255]:
                ours = run(f'Threshold(input: "a", value: {value}, mode: {mode})', a)
                yield ours, cv2.threshold(a, value, 255, flag)[1]


@row("`Convert`", "`convertScaleAbs`, on results from 0")
def convert():
    for a in ALL:
        ours = run('Convert(input: "a", dtype: U8, scale: 1.3, offset: 2.5)', a)
        yield ours, cv2.convertScaleAbs(a, alpha=1.3, beta=2.5)


@row("`Lut`, `Select`", "`LUT`, `copyTo`")
def choices():
    table = noise(256)
    for a in ALL:
        yield run(f'Lut(input: "a", table: {table.tolist()})', a), cv2.LUT(a, table)
        mask = noise(*a.shape[:2], seed=1) & 1
        yield (
            run('Select(mask: "a", a: "b", b: "c")', mask, a, other(a)),
            cv2.copyTo(a, mask, other(a)),
        )


@row(
    "`Normalize`",
    "torchvision's formula, in numpy",
    most=1e-6,
    reason="it divides by 255, and `scale` multiplies",
)
def normalize():
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    for a in COLOUR:
        ours = run(
            f'Normalize(input: "a", mean: {mean}, std: {std}, scale: {1 / 255})', a
        )
        yield ours, (a / np.float32(255) - np.float32(mean)) / np.float32(std)


def gradients():
    return [
        (cv2.Sobel(a, cv2.CV_32F, 1, 0), cv2.Sobel(a, cv2.CV_32F, 0, 1)) for a in GREY
    ]


@row(
    "`Magnitude`",
    "`magnitude`",
    most=3e-7,
    relative=True,
    reason="OpenCV's square root is not correctly rounded",
)
def magnitude():
    for x, y in gradients():
        yield run('Magnitude(x: "a", y: "b")', x, y), cv2.magnitude(x, y)


@row(
    "`Phase`, in radians", "`phase`", most=2e-4, reason="OpenCV's polynomial is shorter"
)
def phase():
    for x, y in gradients():
        yield run('Phase(x: "a", y: "b")', x, y), cv2.phase(x, y)


@row("`Percentile`", 'NumPy\'s `percentile`, `method="lower"`')
def percentile():
    for a in [GREY[1], COLOUR[0], np.float32(GREY[0]) / 7 - 9]:
        for percent in [0, 1, 33.3, 50, 99.9]:
            ours = run(f'Percentile(input: "a", percent: {percent})', a)
            yield (
                ours,
                np.float32(
                    np.percentile(a, percent, (0, 1), method="lower", keepdims=True)
                ),
            )
