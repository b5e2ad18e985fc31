"""The ops of `polynomial`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.mod_arith import ModularType, first_negative, first_negative_in_switch
from pyopt.dialects.mod_arith.syntax import BareType, PropertyList
from pyopt.dialects.polynomial import legacy
from pyopt.dialects.polynomial.roots import has_order, negacyclic_root
from pyopt.dialects.polynomial.types import (
    AnyPolynomial,
    PolynomialLike,
    PolynomialType,
    PrimitiveRoot,
    Ring,
    RNSPolynomial,
    TypedChebyshevPolynomial,
    TypedFloatPolynomial,
    TypedIntPolynomial,
    TypedPolynomial,
    polynomial_of,
)
from pyopt.dialects.rns import RNSType
from pyopt.ir import (
    INDEX,
    TYPED_ATTR,
    Attr,
    Attribute,
    Body,
    Commutative,
    ConstantLike,
    Derived,
    Elementwise,
    FloatAttr,
    FloatType,
    InstanceOf,
    IntegerAttr,
    IntegerType,
    IRError,
    Op,
    Operand,
    OptionalAttr,
    Pure,
    RankedTensor,
    RecursiveEffects,
    Result,
    ReturnLike,
    SignlessInteger,
    SignlessIntegerOrIndex,
    Type,
    dialect,
    index,
    require,
    same_as,
)
from pyopt.syntax import Directive, Parser, Printer

_BARE_INPUT, _BARE_RESULT = "custom<BarePolynomial>(type($input))", "custom<BarePolynomial>(type($result))"
_KEYWORDS: dict[str, type[TypedPolynomial]] = {"int": TypedIntPolynomial, "float": TypedFloatPolynomial}
_LITERAL = TYPED_ATTR.where(
    "a typed int, float, Chebyshev or RNS polynomial", lambda attr: isinstance(attr, TypedPolynomial | RNSPolynomial)
)


class BarePolynomial(BareType):
    kind = PolynomialType


class PolynomialLiteral(Directive):
    """An attribute in full; HEIR repeats the type after one in RNS form."""

    @staticmethod
    def parse(p: Parser) -> Attribute:
        attr = p.parse_attribute()
        if isinstance(attr, RNSPolynomial) and p.accept(":"):
            require(p.parse_type() is attr.type, "the polynomial is given two different types")
        return attr

    @staticmethod
    def print(p: Printer, attr: Attribute) -> str:
        return f"{p.attr(attr)} : {p.attr(attr.type)}" if isinstance(attr, RNSPolynomial) else p.attr(attr)


class PolynomialOp(Pure):
    def check_coefficient(self, polynomial: Type, scalar: Type) -> None:
        ring = polynomial_of(polynomial).ring
        if not (SignlessInteger.accepts(scalar) if ring.cmod else scalar is ring.coefficient):
            raise self.error(f"polynomial coefficient type '{ring.coefficient}' does not match scalar type '{scalar}'")

    def check_coefficient_form(self, polynomial: Type) -> None:
        self.check(
            polynomial_of(polynomial).form == "coeff",
            "requires all polynomial operands and results to be in coefficient form",
        )


class BinaryOp(PolynomialOp, Elementwise):
    lhs = Operand(PolynomialLike)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"

    @classmethod
    def parse(cls, p: Parser) -> Op:
        return legacy.parse_parenthesized_operands(cls, p) if p.token == "(" else super().parse(p)


class Add(BinaryOp, Commutative, name="polynomial.add"):
    """The sum in the ring."""


class Sub(BinaryOp, name="polynomial.sub"):
    """The difference in the ring."""


class Mul(BinaryOp, Commutative, name="polynomial.mul"):
    """The product in the ring; in evaluation form, the products of the values."""


class MulScalar(PolynomialOp, Elementwise, name="polynomial.mul_scalar"):
    """Multiplies each coefficient by a scalar."""

    input = Operand(PolynomialLike)
    scalar = Operand()
    result = Result(same_as(input))
    syntax = "$input `,` $scalar attr-dict `:` type($input) `,` type($scalar)"

    def verify_types(self) -> None:
        self.check_coefficient(self.input.type, self.scalar.type)


class LeadingTerm(PolynomialOp, name="polynomial.leading_term"):
    """The degree and the coefficient of the highest term that is not zero; 0 and 0 for the zero polynomial."""

    input = Operand(AnyPolynomial)
    degree = Result(index)
    coefficient = Result()
    syntax = f"$input attr-dict `:` {_BARE_INPUT} `->` `(` type($degree) `,` type($coefficient) `)`"
    result_name = "degree", "coefficient"

    def verify_types(self) -> None:
        self.check_coefficient_form(self.input.type)
        self.check_coefficient(self.input.type, self.coefficient.type)


class Monomial(PolynomialOp, name="polynomial.monomial"):
    """`coefficient * x**degree` in the ring. The degree is unsigned."""

    coefficient = Operand()
    degree = Operand(index)
    result = Result(AnyPolynomial)
    syntax = "$coefficient `,` $degree attr-dict `:` functional-type(operands, results)"

    def verify_types(self) -> None:
        self.check_coefficient(self.result.type, self.coefficient.type)


class MonicMonomialMul(PolynomialOp, Elementwise, name="polynomial.monic_monomial_mul"):
    """`input * x**degree` in the ring. The degree is unsigned."""

    input = Operand(PolynomialLike)
    degree = Operand(index)
    result = Result(same_as(input))
    syntax = "$input `,` $degree attr-dict `:` functional-type(operands, results)"

    def verify_types(self) -> None:
        self.check_coefficient_form(self.input.type)


class FromTensor(PolynomialOp, name="polynomial.from_tensor"):
    """The polynomial with these coefficients, lowest first; those left out are zero."""

    input = Operand(RankedTensor)
    result = Result(AnyPolynomial)
    syntax = f"$input attr-dict `:` type($input) `->` {_BARE_RESULT}"

    def can_speculate(self) -> bool:
        return self.input.type.is_static

    def verify_types(self) -> None:
        given, ring = self.input.type, self.result.type.ring
        self.check_coefficient(self.result.type, given.element)
        if given.rank != 1 or (ring.ideal and (given.shape[0] or 0) > ring.ideal.degree):
            raise self.error(
                f"input type '{given}' does not match output type '{self.result.type}': "
                "expected one dimension, of at most the degree of the polynomialModulus"
            )
        if ring.cmod and given.element.expect(IntegerType).width > ring.coefficient.expect(IntegerType).width:
            raise self.error(f"input type '{given}' is too large to fit in the coefficients of '{self.result.type}'")


class ToTensor(PolynomialOp, name="polynomial.to_tensor"):
    """All the coefficients, lowest first."""

    input = Operand(AnyPolynomial)
    result = Result(RankedTensor)
    syntax = f"$input attr-dict `:` {_BARE_INPUT} `->` type($result)"

    def verify_types(self) -> None:
        wanted, ideal = self.result.type, self.input.type.ring.ideal
        self.check_coefficient(self.input.type, wanted.element)
        if wanted.rank != 1 or (ideal and wanted.shape != (ideal.degree,)):
            raise self.error(
                f"input type '{self.input.type}' does not match output type '{wanted}': "
                "expected one dimension, of the degree of the polynomialModulus"
            )


class ModSwitch(PolynomialOp, name="polynomial.mod_switch"):
    """Takes each coefficient to another modulus, through the integer that it stands for."""

    input = Operand(AnyPolynomial)
    result = Result(AnyPolynomial)
    syntax = f"$input attr-dict `:` {_BARE_INPUT} `to` {_BARE_RESULT}"

    def first_negative(self) -> int:
        """The least coefficient that stands for a negative integer."""
        source, target = self.input.type.ring, self.result.type.ring
        require(source.moduli and target.moduli, "needs integer coefficients")
        if isinstance(source.coefficient, ModularType) and isinstance(target.coefficient, ModularType):
            return first_negative_in_switch(source.coefficient, target.coefficient)
        return first_negative(math.prod(source.moduli))

    def verify_types(self) -> None:
        source, target = self.input.type, self.result.type
        self.check(source.form == target.form, "requires all polynomial operands and results to have the same form")
        self.check(source.ring.ideal is target.ring.ideal, "the two polynomials must have the same polynomialModulus")


class ExtractSlice(PolynomialOp, name="polynomial.extract_slice"):
    """Keeps `size` limbs of each RNS coefficient, from `start` on."""

    input = Operand(AnyPolynomial)
    start = Attr(INDEX)
    size = Attr(INDEX)
    result = Result(AnyPolynomial)
    syntax = f"$input custom<LimbRange>($start, $size) attr-dict `:` {_BARE_INPUT} `->` {_BARE_RESULT}"

    def verify_types(self) -> None:
        ring = self.input.type.ring
        if not isinstance(ring.coefficient, RNSType):
            raise self.error(f"expected RNS coefficients, but got '{ring.coefficient}'")
        sliced = PolynomialType(Ring(ring.coefficient.slice(self.start, self.size), ring.ideal), self.input.type.form)
        self.check(self.result.type is sliced, f"expected the result type '{sliced}', but got '{self.result.type}'")


class Constant(PolynomialOp, ConstantLike, name="polynomial.constant"):
    """A polynomial, reduced into the ring. In evaluation form, the coefficient of x**k is the k-th value."""

    value = Attr(_LITERAL)
    result = Result(AnyPolynomial, Derived(lambda value: value.type, value))

    @classmethod
    def parse(cls, p: Parser) -> Op:
        value: Attribute
        if p.token in _KEYWORDS:
            value = _KEYWORDS[p.parse_keyword()].parse_body(p)
        elif untyped := legacy.parse_untyped_literal(p):
            p.expect(":")
            value = TypedIntPolynomial(untyped, p.parse_type())
        else:
            value = PolynomialLiteral.parse(p)
        if not isinstance(value, TypedPolynomial | RNSPolynomial):
            raise IRError(f"expected a typed polynomial attribute, but got {value}")
        return cls(value=value, attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        value, attrs = self.value, p.attr_dict(self, ["value"])
        for keyword, kind in _KEYWORDS.items():
            if isinstance(value, kind):
                return f" {keyword}{value.body(p).lstrip()}{attrs}"
        return f" {PolynomialLiteral.print(p, value)}{attrs}"

    def verify_types(self) -> None:
        self.check(not isinstance(self.value, TypedChebyshevPolynomial), "a Chebyshev series can only be evaluated")


class RootProperty(PropertyList):
    kinds: ClassVar = {"root": InstanceOf(PrimitiveRoot)}


def _in_other_form(type: Type) -> Type:
    scalar = polynomial_of(type)
    return type.with_scalar(PolynomialType(scalar.ring, "eval" if scalar.form == "coeff" else "coeff"))


class TransformOp(PolynomialOp, Elementwise):
    """Changes between the two forms. Without `root`, it uses the one that `attach-ntt-roots` would give it."""

    is_inverse: ClassVar[bool] = False
    input = Operand(PolynomialLike)
    root = OptionalAttr(PrimitiveRoot)
    result = Result(Derived(_in_other_form, input))
    syntax = "$input (custom<RootProperty>($root)^)? attr-dict `:` type($input)"

    @property
    def ring(self) -> Ring:
        return polynomial_of(self.input.type).ring

    def roots(self) -> tuple[int, ...]:
        """The root for each limb; raises IRError where the ring has no such transform."""
        degree, moduli = self.ring.degree, self.ring.moduli
        require(moduli, f"a number-theoretic transform needs integer coefficients, not '{self.ring.coefficient}'")
        require(
            degree & (degree - 1) == 0, f"a number-theoretic transform needs a power of two as degree, not {degree}"
        )
        if self.root:
            require(
                degree == 1 or all(each % 2 for each in moduli), "a number-theoretic transform needs an odd modulus"
            )
            return self.root.residues
        roots = []
        for modulus in moduli:
            root = negacyclic_root(modulus, degree)
            if root is None:
                raise IRError(f"found no primitive root of unity of order {2 * degree} modulo {modulus}")
            roots.append(pow(root, -1, modulus) if self.is_inverse else root)
        return tuple(roots)

    def verify_types(self) -> None:
        form = "eval" if self.is_inverse else "coeff"
        self.check(polynomial_of(self.input.type).form == form, f"expected an input in {form} form")
        if self.root is None:
            return
        coefficient, given, order = self.ring.coefficient, self.root.value.type, self.root.degree.value
        if not isinstance(coefficient, ModularType) and not self.ring.cmod:
            raise self.error(f"ring has unsupported coefficient type '{coefficient}'")
        if not (isinstance(self.root.value, IntegerAttr) if self.ring.cmod else given is coefficient):
            raise self.error(f"ring has coefficient type '{coefficient}', but primitive root has type '{given}'")
        for root, modulus in zip(self.root.residues, self.ring.moduli, strict=True):
            self.check(
                has_order(root, order, modulus),
                f"provided root {root} is not a primitive root of unity mod {modulus}, "
                f"with the specified degree {order}",
            )


class NTT(TransformOp, name="polynomial.ntt"):
    """The values at r, r**3, r**5, ..., where `root` is r, of order twice the ring's degree."""


