"""The ops of `mod_arith`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

from pyopt.dialects.mod_arith.syntax import PropertyList
from pyopt.dialects.mod_arith.types import (
    ModArithLike,
    ModArithType,
    ModularLike,
    ModularType,
    storage_type,
    stored_number,
)
from pyopt.ir import (
    ANY_ATTR,
    TYPED_ATTR,
    Attr,
    Attribute,
    Commutative,
    ConstantLike,
    DenseAttr,
    Elementwise,
    Flag,
    IntegerAttr,
    IntegerEnum,
    IntegerLike,
    IntegerType,
    Op,
    Operand,
    Pure,
    RankedType,
    Result,
    TensorType,
    Type,
    dialect,
    i32,
    same_as,
)
from pyopt.syntax import Parser, Printer


class Constant(ConstantLike, name="mod_arith.constant"):
    """A residue, or a tensor of them. The literal is taken as a signed number and reduced."""

    value = Attr(TYPED_ATTR)
    result = Result(ModArithLike)

    @classmethod
    def of(cls, number: int, type: Type) -> Constant:
        """A scalar, or a splat of a static tensor type."""
        scalar, stored = type.scalar.expect(ModArithType), storage_type(type)
        number %= scalar.modulus
        value = (
            DenseAttr.of(stored, [number]) if isinstance(stored, RankedType) else IntegerAttr(number, scalar.integer)
        )
        return cls(value=value, result=type)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        start = p.pos
        if p.accept("dense"):
            p.parse_verbatim() if p.token == "<" else p.expect("<")
        else:
            p.parse_integer(None)
        attrs = p.parse_attr_dict()
        p.expect(":")
        type, end = p.parse_type(), p.pos
        if not isinstance(type.scalar, ModArithType):
            raise p.error(f"expected mod_arith-like result type, but got '{type}'", start)
        # The literal is read again, now that the type of its numbers is known.
        p.pos = start
        if isinstance(type, RankedType) != (p.token == "dense"):
            raise p.error("'mod_arith.constant' op must have shaped type iff value is `dense`")
        if p.token == "dense":
            value = p.parse_attribute(storage_type(type))
        else:
            value = IntegerAttr(stored_number(p.parse_integer(None), type.scalar), type.scalar.integer)
        p.pos = end
        return cls(value=value, result=type, attrs=attrs)

    def print(self, p: Printer) -> str:
        value = self.value
        text = f"dense<{value.literal()}>" if isinstance(value, DenseAttr) else value.expect(IntegerAttr).value
        return f" {text}{p.attr_dict(self, ['value'])} : {p.attr(self.result.type)}"

    def verify_types(self) -> None:
        stored = storage_type(self.result.type)
        fits = isinstance(self.value, IntegerAttr | DenseAttr) and self.value.type is stored
        self.check(fits, f"value must be an integer or dense attribute of the storage type '{stored}'")


class _OnStorage(Pure):
    def check_storage(self, modular: Type, integers: Type) -> None:
        self.check(isinstance(modular, ModularType | TensorType), "works on scalars and ranked tensors")
        stored = storage_type(modular)
        self.check(integers is stored, f"expected the integer type '{stored}', which stores '{modular}'")


class _StorageChange(_OnStorage):
    """`reduced` promises that the integers are in [0, q) already, so that nothing has to be computed."""

    reduced = Flag()

    def can_speculate(self) -> bool:
        return not self.reduced


class Encapsulate(_StorageChange, name="mod_arith.encapsulate"):
    """The residues of signed integers. For an RNS type, the last dimension lists the limbs."""

    input = Operand(IntegerLike)
    result = Result(ModularLike)
    syntax = "$input attr-dict `:` type($input) `->` type($result)"

    def verify_types(self) -> None:
        self.check_storage(self.result.type, self.input.type)


class Extract(_OnStorage, name="mod_arith.extract"):
    """The integers in [0, q) that store residues: the reverse of `encapsulate {reduced}`."""

    input = Operand(ModularLike)
    result = Result(IntegerLike)
    syntax = "$input attr-dict `:` type($input) `->` type($result)"

    def verify_types(self) -> None:
        self.check_storage(self.input.type, self.result.type)


class Lift(_StorageChange, Elementwise, name="mod_arith.lift"):
    """The integer for a residue: in [0, q) if `standard`, or in [-q/2, q/2) if `centered`."""

    lift_type = Attr(IntegerEnum(["standard", "centered"], i32))
    input = Operand(ModArithLike)
    result = Result(IntegerLike)
    syntax = "$lift_type $input attr-dict `:` type($input) `->` type($result)"

    def verify_types(self) -> None:
        self.check_storage(self.input.type, self.result.type)


class Reduce(Pure, Elementwise, name="mod_arith.reduce"):
    """The same residue, stored in [0, q)."""

    input = Operand(ModularLike)
    result = Result(same_as(input))
    syntax = "$input attr-dict `:` type($input)"


class ModSwitch(Pure, Elementwise, name="mod_arith.mod_switch"):
    """Changes the modulus, splits a residue into RNS limbs, or joins limbs into one residue."""

    input = Operand(ModularLike)
    result = Result(ModularLike)
    syntax = "$input attr-dict `:` type($input) `to` type($result)"

    def verify_types(self) -> None:
        source, target = (value.type.scalar.expect(ModularType) for value in (self.input, self.result))
        if source.storage_shape:
            self.check(not target.storage_shape, "the input and output type can't both be RNS")
            self.check(
                (math.prod(source.moduli),) == target.moduli,
                "the product of the RNS moduli must be the modulus of the result",
            )


class ArithmeticOp(Pure, Elementwise):
    lhs = Operand(ModularLike)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Add(ArithmeticOp, Commutative, name="mod_arith.add"):
    """Modular addition."""


class Sub(ArithmeticOp, name="mod_arith.sub"):
    """Modular subtraction."""


class Mul(ArithmeticOp, Commutative, name="mod_arith.mul"):
    """Modular multiplication."""


class Mac(ArithmeticOp, name="mod_arith.mac", order=("lhs", "rhs")):
    """`lhs * rhs + acc`."""

    acc = Operand(same_as("lhs"))
    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


# What each op computes, before the result is reduced.
ON_INTEGERS: dict[type, Callable[..., int]] = {
    Add: lambda a, b: a + b,
    Sub: lambda a, b: a - b,
    Mul: lambda a, b: a * b,
    Mac: lambda a, b, c: a * b + c,
    Reduce: lambda a: a,
}


class BarrettModulus(PropertyList):
    kinds: ClassVar = {"modulus": ANY_ATTR}


class BarrettReduce(Pure, Elementwise, name="mod_arith.barrett_reduce"):
    """One step of Barrett's reduction: takes an unsigned integer below q**2 to a congruent one below 2q."""

    input = Operand(IntegerLike)
    modulus = Attr(IntegerAttr)
    result = Result(same_as(input))
    syntax = "$input custom<BarrettModulus>($modulus) attr-dict `:` type($input)"

    @property
    def shift(self) -> int:
        """The quotient is estimated as `x * (2**shift // q) >> shift`."""
        return 2 * (self.modulus.value - 1).bit_length()

    def verify_types(self) -> None:
        self.check(self.modulus.value > 0, f"provided modulus {self.modulus.value} is not a positive integer")
        width, needed = self.input.type.scalar.expect(IntegerType).width, self.shift // 2
        self.check(width >= needed, f"input bitwidth must be at least {needed}, that of the modulus, but got {width}")


class SubIfGE(Pure, Elementwise, name="mod_arith.subifge"):
    """`lhs - rhs` where `lhs >= rhs` as unsigned integers, and `lhs` elsewhere."""

    lhs = Operand(IntegerLike)
    rhs = Operand(same_as(lhs))
    result = Result(same_as(lhs))
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    if isinstance(attr, IntegerAttr | DenseAttr) and isinstance(type.scalar, ModArithType):
        return Constant(value=attr, result=type) if attr.type is storage_type(type) else None
    return None


dialect("mod_arith").make_constant = _make_constant
