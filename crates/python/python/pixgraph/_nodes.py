"""Nodes, and Python's values as a pipeline file spells them."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import ELEMENTS, element_name
from ._errors import GraphError


@dataclass(frozen=True, repr=False)
class Node:
    """One use of an operator, as the functions of `pixgraph.ops` make it.

    `text` is the node as it stands in a pipeline file, such as `Nms(input: "a", window: 5)`.
    """

    text: str

    def __post_init__(self) -> None:
        _native.check_node(self.text)

    def __repr__(self) -> str:
        return self.text


def spelled(value: Any, field: str) -> str:
    """A name, a number, a truth value, or a list or a map of them."""
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, np.ndarray):
        return spelled(value.tolist(), field)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).replace("nan", "NaN")
    if isinstance(value, Mapping):
        entries = (f"{spelled(key, field)}: {spelled(item, field)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, Iterable):
        return "[" + ", ".join(spelled(item, field) for item in value) + "]"
    hint = "; add it with `graph.node`, and give the name" if isinstance(value, Node) else ""
    raise GraphError(f"`{field}` cannot be {value!r}{hint}")


def spelled_input(value: Any, field: str) -> str:
    """The name of what a node reads."""
    if isinstance(value, str | Node):
        return spelled(value, field)
    raise GraphError(
        f"`{field}` is of type {type(value).__name__}, but must be the name of an input or a node; "
        "data is given later, to `Pipeline.run`"
    )


def spelled_choice(value: Any, field: str) -> str:
    """A variant such as `"Bilinear"` or `"Factor(0.5)"`. A numpy type stands for its element type."""
    if isinstance(value, str):
        # Only numpy's long names: its "u8" is 64 bits.
        return next((name for dtype, name in ELEMENTS.items() if dtype.name == value), value)
    if isinstance(value, np.dtype | type):
        return element_name(value, f"`{field}`")
    # The graph's check then says which variants there are.
    return spelled(value, field)
