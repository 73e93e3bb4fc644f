"""`spots.ron` on a 40,000 x 40,000 micrograph, on one and on two single-threaded Dask workers.

Each chunk is made on its worker, by tiling the sample, as if it were read from a chunked file.
Usage: huge_image.py [SIDE]
"""

import hashlib
import resource
import sys
import time
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pixgraph
from distributed import Client, LocalCluster
from numpy.typing import NDArray
from pixgraph.dask import map_chunks

GRAPHS = Path(__file__).parents[3] / "graphs"
CHUNK = 2048


def tiled(block_info: dict[None, Any]) -> NDArray[np.uint16]:
    sample = pixgraph.read_image(GRAPHS / "samples/micrograph.png")
    (top, bottom), (left, right) = block_info[None]["array-location"]
    band = sample.take(np.arange(left, right), axis=1, mode="wrap")
    return band.take(np.arange(top, bottom), axis=0, mode="wrap")


def peak_mebibytes() -> float:
    # Linux counts it in KiB.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def spots(client: Client, side: int) -> NDArray[Any]:
    chunks = da.core.normalize_chunks(CHUNK, (side, side))
    image = da.map_blocks(tiled, chunks=chunks, meta=np.empty((0, 0), np.uint16))
    pipeline = pixgraph.load(GRAPHS / "spots.ron", "cpu", threads=1)
    points: NDArray[Any] = client.compute(map_chunks(pipeline, image)["spots"]).result()
    return points


def measure(workers: int, side: int) -> tuple[float, bytes]:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        spots(client, 2 * CHUNK)
        start = time.perf_counter()
        points = spots(client, side)
        seconds = time.perf_counter() - start
        peak = max(client.run(peak_mebibytes).values())
    print(
        f"{workers} worker(s): {seconds:.1f} s, {len(points)} points, peak {peak:.0f} MiB a worker"
    )
    return seconds, hashlib.sha256(points.tobytes()).digest()


def main() -> None:
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 40_000
    (one, expected), (two, found) = measure(1, side), measure(2, side)
    if found != expected:
        sys.exit("the two runs found different points")
    print(f"two workers are {one / two:.2f}x as fast (the targets are 1.7x, and under 1024 MiB)")


if __name__ == "__main__":
    main()
