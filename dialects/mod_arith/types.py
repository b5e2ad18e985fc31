"""The types of residues, and the integers that residues stand for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from pyopt.ir import (
    Attribute,
    IntegerType,
    RankedType,
    TensorType,
    Type,
    TypedAttribute,
    i64,
    instance_of,
    like,
    require,
)
from pyopt.syntax import AttrPrinter, Parser


class ModularType(Type):
    """One residue, or one for each of several moduli."""

    is_memref_element: ClassVar[bool] = True

    @property
    def limbs(self) -> Sequence[ModArithType]:
        raise NotImplementedError

    @property
    def storage_shape(self) -> tuple[int, ...]:
        """The dimensions that one value takes up."""
        return (len(self.limbs),)

    @property
    def moduli(self) -> tuple[int, ...]:
        return tuple([limb.modulus for limb in self.limbs])

    @property
    def storage(self) -> IntegerType:
        return self.limbs[0].integer


class ModArithType(ModularType, name="mod_arith.int"):
    """`!mod_arith.int<17 : i32>`: the integers modulo 17, stored in an i32 whose sign bit stays free."""

    modulus: int
    integer: IntegerType = i64

    @property
    def limbs(self) -> Sequence[ModArithType]:
        return (self,)

    @property
    def storage_shape(self) -> tuple[int, ...]:
        return ()

    def verify(self) -> None:
        require(self.modulus > 0, f"the modulus must be positive, but got {self.modulus}")
        require(not self.integer.sign, f"the storage type must be signless, but got {self.integer}")
        needed = self.modulus.bit_length() + 1
        require(
            needed <= self.integer.width,
            f"the modulus {self.modulus} is too large for its storage type {self.integer}: "
            f"with a spare sign bit it needs i{needed}",
        )

    def alias(self) -> str:
        return f"Z{self.modulus}_{self.integer}"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        modulus = p.parse_integer(None)
        integer = p.parse_type_of(IntegerType, "an integer type") if p.accept(":") else i64
        p.expect(">")
        return cls(modulus, integer)

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.modulus} : {self.integer}>"


class Residue(TypedAttribute, name="mod_arith.value"):
    """`#mod_arith.value<3 : !Z17>`. As written, it need not be reduced."""

    value: int
    type: ModArithType

    @property
    def residues(self) -> tuple[int, ...]:
        return (self.value % self.type.modulus,)

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        p.expect("<")
        value = p.parse_integer(None)
        p.expect(":")
        type = p.parse_type_of(ModArithType, "a mod_arith type")
        p.expect(">")
        require(not p.accept(":") or p.parse_type() is type, "the value is given two different types")
        return cls(stored_number(value, type), type)

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.value} : {p.attr(self.type)}>"

    def format(self, p: AttrPrinter) -> str:
        return f"{super().format(p)} : {p.attr(self.type)}"


def stored_number(value: int, type: ModArithType) -> int:
    """A literal as the signed number that its bits are in the type's storage."""
    width = type.integer.width
    require(-(1 << width - 1) <= value < 1 << width, "constant value does not fit in storage type")
    return type.integer.wrap(value)


def storage_type(type: Type) -> Type:
    """The integers that hold a modular value, or a tensor of them. The limbs of an RNS value are the last dimension."""
    scalar = type.scalar.expect(ModularType)
    if not scalar.storage_shape:
        return type.with_scalar(scalar.storage)
    return TensorType((*(type.shape if isinstance(type, RankedType) else ()), *scalar.storage_shape), scalar.storage)


def first_negative(modulus: int) -> int:
    """The least residue whose representative nearest zero is negative."""
    return (modulus + 1) // 2


def first_negative_in_switch(source: ModularType, target: ModularType) -> int:
    """The least residue that a change of modulus takes for a negative number. These are HEIR's conventions."""
    modulus = math.prod(source.moduli)
    if source.storage_shape:
        return first_negative(modulus)
    return modulus if target.storage_shape else modulus // 2


ModArithLike = like(instance_of(ModArithType, "mod_arith"), "mod_arith-like")
ModularLike = like(instance_of(ModularType, "mod_arith or rns"), "mod_arith-like or rns-like")
