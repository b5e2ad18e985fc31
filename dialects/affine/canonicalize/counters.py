"""Simplifies maps with what is known about the loop counters among their operands."""

from __future__ import annotations

import math

from pyopt.affine.expressions import OPERATORS, affine
from pyopt.affine.simplify import Range, value_range
from pyopt.dialects.affine import Applied, For
from pyopt.ir import AffineBinary, AffineDim, AffineExpr, AffineMap, Value


def _loop_of(value: Value) -> For | None:
    loop = None if value.op or value.index else value.block.parent_op
    return loop if isinstance(loop, For) else None


def _counter_range(value: Value) -> Range:
    loop = _loop_of(value)
    if loop is None:
        return None, None
    low, high = loop.lower.constant, loop.upper.constant
    if high is None:
        return low, None
    return low, high - 1 - (0 if low is None else (high - 1 - low) % loop.step)


class Counters:
    """What is known about expressions over the operands of one map."""

    def __init__(self, applied: Applied) -> None:
        self._map, self._operands = applied
        self._ranges = [*map(_counter_range, applied.operands)]

    def _range(self, expr: AffineExpr) -> Range:
        return value_range(expr, self._ranges, self._ranges[self._map.dims :])

    def _divisor(self, expr: AffineExpr) -> int:
        loop = _loop_of(self._operands[expr.position]) if isinstance(expr, AffineDim) else None
        return math.gcd(loop.step, *[each.divisor for each in loop.lower_map.results]) if loop else expr.divisor

    def _is_below(self, expr: AffineExpr, limit: int) -> bool:
        """Whether a lone counter or constant lies in [0, limit)."""
        low, high = (None, None) if expr.depth else self._range(expr)
        return low is not None and high is not None and low >= 0 and high < limit

    def simplified(self) -> AffineMap:
        """The map without the divisions and remainders whose outcome is known."""
        return self._map.with_results(map(self._simplified, self._map.results))

    def _simplified(self, expr: AffineExpr) -> AffineExpr:
        if not isinstance(expr, AffineBinary):
            return expr
        expr = OPERATORS[expr.kind](self._simplified(expr.left), self._simplified(expr.right))
        if isinstance(expr, AffineBinary) and expr.is_division and (by := expr.right.constant or 0) > 0:
            return self._division(expr, by) or expr
        return expr

    def _division(self, expr: AffineBinary, by: int) -> AffineExpr | None:
        left, is_remainder = expr.left, expr.kind == "mod"
        if is_remainder:
            low, high = self._range(left)
            if low is not None and high is not None and low >= 0 and high < by:
                return left
            if self._divisor(left) % by == 0:
                return affine(0)
        else:
            low, high = self._range(expr)
            if low is not None and low == high:
                return affine(low)
        if not isinstance(left, AffineBinary) or left.kind != "+":
            return None
        # In q + r, where q is a multiple of k and 0 <= r < k, r never carries into a multiple of k.
        for multiple, rest in ((left.left, left.right), (left.right, left.left)):
            step = self._divisor(multiple)
            if self._is_below(rest, step):
                if is_remainder:
                    return rest % by if step % by == 0 else None
                return multiple // by if expr.kind == "floordiv" and by % step == 0 else None
        return None

    def contenders(self, greatest: bool) -> AffineMap:
        """The results that could be the greatest, or the least."""
        ranges = {expr: self._range(expr) for expr in self._map.results}

        def is_beaten(expr: AffineExpr, by: AffineExpr) -> bool:
            lesser, greater = (expr, by) if greatest else (by, expr)
            high, low = ranges[lesser][1], ranges[greater][0]
            return by is not expr and high is not None and low is not None and high <= low

        kept = [*ranges]
        for expr in reversed(ranges):
            if any(is_beaten(expr, other) for other in kept):
                kept.remove(expr)
        fixed = {expr: low for expr, (low, high) in ranges.items() if low is not None and low == high}
        return self._map.with_results(fixed.get(expr, expr) for expr in kept)
