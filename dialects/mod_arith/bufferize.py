"""Arithmetic on tensors of residues becomes a loop nest. The ops that have no form on buffers stay on tensors."""

from __future__ import annotations

from pyopt.dialects import bufferization, mod_arith
from pyopt.dialects.bufferization.buffers import BufferRewriter
from pyopt.dialects.bufferization.interface import Bufferizable, bufferizable, is_tensor
from pyopt.dialects.linalg.bufferize import PerElement
from pyopt.ir import Elementwise, Op, dialect


@bufferizable(mod_arith.Constant, mod_arith.Encapsulate, mod_arith.Extract)
class StaysOnTensors(Bufferizable[Op]):
    """Its operands and its result are copied, since its lowering may hand a tensor straight on."""

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op, operands = self.op, list(map(rewriter.buffer, self.op.operands))
        copies = [
            rewriter(
                bufferization.ToTensor(
                    rewriter.duplicate(new, rewriter.types.new(old.type)), restrict=True, writable=True, result=old.type
                )
            )
            if is_tensor(old)
            else new
            for old, new in zip(op.operands, operands, strict=True)
        ]
        result = rewriter(op.remade(copies))
        if is_tensor(result):
            type = rewriter.types.of(op.results[0])
            buffer = rewriter.allocate_like(type, operands[0] if operands else result)
            rewriter.insert(bufferization.MaterializeInDestination(result, buffer, writable=True))
            result = buffer
        rewriter.replace_with_buffers(op, [result])


def bufferize_elementwise_ops(name: str) -> None:
    bufferizable(*[op for op in dialect(name).ops.values() if issubclass(op, Elementwise)])(PerElement)


bufferize_elementwise_ops("mod_arith")
