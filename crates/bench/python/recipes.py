"""The training recipes on decoded pictures, from Python on one thread, beside Albumentations and torchvision.

Each peer has the same steps in its own quickest form. torchvision is timed on Pillow's images and on tensors.
Usage: recipes.py [WORKLOAD...]
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import albumentations as A
import cv2
import numpy as np
import pixgraph
import torch
from PIL import Image
from racing import Race, report
from sample_data import GRAPHS, MEAN, STD, Array
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2
from training_data import pictures

BOXES = np.array([[20, 30, 90, 60, 1], [200, 120, 150, 110, 2], [300, 10, 50, 200, 3]], np.float32)
JITTER = {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}


def albumentations(recipe: str) -> Callable[..., Any]:
    nearest = partial(A.Affine, interpolation=cv2.INTER_NEAREST, p=1)
    changes = [
        A.NoOp(p=1),
        *(nearest(shear={"x": (-x, x), "y": (-y, y)}) for x, y in [(44, 0), (0, 44)]),
        *(nearest(translate_px={"x": (-x, x), "y": (-y, y)}) for x, y in [(32, 0), (0, 32)]),
        nearest(rotate=(-135, 135)),
        *(A.ColorJitter(*np.eye(4)[n] * 0.99, p=1) for n in range(3)),
        A.Sharpen(p=1),
        A.Posterize((2, 7), p=1),
        A.Solarize((0, 1), p=1),
        A.AutoContrast(p=1),
        A.Equalize(p=1),
    ]
    base = [A.RandomResizedCrop((224, 224)), A.HorizontalFlip()]
    steps = {
        "imagenet": base,
        "trivial-augment": [*base, A.OneOf(changes, p=1), A.Erasing(p=0.1)],
        "objects": [
            A.RandomResizedCrop((512, 512), (0.3, 1)),
            A.HorizontalFlip(),
            A.Affine(rotate=(-10, 10), fill_mask=255),
            A.ColorJitter(**JITTER, p=0.8),
        ],
    }[recipe]
    boxes = A.BboxParams("coco", min_visibility=0.25) if recipe == "objects" else None
    compose = A.Compose([*steps, A.Normalize(MEAN, STD)], bbox_params=boxes)

    def run(photo: Array, mask: Array | None = None, objects: Array | None = None, **_: Any) -> Any:
        others = {} if mask is None else {"mask": mask, "bboxes": objects}
        return np.ascontiguousarray(compose(image=photo, **others)["image"].transpose(2, 0, 1))

    return run


def torchvision_steps(recipe: str) -> v2.Compose:
    base = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]
    fill = {tv_tensors.Mask: 255, "others": 0}
    steps = {
        "imagenet": base,
        "trivial-augment": [*base, v2.TrivialAugmentWide(), v2.ToImage(), v2.RandomErasing(0.1)],
        "objects": [
            v2.RandomResizedCrop(512, (0.3, 1)),
            v2.RandomHorizontalFlip(),
            v2.RandomApply([v2.RandomAffine(10, interpolation=InterpolationMode.BILINEAR, fill=fill)]),
            v2.SanitizeBoundingBoxes(labels_getter=None),
            v2.RandomApply([v2.ColorJitter(**JITTER)], 0.8),
        ],
    }[recipe]
    to_floats = v2.ToDtype({tv_tensors.Image: torch.float32, "others": None}, scale=True)
    return v2.Compose([*steps, v2.ToImage(), to_floats, v2.Normalize(MEAN, STD)])


def torchvision(form: str, recipe: str) -> Callable[..., Any]:
    compose = torchvision_steps(recipe)

    def run(photo: Array, mask: Array | None = None, **forms: Any) -> Any:
        if mask is None:
            return compose(forms[form])
        boxes = tv_tensors.BoundingBoxes(BOXES[:, :4], format="XYWH", canvas_size=mask.shape)
        return compose(forms[form], tv_tensors.Mask(mask), boxes)

    return run


def race(recipe: str, peer: Callable[[str], Callable[..., Any]], target: float) -> Race:
    pipeline, inputs = pixgraph.load(GRAPHS / f"train-{recipe}.ron", "cpu", threads=1), []
    for photo in pictures(100 if recipe == "objects" else 300):
        others = {"mask": photo[..., 0] // 64, "objects": BOXES} if recipe == "objects" else {}
        tensor = tv_tensors.Image(torch.from_numpy(photo).permute(2, 0, 1))
        inputs.append({"photo": photo, "pillow": Image.fromarray(photo), "tensor": tensor, **others})
    return Race(target, inputs, lambda pillow, tensor, **own: pipeline.run(own), peer(recipe))


PEERS: dict[str, tuple[Callable[[str], Callable[..., Any]], int]] = {
    "albumentations": (albumentations, 2),
    "torchvision-pillow": (partial(torchvision, "pillow"), 4),
    "torchvision-tensor": (partial(torchvision, "tensor"), 4),
}
WORKLOADS: dict[str, Callable[[], Race]] = {
    f"{recipe}/{name}": partial(race, recipe, *peer)
    for recipe in ("imagenet", "trivial-augment", "objects")
    for name, peer in PEERS.items()
}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    report(WORKLOADS, sys.argv[1:])
