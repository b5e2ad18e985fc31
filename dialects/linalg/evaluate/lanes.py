"""Runs a scalar body on all the points of a box at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.dialects.linalg import Index, Structured
from pyopt.dialects.linalg.evaluate.boxes import Box, as_index, counter
from pyopt.execute import Array, Kernel, Machine, MemRef, as_array, check_indices, evaluate, kernel_of
from pyopt.ir import IRError, Op, ShapedType, Value, i1, index

# The value of everything that a body uses or has defined so far.
Values = dict[Value, Any]


def _look_up(op: Op, machine: Machine, table: Array | MemRef, *lanes: Any) -> Sequence[Array]:
    indices = np.broadcast_arrays(*[as_array(each, index).defined() for each in lanes])
    shape = table.shape if isinstance(table, Array) else table.sizes
    for along, size in zip(indices, shape, strict=True):
        for at in np.flatnonzero((along < 0) | (along >= size))[:1]:
            check_indices([int(each.flat[at]) for each in indices], shape)
    if isinstance(table, MemRef):
        return [table.gather(np.asarray(table.positions_of(indices)))]
    return [table.map(lambda data: data[as_index(indices)])]


def _assert_all(op: Op, machine: Machine, condition: Any) -> Sequence[Array]:
    evaluate.all_for(type(op))[0](op, machine, as_array(condition, i1).defined().all())
    return ()


# Ops that are not elementwise, and that the bodies of gathers are made of.
_READERS: dict[str, Callable[..., Sequence[Array]]] = {
    "tensor.extract": _look_up,
    "memref.load": _look_up,
    "cf.assert": _assert_all,
}


def _kernel(op: Op, machine: Machine) -> Kernel | None:
    if op.name in _READERS:
        return partial(_READERS[op.name], op, machine)
    return None if op.regions else kernel_of(op, machine)


class LaneBody:
    def __init__(self, kernels: dict[Op, Kernel], counters: Sequence[Index]) -> None:
        self.kernels, self._counters = kernels, counters

    @staticmethod
    def of(op: Structured, machine: Machine) -> LaneBody | None:
        """None if the body has to run one point at a time."""
        ops = [each for each in op.body.block.ops[:-1] if not isinstance(each, Index)]
        defined = [*op.body.args, *(result for each in ops for result in each.results)]
        kernels = {each: kernel for each in ops if (kernel := _kernel(each, machine))}
        is_scalar = not any(isinstance(value.type, ShapedType) for value in defined)
        return LaneBody(kernels, op.index_ops) if is_scalar and len(kernels) == len(ops) else None

    def without(self, *ops: Op) -> LaneBody:
        return LaneBody({op: kernel for op, kernel in self.kernels.items() if op not in ops}, self._counters)

    def run(self, box: Box, values: Values) -> None:
        """Adds the results of the ops to `values`."""
        values.update({each.result: Array(counter(box, each.dim)) for each in self._counters})
        for op, kernel in self.kernels.items():
            try:
                values.update(zip(op.results, kernel(*[values[each] for each in op.operands]), strict=True))
            except IRError as error:
                raise error.locate(op.loc, f"'{op.name}' op ") from None
