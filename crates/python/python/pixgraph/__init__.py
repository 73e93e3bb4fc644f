"""Image pipelines that run fused on the CPU or a GPU, with the same bytes on each.

>>> import numpy as np, pixgraph
>>> graph = pixgraph.Graph()
>>> graph.output(graph.node("bright", pixgraph.ops.Threshold(graph.input("row"), 100)))
>>> pixgraph.Pipeline(graph).run(row=np.array([[50, 150]], np.uint8))
{'bright': array([[  0, 255]], dtype=uint8)}

`load` reads a pipeline file, and `pixgraph.dask` spreads a pipeline over a cluster.
"""

from . import ops
from ._distributions import Chance, Distribution, Normal, OneOf, Uniform, UniformInt
from ._errors import DeviceError, Error, FileError, GraphError, InputError
from ._files import read_image, write_image
from ._graph import Graph
from ._inputs import Picture, Yuv
from ._loader import Batch, Loader
from ._native import VERSION as _VERSION
from ._native import DeviceArray, DeviceList
from ._nodes import Node
from ._pipeline import Pipeline, Stream, load, loads
from ._reports import Benchmark, DeviceInfo, Explanation, Profile, ProfileRow, devices

__version__: str = _VERSION
__all__ = [
    "Batch",
    "Benchmark",
    "Chance",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "DeviceList",
    "Distribution",
    "Error",
    "Explanation",
    "FileError",
    "Graph",
    "GraphError",
    "InputError",
    "Loader",
    "Node",
    "Normal",
    "OneOf",
    "Picture",
    "Pipeline",
    "Profile",
    "ProfileRow",
    "Stream",
    "Uniform",
    "UniformInt",
    "Yuv",
    "devices",
    "load",
    "loads",
    "ops",
    "read_image",
    "write_image",
]

# Pickles and tracebacks then name the public place, which stays when a private module moves.
for _name in __all__:
    if _name != "ops":
        globals()[_name].__module__ = __name__
