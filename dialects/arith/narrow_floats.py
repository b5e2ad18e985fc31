"""Conversions between f32 and the floats that few processors have, as integer arithmetic on their bits."""

from __future__ import annotations

from itertools import pairwise

from pyopt.dialects import arith
from pyopt.dialects.arith.formulas import Number
from pyopt.ir import FloatType, IntegerType, bf16, f32, i8, i16, i32

E8M0, E2M1, _I4 = FloatType("f8E8M0FNU"), FloatType("f4E2M1FN"), IntegerType(4)
_MANTISSA_BITS = f32.encoding.mantissa_bits
_bits_of = f32.encoding.encode


def bits(x: Number) -> Number:
    return x.cast(arith.Bitcast, IntegerType(x.value.type.scalar.expect(FloatType).width))


def from_bf16(x: Number) -> Number:
    wide = bits(x).cast(arith.ExtUI, i32)
    return (wide << wide.like(16)).cast(arith.Bitcast, f32)


def to_bf16(x: Number) -> Number:
    """Adding just under half of the last place, and one more if that place is odd, rounds ties to even."""
    is_nan = x.compare("une", x, fastmath=())
    under_half, nan, shift, one = x.like(0x7FFF, i32), x.like(0x7FC0, i16), x.like(16, i32), x.like(1, i32)
    whole = bits(x)
    rounded = (whole + ((whole >> shift & one) + under_half)) >> shift
    return is_nan.choose(nan, rounded.cast(arith.TruncI, i16)).cast(arith.Bitcast, bf16)


def from_e8m0(x: Number) -> Number:
    """It is an f32's exponent, except at the ends: all ones is NaN, and zero is 2^-127."""
    exponent = bits(x)
    wide = exponent.cast(arith.ExtUI, i32)
    number = (wide << wide.like(_MANTISSA_BITS)).apply(arith.MaxUI, wide.like(_bits_of(2.0**-127)))
    return exponent.compare("eq", exponent.like(-1)).choose(wide.like(-1), number).cast(arith.Bitcast, f32)


def to_e8m0(x: Number, toward_zero: bool) -> Number:
    whole = bits(x)
    if not toward_zero:
        magnitude = (whole & whole.like(0x7FFFFFFF)).apply(arith.MinUI, whole.like(0x7F800000))
        is_least = magnitude.compare("ult", whole.like(_bits_of(1.5 * 2.0**-127)))
        whole = is_least.choose(whole.like(0), magnitude + whole.like(1 << _MANTISSA_BITS - 1))
    return (whole >> whole.like(_MANTISSA_BITS)).cast(arith.TruncI, i8).cast(arith.Bitcast, E8M0)


def from_e2m1(x: Number) -> Number:
    """The f32 is the sum of three fields: the two lowest bits, the start of their binade, and the sign."""
    whole = bits(x)
    zero, one, two, four, seven = map(whole.like, (0, 1, 2, 4, 7))
    magnitude, shift = whole & seven, x.like(_MANTISSA_BITS - 3, i32)
    lowest = magnitude << two
    fraction = magnitude.compare("eq", one).choose(zero, lowest).cast(arith.ExtUI, i32) << shift
    nothing, upper, lower = (x.like(_bits_of(start), i32) for start in (0.0, 2.0, 0.5))
    binade = magnitude.compare("uge", four).choose(upper, lower)
    binade = magnitude.compare("eq", zero).choose(nothing, binade)
    minus = x.like(_bits_of(-0.0), i32)
    sign = whole.compare("uge", whole.like(8)).choose(minus, nothing)
    return (fraction + binade + sign).cast(arith.Bitcast, f32)


def to_e2m1(x: Number) -> Number:
    """Counts the midpoints between its eight magnitudes that x lies beyond. A NaN becomes the greatest number."""
    whole = bits(x)
    magnitude = whole & whole.like(0x7FFFFFFF)
    is_negative = whole.compare("slt", whole.like(0)) & x.compare("ord", x, fastmath=())
    code = is_negative.choose(x.like(8, _I4), x.like(0, _I4))
    for below, (low, high) in enumerate(pairwise(map(E2M1.encoding.decode, range(8)))):
        is_beyond = magnitude.compare("uge" if below % 2 else "ugt", whole.like(_bits_of((low + high) / 2)))
        code += is_beyond.cast(arith.ExtUI, _I4)
    return code.cast(arith.Bitcast, E2M1)
