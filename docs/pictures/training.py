"""Writes the sheet of training.md."""

from pathlib import Path

import numpy as np
import pixgraph
from PIL import Image, ImageDraw

HERE = Path(__file__).resolve().parent
GRAPHS = HERE.parents[1] / "graphs"
PHOTO = GRAPHS / "samples/coffee.jpg"
MEAN, STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
SIDE, COLUMNS = 112, 8


def pictures(tensors: np.ndarray) -> list[Image.Image]:
    pixels = np.rint(255 * (tensors.transpose(0, 2, 3, 1) * STD + MEAN).clip(0, 1))
    return [Image.fromarray(it).resize((SIDE, SIDE)) for it in pixels.astype(np.uint8)]


def plain(recipe: str, rows: int) -> list[Image.Image]:
    pipeline = pixgraph.load(GRAPHS / f"train-{recipe}.ron").seeded(rows)
    return pictures(pipeline.run([PHOTO] * (rows * COLUMNS))["tensor"])


def with_objects() -> list[Image.Image]:
    mask = Image.new("L", (600, 400))
    ImageDraw.Draw(mask).ellipse((170, 18, 410, 205), 1)
    item = {"photo": PHOTO, "mask": mask, "objects": [(170, 18, 241, 188, 1)]}
    pipeline = pixgraph.load(GRAPHS / "train-objects.ron")
    [batch] = pixgraph.Loader(pipeline, [item] * COLUMNS, COLUMNS, params={"side": SIDE})
    made = pictures(batch["tensor"])
    for picture, labels, boxes in zip(made, batch["labels"], batch["boxes"], strict=True):
        picture.paste("cyan", mask=Image.fromarray(np.uint8(100) * (labels[..., 0] == 1)))
        for x, y, width, height, _ in boxes.tolist():
            ImageDraw.Draw(picture).rectangle((x, y, x + width - 1, y + height - 1), outline="yellow")
    return made


if __name__ == "__main__":
    sheet = Image.new("RGB", (COLUMNS * (SIDE + 2) - 2, 4 * (SIDE + 2) - 2), "white")
    for number, picture in enumerate(plain("imagenet", 1) + plain("trivial-augment", 2) + with_objects()):
        sheet.paste(picture, (number % COLUMNS * (SIDE + 2), number // COLUMNS * (SIDE + 2)))
    sheet.save(HERE / "training.jpg", quality=80, subsampling=0, optimize=True)
