"""Pillow's images as numpy arrays, with the samples that their files give by path."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

_DESCRIPTION_TAG = 270

# For each mode that Pillow shares: the sample type, the samples that a pixel takes in Pillow's
# memory, and which of them are its channels.
_LAYOUTS: dict[str, tuple[str, int, slice]] = {
    "L": ("u1", 1, slice(1)),
    "P": ("u1", 1, slice(1)),
    "LA": ("u1", 4, slice(0, 4, 3)),
    "RGB": ("u1", 4, slice(3)),
    "RGBA": ("u1", 4, slice(4)),
    "I;16": ("u2", 1, slice(1)),
    "I": ("i4", 1, slice(1)),
    "F": ("f4", 1, slice(1)),
}


def is_pillow(value: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def pillow_input(image: Any) -> tuple[object, ...]:
    """The image in the form that the extension takes, with its stored values where those differ."""
    picture = pillow_array(image)
    if image.mode == "1":
        return ("readings", picture, "Unscaled", picture // 255)
    if image.mode not in ("P", "PA"):
        return ("picture", picture)
    indices = _samples(image if image.mode == "P" else image.getchannel(0))
    if _is_microscopy(image):
        return ("readings", indices, "Display", picture)
    return ("readings", picture, "Indices", indices)


def pillow_array(image: Any) -> NDArray[Any]:
    """Its grey or RGB samples, with alpha if it has any transparency."""
    if image.mode == "P" and image.format == "BMP" and _has_gray_palette(image):
        return _samples(image.convert("L"))
    # Pillow widens 16-bit netpbm files, and before version 10 PNG files too.
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PPM", "PNG")):
        gray = _samples(image) if image.mode == "I;16" else np.asarray(image).astype(np.uint16)
        if "transparency" not in image.info:
            return gray
        return np.dstack([gray, (gray != image.info["transparency"]) * np.uint16(65535)])
    if image.mode in ("I", "F"):
        return _samples(image)
    colour = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode = colour + "A" * image.has_transparency_data
    return _samples(image if image.mode == mode else image.convert(mode))


def _has_gray_palette(image: Any) -> bool:
    palette = image.getpalette()
    return bool(palette[0::3] == palette[1::3] == palette[2::3])


def _is_microscopy(image: Any) -> bool:
    """Whether its palette only says how to show measurements."""
    description = str(getattr(image, "tag_v2", {}).get(_DESCRIPTION_TAG, ""))
    return description.startswith("ImageJ=") or description.rstrip().endswith("OME>")


def _samples(image: Any) -> NDArray[Any]:
    """An image of one of the modes of `_LAYOUTS`, in place if Pillow can lend it."""
    image.load()
    is_packed = sys.modules["PIL.Image"].core.get_alignment() == 1
    # A read-only image lies in memory that is not Pillow's, which its Arrow export cannot handle.
    if (
        image.readonly
        or not is_packed
        or 0 in image.size
        or not hasattr(image, "__arrow_c_array__")
    ):
        return np.asarray(image)
    code, step, channels = _LAYOUTS[image.mode]
    try:
        memory = _native.arrow_bytes(image.__arrow_c_array__()[1], np.dtype(code).itemsize)
    except ValueError:
        # Pillow keeps a large image in several blocks.
        return np.asarray(image)
    return np.ndarray((image.height, image.width, step), code, memory)[..., channels]
