from __future__ import annotations

from pyopt.ir import Op
from pyopt.passes.tidy.result_dims import patterns, skip_structured_ops
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import apply_patterns


class ResolveRankedShapedTypeResultDims(Pass, name="resolve-ranked-shaped-type-result-dims"):
    """Computes each `tensor.dim` and `memref.dim` of an op's result from the operands of that op."""

    error_on_pattern_iteration_limit = Option(True, "Fail if the rewriting does not come to an end.")

    example = """
        func.func @f(%t: tensor<?x4xf32>) -> index {
          %c0 = arith.constant 0 : index
          %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
          %size = tensor.dim %flat, %c0 : tensor<?xf32>
          return %size : index
        }
    """

    def run(self, op: Op) -> None:
        skip_structured_ops(op)
        converged = apply_patterns(op, patterns)
        op.check(
            converged or not self.error_on_pattern_iteration_limit,
            "dim operation resolution hit pattern iteration limit",
        )
