"""Writes the pictures of jobs.md, by running its commands with the `pixgraph` on the PATH."""

import csv
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


def from_unit(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8))


def ringed_spots(table: Path) -> Image.Image:
    counts = np.asarray(Image.open(ROOT / "graphs/samples/micrograph.png"))
    picture = from_unit(counts / counts.max()).convert("RGB")
    for spot in csv.DictReader(table.read_text().splitlines()):
        centre = int(spot["x"]), int(spot["y"])
        ImageDraw.Draw(picture).circle(centre, 6, outline="yellow")
    return picture


def main(work: Path) -> None:
    (work / "graphs").symlink_to(ROOT / "graphs")
    page = (HERE.parent / "jobs.md").read_text()
    for command in re.findall("```sh\n(.*?)```", page, re.DOTALL):
        subprocess.run(command, shell=True, cwd=work, check=True)
    detector, classifier = (
        np.load(work / f"{job}.npy").transpose(1, 2, 0)
        for job in ["detector-input", "imagenet"]
    )
    pictures = {
        "detector-input": from_unit(detector).reduce(2),
        "imagenet": from_unit(classifier * STD + MEAN),
        "spots": ringed_spots(work / "spots.csv"),
    }
    pictures["track"] = Image.open(work / "tracks/before.png").resize((384, 384))
    pictures["inspect"] = Image.open(work / "inspect.png")
    for job in ["motion-boxes", "slam-features", "corners", "orb", "nuclei"]:
        pictures[job] = Image.open(work / f"{job}.png").resize((384, 384))
    for job, picture in pictures.items():
        picture.save(HERE / f"{job}.jpg", quality=80, subsampling=0, optimize=True)
    Image.open(work / "edges.png").convert("1").save(HERE / "edges.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
