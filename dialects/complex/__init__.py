"""Complex numbers, as far as the bodies of linalg's named ops need them."""

from __future__ import annotations

from pyopt.dialects.arith.flags import FASTMATH_CLAUSE, FastMath
from pyopt.ir import AnyFloat, ComplexType, Derived, FloatType, Operand, Pure, Result, dialect, instance_of, same_as

dialect("complex").partial = True

ComplexFloat = instance_of(ComplexType, "complex type").where(
    "complex type with floating-point elements", lambda type: isinstance(type.element, FloatType)
)


def _part_of(field: str) -> Derived:
    return Derived(lambda type: type.element if isinstance(type, ComplexType) else type, field)


class BinaryOp(Pure, FastMath):
    lhs = Operand(ComplexFloat)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs)"


class PartOp(Pure, FastMath):
    number = Operand(ComplexFloat)
    result = Result(_part_of("number"))
    syntax = f"$number {FASTMATH_CLAUSE} attr-dict `:` type($number)"


class Add(BinaryOp, name="complex.add"):
    """Complex addition."""


class Sub(BinaryOp, name="complex.sub"):
    """Complex subtraction."""


class Mul(BinaryOp, name="complex.mul"):
    """Complex multiplication."""


class Div(BinaryOp, name="complex.div"):
    """Complex division."""


class Re(PartOp, name="complex.re"):
    """The real part."""


class Im(PartOp, name="complex.im"):
    """The imaginary part."""


class Create(Pure, name="complex.create"):
    """A complex number from its two parts."""

    real = Operand(AnyFloat, _part_of("result"))
    imaginary = Operand(AnyFloat, _part_of("result"))
    result = Result(ComplexFloat)
    syntax = "$real `,` $imaginary attr-dict `:` type($result)"
