"""Calls whose sizes and values never repeat, from Python on one thread, beside OpenCV or Pillow.

Each workload draws its items from a seed. Every item is timed on its first call, on a repeat of that
call, and on the peer, one after the other. Their results must agree.
Usage: changing_calls.py [WORKLOAD...]
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pixgraph
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Params = dict[str, float]

GRAPHS = Path(__file__).parents[3] / "graphs"
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
CROP = 'Crop(input: "a", x: "$x", y: "$y", width: "$width", height: "$height")'
MATRIX = '[["$m0", "$m1", "$m2"], ["$m3", "$m4", "$m5"]]'
NORMALIZE = f'Normalize(input: "IN", scale: {1 / 255}, mean: {MEAN}, std: {STD})'


@dataclass
class Item:
    """One input, with the parameters of each call on it, and the peer's way to do one such call."""

    picture: Array
    calls: list[Params]
    peer: Callable[[Params], Array]


@dataclass
class Workload:
    pipeline: pixgraph.Pipeline
    draw: Callable[[], Item]
    peer_name: str = "OpenCV"
    items: int = 200
    # The largest difference from the peer that its own rounding explains.
    leeway: float = 0


generator = np.random.default_rng(0)
photo = Image.open(GRAPHS / "samples/coffee.jpg")
frame = np.asarray(photo.resize((1920, 1080)))


def chain(params: str, *nodes: str) -> pixgraph.Pipeline:
    """Nodes on the input `a`, in which `IN` is the node before."""
    named = (f'"n{n}": {node.replace("IN", f"n{n - 1}")}' for n, node in enumerate(nodes))
    # Every call replaces the defaults. These make a valid crop, matrix and sigma.
    defaults = ", ".join(f'"{name}": {n}' for n, name in enumerate(params.split(), 1))
    text = (
        f'(inputs: {{"a": Image()}}, params: {{{defaults}}}, nodes: {{{", ".join(named)}}}, '
        f'outputs: ["n{len(nodes) - 1}"])'
    )
    return pixgraph.loads(text, "cpu", threads=1)


def some_photo() -> Array:
    """An RGB picture of about 500 x 380."""
    return np.asarray(photo.resize(generator.integers([400, 300], [600, 460]).tolist()))


def some_box(picture: Array, least: int, most: int) -> Params:
    width, height = map(int, generator.integers(least, most, 2))
    x, y = (
        generator.integers(picture.shape[1] - width),
        generator.integers(picture.shape[0] - height),
    )
    return {"x": int(x), "y": int(y), "width": width, "height": height}


def some_matrix(picture: Array, scale: float, side: int) -> Params:
    """A turn and a scaling that bring a point near the middle of `picture` to that of a square."""
    centre = generator.uniform(0.3, 0.7, 2) * picture.shape[1::-1]
    turn, zoom = generator.uniform(-30, 30), scale * generator.uniform(0.8, 1.25)
    matrix = np.array(cv2.getRotationMatrix2D(centre.tolist(), turn, zoom), float)
    matrix[:, 2] += side / 2 - centre
    return {f"m{n}": float(value) for n, value in enumerate(matrix.flat)}


def cut(picture: Array, box: Params) -> Array:
    x, y, width, height = map(int, box.values())
    return picture[y : y + height, x : x + width]


def warped(picture: Array, matrix: Params, side: int) -> Array:
    return cv2.warpAffine(picture, np.reshape(list(matrix.values()), (2, 3)), (side, side))


def normalized(picture: Array) -> Array:
    """Three planes of F32, by OpenCV's quickest calls."""
    planes = np.empty((3, *picture.shape[:2]), np.float32)
    for plane, channel, mean, std in zip(planes, cv2.split(picture), MEAN, STD, strict=True):
        gain, offset = 1 / (255 * std), -mean / std
        cv2.addWeighted(channel, gain, channel, 0, offset, plane, cv2.CV_32F)
    return planes


def box() -> Item:
    return Item(frame, [some_box(frame, 40, 300)], lambda at: cv2.resize(cut(frame, at), (64, 64)))


def boxes() -> Item:
    calls = [some_box(frame, 40, 400) for _ in range(50)]
    return Item(frame, calls, lambda at: normalized(cv2.resize(cut(frame, at), (128, 256))))


def faces() -> Item:
    calls = [some_matrix(frame, 0.6, 112) for _ in range(50)]
    return Item(frame, calls, lambda matrix: warped(frame, matrix, 112))


def random_crop() -> Item:
    picture = some_photo()
    image = Image.fromarray(picture)

    def with_pillow(at: Params) -> Array:
        crop = image.crop((at["x"], at["y"], at["x"] + at["width"], at["y"] + at["height"]))
        return normalized(np.asarray(crop.resize((224, 224), Image.Resampling.BILINEAR)))

    return Item(picture, [some_box(picture, 120, 300)], with_pillow)


