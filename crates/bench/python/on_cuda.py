"""Calls from Python on CUDA tensors, beside PyTorch.

A time is that of one call in a run of several that is then waited for, so it is the larger of the host's
share and the device's. The entrants take turns, and their results must agree.
Usage: on_cuda.py [WORKLOAD...]
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pixgraph
import torch
from sample_data import GRAPHS, MEAN, STD, frame_of, raw_tensor
from torch.nn import functional
from torchvision.ops import batched_nms, box_convert, roi_align
from torchvision.transforms.v2 import functional as transforms

Tensor = Any
Call = Callable[[], Tensor]

ROUNDS = 9
RAGGED = f"""Pipeline(inputs: {{"a": Image()}}, params: {{"x": 0, "y": 0, "width": 1, "height": 1}},
    nodes: {{
        "crop": Crop(input: "a", x: "$x", y: "$y", width: "$width", height: "$height"),
        "small": Scale(input: "crop", size: Exact(224, 224), antialias: true),
        "floats": Normalize(input: "small", scale: {1 / 255}, mean: {MEAN}, std: {STD}),
        "out": Planar(input: "floats"),
    }}, outputs: ["out"])"""

generator = np.random.default_rng(0)


@dataclass
class Race:
    ours: Call
    peers: dict[str, Call]
    # The largest difference that a peer's own rounding explains.
    leeway: float = 1.001 / 255
    calls: int = 10


def tiled(height: int, width: int) -> Tensor:
    return torch.from_numpy(frame_of(width, height))


def letterboxed(frames: Tensor) -> Tensor:
    """`detector-input`, for frames with sides of 16 to 9."""
    small = functional.interpolate(frames.permute(0, 3, 1, 2).float(), (360, 640), mode="bilinear")
    return functional.pad(small * (1 / 255), (0, 0, 140, 140), value=114 / 255).contiguous()


def detector(frames: Tensor, device: str = "auto", **keywords: Any) -> Call:
    pipeline = pixgraph.load(GRAPHS / "detector-input.ron", device)
    return lambda: pipeline.run(frames, outputs="tensor", **keywords)["tensor"]


def detector_input() -> Race:
    frames = torch.stack([tiled(1080, 1920).cuda()] * 32)
    ours, compiled = detector(frames), torch.compile(letterboxed, dynamic=False)
    peers = {"eager": lambda: letterboxed(frames), "torch.compile": lambda: compiled(frames)}
    return Race(lambda: torch.from_dlpack(ours()), peers)


def from_host() -> Race:
    frames = torch.stack([tiled(1080, 1920)] * 32)
    out = torch.empty(32, 3, 640, 640, device="cuda")
    peers = {"upload and eager": lambda: letterboxed(frames.cuda())}
    return Race(detector(frames.numpy(), out=out), peers, calls=2)


def host_to_host() -> Race:
    frames = torch.stack([tiled(1080, 1920)] * 32)
    ours = detector(frames.numpy(), "cuda")
    peers = {"upload, eager and download": lambda: letterboxed(frames.cuda()).cpu()}
    return Race(lambda: torch.from_numpy(ours()), peers, calls=1)


def small_call(into_out: bool) -> Race:
    text = '(inputs: {"a": Image()}, nodes: {"out": Not(input: "a")}, outputs: ["out"])'
    pipeline, frame = pixgraph.loads(text), tiled(64, 64).cuda()
    out = torch.empty_like(frame)

    def ours() -> Tensor:
        if into_out:
            return pipeline.run(frame, out=out)["out"]
        return torch.from_dlpack(pipeline.run(frame)["out"])

    return Race(ours, {"one eager operator": lambda: ~frame}, leeway=0, calls=1000)


def ragged() -> Race:
    sizes = generator.integers([400, 300], [600, 460], (256, 2))
    pictures = [tiled(height, width).cuda() for width, height in sizes]
    planar = [picture.permute(2, 0, 1).contiguous() for picture in pictures]

    def draw() -> Any:
        """Rows of x, y, width and height, as `RandomResizedCrop` draws them."""
        area = sizes.prod(axis=1) * generator.uniform(0.08, 1, len(sizes))
        ratio = (4 / 3) ** generator.uniform(-1, 1, len(sizes))
        sides = np.minimum(np.sqrt([area * ratio, area / ratio]).T.astype(int), sizes)
        return np.hstack([generator.integers(sizes - sides + 1), sides])

    pipeline, drawn = pixgraph.loads(RAGGED), [draw() for _ in range(64)]
    own_crops, *peers_crops = (itertools.cycle(drawn) for _ in range(3))

    def ours() -> Tensor:
        params = dict(zip(("x", "y", "width", "height"), next(own_crops).T, strict=True))
        return torch.from_dlpack(pipeline.run(pictures, params=params)["out"])

    def resized(crops: Any) -> Iterator[Tensor]:
        for picture, (x, y, width, height) in zip(planar, next(crops).tolist(), strict=True):
            yield transforms.resized_crop(picture, y, x, height, width, [224, 224], antialias=True)

    def normalized(pixels: Tensor) -> Tensor:
        floats = transforms.to_dtype(pixels, torch.float32, scale=True)
        return transforms.normalize(floats, MEAN, STD, inplace=True)

    peers = {
        "picture by picture": lambda: torch.stack([*map(normalized, resized(peers_crops[0]))]),
        "normalised together": lambda: normalized(torch.stack([*resized(peers_crops[1])])),
    }
    return Race(ours, peers, leeway=1.001 / (255 * min(STD)), calls=3)


def detections(batch: int) -> Race:
    frames = torch.stack([tiled(1080, 1920).cuda()] * batch)
    raws = [np.stack([raw_tensor(objects) for _ in range(batch)]) for objects in range(16, 26)]
    own, other = (itertools.cycle([torch.from_numpy(it).cuda() for it in raws]) for _ in range(2))
    pipeline = pixgraph.load(GRAPHS / "detections.ron")
    mean, std = (255 * torch.tensor(it, device="cuda")[:, None, None] for it in (MEAN, STD))
    bars = torch.tensor([0, 140, 0, 140], device="cuda")

    def ours() -> Tensor:
        results = pipeline.run(frame=frames, raw=next(own), outputs="crops")
        return torch.from_dlpack(results["crops"])

    def with_torchvision() -> Tensor:
        """One suppression serves the whole batch."""
        raw = next(other)[:, 0]
        scores, classes = raw[:, 4:].max(dim=1)
        found = frame, place = (scores > 0.25).nonzero(as_tuple=True)
        boxes = box_convert(raw[frame, :4, place], "cxcywh", "xyxy")
        kept = batched_nms(boxes, scores[found], frame * 80 + classes[found], 0.45)
        if batch > 1:
            kept = kept[frame[kept].argsort(stable=True)]
        regions = torch.cat([frame[kept, None], (boxes[kept] - bars) * 3], dim=1)
        pixels = frames.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
        crops = roi_align(pixels, regions, 224, sampling_ratio=1, aligned=True)
        return crops.sub_(mean).div_(std)

    peers = {"`batched_nms` and `roi_align`": with_torchvision}
    return Race(ours, peers, leeway=1.001 / (255 * min(STD)))


WORKLOADS: dict[str, Callable[[], Race]] = {
    "detector-input": detector_input,
    "ragged": ragged,
    "detections": lambda: detections(1),
    "detections-16": lambda: detections(16),
    "small-call": lambda: small_call(into_out=False),
    "small-call-into-out": lambda: small_call(into_out=True),
    "from-host": from_host,
    "host-to-host": host_to_host,
}


def seconds_of(call: Call, calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def main() -> None:
    print(f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}.\n")
    print(
        "| workload | pixgraph, ms | PyTorch's form | its ms | speed over that |\n"
        + "| --- " * 5
        + "|"
    )
    for name in sys.argv[1:] or WORKLOADS:
        race = WORKLOADS[name]()
        found = race.ours().float()
        for form, peer in race.peers.items():
            if (difference := (found - peer()).abs().max()) > race.leeway:
                sys.exit(f"in `{name}`, pixgraph and `{form}` differ by {difference}")
        entrants = [race.ours, *race.peers.values()]
        # The first round warms up.
        rounds = [[seconds_of(it, race.calls) for it in entrants] for _ in range(1 + ROUNDS)][1:]
        ours, *peers = (f"{1e3 * statistics.median(it):.3g}" for it in zip(*rounds, strict=True))
        for column, (form, theirs) in enumerate(zip(race.peers, peers, strict=True), 1):
            speed = statistics.median(row[column] / row[0] for row in rounds)
            print(f"| `{name}` | {ours} | {form} | {theirs} | {speed:.2f} |", flush=True)


if __name__ == "__main__":
    main()
