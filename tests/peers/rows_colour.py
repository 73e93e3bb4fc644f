"""Colour conversions."""

import cv2
import numpy as np
from pictures import COLOUR, noise
from PIL import Image
from program import run
from rows import row

MANY_COLOURS = [*COLOUR, noise(700, 701, 3)]


def converted(a, source, target):
    return run(f'Color(input: "a", from: {source}, to: {target})', a)


@row("`Gray`, U8 and U16", "`cvtColor`")
def gray():
    for a in [*MANY_COLOURS, noise(45, 131, 6).view(np.uint16)]:
        yield run('Gray(input: "a")', a), cv2.cvtColor(a, cv2.COLOR_RGB2GRAY)


@row(
    "`Gray`",
    'Pillow `convert("L")`',
    most=1,
    share=0.002,
    reason="Pillow's weights have one more bit",
)
def gray_in_pillow():
    for a in MANY_COLOURS:
        yield run('Gray(input: "a")', a), Image.fromarray(a).convert("L")


@row("`Color`: between RGB, BGR and alpha, and to HSV", "`cvtColor`")
def from_rgb():
    for a in MANY_COLOURS:
        for source, target in [
            ("Rgb", "Bgra"),
            ("Bgr", "Gray"),
            ("Rgb", "Hsv"),
            ("Bgr", "Hsv"),
        ]:
            yield (
                converted(a, source, target),
                cv2.cvtColor(a, getattr(cv2, f"COLOR_{source}2{target}".upper())),
            )


@row(
    "`Color`: from HSV",
    "`cvtColor`",
    most=1,
    reason="OpenCV truncates in its vector loop, and rounds after it",
)
def from_hsv():
    for a in MANY_COLOURS:
        hsv = cv2.cvtColor(a, cv2.COLOR_RGB2HSV)
        yield converted(hsv, "Hsv", "Rgb"), cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


@row(
    "`Color`: to and from HSV, F32",
    "`cvtColor`",
    most=1e-5,
    relative=True,
    reason="another order of rounding, which the hue of a near grey magnifies",
)
def hsv_in_floats():
    for a in COLOUR:
        rgb = a / np.float32(255)
        hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
        yield converted(rgb, "Rgb", "Hsv"), hsv
        yield converted(hsv, "Hsv", "Rgb"), cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


@row("`Color`: from NV12 and I420, and to I420", "`cvtColor`")
def yuv():
    low = [MANY_COLOURS[0][:height] for height in (2, 4, 6, 10)]
    for a in [*MANY_COLOURS, *low]:
        a = a[: a.shape[0] & ~1, : a.shape[1] & ~1].copy()
        packed = cv2.cvtColor(a, cv2.COLOR_RGB2YUV_I420)
        yield converted(a, "Rgb", "I420"), packed
        for frame in [packed, noise(*packed.shape)]:
            yield (
                converted(frame, "I420", "Rgb"),
                cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_I420),
            )
            yield (
                converted(frame, "Nv12", "Bgr"),
                cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_NV12),
            )
