"""Sums, products, magnitudes and roots."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan

from pyopt.dialects import arith, complex, math
from pyopt.dialects.arith.formulas import Number
from pyopt.dialects.complex.expand.parts import (
    Parts,
    constants,
    either,
    equal,
    fabs,
    formulas,
    imag,
    is_nan,
    joined,
    negated,
    parts,
    real,
)

formulas(complex.Add)(lambda z, w: (real(z) + real(w), imag(z) + imag(w)))
formulas(complex.Sub)(lambda z, w: (real(z) - real(w), imag(z) - imag(w)))
formulas(complex.Neg)(lambda z: tuple(map(negated, parts(z))))
formulas(complex.Conj)(lambda z: (real(z), negated(imag(z))))
formulas(complex.Abs)(lambda z: magnitude(*parts(z)))


@formulas(complex.Mul)
def _multiply(z: Number, w: Number) -> Parts:
    (a, b), (c, d) = parts(z), parts(w)
    return a * c - b * d, b * c + a * d


@formulas(complex.Eq)
def _equal(z: Number, w: Number) -> Number:
    (a, b), (c, d) = parts(z), parts(w)
    return equal(a, c) & equal(b, d)


@formulas(complex.Neq)
def _unequal(z: Number, w: Number) -> Number:
    (a, b), (c, d) = parts(z), parts(w)
    return a.compare("une", c) | b.compare("une", d)


def _from_ratio(x: Number, y: Number, finish: Callable[[Number, Number, Number], tuple[Number, Number]]) -> Number:
    """A power of |x + iy|, from the larger part, the smaller, and 1 + (smaller / larger)², so that no square overflows.

    `finish` gives the power, and what to take for it where the ratio is 0/0 or inf/inf.
    """
    one, sizes = x.like(1), (fabs(x), fabs(y))
    larger, smaller = (sizes[0].apply(kind, sizes[1]) for kind in (arith.MaximumF, arith.MinimumF))
    with x.formula.without("nnan", "ninf"):
        ratio = smaller / larger
        power, otherwise = finish(larger, smaller, ratio * ratio + one)
        return is_nan(power).choose(otherwise, power)


def magnitude(x: Number, y: Number) -> Number:
    return _from_ratio(x, y, lambda larger, smaller, stretch: (larger * stretch.apply(math.Sqrt), smaller))


@formulas(complex.Sign)
def _sign(z: Number) -> Number:
    x, y = parts(z)
    zero = x.like(0)
    is_zero = x.compare("oeq", zero, fastmath=()) & y.compare("oeq", zero, fastmath=())
    size = z.apply(complex.Abs)
    return is_zero.choose(z, joined(x / size, y / size))


def _turned(x: Number, y: Number, share: Number) -> Parts:
    """The cosine and the sine of a share of the angle of x + iy."""
    angle = y.apply(math.Atan2, x) * share
    return angle.apply(math.Cos), angle.apply(math.Sin)


def may_be_special(x: Number) -> bool:
    """Whether the flags leave room for infinities or NaNs."""
    return not {"nnan", "ninf"} <= x.formula.fastmath


@formulas(complex.Sqrt)
def _square_root(z: Number) -> Parts:
    def root(larger: Number, smaller: Number, stretch: Number) -> Parts:
        quarter = larger.like(0.25)
        return larger.apply(math.Sqrt) * stretch.apply(math.PowF, quarter), smaller

    (zero, half), (x, y) = constants(z, 0, 0.5), parts(z)
    size = _from_ratio(x, y, root)
    cos, sin = _turned(x, y, half)
    is_real, u = equal(sin, zero), size * cos
    v = is_real.choose(zero, size * sin)
    if may_be_special(z):
        with z.formula.without("ninf"):
            infinity, minus_infinity, unknown = constants(z, inf, -inf, nan)
            height = fabs(y)
            is_far_up, is_near = equal(height, infinity), height.compare("one", infinity)
            is_far_right, is_far_left = equal(x, infinity), equal(x, minus_infinity)
            u = (is_far_left & is_near).choose(zero, u)
            u = (is_far_up | is_far_right).choose(infinity, u)
            far = infinity.apply(math.CopySign, y)
            v = size.compare("uno", size, fastmath=()).choose(unknown, v)
            v = (is_far_up | is_far_left).choose(far, v)
    return either(equal(size, zero), (zero, zero), (u, v))


@formulas(complex.Rsqrt)
def _reciprocal_square_root(z: Number) -> Parts:
    def root(larger: Number, smaller: Number, stretch: Number) -> Parts:
        shrink, of_smaller, of_larger = (each.apply(math.Rsqrt) for each in (stretch, smaller, larger))
        return of_larger * shrink.apply(math.Sqrt), of_smaller

    (zero, infinity, minus_half, unknown), (x, y) = constants(z, 0, inf, -0.5, nan), parts(z)
    size = _from_ratio(x, y, root)
    cos, sin = _turned(x, y, minus_half)
    result = size * cos, size * sin
    if may_be_special(z):
        with z.formula.without("ninf"):
            minus_one = x.like(-1)
            vanished = zero.apply(math.CopySign, x), minus_one * zero.apply(math.CopySign, y)
            width, height = fabs(x), fabs(y)
            is_far_up, is_unknown, is_far_out = equal(height, infinity), is_nan(x), equal(width, infinity)
            result = either(is_far_up & is_unknown | is_far_out, vanished, result)
    return either(equal(x, zero) & equal(y, zero), (infinity, unknown), result)
