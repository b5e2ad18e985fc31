"""Exponentials, logarithms, powers and the circular functions."""

from __future__ import annotations

from math import inf, nan

from pyopt.dialects import arith, complex, math
from pyopt.dialects.arith.formulas import Number
from pyopt.dialects.complex.expand.algebraic import may_be_special
from pyopt.dialects.complex.expand.parts import Parts, constants, equal, fabs, formulas, is_nan, joined, parts
from pyopt.ir import ComplexType

# Close to the Taylor series of (cos y - 1 + y²/2) / y⁴ in y², highest term first. It is used up to y = pi/4.
_COSINE_TAIL = (
    4.7377507964246208e-14,
    -1.147028484342536e-11,
    2.087675428708152e-9,
    -2.755731921499979e-7,
    2.4801587301570551e-5,
    -0.0013888888888888872,
    0.041666666666666664,
)
_SMALL_SQUARE = 0.61685


@formulas(complex.Angle)
def _angle(z: Number) -> Number:
    x, y = parts(z)
    return y.apply(math.Atan2, x)


formulas(complex.Log)(lambda z: (z.apply(complex.Abs).apply(math.Log), _angle(z)))


@formulas(complex.Log1p)
def _log_of_one_more(z: Number) -> Parts:
    """log(larger) + log(1 + (smaller / larger)²) / 2, of the parts of 1 + z"""
    (x, y), (half, one) = parts(z), constants(z, 0.5, 1)
    shifted = x + one
    width, height = fabs(shifted), fabs(y)
    larger, smaller = width.apply(arith.MaximumF, height), width.apply(arith.MinimumF, height)
    excess = shifted.compare("ogt", height).choose(x, larger - one)
    with z.formula.without("nnan", "ninf"):
        ratio = smaller / larger
    of_larger = excess.apply(math.Log1p)
    with z.formula.without("nnan", "ninf"):
        total = half * (ratio * ratio).apply(math.Log1p) + of_larger
        size = is_nan(total).choose(of_larger, total)
    return size, y.apply(math.Atan2, shifted)


@formulas(complex.Exp)
def _exponential(z: Number) -> Parts:
    """Where exp(x) alone overflows, it is applied in two halves."""
    (x, y), (zero, half, infinity) = parts(z), constants(z, 0, 0.5, inf)
    with z.formula.without("ninf"):
        size, root = x.apply(math.Exp), (x * half).apply(math.Exp)
        direction = y.apply(math.Cos), y.apply(math.Sin)
        overflows, is_real = equal(size, infinity), y.compare("oeq", zero, fastmath=())

        def scaled(part: Number) -> Number:
            at_once = size * part
            return overflows.choose(root * part * root, at_once)

        u, v = map(scaled, direction)
    return u, is_real.choose(zero, v)


def _cosine_less_one(y: Number) -> Number:
    minus_half, minus_one = y.like(-0.5), y.like(-1)
    when_large, square = y.apply(math.Cos) + minus_one, y * y
    fourth, tail = square * square, y.like(_COSINE_TAIL[0])
    for coefficient in _COSINE_TAIL[1:]:
        tail = tail.apply(math.Fma, square, y.like(coefficient))
    when_small = (fourth * tail).apply(arith.AddF, minus_half * square, fastmath=())
    return square.compare("oge", y.like(_SMALL_SQUARE)).choose(when_large, when_small)


@formulas(complex.Expm1)
def _exponential_less_one(z: Number) -> Parts:
    (x, y), (zero, one) = parts(z), constants(z, 0, 1)
    growth = x.apply(math.ExpM1)
    size, sin, drop = growth + one, y.apply(math.Sin), _cosine_less_one(y)
    return growth * (drop + one) + drop, equal(y, zero).choose(zero, size * sin)


def _halves_and_turn(z: Number) -> tuple[Number, Number, Number, Number]:
    """exp(y) / 2, exp(-y) / 2, sin x and cos x"""
    (x, y), (half,) = parts(z), constants(z, 0.5)
    size = y.apply(math.Exp)
    return half * size, half / size, x.apply(math.Sin), x.apply(math.Cos)


@formulas(complex.Sin)
def _sine(z: Number) -> Parts:
    rising, falling, sin, cos = _halves_and_turn(z)
    return (rising + falling) * sin, (rising - falling) * cos


