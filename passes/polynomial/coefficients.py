"""Builds arithmetic on a ring's coefficients, whichever of `mod_arith`, `rns`, integers and floats they are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pyopt.dialects import arith, mod_arith, polynomial, rns
from pyopt.dialects.polynomial.exact import Row
from pyopt.ir import Builder, DenseAttr, FloatType, IntegerType, IRError, Op, SignlessInteger, TensorType, Type, Value
from pyopt.passes.polynomial.loops import map_elements, stack
from pyopt.passes.polynomial.modular import Modular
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


class Coefficients:
    """The methods take one coefficient or a tensor of them alike."""

    def __init__(self, builder: Builder, type: Type) -> None:
        self._builder = builder
        self.ring = polynomial.polynomial_of(type).ring
        self.element = self.ring.coefficient
        self.storage = self.element.storage if isinstance(self.element, mod_arith.ModularType) else self.element
        self.rings = [Modular(modulus, self.storage.expect(IntegerType).width) for modulus in self.ring.moduli]

    def limbs(self, value: Value) -> list[Value]:
        """The plain numbers of each limb."""
        if not isinstance(self.element, mod_arith.ModularType):
            return [value]
        parts, stored = [value], value.type.with_scalar(self.storage)
        if isinstance(self.element, rns.RNSType):
            types = [value.type.with_scalar(limb) for limb in self.element.basis]
            parts = [self._builder(rns.ExtractResidue(value, index=at, result=type)) for at, type in enumerate(types)]
        return [
            self._builder(mod_arith.Lift(each, lift_type="standard", reduced=True, result=stored)) for each in parts
        ]

    def from_limbs(self, limbs: Sequence[Value]) -> Value:
        stored = stack(self._builder, limbs) if isinstance(self.element, rns.RNSType) else limbs[0]
        return self._from_storage(stored, limbs[0].type.with_scalar(self.element))

    def _from_storage(self, stored: Value, type: Type) -> Value:
        return (
            stored if stored.type is type else self._builder(mod_arith.Encapsulate(stored, reduced=True, result=type))
        )

    def constant(self, rows: Sequence[Row | Sequence[float]]) -> Value:
        """A polynomial's tensor, from a row of numbers for each limb; a row of one number is repeated."""
        type = TensorType((self.ring.degree,), self.element)
        stored = mod_arith.storage_type(type) if isinstance(self.element, mod_arith.ModularType) else type
        numbers = [each for column in zip(*rows, strict=True) for each in column]
        return self._from_storage(
            self._builder(arith.Constant(value=DenseAttr.of(stored.expect(TensorType), numbers))), type
        )

    def zeros(self) -> Value:
        return self.constant([[0]])

    def combine(self, operation: str, left: Value, right: Value) -> Value:
        """Element by element; `right` may be one coefficient for all."""
        builder, (on_residues, on_floats, on_integers) = self._builder, _OPERATIONS[operation]
        if isinstance(self.element, FloatType):
            return map_elements(builder, [left, right], self.element, lambda x, y: x.apply(on_floats, y))
        if isinstance(self.element, mod_arith.ModularType) and left.type is right.type:
            return builder(on_residues(left, right))
        operands = zip(self.rings, self.limbs(left), self.limbs(right), strict=True)
        return self.from_limbs(
            [map_elements(builder, pair, self.storage, partial(on_integers, ring)) for ring, *pair in operands]
        )

    def imported(self, value: Value) -> Value:
        """What the program gives as coefficients. For a `cmod` ring, that is signed integers of any width."""
        if not self.ring.cmod or (self.ring.cmod == 1 << self.rings[0].width and value.type.scalar is self.element):
            return value
        return map_elements(self._builder, [value], self.element, lambda x: self.rings[0].residue(x, signed=True))

    def exported(self, value: Value, element: Type) -> Value:
        """Coefficients as the program takes them. For a `cmod` ring, that is the representatives nearest zero."""
        if not self.ring.cmod or (self.ring.cmod == 1 << self.rings[0].width and element is self.element):
            return value
        first_negative, width = mod_arith.first_negative(self.ring.cmod), element.expect(IntegerType).width
        return map_elements(
            self._builder,
            [value],
            element,
            lambda x: self.rings[0].centered(x, first_negative).resized(width, signed=True),
        )
