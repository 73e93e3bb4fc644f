"""A pipeline's description, apart from any device."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from . import _drawing, _native
from ._distributions import Distribution
from ._errors import GraphError
from ._lists import column_types
from ._names import Name
from ._nodes import Node, spelled, spelled_choice

Limits: TypeAlias = Mapping[str, int]


class Graph:
    """Named inputs, parameters, nodes and outputs. Sizes come later, with the data.

    The methods that add something return the name by which nodes refer to it. That is a `str`
    with arithmetic: `(a - b) * 2` adds nodes, and gives the name of the last. `limits` replaces
    bounds by name: `pixels`, `nodes`, `nesting`, `formula_bytes`, `window`, `graph_bytes` and
    `program_bytes`.
    """

    def __init__(self, *, limits: Limits | None = None) -> None:
        self._native = _native.Graph(dict(limits or {}))

    @classmethod
    def _of(cls, native: _native.Graph) -> "Graph":
        graph = cls.__new__(cls)
        graph._native = native
        return graph

    @classmethod
    def load(cls, path: str | PathLike[str], *, limits: Limits | None = None) -> "Graph":
        """Read and check a pipeline file."""
        return cls._of(_native.Graph.load(path, dict(limits or {})))

    @classmethod
    def loads(
        cls, text: str, *, limits: Limits | None = None, folder: str | PathLike[str] | None = None
    ) -> "Graph":
        """Read and check the text of a pipeline file. It may `Use` files only if `folder` is given."""
        return cls._of(_native.Graph.parse(text, dict(limits or {}), folder))

    def input(
        self,
        name: str,
        *,
        color: Literal["Gray", "Rgb", "Rgba", "Labels"] | None = None,
        dtype: DTypeLike | None = None,
        bits: int | None = None,
        channels: int | None = None,
        planar: bool = False,
        draft: int | None = None,
    ) -> Name:
        """Add an input. Pictures are converted to `color` and `dtype`, and arrays must match them.

        With `bits`, the samples use only so many low bits, and their range is scaled to the type's.
        An array has more than 4 channels only if `channels` says so, or if it is `planar`: (C,H,W).
        With `draft`, a JPEG file is decoded at the least size that leaves each side so long.
        """
        if bits is not None and not (isinstance(bits, Integral) and 1 <= bits <= 32):
            raise GraphError(f"input `{name}`: `bits` is {bits!r}, but must be from 1 to 32")
        if channels is not None and not (isinstance(channels, Integral) and 1 <= channels <= 1024):
            raise GraphError(f"input `{name}`: `channels` is {channels!r}, but must be 1 to 1024")
        if draft is not None and not (isinstance(draft, Integral) and 1 <= draft <= 65535):
            raise GraphError(f"input `{name}`: `draft` is {draft!r}, but must be 1 to 65535")
        element = None if dtype is None else spelled_choice(dtype, "dtype")
        self._native.input(name, color, element, bits, channels, (bool(planar), draft))
        return Name(name, self._native)

    def list_input(self, name: str, columns: Sequence[str] | Mapping[str, DTypeLike]) -> Name:
        """Add an input that is a list. Its columns are float32, unless a mapping gives their types.

        The types are float32, float64 and int64, which also stands for every other integer type.
        """
        self._native.list_input(name, column_types(name, columns))
        return Name(name, self._native)

    def param(self, name: str, default: ArrayLike | Distribution) -> Name:
        """Add a parameter, and return `"$name"`. It is a number, a list, a matrix, or drawn."""
        self._native.param(name, default)
        return Name(f"${name}", self._native, is_param=True)

    def node(self, name: str, node: Node | Name) -> Name:
        """Add a node, or name the result of arithmetic. A node's other results are `"name.port"`."""
        if isinstance(node, Name):
            node = Node(f"As(input: {spelled(node, 'node')})")
        if not isinstance(node, Node):
            raise GraphError(f"node `{name}` is {node!r}, but must come from `pixgraph.ops`")
        self._native.node(name, node.text)
        return Name(name, self._native)

    def output(self, *names: str) -> None:
        """Make inputs, nodes or ports outputs."""
        for name in names:
            self._native.output(name)

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs."""
        return self._native.inputs()

    @property
    def params(self) -> dict[str, Any]:
        """The parameters, with their defaults: numbers, lists, lists of rows, or distributions."""
        return dict(self._native.params())

    @property
    def outputs(self) -> list[str]:
        """The names of the outputs."""
        return self._native.outputs()

    def check(self) -> None:
        """Raise `GraphError` for all that is wrong and needs no data to see."""
        self._native.entries()

    def to_ron(self) -> str:
        """The text of a pipeline file, which the program and the Rust library run too."""
        return self._native.to_ron()

    def to_svg(self) -> str:
        """A drawing of the nodes. A notebook shows it by itself."""
        return _drawing.svg(self._native.entries(), self.outputs)

    def _repr_svg_(self) -> str | None:
        try:
            return self.to_svg()
        except GraphError:
            # A graph that is still being built shows as text.
            return None

    def __repr__(self) -> str:
        return self.to_ron()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._native == other._native

    def __copy__(self) -> "Graph":
        return self._of(self._native.copy())

    def __deepcopy__(self, _: object) -> "Graph":
        return self.__copy__()

    def __getstate__(self) -> tuple[str, Limits]:
        return self.to_ron(), self._native.limits()

    def __setstate__(self, state: tuple[str, Limits]) -> None:
        text, limits = state
        self._native = Graph.loads(text, limits=limits)._native