@formulas(complex.Cos)
def _cosine(z: Number) -> Parts:
    rising, falling, sin, cos = _halves_and_turn(z)
    return (falling + rising) * cos, (falling - rising) * sin


def _hyperbolic_tangent(x: Number, y: Number, minus_one: Number) -> Parts:
    """(2 sinh 2x + 4i sin y cos y) / (2 cosh 2x - 2 + 4 cos² y)"""
    has_special_cases = may_be_special(x)
    with x.formula.without("ninf"):
        infinity, four, twice = x.like(inf), x.like(4), x + x
        rising, falling = (each.apply(math.ExpM1) for each in (twice, minus_one * twice))
        across, cos = rising - falling, y.apply(math.Cos)
        floor, up = cos * cos * four, four * (cos * y.apply(math.Sin))
        both = rising + falling
        divisor = both + floor
        u, v = equal(both, infinity).choose(minus_one.apply(math.CopySign, x), across / divisor), up / divisor
        if not has_special_cases:
            return u, v
        width, zero, unknown = fabs(x), x.like(0), x.like(nan)
        is_far, is_real = equal(width, infinity), equal(y, zero)
        is_near, is_lost = is_far ^ is_far.like(1), is_nan(up)
        is_u_lost, is_v_zero = is_lost & is_near, is_real | is_far & is_lost
        return is_u_lost.choose(unknown, u), is_v_zero.choose(zero, v)


formulas(complex.Tanh)(lambda z: _hyperbolic_tangent(*parts(z), *constants(z, -1)))


@formulas(complex.Tan)
def _tangent(z: Number) -> Parts:
    """-i tanh(iz)"""
    (x, y), (minus_one,) = parts(z), constants(z, -1)
    u, v = _hyperbolic_tangent(y * minus_one, x, minus_one)
    return v, u * minus_one


@formulas(complex.Atan2)
def _inverse_tangent(y: Number, x: Number) -> Number:
    """-i log((x + iy) / sqrt(x² + y²))"""
    size = x.apply(complex.Mul, x).apply(complex.Add, y.apply(complex.Mul, y)).apply(complex.Sqrt)
    zero, one = constants(x, 0, 1)
    direction = x.apply(complex.Add, joined(zero, one).apply(complex.Mul, y)).apply(complex.Div, size)
    logarithm = direction.apply(complex.Log)
    return joined(zero, zero.like(-1)).apply(complex.Mul, logarithm)


@formulas(complex.Pow)
def _power(z: Number, exponent: Number) -> Number:
    """exp((c + id) log z), but exact where z is 0, 1 or infinity, or the exponent is 0."""
    (c, d), (a, b), size = parts(exponent), parts(z), z.apply(complex.Abs)
    grown, minus_d, angle = size.apply(math.PowF, c), d.apply(arith.NegF), b.apply(math.Atan2, a)
    grown *= (minus_d * angle).apply(math.Exp)
    logarithm = size.apply(math.Log)
    turn = c * angle + d * logarithm
    cos, sin = turn.apply(math.Cos), turn.apply(math.Sin)

    infinity, zero, one = constants(z, inf, 0, 1)
    to_one, to_zero, to_infinity = joined(one, zero), joined(zero, zero), joined(infinity, zero)
    is_zero, is_real_power, is_c_zero, is_real = (equal(each, zero) for each in (size, d, c, b))
    is_c_natural, general = zero.compare("ole", c), (grown * cos, grown * sin)
    of_zero, result = is_c_zero.choose(to_one, to_zero), joined(*general)
    result = (is_zero & is_real_power & is_c_natural).choose(of_zero, result)
    result = (is_c_zero & is_real_power).choose(to_one, result)
    result = (equal(a, one) & is_real).choose(to_one, result)
    with z.formula.without("ninf"):
        is_infinite = equal(a, infinity) & is_real
    for sign, limit in (("ogt", to_infinity), ("olt", to_zero)):
        result = (is_infinite & (is_real_power & c.compare(sign, zero))).choose(limit, result)
    return result


@formulas(complex.Powi)
def _integer_power(z: Number, n: Number) -> Number:
    exponent = n.cast(arith.SIToFP, z.value.type.expect(ComplexType).element)
    return z.apply(complex.Pow, joined(exponent, exponent.like(0)))
