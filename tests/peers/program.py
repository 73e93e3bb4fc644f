"""Runs nodes through the `pixgraph` program, with arrays in `.npy` files."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("PIXGRAPH_PROGRAM", ROOT / "target/debug/pixgraph")


def _declared(array):
    if array.dtype.names:
        return f"List(columns: {json.dumps(array.dtype.names)})"
    return f"Image(channels: {array.shape[-1]})" if array.ndim > 2 else "Image()"


def _save(array, stem):
    """Gives the name of the file. A structured array is a list."""
    if not array.dtype.names:
        np.save(stem, array)
        return f"{stem}.npy"
    np.savetxt(f"{stem}.csv", array, "%.9g", ",", header=",".join(array.dtype.names), comments="")
    return f"{stem}.csv"


def _items(path):
    return json.loads(path.read_text())["items"]


def _run_file(graph, arrays, output, is_list):
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "out.jsonl" if is_list else "out.npy")
        command = [PROGRAM, "run", graph, "--device", "cpu", "--output", f"{output}={result}"]
        for name, array in arrays.items():
            command += ["--input", f"{name}={_save(array, Path(folder, name))}"]
        subprocess.run(command, check=True)
        return _items(result) if is_list else np.load(result)


def run_job(job, output, *, is_list=False, **arrays):
    """An output of a shipped graph."""
    return _run_file(ROOT / f"graphs/{job}.ron", arrays, output, is_list)


def _run(nodes, arrays, output, is_list):
    arrays = dict(zip("abcd", arrays, strict=False))
    inputs = ", ".join(f'"{name}": {_declared(array)}' for name, array in arrays.items())
    nodes = nodes if nodes.startswith('"') else f'"out": {nodes}'
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph.ron")
        graph.write_text(
            f'Pipeline(inputs: {{{inputs}}}, nodes: {{{nodes}}}, outputs: ["{output}"])'
        )
        return _run_file(graph, arrays, output, is_list)


def run(nodes, *arrays, output="out"):
    """The image of one node, or of entries of a map of nodes. They read "a", "b" and so on."""
    return _run(nodes, arrays, output, is_list=False)


def run_list(nodes, *arrays, output="out"):
    """Like `run`, for a list: its items, as dicts."""
    return _run(nodes, arrays, output, is_list=True)
