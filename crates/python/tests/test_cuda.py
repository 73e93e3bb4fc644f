"""Tensors on a CUDA device. These need a GPU and PyTorch, and each result is held to the CPU's."""

import ctypes
import gc
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pixgraph
import pytest
from conftest import GRAPHS, ROOT, library, noise, pipeline_of

# JAX would take three quarters of the GPU for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# Unfused, these three steps pass through scratch buffers.
INVERT = '"b": Not(input: "a")', '"c": Not(input: "b")', '"out": Not(input: "c")'
BLUR = '"out": Gaussian(input: "a", size: 5)'
CROPS = """Pipeline(inputs: {"a": Image()}, params: {"x": 0}, outputs: ["out"], nodes: {
    "crop": Crop(input: "a", x: "$x", y: 1, width: 9, height: 7),
    "out": Scale(input: "crop", size: Exact(16, 12), antialias: true)})"""


@pytest.fixture(scope="module")
def blur():
    return pipeline_of(BLUR)


@pytest.fixture(scope="module")
def invert(torch):
    """A pipeline that is warm for `filled`, so that no call has to compile."""
    pipeline = pipeline_of(*INVERT, fuse=False)
    assert is_all(torch, pipeline.run(filled(torch, 0))["out"], 255)
    return pipeline


def filled(torch, value):
    return torch.full((512, 1024), value, dtype=torch.uint8, device="cuda")


def is_all(torch, result, value):
    return bool((torch.from_dlpack(result) == value).all())


def hold_back(torch):
    """Keeps the current stream busy for about half a second."""
    torch.cuda._sleep(1 << 30)


def blurred(array):
    return pipeline_of(BLUR, device="cpu").run(array)["out"]


def assert_same(found, wanted):
    np.testing.assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("name", ["gpu.md", "training.md"])
def test_the_examples_of_the_manual_run(torch, tmp_path, name):
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    examples = re.findall(r"^```python cuda\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    assert examples
    for folder in ("graphs", "photos/cat", "photos/dog"):
        shutil.copytree(GRAPHS if folder == "graphs" else GRAPHS / "samples", tmp_path / folder)
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, check=True)


def test_a_result_stays_on_the_device_and_is_shared_with_no_copy(torch):
    frames, graph = noise((3, 90, 160, 3)), GRAPHS / "detector-input.ron"
    wanted = pixgraph.load(graph, "cpu").run(frames)
    found = pixgraph.load(graph).run(torch.from_numpy(frames).cuda())
    for name in "tensor", "half":
        first, second = torch.from_dlpack(found[name]), torch.from_dlpack(found[name])
        assert first.is_cuda and first.data_ptr() == second.data_ptr()
        assert_same(first.cpu().numpy(), wanted[name])
        assert_same(found[name][-1].numpy(), wanted[name][-1])
    for list_found, list_wanted in zip(
        *(it["box.transform"] for it in (found, wanted)), strict=True
    ):
        assert_same(list_found.numpy(), list_wanted)


def test_inputs_on_the_host_give_numpy_arrays(torch):
    # The larger one passes through pinned memory, in several parts.
    for array in noise((33, 47, 3)), noise((6, 1080, 1920, 3))[:, ::-1]:
        assert_same(pipeline_of(BLUR, device="cuda").run(array)["out"], blurred(array))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize(
    "view",
    [
        lambda t: t,
        lambda t: t[1, 3:, 5:-2],
        lambda t: t[::2, ::3, ::2, 1:2],
        lambda t: t.permute(0, 2, 1, 3),
        lambda t: t.permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1),
        lambda t: t[:1, :1].expand(2, 9, 48, 3),
        lambda t: t[0, :, :, 2],
        lambda t: t[:0],
    ],
)
def test_an_input_may_have_any_strides(torch, blur, view, dtype):
    tensor = view(torch.from_numpy(noise((3, 21, 48, 3), dtype)).cuda())
    found = torch.from_dlpack(blur.run(tensor)["out"])
    assert_same(found.cpu().numpy(), blurred(tensor.cpu().numpy()))


@pytest.mark.parametrize("columns", [np.s_[:], np.s_[3:40], np.s_[16:48], np.s_[::2]])
def test_out_gets_its_samples_and_nothing_around_them(torch, blur, columns):
    wanted = noise((30, 64), seed=1)
    canvas, array = torch.from_numpy(wanted.copy()).cuda(), noise(wanted[5:25, columns].shape)
    target = canvas[5:25, columns]
    assert blur.run(torch.from_numpy(array).cuda(), out=target)["out"] is target
    wanted[5:25, columns] = blurred(array)
    assert_same(canvas.cpu().numpy(), wanted)


