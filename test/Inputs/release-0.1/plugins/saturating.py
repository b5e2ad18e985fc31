"""A dialect of saturating arithmetic: its ops, what they mean, and their lowering to arith."""

import operator

from pyopt.dialects import arith
from pyopt.execute import elementwise
from pyopt.ir import Elementwise, IntegerLike, IntegerType, Op, Operand, Pure, Result, Value, same_as
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, convert


class SaturatingOp(Pure, Elementwise):
    lhs = Operand(IntegerLike)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"

    @property
    def width(self) -> int:
        return self.result.type.scalar.expect(IntegerType).width

    @property
    def limits(self) -> tuple[int, int]:
        return -(1 << self.width - 1), (1 << self.width - 1) - 1


class Add(SaturatingOp, name="sat.add"):
    """Signed addition that stops at the ends of the range."""


class Mul(SaturatingOp, name="sat.mul"):
    """Signed multiplication that stops at the ends of the range."""


@elementwise(Add, Mul)
def evaluate(op: SaturatingOp, lhs: int, rhs: int) -> int:
    low, high = op.limits
    return min(max((operator.add if isinstance(op, Add) else operator.mul)(lhs, rhs), low), high)


lowerings = Lowerings()


@lowerings(Add, Mul)
def widen_and_clamp(op: SaturatingOp, b: Converter) -> Value:
    wide = op.result.type.with_scalar(IntegerType(2 * op.width))
    lhs, rhs = (b(arith.ExtSI(operand, result=wide)) for operand in op.operands)
    low, high = (b(arith.Constant.of(limit, wide)) for limit in op.limits)
    exact = b((arith.AddI if isinstance(op, Add) else arith.MulI)(lhs, rhs))
    return b(arith.TruncI(b(arith.MinSI(b(arith.MaxSI(exact, low)), high)), result=op.result.type))


class SatToArith(Pass, name="sat-to-arith"):
    """Lowers saturating arithmetic to arith."""

    def run(self, op: Op) -> None:
        convert(op, lowerings, is_illegal=lambda each: each.dialect == "sat")
