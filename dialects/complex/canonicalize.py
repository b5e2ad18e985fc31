"""Each rule keeps the exact result, unless the op's fastmath flags allow another."""

from __future__ import annotations

import math

from pyopt.dialects import arith, complex
from pyopt.ir import ComplexType, FloatAttr, IntegerType, Op, Value
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


def _constant_parts(z: Value) -> list[float]:
    constant = z.defined_by(complex.Constant)
    return [part.expect(FloatAttr).value for part in constant.value] if constant else []


@fold(complex.Re, complex.Im)
@fed_by(complex.Create, complex.Constant)
def known_part(op: complex.PartOp) -> Folded:
    """re(create(x, y)) -> x, and the same for a constant"""
    maker, at = op.number.op, isinstance(op, complex.Im)
    if isinstance(maker, complex.Constant):
        return maker.value[at]
    return maker.operands[at] if isinstance(maker, complex.Create) else None


@pattern(complex.Re, complex.Im)
@fed_by(complex.Neg)
def negate_part(op: complex.PartOp, rewriter: Rewriter) -> bool:
    """re(-create(x, y)) -> -x"""
    negation = op.number.defined_by(complex.Neg)
    maker = negation.number.defined_by(complex.Create) if negation else None
    return maker is not None and rewriter.replace(op, arith.NegF(maker.operands[isinstance(op, complex.Im)]))


@fold(complex.Create)
@fed_by(complex.Re)
def rejoin_parts(op: complex.Create) -> Folded:
    """create(re(z), im(z)) -> z"""
    real, imag = op.real.defined_by(complex.Re), op.imaginary.defined_by(complex.Im)
    return real.number if real and imag and real.number is imag.number else None


@fold(complex.Neg, complex.Conj)
def undo_itself(op: complex.UnaryOp) -> Folded:
    """-(-z) -> z, and conj(conj(z)) -> z"""
    inner = op.number.defined_by(type(op))
    return inner.number if inner else None


@fold(complex.Add, complex.Sub)
@fed_by(complex.Constant)
def drop_zero(op: complex.BinaryOp) -> Folded:
    """z - 0 -> z, and z + -0 -> z; with `nsz`, for zeros of either sign"""
    parts, neutral_sign = _constant_parts(op.rhs), -1 if isinstance(op, complex.Add) else 1
    keeps_signs = "nsz" in op.fastmath or all(math.copysign(1, part) == neutral_sign for part in parts)
    return op.lhs if parts == [0, 0] and keeps_signs else None


@fold(complex.Mul, complex.Div)
@fed_by(complex.Constant)
def drop_one(op: complex.BinaryOp) -> Folded:
    """z * 1 -> z, and z / 1 -> z, where a part times the imaginary zero is neither a NaN nor a sign that counts"""
    return op.lhs if _constant_parts(op.rhs) == [1, 0] and {"nnan", "nsz"} <= op.fastmath else None


@fold(complex.Add, complex.Sub)
@fed_by(complex.Add, complex.Sub)
def cancel_term(op: complex.BinaryOp) -> Folded:
    """(z - w) + w -> z, w + (z - w) -> z, and (z + w) - w -> z, with `reassoc` and `nsz`"""
    adds = isinstance(op, complex.Add)
    for first, second in (op.operands, op.operands[::-1])[: 1 + adds]:
        inner = first.defined_by(complex.Sub if adds else complex.Add)
        if inner and inner.rhs is second and {"reassoc", "nsz"} <= op.fastmath:
            return inner.lhs
    return None


@fold(complex.Exp)
@fed_by(complex.Log)
def undo_logarithm(op: complex.Exp) -> Folded:
    """exp(log(z)) -> z, with `afn` and `reassoc`"""
    inner = op.number.defined_by(complex.Log)
    return inner.number if inner and {"afn", "reassoc"} <= op.fastmath else None


@fold(complex.Bitcast)
def drop_bitcast(op: complex.Bitcast) -> Folded:
    """bitcast(x) -> x, for the same type"""
    return op.source if op.source.type is op.result.type else None


def _merge_bitcasts(op: Op, inner: Op | None, rewriter: Rewriter) -> bool:
    if not isinstance(inner, complex.Bitcast | arith.Bitcast):
        return False
    ends = inner.source.type, op.result.type
    if ends[0] is ends[1]:
        return rewriter.replace(op, inner.source)
    pairs = sum(isinstance(end, ComplexType) for end in ends)
    if pairs == 2 or (not pairs and any(isinstance(end, IntegerType) and end.sign for end in ends)):
        return False
    return rewriter.replace(op, (complex.Bitcast if pairs else arith.Bitcast)(inner.source, result=ends[1]))


@pattern(complex.Bitcast)
@fed_by(complex.Bitcast, arith.Bitcast)
def merge_with_any_bitcast(op: complex.Bitcast, rewriter: Rewriter) -> bool:
    """bitcast(bitcast(x)) -> bitcast(x), where one op can do that"""
    return _merge_bitcasts(op, op.source.op, rewriter)


@pattern(arith.Bitcast)
@fed_by(complex.Bitcast)
def merge_with_complex_bitcast(op: arith.Bitcast, rewriter: Rewriter) -> bool:
    """The same, where the second is arith's."""
    return _merge_bitcasts(op, op.source.defined_by(complex.Bitcast), rewriter)
