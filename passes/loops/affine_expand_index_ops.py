from __future__ import annotations

from pyopt.dialects import affine
from pyopt.ir import Op
from pyopt.passes.loops.affine_expand_index_ops_as_affine import expand_to_applies, is_needed_as_dimension
from pyopt.passes.lower_affine import lower_delinearize, lower_linearize
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

expansions = Patterns()


class ExpandIndexOps(Pass, name="affine-expand-index-ops"):
    """Turns `affine.delinearize_index` and `affine.linearize_index` into `arith` ops.

    One whose result an affine op needs as a dimension becomes `affine.apply`s, since arith's results cannot be that.
    """

    example = """
        func.func @f(%i: index, %j: index) -> index {
          %0 = affine.linearize_index [%i, %j] by (4, 8) : index
          return %0 : index
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, expansions)


@expansions(affine.DelinearizeIndex, affine.LinearizeIndex)
def expand_to_arith(op: Op, rewriter: Rewriter) -> bool | None:
    if is_needed_as_dimension(op):
        return expand_to_applies(op, rewriter)
    if isinstance(op, affine.DelinearizeIndex):
        return rewriter.replace(op, lower_delinearize(op, rewriter))
    return isinstance(op, affine.LinearizeIndex) and rewriter.replace(op, lower_linearize(op, rewriter))