class INTT(TransformOp, name="polynomial.intt"):
    """Undoes `polynomial.ntt`, given the inverse of its root."""

    is_inverse: ClassVar[bool] = True


class Eval(PolynomialOp, Elementwise, name="polynomial.eval"):
    """A constant polynomial at a value. A Chebyshev series is on [`domain_lower`, `domain_upper`], or [-1, 1]."""

    polynomial = Attr(_LITERAL)
    value = Operand()
    result = Result(same_as(value))
    syntax = "custom<PolynomialLiteral>($polynomial) `,` $value attr-dict `:` type($value)"

    def terms(self) -> Sequence[tuple[int, float]]:
        """Each degree and coefficient; raises IRError where the value's type has no such arithmetic."""
        series, scalar = self.polynomial, self.value.type.scalar
        if not isinstance(series, TypedPolynomial):
            raise IRError("a polynomial in RNS form cannot be evaluated")
        is_integral = isinstance(scalar, ModularType) or SignlessIntegerOrIndex.accepts(scalar)
        if not isinstance(scalar, FloatType) and not (is_integral and isinstance(series, TypedIntPolynomial)):
            raise IRError(f"cannot evaluate a #{series.mnemonic} at a value of type '{scalar}'")
        return series.literal.terms

    def domain(self) -> tuple[float, float]:
        given = [self.attrs.get(name) for name in ("domain_lower", "domain_upper")]
        bounds = [float(each.value) for each in given if isinstance(each, FloatAttr | IntegerAttr)]
        if not any(given):
            return -1.0, 1.0
        require(len(bounds) == 2 and bounds[0] < bounds[1], "domain_lower and domain_upper must be rising numbers")
        return bounds[0], bounds[1]


