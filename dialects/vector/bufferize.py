"""Transfers, gathers and scatters on buffers."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.bufferization.buffers import BufferRewriter
from pyopt.dialects.bufferization.interface import Bufferizable, Repetition, Use, bufferizable, is_tensor
from pyopt.dialects.bufferization.models import Destination, Reader, RegionHolder, Yielding
from pyopt.ir import TensorType, Value, constant_int

bufferizable(vector.TransferRead, vector.Gather)(Reader)


@bufferizable(vector.TransferWrite)
class TransferWrite(Destination[vector.TransferWrite]):
    def reads(self, at: int) -> bool:
        """Whether some element keeps its value."""
        op, tensor, written = self.op, self.op.base.type.expect(TensorType), self.op.value.type
        if op.mask is not None or isinstance(op.parent_op, vector.Mask) or not op.is_minor_identity:
            return True
        if tensor.rank != written.rank or tensor.element is not written.element:
            return True
        covered = all(
            size is not None and size <= lanes for size, lanes in zip(tensor.shape, written.shape, strict=True)
        )
        return not covered or any(constant_int(each) != 0 for each in op.indices)


@bufferizable(vector.Scatter)
class Scatter(Bufferizable[vector.Scatter]):
    def use(self, at: int) -> Use:
        return Use(writes=True, aliases=self.op.results)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        scatter = rewriter.insert(op.remade(map(rewriter.buffer, op.operands), ()))
        rewriter.replace_with_buffers(op, [scatter.base])


@bufferizable(vector.Mask)
class Mask(RegionHolder[vector.Mask]):
    def repetition(self) -> Repetition:
        return "once"

    def rewrite(self, rewriter: BufferRewriter) -> None:
        """Waits for the masked op."""

    def finish(self, rewriter: BufferRewriter) -> None:
        op, block = self.op, self.op.body.block
        # Only the masked op may stay inside: the copy that it needed goes before, and its result's seam after.
        for inner in block.ops[:-1]:
            if isinstance(inner, vector.Maskable):
                rewriter.after(op)
            else:
                rewriter.move(inner)
        rewriter.before(op)
        yielded = [*block.terminator.operands]
        block.terminator.set_operands([value for value in yielded if not is_tensor(value)])
        operands = op.operands if block.terminator.operands else op.operands[:1]
        masked = rewriter.insert(op.remade(operands, block.terminator.operand_types))
        kept = iter(masked.results)
        results: list[Value] = [value if is_tensor(value) else next(kept) for value in yielded]
        rewriter.replace(op, results)


@bufferizable(vector.Yield)
class Yield(Yielding):
    def rewrite(self, rewriter: BufferRewriter) -> None:
        """The mask drops the tensors."""