def random_affine() -> Item:
    picture = some_photo()
    return Item(picture, [some_matrix(picture, 0.7, 224)], lambda m: warped(picture, m, 224))


def random_blur() -> Item:
    picture = some_photo()
    calls = [{"sigma": generator.uniform(0.1, 2)}]
    return Item(picture, calls, lambda blur: cv2.GaussianBlur(picture, (9, 9), blur["sigma"]))


def imagenet() -> Item:
    picture = some_photo()
    image = Image.fromarray(picture)

    def with_pillow(_: Params) -> Array:
        width, height = (side * 256 // min(image.size) for side in image.size)
        left, top = round((width - 224) / 2), round((height - 224) / 2)
        small = image.resize((width, height), Image.Resampling.BILINEAR)
        return normalized(np.asarray(small.crop((left, top, left + 224, top + 224))))

    return Item(picture, [{}], with_pillow)


def blurred_noise(pictures: int, height: int, width: int) -> Item:
    batch = generator.integers(0, 256, (pictures, height, width, 1), np.uint8)

    def one_by_one(_: Params) -> Array:
        blurred = np.empty_like(batch)
        for picture, result in zip(batch[..., 0], blurred[..., 0], strict=True):
            cv2.GaussianBlur(picture, (5, 5), 0, result)
        return blurred

    return Item(batch, [{}], one_by_one)


def workloads() -> dict[str, Workload]:
    def cropped(size: str, *then: str) -> pixgraph.Pipeline:
        return chain("x y width height", CROP, f'Scale(input: "IN", size: {size})', *then)

    def warp(side: int) -> pixgraph.Pipeline:
        node = f'WarpAffine(input: "a", matrix: {MATRIX}, size: Exact({side}, {side}))'
        return chain("m0 m1 m2 m3 m4 m5", node)

    counts, heights = itertools.count(2000), itertools.count(125_000)
    tensor = NORMALIZE, 'Planar(input: "IN")'
    blur = chain("", 'Gaussian(input: "a", size: 5)')
    classifier = pixgraph.load(GRAPHS / "imagenet.ron", "cpu", threads=1)
    antialiased = cropped("Exact(224, 224), antialias: true", *tensor)
    return {
        "box": Workload(cropped("Exact(64, 64)"), box),
        "boxes": Workload(cropped("Exact(128, 256)", *tensor), boxes, items=20, leeway=1e-5),
        "faces": Workload(warp(112), faces, items=20, leeway=1),
        "random-crop": Workload(antialiased, random_crop, "Pillow", leeway=1e-5),
        "random-affine": Workload(warp(224), random_affine, leeway=1),
        "random-blur": Workload(
            chain("sigma", 'Gaussian(input: "a", size: 9, sigma: "$sigma")'), random_blur
        ),
        "imagenet": Workload(classifier, imagenet, "Pillow", leeway=1e-5),
        "small-pictures": Workload(blur, lambda: blurred_noise(next(counts), 28, 28), items=20),
        "narrow": Workload(blur, lambda: blurred_noise(1, next(heights), 8), items=20),
    }


def timed(call: Callable[[Params], Any], params: Params) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(params)
    return time.perf_counter() - start, result


def measure(workload: Workload, item: Item) -> tuple[float, float, float]:
    """The seconds of the item's calls when they are new, when they repeat, and on the peer."""

    def ours(params: Params) -> Any:
        return workload.pipeline.run(item.picture, params=params)

    new = repeated = on_peer = 0.0
    for params in item.calls:
        # Whoever came first would pay for bringing the picture into the cache.
        item.peer(params)
        seconds, results = timed(ours, params)
        new += seconds
        repeated += timed(ours, params)[0]
        seconds, expected = timed(item.peer, params)
        on_peer += seconds
        [found] = results.values()
        if (difference := np.abs(found - expected.astype(float)).max()) > workload.leeway:
            sys.exit(f"pixgraph and {workload.peer_name} differ by {difference} for {params}")
    return new, repeated, on_peer


def main() -> None:
    cv2.setNumThreads(1)
    print(
        "| workload | new, ms | repeated, ms | peer, ms | new over repeated | speed over the peer's |"
    )
    print("| --- " * 6 + "|")
    for name, workload in workloads().items():
        if name not in (sys.argv[1:] or [name]):
            continue
        # The first item also builds the kernels that all others share.
        times = [measure(workload, workload.draw()) for _ in range(1 + workload.items)][1:]
        new, repeated, on_peer = (1e3 * statistics.median(column) for column in zip(*times))
        cost = statistics.median(new / repeated for new, repeated, _ in times)
        speed = statistics.median(on_peer / new for new, _, on_peer in times)
        peer = f"{workload.peer_name} {on_peer:.3g}"
        print(f"| `{name}` | {new:.3g} | {repeated:.3g} | {peer} | {cost:.2f} | {speed:.2f} |")


if __name__ == "__main__":
    main()