def test_inputs_and_out_may_be_on_either_side(torch, blur):
    array = noise((20, 30, 3))
    on_host, on_device = np.empty_like(array), torch.from_numpy(np.empty_like(array)).cuda()
    blur.run(torch.from_numpy(array).cuda(), out=on_host)
    blur.run(array, out=on_device)
    assert_same(on_host, blurred(array))
    assert_same(on_device.cpu().numpy(), blurred(array))


def test_unlike_items_make_a_batch(torch, blur):
    arrays = [noise((11 + n, 40 - n, 3), seed=n) for n in range(20)]
    tensors, params = [torch.from_numpy(array).cuda() for array in arrays], {"x": range(20)}
    for found, array in zip(blur.run(tensors)["out"], arrays, strict=True):
        assert_same(found.numpy(), blurred(array))
    crops, wanted = pixgraph.loads(CROPS), pixgraph.loads(CROPS, "cpu")
    arrays, tensors = arrays[::-1], tensors[::-1]
    wanted = wanted.run(arrays, params=params)["out"]
    stacked = torch.from_dlpack(crops.run(tensors, params=params)["out"])
    assert_same(stacked.cpu().numpy(), wanted)
    crops.run([arrays[0], *tensors[1:]], params=params, out=stacked.zero_())
    assert_same(stacked.cpu().numpy(), wanted)


def test_a_histogram_replaces_what_out_held(torch):
    array, out = noise((20, 30)), torch.from_numpy(np.ones((1, 256), np.uint32)).cuda()
    pipeline_of('"out": Histogram(input: "a")').run(array, out=out)
    assert out.cpu().numpy()[0].tolist() == np.bincount(array.ravel(), minlength=256).tolist()


def test_a_list_gives_its_columns_as_tensors(torch, frames):
    graph = GRAPHS / "motion-boxes.ron"
    frames = {name: np.dstack([frame] * 3) for name, frame in frames.items()}
    wanted = pixgraph.load(graph, "cpu").run(frames)
    tensors = {name: torch.from_numpy(frame).cuda() for name, frame in frames.items()}
    found = pixgraph.load(graph).run(tensors)
    assert len(found["boxes"]) == len(wanted["boxes"]) > 0
    for name in wanted["boxes"].dtype.names:
        assert_same(torch.from_dlpack(found["boxes"][name]).cpu().numpy(), wanted["boxes"][name])
    assert_same(found["drawn"].numpy(), wanted["drawn"])


def test_a_list_that_outgrows_its_room_is_whole_and_the_state_advances_once(torch):
    nodes = '"old": Previous(input: "a")', '"out": Points(input: "a")'
    streams = [
        pipeline_of(*nodes, outputs=["old", "out"], device=d).stream() for d in ("cpu", "cuda")
    ]
    for most in 0, 1, 1, 255, 0:
        frame = noise((64, 96), seed=most)
        frame[frame > most] = 0
        wanted, found = streams[0].run(frame), streams[1].run(torch.from_numpy(frame).cuda())
        assert_same(found["old"].numpy(), wanted["old"])
        assert_same(found["out"].numpy(), wanted["out"])
        assert_same(torch.from_dlpack(found["out"]["x"]).cpu().numpy(), wanted["out"]["x"])


def test_cupy_lends_and_takes_arrays_on_its_own_stream(blur):
    cupy, array = library("cupy"), noise((40, 50, 3))
    with cupy.cuda.Stream(non_blocking=True):
        backwards = cupy.asarray(array)[::-1, ::-1]
        found, out = cupy.from_dlpack(blur.run(backwards)["out"]), cupy.empty(array.shape, "uint8")
        blur.run(found, out=out[::-1])
        assert_same(found.get(), blurred(array[::-1, ::-1]))
        assert_same(out.get()[::-1], blurred(found.get()))


def test_jax_lends_and_takes_arrays(blur):
    jnp, array = library("jax.numpy"), noise((40, 50, 3))
    found = jnp.from_dlpack(blur.run(jnp.asarray(array))["out"])
    assert found.device.platform == "gpu"
    assert_same(np.asarray(found + 0), blurred(array))
    with pytest.raises(pixgraph.InputError, match="cannot be changed"):
        blur.run(array, out=found)


def test_a_call_does_not_wait_for_its_stream(torch, invert):
    crops, tensor = pixgraph.loads(CROPS), filled(torch, 7)
    stats = pipeline_of('"out": Otsu(input: "a")')

    def call_all():
        crops.run([tensor[:20, :30], tensor[:25, :35]], params={"x": [1, 2]})
        stats.run(tensor)
        return invert.run(invert.run(tensor)["out"])["out"]

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        stream.wait_stream(torch.cuda.default_stream())
        call_all()
        stream.synchronize()
        hold_back(torch)
        result = call_all()
        assert not stream.query()
        assert is_all(torch, result, 7)


