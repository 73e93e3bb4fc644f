"""Where the picture lies in the results of `detector-input` and `imagenet`."""

from dataclasses import dataclass

import numpy as np

from protocol import Task

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])
# Normalising a channel is one multiplication and one addition.
IMAGENET_SCALE = (1 / (255 * IMAGENET_DEVIATION)).astype(np.float32)
IMAGENET_OFFSET = (-IMAGENET_MEAN / IMAGENET_DEVIATION).astype(np.float32)


@dataclass(frozen=True)
class Letterbox:
    """A picture of `size` at `left` and `top`, in a box that is otherwise `fill`."""

    width: int
    height: int
    fill: int
    size: tuple[int, int]
    left: int
    top: int

    @classmethod
    def of(cls, task: Task) -> "Letterbox":
        """The box of a task."""
        width, height, fill = (int(task.params[name]) for name in ["width", "height", "fill"])
        rows, columns = task.frames[0].shape[:2]
        scale = min(width / columns, height / rows)
        size = round(columns * scale), round(rows * scale)
        return cls(width, height, fill, size, (width - size[0]) // 2, (height - size[1]) // 2)

    @property
    def rows(self) -> slice:
        """The rows of the picture."""
        return slice(self.top, self.top + self.size[1])

    @property
    def columns(self) -> slice:
        """Its columns."""
        return slice(self.left, self.left + self.size[0])

    @property
    def margins(self) -> tuple[int, int, int, int]:
        """The padding above, below, to the left and to the right."""
        return (
            self.top,
            self.height - self.rows.stop,
            self.left,
            self.width - self.columns.stop,
        )


@dataclass(frozen=True)
class CentreCrop:
    """A picture that is scaled to `size`, and then cut to `box`, which is `source` in the input.

    Boxes are left, top, right and bottom.
    """

    side: int
    size: tuple[int, int]
    box: tuple[int, int, int, int]
    source: tuple[float, float, float, float]

    @classmethod
    def of(cls, task: Task) -> "CentreCrop":
        """The crop of a task."""
        shorter, side = int(task.params["resize"]), int(task.params["crop"])
        rows, columns = task.frames[0].shape[:2]
        width, height = (shorter * length // min(rows, columns) for length in (columns, rows))
        left, top = round((width - side) / 2), round((height - side) / 2)
        across, down = columns / width, rows / height
        source = left * across, top * down, (left + side) * across, (top + side) * down
        return cls(side, (width, height), (left, top, left + side, top + side), source)
