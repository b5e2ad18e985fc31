"""Ops on constants, where computing them by their meaning is not enough."""

from __future__ import annotations

from pyopt.dialects import arith, ub
from pyopt.dialects.ub import POISON
from pyopt.ir import (
    Attribute,
    ConstantLike,
    DenseAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    NumberType,
    Op,
    RankedType,
    ShapedType,
    Type,
    constant_of,
    number_attr,
    splat_attr,
)
from pyopt.ir.builtin.elements import pack_numbers
from pyopt.rewrite import Folded, fed_by, fold


def splat(number: float, type: Type) -> Attribute | None:
    """The number as a constant of the type, unless its shape is not static."""
    is_static = isinstance(type, RankedType) and type.is_static
    return splat_attr(number, type) if is_static or not isinstance(type, ShapedType) else None


@fold(arith.ArithOp)
@fed_by(ub.Poison)
def propagate_poison(op: Op) -> Folded:
    """op(poison, ...) -> poison"""
    is_strict = not isinstance(op, arith.Select | arith.SignedDivision | arith.UnsignedDivision)
    return [POISON] * len(op.results) if is_strict and POISON in map(constant_of, op.operands) else None


@fold(arith.ExtF, arith.TruncF)
@fed_by(ConstantLike)
def convert_constant(op: arith.CastOp) -> Folded:
    """A float constant in another type. As upstream, one that would be rounded is left for the target to do."""
    attr, type = constant_of(op.source), op.result.type
    if not isinstance(attr, FloatAttr | DenseAttr):
        return None
    source, target = (each.scalar.expect(FloatType) for each in (attr.type, type))
    stored = [attr.bits] if isinstance(attr, FloatAttr) else attr.stored_numbers()
    converted = [source.encoding.convert(bits, target.encoding) for bits in stored]
    if any(target.encoding.convert(new, source.encoding) != old for old, new in zip(stored, converted, strict=True)):
        return None
    return (
        DenseAttr(type, pack_numbers(target, converted))
        if isinstance(type, RankedType)
        else FloatAttr(converted[0], target)
    )


@fold(arith.Bitcast)
@fed_by(ConstantLike)
def reinterpret_constant(op: arith.Bitcast) -> Folded:
    """bitcast(c) -> the same bits, which a NaN's trip through arithmetic might not keep"""
    attr, type = constant_of(op.source), op.result.type
    if isinstance(attr, DenseAttr) and isinstance(type, RankedType):
        return attr.with_type(type)
    if not isinstance(attr, IntegerAttr | FloatAttr) or not isinstance(type, NumberType):
        return None
    bits = attr.bits if isinstance(attr, FloatAttr) else attr.unsigned
    return FloatAttr(bits, type) if isinstance(type, FloatType) else number_attr(bits, type)
