from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import normalform, wave
from pyopt.ir import CallLike, IRError, Op, Value
from pyopt.passes.wave.dataflow import CONFLICT, FlatDataflow, refuse_foreign
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.stages import Stage
from pyopt.pipeline import Option

Dims = tuple[str, ...]


class InferTypes(Stage, name="water-wave-infer-types"):
    """Replaces each `any` shape by the one that follows from the ops that define and use the value."""

    partial = Option(False, "Let shapes that cannot be inferred stay `any`, and add no normal form.")
    force = Option(False, "Report every value whose shape is in conflict or unknown, not only the first.")
    requires = (wave.FULL_FUNC_BOUNDARY,)
    example = copy_kernel(requires, "!wave.tensor<any of f32, <register>>")

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        shapes, problems = _Shapes(module), list[IRError]()
        for value in shapes.tensors():
            if (shape := wave.shape_of(value)) is not None:
                shapes.update(value, shape)
        shapes.solve(forward_first=False)
        for value in shapes.tensors():
            state = shapes.states.get(value)
            if isinstance(state, tuple):
                value.type = value.type.expect(wave.Tensor).with_shape(state)
            elif state is CONFLICT or not self.partial:
                problems.append(_problem(value, state is CONFLICT))
        if problems:
            raise reduce(IRError.also, problems) if self.force else problems[0]
        for op in module.find(wave.ReductionOp):
            if wave.shape_of(op.inputs[0]) is not None:
                op.axis = None
        return () if self.partial else (wave.FULL_OP_TYPES,)


def _problem(value: Value, is_conflict: bool) -> IRError:
    what = f"result #{value.index} of '{value.op.name}'" if value.op else f"argument #{value.index}"
    message = f"{what} would need two different shapes" if is_conflict else f"cannot infer the shape of {what}"
    return IRError(message, value.loc)


class _Shapes(FlatDataflow[Dims]):
    def describe_clash(self, held: Dims, given: Dims) -> str:
        return f"needs the shape {wave.shape_text(given)} for a value that has {wave.shape_text(held)}"

    def transfer(self, op: Op, forward: bool) -> None:
        match op:
            case wave.ElementwiseOp() | wave.ExtractSlice():
                self.equate(op, forward)
            case wave.AccessOp():
                stored, held = self.fact(op.buffer), self.fact(op.data)
                self.demand([op.data], stored and op.in_value_order(stored))
                self.demand([op.buffer], held and op.in_memory_order(held))
            case wave.MmaOp():
                self.demand([op.result], self.fact(op.accumulator))
                self.demand([op.accumulator], self.fact(op.result))
            case wave.ReductionOp():
                self._reduction(op)
            case wave.Permute() | wave.Broadcast():
                op.check_shapes(self.fact(op.value), self.fact(op.result))
            case wave.SelfIndex():
                self.demand([op.result], (op.dim,))
            case wave.WaveOp() | CallLike():
                pass
            case _ if not op.is_terminator:
                refuse_foreign(op, "shapes")

    def _reduction(self, op: wave.ReductionOp) -> None:
        axis = op.reduced_dim
        for whole in filter(None, map(self.fact, op.inputs)):
            op.check(whole[-1] == axis, f"can only reduce the last dimension of {wave.shape_text(whole)}, not {axis}")
            self.demand([op.init, op.result], whole[:-1])
        for kept in map(self.fact, (op.init, op.result)):
            if kept is not None and axis is not None:
                op.check(axis not in kept, f"cannot keep the reduced dimension {axis}")
                self.demand([op.init, op.result], kept)
                self.demand(op.inputs, (*kept, axis))
