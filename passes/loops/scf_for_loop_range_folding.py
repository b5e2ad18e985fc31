from __future__ import annotations

from pyopt.dialects import arith, scf
from pyopt.ir import Op, index
from pyopt.passes.loops.bounds import lower_bound
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter


class ScfForLoopRangeFolding(Pass, name="scf-for-loop-range-folding"):
    """Where a counter's only use is to be added to or multiplied, the loop counts the sum or the product.

    The factor must be known to be positive. Loops over `index` alone are changed, which is taken not to overflow.
    """

    example = """
        func.func @f(%m: memref<?xindex>) {
          %c0 = arith.constant 0 : index
          %c4 = arith.constant 4 : index
          %n = memref.dim %m, %c0 : memref<?xindex>
          scf.for %i = %c0 to %n step %c4 {
            %at = arith.addi %i, %c4 : index
            memref.store %at, %m[%c0] : memref<?xindex>
          }
          return
        }
    """

    def run(self, op: Op) -> None:
        for loop in op.find(scf.For):
            while loop.step.type is index and not loop.unsigned and _fold_user(loop):
                pass


def _fold_user(loop: scf.For) -> bool:
    counter, b = loop.induction_variable, Rewriter().at(loop)
    user = next(iter(counter.users), None)
    if not counter.has_one_use or not isinstance(user, arith.AddI | arith.MulI):
        return False
    (other,) = (operand for operand in user.operands if operand is not counter)
    is_product = isinstance(user, arith.MulI)
    if loop.contains(other) or (is_product and (lower_bound(other) or 0) < 1):
        return False
    for at in range(3 if is_product else 2):
        operands = [loop.operands[at] if operand is counter else operand for operand in user.operands]
        loop.set_operand(at, b(type(user)(*operands)))
    return b.replace(user, counter)
