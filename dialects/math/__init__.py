"""Elementary functions, on scalars and elementwise on vectors and tensors."""

from __future__ import annotations

from types import new_class

from pyopt.dialects.arith import FASTMATH_CLAUSE, ArithOp, FastMath, FloatBinaryOp, FloatUnaryOp, IntegerBinaryOp
from pyopt.ir import (
    FloatLike,
    IntegerOrIndexLike,
    Op,
    Operand,
    Result,
    bools_like,
    compatible_types,
    constant_int,
    same_as,
)


class IntegerUnaryOp(ArithOp):
    operand = Operand(IntegerOrIndexLike)
    result = Result(same_as(operand))
    syntax = "$operand attr-dict `:` type($operand)"


class ClassificationOp(ArithOp, FastMath):
    operand = Operand(FloatLike)
    result = Result(bools_like(operand))
    syntax = "$operand attr-dict `:` type($operand)"


class FloatTernaryOp(ArithOp, FastMath):
    a = Operand(FloatLike)
    b = Operand(same_as(a))
    c = Operand(same_as(a))
    result = Result(same_as(a))


class Fma(FloatTernaryOp, name="math.fma"):
    """`a * b + c`, rounded once."""

    syntax = f"$a `,` $b `,` $c {FASTMATH_CLAUSE} attr-dict `:` type($a)"


class ClampF(FloatTernaryOp, name="math.clampf"):
    """`a`, limited to the range from `b` to `c`."""

    syntax = f"$a `to` ` ` `[` $b `,` $c `]` {FASTMATH_CLAUSE} attr-dict `:` type($a)"


class SinCos(ArithOp, FastMath, name="math.sincos"):
    """The sine and the cosine."""

    operand = Operand(FloatLike)
    sin = Result(same_as(operand))
    cos = Result(same_as(operand))
    syntax = f"$operand {FASTMATH_CLAUSE} attr-dict `:` type($operand)"
    result_name = "sin", "cos"


class FPowI(ArithOp, FastMath, name="math.fpowi"):
    """A float to a signed integer power."""

    lhs = Operand(FloatLike)
    rhs = Operand(IntegerOrIndexLike)
    result = Result(same_as(lhs))
    syntax = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs) `,` type($rhs)"

    def verify_types(self) -> None:
        self.check(compatible_types(*self.operand_types), "requires the same shape for all operands and results")


def _op(name: str, family: type[Op], summary: str) -> type[Op]:
    return new_class(
        name,
        (family,),
        {"name": f"math.{name.lower()}"},
        lambda body: body.update(__doc__=summary, __module__=__name__),
    )


AbsF = _op("AbsF", FloatUnaryOp, "The magnitude.")
Acos = _op("Acos", FloatUnaryOp, "The inverse cosine.")
Acosh = _op("Acosh", FloatUnaryOp, "The inverse hyperbolic cosine.")
Asin = _op("Asin", FloatUnaryOp, "The inverse sine.")
Asinh = _op("Asinh", FloatUnaryOp, "The inverse hyperbolic sine.")
Atan = _op("Atan", FloatUnaryOp, "The inverse tangent.")
Atanh = _op("Atanh", FloatUnaryOp, "The inverse hyperbolic tangent.")
Cbrt = _op("Cbrt", FloatUnaryOp, "The cube root.")
Ceil = _op("Ceil", FloatUnaryOp, "Rounds up.")
Cos = _op("Cos", FloatUnaryOp, "The cosine.")
Cosh = _op("Cosh", FloatUnaryOp, "The hyperbolic cosine.")
Erf = _op("Erf", FloatUnaryOp, "The error function.")
Erfc = _op("Erfc", FloatUnaryOp, "One minus the error function.")
Exp = _op("Exp", FloatUnaryOp, "e to the power.")
Exp2 = _op("Exp2", FloatUnaryOp, "2 to the power.")
ExpM1 = _op("ExpM1", FloatUnaryOp, "e to the power, minus one.")
Floor = _op("Floor", FloatUnaryOp, "Rounds down.")
Log = _op("Log", FloatUnaryOp, "The natural logarithm.")
Log10 = _op("Log10", FloatUnaryOp, "The logarithm to base 10.")
Log1p = _op("Log1p", FloatUnaryOp, "The natural logarithm of one more than the operand.")
Log2 = _op("Log2", FloatUnaryOp, "The logarithm to base 2.")
Round = _op("Round", FloatUnaryOp, "Rounds to the nearest integer, ties away from zero.")
RoundEven = _op("RoundEven", FloatUnaryOp, "Rounds to the nearest integer, ties to even.")
Rsqrt = _op("Rsqrt", FloatUnaryOp, "One over the square root.")
Sin = _op("Sin", FloatUnaryOp, "The sine.")
Sinh = _op("Sinh", FloatUnaryOp, "The hyperbolic sine.")
Sqrt = _op("Sqrt", FloatUnaryOp, "The square root.")
Tan = _op("Tan", FloatUnaryOp, "The tangent.")
Tanh = _op("Tanh", FloatUnaryOp, "The hyperbolic tangent.")
Trunc = _op("Trunc", FloatUnaryOp, "Rounds toward zero.")
Atan2 = _op("Atan2", FloatBinaryOp, "The angle of the point (rhs, lhs).")
CopySign = _op("CopySign", FloatBinaryOp, "The magnitude of lhs with the sign of rhs.")
PowF = _op("PowF", FloatBinaryOp, "lhs to the power rhs.")
IsFinite = _op("IsFinite", ClassificationOp, "Whether it is neither infinite nor NaN.")
IsInf = _op("IsInf", ClassificationOp, "Whether it is infinite.")
IsNaN = _op("IsNaN", ClassificationOp, "Whether it is NaN.")
IsNormal = _op("IsNormal", ClassificationOp, "Whether it is finite, and neither zero nor subnormal.")
AbsI = _op("AbsI", IntegerUnaryOp, "The magnitude.")
Ctlz = _op("Ctlz", IntegerUnaryOp, "Counts leading zero bits.")
CtPop = _op("CtPop", IntegerUnaryOp, "Counts one bits.")
Cttz = _op("Cttz", IntegerUnaryOp, "Counts trailing zero bits.")


class IPowI(IntegerBinaryOp, name="math.ipowi"):
    """A signed integer to a signed integer power."""

    def can_speculate(self) -> bool:
        return (exponent := constant_int(self.operands[1])) is not None and exponent >= 0
