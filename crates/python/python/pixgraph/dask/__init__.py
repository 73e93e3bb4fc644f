"""Pipelines on a Dask cluster: over many files, or over one image that is too large for a machine.

It needs the extra: `pip install "pixgraph[dask]"`. Where workers run several tasks at once, make the
pipeline with `threads=1`.
"""

try:
    import dask.array  # noqa: F401
except ImportError as error:
    raise ImportError('pixgraph.dask needs Dask: pip install "pixgraph[dask]"') from error

from ._chunks import map_chunks
from ._files import FileResult, map_files

__all__ = ["FileResult", "map_chunks", "map_files"]
FileResult.__module__ = __name__
