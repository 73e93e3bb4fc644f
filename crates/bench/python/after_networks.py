"""The graphs that follow a network, from Python on one thread, beside NumPy and OpenCV.

The inputs change with every call. The entrants take turns, and their results must agree.
Usage: after_networks.py [WORKLOAD...]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
import pixgraph
from racing import Race, report
from sample_data import GRAPHS, MEAN, STD, Array, frame_of, heat_maps, raw_tensor

TABLES: Any = np.float32((np.arange(256) / 255 - np.c_[MEAN]) / np.c_[STD])


def job(name: str, output: str) -> Callable[..., Any]:
    pipeline = pixgraph.load(GRAPHS / f"{name}.ron", "cpu", threads=1)
    return lambda **inputs: pipeline.run(inputs, outputs=output)[output]


def agree(ours: Array, theirs: Array, share: float = 0) -> bool:
    """Whether at most this share of their numbers differ by more than 0.02."""
    if ours.dtype.names:
        ours = np.column_stack([np.sort(ours, order="channel")[it] for it in ("x", "y", "score")])
    return bool(np.mean(np.abs(ours.astype(np.float32) - theirs) > 0.02) <= share)


def crops_with_opencv(frame: Array, raw: Array) -> Array:
    """For a frame with sides of 16 to 9."""
    scores = raw[0, 4:].max(axis=0)
    found, scores = raw[0][:, scores > 0.25], scores[scores > 0.25]
    boxes: Any = np.vstack([found[:2] - found[2:4] / 2, found[2:4]]).T.astype(np.float64)
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, found[4:].argmax(axis=0), 0.25, 0.45)
    boxes = (boxes[kept] - [0, 140, 0, 0]) * (frame.shape[1] / 640)
    crops = np.empty((len(boxes), 3, 224, 224), np.float32)
    for (x, y, across, down), planes in zip(boxes / [1, 1, 224, 224], crops, strict=True):
        matrix = np.array([[across, 0, x + across / 2 - 0.5], [0, down, y + down / 2 - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(frame, matrix, (224, 224), None, flags, cv2.BORDER_REPLICATE)
        for channel, table, plane in zip(cv2.split(crop), TABLES, planes, strict=True):
            cv2.LUT(channel, table, plane)
    return crops


def detections() -> Race:
    frame = frame_of(1920, 1080)
    inputs = [{"frame": frame, "raw": raw_tensor(objects)} for objects in range(12, 29)]
    return Race(2, inputs, job("detections", "crops"), crops_with_opencv, agree)


def classes_with_opencv(frame: Array, logits: Array) -> Array:
    """It keeps the best so far, so that it holds one scaled plane at a time."""
    size = frame.shape[1::-1]
    best, classes = cv2.resize(logits[0], size), np.zeros(frame.shape[:2], np.uint8)
    plane, wins = np.empty_like(best), np.empty_like(classes)
    for number in range(1, len(logits)):
        cv2.resize(logits[number], size, plane)
        cv2.compare(plane, best, cv2.CMP_GT, wins)
        cv2.max(plane, best, best)
        cv2.max(classes, np.bitwise_and(wins, number, out=wins), classes)
    return classes


def segmentation() -> Race:
    frame = frame_of(1280, 720)
    inputs = [{"frame": frame, "logits": heat_maps(80, 90, 160)} for _ in range(3)]
    nearly = partial(agree, share=1e-4)
    return Race(2, inputs, job("segmentation", "classes"), classes_with_opencv, nearly)


def best_with_numpy(heat: Array) -> Array:
    flat = heat.reshape(len(heat), -1)
    places = flat.argmax(axis=1)
    y, x = np.divmod(places, heat.shape[2])
    return np.column_stack([x, y, flat[np.arange(len(heat)), places]])


def keypoints(count: int, height: int, width: int) -> Race:
    inputs = [{"heat": heat_maps(count, height, width)} for _ in range(8)]
    return Race(1, inputs, job("keypoints", "best"), best_with_numpy, agree)


WORKLOADS: dict[str, Callable[[], Race]] = {
    "detections": detections,
    "segmentation": segmentation,
    "keypoints-17": partial(keypoints, 17, 96, 72),
    "keypoints-80": partial(keypoints, 80, 128, 128),
}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    report(WORKLOADS, sys.argv[1:])
