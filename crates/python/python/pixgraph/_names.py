"""The names that a graph gives out, and arithmetic on them."""

import hashlib
import math
import re
from numbers import Real
from typing import Any, Self

from . import _native
from ._errors import GraphError
from ._nodes import spelled

# A longer name of a result is replaced by a digest, since each step may double it.
_MOST_LETTERS = 60


class Name(str):
    """An input, a node or a parameter of a graph. Arithmetic on it adds an `Expr` node, in F32.

    `+` with an ordinary string joins the two, so `node + ".port"` names a port.
    """

    _graph: _native.Graph
    _is_param: bool
    # So that numpy leaves `np.float32(2) * name` to us.
    __array_ufunc__ = None

    def __new__(cls, text: str, graph: _native.Graph, is_param: bool = False) -> Self:
        name = super().__new__(cls, text)
        name._graph, name._is_param = graph, is_param
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def _apply(self, form: str, *operands: Any) -> "Name":
        """The node for a formula such as `{} + {}`, if all operands are names or numbers."""
        if not all(isinstance(operand, Name | Real) for operand in operands):
            return NotImplemented  # type: ignore[no-any-return]
        names = [operand for operand in operands if isinstance(operand, Name)]
        text = "(" + form.format(*operands) + ")"
        if any(name._graph is not self._graph for name in names):
            raise GraphError(f"the names in {text} are of different graphs")
        images = dict(zip((name for name in names if not name._is_param), "ab", strict=False))
        if not images:
            raise GraphError(f"{text} reads no image; bring one in first, as in `image * a * b`")
        formula = form.format(*(images.get(operand) or _term(operand) for operand in operands))
        inputs = spelled({key: name for name, key in images.items()}, "inputs")
        node = f"Expr(inputs: {inputs}, formula: {spelled(formula, 'formula')})"
        digest = f"({hashlib.sha256(node.encode()).hexdigest()[:12]})"
        # Unusual names could give two different nodes one text.
        is_free = self._graph.node_text(text) in (None, _native.check_node(node))
        name = text if len(text) <= _MOST_LETTERS and is_free else digest
        if self._graph.node_text(name) is None:
            self._graph.node(name, node)
        return Name(name, self._graph)

    def __add__(self, other: "str | float") -> "Name":
        if isinstance(other, str) and not isinstance(other, Name):
            # Only a port stays a name, so that `left + "_" + right` is text throughout.
            if other.startswith(".") and other != ".":
                return Name(str(self) + other, self._graph, self._is_param)
            return str(self) + other  # type: ignore[return-value]
        return self._apply("{} + {}", self, other)

    def __radd__(self, other: float) -> "Name":
        return self._apply("{} + {}", other, self)

    def __sub__(self, other: "Name | float") -> "Name":
        return self._apply("{} - {}", self, other)

    def __rsub__(self, other: float) -> "Name":
        return self._apply("{} - {}", other, self)

    def __mul__(self, other: "Name | float") -> "Name":  # type: ignore[override]
        return self._apply("{} * {}", self, other)

    def __rmul__(self, other: float) -> "Name":  # type: ignore[override]
        return self._apply("{} * {}", other, self)

    def __truediv__(self, other: "Name | float") -> "Name":
        return self._apply("{} / {}", self, other)

    def __rtruediv__(self, other: float) -> "Name":
        return self._apply("{} / {}", other, self)

    def __floordiv__(self, other: "Name | float") -> "Name":
        return self._apply("floor({} / {})", self, other)

    def __rfloordiv__(self, other: float) -> "Name":
        return self._apply("floor({} / {})", other, self)

    def __mod__(self, other: "Name | float") -> "Name":
        return self._apply("{} % {}", self, other)

    def __rmod__(self, other: float) -> "Name":  # type: ignore[override]
        return self._apply("{} % {}", other, self)

    def __pow__(self, other: "Name | float") -> "Name":
        return self._apply("pow({}, {})", self, other)

    def __rpow__(self, other: float) -> "Name":
        return self._apply("pow({}, {})", other, self)

    def __neg__(self) -> "Name":
        return self._apply("-{}", self)

    def __abs__(self) -> "Name":
        return self._apply("abs({})", self)


def _term(operand: Any) -> str:
    """A parameter or a number, as a formula spells it."""
    if isinstance(operand, Name):
        if not re.fullmatch(r"\$\w+", operand):
            raise GraphError(
                f"arithmetic needs a parameter of only letters, digits and `_`, but got {operand}"
            )
        return operand
    number = float(operand)
    if math.isfinite(number):
        return repr(number)
    return f"({0 if math.isnan(number) else math.copysign(1, number)} / 0)"
