from __future__ import annotations

from pyopt.dialects import bufferization, tensor
from pyopt.ir import Op
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter


class EmptyTensorToAllocTensor(Pass, name="empty-tensor-to-alloc-tensor"):
    """Turns each `tensor.empty` into a `bufferization.alloc_tensor`, which no later pass merges with another."""

    example = """
        func.func @f(%n: index) -> tensor<?x4xf32> {
          %t = tensor.empty(%n) : tensor<?x4xf32>
          return %t : tensor<?x4xf32>
        }
    """

    def run(self, op: Op) -> None:
        rewriter = Rewriter()
        for empty in op.find(tensor.Empty):
            if empty.is_used:
                rewriter.at(empty).replace(empty, bufferization.AllocTensor(empty.operands, result=empty.result.type))
            else:
                empty.erase()
