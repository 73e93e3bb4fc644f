"""Scaling, crops and warps."""

import cv2
import numpy as np
from pictures import ALL, COLOUR, GREY, noise
from PIL import Image
from program import run, run_list
from rows import row
from rows_filters import BORDERS


def scalings(pictures=ALL):
    """Each picture with sizes that shrink, grow, do both, keep a side, and divide it evenly."""
    for a in pictures:
        height, width = a.shape[:2]
        for across, down in [
            (0.37, 0.41),
            (1.7, 1.3),
            (0.9, 0.15),
            (0.6, 2),
            (1, 0.7),
            (0, 0),
        ]:
            yield a, (max(1, int(width * across)), max(1, int(height * down)))
        if width > 12:
            even = a[: height // 12 * 12, : width // 12 * 12].copy()
            for across, down in [(2, 2), (3, 3), (4, 4), (6, 2)]:
                yield even, (even.shape[1] // across, even.shape[0] // down)


def scale(a, size, fields):
    return run(f'Scale(input: "a", size: Exact{size}, {fields})', a)


def against_resize(name, flag, pictures=ALL):
    for a, size in scalings(pictures):
        yield (
            scale(a, size, f"interpolation: {name}"),
            cv2.resize(a, size, interpolation=flag),
        )


@row("`Scale`, `Bilinear`", "`resize`, `INTER_LINEAR`")
def bilinear():
    return against_resize("Bilinear", cv2.INTER_LINEAR)


@row("`Scale`, `Area`", "`resize`, `INTER_AREA`")
def area():
    return against_resize("Area", cv2.INTER_AREA)


@row(
    "`Scale`, `Bicubic`",
    "`resize`, `INTER_CUBIC`",
    most=1,
    reason="OpenCV's own paths differ by 1",
)
def bicubic():
    return against_resize("Bicubic", cv2.INTER_CUBIC)


@row(
    "`Scale`, `Bilinear`, F32",
    "`resize`, `INTER_LINEAR`",
    most=1e-6,
    relative=True,
    reason="another order of rounding",
)
def bilinear_in_floats():
    return against_resize("Bilinear", cv2.INTER_LINEAR, [np.float32(a) for a in GREY])


def between_pixels(a, size, half):
    """The outputs whose position, `(x + half / 2) r`, is not a whole number."""
    rows, columns = (
        (2 * np.arange(m) + half) * n % (2 * m) != 0
        for n, m in zip(a.shape, size[::-1], strict=False)
    )
    return np.ix_(rows, columns)


@row(
    "`Scale`, `Nearest`, `TopLeft`, at positions that are not whole",
    "`resize`, `INTER_NEAREST`",
)
def nearest_from_the_top_left():
    for a, size in scalings():
        ours, where = (
            scale(a, size, "interpolation: Nearest, sampling: TopLeft"),
            between_pixels(a, size, 0),
        )
        yield ours[where], cv2.resize(a, size, interpolation=cv2.INTER_NEAREST)[where]


@row(
    "`Scale`, `Nearest`, at positions that are not whole", "Pillow `resize`, `NEAREST`"
)
def nearest():
    for a, size in scalings():
        ours, where = (
            scale(a, size, "interpolation: Nearest"),
            between_pixels(a, size, 1),
        )
        yield (
            ours[where],
            np.asarray(Image.fromarray(a).resize(size, Image.NEAREST))[where],
        )


def against_pillow(pictures, fields=""):
    filters = {
        "Area": Image.BOX,
        "Bilinear": Image.BILINEAR,
        "Bicubic": Image.BICUBIC,
        "Lanczos3": Image.LANCZOS,
    }
    for name, flag in filters.items():
        for a, size in scalings(pictures):
            yield (
                scale(a, size, f"interpolation: {name}, antialias: true, {fields}"),
                Image.fromarray(a).resize(size, flag),
            )


@row("`Scale`, `antialias`, all four filters", "Pillow `resize`")
def antialias():
    return against_pillow(ALL)


@row(
    "`Scale`, `antialias`, F32",
    "Pillow `resize`",
    most=2e-6,
    relative=True,
    reason="Pillow sums in F64",
)
def antialias_in_floats():
    return against_pillow([np.float32(GREY[1])])


@row(
    "`ShorterSide` with `antialias`, then `CenterCrop`",
    "torchvision's rules, on Pillow",
)
def imagenet():
    nodes = """"small": Scale(input: "a", size: ShorterSide(256), antialias: true),
        "out": CenterCrop(input: "small", width: 224, height: 224)"""
    for a in [*COLOUR, noise(427, 640, 3), noise(501, 375, 3)]:
        size = [256 * side // min(a.shape[:2]) for side in a.shape[1::-1]]
        left, top = (round((side - 224) / 2) for side in size)
        yield (
            run(nodes, a),
            Image.fromarray(a)
            .resize(size, Image.BILINEAR)
            .crop((left, top, left + 224, top + 224)),
        )


@row("`Letterbox`", "Ultralytics' rule, on `resize` and `copyMakeBorder`")
def letterbox():
    node = 'Letterbox(input: "a", width: 320, height: 256)'
    for a in ALL:
        height, width = a.shape[:2]
        ratio = min(256 / height, 320 / width)
        size = round(width * ratio), round(height * ratio)
        spare = (256 - size[1]) / 2, (320 - size[0]) / 2
        top, bottom, left, right = (
            round(half + nudge) for half in spare for nudge in (-0.1, 0.1)
        )
        padded = cv2.copyMakeBorder(
            cv2.resize(a, size),
            top,
            bottom,
            left,
            right,
            cv2.BORDER_CONSTANT,
            value=[114] * 3,
        )
        yield run(node, a), padded
        yield (
            list(run_list(node, a, output="out.transform")[0].values()),
            [ratio, left, top, *size],
        )


@row("`Pad`, `Flip`, `Rotate90`", "`copyMakeBorder`, `flip`, `rotate`")
def moves():
    for a in ALL:
        for name, flag in (BORDERS | {"Wrap": cv2.BORDER_WRAP}).items():
            ours = run(
                f'Pad(input: "a", top: 1, bottom: 9, left: 7, right: 2, border: {name})',
                a,
            )
            yield ours, cv2.copyMakeBorder(a, 1, 9, 7, 2, flag)
        for code, axis in enumerate("YX"):
            yield run(f'Flip(input: "a", axis: {axis})', a), cv2.flip(a, code)
        for code in range(3):
            yield (
                run(f'Rotate90(input: "a", turns: {code + 1})', a),
                cv2.rotate(a, code),
            )


@row("`PyrDown`, `Pyramid`", "`pyrDown`, repeated `resize`")
def pyramids():
    for a in ALL:
        yield run('PyrDown(input: "a")', a), cv2.pyrDown(a)
        level = a
        for n in range(1, 5):
            level = cv2.resize(
                level, [max(1, round(side / 1.2**n)) for side in a.shape[1::-1]]
            )
        yield (
            run('Pyramid(input: "a", levels: 5, factor: 1.2)', a, output="out.level4"),
            level,
        )


@row("`Remap`", "`remap`")
def remap():
    for a in ALL:
        x, y = (
            np.float32(noise(53, 71, seed=n) / 200 - 0.1) * side
            for n, side in enumerate(a.shape[1::-1])
        )
        for name, flag in BORDERS.items():
            for kind, code in [
                ("Bilinear", cv2.INTER_LINEAR),
                ("Nearest", cv2.INTER_NEAREST),
            ]:
                ours = run(
                    f'Remap(input: "a", x: "b", y: "c", interpolation: {kind}, border: {name})',
                    a,
                    x,
                    y,
                )
                yield ours, cv2.remap(a, x, y, code, borderMode=flag)


@row(
    "`WarpAffine`, `WarpPerspective`",
    "`warpAffine`, `warpPerspective`",
    most=1,
    share=0.001,
    reason="a position may differ in its last bit",
)
def warps():
    affine = cv2.getRotationMatrix2D((40, 30), 17, 1.1)
    perspective = np.array([[0.9, 0.1, 3], [-0.05, 1.1, -4], [4e-4, -2e-4, 1]])
    for a in ALL:
        size = a.shape[1::-1]
        yield (
            run(f'WarpAffine(input: "a", matrix: {affine.tolist()})', a),
            cv2.warpAffine(a, affine, size),
        )
        ours = run(f'WarpPerspective(input: "a", matrix: {perspective.tolist()})', a)
        yield ours, cv2.warpPerspective(a, perspective, size)
