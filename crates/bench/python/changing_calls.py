"""Calls whose sizes and values never repeat, from Python on one thread, beside OpenCV or Pillow.

Each workload draws its items from a seed. Every item is timed on its first call, on a repeat of that
call, and on the peer, one after the other. Their results must agree. If the wheel `kornia-rs` is
installed, it is a second peer where it has the job.
Usage: changing_calls.py [WORKLOAD...]
"""

import importlib
import importlib.util
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import pixgraph
from PIL import Image
from sample_data import GRAPHS, MEAN, STD, Array

Box = dict[str, int]

CLIP_MEAN, CLIP_STD = [0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]
CROP = 'Crop(input: "a", x: "$x", y: "$y", width: "$width", height: "$height")'
NORMALIZE = f'Normalize(input: "IN", scale: {1 / 255}, mean: {MEAN}, std: {STD})'
# kornia-rs rounds and blurs in its own ways, so only its mean difference is bounded, as a share of the range.
KORNIA_LEEWAY = 0.01

os.environ["RAYON_NUM_THREADS"] = "1"
kornia: Any = importlib.util.find_spec("kornia_rs") and importlib.import_module("kornia_rs")


@dataclass
class Item:
    """The input and the parameters of one call, and each peer's way to do the same."""

    data: Array | list[Array]
    params: dict[str, Any]
    peer: Callable[[], Array]
    with_kornia: Callable[[], Array | list[Array]] | None = None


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


def chain(params: dict[str, Any], *nodes: str) -> pixgraph.Pipeline:
    """Nodes on the input `a`, in which `IN` is the node before."""
    named = (f'"n{n}": {node.replace("IN", f"n{n - 1}")}' for n, node in enumerate(nodes))
    defaults = ", ".join(f'"{name}": {value}' for name, value in params.items())
    text = (
        f'(inputs: {{"a": Image()}}, params: {{{defaults}}}, nodes: {{{", ".join(named)}}}, '
        f'outputs: ["n{len(nodes) - 1}"])'
    )
    return pixgraph.loads(text, "cpu", threads=1)


def some_photo() -> Array:
    """An RGB picture of about 500 x 380."""
    return np.asarray(photo.resize(generator.integers([400, 300], [600, 460]).tolist()))


def some_box(picture: Array, least: int, most: int) -> Box:
    width, height = map(int, generator.integers(least, most, 2))
    x, y = (
        generator.integers(picture.shape[1] - width),
        generator.integers(picture.shape[0] - height),
    )
    return {"x": int(x), "y": int(y), "width": width, "height": height}


def some_matrix(picture: Array, scale: float, side: int) -> Array:
    """A turn and a scaling that bring a point near the middle of `picture` to that of a square."""
    centre = generator.uniform(0.3, 0.7, 2) * picture.shape[1::-1]
    turn, zoom = generator.uniform(-30, 30), scale * generator.uniform(0.8, 1.25)
    matrix = np.array(cv2.getRotationMatrix2D(centre.tolist(), turn, zoom), float)
    matrix[:, 2] += side / 2 - centre
    return matrix


def cut(picture: Array, box: Box) -> Array:
    x, y, width, height = box.values()
    return picture[y : y + height, x : x + width]


def normalized(
    picture: Array, planes: Array | None = None, means: list[float] = MEAN, stds: list[float] = STD
) -> Array:
    """Three planes of F32, by OpenCV's quickest calls."""
    planes = np.empty((3, *picture.shape[:2]), np.float32) if planes is None else planes
    for plane, channel, mean, std in zip(planes, cv2.split(picture), means, stds, strict=True):
        gain, offset = 1 / (255 * std), -mean / std
        cv2.addWeighted(channel, gain, channel, 0, offset, plane, cv2.CV_32F)
    return planes


def kornia_cut(box: Box) -> Any:
    return kornia.imgproc.crop(frame, *box.values())


def kornia_warped(picture: Array, matrix: Array, side: int) -> Any:
    return kornia.imgproc.warp_affine(picture, matrix.ravel().tolist(), (side, side), "bilinear")


def box() -> Item:
    at = some_box(frame, 40, 300)
    return Item(
        frame,
        at,
        lambda: cv2.resize(cut(frame, at), (64, 64)),
        lambda: kornia.imgproc.resize(kornia_cut(at), (64, 64), "bilinear", antialias=False),
    )


