"""A function for each operator of the Rust catalogue, and for each variant that takes values."""

import json
import keyword
import textwrap
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from typing import Any

from . import _native
from ._nodes import Node, spelled, spelled_choice, spelled_input

_ANNOTATIONS = {
    "Input": "str",
    "Inputs": "Iterable[str]",
    "NamedInputs": "Mapping[str, str]",
    "Integer": "int | str",
    "Sides": "int | str | Iterable[int | str]",
    "Number": "float | str",
    "Numbers": "float | str | Iterable[float | str]",
    "Matrix": "str | Iterable[Iterable[float | str]]",
    "Bool": "bool",
    "Text": "str",
    "Choice": "str",
}
_SPELLINGS = {"Input": spelled_input, "Choice": spelled_choice}


def _argument(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def _function(
    name: str, doc: str, signature: Signature, make: Callable[[dict[str, Any]], Any]
) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        return make(given)

    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "pixgraph.ops", doc
    function.__dict__["__signature__"] = signature
    return function


def _parameter(field: dict[str, Any]) -> Parameter:
    name = _argument(field["name"])
    annotation = "DTypeLike" if field["type"] == "Element" else _ANNOTATIONS[field["kind"]]
    if field["required"]:
        return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=f"{annotation} | None")


def _field_doc(field: dict[str, Any]) -> str:
    text = f"{_argument(field['name'])}: {field['doc']}"
    if field["variants"]:
        text += f" One of {', '.join(form for form, _ in field['variants'])}."
    if field["default"]:
        text += f" The default is {field['default']}."
    return textwrap.fill(text, 92, initial_indent="    ", subsequent_indent="        ")


def _operator(operator: dict[str, Any]) -> Callable[..., Any]:
    def make(given: dict[str, Any]) -> Node:
        entries = []
        for field in operator["fields"]:
            name, value = field["name"], given.get(_argument(field["name"]))
            if value is not None:
                spell = _SPELLINGS.get(field["kind"], spelled)
                entries.append(f"{name}: {spell(value, name)}")
        return Node(f"{operator['name']}({', '.join(entries)})")

    doc = "\n".join([operator["doc"], "", "Args:", *map(_field_doc, operator["fields"])])
    signature = Signature(list(map(_parameter, operator["fields"])), return_annotation="Node")
    return _function(operator["name"], doc, signature, make)


def _variant(form: str, doc: str) -> Callable[..., Any]:
    """From a form such as `Exact(width, height)`."""
    name, _, fields = form.removesuffix(")").partition("(")
    spell, annotation = (spelled_input, "str") if fields == "node" else (spelled, "float | str")

    def make(given: dict[str, Any]) -> str:
        return f"{name}({', '.join(spell(value, field) for field, value in given.items())})"

    kind = Parameter.POSITIONAL_OR_KEYWORD
    parameters = [Parameter(field, kind, annotation=annotation) for field in fields.split(", ")]
    return _function(name, doc.strip(), Signature(parameters, return_annotation="str"), make)


def functions() -> Iterator[Callable[..., Any]]:
    operators = json.loads(_native.operators())
    yield from map(_operator, operators)
    fields = (field for operator in operators for field in operator["fields"])
    variants = {form: doc for field in fields for form, doc in field["variants"] if "(" in form}
    yield from (_variant(form, doc) for form, doc in variants.items())
