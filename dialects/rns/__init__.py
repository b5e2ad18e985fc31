"""Residue number systems, as HEIR has them: one integer held as its residues for several coprime moduli."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.mod_arith import ModArithType, ModularType, Residue
from pyopt.dialects.mod_arith.syntax import BareType, PropertyList
from pyopt.ir import (
    ANY_ATTR,
    INDEX,
    Attr,
    Attribute,
    ConstantLike,
    Derived,
    Elementwise,
    IRError,
    Op,
    Operand,
    Operands,
    Pure,
    Result,
    Type,
    TypedAttribute,
    dialect,
    instance_of,
    like,
    require,
)
from pyopt.syntax import AttrPrinter, Parser


class RNSType(ModularType, name="rns.rns"):
    """`!rns.rns<!Z17, !Z19>`: a residue for each limb of the basis."""

    basis: tuple[ModArithType, ...]

    @property
    def limbs(self) -> Sequence[ModArithType]:
        return self.basis

    def verify(self) -> None:
        require(self.basis, "an RNS type needs at least one limb")
        for limb in self.basis:
            require(isinstance(limb, ModArithType), f"'{limb}' does not have RNSBasisTypeInterface")
        problem = "RNS type has incompatible basis types"
        require(len({limb.integer for limb in self.basis}) == 1, f"{problem}: their storage types differ")
        require(math.lcm(*self.moduli) == math.prod(self.moduli), f"{problem}: their moduli are not coprime")

    def slice(self, start: int, size: int) -> RNSType:
        require(start >= 0, f"start index {start} cannot be negative")
        require(size > 0, f"size {size} must be positive")
        if start + size > len(self.basis):
            raise IRError(f"slice of size {size} starting at {start} is out of bounds for {len(self.basis)} limbs")
        return RNSType(self.basis[start : start + size])

    def alias(self) -> str:
        return f"rns_L{len(self.basis) - 1}"

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(tuple(p.parse_list("<", ">", lambda: p.parse_type_of(ModArithType, "a mod_arith type as a limb"))))

    def body(self, p: AttrPrinter) -> str:
        return f"<{p.attrs(self.basis)}>"


class Residues(TypedAttribute, name="rns.value"):
    """`#rns.value<[#mod_arith.value<...>, ...]>`"""

    values: tuple[Residue, ...]

    @staticmethod
    def of(numbers: Sequence[int], type: RNSType) -> Residues:
        pairs = zip(numbers, type.basis, strict=True)
        return Residues(tuple([Residue(number % limb.modulus, limb) for number, limb in pairs]))

    @property
    def type(self) -> RNSType:
        return RNSType(tuple([value.type for value in self.values]))

    @property
    def residues(self) -> tuple[int, ...]:
        return tuple([value.residues[0] for value in self.values])

    def verify(self) -> None:
        self.type.verify()

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        return cls(tuple(p.parse_enclosed("<>", lambda: p.parse_list("[", "]", lambda: p.parse_stripped(Residue)))))

    def body(self, p: AttrPrinter) -> str:
        return f"<[{p.attrs(self.values)}]>"


AnyRNS = instance_of(RNSType, "an RNS type")
RNSLike = like(AnyRNS, "rns-like")


class LimbRange(PropertyList):
    kinds: ClassVar = {"start": INDEX, "size": INDEX}


class LimbIndex(PropertyList):
    kinds: ClassVar = {"index": INDEX}


class TargetBasis(PropertyList):
    kinds: ClassVar = {"targetBasis": ANY_ATTR}


class BareRNS(BareType):
    kind = RNSType


class RNSOp(Pure):
    def check_result(self, expected: Type) -> None:
        given = self.results[0].type
        self.check(given is expected, f"inferred type '{expected}' is incompatible with return type '{given}'")


class Constant(RNSOp, ConstantLike, name="rns.constant"):
    """A constant residue for each limb."""

    value = Attr(Residues)
    result = Result(AnyRNS)
    syntax = "$value attr-dict `:` custom<BareRNS>(type($result))"

    def verify_types(self) -> None:
        self.check_result(self.value.type)


class ExtractSlice(RNSOp, Elementwise, name="rns.extract_slice"):
    """Keeps `size` limbs, from `start` on."""

    input = Operand(RNSLike)
    start = Attr(INDEX)
    size = Attr(INDEX)
    result = Result(RNSLike)
    syntax = "$input custom<LimbRange>($start, $size) attr-dict `:` type($input) `->` type($result)"

    def verify_types(self) -> None:
        type = self.input.type
        self.check_result(type.with_scalar(type.scalar.expect(RNSType).slice(self.start, self.size)))


class ExtractResidue(RNSOp, Elementwise, name="rns.extract_residue"):
    """The residue of one limb."""

    input = Operand(RNSLike)
    index = Attr(INDEX)
    result = Result()
    syntax = "$input custom<LimbIndex>($index) attr-dict `:` type($input) `->` type($result)"

    def verify_types(self) -> None:
        basis = self.input.type.scalar.expect(RNSType).basis
        self.check(0 <= self.index < len(basis), f"index {self.index} is out of bounds for {len(basis)} limbs")
        self.check_result(self.input.type.with_scalar(basis[self.index]))


class Pack(RNSOp, name="rns.pack"):
    """The RNS value that has these residues as its limbs."""

    inputs = Operands(instance_of(ModArithType, "a mod_arith type"))
    result = Result(Derived(lambda inputs: RNSType(tuple(inputs)), inputs))
    syntax = "$inputs attr-dict `:` type($inputs)"


class ConvertBasis(RNSOp, Elementwise, name="rns.convert_basis"):
    """The residues, in another basis, of the integer nearest zero that the input stands for."""

    input = Operand(RNSLike)
    target_basis = Attr(RNSType, "targetBasis")
    result = Result(RNSLike)
    syntax = (
        "$input custom<TargetBasis>($target_basis) attr-dict `:` "
        "custom<BareRNS>(type($input)) `->` custom<BareRNS>(type($result))"
    )

    def verify_types(self) -> None:
        self.check_result(self.input.type.with_scalar(self.target_basis))


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    return Constant(value=attr, result=type) if isinstance(attr, Residues) and attr.type is type else None


dialect("rns").make_constant = _make_constant
