"""Rewrites what LLVM has no instruction for: ops on floats of 8 bits or fewer, and roundings that it does otherwise."""

from __future__ import annotations

from pyopt.dialects import arith, math, vector
from pyopt.dialects.arith import narrow_floats
from pyopt.dialects.arith.formulas import Formula, Number
from pyopt.ir import Elementwise, FloatType, NumberType, Op, Type, Value, bf16, f16, f32, f64
from pyopt.passes.llvm.base import is_emulated
from pyopt.rewrite import Converter, Lowerings, convert

_rules = Lowerings()


def _native(x: Number) -> Number:
    return narrow_floats.widened(x) if is_emulated(x.value.type) else x


def _converted(x: Number, element: Type) -> Number:
    """From a float of LLVM's, to the nearest of any."""
    if is_emulated(element):
        return narrow_floats.rounded(x, element.expect(FloatType))
    kind = arith.cast_op(x.value.type.scalar, element)
    return x.cast(kind, element) if kind else x


@_rules(arith.ExtF, arith.TruncF)
def change_width(op: arith.ExtF | arith.TruncF, b: Converter) -> Value:
    x, element = _native(Formula(b)(op.source)), op.result.type.scalar.expect(FloatType)
    if _is_directed(op) and isinstance(op, arith.TruncF):
        return narrow_floats.rounded(x, element, op.rounding).value
    return _converted(x, element).value


def _rounded_to_odd(size: Number) -> Number:
    """An unsigned integer in the digits of an f64, of which the last says whether any were cut off."""
    spare, zero = size.value.type.scalar.expect(NumberType).width - f64.encoding.mantissa_bits - 1, size.like(0)
    if spare <= 0:
        return size
    shift = (size.like(spare) - size.apply(math.Ctlz)).apply(arith.MaxSI, zero)
    kept = size >> shift << shift
    return kept | size.compare("eq", kept).choose(zero, size.like(1) << shift)


@_rules(arith.SIToFP, arith.UIToFP)
def round_integer_once(op: Op, b: Converter) -> Value:
    x, is_signed = Formula(b)(op.operands[0]), isinstance(op, arith.SIToFP)
    wide = _rounded_to_odd(x.apply(math.AbsI) if is_signed else x).cast(arith.UIToFP, f64)
    if is_signed:
        wide = x.compare("slt", x.like(0)).choose(wide.apply(arith.NegF), wide)
    # LLVM would merge a truncation into the conversion before it.
    return narrow_floats.rounded(wide, op.result.type.scalar.expect(FloatType)).value


@_rules(math.IsNormal)
def is_normal(op: Op, b: Converter) -> Value:
    x, format = _native(Formula(b)(op.operands[0])), op.operands[0].type.scalar.expect(FloatType).encoding
    size, least = x.apply(math.AbsF), 2.0**format.lowest_exponent
    return (size.compare("oge", x.like(least)) & size.compare("ole", x.like(format.largest))).value


@_rules(vector.FMA)
def fuse(op: vector.FMA, b: Converter) -> Op:
    return math.Fma(*op.operands)


@_rules(Op)
def compute_in_f64(op: Op, b: Converter) -> list[Value]:
    """With so many bits to spare, rounding twice gives what rounding once would."""
    number = Formula(b)
    operands = [_converted(_native(number(x)), f64).value if is_emulated(x.type) else x for x in op.operands]
    wide = b.insert(op.remade(operands, [t.with_scalar(f64) if is_emulated(t) else t for t in op.result_types]))
    pairs = zip(wide.results, op.result_types, strict=True)
    return [_converted(number(x), type.scalar).value if is_emulated(type) else x for x, type in pairs]


def _is_directed(op: Op) -> bool:
    return isinstance(op, arith.TruncF) and op.rounding not in (None, "to_nearest_even")


def _is_misrounded(op: Op) -> bool:
    """LLVM takes an integer to bf16 by way of f32, and does not see one of more than 128 bits overflow."""
    if not isinstance(op, arith.SIToFP | arith.UIToFP):
        return False
    source, target = (each.type.scalar.expect(NumberType) for each in (op.source, op.result))
    is_rounded_twice = target is bf16 and source.width > f32.encoding.mantissa_bits + 1
    return is_rounded_twice or (source.width > 128 and target.width < f64.width)


def _would_be_unfused(op: Op) -> bool:
    """`vector.fma` becomes `fmuladd`, which rounds its product where the processor cannot fuse the type."""
    return isinstance(op, vector.FMA) and op.result.type.scalar in (f16, bf16)


def _needs_emulating(op: Op) -> bool:
    if _is_directed(op) or _is_misrounded(op) or _would_be_unfused(op):
        return True
    computes = isinstance(op, Elementwise) and not isinstance(op, arith.Select | arith.Bitcast)  # these only move bits
    return computes and any(map(is_emulated, (*op.operand_types, *op.result_types)))


def emulate_floats(root: Op) -> None:
    convert(root, _rules, _needs_emulating)
