"""Complex numbers."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.flags import FASTMATH, FASTMATH_CLAUSE, FastMath
from pyopt.ir import (
    ANY_ATTR,
    AnyFloat,
    ArrayAttr,
    ArrayOf,
    Attr,
    Attribute,
    ComplexType,
    ConstantLike,
    Derived,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    NumberType,
    Op,
    Operand,
    OptionalAttr,
    Pure,
    Result,
    SignlessInteger,
    Type,
    TypedAttribute,
    dialect,
    f64,
    i1,
    instance_of,
    same_as,
)
from pyopt.ir.builtin.printer import AttrPrinter
from pyopt.syntax import Parser

ComplexFloat = instance_of(ComplexType, "complex type").where(
    "complex type with floating-point elements", lambda type: isinstance(type.element, FloatType)
)


def _parse_part(p: Parser, element: FloatType) -> FloatAttr:
    """An f64 that is rounded, or else the bits that an infinity or a NaN is printed as."""
    has_own_bits = p.token.startswith("0x") and int(p.token, 16).bit_length() <= element.width
    at, part = p.pos, p.parse_attribute(element if has_own_bits else f64)
    if not isinstance(part, FloatAttr):
        raise p.error("expected floating point literal", at)
    return part if has_own_bits else FloatAttr.of(part.value, element)


class NumberAttr(TypedAttribute, name="complex.number"):
    """`#complex.number<:f32 1.0, 2.0>`"""

    real: FloatAttr
    imag: FloatAttr

    @property
    def type(self) -> ComplexType:
        return ComplexType(self.real.type)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<", ":")
        element = p.parse_type_of(FloatType, "a float type")
        real = _parse_part(p, element)
        p.expect(",")
        imag = _parse_part(p, element)
        p.expect(">")
        if p.accept(":"):  # says nothing new
            p.parse_type()
        return cls(real, imag)

    def body(self, p: AttrPrinter) -> str:
        parts = [part.type.encoding.text(part.bits) for part in (self.real, self.imag)]
        return f"<:{p.attr(self.real.type)} {', '.join(parts)}>"

    def format(self, p: AttrPrinter) -> str:
        return f"{super().format(p)} : {p.attr(self.type)}"


def _part_of(field: str) -> Derived:
    return Derived(lambda type: type.element if isinstance(type, ComplexType) else type, field)


class BinaryOp(Pure, FastMath):
    lhs = Operand(ComplexFloat)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs)"


class _OnOneNumber(Pure, FastMath):
    number = Operand(ComplexFloat)
    syntax = f"$number {FASTMATH_CLAUSE} attr-dict `:` type($number)"


class UnaryOp(_OnOneNumber):
    result = Result(same_as("number"))


class PartOp(_OnOneNumber):
    result = Result(_part_of("number"))


class ComparisonOp(Pure):
    lhs = Operand(ComplexFloat)
    rhs = Operand(same_as(lhs))
    result = Result(i1)
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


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


class Pow(BinaryOp, name="complex.pow"):
    """lhs to the power rhs."""


class Atan2(BinaryOp, name="complex.atan2"):
    """The inverse tangent of lhs / rhs, in the quadrant that they name."""


class Abs(PartOp, name="complex.abs"):
    """The magnitude."""


class Angle(PartOp, name="complex.angle"):
    """The argument, from -pi to pi."""


class Neg(UnaryOp, name="complex.neg"):
    """Flips the signs of both parts."""


class Conj(UnaryOp, name="complex.conj"):
    """Flips the sign of the imaginary part."""


class Sign(UnaryOp, name="complex.sign"):
    """The number over its magnitude, or zero."""


class Exp(UnaryOp, name="complex.exp"):
    """e to the power."""


class Expm1(UnaryOp, name="complex.expm1"):
    """e to the power, minus one."""


class Log(UnaryOp, name="complex.log"):
    """The principal logarithm."""


class Log1p(UnaryOp, name="complex.log1p"):
    """The principal logarithm of one more than the operand."""


class Sqrt(UnaryOp, name="complex.sqrt"):
    """The principal square root."""


class Rsqrt(UnaryOp, name="complex.rsqrt"):
    """One over the principal square root."""


class Sin(UnaryOp, name="complex.sin"):
    """The sine."""


class Cos(UnaryOp, name="complex.cos"):
    """The cosine."""


class Tan(UnaryOp, name="complex.tan"):
    """The tangent."""


class Tanh(UnaryOp, name="complex.tanh"):
    """The hyperbolic tangent."""


class Eq(ComparisonOp, name="complex.eq"):
    """Whether both parts are equal."""


class Neq(ComparisonOp, name="complex.neq"):
    """Whether either part differs, or is NaN."""


class Powi(Pure, name="complex.powi"):
    """A complex number to a signed integer power."""

    lhs = Operand(ComplexFloat)
    rhs = Operand(SignlessInteger)
    fastmath = OptionalAttr(FASTMATH)
    result = Result(same_as(lhs))
    syntax = f"$lhs `,` $rhs {FASTMATH_CLAUSE} attr-dict `:` type($lhs) `,` type($rhs)"


class Create(Pure, name="complex.create"):
    """A complex number from its two parts."""

    real = Operand(AnyFloat, _part_of("result"))
    imaginary = Operand(AnyFloat, _part_of("result"))
    result = Result(ComplexFloat)
    syntax = "$real `,` $imaginary attr-dict `:` type($result)"


class Constant(ConstantLike, name="complex.constant"):
    """An array of the two parts, as a value."""

    value = Attr(ArrayOf(ANY_ATTR))
    result = Result(instance_of(ComplexType, "complex type"))
    syntax = "$value attr-dict `:` type($result)"
    result_name = "cst"

    def verify_types(self) -> None:
        element = self.result.type.element
        self.check(
            len(self.value) == 2, "requires 'value' to be a complex constant, represented as array of two values"
        )
        self.check(_are_parts(self.value, element), f"requires both parts to be numbers of the type '{element}'")


def _are_parts(parts: Sequence[Attribute], element: Type) -> bool:
    return all(isinstance(part, FloatAttr | IntegerAttr) and part.type is element for part in parts)


class Bitcast(Pure, name="complex.bitcast"):
    """The same bits, to or from a complex type. The real part has the low ones."""

    source = Operand()
    result = Result()
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify_types(self) -> None:
        types = self.source.type, self.result.type
        if types[0] is types[1]:
            return
        for role, type in zip(("operand", "result"), types, strict=True):
            self.check(isinstance(type, IntegerType | FloatType | ComplexType), f"{role} must be int/float/complex")
        pair, whole = types if isinstance(types[0], ComplexType) else types[::-1]
        if not isinstance(pair, ComplexType) or not isinstance(whole, NumberType):
            raise self.error("requires that either input or output has a complex type")
        self.check(2 * pair.element.expect(NumberType).width == whole.width, "casting bitwidths do not match")


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    fits = isinstance(attr, ArrayAttr) and isinstance(type, ComplexType) and _are_parts(attr.elements, type.element)
    return Constant.create((), (type,), {"value": attr}) if fits else None


dialect("complex").make_constant = _make_constant
