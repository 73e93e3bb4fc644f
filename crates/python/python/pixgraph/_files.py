"""Single pictures and arrays in files."""

from os import PathLike
from typing import Any

from numpy.typing import NDArray

from . import _native
from ._arrays import as_array


def read_image(path: str | PathLike[str] | bytes | bytearray | memoryview) -> NDArray[Any]:
    """Read a PNG, JPEG, TIFF, WebP, BMP, netpbm or .npy file, upright and at its own depth.

    Bytes are the file's content, and not its name. Colour is in RGB order.
    """
    return _native.read_image(bytes(path) if isinstance(path, bytearray | memoryview) else path)


def write_image(path: str | PathLike[str], image: Any) -> None:
    """Write a file, whole or not at all, in the format that its name says."""
    _native.write_image(path, as_array(image, "the image"))
