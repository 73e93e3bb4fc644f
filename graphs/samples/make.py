"""Writes the sample pictures beside this script, from the photographs that scikit-image ships."""

from pathlib import Path

import cv2
import numpy as np
import skimage.data

HERE = Path(__file__).parent
FIGURE = [(0, 250), (60, 160), (150, 105), (180, 58), (245, 58), (280, 95), (280, 132), (332, 132),
          (340, 200), (310, 240), (305, 290), (280, 290), (275, 240), (240, 285), (200, 315),
          (158, 385), (158, 511), (0, 511)]  # fmt: skip
TRIPOD = [((290, 290), (290, 325)), ((287, 320), (240, 511)), ((296, 320), (296, 490)),
          ((303, 320), (402, 511))]  # fmt: skip
STEP_X, STEP_Y = 4, 3


def moved(photo: np.ndarray) -> np.ndarray:
    """The photograph with the man and his tripod a few pixels on, and the background still."""
    mask = np.zeros(photo.shape, np.uint8)
    cv2.fillPoly(mask, [np.array(FIGURE)], 255)
    for start, end in TRIPOD:
        cv2.line(mask, start, end, 255, 10)
    weight = cv2.GaussianBlur(cv2.dilate(mask, np.ones((9, 9))), (0, 0), 2) / np.float32(255)
    y, x = np.indices(photo.shape, np.float32)
    x, y = x - STEP_X * weight, y - STEP_Y * weight
    return cv2.remap(photo, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def micrograph(side: int = 256, count: int = 40) -> np.ndarray:
    """Blurred points of light on an uneven background, with the shot noise of a 16-bit camera."""
    random = np.random.default_rng(7)
    y, x = np.indices((side, side))
    light = 400 + 900 * np.exp(-((x - 0.6 * side) ** 2 + (y - 0.4 * side) ** 2) / (0.2 * side**2))
    for spot_x, spot_y in random.uniform(4, side - 4, (count, 2)):
        light += random.uniform(800, 3000) * np.exp(-((x - spot_x) ** 2 + (y - spot_y) ** 2) / 4.5)
    return random.poisson(light).astype(np.uint16)


def nuclei(side: int = 320, count: int = 70) -> np.ndarray:
    """Grainy ellipses, of which some touch, on an uneven background, as a 12-bit camera sees them."""
    random, centres = np.random.default_rng(3), []
    while len(centres) < count:
        centre = random.uniform(0, side, 2)
        if all(np.hypot(*(centre - other)) > 19 for other in centres):
            centres.append(centre)
    light = np.zeros((side, side))
    for centre in centres:
        axes = random.uniform([21, 17], [27, 22])
        cv2.ellipse(light, (centre, axes, random.uniform(0, 180)), random.uniform(1100, 1900), -1)
    light *= 1 + cv2.GaussianBlur(random.normal(0, 0.5, light.shape), (0, 0), 1.5)
    glow = 200 + np.add.outer(np.linspace(0, 500, side), np.linspace(0, 900, side))
    return random.poisson(glow + cv2.GaussianBlur(light, (0, 0), 1.2)).astype(np.uint16)


def page() -> np.ndarray:
    """A label with printed lines, lit from one side."""
    paper = np.full((200, 480), 235, np.uint8)
    lines = [
        "Flange bearing, 40 mm",
        "Batch 2231, lot 17",
        "Serial 80-4417-B",
        "Checked and passed",
    ]
    for number, line in enumerate(lines):
        cv2.putText(
            paper, line, (24, 44 + 42 * number), cv2.FONT_HERSHEY_SIMPLEX, 1, 70, 1, cv2.LINE_AA
        )
    light = np.outer(np.linspace(1, 0.75, 200), np.linspace(0.35, 1, 480))
    return np.random.default_rng(5).normal(paper * light, 2).astype(np.uint8)


if __name__ == "__main__":
    camera, smallest = skimage.data.camera(), [cv2.IMWRITE_PNG_COMPRESSION, 9]
    cv2.imwrite(str(HERE / "before.png"), camera, smallest)
    cv2.imwrite(str(HERE / "after.png"), moved(camera), smallest)
    coffee = cv2.cvtColor(skimage.data.coffee(), cv2.COLOR_RGB2BGR)
    cv2.imwrite(str(HERE / "coffee.jpg"), coffee, [cv2.IMWRITE_JPEG_QUALITY, 90])
    cv2.imwrite(str(HERE / "micrograph.png"), micrograph(), smallest)
    cv2.imwrite(str(HERE / "nuclei.png"), nuclei(), smallest)
    cv2.imwrite(str(HERE / "page.png"), page(), smallest)
    cv2.imwrite(str(HERE / "word.png"), page()[102:134, 20:110], smallest)
