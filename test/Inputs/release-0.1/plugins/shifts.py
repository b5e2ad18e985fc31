from pyopt.dialects import arith
from pyopt.ir import Op, constant_int
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

patterns = Patterns()


@patterns(arith.MulI)
def multiply_by_shifting(op: arith.MulI, rewriter: Rewriter) -> bool:
    """x * 2**k -> x << k"""
    factor = constant_int(op.rhs)
    if factor is None or factor < 2 or factor.bit_count() != 1:
        return False
    amount = rewriter(arith.Constant.of(factor.bit_length() - 1, op.result.type))
    return rewriter.replace(op, arith.ShLI(op.lhs, amount))


class MultiplyByShifting(Pass, name="multiply-by-shifting"):
    """Turns each multiplication by a power of two into a shift."""

    def run(self, op: Op) -> None:
        apply_patterns(op, patterns)
