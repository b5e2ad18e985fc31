"""Rings, the type of their elements, and the attributes that refer to that type."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, ClassVar

from pyopt.dialects.mod_arith import ModularType, Residue
from pyopt.dialects.mod_arith.syntax import parse_struct
from pyopt.dialects.polynomial import legacy
from pyopt.dialects.polynomial.literals import ChebyshevPolynomial, FloatPolynomial, IntPolynomial
from pyopt.dialects.rns import Residues
from pyopt.ir import (
    Attribute,
    DenseAttr,
    IntegerAttr,
    IntegerType,
    IRError,
    StringAttr,
    Type,
    TypedAttribute,
    instance_of,
    like,
    require,
)
from pyopt.syntax import AttrPrinter, Parser

FORMS = ("coeff", "eval")
# A ring of a larger degree can be read and printed, but its elements are never built.
MAX_DEGREE = 1 << 24


class Ring(Attribute, name="polynomial.ring"):
    """Polynomials with coefficients of one type, modulo `ideal` if there is one.

    With `cmod`, the coefficients are the integers modulo it, stored unsigned in `coefficient` with no spare bit.
    Such a ring meets plain integers of any width as signed numbers.
    """

    coefficient: Type
    ideal: IntPolynomial | None = None
    cmod: int | None = None

    def verify(self) -> None:
        if self.cmod is not None:
            type = self.coefficient
            require(self.cmod > 0, f"the modulus must be positive, but got {self.cmod}")
            fits = isinstance(type, IntegerType) and not type.sign and self.cmod <= 1 << type.width
            require(fits, f"the modulus {self.cmod} needs a signless integer type that holds its residues, not {type}")

    @property
    def degree(self) -> int:
        """The number of coefficients of an element."""
        if self.ideal is None:
            raise IRError(f"the ring {self} has no polynomialModulus, so its elements have no fixed size")
        require(0 < self.ideal.degree <= MAX_DEGREE, f"the polynomialModulus must have a degree from 1 to {MAX_DEGREE}")
        return self.ideal.degree

    @property
    def moduli(self) -> tuple[int, ...]:
        """One for each limb of a coefficient; none where coefficients are not integers. Plain integers wrap."""
        if isinstance(self.coefficient, ModularType):
            return self.coefficient.moduli
        return (self.cmod or 1 << self.coefficient.width,) if isinstance(self.coefficient, IntegerType) else ()

    def alias(self) -> str:
        name = f"Z{self.cmod}" if self.cmod else self.coefficient.alias() or str(self.coefficient)
        ideal = self.ideal.body(AttrPrinter())[1:-1].replace(" + ", "_").replace("**", "") if self.ideal else ""
        words = "_".join(filter(None, ["ring", name, ideal])).replace(" ", "_")
        return re.sub(r"[^\w$-]", lambda mark: f"{ord(mark[0]):02X}", words, flags=re.ASCII)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        if legacy.at_ring(p):
            return cls(*legacy.parse_ring(p))
        readers = {
            "coefficientType": p.parse_type,
            "coefficientModulus": lambda: legacy.parse_modulus(p),
            "polynomialModulus": lambda: p.parse_stripped(IntPolynomial),
        }
        found = parse_struct(p, readers, required=["coefficientType"])
        ideal, cmod = found.get("polynomialModulus"), found.get("coefficientModulus")
        return cls(
            found["coefficientType"].expect(Type),
            ideal.expect(IntPolynomial) if ideal else None,
            cmod.expect(IntegerAttr).value if cmod else None,
        )

    def body(self, p: AttrPrinter) -> str:
        cmod = f", coefficientModulus = {self.cmod}" if self.cmod else ""
        ideal = f", polynomialModulus = {self.ideal.body(p)}" if self.ideal else ""
        return f"<coefficientType = {p.attr(self.coefficient)}{cmod}{ideal}>"


class PolynomialType(Type, name="polynomial.polynomial"):
    """An element of a ring: its coefficients in `coeff` form, or in `eval` form its values at roots of unity."""

    is_memref_element: ClassVar[bool] = True
    ring: Ring
    form: str = "coeff"

    def alias(self) -> str:
        return "poly"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        if legacy.at_unnamed_ring(p):
            return p.parse_enclosed("<>", lambda: cls(p.parse_stripped(Ring)))
        readers = {"ring": lambda: p.parse_stripped(Ring), "form": lambda: StringAttr(p.parse_choice(FORMS))}
        found = parse_struct(p, readers, required=["ring"])
        return cls(found["ring"].expect(Ring), found.get("form", StringAttr("coeff")).expect(StringAttr).value)

    def body(self, p: AttrPrinter) -> str:
        return f"<ring = {p.stripped(self.ring)}{', form = eval' * (self.form == 'eval')}>"


class TypedPolynomial(TypedAttribute):
    """A literal, and the type of polynomial that it is."""

    literal_kind: ClassVar[type[Any]]
    literal: IntPolynomial | FloatPolynomial | ChebyshevPolynomial
    type: Type

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        literal = p.parse_stripped(cls.literal_kind)
        p.expect(":")
        return cls(literal, p.parse_type())

    def body(self, p: AttrPrinter) -> str:
        return f" {self.literal.body(p)} : {p.attr(self.type)}"


class TypedIntPolynomial(TypedPolynomial, name="polynomial.typed_int_polynomial"):
    """`#polynomial.typed_int_polynomial<1 + x**2> : !poly`"""

    literal_kind = IntPolynomial


class TypedFloatPolynomial(TypedPolynomial, name="polynomial.typed_float_polynomial"):
    """`#polynomial.typed_float_polynomial<0.5 + 1.5x> : !poly`"""

    literal_kind = FloatPolynomial


class TypedChebyshevPolynomial(TypedPolynomial, name="polynomial.typed_chebyshev_polynomial"):
    """`#polynomial.typed_chebyshev_polynomial<[1.0, 2.0]> : !poly`"""

    literal_kind = ChebyshevPolynomial


class RNSPolynomial(TypedAttribute, name="polynomial.rns_polynomial"):
    """A polynomial as a matrix with a row for each limb."""

    rows: DenseAttr
    type: PolynomialType
    form: str = "coeff"

    def verify(self) -> None:
        shaped, ideal = self.rows.type, self.type.ring.ideal
        is_matrix = shaped.rank == 2 and isinstance(shaped.element, IntegerType)
        require(is_matrix, f"expected a matrix of integers with a row for each limb, but got '{shaped}'")
        if ideal is None or ideal.terms != ((0, 1), (ideal.degree, 1)):
            raise IRError(f"RNS polynomial attributes require a polynomialModulus of the form x^N + 1, but got {ideal}")

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        rows = p.parse_attribute_of(DenseAttr, "dense integers")
        form = p.parse_choice(FORMS) if p.accept(",") else "coeff"
        p.expect(">", ":")
        return cls(rows, p.parse_type_of(PolynomialType, "a polynomial type"), form)

    def body(self, p: AttrPrinter) -> str:
        return f"<{p.attr(self.rows)}{', eval' * (self.form == 'eval')}> : {p.attr(self.type)}"


class PrimitiveRoot(Attribute, name="polynomial.primitive_root"):
    """A root of unity, and its order as `degree`."""

    value: Residue | Residues | IntegerAttr
    degree: IntegerAttr

    @property
    def residues(self) -> tuple[int, ...]:
        return (self.value.unsigned,) if isinstance(self.value, IntegerAttr) else self.value.residues

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        readers: dict[str, Callable[[], Attribute]] = {
            "value": p.parse_attribute,
            "degree": lambda: p.parse_attribute_of(IntegerAttr, "an integer"),
        }
        found = parse_struct(p, readers, required=readers)
        value = found["value"]
        if not isinstance(value, Residue | Residues | IntegerAttr):
            raise IRError(f"a root must be a mod_arith or RNS value, but got {value}")
        return cls(value, found["degree"].expect(IntegerAttr))

    def body(self, p: AttrPrinter) -> str:
        return f"<value = {p.attr(self.value)}, degree = {p.attr(self.degree)}>"


def polynomial_of(type: Type) -> PolynomialType:
    """A polynomial type itself, or the element of a container of them."""
    return type.scalar.expect(PolynomialType)


AnyPolynomial = instance_of(PolynomialType, "an element of a polynomial ring")
PolynomialLike = like(AnyPolynomial, "polynomial-like")
