"""What an input can be given, and the arguments of a call in the form that the extension takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from os import PathLike
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from ._arrays import as_samples, encoded
from ._distributions import Distribution
from ._errors import InputError
from ._pillow import is_pillow, pillow_input

Params: TypeAlias = Mapping[str, ArrayLike | Distribution]
Named: TypeAlias = list[tuple[str, object]]
Request: TypeAlias = tuple[dict[str, Any], dict[str, Any] | None, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Picture:
    """Marks an array as a picture, to be converted to the colour and type that its input declares.

    Its channels are grey, grey and alpha, RGB or RGBA. Files and Pillow images are pictures already.
    """

    samples: Any


@dataclass(frozen=True, eq=False)
class Yuv:
    """A decoder's frame as uint8 planes, luma first. Its conversion fuses with the graph.

    The chroma plane of `Nv12` has the shape (H/2, W/2, 2). Half of an odd side is rounded up.
    """

    planes: Sequence[Any]
    layout: Literal["Nv12", "I420", "I422", "I444", "Mono"]
    _: KW_ONLY
    matrix: Literal["Bt601", "Bt709"] = "Bt601"
    range: Literal["Limited", "Full"] = "Limited"


def native_input(name: str, value: Any) -> object:
    """The extension calls this for all data but the arrays that it can take as they are."""
    what = f"the input `{name}`"
    if isinstance(value, str | PathLike):
        return ("file", value)
    if isinstance(value, Yuv):
        planes = [as_samples(plane, what) for plane in value.planes]
        return ("yuv", planes, (value.layout, value.matrix, value.range))
    if (content := encoded(value)) is not None:
        return ("bytes", content)
    samples = value.samples if isinstance(value, Picture) else value
    if is_pillow(samples):
        return pillow_input(samples)
    array = as_samples(samples, what)
    return ("picture", array) if isinstance(value, Picture) else array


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
