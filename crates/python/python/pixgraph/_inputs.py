"""What an input that is an image can be given, in the form that the extension takes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal

from ._arrays import as_samples, encoded
from ._pillow import is_pillow, pillow_input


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
