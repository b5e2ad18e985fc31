"""Loops and branches, for threads that run in lockstep: each region runs on just the threads that enter it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.dialects import scf
from pyopt.execute import Array, CannotRun, dtype_of, fit_array
from pyopt.execute.grid import Threads, simulate
from pyopt.execute.values import Data
from pyopt.ir import BaseMemRefType, Block, Op, VectorType


def _run_some(
    op: Op, t: Threads, enters: Data, block: Block, arguments: Sequence[Any], kept: Sequence[Any]
) -> list[Any]:
    """What the block yields in the threads that enter it, and `kept` in the others."""
    if enters.all():
        return t.run(block, arguments)
    if any(isinstance(type, BaseMemRefType) for type in op.result_types):
        raise CannotRun("cannot be run: the threads would end up with different buffers")
    chosen = np.flatnonzero(enters)
    yielded = t.subset(chosen).run(block, [each.map(lambda data: data[chosen]) for each in arguments])
    return [old.updated(chosen, new) for old, new in zip(kept, yielded, strict=True)]


@simulate(scf.For)
def _for(op: scf.For, t: Threads) -> list[Any]:
    counter, upper, step = (t.defined(value) for value in (op.lower, op.upper, op.step))
    if op.unsigned and min(counter.min(), upper.min()) < 0:
        raise CannotRun("cannot be run in a kernel with unsigned bounds this large")
    if (step <= 0).any():
        raise t.fault(int(np.argmax(step <= 0)), "has a step that is not positive")
    values = [t[init] for init in op.inits]
    while (goes_on := counter < upper).any():
        values = _run_some(op, t, goes_on, op.body.block, [Array(fit_array(counter, op.lower.type)), *values], values)
        counter = counter + np.where(goes_on, np.minimum(step, upper - counter), 0)
    return values


@simulate(scf.If)
def _if(op: scf.If, t: Threads) -> list[Any]:
    condition = t.defined(op.condition) != 0
    shapes = [type.shape if isinstance(type, VectorType) else () for type in op.result_types]
    values: list[Any] = [
        Array(np.zeros((t.count, *shape), dtype_of(type.scalar)))
        for shape, type in zip(shapes, op.result_types, strict=True)
    ]
    for region, enters in ((op.then_region, condition), (op.else_region, ~condition)):
        if region.blocks and enters.any():
            values = _run_some(op, t, enters, region.block, (), values)
    return values
