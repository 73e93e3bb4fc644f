"""From JPEG files to batches of normalised crops, on all cores, beside PyTorch's `DataLoader`; and a ResNet-50 trained on them.

An epoch has each of 1,024 files several times. Without a GPU, the batches stay on the host and nothing is trained.
Usage: train.py [REPEATS]
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import Any

import pixgraph
import torch
import torchvision
from PIL import Image
from sample_data import GRAPHS, MEAN, STD
from torchvision.transforms import v2
from training_data import jpeg_files

BATCH, ROUNDS, CORES = 256, 3, len(os.sched_getaffinity(0))
HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "cpu"
HEADING = f"| {CORES} cores, {DEVICE} | pictures a second | busy cores |\n| --- | --- | --- |"

Epoch = Callable[[], Iterable[Any]]


class Files(torch.utils.data.Dataset):
    def __init__(self, files: Sequence[Path], read: Callable[[Path], Any], steps: Sequence[Any]) -> None:
        self.files, self.read, self.steps = files, read, v2.Compose(steps)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:
        return self.steps(self.read(self.files[index]))


def data_loader(files: Sequence[Path], read: Callable[[Path], Any], normalizes_late: bool) -> Epoch:
    """Normalising a whole batch on the device spares the workers, and three quarters of the copies."""
    first = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), v2.ToImage()]
    last = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    data = Files(files, read, first if normalizes_late else first + last)
    loader = torch.utils.data.DataLoader(
        data, BATCH, shuffle=True, num_workers=max(CORES - 1, 2), pin_memory=HAS_GPU, persistent_workers=True
    )
    finish = v2.Compose(last) if normalizes_late else lambda batch: batch
    return lambda: (finish(batch.to(DEVICE, non_blocking=True)) for batch in loader)


def ours(files: Sequence[Path], recipe: str, device: str, threads: int = CORES) -> Epoch:
    loader = pixgraph.Loader(pixgraph.load(GRAPHS / f"train-{recipe}.ron", device, threads=threads), files, BATCH, shuffle=True)
    return lambda: (torch.from_dlpack(batch["tensor"]) for batch in loader)


def decoding(files: Sequence[Path]) -> Epoch:
    def read(share: Sequence[Path]) -> None:
        for file in share:
            pixgraph.read_image(file)

    return lambda: ThreadPoolExecutor(CORES).map(read, [files[n::64] for n in range(64)])


def training(network: str, epoch: Epoch) -> Epoch:
    torch.backends.cudnn.benchmark = True
    model = torchvision.models.get_model(network).to(DEVICE, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    labels = torch.zeros(BATCH, dtype=torch.long, device=DEVICE)

    def step(batch: Any) -> None:
        with torch.autocast(DEVICE, torch.bfloat16):
            logits = model(batch.contiguous(memory_format=torch.channels_last))
        torch.nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
        optimizer.zero_grad()

    return lambda: map(step, epoch())


def rate(epoch: Epoch, count: int) -> tuple[float, float]:
    """Pictures a second, and how many cores this process kept busy."""
    start, worked = time.perf_counter(), time.process_time()
    for _ in epoch():
        pass
    if HAS_GPU:
        torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    return count / seconds, (time.process_time() - worked) / seconds


def report(entrants: dict[str, Epoch], count: int) -> None:
    """The first round warms up."""
    rounds = [[rate(epoch, count) for epoch in entrants.values()] for _ in range(1 + ROUNDS)][1:]
    for name, rates in zip(entrants, zip(*rounds, strict=True), strict=True):
        speed, cores = map(statistics.median, zip(*rates, strict=True))
        print(f"| {name} | {speed:,.0f} | {cores:.1f} |", flush=True)


def report_training(network: str, files: Sequence[Path]) -> None:
    loader = ours(files, "imagenet", DEVICE, 4)
    batch = next(iter(loader()))
    entrants = {
        f"{network} on a constant batch": training(network, lambda: repeat(batch, len(files) // BATCH)),
        f"{network} from the `Loader`": training(network, loader),
    }
    report(entrants, len(files))


def main(files: Sequence[Path]) -> None:
    print(HEADING)
    decoder = torchvision.io.decode_image
    entrants = {
        "`DataLoader`, Pillow": data_loader(files, Image.open, False),
        "`DataLoader`, torchvision's decoder": data_loader(files, decoder, False),
        "`DataLoader`, the same, normalised on the device": data_loader(files, decoder, True),
        "pixgraph, decoding alone": decoding(files),
        "`Loader`, `train-imagenet`": ours(files, "imagenet", DEVICE),
        "`Loader`, `train-trivial-augment`": ours(files, "trivial-augment", DEVICE),
    }
    if HAS_GPU:
        entrants["`Loader`, `train-imagenet` on the CPU"] = ours(files, "imagenet", "cpu")
    report(entrants, len(files))
    if HAS_GPU:
        report_training("resnet50", files[: len(files) // 2])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(jpeg_files(Path(folder), 1024) * int(sys.argv[1] if sys.argv[1:] else 15))
