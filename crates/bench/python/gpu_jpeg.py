"""JPEG files that are decoded on the GPU, beside nvJPEG through torchvision; and a ResNet-18 trained on them.

nvJPEG is given bytes that are already in memory. Usage: gpu_jpeg.py
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pixgraph
import torch
from sample_data import GRAPHS, MEAN, STD
from torchvision.io import decode_jpeg, read_file
from torchvision.transforms import v2
from train import BATCH, HEADING, Epoch, ours, report, report_training
from training_data import jpeg_files, photographs

SHRINK = f"""Pipeline(
    inputs: {{"photo": Image(color: Rgb)}},
    nodes: {{
        "small": Scale(input: "photo", size: Exact(224, 224), antialias: true),
        "normal": Normalize(input: "small", scale: {1 / 255}, mean: {list(MEAN)}, std: {list(STD)}),
        "tensor": Planar(input: "normal"),
    }},
    outputs: ["tensor"],
)"""


def nvjpeg(files: Sequence[Path], batch: int) -> Epoch:
    contents = {file: read_file(str(file)) for file in set(files)}
    batches = [[contents[file] for file in files[n : n + batch]] for n in range(0, len(files), batch)]
    return lambda: (decode_jpeg(own, device="cuda") for own in batches)


def small_files(files: Sequence[Path]) -> None:
    entrants = {
        "nvJPEG, decoding alone": nvjpeg(files, BATCH),
        "`Loader` on CUDA, 4 threads": ours(files, "imagenet", "cuda", 4),
        "`Loader` on CUDA, all threads": ours(files, "imagenet", "cuda"),
    }
    report(entrants, len(files))
    report_training("resnet18", files)


def large_files(files: Sequence[Path]) -> None:
    finish = v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])

    def shrink(pictures: Sequence[Any]) -> Any:
        return finish(torch.stack([v2.functional.resize(picture, [224, 224]) for picture in pictures]))

    def loader(device: str) -> Epoch:
        batches = pixgraph.Loader(pixgraph.loads(SHRINK, device), files, 16)
        return lambda: batches

    decoded = nvjpeg(files, 16)
    entrants = {"12 megapixels, nvJPEG with PyTorch": lambda: map(shrink, decoded())}
    report(entrants | {f"12 megapixels, `Loader` on `{name}`": loader(name) for name in ("cuda", "opencl", "cpu")}, len(files))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(HEADING)
        small = jpeg_files(Path(folder), 1024)
        small_files(small * 16)
        large_files(photographs(Path(folder), 4) * 32)
        print(pixgraph.load(GRAPHS / "train-imagenet.ron", "cuda").profile(small[:BATCH]))
