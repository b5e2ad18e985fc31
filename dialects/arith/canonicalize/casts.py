"""Casts of casts, and casts around bitwise ops."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.arith import CastOp, ExtSI, ExtUI, IndexCast, IndexCastUI, TruncI
from pyopt.ir import FloatType, NumberType, Op, Value, constant_int
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


def width_of(value: Value) -> int:
    return value.type.scalar.expect(NumberType).width


def _skip_inner(op: CastOp, inner: CastOp) -> Folded:
    """Makes the op cast from the inner cast's source. What its flags promised about the inner result goes."""
    if inner.source.type is op.result.type:
        return inner.source
    op.set_operand(0, inner.source)
    if isinstance(op, TruncI):
        op.overflow = op.overflow & inner.overflow if isinstance(inner, TruncI) else ()
    return True


@fold(ExtSI, ExtUI, TruncI, arith.Bitcast)
def same_cast_twice(op: CastOp) -> Folded:
    """ext(ext(x)) -> ext(x), and so for trunci and bitcast"""
    inner = op.source.defined_by(type(op))
    return _skip_inner(op, inner) if inner else op.source if op.source.type is op.result.type else None


def _holds_every_value(wide: FloatType, narrow: FloatType) -> bool:
    outer, inner = wide.encoding, narrow.encoding
    return (
        outer.special == "ieee"
        and outer.mantissa_bits >= inner.mantissa_bits
        and outer.exponent_bits >= inner.exponent_bits + (inner.special != "ieee")
    )


@fold(TruncI, arith.TruncF)
def narrow_what_was_widened(op: CastOp) -> Folded:
    """trunc(ext(x)) -> x, or trunc(x) where x is wider than the result"""
    inner = op.source.op
    if not isinstance(inner, ExtSI | ExtUI | arith.ExtF):
        return None
    source, middle = inner.source.type.scalar, op.source.type.scalar
    if isinstance(source, FloatType) and not _holds_every_value(middle.expect(FloatType), source):
        return None
    narrows = inner.source.type is op.result.type or width_of(inner.source) > width_of(op.result)
    return _skip_inner(op, inner) if narrows else None


@fold(arith.ExtF)
def widen_what_was_narrowed(op: arith.ExtF) -> Folded:
    """extf(truncf(x)) -> x, where `contract` on both allows the rounding to be skipped"""
    inner = op.source.defined_by(arith.TruncF)
    allowed = inner and all("contract" in (each.fastmath or ()) for each in (op, inner))
    return inner.source if inner and allowed and inner.source.type is op.result.type else None


# For a cast and the extension before it, the one cast that does both.
_MERGED: dict[tuple[type[Op], type[Op]], type[CastOp]] = {
    (TruncI, ExtSI): ExtSI,
    (TruncI, ExtUI): ExtUI,
    (ExtSI, ExtUI): ExtUI,
    (IndexCast, ExtSI): IndexCast,
    (IndexCastUI, ExtUI): IndexCastUI,
}


@pattern(TruncI, ExtSI, IndexCast, IndexCastUI)
def merge_with_extension(op: CastOp, rewriter: Rewriter) -> bool:
    """cast(ext(x)) -> one cast of x. A trunci to x's width or less has been folded already."""
    inner = op.source.defined_by(CastOp)
    merged = _MERGED.get((type(op), type(inner))) if inner else None
    return bool(inner and merged and rewriter.replace(op, merged(inner.source, result=op.result.type)))


@pattern(IndexCast, IndexCastUI)
def index_round_trip(op: CastOp, rewriter: Rewriter) -> bool:
    """index_cast(index_cast(x)) -> x, where the type in between loses no bits"""
    inner = op.source.defined_by(type(op))
    if inner is None or inner.source.type is not op.result.type or width_of(op.source) < width_of(op.result):
        return False
    return rewriter.replace(op, inner.source)


@pattern(arith.TruncF)
def convert_directly(op: arith.TruncF, rewriter: Rewriter) -> bool:
    """truncf(sitofp(x)) -> sitofp(x), where the first conversion is exact, so that nothing is rounded twice"""
    inner, precision = op.source.op, op.source.type.scalar.expect(FloatType).encoding.mantissa_bits + 1
    if not isinstance(inner, arith.SIToFP | arith.UIToFP) or op.rounding or width_of(inner.source) > precision:
        return False
    return rewriter.replace(op, type(inner)(inner.source, result=op.result.type))


@pattern(TruncI)
def shift_out_of_sight(op: TruncI, rewriter: Rewriter) -> bool:
    """trunci(x >> c) needs no sign where c is the number of bits that are cut off"""
    shift = op.source.defined_by(arith.ShRSI)
    if shift is None or constant_int(shift.rhs) != width_of(op.source) - width_of(op.result):
        return False
    return rewriter.replace(
        op, TruncI(rewriter(arith.ShRUI(*shift.operands, exact=shift.exact)), result=op.result.type)
    )


def extended_sources(op: Op) -> tuple[CastOp, CastOp] | None:
    """The two operands' extensions, if they are of one kind and from one type."""
    left, right = (operand.op for operand in op.operands)
    if isinstance(left, ExtSI | ExtUI) and isinstance(right, type(left)) and left.source.type is right.source.type:
        return left, right
    return None


@pattern(arith.AndI, arith.OrI, arith.XOrI)
@fed_by(ExtSI, ExtUI)
def combine_before_extending(op: arith.IntegerBinaryOp, rewriter: Rewriter) -> bool:
    """ext(x) & ext(y) -> ext(x & y)"""
    casts = extended_sources(op)
    if casts is None:
        return False
    narrow = rewriter(type(op)(casts[0].source, casts[1].source))
    return rewriter.replace(op, type(casts[0])(narrow, result=op.result.type))
