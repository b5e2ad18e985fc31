"""Division, in the two ranges that the lowerings offer."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from pyopt.dialects import complex, math
from pyopt.dialects.arith.formulas import Number
from pyopt.dialects.complex.expand.parts import Parts, either, fabs, formulas, parts


def _by_squares(a: Number, b: Number, c: Number, d: Number) -> Parts:
    """The textbook's way, which overflows where the divisor's square does."""
    square, x, y = c * c + d * d, a * c + b * d, b * c - a * d
    return x / square, y / square


def _by_ratios(a: Number, b: Number, c: Number, d: Number) -> Parts:
    """Smith's method, which avoids overflow. Where it gives no number at all, zeros and infinities are as in C."""

    def holds(x: Number, predicate: str, y: Number) -> Number:
        return x.compare(predicate, y, fastmath=())

    def signed(size: Number, sign: Number) -> Number:
        return size.apply(math.CopySign, sign, fastmath=())

    ratio = c / d
    scale = d + ratio * c
    by_d = (a * ratio + b) / scale, (b * ratio - a) / scale
    ratio = d / c
    scale = c + ratio * d
    by_c = (a + b * ratio) / scale, (b - a * ratio) / scale

    zero = a.like(0)
    is_c_zero, is_d_zero = holds(abs_c := fabs(c), "oeq", zero), holds(abs_d := fabs(d), "oeq", zero)
    is_by_zero = (holds(a, "ord", zero) | holds(b, "ord", zero)) & (is_c_zero & is_d_zero)
    infinity = a.like(inf)
    far = signed(infinity, c)
    by_zero = far * a, far * b

    is_by_finite = holds(abs_c, "one", infinity) & holds(abs_d, "one", infinity)
    is_a_far, is_b_far = holds(abs_a := fabs(a), "oeq", infinity), holds(abs_b := fabs(b), "oeq", infinity)
    is_of_infinite, one = (is_a_far | is_b_far) & is_by_finite, a.like(1)
    x, y = signed(is_a_far.choose(one, zero), a), signed(is_b_far.choose(one, zero), b)
    along, crossed = infinity * (x * c + y * d), x * d
    of_infinite = along, infinity * (y * c - crossed)

    is_of_finite = holds(abs_a, "one", infinity) & holds(abs_b, "one", infinity)
    is_c_far, is_d_far = holds(abs_c, "oeq", infinity), holds(abs_d, "oeq", infinity)
    is_by_infinite = is_of_finite & (is_c_far | is_d_far)
    x, y = signed(is_c_far.choose(one, zero), c), signed(is_d_far.choose(one, zero), d)
    by_infinite = zero * (a * x + b * y), zero * (b * x - a * y)

    special = quotient = either(holds(abs_c, "olt", abs_d), by_d, by_c)
    for applies, value in ((is_by_infinite, by_infinite), (is_of_infinite, of_infinite), (is_by_zero, by_zero)):
        special = either(applies, value, special)
    return either(holds(quotient[0], "uno", zero) & holds(quotient[1], "uno", zero), special, quotient)


# From the four parts to the quotient, by the option `complex-range`.
QUOTIENTS: dict[str, Callable[..., Parts]] = {"improved": _by_ratios, "basic": _by_squares, "none": _by_squares}


@formulas(complex.Div)
def divide(z: Number, w: Number, range: str = "improved") -> Parts:
    return QUOTIENTS[range](*parts(z), *parts(w))
