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
    weight = cv2.GaussianBlur(
        cv2.dilate(mask, np.ones((9, 9))), (0, 0), 2
    ) / np.float32(255)
    y, x = np.indices(photo.shape, np.float32)
    x, y = x - STEP_X * weight, y - STEP_Y * weight
    return cv2.remap(photo, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def micrograph(side: int = 256, count: int = 40) -> np.ndarray:
    """Blurred points of light on an uneven background, with the shot noise of a 16-bit camera."""
    random = np.random.default_rng(7)
    y, x = np.indices((side, side))
    light = 400 + 900 * np.exp(
        -((x - 0.6 * side) ** 2 + (y - 0.4 * side) ** 2) / (0.2 * side**2)
    )
    for spot_x, spot_y in random.uniform(4, side - 4, (count, 2)):
        light += random.uniform(800, 3000) * np.exp(
            -((x - spot_x) ** 2 + (y - spot_y) ** 2) / 4.5
        )
    return random.poisson(light).astype(np.uint16)


if __name__ == "__main__":
    camera, smallest = skimage.data.camera(), [cv2.IMWRITE_PNG_COMPRESSION, 9]
    cv2.imwrite(str(HERE / "before.png"), camera, smallest)
    cv2.imwrite(str(HERE / "after.png"), moved(camera), smallest)
    coffee = cv2.cvtColor(skimage.data.coffee(), cv2.COLOR_RGB2BGR)
    cv2.imwrite(str(HERE / "coffee.jpg"), coffee, [cv2.IMWRITE_JPEG_QUALITY, 90])
    cv2.imwrite(str(HERE / "micrograph.png"), micrograph(), smallest)
