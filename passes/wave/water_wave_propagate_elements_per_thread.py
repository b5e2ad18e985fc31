from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import normalform, wave
from pyopt.ir import FunctionLike, IRError, Op, RegionBranch, Value, VectorType
from pyopt.passes.wave.dataflow import CONFLICT, FlatDataflow
from pyopt.passes.wave.examples import copy_kernel
from pyopt.passes.wave.inferred_kernels import settle_inferred_kernels
from pyopt.passes.wave.stages import Stage, require_constraints


class PropagateElementsPerThread(Stage, name="water-wave-propagate-elements-per-thread"):
    """Turns each register tensor into the vector that one thread holds of it."""

    requires = (wave.FULL_FUNC_BOUNDARY, wave.FULL_OP_TYPES)
    example = copy_kernel(requires)

    def transform(self, module: normalform.Module) -> Sequence[wave.WaveForm]:
        require_constraints(module)
        settle_inferred_kernels(module)
        lengths = _Lengths(module)
        for op in module.walk():
            lengths.seed(op)
        lengths.solve()
        vectors = {
            value: lengths.vector_type(value) for value in lengths.tensors() if wave.is_tensor(value, "register")
        }
        # What only the tensor types say is put in attributes before they go.
        for op in module.walk():
            if isinstance(op, wave.AccessOp) and op.data in vectors:
                op.order_index(wave.shape_of(op.data) or ())
            elif isinstance(op, wave.ReductionOp) and op.inputs[0] in vectors:
                op.axis = op.reduced_dim
        for value, type in vectors.items():
            value.type = type
        return (wave.MEMORY_ONLY_TYPES,)


class _Lengths(FlatDataflow[int]):
    def describe_clash(self, held: int, given: int) -> str:
        return f"needs {given} elements per thread in a value that has {held}"

    def vector_type(self, value: Value) -> VectorType:
        length = self.states.get(value)
        if length is None:
            hint = "give it, or a read or write that it is tied to, an index or elements_per_thread"
            raise IRError(f"cannot infer the elements per thread of '{value.type}'; {hint}", value.loc)
        if length is CONFLICT:
            is_argument = value.op is None and isinstance(value.block.parent_op, FunctionLike)
            why = "a function cannot take a register tensor" if is_argument else "it would need two different numbers"
            raise IRError(f"cannot infer the elements per thread of '{value.type}': {why}", value.loc)
        return VectorType((length,), wave.element_type(value))

    def seed(self, op: Op) -> None:
        if isinstance(op, FunctionLike) and not op.is_declaration:
            self.states.update({arg: CONFLICT for arg in op.body.args if wave.is_tensor(arg, "register")})
        self.states.update({value: length for value in op.operands if (length := wave.length_of(value))})
        self.states.update({value: length for value in op.results if (length := wave.length_of(value))})
        if isinstance(op, wave.WaveOp) and not isinstance(op, wave.Extract | wave.ExtractSlice | wave.Reshape):
            self.enter(op, forward=True)
            for value, index in zip(op.slots, op.index or (), strict=False):
                if wave.InRegisters.accepts(value.type):
                    self.demand([value], _length_in(op, index, wave.shape_of(value) or ()))

    def transfer(self, op: Op, forward: bool) -> None:
        match op:
            case wave.ElementwiseOp() | wave.Permute():
                self.equate(op, forward)
            case wave.FixesLength() if forward == bool(op.results):
                self.demand(op.slots, op.elements_per_thread)
            case wave.Extract():
                self.demand(op.results, 1)
            case wave.MmaOp():
                self._mma(op, forward)
            case wave.ReductionOp() if op.reduced_dim == wave.required_constraints(op).dim_on_axis(0):
                self.demand([op.init, op.result], 1)
            case wave.ReductionOp():
                self.equate(op, forward)
            case wave.Bitcast():
                self._in_ratio(op, wave.element_width(op.value), wave.element_width(op.result))
            case wave.Reshape():
                self._in_ratio(op, len(op.sources), op.num_slices if len(op.sources) == 1 else 1)
            case wave.WaveOp() | wave.Yield():
                pass
            case _ if not (op.is_terminator and isinstance(op.parent_op, RegionBranch)):
                in_registers = any(wave.is_tensor(value, "register") for value in (*op.operands, *op.results))
                op.check(
                    not in_registers, "is on register tensors, but their elements per thread cannot pass through it"
                )

    def _mma(self, op: wave.MmaOp, forward: bool) -> None:
        kind, hardware = op.instruction(), wave.required_constraints(op).hardware
        if hardware is None:
            raise op.error("needs a #wave.hardware_constraint")
        areas = [([op.result], kind.size**2)]
        if not forward:
            inputs = kind.size * kind.k
            areas = [
                ([op.lhs, op.rhs], inputs),
                ([*op.scales], inputs // wave.SCALE_RUN),
                ([op.accumulator], kind.size**2),
            ]
        for values, area in areas:
            length, rest = divmod(area, hardware.threads_per_wave)
            op.check(not values or not rest, f"cannot spread {area} elements over {hardware.threads_per_wave} threads")
            self.demand(values, length)

    def _in_ratio(self, op: Op, multiplier: int, divisor: int) -> None:
        """The result's length is each operand's times `multiplier / divisor`."""
        ways = [(operand, op.results, multiplier, divisor) for operand in op.operands]
        for source, targets, up, down in (*ways, (op.result, op.operands, divisor, multiplier)):
            if length := self.fact(source):
                op.check(length * up % down == 0, f"cannot scale {length} elements per thread by {up}/{down}")
                self.demand(targets, length * up // down)


def _length_in(op: wave.WaveOp, index: wave.Index, shape: Sequence[str]) -> int | None:
    for dim in shape:
        op.check(dim in index, f"has an index that lacks the dimension {dim}")
    steps = wave.steps_of(index, wave.hyperparameters_of(op)).values()
    longest = max(filter(None, steps), default=1)
    return None if longest == 1 and None in steps else longest
