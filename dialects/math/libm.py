"""The functions of C's math library that stand for ops."""

from __future__ import annotations

from pyopt.dialects import math
from pyopt.ir import Op, Type, f32

_SAME_NAME = (
    *(math.Acos, math.Acosh, math.Asin, math.Asinh, math.Atan, math.Atan2, math.Atanh, math.Cbrt, math.Ceil, math.Cos),
    *(math.Cosh, math.Erf, math.Erfc, math.Exp, math.Exp2, math.ExpM1, math.Floor, math.Fma, math.Log, math.Log10),
    *(math.Log1p, math.Log2, math.Round, math.RoundEven, math.Rsqrt, math.Sin, math.Sinh, math.Sqrt, math.Tan),
    *(math.Tanh, math.Trunc),
)
# The name of the function on doubles.
LIBM: dict[type[Op], str] = {
    math.AbsF: "fabs",
    math.PowF: "pow",
    **{kind: kind.name.removeprefix("math.") for kind in _SAME_NAME},
}


def libm_name(kind: type[Op], type: Type) -> str:
    return LIBM[kind] + "f" * (type is f32)
