"""The ranges that interval arithmetic on an op's meaning would make too wide, because it uses an operand twice."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from pyopt.algebra.on_intervals import Interval, at_corners, quotient, remainder
from pyopt.analysis.ranges import Range, ranges
from pyopt.dialects import arith
from pyopt.integers import ceil_div
from pyopt.ir import Op

_ROUNDED: dict[type[Op], Callable[[int, int], int]] = {
    arith.DivSI: lambda a, b: a // b if (a < 0) == (b < 0) else ceil_div(a, b),
    arith.CeilDivSI: ceil_div,
    arith.CeilDivUI: ceil_div,
}


@ranges(*_ROUNDED)
def _divide(op: Op, a: Range, b: Range) -> list[Range]:
    dividends, divisors = (each.unsigned_parts if isinstance(op, arith.CeilDivUI) else each.parts for each in (a, b))
    found = [quotient(_ROUNDED[type(op)], x, y) for x in dividends for y in divisors]
    return [Range.of_all(a.width, filter(None, found))]


@ranges(arith.RemSI)
def _signed_remainder(op: arith.RemSI, a: Range, b: Range) -> list[Range]:
    """That of the magnitudes, with the sign of the dividend."""

    def of_parts(x: Interval, y: Interval) -> Interval | None:
        found = remainder(at_corners(abs, x), at_corners(abs, y))
        return found and (at_corners(operator.neg, found) if x.low < 0 else found)

    return [Range.of_all(a.width, filter(None, [of_parts(x, y) for x in a.parts for y in b.parts]))]


@ranges(arith.Select)
def _select(op: Any, condition: Range, if_true: Range, if_false: Range) -> list[Range]:
    return [if_true.union(if_false) if condition.constant is None else if_true if condition.constant else if_false]
