"""The operators: a function for each, with the fields that it has in a pipeline file.

A field that reads an image takes the name of an input or a node. A numeric field takes a number, or
`"$name"` for a parameter. A choice is its name, such as `"Bilinear"`, or comes from a function here,
such as `Factor(0.5)`, `Like("photo")` or `Constant(114)`.

>>> Scale("photo", Factor(0.5), interpolation="Area")
Scale(input: "photo", size: Factor(0.5), interpolation: Area)
"""

from ._catalogue import functions as _functions

_made = {function.__name__: function for function in _functions()}
globals().update(_made)
__all__ = list(_made)