def test_an_input_that_another_stream_is_still_writing_is_read_after_that(torch, invert):
    writer, reader = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(writer):
        tensor = filled(torch, 1)
        hold_back(torch)
        late = invert.run(tensor.fill_(100))["out"]
    with torch.cuda.stream(reader):
        # The scratch buffers that the first stream is waiting to use are not this one's.
        assert is_all(torch, invert.run(filled(torch, 5))["out"], 250)
        assert is_all(torch, invert.run(late)["out"], 100)


def test_another_library_orders_its_stream_before_the_calls(torch):
    cupy, pipeline = (
        library("cupy"),
        pixgraph.loads(
            '(inputs: {"a": Image(), "b": Image()}, nodes: {"out": Add(a: "a", b: "b")}, outputs: ["out"])'
        ),
    )
    writer, first = torch.cuda.Stream(), cupy.ones((512, 1024), "uint8")
    with torch.cuda.stream(writer):
        second = filled(torch, 1)
        assert is_all(torch, pipeline.run(a=first, b=second)["out"], 2)
        hold_back(torch)
        # The work goes on the stream of the first input, which is CuPy's.
        result = pipeline.run(a=first, b=second.fill_(100))["out"]
    assert is_all(torch, result, 101)


def test_an_input_may_be_freed_right_after_the_call(torch, invert):
    tensor = filled(torch, 100)
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        stream.wait_stream(torch.cuda.default_stream())
        hold_back(torch)
        result = invert.run(tensor)["out"]
    alive = weakref.ref(tensor.untyped_storage())
    del tensor
    # PyTorch would give the memory to these at once, on its default stream.
    others = [filled(torch, 0) for _ in range(8)]
    assert is_all(torch, result, 155) and len(others) == 8
    invert.release_memory()
    assert alive() is None


def test_a_result_may_be_used_at_once_on_any_stream(torch, invert):
    hold_back(torch)
    result = invert.run(filled(torch, 100))["out"]
    with torch.cuda.stream(torch.cuda.Stream()):
        assert is_all(torch, result, 155)


def test_a_result_outlives_its_pipeline(torch, invert):
    pipeline = pipeline_of(*INVERT, fuse=False)
    pipeline.run(filled(torch, 0))
    hold_back(torch)
    tensor = torch.from_dlpack(pipeline.run(filled(torch, 100))["out"])
    del pipeline
    gc.collect()
    invert.run(filled(torch, 0))
    invert.release_memory()
    assert is_all(torch, tensor, 155)


def test_eight_threads_share_a_pipeline(torch, invert):
    def work(value):
        with torch.cuda.stream(torch.cuda.Stream() if value % 4 else None):
            tensor = filled(torch, value)
            for _ in range(201):
                tensor = torch.from_dlpack(invert.run(tensor)["out"]) + 0
            return is_all(torch, tensor, 255 - value)

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(work, range(8)))


def free_mebibytes(torch):
    """Of the whole GPU, so no other program may be using it."""
    torch.cuda.synchronize()
    return torch.cuda.mem_get_info()[0] >> 20


def test_memory_stays_level_and_can_be_released(torch, invert):
    source, sizes = (
        torch.zeros(4096, 4096, dtype=torch.uint8, device="cuda"),
        np.random.default_rng(0),
    )

    def churn():
        for height, width in sizes.integers(2048, 4096, (500, 2)):
            invert.run(source[:height, :width])
        return free_mebibytes(torch)

    invert.run(source[:99, :99])
    invert.release_memory()
    at_first, warm = free_mebibytes(torch), churn()
    # A call takes at most 64 MiB, and the pool keeps twice that.
    assert at_first - 192 < min(churn(), churn()) and warm < at_first - 16
    invert.release_memory()
    assert free_mebibytes(torch) >= at_first - 2


def test_a_warm_call_with_out_allocates_nothing(torch, invert):
    tensor = torch.zeros(4096, 4096, dtype=torch.uint8, device="cuda")
    out = torch.empty_like(tensor)
    invert.run(tensor, out=out)
    before = free_mebibytes(torch), torch.cuda.memory_allocated()
    for _ in range(1000):
        invert.run(tensor, out=out)
    assert (free_mebibytes(torch), torch.cuda.memory_allocated()) == before
    assert is_all(torch, out, 255)