class Yield(ReturnLike, name="polynomial.yield"):
    """The new coefficient, in `polynomial.apply_coefficientwise`."""

    value = Operand()
    parents = ("polynomial.apply_coefficientwise",)
    syntax = "$value attr-dict `:` type($value)"


class ApplyCoefficientwise(RecursiveEffects, name="polynomial.apply_coefficientwise"):
    """Computes each coefficient from the input's coefficient of that degree, and the degree."""

    input = Operand(AnyPolynomial)
    result = Result(AnyPolynomial)
    body = Body("polynomial.yield")
    syntax = f"`(` $input `:` {_BARE_INPUT} `)` attr-dict-with-keyword $body `->` {_BARE_RESULT}"

    def degree(self) -> int:
        degree = self.input.type.ring.degree
        require(degree == self.result.type.ring.degree, "the two rings must have the same degree")
        return degree

    def verify_regions(self) -> None:
        block, source, target = self.body.block, self.input.type.ring, self.result.type.ring
        self.check(len(block.args) == 2, "requires a body with 2 arguments: a coefficient and its degree")
        self.check(block.args[0].type is source.coefficient, f"requires '{source.coefficient}' as first argument type")
        self.check(block.args[1].type is index, "requires 'index' as second argument type")
        yielded = block.terminator.operands[0].type
        self.check(yielded is target.coefficient, f"must yield '{target.coefficient}', but yields '{yielded}'")


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    return Constant(value=attr) if isinstance(attr, TypedPolynomial | RNSPolynomial) and attr.type is type else None


dialect("polynomial").make_constant = _make_constant
