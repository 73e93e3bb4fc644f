"""The arguments of a call, in the form that the extension takes."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from ._distributions import Distribution
from ._errors import InputError

Params: TypeAlias = Mapping[str, ArrayLike | Distribution]
Named: TypeAlias = list[tuple[str, object]]
Request: TypeAlias = tuple[dict[str, Any], dict[str, Any] | None, Sequence[str]]


def by_name(role: str, names: Sequence[str], given: Any) -> Mapping[str, Any]:
    """A mapping as it is. Anything else is for the only one of `names`."""
    if isinstance(given, Mapping):
        return given
    if len(names) != 1:
        raise InputError(f"say which {role} is meant, by name; there are {list(names)}")
    return {names[0]: given}


def merged(names: Sequence[str], positional: Any, named: dict[str, Any]) -> dict[str, Any]:
    """The inputs of a call, from its positional argument and its keywords."""
    if positional is None:
        return named
    # A small call would spend a tenth of its time on the general case.
    if len(names) == 1 and not named and hasattr(positional, "__dlpack__"):
        return {names[0]: positional}
    first = by_name("input", names, positional)
    for name in first.keys() & named.keys():
        raise InputError(f"the input `{name}` is given twice")
    return {**first, **named}


def output_names(outputs: Iterable[str] | None) -> list[str]:
    """The outputs that are asked for. None at all stands for every one."""
    if outputs is None:
        return []
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    if not names:
        raise InputError("`outputs` is empty; name an output, or leave it out to get them all")
    return names


def settings(params: Params | None) -> dict[str, Any]:
    if params is not None and not isinstance(params, Mapping):
        raise InputError(f"`params` is {params!r:.60}, but must map names to numbers")
    return dict(params or {})


def request(
    inputs: dict[str, Any], params: Params | None, outputs: Iterable[str] | None
) -> Request:
    values = params if params is None or type(params) is dict else settings(params)
    return inputs, values, () if outputs is None else output_names(outputs)


def natural(name: str, number: Any) -> int:
    """A setting that must be a whole number which fits 64 bits."""
    if not (isinstance(number, Integral) and 0 <= int(number) < 1 << 64):
        raise InputError(f"`{name}` is {number!r:.60}, but must be an int of 0 or more, below 2**64")
    return int(number)
