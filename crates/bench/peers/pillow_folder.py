"""Does the job of imagenet.ron on a folder with Pillow, and prints the seconds that it took.

Usage: pillow_folder.py INPUT_FOLDER OUTPUT_FOLDER PROCESSES

Starting Python, its imports and its processes is not timed.
"""

import multiprocessing
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

SHORTER_SIDE = 256
CROP = 224
MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
STD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def convert(target: Path, source: Path) -> None:
    """Resizes, crops and normalises one file, as torchvision does."""
    picture: Image.Image = Image.open(source)
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    width, height = (SHORTER_SIDE * side // min(picture.size) for side in picture.size)
    small = picture.resize((width, height), Image.Resampling.BILINEAR)
    left, top = round((width - CROP) / 2), round((height - CROP) / 2)
    centre = np.asarray(small.crop((left, top, left + CROP, top + CROP)))
    tensor = centre.transpose(2, 0, 1).astype(np.float32, order="C")
    tensor *= 1 / (255 * STD)
    tensor -= MEAN / STD
    np.save(target / f"{source.stem}.npy", tensor)


def main() -> None:
    """Converts every file once."""
    source, target, processes = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    target.mkdir(exist_ok=True)
    files = sorted(source.iterdir())
    with multiprocessing.Pool(processes) as pool:
        pool.map(partial(convert, target), files[:processes], chunksize=1)
        start = time.perf_counter()
        pool.map(partial(convert, target), files, chunksize=4)
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
