"""Reads files through the `pixgraph` program, for the tests that hold it to other readers."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from program import PROGRAM, ROOT

PHOTO = ROOT / "graphs/samples/coffee.jpg"


@dataclass
class Read:
    """The samples, or None after a refusal, and what the program said."""

    samples: np.ndarray | None
    message: str


def _copy(source, target, declared):
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph.ron")
        graph.write_text(f'Pipeline(inputs: {{"a": Image({declared})}}, outputs: ["a"])')
        command = [PROGRAM, "run", graph, "--device", "cpu", "--input", source, "--output", target]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def write(samples, path, declared=""):
    np.save(path.with_suffix(".npy"), samples)
    _copy(path.with_suffix(".npy"), path, declared).check_returncode()


def attempt(path, declared=""):
    with tempfile.TemporaryDirectory() as folder:
        done = _copy(path, Path(folder, "out.npy"), declared)
        assert done.returncode in (0, 1) and "a bug" not in done.stderr, done.stderr
        return Read(None if done.returncode else np.load(Path(folder, "out.npy")), done.stderr)


def expect(path, expected, declared="", *, within=0, warning=None):
    """Holds a file to these samples, and the program to silence or to one warning."""
    read = attempt(path, declared)
    assert read.samples is not None, read.message
    if warning is None:
        assert read.message == ""
    else:
        assert warning in read.message and len(read.message.splitlines()) == 1, read.message
    found, expected = np.squeeze(read.samples), np.squeeze(np.asarray(expected))
    if within:
        assert found.shape == expected.shape
        assert np.abs(found.astype(float) - expected).max() <= within
    else:
        assert_array_equal(found, expected)
    return read.samples


def refused(path, cause, declared=""):
    read = attempt(path, declared)
    assert read.samples is None and cause in read.message, read.message
    assert "damaged" in cause or "damaged" not in read.message, read.message


def noise(shape, dtype="u1", seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return generator.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
