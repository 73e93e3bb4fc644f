"""Made-up training data: pictures of about 500 x 380, whose JPEG files have about 98 kB."""

from pathlib import Path

import numpy as np
from PIL import Image
from sample_data import GRAPHS, Array, generator


def pictures(count: int) -> list[Array]:
    """Parts of a photograph, with a camera's grain."""
    photo, made = Image.open(GRAPHS / "samples/coffee.jpg"), []
    for _ in range(count):
        size = int(generator.integers(440, 560)), int(generator.integers(330, 430))
        left, top = generator.uniform(0, 60, 2)
        part = np.asarray(photo.resize(size, box=(left, top, *photo.size)))
        grain = generator.integers(-7, 8, (*size[::-1], 1), np.int16)
        made.append(np.clip(part + grain, 0, 255).astype(np.uint8))
    return made


def jpeg_files(folder: Path, count: int) -> list[Path]:
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, picture in zip(paths, pictures(count), strict=True):
        Image.fromarray(picture).save(path, quality=94)
    return paths


def photographs(folder: Path, count: int) -> list[Path]:
    """Files of 4032 x 3024 and about 3 MB, as a phone writes."""
    photo, paths = Image.open(GRAPHS / "samples/coffee.jpg"), [folder / f"large-{n}.jpg" for n in range(count)]
    for number, path in enumerate(paths):
        large = np.asarray(photo.resize((4032, 3024), box=(9 * number, 0, *photo.size)))
        grain = generator.integers(-7, 8, (3024, 4032, 1), np.int16)
        Image.fromarray(np.clip(large + grain, 0, 255).astype(np.uint8)).save(path, quality=92)
    return paths
