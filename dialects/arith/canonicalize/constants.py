"""Ops on constants, computed by the meaning that the interpreter also runs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from pyopt.dialects import arith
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
    uniform_number,
)
from pyopt.ir.builtin.elements import pack_numbers
from pyopt.ir.meaning import UndefinedBehaviour, meaning_of, on_numbers
from pyopt.rewrite import Folded, fed_by, fold


def splat(number: float, type: Type) -> Attribute | None:
    """The number as a constant of the type, unless its shape is not static."""
    is_static = isinstance(type, RankedType) and type.is_static
    return splat_attr(number, type) if is_static or not isinstance(type, ShapedType) else None


def _attribute(numbers: Sequence[Any], type: Type) -> Attribute:
    return DenseAttr.of(type, numbers) if isinstance(type, RankedType) else number_attr(numbers[0], type)


@fold(arith.ArithOp)
@fed_by(ConstantLike)
def compute_constants(op: Op) -> Folded:
    """op(c0, c1, ...) -> its value; op(poison, ...) -> poison"""
    attrs = [*map(constant_of, op.operands)]
    if None in attrs and POISON not in attrs:
        return None
    if POISON in attrs and not isinstance(op, arith.Select | arith.SignedDivision | arith.UnsignedDivision):
        return [POISON] * len(op.results)
    if not all(isinstance(attr, IntegerAttr | FloatAttr | DenseAttr) for attr in attrs):
        return None
    described = None if isinstance(op, arith.TruncF) else meaning_of(op)
    if described is None or not all(type.is_static for type in op.result_types if isinstance(type, RankedType)):
        return None
    uniform = [uniform_number(attr) for attr in attrs]
    columns = [
        repeat(one.value) if one else attr.expect(DenseAttr).values()
        for one, attr in zip(uniform, attrs, strict=True)
        if attr
    ]
    compute = on_numbers(op, described)
    try:
        rows = [compute(*[one.value for one in uniform if one])] if all(uniform) else [*map(compute, *columns)]
    except UndefinedBehaviour:
        return None
    defined = [row for row in rows if row is not None]
    if len(defined) < len(rows):
        return None
    return [_attribute([row[at] for row in defined], type) for at, type in enumerate(op.result_types)]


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
