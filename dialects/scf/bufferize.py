"""Loops and conditionals that carry buffers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyopt.dialects import scf
from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes, explain_copy
from pyopt.dialects.bufferization.interface import (
    Bufferizable,
    Carried,
    Contents,
    Repetition,
    Use,
    bufferizable,
    is_tensor,
)
from pyopt.dialects.bufferization.models import CountedLoop, RegionHolder, Yielding
from pyopt.ir import BaseMemRefType, Op, Value, constant_int

bufferizable(scf.If, scf.IndexSwitch, scf.ExecuteRegion)(RegionHolder)
bufferizable(scf.Yield, scf.Condition)(Yielding)


@bufferizable(scf.For)
class For(CountedLoop[scf.For]):
    def surely_runs(self) -> bool:
        lower, upper = constant_int(self.op.lower), constant_int(self.op.upper)
        return lower is not None and upper is not None and lower < upper and (lower >= 0 or not self.op.unsigned)


def _same_place(values: Sequence[Value], like: Value) -> Value | None:
    """The value at the position of `like`, if it has the same type."""
    return values[like.index] if like.index < len(values) and values[like.index].type is like.type else None


@bufferizable(scf.While)
class While(RegionHolder[scf.While]):
    def use(self, at: int) -> Use:
        result = _same_place(self.op.results, self.op.before.args[at])
        return Use(writes=True, aliases=(result,) if result else ())

    def carried(self) -> Iterable[Carried]:
        before, after, results = self.op.before.block, self.op.after.block, self.op.results
        for arg in filter(is_tensor, after.args):
            yield Carried(before.terminator, arg.index + 1, _same_place(before.args, arg), results[arg.index], arg)
        for arg in filter(is_tensor, before.args):
            yield Carried(after.terminator, arg.index, _same_place(after.args, arg), _same_place(results, arg))

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        op, at = self.op, value.index
        if value.op is None and value.block is op.before.block:
            return types.join(value, [op.operands[at], op.after.block.terminator.operands[at]])
        return types.of(op.before.block.terminator.operands[at + 1])

    def receivers(self, terminator: Op) -> Sequence[Value]:
        return self.op.after.args if isinstance(terminator, scf.Condition) else self.op.before.args

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.pass_buffers(self.op, 0, self.op.before.args)
        rewriter.retype([*self.op.before.args, *self.op.after.args, *self.op.results])


@bufferizable(scf.Forall)
class Forall(Bufferizable[scf.Forall]):
    def use(self, at: int) -> Use:
        return Use(writes=True, aliases=(self.op.tied_result(at),))

    def contents(self, value: Value) -> Contents:
        # With no insert to keep the rest of an output alive, nothing else would stop a trip from overwriting it.
        inserted = any(user.parent is self.op.in_parallel and user.operands[1] is value for user in value.users)
        return "writable" if value.op or inserted else "read-only"

    def repetition(self) -> Repetition:
        for bounds in zip(self.op.lower, self.op.upper, self.op.steps, strict=True):
            lower, upper, step = map(constant_int, bounds)
            if lower is None or upper is None or step is None or lower + step < upper:
                return "parallel"
        return "once"

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        return types.of(self.op.inits[value.index if value.op else value.index - self.op.rank])

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op, body = self.op, self.op.body.block
        buffers = [rewriter.buffer(init) for init in op.inits]
        with rewriter.excursion():
            rewriter.at_start(body)
            for arg, buffer in zip(op.iter_args, buffers, strict=True):
                arg.replace_uses(rewriter.tensor(buffer, arg.type))
        body.erase_args(range(op.rank, len(body.args)))
        bounds = op.lower, op.upper, op.steps
        rewriter.insert(scf.Forall(*bounds, body=op.body.take(), mapping=op.mapping, attrs=op.discardable_attrs))
        rewriter.replace_with_buffers(op, buffers)


@bufferizable(scf.InParallel)
class InParallel(Bufferizable[scf.InParallel]):
    def repetition(self) -> Repetition:
        return "once"


@bufferizable(scf.Parallel, scf.Reduce, scf.ReduceReturn)
class Reducing(Bufferizable[Op]):
    """Tensors are combined in no fixed order, so each one that enters a reduction gets a buffer of its own."""

    def contents(self, value: Value) -> Contents:
        return "writable" if value.op else "read-only"

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        for at in self.context.uses(op):
            tensor = op.operands[at]
            explain_copy(self.context, op.loc, f"operand #{at} of '{op.name}' is copied: it enters a reduction")
            op.set_operand(at, rewriter.duplicate(rewriter.buffer(tensor), rewriter.types.new(tensor.type)))
        rewriter.retype([*op.results, *op.block_args])