def boxes() -> Item:
    places = [some_box(frame, 40, 400) for _ in range(50)]

    def with_opencv() -> Array:
        batch = np.empty((len(places), 3, 256, 128), np.float32)
        for at, planes in zip(places, batch, strict=True):
            normalized(cv2.resize(cut(frame, at), (128, 256)), planes)
        return batch

    def with_kornia() -> Any:
        crops = [kornia_cut(at) for at in places]
        return kornia.pipeline.resize_normalize_to_tensor_batch(crops, (256, 128), MEAN, STD)

    columns = {name: np.array([at[name] for at in places]) for name in places[0]}
    return Item(frame, columns, with_opencv, with_kornia)


def faces() -> Item:
    matrices = np.array([some_matrix(frame, 0.6, 112) for _ in range(50)])

    def with_opencv() -> Array:
        batch = np.empty((len(matrices), 112, 112, 3), np.uint8)
        for matrix, face in zip(matrices, batch, strict=True):
            cv2.warpAffine(frame, matrix, (112, 112), face)
        return batch

    return Item(
        frame,
        {"m": matrices},
        with_opencv,
        lambda: [kornia_warped(frame, m, 112) for m in matrices],
    )


def random_crop() -> Item:
    picture = some_photo()
    image, at = Image.fromarray(picture), some_box(picture, 120, 300)

    def with_pillow() -> Array:
        crop = image.crop((at["x"], at["y"], at["x"] + at["width"], at["y"] + at["height"]))
        return normalized(np.asarray(crop.resize((224, 224), Image.Resampling.BILINEAR)))

    return Item(picture, at, with_pillow)


def random_affine() -> Item:
    picture = some_photo()
    matrix = some_matrix(picture, 0.7, 224)
    return Item(
        picture,
        {"m": matrix},
        lambda: cv2.warpAffine(picture, matrix, (224, 224)),
        lambda: kornia_warped(picture, matrix, 224),
    )


def random_blur() -> Item:
    picture, sigma = some_photo(), generator.uniform(0.1, 2)
    return Item(
        picture,
        {"sigma": sigma},
        lambda: cv2.GaussianBlur(picture, (9, 9), sigma),
        lambda: kornia.imgproc.gaussian_blur(picture, (9, 9), (sigma, sigma)),
    )


