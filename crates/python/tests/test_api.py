"""The public names are frozen, and the operators' stubs follow the catalogue.

Run with UPDATE_EXPECT=1 to rewrite both files, then read the difference: nothing may go or change.
"""

import inspect
import os
import re
import textwrap
import typing
from pathlib import Path

import pixgraph
import pixgraph.dask
from pixgraph._pipeline import Options

HERE = Path(__file__).parent
STUB_HEAD = """\
# Written from the operator catalogue by tests/test_api.py.
# fmt: off
from collections.abc import Iterable, Mapping

from numpy.typing import DTypeLike

from ._nodes import Node
"""


def assert_file_holds(path, text):
    if "UPDATE_EXPECT" in os.environ:
        path.write_text(text)
    assert path.read_text() == text


def bare_signature(function):
    """Without annotations, which print differently from one Python to the next."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([p.replace(annotation=p.empty) for p in parameters])


def described(name, item):
    assert item.__doc__, f"{name} has no docstring"
    if isinstance(item, property):
        yield name
    elif not inspect.isclass(item):
        yield f"{name}{bare_signature(item)}"
    elif issubclass(item, Exception):
        yield f"{name}: {', '.join(base.__name__ for base in item.__bases__)}"
    else:
        yield f"{name}{bare_signature(item)}"
        for member, value in vars(item).items():
            is_code = inspect.isroutine(value) or isinstance(value, property)
            if is_code and not member.startswith("_"):
                yield from described(f"{name}.{member}", getattr(item, member))


def test_the_public_api_is_the_snapshot():
    lines = [f"options: {', '.join(typing.get_type_hints(Options))}"]
    for module in pixgraph, pixgraph.dask, pixgraph.ops:
        for name in sorted(set(module.__all__) - {"ops"}):
            lines += described(f"{module.__name__}.{name}", getattr(module, name))
    assert_file_holds(HERE / "api.txt", "\n".join(lines) + "\n")


def test_the_stubs_have_every_operator():
    def stub(name):
        function = getattr(pixgraph.ops, name)
        signature = re.sub("'", "", str(inspect.signature(function)))
        doc = textwrap.indent(f'r"""{function.__doc__}\n"""', "    ")
        return f"\ndef {name}{signature}:\n{doc}\n"

    stubs = STUB_HEAD + "".join(map(stub, sorted(pixgraph.ops.__all__)))
    assert_file_holds(HERE.parent / "python/pixgraph/ops.pyi", stubs)
