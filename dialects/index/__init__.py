"""Arithmetic on indices, whose width is not known until they are lowered."""

from __future__ import annotations

from collections.abc import Sequence
from types import new_class
from typing import ClassVar

from pyopt.dialects import arith
from pyopt.ir import (
    BOOL,
    INDEX,
    AnyInteger,
    Attr,
    Attribute,
    Commutative,
    ConstantLike,
    Enum,
    IntegerAttr,
    Op,
    Operand,
    Pure,
    Result,
    Type,
    dialect,
    i1,
    index,
    instance_of,
)
from pyopt.ir.builtin.types import IndexType

PREDICATE = Enum("index.cmp_predicate", arith.INTEGER_PREDICATES, bracketed=False)
_IntegerOrIndex = AnyInteger | instance_of(IndexType, "index")


class BinaryOp(Pure):
    lhs = Operand(index)
    rhs = Operand(index)
    result = Result(index)
    syntax = "$lhs `,` $rhs attr-dict"
    # The op that means the same.
    counterpart: ClassVar[type[arith.IntegerBinaryOp]]

    def can_speculate(self) -> bool:
        return self.counterpart.can_speculate(self)


class AssociativeOp(BinaryOp, Commutative):
    pass


def _op(name: str, family: type[BinaryOp], counterpart: type[Op]) -> type[BinaryOp]:
    body = {"__doc__": counterpart.__doc__, "__module__": __name__, "counterpart": counterpart}
    return new_class(name, (family,), {"name": f"index.{name.lower()}"}, lambda namespace: namespace.update(body))


Add = _op("Add", AssociativeOp, arith.AddI)
Sub = _op("Sub", BinaryOp, arith.SubI)
Mul = _op("Mul", AssociativeOp, arith.MulI)
DivS = _op("DivS", BinaryOp, arith.DivSI)
DivU = _op("DivU", BinaryOp, arith.DivUI)
CeilDivS = _op("CeilDivS", BinaryOp, arith.CeilDivSI)
CeilDivU = _op("CeilDivU", BinaryOp, arith.CeilDivUI)
FloorDivS = _op("FloorDivS", BinaryOp, arith.FloorDivSI)
RemS = _op("RemS", BinaryOp, arith.RemSI)
RemU = _op("RemU", BinaryOp, arith.RemUI)
MaxS = _op("MaxS", AssociativeOp, arith.MaxSI)
MaxU = _op("MaxU", AssociativeOp, arith.MaxUI)
MinS = _op("MinS", AssociativeOp, arith.MinSI)
MinU = _op("MinU", AssociativeOp, arith.MinUI)
Shl = _op("Shl", BinaryOp, arith.ShLI)
ShrS = _op("ShrS", BinaryOp, arith.ShRSI)
ShrU = _op("ShrU", BinaryOp, arith.ShRUI)
And = _op("And", AssociativeOp, arith.AndI)
Or = _op("Or", AssociativeOp, arith.OrI)
XOr = _op("XOr", AssociativeOp, arith.XOrI)


class CastOp(Pure):
    input = Operand(_IntegerOrIndex)
    output = Result(_IntegerOrIndex)
    syntax = "$input attr-dict `:` type($input) `to` type($output)"

    def verify_types(self) -> None:
        source, result = self.input.type, self.output.type
        if (source is index) == (result is index):
            raise self.error(f"operand type '{source}' and result type '{result}' are cast incompatible")


class CastS(CastOp, name="index.casts"):
    """Converts to or from index, as a signed number."""


class CastU(CastOp, name="index.castu"):
    """Converts to or from index, as an unsigned number."""


class Cmp(Pure, name="index.cmp"):
    """Compares indices."""

    lhs = Operand(index)
    rhs = Operand(index)
    predicate = Attr(PREDICATE, "pred")
    result = Result(i1)
    syntax = "$predicate `(` $lhs `,` $rhs `)` attr-dict"


class SizeOf(Pure, name="index.sizeof"):
    """The number of bits in an index."""

    result = Result(index)
    syntax = "attr-dict"


class Constant(ConstantLike, name="index.constant"):
    """An index. On a narrower target, its low bits."""

    value = Attr(INDEX)
    result = Result(index)
    syntax = "attr-dict $value"

    def result_names(self) -> Sequence[str]:
        return (f"idx{self.value}",)


class BoolConstant(ConstantLike, name="index.bool.constant"):
    """True or false."""

    value = Attr(BOOL)
    result = Result(i1)
    syntax = "attr-dict $value"

    def result_names(self) -> Sequence[str]:
        return ("true" if self.value else "false",)


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    if not isinstance(attr, IntegerAttr) or attr.type is not type or type not in (index, i1):
        return None
    return (Constant if type is index else BoolConstant).create((), (type,), {"value": attr})


dialect("index").make_constant = _make_constant
