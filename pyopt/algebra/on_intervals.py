"""The algebra on intervals: the least and the greatest value that an integer term can have. A condition is 0 or 1."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from pyopt.algebra.meanings import Meaning
from pyopt.algebra.terms import CONDITION, Primitive, Term
from pyopt.ir import IntegralType

# No bound is given for a longer shift to the left, since it would fill the memory.
_LONGEST_SHIFT = 4096


class Interval(NamedTuple):
    """Both ends are included."""

    low: int
    high: int

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    def within(self, low: int, high: int) -> Interval | None:
        low, high = max(self.low, low), min(self.high, high)
        return Interval(low, high) if low <= high else None

    def by_sign(self, least_positive: int = 0) -> list[Interval]:
        """Its negative part and the rest, without those that are empty."""
        return [*filter(None, (self.within(self.low, -1), self.within(least_positive, self.high)))]


def hull(intervals: Iterable[Interval | None]) -> Interval | None:
    known = [*filter(None, intervals)]
    return Interval(min(each.low for each in known), max(each.high for each in known)) if known else None


def at_corners(function: Callable[..., int], *operands: Interval) -> Interval:
    """For a function that only rises or only falls with each operand, whatever the others are."""
    corners = [function(*corner) for corner in product(*operands)]
    return Interval(min(corners), max(corners))


def quotient(divide: Callable[[int, int], int], a: Interval, b: Interval) -> Interval | None:
    """Nothing is divided by zero."""
    return hull(at_corners(divide, a, divisor) for divisor in b.by_sign(1))


def remainder(a: Interval, b: Interval) -> Interval | None:
    """As Python's `%`."""

    def by(divisor: Interval) -> Interval:
        times = at_corners(operator.floordiv, a, divisor)
        if times.is_point:
            return at_corners(lambda x, y: x - times.low * y, a, divisor)
        if divisor.low < 0:
            return Interval(divisor.low + 1, 0)
        return Interval(0, divisor.high - 1 if a.low < 0 else min(a.high, divisor.high - 1))

    return hull(map(by, b.by_sign(1)))


def _bits(a: Interval) -> Interval:
    """The bits that are set in all of an interval of one sign, and those that are set in any."""
    varying = (1 << (a.low ^ a.high).bit_length()) - 1
    return Interval(a.low & ~varying, a.low | varying)


def _and(a: Interval, b: Interval) -> Interval:
    x, y = _bits(a), _bits(b)
    return Interval(x.low & y.low, x.high & y.high)


def _not(a: Interval) -> Interval:
    return Interval(~a.high, ~a.low)


def _xor(a: Interval, b: Interval) -> Interval:
    x, y = _bits(a), _bits(b)
    varying = (x.low ^ x.high) | (y.low ^ y.high)
    return Interval((x.low ^ y.low) & ~varying, (x.low ^ y.low) | varying)


def _bitwise(combine: Callable[[Interval, Interval], Interval]) -> Callable[[Interval, Interval], Interval | None]:
    return lambda a, b: hull(combine(x, y) for x in a.by_sign() for y in b.by_sign())


def _equal(a: Interval, b: Interval) -> Interval:
    return Interval(int(a.is_point and a == b), int(a.within(*b) is not None))


def _negated(condition: Interval) -> Interval:
    return Interval(1 - condition.high, 1 - condition.low)


_RULES: dict[Primitive, Callable[..., Interval | None]] = {
    "+": lambda a, b: Interval(a.low + b.low, a.high + b.high),
    "-": lambda a, b: Interval(a.low - b.high, a.high - b.low),
    "*": lambda a, b: at_corners(operator.mul, a, b),
    "neg": lambda a: Interval(-a.high, -a.low),
    "abs": lambda a: hull(at_corners(abs, part) for part in a.by_sign()),
    "//": lambda a, b: quotient(operator.floordiv, a, b),
    "%": remainder,
    "<<": lambda a, b: at_corners(operator.lshift, a, b) if b.low >= 0 and b.high <= _LONGEST_SHIFT else None,
    ">>": lambda a, b: at_corners(operator.rshift, a, b) if b.low >= 0 else None,
    "&": _bitwise(_and),
    "|": _bitwise(lambda a, b: _not(_and(_not(a), _not(b)))),
    "^": _bitwise(_xor),
    "not": _negated,
    "==": _equal,
    "!=": lambda a, b: _negated(_equal(a, b)),
    "<": lambda a, b: Interval(int(a.high < b.low), int(a.low < b.high)),
    "<=": lambda a, b: Interval(int(a.high <= b.low), int(a.low <= b.high)),
}


class Intervals:
    """The bounds of a meaning's terms for some bounds of its inputs. None is a float, or an integer without bounds."""

    def __init__(self, meaning: Meaning, inputs: Sequence[Interval | None]) -> None:
        self._known: dict[Term, Interval | None] = dict(zip(meaning.inputs, inputs, strict=True))
        # Whether some inputs may get past the guards. The bounds hold only for those.
        self.is_defined = all(self._rule_out(guard.condition) for guard in meaning.guards)

    def of(self, term: Term) -> Interval | None:
        if term not in self._known:
            found = self._compute(term)
            if found is None and term.type is CONDITION:
                found = Interval(0, 1)
            elif found is None and isinstance(term.type, IntegralType):
                found = Interval(term.type.lowest, term.type.highest)
            self._known[term] = found
        return self._known[term]

    def _compute(self, term: Term) -> Interval | None:
        if term.kind == "number":
            return Interval(term.detail, term.detail) if isinstance(term.detail, int) else None
        operands = [*filter(None, map(self.of, term.operands))]
        if len(operands) < len(term.operands):
            return None
        if term.kind == "select":
            return self._select(term, *operands)
        if term.kind == "wrap" and isinstance(term.type, IntegralType):
            (low, high), start = operands[0], term.type.wrap(operands[0].low)
            return Interval(start, start + high - low) if start + high - low <= term.type.highest else None
        return _RULES[term.kind](*operands) if term.kind in _RULES else None

    @staticmethod
    def _select(term: Term, holds: Interval, if_true: Interval, if_false: Interval) -> Interval | None:
        condition, *sides = term.operands
        if holds.is_point:
            return if_true if holds.low else if_false
        if condition.kind in ("<", "<=") and {*map(id, condition.operands)} == {*map(id, sides)}:
            return at_corners(min if condition.operands[0] is sides[0] else max, if_true, if_false)
        return hull((if_true, if_false))

    def _rule_out(self, condition: Term) -> bool:
        """Narrows the terms that it compares. Says whether it can be false at all."""
        if self.of(condition) == (1, 1):
            return False
        if condition.kind == "|":
            return all(map(self._rule_out, condition.operands))
        if condition.kind in ("<", "<="):
            left, right = condition.operands
            a, b, gap = self.of(left), self.of(right), int(condition.kind == "<=")
            if a and b:
                self._known[left], self._known[right] = a.within(b.low + gap, a.high), b.within(b.low, a.high - gap)
                return self._known[left] is not None and self._known[right] is not None
        return True
