"""What an input that is a list can be given, in the form that the extension takes."""

from collections.abc import Mapping, Sequence
from numbers import Number
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._devices import is_on_gpu
from ._errors import GraphError, InputError


def column_types(
    name: str, columns: Sequence[str] | Mapping[str, DTypeLike]
) -> list[tuple[str, str]]:
    """Each column of a declaration, with the name of its type."""
    if isinstance(columns, str) or not all(isinstance(column, str) for column in columns):
        raise GraphError(f"input `{name}`: `columns` is {columns!r:.60}, but must hold names")
    if not isinstance(columns, Mapping):
        return [(column, "float32") for column in columns]
    types = {column: np.dtype(dtype) for column, dtype in columns.items()}
    for column, dtype in types.items():
        if dtype.kind not in "iu" and dtype not in (np.float32, np.float64):
            raise GraphError(
                f"input `{name}`: the column `{column}` is {dtype}, but must be an integer type, "
                "float32 or float64"
            )
    return [(column, "int64" if it.kind in "iu" else it.name) for column, it in types.items()]


def has_items_apart(value: list[Any]) -> bool:
    """Whether a batch has a file or a tensor on a GPU, and so cannot be packed here."""
    return any(isinstance(item, str | PathLike) or is_on_gpu(item) for item in value)


def native_list(name: str, columns: list[str], value: Any) -> tuple[str, object]:
    """A tag, and a path, a tensor on a GPU, one list's numbers, or those of each of a batch."""
    if isinstance(value, str | PathLike):
        return "file", value
    if is_on_gpu(value):
        if 0 not in value.shape:
            return "device", value[..., None] if len(value.shape) == 3 else value
        value = np.empty(tuple(value.shape))
    try:
        if _is_batch(value):
            return "lists", [_numbers(item, columns) for item in value]
        return "list", _numbers(value, columns)
    except (TypeError, ValueError) as error:
        raise InputError(f"the input `{name}`: {error}") from error


def _fields(value: Any, default: Any = None) -> Any:
    """The names of a structured array's fields: None for a plain array, and `default` for no array."""
    return getattr(getattr(value, "dtype", None), "names", default)


def _is_batch(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 0 and not _is_item(value[0])
    return getattr(value, "ndim", 0) == (3 if _fields(value) is None else 2)


def _is_item(value: Any) -> bool:
    """Whether it is one row of a list, and not a list."""
    if isinstance(value, Mapping):
        return all(np.ndim(field) == 0 for field in value.values())
    if isinstance(value, list | tuple):
        return len(value) > 0 and isinstance(value[0], Number)
    is_row = getattr(value, "ndim", None) == 1 and len(value) > 0 and _fields(value) is None
    return is_row or isinstance(value, Number | np.void)


def _numbers(value: Any, columns: list[str]) -> NDArray[np.float64]:
    """The items as a flat run of numbers, in the order of `columns`."""
    if isinstance(value, _native.DeviceList):
        value = value.numpy()
    if isinstance(value, list | tuple) and value and isinstance(value[0], np.void):
        value = np.array(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        rows = [[item[_spelled(column, list(item))] for column in columns] for item in value]
        return np.array(rows, np.float64).ravel()
    # A mapping of columns and a data frame both have keys.
    names = _fields(value, value.keys() if hasattr(value, "keys") else None)
    if names is not None:
        picked = [value[_spelled(column, list(names))] for column in columns]
        return np.stack([np.asarray(it, np.float64).ravel() for it in picked], axis=1).ravel()
    array = np.asarray(value.detach() if hasattr(value, "detach") else value, np.float64)
    if array.shape != (0,) and array.shape[1:] != (len(columns),):
        raise ValueError(
            f"its shape is {array.shape}, but a list of {', '.join(columns)} is (n, {len(columns)})"
        )
    return array.ravel()


def _spelled(column: str, names: list[Any]) -> Any:
    """A name in another letter case serves only if none is spelled exactly so."""
    near = [name for name in names if str(name).lower() == column.lower()]
    if not near:
        raise ValueError(f"it has no column `{column}`, but only {', '.join(map(str, names)):.200}")
    return column if column in near else near[0]