def imagenet() -> Item:
    picture = some_photo()
    image = Image.fromarray(picture)

    def with_pillow() -> Array:
        width, height = (side * 256 // min(image.size) for side in image.size)
        left, top = round((width - 224) / 2), round((height - 224) / 2)
        small = image.resize((width, height), Image.Resampling.BILINEAR)
        return normalized(np.asarray(small.crop((left, top, left + 224, top + 224))))

    return Item(picture, {}, with_pillow)


def clip() -> Item:
    picture = some_photo()
    image = Image.fromarray(picture)

    def with_pillow() -> Array:
        width, height = (side * 224 // min(image.size) for side in image.size)
        left, top = (width - 224) // 2, (height - 224) // 2
        small = image.resize((width, height), Image.Resampling.BICUBIC)
        centre = np.asarray(small.crop((left, top, left + 224, top + 224)))
        return normalized(centre, None, CLIP_MEAN, CLIP_STD)

    return Item(picture, {}, with_pillow)


def blurred_noise(pictures: int, height: int, width: int, as_list: bool = False) -> Item:
    batch = generator.integers(0, 256, (pictures, height, width, 1), np.uint8)

    def one_by_one() -> Array:
        blurred = np.empty_like(batch)
        for picture, result in zip(batch[..., 0], blurred[..., 0], strict=True):
            cv2.GaussianBlur(picture, (5, 5), 0, result)
        return blurred

    return Item(list(batch) if as_list else batch, {}, one_by_one)


def workloads() -> dict[str, Workload]:
    def cropped(size: str, *then: str) -> pixgraph.Pipeline:
        whole = {"x": 0, "y": 0, "width": 1, "height": 1}
        return chain(whole, CROP, f'Scale(input: "IN", size: {size})', *then)

    def warp(side: int) -> pixgraph.Pipeline:
        node = f'WarpAffine(input: "a", matrix: "$m", size: Exact({side}, {side}))'
        return chain({"m": [[1, 0, 0], [0, 1, 0]]}, node)

    counts, heights = itertools.count(2000), itertools.count(125_000)
    tensor = NORMALIZE, 'Planar(input: "IN")'
    blur = chain({}, 'Gaussian(input: "a", size: 5)')
    classifier = pixgraph.load(GRAPHS / "imagenet.ron", "cpu", threads=1)
    antialiased = cropped("Exact(224, 224), antialias: true", *tensor)
    return {
        "box": Workload(cropped("Exact(64, 64)"), box),
        "boxes": Workload(cropped("Exact(128, 256)", *tensor), boxes, items=20, leeway=1e-5),
        "faces": Workload(warp(112), faces, items=20, leeway=1),
        "random-crop": Workload(antialiased, random_crop, "Pillow", leeway=1e-5),
        "random-affine": Workload(warp(224), random_affine, leeway=1),
        "random-blur": Workload(
            chain({"sigma": 1}, 'Gaussian(input: "a", size: 9, sigma: "$sigma")'), random_blur
        ),
        "imagenet": Workload(classifier, imagenet, "Pillow", leeway=1e-5),
        "clip": Workload(
            pixgraph.load(GRAPHS / "clip.ron", "cpu", threads=1), clip, "Pillow", leeway=1e-5
        ),
        "small-pictures": Workload(blur, lambda: blurred_noise(next(counts), 28, 28), items=20),
        "small-pictures-listed": Workload(
            blur, lambda: blurred_noise(next(counts), 28, 28, as_list=True), items=20
        ),
        "narrow": Workload(blur, lambda: blurred_noise(1, next(heights), 8), items=20),
    }


def timed(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(workload: Workload, item: Item) -> list[float]:
    """The seconds of the item's call when it is new, when it repeats, and on each peer."""

    def ours() -> Any:
        return workload.pipeline.run(item.data, params=item.params)

    # Each timing follows a call of another library on the same picture, so all find the caches alike.
    # No result is kept, so that each call can reuse the memory of the one before.
    item.peer()
    new, on_peer, repeated = timed(ours), timed(item.peer), timed(ours)
    on_kornia = [timed(item.with_kornia)] if kornia and item.with_kornia else []
    return [new, repeated, on_peer, *on_kornia]


def check(workload: Workload, item: Item) -> None:
    """Ends the program unless pixgraph and the peers agree on an item."""
    [found] = workload.pipeline.run(item.data, params=item.params).values()
    if (difference := np.abs(found - item.peer().astype(float)).max()) > workload.leeway:
        sys.exit(f"pixgraph and {workload.peer_name} differ by {difference} for {item.params}")
    if kornia and item.with_kornia:
        difference = np.abs(found - np.asarray(item.with_kornia(), float)).mean()
        if difference > KORNIA_LEEWAY * (255 if found.dtype == np.uint8 else 1 / min(STD)):
            sys.exit(f"pixgraph and kornia-rs differ by {difference} on average for {item.params}")


def main() -> None:
    cv2.setNumThreads(1)
    header = ["workload", "new, ms", "repeated, ms", "peer, ms", "new over repeated"]
    header += ["speed over the peer's", "kornia-rs, ms", "speed over kornia-rs's"]
    print(f"| {' | '.join(header)} |\n" + "| --- " * len(header) + "|")
    for name, workload in workloads().items():
        if name not in (sys.argv[1:] or [name]):
            continue
        # Drawing and checking are kept apart from the timings, since they would empty the caches.
        items = [workload.draw() for _ in range(1 + workload.items)]
        # The first item also builds the kernels that all others share.
        times = [measure(workload, item) for item in items][1:]
        for item in items:
            check(workload, item)
        new, repeated, on_peer, *on_kornia = (
            f"{1e3 * statistics.median(column):.3g}" for column in zip(*times)
        )
        cost = statistics.median(row[0] / row[1] for row in times)
        speed, *over_kornia = (
            f"{statistics.median(row[column] / row[0] for row in times):.2f}"
            for column in range(2, len(times[0]))
        )
        cells = [
            f"`{name}`",
            new,
            repeated,
            f"{workload.peer_name} {on_peer}",
            f"{cost:.2f}",
            speed,
        ]
        print(f"| {' | '.join(cells + (on_kornia + over_kornia or ['', '']))} |")


if __name__ == "__main__":
    main()
