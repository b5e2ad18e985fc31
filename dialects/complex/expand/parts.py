"""The table of formulas, and what they are all written with."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith, complex, math
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.ir import Builder, ComplexType, Op, Value
from pyopt.ir.registry import OpTable

# A complex number's real and imaginary parts.
Parts = tuple[Number, Number]

# `@formulas(SomeOp)` marks a function from the operands to the result, or to its parts.
formulas: OpTable[Callable[..., Number | Parts]] = OpTable()


def expand(op: Op, b: Builder, formula: Callable[..., Number | Parts] | None = None) -> Value:
    """Builds the op's formula, or another one. It may use simpler complex ops."""
    operands = map(Formula(b, getattr(op, "fastmath", None)), op.operands)
    built = (formula or formulas.all_for(type(op))[0])(*operands)
    return (built if isinstance(built, Number) else joined(*built)).value


def real(z: Number) -> Number:
    return z.apply(complex.Re, fastmath=())


def imag(z: Number) -> Number:
    return z.apply(complex.Im, fastmath=())


def parts(z: Number) -> Parts:
    return real(z), imag(z)


def joined(x: Number, y: Number) -> Number:
    return x.apply(complex.Create, y, result=ComplexType(x.value.type))


def constants(z: Number, *numbers: float) -> list[Number]:
    """Of the type of the parts of z."""
    return [z.formula.constant(number, z.value.type.expect(ComplexType).element) for number in numbers]


def fabs(x: Number) -> Number:
    return x.apply(math.AbsF)


def negated(x: Number) -> Number:
    return x.apply(arith.NegF, fastmath=())


def equal(x: Number, y: Number) -> Number:
    return x.compare("oeq", y)


def is_nan(x: Number) -> Number:
    return x.compare("uno", x)


def either(condition: Number, if_true: Parts, if_false: Parts) -> Parts:
    return condition.choose(if_true[0], if_false[0]), condition.choose(if_true[1], if_false[1])
