"""The loader with a GPU and PyTorch."""

import json
import subprocess
import sys

import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS

RANK = """
import json, sys, pixgraph, torch, torch.distributed as dist
dist.init_process_group("gloo")
pipeline = pixgraph.load(sys.argv[1], sys.argv[3])
loader = pixgraph.Loader(pipeline, [sys.argv[2]] * 21, 4, shuffle=True, rank=dist.get_rank(), world_size=dist.get_world_size())
samples = torch.zeros(21, 2)
for batch in loader:
    dist.barrier()  # It would hang if a rank had more batches.
    samples[batch.indices, 0] = 1
    samples[batch.indices, 1] = torch.from_dlpack(batch["tensor"])[:, 0, 99, 99].cpu()
dist.all_reduce(samples)
if dist.get_rank() == 0:
    print(json.dumps(samples.tolist()))
"""


@pytest.mark.parametrize("recipe", ["imagenet", "trivial-augment", "objects"])
def test_batches_are_on_the_gpu_with_the_cpus_bytes(torch, recipe):
    item = {"photo": COFFEE}
    if recipe == "objects":
        item |= {"mask": pixgraph.read_image(COFFEE)[..., 0], "objects": [(170, 20, 250, 260, 1)], "side": 96}
    loaders = [
        pixgraph.Loader(pixgraph.load(GRAPHS / f"train-{recipe}.ron", device), [item] * 70, 32, shuffle=True)
        for device in ("cuda", "cpu")
    ]
    for found, expected in zip(*loaders, strict=True):
        assert torch.from_dlpack(found["tensor"]).is_cuda
        for name in expected:
            for ours, theirs in zip(found[name] if name == "boxes" else found[name].numpy(), expected[name], strict=True):
                np.testing.assert_array_equal(ours, theirs)


def test_a_batch_is_not_overwritten_while_a_slow_stream_still_reads_it(torch):
    on_gpu, on_cpu = (pixgraph.load(GRAPHS / "train-imagenet.ron", device) for device in ("cuda", "cpu"))
    samples, held = [], []
    for batch in pixgraph.Loader(on_gpu, [COFFEE] * 1920, 32):
        images = torch.from_dlpack(batch["tensor"])
        torch.cuda._sleep(30_000_000)
        samples.append(images[:, 0, 99, 99].clone())
        held.append(images.data_ptr())
    expected = [batch["tensor"][:, 0, 99, 99].copy() for batch in pixgraph.Loader(on_cpu, [COFFEE] * 1920, 32)]
    np.testing.assert_array_equal(torch.stack(samples).cpu(), expected)
    assert len(set(held)) < 30


def test_two_ranks_of_torchrun_cover_the_data(torch, tmp_path):
    (script := tmp_path / "rank.py").write_text(RANK)
    graph, device = GRAPHS / "train-imagenet.ron", "cuda" if torch.cuda.is_available() else "cpu"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    ran = subprocess.run([*torchrun, script, graph, COFFEE, device], check=True, stdout=subprocess.PIPE, timeout=120)
    counts, sums = np.float32(json.loads(ran.stdout.splitlines()[-1])).T
    assert sorted(counts) == [1] * 20 + [2]
    np.testing.assert_array_equal(sums / counts, pixgraph.load(graph, "cpu").run([COFFEE] * 21)["tensor"][:, 0, 99, 99])
