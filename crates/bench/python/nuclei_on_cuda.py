"""`nuclei.ron` on a CUDA array, beside CuPy's `ndimage`. That has no watershed, so the race ends at the markers."""

import runpy
import sys
from typing import Any

import cupy
import pixgraph
from cupyx.scipy import ndimage
from racing import Race, report
from sample_data import GRAPHS


def markers_with_cupy(micrograph: Any) -> Any:
    """It is spared Otsu's search, and takes a fixed level."""
    flat = ndimage.white_tophat(ndimage.gaussian_filter(micrograph, 1, mode="mirror"), 51)
    mask = ndimage.binary_fill_holes(flat > 0.35 * cupy.percentile(flat, 99.9))
    depth = ndimage.distance_transform_edt(mask, float64_distances=False)
    hills = ndimage.gaussian_filter(depth, 1.5, truncate=2)
    return ndimage.label((hills == ndimage.maximum_filter(hills, 11)) & mask, cupy.ones((3, 3)))[1]


def race(output: str) -> Race:
    graph = pixgraph.Graph.load(GRAPHS / "nuclei.ron")
    graph.output("markers")
    pipeline = pixgraph.Pipeline(graph)
    picture = runpy.run_path(str(GRAPHS / "samples/make.py"))["nuclei"](1024, 500)
    inputs = [
        {"micrograph": cupy.tile(cupy.asarray(it.copy()), (2, 2))} for it in (picture, picture.T)
    ]

    def ours(micrograph: Any) -> None:
        pipeline.run(micrograph, outputs=output)
        cupy.cuda.Device().synchronize()

    return Race(3, inputs, ours, markers_with_cupy)


if __name__ == "__main__":
    report({"markers": lambda: race("markers"), "whole-job": lambda: race("nuclei")}, sys.argv[1:])
