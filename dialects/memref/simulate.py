"""Buffers and their elements, for threads that run in lockstep."""

from __future__ import annotations

import math

import numpy as np

from pyopt.dialects import gpu, memref
from pyopt.execute import Array, CannotRun, UndefinedBehaviour
from pyopt.execute.grid import Threads, simulate
from pyopt.execute.grid_memory import View, item_size
from pyopt.ir import Value


def _uniform(t: Threads, value: Value) -> int:
    numbers = t.defined(value)
    if (numbers != numbers[0]).any():
        raise CannotRun("cannot be run with an operand that differs among the threads")
    return int(numbers[0])


@simulate(memref.Alloc, memref.Alloca)
def _allocate(op: memref.Alloc | memref.Alloca, t: Threads) -> list[View]:
    return [t.allocate(op.result, gpu.is_shared(op.result.type))]


@simulate(memref.View)
def _view(op: memref.View, t: Threads) -> list[View]:
    source: View = t[op.source]
    type, shift = op.result.type, _uniform(t, op.byte_shift)
    sizes = iter([_uniform(t, size) for size in op.dynamic_sizes])
    shape = tuple(next(sizes) if size is None else size for size in type.shape)
    width = item_size(type.element)
    end = shift + math.prod(shape) * width
    if min(shift, *shape, 0) < 0 or end > source.shape[0]:
        raise UndefinedBehaviour(f"is out of bounds: bytes {shift} to {end} of a buffer of {source.shape[0]}")
    if (source.offset + shift) % width or source.memory.size % width:
        raise CannotRun(f"cannot be run: the view is not aligned for '{type.element}'")
    return [View(source.memory, source.offset + shift, shape, type.element)]


@simulate(memref.Dim)
def _dim(op: memref.Dim, t: Threads) -> list[Array]:
    shape, dim = t[op.source].shape, _uniform(t, op.operands[1])
    if not 0 <= dim < len(shape):
        raise UndefinedBehaviour(f"asks for dimension {dim} of the shape {list(shape)}")
    return [t.spread(Array(np.asarray(shape[dim], np.int64)))]


@simulate(memref.Load)
def _load(op: memref.Load, t: Threads) -> list[Array]:
    zero = Array.splat(0, (), op.result.type)
    return [t[op.memref].load(op, t, [*map(t.defined, op.indices)], np.ones(t.count, bool), zero)]


@simulate(memref.Store)
def _store(op: memref.Store, t: Threads) -> list[Array]:
    t[op.memref].store(op, t, [*map(t.defined, op.indices)], np.ones(t.count, bool), t[op.value])
    return []
