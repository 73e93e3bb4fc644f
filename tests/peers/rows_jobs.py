"""The shipped graphs, against the same jobs in OpenCV and Pillow."""

import re

import cv2
import numpy as np
from pictures import COLOUR, GREY, photo
from PIL import Image
from program import ROOT, run, run_list
from rows import row
from rows_features import in_order, keypoints, labelled, table


def nodes_of(job, *inputs):
    """The nodes of a shipped graph with its default parameters, reading "a" and "b"."""
    text = re.sub("//.*", "", (ROOT / f"graphs/{job}.ron").read_text())
    params, nodes = re.search(
        r"params: \{(.*?)\},\s*nodes: \{(.*)\},", text, re.DOTALL
    ).groups()
    for name, value in re.findall(r'"(\w+)": ([\d.]+)', params):
        nodes = nodes.replace(f'"${name}"', value)
    for name, letter in zip(inputs, "ab", strict=False):
        nodes = nodes.replace(f'"{name}"', f'"{letter}"')
    return nodes.strip()


@row("`motion-boxes.ron`, `edges.ron`", "the same calls in OpenCV")
def motion_boxes_and_edges():
    frames = [photo("before.png"), photo("after.png")]
    smooth = [cv2.GaussianBlur(frame, (5, 5), 0) for frame in frames]
    moved = cv2.dilate(np.uint8(cv2.absdiff(*smooth) > 25), np.ones((7, 7), np.uint8))
    boxes = labelled(moved, 8)[0].astype(np.float64)
    items = run_list(
        nodes_of("motion-boxes", "before", "after"), *frames, output="boxes"
    )
    yield table(items, "x", "y", "width", "height", "area"), boxes[boxes[:, 4] >= 100]
    yield (
        run(nodes_of("edges", "picture"), frames[0], output="edges"),
        cv2.Canny(smooth[0], 50, 150),
    )


@row("`slam-features.ron`", "`resize` and `FastFeatureDetector` on each level")
def slam_features():
    level = frame = GREY[0]
    items = run_list(nodes_of("slam-features", "frame"), frame, output="features")
    for number in range(8):
        level = cv2.resize(
            level, [round(side / 1.2**number) for side in frame.shape[::-1]]
        )
        cells = {}
        for point in in_order(keypoints(level, 20, True)):
            cells.setdefault((point[0] // 64, point[1] // 64), []).append(point)
        ours = [item for item in items if item["level"] == number]
        yield (
            table(ours, "level_x", "level_y", "score"),
            in_order([point for cell in cells.values() for point in cell[:2]]),
        )


@row(
    "`imagenet.ron`, `detector-input.ron`",
    "torchvision's and Ultralytics' steps, with Pillow and OpenCV",
    most=1e-6,
    reason="they divide by 255, and `scale` multiplies",
)
def network_inputs():
    picture, white = COLOUR[0], np.float32(255)
    small = Image.fromarray(picture).resize((460, 256), Image.Resampling.BILINEAR)
    unit = np.asarray(small.crop((118, 16, 342, 240))) / white
    mean, std = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    yield (
        run(nodes_of("imagenet", "picture"), picture, output="tensor"),
        ((unit - mean) / std).transpose(2, 0, 1),
    )
    box = np.full((640, 640, 3), 114, np.uint8)
    box[142:498] = cv2.resize(picture, (640, 356))
    yield (
        run(nodes_of("detector-input", "frame"), picture, output="tensor"),
        (box / white).transpose(2, 0, 1),
    )


@row("`spots.ron`: the pixels", "`GaussianBlur`, `dilate` and `compare`")
def spots():
    micrograph = photo("micrograph.png")
    sharp, background = (
        cv2.GaussianBlur(np.float32(micrograph), (0, 0), sigma) for sigma in [1.5, 2.4]
    )
    difference = sharp - background
    peaks = (difference == cv2.dilate(difference, None)) & (difference > 100)
    items = run_list(nodes_of("spots", "micrograph"), micrograph, output="spots")
    yield sorted(table(items, "y", "x").tolist()), np.argwhere(peaks).astype(np.float64)


@row(
    "`clip.ron`",
    "the steps of Hugging Face's processor, with Pillow",
    most=1e-6,
    reason="they divide by 255, and `scale` multiplies",
)
def clip():
    mean = np.float32([0.48145466, 0.4578275, 0.40821073])
    std = np.float32([0.26862954, 0.26130258, 0.27577711])
    # The spare lengths are 3, which torchvision would round up, and 98.
    for size in [(305, 300), (313, 451)]:
        image = Image.fromarray(COLOUR[0]).resize(size)
        width, height = (224 * side // min(size) for side in size)
        left, top = (width - 224) // 2, (height - 224) // 2
        small = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
        unit = small[top : top + 224, left : left + 224] / np.float32(255)
        yield (
            run(nodes_of("clip", "picture"), np.asarray(image), output="tensor"),
            ((unit - mean) / std).transpose(2, 0, 1),
        )
