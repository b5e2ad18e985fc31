"""Ids, barriers and exchanges, for threads that run in lockstep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import itemgetter

import numpy as np

from pyopt.dialects import gpu
from pyopt.dialects.vector.combining import combiner_name
from pyopt.execute import Array, CannotRun
from pyopt.execute.grid import Launch, Threads, Triple, declared_launch, simulate
from pyopt.execute.grid_memory import View
from pyopt.execute.values import Data
from pyopt.ir import Op

_ALONG_AXIS: dict[type[Op], Callable[[Threads, int], Data | int]] = {
    gpu.ThreadId: Threads.thread_ids,
    gpu.BlockId: Threads.workgroup_ids,
    gpu.GlobalId: lambda t, axis: t.workgroup_ids(axis) * t.batch.block[axis] + t.thread_ids(axis),
    gpu.BlockDim: lambda t, axis: t.batch.block[axis],
    gpu.GridDim: lambda t, axis: t.batch.grid[axis],
}
_OF_WAVES: dict[type[Op], Callable[[Threads], Data | int]] = {
    gpu.LaneId: lambda t: t.lane,
    gpu.SubgroupId: lambda t: t.wave,
    gpu.SubgroupSize: lambda t: t.batch.wave_size,
    gpu.NumSubgroups: lambda t: -(-t.batch.block_size // t.batch.wave_size),
}


def _triple(sizes: Sequence[int] | None) -> Triple | None:
    return (sizes[0], sizes[1], sizes[2]) if sizes and min(sizes) > 0 else None


@declared_launch(gpu.Func)
def _known_sizes(function: gpu.Func) -> Launch:
    return Launch(_triple(function.known_grid_size), _triple(function.known_block_size))


@simulate(gpu.Func)
def _attributions(function: gpu.Func, t: Threads) -> list[View]:
    shared = [t.allocate(buffer, is_shared=True) for buffer in function.workgroup_buffers]
    return shared + [t.allocate(buffer, is_shared=False) for buffer in function.private_buffers]


@simulate(gpu.IdOp)
def _id(op: gpu.IdOp, t: Threads) -> list[Array]:
    ids = (
        _ALONG_AXIS[type(op)](t, gpu.AXES.index(op.dimension)) if isinstance(op, gpu.AxisOp) else _OF_WAVES[type(op)](t)
    )
    return [Array(np.broadcast_to(np.asarray(ids, np.int64), t.count))]


@simulate(gpu.Barrier)
def barrier(op: Op, t: Threads) -> list[Array]:
    workgroups = t.workgroup[:: t.together("workgroup")]
    for memory in t.batch.allocations.values():
        memory.synchronize(workgroups)
    return []


@simulate(gpu.Shuffle)
def _shuffle(op: gpu.Shuffle, t: Threads) -> list[Array]:
    size, offset = t.together("wave"), t.defined(op.offset)
    source = {"xor": t.lane ^ offset, "down": t.lane + offset, "up": t.lane - offset, "idx": offset}[op.mode]
    valid = (source >= 0) & (source < np.minimum(t.defined(op.width), size))
    moved = t[op.value].map(lambda data: data[np.arange(t.count) + np.where(valid, source - t.lane, 0)])
    if not valid.all():
        marks = moved.all_marks.copy()
        marks[~valid] = t.batch.machine.poison(op, "this shuffle asked for a lane outside its width").origin
        moved = Array(moved.data, marks)
    return [moved, Array(-valid.astype(np.int8))]


@simulate(gpu.SubgroupReduce, gpu.AllReduce)
def _reduce(op: gpu.SubgroupReduce | gpu.AllReduce, t: Threads) -> list[Array]:
    size, stride, element = (
        t.together("workgroup" if isinstance(op, gpu.AllReduce) else "wave"),
        1,
        op.value.type.scalar,
    )
    if isinstance(op, gpu.SubgroupReduce) and op.cluster_size:
        if size % (op.cluster_size * op.cluster_stride):
            raise CannotRun(f"cannot be run: its clusters do not fit in a wave of {size}")
        size, stride = op.cluster_size, op.cluster_stride
    name = combiner_name(op.kind, element) if op.kind else None
    if name is None:
        raise CannotRun("cannot be run with a body")
    value: Array = t[op.value]
    members = value.map(lambda data: data.reshape(-1, size, stride, *data.shape[1:]).swapaxes(0, 1))
    total = _pairwise(t.combiner(name, element), [members.map(itemgetter(at)) for at in range(size)])
    return [total.map(lambda data: np.repeat(data[:, None], size, axis=1).reshape(value.shape))]


def _pairwise(combine: Callable[[Array, Array], Array], parts: Sequence[Array]) -> Array:
    """As a tree, which rounds as a butterfly of shuffles does."""
    while len(parts) > 1:
        parts = [reduce(combine, parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]
