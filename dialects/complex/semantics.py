"""What each op computes, with every step rounded to the type of the parts."""

from __future__ import annotations

import math

from pyopt.algebra import Term, complex_number, meaning, select
from pyopt.dialects.arith.semantics import is_infinite
from pyopt.dialects.complex import Add, Create, Div, Im, Mul, Re, Sub
from pyopt.dialects.math.semantics import with_sign_of

meaning(Create)(lambda op, real, imag: complex_number(real, imag))
meaning(Re)(lambda op, z: z.real)
meaning(Im)(lambda op, z: z.imag)
meaning(Add)(lambda op, x, y: complex_number(x.real + y.real, x.imag + y.imag))
meaning(Sub)(lambda op, x, y: complex_number(x.real - y.real, x.imag - y.imag))
meaning(Mul)(lambda op, x, y: complex_number(x.real * y.real - x.imag * y.imag, x.imag * y.real + x.real * y.imag))


def _direction(part: Term) -> Term:
    """1 for an infinity and else 0, with the part's sign."""
    assert part.type
    return with_sign_of(select(is_infinite(part), 1.0, 0.0).rounded(part.type), part)


@meaning(Div)
def _divide(op: Div, x: Term, y: Term) -> Term:
    """Smith's method, which avoids overflow. Where it gives no number at all, zeros and infinities are as in C."""
    a, b, c, d = x.real, x.imag, y.real, y.imag
    by_d, by_c = c / d, d / c
    quotient = select(
        abs(c) < abs(d),
        complex_number((a * by_d + b) / (d + by_d * c), (b * by_d - a) / (d + by_d * c)),
        complex_number((a + b * by_c) / (c + by_c * d), (b - a * by_c) / (c + by_c * d)),
    )

    def along(scale: float, a: Term, b: Term, c: Term, d: Term) -> Term:
        return complex_number(scale * (a * c + b * d), scale * (b * c - a * d))

    def is_finite(real: Term, imag: Term) -> Term:
        return (abs(real) < math.inf) & (abs(imag) < math.inf)

    special_cases = [
        ((c == 0.0) & (d == 0.0) & ~(a.is_nan & b.is_nan), complex_number(1.0 / c * a, 1.0 / c * b)),
        ((is_infinite(a) | is_infinite(b)) & is_finite(c, d), along(math.inf, _direction(a), _direction(b), c, d)),
        ((is_infinite(c) | is_infinite(d)) & is_finite(a, b), along(0.0, a, b, _direction(c), _direction(d))),
    ]
    is_lost = quotient.real.is_nan & quotient.imag.is_nan
    for applies, value in reversed(special_cases):
        quotient = select(is_lost & applies, value, quotient)
    return quotient
