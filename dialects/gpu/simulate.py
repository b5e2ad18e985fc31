"""Ids, barriers and exchanges, for threads that run in lockstep."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import gpu
from pyopt.dialects.arith.reductions import combining_op
from pyopt.execute import Array, CannotRun, Closure, MemRef
from pyopt.execute.grid import Grid, Launch, Threads, declared_launch, shared_memory_tests, simulate
from pyopt.execute.values import integers
from pyopt.integers import ceil_div
from pyopt.ir import AffineMap, FunctionLike, FunctionType, MemRefType, Op

shared_memory_tests.append(gpu.is_shared)

_LENGTH_MODIFIER = re.compile(r"(%[-+ #0-9.]*)(?:hh?|ll?|z)")
_ALONG_AXIS: dict[type[Op], Callable[[Threads, int], Data | int]] = {
    gpu.ThreadId: Threads.thread_ids,
    gpu.BlockId: Threads.workgroup_ids,
    gpu.GlobalId: lambda t, axis: t.workgroup_ids(axis) * t.block[axis] + t.thread_ids(axis),
    gpu.BlockDim: lambda t, axis: t.block[axis],
    gpu.GridDim: lambda t, axis: t.grid[axis],
}
_OF_WAVES: dict[type[Op], Callable[[Threads], Data | int]] = {
    gpu.LaneId: lambda t: t.lane,
    gpu.SubgroupId: lambda t: t.wave,
    gpu.SubgroupSize: lambda t: t.wave_size,
    gpu.NumSubgroups: lambda t: ceil_div(t.block_size, t.wave_size),
}


@declared_launch(FunctionLike)
def _known_sizes(function: FunctionLike) -> Launch:
    has_memrefs = any(isinstance(type, MemRefType) for type in function.function_type.inputs)
    grid, block = function.attrs.get(gpu.GRID) if has_memrefs else None, gpu.known_size(function, gpu.KNOWN_BLOCK_SIZE)
    known = (
        grid_from_shapes(function, function.function_type, grid)
        if isinstance(grid, AffineMap)
        else gpu.known_size(function, gpu.KNOWN_GRID_SIZE)
    )
    return Launch(known, block, gpu.known_wave_size(function))


def grid_from_shapes(
    function: FunctionLike, signature: FunctionType, grid: AffineMap
) -> Callable[[Sequence[Any]], Sequence[int]]:
    """`grid` takes the dynamic sizes of the buffers in the signature."""

    def evaluated(arguments: Sequence[Any]) -> Sequence[int]:
        pairs = zip(signature.inputs, arguments, strict=True)
        sizes = [each.sizes[dim] for type, each in pairs if isinstance(type, MemRefType) for dim in type.dynamic_dims]
        fits = (grid.dims + grid.symbols, len(grid.results)) == (len(sizes), 3)
        function.check(fits, f"expects '{gpu.GRID}' to give 3 sizes from the {len(sizes)} dynamic sizes of its buffers")
        return [*map(int, grid.evaluate(sizes))]

    return evaluated


@simulate(gpu.Func)
def _attributions(function: gpu.Func, grid: Grid) -> list[MemRef]:
    shared = [each.type.expect(MemRefType) for each in function.workgroup_buffers]
    private = [each.type.expect(MemRefType) for each in function.private_buffers]
    if not all(type.is_static for type in shared + private):
        raise CannotRun("cannot be run: a kernel's own buffers must have static shapes")
    buffers = [grid.allocate_shared(function, type, type.static_shape, number=at) for at, type in enumerate(shared)]
    return buffers + [grid.allocate(function, type, type.static_shape) for type in private]


@simulate(gpu.IdOp)
def _id(op: gpu.IdOp, grid: Grid) -> Array:
    t = grid.threads
    if isinstance(op, gpu.BlockId | gpu.GlobalId | gpu.GridDim):
        grid.require_grid()
    ids = (
        _ALONG_AXIS[type(op)](t, gpu.AXES.index(op.dimension)) if isinstance(op, gpu.AxisOp) else _OF_WAVES[type(op)](t)
    )
    return Array(np.broadcast_to(np.asarray(ids, np.int64), t.count))


@simulate(gpu.Barrier)
def barrier(op: Op, grid: Grid) -> None:
    grid.barrier()


@simulate(gpu.Printf)
def _print(op: gpu.Printf, grid: Grid, arguments: list[Array]) -> None:
    text, columns = _LENGTH_MODIFIER.sub(r"\1", op.text), [each.items() for each in arguments]
    try:
        grid.write("".join(text % tuple(column[at] for column in columns) for at in range(grid.threads.count)))
    except (TypeError, ValueError) as error:
        raise CannotRun(f"cannot be run with this format: {error}") from None


@simulate(gpu.Shuffle)
def _shuffle(op: gpu.Shuffle, grid: Grid, value: Array, offsets: Array, widths: Array) -> list[Array]:
    t, offset = grid.threads, integers(offsets)
    source = {"xor": t.lane ^ offset, "down": t.lane + offset, "up": t.lane - offset, "idx": offset}[op.mode]
    valid = (source >= 0) & (source < np.minimum(integers(widths), t.together("wave")))
    moved = value.map(lambda data: data[np.arange(t.count) + np.where(valid, source - t.lane, 0)])
    if not valid.all():
        moved = moved.updated(~valid, grid.poison(op, "this shuffle asked for a lane outside its width"))
    return [moved, Array(-valid.astype(np.int8))]


@simulate(gpu.SubgroupReduce, gpu.AllReduce)
def _reduce(op: gpu.SubgroupReduce | gpu.AllReduce, grid: Grid, value: Array, *body: Closure) -> Array:
    size = grid.threads.together("workgroup" if isinstance(op, gpu.AllReduce) else "wave")
    stride, element = 1, op.value.type.scalar
    if isinstance(op, gpu.SubgroupReduce) and op.cluster_size:
        if size % (op.cluster_size * op.cluster_stride):
            raise CannotRun(f"cannot be run: its clusters do not fit in a wave of {size}")
        size, stride = op.cluster_size, op.cluster_stride
    if not op.kind:
        raise CannotRun("cannot be run with a body")
    combine = grid.combiner(combining_op(op.kind, element), element)
    members = value.map(lambda data: data.reshape(-1, size, stride, *data.shape[1:]).swapaxes(0, 1))
    total = _pairwise(combine, members.rows())
    return total.map(lambda data: np.repeat(data[:, None], size, axis=1).reshape(value.shape))


def _pairwise(combine: Callable[[Array, Array], Array], parts: Sequence[Array]) -> Array:
    """As a tree, which rounds as a butterfly of shuffles does."""
    while len(parts) > 1:
        parts = [reduce(combine, parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]
