from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector import lower
from pyopt.ir import Op
from pyopt.passes.vector.applying import apply_lowerings
from pyopt.pipeline import Option, Pass


class LowerVectorMultiReduction(Pass, name="lower-vector-multi-reduction"):
    """Lowers `vector.multi_reduction` to arithmetic on whole rows, or to a `vector.reduction` for each result."""

    anchor = "func.func"
    lowering_strategy = Option(
        "inner-parallel", "Which dimensions are made the last.", choices=["inner-parallel", "inner-reduction"]
    )

    example = """
        func.func @f(%matrix: vector<2x4xf32>, %acc: vector<4xf32>) -> vector<4xf32> {
          %sums = vector.multi_reduction <add>, %matrix, %acc [0] : vector<2x4xf32> to vector<4xf32>
          return %sums : vector<4xf32>
        }
    """

    def run(self, op: Op) -> None:
        by_reductions = self.lowering_strategy == "inner-reduction"
        rule = lower.patterns_of(vector.MultiReduction, lower.lower_multi_reduction, by_reductions=by_reductions)
        apply_lowerings(op, rule)
