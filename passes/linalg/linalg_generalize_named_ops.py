from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.ir import Op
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
                rewriter.at(named).replace(named, fold_to_values(named, rewriter) or _as_generic(named))
        apply_patterns(op)


def _as_generic(op: linalg.Structured) -> linalg.Generic:
    return linalg.Generic(
        op.inputs, op.outputs, maps=op.indexing_maps, iterators=op.iterator_types, body=op.body.take()
    )
