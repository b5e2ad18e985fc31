from __future__ import annotations

from pyopt.dialects import affine, scf
from pyopt.ir import ForLike, Op
from pyopt.ir.interfaces.slices import DimOp
from pyopt.passes.loops.bounds import same_shaped, simplify_extremum
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

loop_patterns = Patterns()
loop_patterns.add(affine.ExtremumOp, simplify_extremum)


@loop_patterns(DimOp)
def size_of_init(op: DimOp, rewriter: Rewriter) -> bool:
    """dim(carried) -> dim(init), where no trip changes the shape"""
    shaped = op.operands[0]
    init = same_shaped(shaped) if isinstance(shaped.op or shaped.block.parent_op, ForLike | scf.Forall) else None
    return init is not None and rewriter.set_operand(op, 0, init)


class ScfForLoopCanonicalization(Pass, name="scf-for-loop-canonicalization"):
    """Simplifies `affine.min` and `affine.max` by the bounds of loops, and a carried tensor's size to its init's."""

    example = """
        func.func @f(%m: memref<8xindex>) {
          scf.forall (%i) = (0) to (8) step (4) {
            %size = affine.min affine_map<(i) -> (4, 8 - i)>(%i)
            memref.store %size, %m[%i] : memref<8xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, loop_patterns)
