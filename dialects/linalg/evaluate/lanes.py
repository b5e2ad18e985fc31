"""Runs a scalar body on all the points of a box at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.linalg import Index, Structured
from pyopt.dialects.linalg.evaluate.boxes import Box, counter
from pyopt.execute import Array, Kernel, Machine, Translator, evaluate, kernel_of
from pyopt.execute.rules import lane_rules
from pyopt.ir import IRError, Op, ShapedType, Value
from pyopt.ir.blocks import inputs_of

# The value of everything that a body uses or has defined so far.
Values = dict[Value, Any]


def _kernel(op: Op, machine: Machine) -> Kernel | None:
    rule = evaluate.get(type(op))
    # A write to a buffer has to keep its place among the accesses of other points.
    if rule not in lane_rules or any(effect.kind != "read" and effect.is_on_memory for effect in op.effects() or ()):
        return None if op.regions else kernel_of(op, machine)
    # Such as the reads that the body of a gather is made of.
    function, places = Translator.function_of(machine, op, rule), [*map(op.operands.index, inputs_of(op))]
    return lambda *operands: function(*[operands[at] for at in places])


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
