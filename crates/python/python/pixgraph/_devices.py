"""How the libraries that keep tensors on a CUDA device lend them, and on which stream."""

import sys
from collections.abc import Callable
from typing import Any

# DLPack's numbers for memory of a device and for managed memory, and for the default stream.
_CUDA_DEVICES = (2, 13)
_LEGACY_STREAM = 1


def is_on_gpu(value: Any) -> bool:
    try:
        return value.__dlpack_device__()[0] in _CUDA_DEVICES
    # PyTorch raises the second for a device that DLPack does not know.
    except (AttributeError, ValueError):
        return False


def exporter(value: Any, stream: int | None) -> tuple[Callable[[Any], object], int] | None:
    """How to borrow tensors of the type of `value`, or None if that is not on a CUDA device.

    It gives a function from such a tensor to its DLPack capsule, and the stream of the call. The
    function may give None for a tensor that is elsewhere. If an earlier tensor has chosen a
    `stream`, that one stays.
    """
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor) and value.is_cuda:
        own = _torch_stream(torch, value.get_device())
        # Work on PyTorch's own stream needs no ordering, and this takes a tenth of the time.
        if stream in (None, own):
            return torch.utils.dlpack.to_dlpack, own
    if not is_on_gpu(value):
        return None
    chosen = stream or _current_stream(value)

    def export(tensor: Any) -> object:
        # PyTorch shares no tensor that takes part in a gradient.
        shared = tensor.detach() if getattr(tensor, "requires_grad", False) else tensor
        return shared.__dlpack__(stream=chosen) if is_on_gpu(tensor) else None

    return export, chosen


def _torch_stream(torch: Any, device: int) -> int:
    # Triton asks it this way too. `torch.cuda.current_stream` takes several microseconds.
    return int(torch._C._cuda_getCurrentRawStream(device)) or _LEGACY_STREAM


def _current_stream(value: Any) -> int:
    """CuPy's for its own array. JAX and pixgraph have none, so theirs is that of a library in use."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    device = value.__dlpack_device__()[1]
    if torch and torch.cuda.is_initialized() and not (cupy and isinstance(value, cupy.ndarray)):
        return _torch_stream(torch, device)
    return (cupy and cupy.cuda.get_current_stream(device).ptr) or _LEGACY_STREAM
