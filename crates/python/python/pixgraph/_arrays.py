"""Other libraries' images as numpy arrays over the same memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._devices import is_on_gpu
from ._errors import InputError
from ._pillow import is_pillow, pillow_array

ELEMENTS: dict[np.dtype[Any], str] = {
    np.dtype(code): f"{code[0].upper()}{8 * int(code[1])}"
    for code in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4")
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


def encoded(value: object) -> bytes | None:
    """The content of a file, if `value` is a plain run of bytes."""
    if isinstance(value, memoryview):
        return bytes(value) if (value.ndim, value.itemsize) == (1, 1) else None
    return bytes(value) if isinstance(value, bytes | bytearray) else None


def as_array(value: Any, what: str) -> NDArray[Any]:
    """An array of a supported type. Messages call it `what`."""
    if isinstance(value, np.ndarray):
        array = value
    elif is_pillow(value):
        array = pillow_array(value)
    else:
        array = _of_protocol(value, what)
    element_name(array.dtype, what)
    return array


def as_samples(value: Any, what: str) -> object:
    """`as_array`, but a tensor on a GPU stays as it is."""
    return value if is_on_gpu(value) else as_array(value, what)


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
        elif isinstance(value, tuple | set | Iterator):
            hint = "; a batch for `run` is a list"
        raise InputError(
            f"{what} is of type {type(value).__name__}, but must be a numpy array, a Pillow image "
            f"or a tensor on the CPU{hint}"
        ) from error
