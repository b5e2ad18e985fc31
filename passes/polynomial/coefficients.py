"""Builds arithmetic on a ring's coefficients, whichever of `mod_arith`, `rns`, integers and floats they are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from pyopt.dialects import arith, build, mod_arith, polynomial, rns
from pyopt.dialects.polynomial.exact import Row
from pyopt.ir import Builder, DenseAttr, FloatType, IntegerType, IRError, Op, SignlessInteger, TensorType, Type, Value
from pyopt.passes.polynomial.loops import map_elements, position
from pyopt.passes.polynomial.modular import Modular, map_limbs
from pyopt.passes.polynomial.terms import Term

# For each operation: on residues, on floats, and on the integers that hold one limb.
_OPERATIONS: dict[str, tuple[type[Op], type[Op], Callable[[Modular, Term, Term], Term]]] = {
    "add": (mod_arith.Add, arith.AddF, Modular.add),
    "sub": (mod_arith.Sub, arith.SubF, Modular.sub),
    "mul": (mod_arith.Mul, arith.MulF, Modular.mul),
}


def coefficients_type(type: Type) -> TensorType | None:
    """The tensor that holds a polynomial."""
    if not isinstance(type, polynomial.PolynomialType):
        return None
    coefficient = type.ring.coefficient
    if not isinstance(coefficient, mod_arith.ModularType | FloatType) and not SignlessInteger.accepts(coefficient):
        raise IRError(f"coefficients must be mod_arith, RNS, signless integer or float values, but got '{coefficient}'")
    return TensorType((type.ring.degree,), coefficient)


def stored_type(type: Type) -> TensorType:
    """The plain numbers of a tensor of coefficients."""
    return (mod_arith.storage_type(type) if isinstance(type.scalar, mod_arith.ModularType) else type).expect(TensorType)


def storage_of(builder: Builder, value: Value) -> Value:
    """Coefficients as plain numbers. The limbs of RNS values are a last dimension."""
    if not isinstance(value.type.scalar, mod_arith.ModularType):
        return value
    return builder(mod_arith.Extract(value, result=mod_arith.storage_type(value.type)))


def from_storage(builder: Builder, stored: Value, type: Type) -> Value:
    return stored if stored.type is type else builder(mod_arith.Encapsulate(stored, reduced=True, result=type))


class Coefficients:
    """The methods take one coefficient or a tensor of them alike."""

    def __init__(self, builder: Builder, type: Type) -> None:
        self._builder = builder
        self.ring = polynomial.polynomial_of(type).ring
        self.element = self.ring.coefficient
        self.storage = self.element.storage if isinstance(self.element, mod_arith.ModularType) else self.element

    def constant(self, rows: Sequence[Row | Sequence[float]]) -> Value:
        """A polynomial's tensor, from a row of numbers for each limb; a row of one number is repeated."""
        type = TensorType((self.ring.degree,), self.element)
        numbers = [each for column in zip(*rows, strict=True) for each in column]
        stored = self._builder(arith.Constant(value=DenseAttr.of(stored_type(type), numbers)))
        return from_storage(self._builder, stored, type)

    def zeros(self) -> Value:
        return self.constant([[0]])

    def combine(self, operation: str, left: Value, right: Value) -> Value:
        """Element by element; `right` may be one coefficient for all."""
        builder, (on_residues, on_floats, on_integers) = self._builder, _OPERATIONS[operation]
        if isinstance(self.element, FloatType):
            return map_elements(builder, [left, right], self.element, lambda x, y: x.apply(on_floats, y))
        if isinstance(self.element, mod_arith.ModularType) and left.type is right.type:
            return builder(on_residues(left, right))
        stored, other = storage_of(builder, left), storage_of(builder, right)
        if not isinstance(right.type, rns.RNSType):
            return from_storage(builder, map_limbs(builder, [stored, other], self.ring.moduli, on_integers), left.type)

        def with_limb(ring: Modular, x: Term) -> Term:
            limb = position(builder, stored.type.expect(TensorType).rank - 1)
            return on_integers(ring, x, Term(builder, build.load(builder, other, [limb.value])))

        return from_storage(builder, map_limbs(builder, [stored], self.ring.moduli, with_limb), left.type)

    @cached_property
    def _residues(self) -> Modular:
        """Of a `cmod` ring."""
        return Modular(self.ring.moduli[0], self.storage.expect(IntegerType).width)

    def imported(self, value: Value) -> Value:
        """What the program gives as coefficients. For a `cmod` ring, that is signed integers of any width."""
        if not self.ring.cmod or (self.ring.cmod == 1 << self._residues.width and value.type.scalar is self.element):
            return value
        return map_elements(self._builder, [value], self.element, lambda x: self._residues.residue(x, signed=True))

    def exported(self, value: Value, element: Type) -> Value:
        """Coefficients as the program takes them. For a `cmod` ring, that is the representatives nearest zero."""
        if not self.ring.cmod or (self.ring.cmod == 1 << self._residues.width and element is self.element):
            return value
        first_negative, width = mod_arith.first_negative(self.ring.cmod), element.expect(IntegerType).width
        return map_elements(
            self._builder,
            [value],
            element,
            lambda x: self._residues.centered(x, first_negative).resized(width, signed=True),
        )
