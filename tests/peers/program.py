"""Runs nodes through the `pixgraph` program, with arrays in `.npy` files."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("PIXGRAPH_PROGRAM", ROOT / "target/debug/pixgraph")


def _run(nodes, arrays, output, file_name, read):
    names = "abcd"[: len(arrays)]
    inputs = ", ".join(f'"{name}": Image()' for name in names)
    nodes = nodes if nodes.startswith('"') else f'"out": {nodes}'
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph.ron")
        graph.write_text(
            f'Pipeline(inputs: {{{inputs}}}, nodes: {{{nodes}}}, outputs: ["{output}"])'
        )
        command = [PROGRAM, "run", graph, "--device", "cpu", "--output", file_name]
        for name, array in zip(names, arrays, strict=True):
            np.save(Path(folder, name), array)
            command += ["--input", f"{name}={name}.npy"]
        subprocess.run(command, cwd=folder, check=True)
        return read(Path(folder, file_name))


def run(nodes, *arrays, output="out"):
    """The image of one node, or of entries of a map of nodes. They read "a", "b" and so on."""
    return _run(nodes, arrays, output, "out.npy", np.load)


def run_list(nodes, *arrays, output="out"):
    """Like `run`, for a list: its items, as dicts."""
    return _run(
        nodes,
        arrays,
        output,
        "out.jsonl",
        lambda path: json.loads(path.read_text())["items"],
    )
