"""Conversions between f32 and the floats that few processors have, as integer arithmetic on their bits."""

from __future__ import annotations

import math
from itertools import pairwise

from pyopt.dialects import arith
from pyopt.dialects.arith.formulas import Number
from pyopt.ir import FloatType, IntegerType, bf16, f32, f64, i8, i16, i32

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


def _finite_magnitudes(type: FloatType) -> int:
    return type.encoding.encode(type.encoding.largest) + 1


def widened(x: Number) -> Number:
    """Any float of 8 bits or fewer as an f32."""
    type = x.value.type.scalar.expect(FloatType)
    if type is E8M0:
        return from_e8m0(x)
    format, whole = type.encoding, bits(x).cast(arith.ExtUI, i32)
    n, sign = whole.like, 1 << type.width - 1
    magnitude = whole & n(sign - 1)
    moved = magnitude << n(_MANTISSA_BITS - format.mantissa_bits)
    subnormal = bits(magnitude.cast(arith.UIToFP, f32) * x.like(format.decode(1), f32))
    normal = moved + n(f32.encoding.bias - format.bias << _MANTISSA_BITS)
    result = magnitude.compare("ult", n(1 << format.mantissa_bits)).choose(subnormal, normal)
    result = magnitude.compare("ult", n(_finite_magnitudes(type))).choose(result, moved | n(_bits_of(math.inf)))
    result |= (whole ^ magnitude) << n(f32.width - type.width)
    if format.special == "nan is negative zero":
        result = whole.compare("eq", n(sign)).choose(n(_bits_of(math.nan)), result)
    return result.cast(arith.Bitcast, f32)


def _with_room_for(x: Number, target: FloatType) -> Number:
    """In an IEEE format with more digits than the target, whose subnormal numbers are not normal there."""
    source = x.value.type.scalar.expect(FloatType)
    holders = [each for each in (f32, f64, FloatType("f128")) if each.width >= source.width]
    wide = next(each for each in holders if each.encoding.lowest_exponent <= target.encoding.lowest_exponent)
    return x if wide is source else x.cast(arith.ExtF, wide)


def rounded(x: Number, target: FloatType, mode: str | None = None) -> Number:
    """One of LLVM's floats as any float of at most 64 bits and fewer digits than it or f32, in any rounding mode."""
    x = _with_room_for(x, target)
    old, new, whole = x.value.type.scalar.expect(FloatType).encoding, target.encoding, bits(x)
    n, digits = whole.like, old.mantissa_bits
    zero, one = n(0), n(1)
    is_negative, size = whole.compare("slt", zero), whole & n((1 << old.width - 1) - 1)

    def by_sign(positive: Number, negative: Number) -> Number:
        return is_negative.choose(negative, positive)

    stored = (size >> n(digits)).apply(arith.MaxSI, one)
    significand, exact = size - ((stored - one) << n(digits)), stored + n(new.bias - old.bias)
    exponent = exact.apply(arith.MaxSI, n(int(new.signed)))
    shift = (exponent - exact + n(digits - new.mantissa_bits)).apply(arith.MinSI, n(digits + 2))
    # What is added before the low bits are cut off decides the direction.
    under_half, under_one = (one << shift - one) - one, (one << shift) - one
    ups = {"upward": (True, not new.signed), "downward": (False, new.signed), "toward_zero": (False, False)}
    goes_out = ups.get(mode or "", (True, True))
    if mode in ups:
        added = by_sign(*[under_one if each else zero for each in goes_out])
    else:
        added = under_half + (one if mode == "to_nearest_away" else significand >> shift & one)
    magnitude = (((exponent - one) << n(new.mantissa_bits)) + ((significand + added) >> shift)).apply(arith.MaxSI, zero)

    sign = by_sign(zero, n(new.signed << new.width - 1))
    if new.special == "nan is negative zero":
        sign = magnitude.compare("eq", zero).choose(zero, sign)
    ends = zip((1, -1), goes_out, strict=True)
    too_large = by_sign(*[n(new.encode(side * (math.inf if is_out else new.largest))) for side, is_out in ends])
    result = magnitude.compare("slt", n(_finite_magnitudes(target))).choose(magnitude | sign, too_large)
    infinity = n((1 << old.exponent_bits) - 1 << digits)
    for predicate, special in (("eq", math.inf), ("ugt", math.nan)):
        result = size.compare(predicate, infinity).choose(
            by_sign(n(new.encode(special)), n(new.encode(-special))), result
        )
    return result.cast(arith.TruncI, IntegerType(target.width)).cast(arith.Bitcast, target)
