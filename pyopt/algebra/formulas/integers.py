"""Exact integers with known bounds, kept as polynomials over the terms that are not sums or products.

So index arithmetic that is only rearranged comes out as the same node, and a wrap that cannot happen is left out.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable
from functools import reduce
from itertools import product
from typing import Any

from pyopt.algebra.formulas.nodes import Bool, Condition, Int, Node, NoEncoding, either, negated, ordered

# Beyond these, a product is not multiplied out, and a wrap inside another is kept.
_MOST_PRODUCTS, _HIGHEST_DEGREE, _MOST_TERMS = 16, 6, 64
LONGEST_SHIFT = 4096


def _swapped(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: function(b, a)


def bounds(x: Int) -> tuple[int, int]:
    return (x.low, x.high) if isinstance(x, Integer) else (x, x)


def _terms(x: Int) -> tuple[dict[Integer, int], int]:
    """The factor of each term, and the constant."""
    if not isinstance(x, Integer):
        return {}, int(x)
    return (dict(zip(x.operands, x.detail[1], strict=True)), x.detail[0]) if x.kind == "sum" else ({x: 1}, 0)


def _sum(terms: dict[Integer, int], constant: int) -> Int:
    atoms = ordered(*[atom for atom, factor in terms.items() if factor])
    factors = tuple([terms[atom] for atom in atoms])
    if not atoms or (factors == (1,) and not constant):
        return atoms[0] if atoms else constant
    low = high = constant
    for atom, factor in zip(atoms, factors, strict=True):
        low += factor * (atom.low if factor > 0 else atom.high)
        high += factor * (atom.high if factor > 0 else atom.low)
    return _node("sum", low, high, *atoms, detail=(constant, factors))


def _node(kind: str, low: int, high: int, *operands: Any, detail: Hashable = None) -> Int:
    return low if low == high else Integer.of(kind, *operands, detail=detail, low=low, high=high)


def unknown(name: Hashable, low: int, high: int, *arguments: Any) -> Int:
    """Some number in a range; with arguments, the value of some function. One name is always the same one."""
    return _node("unknown", low, high, *arguments, detail=(name, low, high))


def without_constant(x: Int) -> tuple[Int, int]:
    terms, constant = _terms(x)
    return (_sum(terms, 0) if constant else x), constant


def _add(a: Int, b: Int, factor: int = 1) -> Int:
    (terms, constant), (others, other) = _terms(a), _terms(b)
    for atom, each in others.items():
        terms[atom] = terms.get(atom, 0) + factor * each
    return _sum(terms, constant + factor * other)


def _factors(x: Integer) -> tuple[Integer, ...]:
    return x.operands if x.kind == "product" else (x,)


def _product(a: Integer, b: Integer) -> Integer:
    factors = ordered(*_factors(a), *_factors(b))
    factors = factors if len(factors) <= _HIGHEST_DEGREE else ordered(a, b)
    low, high = bounds(factors[0])
    for each in factors[1:]:
        corners = [x * y for x, y in product((low, high), bounds(each))]
        low, high = min(corners), max(corners)
    return Integer.of("product", *factors, low=low, high=high)


def _multiply(a: Int, b: Int) -> Int:
    if not isinstance(a, Integer) or not isinstance(b, Integer):
        return _add(0, a, int(b)) if isinstance(a, Integer) else _add(0, b, int(a))
    (left, first), (right, second) = _terms(a), _terms(b)
    if len(left) * len(right) > _MOST_PRODUCTS:
        return _product(a, b)
    terms: dict[Integer, int] = {}
    for (x, m), (y, n) in product(left.items(), right.items()):
        atom = _product(x, y)
        terms[atom] = terms.get(atom, 0) + m * n
    return _sum(terms, -first * second) + a * second + b * first


def choose(condition: Bool, if_true: Int, if_false: Int) -> Int:
    if not isinstance(condition, Condition):
        return if_true if condition else if_false
    if if_true is if_false:
        return if_true
    if condition.kind == "not":
        return choose(condition.operands[0], if_false, if_true)
    (a, b), (c, d) = bounds(if_true), bounds(if_false)
    return _node("choose", min(a, c), max(b, d), condition, if_true, if_false)


def _two_values(x: Int) -> tuple[Bool, int, int] | None:
    """A condition and what the number is with and without it, if it is only ever one of two."""
    terms, constant = _terms(x)
    if len(terms) != 1:
        return None
    ((atom, factor),) = terms.items()
    if atom.kind != "choose" or any(isinstance(each, Integer) for each in atom.operands[1:]):
        return None
    condition, if_true, if_false = atom.operands
    return condition, factor * if_true + constant, factor * if_false + constant


def _split(x: Int, divisor: int) -> tuple[Int, Int]:
    """`q` and `r` with `x == q * divisor + r`, where `r` has what the divisor does not go into."""
    terms, constant = _terms(x)
    whole = {atom: factor // divisor for atom, factor in terms.items() if not factor % divisor}
    rest = _sum({atom: factor for atom, factor in terms.items() if atom not in whole}, constant % divisor)
    return _sum(whole, constant // divisor), rest


def _quotient(a: Int, b: Int) -> Int:
    """Rounded down. Like the remainder, it is some number if the divisor is zero."""
    (low, high), (least, most) = bounds(a), bounds(b)
    if least == most and least:
        if least < 0:
            return _quotient(-a, -least) if isinstance(a, Integer) else a // least
        whole, rest = _split(a, least)
        return whole + _node("//", *(each // least for each in bounds(rest)), rest, least)
    reach = max(-low, high)
    return _node("//", 0 if min(low, least) >= 0 else -reach, reach, a, b) if least != most else 0


def _congruent(x: Integer, modulus: int) -> Int:
    """A number with the same remainder, without the wraps and remainders that make no difference to it."""

    def opened(atom: Integer) -> Int:
        own = 1 << atom.detail[0] if atom.kind == "wrap" else atom.operands[1] if atom.kind == "%" else None
        if not isinstance(own, int) or own % modulus or len(_terms(atom.operands[0])[0]) > _MOST_TERMS:
            return atom
        return atom.operands[0]

    terms, constant = _terms(x)
    total = constant
    for atom, factor in terms.items():
        inner = reduce(_multiply, [opened(each) for each in _factors(atom)])
        # Only under a power of two can the solver leave out the high bits.
        is_small = (
            max(map(abs, bounds(inner))).bit_length() <= (4 if modulus & modulus - 1 else 8) * modulus.bit_length()
        )
        total = _add(total, inner if is_small else atom, factor)
    terms, constant = _terms(total)
    half = modulus // 2 if not modulus & modulus - 1 else 1
    return _sum(
        {atom: (each + half) % modulus - half for atom, each in terms.items()}, (constant + half) % modulus - half
    )


def _within(x: Int, start: int, count: int, make: Callable[[Integer], Int]) -> Int:
    """The number among the `count` from `start` on that differs from `x` by a multiple of the count."""
    for is_simplified in (False, True):
        low, high = ((each - start) // count for each in bounds(x))
        if low == high:
            return x - low * count
        if cases := _two_values(x):
            return choose(cases[0], *[(each - start) % count + start for each in cases[1:]])
        x = x if is_simplified else _congruent(x, count)
    return make(x)


def wrapped(x: Int, width: int, is_signed: bool) -> Int:
    start, count = -(1 << width >> 1) * is_signed, 1 << width
    if not isinstance(x, Integer):
        return (x - start) % count + start
    return _within(x, start, count, lambda rest: _node("wrap", start, start + count - 1, rest, detail=(width, start)))


def _remainder(a: Int, b: Int) -> Int:
    least, most = bounds(b)
    if least != most:
        return _node("%", min(least + 1, 0), max(most - 1, 0), a, b)
    if least <= 0:
        return -_remainder(-a, -least) if least else 0
    if not least & least - 1:
        return wrapped(a, least.bit_length() - 1, is_signed=False)
    return _within(a, 0, least, lambda rest: _node("%", 0, least - 1, rest, least))


def _shifted(kind: str, a: Int, amount: Int) -> Int:
    """Some number if the amount is negative."""
    (low, high), (least, most) = bounds(a), bounds(amount)
    if most > LONGEST_SHIFT and kind == "<<":
        raise NoEncoding("has no encoding: it shifts by an amount that has no bound")
    if least == most:
        power = 1 << min(max(least, 0), max(LONGEST_SHIFT, max(-low, high).bit_length()))
        return a * power if kind == "<<" else a // power
    growth = max(most, 0) if kind == "<<" else 0
    return _node(kind, min(low << growth, 0), max(high << growth, 0), a, amount)


_BITWISE: dict[str, Callable[[int, int], int]] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def _bitwise(kind: str, a: Integer, b: Int) -> Int:
    combine, left, right = _BITWISE[kind], _two_values(a), _two_values(b)
    if left and not isinstance(b, Integer):
        return choose(left[0], combine(left[1], b), combine(left[2], b))
    if left and right:
        table = [combine(x, y) for x in left[1:] for y in right[1:]]
        if len({*table}) <= 2:
            a_b, a_only, b_only, neither = (each == max(table) for each in table)
            holds = either(left[0], either(right[0], a_b, a_only), either(right[0], b_only, neither))
            return choose(holds, max(table), min(table))
    if a is b:
        return 0 if kind == "^" else a
    if not isinstance(b, Integer) and b in (0, -1):
        return {"&": (0, a), "|": (a, -1), "^": (a, -a - 1)}[kind][b]
    if not isinstance(b, Integer) and kind == "&" and b > 0 and not b & b + 1:
        return wrapped(a, b.bit_length(), is_signed=False)
    ranges = bounds(a), bounds(b)
    size = 1 << max(max(~low, high, 0).bit_length() for low, high in ranges)
    natural = [high for low, high in ranges if low >= 0]
    low, high = (0, min(natural)) if kind == "&" and natural else (0 if len(natural) == 2 else -size, size - 1)
    return _node(kind, low, high, *(ordered(a, b) if isinstance(b, Integer) else (a, b)))


def _leads_negatively(x: Integer) -> bool:
    return x.kind == "sum" and x.detail[1][0] < 0


def _is_natural(x: Int) -> Bool:
    low, high = bounds(x)
    if low >= 0 or high < 0:
        return low >= 0
    if cases := _two_values(x):
        return either(cases[0], cases[1] >= 0, cases[2] >= 0)
    return negated(Condition.of(">= 0", -x - 1)) if _leads_negatively(x) else Condition.of(">= 0", x)


def _is_zero(x: Int) -> Bool:
    low, high = bounds(x)
    if not low <= 0 <= high or low == high:
        return low == high == 0
    if cases := _two_values(x):
        return either(cases[0], cases[1] == 0, cases[2] == 0)
    return Condition.of("== 0", -x if _leads_negatively(x) else x)


class Integer(Node):
    """The operators mean what they do on Python's ints."""

    __slots__ = ("high", "low")
    low: int
    high: int

    __add__ = __radd__ = _add
    __mul__ = __rmul__ = _multiply
    __floordiv__, __rfloordiv__ = _quotient, _swapped(_quotient)
    __mod__, __rmod__ = _remainder, _swapped(_remainder)
    __hash__ = object.__hash__

    def __sub__(self, other: Int) -> Int:
        return _add(self, other, -1)

    def __rsub__(self, other: Int) -> Int:
        return _add(other, self, -1)

    def __neg__(self) -> Int:
        return _add(0, self, -1)

    def __abs__(self) -> Int:
        return choose(self < 0, -self, self)

    def __lshift__(self, amount: Int) -> Int:
        return _shifted("<<", self, amount)

    def __rlshift__(self, number: Int) -> Int:
        return _shifted("<<", number, self)

    def __rshift__(self, amount: Int) -> Int:
        return _shifted(">>", self, amount)

    def __rrshift__(self, number: Int) -> Int:
        return _shifted(">>", number, self)

    def __and__(self, other: Int) -> Int:
        return _bitwise("&", self, other)

    def __or__(self, other: Int) -> Int:
        return _bitwise("|", self, other)

    def __xor__(self, other: Int) -> Int:
        return _bitwise("^", self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __ge__(self, other: Int) -> Bool:
        return _is_natural(self - other)

    def __le__(self, other: Int) -> Bool:
        return _is_natural(other - self)

    def __lt__(self, other: Int) -> Bool:
        return negated(self >= other)

    def __gt__(self, other: Int) -> Bool:
        return negated(self <= other)

    def __eq__(self, other: Int) -> Bool:
        return _is_zero(self - other)

    def __ne__(self, other: Int) -> Bool:
        return negated(self == other)

    def __bool__(self) -> bool:
        return bool(self != 0)


def smallest(numbers: Iterable[Int]) -> Int:
    return reduce(lambda a, b: choose(a < b, a, b), numbers)


def largest(numbers: Iterable[Int]) -> Int:
    return reduce(lambda a, b: choose(a > b, a, b), numbers)


def from_float(x: Node, low: int, high: int) -> Int:
    """The float without its fraction; some number in the range if that is outside of it."""
    return _node("truncated", low, high, x, detail=(low, high))


def pattern_of(x: Node, width: int) -> Int:
    """The bits of a float. Those of a NaN are some NaN's."""
    return _node("bits", -(1 << width >> 1), (1 << width >> 1) - 1, x)
