"""The Harris response in Halide, compiled for this processor and this size."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import halide as hl
import numpy as np

from protocol import HARRIS_LEEWAY, Form, Skip, Task, aligned_like

K = 0.04
# OpenCV's scale for 8-bit input, a block of 3 and gradients of 3.
SCALE = 1 / (255 * 3 * 4)

# 16 strips of a 4K frame. They are as wide as it is, since narrower tiles were slower.
STRIP_ROWS = 135

x, y, yo, yi = (hl.Var(name) for name in ["x", "y", "yo", "yi"])


@dataclass(frozen=True)
class Harris:
    """The stages that a schedule may store."""

    source: Any
    padded: Any
    gradients: list[Any]
    products: list[Any]
    row_sums: list[Any]
    column_sums: list[Any]
    response: Any


def _stage(value: Any) -> Any:
    stage = hl.Func()
    stage[x, y] = value
    return stage


def define(width: int, height: int, *, integers: bool, rows_first: bool) -> Harris:
    """The algorithm. Its sums are exact in integers and in floats."""
    source = hl.ImageParam(hl.UInt(8), 2)
    for axis, extent in enumerate([width, height]):
        source.dim(axis).set_bounds(0, extent).set_estimate(0, extent)
    source.dim(1).set_stride(width)
    narrow, wide = (hl.i16, hl.i32) if integers else (hl.f32, hl.f32)
    p = _stage(narrow(hl.BoundaryConditions.mirror_interior(source)[x, y]))
    across, down = _stage(p[x + 1, y] - p[x - 1, y]), _stage(p[x, y + 1] - p[x, y - 1])
    dx = across[x, y - 1] + across[x, y] * 2 + across[x, y + 1]
    dy = down[x - 1, y] + down[x, y] * 2 + down[x + 1, y]
    # The products have a mirrored border of their own. Mirroring the input gives the same, once
    # the gradient across the mirror has its sign turned back.
    gx = _stage(hl.select((x < 0) | (x >= width), -dx, hl.likely(dx)))
    gy = _stage(hl.select((y < 0) | (y >= height), -dy, hl.likely(dy)))
    products = [_stage(wide(a[x, y]) * wide(b[x, y])) for a, b in [(gx, gx), (gx, gy), (gy, gy)]]

    def along_rows(stages: list[Any]) -> list[Any]:
        return [_stage(s[x - 1, y] + s[x, y] + s[x + 1, y]) for s in stages]

    def along_columns(stages: list[Any]) -> list[Any]:
        return [_stage(s[x, y - 1] + s[x, y] + s[x, y + 1]) for s in stages]

    if rows_first:
        row_sums = along_rows(products)
        sums = column_sums = along_columns(row_sums)
    else:
        column_sums = along_columns(products)
        sums = row_sums = along_rows(column_sums)
    a, b, c = (hl.f32(s[x, y]) for s in sums)
    response = _stage((a * c - b * b - hl.f32(K) * (a + c) * (a + c)) * hl.f32(SCALE**4))
    for axis, extent in [(x, width), (y, height)]:
        response.bound(axis, 0, extent).set_estimate(axis, 0, extent)
    return Harris(source, p, [gx, gy], products, row_sums, column_sums, response)


def _slide(harris: Harris, stored: list[Any], *, lanes: int) -> None:
    """Strips in parallel, each of which slides down with a few rows of the stored stages."""
    response = harris.response
    response.split(y, yo, yi, STRIP_ROWS).parallel(yo).vectorize(x, lanes)
    for stage in [harris.padded, *stored]:
        stage.store_at(response, yo).compute_at(response, yi).vectorize(x, lanes)
        stage.store_in(hl.MemoryType.Stack)


def _store_gradients(harris: Harris, lanes: int) -> None:
    _slide(harris, harris.gradients, lanes=lanes)
    harris.gradients[1].compute_with(harris.gradients[0], x)


def _store_column_sums(harris: Harris, lanes: int) -> None:
    _store_gradients(harris, lanes)
    for stage in harris.column_sums:
        stage.compute_at(harris.response, yi).vectorize(x, lanes).store_in(hl.MemoryType.Stack)
    for stage in harris.column_sums[1:]:
        stage.compute_with(harris.column_sums[0], x)


def _store_row_sums(harris: Harris, lanes: int) -> None:
    _slide(harris, harris.gradients + harris.row_sums, lanes=lanes)


def _form(name: str, harris: Harris, pipeline: Any, task: Task) -> Form:
    target = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts)
    compiled = pipeline.compile_to_callable([harris.source], target)
    out = aligned_like(np.zeros(task.frames[0].shape, np.float32))
    run = partial(compiled, hl.Buffer(task.frames[0]), hl.Buffer(out))
    return Form(f"Halide {version('halide')}, {name}", run, lambda: {"out": out}, HARRIS_LEEWAY)


def _by_hand(task: Task) -> Iterator[Form]:
    height, width = task.frames[0].shape
    floats = hl.get_host_target().natural_vector_size(hl.Float(32))
    schedules: list[tuple[str, Callable[[Harris, int], None], bool]] = [
        ("gradients", _store_gradients, False),
        ("column sums", _store_column_sums, False),
        ("row sums", _store_row_sums, True),
    ]
    for stored, schedule, rows_first in schedules:
        for integers in [False, True]:
            for lanes in [floats, 2 * floats]:
                harris = define(width, height, integers=integers, rows_first=rows_first)
                schedule(harris, lanes)
                name = f"{'integer' if integers else 'float'} {stored} stored, {lanes} lanes"
                yield _form(name, harris, hl.Pipeline(harris.response), task)


def _automatic(task: Task) -> Iterator[Form]:
    if task.variant == "anderson2021":
        raise Skip("it makes schedules for a GPU only")
    hl.load_plugin(str(next(Path(hl.__file__).parent.rglob(f"*autoschedule_{task.variant}.*"))))
    height, width = task.frames[0].shape
    # Adams2019 searches for minutes with its default beam of 32.
    extra = {"beam_size": "4"} if task.variant == "adams2019" else {}
    for integers in [False, True]:
        harris = define(width, height, integers=integers, rows_first=False)
        pipeline = hl.Pipeline(harris.response)
        params = hl.AutoschedulerParams(
            task.variant.title(), {"parallelism": str(task.threads)} | extra
        )
        pipeline.apply_autoscheduler(hl.get_host_target(), params)
        name = ("integers" if integers else "floats") + (", a beam of 4" if extra else "")
        yield _form(name, harris, pipeline, task)


def forms(task: Task) -> Iterator[Form]:
    """The schedules made by hand, or those of one autoscheduler."""
    os.environ["HL_NUM_THREADS"] = str(task.threads)
    return _by_hand(task) if task.variant == "hand" else _automatic(task)
