from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.ir import Op
from pyopt.passes.structured.pieces import generic_like
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter, apply_patterns
from pyopt.rewrite.folding import fold_to_values


class GeneralizeNamedOps(Pass, name="linalg-generalize-named-ops"):
    """Rewrites every structured op as the `linalg.generic` that it stands for."""

    example = """
        func.func @f(%a: tensor<2x3xi8>, %x: tensor<3xi8>, %y: tensor<2xi32>) -> tensor<2xi32> {
          %sum = linalg.matvec ins(%a, %x : tensor<2x3xi8>, tensor<3xi8>) outs(%y : tensor<2xi32>) -> tensor<2xi32>
          return %sum : tensor<2xi32>
        }
    """

    def run(self, op: Op) -> None:
        rewriter = Rewriter()
        for named in op.find(linalg.Structured):
            if not isinstance(named, linalg.Generic):
                folded = fold_to_values(named, rewriter.at(named))
                rewriter.replace(
                    named, folded or generic_like(named, named.operands, named.indexing_maps, named.iterator_types)
                )
        apply_patterns(op)
