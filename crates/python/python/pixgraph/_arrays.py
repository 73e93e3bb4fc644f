"""Other libraries' images as numpy arrays over the same memory."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._errors import InputError

ELEMENTS: dict[np.dtype[Any], str] = {
    np.dtype(code): f"{code[0].upper()}{8 * int(code[1])}"
    for code in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4")
}

# For each mode that Pillow shares: the sample type, the samples that a pixel takes in Pillow's
# memory, and which of them are its channels.
_PILLOW_LAYOUTS: dict[str, tuple[str, int, slice]] = {
    "L": ("u1", 1, slice(1)),
    "LA": ("u1", 4, slice(0, 4, 3)),
    "RGB": ("u1", 4, slice(3)),
    "RGBA": ("u1", 4, slice(4)),
    "I;16": ("u2", 1, slice(1)),
    "I": ("i4", 1, slice(1)),
    "F": ("f4", 1, slice(1)),
}


def element_name(dtype: DTypeLike, what: str) -> str:
    """The name that a pipeline file has for a numpy type."""
    dtype = np.dtype(dtype)
    if dtype in ELEMENTS:
        return ELEMENTS[dtype]
    native = dtype.newbyteorder("=")
    nearest = native if native in ELEMENTS else "uint8" if dtype.kind == "b" else "float32"
    raise InputError(
        f"{what} is {dtype}, but must be an integer type, float16 or float32, in this machine's "
        f"byte order; convert it with .astype(np.{nearest})"
    )


def is_pillow(value: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def as_array(value: Any, what: str) -> NDArray[Any]:
    """An array of a supported type. Messages call it `what`."""
    if isinstance(value, np.ndarray):
        array = value
    elif is_pillow(value):
        array = _of_pillow(value)
    else:
        array = _of_protocol(value, what)
    element_name(array.dtype, what)
    return array


def _of_protocol(value: Any, what: str) -> NDArray[Any]:
    try:
        if hasattr(value, "__dlpack__"):
            # torch shares no tensor that takes part in a gradient.
            shared = value.detach() if getattr(value, "requires_grad", False) else value
            return np.from_dlpack(shared)
        if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
            return np.asarray(value)
        return np.asarray(memoryview(value))
    except (BufferError, RuntimeError, TypeError) as error:
        hint = f" of a type that numpy has ({error})" if hasattr(value, "__dlpack__") else ""
        if isinstance(value, int | float):
            hint = "; parameters go in `params`"
        raise InputError(
            f"{what} is of type {type(value).__name__}, but must be a numpy array, a Pillow image "
            f"or a tensor on the CPU{hint}"
        ) from error


def _of_pillow(image: Any) -> NDArray[Any]:
    if image.mode.startswith("I;16") and image.mode != "I;16":
        return np.asarray(image).astype(np.uint16)
    if image.mode not in _PILLOW_LAYOUTS:
        colour = "L" if image.mode in ("1", "La") else "RGB"
        image = image.convert(colour + "A" * image.has_transparency_data)
    image.load()
    # A read-only image lies in memory that is not Pillow's, which its Arrow export cannot handle.
    is_packed = sys.modules["PIL.Image"].core.get_alignment() == 1
    if (
        image.readonly
        or not is_packed
        or 0 in image.size
        or not hasattr(image, "__arrow_c_array__")
    ):
        return np.asarray(image)
    code, step, channels = _PILLOW_LAYOUTS[image.mode]
    try:
        memory = _native.arrow_bytes(image.__arrow_c_array__()[1], np.dtype(code).itemsize)
    except ValueError:
        # Pillow keeps a large image in several blocks.
        return np.asarray(image)
    return np.ndarray((image.height, image.width, step), code, memory)[..., channels]