def test_too_little_memory_is_an_error_after_which_all_still_works(torch):
    pipeline, total = pipeline_of(*INVERT, max_memory_bytes=1 << 50), torch.cuda.mem_get_info()[1]
    taken = torch.empty(total * 4 // 10, dtype=torch.uint8, device="cuda")
    tensor = torch.zeros(1, 4096, 4096, 1, dtype=torch.uint8, device="cuda")
    # The first is too much for what PyTorch has left, and the second for the whole device.
    for share in 0.7, 2:
        with pytest.raises(pixgraph.DeviceError, match="memory"):
            pipeline.run(tensor.expand(int(share * total) >> 24, -1, -1, -1))
    del taken
    torch.cuda.empty_cache()
    assert is_all(torch, pipeline.run(tensor + 1)["out"], 254)


class OnGpu99:
    """A tensor whose capsule names a GPU which the machine lacks."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        capsule = self.tensor.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        # `device_id` follows a pointer and `device_type`.
        ctypes.c_int32.from_address(tensor + 12).value = 99
        return capsule


def test_a_tensor_that_does_not_suit_is_named(torch, blur):
    tensor = filled(torch, 0)
    calls = {
        "`a` is on cuda:0, but the pipeline runs on cpu": lambda: pipeline_of(
            BLUR, device="cpu"
        ).run(tensor),
        "no device cuda:99": lambda: blur.run(OnGpu99(tensor)),
        "`a` is float64": lambda: blur.run(tensor.double()),
        "`a` is bfloat16": lambda: blur.run(tensor.bfloat16()),
        "`a` has the shape": lambda: blur.run(tensor[0]),
        "item 1.*`a` is bool": lambda: blur.run([tensor, tensor.bool()]),
        "may share memory": lambda: blur.run(tensor, out=tensor),
        r"must be uint8 \[512, 1024\]": lambda: blur.run(tensor, out=tensor.T.clone()),
        "`map` is for frames on the host": lambda: list(blur.map([tensor])),
    }
    for message, call in calls.items():
        with pytest.raises(pixgraph.Error, match=message):
            call()
    assert is_all(torch, blur.run(tensor.float().requires_grad_())["out"], 0)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_an_error_and_keeps_the_cpu(torch, invert):
    tensor, context = filled(torch, 100), multiprocessing.get_context("fork")
    result = invert.run(tensor)["out"]

    def child():
        on_cuda = lambda: pipeline_of(BLUR, device="cuda").run(noise((9, 9)))
        for call in result.numpy, lambda: invert.run(tensor), lambda: invert.run(result), on_cuda:
            with pytest.raises(pixgraph.DeviceError, match="fork"):
                call()
        assert_same(invert.run(noise((9, 9)))["out"], ~noise((9, 9)))

    process = context.Process(target=child, daemon=True)
    process.start()
    process.join(30)
    assert process.exitcode == 0
    assert is_all(torch, result, 155) and is_all(torch, invert.run(tensor)["out"], 155)


def test_a_missing_nvrtc_is_named(torch):
    command = [
        sys.executable,
        "-c",
        f"import pixgraph; pixgraph.load({str(GRAPHS / 'edges.ron')!r}, 'cuda')",
    ]
    ran = subprocess.run(
        command,
        check=False,
        env=os.environ | {"PIXGRAPH_NVRTC": "missing.so"},
        capture_output=True,
        text=True,
    )
    assert "DeviceError" in ran.stderr and "is no NVRTC" in ran.stderr


def test_boxes_and_their_crops_stay_on_the_device(torch):
    raw, frames = noise((2, 1, 9, 300), np.float32), noise((2, 90, 160, 3))
    pipeline, params = pixgraph.load(GRAPHS / "detections.ron"), {"threshold": 250, "crop": 12}
    wanted = pipeline.run(frame=frames, raw=raw, params=params)
    on_gpu = {"frame": torch.from_numpy(frames).cuda(), "raw": torch.from_numpy(raw).cuda()}
    found = pipeline.run(on_gpu, params=params)
    crops = torch.from_dlpack(found["crops"])
    assert crops.is_cuda and len(crops) > 10
    np.testing.assert_array_equal(crops.cpu().numpy(), wanted["crops"], strict=True)

    inputs = '{"a": Image(), "b": List(columns: ["x", "y", "width", "height"])}'
    nodes = '{"out": CropItems(input: "a", items: "b", size: Exact(4, 3))}'
    pipeline = pixgraph.loads(f'(inputs: {inputs}, nodes: {nodes}, outputs: ["out"])')
    boxes = torch.tensor([[5, 7, 4, 3]], device="cuda")
    for given, count in [(boxes, 1), (boxes.float(), 1), (boxes[:0], 0), ([[5, 7, 4, 3]], 1)]:
        crops = torch.from_dlpack(pipeline.run(a=on_gpu["frame"][0], b=given)["out"])
        assert torch.equal(crops, on_gpu["frame"][:count, 7:10, 5:9])
